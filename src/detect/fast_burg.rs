//! Burg's filter from the autocorrelation, after Vos, "A Fast Implementation of Burg's Method".
//!
//! It cannot weight samples as `dsp::burg` does, but passes over them once and not at each stage.

/// The lags that are correlated in one pass, and the sums that are kept for each.
const LAGS: usize = 6;
const LANES: usize = 8;

pub struct Fit {
    /// The prediction error filter, newest sample first.
    pub filter: Vec<f64>,
    /// The coefficient that each stage added.
    pub reflections: Vec<f64>,
}

#[inline(always)]
pub fn dot<'a>(a: impl IntoIterator<Item = &'a f64>, b: &[f64]) -> f64 {
    let products = a.into_iter().zip(b).map(|(a, b)| a.algebraic_mul(*b));
    products.fold(0.0, f64::algebraic_add)
}

/// The dot products of `samples` with `later` from each of its first values on.
#[inline(always)]
fn correlate(samples: &[f64], later: &[f64]) -> [f64; LAGS] {
    let mut sums = [[0.0_f64; LANES]; LAGS];
    let windows = later.array_windows::<{ LANES + LAGS - 1 }>().step_by(LANES);
    for (samples, later) in samples.as_chunks::<LANES>().0.iter().zip(windows) {
        for (lag, sums) in sums.iter_mut().enumerate() {
            for lane in 0..LANES {
                sums[lane] =
                    sums[lane].algebraic_add(samples[lane].algebraic_mul(later[lag + lane]));
            }
        }
    }
    sums.map(|sums| sums.iter().sum())
}

/// Fits the `segments` as if they held white noise with `floor` times their power.
#[inline(always)]
pub fn fit(segments: &[&[f32]], order: usize, floor: f64) -> Fit {
    let mut correlation = vec![0.0; (order + 2).next_multiple_of(LAGS)];
    // Each segment's first samples, and its last ones in reverse.
    let mut ends: Vec<Vec<f64>> = Vec::new();
    for segment in segments.iter().filter(|segment| segment.len() > order + 1) {
        // Zeros after it let every lag run over the same number of samples.
        let length = segment.len().next_multiple_of(LANES);
        let mut samples = vec![0.0; length + correlation.len()];
        for (wide, &sample) in samples.iter_mut().zip(*segment) {
            *wide = f64::from(sample);
        }
        for (group, sums) in correlation.as_chunks_mut::<LAGS>().0.iter_mut().enumerate() {
            let products = correlate(&samples[..length], &samples[group * LAGS..]);
            sums.iter_mut()
                .zip(products)
                .for_each(|(sum, product)| *sum += 2.0 * product);
        }
        ends.push(
            samples[..segment.len()]
                .iter()
                .rev()
                .take(order + 1)
                .copied()
                .collect(),
        );
        ends.push(samples[..=order].to_vec());
    }
    let corners: f64 = ends.iter().map(|end| end[0] * end[0]).sum();
    // The errors' covariance matrix times the filter, and that matrix's last row.
    let mut product = vec![correlation[0] * (1.0 + floor) - corners, correlation[1]];
    let (mut row, mut filter) = (vec![correlation[1]], vec![1.0]);
    for values in [&mut product, &mut row, &mut filter] {
        values.reserve(order);
    }
    let mut reflections = Vec::with_capacity(order);
    for stage in 1..=order {
        let reflection = -dot(product.iter().rev(), &filter) / dot(&product, &filter);
        if reflection.is_nan() || reflection.abs() >= 1.0 {
            break;
        }
        reflections.push(reflection);
        filter.push(0.0);
        add_mirror_image(&mut filter, reflection);
        add_mirror_image(&mut product, reflection);
        for end in &ends {
            let end = &end[..=stage];
            let error = dot(end.iter().rev(), &filter);
            for (value, sample) in product.iter_mut().zip(end.iter().rev()) {
                *value -= error * sample;
            }
            for (value, sample) in row.iter_mut().zip(end) {
                *value -= end[stage] * sample;
            }
        }
        row.insert(0, correlation[stage + 1]);
        product.push(dot(&row, &filter));
    }
    Fit {
        filter,
        reflections,
    }
}

#[inline(always)]
pub fn add_mirror_image(values: &mut [f64], gain: f64) {
    let count = values.len();
    for low in 0..count.div_ceil(2) {
        let (a, b) = (values[low], values[count - 1 - low]);
        (values[low], values[count - 1 - low]) = (a + gain * b, b + gain * a);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn learns_what_the_lattice_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut wave = |at: usize| (at as f32 * 0.3).sin() + 0.1 * random.f32();
        let samples: Vec<_> = (0..900).map(&mut wave).collect();
        let segments = [&samples[..300], &samples[400..]];
        let expected = crate::dsp::burg::fit(&segments, 12).filter;
        let found = fit(&segments, 12, 0.0).filter;
        assert_eq!(found.len(), 13);
        for (found, expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() < 1e-3, "{found} for {expected}");
        }
    }
}
