//! Marks that came too late for playback, kept for the next pass.
//!
//! A host that aligns automation with the output sends a mark as its damage leaves the plugin.
//! Playback cannot wait for that repair, so it uses the marks of the pass before. A mark that does
//! not come again is forgotten. Only [`Remembered::new`] allocates.

use std::ops::Range;

use crate::stream::Channels;

/// Marks beyond this many are repaired in bounces only. Inserting one moves at most 256 kB.
const CAPACITY: usize = 8192;

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: i64,
    channels: Channels,
    /// Whether it has come in this pass.
    confirmed: bool,
}

#[derive(Debug)]
pub(super) struct Remembered {
    /// In order of start.
    entries: Vec<Entry>,
    /// The output that has been played but whose marks may still come.
    unjudged: Range<i64>,
}

impl Remembered {
    pub fn new() -> Self {
        Self {
            entries: Vec::with_capacity(CAPACITY),
            unjudged: 0..0,
        }
    }

    /// The start and channels of each mark that starts in `span`.
    pub fn starting_in(&self, span: Range<i64>) -> impl Iterator<Item = (i64, Channels)> {
        let entries = self.entries[self.indices(span)].iter();
        entries.map(|entry| (entry.start, entry.channels))
    }

    /// Notes where the output is, and forgets the marks that it has left `tolerance` samples
    /// behind without their coming again.
    pub fn follow(&mut self, output: i64, tolerance: i64) {
        if output.abs_diff(self.unjudged.end) > tolerance as u64 {
            self.judge(self.unjudged.end);
            self.unjudged.start = output;
        }
        self.unjudged.end = output;
        self.judge(output - tolerance);
    }

    /// The output has played this many more samples.
    pub fn advance(&mut self, samples: usize) {
        self.unjudged.end += samples as i64;
    }

    /// Notes a mark, and returns whether it was known to within `tolerance` samples.
    pub fn note(&mut self, start: i64, channels: Channels, tolerance: i64) -> bool {
        let known = self
            .indices(start - tolerance..start + tolerance + 1)
            .filter(|&index| self.entries[index].channels == channels)
            .filter(|&index| !self.entries[index].confirmed || self.entries[index].start == start)
            .min_by_key(|&index| self.entries[index].start.abs_diff(start));
        if let Some(index) = known {
            self.entries.remove(index);
        }
        if self.entries.len() < CAPACITY {
            let entry = Entry {
                start,
                channels,
                confirmed: true,
            };
            self.entries.insert(self.indices(start..start).start, entry);
        }
        known.is_some()
    }

    fn judge(&mut self, until: i64) {
        let until = until.max(self.unjudged.start);
        let due = self.indices(self.unjudged.start..until);
        let missed = |entry: &mut Entry| !std::mem::take(&mut entry.confirmed);
        self.entries.extract_if(due, missed).for_each(drop);
        self.unjudged.start = until;
    }

    fn indices(&self, span: Range<i64>) -> Range<usize> {
        let index = |at| self.entries.partition_point(|entry| entry.start < at);
        index(span.start)..index(span.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `span` with these marks, and returns the starts that are remembered afterwards.
    fn pass(remembered: &mut Remembered, span: Range<i64>, marks: &[i64]) -> Vec<i64> {
        for position in span {
            remembered.follow(position, 10);
            remembered.advance(1);
            if marks.contains(&position) {
                remembered.note(position, Channels::All, 10);
            }
        }
        let all = remembered.starting_in(0..10_000);
        all.map(|(start, _)| start).collect()
    }

    #[test]
    fn a_mark_lasts_until_a_pass_goes_by_without_it() {
        let remembered = &mut Remembered::new();
        assert_eq!(
            pass(remembered, 0..900, &[100, 105, 500, 800]),
            [100, 105, 500, 800]
        );
        assert_eq!(pass(remembered, 0..600, &[100, 507]), [100, 507, 800]);
        assert_eq!(pass(remembered, 200..900, &[]), [100]);
    }
}
