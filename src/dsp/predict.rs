//! Extrapolation and least-squares interpolation under an autoregressive model.

use std::array::from_fn;
use std::ops::Range;

use super::lanes::{Real, add_scaled, correlate, dot, peak, vectorised};
use super::toeplitz;

/// Added to the diagonal of the normal equations, as a share of it, to outweigh rounding.
const LOADING: f64 = 1e-14;

/// A model that has not learned the sound after a gap can lead up to it only by a huge swing. A fill
/// whose peak is so many times that of the audio around it is therefore held to the extrapolation,
/// by the least of these loadings that will do.
const WILD_LOADINGS: [f64; 3] = [1e-6, 1e-3, 1.0];
const WILD_PEAK: f32 = 2.0;

/// A decay ends here, before it reaches the denormal numbers that processors are slow with.
const SILENCE: f64 = 1e-34;

/// Unknowns that are eliminated in one pass over the rows before them.
const PIVOTS_AT_ONCE: usize = 4;

/// Runs the inverse of the prediction error `filter` over `samples[from..]`, in place. Zeros
/// there become the prediction from the samples before; noise becomes a signal like them.
pub fn synthesise(samples: &mut [f32], from: usize, filter: &[f64]) {
    let order = filter.len() - 1;
    let mut signal = vec![0.0; order.saturating_sub(from)];
    let used = &samples[from.saturating_sub(order)..];
    signal.extend(used.iter().map(|&sample| f64::from(sample)));
    let taps: Vec<f64> = filter[1..].iter().rev().copied().collect();
    vectorised(
        #[inline(always)]
        || {
            for next in order..signal.len() {
                let value = signal[next] - dot(&taps, &signal[next - order..]);
                signal[next] = if value.abs() < SILENCE { 0.0 } else { value };
            }
        },
    );
    for (sample, &value) in samples[from..].iter_mut().zip(&signal[order..]) {
        *sample = value as f32;
    }
}

/// Writes into `samples[span]` the values with the least prediction error, given all the other
/// samples. One side must be as long as the model's order; the other may be short or empty.
/// Takes time in proportion to the square of the span's length.
pub fn interpolate(samples: &mut [f32], span: Range<usize>, filter: &[f64]) {
    samples[span.clone()].fill(0.0);
    let reach = filter.len().max(span.len());
    let near = span.start.saturating_sub(reach)..samples.len().min(span.end + reach);
    let most = WILD_PEAK * peak(&samples[near]);
    interpolate_below(most, samples, span, filter);
}

fn interpolate_below(most: f32, samples: &mut [f32], span: Range<usize>, filter: &[f64]) {
    let order = filter.len() - 1;
    let (before, after) = (span.start.min(order), (samples.len() - span.end).min(order));
    let window = &mut samples[span.start - before..span.end + after];
    if before < after {
        // The model holds in both directions of time.
        window.reverse();
        interpolate_below(most, window, after..after + span.len(), filter);
        return window.reverse();
    }
    let span = before..before + span.len();
    let improve = |window: &mut [f32], loading: f64| -> Option<()> {
        let changes = least_squares(window, &span, filter, loading)?;
        let fill = window[span.clone()].iter().zip(changes.iter().rev());
        let fill = Vec::from_iter(fill.map(|(&x, change)| (f64::from(x) - change) as f32));
        (peak(&fill) <= most).then(|| window[span.clone()].copy_from_slice(&fill))
    };
    if after > 0 && improve(window, LOADING).is_some() {
        return;
    }
    synthesise(&mut window[..span.end], span.start, filter);
    if after > 0 {
        (WILD_LOADINGS.iter()).find_map(|&loading| improve(window, loading));
    }
}

/// Solves the normal equations, with the unknowns from last to first: errors past the end of the
/// window are then missing from the first rows, which is the drift that the solver accepts.
fn least_squares(
    window: &[f32],
    span: &Range<usize>,
    filter: &[f64],
    loading: f64,
) -> Option<Vec<f64>> {
    let (order, after) = (filter.len() - 1, window.len() - span.end);
    let mut rhs = correlate(filter, &errors(window, span.start, filter), span.len());
    rhs.reverse();
    let mut row = correlate(&filter[..=after], filter, span.len().min(order + 1));
    row[0] *= 1.0 + loading;
    toeplitz::solve(&row, &filter[after + 1..], &rhs)
}

/// The prediction errors of `samples[from..]`, with silence before the first sample.
fn errors(samples: &[f32], from: usize, filter: &[f64]) -> Vec<f64> {
    let used = &samples[from.saturating_sub(filter.len())..];
    let reversed: Vec<f64> = used.iter().rev().map(|&x| f64::from(x)).collect();
    let mut errors = correlate(filter, &reversed, samples.len() - from);
    errors.reverse();
    errors
}

/// As [`interpolate`], for the samples at all `places` together, which are in order and hold an
/// estimate. Each takes time in proportion to the square of how many lie within the order of it.
pub fn interpolate_scattered(samples: &mut [f32], places: &[usize], filter: &[f64]) {
    // Those with too little before them are predicted backwards.
    let (early, rest) = places.split_at(places.partition_point(|&at| at + 1 < filter.len()));
    improve(samples, rest, filter);
    if !early.is_empty() {
        let last = samples.len() - 1;
        let mirrored: Vec<usize> = early.iter().rev().map(|at| last - at).collect();
        samples.reverse();
        improve(samples, &mirrored, filter);
        samples.reverse();
    }
}

