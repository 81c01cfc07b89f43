//! A stretch of one channel, made safe to compute with, and measures of its level.

use std::ops::Range;

use super::Recording;
use crate::dsp::{SampleRate, spans};

/// Samples are limited to this, 120 dB over full scale, so that their powers stay finite.
pub const LOUDEST: f32 = 1e6;

/// Added to powers before they are compared: -200 dBFS.
pub const TINY: f32 = 1e-20;

/// Finite samples, with their place on the timeline.
pub struct Clip {
    pub samples: Vec<f32>,
    /// The gaps that are already known, as indices.
    pub gaps: Vec<Range<usize>>,
    pub rate: SampleRate,
    origin: i64,
}

impl Clip {
    /// Reads as much of `range` as there is. NaN, infinity and absurd values become zeros.
    pub fn read(recording: &dyn Recording, channel: usize, range: Range<i64>) -> Self {
        let range = spans::overlap(&range, &recording.extent()).unwrap_or_else(|| {
            let start = recording.extent().start;
            start..start
        });
        let mut samples = recording.read(channel, range.clone());
        for sample in &mut samples {
            *sample = tame(*sample);
        }
        let index = |position: i64| (position.clamp(range.start, range.end) - range.start) as usize;
        let gaps = recording.gaps(channel, range.clone());
        Self {
            samples,
            gaps: spans::union(gaps.iter().map(|gap| index(gap.start)..index(gap.end))),
            rate: recording.rate(),
            origin: range.start,
        }
    }

    /// The same stretch of another channel.
    pub fn beside(&self, recording: &dyn Recording, channel: usize) -> Self {
        Self::read(recording, channel, self.positions(&(0..self.samples.len())))
    }

    /// The change from each sample to the next, which stresses high frequencies.
    pub fn differenced(&self) -> Self {
        Self {
            samples: self
                .samples
                .first()
                .map(|_| 0.0)
                .into_iter()
                .chain(steps(&self.samples))
                .collect(),
            gaps: self.gaps.clone(),
            ..*self
        }
    }

    /// Where an index lies on the timeline.
    pub fn position(&self, index: usize) -> i64 {
        self.origin + index as i64
    }

    /// Where a span lies on the timeline.
    pub fn positions(&self, span: &Range<usize>) -> Range<i64> {
        self.position(span.start)..self.position(span.end)
    }

    /// Up to `count` samples that end at `index`.
    pub fn before(&self, index: usize, count: usize) -> &[f32] {
        &self.samples[index.saturating_sub(count)..index]
    }

    /// Up to `count` samples from `index` on.
    pub fn after(&self, index: usize, count: usize) -> &[f32] {
        &self.samples[index..(index + count).min(self.samples.len())]
    }

    /// Up to `ms` of audio on each side of `span`.
    pub fn sides(&self, span: &Range<usize>, ms: f32) -> [&[f32]; 2] {
        let count = self.rate.samples(ms);
        [self.before(span.start, count), self.after(span.end, count)]
    }

    /// Up to `count` samples on each side of `span`, both in order away from it.
    pub fn outward(&self, span: &Range<usize>, count: usize) -> [Vec<f32>; 2] {
        let before = self.before(span.start, count).iter().rev().copied();
        [before.collect(), self.after(span.end, count).to_vec()]
    }

    /// The unbroken run of samples around `index` that all pass `belongs`.
    pub fn run_through(&self, index: usize, belongs: impl Fn(f32) -> bool) -> Range<usize> {
        let (before, after) = self.samples.split_at(index);
        let passes = |&&sample: &&f32| belongs(sample);
        let after = after.iter().take_while(passes).count();
        let before = before.iter().rev().take_while(passes).count();
        if after == 0 {
            index..index
        } else {
            index - before..index + after
        }
    }

    /// Silences the known gaps, so that what they hold does not pass for programme.
    pub fn erase_gaps(&mut self) {
        for gap in &self.gaps {
            self.samples[gap.clone()].fill(0.0);
        }
    }

    /// `span` with `margin` more on each side, as far as the clip reaches.
    pub fn widen(&self, span: &Range<usize>, margin: usize) -> Range<usize> {
        span.start.saturating_sub(margin)..(span.end + margin).min(self.samples.len())
    }
}

/// The sample, or zero if its square would be denormal or it is beyond [`LOUDEST`].
#[inline]
pub fn tame(sample: f32) -> f32 {
    if (1e-12..=LOUDEST).contains(&sample.abs()) {
        sample
    } else {
        0.0
    }
}

/// The mean of `measure` over the values, or zero if there are none.
#[inline]
pub fn mean_of(values: &[f32], measure: impl Fn(f32) -> f32) -> f32 {
    // Separate sums let the compiler use SIMD.
    let (groups, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for group in groups {
        for (sum, &value) in sums.iter_mut().zip(group) {
            *sum += measure(value);
        }
    }
    let total: f32 = sums
        .into_iter()
        .chain(rest.iter().map(|&value| measure(value)))
        .sum();
    total / values.len().max(1) as f32
}

/// The mean value.
pub fn mean(values: &[f32]) -> f32 {
    mean_of(values, |value| value)
}

/// The mean square.
pub fn power(samples: &[f32]) -> f32 {
    mean_of(samples, |sample| sample * sample)
}

/// The change from each sample to the next.
pub fn steps(samples: &[f32]) -> Vec<f32> {
    samples
        .iter()
        .zip(samples.iter().skip(1))
        .map(|(from, to)| to - from)
        .collect()
}

/// The largest magnitude.
pub fn peak(samples: &[f32]) -> f32 {
    samples
        .iter()
        .fold(0.0, |peak, sample| sample.abs().max(peak))
}

/// How far one power is above another, in decibels.
pub fn db(power: f32, reference: f32) -> f32 {
    10.0 * ((power + TINY) / (reference + TINY)).log10()
}

/// The value that `share` of the values lie below, or zero if there are none.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    *values
        .select_nth_unstable_by((share * last as f32).round() as usize, f32::total_cmp)
        .1
}

/// The power that Gaussian noise with the same median magnitude has. Clicks do not move it.
pub fn typical_power(samples: &[f32]) -> f32 {
    2.2 * quantile(samples.iter().map(|sample| sample * sample).collect(), 0.5)
}

/// The share of samples that equal the one before.
pub fn repeat_share(samples: &[f32]) -> f32 {
    let repeats = samples.windows(2).filter(|pair| pair[0] == pair[1]).count();
    repeats as f32 / samples.len().max(1) as f32
}
