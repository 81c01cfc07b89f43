//! Signal-processing kernels. Nothing here knows about gaps, streams or hosts.

pub mod band;
pub mod fft;
pub mod gabor;
pub mod planar;
mod rate;
pub mod spans;

pub use rate::{SampleRate, UnsupportedRate};
