//! Tells a hole from an ending while it lasts: the take has fallen silent, and the sidechain goes on.
//!
//! The detector needs to hear the sound return, which a stream cannot wait for.

use std::io;
use std::ops::Range;

use super::align::{FRAME, tick_samples};
use super::evidence::{self, Levels};
use super::follow::Follower;
use crate::dsp::{SampleRate, energy};
use crate::stream::{DEFAULT_MAX_GAP_MS, Position, Recording};

/// The frames that show how the two levels relate: from half a second to half a minute, so that
/// they include the take's own pauses.
const FEWEST_FRAMES: usize = 50;
const MOST_FRAMES: usize = 3000;
/// The frames whose audio a stream still has, and in which damage may still be found.
const RECENT_FRAMES: usize = 350;
/// Against the level in a hole: what is sound again, 10 dB.
const RETURNED: f32 = 3.0;
/// Stands for damage that is known, which is neither evidence nor a dip.
const KNOWN: Levels = Levels {
    own: f32::INFINITY,
    other: 0.0,
    least_other: 0.0,
};

/// Compares the levels of a take and its sidechain as they arrive.
pub struct Witness {
    /// The samples in a frame.
    frame: i64,
    longest: i64,
    frames: Vec<Levels>,
    /// Where the frames end.
    end: Position,
    /// The start of the hole that is open, and the take's level in it.
    hole: Option<(Position, f32)>,
}

impl Witness {
    pub fn new(rate: SampleRate) -> Self {
        Self {
            frame: (FRAME as f64 * tick_samples(rate)) as i64,
            longest: rate.samples(DEFAULT_MAX_GAP_MS) as i64,
            frames: Vec::new(),
            end: Position(0),
            hole: None,
        }
    }

    pub fn is_in_hole(&self) -> bool {
        self.hole.is_some()
    }

    /// Takes in the `input` so far. It returns a hole twice: without an end once it has lasted
    /// since `starts`, and then whole. Each edge is widened by a frame, in case it is soft.
    pub fn watch(
        &mut self,
        (audio, sidechain): (&dyn Recording, &Follower),
        input: Range<Position>,
        starts: Range<Position>,
        is_known: impl Fn(Range<Position>) -> bool,
    ) -> io::Result<Option<Range<Position>>> {
        let added = self.measure(audio, sidechain, input.clone());
        let Some((start, level)) = self.hole else {
            for index in self.frames.len().saturating_sub(RECENT_FRAMES)..self.frames.len() {
                if is_known(self.position(index)..self.position(index + 1)) {
                    self.frames[index] = KNOWN;
                }
            }
            added?;
            self.hole = self.opening(starts);
            return Ok(self.hole.map(|(start, _)| start..Position::END));
        };
        let end = match added {
            Ok(Some(added)) => self.ending(added, level),
            _ => Some(self.end),
        };
        // A take that has really ended must not go on as its sidechain for ever.
        let end = end.or(Some(start + self.longest).filter(|&end| end <= input.end));
        self.hole.take_if(|_| end.is_some());
        Ok(end.map(|end| start..end))
    }

    fn position(&self, index: usize) -> Position {
        self.end - (self.frames.len() - index) as i64 * self.frame
    }

    /// Adds the frames that both have by now, and returns how many. `None` without a lock.
    fn measure(
        &mut self,
        audio: &dyn Recording,
        sidechain: &Follower,
        input: Range<Position>,
    ) -> io::Result<Option<usize>> {
        let Some(late) = sidechain.offset(input.end).map(|late| late.round() as i64) else {
            return Ok(None);
        };
        let seen = input.end - late.max(0);
        let oldest = (input.start - late.min(0)).max(seen - RECENT_FRAMES as i64 * self.frame);
        if self.end < oldest {
            (self.frames, self.end) = (Vec::new(), oldest);
        }
        let added = (seen - self.end).max(0) / self.frame;
        let span = self.end..self.end + added * self.frame;
        let both = [
            audio.read(span.clone())?,
            sidechain.read(span.start + late..span.end + late)?,
        ];
        let frames = (0..added as usize).map(|index| {
            let part = index * self.frame as usize..(index + 1) * self.frame as usize;
            let [own, other] = both.each_ref().map(|channels| {
                let energies = channels
                    .iter()
                    .map(|samples| energy(&samples[part.clone()]));
                energies.sum::<f32>().sqrt()
            });
            match (own + other).is_finite() {
                true => Levels {
                    own,
                    other,
                    least_other: other,
                },
                false => KNOWN,
            }
        });
        self.frames.extend(frames);
        self.frames
            .drain(..self.frames.len().saturating_sub(MOST_FRAMES));
        self.end = span.end;
        Ok(Some(added as usize))
    }

    fn opening(&self, starts: Range<Position>) -> Option<(Position, f32)> {
        let level = self.frames.last()?.own;
        let is_sound = |frame: &Levels| frame.own > RETURNED * level;
        let first = self.frames.iter().rposition(is_sound)? + 1;
        // The cut lies within the last frame that has sound.
        let start = self.position(first) - 2 * self.frame;
        let reaches_the_end = |dropout: &Range<usize>| dropout.end == self.frames.len();
        let is_hole = first >= FEWEST_FRAMES
            && start < starts.end
            && self.frames[first..]
                .iter()
                .all(|frame| RETURNED * frame.own >= level)
            && evidence::judge(&self.frames, &self.frames[..first])
                .dead
                .iter()
                .any(reaches_the_end);
        is_hole.then_some((start.max(starts.start), level))
    }

    /// Where, in the latest frames, the take returns or the sidechain ends too.
    fn ending(&self, latest: usize, level: f32) -> Option<Position> {
        let mut indices = self.frames.len() - latest..self.frames.len();
        indices.find_map(|index| match self.frames[index] {
            Levels { own, .. } if own > RETURNED * level => {
                Some(self.position(index) + 2 * self.frame)
            }
            Levels { other: 0.0, .. } => Some(self.position(index)),
            _ => None,
        })
    }
}
