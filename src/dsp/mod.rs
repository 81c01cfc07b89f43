//! Signal-processing kernels. Nothing here knows about gaps, streams or hosts.

pub mod band;
pub mod burg;
pub mod fft;
pub mod gabor;
pub mod hermitian;
mod lanes;
pub mod matrix;
pub mod planar;
pub mod predict;
mod rate;
pub mod resample;
pub mod spans;
pub mod toeplitz;

pub use lanes::{add_scaled, dot_f32};
pub use rate::{SampleRate, UnsupportedRate};
