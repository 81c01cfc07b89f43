//! Watches for runs of equal samples, and of samples no louder than dither.

use super::{Alarm, History, Levels};
use crate::detect::clip::{mean, peak};
use crate::detect::flat::{DITHER_PEAK, SHORTEST_DITHER, SHORTEST_HOLD, SHORTEST_ZEROS};
use crate::detect::{Kind, LSB};

/// A run this long gets a second look, with less asked of the audio before it.
const LONG_RUN: usize = 14;

#[derive(Default)]
pub struct Runs {
    previous: f32,
    /// How many samples in a row have equalled the one before.
    repeats: usize,
    /// How many samples in a row have been no louder than dither.
    hushed: usize,
    /// The count of samples when the latest alarm was raised.
    raised: usize,
    /// The latest negative and positive values to form a run: where clipping would be.
    rails: [f32; 2],
}

impl Runs {
    #[inline]
    pub fn push(&mut self, sample: f32, history: &History, levels: &Levels) -> Option<Alarm> {
        // Products instead of branches, which quiet audio would mispredict.
        self.repeats = (self.repeats + 1) * usize::from(sample == self.previous);
        self.hushed = (self.hushed + 1) * usize::from(sample.abs() <= DITHER_PEAK);
        self.previous = sample;
        let length = self.repeats + 1;
        if (SHORTEST_ZEROS..=LONG_RUN).contains(&length) || self.hushed == SHORTEST_DITHER {
            return self.look(history, levels);
        }
        None
    }

    #[cold]
    fn look(&mut self, history: &History, levels: &Levels) -> Option<Alarm> {
        let since_raised = history.count.wrapping_sub(self.raised);
        let length = self.repeats + 1;
        let alarm = if since_raised >= length && self.stops_signal(length, history) {
            Alarm::new(
                if self.previous == 0.0 {
                    Kind::Zeros
                } else {
                    Kind::Hold
                },
                length,
            )
        } else if self.hushed == SHORTEST_DITHER
            && since_raised >= self.hushed
            && levels.is_over_dither()
        {
            Alarm::new(Kind::Dither, self.hushed)
        } else {
            return None;
        };
        self.raised = history.count;
        Some(alarm)
    }

    /// Whether the current run has just become too long for the audio before it.
    fn stops_signal(&mut self, length: usize, history: &History) -> bool {
        let value = self.previous;
        let shortest = if value == 0.0 {
            SHORTEST_ZEROS
        } else {
            SHORTEST_HOLD
        };
        if length != shortest && length != LONG_RUN {
            return false;
        }
        let steps = history.steps::<32>(length - 1);
        let repeats = steps.iter().filter(|&&step| step == 0.0).count();
        let was_moving = if length == shortest {
            repeats <= 1 && mean(&steps) >= 8.0 * LSB
        } else {
            // Slow quantised signals move a single step at a time, and often not at all.
            let smallest = steps
                .iter()
                .filter(|&&step| step > 0.0)
                .fold(f32::MAX, |a, &b| a.min(b));
            repeats <= 4 || repeats <= 20 && peak(&steps) >= 3.5 * smallest
        };
        if !was_moving || value == 0.0 {
            return was_moving;
        }
        let rail = std::mem::replace(&mut self.rails[usize::from(value > 0.0)], value);
        rail != value || steps[0] > 2.0 * peak(&steps[1..])
    }
}
