//! A place on the timeline.

use std::fmt;
use std::ops::{Add, Range, Sub};

/// A sample's place on the timeline of a file or a host. Distances between positions are `i64`.
/// Arithmetic saturates, so no position that a user gives can overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub i64);

impl Position {
    /// Later than all audio: the end of a gap that is still open.
    pub const END: Self = Self(i64::MAX);

    /// A span as indices into samples that begin here.
    pub(crate) fn indices(self, span: &Range<Self>) -> Range<usize> {
        (span.start - self) as usize..(span.end - self) as usize
    }

    /// The inverse of [`Self::indices`].
    pub(crate) fn span(self, indices: &Range<usize>) -> Range<Self> {
        self + indices.start as i64..self + indices.end as i64
    }
}

impl From<i64> for Position {
    fn from(samples: i64) -> Self {
        Self(samples)
    }
}

impl Add<i64> for Position {
    type Output = Self;

    fn add(self, samples: i64) -> Self {
        Self(self.0.saturating_add(samples))
    }
}

impl Sub<i64> for Position {
    type Output = Self;

    fn sub(self, samples: i64) -> Self {
        Self(self.0.saturating_sub(samples))
    }
}

impl Sub for Position {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
