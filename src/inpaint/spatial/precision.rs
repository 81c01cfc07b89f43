//! The model of the frames around a gap: the inverse covariance of each frame and bin.

use super::shape::{Levels, Shape};
use super::signal::Spectra;
use crate::dsp::fft::Complex32;
use crate::dsp::hermitian::{Row, add_conjugate_product, add_product, scale};

/// How far the main direction and the rest each follow their own level, and not the mean of both.
const OWN_LEVEL_SHARE: f32 = 0.7;
/// The weight of an adjacent frame in the mean level and that of the main direction.
const ADJACENT_FRAME_WEIGHT: f32 = 0.15;
/// The same for the level of the rest, which a fill lacks and which must come from further away.
const ADJACENT_FRAME_WEIGHT_OF_REST: f32 = 0.35;
/// Frames to each side that count in the level of the rest.
const REST_REACH_FRAMES: usize = 4;
/// What a frame with a wholly rebuilt channel says about the level of the rest.
const REBUILT_FRAME_WEIGHT: f32 = 0.01;
/// The range of precision over the bins of a frame that single-precision FFTs can resolve.
const RANGE_IN_FRAME: f32 = 1e6;
/// The range of levels over all frames, which digital silence would otherwise exceed.
const RANGE_OVER_FRAMES: f32 = 1e10;

/// In each frame, `main mainᴴ` and `rest` of the shape, each divided by its level.
pub struct Precision<'a> {
    shape: &'a Shape,
    gains: Vec<Gains>,
}

/// Inverse levels for each bin.
struct Gains {
    main: Vec<f32>,
    rest: Vec<f32>,
}

impl<'a> Precision<'a> {
    /// The precision of consecutive frames. Until they are `estimated`, their gaps hold zeros,
    /// which say nothing about how the level splits between the main direction and the rest.
    pub fn new(shape: &'a Shape, frames: &[Spectra], levels: &[Levels], estimated: bool) -> Self {
        let peak = levels
            .iter()
            .flat_map(|levels| &levels.mean)
            .copied()
            .fold(0.0, f32::max);
        let floor = peak / RANGE_OVER_FRAMES;
        let own = if estimated { OWN_LEVEL_SHARE } else { 0.0 };
        let mut trace = vec![0.0; shape.rest.bins()];
        for variances in &shape.own_variance {
            for (sum, variance) in trace.iter_mut().zip(variances) {
                *sum += variance.recip();
            }
        }
        let gains = (0..frames.len()).map(|at| {
            let near = |frame: usize| ADJACENT_FRAME_WEIGHT.powi(frame.abs_diff(at) as i32);
            let recorded = |frame: usize| {
                ADJACENT_FRAME_WEIGHT_OF_REST.powi(frame.abs_diff(at) as i32)
                    * (frames[frame].recorded() + REBUILT_FRAME_WEIGHT)
            };
            let around = |reach: usize| at.saturating_sub(reach)..frames.len().min(at + reach + 1);
            let mean = average(around(1).map(|frame| (near(frame), &levels[frame].mean)));
            let main = average(around(1).map(|frame| (near(frame), &levels[frame].main)));
            let far = around(REST_REACH_FRAMES);
            let rest = average(far.map(|frame| (recorded(frame), &levels[frame].rest)));
            let [main, rest] = [main, rest].map(|levels| {
                (levels.iter().zip(&mean))
                    .map(|(level, mean)| (own * level + (1.0 - own) * mean + floor).recip())
                    .collect()
            });
            Gains { main, rest }.limited(&trace)
        });
        Self {
            shape,
            gains: gains.collect(),
        }
    }

    /// Multiplies a frame's `spectra`, of which only the `inputs` channels are not zero, and hands
    /// the product's `outputs` channels to `deliver`.
    pub fn apply(
        &self,
        frame: usize,
        spectra: &[Row],
        [inputs, outputs]: [&[usize]; 2],
        [along, product]: &mut [Row; 2],
        mut deliver: impl FnMut(usize, &mut Row),
    ) {
        let (Shape { main, rest, .. }, gains) = (self.shape, &self.gains[frame]);
        along.fill(Complex32::ZERO);
        for &input in inputs {
            add_conjugate_product(along, &main[input], &spectra[input]);
        }
        scale(along, &gains.main);
        for &output in outputs {
            product.fill(Complex32::ZERO);
            for &input in inputs {
                rest.add_entry_times(product, output, input, &spectra[input]);
            }
            scale(product, &gains.rest);
            add_product(product, &main[output], along);
            deliver(output, product);
        }
    }

    /// The entries of a weighted sum over frames, as a function of line `i` and column `j <= i`.
    pub fn sum_over(&self, weights: &[(usize, f32)]) -> impl Fn(usize, usize) -> Row {
        let frames = || {
            weights
                .iter()
                .map(|&(frame, weight)| (weight, &self.gains[frame]))
        };
        let main_gains = weighted_sum(frames().map(|(weight, gains)| (weight, &gains.main)));
        let rest_gains = weighted_sum(frames().map(|(weight, gains)| (weight, &gains.rest)));
        move |i, j| {
            let mut entry = self.shape.rest.entry(i, j).to_vec();
            scale(&mut entry, &rest_gains);
            let mut main = self.shape.main[i].clone();
            scale(&mut main, &main_gains);
            add_conjugate_product(&mut entry, &self.shape.main[j], &main);
            entry
        }
    }
}

impl Gains {
    /// Scales whole bins down to [`RANGE_IN_FRAME`], so that quiet bins keep their shape.
    fn limited(mut self, trace: &[f32]) -> Self {
        let sizes = self
            .rest
            .iter()
            .zip(trace)
            .map(|(gain, trace)| gain * trace);
        let limit = RANGE_IN_FRAME * sizes.fold(f32::MAX, f32::min);
        for ((main, rest), trace) in self.main.iter_mut().zip(&mut self.rest).zip(trace) {
            let cut = (limit / (*rest * trace)).min(1.0);
            (*main, *rest) = (*main * cut, *rest * cut);
        }
        self
    }
}

fn weighted_sum<'a>(rows: impl Iterator<Item = (f32, &'a Vec<f32>)>) -> Vec<f32> {
    let mut sums = Vec::new();
    for (weight, row) in rows {
        sums.resize(row.len(), 0.0);
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += weight * value;
        }
    }
    sums
}

fn average<'a>(rows: impl Iterator<Item = (f32, &'a Vec<f32>)> + Clone) -> Vec<f32> {
    let total: f32 = rows.clone().map(|(weight, _)| weight).sum();
    weighted_sum(rows.map(|(weight, row)| (weight / total, row)))
}
