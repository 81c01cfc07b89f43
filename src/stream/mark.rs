//! How a user tells the stream about a gap.

use std::ops::Range;

/// The channels that a mark applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channels {
    /// Every channel.
    All,
    /// One channel, counted from 0. A channel that the stream lacks matches nothing.
    One(usize),
}

impl Channels {
    /// As users number them: 0 is all, and 1 is the first.
    pub fn numbered(number: usize) -> Self {
        number.checked_sub(1).map_or(Self::All, Self::One)
    }

    /// The inverse of [`Self::numbered`].
    pub fn number(self) -> usize {
        match self {
            Self::All => 0,
            Self::One(channel) => channel.saturating_add(1),
        }
    }

    /// The matching channels of a stream that has `count`.
    pub fn among(self, count: usize) -> Range<usize> {
        match self {
            Self::All => 0..count,
            Self::One(channel) => channel.min(count)..channel.saturating_add(1).min(count),
        }
    }
}

/// How literally to take a mark's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Repair these samples.
    Exact,
    /// Move each edge to the edge of the damage if that is within `slack` samples.
    Rough {
        /// How far off an edge may be.
        slack: usize,
    },
    /// Repair the whole of the damage within `slack` samples of the mark's start. Where there is
    /// none, repair the mark as drawn, or skip it if it is empty.
    Point {
        /// How far off the start may be.
        slack: usize,
    },
    /// Leave alone any dropout that the detector finds here.
    Ignore,
}

impl Intent {
    /// How far an edge may move, or `None` if the mark does not snap.
    pub fn slack(self) -> Option<usize> {
        match self {
            Self::Rough { slack } | Self::Point { slack } => Some(slack),
            Self::Exact | Self::Ignore => None,
        }
    }
}

/// A stretch of the timeline that the user marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// Where it applies.
    pub channels: Channels,
    /// The first marked sample.
    pub start: i64,
    /// The first sample after it.
    pub end: i64,
    /// What it means.
    pub intent: Intent,
    /// Whether samples before `start` may change, by the crossfade or by snapping. Clear it for a
    /// mark that may arrive only as its first sample leaves the stream, so that the repair is the
    /// same whenever it arrives.
    pub lead_in: bool,
}

impl Mark {
    /// The `end` of a mark that lasts until [`Engine::end_mark`](super::Engine::end_mark).
    pub const OPEN: i64 = i64::MAX;

    /// A mark on exactly these samples.
    pub fn exact(channels: Channels, span: Range<i64>) -> Self {
        Self {
            channels,
            start: span.start,
            end: span.end,
            intent: Intent::Exact,
            lead_in: true,
        }
    }
}
