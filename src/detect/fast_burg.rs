//! Burg's filter from the autocorrelation, after Vos, "A Fast Implementation of Burg's Method".
//!
//! It cannot weight samples as `dsp::burg` does, but passes over them once and not at each stage.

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

/// Fits the `segments` as if they held white noise with `floor` times their power.
#[inline(always)]
pub fn fit(segments: &[&[f32]], order: usize, floor: f64) -> Fit {
    let mut correlation = vec![0.0; order + 2];
    // Each segment's first samples, and its last ones in reverse.
    let mut ends: Vec<Vec<f64>> = Vec::new();
    for segment in segments.iter().filter(|segment| segment.len() > order + 1) {
        let mut samples = vec![0.0; segment.len()];
        for (wide, &sample) in samples.iter_mut().zip(*segment) {
            *wide = f64::from(sample);
        }
        for (lag, sum) in correlation.iter_mut().enumerate() {
            *sum += 2.0 * dot(&samples[lag..], &samples);
        }
        ends.push(samples.iter().rev().take(order + 1).copied().collect());
        ends.push(samples[..=order].to_vec());
    }
    let corners: f64 = ends.iter().map(|end| end[0] * end[0]).sum();
    // The errors' covariance matrix times the filter, and that matrix's last row.
    let mut product = vec![correlation[0] * (1.0 + floor) - corners, correlation[1]];
    let (mut row, mut filter) = (vec![correlation[1]], vec![1.0]);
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
