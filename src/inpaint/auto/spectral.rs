//! Candidates that sharpen an estimate in time and frequency.

use crate::dsp::dot;
use crate::dsp::fft::{Complex32, fast_size};
use crate::dsp::gabor::{Gabor, OVERLAP};
use crate::dsp::hermitian::scale;
use crate::inpaint::spain;
use crate::inpaint::view::View;

/// How much of the neighbouring frames' power a variance takes in.
const SMOOTHING: f32 = 0.1;

/// The least variance, as a share of the mean: -50 dB.
const LEAST_VARIANCE: f32 = 1e-5;

/// Conjugate gradient steps. Sixty gain under 0.1 dB.
const STEPS: usize = 10;

/// The most likely fill if each coefficient under windows of `window_ms` is Gaussian, with the
/// variance that the estimate shows there.
pub fn sharpened(view: &View, window_ms: f32) -> Vec<f32> {
    let (hop, len) = (fast_size(view.span(window_ms) / OVERLAP), view.gap.len());
    let mut gabor = Gabor::new(hop, len / hop + OVERLAP + 1);
    let start = (gabor.samples() - len) / 2;
    let sample = |index: usize| {
        view.samples
            .get((view.gap.start + index).checked_sub(start)?)
    };
    let mut signal: Vec<f32> = (0..gabor.samples())
        .map(|index| *sample(index).unwrap_or(&0.0))
        .collect();
    let mut columns = vec![Complex32::ZERO; gabor.coefficients()];
    gabor.analyse(&signal, &mut columns);
    let variances = variances(&columns, gabor.bins());
    let precisions: Vec<f32> = variances.iter().map(|variance| variance.recip()).collect();
    // The power 3/4 preconditions better than the variances themselves.
    let rough_inverse: Vec<f32> = variances.iter().map(|v| (v * v.sqrt()).sqrt()).collect();
    let mut output = signal.clone();
    let mut filter = |signal: &[f32], gains: &[f32]| {
        gabor.analyse(signal, &mut columns);
        scale(&mut columns, gains);
        gabor.synthesise(&mut columns, &mut output);
        output[start..start + len].to_vec()
    };
    let mut slope = filter(&signal, &precisions);
    signal.fill(0.0);
    let mut filter_gap = |gap: &[f32], gains: &[f32]| {
        signal[start..start + len].copy_from_slice(gap);
        filter(&signal, gains)
    };
    let (mut fill, mut direction, mut previous) = (view.fill().to_vec(), vec![0.0; len], 1.0);
    for _ in 0..STEPS {
        let conditioned = filter_gap(&slope, &rough_inverse);
        let current = dot(&slope, &conditioned);
        for (direction, conditioned) in direction.iter_mut().zip(conditioned) {
            *direction = conditioned + current / previous * *direction;
        }
        let change = filter_gap(&direction, &precisions);
        let step = current / dot(&direction, &change);
        if !step.is_normal() {
            break;
        }
        fill.iter_mut()
            .zip(&direction)
            .for_each(|(x, direction)| *x -= step * direction);
        slope
            .iter_mut()
            .zip(change)
            .for_each(|(slope, change)| *slope -= step * change);
        previous = current;
    }
    fill
}

/// A-SPAIN-LEARNED, started from the view's estimate.
pub fn sparse(view: &View) -> Vec<f32> {
    let mut samples = view.samples.clone();
    spain::refine(&mut samples, &view.reliable, view.gap.clone(), view.hz);
    samples[view.gap.clone()].to_vec()
}

/// Each coefficient's variance, as a share of the mean.
fn variances(columns: &[Complex32], bins: usize) -> Vec<f32> {
    let powers: Vec<f32> = columns.iter().map(Complex32::norm_sqr).collect();
    let mean = powers.iter().sum::<f32>() / powers.len() as f32 + f32::MIN_POSITIVE;
    let variance = |(index, own): (usize, &f32)| {
        let earlier = index.checked_sub(bins).map_or(own, |index| &powers[index]);
        let later = powers.get(index + bins).unwrap_or(own);
        (own + SMOOTHING * (earlier + later)) / mean + LEAST_VARIANCE
    };
    powers.iter().enumerate().map(variance).collect()
}
