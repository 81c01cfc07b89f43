//! An earlier block that plays again, sample for sample.
//!
//! Sequenced music repeats exactly too, but what it repeats begins with a note or a hit. A
//! replayed block was taken from the middle of a sound.

use std::ops::Range;

use super::clip::{Clip, db, peak, power, repeat_share};
use super::predictor::{ORDER, Predictor};
use super::suspect::{Suspect, grade};
use super::{Kind, Verdict};

/// Drivers use buffers of 64 samples and more; this leaves some room.
pub const SHORTEST_BLOCK: usize = 48;
pub const LONGEST_BLOCK_MS: f32 = 101.0;
/// An underrun plays a block up to three more times. Many more make a loop or a tone.
const MOST_PLAYS: usize = 4;
/// So many samples beside a copy can match by chance, or be clipped alike.
const SLACK: usize = 6;
/// The audio needed around the block and its copy.
const CONTEXT_MS: f32 = 45.0;

/// Decides on the copy at the candidate.
pub fn examine(suspect: &Suspect) -> Option<Verdict> {
    let lag = suspect.candidate.lag as usize;
    let lag_ms = suspect.recording.rate().ms(lag);
    let (clip, at) = suspect.clip(lag_ms + CONTEXT_MS, lag_ms * MOST_PLAYS as f32 + CONTEXT_MS);
    let copy = copy_at(&clip, at, lag)?;
    let source = copy.start - lag;
    let has_room = source >= 4 * ORDER && copy.end + ORDER <= clip.samples.len();
    if !has_room
        || !(SHORTEST_BLOCK..=MOST_PLAYS * lag + SLACK).contains(&copy.len())
        || repeat_share(&clip.samples[copy.clone()]) > 0.5
        || recurs_sooner(&clip, at, lag)
    {
        return None;
    }
    let (shape, excess) = match copy.len() % lag {
        excess if excess <= SLACK => (3.0, excess),
        // A stale buffer from further back in a ring of them.
        _ if lag.is_multiple_of(copy.len()) => (-2.0, 0),
        _ => (-6.0, 0),
    };
    let predictor = Predictor::around(&clip, &(source..source));
    let [origin, entry, exit] = [source, copy.start, copy.end - excess]
        .map(|at| break_db(&clip, &predictor, at..at + 4 + excess));
    let level_step = |at: usize, count: usize| {
        db(
            power(clip.after(at, count)),
            power(clip.sides(&(at..at), 10.0)[0]),
        )
    };
    let onset = level_step(source, SHORTEST_BLOCK);
    let ending = level_step(copy.end, clip.rate.samples(10.0));
    let points = shape + 4.0 * grade(entry.min(exit), 10.0, 20.0)
        - 12.0 * grade(origin, 11.0, 17.0)
        - 8.0 * grade(onset, 12.0, 24.0)
        - 8.0 * grade(ending, -20.0, -40.0);
    suspect.closed(&clip, copy, Kind::Replay, points)
}

/// The samples around `at` that equal those `lag` earlier.
fn copy_at(clip: &Clip, at: usize, lag: usize) -> Option<Range<usize>> {
    if lag == 0 || at < lag {
        return None;
    }
    let matches = |&index: &usize| clip.samples[index] == clip.samples[index - lag];
    let before = (lag..at).rev().take_while(matches).count();
    Some(at - before..at + (at..clip.samples.len()).take_while(matches).count())
}

/// Whether the samples at `at` also played less than `lag` earlier, as those of a tone do.
fn recurs_sooner(clip: &Clip, at: usize, lag: usize) -> bool {
    let pattern = clip.after(at, ORDER);
    let since = &clip.samples[at - lag + 1..at + pattern.len() - 1];
    since.windows(pattern.len()).any(|window| window == pattern)
}

/// How far the worst prediction error in `joint` exceeds the usual one on either side.
fn break_db(clip: &Clip, predictor: &Predictor, joint: Range<usize>) -> f32 {
    let errors = predictor.errors(&clip.samples[joint.start - predictor.order()..joint.end]);
    let usual = predictor.approach_errors(clip, &(joint.start..joint.start), SHORTEST_BLOCK);
    db(
        peak(&errors).powi(2),
        power(&usual[0]).max(power(&usual[1])),
    )
}
