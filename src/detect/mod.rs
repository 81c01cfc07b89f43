//! Finds dropouts: a cheap scan raises candidates, and a closer look confirms or rejects each.

mod finding;

use std::ops::Range;

pub use finding::{Finding, Kind, Recording, Verdict};

use crate::dsp::SampleRate;

/// How much audio before a candidate an examination may read, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// How far before its candidate a finding may start, in milliseconds.
pub const REACH_MS: f32 = 15.0;

/// A place that may be damaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Roughly where the damage starts.
    pub start: i64,
    /// The position after the last sample that the scan needed in order to raise it.
    pub raised_at: i64,
    /// What it looks like so far.
    pub kind: Kind,
}

/// Watches one channel. It never allocates after [`Scanner::new`], and what it raises does not
/// depend on how the samples are cut into blocks.
pub struct Scanner {}

impl Scanner {
    /// A scanner at position 0.
    pub fn new(_rate: SampleRate) -> Self {
        Self {}
    }

    /// Forgets all audio. The next sample is at `position`.
    pub fn restart(&mut self, _position: i64) {}

    /// Takes the next samples.
    pub fn scan(&mut self, _samples: &[f32], _raise: impl FnMut(Candidate)) {}
}

/// Decides on a candidate. `sensitivity` runs from 0 to 1; at 1, an abrupt cut is a dropout
/// before anything confirms it.
pub fn examine(
    _recording: &dyn Recording,
    _channel: usize,
    _candidate: Candidate,
    _sensitivity: f32,
) -> Verdict {
    Verdict::Clean
}

/// Looks for the end of damage of one kind that was still going on at `since`.
pub fn find_end(
    _recording: &dyn Recording,
    _channel: usize,
    _kind: Kind,
    _since: i64,
) -> Option<i64> {
    None
}

/// The damage that a rough mark means: what it overlaps, or else the nearest within `slack` samples.
/// The mark may be empty.
pub fn snap(
    _recording: &dyn Recording,
    _channel: usize,
    _mark: Range<i64>,
    _slack: usize,
) -> Option<Finding> {
    None
}
