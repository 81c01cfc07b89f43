//! Changes of timing: stretches that are taken out of a recording, and room that is made in it.

use std::ops::Range;

use crate::dsp::spans;

/// Room for samples that a recording lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Insertion {
    /// The sample of the input that follows the room.
    pub at: i64,
    /// Its length.
    pub samples: i64,
}

/// A cut, whose output is empty, or an insertion, whose input is.
#[derive(Clone, Debug)]
struct Edit {
    input: Range<i64>,
    output: Range<i64>,
}

/// What the output lacks of the input and has beyond it, and the mapping between their timelines.
#[derive(Clone, Debug, Default)]
pub struct Cuts {
    spans: Vec<Range<i64>>,
    edits: Vec<Edit>,
}

impl Cuts {
    /// Cuts these spans of the input, which may overlap.
    pub fn new(spans: impl IntoIterator<Item = Range<i64>>) -> Self {
        Self::with_insertions(spans, [])
    }

    /// Makes room as well. An insertion inside a cut lands on its join.
    pub fn with_insertions(
        spans: impl IntoIterator<Item = Range<i64>>,
        insertions: impl IntoIterator<Item = Insertion>,
    ) -> Self {
        let spans = spans::union(spans);
        let rooms = insertions
            .into_iter()
            .filter(|room| room.samples > 0)
            .map(|room| {
                let cut = spans::within(&spans, room.at..i64::MAX).next();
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
        let edits = changes.into_iter().scan(0, |shift, (input, samples)| {
            let start = input.start + *shift;
            *shift = start + samples - input.end;
            Some(Edit {
                input,
                output: start..start + samples,
            })
        });
        Self {
            edits: edits.collect(),
            spans,
        }
    }

    /// The cuts on the input's timeline, sorted.
    pub fn spans(&self) -> &[Range<i64>] {
        &self.spans
    }

    /// The room that was made, on the output's timeline, sorted.
    pub fn inserted(&self) -> impl Iterator<Item = Range<i64>> {
        self.edits
            .iter()
            .map(|edit| edit.output.clone())
            .filter(|room| !room.is_empty())
    }

    /// Whether the timing stays as it is.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Where a position of the input lands. One inside a cut lands on its join.
    pub fn to_output(&self, position: i64) -> i64 {
        let passed = self
            .edits
            .partition_point(|edit| edit.input.start <= position);
        self.edits[..passed].last().map_or(position, |edit| {
            edit.output.end + (position - edit.input.end).max(0)
        })
    }

    /// Where a sample of the output came from. An inserted one gives the sample that follows.
    pub fn to_input(&self, position: i64) -> i64 {
        let passed = self
            .edits
            .partition_point(|edit| edit.output.start <= position);
        self.edits[..passed].last().map_or(position, |edit| {
            edit.input.end + (position - edit.output.end).max(0)
        })
    }

    /// The parts of a stretch of the output that are unbroken stretches of the input.
    pub(super) fn kept(&self, output: Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let first = self
            .edits
            .partition_point(|edit| edit.output.end <= output.start);
        let edits = self.edits[first..]
            .iter()
            .map(|edit| &edit.output)
            .take_while(move |edit| edit.start < output.end);
        let starts = [output.start]
            .into_iter()
            .chain(edits.clone().map(|edit| edit.end));
        let ends = edits.map(|edit| edit.start).chain([output.end]);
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
            let mut draw = || (random.i64(0..250), random.i64(0..30));
            let spans = [(); 5].map(|()| draw()).map(|(at, length)| at..at + length);
            let rooms = [(); 5]
                .map(|()| draw())
                .map(|(at, samples)| Insertion { at, samples });
            let mut expected = Vec::new();
            for position in 0..300 {
                for room in rooms.iter().filter(|room| room.at == position) {
                    expected.extend(vec![None; room.samples as usize]);
                }
                if !spans.iter().any(|cut| cut.contains(&position)) {
                    expected.push(Some(position));
                }
            }
            let cuts = Cuts::with_insertions(spans, rooms);
            assert_eq!(cuts.to_output(300), expected.len() as i64);
            let (length, step) = (expected.len() as i64, random.i64(1..100));
            let mut output = vec![None; expected.len()];
            for start in (0..length).step_by(step as usize) {
                for part in cuts.kept(start..length.min(start + step)) {
                    for (position, origin) in part.clone().zip(cuts.to_input(part.start)..) {
                        assert_eq!(cuts.to_output(origin), position);
                        output[position as usize] = Some(origin);
                    }
                }
            }
            assert_eq!(output, expected);
            assert!(
                cuts.inserted()
                    .flatten()
                    .eq((0..length).filter(|&at| expected[at as usize].is_none()))
            );
        }
    }
}
