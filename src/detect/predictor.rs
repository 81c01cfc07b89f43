//! Linear prediction, which shows where a signal breaks.

use std::ops::Range;

use super::clip::Clip;
use crate::dsp::{burg, spans};

/// Enough for the spectral envelope, which is all that a break needs.
pub const ORDER: usize = 16;

/// How much audio on each side a model learns from: about as long as speech stays the same.
const LEARN_MS: f32 = 20.0;

/// A model of the audio beside a suspect span. It predicts forwards and backwards alike.
pub struct Predictor(burg::Model);

impl Predictor {
    /// Learns from both sides of `span`, leaving out known gaps and flat runs.
    pub fn around(clip: &Clip, span: &Range<usize>) -> Self {
        Self::learn(clip, span, ORDER, LEARN_MS)
    }

    /// As [`Self::around`], with up to `order` coefficients and `ms` of audio on each side.
    pub fn learn(clip: &Clip, span: &Range<usize>, order: usize, ms: f32) -> Self {
        let window = clip.widen(span, clip.rate.samples(ms));
        let parts = sound_parts(clip, span, window);
        let segments: Vec<_> = parts.into_iter().map(|part| &clip.samples[part]).collect();
        // Each coefficient needs several samples, or the model learns them by heart.
        let known: usize = segments.iter().map(|segment| segment.len()).sum();
        Self(burg::fit(&segments, order.min(known / 12)))
    }

    /// The best models of the same signal for each order from 0 up to this one's.
    pub fn ladder(self) -> Vec<Self> {
        // Levinson's recursion, run backwards.
        let lower = |Self(model): &Self| {
            let order = model.order();
            let reflection = model.filter[order];
            let kept = (1.0 - reflection * reflection).max(1e-9);
            let tap = |at: usize| (model.filter[at] - reflection * model.filter[order - at]) / kept;
            (order > 0).then(|| {
                Self(burg::Model {
                    filter: (0..order).map(tap).collect(),
                    error_power: model.error_power / kept,
                })
            })
        };
        let mut ladder: Vec<_> = std::iter::successors(Some(self), lower).collect();
        ladder.reverse();
        ladder
    }

    /// The error in predicting the last sample from those before it.
    pub fn error(&self, history: &[f32]) -> f32 {
        self.0.error(history) as f32
    }

    /// The error at each sample that has a full history: all but the first [`Self::order`].
    pub fn errors(&self, samples: &[f32]) -> Vec<f32> {
        samples
            .windows(self.order() + 1)
            .map(|history| self.error(history))
            .collect()
    }

    /// The errors on each side of `span`, in order away from it, each predicted from further
    /// out. So none of them depends on what `span` holds.
    pub fn approach_errors(&self, clip: &Clip, span: &Range<usize>, count: usize) -> [Vec<f32>; 2] {
        clip.outward(span, count + self.order()).map(|mut side| {
            side.reverse();
            let mut errors = self.errors(&side);
            errors.reverse();
            errors
        })
    }

    /// How many samples a prediction draws on.
    pub fn order(&self) -> usize {
        self.0.order()
    }

    /// The mean square of the error on what it learned from.
    pub fn error_power(&self) -> f32 {
        self.0.error_power as f32
    }
}

/// The parts of `window` outside `span`, known gaps and flat runs, which may be dropouts that are
/// not confirmed yet.
pub fn sound_parts(clip: &Clip, span: &Range<usize>, window: Range<usize>) -> Vec<Range<usize>> {
    const SHORTEST_RUN: usize = 8;
    let mut damaged = clip.gaps.clone();
    damaged.push(span.clone());
    let mut at = window.start;
    for run in clip.samples[window.clone()].chunk_by(|a, b| a == b) {
        if run.len() >= SHORTEST_RUN {
            damaged.push(at..at + run.len());
        }
        at += run.len();
    }
    spans::complement(&spans::union(damaged), window)
}
