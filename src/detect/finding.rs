//! What the detector is given, and what it reports.

use std::ops::Range;

use crate::dsp::SampleRate;

/// What a dropout looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Digital zeros.
    Zeros,
    /// Zeros under dither.
    Dither,
    /// The last good sample, held.
    Hold,
    /// A constant value unrelated to the signal.
    Stuck,
    /// NaN or infinity.
    NonFinite,
    /// Zeros with wrong samples at their edges.
    Flanked,
    /// A mute with ramps.
    Mute,
    /// An earlier block played again.
    Replay,
    /// A burst of noise.
    Burst,
    /// A gap blurred by later coding, resampling or filtering.
    Blurred,
    /// Silence after which the audio resumes where it stopped.
    Inserted,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 11] = [
        Self::Zeros,
        Self::Dither,
        Self::Hold,
        Self::Stuck,
        Self::NonFinite,
        Self::Flanked,
        Self::Mute,
        Self::Replay,
        Self::Burst,
        Self::Blurred,
        Self::Inserted,
    ];

    /// The name in reports and marks files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zeros => "zeros",
            Self::Dither => "dither",
            Self::Hold => "hold",
            Self::Stuck => "stuck",
            Self::NonFinite => "non-finite",
            Self::Flanked => "flanked",
            Self::Mute => "mute",
            Self::Replay => "replay",
            Self::Burst => "burst",
            Self::Blurred => "blurred",
            Self::Inserted => "inserted",
        }
    }
}

/// Damage in one channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    /// The first damaged sample.
    pub start: i64,
    /// The first good sample after it, or `None` while the damage goes on.
    pub end: Option<i64>,
    /// What the damage looks like.
    pub kind: Kind,
    /// How sure the detector is, from 0 to 1.
    pub confidence: f32,
}

/// The result of examining a candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Nothing is wrong.
    Clean,
    /// A dropout to repair.
    Dropout(Finding),
    /// The signal breaks here, but nothing confirms a dropout so far. It is not repaired, and
    /// neighbouring repairs do not trust the audio from here on.
    Unconfirmed {
        /// The first sample after the break.
        start: i64,
    },
}

/// The input that is known at one moment, as it arrived: NaN and all.
pub trait Recording {
    /// The sample rate.
    fn rate(&self) -> SampleRate;

    /// The number of channels.
    fn channels(&self) -> usize;

    /// The positions that can be read. Nothing may depend on where they start counting.
    fn extent(&self) -> Range<i64>;

    /// Copies the part of one channel in `range`, which lies within [`Self::extent`].
    fn read(&self, channel: usize, range: Range<i64>) -> Vec<f32>;

    /// The gaps already marked or confirmed in one channel that overlap `range`, sorted.
    fn gaps(&self, channel: usize, range: Range<i64>) -> Vec<Range<i64>>;
}
