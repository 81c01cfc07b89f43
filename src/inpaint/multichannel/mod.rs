//! Rebuilds channels from others: finds those that carry the same sound, runs a method on each
//! group of them, and keeps the fills that the audio on both sides bears out.

mod check;
mod group;
mod relation;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::excerpt::{Cancel, Excerpt};
use super::mask::Mask;
use super::method::{Effort, Multichannel};
use crate::dsp::spans;
use group::Group;
pub use group::Partner;
use relation::Relations;

/// How much audio before a gap the methods learn from, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// The share of a span for which related channels must be intact. Less is typical of a loss in
/// all channels whose edges differ a little.
const LEAST_INTACT_SHARE: f32 = 0.25;

/// A shorter gap follows from its own neighbours, and comes by the thousand.
const SHORTEST_GAP_SAMPLES: usize = 5;

/// The most channels in a group, whose cost grows with their cube: as a rule, and once that has
/// left a gap without its intact relatives.
const GROUP_SIZES: [usize; 2] = [6, 16];

/// What one repair hands to the next.
#[derive(Default)]
pub struct State {
    relations: Relations,
    groups: Vec<Group>,
    /// An index into [`GROUP_SIZES`].
    size: usize,
    /// For each channel, how far a gap has come in which a fill failed its check, on the timeline
    /// of [`Excerpt::origin`].
    suspect_until: Vec<i64>,
}

/// A wanted span that other channels rebuilt.
pub struct Rebuilt {
    pub span: Range<usize>,
    /// The related channels that were recorded there, in order.
    pub partners: Vec<Partner>,
    /// The one that is most like it.
    pub closest: Partner,
}

/// Rebuilds the wanted spans that other channels can help with, and returns them for each track.
/// The other wanted spans are left at zero.
pub fn fill(
    excerpt: &mut Excerpt,
    masks: &[Mask],
    method: Multichannel,
    effort: Effort,
    state: &mut State,
    cancel: &Cancel,
) -> Vec<Vec<Rebuilt>> {
    let mut rebuilt = state.supported(excerpt, masks);
    for group in &mut state.groups {
        if (group.channels.iter()).any(|&channel| !rebuilt[channel].is_empty()) {
            group.complete(excerpt, method, effort, cancel);
        }
    }
    state.suspect_until.resize(masks.len(), i64::MIN);
    for (channel, rebuilt) in rebuilt.iter_mut().enumerate() {
        let suspect_until = &mut state.suspect_until[channel];
        rebuilt.retain(|Rebuilt { span, partners, .. }| {
            let is_suspect = excerpt.origin + span.start as i64 <= *suspect_until;
            let is_kept = check::keep(excerpt, masks, channel, span, partners, is_suspect);
            if is_suspect || !is_kept {
                *suspect_until = excerpt.origin + span.end as i64;
            }
            is_kept
        });
        let kept: Vec<_> = rebuilt.iter().map(|fill| fill.span.clone()).collect();
        for span in spans::difference(&masks[channel].wanted, &kept) {
            excerpt.tracks[channel].samples[span].fill(0.0);
        }
    }
    rebuilt
}

impl State {
    /// The wanted spans of each track where its group has recorded sound.
    fn supported(&mut self, excerpt: &Excerpt, masks: &[Mask]) -> Vec<Vec<Rebuilt>> {
        let channels = 0..masks.len();
        let can_help = |channel: usize, helpers: &[usize]| {
            let helped = |span| !sources(excerpt, masks, span, helpers).is_empty();
            masks[channel].wanted.iter().any(helped)
        };
        let others = |channel| channels.clone().filter(move |&other| other != channel);
        let needy: Vec<usize> = (channels.clone())
            .filter(|&channel| can_help(channel, &others(channel).collect::<Vec<_>>()))
            .collect();
        let mut supported: Vec<_> = channels.clone().map(|_| Vec::new()).collect();
        if needy.is_empty() {
            return supported;
        }
        self.relations.observe(excerpt, masks, &needy);
        group::regroup(
            &mut self.groups,
            &self.relations,
            excerpt,
            GROUP_SIZES[self.size],
        );
        for channel in needy {
            let is_related = |&other: &usize| self.relations.link(channel, other).is_some();
            let related: Vec<_> = others(channel).filter(is_related).collect();
            let group = self
                .groups
                .iter()
                .find(|group| group.channels.contains(&channel));
            let mut helpers = related.clone();
            helpers.retain(|other| group.is_some_and(|group| group.channels.contains(other)));
            for span in &masks[channel].wanted {
                let intact = sources(excerpt, masks, span, &helpers);
                let link = |other: usize| self.relations.link(channel, other).unwrap_or(0.0);
                let closest = intact.iter().max_by(|&&a, &&b| link(a).total_cmp(&link(b)));
                if let Some((group, &closest)) = group.zip(closest) {
                    let partners = intact.iter().map(|&other| group.partner(channel, other));
                    supported[channel].push(Rebuilt {
                        span: span.clone(),
                        partners: partners.collect(),
                        closest: group.partner(channel, closest),
                    });
                } else if self.size == 0 && !sources(excerpt, masks, span, &related).is_empty() {
                    self.size = 1;
                    return self.supported(excerpt, masks);
                }
            }
        }
        supported
    }
}

/// Those of `helpers` that have recorded sound in `span`, if together they cover enough of it.
fn sources(
    excerpt: &Excerpt,
    masks: &[Mask],
    span: &Range<usize>,
    helpers: &[usize],
) -> Vec<usize> {
    if span.len() < SHORTEST_GAP_SAMPLES {
        return Vec::new();
    }
    let sounding = |channel: usize| {
        let samples = &excerpt.tracks[channel].samples;
        spans::within(&masks[channel].reliable, span.clone())
            .filter(|part| samples[part.clone()].iter().any(|&x| x != 0.0))
    };
    let intact = spans::union(helpers.iter().flat_map(|&helper| sounding(helper)));
    let is_enough =
        spans::count_within(&intact, span.clone()) as f32 >= LEAST_INTACT_SHARE * span.len() as f32;
    let helps = |&helper: &usize| is_enough && sounding(helper).next().is_some();
    helpers.iter().copied().filter(helps).collect()
}
