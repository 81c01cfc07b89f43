//! A planned repair: what it reads, what it rebuilds, and how the result is faded in.

mod chain;
mod compute;
mod crossfade;
mod delivery;
mod dispatch;
mod report;

use std::ops::Range;
use std::sync::Arc;

pub use crossfade::Fade;
pub use dispatch::Dispatcher;

use super::Repair;
use crate::inpaint::{Cancel, Options};

/// One solve. It never changes once planned. Positions are on the sample clock.
pub struct Job {
    /// The input that it may read.
    pub window: Range<i64>,
    /// One for each channel.
    pub lanes: Vec<Lane>,
    pub options: Options,
    /// Timeline minus clock.
    pub offset: i64,
    pub cancel: Arc<Cancel>,
}

/// A job's business in one channel.
pub struct Lane {
    /// The input in the window that cannot be trusted.
    pub missing: Vec<Range<i64>>,
    /// Missing samples before this may have been rebuilt by earlier jobs.
    pub filled_before: i64,
    /// The crossfades of the gaps from the first part on, in order.
    pub fades: Vec<Fade>,
    /// What to rebuild, in order.
    pub parts: Vec<Part>,
}

/// A gap or a piece of one, with its crossfades.
pub struct Part {
    pub span: Range<i64>,
    /// Samples of the span before this are rebuilt but not output.
    pub audible_from: i64,
    /// An earlier piece wrote this far. Whatever lies beyond the span was a guess that proved wrong.
    pub erase_until: i64,
    pub record: Repair,
}

impl Job {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.lanes.iter().flat_map(|lane| &lane.parts)
    }

    /// From the first sample that the job changes to the last that it rebuilds.
    fn extent(&self) -> Option<Range<i64>> {
        let start = self.parts().map(|part| part.audible_from).min()?;
        Some(start..self.parts().map(|part| part.span.end).max()?)
    }
}

/// Rebuilt samples of one channel.
struct Fill {
    channel: usize,
    start: i64,
    samples: Vec<f32>,
}

impl Fill {
    fn span(&self) -> Range<i64> {
        self.start..self.start + self.samples.len() as i64
    }

    fn slice(&self, range: &Range<i64>) -> &[f32] {
        &self.samples[indices(range, self.start)]
    }
}

/// A range of positions as indices into samples that begin at `origin`.
fn indices(range: &Range<i64>, origin: i64) -> Range<usize> {
    (range.start - origin) as usize..(range.end - origin) as usize
}
