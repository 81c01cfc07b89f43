//! Decides what input a job reads, and what of it cannot be trusted.

use std::ops::Range;

use super::Planner;
use crate::dsp::spans;
use crate::inpaint::{self, Options};
use crate::stream::Position;
use crate::stream::side::Side;

/// Context ends after so many gaps on each side, so that dense damage costs linear time.
const MOST_GAPS_IN_CONTEXT: usize = 128;
/// It is never cut shorter than this.
const LEAST_CONTEXT_MS: f32 = 250.0;

/// So much of its gap stays on each side of a piece: more than a fill takes to fade in to a side.
const PIECE_MARGIN_MS: f32 = 200.0;

/// For each channel, spans that may yet prove to be gaps.
pub type Doubts = Vec<Vec<Range<Position>>>;

impl Planner {
    /// The input that the job at `first` reads, around the samples that it changes.
    pub(super) fn window(
        &self,
        first: Position,
        changed: &Range<Position>,
        options: Options,
    ) -> Range<Position> {
        let context = self.timing.samples(inpaint::past_ms(options.method));
        let least = self.timing.samples(LEAST_CONTEXT_MS);
        let sight = (first + self.timing.horizon)
            .min(self.now)
            .min(self.extent.end);
        let mut window = (first - context).max(self.extent.start)..sight.min(changed.end + context);
        for channel in &self.channels {
            let gaps: Vec<_> = channel.claims.cover().overlapping(&window).collect();
            let before = gaps
                .iter()
                .rev()
                .filter(|gap| gap.end <= first)
                .nth(MOST_GAPS_IN_CONTEXT);
            let after = gaps
                .iter()
                .filter(|gap| gap.start >= changed.end)
                .nth(MOST_GAPS_IN_CONTEXT);
            let start = before.map_or(window.start, |gap| gap.end.min(first - least));
            let end = after.map_or(window.end, |gap| gap.start.max(changed.end + least));
            window = window.start.max(start)..window.end.min(end);
        }
        window
    }

    /// For a piece of a very long `gap`, narrows the window to the piece and the audio beyond both
    /// ends of the gap, so that a lost channel is seen beside the others before and after its loss.
    pub(super) fn far_sides(
        &self,
        gap: Range<Position>,
        changed: &Range<Position>,
        window: &mut Range<Position>,
    ) -> Vec<Side> {
        let mut sides = Vec::new();
        if !self.timing.sees_all || gap.end - gap.start <= self.timing.longest {
            return sides;
        }
        let margin = self.timing.samples(PIECE_MARGIN_MS);
        let near = changed.start - margin..changed.end + margin;
        let length = (near.start - window.start).min(gap.start - self.extent.start);
        if gap.start < near.start && length > 0 {
            window.start = near.start - length;
            sides.push(Side {
                place: window.start..near.start,
                from: gap.start - length,
            });
        }
        let length = (window.end - near.end).min(self.extent.end - gap.end);
        if near.end < gap.end && length > 0 {
            window.end = near.end + length;
            sides.push(Side {
                place: near.end..window.end,
                from: gap.end,
            });
        }
        sides
    }

    /// What cannot be trusted in one channel of a window.
    pub(super) fn missing(
        &self,
        channel: usize,
        window: &Range<Position>,
        sides: &[Side],
        doubts: &[Range<Position>],
    ) -> Vec<Range<Position>> {
        let channel = &self.channels[channel];
        let mut missing = Vec::new();
        for side in Side::all(sides, window) {
            let (source, shift) = (side.source(), side.place.start - side.from);
            let known = (channel.claims.cover().overlapping(&source))
                .chain(channel.distrusted.overlapping(&source));
            let within = known
                .chain(doubts)
                .filter_map(|span| spans::overlap(span, &source));
            missing.extend(within.map(|span| span.start + shift..span.end + shift));
        }
        spans::union(missing)
    }
}
