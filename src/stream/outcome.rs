//! What became of a gap.

use std::ops::Range;

use super::{Channels, Gap, Position};
use crate::dsp::SampleRate;
use crate::inpaint::Method;

/// What became of a gap, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// Listed by a stream that was asked to find gaps only.
    Found,
    /// The fill equals what was there, as when silence is marked.
    Unchanged,
    /// The full repair was used.
    Repaired,
    /// A hole that nothing could rebuild: the sound dies away into room tone and comes back.
    Faded,
    /// The full repair was late, and the quick fill was used.
    Quick,
    /// The method panicked or gave samples that were not finite, and the quick fill was used.
    Failed,
    /// No fill was in when the gap was due, so some or all of it was heard.
    Late,
    /// Left as it is: longer than [`Settings::max_gap_ms`](super::Settings::max_gap_ms) allows, or
    /// recognised only after its start had been played.
    TooLong,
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
            Self::Unchanged => "unchanged: the fill equals what was there",
            Self::Repaired => "repaired",
            Self::Faded => "faded only",
            Self::Quick => "quick fill only",
            Self::Failed => "quick fill: the method failed",
            Self::Late => "late",
            Self::TooLong => "too long, and left as it is",
            Self::Ignored => "ignored",
            Self::NothingFound => "skipped: no damage near the mark",
            Self::OutsideAudio => "skipped: beyond the end of the audio",
        }
    }
}

/// The audio that a fill was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// The same channel, before and after the gap.
    #[default]
    Context,
    /// Other channels at the same time: bit 0 is the first.
    Channels(u64),
    /// A passage of the same recording, which starts here.
    Passage(Position),
    /// Grains of the ambience or applause on both sides.
    Texture,
    /// Noise like that of the quietest moments nearby.
    RoomTone,
    /// A second recording, counted from 0.
    Reference(usize),
}

/// A gap and what became of it. A stream reports each channel by itself, and marks and detections
/// that touch as one gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repair {
    /// The lost samples, or as many of them as have been handled.
    pub gap: Gap,
    /// What became of it: the worst of its pieces.
    pub outcome: Outcome,
    /// The method that was really used, which differs from the chosen one after a fallback.
    /// `None` unless the full repair was used.
    pub method: Option<Method>,
    /// What that method drew on.
    pub source: Source,
    /// How many samples before and after the gap are crossfaded with the fill.
    pub fades: [usize; 2],
}

impl Repair {
    /// A gap that no method has filled.
    pub fn new(gap: Gap, outcome: Outcome) -> Self {
        Self {
            gap,
            outcome,
            method: None,
            source: Source::default(),
            fades: [0; 2],
        }
    }

    /// Its channel, counted from 0, or the first if it is in all.
    pub fn channel(&self) -> usize {
        self.gap.channel()
    }

    /// The gap and its crossfades. No sample changes outside these spans.
    pub fn changed(&self) -> Range<Position> {
        self.gap.start - self.fades[0] as i64..self.gap.end + self.fades[1] as i64
    }

    /// The report of a gap's latest piece, given that of its `earlier` ones.
    pub(super) fn after(mut self, earlier: Self) -> Self {
        self.outcome = self.outcome.max(earlier.outcome);
        self.source = match (self.source, earlier.source) {
            (Source::Channels(these), Source::Channels(those)) => Source::Channels(these | those),
            (Source::Context, source) | (source, _) => source,
        };
        let has_method = matches!(self.outcome, Outcome::Repaired | Outcome::Faded);
        self.method = self.method.or(earlier.method).filter(|_| has_method);
        self
    }

    /// The same repair, moved from the sample clock to the timeline.
    pub(super) fn shifted(mut self, offset: i64) -> Self {
        (self.gap.start, self.gap.end) = (self.gap.start + offset, self.gap.end + offset);
        if let Source::Passage(start) = &mut self.source {
            *start = *start + offset;
        }
        self
    }
}

/// Makes one repair of those that are the [same gap](Gap::is_same) in all of a stream's
/// `channels`, with the worst of their outcomes. `repairs` and the result are in order of start.
pub fn join_channels(repairs: &[Repair], channels: usize, rate: SampleRate) -> Vec<Repair> {
    let is_one_gap = |group: &[Repair]| {
        let same = group
            .iter()
            .filter(|one| one.gap.is_same(group[0].gap, rate));
        let bits = same.fold(0_u64, |bits, one| bits | 1 << (one.channel() % 64));
        bits.count_ones() as usize == channels
    };
    let (mut joined, mut rest) = (Vec::new(), repairs);
    while let [first, later @ ..] = rest {
        let mut repair = *first;
        rest = match rest.split_at_checked(channels.max(1)) {
            Some((group, after)) if is_one_gap(group) => {
                repair.gap.channels = Channels::All;
                for one in group {
                    repair.gap.end = repair.gap.end.max(one.gap.end);
                    repair.gap.origin = repair.gap.origin.or_surer(one.gap.origin);
                    repair.outcome = repair.outcome.max(one.outcome);
                }
                after
            }
            _ => later,
        };
        joined.push(repair);
    }
    joined
}
