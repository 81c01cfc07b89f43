//! Marks arranged so that the audio thread finds those of a block by binary search.

use std::hash::Hash;
use std::ops::Range;

use super::saved::Action;
use crate::stream::{Intent, Mark, Position};

/// Equal for marks that do the same in the same channels.
pub fn treatment(mark: &Mark) -> impl Copy + Ord + Hash + use<> {
    (
        mark.gap.channels,
        Action::of(mark.intent),
        mark.method.map(|method| method as usize),
        mark.texture.map(f32::to_bits),
    )
}

/// Marks in order of start.
#[derive(Default)]
pub(super) struct Schedule {
    marks: Vec<Mark>,
    /// For each mark, the latest end of any mark up to it.
    reach: Vec<Position>,
}

impl Schedule {
    /// Marks that overlap and do the same become one, so a pile of them costs the stream nothing.
    /// A point stands for the damage near its start, so it joins only its equals.
    pub fn new(mut marks: Vec<Mark>) -> Self {
        marks.sort_by_key(|mark| (treatment(mark), mark.gap.start));
        marks.dedup_by(|next, kept| {
            let joins = treatment(next) == treatment(kept)
                && match kept.intent {
                    Intent::Point { .. } => next.gap.start == kept.gap.start,
                    _ => next.gap.start < kept.gap.end,
                };
            if joins {
                kept.gap.end = kept.gap.end.max(next.gap.end);
            }
            joins
        });
        marks.sort_by_key(|mark| mark.gap.start);
        let reach = marks.iter().scan(Position(i64::MIN), |reach, mark| {
            *reach = mark.gap.end.max(*reach);
            Some(*reach)
        });
        let reach = reach.collect();
        Self { marks, reach }
    }

    /// The marks that start in `span`.
    pub fn starting_in(&self, span: Range<Position>) -> &[Mark] {
        &self.marks[self.count_before(span.start)..self.count_before(span.end)]
    }

    /// The marks that have a sample in `span`.
    pub fn overlapping(&self, span: Range<Position>) -> impl Iterator<Item = &Mark> {
        let started = &self.marks[..self.count_before(span.end)];
        let ended = self.reach.partition_point(|reach| *reach <= span.start);
        let candidates = started.iter().skip(ended);
        candidates.filter(move |mark| mark.gap.end > span.start)
    }

    fn count_before(&self, position: Position) -> usize {
        self.marks.partition_point(|mark| mark.gap.start < position)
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
            let start = Position(random.i64(-500..500));
            start..start + random.i64(1..longest)
        };
        let marks = (0..60).map(|index| Mark::exact(Channels::One(index % 16), span(200)));
        let schedule = Schedule::new(marks.collect());
        for _ in 0..200 {
            let block = span(50);
            let all = || schedule.marks.iter();
            let starting = all().filter(|mark| block.contains(&mark.gap.start));
            assert!(starting.eq(schedule.starting_in(block.clone())));
            let overlapping =
                all().filter(|mark| mark.gap.start < block.end && mark.gap.end > block.start);
            assert!(overlapping.eq(schedule.overlapping(block.clone())));
        }
    }

    #[test]
    fn only_marks_that_overlap_and_do_the_same_are_joined() {
        let mark = |span| Mark::exact(Channels::All, span);
        let textured = Mark {
            texture: Some(1.0),
            ..mark(50..60)
        };
        let pile = (0..100_000).map(|index| mark(index % 100..index % 100 + 20));
        let schedule = Schedule::new(pile.chain([textured, mark(119..130)]).collect());
        assert_eq!(schedule.marks, [mark(0..119), textured, mark(119..130)]);
    }
}
