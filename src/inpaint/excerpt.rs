//! What a method is given: a window of audio, what is missing from it, and what to rebuild.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::dsp::{SampleRate, spans};

/// One channel of an [`Excerpt`]. Each list of spans is sorted, and its spans do not touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// Finite samples. Those in `lost` are zero until a method writes its estimate there.
    pub samples: Vec<f32>,
    /// Spans with no value yet. They can touch either end of the excerpt.
    pub lost: Vec<Range<usize>>,
    /// Lost spans that hold an earlier repair, which listeners hear. A new repair continues from
    /// them, but they are no data to learn from. They can touch `lost` but do not overlap it.
    pub filled: Vec<Range<usize>>,
    /// The parts of `lost` to rebuild now. Each starts where its lost span starts, and ends
    /// sooner if the gap is rebuilt in pieces. The rest of `lost` may be left in any finite state.
    pub wanted: Vec<Range<usize>>,
}

impl Track {
    /// A track whose `gaps` are all lost and wanted. What `samples` holds there is erased.
    pub fn with_gaps(mut samples: Vec<f32>, gaps: impl IntoIterator<Item = Range<usize>>) -> Self {
        let lost = spans::union(gaps);
        for gap in &lost {
            samples[gap.clone()].fill(0.0);
        }
        Self {
            samples,
            wanted: lost.clone(),
            lost,
            filled: Vec::new(),
        }
    }

    /// The spans that were really recorded: neither lost nor filled.
    pub fn reliable(&self) -> Vec<Range<usize>> {
        let missing = spans::union(self.lost.iter().chain(&self.filled).cloned());
        spans::complement(&missing, 0..self.samples.len())
    }

    /// Whether too little was recorded to learn anew how the channel relates to others.
    pub(super) fn is_mostly_missing(&self) -> bool {
        let missing: usize = self.lost.iter().chain(&self.filled).map(Range::len).sum();
        10 * missing > 7 * self.samples.len()
    }
}

/// A channel of a group: what brings it in line with the others.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Samples by which the sound reaches this channel later than the group's first.
    pub delay: i64,
    /// The channel's RMS level when the group formed.
    pub level: f32,
}

/// A window of audio around one gap, or around several that are close in time.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// The sample rate.
    pub rate: SampleRate,
    /// One track for each channel, all of one length.
    pub tracks: Vec<Track>,
    /// Where the first sample lies, counted from the first gap that the current
    /// [`Models`](super::Models) have seen. It lines a model up with later excerpts.
    pub origin: i64,
}

impl Excerpt {
    /// Samples in each track.
    pub fn frames(&self) -> usize {
        self.tracks.first().map_or(0, |track| track.samples.len())
    }
}

/// Tells a running method that nobody needs its result any more.
#[derive(Debug, Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    /// Asks the method to stop.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Methods ask between iterations, and then return with whatever they have.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
