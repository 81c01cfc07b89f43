//! A private copy of a gap and its surroundings, at whatever sample rate suits a candidate.

use std::ops::Range;

use super::site::Site;
use crate::dsp::{SampleRate, resample, spans};

/// A gap that holds an estimate, in audio that is known or estimated throughout.
#[derive(Clone)]
pub struct View {
    /// The audio.
    pub samples: Vec<f32>,
    /// Where the gap lies in `samples`.
    pub gap: Range<usize>,
    /// The spans that a model may learn from.
    pub reliable: Vec<Range<usize>>,
    /// Samples a second.
    pub hz: f32,
}

impl View {
    /// A copy of a site, with at most so many samples `before` and `after` its gap.
    pub fn of(site: &Site, [before, after]: [usize; 2], rate: SampleRate) -> Self {
        let window = site.window(before).start..site.window(after).end;
        let shift = |span: Range<usize>| span.start - window.start..span.end - window.start;
        Self {
            samples: site.samples[window.clone()].to_vec(),
            gap: shift(site.gap.clone()),
            reliable: site.reliable_in(window.clone()).map(shift).collect(),
            hz: rate.hz() as f32,
        }
    }

    /// The number of samples nearest to a duration.
    pub fn span(&self, ms: f32) -> usize {
        (ms * self.hz / 1000.0).round() as usize
    }

    /// How many samples follow the gap.
    pub fn after(&self) -> usize {
        self.samples.len() - self.gap.end
    }

    /// The estimate that the gap holds.
    pub fn fill(&self) -> &[f32] {
        &self.samples[self.gap.clone()]
    }

    /// Replaces the estimate.
    pub fn set_fill(&mut self, fill: &[f32]) {
        self.samples[self.gap.clone()].copy_from_slice(fill);
    }

    /// The same view with at most `before` and `after` samples around the gap.
    pub fn crop(&self, before: usize, after: usize) -> Self {
        let start = self.gap.start.saturating_sub(before);
        let window = start..self.gap.end + after.min(self.after());
        let shift = |span: Range<usize>| span.start - start..span.end - start;
        Self {
            samples: self.samples[window.clone()].to_vec(),
            gap: shift(self.gap.clone()),
            reliable: spans::within(&self.reliable, window).map(shift).collect(),
            hz: self.hz,
        }
    }

    /// The same view with at most `ms` on each side of the gap.
    pub fn near(&self, ms: f32) -> Self {
        self.crop(self.span(ms), self.span(ms))
    }

    /// The same view with `margin` more samples on each side counted as lost.
    pub fn widened(&self, margin: usize) -> Self {
        let gap = self.gap.start - margin..self.gap.end + margin;
        Self {
            samples: self.samples.clone(),
            reliable: spans::difference(&self.reliable, std::slice::from_ref(&gap)),
            gap,
            hz: self.hz,
        }
    }

    /// The same view with time running backwards.
    pub fn reversed(mut self) -> Self {
        let len = self.samples.len();
        self.samples.reverse();
        self.reliable.reverse();
        for span in self.reliable.iter_mut().chain([&mut self.gap]) {
            *span = len - span.end..len - span.start;
        }
        self
    }

    /// The low band at a rate `factor` times lower. A sample falls on the gap's first.
    pub fn decimated(&self, factor: usize) -> Self {
        let first = self.gap.start % factor;
        let place = |position: usize| position.saturating_sub(first).div_ceil(factor);
        let lower = |span: &Range<usize>| place(span.start)..place(span.end);
        let (mut samples, gap) = (
            resample::decimate(&self.samples, first, factor),
            lower(&self.gap),
        );
        if factor > 1 {
            // The last few rest on a guess at what follows, and a model would magnify their error.
            samples.truncate(
                samples
                    .len()
                    .saturating_sub(resample::REACH - 1)
                    .max(gap.end),
            );
        }
        let recorded = spans::union(self.reliable.iter().map(lower));
        Self {
            reliable: spans::within(&recorded, 0..samples.len()).collect(),
            samples,
            gap,
            hz: self.hz / factor as f32,
        }
    }

    /// This view's estimate, with its low band changed from that of `low` to `fill`.
    pub fn with_low_band(&self, low: &Self, fill: &[f32]) -> Vec<f32> {
        let change: Vec<f32> = fill
            .iter()
            .zip(low.fill())
            .map(|(new, old)| new - old)
            .collect();
        let mut fill = self.fill().to_vec();
        resample::add_upsampled(&mut fill, &change, (self.hz / low.hz).round() as usize);
        fill
    }

    /// The view as the fills of other modules take it.
    pub fn site(&mut self) -> Site<'_> {
        Site {
            samples: &mut self.samples,
            gap: self.gap.clone(),
            offset: 0,
            reliable: &self.reliable,
        }
    }
}
