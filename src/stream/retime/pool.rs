//! Pools the evidence of a recording's joints, since a recorder drops or inserts whole buffers of
//! one size.

use std::collections::HashMap;

use crate::detect::join::LEAST_EDIT;

/// The odds beforehand that a silence with exact edges was inserted, and that a joint changed the
/// timing by one particular other amount.
const EXACT_ODDS: f64 = 1e-3;
const ANY_SIZE_ODDS: f64 = 2e-5;
/// Each good sample that would have to look like the gap beside it lowers the first by this much.
const KEPT_ODDS: f64 = 0.02;
/// Sizes that drivers use are so many times as likely as others.
const BUFFER_ODDS: f64 = 100.0;
/// The chance that a joint has nothing to do with the others.
const UNRELATED: f64 = 0.1;
/// A note that changes at a splice makes its true length look wrong, but not by more than this.
const LEAST_RATIO: f64 = 0.02;
/// The probability that a change needs.
const CERTAIN: f64 = 0.85;
/// No joint counts for more nats than this, or its weight would overflow.
const MOST_NATS: f32 = 200.0;

/// What a joint is taken for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fault {
    /// Silence or a repeat with exact edges.
    Exact,
    /// A splice that the detector is sure of.
    Splice,
    #[default]
    Other,
}

/// How well each change of length fits one joint.
#[derive(Default)]
pub struct Likelihoods {
    pub fault: Fault,
    /// The samples that the first entry adds; each later one adds one more.
    pub first_change: i64,
    /// Against leaving the timing alone.
    pub nats: Vec<f32>,
}

struct Change {
    samples: i64,
    /// Beforehand.
    odds: f64,
    /// The likelihood ratio, and the same as it counts between joints.
    ratio: f64,
    shared_ratio: f64,
}

impl Likelihoods {
    fn changes(&self) -> Vec<Change> {
        // Scaling keeps the order of lengths that all fit far better than none.
        let scale = MOST_NATS / self.nats.iter().copied().fold(MOST_NATS, f32::max);
        let all = (self.first_change..)
            .zip(&self.nats)
            .map(|(samples, nats)| {
                let odds = match self.fault {
                    Fault::Exact => {
                        EXACT_ODDS * KEPT_ODDS.powi((samples - self.first_change) as i32)
                    }
                    _ if is_buffer_size(samples.unsigned_abs()) => ANY_SIZE_ODDS * BUFFER_ODDS,
                    _ => ANY_SIZE_ODDS,
                };
                let ratio = f64::from((scale * nats).max(-MOST_NATS)).exp();
                Change {
                    samples,
                    odds,
                    ratio,
                    shared_ratio: ratio,
                }
            });
        let mut changes: Vec<_> = all
            .filter(|change| change.samples.unsigned_abs() >= LEAST_EDIT as u64)
            .collect();
        if self.fault == Fault::Splice {
            // Something is missing here, so all that counts is which length fits best.
            let mean =
                changes.iter().map(|change| change.ratio).sum::<f64>() / changes.len() as f64;
            changes.iter_mut().for_each(|change| {
                change.shared_ratio = (change.shared_ratio / mean).max(LEAST_RATIO)
            });
        }
        changes
    }

    /// The odds that it shares a change that the others prove.
    fn shared_odds(&self) -> f64 {
        match self.fault {
            Fault::Splice => 1000.0,
            Fault::Exact => 100.0,
            // It must show as much by itself.
            Fault::Other => 1.0,
        }
    }
}

/// A power of two of single samples, of milliseconds or of 10 ms at the usual rates.
fn is_buffer_size(samples: u64) -> bool {
    [16, 48, 80, 240, 441]
        .iter()
        .any(|&unit| samples.is_multiple_of(unit) && (samples / unit).is_power_of_two())
}

/// What one joint adds to the log-odds that the recording's faults have a size.
fn support(joint: &Likelihoods, change: &Change) -> f64 {
    // Doubtful clicks are many, and say nothing against the splices.
    if joint.fault == Fault::Other && change.samples > 0 {
        return 0.0;
    }
    (UNRELATED + (1.0 - UNRELATED) * change.shared_ratio).ln()
}

/// For each joint the samples that are missing there, or too many if negative, if that is certain.
pub fn decide(joints: &[Likelihoods]) -> Vec<Option<i64>> {
    let mut totals: HashMap<i64, f64> = HashMap::new();
    for joint in joints {
        for change in joint.changes() {
            *totals.entry(change.samples).or_default() += support(joint, &change);
        }
    }
    let decide_one = |joint: &Likelihoods| {
        let others = |change: &Change| totals[&change.samples] - support(joint, change);
        let changes = joint.changes();
        let highest = changes.iter().map(others).fold(0.0, f64::max);
        let share = |change: &Change| change.odds * (others(change) - highest).exp();
        let whole = (-highest).exp() + changes.iter().map(share).sum::<f64>();
        let weight = |change: &Change| {
            // What is shared must not be the odds beforehand, counted again.
            let shared = f64::from(others(change) > 1.0) * share(change) / whole;
            change.odds * change.ratio + joint.shared_odds() * shared * change.shared_ratio
        };
        let total = 1.0 + changes.iter().map(weight).sum::<f64>();
        let certain = changes
            .iter()
            .find(|change| weight(change) > CERTAIN * total);
        certain.map(|change| change.samples)
    };
    joints.iter().map(decide_one).collect()
}
