//! Divides a long gap that the references have only in part, so that each piece takes its best source.

use std::ops::Range;

use super::References;
use crate::stream::Position;
use crate::stream::timing::{OVERLAP_MS, SHORTEST_PIECE_MS};

/// The multichannel methods bridge what the references lack, up to this length.
const LONGEST_LACK_MS: f32 = 250.0;

impl References {
    /// The end of the first piece of `span`, which each of them has or lacks throughout.
    pub(in crate::stream) fn first_piece(&self, span: Range<Position>) -> Position {
        let Some(rate) = self.aligned.first().map(|aligned| aligned.rate) else {
            return span.end;
        };
        let [longest, overlap, shortest] =
            [LONGEST_LACK_MS, OVERLAP_MS, SHORTEST_PIECE_MS].map(|ms| rate.samples(ms));
        let len = (span.end - span.start) as usize;
        if len <= longest {
            return span.end;
        }
        // What cannot be read fails the job, which reads it again.
        let tracks = self
            .aligned
            .iter()
            .flat_map(|aligned| aligned.tracks(&span, &[]).unwrap_or_default());
        let lacks = tracks
            .flat_map(|track| track.lost)
            .filter(|lack| lack.len() > longest);
        // A piece runs on into the next, and must not run into the lack.
        let edges = lacks.flat_map(|lack| [lack.start.saturating_sub(overlap), lack.end]);
        let end = edges
            .filter(|&edge| edge > shortest && edge + shortest < len)
            .min();
        span.start + end.unwrap_or(len) as i64
    }
}
