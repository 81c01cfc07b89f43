//! What is missing from one channel. Methods read a mask, and derive others from it.

use std::ops::Range;

use super::excerpt::Track;
use crate::dsp::{SampleRate, spans};

/// A gap that ended this long ago is beyond the reach of every model and window.
const OLD_GAP_MS: f32 = 400.0;

/// The lists of a [`Track`], without its samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    /// Spans with no value yet.
    pub lost: Vec<Range<usize>>,
    /// The parts of `lost` to rebuild.
    pub wanted: Vec<Range<usize>>,
    /// The spans that were really recorded. All else holds an estimate, unless it is `lost`.
    pub reliable: Vec<Range<usize>>,
}

impl Mask {
    pub fn of(track: &Track) -> Self {
        Self {
            lost: track.lost.clone(),
            wanted: track.wanted.clone(),
            reliable: track.reliable(),
        }
    }

    /// The same loss, of which only `wanted` is to be rebuilt.
    pub fn wanting(&self, wanted: Vec<Range<usize>>) -> Self {
        Self {
            lost: self.lost.clone(),
            wanted,
            reliable: self.reliable.clone(),
        }
    }

    /// What is left once `filled` holds an estimate.
    pub fn after(&self, filled: &[Range<usize>]) -> Self {
        Self {
            lost: spans::difference(&self.lost, filled),
            wanted: spans::difference(&self.wanted, filled),
            reliable: self.reliable.clone(),
        }
    }

    /// Counts gaps long before the first wanted one as filled, so that the audio beyond them can
    /// still be searched and learned from. No prediction starts from that far back.
    pub fn without_old_gaps(&self, rate: SampleRate) -> Self {
        let first = self.wanted.first().map_or(0, |wanted| wanted.start);
        let horizon = first.saturating_sub(rate.samples(OLD_GAP_MS));
        self.after(&self.lost[..self.lost.partition_point(|lost| lost.end < horizon)])
    }

    /// The index of the lost span that starts with `wanted`.
    pub fn index_of(&self, wanted: &Range<usize>) -> usize {
        self.lost.partition_point(|lost| lost.start < wanted.start)
    }
}
