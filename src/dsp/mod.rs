//! Signal-processing kernels. Nothing here knows about gaps, streams or hosts.

pub mod band;
pub mod burg;
pub mod delay;
pub mod fft;
pub mod forest;
pub mod gabor;
pub mod hermitian;
pub mod lanes;
pub mod matrix;
pub mod planar;
pub mod predict;
mod rate;
pub mod resample;
pub mod spans;
pub mod spectrogram;
pub mod stft;
pub mod toeplitz;
pub mod window;

pub use lanes::{add_scaled, correlate, dot, energy, peak, vectorised};
pub use rate::{SampleRate, UnsupportedRate};
