//! Stretches of time that are taken out of a recording.

use std::ops::Range;

use crate::dsp::spans;

/// Spans of the input that the output lacks, and the mapping between the two timelines.
#[derive(Clone, Debug, Default)]
pub struct Cuts {
    spans: Vec<Range<i64>>,
    /// Where each cut falls in the output.
    joins: Vec<i64>,
}

impl Cuts {
    /// Cuts these spans of the input, which may overlap.
    pub fn new(spans: impl IntoIterator<Item = Range<i64>>) -> Self {
        let spans = spans::union(spans);
        let joins = spans.iter().scan(0, |removed, span| {
            *removed += span.end - span.start;
            Some(span.end - *removed)
        });
        Self {
            joins: joins.collect(),
            spans,
        }
    }

    /// The cuts on the input's timeline, sorted.
    pub fn spans(&self) -> &[Range<i64>] {
        &self.spans
    }

    /// Whether nothing is cut.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Where a position of the input lands. One inside a cut lands on its join.
    pub fn to_output(&self, position: i64) -> i64 {
        match self
            .spans
            .partition_point(|span| span.start < position)
            .checked_sub(1)
        {
            Some(last) => self.joins[last] + (position - self.spans[last].end).max(0),
            None => position,
        }
    }

    /// Where a sample of the output came from.
    pub fn to_input(&self, position: i64) -> i64 {
        match self
            .joins
            .partition_point(|&join| join <= position)
            .checked_sub(1)
        {
            Some(last) => self.spans[last].end + position - self.joins[last],
            None => position,
        }
    }

    /// Removes the cut frames from a block that starts at `start` in the input.
    pub(super) fn apply(&self, block: &mut Vec<u8>, start: i64, frame_bytes: usize) {
        let whole = start..start + (block.len() / frame_bytes) as i64;
        let first = self.spans.partition_point(|span| span.end <= start);
        let inside: Vec<_> = self.spans[first..]
            .iter()
            .map_while(|span| spans::overlap(span, &whole))
            .collect();
        let offset = |position: i64| (position - start) as usize * frame_bytes;
        for cut in inside.iter().rev() {
            block.drain(offset(cut.start)..offset(cut.end));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_mappings_agree_with_the_frames_that_are_kept() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let cuts = Cuts::new(
                (0..6)
                    .map(|_| (random.i64(0..250), random.i64(0..30)))
                    .map(|(start, length)| start..start + length),
            );
            let (input, mut output): (Vec<u8>, Vec<u8>) = ((0..250).collect(), Vec::new());
            for block in input.chunks(random.usize(1..100)) {
                let mut kept = block.to_vec();
                cuts.apply(&mut kept, block[0].into(), 1);
                output.extend(kept);
            }
            assert_eq!(cuts.to_output(250), output.len() as i64);
            for (position, origin) in (0..).zip(output) {
                assert_eq!(cuts.to_input(position), i64::from(origin));
                assert_eq!(cuts.to_output(origin.into()), position);
            }
        }
    }
}
