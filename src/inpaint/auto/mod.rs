//! The default repair for a channel that has only its own past and future to go by.
//!
//! No one model suits all audio: speech wants 25 ms of context, a held chord half a second, and a
//! drum loop its previous bar. So many candidates fill each gap, and a small trained
//! network weighs them in each cell of time and frequency, by how they agree and by how well
//! each rebuilt the known audio next to the gap.

mod bass;
pub mod blend;
mod candidates;
mod dense;
pub mod evidence;
mod linear;
mod repeat;
mod spectral;
mod stereo;
mod warp;

use super::excerpt::{Cancel, Excerpt};
use super::mask::Mask;
use super::method::Effort;
use super::quick;
use super::site::{self, Site};
use super::view::View;
use crate::dsp::{SampleRate, spans};
use stereo::Rotation;

/// How far back earlier passages are sought, in milliseconds: two bars at 120 beats a minute.
pub const PAST_MS: f32 = 4000.0;

/// The longest gap that an autoregressive model bridges.
pub const LONGEST_GAP_MS: f32 = 250.0;

/// A thorough blend needs this much recorded audio on each side: the trial's margin, and some context.
const THOROUGH_SIDE_MS: f32 = 2.0 * candidates::LONGEST_MARGIN_MS;

/// With less than this from the start of its gap to the next, it gains little over a brief one.
const THOROUGH_ROOM_MS: f32 = 35.0;

/// After more gaps than these within this long, little is left for its long models to learn from.
const MOST_RECENT_GAPS: usize = 2;
const RECENT_MS: f32 = 600.0;

/// A blend needs this much audio before the gap, and a gap or piece of this length.
const LEAST_PAST_MS: f32 = 5.0;
const LEAST_GAP_MS: f32 = 1.5;

/// A fill that is steered by less audio than this can swing wildly, so the guard joins it instead.
const LEAST_AFTER_MS: f32 = 1.0;

/// Rebuilds the spans that `masks` want.
pub fn fill(excerpt: &mut Excerpt, masks: &[Mask], most: Effort, cancel: &Cancel) {
    let rate = excerpt.rate;
    let Some(rotation) = Rotation::of(excerpt, masks) else {
        for (track, mask) in excerpt.tracks.iter_mut().zip(masks) {
            fill_channel(&mut track.samples, mask, rate, most, cancel);
        }
        return;
    };
    let mask = &masks[0];
    let [mut mid, mut side] =
        rotation.apply([0, 1].map(|index| &excerpt.tracks[index].samples[..]));
    fill_channel(&mut mid, mask, rate, most, cancel);
    fill_channel(&mut side, mask, rate, Effort::Brief, cancel);
    for span in &mask.lost[mask.index_of(&mask.wanted[0])..] {
        let fills = rotation.apply([&mid[span.clone()], &side[span.clone()]]);
        for (track, fill) in excerpt.tracks.iter_mut().zip(fills) {
            track.samples[span.clone()].copy_from_slice(&fill);
        }
    }
}

fn fill_channel(samples: &mut [f32], mask: &Mask, rate: SampleRate, most: Effort, cancel: &Cancel) {
    let dense = dense::fill(samples, mask, rate, cancel);
    site::for_each(samples, &mask.after(&dense), |site| {
        let mut site = site.before_any_hit(rate);
        if site.after() < rate.samples(LEAST_AFTER_MS) && effort(&site, rate, most).is_some() {
            site.samples = &mut std::mem::take(&mut site.samples)[..site.gap.end];
        }
        quick::fill(&mut site, rate);
        if !cancel.is_requested() {
            improve(&mut site, rate, most);
        }
    });
}

/// Improves the quick fill that the site's gap holds.
pub fn improve(site: &mut Site, rate: SampleRate, most: Effort) {
    if let Some(effort) = effort(site, rate, most) {
        blend::improve(site, rate, effort);
    } else if site.gap.start < rate.samples(LEAST_PAST_MS) {
        // With no past, run time backwards: the networks know a missing future.
        let reach = blend::BRIEF_REACH_MS.map(|ms| rate.samples(ms));
        let mut backwards = View::of(site, reach, rate).reversed();
        if let Some(effort) = effort(&backwards.site(), rate, most) {
            blend::improve(&mut backwards.site(), rate, effort);
            site.samples[site.gap.clone()].copy_from_slice(backwards.reversed().fill());
        }
    }
}

/// The effort that suits a gap, if it can be blended at all.
pub fn effort(site: &Site, rate: SampleRate, most: Effort) -> Option<Effort> {
    let (gap, side) = (&site.gap, rate.samples(THOROUGH_SIDE_MS));
    if gap.start < rate.samples(LEAST_PAST_MS) || gap.len() < rate.samples(LEAST_GAP_MS) {
        return None;
    }
    let mostly_recorded = |window: std::ops::Range<usize>| {
        let recorded: usize = site
            .reliable_in(window.clone())
            .map(|span| span.len())
            .sum();
        10 * recorded >= 9 * window.len()
    };
    let after = rate
        .samples(THOROUGH_ROOM_MS)
        .saturating_sub(gap.len())
        .max(side);
    let recent = gap.start.saturating_sub(rate.samples(RECENT_MS))..gap.start;
    let earlier = spans::complement(
        &site.reliable_in(recent.clone()).collect::<Vec<_>>(),
        recent,
    );
    let earlier = earlier
        .iter()
        .filter(|gap| gap.len() >= rate.samples(LEAST_GAP_MS));
    let thorough = most == Effort::Thorough
        && earlier.count() <= MOST_RECENT_GAPS
        && gap.start >= side
        && site.after() >= after
        && mostly_recorded(gap.start - side..gap.start)
        && mostly_recorded(gap.end..gap.end + after);
    Some(if thorough {
        Effort::Thorough
    } else {
        Effort::Brief
    })
}
