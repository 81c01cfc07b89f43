//! Autoregressive candidates: the plain fill, and others that each drop one of its assumptions.

use crate::dsp::burg::{self, Model, Stretch, WEIGHT_SPAN};
use crate::dsp::window::rise;
use crate::dsp::{correlate, dot};
use crate::inpaint::site::Scale;
use crate::inpaint::view::View;

/// The context on each side, and the distance at which it counts a quarter, in model spans.
pub const CONTEXT_ORDERS: f32 = 3.0;
const DECAY_ORDERS: f32 = 1.2;

/// Added to both, as even the shortest model needs a few pitch periods to learn from.
const CONTEXT_BASE_MS: f32 = 15.0;
const DECAY_BASE_MS: f32 = 3.0;

/// The order of the small model whose errors show where the audio is rough.
const ROUGHNESS_ORDER: usize = 16;

/// No passage counts as smoother than this share of the mean roughness.
const LEAST_ROUGHNESS: f32 = 0.05;

/// The share of the gap over which an extrapolation gives way to the estimate, to meet the far side.
const LANDING_SHARE: f32 = 0.15;

/// The length of the blocks whose levels make the envelope.
const ENVELOPE_BLOCK_MS: f32 = 14.0;

/// The envelope stays within 30 dB of the mean level, so that silence is not made loud.
const ENVELOPE_FLOOR: f32 = 1e-3;

/// The least-squares fill under a model of both sides that spans `order_ms`.
pub fn predicted(view: &View, order_ms: f32) -> Vec<f32> {
    interpolated(view, &learn(view, order_ms))
}

/// A model of the recorded audio on both sides that spans `order_ms`.
pub fn learn(view: &View, order_ms: f32) -> Model {
    let (scale, mut view) = (scale(view, order_ms), within_reach(view, order_ms));
    fit(view.site().context(scale))
}

/// The least-squares fill under `model`.
pub fn interpolated(view: &View, model: &Model) -> Vec<f32> {
    let mut view = view.crop(model.order(), model.order());
    view.site().interpolate(model);
    view.fill().to_vec()
}

/// A round of Janssen's method: the model learns from the estimates too, and so spans the gap.
pub fn refitted(view: &View, order_ms: f32) -> Vec<f32> {
    let (scale, mut near) = (scale(view, order_ms), within_reach(view, order_ms));
    let site = near.site();
    let (stretches, order) = site.context_with_estimates(scale);
    let order = order.min(view.gap.start.max(view.after()));
    interpolated(view, &burg::fit_tapered(&stretches, order))
}

fn within_reach(view: &View, order_ms: f32) -> View {
    let context = scale(view, order_ms).context;
    let recorded = view
        .reliable
        .iter()
        .rfind(|span| span.end <= view.gap.start);
    let earlier_fills = recorded.map_or(0, |span| view.gap.start - span.end);
    view.crop(earlier_fills + context, context)
}

fn scale(view: &View, order_ms: f32) -> Scale {
    let order = view.span(order_ms).max(2);
    Scale {
        order,
        context: view.span(CONTEXT_BASE_MS + CONTEXT_ORDERS * order_ms),
        decay: view.span(DECAY_BASE_MS + DECAY_ORDERS * order_ms) as f32,
    }
}

/// Fits a model in which rough passages count less, so that a drum hit nearby is not learned.
fn fit((mut stretches, order): (Vec<Stretch>, usize)) -> Model {
    let small = burg::fit_weighted(&stretches, ROUGHNESS_ORDER.min(order));
    let scale = small.error_power.sqrt().recip();
    let taps: Vec<f32> = small
        .filter
        .iter()
        .rev()
        .map(|tap| (scale * tap) as f32)
        .collect();
    let reach = (order / 3).max(4 * ROUGHNESS_ORDER) / WEIGHT_SPAN;
    let usable = |s: &&mut Stretch| s.samples.len() > taps.len() + WEIGHT_SPAN && scale < 1e15;
    for stretch in stretches.iter_mut().filter(usable) {
        let errors = correlate(
            &taps,
            stretch.samples,
            stretch.samples.len() - small.order(),
        );
        let mut sums = vec![0.0];
        sums.extend(
            errors
                .as_chunks::<WEIGHT_SPAN>()
                .0
                .iter()
                .scan(0.0, |sum, block| {
                    *sum += f64::from(dot(block, block));
                    Some(*sum)
                }),
        );
        for (index, weight) in stretch.weights.iter_mut().enumerate() {
            let centre = index
                .saturating_sub(taps.len() / WEIGHT_SPAN)
                .min(sums.len() - 1);
            let (from, to) = (
                centre.saturating_sub(reach),
                (centre + reach).min(sums.len() - 1),
            );
            *weight /= (sums[to] - sums[from]) as f32 / ((to - from) * WEIGHT_SPAN) as f32
                + LEAST_ROUGHNESS;
        }
    }
    burg::fit_tapered(&stretches, order)
}

/// The sound before the gap carried on, for when a new one starts late in the gap or after it.
pub fn forward(view: &View, order_ms: f32) -> Vec<f32> {
    let mut fill = predicted(&within_reach(view, order_ms).crop(usize::MAX, 0), order_ms);
    if view.after() > 0 {
        let landing = (LANDING_SHARE * fill.len() as f32) as usize;
        let pairs = fill.iter_mut().zip(view.fill()).rev().take(landing);
        for (index, (sample, estimate)) in pairs.enumerate() {
            *sample = estimate + rise(index, landing) * (*sample - estimate);
        }
    }
    fill
}

/// The sound after the gap carried back, for when it starts early in the gap.
pub fn backward(view: &View, order_ms: f32) -> Vec<f32> {
    let mut fill = forward(&within_reach(view, order_ms).reversed(), order_ms);
    fill.reverse();
    fill
}

/// A fill of the audio with its envelope divided out, for swells and decays.
pub fn levelled(view: &View, order_ms: f32) -> Vec<f32> {
    let mut view = within_reach(view, order_ms);
    let (gap, block) = (view.gap.clone(), view.span(ENVELOPE_BLOCK_MS));
    let power = |samples: &[f32]| dot(samples, samples) / samples.len() as f32;
    let floor = ENVELOPE_FLOOR * power(&view.samples) + f32::MIN_POSITIVE;
    let before = (0..gap.start)
        .rev()
        .step_by(block)
        .rev()
        .map(|last| (last + 1).saturating_sub(block)..last + 1);
    let len = view.samples.len();
    let after = (gap.end..len)
        .step_by(block)
        .map(|start| start..len.min(start + block));
    let knots: Vec<(usize, f32)> = before
        .chain(after)
        .filter(|span| 2 * span.len() > block)
        .map(|span| {
            (
                span.start.midpoint(span.end),
                (power(&view.samples[span]) + floor).sqrt(),
            )
        })
        .collect();
    let mut envelope = vec![knots.first().map_or(1.0, |knot| knot.1); len];
    for pair in knots.windows(2) {
        let ((from, mut level), (to, last)) = (pair[0], pair[1]);
        let step = (last / level).powf(1.0 / (to - from) as f32);
        for value in &mut envelope[from..to] {
            *value = level;
            level *= step;
        }
        envelope[to..].fill(last);
    }
    view.samples
        .iter_mut()
        .zip(&envelope)
        .for_each(|(sample, level)| *sample /= level);
    let fill = predicted(&view, order_ms);
    fill.iter()
        .zip(&envelope[gap])
        .map(|(sample, level)| sample * level)
        .collect()
}
