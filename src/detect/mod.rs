//! Finds dropouts in three steps: `track` measures each channel, `propose` offers spans
//! generously, and boosted trees judge each span by its `features`.

mod damage;
mod detection;
mod detector;
mod fast_burg;
mod features;
mod forest;
pub(crate) mod join;
mod judge;
mod pending;
mod predictor;
mod prior;
mod proposal;
mod propose;
mod reports;
mod schedule;
mod snap;
mod statistics;
mod track;
mod verdict;

pub use detection::{Detection, Kind};
pub use detector::Detector;
#[cfg(feature = "training")]
pub use detector::{Example, examples};
pub use snap::snap;
