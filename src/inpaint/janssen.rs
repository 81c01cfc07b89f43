//! Gap-wise Janssen interpolation with Burg's estimator (Mokrý and Rajmic, arXiv 2403.04433).

use super::excerpt::Cancel;
use super::mask::Mask;
use super::site::{self, Scale};
use crate::dsp::{SampleRate, burg};

/// The span of the model.
const ORDER_MS: f32 = 28.0;

/// A gap of a few samples gets this order, plus the next for each of them: they come in hundreds.
const LEAST_ORDER: usize = 64;
const ORDER_PER_SAMPLE: usize = 16;

/// The audio on each side of the gap, in multiples of the order.
const CONTEXT_ORDERS: usize = 3;

/// The model of the starting estimate is smaller, which is faster and hardly worse.
const START_PERCENT: usize = 40;

/// The starting estimate favours the audio within this many orders of the gap.
const START_DECAY_ORDERS: f32 = 2.0;

/// Started from a fit to the context, further rounds only make the model believe its own fill.
const ROUNDS: usize = 1;

/// Rebuilds the wanted spans of one track.
pub fn fill(samples: &mut [f32], mask: &Mask, rate: SampleRate, cancel: &Cancel) {
    site::for_each(samples, mask, |site| {
        let mut site = site.before_any_hit(rate);
        if cancel.is_requested() {
            return;
        }
        let order = rate
            .samples(ORDER_MS)
            .min(LEAST_ORDER + ORDER_PER_SAMPLE * site.gap.len());
        let scale = Scale {
            order,
            context: CONTEXT_ORDERS * order,
            decay: f32::INFINITY,
        };
        let decay = START_DECAY_ORDERS * order as f32;
        let [order, context] = [order, scale.context].map(|size| size * START_PERCENT / 100);
        let (stretches, order) = site.context(Scale {
            order,
            context,
            decay,
        });
        let model = burg::fit_tapered(&stretches, order);
        site.interpolate(&model);
        for _ in 0..ROUNDS {
            let (stretches, order) = site.context_with_estimates(scale);
            let model = burg::fit_weighted(&stretches, order.min(site.gap.start.max(site.after())));
            site.interpolate(&model);
        }
    });
}
