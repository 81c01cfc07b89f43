//! Sorts channels into groups that carry the same sound. Nothing passes between groups.

use super::group::Group;
use super::relation::Relations;
use super::scene::Member;
use crate::inpaint::{Excerpt, Track};

/// A group keeps its model while its delays stay within this of the newest measure.
const DELAY_TOLERANCE_MS: f32 = 2.0;
/// The level given to a quieter channel, so that its squares stay in range if it grows loud.
const LEAST_LEVEL: f32 = 1e-5;

/// Brings `groups` up to date. One whose members stay the same keeps its model.
pub fn regroup(groups: &mut Vec<Group>, relations: &Relations, excerpt: &Excerpt) {
    let mut old: Vec<_> = groups
        .extract_if(.., |group| !group.is_irreplaceable(excerpt))
        .collect();
    let mut free: Vec<usize> = (0..excerpt.tracks.len())
        .filter(|&channel| !groups.iter().any(|group| group.contains(channel)))
        .collect();
    let tolerance = excerpt.rate.samples(DELAY_TOLERANCE_MS) as u64;
    while !free.is_empty() {
        let delays = connect(&mut free, relations);
        let is_same = |group: &Group| {
            group.members.len() == delays.len()
                && (group.members.iter().zip(&delays)).all(|(member, &(channel, delay))| {
                    member.channel == channel && member.delay.abs_diff(delay) <= tolerance
                })
        };
        if let Some(index) = old.iter().position(is_same) {
            groups.push(old.swap_remove(index));
        } else if delays.len() > 1 {
            let member = |&(channel, delay): &(usize, i64)| Member {
                channel,
                delay,
                level: rms_level(&excerpt.tracks[channel]),
            };
            groups.push(Group::new(delays.iter().map(member).collect()));
        }
    }
}

/// Takes the first of the `free` channels and all that links lead to, strongest link first.
/// Returns them in order, each with its delay against the first.
fn connect(free: &mut Vec<usize>, relations: &Relations) -> Vec<(usize, i64)> {
    let mut joined = vec![(free.remove(0), 0)];
    loop {
        let links = joined.iter().flat_map(|&(from, delay)| {
            (free.iter()).filter_map(move |&to| Some((relations.link(from, to)?, from, delay, to)))
        });
        let Some((_, from, delay, to)) = links.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            joined.sort_unstable();
            return joined;
        };
        free.retain(|&channel| channel != to);
        joined.push((to, delay + relations.delay(from, to)));
    }
}

fn rms_level(track: &Track) -> f32 {
    let energy: f64 = track.samples.iter().map(|&x| f64::from(x).powi(2)).sum();
    LEAST_LEVEL.max((energy / track.samples.len() as f64).sqrt() as f32)
}
