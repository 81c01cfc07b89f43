//! Draws samples as a line.

use std::ops::Range;

use egui::{Color32, Painter, Rangef, Stroke, pos2};

use crate::plugin::editor::view::Axis;
use crate::stream::Position;

/// Samples on the timeline, and the level that reaches the top of their pane.
pub struct Waveform<'a> {
    pub start: Position,
    pub samples: &'a [f32],
    pub full_scale: f32,
}

impl Waveform<'_> {
    /// Draws the part in `span`. Where samples outnumber points, the line visits their extremes.
    pub fn paint(
        &self,
        painter: &Painter,
        axis: Axis,
        heights: Rangef,
        span: Range<Position>,
        colour: Color32,
    ) {
        let index = |position: Position| {
            (position - self.start).clamp(0, self.samples.len() as i64) as usize
        };
        let first = index(span.start.max(axis.view.span().start - 1));
        let end = index(span.end.min(axis.view.span().end + 2)).max(first);
        let group = axis.samples_per_point().max(1.0) as usize;
        let point = |index: usize| {
            let level = (drawable(self.samples[index]) / self.full_scale).clamp(-1.0, 1.0);
            pos2(
                axis.x(self.start + index as i64),
                heights.center() - level * heights.span() / 2.0,
            )
        };
        let mut indices = vec![first];
        for from in (first..end).step_by(group) {
            let (mut lowest, mut highest) = (from, from);
            for index in from..end.min(from + group) {
                if self.samples[index] < self.samples[lowest] {
                    lowest = index;
                } else if self.samples[index] > self.samples[highest] {
                    highest = index;
                }
            }
            indices.extend([lowest.min(highest), lowest.max(highest)]);
        }
        if end - first >= 2 {
            indices.push(end - 1);
            indices.dedup();
            painter.line(
                indices.into_iter().map(point).collect(),
                Stroke::new(1.1, colour),
            );
        }
    }
}

/// Damage may be NaN, infinite or too large to square.
pub fn drawable(sample: f32) -> f32 {
    if sample.is_finite() {
        sample.clamp(-1e6, 1e6)
    } else {
        0.0
    }
}
