//! Fades between the input and a repair, and from one piece of a repair to the next.

use std::f32::consts::PI;
use std::ops::Range;

/// A gap, and the good samples on each side over which the output changes to and from its repair.
#[derive(Clone, Debug)]
pub struct Fade {
    pub gap: Range<i64>,
    pub lead: i64,
    pub tail: i64,
}

impl Fade {
    /// The repair's share of the output at `position`.
    fn weight(&self, position: i64) -> f32 {
        if position < self.gap.start {
            rise(position - (self.gap.start - self.lead), self.lead)
        } else if position < self.gap.end {
            1.0
        } else {
            rise(self.gap.end + self.tail - 1 - position, self.tail)
        }
    }

    /// The samples that it changes.
    pub fn reach(&self) -> Range<i64> {
        self.gap.start - self.lead..self.gap.end.saturating_add(self.tail)
    }
}

/// Step `index` of a raised cosine that takes `len` samples between 0 and 1. The gains of the two
/// sides add up to one, which keeps the level of signals that are nearly the same.
fn rise(index: i64, len: i64) -> f32 {
    0.5 - 0.5 * (PI * (index + 1) as f32 / (len + 1) as f32).cos()
}

fn blend(from: f32, to: f32, weight: f32) -> f32 {
    if weight < 1.0 && from.is_finite() {
        (1.0 - weight) * from + weight * to
    } else {
        to
    }
}

/// Turns `samples`, the input from `start` on, into the output, given the `fill` for the same span.
pub fn apply(samples: &mut [f32], fill: &[f32], start: i64, fades: &[Fade]) {
    let end = start + samples.len() as i64;
    let nearby: Vec<&Fade> = fades
        .iter()
        .filter(|fade| fade.reach().start < end && start < fade.reach().end)
        .collect();
    for ((position, sample), &rebuilt) in (start..).zip(samples).zip(fill) {
        let covering = nearby
            .iter()
            .filter(|fade| fade.reach().contains(&position));
        let weight = covering
            .map(|fade| fade.weight(position))
            .fold(0.0, f32::max);
        *sample = blend(*sample, rebuilt, weight);
    }
}

/// Makes `samples` begin like `earlier` and fade to their own values over its length.
pub fn take_over(samples: &mut [f32], earlier: &[f32]) {
    for ((index, sample), &earlier_sample) in (0..).zip(samples).zip(earlier) {
        *sample = blend(earlier_sample, *sample, rise(index, earlier.len() as i64));
    }
}
