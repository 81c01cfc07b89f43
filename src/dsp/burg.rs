//! Burg's estimator of an autoregressive model, over several stretches of one signal.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{cross_add, peak};

/// Consecutive samples that share a weight.
pub const WEIGHT_SPAN: usize = 8;

/// Noise added to weighted stretches, as a share of the peak: -100 dB. It bounds the model's
/// dynamic range, and so keeps the equations of an interpolation well conditioned.
const DITHER: f32 = 1e-5;

/// Fitting stops once the error is this share of the signal's power: the rest is rounding.
const SMALLEST_ERROR: f64 = 1e-13;

/// No taper touches this many stages, which hold the spectrum's outline.
const TRUSTED_STAGES: usize = 16;

/// The share of the variance expected by chance that a taper acts on, set by measurement.
const CHANCE_SHARE: f64 = 0.7;

/// While the squares of reflection coefficients stay under this, the errors' energy is measured only
/// at every so many stages. In between it follows from them, which halves the work.
const CALM: f64 = 0.25;
const MEASURED_EVERY: usize = 16;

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
pub struct Stretch<'a> {
    /// The samples.
    pub samples: &'a [f32],
    /// One for each [`WEIGHT_SPAN`] samples: how much the predictions centred there count.
    pub weights: Vec<f32>,
}

/// Fits one model to all `segments`, which count alike. Its order is lower than asked if they are
/// too short, or if a lower order predicts them exactly; silence gives order 0.
pub fn fit(segments: &[&[f32]], order: usize) -> Model {
    let stretches = segments.iter().map(|samples| Stretch {
        samples,
        weights: vec![1.0; samples.len().div_ceil(WEIGHT_SPAN)],
    });
    estimate(&stretches.collect::<Vec<_>>(), order, 0.0, 0.0)
}

/// Fits one model to all `stretches`, for interpolation.
pub fn fit_weighted(stretches: &[Stretch], order: usize) -> Model {
    estimate(stretches, order, DITHER, 0.0)
}

/// As [`fit_weighted`], but reflection coefficients shrink where they are no larger than chance
/// would make them, and the more so the later their stage. The model predicts new audio better.
pub fn fit_tapered(stretches: &[Stretch], order: usize) -> Model {
    let weights = stretches.iter().flat_map(|stretch| &stretch.weights);
    let (sum, squares) = weights.fold((f32::MIN_POSITIVE, 0.0), |(s, q), w| (s + w, q + w * w));
    // A coefficient of white noise has a variance of one over the effective number of samples.
    let samples = WEIGHT_SPAN as f64 * f64::from(sum).powi(2) / f64::from(squares);
    estimate(stretches, order, DITHER, CHANCE_SHARE / samples)
}

fn estimate(stretches: &[Stretch], order: usize, dither: f32, chance: f64) -> Model {
    Arch::new().dispatch(Estimate {
        stretches,
        order,
        dither,
        chance,
    })
}

struct Estimate<'a> {
    stretches: &'a [Stretch<'a>],
    order: usize,
    dither: f32,
    /// The square of a reflection coefficient that is put down to chance.
    chance: f64,
}

impl WithSimd for Estimate<'_> {
    type Output = Model;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Model {
        let Self {
            stretches,
            order,
            dither,
            chance,
        } = self;
        let mut buffer = Vec::new();
        let (mut lattice, power) = Lattice::new(simd, stretches, dither, &mut buffer);
        // The mirror image of the filter ends at the end of its buffer.
        let (mut filter, mut mirror) = (vec![0.0; order + 1], vec![0.0; order + 1]);
        (filter[0], mirror[order]) = (1.0, 1.0);
        let (mut reached, mut error, mut typical, mut reflection) = (0, 1.0, 0.01, 0.0);
        for stage in 1..=order {
            let is_calm = stage > TRUSTED_STAGES
                && reflection * reflection < CALM
                && !stage.is_multiple_of(MEASURED_EVERY);
            let previous = reflection as f32;
            reflection = f64::from(match (stage % 2, is_calm) {
                (1, true) => lattice.advance::<BACKWARD, false>(previous),
                (_, true) => lattice.advance::<FORWARD, false>(previous),
                (1, false) => lattice.advance::<BACKWARD, true>(previous),
                (_, false) => lattice.advance::<FORWARD, true>(previous),
            });
            if !lattice.energy.is_normal() || error < SMALLEST_ERROR || lattice.spans.is_empty() {
                break;
            }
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
            error_power: error * power,
        }
    }
}

const FORWARD: usize = 0;
const BACKWARD: usize = 1;

