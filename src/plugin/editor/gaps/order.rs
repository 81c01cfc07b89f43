//! Which rows the list shows, and in what order.

use std::ops::Range;

use super::Row;
use crate::dsp::SampleRate;

const ANY: Range<f32> = 0.0..f32::INFINITY;
/// Each choice's name, and the confidences in percent that it lets through.
pub const CONFIDENCES: [(&str, Range<f32>); 5] = [
    ("Any confidence", ANY),
    ("90% and more", 89.5..f32::INFINITY),
    ("70% and more", 69.5..f32::INFINITY),
    ("Under 90%", 0.0..89.5),
    ("Under 70%", 0.0..69.5),
];
/// The same for lengths, in milliseconds.
pub const LENGTHS: [(&str, Range<f32>); 5] = [
    ("Any length", ANY),
    ("Under 5 ms", 0.0..5.0),
    ("5 to 50 ms", 5.0..50.0),
    ("50 to 250 ms", 50.0..250.0),
    ("From 250 ms", 250.0..f32::INFINITY),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Column {
    #[default]
    Time,
    Channel,
    Length,
    Kind,
    Confidence,
    Repair,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Order {
    pub column: Column,
    pub descending: bool,
    /// The name of the only origin to show.
    pub kind: Option<&'static str>,
    /// A place in [`CONFIDENCES`].
    pub confidence: usize,
    /// A place in [`LENGTHS`].
    pub length: usize,
}

impl Order {
    /// The indices of the rows to show. Those that tie stay in order of time.
    pub fn arrange(self, rows: &[Row], rate: SampleRate) -> Vec<usize> {
        let passes = |&index: &usize| {
            let gap = rows[index].gap;
            self.kind.is_none_or(|kind| kind == gap.origin.name())
                && CONFIDENCES[self.confidence]
                    .1
                    .contains(&(100.0 * gap.origin.confidence()))
                && LENGTHS[self.length]
                    .1
                    .contains(&rate.ms(gap.samples() as usize))
        };
        let mut shown: Vec<_> = (0..rows.len()).filter(passes).collect();
        shown.sort_by(|&a, &b| {
            let (a, b) = if self.descending {
                (&rows[b], &rows[a])
            } else {
                (&rows[a], &rows[b])
            };
            match self.column {
                Column::Time => a.gap.start.cmp(&b.gap.start),
                Column::Channel => a.gap.channels.cmp(&b.gap.channels),
                Column::Length => a.gap.samples().cmp(&b.gap.samples()),
                Column::Kind => a.gap.origin.name().cmp(b.gap.origin.name()),
                Column::Confidence => a
                    .gap
                    .origin
                    .confidence()
                    .total_cmp(&b.gap.origin.confidence()),
                Column::Repair => a.state.cmp(&b.state),
            }
        });
        shown
    }
}
