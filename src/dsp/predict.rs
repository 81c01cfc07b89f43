//! Extrapolation and least-squares interpolation under an autoregressive model.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::lanes::dot;
use super::toeplitz;

/// Added to the diagonal of the normal equations, as a share of it, to outweigh rounding.
const LOADING: f64 = 1e-14;

/// Runs the inverse of the prediction error `filter` over `samples[from..]`, in place. Zeros
/// there become the prediction from the samples before; noise becomes a signal like them.
pub fn synthesise(samples: &mut [f32], from: usize, filter: &[f64]) {
    let order = filter.len() - 1;
    let mut signal = vec![0.0; order.saturating_sub(from)];
    let used = &samples[from.saturating_sub(order)..];
    signal.extend(used.iter().map(|&sample| f64::from(sample)));
    let taps: Vec<f64> = filter[1..].iter().rev().copied().collect();
    Arch::new().dispatch(Recursion(&taps, &mut signal));
    for (sample, &value) in samples[from..].iter_mut().zip(&signal[order..]) {
        *sample = value as f32;
    }
}

/// Writes into `samples[span]` the values with the least prediction error, given all the other
/// samples. One side must be as long as the model's order; the other may be short or empty.
/// Takes time in proportion to the square of the span's length.
pub fn interpolate(samples: &mut [f32], span: Range<usize>, filter: &[f64]) {
    let order = filter.len() - 1;
    let (before, after) = (span.start.min(order), (samples.len() - span.end).min(order));
    let window = &mut samples[span.start - before..span.end + after];
    if before < after {
        // The model holds in both directions of time.
        window.reverse();
        interpolate(window, after..after + span.len(), filter);
        return window.reverse();
    }
    let span = before..before + span.len();
    window[span.clone()].fill(0.0);
    let solved = (after > 0).then(|| least_squares(window, &span, filter));
    match solved.flatten() {
        Some(reversed) => {
            for (sample, value) in window[span].iter_mut().rev().zip(reversed) {
                *sample = -value as f32;
            }
        }
        None => synthesise(&mut window[..span.end], span.start, filter),
    }
}

/// Solves the normal equations, with the unknowns from last to first: errors past the end of the
/// window are then missing from the first rows, which is the drift that the solver accepts.
fn least_squares(window: &[f32], span: &Range<usize>, filter: &[f64]) -> Option<Vec<f64>> {
    let (order, after) = (filter.len() - 1, window.len() - span.end);
    let mut reversed: Vec<f64> = window.iter().rev().map(|&x| f64::from(x)).collect();
    reversed.resize(after + span.len() + order, 0.0);
    let mut errors = correlate(filter, &reversed, after + span.len());
    errors.reverse();
    let mut rhs = correlate(filter, &errors, span.len());
    rhs.reverse();
    let mut row = correlate(&filter[..=after], filter, span.len().min(order + 1));
    row[0] *= 1.0 + LOADING;
    toeplitz::solve(&row, &filter[after + 1..], &rhs)
}

/// The dot products of `taps` with `signal` from each of its first `lags` positions.
fn correlate(taps: &[f64], signal: &[f64], lags: usize) -> Vec<f64> {
    let mut sums = vec![0.0; lags];
    Arch::new().dispatch(Correlation(taps, signal, &mut sums));
    sums
}

struct Correlation<'a>(&'a [f64], &'a [f64], &'a mut [f64]);

impl WithSimd for Correlation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(taps, signal, sums) = self;
        for (lag, sum) in sums.iter_mut().enumerate() {
            *sum = dot(simd, taps, &signal[lag..]);
        }
    }
}

struct Recursion<'a>(&'a [f64], &'a mut [f64]);

impl WithSimd for Recursion<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(taps, signal) = self;
        for next in taps.len()..signal.len() {
            signal[next] -= dot(simd, taps, &signal[next - taps.len()..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_other_value_has_less_error_whatever_follows_the_span() {
        let filter = [1.0, -1.2, 0.8, -0.3, 0.2, 0.1];
        let mut random = fastrand::Rng::with_seed(4);
        let cost = |x: &[f32]| -> f64 {
            let error = |w: &[f32]| (0..6).map(|k| filter[k] * f64::from(w[5 - k])).sum::<f64>();
            x.windows(6).map(|window| error(window).powi(2)).sum()
        };
        for (after, len) in (0..8).flat_map(|after| [1, 4, 20].map(|len| (after, len))) {
            let mut x: Vec<f32> = (0..8 + len + after).map(|_| random.f32()).collect();
            interpolate(&mut x, 8..8 + len, &filter);
            for (index, nudge) in (8..8 + len).flat_map(|index| [(index, 0.01), (index, -0.01)]) {
                let mut other = x.clone();
                other[index] += nudge;
                assert!(cost(&other) > cost(&x), "{after} after {len}");
            }
        }
    }

    #[test]
    fn a_tone_is_continued_backwards() {
        let tone: Vec<f32> = (0..60).map(|t| (0.3 * t as f32).sin()).collect();
        let mut x = tone.clone();
        interpolate(&mut x, 0..40, &[1.0, -2.0 * 0.3_f64.cos(), 1.0]);
        assert!(x.iter().zip(&tone).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
