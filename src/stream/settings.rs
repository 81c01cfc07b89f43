//! What a stream is set up with, and what can change while it runs.

use std::ops::RangeInclusive;

use crate::dsp::SampleRate;
use crate::inpaint::{DEFAULT_TEXTURE, Method};

/// The most channels in a stream.
pub const MAX_CHANNELS: usize = 16;
/// The look-aheads that a stream accepts.
pub const LOOKAHEAD_MS: RangeInclusive<f32> = 5.0..=4000.0;
/// Room for a gap of 200 ms, 150 ms of audio after it, and 150 ms to compute.
pub const DEFAULT_LOOKAHEAD_MS: f32 = 500.0;
/// The crossfades that a stream accepts.
pub const CROSSFADE_MS: RangeInclusive<f32> = 0.0..=10.0;

/// What stays fixed for the life of a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    rate: SampleRate,
    channels: usize,
    lookahead: usize,
}

/// Why a [`Format`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum FormatError {
    /// No channels, or more than [`MAX_CHANNELS`].
    #[error("there are {0} channels, but only 1 to {MAX_CHANNELS} are supported")]
    Channels(usize),
    /// A look-ahead outside [`LOOKAHEAD_MS`].
    #[error(
        "the look-ahead is {0} ms, but must be {low} to {high} ms",
        low = LOOKAHEAD_MS.start(),
        high = LOOKAHEAD_MS.end()
    )]
    Lookahead(f32),
}

/// Why audio could not be searched or repaired.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The audio has another number of channels than its format.
    #[error("the audio has {actual} channels, but its format has {expected}")]
    Channels {
        /// In the format.
        expected: usize,
        /// In the audio.
        actual: usize,
    },
    /// The channels differ in length.
    #[error("a channel has {actual} samples, but the first has {expected}")]
    Lengths {
        /// Of the first channel.
        expected: usize,
        /// Of another.
        actual: usize,
    },
}

impl Format {
    /// Checks the limits.
    pub fn new(rate: SampleRate, channels: usize, lookahead_ms: f32) -> Result<Self, FormatError> {
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(FormatError::Channels(channels));
        }
        if !LOOKAHEAD_MS.contains(&lookahead_ms) {
            return Err(FormatError::Lookahead(lookahead_ms));
        }
        Ok(Self {
            rate,
            channels,
            lookahead: rate.samples(lookahead_ms),
        })
    }

    /// The number of samples in each channel of a block, if it has this format's shape.
    pub(super) fn frames(&self, block: &[impl AsRef<[f32]>]) -> Result<usize, Error> {
        let (expected, actual) = (self.channels, block.len());
        if expected != actual {
            return Err(Error::Channels { expected, actual });
        }
        let mut lengths = block.iter().map(|samples| samples.as_ref().len());
        let expected = block[0].as_ref().len();
        match lengths.find(|&length| length != expected) {
            Some(actual) => Err(Error::Lengths { expected, actual }),
            None => Ok(expected),
        }
    }

    /// The sample rate.
    pub fn rate(&self) -> SampleRate {
        self.rate
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The look-ahead in samples: how much an [`Engine`](super::Engine) delays the audio.
    pub fn latency(&self) -> usize {
        self.lookahead
    }
}

/// What can change from one sample to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Whether to look for unmarked dropouts.
    pub detect: bool,
    /// From 0 to 1: more finds more dropouts and risks more false alarms.
    pub sensitivity: f32,
    /// How gaps are rebuilt.
    pub method: Method,
    /// The fade on each side of a gap, though never more than a tenth of the gap.
    pub crossfade_ms: f32,
    /// From 0 to 1: how much of the level that cannot be predicted is restored.
    pub texture: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            detect: true,
            sensitivity: 0.5,
            method: Method::default(),
            crossfade_ms: 1.0,
            texture: DEFAULT_TEXTURE,
        }
    }
}
