//! A gap: where samples are lost, and who says so.

use std::ops::Range;

use super::Position;
use crate::detect::Kind;
use crate::dsp::{SampleRate, spans};

/// The edges that are found for one dropout differ between channels by up to this much, where
/// the audio happens to be near the damage's value.
const SAME_EDGE_MS: f32 = 0.25;

/// The channels that a gap is in.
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

/// How a gap became known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The user marked it.
    Marked,
    /// The detector found it.
    Detected {
        /// What the damage looks like.
        kind: Kind,
        /// From 0 to 1.
        confidence: f32,
    },
}

impl Origin {
    /// What the damage looks like, if it was detected.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Marked => None,
            Self::Detected { kind, .. } => Some(kind),
        }
    }

    /// From 0 to 1; marks have 1.
    pub fn confidence(self) -> f32 {
        match self {
            Self::Marked => 1.0,
            Self::Detected { confidence, .. } => confidence,
        }
    }

    /// The name in reports and marks files.
    pub fn name(self) -> &'static str {
        self.kind().map_or("marked", Kind::name)
    }

    /// The origin of a gap that is made of two. A mark outranks any detection.
    pub(super) fn or_surer(self, other: Self) -> Self {
        if other == Self::Marked || other.confidence() > self.confidence() {
            other
        } else {
            self
        }
    }
}

/// Samples that are lost or wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The channels that it is in.
    pub channels: Channels,
    /// The first lost sample.
    pub start: Position,
    /// The first sample after it, or [`Position::END`] while it is open.
    pub end: Position,
    /// How it became known.
    pub origin: Origin,
}

impl Gap {
    /// A gap that the user marked.
    pub fn marked(channels: Channels, span: Range<impl Into<Position>>) -> Self {
        Self {
            channels,
            start: span.start.into(),
            end: span.end.into(),
            origin: Origin::Marked,
        }
    }

    /// Its channel, counted from 0, or the first if it is in all.
    pub fn channel(self) -> usize {
        self.channels.among(usize::MAX).start
    }

    /// The same gap in one channel, over `span`.
    pub(super) fn part(self, channel: usize, span: Range<Position>) -> Self {
        Self {
            origin: self.origin,
            ..Self::marked(Channels::One(channel), span)
        }
    }

    /// From its start to its end.
    pub fn span(self) -> Range<Position> {
        self.start..self.end
    }

    /// Its length.
    pub fn samples(self) -> i64 {
        self.end - self.start
    }

    /// Whether they share a sample in some channel.
    pub fn overlaps(self, other: Self) -> bool {
        let channels = [self, other].map(|gap| gap.channels.among(usize::MAX));
        spans::overlap(&channels[0], &channels[1]).is_some()
            && spans::overlap(&self.span(), &other.span()).is_some()
    }

    /// Whether they are one dropout, in whichever channels: they meet in time, and their edges agree.
    pub fn is_same(self, other: Self, rate: SampleRate) -> bool {
        let agree =
            |a: Position, b: Position| (a - b).unsigned_abs() <= rate.samples(SAME_EDGE_MS) as u64;
        self.span() == other.span()
            || (spans::overlap(&self.span(), &other.span()).is_some()
                && agree(self.start, other.start)
                && agree(self.end, other.end))
    }
}
