//! What a caller asks for, and what it gets back.

use std::sync::Arc;

use crate::stream::{
    Error, Format, Intent, Mark, Observer, Outcome, Position, References, Repair, Settings,
};

/// What is done with the gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Rebuild them.
    Repair,
    /// Only list them.
    Find,
}

/// What to do with a recording.
#[derive(Clone)]
pub struct Request {
    /// Its shape, and whether it is seen whole.
    pub format: Format,
    /// How gaps are found and rebuilt.
    pub settings: Settings,
    /// In any order.
    pub marks: Vec<Mark>,
    /// Second recordings to fill from, aligned with this one.
    pub references: References,
    /// Whether gaps are repaired.
    pub task: Task,
    /// Hears about each gap.
    pub observer: Arc<dyn Observer>,
}

impl Request {
    /// Checks it, and sorts the marks by their start.
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        self.settings.check()?;
        if let Some(mark) = self.marks.iter().find(|mark| mark.gap.samples() < 0) {
            return Err(Error::Mark(mark.gap.start));
        }
        self.marks
            .sort_by_key(|mark| (mark.gap.start, mark.gap.end, mark.gap.channels));
        Ok(())
    }

    /// Reports the marks that have no sample before `end`, and drops them.
    pub(super) fn drop_marks_outside(&mut self, end: Position) {
        let is_outside = |mark: &mut Mark| {
            mark.gap.start >= end || (mark.gap.start.0 < 0 && mark.gap.end.0 <= 0)
        };
        for mark in self
            .marks
            .extract_if(.., is_outside)
            .filter(|mark| mark.intent != Intent::Ignore)
        {
            for channel in mark.gap.channels.among(self.format.channels()) {
                let gap = mark.gap.part(channel, mark.gap.span());
                self.observer
                    .gap(Repair::new(gap, Outcome::OutsideAudio), None);
            }
        }
    }
}

/// Samples that replace part of one channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    /// The channel, counted from 0.
    pub channel: usize,
    /// The position of the first sample.
    pub start: Position,
    /// The new samples, crossfades included.
    pub samples: Vec<f32>,
}
