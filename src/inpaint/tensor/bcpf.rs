//! BCPF (Zhao, Zhang and Cichocki, IEEE TPAMI 37(9), 2015): variational Bayesian CP. A precision
//! that all three factors share drives each needless component to zero, and so finds the rank.

use super::cp::{Factors, Moments, fit_frames, row_squares, set_rows};
use super::data::Tensor;
use super::model::Model;
use crate::dsp::matrix::Matrix;
use crate::dsp::{add_scaled, dot};
use crate::inpaint::excerpt::Cancel;

/// The shape and rate of the Gamma priors, small enough to say nothing.
const VAGUE_PRIOR: f32 = 1e-6;

/// Rounds for a new model, and for one that only has to follow the audio.
const FIRST_ROUNDS: usize = 24;
const LATER_ROUNDS: usize = 4;

/// The noise assumed at first, against the audio: -20 dB. Much more would prune real components.
const FIRST_NOISE_POWER: f32 = 1e-2;

/// The noise is a small difference of large sums, which rounding blurs below about -40 dB.
const LEAST_NOISE_POWER: f32 = 1e-4;

/// The posterior of all that does not depend on time.
pub struct Bcpf {
    means: Factors,
    /// The second moment of each row of the channel factor.
    channel_moments: Vec<Matrix>,
    /// The second moment of each row of the sample factor.
    sample_moments: Vec<Matrix>,
    /// The paper's λ for each component.
    precisions: Vec<f32>,
    /// The inverse of the paper's τ.
    noise_power: f32,
}

/// The posterior of the frame factor.
struct FramePosterior {
    means: Matrix,
    /// The rows' second moments, summed over each of the tensor's patterns.
    moments: Vec<Matrix>,
}

impl Bcpf {
    pub fn new(channels: usize, samples: usize) -> Self {
        Self::certain(
            Factors::empty(channels, samples),
            Vec::new(),
            FIRST_NOISE_POWER,
        )
    }

    /// A posterior with no spread about its means.
    fn certain(means: Factors, precisions: Vec<f32>, noise_power: f32) -> Self {
        Self {
            channel_moments: row_squares(&means.channels),
            sample_moments: row_squares(&means.samples),
            means,
            precisions,
            noise_power,
        }
    }

    fn moments(&self) -> Moments {
        Moments::new(self.channel_moments.clone(), &self.sample_moments)
    }

    fn ridge(&self) -> Vec<f32> {
        self.precisions
            .iter()
            .map(|precision| precision * self.noise_power)
            .collect()
    }

    fn fit_frames(&self, tensor: &Tensor) -> Matrix {
        fit_frames(tensor, &self.means, &self.moments(), &self.ridge())
    }

    /// Offers new components in place of pruned ones, as the audio may have become richer.
    fn replenish(&mut self, tensor: &Tensor) {
        let mut means = self.means.clone();
        means.grow(tensor, &self.fit_frames(tensor));
        let mut precisions = self.precisions.clone();
        let mean_rows = ((tensor.frames() * tensor.samples * tensor.channels) as f32).cbrt();
        for index in self.means.rank()..means.rank() {
            // The prior favours a norm for each factor in proportion to the root of its rows.
            let column = means.samples.column(index);
            let variance = (dot(column, column) / mean_rows).max(VAGUE_PRIOR);
            for factor in [&mut means.channels, &mut means.samples] {
                let scale = (factor.rows() as f32 / mean_rows).sqrt();
                factor
                    .column_mut(index)
                    .iter_mut()
                    .for_each(|x| *x *= scale);
            }
            precisions.push(1.0 / variance);
        }
        *self = Self::certain(means, precisions, self.noise_power);
    }

    /// One round of updates of every posterior.
    fn update(&mut self, tensor: &Tensor) {
        let moments = self.moments();
        let frames = self.infer_frames(tensor, &moments);
        let products = Matrix::product(tensor.values.transposed(), frames.means.view());
        let zero = Matrix::zeros(self.means.rank(), self.means.rank());
        let runs = || {
            let patterns = tensor.patterns.iter().zip(&frames.moments);
            patterns
                .flat_map(|(pattern, moment)| pattern.known.iter().map(move |&run| (run, moment)))
        };

        let mut grams = vec![zero.clone(); tensor.channels];
        for (run, moment) in runs() {
            moments.accumulate(&mut grams[run.channel], run, moment);
        }
        let right = self.means.chain(&products).channels;
        (self.means.channels, self.channel_moments) = self.infer_rows(&grams, &right);

        // Each run adds to the Gram matrices of its samples: note where, then sum along.
        let mut grams = vec![zero.clone(); tensor.samples + 1];
        let mut term = zero;
        for (run, moment) in runs() {
            let pairs = moment
                .values
                .iter()
                .zip(&self.channel_moments[run.channel].values);
            term.values
                .iter_mut()
                .zip(pairs)
                .for_each(|(term, (a, b))| *term = a * b);
            add_scaled(&mut grams[run.start].values, 1.0, &term.values);
            add_scaled(&mut grams[run.end].values, -1.0, &term.values);
        }
        grams.pop();
        for sample in 1..tensor.samples {
            let (before, rest) = grams.split_at_mut(sample);
            add_scaled(&mut rest[0].values, 1.0, &before[sample - 1].values);
        }
        let right = self.means.chain(&products).samples;
        (self.means.samples, self.sample_moments) = self.infer_rows(&grams, &right);

        let pairs = grams.iter().zip(&self.sample_moments);
        let model_energy: f32 = pairs
            .map(|(gram, moment)| dot(&gram.values, &moment.values))
            .sum();
        let shared_energy = dot(&right.values, &self.means.samples.values);
        let error =
            dot(&tensor.values.values, &tensor.values.values) - 2.0 * shared_energy + model_energy;
        let known = dot(&tensor.weights.values, &tensor.weights.values);
        self.noise_power = (error / known.max(1.0)).max(LEAST_NOISE_POWER);
        self.update_precisions(tensor, &frames);
    }

