//! Levels that fall and return.

use super::breaks::lull;
use super::candidate::{Candidate, Follow, Progress};
use crate::detect::proposal::{Clue, Proposal};
use crate::detect::statistics::peak;
use crate::detect::track::{Level, Track, average};

/// A dip lasts at least so many blocks; between a voice's pulses the level falls for less.
const SHORTEST: usize = 6;
/// The blocks beside a dip that are its rim.
const RIM: usize = 12;
/// A dip is under its rim by this ratio of powers, and ends where the level rises by as much.
const DEPTH: f32 = 12.0;
/// Under this share of the rim, coding noise comes and goes.
const DEEPEST: f32 = 3e-4;
/// A block with this share of the rim's power is outside the dip.
const EDGE: f32 = 0.12;
/// A lower level that lasts more blocks than this is the programme.
const LONGEST: usize = 10_000;

type Measure = fn(&Level) -> f32;
const MEASURES: [Measure; 2] = [|level| level.mid, |level| level.power];

pub struct Dip {
    measure: Measure,
    rim: f32,
    floor: f32,
}

impl Follow for Dip {
    fn follow(&mut self, track: &Track, span: &Proposal) -> Progress {
        let newest = (self.measure)(&track.newest(1)[0]);
        if newest > (DEPTH * self.floor).clamp(DEEPEST * self.rim, 0.4 * self.rim) {
            return Progress::Ends(track.now() - track.block);
        }
        let recent = average(track.newest(SHORTEST), self.measure);
        self.floor += if recent < self.floor / 4.0 {
            recent - self.floor
        } else {
            (newest - self.floor) / 32.0
        };
        if track.now() - span.start > LONGEST * track.block {
            Progress::Fizzles
        } else {
            Progress::GoesOn
        }
    }

    fn proposals(&self, track: &Track, span: Proposal) -> Vec<Proposal> {
        self.with_end(track, span).into_iter().collect()
    }
}

impl Dip {
    /// The level may have started to rise well before the sound returned, as coding noise does.
    fn with_end(&self, track: &Track, mut span: Proposal) -> Option<Proposal> {
        let Some(rise) = span.end else {
            return Some(span);
        };
        let after = track.levels_after(rise, 2 * RIM);
        let rims = after
            .chunks(SHORTEST)
            .map(|blocks| average(blocks, self.measure));
        let rim = peak(rims).min(4.0 * self.rim);
        let quiet = after
            .iter()
            .position(|level| (self.measure)(level) >= EDGE * rim)?;
        let inner = rise + quiet * track.block - track.block;
        let end = lull(track, inner, true, 4).unwrap_or(inner + 2 * track.block);
        span.end = Some(end.min(track.now()));
        (rim > DEPTH / 2.0 * self.floor && end > span.start).then_some(span)
    }
}

#[derive(Default)]
pub struct Scan {
    /// For each measure, how many more blocks belong to a fall that has been raised.
    falling: [usize; 2],
}

impl Scan {
    #[inline(always)]
    pub fn raise(&mut self, track: &Track, raised: &mut Vec<Candidate>) {
        let (before, inside) = track.newest(RIM + SHORTEST).split_at(RIM);
        for (measure, falling) in MEASURES.into_iter().zip(&mut self.falling) {
            let (rim, floor) = (average(before, measure), average(inside, measure));
            if DEPTH * floor >= rim {
                *falling = falling.saturating_sub(1);
            } else if std::mem::replace(falling, 2) == 0 {
                let levels = track.newest(RIM + SHORTEST).iter().rev().enumerate();
                let mut outer = levels.skip(SHORTEST / 2);
                let quiet = outer.find(|(_, level)| measure(level) >= EDGE * rim);
                let inner =
                    track.now() - (quiet.map_or(SHORTEST, |(count, _)| count) - 1) * track.block;
                let start = lull(track, inner, false, 4).unwrap_or(inner - 2 * track.block);
                raised.push(Candidate::new(
                    Proposal::new(Clue::Dip, start, None),
                    Dip {
                        measure,
                        rim,
                        floor,
                    },
                ));
            }
        }
    }
}
