//! A planned repair: what it reads, what it rebuilds, and how the result is faded in.

mod fill;
mod holes;
mod margins;
mod report;
mod solve;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub use fill::{Fade, Fill, blend};
pub use report::{Delivered, Reporter};
pub use solve::{Fillers, Learned, Solver};

use super::hole::Archive;
use super::side::Side;
use super::timing::Timing;
use super::{Position, References, Repair};
use crate::inpaint::{LONGEST_PAST_MS, Options};

/// One solve. It never changes once planned.
///
/// Jobs that are close in time form a chain. They run in order, and each hands its models and its
/// fills to the next.
pub struct Job {
    pub timing: Timing,
    /// The input that it reads.
    pub window: Range<Position>,
    /// The parts of the window that hold input from further away.
    pub sides: Vec<Side>,
    /// From the first sample that it changes to the last.
    pub changed: Range<Position>,
    /// The first sample that its chain changes, which tells that chain from others.
    pub anchor: Position,
    /// One for each channel.
    pub lanes: Vec<Lane>,
    pub options: Options,
    pub references: References,
    /// What its holes may be filled from, if it has any.
    pub archive: Option<Arc<Archive>>,
    /// Timeline minus clock.
    pub offset: i64,
}

/// A job's business in one channel.
pub struct Lane {
    /// The input in the window that cannot be trusted.
    pub missing: Vec<Range<Position>>,
    /// Missing samples before this may have been rebuilt by earlier jobs.
    pub filled_before: Position,
    /// What to rebuild, in order.
    pub parts: Vec<Part>,
}

/// A gap or a piece of one, with its crossfades.
pub struct Part {
    pub span: Range<Position>,
    pub fade: Fade,
    /// All of the gap. It ends at [`Position::END`] unless its end is seen or listed.
    pub whole: Range<Position>,
    /// Earlier jobs wrote this far. Whatever lies beyond the span was a guess that proved wrong.
    pub replaces_until: Position,
    /// What is reported, but for the outcome.
    pub repair: Repair,
}

impl Job {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.lanes.iter().flat_map(|lane| &lane.parts)
    }
}

/// Drops the fills of a chain that no job after `job` reads.
pub fn forget_fills(fills: &mut VecDeque<Arc<Fill>>, job: &Job) {
    let oldest = job.changed.start - job.timing.samples(LONGEST_PAST_MS) - job.timing.latency;
    while fills
        .pop_front_if(|fill| fill.span().end < oldest)
        .is_some()
    {}
}
