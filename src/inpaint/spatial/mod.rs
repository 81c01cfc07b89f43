//! Rebuilds a channel from the others and from its own past and future.
//!
//! The spectra of related channels are modelled as Gaussian vectors. In each bin their covariance
//! has a shape that changes slowly, learned from recorded audio, and levels that change with every
//! frame. The fill is the set of samples that this model holds most likely: the shape ties it to
//! the other channels, and the fine structure of the levels ties it to the audio on either side.

mod evidence;
mod group;
mod grouping;
mod precision;
mod preconditioner;
mod relation;
mod scene;
mod shape;
mod solver;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::{Cancel, Excerpt, Track};
use crate::dsp::spans;
use group::Group;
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
    groups: Vec<Group>,
}

impl Memory {
    /// The other channels of the group that `channel` is in.
    pub fn partners(&self, channel: usize) -> Vec<usize> {
        let groups = self.groups.iter().filter(|group| group.contains(channel));
        let members = groups
            .flat_map(|group| &group.members)
            .map(|member| member.channel);
        members.filter(|&other| other != channel).collect()
    }
}

/// Says, for each wanted span of each track, whether other channels can help to rebuild it: they
/// are intact there, not silent, and have been seen to carry the same sound.
pub fn supported(excerpt: &Excerpt, memory: &mut Memory) -> Vec<Vec<bool>> {
    let by_any = covered(excerpt, |a, b| a != b);
    if !by_any.iter().flatten().any(|&covered| covered) {
        return by_any;
    }
    memory.relations.observe(excerpt);
    grouping::regroup(&mut memory.groups, &memory.relations, excerpt);
    covered(excerpt, |a, b| {
        memory.relations.link(a, b).is_some()
            && (memory.groups.iter()).any(|group| group.contains(a) && group.contains(b))
    })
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

/// Rebuilds the wanted spans that are [`supported`]. Other wanted spans may be written too.
pub fn complete(excerpt: &mut Excerpt, memory: &mut Memory, cancel: &Cancel) {
    let supported = supported(excerpt, memory);
    for group in &mut memory.groups {
        if (group.members.iter()).any(|member| supported[member.channel].contains(&true)) {
            group.complete(excerpt, cancel);
        }
    }
}
