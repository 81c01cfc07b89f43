//! What can go wrong.

use std::io;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Position;

/// Why audio could not be searched or repaired.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The audio has another number of channels than its format.
    #[error("the audio has {actual} channels, but its format has {expected}")]
    Channels {
        /// In the format.
        expected: usize,
        /// In the audio.
        actual: usize,
    },
    /// A channel is shorter or longer than the first, or than the span that was read.
    #[error("a channel has {actual} samples, where {expected} were expected")]
    Lengths {
        /// What it should have.
        expected: usize,
        /// What it has.
        actual: usize,
    },
    /// A setting is out of range.
    #[error("{name} is {actual}, but must be {} to {}", range.start(), range.end())]
    Setting {
        /// The name of the field.
        name: &'static str,
        /// What it may be.
        range: RangeInclusive<f32>,
        /// What it is.
        actual: f32,
    },
    /// A mark ends before it starts.
    #[error("the mark at sample {0} ends before it starts")]
    Mark(Position),
    /// The [`Recording`](super::Recording) could not be read.
    #[error(transparent)]
    Read(#[from] io::Error),
    /// The detector panicked, so nothing is known about the audio.
    #[error("the search for gaps failed because of an internal error")]
    Detector,
}

/// Runs `work`, and returns `None` if it panics.
pub(super) fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
