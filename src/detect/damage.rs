//! Which samples of an accepted proposal are wrong, and what the damage is called.

use std::ops::Range;

use super::detection::Kind;
use super::forest::MARGINS;
use super::join;
use super::proposal::{Clue, Proposal};
use super::statistics::{changes, mean, peak, power, squares};
use super::track::{KEPT, Track};
use super::verdict::Verdict;

/// A margin of fewer blocks than this is the trees' noise around an exact edge.
const LEAST_MARGIN: f32 = 0.3;
/// The most blocks by which an edge moves.
const WIDEST_MARGIN: f32 = 25.0;
/// The blocks on each side of a splice that are rebuilt to smooth it.
const SPLICE_BLOCKS: usize = 1;

/// The samples to rebuild.
pub struct Damage {
    pub kind: Kind,
    /// If the proposal goes on, the last reaches the newest sample.
    pub spans: Vec<Range<usize>>,
}

impl Verdict {
    /// `sight` limits how far the start moves back, which must not make its repair late.
    pub fn damage(&self, track: &Track, sight: usize) -> Damage {
        let Proposal {
            clue,
            start,
            end,
            pattern,
        } = self.proposal;
        let (block, found) = (track.block, start..end.unwrap_or(track.now()));
        let span = match clue {
            Clue::Flat if let Some(dither) = in_dither(track, &self.proposal) => {
                return Damage {
                    kind: Kind::Dither,
                    spans: vec![dither],
                };
            }
            Clue::Flat | Clue::Faint | Clue::Dip | Clue::Copy => {
                self.with_margins(track, &found, sight / 4)
            }
            Clue::Burst | Clue::Lull | Clue::Pair | Clue::Break => found.clone(),
        };
        let whole = |kind, span| Damage {
            kind,
            spans: vec![span],
        };
        let kind = match clue {
            Clue::Break | Clue::Lull | Clue::Pair if is_splice(track, &span) => {
                let (middle, reach) = (span.start.midpoint(span.end), SPLICE_BLOCKS * block);
                return whole(
                    Kind::Splice,
                    middle - reach..track.now().min(middle + reach),
                );
            }
            Clue::Burst if let Some(spans) = end.and_then(|_| scattered(track, &span)) => {
                return Damage {
                    kind: Kind::Scattered,
                    spans,
                };
            }
            Clue::Break | Clue::Burst if span.len() <= block / 2 + 4 => Kind::Click,
            Clue::Break | Clue::Burst => Kind::Burst,
            Clue::Pair => Kind::WrongBlock,
            Clue::Flat | Clue::Faint | Clue::Copy
                if end.is_some() && span == found && was_inserted(track, &span, pattern.lag) =>
            {
                Kind::Inserted
            }
            Clue::Copy if span.len() >= 5 * pattern.lag => Kind::Loop,
            Clue::Copy => Kind::Replay,
            Clue::Flat if pattern.value == 0.0 && span == found => Kind::Zeros,
            Clue::Flat if pattern.value == 0.0 && is_flanked(track, &found) => Kind::Flanked,
            Clue::Flat if pattern.value == 0.0 => Kind::Mute,
            Clue::Flat if track.samples(start - 1..start) == [pattern.value] => Kind::Hold,
            Clue::Flat => Kind::Stuck,
            Clue::Faint if span == found => Kind::Dither,
            Clue::Faint => Kind::Mute,
            Clue::Dip | Clue::Lull => Kind::Blurred,
        };
        whole(kind, span)
    }

    /// Ramps, wrong samples and coding noise hide where a gap's edges are, so they are learned.
    fn with_margins(
        &self,
        track: &Track,
        found: &Range<usize>,
        most_before: usize,
    ) -> Range<usize> {
        let [before, after] = MARGINS.each_ref().map(|forest| {
            let root = forest.predict(&self.features.values);
            let blocks = (root * root.abs()).clamp(-WIDEST_MARGIN, WIDEST_MARGIN);
            // Equal samples are surely part of the damage.
            let counts = blocks > LEAST_MARGIN
                || (blocks < -LEAST_MARGIN && self.proposal.clue != Clue::Flat);
            if counts {
                (blocks * track.block as f32) as isize
            } else {
                0
            }
        });
        let start = found
            .start
            .saturating_sub_signed(before)
            .max(found.start.saturating_sub(most_before));
        let end = self
            .proposal
            .end
            .map_or(found.end, |end| end.saturating_add_signed(after));
        if start < end.min(track.now()) {
            start..end.min(track.now())
        } else {
            found.clone()
        }
    }
}

/// The dither that a few zeros are part of, if they are.
fn in_dither(track: &Track, zeros: &Proposal) -> Option<Range<usize>> {
    /// Of the power around it: -60 dB.
    const FAINT: f32 = 1e-6;
    let (block, span) = (track.block, zeros.start..zeros.end?);
    let limit = FAINT * power(track.samples(span.start - 4 * block..span.end + 4 * block));
    let is_faint = |sample: &&f32| sample.powi(2) < limit;
    let before = track
        .samples(span.start - block..span.start)
        .iter()
        .rev()
        .take_while(is_faint)
        .count();
    let after = track
        .samples(span.end..span.end + block)
        .iter()
        .take_while(is_faint)
        .count();
    (zeros.pattern.value == 0.0 && span.len() < block && before + after > 0)
        .then(|| span.start - before..span.end + after)
}

