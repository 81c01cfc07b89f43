//! Burg's estimator of an autoregressive model, over several stretches of one signal.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::cross_add;

/// Fitting stops once the error is this share of the signal's power: the rest is rounding.
const SMALLEST_ERROR: f64 = 1e-13;

/// No taper touches this many stages, which hold the spectrum's outline.
const TRUSTED_STAGES: usize = 16;

/// The share of the variance expected by chance that a taper acts on, set by measurement.
const CHANCE_SHARE: f64 = 0.7;

/// An autoregressive model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The prediction error filter: the error at `t` is the sum of `filter[k] * x[t - k]`.
    /// It starts with 1, and its inverse is stable.
    pub filter: Vec<f64>,
    /// The mean square of the prediction error.
    pub error_power: f64,
}

impl Model {
    /// How many samples a prediction draws on.
    pub fn order(&self) -> usize {
        self.filter.len() - 1
    }

    /// The prediction error at the last sample of `history`, with silence before its first.
    pub fn error(&self, history: &[f32]) -> f64 {
        let recent = history.iter().rev().map(|&sample| f64::from(sample));
        self.filter.iter().zip(recent).map(|(a, x)| a * x).sum()
    }
}

/// An unbroken stretch of signal to learn from.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The samples.
    pub samples: Vec<f32>,
    /// One weight for each sample: how much the predictions centred on it count.
    pub weights: Vec<f32>,
}

/// Fits one model to all `segments`, which count alike. See [`fit_weighted`].
pub fn fit(segments: &[&[f32]], order: usize) -> Model {
    let stretches = segments.iter().map(|segment| Stretch {
        samples: segment.to_vec(),
        weights: vec![1.0; segment.len()],
    });
    fit_weighted(stretches.collect(), order)
}

/// Fits one model to all `stretches`. Its order is lower than asked if they are too short, or if
/// a lower order predicts them exactly; silence gives order 0.
pub fn fit_weighted(stretches: Vec<Stretch>, order: usize) -> Model {
    Arch::new().dispatch(Lattice {
        stretches,
        order,
        chance: 0.0,
    })
}

/// As [`fit_weighted`], but reflection coefficients shrink where they are no larger than chance
/// would make them, and the more so the later their stage. The model predicts new audio better.
pub fn fit_tapered(stretches: Vec<Stretch>, order: usize) -> Model {
    let weights = stretches.iter().flat_map(|stretch| &stretch.weights);
    let (sum, squares) = weights.fold((f32::MIN_POSITIVE, 0.0), |(s, q), w| (s + w, q + w * w));
    // A coefficient of white noise has a variance of one over the effective number of samples.
    let chance = CHANCE_SHARE * f64::from(squares) / f64::from(sum).powi(2);
    Arch::new().dispatch(Lattice {
        stretches,
        order,
        chance,
    })
}

struct Lattice {
    stretches: Vec<Stretch>,
    order: usize,
    /// The square of a reflection coefficient that is put down to chance.
    chance: f64,
}

impl WithSimd for Lattice {
    type Output = Model;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Model {
        let Self {
            mut stretches,
            order,
            chance,
        } = self;
        let (scale, power) = normalise(&mut stretches);
        let mut backward: Vec<_> = stretches.iter().map(|s| s.samples.clone()).collect();
        // The mirror image of the filter ends at the end of its buffer.
        let (mut filter, mut mirror) = (vec![0.0; order + 1], vec![0.0; order + 1]);
        (filter[0], mirror[order]) = (1.0, 1.0);
        let (mut reached, mut error, mut typical) = (0, 1.0, 0.01);
        for stage in 1..=order {
            let (mut cross, mut energy) = (0.0, 0.0);
            for (stretch, backward) in stretches.iter().zip(&backward) {
                if let Some(forward) = stretch.samples.get(stage..) {
                    let sums = moments(simd, forward, backward, &stretch.weights[stage / 2..]);
                    (cross, energy) = (cross + sums.0, energy + sums.1);
                }
            }
            if !energy.is_normal() || error < SMALLEST_ERROR {
                break;
            }
            let reflection = (-2.0 * cross / energy).clamp(-1.0, 1.0) as f32;
            for (stretch, backward) in stretches.iter_mut().zip(&mut backward) {
                if let Some(forward) = stretch.samples.get_mut(stage..) {
                    advance(simd, forward, backward, reflection);
                }
            }
            let reflection = f64::from(reflection);
            let explained = reflection * reflection;
            typical += (explained - typical) / (8.0 + stage as f64 / 16.0);
            let lateness = stage.saturating_sub(TRUSTED_STAGES) as f64 / order as f64;
            let doubt = lateness.sqrt() * (chance / typical).min(1.0) * (1.0 - explained);
            cross_add(
                &mut filter,
                reflection * (1.0 - doubt),
                &mut mirror[order - stage..],
            );
            (reached, error) = (stage, error * (1.0 - explained));
        }
        filter.truncate(reached + 1);
        Model {
            filter,
            error_power: error * power * scale * scale,
        }
    }
}

