//! Groups of channels that carry the same sound. Nothing passes between groups.

use super::relation::Relations;
use crate::inpaint::excerpt::{Cancel, Excerpt, Member, Track};
use crate::inpaint::mask::Mask;
use crate::inpaint::method::{Effort, Multichannel};
use crate::inpaint::{auto, spatial, tensor};

/// A group keeps its models while its delays stay within this of the newest measure.
const DELAY_TOLERANCE_MS: f32 = 2.0;
/// The level given to a quieter channel, so that its squares stay in range if it grows loud.
const LEAST_LEVEL: f32 = 1e-5;

/// Two or more related channels, and what the methods have learned about them.
pub struct Group {
    /// In order.
    pub channels: Vec<usize>,
    members: Vec<Member>,
    spatial: Option<spatial::Model>,
    tensor: tensor::State,
}

/// A channel that helps to rebuild another.
#[derive(Clone, Copy, Debug)]
pub struct Partner {
    pub channel: usize,
    /// Samples by which the sound reaches it later than the other.
    pub delay: isize,
    /// The RMS level of the other channel when their relation was first seen.
    pub usual_level: f32,
}

impl Group {
    /// Rebuilds the wanted spans of all its channels.
    pub fn complete(
        &mut self,
        excerpt: &mut Excerpt,
        method: Multichannel,
        effort: Effort,
        cancel: &Cancel,
    ) {
        let tracks = self.channels.iter();
        let mut own = Excerpt {
            tracks: tracks
                .map(|&channel| std::mem::take(&mut excerpt.tracks[channel]))
                .collect(),
            ..*excerpt
        };
        match method {
            Multichannel::Spatial => {
                if own.tracks.len() == 2 && effort == Effort::Thorough {
                    start_alone(&mut own, cancel);
                }
                spatial::complete(&mut own, &self.members, &mut self.spatial, cancel)
            }
            Multichannel::Tensor(kind) => {
                tensor::complete(&mut own, &self.members, kind, &mut self.tensor, cancel)
            }
        }
        for (&channel, track) in self.channels.iter().zip(own.tracks) {
            excerpt.tracks[channel] = track;
        }
    }

    /// How `other` relates to `channel`. Both are in the group.
    pub fn partner(&self, channel: usize, other: usize) -> Partner {
        let [own, theirs] =
            [channel, other].map(|c| self.members[self.channels.partition_point(|&x| x < c)]);
        Partner {
            channel: other,
            delay: (theirs.delay - own.delay) as isize,
            usual_level: own.level,
        }
    }
}

/// Fills short gaps from their own channels. A pair shares less than an array does, and its model
/// finds more of a channel's own sound if it starts from that.
fn start_alone(excerpt: &mut Excerpt, cancel: &Cancel) {
    let longest = excerpt.rate.samples(auto::LONGEST_GAP_MS);
    let short = |track: &Track| {
        let mut mask = Mask::of(track).without_old_gaps(excerpt.rate);
        mask.wanted.retain(|span| {
            span.len() <= longest
                && mask
                    .lost
                    .binary_search_by_key(&span.end, |lost| lost.end)
                    .is_ok()
        });
        mask
    };
    let masks: Vec<_> = excerpt.tracks.iter().map(short).collect();
    auto::fill(excerpt, &masks, Effort::Thorough, cancel);
}

/// Brings `groups` of up to `size` channels up to date. One that stays the same keeps its models.
pub fn regroup(groups: &mut Vec<Group>, relations: &Relations, excerpt: &Excerpt, size: usize) {
    // A full group would otherwise trade members whenever two links change places. Of a channel
    // that has long been lost, the models are all that is left.
    let is_settled = |group: &Group| {
        (group.channels.len() == size && excerpt.tracks.len() > size)
            || (group.channels.iter()).any(|&channel| excerpt.tracks[channel].is_mostly_missing())
    };
    let mut old: Vec<_> = groups.extract_if(.., |group| !is_settled(group)).collect();
    let mut free: Vec<usize> = (0..excerpt.tracks.len())
        .filter(|channel| !groups.iter().any(|group| group.channels.contains(channel)))
        .collect();
    let tolerance = excerpt.rate.samples(DELAY_TOLERANCE_MS) as u64;
    while !free.is_empty() {
        // Even shares leave no channel alone.
        let share = free.len().div_ceil(free.len().div_ceil(size));
        let (channels, delays): (Vec<_>, Vec<_>) =
            connect(&mut free, relations, share).into_iter().unzip();
        let is_same = |group: &Group| {
            let mut pairs = group.members.iter().zip(&delays);
            group.channels == channels
                && pairs.all(|(old, &new)| old.delay.abs_diff(new) <= tolerance)
        };
        if let Some(index) = old.iter().position(is_same) {
            groups.push(old.swap_remove(index));
        } else if channels.len() > 1 {
            let member = |(&channel, delay): (&usize, i64)| Member {
                delay,
                level: rms_level(&excerpt.tracks[channel]),
            };
            groups.push(Group {
                members: channels.iter().zip(delays).map(member).collect(),
                channels,
                spatial: None,
                tensor: tensor::State::default(),
            });
        }
    }
}

/// Takes the first of the `free` channels and those that links lead to, strongest link first and
/// up to `size` in all. Returns them in order, each with its delay against the first.
fn connect(free: &mut Vec<usize>, relations: &Relations, size: usize) -> Vec<(usize, i64)> {
    let mut joined = vec![(free.remove(0), 0)];
    while joined.len() < size {
        let links = joined.iter().flat_map(|&(from, delay)| {
            (free.iter()).filter_map(move |&to| Some((relations.link(from, to)?, from, delay, to)))
        });
        let Some((_, from, delay, to)) = links.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        free.retain(|&channel| channel != to);
        joined.push((to, delay + relations.delay(from, to)));
    }
    joined.sort_unstable();
    joined
}

fn rms_level(track: &Track) -> f32 {
    let energy: f64 = track.samples.iter().map(|&x| f64::from(x).powi(2)).sum();
    LEAST_LEVEL.max((energy / track.samples.len() as f64).sqrt() as f32)
}