/// Whether the audio after a few wrong samples, or none, does not carry on from that before them.
fn is_splice(track: &Track, span: &Range<usize>) -> bool {
    const ORDER: usize = 32;
    const SIDE_BLOCKS: usize = 15;
    const MOST_NATS: f32 = -8.0;
    let side = SIDE_BLOCKS * track.block;
    let [before, after] =
        [span.start - side..span.start, span.end..span.end + side].map(|side| track.samples(side));
    span.is_empty()
        || (span.len() <= track.block
            && join::evidence(before, after, ORDER, span.len())[span.len()] < MOST_NATS)
}

/// Whether the audio after `span` plainly carries on from that before it. `lag` is a copy's.
fn was_inserted(track: &Track, span: &Range<usize>, lag: usize) -> bool {
    const ORDER: usize = 96;
    const SIDE_BLOCKS: usize = 30;
    /// Unrelated audio reaches this log-likelihood ratio at most once in e^this.
    const LEAST_NATS: f32 = 9.0;
    let side = SIDE_BLOCKS * track.block;
    let (before, after) = (span.start - side..span.start, span.end..span.end + side);
    let is_sound = |side: &Range<usize>| {
        let levels = track.levels(side.clone());
        levels.len() > SIDE_BLOCKS / 2 && levels.iter().all(|level| level.slope > 0.0)
    };
    let is_whole = lag == 0 || span.len() % lag <= 2;
    is_whole
        && (join::LEAST_EDIT..KEPT / 4 * track.block).contains(&span.len())
        && is_sound(&before)
        && is_sound(&after)
        && !join::repeats_after(
            track.samples(before.start - span.len()..before.end),
            span.len(),
        )
        && join::evidence(track.samples(before), track.samples(after), ORDER, 2)
            .iter()
            .any(|&nats| nats > LEAST_NATS)
}

/// Whether the sound rises into the zeros, where a mute's would fall.
fn is_flanked(track: &Track, zeros: &Range<usize>) -> bool {
    let slope = |from: usize, count| mean(changes(track.samples(from..from + count), 1));
    let block = track.block;
    track.now() - zeros.start < KEPT / 2 * block
        && slope(zeros.start - block / 2, block / 2)
            > 2.0 * slope(zeros.start - 5 * block, 3 * block)
}

/// The wrong samples in a burst, if good ones lie between them, as interleaving leaves them.
fn scattered(track: &Track, burst: &Range<usize>) -> Option<Vec<Range<usize>>> {
    const WIDEST_INTERLEAVE: usize = 8;
    let samples = track.samples(burst.clone());
    if samples.len() < 2 * track.block {
        return None;
    }
    // A burst starts with a wrong sample. The others share its value, or its place in a cycle, or
    // lie far outside the sound around them.
    let by_value: Vec<_> = samples.iter().map(|&sample| sample == samples[0]).collect();
    let by_cycle = (2..=WIDEST_INTERLEAVE)
        .map(|cycle| (0..samples.len()).map(|index| index % cycle == 0).collect());
    let before = track.samples(burst.start - 10 * track.block..burst.start);
    let (largest, usual) = (peak(squares(before)), mean(changes(before, 2)));
    let by_size = samples
        .iter()
        .map(|sample| sample * sample > 2.0 * largest)
        .collect();
    // The right choice leaves samples that move no more than the audio before them did.
    let roughness = |wrong: &Vec<bool>| {
        let good = samples.iter().zip(wrong).filter(|(_, wrong)| !**wrong);
        let good: Vec<_> = good.map(|(&sample, _)| sample).collect();
        let is_enough = 5 * good.len() >= 2 * samples.len() && power(&good) > 0.0;
        if is_enough {
            mean(changes(&good, 1))
        } else {
            f32::INFINITY
        }
    };
    let limit = (8.0 * usual)
        .max(mean(changes(samples, 1)) / 100.0)
        .min(mean(changes(samples, 1)) / 3.0);
    let mut choices = [by_value]
        .into_iter()
        .chain(by_cycle.rev())
        .chain([by_size]);
    let wrong = choices.find(|wrong| roughness(wrong) < limit)?;
    Some(runs(&wrong, true, burst.start).collect())
}

/// The positions where `flags`, which start at `first`, are `wanted`.
pub fn runs<T: Copy + PartialEq>(
    flags: &[T],
    wanted: T,
    first: usize,
) -> impl Iterator<Item = Range<usize>> {
    let all = flags.chunk_by(|a, b| a == b).scan(first, |at, run| {
        *at += run.len();
        Some((run[0], *at - run.len()..*at))
    });
    all.filter_map(move |(flag, span)| (flag == wanted).then_some(span))
}
