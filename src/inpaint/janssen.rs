//! Gap-wise Janssen interpolation with Burg's estimator (Mokrý and Rajmic, arXiv 2403.04433).

use super::site::{self, Scale};
use super::{Cancel, Track};
use crate::dsp::{SampleRate, burg};

/// The audio on each side of the gap: the paper's 4096 samples at 44.1 kHz.
pub const CONTEXT_MS: f32 = 93.0;

/// The span of the model.
const ORDER_MS: f32 = 32.0;

/// Started from a fit to the context, further rounds only make the model believe its own fill.
const ROUNDS: usize = 1;

/// Rebuilds the wanted spans of one track.
pub fn fill(track: &mut Track, rate: SampleRate, cancel: &Cancel) {
    let context = rate.samples(CONTEXT_MS);
    let scale = Scale {
        order: rate.samples(ORDER_MS),
        context,
        decay: f32::INFINITY,
    };
    site::for_each(track, |mut site| {
        if cancel.is_requested() {
            return;
        }
        site.interpolate(&site.fit(scale));
        for _ in 0..ROUNDS {
            let (stretches, order) = site.lesson_with_estimates(scale);
            site.interpolate(&burg::fit_weighted(stretches, order));
        }
    });
}