/// Scales the peak to 1, so that no square leaves the range of `f32`. Returns the old peak and
/// the new mean square.
#[inline(always)]
fn normalise(stretches: &mut [Stretch]) -> (f64, f64) {
    let samples = stretches.iter().flat_map(|stretch| &stretch.samples);
    let peak = samples.fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    let (mut energy, mut count) = (0.0, f32::MIN_POSITIVE);
    for stretch in stretches {
        for (sample, weight) in stretch.samples.iter_mut().zip(&stretch.weights) {
            *sample /= peak;
            energy += weight * *sample * *sample;
            count += weight;
        }
    }
    (peak.into(), (energy / count).into())
}

/// The weighted sums of `forward * backward` and of their squares.
#[inline(always)]
fn moments<S: Simd>(simd: S, forward: &[f32], backward: &[f32], weights: &[f32]) -> (f64, f64) {
    let len = forward.len();
    let (forward, forward_tail) = S::as_simd_f32s(forward);
    let (backward, backward_tail) = S::as_simd_f32s(&backward[..len]);
    let (weights, weights_tail) = S::as_simd_f32s(&weights[..len]);
    let (mut cross, mut energy) = ([simd.splat_f32s(0.0); 2], [simd.splat_f32s(0.0); 2]);
    for ((&f, &b), &w) in forward.iter().zip(backward).zip(weights) {
        // Two sums take turns, which hides the latency of the multiply-add.
        let squares = simd.mul_add_e_f32s(f, f, simd.mul_f32s(b, b));
        cross = [
            cross[1],
            simd.mul_add_e_f32s(simd.mul_f32s(f, b), w, cross[0]),
        ];
        energy = [energy[1], simd.mul_add_e_f32s(squares, w, energy[0])];
    }
    let mut cross = simd.reduce_sum_f32s(simd.add_f32s(cross[0], cross[1]));
    let mut energy = simd.reduce_sum_f32s(simd.add_f32s(energy[0], energy[1]));
    for ((f, b), w) in forward_tail.iter().zip(backward_tail).zip(weights_tail) {
        cross += w * f * b;
        energy += w * (f * f + b * b);
    }
    (cross.into(), energy.into())
}

/// Takes the forward and backward errors to the next order.
#[inline(always)]
fn advance<S: Simd>(simd: S, forward: &mut [f32], backward: &mut [f32], reflection: f32) {
    let (backward, backward_tail) = S::as_mut_simd_f32s(&mut backward[..forward.len()]);
    let (forward, forward_tail) = S::as_mut_simd_f32s(forward);
    let k = simd.splat_f32s(reflection);
    for (f, b) in forward.iter_mut().zip(backward) {
        (*f, *b) = (
            simd.mul_add_e_f32s(k, *b, *f),
            simd.mul_add_e_f32s(k, *f, *b),
        );
    }
    for (f, b) in forward_tail.iter_mut().zip(backward_tail) {
        (*f, *b) = (*f + reflection * *b, *b + reflection * *f);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resonance(filter: [f32; 2], len: usize, seed: u64) -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut x = vec![0.0; len];
        for t in 2..len {
            x[t] = random.f32() - 0.5 - filter[0] * x[t - 1] - filter[1] * x[t - 2];
        }
        x
    }

    #[test]
    fn recovers_a_process_from_separate_segments_at_any_level() {
        for level in [1e-25, 1.0, 1e25] {
            let x = resonance([-1.6, 0.9], 9000, 1);
            let x: Vec<_> = x.iter().map(|x| x * level).collect();
            let model = fit(&[&x[..4001], &x[5000..], &x[..1], &[]], 4);
            for (found, expected) in model.filter.iter().zip([1.0, -1.6, 0.9, 0.0, 0.0]) {
                assert!((found - expected).abs() < 0.05, "{model:?}");
            }
            let expected = f64::from(level).powi(2) / 12.0;
            assert!((model.error_power / expected - 1.0).abs() < 0.1);
        }
    }

    #[test]
    fn weights_choose_what_is_learned() {
        let stretch = |filter, weight| Stretch {
            samples: resonance(filter, 4000, 2),
            weights: vec![weight; 4000],
        };
        let stretches = vec![stretch([-1.6, 0.9], 1e-5), stretch([1.0, 0.5], 1.0)];
        assert!((fit_weighted(stretches, 2).filter[1] - 1.0).abs() < 0.05);
    }

    #[test]
    fn stops_when_nothing_is_left_to_learn() {
        assert_eq!(fit(&[&[0.0; 100]], 8).filter, [1.0]);
        assert_eq!(fit(&[], 8).filter, [1.0]);
        assert_eq!(fit(&[&[0.5; 100]], 8).filter, [1.0, -1.0]);
    }
}
