//! Decides which inserted silence to cut out, and moves marks and records past the cuts.

use std::ops::Range;

use lacuna::detect::Kind;
use lacuna::dsp::spans;
use lacuna::files::audio::Cuts;
use lacuna::stream::{Gap, Mark, Repair};

/// The silence that was inserted into every channel at once. With `only` given, just what one of
/// those marks points at.
pub fn cuts(records: &[Repair], channels: usize, only: Option<&[Mark]>) -> Cuts {
    let everything = 0..i64::MAX;
    let sound = (0..channels).flat_map(|channel| {
        let inserted = records.iter().filter(|record| {
            record.channel() == channel && record.gap.origin.kind() == Some(Kind::Inserted)
        });
        spans::complement(
            &spans::union(inserted.map(|record| record.gap.start.0..record.gap.end.0)),
            everything.clone(),
        )
    });
    let shared = spans::complement(&spans::union(sound), everything.clone());
    let marked = only.map(|marks| {
        spans::union(
            marks
                .iter()
                .map(|mark| widened(mark.gap.start.0..mark.gap.end.0, mark)),
        )
    });
    Cuts::new(shared.into_iter().filter(|cut| {
        marked
            .as_ref()
            .is_none_or(|marked| first_overlap(marked, cut).is_some())
    }))
}

/// The marks on the output's timeline. One that meant no more than a cut is done with.
pub fn marks_after(cuts: &Cuts, marks: &[Mark]) -> Vec<Mark> {
    let meant_a_cut = |mark: &Mark| {
        let cut = first_overlap(
            cuts.spans(),
            &widened(mark.gap.start.0..mark.gap.end.0, mark),
        );
        cut.map(|cut| widened(cut.clone(), mark))
            .is_some_and(|cut| cut.start <= mark.gap.start.0 && mark.gap.end.0 <= cut.end)
    };
    let moved = |mark: &Mark| {
        let [start, end] = [mark.gap.start, mark.gap.end].map(|edge| cuts.to_output(edge.0).into());
        Mark {
            gap: Gap {
                start,
                end,
                ..mark.gap
            },
            ..*mark
        }
    };
    marks
        .iter()
        .filter(|mark| !meant_a_cut(mark))
        .map(moved)
        .collect()
}

/// `span` with the slack that `mark` allows on each side.
fn widened(span: Range<i64>, mark: &Mark) -> Range<i64> {
    let slack = mark.intent.slack().unwrap_or(0) as i64;
    span.start - slack..span.end + slack
}

fn first_overlap<'a>(sorted: &'a [Range<i64>], span: &Range<i64>) -> Option<&'a Range<i64>> {
    sorted
        .get(sorted.partition_point(|other| other.end <= span.start))
        .filter(|other| other.start < span.end)
}

#[cfg(test)]
mod tests {
    use lacuna::stream::{Channels, Intent, Origin, Outcome};

    use super::*;

    fn found(channel: usize, span: Range<i64>, kind: Kind) -> Repair {
        let origin = Origin::Detected {
            kind,
            confidence: 1.0,
        };
        Repair::new(
            Gap {
                origin,
                ..Gap::marked(Channels::One(channel), span)
            },
            Outcome::Found,
        )
    }

    fn exact(span: Range<i64>) -> Mark {
        Mark::exact(Channels::All, span)
    }

    #[test]
    fn only_silence_inserted_into_all_channels_is_cut() {
        let records = [
            found(0, 100..200, Kind::Inserted),
            found(1, 101..203, Kind::Inserted),
            found(0, 500..600, Kind::Inserted),
            found(1, 500..600, Kind::Zeros),
            found(0, 900..950, Kind::Inserted),
            found(1, 900..950, Kind::Inserted),
        ];
        assert_eq!(cuts(&records, 2, None).spans(), [101..200, 900..950]);
        let marked = cuts(&records, 2, Some(&[exact(910..920)]));
        assert_eq!(marked.spans(), std::slice::from_ref(&(900..950)));
    }

    #[test]
    fn marks_move_with_the_audio_and_those_on_a_cut_are_dropped() {
        let cuts = Cuts::new([100..200, 900..950]);
        let rough = Mark {
            intent: Intent::Rough { slack: 10 },
            ..exact(895..955)
        };
        let marks = [
            exact(10..20),
            exact(100..200),
            exact(150..260),
            rough,
            exact(1000..1010),
        ];
        assert_eq!(
            marks_after(&cuts, &marks),
            [exact(10..20), exact(100..160), exact(850..860)]
        );
    }
}
