//! One gap with its surroundings: what a single-channel fill works on.

use std::ops::Range;

use super::mask::Mask;
use crate::dsp::burg::{self, Model, Stretch, WEIGHT_SPAN};
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, peak, predict, spans};

/// The greatest order that a stretch supports, as a share of its length.
const ORDER_SHARE: f32 = 0.75;

/// A hit is a block whose peak is this many times any within the reach before it, 12 dB more.
const HIT_RATIO: f32 = 4.0;
const HIT_BLOCK_MS: f32 = 0.5;
const HIT_REACH_MS: f32 = 20.0;

/// The size of an autoregressive model and of the audio that it learns from, in samples.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The order of the model.
    pub order: usize,
    /// How far it looks to each side.
    pub context: usize,
    /// The distance from the gap at which audio counts a quarter as much.
    pub decay: f32,
}

/// A gap, in samples that all have a value outside it.
pub struct Site<'a> {
    /// The gap and its context, as far as the nearest samples without a value.
    pub samples: &'a mut [f32],
    /// Where the gap lies in `samples`.
    pub gap: Range<usize>,
    /// Where `samples` starts in its track.
    pub offset: usize,
    /// The spans of the track that were really recorded.
    pub reliable: &'a [Range<usize>],
}

/// Calls `fill` for each wanted span from first to last. Each sees the fills before it.
pub fn for_each(samples: &mut [f32], mask: &Mask, mut fill: impl FnMut(Site)) {
    let mut wanted = mask.wanted.iter().peekable();
    let mut offset = 0;
    for (index, lost) in mask.lost.iter().enumerate() {
        let Some(wanted) = wanted.next_if(|wanted| wanted.start == lost.start) else {
            offset = lost.end;
            continue;
        };
        let next = mask.lost.get(index + 1);
        let (gap_end, end) = match next.map_or(samples.len(), |next| next.start) {
            end if end == lost.end => (wanted.end, wanted.end),
            end => (lost.end, end),
        };
        fill(Site {
            samples: &mut samples[offset..end],
            gap: lost.start - offset..gap_end - offset,
            offset,
            reliable: &mask.reliable,
        });
    }
}

/// Where a hit strikes in `window`, after audio whose peak is `level`. One in the first block
/// does not count: it may have begun earlier.
pub fn next_hit(
    samples: &[f32],
    window: Range<usize>,
    level: f32,
    rate: SampleRate,
) -> Option<usize> {
    let block = rate.samples(HIT_BLOCK_MS);
    let mut blocks = samples[window.clone()].chunks(block).map(peak);
    let mut loudest = level.max(blocks.next()?);
    let later = blocks.position(|level| {
        let is_hit = level > HIT_RATIO * loudest;
        loudest = loudest.max(level);
        is_hit
    })?;
    Some(window.start + (later + 1) * block)
}

