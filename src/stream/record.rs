//! What a stream tells its user about each gap.

use std::ops::Range;

use crate::detect::Kind;
use crate::inpaint::Method;

/// What became of a gap, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// Listed by a stream that was asked to find gaps only.
    Found,
    /// The full repair was used.
    Repaired,
    /// The full repair was late, and the quick fill was used.
    Quick,
    /// The method panicked or gave samples that were not finite, and the quick fill was used.
    Failed,
    /// No fill was in when the gap was due, so some or all of it was heard.
    Late,
    /// Detected, but the user asked to leave it alone.
    Ignored,
    /// An empty mark with no damage near it.
    NothingFound,
    /// A mark beyond the end of the audio.
    OutsideAudio,
}

impl Outcome {
    /// A few words for lists and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Repaired => "repaired",
            Self::Quick => "quick fill only",
            Self::Failed => "quick fill: the method failed",
            Self::Late => "late",
            Self::Ignored => "ignored",
            Self::NothingFound => "skipped: no damage near the mark",
            Self::OutsideAudio => "skipped: beyond the end of the audio",
        }
    }
}

/// One gap in one channel. Marks and findings that touch are one gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    /// The channel, counted from 0.
    pub channel: usize,
    /// The first lost sample on the timeline, without the crossfade.
    pub start: i64,
    /// The first sample after the gap, or after as much of it as has been handled.
    pub end: i64,
    /// What the damage looked like.
    pub kind: Kind,
    /// From 0 to 1; marks have 1.
    pub confidence: f32,
    /// The method that was really used, which differs from the chosen one after a fallback.
    /// `None` unless the full repair was used.
    pub method: Option<Method>,
    /// What became of it: the worst of its pieces.
    pub outcome: Outcome,
}

impl Record {
    pub(super) fn marked(channel: usize, span: Range<i64>, outcome: Outcome) -> Self {
        let Range { start, end } = span;
        Self {
            channel,
            start,
            end,
            kind: Kind::Marked,
            confidence: 1.0,
            method: None,
            outcome,
        }
    }

    /// The same record, moved from the sample clock to the timeline.
    pub(super) fn shifted(self, offset: i64) -> Self {
        Self {
            start: self.start.saturating_add(offset),
            end: self.end.saturating_add(offset),
            ..self
        }
    }
}

/// The audio around a repair, for drawing. For a gap rebuilt in pieces, around the latest piece.
#[derive(Clone, Debug, PartialEq)]
pub struct Closeup {
    /// The timeline position of the first sample.
    pub start: i64,
    /// The input, as it arrived.
    pub before: Vec<f32>,
    /// The output.
    pub after: Vec<f32>,
}

/// Hears about gaps. It is called on worker threads, never on the audio thread, and may lock.
pub trait Observer: Send + Sync {
    /// A gap was handled. A long gap is reported again after each piece, with the same channel
    /// and start; a new report replaces all earlier ones that it overlaps in its channel.
    fn gap(&self, record: Record, closeup: Option<Closeup>);
}
