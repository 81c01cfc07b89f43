//! Runs the detector over a stretch of a recording.

use crate::detect::{Detection, Detector};
use crate::stream::error::survive;
use crate::stream::recording::slices;
use crate::stream::{Channels, Error, Gap, Origin, Position};

/// A detector, and where it is in the recording. A panic of the detector is an error.
pub struct Search {
    detector: Detector,
    start: Position,
    /// It has been given the input up to here.
    pub position: Position,
}

impl Search {
    pub fn new(detector: Detector, start: Position) -> Self {
        Self {
            detector,
            start,
            position: start,
        }
    }

    /// The position before which it has nothing to say.
    pub fn due(&self) -> Position {
        self.position + self.detector.wanted().clamp(1, i32::MAX as usize) as i64
    }

    pub fn push(&mut self, channels: &[Vec<f32>], sensitivity: f32) -> Result<Vec<Gap>, Error> {
        self.position = self.position + channels[0].len() as i64;
        self.detector.set_sensitivity(sensitivity);
        gaps(self.start, || self.detector.push(&slices(channels)))
    }

    pub fn preview(&self) -> Result<Vec<Gap>, Error> {
        gaps(self.start, || self.detector.preview())
    }

    pub fn finish(self) -> Result<Vec<Gap>, Error> {
        gaps(self.start, || self.detector.finish())
    }
}

/// What `find` detects in audio that begins at `start`.
pub fn gaps<Found: IntoIterator<Item = Detection>>(
    start: Position,
    find: impl FnOnce() -> Found,
) -> Result<Vec<Gap>, Error> {
    let gap = |found: Detection| Gap {
        channels: Channels::One(found.channel),
        start: start + found.start,
        end: found.end.map_or(Position::END, |end| start + end),
        origin: Origin::Detected {
            kind: found.kind,
            confidence: found.confidence,
        },
    };
    Ok(survive(find)
        .ok_or(Error::Detector)?
        .into_iter()
        .map(gap)
        .collect())
}
