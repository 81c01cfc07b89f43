//! CP-WOPT (Acar, Dunlavy, Kolda and Mørup, Chemometr. Intell. Lab. Syst. 106(1), 2011): the CP
//! model with the least squared error at the known entries, by a gradient method on all factors.

use std::collections::VecDeque;

use faer::Accum;

use super::cp::{Factors, Moments, RANK, fit_frames, row_squares};
use super::data::Tensor;
use super::model::Model;
use crate::dsp::matrix::{Matrix, multiply};
use crate::dsp::{add_scaled, dot};
use crate::inpaint::excerpt::Cancel;

/// The ridge for one frame. Without it, components grow without bound in what is missing.
const RIDGE: f32 = 0.03;

/// Iterations for a new model, and for one that only has to follow the audio.
const FIRST_ITERATIONS: usize = 30;
const LATER_ITERATIONS: usize = 12;

/// Each factor's step would remove the error alone, so together they overshoot.
const STEP_SHARE: f32 = 0.55;

/// What a step that does not lower the error is multiplied by.
const BACKTRACK: f32 = 0.3;

/// A component has died when its squared norm in a frame is below this share of the ridge.
const DEAD_SHARE: f32 = 0.1;

/// Steps from which L-BFGS estimates the curvature.
const HISTORY: usize = 5;

/// Times that a step is shortened before the search counts as converged.
const MOST_BACKTRACKS: usize = 6;

/// A CP model of fixed rank.
pub struct CpWopt {
    factors: Factors,
    ridge: f32,
}

impl CpWopt {
    pub fn new(channels: usize, samples: usize) -> Self {
        Self {
            factors: Factors::empty(channels, samples),
            ridge: 0.0,
        }
    }

    fn fit_frames(&self, tensor: &Tensor) -> Matrix {
        let Factors { channels, samples } = &self.factors;
        let moments = Moments::new(row_squares(channels), &row_squares(samples));
        let ridge = vec![self.ridge; self.factors.rank()];
        fit_frames(tensor, &self.factors, &moments, &ridge)
    }
}

impl Model for CpWopt {
    fn learn(&mut self, tensor: &Tensor, cancel: &Cancel) {
        let iterations = match self.factors.rank() {
            0 => FIRST_ITERATIONS,
            _ => LATER_ITERATIONS,
        };
        // The error grows as the number of frames, the squared factors as its cube root.
        self.ridge = RIDGE * (tensor.frames() as f32).powf(2.0 / 3.0);
        let mut frames = self.fit_frames(tensor);
        if self.factors.rank() < RANK {
            self.factors.grow(tensor, &frames);
            frames = self.fit_frames(tensor);
        }
        let mut objective = Objective::new(tensor, self.factors.rank(), self.ridge);
        let start = pack(&self.factors, &frames);
        let best = minimise(&mut objective, start, iterations, cancel);
        let (factors, _) = objective.unpack(&best);
        // A component that the ridge has driven to zero has no gradient, so it makes way.
        let energy = |index| dot(factors.samples.column(index), factors.samples.column(index));
        let alive: Vec<_> = (0..factors.rank())
            .filter(|&index| energy(index).powi(2) > self.ridge * DEAD_SHARE)
            .collect();
        self.factors = factors.select(&alive);
    }

    fn complete(&self, tensor: &Tensor) -> Matrix {
        self.factors.expand(&self.fit_frames(tensor))
    }
}

/// All three factors as one vector.
fn pack(factors: &Factors, frames: &Matrix) -> Vec<f32> {
    [&factors.channels, &factors.samples, frames]
        .map(|factor| &factor.values[..])
        .concat()
}

/// Half the squared error at the known entries, plus half of `ridge` times the factors' squares.
struct Objective<'a> {
    tensor: &'a Tensor,
    rank: usize,
    ridge: f32,
    errors: Matrix,
}

impl<'a> Objective<'a> {
    fn new(tensor: &'a Tensor, rank: usize, ridge: f32) -> Self {
        Self {
            tensor,
            rank,
            ridge,
            errors: tensor.values.clone(),
        }
    }

    fn split(&self, mut point: &[f32]) -> [Matrix; 3] {
        [
            self.tensor.channels,
            self.tensor.samples,
            self.tensor.frames(),
        ]
        .map(|rows| {
            let values;
            (values, point) = point.split_at(rows * self.rank);
            Matrix::from_values(rows, self.rank, values.to_vec())
        })
    }

    fn unpack(&self, point: &[f32]) -> (Factors, Matrix) {
        let [channels, samples, frames] = self.split(point);
        (Factors { channels, samples }, frames)
    }

