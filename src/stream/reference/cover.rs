//! Divides a long gap that the references have only in part, so that each piece takes its best source.

use std::ops::Range;

use super::References;
use crate::dsp::spans;
use crate::stream::Position;
use crate::stream::timing::{OVERLAP_MS, SHORTEST_PIECE_MS};

/// The multichannel methods bridge what the references lack, up to this length.
const LONGEST_LACK_MS: f32 = 250.0;

impl References {
    /// The end of the first piece of `span`, which they have or lack throughout.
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
        let had = spans::union(tracks.flat_map(|track| track.reliable()));
        let lack = spans::complement(&had, 0..len)
            .into_iter()
            .find(|lack| lack.len() > longest);
        let end = match lack {
            // A piece runs on into the next, and must not run into the lack.
            Some(lack) if lack.start > shortest + overlap => lack.start - overlap,
            Some(lack) if lack.end + shortest < len => lack.end,
            _ => len,
        };
        span.start + end as i64
    }
}
