//! Marks arranged so that the audio thread finds those of a block by binary search.

use std::ops::Range;

use crate::stream::Mark;

/// Marks in order of start.
#[derive(Default)]
pub(super) struct Schedule {
    marks: Vec<Mark>,
    /// For each mark, the latest end of any mark up to it.
    reach: Vec<i64>,
}

impl Schedule {
    pub fn new(mut marks: Vec<Mark>) -> Self {
        marks.sort_by_key(|mark| mark.gap.start.0);
        let reach = marks.iter().scan(i64::MIN, |reach, mark| {
            *reach = mark.gap.end.0.max(*reach);
            Some(*reach)
        });
        let reach = reach.collect();
        Self { marks, reach }
    }

    /// The marks that start in `span`.
    pub fn starting_in(&self, span: Range<i64>) -> &[Mark] {
        &self.marks[self.count_before(span.start)..self.count_before(span.end)]
    }

    /// The marks that have a sample in `span`.
    pub fn overlapping(&self, span: Range<i64>) -> impl Iterator<Item = &Mark> {
        let started = &self.marks[..self.count_before(span.end)];
        let ended = self.reach.partition_point(|reach| *reach <= span.start);
        let candidates = started.iter().skip(ended);
        candidates.filter(move |mark| mark.gap.end.0 > span.start)
    }

    fn count_before(&self, position: i64) -> usize {
        self.marks
            .partition_point(|mark| mark.gap.start.0 < position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::Channels;

    #[test]
    fn searches_agree_with_a_plain_scan() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut span = |longest| {
            let start = random.i64(-500..500);
            start..start + random.i64(1..longest)
        };
        let marks = (0..60).map(|_| Mark::exact(Channels::All, span(200)));
        let schedule = Schedule::new(marks.collect());
        for _ in 0..200 {
            let block = span(50);
            let all = || schedule.marks.iter();
            let starting = all().filter(|mark| block.contains(&mark.gap.start.0));
            assert!(starting.eq(schedule.starting_in(block.clone())));
            let overlapping =
                all().filter(|mark| mark.gap.start.0 < block.end && mark.gap.end.0 > block.start);
            assert!(overlapping.eq(schedule.overlapping(block.clone())));
        }
    }
}
