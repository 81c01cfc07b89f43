//! Noise that starts and stops at once.

use super::candidate::{Candidate, Follow, Progress};
use crate::detect::proposal::{Clue, Proposal};
use crate::detect::statistics::{changes, peak};
use crate::detect::track::{Track, average};

/// The ratio of powers by which a burst starts and stops.
const STEP: f32 = 6.0;
/// So many calm blocks end a burst; between scattered errors there may be fewer.
const CALM: usize = 3;
/// Noise that lasts more blocks than this is the programme.
const LONGEST: usize = 300;

pub struct Burst {
    /// The slope's power before it.
    outside: f32,
    /// The sum of that in its blocks, and their number.
    total: f32,
    blocks: usize,
}

impl Follow for Burst {
    fn follow(&mut self, track: &Track, span: &Proposal) -> Progress {
        let (earlier, recent) = track.newest(2 * CALM).split_at(CALM);
        let inside = self.total / self.blocks as f32;
        let threshold = (self.outside * inside)
            .sqrt()
            .clamp(inside / 30.0, inside / 4.0);
        if recent.iter().any(|level| level.slope >= threshold) {
            if recent[CALM - 1].slope >= threshold {
                (self.total, self.blocks) = (self.total + recent[CALM - 1].slope, self.blocks + 1);
            }
            let is_long = track.now() - span.start > LONGEST * track.block;
            return if is_long {
                Progress::Fizzles
            } else {
                Progress::GoesOn
            };
        }
        let (edge, after) = (
            peak(earlier.iter().map(|level| level.slope)),
            average(recent, |level| level.slope),
        );
        let calm = track.now() - CALM * track.block;
        let mut steps = changes(track.samples(calm - 2 * track.block..calm + track.block), 1).rev();
        match steps.position(|step| step > (16.0 * after).max(threshold)) {
            Some(good) if edge > STEP * after && edge > inside / 3.0 => {
                Progress::Ends(calm + track.block - good - 1)
            }
            _ => Progress::Fizzles,
        }
    }
}

#[inline(always)]
pub fn raise(track: &Track) -> Option<Candidate> {
    let (newest, before) = track.newest(13).split_last()?;
    let outside = average(&before[8..], |level| level.slope);
    if newest.slope <= STEP * outside
        || newest.slope <= 3.0 * peak(before.iter().map(|level| level.slope))
    {
        return None;
    }
    let first = track.now() - track.block - track.block / 2;
    let is_wild = |step| step > (16.0 * outside).min(newest.slope);
    let good = changes(track.samples(first - 1..track.now()), 1).position(is_wild)?;
    Some(Candidate::new(
        Proposal::new(Clue::Burst, first + good, None),
        Burst {
            outside,
            total: newest.slope,
            blocks: 1,
        },
    ))
}
