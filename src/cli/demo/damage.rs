//! The dropouts of the demo: one of each common kind.

use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::stream::Channels;

/// The ramps of a wireless receiver's mute.
const RAMP_MS: f32 = 2.0;
const BURST_LEVEL: f32 = 0.8;

#[derive(Clone, Copy)]
enum Fault {
    Zeros,
    Hold,
    Stuck,
    Mute,
    Replay,
    Burst,
    Splice,
}

/// One dropout.
pub struct Damage {
    /// Where such a dropout comes from.
    pub cause: &'static str,
    pub channels: Channels,
    fault: Fault,
    start_ms: f32,
    length_ms: f32,
}

pub const DAMAGE: [Damage; 9] = [
    Damage::new("driver underrun", Fault::Zeros, 1_080.0, 20.0),
    Damage::new("CD read error", Fault::Hold, 2_330.0, 12.0),
    Damage {
        channels: Channels::One(1),
        ..Damage::new("loose cable", Fault::Zeros, 3_560.0, 80.0)
    },
    Damage::new("replayed buffer", Fault::Replay, 4_830.0, 16.0),
    Damage::new("wireless mute", Fault::Mute, 6_080.0, 40.0),
    Damage::new("radio interference", Fault::Burst, 7_340.0, 10.0),
    Damage::new("DV tape error", Fault::Stuck, 8_590.0, 6.0),
    Damage::new("stream outage", Fault::Zeros, 12_450.0, 1_000.0),
    // Last, since it moves all that follows.
    Damage::new("dropped buffer", Fault::Splice, 18_330.0, 10.0),
];

impl Damage {
    const fn new(cause: &'static str, fault: Fault, start_ms: f32, length_ms: f32) -> Self {
        Self {
            cause,
            channels: Channels::All,
            fault,
            start_ms,
            length_ms,
        }
    }

    pub fn span(&self, rate: SampleRate) -> Range<usize> {
        rate.samples(self.start_ms)..rate.samples(self.start_ms + self.length_ms)
    }

    /// Whether samples are removed, so that nothing lines up with the original afterwards.
    pub fn loses_time(&self) -> bool {
        matches!(self.fault, Fault::Splice)
    }

    pub fn inflict(&self, audio: &mut [Vec<f32>], rate: SampleRate) {
        let (span, channels) = (self.span(rate), self.channels.among(audio.len()));
        let mut random = fastrand::Rng::with_seed(1);
        for samples in &mut audio[channels] {
            for at in span.clone() {
                let from_edge = (at - span.start).min(span.end - 1 - at);
                samples[at] = match self.fault {
                    Fault::Zeros | Fault::Splice => 0.0,
                    Fault::Hold => samples[at - 1],
                    Fault::Stuck => -1.0,
                    Fault::Mute => samples[at] * (1.0 - rate.ms(from_edge) / RAMP_MS).max(0.0),
                    Fault::Replay => samples[at - span.len()],
                    Fault::Burst => BURST_LEVEL * (2.0 * random.f32() - 1.0),
                };
            }
            if self.loses_time() {
                samples.drain(span.clone());
            }
        }
    }
}