    fn infer_frames(&self, tensor: &Tensor, moments: &Moments) -> FramePosterior {
        let products = Matrix::product(
            self.means.components().transposed(),
            tensor.values.transposed(),
        );
        let mut means = Matrix::zeros(tensor.frames(), self.means.rank());
        let moments = tensor.patterns.iter().map(|pattern| {
            let right = products.select_columns(&pattern.frames);
            let (rows, moment) = self.infer(moments.gram(&pattern.known), &right);
            set_rows(&mut means, &pattern.frames, &rows);
            moment
        });
        let moments = moments.collect();
        FramePosterior { means, moments }
    }

    /// The means and second moments of a factor whose rows each have their own Gram matrix.
    fn infer_rows(&self, grams: &[Matrix], right: &Matrix) -> (Matrix, Vec<Matrix>) {
        let mut means = Matrix::zeros(right.rows(), right.columns());
        let moments = grams.iter().enumerate().map(|(row, gram)| {
            let right = Matrix::from_fn(right.columns(), 1, |index, _| right[(row, index)]);
            let (mean, moment) = self.infer(gram.clone(), &right);
            set_rows(&mut means, &[row], &mean);
            moment
        });
        let moments = moments.collect();
        (means, moments)
    }

    /// The Gaussian posterior of rows that share a Gram matrix: their means as columns, and the
    /// sum of their second moments.
    fn infer(&self, gram: Matrix, right: &Matrix) -> (Matrix, Matrix) {
        let inverse = gram.inverse(&self.ridge());
        let means = Matrix::product(inverse.view(), right.view());
        let mut moment = Matrix::product(means.view(), means.transposed());
        let spread = self.noise_power * right.columns() as f32;
        add_scaled(&mut moment.values, spread, &inverse.values);
        (means, moment)
    }

    /// Updates each component's precision, and prunes those that have vanished.
    fn update_precisions(&mut self, tensor: &Tensor, frames: &FramePosterior) {
        let rows = (tensor.frames() + tensor.samples + tensor.channels) as f32;
        for (index, precision) in self.precisions.iter_mut().enumerate() {
            let moments = [&frames.moments, &self.channel_moments, &self.sample_moments];
            let energy: f32 = moments
                .into_iter()
                .flatten()
                .map(|moment| moment[(index, index)])
                .sum();
            *precision = (VAGUE_PRIOR + rows / 2.0) / (VAGUE_PRIOR + energy / 2.0);
        }
        let energy = |index| {
            let factors = [&frames.means, &self.means.channels, &self.means.samples];
            factors
                .map(|factor| dot(factor.column(index), factor.column(index)))
                .iter()
                .product::<f32>()
        };
        // A component has vanished once it holds less than its parameters would fit of pure noise.
        let alive: Vec<_> = (0..self.means.rank())
            .filter(|&index| energy(index) > rows * self.noise_power)
            .collect();
        if alive.len() < self.means.rank() {
            self.means = self.means.select(&alive);
            self.precisions = alive.iter().map(|&index| self.precisions[index]).collect();
            for moment in self
                .channel_moments
                .iter_mut()
                .chain(&mut self.sample_moments)
            {
                *moment = Matrix::from_fn(alive.len(), alive.len(), |a, b| {
                    moment[(alive[a], alive[b])]
                });
            }
        }
    }
}

impl Model for Bcpf {
    fn learn(&mut self, tensor: &Tensor, cancel: &Cancel) {
        let rounds = match self.means.rank() {
            0 => FIRST_ROUNDS,
            _ => LATER_ROUNDS,
        };
        self.replenish(tensor);
        for _ in (0..rounds).take_while(|_| !cancel.is_requested()) {
            self.update(tensor);
        }
    }

    fn complete(&self, tensor: &Tensor) -> Matrix {
        self.means.expand(&self.fit_frames(tensor))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::low_rank;
    use super::*;

    #[test]
    fn finds_the_rank_and_the_noise() {
        for rank in [2, 5, 9] {
            let (_, tensor) = low_rank(rank, 0.3);
            let mut model = Bcpf::new(tensor.channels, tensor.samples);
            model.learn(&tensor, &Cancel::default());
            (0..150).for_each(|_| model.update(&tensor));
            assert_eq!(model.means.rank(), rank);
            assert!((model.noise_power.sqrt() - 0.3).abs() < 0.01);
        }
    }
}
