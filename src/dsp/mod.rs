//! Signal-processing kernels. Nothing here knows about gaps, streams or hosts.

pub mod fft;
mod rate;
pub mod spans;

pub use rate::{SampleRate, UnsupportedRate};
