//! Changes a file's timing, as found or as its marks order, and moves the marks along.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use lacuna::dsp::spans;
use lacuna::files::audio::{Cuts, Insertion, Samples};
use lacuna::files::marks::{Action, Marker};
use lacuna::stream::{
    self, Channels, Format, Gap, GapLog, Intent, Kind, Mark, Position, References, Repair,
    Retiming, Settings,
};

use super::render::Pass;

/// An insertion that is ordered within so many samples of a splice means that splice.
const SAME_PLACE: i64 = 512;

/// What is cut out and put in, and the marks for the audio that results.
pub struct Retimed {
    pub cuts: Cuts,
    pub marks: Vec<Mark>,
    /// The cuts that marks ordered.
    pub ordered: Vec<Range<Position>>,
}

/// Reads the input once ahead of the repair, for time that it lost or gained. With `only` given,
/// just where one of those marks points.
pub fn find(
    samples: &Samples,
    references: &References,
    only: Option<&[Marker]>,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Retiming>> {
    let log = Arc::new(GapLog::default());
    let pass = Pass {
        samples,
        lookahead_ms: None,
        // The audio on both sides must bear each one out, so doubtful gaps do no harm.
        settings: Settings {
            sensitivity: 1.0,
            ..Settings::default()
        },
        marks: Vec::new(),
        references: References::default(),
        observer: log.clone(),
        overview: None,
        progress,
    };
    pass.find()?;
    let gaps: Vec<_> = log.repairs().iter().map(|found| found.gap).collect();
    let format = Format::whole(samples.spec().rate, samples.spec().channels)?;
    let mut found = references.retimings(&gaps, stream::retimings(samples, format, &gaps)?);
    if let Some(markers) = only {
        let marked = spans::union(
            markers
                .iter()
                .map(|marker| widened(marker.mark.gap.span(), &marker.mark)),
        );
        found.retain(|one| first_overlap(&marked, &one.span).is_some());
    }
    Ok(found)
}

impl Retimed {
    /// What the `markers` order overrules what was `found` there.
    pub fn new(found: &[Retiming], markers: &[Marker]) -> Self {
        let ordering = |action| markers.iter().filter(move |marker| marker.action == action);
        let ordered =
            spans::union(ordering(Some(Action::Cut)).map(|marker| marker.mark.gap.span()));
        let mut rooms: Vec<_> = ordering(Some(Action::Insert))
            .map(|marker| Insertion {
                at: marker.mark.gap.start,
                samples: marker.mark.gap.samples(),
            })
            .collect();
        // Lists may have a row for each channel.
        rooms.sort();
        rooms.dedup();
        let overruled = spans::union(
            ordered.iter().cloned().chain(
                rooms
                    .iter()
                    .map(|room| room.at - SAME_PLACE..room.at + SAME_PLACE),
            ),
        );
        let found: Vec<_> = found
            .iter()
            .map(|one| (one.span.clone(), one.samples))
            .filter(|(span, _)| first_overlap(&overruled, span).is_none())
            .collect();
        // Each change is made in the middle of its span, and the rest of that is rebuilt.
        let surplus = found
            .iter()
            .map(|(span, samples)| span.start + samples / 2..span.end - (samples - samples / 2));
        let lacking = found.iter().map(|(span, samples)| Insertion {
            at: span.start + (span.end - span.start) / 2,
            samples: samples - (span.end - span.start),
        });
        let cuts = Cuts::new(surplus.chain(ordered.iter().cloned()), lacking.chain(rooms));

        let plain: Vec<_> = ordering(None).map(|marker| marker.mark).collect();
        let mut marks = marks_after(&cuts, &plain);
        marks.extend(
            found
                .iter()
                .filter(|(_, samples)| *samples > 0)
                .map(|(span, samples)| {
                    let start = cuts.to_output(span.start - 1) + 1;
                    Mark::exact(Channels::All, start..start + *samples)
                }),
        );
        marks.extend(cuts.inserted().map(|room| Mark::exact(Channels::All, room)));
        // A cut that leaves a click is smoothed.
        marks.extend(ordered.iter().map(|cut| {
            let join = cuts.to_output(cut.start);
            Mark {
                intent: Intent::Point { slack: 0 },
                ..Mark::exact(Channels::All, join..join)
            }
        }));
        Self {
            cuts,
            marks,
            ordered,
        }
    }
}

/// What the user should know of timing that stays wrong after these `repairs`.
pub fn notice(repairs: &[Repair], was_fixed: bool) -> Option<&'static str> {
    let has = |kind| {
        repairs
            .iter()
            .any(|repair| repair.gap.origin.kind() == Some(kind))
    };
    match was_fixed {
        false if has(Kind::Inserted) => {
            Some("inserted silence was filled, so later audio is late; --fix-timing cuts it out")
        }
        false if has(Kind::Splice) => Some(
            "splices were smoothed, but the time that they lost is still missing; --fix-timing restores it",
        ),
        true if has(Kind::Splice) => {
            Some("some splices were only smoothed, since it is uncertain how much time they lost")
        }
        true if has(Kind::Inserted) => {
            Some("some inserted silence was filled, since it is not in all channels or not certain")
        }
        _ => None,
    }
}

/// The marks on the output's timeline. One that meant no more than a cut is done with.
fn marks_after(cuts: &Cuts, marks: &[Mark]) -> Vec<Mark> {
    let meant_a_cut = |mark: &Mark| {
        let cut = first_overlap(cuts.spans(), &widened(mark.gap.span(), mark));
        cut.map(|cut| widened(cut.clone(), mark))
            .is_some_and(|cut| cut.start <= mark.gap.start && mark.gap.end <= cut.end)
    };
    let moved = |mark: &Mark| {
        let [start, end] = [mark.gap.start, mark.gap.end].map(|edge| cuts.to_output(edge));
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
fn widened(span: Range<Position>, mark: &Mark) -> Range<Position> {
    let slack = mark.intent.slack().unwrap_or(0) as i64;
    span.start - slack..span.end + slack
}

fn first_overlap<'a>(
    sorted: &'a [Range<Position>],
    span: &Range<Position>,
) -> Option<&'a Range<Position>> {
    sorted
        .get(sorted.partition_point(|other| other.end <= span.start))
        .filter(|other| other.start < span.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(span: Range<i64>) -> Mark {
        Mark::exact(Channels::All, span)
    }

    #[test]
    fn marks_move_with_the_audio_and_those_on_a_cut_are_dropped() {
        let cuts = Cuts::new([100..200, 900..950].map(|cut| exact(cut).gap.span()), []);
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
