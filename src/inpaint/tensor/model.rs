//! What the methods that learn have in common.

use super::data::Tensor;
use crate::dsp::matrix::Matrix;
use crate::inpaint::excerpt::Cancel;

/// What is learned from some frames and completes others.
pub trait Model: Send {
    /// Fits the known entries, starting from what was learned before.
    fn learn(&mut self, tensor: &Tensor, cancel: &Cancel);

    /// An estimate of every entry.
    fn complete(&self, tensor: &Tensor) -> Matrix;
}
