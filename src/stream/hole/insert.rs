//! Audio that is put into a hole, and how it is joined to the recording.
//!
//! No recorded sample is crossfaded. The difference between the recording and the insert is
//! predicted into the hole from each edge, and fades there. So the recording's notes carry on into
//! the insert's, and an insert that equals the recording stays as it is.

use std::ops::Range;

use super::scene::Scene;
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, burg, peak, predict, spans};
use crate::inpaint::turn_down;
use crate::stream::{Position, Source};

/// An insert reaches this far beyond the hole, 140 ms, and the difference is learned there.
pub const MARGIN_HOPS: i64 = 6;
/// The difference is gone this far from an edge.
const JOIN_MS: f32 = 140.0;
/// The span of the model that predicts it, and its greatest order, which bounds the cost.
const ORDER_MS: f32 = 16.0;
const GREATEST_ORDER: usize = 768;
/// A join is raised by at most 3 dB in its middle.
const GREATEST_LOSS: f32 = 4.0;

pub struct Insert {
    pub span: Range<Position>,
    pub channels: Vec<Vec<f32>>,
    pub source: Source,
    /// Full scale, unless the recording passes it.
    ceiling: f32,
}

impl Insert {
    /// What an insert for this scene covers.
    pub fn span(scene: &Scene) -> Range<Position> {
        let margin = MARGIN_HOPS * scene.archive.hop();
        scene.hole.start - margin..scene.hole.end + margin
    }

    pub fn new(scene: &Scene, channels: Vec<Vec<f32>>, source: Source) -> Self {
        let recorded = match source {
            Source::Passage(_) => &channels[..],
            _ => &[],
        };
        let peaks = scene
            .around
            .iter()
            .chain(recorded)
            .map(|samples| peak(samples));
        Self {
            span: Self::span(scene),
            ceiling: peaks.fold(1.0, f32::max),
            channels,
            source,
        }
    }

    /// Writes one channel into `samples[gap]`. The `samples` begin at `start`, and all outside the
    /// gap are to be joined.
    pub fn write(
        &self,
        channel: usize,
        samples: &mut [f32],
        start: Position,
        gap: Range<usize>,
        rate: SampleRate,
    ) {
        let Some(shared) = spans::overlap(&start.span(&(0..samples.len())), &self.span) else {
            return;
        };
        let insert = &self.channels[channel][self.span.start.indices(&shared)];
        let gap = shared.start.indices(&start.span(&gap));
        let samples = &mut samples[start.indices(&shared)];
        let difference = |span: Range<usize>| span.map(|index| samples[index] - insert[index]);
        let reach = rate.samples(JOIN_MS);
        let before = difference(gap.start.saturating_sub(reach)..gap.start).collect();
        let after: Vec<_> = difference(gap.end..samples.len().min(gap.end + reach))
            .rev()
            .collect();
        // Each must be gone by the other edge, if that is to be met.
        let len = if after.is_empty() {
            reach
        } else {
            reach.min(gap.len())
        };

        let fill = &mut samples[gap.clone()];
        fill.copy_from_slice(&insert[gap]);
        for difference in [before, after] {
            join(fill, difference, len, rate);
            fill.reverse();
        }
        if peak(fill) > self.ceiling {
            let gains = fill
                .iter()
                .map(|x| (self.ceiling / x.abs()).min(1.0))
                .collect();
            turn_down(fill, gains, rate);
            fill.iter_mut()
                .for_each(|x| *x = x.clamp(-self.ceiling, self.ceiling));
        }
    }
}

/// Adds to the start of `fill` what follows the `difference`, fading over `len` samples.
fn join(fill: &mut [f32], mut difference: Vec<f32>, len: usize, rate: SampleRate) {
    let known = difference.len();
    let order = rate.samples(ORDER_MS).min(GREATEST_ORDER).min(known / 3);
    let model = burg::fit(&[&difference], order);
    difference.resize(known + len, 0.0);
    predict::synthesise(&mut difference, known, &model.filter);
    // Notes that are out of phase cancel in a crossfade. The power that they lose is made up.
    let overlap = |index| rise(index, len) * (1.0 - rise(index, len));
    let (mut lost, mut kept) = (0.0, f32::MIN_POSITIVE);
    for (index, (sample, rest)) in fill.iter_mut().zip(&difference[known..]).enumerate() {
        *sample += rest * (1.0 - rise(index, len));
        lost += overlap(index) * rest * rest;
        kept += overlap(index) * *sample * *sample;
    }
    let loss = (lost / kept).min(GREATEST_LOSS);
    for (sample, index) in fill.iter_mut().zip(0..len) {
        *sample *= (1.0 + loss * overlap(index)).sqrt();
    }
}
