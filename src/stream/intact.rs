//! Tells whether audio at the edge of a gap is intact, by whether it can be predicted as usual.

use std::ops::Range;

use crate::dsp::{SampleRate, burg, correlate, dot};

/// Audio is intact if a model of this order predicts every block of it about as well as the worst
/// block that it learned from: within 6 dB.
pub const ORDER: usize = 16;
const BLOCK_MS: f32 = 1.0;
const INTACT_ERROR_RATIO: f64 = 4.0;

/// How well the audio around a gap can be predicted.
pub struct Usual {
    /// The prediction error filter, latest sample last.
    taps: Vec<f64>,
    block: usize,
    worst: f64,
}

impl Usual {
    /// Learns from those of the `sides` that are finite.
    pub fn new(sides: &[&[f32]], rate: SampleRate) -> Self {
        let sides: Vec<_> = sides
            .iter()
            .copied()
            .filter(|side| is_finite(side))
            .collect();
        let mut usual = Self {
            taps: burg::fit(&sides, ORDER).filter,
            block: rate.samples(BLOCK_MS),
            worst: 0.0,
        };
        usual.taps.reverse();
        usual.worst = (sides.iter()).fold(0.0, |worst, side| usual.worst_block(side).max(worst));
        usual
    }

    /// Whether `part` follows from the samples before it.
    pub fn leads_into(&self, samples: &[f32], part: Range<usize>) -> bool {
        self.explains(&samples[part.start.saturating_sub(ORDER)..part.end])
    }

    /// Whether `part` follows from the samples after it.
    pub fn leads_back_into(&self, samples: &[f32], part: Range<usize>) -> bool {
        let outer = (part.end + ORDER).min(samples.len());
        self.explains(&Vec::from_iter(
            samples[part.start..outer].iter().rev().copied(),
        ))
    }

    fn explains(&self, samples: &[f32]) -> bool {
        is_finite(samples) && self.worst_block(samples) <= INTACT_ERROR_RATIO * self.worst
    }

    fn worst_block(&self, samples: &[f32]) -> f64 {
        let samples: Vec<f64> = samples.iter().copied().map(f64::from).collect();
        let count = (samples.len() + 1).saturating_sub(self.taps.len());
        let errors = correlate(&self.taps, &samples, count);
        (errors.chunks(self.block)).fold(0.0, |worst, block| dot(block, block).max(worst))
    }
}

fn is_finite(samples: &[f32]) -> bool {
    samples.iter().all(|sample| sample.is_finite())
}
