//! One gap with its surroundings: what a single-channel fill works on.

use std::ops::Range;

use super::Track;
use crate::dsp::burg::{self, Model, Stretch};
use crate::dsp::{SampleRate, predict, spans};

/// Noise added to what a model learns from, as a share of the peak: -100 dB. It bounds the
/// model's dynamic range, and so keeps the normal equations well conditioned.
const DITHER: f32 = 1e-5;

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
pub fn for_each(track: &mut Track, mut fill: impl FnMut(Site)) {
    let reliable = track.reliable();
    let mut wanted = track.wanted.iter().peekable();
    let mut offset = 0;
    for (index, lost) in track.lost.iter().enumerate() {
        let Some(wanted) = wanted.next_if(|wanted| wanted.start == lost.start) else {
            offset = lost.end;
            continue;
        };
        let next = track.lost.get(index + 1);
        let (gap_end, end) = match next.map_or(track.samples.len(), |next| next.start) {
            end if end == lost.end => (wanted.end, wanted.end),
            end => (lost.end, end),
        };
        fill(Site {
            samples: &mut track.samples[offset..end],
            gap: lost.start - offset..gap_end - offset,
            offset,
            reliable: &reliable,
        });
    }
}

/// Counts the wanted spans as filled, and wants `next` in their place.
pub fn move_on(track: &mut Track, next: Vec<Range<usize>>) {
    let done = std::mem::replace(&mut track.wanted, next);
    let lost = std::mem::take(&mut track.lost);
    let others = spans::complement(&done, 0..track.samples.len());
    track.lost = lost
        .into_iter()
        .flat_map(|span| spans::within(&others, span))
        .collect();
    track.filled = spans::union(track.filled.drain(..).chain(done));
    for span in &track.lost {
        track.samples[span.clone()].fill(0.0);
    }
}

impl Site<'_> {
    /// Ends the context where a hit strikes soon after the gap. A fill that tried to lead up to
    /// it would be a pre-echo.
    pub fn before_any_hit(self, rate: SampleRate) -> Self {
        let (reach, block) = (rate.samples(HIT_REACH_MS), rate.samples(HIT_BLOCK_MS));
        let window = self.window(reach);
        let mut blocks = self.samples[self.gap.end..window.end]
            .chunks(block)
            .map(peak);
        // An outage has faded by its end, so the last recorded audio counts too.
        let recorded = self.reliable_in(0..self.gap.start).last().unwrap_or(0..0);
        let recorded = recorded.end.saturating_sub(reach).max(recorded.start)..recorded.end;
        let before =
            peak(&self.samples[window.start..self.gap.start]).max(peak(&self.samples[recorded]));
        let mut loudest = before.max(blocks.next().unwrap_or(0.0));
        let hit = blocks.position(|level| {
            let is_hit = level > HIT_RATIO * loudest;
            loudest = loudest.max(level);
            is_hit
        });
        let end = match hit {
            Some(later) if self.gap.start >= reach => self.gap.end + (later + 1) * block,
            _ => self.samples.len(),
        };
        Self {
            samples: &mut self.samples[..end],
            ..self
        }
    }

    /// How many samples follow the gap.
    pub fn after(&self) -> usize {
        self.samples.len() - self.gap.end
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

    /// Fits one model to the recorded audio on both sides.
    pub fn fit(&self, scale: Scale) -> Model {
        let (stretches, order) = self.lesson(scale);
        burg::fit_weighted(stretches, order)
    }

    /// The recorded audio on both sides, weighted by its nearness, and the order that it supports.
    /// Earlier fills next to the gap do not use up the context.
    pub fn lesson(&self, scale: Scale) -> (Vec<Stretch>, usize) {
        let earlier = self
            .reliable
            .partition_point(|span| span.start < self.offset + self.gap.start);
        let edge = self.reliable[..earlier]
            .last()
            .and_then(|span| span.end.checked_sub(self.offset))
            .map_or(self.gap.start, |end| end.min(self.gap.start));
        let window = edge.saturating_sub(scale.context)..self.gap.end + scale.context;
        let spans: Vec<_> = self.reliable_in(window).collect();
        self.lesson_from(&spans, edge..self.gap.end, scale)
    }

    /// As [`Self::lesson`], but from all the audio in reach, with every estimate taken as true.
    pub fn lesson_with_estimates(&self, scale: Scale) -> (Vec<Stretch>, usize) {
        self.lesson_from(&[self.window(scale.context)], self.gap.clone(), scale)
    }

    fn lesson_from(
        &self,
        spans: &[Range<usize>],
        centre: Range<usize>,
        scale: Scale,
    ) -> (Vec<Stretch>, usize) {
        let peaks = spans.iter().map(|span| peak(&self.samples[span.clone()]));
        let dither = DITHER * peaks.fold(0.0, f32::max);
        let mut random = fastrand::Rng::with_seed(0);
        let stretches = spans.iter().map(|span| Stretch {
            samples: self.samples[span.clone()]
                .iter()
                .map(|sample| sample + dither * (2.0 * random.f32() - 1.0))
                .collect(),
            weights: nearness(span.clone(), &centre, scale.decay),
        });
        let longest = spans.iter().map(Range::len).max().unwrap_or(0);
        let supported = (longest as f32 * ORDER_SHARE) as usize;
        let longer_side = self.gap.start.max(self.after());
        (
            stretches.collect(),
            scale.order.min(supported).min(longer_side),
        )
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
        let position = first + index as f32;
        let distance = (start - position).max(position - end).max(0.0);
        (1.0 + distance / decay).powi(-2)
    };
    (0..span.len() as i32).map(weight).collect()
}

/// The greatest magnitude among finite `samples`.
pub fn peak(samples: &[f32]) -> f32 {
    // Magnitudes order as their bits do, and the integer maximum vectorises.
    let bits = samples.iter().map(|sample| sample.abs().to_bits());
    f32::from_bits(bits.max().unwrap_or(0))
}
