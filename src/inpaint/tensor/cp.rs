//! The CP model, a sum of rank-one tensors, as CP-WOPT and BCPF share it.

use super::data::{Run, Tensor};
use crate::dsp::matrix::Matrix;
use crate::dsp::{add_scaled, dot, vectorised};

/// Components that a model starts with. 64 gain under 0.1 dB on frames as short as ours.
pub const RANK: usize = 48;

/// The two factors that do not depend on time. Each has a column for each component.
#[derive(Clone, Debug)]
pub struct Factors {
    pub channels: Matrix,
    pub samples: Matrix,
}

impl Factors {
    /// A model without components.
    pub fn empty(channels: usize, samples: usize) -> Self {
        Self {
            channels: Matrix::zeros(channels, 0),
            samples: Matrix::zeros(samples, 0),
        }
    }

    pub fn rank(&self) -> usize {
        self.channels.columns()
    }

    /// The Khatri-Rao product: each component as a frame.
    pub fn components(&self) -> Matrix {
        let samples = self.samples.rows();
        let mut components = Matrix::zeros(self.channels.rows() * samples, self.rank());
        for index in 0..self.rank() {
            let parts = components.column_mut(index).chunks_exact_mut(samples);
            for (part, &gain) in parts.zip(self.channels.column(index)) {
                add_scaled(part, gain, self.samples.column(index));
            }
        }
        components
    }

    /// The tensor that the model gives with the third factor, which has a row for each frame.
    pub fn expand(&self, frames: &Matrix) -> Matrix {
        Matrix::product(frames.view(), self.components().transposed())
    }

    /// The gradient by both factors of a function whose gradient by the components is `slope`.
    pub fn chain(&self, slope: &Matrix) -> Self {
        let samples = self.samples.rows();
        let mut gradient = Self {
            channels: Matrix::zeros(self.channels.rows(), self.rank()),
            samples: Matrix::zeros(samples, self.rank()),
        };
        for index in 0..self.rank() {
            for (channel, part) in slope.column(index).chunks_exact(samples).enumerate() {
                gradient.channels[(channel, index)] = dot(part, self.samples.column(index));
                let gain = self.channels[(channel, index)];
                add_scaled(gradient.samples.column_mut(index), gain, part);
            }
        }
        gradient
    }

    /// The model with only the chosen components.
    pub fn select(&self, chosen: &[usize]) -> Self {
        Self {
            channels: self.channels.select_columns(chosen),
            samples: self.samples.select_columns(chosen),
        }
    }

    /// Adds components up to [`RANK`] along the strongest directions of what the model misses:
    /// its principal waveforms, each with its principal patterns over the channels.
    pub fn grow(&mut self, tensor: &Tensor, frames: &Matrix) {
        let mut errors = self.expand(frames);
        tensor.subtract_from(&mut errors);
        let mode = tensor.sample_mode();
        let (_, waveforms) = mode.cross(&errors.values, &errors.values).eigen();
        let mut amounts = Matrix::zeros(errors.rows(), errors.columns());
        mode.times(&errors.values, waveforms.view(), &mut amounts.values);
        let mut candidates = Vec::new();
        for waveform in 0..tensor.samples {
            let columns: Vec<_> = (waveform..amounts.columns())
                .step_by(tensor.samples)
                .collect();
            let (energies, patterns) = amounts.select_columns(&columns).gram().eigen();
            for (index, energy) in energies.into_iter().enumerate() {
                candidates.push((energy, patterns.column(index).to_vec(), waveform));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (energy, pattern, waveform) in candidates.iter().take(RANK - self.rank()) {
            // Shares the component's norm equally between its three factors.
            let scale = energy.max(0.0).powf(1.0 / 6.0);
            let scaled = |unit: &[f32]| unit.iter().map(|x| scale * x).collect::<Vec<_>>();
            self.channels.push_column(&scaled(pattern));
            self.samples
                .push_column(&scaled(waveforms.column(*waveform)));
        }
    }
}

/// The outer product of each row of a factor with itself.
pub fn row_squares(factor: &Matrix) -> Vec<Matrix> {
    let rank = factor.columns();
    (0..factor.rows())
        .map(|row| Matrix::from_fn(rank, rank, |a, b| factor[(row, a)] * factor[(row, b)]))
        .collect()
}

/// The second moments of the rows of both [`Factors`], from which any mask's Gram matrix follows.
pub struct Moments {
    pub channels: Vec<Matrix>,
    /// The sums over all samples before each one, and then over all.
    running: Vec<Matrix>,
}

impl Moments {
    pub fn new(channels: Vec<Matrix>, samples: &[Matrix]) -> Self {
        let mut running = vec![Matrix::zeros(samples[0].rows(), samples[0].rows())];
        for moment in samples {
            let mut sum = moment.clone();
            add_scaled(&mut sum.values, 1.0, &running[running.len() - 1].values);
            running.push(sum);
        }
        Self { channels, running }
    }

    /// Adds to `sum` the run's summed sample moments times `other`, entry by entry.
    pub fn accumulate(&self, sum: &mut Matrix, run: Run, other: &Matrix) {
        let (before, through) = (&self.running[run.start], &self.running[run.end]);
        let ends = through.values.iter().zip(&before.values);
        let terms = sum.values.iter_mut().zip(&other.values).zip(ends);
        vectorised(
            #[inline(always)]
            || {
                for ((sum, other), (through, before)) in terms {
                    *sum += other * (through - before);
                }
            },
        );
    }

    /// The Gram matrix of the components over the `known` entries of a frame.
    pub fn gram(&self, known: &[Run]) -> Matrix {
        let rank = self.running[0].rows();
        let mut gram = Matrix::zeros(rank, rank);
        for &run in known {
            self.accumulate(&mut gram, run, &self.channels[run.channel]);
        }
        gram
    }
}

/// The frame factor that best fits the known entries, with a `ridge` on each component.
pub fn fit_frames(tensor: &Tensor, factors: &Factors, moments: &Moments, ridge: &[f32]) -> Matrix {
    let products = Matrix::product(
        factors.components().transposed(),
        tensor.values.transposed(),
    );
    let mut frames = Matrix::zeros(tensor.frames(), factors.rank());
    for pattern in &tensor.patterns {
        let right = products.select_columns(&pattern.frames);
        let solved = moments.gram(&pattern.known).solve(ridge, right);
        set_rows(&mut frames, &pattern.frames, &solved);
    }
    frames
}

/// Copies each column of `source` to one of the `rows` of `target`.
pub fn set_rows(target: &mut Matrix, rows: &[usize], source: &Matrix) {
    for (index, &row) in rows.iter().enumerate() {
        for (column, &value) in source.column(index).iter().enumerate() {
            target[(row, column)] = value;
        }
    }
}
