//! The outline of a whole recording, in memory that does not grow with its length.

use crate::stream::Position;

/// The outline has between half this many columns and this many, once the audio is long enough.
const MAX_COLUMNS: usize = 1024;

/// The peak level of each channel over time.
pub struct Overview {
    peaks: Vec<Vec<f32>>,
    column_frames: usize,
    frames: usize,
}

impl Overview {
    /// The outline of no audio yet.
    pub fn new(channels: usize) -> Self {
        Self {
            peaks: vec![Vec::new(); channels],
            column_frames: 16,
            frames: 0,
        }
    }

    /// Takes the next block, one vector for each channel.
    pub fn extend(&mut self, planes: &[Vec<f32>]) {
        let end = self.frames + planes[0].len();
        while end > MAX_COLUMNS * self.column_frames {
            self.column_frames *= 2;
            for peaks in &mut self.peaks {
                *peaks = peaks.chunks(2).map(peak).collect();
            }
        }
        for (peaks, plane) in self.peaks.iter_mut().zip(planes) {
            peaks.resize(end.div_ceil(self.column_frames), 0.0);
            let to_boundary = self.column_frames - self.frames % self.column_frames;
            let (first, rest) = plane.split_at(to_boundary.min(plane.len()));
            let parts = std::iter::once(first).chain(rest.chunks(self.column_frames));
            for (column, part) in peaks[self.frames / self.column_frames..]
                .iter_mut()
                .zip(parts)
            {
                *column = column.max(peak(part));
            }
        }
        self.frames = end;
    }

    /// The peak of each column, for each channel.
    pub(super) fn peaks(&self) -> &[Vec<f32>] {
        &self.peaks
    }

    /// The column, with its fraction, in which a position falls.
    pub(super) fn column(&self, position: Position) -> f64 {
        position.0 as f64 / self.column_frames as f64
    }
}

/// The largest finite magnitude.
pub(super) fn peak(samples: &[f32]) -> f32 {
    samples
        .iter()
        .filter(|sample| sample.is_finite())
        .fold(0.0, |peak, sample| peak.max(sample.abs()))
}
