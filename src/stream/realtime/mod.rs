//! Playback: the audio thread fills one ring and plays from another, and workers plan and repair
//! in between.

mod chain;
mod delivery;
mod engine;
mod inbox;
mod intake;
mod load;
mod monitor;
mod pace;
mod ring;
mod session;
mod sidechain;
mod workers;

pub use engine::{Engine, Mode};
pub use load::Load;
pub use monitor::Monitor;
#[cfg(test)]
pub use workers::Pool;
#[cfg(any(test, feature = "plugin"))]
pub use workers::Workers;

/// The most samples that enter the stream at once; longer blocks are cut up.
const CHUNK: usize = 4096;