/// For each of `places`, how many from it backwards lie within `order` of it.
pub fn neighbour_counts(places: &[usize], order: usize) -> impl Iterator<Item = usize> {
    let mut first = 0;
    places.iter().enumerate().map(move |(index, &at)| {
        while places[first] + order < at {
            first += 1;
        }
        index + 1 - first
    })
}

/// Solves the banded normal equations by eliminating the unknowns from last to first.
fn improve(samples: &mut [f32], places: &[usize], filter: &[f64]) {
    let (Some(&first), Some(&last)) = (places.first(), places.last()) else {
        return;
    };
    let end = samples.len().min(last + filter.len());
    let errors = errors(&samples[..end], first, filter);
    let counts: Vec<usize> = neighbour_counts(places, filter.len() - 1).collect();
    let width = counts.iter().copied().fold(1, usize::max) + PIVOTS_AT_ONCE;
    // Row `i` starts on the diagonal, and goes on with the unknowns before `i`.
    let (mut band, mut slopes) = (vec![0.0; places.len() * width], vec![0.0; places.len()]);
    let mut summed = filter.len().min(end - last);
    let mut products = correlate(
        &filter[..summed],
        filter,
        filter.len().min(last + 1 - first),
    );
    vectorised(
        #[inline(always)]
        || {
            for (index, &at) in places.iter().enumerate().rev() {
                // Only the errors up to the end count, so early unknowns meet more taps.
                while summed < filter.len().min(end - at) {
                    add_scaled(&mut products, filter[summed], &filter[summed..]);
                    summed += 1;
                }
                for back in 0..counts[index] {
                    band[index * width + back] = products[at - places[index - back]];
                }
                band[index * width] *= 1.0 + LOADING;
                slopes[index] = dot(filter, &errors[at - first..]);
            }
            eliminate(&mut band, &mut slopes, &counts);
            // The changes run from last to first, as the rows do.
            let mut changes = vec![0.0; places.len()];
            for (index, row) in band.chunks(width).enumerate() {
                let at = places.len() - 1 - index;
                changes[at] =
                    (slopes[index] - dot(&row[1..counts[index]], &changes[at + 1..])) / row[0];
            }
            if changes.iter().all(|change| change.is_finite()) {
                for (&at, change) in places.iter().zip(changes.iter().rev()) {
                    samples[at] -= *change as f32;
                }
            }
        },
    );
}

/// Makes the rows of `band` independent of all later ones. Row `i` has `counts[i]` entries, and
/// room for [`PIVOTS_AT_ONCE`] more.
#[inline(always)]
fn eliminate(band: &mut [f64], slopes: &mut [f64], counts: &[usize]) {
    let width = band.len() / counts.len();
    for end in (1..=counts.len()).rev().step_by(PIVOTS_AT_ONCE) {
        let first = end.saturating_sub(PIVOTS_AT_ONCE);
        for index in (first..end).rev() {
            let (earlier, row) = band.split_at_mut(index * width);
            for back in 1..=index - first {
                let (share, target) = (-row[back] / row[0], index - back);
                add_scaled(&mut earlier[target * width..], share, &row[back..width]);
                slopes[target] += share * slopes[index];
            }
        }
        if first == 0 {
            return;
        }
        // Each pivot row from the unknown before `first` on. None reaches further than the first.
        let ((earlier, pivots), len) = (band.split_at_mut(first * width), counts[first] - 1);
        let rows: [_; PIVOTS_AT_ONCE] = from_fn(|pivot| &pivots[pivot * (width + 1) + 1..][..len]);
        let scales: [_; PIVOTS_AT_ONCE] = from_fn(|pivot| -pivots[pivot * width].recip());
        for back in 0..len {
            let shares: [_; PIVOTS_AT_ONCE] = from_fn(|pivot| rows[pivot][back] * scales[pivot]);
            let (target, rest) = (first - 1 - back, len - back);
            slopes[target] += dot(&shares, &slopes[first..][..PIVOTS_AT_ONCE]);
            let entries = &mut earlier[target * width..][..rest];
            let rows: [_; PIVOTS_AT_ONCE] = from_fn(|pivot| &rows[pivot][back..][..rest]);
            for at in 0..rest {
                for pivot in 0..PIVOTS_AT_ONCE {
                    entries[at] = entries[at].add_product(shares[pivot], rows[pivot][at]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::burg;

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
    fn a_sound_that_the_model_does_not_know_causes_no_swing() {
        let hum: Vec<f32> = (0..800).map(|t| (0.05 * t as f32).sin()).collect();
        let mut random = fastrand::Rng::with_seed(6);
        for (order, after) in [(4, 3), (8, 5), (32, 4), (32, 40)] {
            let stretch = burg::Stretch {
                samples: &hum,
                weights: vec![1.0; hum.len() / burg::WEIGHT_SPAN],
            };
            let mut x = hum[..300].to_vec();
            x.extend((0..after).map(|_| random.f32() - 0.5));
            interpolate(
                &mut x,
                200..300,
                &burg::fit_weighted(&[stretch], order).filter,
            );
            assert!(peak(&x) <= 2.0, "order {order}, {after} after");
        }
    }

    #[test]
    fn scattered_samples_each_agree_with_all_the_others() {
        let filter = [1.0, -1.2, 0.8, -0.3, 0.2, 0.1];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..50 {
            let mut x: Vec<f32> = (0..60).map(|_| random.f32()).collect();
            let places: Vec<usize> = (5..60).filter(|_| random.bool()).collect();
            interpolate_scattered(&mut x, &places, &filter);
            for &at in &places {
                let mut alone = x.clone();
                interpolate(&mut alone, at..at + 1, &filter);
                assert!((alone[at] - x[at]).abs() < 1e-4, "{at} of {places:?}");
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
