//! The sample rate, and conversion between milliseconds and samples.

use std::ops::RangeInclusive;

/// A sample rate that Lacuna supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleRate(u32);

/// A sample rate outside [`SampleRate::SUPPORTED_HZ`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the sample rate is {0} Hz, but only {low} to {high} Hz is supported",
    low = SampleRate::SUPPORTED_HZ.start(),
    high = SampleRate::SUPPORTED_HZ.end()
)]
pub struct UnsupportedRate(pub u32);

impl SampleRate {
    /// From telephone speech to the highest rate that studio converters offer.
    pub const SUPPORTED_HZ: RangeInclusive<u32> = 8_000..=384_000;

    /// Accepts a rate in [`Self::SUPPORTED_HZ`].
    pub fn new(hz: u32) -> Result<Self, UnsupportedRate> {
        if Self::SUPPORTED_HZ.contains(&hz) {
            Ok(Self(hz))
        } else {
            Err(UnsupportedRate(hz))
        }
    }

    /// Samples a second.
    pub fn hz(self) -> u32 {
        self.0
    }

    /// The whole number of samples nearest to a duration.
    pub fn samples(self, ms: f32) -> usize {
        (f64::from(ms) * f64::from(self.0) / 1000.0).round() as usize
    }

    /// How long a number of samples lasts.
    pub fn ms(self, samples: usize) -> f32 {
        (samples as f64 * 1000.0 / f64::from(self.0)) as f32
    }
}
