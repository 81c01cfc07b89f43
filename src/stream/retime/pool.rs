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
/// The odds that a joint shares the change that the others prove.
const SHARED_ODDS: f64 = 100.0;
/// The chance that a joint has nothing to do with the others.
const UNRELATED: f64 = 0.1;
/// The probability that a change needs.
const CERTAIN: f64 = 0.85;
/// No joint counts for more nats than this, or its weight would overflow.
const MOST_NATS: f32 = 200.0;

/// How well each change of length fits one joint.
#[derive(Default)]
pub struct Evidence {
    /// The samples that the first entry adds; each later one adds one more.
    pub first_change: i64,
    pub is_exact: bool,
    /// Against leaving the timing alone.
    pub nats: Vec<f32>,
}

impl Evidence {
    /// Each possible change, its odds beforehand, and its likelihood ratio.
    fn changes(&self) -> impl Iterator<Item = (i64, f64, f64)> {
        // Scaling keeps the order of lengths that all fit far better than none.
        let scale = MOST_NATS / self.nats.iter().copied().fold(MOST_NATS, f32::max);
        let all = (self.first_change..)
            .zip(&self.nats)
            .map(move |(change, nats)| {
                let odds = match self.is_exact {
                    true => EXACT_ODDS * KEPT_ODDS.powi((change - self.first_change) as i32),
                    false if is_buffer_size(change.unsigned_abs()) => ANY_SIZE_ODDS * BUFFER_ODDS,
                    false => ANY_SIZE_ODDS,
                };
                (change, odds, f64::from(scale * nats).exp())
            });
        all.filter(|(change, ..)| change.unsigned_abs() >= LEAST_EDIT as u64)
    }
}

/// A power of two of single samples, of milliseconds or of 10 ms at the usual rates.
fn is_buffer_size(samples: u64) -> bool {
    [16, 48, 80, 240, 441]
        .iter()
        .any(|&unit| samples.is_multiple_of(unit) && (samples / unit).is_power_of_two())
}

/// What one joint adds to the log-odds that the recording's faults have a size.
fn support(ratio: f64) -> f64 {
    (UNRELATED + (1.0 - UNRELATED) * ratio).ln()
}

/// For each joint the samples that are missing there, or too many if negative, if that is certain.
pub fn decide(joints: &[Evidence]) -> Vec<Option<i64>> {
    let mut totals: HashMap<i64, f64> = HashMap::new();
    for (change, _, ratio) in joints.iter().flat_map(Evidence::changes) {
        *totals.entry(change).or_default() += support(ratio);
    }
    let decide_one = |joint: &Evidence| {
        let others =
            |&(change, odds, ratio): &(i64, f64, f64)| odds.ln() + totals[&change] - support(ratio);
        let changes: Vec<_> = joint.changes().collect();
        let highest = changes.iter().map(others).fold(0.0, f64::max);
        let share = |change: &(i64, f64, f64)| (others(change) - highest).exp();
        let whole = (-highest).exp() + changes.iter().map(share).sum::<f64>();
        let weight = |change: &(i64, f64, f64)| {
            // What is shared must not be the odds beforehand, counted again.
            let is_supported = others(change) > change.1.ln() + 1.0;
            change.2 * (change.1 + f64::from(is_supported) * SHARED_ODDS * share(change) / whole)
        };
        let total = 1.0 + changes.iter().map(weight).sum::<f64>();
        changes
            .iter()
            .find(|change| weight(change) > CERTAIN * total)
            .map(|change| change.0)
    };
    joints.iter().map(decide_one).collect()
}
