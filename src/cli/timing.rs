//! Decides which inserted silence to cut out, and moves marks and records past the cuts.

use std::ops::Range;

use lacuna::detect::Kind;
use lacuna::dsp::spans;
use lacuna::files::audio::Cuts;
use lacuna::stream::{Intent, Mark, Record};

/// The silence that was inserted into every channel at once. With `only` given, just what one of
/// those marks points at.
pub fn cuts(records: &[Record], channels: usize, only: Option<&[Mark]>) -> Cuts {
    let everything = 0..i64::MAX;
    let sound = (0..channels).flat_map(|channel| {
        let inserted = records
            .iter()
            .filter(|record| record.channel == channel && record.kind == Kind::Inserted);
        spans::complement(
            &spans::union(inserted.map(|record| record.start..record.end)),
            everything.clone(),
        )
    });
    let shared = spans::complement(&spans::union(sound), everything.clone());
    let marked = only
        .map(|marks| spans::union(marks.iter().map(|mark| widened(mark.start..mark.end, mark))));
    Cuts::new(shared.into_iter().filter(|cut| {
        marked
            .as_ref()
            .is_none_or(|marked| first_overlap(marked, cut).is_some())
    }))
}

/// The marks on the output's timeline. One that meant no more than a cut is done with.
pub fn marks_after(cuts: &Cuts, marks: &[Mark]) -> Vec<Mark> {
    let meant_a_cut = |mark: &Mark| {
        let cut = first_overlap(cuts.spans(), &widened(mark.start..mark.end, mark));
        cut.map(|cut| widened(cut.clone(), mark))
            .is_some_and(|cut| cut.start <= mark.start && mark.end <= cut.end)
    };
    let moved = |mark: &Mark| Mark {
        start: cuts.to_output(mark.start),
        end: cuts.to_output(mark.end),
        ..*mark
    };
    marks
        .iter()
        .filter(|mark| !meant_a_cut(mark))
        .map(moved)
        .collect()
}

/// `span` with the slack that `mark` allows on each side.
fn widened(span: Range<i64>, mark: &Mark) -> Range<i64> {
    match mark.intent {
        Intent::Rough { slack } | Intent::Point { slack } => {
            span.start - slack as i64..span.end + slack as i64
        }
        Intent::Exact | Intent::Ignore => span,
    }
}

fn first_overlap<'a>(sorted: &'a [Range<i64>], span: &Range<i64>) -> Option<&'a Range<i64>> {
    sorted
        .get(sorted.partition_point(|other| other.end <= span.start))
        .filter(|other| other.start < span.end)
}
