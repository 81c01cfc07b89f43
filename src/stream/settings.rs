//! What a stream is set up with, and what can change while it runs.

use std::ops::RangeInclusive;

use super::Error;
use crate::dsp::SampleRate;
use crate::inpaint::LONGEST_PAST_MS;
use crate::inpaint::{DEFAULT_TEXTURE, Effort, Method};

/// The look-aheads that a stream accepts.
pub const LOOKAHEAD_MS: RangeInclusive<f32> = 5.0..=4000.0;
/// Room for a gap of 200 ms, 150 ms of audio after it, and 150 ms to compute.
pub const DEFAULT_LOOKAHEAD_MS: f32 = 500.0;
/// The crossfades that a stream accepts.
pub const CROSSFADE_MS: RangeInclusive<f32> = 0.0..=10.0;
/// The past that a stream keeps for holes, unless it would be more than so many samples: 16 MB.
const PAST_MS: f32 = 30_000.0;
const MOST_PAST_SAMPLES: usize = 4_000_000;
/// In a recording that is seen whole and has no reference, a longer hole in all channels is left as it is.
pub const DEFAULT_MAX_GAP_MS: f32 = 10_000.0;

/// The reserve for computing is this share of the look-ahead: 150 of 500 ms, 6 of 20 ms.
const RESERVE_SHARE: f32 = 0.3;
/// From a host's small block and a quick fill, to as much as is worth taking from the context.
const RESERVE_MS: [f32; 2] = [4.0, 500.0];
/// The processor time that a thorough repair takes for each channel.
const THOROUGH_MS: f32 = 18.0;

/// The part of a look-ahead that is left for computing.
pub(super) fn reserve_ms(lookahead_ms: f32) -> f32 {
    (RESERVE_SHARE * lookahead_ms).clamp(RESERVE_MS[0], RESERVE_MS[1])
}

/// Why a [`Format`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum FormatError {
    /// No channels, or more than [`Format::MAX_CHANNELS`].
    #[error("there are {0} channels, but only 1 to {most} are supported", most = Format::MAX_CHANNELS)]
    Channels(usize),
    /// A look-ahead outside [`LOOKAHEAD_MS`].
    #[error(
        "the look-ahead is {0} ms, but must be {low} to {high} ms",
        low = LOOKAHEAD_MS.start(),
        high = LOOKAHEAD_MS.end()
    )]
    Lookahead(f32),
}

/// What stays fixed for a recording or a stream: its shape, and how much of it is in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    rate: SampleRate,
    channels: usize,
    /// `None` for a recording that is seen whole.
    lookahead: Option<usize>,
    effort: Option<Effort>,
}

impl Format {
    /// The most channels that a recording or a stream may have.
    pub const MAX_CHANNELS: usize = 64;

    /// Audio that is seen as the plugin sees it: no further than `lookahead_ms` past a gap's start.
    pub fn new(rate: SampleRate, channels: usize, lookahead_ms: f32) -> Result<Self, FormatError> {
        Self::whole(rate, channels)?.with_lookahead(lookahead_ms)
    }

    /// A recording that is seen whole, which gives the best repairs. An [`Engine`](super::Engine)
    /// and a [`Renderer`](super::Renderer) cannot see it so, and take the longest look-ahead.
    pub fn whole(rate: SampleRate, channels: usize) -> Result<Self, FormatError> {
        if !(1..=Self::MAX_CHANNELS).contains(&channels) {
            return Err(FormatError::Channels(channels));
        }
        Ok(Self {
            rate,
            channels,
            lookahead: None,
            effort: None,
        })
    }

    /// The same audio with another look-ahead.
    pub fn with_lookahead(self, lookahead_ms: f32) -> Result<Self, FormatError> {
        if !LOOKAHEAD_MS.contains(&lookahead_ms) {
            return Err(FormatError::Lookahead(lookahead_ms));
        }
        let lookahead = Some(self.rate.samples(lookahead_ms));
        Ok(Self { lookahead, ..self })
    }

    /// Chooses the [effort](Self::effort).
    pub fn with_effort(self, effort: Effort) -> Self {
        let effort = Some(effort);
        Self { effort, ..self }
    }

    /// How much work goes into a gap. Unless chosen, it is thorough wherever the look-ahead leaves
    /// time for that in all channels at once.
    pub fn effort(&self) -> Effort {
        let has_time =
            |lookahead| reserve_ms(self.rate.ms(lookahead)) >= THOROUGH_MS * self.channels as f32;
        match self.effort {
            Some(effort) => effort,
            None if self.lookahead.is_none_or(has_time) => Effort::Thorough,
            None => Effort::Brief,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.lookahead.is_none()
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

    /// How many samples before a hole are searched for its fill, unless the recording is seen
    /// whole: 30 s, or as much as fits in 16 MB, but at least 4 s.
    pub fn past(&self) -> usize {
        past(self.rate, self.channels)
    }

    /// The look-ahead in samples: how much an [`Engine`](super::Engine) delays the audio.
    pub fn latency(&self) -> usize {
        let longest = || self.rate.samples(*LOOKAHEAD_MS.end());
        self.lookahead.unwrap_or_else(longest)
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
    /// The fade on each side of a gap, though never more than a tenth of the gap, and not over
    /// audio that is plainly intact. Where the
    /// look-ahead is too short to see the audio return, the fade into it is 2.5 times as long.
    pub crossfade_ms: f32,
    /// From 0 to 1: how much of the level that cannot be predicted is restored.
    pub texture: f32,
    /// Any longer gap is listed and left as it is. Without it, only [`DEFAULT_MAX_GAP_MS`] applies.
    pub max_gap_ms: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            detect: true,
            sensitivity: 0.5,
            method: Method::default(),
            crossfade_ms: 1.0,
            texture: DEFAULT_TEXTURE,
            max_gap_ms: None,
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), Error> {
        let fields = [
            ("sensitivity", 0.0..=1.0, self.sensitivity),
            ("crossfade_ms", CROSSFADE_MS, self.crossfade_ms),
            ("texture", 0.0..=1.0, self.texture),
            (
                "max_gap_ms",
                0.0..=f32::INFINITY,
                self.max_gap_ms.unwrap_or(0.0),
            ),
        ];
        let mut wrong = fields
            .into_iter()
            .filter(|(_, range, actual)| !range.contains(actual));
        wrong.next().map_or(Ok(()), |(name, range, actual)| {
            Err(Error::Setting {
                name,
                range,
                actual,
            })
        })
    }
}

/// How many samples before a gap a stream keeps.
pub(super) fn past(rate: SampleRate, channels: usize) -> usize {
    (rate.samples(PAST_MS).min(MOST_PAST_SAMPLES / channels)).max(rate.samples(LONGEST_PAST_MS))
}
