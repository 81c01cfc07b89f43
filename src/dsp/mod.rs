//! Signal-processing kernels. Nothing here knows about gaps, streams or hosts.

pub(crate) mod band;
pub(crate) mod burg;
pub(crate) mod delay;
pub(crate) mod fft;
pub(crate) mod forest;
pub(crate) mod gabor;
pub(crate) mod hermitian;
pub(crate) mod lanes;
pub(crate) mod matrix;
pub(crate) mod planar;
pub(crate) mod predict;
pub(crate) mod quantile;
mod rate;
pub(crate) mod resample;
// For the command line and the tests. It can change in any release.
#[doc(hidden)]
pub mod spans;
#[cfg(any(feature = "cli", feature = "plugin"))]
pub(crate) mod spectrogram;
pub(crate) mod stft;
pub(crate) mod toeplitz;
pub(crate) mod window;

pub(crate) use lanes::{add_scaled, correlate, dot, energy, peak, vectorised};
pub use rate::{SampleRate, UnsupportedRate};
