//! How a user tells the stream about a gap.

use std::ops::Range;

use super::{Channels, Gap, Position};
use crate::inpaint::Method;

/// Names a mark, so that it can be ended later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MarkId(pub(super) u64);

/// How literally to take a mark's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Repair these samples.
    Exact,
    /// Move each edge to the edge of the damage if that is within `slack` samples. An edge moves
    /// inwards only over audio that is intact.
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

/// A gap that the user points out, and what to do with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// Where it is. If it ends at [`Position::END`], it lasts until
    /// [`Engine::end_mark`](super::Engine::end_mark).
    pub gap: Gap,
    /// What it means.
    pub intent: Intent,
    /// Whether samples before its start may change, by the crossfade or by snapping. Clear it for
    /// a mark that may arrive only as its first sample leaves the stream, so that the repair is
    /// the same whenever it arrives.
    pub lead_in: bool,
    /// Overrides [`Settings::method`](super::Settings::method) for this gap.
    pub method: Option<Method>,
    /// Overrides [`Settings::texture`](super::Settings::texture) for this gap.
    pub texture: Option<f32>,
}

impl Mark {
    /// A mark on exactly these samples.
    pub fn exact(channels: Channels, span: Range<impl Into<Position>>) -> Self {
        Self::new(Gap::marked(channels, span), Intent::Exact)
    }

    /// A mark that is repaired as the settings say.
    pub fn new(gap: Gap, intent: Intent) -> Self {
        Self {
            gap,
            intent,
            lead_in: true,
            method: None,
            texture: None,
        }
    }
}
