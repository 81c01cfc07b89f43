//! One line of a report.

use std::ops::Range;

use super::picture::Picture;
use super::sound::Sound;
use crate::stream::{Outcome, Position, Repair};

/// One gap in one channel, on the input's timeline.
pub(super) struct Row {
    pub repair: Repair,
    /// Whether it was cut out instead of repaired.
    pub cut: bool,
    /// How many samples were put back here.
    pub restored: i64,
    pub label: String,
    pub picture: Option<Picture>,
    pub sound: Option<Sound>,
}

/// What became of a gap, in the classes that summaries count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Found,
    Repaired,
    Faded,
    QuickFill,
    Cut,
    Restored,
    Left,
    Skipped,
}

impl Row {
    pub(super) fn new(repair: Repair) -> Self {
        Self {
            repair,
            cut: false,
            restored: 0,
            label: String::new(),
            picture: None,
            sound: None,
        }
    }

    pub(super) fn span(&self) -> Range<Position> {
        self.repair.gap.span()
    }

    pub(super) fn fate(&self) -> Fate {
        match self.repair.outcome {
            _ if self.cut => Fate::Cut,
            _ if self.restored > 0 => Fate::Restored,
            Outcome::Found => Fate::Found,
            Outcome::Repaired => Fate::Repaired,
            Outcome::Faded => Fate::Faded,
            Outcome::Quick | Outcome::Failed => Fate::QuickFill,
            Outcome::Late | Outcome::Unchanged | Outcome::TooLong | Outcome::Ignored => Fate::Left,
            Outcome::NothingFound | Outcome::OutsideAudio => Fate::Skipped,
        }
    }

    pub(super) fn outcome(&self) -> &'static str {
        if self.cut {
            "cut out"
        } else {
            self.repair.outcome.name()
        }
    }
}