/// An energy that was not measured is not exact enough for a greater reflection coefficient.
const GREATEST_UNMEASURED: f32 = 0.95;

/// Samples in a cache line. Registers that straddle two lines take twice as long to store.
const LINE: usize = 16;

/// The prediction errors of all stretches, end to end with zeros between them. Each SIMD lane
/// holds a consecutive part, so the next sample is in the next row and a stage is a single pass.
struct Lattice<'a, S: Simd> {
    simd: S,
    /// Rows of the [`FORWARD`] and [`BACKWARD`] errors that the next stage pairs.
    errors: &'a mut [f32],
    weights: Vec<S::f32s>,
    /// The positions that hold a pair.
    spans: Vec<Range<usize>>,
    /// The weighted energy of all pairs.
    energy: f32,
}

impl<'a, S: Simd> Lattice<'a, S> {
    /// Scales the peak to 1, so that no square leaves the range of `f32`. Also returns the
    /// weighted mean square of the stretches.
    #[inline(always)]
    fn new(simd: S, stretches: &[Stretch], dither: f32, buffer: &'a mut Vec<f32>) -> (Self, f64) {
        let top = stretches
            .iter()
            .fold(0.0, |top, s| peak(s.samples).max(top));
        let scale = if top.is_normal() { top.recip() } else { 0.0 };
        let dither = scale * top * dither / 128.0;
        let blocks = |stretch: &Stretch| stretch.samples.len() / WEIGHT_SPAN + 1;
        let height = stretches.iter().map(blocks).sum::<usize>() / S::F32_LANES + 1;
        let len = 2 * height * WEIGHT_SPAN * S::F32_LANES;
        buffer.resize(len + LINE, 0.0);
        let skipped = buffer.as_ptr().align_offset(LINE * size_of::<f32>());
        let (errors, mut weights) = (
            &mut buffer[skipped..][..len],
            vec![simd.splat_f32s(0.0); height],
        );
        let (mut spans, mut first) = (Vec::new(), 0);
        let (mut random, mut energy, mut count) =
            (fastrand::Rng::with_seed(0), 0.0, f32::MIN_POSITIVE);
        for stretch in stretches
            .iter()
            .filter(|stretch| !stretch.samples.is_empty())
        {
            let parts = stretch.samples.chunks(WEIGHT_SPAN).zip(&stretch.weights);
            for (block, (samples, &weight)) in (first..).zip(parts) {
                let lane = (block as u32 / height as u32) as usize;
                let row = block - lane * height;
                bytemuck::cast_slice_mut(&mut weights)[row * S::F32_LANES + lane] = weight;
                let pairs = errors[2 * row * WEIGHT_SPAN * S::F32_LANES..]
                    .chunks_exact_mut(2 * S::F32_LANES);
                let mut squares = 0.0;
                for ((pair, sample), noise) in pairs.zip(samples).zip(random.u64(..).to_le_bytes())
                {
                    let value = scale * sample + dither * (f32::from(noise) - 127.5);
                    (pair[lane], pair[S::F32_LANES + lane]) = (value, value);
                    squares += value * value;
                }
                (energy, count) = (
                    energy + weight * squares,
                    count + weight * samples.len() as f32,
                );
            }
            spans.push(first * WEIGHT_SPAN..first * WEIGHT_SPAN + stretch.samples.len());
            first += blocks(stretch);
        }
        let power = f64::from(energy / count) * f64::from(top).powi(2);
        (
            Self {
                simd,
                errors,
                weights,
                spans,
                energy: 0.0,
            },
            power,
        )
    }

