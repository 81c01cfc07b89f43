//! Plans for long gaps: which are left alone, and what the others may be filled from.

use std::ops::Range;
use std::sync::Arc;

use super::window::Doubts;
use super::{Channel, Planner};
use crate::dsp::spans;
use crate::stream::hole::Archive;
use crate::stream::job::Lane;
use crate::stream::settings;
use crate::stream::{DEFAULT_MAX_GAP_MS, Outcome, Position};

/// No method gives up on a gap that has lasted less than this.
const SHORTEST_HOLE_MS: f32 = 60.0;
/// A hole may be found this much longer than it is.
const EDGES_MS: f32 = 20.0;

impl Planner {
    /// The archive for the job at `first`, if it has a long gap.
    pub(super) fn archive_for(
        &self,
        first: Position,
        lanes: &[Lane],
        doubts: &Doubts,
    ) -> Option<Arc<Archive>> {
        let sight = (first + self.timing.horizon)
            .min(self.now)
            .min(self.extent.end);
        let mut parts = lanes.iter().flat_map(|lane| &lane.parts);
        let least = self.timing.samples(SHORTEST_HOLE_MS);
        parts
            .find(|part| part.whole.end.min(sight.max(part.span.end)) - part.whole.start > least)?;
        let past = settings::past(self.timing.rate, self.channels.len()) as i64;
        let kept = || self.archive((first - past).max(self.extent.start)..sight, doubts, 1);
        Some(self.whole_archive.clone().unwrap_or_else(kept))
    }

    pub(super) fn archive(
        &self,
        extent: Range<Position>,
        doubts: &Doubts,
        threads: usize,
    ) -> Arc<Archive> {
        let damage = |index: usize| {
            self.missing(
                index,
                &extent,
                &[],
                doubts.get(index).map_or(&[], Vec::as_slice),
            )
        };
        let damage = (0..self.channels.len()).map(damage).collect();
        Arc::new(Archive::new(self.timing.rate, extent, damage, threads))
    }

    /// Whether a gap is to be left alone. One that is open counts as far as it has lasted.
    pub(super) fn is_too_long(&self, gap: &Range<Position>) -> bool {
        let length = if gap.end == Position::END {
            self.now
        } else {
            gap.end
        } - gap.start;
        let is_longer = |ms| length > self.timing.samples(ms);
        let has_lost_it = |channel: &Channel| {
            let lost = channel
                .claims
                .cover()
                .overlapping(gap)
                .filter_map(|lost| spans::overlap(lost, gap));
            2 * lost.map(|lost| lost.end - lost.start).sum::<i64>() > length
        };
        match self.settings_at(gap.start).max_gap_ms {
            Some(ms) => is_longer(ms),
            None => {
                self.timing.sees_all
                    && self.references.alignments().iter().all(Option::is_none)
                    && is_longer(DEFAULT_MAX_GAP_MS + EDGES_MS)
                    && self.channels.iter().all(has_lost_it)
            }
        }
    }

    /// Lists the gaps at the first lost sample that are too long, and moves past them. Returns
    /// whether there were any.
    pub(super) fn pass_over_long_gaps(&mut self) -> bool {
        let (first, mut has_any) = (self.first_unplanned(), false);
        for index in 0..self.channels.len() {
            let channel = &self.channels[index];
            let Some(span) = channel
                .next_gap()
                .filter(|gap| channel.first_unplanned() == first && self.is_too_long(gap))
            else {
                continue;
            };
            let end = if span.end == Position::END {
                self.now.max(channel.cursor + 1)
            } else {
                span.end
            };
            let gap = channel
                .claims
                .merged(span, end)
                .gap
                .part(index, span.start..end);
            self.list(gap, Outcome::TooLong);
            let channel = &mut self.channels[index];
            (channel.cursor, channel.unfinished, has_any) = (end, None, true);
        }
        has_any
    }
}
