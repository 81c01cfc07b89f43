//! What a report says about where fills came from.

use super::row::{Fate, Row};
use super::{Findings, ReferenceFile};
use crate::files::marks::clock;
use crate::files::name_of;
use crate::stream::{Alignment, Outcome, References, Source};

impl Findings {
    /// Names the `references`, in their order, and says for each whether and how it matched.
    pub fn add_references(&mut self, files: Vec<ReferenceFile>, references: &References) {
        let is_filled = |row: &Row| matches!(row.fate(), Fate::Repaired | Fate::Faded);
        for (number, (second, alignment)) in files.iter().zip(references.alignments()).enumerate() {
            let is_idle = self.rows.iter().any(is_filled)
                && !self
                    .rows
                    .iter()
                    .any(|row| row.repair.source == Source::Reference(number));
            let idle = if is_idle {
                "; no gap was filled from it"
            } else {
                ""
            };
            let name = name_of(&second.path);
            match alignment {
                None => self.notices.push(format!(
                    "{name} does not match this recording, and was not used"
                )),
                Some(found) if second.is_track && found.offset_seconds == 0.0 => {}
                Some(found) => self
                    .notices
                    .push(format!("{name} {}{idle}", summary(found))),
            }
        }
        (self.reference_files, self.references) = (files, references.clone());
    }

    /// What a gap was filled from, unless that is its own surroundings.
    pub(super) fn source(&self, row: &Row) -> String {
        match row.repair.source {
            _ if row.repair.outcome > Outcome::Faded => String::new(),
            Source::Context => String::new(),
            Source::Channels(bits) => {
                let numbers = (0..u64::BITS).filter(|bit| bits >> bit & 1 == 1);
                format!(
                    "channel {}",
                    Vec::from_iter(numbers.map(|bit| (bit + 1).to_string())).join(" + ")
                )
            }
            Source::Passage(start) => format!(
                "the passage at {}",
                clock(self.cuts.to_input(start), self.spec.rate, 3)
            ),
            Source::Texture => "the texture around it".into(),
            Source::RoomTone => "room tone".into(),
            Source::Reference(number) => self
                .reference_files
                .get(number)
                .map(|second| name_of(&second.path))
                .unwrap_or_default(),
        }
    }

    /// The offset in seconds and the drift in ppm of the reference that filled a gap.
    pub(super) fn reference_timing(&self, row: &Row) -> Option<(f64, f64)> {
        let Source::Reference(number) = row.repair.source else {
            return None;
        };
        let position = self.cuts.to_output(row.repair.gap.start);
        let drift = self
            .references
            .alignments()
            .get(number)?
            .as_ref()?
            .drift_ppm;
        Some((self.references.offset_seconds(number, position)?, drift))
    }
}

fn summary(found: &Alignment) -> String {
    let jumps = match found.jumps.len() {
        0 => String::new(),
        1 => ", 1 jump".into(),
        count => format!(", {count} jumps"),
    };
    format!(
        "matches {:.0}% of this recording: offset {:+.4} s, drift {:+.1} ppm{jumps}",
        100.0 * found.cover,
        found.offset_seconds,
        found.drift_ppm
    )
}
