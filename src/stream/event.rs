//! What the audio thread and the scan tell the planner. Positions are on the sample clock.

use super::{Mark, Settings};
use crate::detect::Candidate;

/// Names a mark, so that it can be ended later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MarkId(pub(super) u64);

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Settings(Settings),
    Candidate {
        channel: usize,
        candidate: Candidate,
    },
    Mark(MarkId, Mark),
    EndMark(MarkId, i64),
    Jump(Jump),
    /// A new value of timeline minus clock, with no break in the input.
    Slide(i64),
}

/// A break in the input.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    /// The first sample after the break.
    pub at: i64,
    /// Timeline minus clock, from here on.
    pub offset: i64,
    /// Whether the audio before the break will never be heard.
    pub discard: bool,
}

/// An event and the clock at which the stream learned of it.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    pub time: i64,
    pub event: Event,
}
