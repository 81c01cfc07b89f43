//! Linear prediction, which shows where a signal breaks.

use super::fast_burg;
use super::statistics::{last, peak, squares};
use crate::dsp::vectorised;

/// Audio is taken to hold noise this far down, as 16 bits would: -80 dB. That keeps the fit stable
/// on pure tones, and from finding a codec's frames in the band that it left empty.
pub const FLOOR: f32 = 1e-8;

/// A model of some audio. It predicts forwards and backwards alike.
#[derive(Clone)]
pub struct Predictor {
    /// The prediction error filter, oldest sample first: it ends with 1.
    taps: Vec<f32>,
}

impl Predictor {
    /// Learns from the `segments` that are longer than `order`. Silence gives order 0.
    pub fn learn(segments: &[&[f32]], order: usize) -> Self {
        let filter = vectorised(
            #[inline(always)]
            || fast_burg::fit(segments, order, FLOOR.into()).filter,
        );
        Self {
            taps: filter.iter().rev().map(|&tap| tap as f32).collect(),
        }
    }

    /// How many samples a prediction draws on.
    pub fn order(&self) -> usize {
        self.taps.len() - 1
    }

    /// The most by which one wrong sample's power is magnified.
    pub fn gain(&self) -> f32 {
        peak(squares(&self.taps))
    }

    /// The same model, predicting each sample from those after it.
    pub fn reversed(&self) -> Self {
        let taps = self.taps.iter().rev().copied().collect();
        Self { taps }
    }

    /// The error at each sample but the first [`Self::order`], which lack a history.
    pub fn residual(&self, samples: &[f32]) -> Vec<f32> {
        let mut residual = vec![0.0; samples.len().saturating_sub(self.order())];
        vectorised(
            #[inline(always)]
            || self.filter(samples, &mut residual),
        );
        residual
    }

    /// The squares of [`Self::residual`].
    pub fn errors(&self, samples: &[f32]) -> Vec<f32> {
        let mut errors = self.residual(samples);
        errors.iter_mut().for_each(|error| *error *= *error);
        errors
    }

    /// Writes the errors at the last of `samples`, as many as `residual` holds.
    #[inline(always)]
    pub fn filter(&self, samples: &[f32], residual: &mut [f32]) {
        let samples = last(samples, residual.len() + self.order());
        let done = self.filter_groups::<48>(samples, residual);
        let done = done + self.filter_groups::<16>(&samples[done..], &mut residual[done..]);
        self.filter_groups::<1>(&samples[done..], &mut residual[done..]);
    }

    /// Computes `LANES` errors side by side, as often as they fit. Returns how many it wrote.
    #[inline(always)]
    fn filter_groups<const LANES: usize>(&self, samples: &[f32], residual: &mut [f32]) -> usize {
        let groups = residual.as_chunks_mut::<LANES>().0;
        for (index, group) in groups.iter_mut().enumerate() {
            let mut sums = [0.0_f32; LANES];
            for (tap, window) in self
                .taps
                .iter()
                .zip(samples[index * LANES..].array_windows::<LANES>())
            {
                for (sum, sample) in sums.iter_mut().zip(window) {
                    *sum = sum.algebraic_add(tap.algebraic_mul(*sample));
                }
            }
            *group = sums;
        }
        groups.len() * LANES
    }
}
