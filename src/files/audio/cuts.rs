//! Changes of timing: stretches that are taken out of a recording, and room that is made in it.

use std::ops::Range;

use crate::dsp::spans;
use crate::stream::Position;

/// Room for samples that a recording lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Insertion {
    /// The sample of the input that follows the room.
    pub at: Position,
    /// Its length.
    pub samples: i64,
}

/// A cut, whose output is empty, or an insertion, whose input is.
#[derive(Clone, Debug)]
struct Change {
    input: Range<Position>,
    output: Range<Position>,
}

/// What the output lacks of the input and has beyond it, and the mapping between their timelines.
#[derive(Clone, Debug, Default)]
pub struct Cuts {
    spans: Vec<Range<Position>>,
    changes: Vec<Change>,
}

impl Cuts {
    /// Cuts these `spans` of the input, which may overlap, and makes room for the `insertions`.
    /// One inside a cut lands on its join.
    pub fn new(
        spans: impl IntoIterator<Item = Range<Position>>,
        insertions: impl IntoIterator<Item = Insertion>,
    ) -> Self {
        let spans = spans::union(spans);
        let rooms = insertions
            .into_iter()
            .filter(|room| room.samples > 0)
            .map(|room| {
                let cut = spans::within(&spans, room.at..Position::END).next();
                let at = cut
                    .filter(|cut| cut.start == room.at)
                    .map_or(room.at, |cut| cut.end);
                (at..at, room.samples)
            });
        let mut changes: Vec<_> = spans
            .iter()
            .map(|cut| (cut.clone(), 0))
            .chain(rooms)
            .collect();
        changes.sort_by_key(|(input, _)| input.start);
        let changes = changes.into_iter().scan(0, |shift, (input, samples)| {
            let start = input.start + *shift;
            *shift = start + samples - input.end;
            Some(Change {
                input,
                output: start..start + samples,
            })
        });
        Self {
            changes: changes.collect(),
            spans,
        }
    }

    /// The cuts on the input's timeline, sorted.
    pub fn spans(&self) -> &[Range<Position>] {
        &self.spans
    }

    /// The room that was made, on the output's timeline, sorted.
    pub fn inserted(&self) -> impl Iterator<Item = Range<Position>> {
        self.changes
            .iter()
            .map(|change| change.output.clone())
            .filter(|room| !room.is_empty())
    }

    /// Whether the timing stays as it is.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Where a position of the input lands. One inside a cut lands on its join.
    pub fn to_output(&self, position: Position) -> Position {
        let passed = self
            .changes
            .partition_point(|change| change.input.start <= position);
        self.changes[..passed].last().map_or(position, |change| {
            change.output.end + (position - change.input.end).max(0)
        })
    }

    /// Where a sample of the output came from. An inserted one gives the sample that follows.
    pub fn to_input(&self, position: Position) -> Position {
        let passed = self
            .changes
            .partition_point(|change| change.output.start <= position);
        self.changes[..passed].last().map_or(position, |change| {
            change.input.end + (position - change.output.end).max(0)
        })
    }

    /// The parts of a stretch of the output that are unbroken stretches of the input.
    pub(super) fn kept(&self, output: Range<Position>) -> impl Iterator<Item = Range<Position>> {
        let first = self
            .changes
            .partition_point(|change| change.output.end <= output.start);
        let changes = self.changes[first..]
            .iter()
            .map(|change| &change.output)
            .take_while(move |change| change.start < output.end);
        let starts = [output.start]
            .into_iter()
            .chain(changes.clone().map(|change| change.end));
        let ends = changes.map(|change| change.start).chain([output.end]);
        starts
            .zip(ends)
            .map(|(start, end)| start..end)
            .filter(|part| !part.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mappings_agree_with_editing_sample_by_sample() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut draw = || (Position(random.i64(0..250)), random.i64(0..30));
            let spans = [(); 5].map(|()| draw()).map(|(at, length)| at..at + length);
            let rooms = [(); 5]
                .map(|()| draw())
                .map(|(at, samples)| Insertion { at, samples });
            let mut expected = Vec::new();
            for position in (0..300).map(Position) {
                for room in rooms.iter().filter(|room| room.at == position) {
                    expected.extend(vec![None; room.samples as usize]);
                }
                if !spans.iter().any(|cut| cut.contains(&position)) {
                    expected.push(Some(position));
                }
            }
            let cuts = Cuts::new(spans, rooms);
            assert_eq!(cuts.to_output(Position(300)).0, expected.len() as i64);
            let (length, step) = (expected.len() as i64, random.i64(1..100));
            let mut output = vec![None; expected.len()];
            for start in (0..length).step_by(step as usize) {
                for part in cuts.kept(Position(start)..Position(length.min(start + step))) {
                    for offset in 0..part.end - part.start {
                        let (position, origin) =
                            (part.start + offset, cuts.to_input(part.start) + offset);
                        assert_eq!(cuts.to_output(origin), position);
                        output[position.0 as usize] = Some(origin);
                    }
                }
            }
            assert_eq!(output, expected);
            assert!(
                cuts.inserted()
                    .flat_map(|room| room.start.0..room.end.0)
                    .eq((0..length).filter(|&at| expected[at as usize].is_none()))
            );
        }
    }
}
