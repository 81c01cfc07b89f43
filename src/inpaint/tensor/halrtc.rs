//! HaLRTC (Liu, Musialski, Wonka and Ye, IEEE TPAMI 35(1), 2013): the completion whose three
//! unfoldings have the least weighted sum of trace norms, found by ADMM.

use super::data::Tensor;
use crate::dsp::matrix::{Matrix, Mode};
use crate::dsp::{add_scaled, vectorised};
use crate::inpaint::excerpt::Cancel;

/// The weight of the sample and channel unfoldings against the frames' one. Only that one sees
/// how channels and samples vary together.
const MINOR_WEIGHT: f32 = 0.03;

/// The first threshold, in singular values of unit white noise. It starts above almost all of the
/// audio's, so that the strongest directions are completed first.
const FIRST_THRESHOLD: f32 = 4.0;

/// What each iteration multiplies the threshold by, which is to divide the penalty ρ by it.
const THRESHOLD_DECAY: f32 = 0.67;

/// Enough to lower the threshold to 30 dB below the audio.
const ITERATIONS: usize = 13;

/// So many entries of every array fit in the nearest cache together.
const CACHED_ENTRIES: usize = 512;

/// One unfolding's share of the problem.
struct Unfolding {
    mode: Mode,
    /// The weight of its trace norm.
    weight: f32,
    /// The Lagrange multiplier divided by the penalty ρ.
    dual: Vec<f32>,
    /// The estimate plus the dual, which [`Self::shrink`] gives a low rank.
    low_rank: Vec<f32>,
    scratch: Vec<f32>,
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
        low_rank: estimate.values.clone(),
        scratch: Vec::new(),
    });
    let mut threshold = FIRST_THRESHOLD * (tensor.frames() as f32).sqrt();
    for _ in 0..ITERATIONS {
        if cancel.is_requested() {
            break;
        }
        for unfolding in &mut unfoldings {
            unfolding.shrink(threshold);
        }
        vectorised(
            #[inline(always)]
            || reconcile(tensor, &mut unfoldings, &mut estimate.values),
        );
        threshold *= THRESHOLD_DECAY;
    }
    estimate
}

/// Makes `estimate` the mean of the unfoldings wherever it is unknown, and moves their duals.
#[inline(always)]
fn reconcile(tensor: &Tensor, unfoldings: &mut [Unfolding; 3], estimate: &mut [f32]) {
    for (start, estimate) in (0..)
        .step_by(CACHED_ENTRIES)
        .zip(estimate.chunks_mut(CACHED_ENTRIES))
    {
        estimate.fill(0.0);
        for unfolding in &*unfoldings {
            let share = unfolding.weight / (1.0 + 2.0 * MINOR_WEIGHT);
            add_scaled(estimate, share, &unfolding.low_rank[start..]);
            add_scaled(estimate, -share, &unfolding.dual[start..]);
        }
        tensor.restore(start, estimate);
        for unfolding in &mut *unfoldings {
            let parts = unfolding.low_rank[start..].iter_mut().zip(&*estimate);
            for (dual, (low_rank, value)) in unfolding.dual[start..].iter_mut().zip(parts) {
                *dual = THRESHOLD_DECAY * (*dual + value - *low_rank);
                *low_rank = value + *dual;
            }
        }
    }
}

impl Unfolding {
    /// Lowers each singular value by `threshold`.
    fn shrink(&mut self, threshold: f32) {
        let Self {
            mode,
            low_rank,
            scratch,
            ..
        } = self;
        let (powers, vectors) = mode.cross(low_rank, low_rank).eigen();
        let rank = powers.partition_point(|&power| power > threshold * threshold);
        let scaled = Matrix::from_fn(mode.size, rank, |row, index| {
            vectors[(row, index)] * (1.0 - threshold / powers[index].sqrt())
        });
        let back = vectors.transposed().subrows(0, rank);
        if (1..mode.size / 2).contains(&rank) {
            mode.times(low_rank, scaled.view(), scratch);
            Mode {
                size: rank,
                ..*mode
            }
            .times(scratch, back, low_rank);
        } else {
            mode.times(
                low_rank,
                Matrix::product(scaled.view(), back).view(),
                scratch,
            );
            std::mem::swap(low_rank, scratch);
        }
    }
}
