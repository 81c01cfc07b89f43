//! Audio that can be read by position: the one view through which gaps are found and filled.

use std::io;
use std::ops::Range;

use super::{Error, Format, Position};
use crate::dsp::spans;

/// Input below -360 dBFS counts as silence, as its square would be denormal and slow.
const QUIETEST: f32 = 1e-18;

/// Audio that can be read in any order, from several threads at once.
pub trait Recording: Sync {
    /// The position after its last sample. The first is at 0.
    fn end(&self) -> Position;

    /// The samples in `span`, one vector for each channel. The span lies within the recording.
    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>>;

    /// The step to which samples are rounded when they are stored, or 0 for floats. A fill that is
    /// rounded away does not count as a repair.
    fn step(&self) -> f32 {
        0.0
    }
}

/// A clip, one vector for each channel.
impl Recording for Vec<Vec<f32>> {
    fn end(&self) -> Position {
        Position(self.iter().map(Vec::len).min().unwrap_or(0) as i64)
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        Clip {
            channels: self,
            start: Position(0),
            step: 0.0,
        }
        .read(span)
    }
}

/// Audio in memory, from any position on.
pub(super) struct Clip<Channels> {
    pub channels: Channels,
    /// The position of the first sample.
    pub start: Position,
    pub step: f32,
}

impl<Channels: AsRef<[Vec<f32>]> + Sync> Recording for Clip<Channels> {
    fn end(&self) -> Position {
        self.start + self.channels.as_ref().first().map_or(0, Vec::len) as i64
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let part = |samples: &Vec<f32>| Some(samples.get(self.start.indices(&span))?.to_vec());
        let parts: Option<_> = self.channels.as_ref().iter().map(part).collect();
        parts.ok_or_else(|| io::Error::other("the span is not within the audio"))
    }

    fn step(&self) -> f32 {
        self.step
    }
}

/// Refuses what a caller's recording returns, if it has the wrong shape.
pub(super) struct Checked<'a> {
    pub recording: &'a dyn Recording,
    pub format: Format,
}

impl Recording for Checked<'_> {
    fn end(&self) -> Position {
        self.recording.end()
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let expected = (span.end - span.start) as usize;
        let block = self.recording.read(span)?;
        match self.format.frames(&block).map_err(io::Error::other)? {
            actual if actual == expected => Ok(block),
            actual => Err(io::Error::other(Error::Lengths { expected, actual })),
        }
    }

    fn step(&self) -> f32 {
        self.recording.step()
    }
}

/// The channels as the detector takes them.
pub(super) fn slices(channels: &[Vec<f32>]) -> Vec<&[f32]> {
    channels.iter().map(Vec::as_slice).collect()
}

/// Silences what is too quiet to compute with, and returns the runs of NaN and infinity. They count
/// as lost even where nobody asked for a repair.
pub(super) fn sanitise(samples: &mut [f32]) -> Vec<Range<usize>> {
    // Without an early exit, the usual case is one vectorised pass.
    let mut is_finite = true;
    for sample in samples.iter_mut() {
        is_finite &= sample.is_finite();
        *sample = if sample.abs() < QUIETEST {
            0.0
        } else {
            *sample
        };
    }
    if is_finite {
        return Vec::new();
    }
    spans::runs(samples.iter().map(|sample| !sample.is_finite()))
}
