//! The quick fill: one small autoregressive model, in well under a millisecond for most gaps.

use super::Track;
use super::fade::rise;
use super::site::{self, Scale, Site};
use crate::dsp::burg::Model;
use crate::dsp::{SampleRate, predict};

/// The model spans this much at most: a period of a low voice.
const LONGEST_ORDER_MS: f32 = 12.0;

/// Bounds the cost at high sample rates.
const GREATEST_ORDER: usize = 512;

/// A short gap needs no more than this order, plus the next for each lost sample.
const LEAST_ORDER: usize = 24;
const ORDER_PER_SAMPLE: usize = 4;

/// The context on each side, in multiples of the order.
const CONTEXT_ORDERS: usize = 3;

/// The most unknowns that are solved for together, which takes about half a millisecond.
pub const LARGEST_SYSTEM: usize = 1400;

/// Fills the wanted spans of one track.
pub fn fill(track: &mut Track, rate: SampleRate) {
    site::for_each(track, |mut site| fill_site(&mut site, rate));
}

/// Fills one gap.
pub fn fill_site(site: &mut Site, rate: SampleRate) {
    let order = (LEAST_ORDER + ORDER_PER_SAMPLE * site.gap.len())
        .min(rate.samples(LONGEST_ORDER_MS))
        .min(GREATEST_ORDER);
    let mut model = site.fit(Scale {
        order,
        context: CONTEXT_ORDERS * order,
        decay: order as f32,
    });
    if model.order() == 0 && site.gap.start.max(site.after()) > 0 {
        // With nothing to learn from, join the neighbours and sink to zero within milliseconds.
        model.filter = vec![1.0, -(-1.0 / rate.samples(2.0) as f64).exp()];
    }
    if site.gap.len() <= LARGEST_SYSTEM || site.after() == 0 {
        site.interpolate(&model);
    } else {
        meet_halfway(site, &model);
    }
}

/// Fades from the forward extrapolation to the backward one, in time linear in the gap.
fn meet_halfway(site: &mut Site, model: &Model) {
    let (gap, window) = (site.gap.clone(), site.window(model.order()));
    site.samples[gap.clone()].fill(0.0);
    predict::synthesise(&mut site.samples[..gap.end], gap.start, &model.filter);
    let mut backward = site.samples[gap.start..window.end].to_vec();
    backward.reverse();
    let known = backward.len() - gap.len();
    backward[known..].fill(0.0);
    predict::synthesise(&mut backward, known, &model.filter);
    // A side that cannot feed the whole model only serves to meet the audio there.
    let trust = |side: usize| {
        (side as f32 / model.order().max(1) as f32)
            .clamp(0.05, 1.0)
            .powi(2)
    };
    let (ahead, behind) = (trust(gap.start), trust(known));
    let pairs = site.samples[gap.clone()]
        .iter_mut()
        .zip(backward.iter().rev());
    for (index, (sample, backward)) in pairs.enumerate() {
        let share = rise(index, gap.len());
        let share = share * behind / (share * behind + (1.0 - share) * ahead);
        *sample += share * (backward - *sample);
    }
}