impl Site<'_> {
    /// Ends the context where a hit strikes soon after the gap. A fill that tried to lead up to
    /// it would be a pre-echo.
    pub fn before_any_hit(self, rate: SampleRate) -> Self {
        let reach = rate.samples(HIT_REACH_MS);
        let window = self.window(reach);
        // An outage has faded by its end, so the last recorded audio counts too.
        let recorded = self.last_recorded().unwrap_or(0);
        let before = [
            window.start..self.gap.start,
            recorded.saturating_sub(reach)..recorded,
        ];
        let [filled, recorded] = before.map(|span| peak(&self.samples[span]));
        let hit = next_hit(
            self.samples,
            self.gap.end..window.end,
            filled.max(recorded),
            rate,
        );
        let end = hit
            .filter(|_| self.gap.start >= reach)
            .unwrap_or(self.samples.len());
        Self {
            samples: &mut self.samples[..end],
            ..self
        }
    }

    /// The same site with only the first `len` samples of its gap, and nothing after a cut.
    pub fn first(self, len: usize) -> Self {
        let gap = self.gap.start..self.gap.start + len;
        let end = if gap == self.gap {
            self.samples.len()
        } else {
            gap.end
        };
        Self {
            samples: &mut self.samples[..end],
            gap,
            ..self
        }
    }

    /// How many samples follow the gap.
    pub fn after(&self) -> usize {
        self.samples.len() - self.gap.end
    }

    /// For each sample of the gap, a gain that rises over `seam` samples from each side with audio.
    pub fn seam_gains(&self, seam: usize) -> impl Iterator<Item = f32> + use<> {
        let (len, is_open) = (self.gap.len(), self.after() == 0);
        (0..len).map(move |index| {
            let to_end = if is_open { seam } else { len - 1 - index };
            rise(index.min(to_end), seam)
        })
    }

    /// The recorded spans of `samples` that lie in `window`.
    pub fn reliable_in(&self, window: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let offset = self.offset;
        let window = window.start + offset..window.end.min(self.samples.len()) + offset;
        spans::within(self.reliable, window).map(move |span| span.start - offset..span.end - offset)
    }

    /// The gap and up to `context` samples on each side.
    pub fn window(&self, context: usize) -> Range<usize> {
        self.gap.start.saturating_sub(context)..(self.gap.end + context).min(self.samples.len())
    }

    /// Where the last recorded span before the gap ends.
    fn last_recorded(&self) -> Option<usize> {
        let earlier =
            (self.reliable).partition_point(|span| span.start < self.offset + self.gap.start);
        let end = self.reliable[..earlier]
            .last()?
            .end
            .checked_sub(self.offset)?;
        Some(end.min(self.gap.start))
    }

    /// Fits one model to the recorded audio on both sides.
    pub fn fit(&self, scale: Scale) -> Model {
        let (stretches, order) = self.context(scale);
        burg::fit_weighted(&stretches, order)
    }

    /// The recorded audio on both sides, weighted by its nearness, and the order that it supports.
    /// Earlier fills next to the gap do not use up the context.
    pub fn context(&self, scale: Scale) -> (Vec<Stretch<'_>>, usize) {
        let edge = self.last_recorded().unwrap_or(self.gap.start);
        let window = edge.saturating_sub(scale.context)..self.gap.end + scale.context;
        let spans: Vec<_> = self.reliable_in(window).collect();
        let (stretches, order) = self.stretches(&spans, edge..self.gap.end, scale);
        (stretches, order.min(self.gap.start.max(self.after())))
    }

    /// As [`Self::context`], but from all the audio in reach, with every estimate taken as true.
    pub fn context_with_estimates(&self, scale: Scale) -> (Vec<Stretch<'_>>, usize) {
        self.stretches(&[self.window(scale.context)], self.gap.clone(), scale)
    }

    /// `spans`, weighted by their nearness to `centre`, and the order that they support.
    pub fn stretches(
        &self,
        spans: &[Range<usize>],
        centre: Range<usize>,
        scale: Scale,
    ) -> (Vec<Stretch<'_>>, usize) {
        let stretches = spans.iter().map(|span| Stretch {
            samples: &self.samples[span.clone()],
            weights: nearness(span.clone(), &centre, scale.decay),
        });
        let longest = spans.iter().map(Range::len).max().unwrap_or(0);
        let supported = (longest as f32 * ORDER_SHARE) as usize;
        (stretches.collect(), scale.order.min(supported))
    }

    /// Fills the gap with the values that `model` finds most likely.
    pub fn interpolate(&mut self, model: &Model) {
        predict::interpolate(self.samples, self.gap.clone(), &model.filter);
    }
}

/// Weights for `span` that fall with the square of the distance from `centre`.
fn nearness(span: Range<usize>, centre: &Range<usize>, decay: f32) -> Vec<f32> {
    let [first, start, end] = [span.start, centre.start, centre.end].map(|index| index as f32);
    let weight = |index: i32| {
        let position = first + (index as f32 + 0.5) * WEIGHT_SPAN as f32;
        let distance = (start - position).max(position - end).max(0.0);
        (1.0 + distance / decay).powi(-2)
    };
    (0..span.len().div_ceil(WEIGHT_SPAN) as i32)
        .map(weight)
        .collect()
}
