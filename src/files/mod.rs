//! Marker files, audio files and reports.

mod chunks;
pub mod marks;

#[cfg(feature = "cli")]
pub mod audio;
#[cfg(feature = "cli")]
pub mod report;
