//! Mixes the delayed input and the repairs into what the listener chose to hear.

use super::ring::PatchRing;
use crate::dsp::SampleRate;
use crate::stream::Position;

/// How long a change of [`Monitor`] takes: long enough not to click.
const FADE_MS: f32 = 10.0;

/// What an [`Engine`](super::Engine) outputs. The latency is the same for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Monitor {
    /// The repaired audio.
    #[default]
    Output,
    /// The repaired audio minus the input: silence except for the repairs.
    Difference,
    /// The input.
    Bypass,
}

/// The output is `input * x + change * (repaired - x)`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Gains {
    input: f32,
    change: f32,
}

impl Gains {
    fn of(monitor: Monitor) -> Self {
        match monitor {
            Monitor::Output => Self {
                input: 1.0,
                change: 1.0,
            },
            Monitor::Difference => Self {
                input: 0.0,
                change: 1.0,
            },
            Monitor::Bypass => Self {
                input: 1.0,
                change: 0.0,
            },
        }
    }

    fn towards(self, target: Self, distance: f32) -> Self {
        let step = |from: f32, to: f32| to.clamp(from - distance, from + distance);
        Self {
            input: step(self.input, target.input),
            change: step(self.change, target.change),
        }
    }

    /// Written so that a gain of exactly 0 or 1 passes a sample unrounded.
    fn mix(self, input: f32, repaired: f32) -> f32 {
        (self.input - self.change) * input + self.change * repaired
    }
}

pub struct Mixer {
    gains: Gains,
    target: Gains,
    step: f32,
}

impl Mixer {
    pub fn new(rate: SampleRate) -> Self {
        let gains = Gains::of(Monitor::default());
        Self {
            gains,
            target: gains,
            step: 1.0 / rate.samples(FADE_MS) as f32,
        }
    }

    /// Fades to `monitor`, or switches at once if nothing is `audible` yet.
    pub fn select(&mut self, monitor: Monitor, audible: bool) {
        self.target = Gains::of(monitor);
        if !audible {
            self.gains = self.target;
        }
    }

    /// Turns one channel's delayed input from `start` into output. `scratch` is as long as it.
    pub fn mix(
        &self,
        samples: &mut [f32],
        scratch: &mut [f32],
        patches: Option<&PatchRing>,
        start: Position,
    ) {
        let repair = |samples: &mut [f32]| {
            patches.inspect(|patches| patches.mix_into(start, samples));
        };
        if self.gains == self.target && self.gains.input == 1.0 {
            if self.gains.change == 1.0 {
                repair(samples);
            }
            return make_finite(samples);
        }
        scratch.copy_from_slice(samples);
        repair(scratch);
        make_finite(samples);
        make_finite(scratch);
        for (offset, (sample, repaired)) in samples.iter_mut().zip(scratch).enumerate() {
            let gains = self
                .gains
                .towards(self.target, (offset + 1) as f32 * self.step);
            if gains.input != 1.0 || sample != repaired {
                *sample = gains.mix(*sample, *repaired);
            }
        }
    }

    /// Moves the fade on, once all channels of a block are mixed.
    pub fn advance(&mut self, frames: usize) {
        self.gains = self.gains.towards(self.target, frames as f32 * self.step);
    }
}

/// A NaN would poison every filter after us in the host.
fn make_finite(samples: &mut [f32]) {
    for sample in samples {
        *sample = if sample.is_finite() { *sample } else { 0.0 };
    }
}
