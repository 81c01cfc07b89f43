//! Blends many candidate fills of one gap, with weights that vary over time and frequency.

use std::sync::LazyLock;

use super::bass;
use super::evidence::Evidence;
use crate::dsp::fft::Complex32;
use crate::dsp::{SampleRate, add_scaled, peak, spans};
use crate::inpaint::method::Effort;
use crate::inpaint::network::Network;
use crate::inpaint::site::Site;
use crate::inpaint::view::View;

static BRIEF: LazyLock<Network> = LazyLock::new(|| Network::read(include_bytes!("brief.weights")));
static THOROUGH: LazyLock<Network> =
    LazyLock::new(|| Network::read(include_bytes!("thorough.weights")));

/// A network picks two mixes, and the blend goes past the first, away from the second, by this
/// share of their difference. So it can cancel an error that candidates have in common.
const OVERSHOOT: f32 = 0.5;

/// The blend works at the lowest whole fraction of the sample rate that is not under this.
/// Above its band the quick fill stays, so the cost hardly grows with the rate.
const WIDE_HZ: u32 = 22_050;

/// The rate drops further, down to this, to keep a long gap under so many samples. A solve costs
/// their square, and a brief effort has little time.
const NARROWEST_HZ: u32 = 7_000;
const BRIEF_UNKNOWNS: usize = 900;
const THOROUGH_UNKNOWNS: usize = 1_700;

/// How much audio before and after a gap the candidates of each effort use.
pub const BRIEF_REACH_MS: [f32; 2] = [super::PAST_MS, 200.0];
const THOROUGH_REACH_MS: [f32; 2] = [super::PAST_MS, 700.0];

/// Earlier fills this short are all but exact, and count as recorded.
const NEGLIGIBLE_FILL_MS: f32 = 1.0;

/// The blend takes over from the quick fill, which meets the audio without a step, over this long.
const SEAM_MS: f32 = 0.5;

/// A gap at its own rate and at that of the blend, scaled to a peak of 1.
pub struct Stage {
    /// The gap at its own rate.
    pub full: View,
    /// The gap at the rate of the blend.
    pub wide: View,
    /// What the samples were divided by.
    pub level: f32,
}

impl Stage {
    /// Copies a site whose gap holds the quick fill. There is nothing to blend in silence.
    pub fn new(site: &Site, rate: SampleRate, effort: Effort) -> Option<Self> {
        let (reach_ms, most_unknowns) = match effort {
            Effort::Brief => (BRIEF_REACH_MS, BRIEF_UNKNOWNS),
            Effort::Thorough => (THOROUGH_REACH_MS, THOROUGH_UNKNOWNS),
        };
        let [before, after] = reach_ms.map(|ms| rate.samples(ms));
        // A job keeps distant silence only if another channel sounds there, which must not matter.
        let distant = &site.samples[..site.gap.start.saturating_sub(after)];
        let silent = distant.iter().take_while(|&&sample| sample == 0.0).count();
        let mut full = View::of(site, [before.min(site.gap.start - silent), after], rate);
        let level = peak(&full.samples);
        if !level.is_normal() {
            return None;
        }
        let scale = level.recip();
        full.samples.iter_mut().for_each(|sample| *sample *= scale);
        let mut bridges = spans::complement(&full.reliable, 0..full.samples.len());
        bridges.retain(|fill| fill.len() <= rate.samples(NEGLIGIBLE_FILL_MS));
        full.reliable = spans::union(full.reliable.drain(..).chain(bridges));
        let factor = ((rate.hz() / WIDE_HZ) as usize)
            .max(site.gap.len().div_ceil(most_unknowns))
            .min((rate.hz() / NARROWEST_HZ) as usize);
        let wide = full.decimated(factor);
        Some(Self { full, wide, level })
    }
}

/// Improves the quick fill that the site's gap holds.
pub fn improve(site: &mut Site, rate: SampleRate, effort: Effort) {
    let Some(stage) = Stage::new(site, rate, effort) else {
        return;
    };
    let Evidence { mut cells, frames } = Evidence::gather(&stage.wide, effort);
    let mut blend = vec![0.0; stage.wide.gap.len()];
    for frame in frames {
        let mut mixed = vec![Complex32::ZERO; frame.spectra[0].len()];
        for (band, features) in cells.bands.iter().zip(&frame.features) {
            let weights = weigh(effort, features, frame.spectra.len());
            for (weight, spectrum) in weights.iter().zip(&frame.spectra) {
                band.clone()
                    .for_each(|bin| mixed[bin] += spectrum[bin] * weight);
            }
        }
        cells.add(&mut blend, frame.centre, mixed);
    }
    if effort == Effort::Thorough {
        let mut blended = stage.wide.clone();
        blended.set_fill(&blend);
        blend = bass::with_rumble(&blended);
    }
    let fill = stage.full.with_low_band(&stage.wide, &blend);
    let gains = site.seam_gains(rate.samples(SEAM_MS));
    for ((sample, blended), gain) in site.samples[site.gap.clone()]
        .iter_mut()
        .zip(fill)
        .zip(gains)
    {
        *sample += gain * (blended * stage.level - *sample);
    }
}

/// Weights that add up to 1. For each mix the network gives a score for each candidate, and a gain
/// for each feature that candidates have of their own.
fn weigh(effort: Effort, features: &[f32], candidates: usize) -> Vec<f32> {
    let mut outputs = match effort {
        Effort::Brief => BRIEF.apply(features),
        Effort::Thorough => THOROUGH.apply(features),
    };
    let (mut weights, half) = (vec![0.0; candidates], outputs.len() / 2);
    for (mix, share) in outputs.chunks_mut(half).zip([1.0 + OVERSHOOT, -OVERSHOOT]) {
        let (scores, gains) = mix.split_at_mut(candidates);
        for (&gain, own) in gains.iter().zip(features.chunks(candidates)) {
            add_scaled(scores, gain, own);
        }
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        // The floor keeps denormal numbers out.
        scores
            .iter_mut()
            .for_each(|score| *score = (*score - best).max(-30.0).exp());
        add_scaled(&mut weights, share / scores.iter().sum::<f32>(), scores);
    }
    weights
}
