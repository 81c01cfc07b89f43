//! The tensor of frames, samples and channels, and which of its entries are known.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::dsp::matrix::{Matrix, Mode};

/// Consecutive known samples of one channel in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub channel: usize,
    pub start: usize,
    pub end: usize,
}

impl Run {
    /// Where the run lies in a frame whose channels, of `samples` each, follow one another.
    pub fn entries(self, samples: usize) -> Range<usize> {
        self.channel * samples + self.start..self.channel * samples + self.end
    }
}

/// One frame: a few milliseconds of every channel.
#[derive(Clone, Debug)]
pub struct Slice {
    /// One channel after another, with zeros where nothing is known.
    pub values: Vec<f32>,
    pub known: Vec<Run>,
}

/// Frames that have the same entries known, and so share a linear system.
pub struct Pattern {
    pub known: Vec<Run>,
    pub frames: Vec<usize>,
}

/// A three-way tensor with missing entries.
pub struct Tensor {
    /// Samples in a frame.
    pub samples: usize,
    pub channels: usize,
    /// A row for each frame, laid out as [`Slice::values`].
    pub values: Matrix,
    /// One where `values` is known, and zero elsewhere.
    pub weights: Matrix,
    pub patterns: Vec<Pattern>,
}

impl Tensor {
    /// Stacks at least one frame, and divides each channel by its level.
    pub fn new(frames: &[&Slice], levels: &[f32]) -> Self {
        let (width, channels) = (frames[0].values.len(), levels.len());
        let samples = width / channels;
        let mut values = Matrix::zeros(frames.len(), width);
        let mut weights = values.clone();
        let mut patterns = BTreeMap::<&[Run], Vec<usize>>::new();
        for (row, frame) in frames.iter().enumerate() {
            for run in &frame.known {
                for entry in run.entries(samples) {
                    values[(row, entry)] = frame.values[entry] / levels[run.channel];
                    weights[(row, entry)] = 1.0;
                }
            }
            patterns.entry(&frame.known).or_default().push(row);
        }
        let patterns = patterns.into_iter().map(|(known, frames)| Pattern {
            known: known.to_vec(),
            frames,
        });
        Self {
            samples,
            channels,
            values,
            weights,
            patterns: patterns.collect(),
        }
    }

    pub fn frames(&self) -> usize {
        self.values.rows()
    }

    pub fn sample_mode(&self) -> Mode {
        Mode {
            stride: self.frames(),
            size: self.samples,
        }
    }

    pub fn channel_mode(&self) -> Mode {
        Mode {
            stride: self.frames() * self.samples,
            size: self.channels,
        }
    }

    /// Turns a model's values into its errors at the known entries, and zeros elsewhere.
    pub fn subtract_from(&self, model: &mut Matrix) {
        let known = self.values.values.iter().zip(&self.weights.values);
        for (model, (value, weight)) in model.values.iter_mut().zip(known) {
            *model = *model * weight - value;
        }
    }

    /// Puts the known entries into an estimate of those from `start` on.
    #[inline(always)]
    pub fn restore(&self, start: usize, estimate: &mut [f32]) {
        let known = self.values.values[start..]
            .iter()
            .zip(&self.weights.values[start..]);
        for (estimate, (value, weight)) in estimate.iter_mut().zip(known) {
            *estimate = value + (1.0 - weight) * *estimate;
        }
    }
}
