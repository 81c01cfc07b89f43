//! The quick fill: one small autoregressive model, in well under a millisecond for most gaps.

use super::site::{Scale, Site};
use crate::dsp::burg::Model;
use crate::dsp::window::rise;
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

/// The greatest order and system of a hasty fill.
const HASTY_SIZE: usize = 128;

/// Whether a quick fill has the time that it needs.
#[derive(Clone, Copy, Debug)]
pub enum Haste {
    /// It has.
    Calm,
    /// Many are waiting, so it is made by a much smaller model.
    Hasty,
}

/// Fills one gap.
pub fn fill(site: &mut Site, rate: SampleRate) {
    fill_in(Haste::Calm, site, rate);
}

/// As [`fill`], in as little time as `haste` says.
pub fn fill_in(haste: Haste, site: &mut Site, rate: SampleRate) {
    let (greatest_order, largest_system) = match haste {
        Haste::Calm => (GREATEST_ORDER, LARGEST_SYSTEM),
        Haste::Hasty => (HASTY_SIZE, HASTY_SIZE),
    };
    let order = (LEAST_ORDER + ORDER_PER_SAMPLE * site.gap.len())
        .min(rate.samples(LONGEST_ORDER_MS))
        .min(greatest_order);
    let mut model = site.fit(Scale {
        order,
        context: CONTEXT_ORDERS * order,
        decay: 3.0 * order as f32,
    });
    if model.order() == 0 && site.gap.start.max(site.after()) > 0 {
        // With nothing to learn from, join the neighbours and sink to zero within milliseconds.
        model.filter = vec![1.0, -(-1.0 / rate.samples(2.0) as f64).exp()];
    }
    if site.gap.len() <= largest_system || site.after() == 0 {
        site.interpolate(&model);
    } else {
        meet_halfway(site, &model);
    }
}

/// Fades from the forward extrapolation to the backward one, in time linear in the gap.
fn meet_halfway(site: &mut Site, model: &Model) {
    let (gap, order) = (site.gap.clone(), model.order());
    let window = site.window(order);
    let mut samples = site.samples[window.clone()].to_vec();
    let forward = extrapolated(&samples, gap.start - window.start, gap.len(), model);
    samples.reverse();
    let backward = extrapolated(&samples, window.end - gap.end, gap.len(), model);
    let fill = &mut site.samples[gap];
    match (forward, backward) {
        (Some(forward), Some(backward)) => {
            for (index, (ahead, behind)) in forward.iter().zip(backward.iter().rev()).enumerate() {
                fill[index] = ahead + rise(index, forward.len()) * (behind - ahead);
            }
        }
        (Some(forward), None) => fill.copy_from_slice(&forward),
        (None, backward) => fill
            .iter_mut()
            .rev()
            .zip(backward.into_iter().flatten())
            .for_each(|(x, behind)| *x = behind),
    }
}

/// The `len` samples that follow the first `known`, if those are enough to feed the model.
fn extrapolated(samples: &[f32], known: usize, len: usize, model: &Model) -> Option<Vec<f32>> {
    (known >= model.order()).then(|| {
        let mut samples = samples[..known + len].to_vec();
        predict::interpolate(&mut samples, known..known + len, &model.filter);
        samples.split_off(known)
    })
}