    /// Takes the errors to the next order and shifts the `MOVED` ones by a sample. The two take
    /// turns, which keeps each pair under its weight and starts each pass in the cache.
    /// Returns the next reflection coefficient.
    #[inline(always)]
    fn advance<const MOVED: usize, const MEASURES: bool>(&mut self, reflection: f32) -> f32 {
        let (simd, k) = (self.simd, self.simd.splat_f32s(reflection));
        let from_start = |index: usize, len: usize| match MOVED {
            BACKWARD => index,
            _ => len - 1 - index,
        };
        let rows: &mut [[S::f32s; 2]] = bytemuck::cast_slice_mut(self.errors);
        let last = rows[from_start(rows.len() - 1, rows.len())];
        let wrapped = simd.mul_add_e_f32s(k, last[1 - MOVED], last[MOVED]);
        let mut carried = match MOVED {
            BACKWARD => simd.rotate_right_f32s(wrapped, 1),
            _ => simd.rotate_left_f32s(wrapped, 1),
        };
        let (zero, groups) = (simd.splat_f32s(0.0), rows.as_chunks_mut::<WEIGHT_SPAN>().0);
        let (weights, mut totals) = (&self.weights[..groups.len()], [zero; 2]);
        for index in 0..groups.len() {
            let (index, mut products) = (from_start(index, groups.len()), [zero; 2]);
            for row in 0..WEIGHT_SPAN {
                let pair = &mut groups[index][from_start(row, WEIGHT_SPAN)];
                let kept = simd.mul_add_e_f32s(k, pair[MOVED], pair[1 - MOVED]);
                let moved = simd.mul_add_e_f32s(k, pair[1 - MOVED], pair[MOVED]);
                (pair[1 - MOVED], pair[MOVED]) = (kept, carried);
                if MEASURES {
                    // Unlike a product, these stay exact when the pair is nearly equal.
                    let (sum, difference) =
                        (simd.add_f32s(kept, carried), simd.sub_f32s(kept, carried));
                    products[0] = simd.mul_add_e_f32s(sum, sum, products[0]);
                    products[1] = simd.mul_add_e_f32s(difference, difference, products[1]);
                } else {
                    products[0] = simd.mul_add_e_f32s(kept, carried, products[0]);
                }
                carried = moved;
            }
            totals[0] = simd.mul_add_e_f32s(weights[index], products[0], totals[0]);
            totals[1] = simd.mul_add_e_f32s(weights[index], products[1], totals[1]);
        }
        let unpaired = self.drop_unpaired(MOVED);
        if MEASURES {
            let sums = (simd.reduce_sum_f32s(totals[0]) - unpaired).max(0.0);
            let differences = (simd.reduce_sum_f32s(totals[1]) - unpaired).max(0.0);
            self.energy = sums.midpoint(differences);
            (differences - sums) / (differences + sums)
        } else {
            self.energy = ((1.0 - reflection * reflection) * self.energy - unpaired).max(0.0);
            let next = -2.0 * simd.reduce_sum_f32s(totals[0]) / self.energy;
            next.clamp(-GREATEST_UNMEASURED, GREATEST_UNMEASURED)
        }
    }

    /// Erases the error that a shift leaves alone at each end of a span. Returns their energy.
    #[inline(always)]
    fn drop_unpaired(&mut self, moved: usize) -> f32 {
        let (height, mut energy) = (self.weights.len() * WEIGHT_SPAN, 0.0);
        let weights: &[f32] = bytemuck::cast_slice(&self.weights);
        for span in &mut self.spans {
            let shift = usize::from(moved == FORWARD);
            for (side, position) in [(FORWARD, span.start - shift), (BACKWARD, span.end - shift)] {
                // Narrow numbers divide much faster.
                let lane = (position as u32 / height as u32) as usize;
                let row = position - lane * height;
                let error =
                    std::mem::take(&mut self.errors[(2 * row + side) * S::F32_LANES + lane]);
                energy += weights[row / WEIGHT_SPAN * S::F32_LANES + lane] * error * error;
            }
            *span = span.start + 1 - shift..span.end - shift;
        }
        self.spans.retain(|span| !span.is_empty());
        energy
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
        let signals = [[-1.6, 0.9], [1.0, 0.5]].map(|filter| resonance(filter, 4000, 2));
        let stretches = [(0, 1e-5), (1, 1.0)].map(|(index, weight): (usize, f32)| Stretch {
            samples: &signals[index],
            weights: vec![weight; 4000 / WEIGHT_SPAN],
        });
        assert!((fit_weighted(&stretches, 2).filter[1] - 1.0).abs() < 0.05);
    }

    #[test]
    fn the_last_tap_is_burgs_reflection_coefficient() {
        let x = resonance([-1.2, 0.7], 200, 3);
        let segments = [&x[..64], &x[70..73], &x[80..]];
        for order in 1..40 {
            let previous = fit(&segments, order - 1);
            let (mut cross, mut energy) = (0.0, 0.0);
            for window in segments.iter().flat_map(|x| x.windows(order + 1)) {
                let reversed: Vec<f32> = window.iter().rev().copied().collect();
                let (forward, backward) = (previous.error(window), previous.error(&reversed));
                cross += forward * backward;
                energy += forward * forward + backward * backward;
            }
            let found = fit(&segments, order).filter[order];
            assert!((found + 2.0 * cross / energy).abs() < 1e-4, "order {order}");
        }
    }

    #[test]
    fn stops_when_nothing_is_left_to_learn() {
        assert_eq!(fit(&[&[0.0; 100]], 8).filter, [1.0]);
        assert_eq!(fit(&[], 8).filter, [1.0]);
        assert_eq!(fit(&[&[0.5; 100]], 8).filter, [1.0, -1.0]);
    }
}
