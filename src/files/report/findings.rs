//! All that a report says about one file.

use std::ops::Range;

use super::picture::Picture;
use super::{Collector, Overview, Tally};
use crate::detect::Kind;
use crate::files::audio::{Cuts, Reader, Samples, Spec};
use crate::files::marks::Marker;
use crate::inpaint::Method;
use crate::stream::{Outcome, Repair};

/// One gap in one channel, on the input's timeline.
pub(super) struct Row {
    pub record: Repair,
    /// Whether it was cut out instead of repaired.
    pub cut: bool,
    pub label: String,
    pub picture: Option<Picture>,
}

/// What became of a gap, in the classes that summaries count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Found,
    Repaired,
    QuickFill,
    Cut,
    Skipped,
}

impl Row {
    pub(super) fn span(&self) -> Range<i64> {
        self.record.gap.start.0..self.record.gap.end.0
    }

    pub(super) fn fate(&self) -> Fate {
        match self.record.outcome {
            _ if self.cut => Fate::Cut,
            Outcome::Found => Fate::Found,
            Outcome::Repaired | Outcome::Faded => Fate::Repaired,
            Outcome::Quick | Outcome::Failed => Fate::QuickFill,
            Outcome::Late
            | Outcome::Unchanged
            | Outcome::TooLong
            | Outcome::Ignored
            | Outcome::NothingFound
            | Outcome::OutsideAudio => Fate::Skipped,
        }
    }

    pub(super) fn outcome(&self) -> &'static str {
        if self.cut {
            "cut out"
        } else {
            self.record.outcome.name()
        }
    }
}

/// The gaps of a file that was read to its end.
pub struct Findings {
    /// What the user should know about the file.
    pub notices: Vec<String>,
    /// The method that was asked for, if gaps were repaired.
    pub method: Option<Method>,
    pub(super) spec: Spec,
    pub(super) frames: i64,
    /// By start and then by channel.
    pub(super) rows: Vec<Row>,
    /// Of the audio without the cuts.
    pub(super) overview: Option<Overview>,
    pub(super) cuts: Cuts,
}

impl Findings {
    /// What `collector` heard about the audio from `reader`.
    pub fn new(
        reader: &Reader,
        samples: &Samples,
        collector: &Collector,
        overview: Option<Overview>,
    ) -> Self {
        let row = |record| Row {
            picture: collector.take_picture(&record),
            record,
            cut: false,
            label: String::new(),
        };
        Self {
            notices: reader.notices(),
            method: None,
            spec: reader.spec(),
            frames: samples.frames() as i64,
            rows: collector.repairs().into_iter().map(row).collect(),
            overview,
            cuts: Cuts::default(),
        }
    }

    /// Lists the cuts, which were made from the gaps in `found`, and moves the other gaps back to
    /// where they were before the cuts.
    pub fn add_cuts(&mut self, cuts: Cuts, found: &[Repair]) {
        for Row { record, .. } in &mut self.rows {
            let start = cuts.to_input(record.gap.start.0);
            (record.gap.start.0, record.gap.end.0) =
                (start, start.max(cuts.to_input(record.gap.end.0 - 1) + 1));
        }
        for record in found
            .iter()
            .filter(|record| record.gap.origin.kind() == Some(Kind::Inserted))
        {
            let first = cuts
                .spans()
                .partition_point(|cut| cut.start < record.gap.start.0);
            for cut in cuts.spans()[first..]
                .iter()
                .take_while(|cut| cut.end <= record.gap.end.0)
            {
                let mut record = *record;
                (record.gap.start.0, record.gap.end.0) = (cut.start, cut.end);
                self.rows.push(Row {
                    record,
                    cut: true,
                    label: String::new(),
                    picture: None,
                });
            }
        }
        self.rows
            .sort_by_key(|row| (row.record.gap.start.0, row.record.channel()));
        self.cuts = cuts;
    }

    /// Gives each label to the gap that its mark led to: in each channel, the nearest.
    pub fn add_labels(&mut self, markers: &[Marker]) {
        for channel in 0..self.spec.channels {
            let mut rows: Vec<_> = self
                .rows
                .iter_mut()
                .filter(|row| row.record.channel() == channel)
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
                    (row.record.gap.start.0 - mark.gap.end.0)
                        .max(mark.gap.start.0 - row.record.gap.end.0)
                };
                let after = rows.partition_point(|row| row.record.gap.start.0 < mark.gap.start.0);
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

    /// The counts for a summary.
    pub fn tally(&self) -> Tally {
        Tally::new(&self.rows, self.spec.rate)
    }

    /// What there is to say about a gap beyond its outcome.
    pub(super) fn remark(&self, row: &Row) -> String {
        match (self.method, row.record.method) {
            _ if row.record.gap.origin.kind() == Some(Kind::Inserted) && !row.cut => {
                "nothing was lost here: the audio after it is late".into()
            }
            (Some(asked), Some(used)) if asked != used && asked != Method::Auto => {
                format!("{asked} found no intact channel to work from, and fell back to {used}")
            }
            _ => String::new(),
        }
    }
}
