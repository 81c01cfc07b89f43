//! All that a report says about one file.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use super::row::{Fate, Row};
use super::sound::{MAX_SOUND_BYTES, Sound};
use super::{Collector, Overview, Tally};
use crate::dsp::spans;
use crate::files::audio::{Cuts, Reader, Samples, Spec};
use crate::files::marks::Marker;
use crate::stream::{
    Channels, Gap, Kind, Method, Origin, Outcome, Position, Recording, References, Repair,
};

/// A second recording, as the user named it.
pub struct ReferenceFile {
    /// Its file.
    pub path: PathBuf,
    /// Whether it is another track of the same take, which needs no word if it is in step.
    pub is_track: bool,
}

/// The gaps of one audio track.
pub struct Findings {
    /// What the user should know about the file.
    pub notices: Vec<String>,
    /// The method that was asked for, if gaps were repaired.
    pub method: Option<Method>,
    /// Whether only marked places were looked at.
    pub marks_only: bool,
    /// Counted from 0, if the file has several.
    pub track: Option<usize>,
    pub(super) spec: Spec,
    pub(super) end: Position,
    /// By start and then by channel.
    pub(super) rows: Vec<Row>,
    /// Of the audio without the cuts.
    pub(super) overview: Option<Overview>,
    pub(super) cuts: Cuts,
    pub(super) reference_files: Vec<ReferenceFile>,
    pub(super) references: References,
}

impl Findings {
    /// What `collector` heard about the audio from `reader`.
    pub fn new(
        reader: &Reader,
        samples: &Samples,
        collector: &Collector,
        overview: Option<Overview>,
    ) -> Self {
        let row = |repair| Row {
            picture: collector.take_picture(&repair),
            ..Row::new(repair)
        };
        Self {
            notices: reader.notices(),
            method: None,
            marks_only: false,
            track: (reader.tracks() > 1).then(|| reader.target().track),
            spec: reader.spec(),
            end: samples.end(),
            rows: collector.repairs().into_iter().map(row).collect(),
            overview,
            cuts: Cuts::default(),
            reference_files: Vec::new(),
            references: References::default(),
        }
    }

    /// Lists the cuts, some of which were `ordered` by marks, and the restored time. Moves the gaps
    /// back to where they were in the input.
    pub fn add_cuts(&mut self, cuts: Cuts, ordered: &[Range<Position>]) {
        let rooms = spans::union(cuts.inserted());
        let joins: Vec<_> = ordered
            .iter()
            .map(|cut| cuts.to_output(cut.start))
            .collect();
        self.rows.retain(|row| {
            row.repair.outcome != Outcome::NothingFound
                || joins.binary_search(&row.span().start).is_err()
        });
        for row in &mut self.rows {
            let span = row.span();
            row.restored = spans::within(&rooms, span.clone())
                .map(|room| room.end - room.start)
                .sum();
            let start = cuts.to_input(span.start);
            (row.repair.gap.start, row.repair.gap.end) =
                (start, start.max(cuts.to_input(span.end - 1) + 1));
        }
        for cut in cuts.spans() {
            let origin = match spans::within(ordered, cut.clone()).next() {
                Some(_) => Origin::Marked,
                None => Origin::Detected {
                    kind: Kind::Inserted,
                    confidence: 1.0,
                },
            };
            self.rows.extend((0..self.spec.channels).map(|channel| {
                let gap = Gap {
                    origin,
                    ..Gap::marked(Channels::One(channel), cut.clone())
                };
                Row {
                    cut: true,
                    ..Row::new(Repair::new(gap, Outcome::Found))
                }
            }));
        }
        self.rows
            .sort_by_key(|row| (row.repair.gap.start, row.repair.channel()));
        self.cuts = cuts;
    }

    /// Gives each label to the gap that its mark led to: in each channel, the nearest.
    pub fn add_labels(&mut self, markers: &[Marker]) {
        for channel in 0..self.spec.channels {
            let mut rows: Vec<_> = self
                .rows
                .iter_mut()
                .filter(|row| row.repair.channel() == channel)
                .collect();
            for Marker { mark, label, .. } in markers {
                if label.is_empty()
                    || !mark
                        .gap
                        .channels
                        .among(self.spec.channels)
                        .contains(&channel)
                {
                    continue;
                }
                let slack = mark.intent.slack().unwrap_or(0) as i64;
                let distance = |row: &Row| {
                    (row.repair.gap.start - mark.gap.end).max(mark.gap.start - row.repair.gap.end)
                };
                let after = rows.partition_point(|row| row.repair.gap.start < mark.gap.start);
                let nearest = rows[after.saturating_sub(1)..]
                    .iter_mut()
                    .take(2)
                    .min_by_key(|row| distance(row));
                if let Some(row) = nearest.filter(|row| distance(row) <= slack) {
                    row.label += if row.label.is_empty() { "" } else { "; " };
                    row.label += label;
                }
            }
        }
    }

    /// Keeps the audio around each repair, of the `input` and of the `output`, for a page to play.
    pub fn add_sounds(&mut self, input: &Samples, output: &Samples) -> io::Result<()> {
        let mut bytes = 0;
        for row in &mut self.rows {
            if bytes < MAX_SOUND_BYTES && !matches!(row.fate(), Fate::Left | Fate::Skipped) {
                let span = row.span();
                let moved = self.cuts.to_output(span.start - 1) + 1..self.cuts.to_output(span.end);
                bytes += row
                    .sound
                    .insert(Sound::new(
                        [(input, span), (output, moved)],
                        row.repair.channel(),
                    )?)
                    .bytes();
            }
        }
        Ok(())
    }

    /// The counts for a summary.
    pub fn tally(&self) -> Tally {
        Tally::new(&self.rows, self.spec.rate, self.marks_only)
    }

    /// What there is to say about a gap beyond its outcome.
    pub(super) fn remark(&self, row: &Row) -> String {
        match (self.method, row.repair.method) {
            _ if row.restored > 0 => format!("{} missing samples were put back", row.restored),
            _ if row.repair.gap.origin.kind() == Some(Kind::Splice) => {
                "the join was smoothed; the time that it lost is still missing".into()
            }
            _ if row.repair.gap.origin.kind() == Some(Kind::Inserted) && !row.cut => {
                "nothing was lost here: the audio after it is late".into()
            }
            (Some(asked), Some(used)) if asked != used && asked != Method::Auto => {
                format!("{asked} needs a shorter gap or an intact channel, and fell back to {used}")
            }
            _ => String::new(),
        }
    }
}