    /// The value and the gradient.
    fn evaluate(&mut self, point: &[f32]) -> (f32, Vec<f32>) {
        let (factors, frames) = self.unpack(point);
        let (components, errors) = (factors.components(), &mut self.errors);
        multiply(
            errors.view_mut(),
            Accum::Replace,
            frames.view(),
            components.transposed(),
        );
        self.tensor.subtract_from(errors);
        let by_components = Matrix::product(errors.transposed(), frames.view());
        let by_frames = Matrix::product(errors.view(), components.view());
        let mut gradient = pack(&factors.chain(&by_components), &by_frames);
        add_scaled(&mut gradient, self.ridge, point);
        let squares = dot(&errors.values, &errors.values) + self.ridge * dot(point, point);
        (squares / 2.0, gradient)
    }

    /// The inverse of each factor's own block of the Hessian, were nothing missing. It puts weak
    /// components on a par with strong ones, which audio has 60 dB apart.
    fn preconditioner(&self, point: &[f32]) -> [Matrix; 3] {
        let grams = self.split(point).map(|factor| factor.gram());
        [(1, 2), (0, 2), (0, 1)].map(|(a, b)| {
            let block = Matrix::from_fn(self.rank, self.rank, |row, column| {
                grams[a][(row, column)] * grams[b][(row, column)]
            });
            block.solve(&vec![self.ridge; self.rank], Matrix::identity(self.rank))
        })
    }

    fn precondition(&self, inverses: &[Matrix; 3], slope: &[f32]) -> Vec<f32> {
        let parts = self.split(slope).into_iter().zip(inverses);
        let parts: Vec<_> = parts
            .map(|(part, inverse)| Matrix::product(part.view(), inverse.view()).values)
            .collect();
        parts.concat()
    }
}

/// An earlier step, the change of gradient over it, and their inner product.
struct Secant {
    step: Vec<f32>,
    change: Vec<f32>,
    curvature: f32,
}

/// Preconditioned L-BFGS with a backtracking line search.
fn minimise(
    objective: &mut Objective,
    mut point: Vec<f32>,
    iterations: usize,
    cancel: &Cancel,
) -> Vec<f32> {
    let (mut value, mut gradient) = objective.evaluate(&point);
    let mut history = VecDeque::<Secant>::new();
    let difference = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
    for _ in (0..iterations).take_while(|_| !cancel.is_requested()) {
        let inverses = objective.preconditioner(&point);
        let ascent = newton_step(&history, &gradient, |slope| {
            objective.precondition(&inverses, slope)
        });
        let lower = (0..MOST_BACKTRACKS).find_map(|backtracks| {
            let mut trial = point.clone();
            add_scaled(&mut trial, -BACKTRACK.powi(backtracks as i32), &ascent);
            let (trial_value, trial_gradient) = objective.evaluate(&trial);
            (trial_value < value).then_some((trial, trial_value, trial_gradient))
        });
        let Some((next, next_value, next_gradient)) = lower else {
            break;
        };
        let (step, change) = (
            difference(&next, &point),
            difference(&next_gradient, &gradient),
        );
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.truncate(HISTORY - 1);
            history.push_front(Secant {
                step,
                change,
                curvature,
            });
        }
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    point
}

/// The two-loop recursion: the gradient times the estimate of the inverse Hessian.
fn newton_step(
    history: &VecDeque<Secant>,
    gradient: &[f32],
    precondition: impl Fn(&[f32]) -> Vec<f32>,
) -> Vec<f32> {
    let mut slope = gradient.to_vec();
    let mut shares = Vec::new();
    for secant in history {
        let share = dot(&secant.step, &slope) / secant.curvature;
        add_scaled(&mut slope, -share, &secant.change);
        shares.push(share);
    }
    let mut step = precondition(&slope);
    step.iter_mut().for_each(|value| *value *= STEP_SHARE);
    for (secant, share) in history.iter().zip(shares).rev() {
        let excess = dot(&secant.change, &step) / secant.curvature;
        add_scaled(&mut step, share - excess, &secant.step);
    }
    step
}

#[cfg(test)]
mod tests {
    use super::super::tests::low_rank;
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let (_, tensor) = low_rank(3, 0.0);
        let mut objective = Objective::new(&tensor, 4, 2.0);
        let mut random = fastrand::Rng::with_seed(5);
        let sizes = [tensor.channels, tensor.samples, tensor.frames()].map(|rows| 4 * rows);
        let point: Vec<f32> = (0..sizes.iter().sum())
            .map(|_| 2.0 * random.f32() - 1.0)
            .collect();
        let (_, gradient) = objective.evaluate(&point);
        for index in (0..sizes[0] + sizes[1]).chain((0..point.len()).step_by(37)) {
            // The objective is quadratic in one entry, so a long step is exact and rounds least.
            let [above, below] = [4.0, -4.0].map(|step| {
                let mut moved = point.clone();
                moved[index] += step;
                objective.evaluate(&moved).0
            });
            let slope = (above - below) / 8.0;
            assert!(
                (slope - gradient[index]).abs() < 0.02,
                "{slope} is not {}",
                gradient[index]
            );
        }
    }
}
