//! Algorithms 1 to 4: ADMM that looks for the fill with the fewest coefficients in each column.

use std::ops::Range;

use super::learn::Basis;
use crate::dsp::fft::Complex32;
use crate::dsp::gabor::Gabor;
use crate::dsp::{peak, vectorised};
use crate::inpaint::excerpt::Cancel;

/// The threshold is sought within 32 octaves of power under the largest, in steps of a float's bits.
const THRESHOLD_RANGE: u32 = 32 << 23;

/// How the sparsity k grows, and which iterates make the result.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Coefficients that each column keeps in the first iteration.
    pub first: f32,
    /// Coefficients that each column keeps in the last.
    pub last: f32,
    /// How many iterations lead from one to the other.
    pub iterations: usize,
    /// How many of the last iterates are averaged.
    pub averaged: usize,
}

/// The Gabor frame, deformed if a basis was learned.
pub struct Dictionary {
    pub gabor: Gabor,
    pub basis: Option<Basis>,
}

impl Dictionary {
    #[inline(always)]
    fn analyse(&mut self, signal: &[f32], columns: &mut [Complex32]) {
        self.gabor.analyse(signal, columns);
        if let Some(basis) = &mut self.basis {
            for column in columns.chunks_exact_mut(self.gabor.bins()) {
                basis.apply(column);
            }
        }
    }

    #[inline(always)]
    fn synthesise(&mut self, columns: &mut [Complex32], signal: &mut [f32]) {
        if let Some(basis) = &mut self.basis {
            for column in columns.chunks_exact_mut(self.gabor.bins()) {
                basis.undo(column);
            }
        }
        self.gabor.synthesise(columns, signal);
    }
}

/// ADMM's scaled dual variable, which lives where the model's constraint does.
enum Residual {
    Analysis(Vec<Complex32>),
    Synthesis(Vec<f32>),
}

/// One inpainting problem with its buffers.
pub struct Solver {
    dictionary: Dictionary,
    residual: Residual,
    columns: Vec<Complex32>,
    powers: Vec<f32>,
    synthesised: Vec<f32>,
}

impl Solver {
    /// A solver for the synthesis model, or else the analysis model.
    pub fn new(dictionary: Dictionary, synthesis: bool) -> Self {
        let columns = vec![Complex32::ZERO; dictionary.gabor.coefficients()];
        let synthesised = vec![0.0; dictionary.gabor.samples()];
        Self {
            residual: match synthesis {
                true => Residual::Synthesis(synthesised.clone()),
                false => Residual::Analysis(columns.clone()),
            },
            powers: vec![0.0; dictionary.gabor.bins()],
            dictionary,
            columns,
            synthesised,
        }
    }

    /// Estimates the `unknown` spans of `signal`, starting from what they hold.
    pub fn solve(
        mut self,
        signal: &mut [f32],
        unknown: &[Range<usize>],
        schedule: Schedule,
        cancel: &Cancel,
    ) {
        let mut mean = signal.to_vec();
        if let Residual::Analysis(residual) = &mut self.residual {
            // R starts at zero, which is as if B had been the analysis of the first estimate.
            self.dictionary.analyse(signal, residual);
            residual.iter_mut().for_each(|value| *value = -*value);
        }
        for iteration in 0..schedule.iterations {
            if cancel.is_requested() {
                return;
            }
            // Quadratic growth gives the strongest partials time to settle before others join.
            let progress = iteration as f32 / (schedule.iterations - 1) as f32;
            let sparsity = schedule.first + (schedule.last - schedule.first) * progress.powi(2);
            vectorised(
                #[inline(always)]
                || self.iterate(signal, unknown, sparsity as usize),
            );
            let counted = (iteration + schedule.averaged).saturating_sub(schedule.iterations) + 1;
            for span in unknown {
                for (mean, sample) in mean[span.clone()].iter_mut().zip(&signal[span.clone()]) {
                    *mean += (sample - *mean) / counted as f32;
                }
            }
        }
        signal.copy_from_slice(&mean);
    }

    #[inline(always)]
    fn iterate(&mut self, signal: &mut [f32], unknown: &[Range<usize>], sparsity: usize) {
        let Self {
            dictionary,
            residual,
            columns,
            powers,
            synthesised,
        } = self;
        let bins = powers.len();
        match residual {
            Residual::Analysis(residual) => {
                // Between iterations `residual` holds R - B, so adding Ay completes R's update.
                dictionary.analyse(signal, columns);
                let pairs = columns
                    .chunks_exact_mut(bins)
                    .zip(residual.chunks_exact_mut(bins));
                for (column, residual) in pairs {
                    for (value, residual) in column.iter_mut().zip(&mut *residual) {
                        *residual += *value;
                        *value += *residual;
                    }
                    keep_largest(column, sparsity, powers);
                    for (value, residual) in column.iter_mut().zip(residual) {
                        *value -= *residual;
                        *residual = -*value;
                    }
                }
                dictionary.synthesise(columns, synthesised);
                copy_spans(synthesised, signal, unknown);
            }
            Residual::Synthesis(residual) => {
                for ((target, y), r) in synthesised.iter_mut().zip(&*signal).zip(&*residual) {
                    *target = y - r;
                }
                dictionary.analyse(synthesised, columns);
                for column in columns.chunks_exact_mut(bins) {
                    keep_largest(column, sparsity, powers);
                }
                dictionary.synthesise(columns, synthesised);
                // The residual stays zero in the unknown spans, so it drops out of the projection.
                copy_spans(synthesised, signal, unknown);
                for ((r, model), y) in residual.iter_mut().zip(&*synthesised).zip(&*signal) {
                    *r += model - y;
                }
            }
        }
    }
}

fn copy_spans(from: &[f32], to: &mut [f32], spans: &[Range<usize>]) {
    for span in spans {
        to[span.clone()].copy_from_slice(&from[span.clone()]);
    }
}

/// Hard thresholding: zeroes all but the `count` largest coefficients.
#[inline(always)]
fn keep_largest(column: &mut [Complex32], count: usize, powers: &mut [f32]) {
    for (power, value) in powers.iter_mut().zip(&*column) {
        *power = value.norm_sqr();
    }
    // DC and Nyquist have no mirror image, so they carry half the energy.
    powers[0] /= 2.0;
    powers[column.len() - 1] /= 2.0;
    // Non-negative floats sort as their bits do. Bisecting those takes a few SIMD counting
    // passes, several times faster than a selection algorithm.
    let mut high = peak(powers).to_bits() + 1;
    let mut low = high.saturating_sub(THRESHOLD_RANGE);
    while high - low > 1 {
        let middle = low.midpoint(high);
        let threshold = f32::from_bits(middle);
        let above: u32 = powers
            .iter()
            .map(|&power| u32::from(power >= threshold))
            .sum();
        match (above as usize).cmp(&count) {
            std::cmp::Ordering::Less => high = middle,
            std::cmp::Ordering::Equal => (low, high) = (middle, middle),
            std::cmp::Ordering::Greater => low = middle,
        }
    }
    let threshold = f32::from_bits(low);
    for (value, &power) in column.iter_mut().zip(&*powers) {
        *value *= f32::from(power >= threshold);
    }
}
