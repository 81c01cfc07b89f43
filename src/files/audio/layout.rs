//! Where the samples of an uncompressed file lie.

use std::ops::Range;

use super::Spec;
use crate::files::chunks::Chunks;

/// What a WAV or AIFF file holds, and where.
#[derive(Clone, Debug)]
pub(super) struct PcmLayout {
    pub spec: Spec,
    /// The bytes of all whole frames.
    pub samples: Range<u64>,
    pub chunks: Chunks,
}

impl PcmLayout {
    pub(super) fn new(spec: Spec, mut samples: Range<u64>, chunks: Chunks) -> Self {
        samples.end -= (samples.end - samples.start) % spec.frame_bytes() as u64;
        Self {
            spec,
            samples,
            chunks,
        }
    }

    pub(super) fn frames(&self) -> u64 {
        (self.samples.end - self.samples.start) / self.spec.frame_bytes() as u64
    }
}
