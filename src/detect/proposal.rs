//! A span that may be damage.

use std::ops::Range;

/// How a span was found. Where two overlap, the earlier clue has the more exact edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// Equal samples.
    #[default]
    Flat,
    /// Samples near zero.
    Faint,
    /// Earlier audio again.
    Copy,
    /// Noise that starts and stops.
    Burst,
    /// A short lull beside a break.
    Lull,
    /// Two breaks close together.
    Pair,
    /// A level that falls and returns.
    Dip,
    /// One break, and the wrong samples in it, if any.
    Break,
}

/// What is known of a span from finding it.
#[derive(Clone, Copy, Default)]
pub struct Pattern {
    /// The value of equal samples.
    pub value: f32,
    /// How many zeros came before it at a steady pace.
    pub beats: usize,
    /// How far back a copy's source is.
    pub lag: usize,
    /// A copy's amplitude over its source's.
    pub gain: f32,
    /// The share of a copy's power that its source does not explain.
    pub mismatch: f32,
}

#[derive(Clone, Copy)]
pub struct Proposal {
    pub clue: Clue,
    pub start: usize,
    /// `None` while the span goes on.
    pub end: Option<usize>,
    pub pattern: Pattern,
}

impl Proposal {
    /// Its samples so far.
    pub fn extent(&self, now: usize) -> Range<usize> {
        self.start..self.end.unwrap_or(now)
    }

    /// Whether it may be about the same damage as `other`. A break shows a little beyond its cause.
    pub fn meets(&self, other: &Self, now: usize, block: usize) -> bool {
        let (own, theirs) = (self.extent(now), other.extent(now));
        let reach = self.reach(block);
        theirs.start <= own.end + reach && own.start <= theirs.end + reach
    }

    /// How near another gap's edge may lie and still be what it saw.
    pub fn reach(&self, block: usize) -> usize {
        match self.clue {
            Clue::Lull | Clue::Pair => 3 * block,
            _ => block / 2,
        }
    }

    pub fn new(clue: Clue, start: usize, end: Option<usize>) -> Self {
        Self {
            clue,
            start,
            end,
            pattern: Pattern::default(),
        }
    }
}
