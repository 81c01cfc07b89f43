//! Rebuilds each channel from its own past and future: short gaps by the chosen method, long ones
//! as outages.

use std::ops::Range;

use super::noise::Noise;
use super::{
    Cancel, Effort, Excerpt, Method, Options, Track, auto, janssen, outage, site, spain, texture,
};
use crate::dsp::{SampleRate, spans};

/// A gap that ended this long ago is beyond the reach of every model and window.
const OLD_GAP_MS: f32 = 400.0;

/// The longest gap that an autoregressive model bridges.
const LONGEST_PREDICTED_MS: f32 = 250.0;

/// The longest gap that SPAIN's windows bridge without a hole in the middle.
const LONGEST_SPARSE_MS: f32 = 100.0;

/// Rebuilds every wanted span with `options.method`, which works on one channel, and leaves the
/// tracks' lists of spans changed. Returns the spans of each track that were outages.
pub fn fill(
    excerpt: &mut Excerpt,
    options: Options,
    memories: &mut Vec<outage::Memory>,
    cancel: &Cancel,
) -> Vec<Vec<Range<usize>>> {
    let (rate, origin) = (excerpt.rate, excerpt.origin);
    let place = |span: &Range<usize>| origin + span.start as i64..origin + span.end as i64;
    let longest = rate.samples(match options.method {
        Method::Auto | Method::Janssen => LONGEST_PREDICTED_MS,
        _ => LONGEST_SPARSE_MS,
    });
    memories.resize_with(excerpt.tracks.len(), Default::default);
    let mut in_pieces = false;
    for (track, memory) in excerpt.tracks.iter_mut().zip(&*memories) {
        let first = track.wanted.first();
        if let Some(count @ 1..) = first.map(|first| memory.predicted(place(first).start)) {
            reopen(track, count);
            in_pieces = true;
        }
    }
    let noises: Vec<_> = (0..excerpt.tracks.len())
        .map(|channel| Noise::new(excerpt, channel))
        .collect();
    let last_pieces: Vec<_> = excerpt
        .tracks
        .iter()
        .map(|track| track.wanted.last().map(place))
        .collect();
    let mut outages = Vec::new();
    for (track, memory) in excerpt.tracks.iter_mut().zip(&*memories) {
        look_past_old_gaps(track, rate);
        let (long, short) = track.wanted.iter().cloned().partition(|wanted| {
            memory.claims(&place(wanted), remaining(track, wanted), longest, rate)
        });
        track.wanted = short;
        outages.push(long);
    }
    let effort = if in_pieces {
        Effort::Brief
    } else {
        options.effort
    };
    run(excerpt, options.method, effort, cancel);
    for (channel, track) in excerpt.tracks.iter_mut().enumerate() {
        let (memory, noise, texture) = (&mut memories[channel], noises[channel], options.texture);
        if texture > 0.0 {
            site::for_each(track, |site| {
                texture::add(&mut site.before_any_hit(rate), rate, texture, noise, origin)
            });
        }
        if !outages[channel].is_empty() {
            site::move_on(track, outages[channel].clone());
            let piece = outage::Piece {
                rate,
                origin,
                texture,
                noise,
            };
            site::for_each(track, |site| {
                memory.fill(&mut site.before_any_hit(rate), piece)
            });
        }
        if let Some(piece) = last_pieces[channel].clone() {
            memory.note(piece);
        }
    }
    outages
}

/// Makes up to `count` samples of fill before the first wanted span lost and wanted again. A model
/// of the recording would magnify the errors in them, so each piece starts from the recording.
fn reopen(track: &mut Track, count: usize) {
    let start = track.wanted[0].start;
    let Some(index) = track.filled.iter().position(|fill| fill.end == start) else {
        return;
    };
    let from = start - count.min(track.filled[index].len());
    track.filled[index].end = from;
    track.filled.retain(|fill| !fill.is_empty());
    track.samples[from..start].fill(0.0);
    track.lost = spans::union(track.lost.drain(..).chain(std::iter::once(from..start)));
    let whole = &track.lost[track.lost.partition_point(|lost| lost.end <= start)];
    track.wanted[0].start = whole.start;
}

/// Counts gaps long before the first wanted one as filled, so that the audio beyond them can
/// still be searched and learned from. No prediction starts from that far back.
fn look_past_old_gaps(track: &mut Track, rate: SampleRate) {
    let first = track.wanted.first().map_or(0, |wanted| wanted.start);
    let horizon = first.saturating_sub(rate.samples(OLD_GAP_MS));
    let old = track.lost.partition_point(|lost| lost.end < horizon);
    track.filled = spans::union(track.filled.drain(..).chain(track.lost.drain(..old)));
}

/// The length of the lost span that starts with `wanted`, if audio follows it.
fn remaining(track: &Track, wanted: &Range<usize>) -> Option<usize> {
    let lost = &track.lost[track.lost.partition_point(|lost| lost.start < wanted.start)];
    (lost.end < track.samples.len()).then(|| lost.len())
}

fn run(excerpt: &mut Excerpt, method: Method, effort: Effort, cancel: &Cancel) {
    let variant = spain::Variant {
        synthesis: matches!(method, Method::SSpainLearned | Method::SSpainMod),
        learned: matches!(method, Method::ASpainLearned | Method::SSpainLearned),
    };
    for track in excerpt
        .tracks
        .iter_mut()
        .filter(|track| !track.wanted.is_empty())
    {
        match method {
            Method::Auto => auto::fill(track, excerpt.rate, effort, cancel),
            Method::Janssen => janssen::fill(track, excerpt.rate, cancel),
            _ => spain::fill(track, excerpt.rate, variant, cancel),
        }
    }
}
