//! HaLRTC (Liu, Musialski, Wonka and Ye, IEEE TPAMI 35(1), 2013): the completion whose three
//! unfoldings have the least weighted sum of trace norms, found by ADMM.

use super::data::Tensor;
use crate::dsp::matrix::{Matrix, Mode};
use crate::inpaint::excerpt::Cancel;

/// The weight of the sample and channel unfoldings against the frames' one. Only that one sees
/// how channels and samples vary together.
const MINOR_WEIGHT: f32 = 0.03;

/// The first threshold, in singular values of unit white noise. It starts above almost all of the
/// audio's, so that the strongest directions are completed first.
const FIRST_THRESHOLD: f32 = 4.0;

/// What each iteration multiplies the threshold by, which is to divide the penalty ρ by it.
const THRESHOLD_DECAY: f32 = 0.56;

/// Enough to lower the threshold to 30 dB below the audio.
const ITERATIONS: usize = 8;

/// One unfolding's share of the problem.
struct Unfolding {
    mode: Mode,
    /// The weight of its trace norm.
    weight: f32,
    /// The Lagrange multiplier divided by the penalty ρ.
    dual: Vec<f32>,
    low_rank: Vec<f32>,
}

/// Returns the completed tensor.
pub fn complete(tensor: &Tensor, cancel: &Cancel) -> Matrix {
    let mut estimate = tensor.values.clone();
    let entries = estimate.values.len();
    // The frames' unfolding is taken transposed, which has the same singular values, so that no
    // decomposition grows with the number of frames.
    let frame_mode = Mode {
        stride: tensor.frames(),
        size: estimate.columns(),
    };
    let mut unfoldings = [
        (frame_mode, 1.0),
        (tensor.sample_mode(), MINOR_WEIGHT),
        (tensor.channel_mode(), MINOR_WEIGHT),
    ]
    .map(|(mode, weight)| Unfolding {
        mode,
        weight,
        dual: vec![0.0; entries],
        low_rank: Vec::new(),
    });
    let mut threshold = FIRST_THRESHOLD * (tensor.frames() as f32).sqrt();
    for _ in 0..ITERATIONS {
        if cancel.is_requested() {
            break;
        }
        for unfolding in &mut unfoldings {
            unfolding.shrink(&estimate.values, threshold);
        }
        estimate.values.fill(0.0);
        for unfolding in &unfoldings {
            let share = unfolding.weight / (1.0 + 2.0 * MINOR_WEIGHT);
            let parts = unfolding.low_rank.iter().zip(&unfolding.dual);
            for (value, (low_rank, dual)) in estimate.values.iter_mut().zip(parts) {
                *value += share * (low_rank - dual);
            }
        }
        tensor.restore(&mut estimate.values);
        for unfolding in &mut unfoldings {
            let parts = unfolding.low_rank.iter().zip(&estimate.values);
            for (dual, (low_rank, value)) in unfolding.dual.iter_mut().zip(parts) {
                *dual = THRESHOLD_DECAY * (*dual + value - low_rank);
            }
        }
        threshold *= THRESHOLD_DECAY;
    }
    estimate
}

impl Unfolding {
    /// Lowers each singular value of the estimate plus the dual by `threshold`.
    fn shrink(&mut self, estimate: &[f32], threshold: f32) {
        let target: Vec<f32> = estimate
            .iter()
            .zip(&self.dual)
            .map(|(x, y)| x + y)
            .collect();
        let (powers, vectors) = self.mode.cross(&target, &target).eigen();
        let rank = powers.partition_point(|&power| power > threshold * threshold);
        let scaled = Matrix::from_fn(self.mode.size, rank, |row, index| {
            vectors[(row, index)] * (1.0 - threshold / powers[index].sqrt())
        });
        let shrink = Matrix::product(scaled.view(), vectors.transposed().subrows(0, rank));
        self.mode.times(&target, shrink.view(), &mut self.low_rank);
    }
}
