//! Rebuilt samples, and how they are faded with the input and with each other.

use std::ops::Range;

use crate::dsp::spans;
use crate::dsp::window::rise;
use crate::inpaint::Provenance;
use crate::stream::{Position, Source};

/// A gap, and the good samples on each side over which the output changes to and from its repair.
#[derive(Clone, Debug)]
pub struct Fade {
    pub gap: Range<Position>,
    pub lead: i64,
    pub tail: i64,
}

impl Fade {
    /// The samples that it changes.
    pub fn reach(&self) -> Range<Position> {
        self.gap.start - self.lead..self.gap.end + self.tail
    }

    /// The repair's share of the output at `position`, in 255ths.
    pub fn weight(&self, position: Position) -> u8 {
        let share = if position < self.gap.start {
            rise((position - self.reach().start) as usize, self.lead as usize)
        } else if position < self.gap.end {
            return u8::MAX;
        } else {
            rise(
                (self.reach().end - position - 1) as usize,
                self.tail as usize,
            )
        };
        ((255.0 * share).round() as u8).max(1)
    }
}

/// Rebuilt samples of one channel. They replace whatever earlier fills put there.
#[derive(Clone)]
pub struct Fill {
    pub channel: usize,
    pub start: Position,
    /// The samples before this are the input's own, so it is in time until this one is played.
    pub due: Position,
    pub samples: Vec<f32>,
    /// Their shares of the output, and then zeros as far as an earlier fill is withdrawn. The
    /// fade is left to whoever plays them, as its input may not have arrived yet.
    pub weights: Vec<u8>,
    /// `None` unless a method made them.
    pub provenance: Option<Provenance>,
    /// What was put where that method only let the sound die away.
    pub hole: Option<Source>,
}

impl Fill {
    pub fn span(&self) -> Range<Position> {
        self.start.span(&(0..self.samples.len()))
    }

    /// Its span, and what it withdraws.
    pub fn reach(&self) -> Range<Position> {
        self.start.span(&(0..self.weights.len()))
    }

    pub fn slice(&self, span: &Range<Position>) -> &[f32] {
        &self.samples[self.start.indices(span)]
    }

    /// The sample and its weight at each position of a `span` within its reach.
    pub fn cells(&self, span: &Range<Position>) -> impl Iterator<Item = (f32, u8)> {
        let cell = |index| {
            (
                self.samples.get(index).copied().unwrap_or(0.0),
                self.weights[index],
            )
        };
        self.start.indices(span).map(cell)
    }

    /// Writes its part of the `output` for the `input` that begins at `start`.
    pub fn mix_into(&self, output: &mut [f32], input: &[f32], start: Position) {
        if let Some(shared) = spans::overlap(&self.reach(), &start.span(&(0..input.len()))) {
            for (index, (sample, weight)) in start.indices(&shared).zip(self.cells(&shared)) {
                output[index] = blend(input[index], sample, weight);
            }
        }
    }

    /// Makes it begin like `earlier` and fade to its own samples over that length.
    pub fn take_over(&mut self, earlier: &[f32]) {
        for ((index, sample), &from) in (0..).zip(&mut self.samples).zip(earlier) {
            *sample = from + rise(index, earlier.len()) * (*sample - from);
        }
    }

    /// Makes it silent before `span`, and fade in over it.
    pub fn enter_late(&mut self, span: Range<Position>) {
        for (index, weight) in
            (self.start - span.start..span.end - span.start).zip(&mut self.weights)
        {
            let share = usize::try_from(index)
                .map_or(0.0, |index| rise(index, (span.end - span.start) as usize));
            *weight = (f32::from(*weight) * share) as u8;
        }
    }
}

/// The output for one sample of input and of a fill.
pub fn blend(input: f32, fill: f32, weight: u8) -> f32 {
    if weight == 0 || input == fill {
        input
    } else if weight == u8::MAX || !input.is_finite() {
        fill
    } else {
        let share = f32::from(weight) / 255.0;
        (1.0 - share) * input + share * fill
    }
}
