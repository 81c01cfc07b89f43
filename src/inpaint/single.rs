//! Rebuilds each channel from its own past and future: short gaps by the chosen method, long ones
//! as outages.

use std::ops::Range;

use super::excerpt::{Cancel, Excerpt};
use super::mask::Mask;
use super::method::{Effort, Options, Single};
use super::noise::Noise;
use super::texture::Texture;
use super::{auto, janssen, outage, site, spain};
use crate::dsp::spans;

/// The longest gap that SPAIN's windows bridge without a hole in the middle.
const LONGEST_SPARSE_MS: f32 = 100.0;

/// Rebuilds the spans that `masks` want. Returns those of each track that were outages.
pub fn fill(
    excerpt: &mut Excerpt,
    masks: &[Mask],
    options: Options,
    progress: &mut Vec<outage::Progress>,
    cancel: &Cancel,
) -> Vec<Vec<Range<usize>>> {
    let (rate, origin, (method, _)) = (excerpt.rate, excerpt.origin, options.method.algorithms());
    let place = |span: &Range<usize>| origin + span.start as i64..origin + span.end as i64;
    let longest = rate.samples(match method {
        Single::Auto | Single::Janssen => auto::LONGEST_GAP_MS,
        Single::Spain(_) => LONGEST_SPARSE_MS,
    });
    progress.resize_with(masks.len(), Default::default);
    let (mut short, mut outages, mut effort) = (Vec::new(), Vec::new(), options.effort);
    for ((track, mask), progress) in excerpt.tracks.iter_mut().zip(masks).zip(&*progress) {
        let predicted =
            (mask.wanted.first()).map_or(0, |first| progress.predicted(place(first).start));
        if predicted > 0 {
            // Each piece starts over, and pieces mean a near deadline.
            effort = Effort::Brief;
        }
        let mask = reopened(&mut track.samples, mask, predicted).without_old_gaps(rate);
        let (long, rest) = mask.wanted.iter().cloned().partition(|wanted| {
            let lost = &mask.lost[mask.index_of(wanted)];
            let remaining = (lost.end < track.samples.len()).then(|| lost.len());
            progress.claims(&place(wanted), remaining, longest, rate)
        });
        short.push(mask.wanting(rest));
        outages.push(long);
    }
    let tracks = excerpt.tracks.iter_mut().zip(&short);
    let tracks = tracks.filter(|(_, mask)| !mask.wanted.is_empty());
    match method {
        Single::Auto => auto::fill(excerpt, &short, effort, cancel),
        Single::Janssen => {
            tracks.for_each(|(track, mask)| janssen::fill(&mut track.samples, mask, rate, cancel))
        }
        Single::Spain(variant) => tracks
            .for_each(|(track, mask)| spain::fill(&mut track.samples, mask, rate, variant, cancel)),
    }
    for (channel, (mask, outages)) in short.iter().zip(&outages).enumerate() {
        let all = spans::union(mask.wanted.iter().chain(outages).cloned());
        let (Some(first), Some(last)) = (all.first(), all.last()) else {
            continue;
        };
        let (noise, texture) = (Noise::new(excerpt, channel, first.start), options.texture);
        let samples = &mut excerpt.tracks[channel].samples;
        let adder = Texture {
            rate,
            amount: texture,
            noise,
            origin,
        };
        site::for_each(samples, mask, |site| adder.add(site));
        if !outages.is_empty() {
            let piece = outage::Piece {
                rate,
                origin,
                texture,
                noise,
            };
            let mask = mask.after(&mask.wanted).wanting(outages.clone());
            site::for_each(samples, &mask, |site| {
                progress[channel].fill(&mut site.before_any_hit(rate), piece)
            });
        }
        progress[channel].note(place(last));
    }
    outages
}

/// Makes up to `count` samples of fill before the first wanted span lost and wanted again. A model
/// of the recording would magnify the errors in them, so each piece starts from the recording.
fn reopened(samples: &mut [f32], mask: &Mask, count: usize) -> Mask {
    let mut mask = mask.clone();
    if let Some(first) = mask.wanted.first().cloned() {
        let index = mask.index_of(&first);
        let recorded = spans::within(&mask.reliable, 0..first.start).last();
        let earlier = recorded.iter().chain(mask.lost[..index].last());
        let from = earlier.fold(first.start.saturating_sub(count), |from, span| {
            from.max(span.end)
        });
        samples[from..first.start].fill(0.0);
        mask.lost = spans::union(
            mask.lost
                .drain(..)
                .chain(std::iter::once(from..first.start)),
        );
        mask.wanted[0].start =
            mask.lost[mask.lost.partition_point(|lost| lost.end <= first.start)].start;
    }
    mask
}
