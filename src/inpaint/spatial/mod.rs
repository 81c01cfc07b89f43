//! Rebuilds a channel from the others and from its own past and future.

mod relation;

use std::ops::Range;

use super::{Cancel, Excerpt, Track};
use crate::dsp::spans;
use relation::Relations;

/// How much audio before a gap the model learns from, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// The share of a span for which related channels must be intact. Less is typical of a loss in
/// all channels whose edges differ a little.
const LEAST_INTACT_SHARE: f32 = 0.25;

/// The model that one solve hands to the next.
#[derive(Default)]
pub struct Memory {
    relations: Relations,
}

/// Says, for each wanted span of each track, whether other channels can help to rebuild it: they
/// are intact there, not silent, and have been seen to carry the same sound.
pub fn supported(excerpt: &Excerpt, memory: &mut Memory) -> Vec<Vec<bool>> {
    let by_any = covered(excerpt, |a, b| a != b);
    if !by_any.iter().flatten().any(|&covered| covered) {
        return by_any;
    }
    memory.relations.observe(excerpt);
    covered(excerpt, |a, b| memory.relations.linked(a, b))
}

/// Whether each wanted span has enough recorded sound in the channels that `helps` its own.
fn covered(excerpt: &Excerpt, helps: impl Fn(usize, usize) -> bool) -> Vec<Vec<bool>> {
    let tracks = &excerpt.tracks;
    let reliable: Vec<_> = tracks.iter().map(Track::reliable).collect();
    let is_covered = |channel: usize, span: &Range<usize>| {
        let helpers = (0..tracks.len()).filter(|&other| helps(channel, other));
        let sounding = helpers.flat_map(|other| {
            (reliable[other].iter())
                .filter_map(|intact| spans::overlap(intact, span))
                .filter(move |part| {
                    tracks[other].samples[part.clone()]
                        .iter()
                        .any(|&x| x != 0.0)
                })
        });
        let intact: usize = spans::union(sounding).iter().map(Range::len).sum();
        intact as f32 >= LEAST_INTACT_SHARE * span.len() as f32
    };
    (tracks.iter().enumerate())
        .map(|(channel, track)| {
            track
                .wanted
                .iter()
                .map(|span| is_covered(channel, span))
                .collect()
        })
        .collect()
}

/// Rebuilds the wanted spans of all tracks together.
pub fn complete(_excerpt: &mut Excerpt, _memory: &mut Memory, _cancel: &Cancel) {}
