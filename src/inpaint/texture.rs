//! Shaped noise for the energy that prediction cannot supply.
//!
//! A least-squares fill holds only the predictable part of the sound, so it dips and turns dull.
//! The noise is a sample of what a model of the context cannot predict: it vanishes at both seams
//! and around tones that the model resolves. It is let in only where the fill falls short of its neighbours' level.

use super::cells::{Cells, energy};
use super::noise::Noise;
use super::quick;
use super::site::{Scale, Site};
use crate::dsp::{SampleRate, predict};

/// A dip shorter than this is not heard.
const SHORTEST_GAP_MS: f32 = 4.0;

/// Levels are compared in frames this far apart.
const HOP_MS: f32 = 4.0;

/// The span of the model, and its greatest order, which bounds the cost at high rates.
const ORDER_MS: f32 = 12.0;
const GREATEST_ORDER: usize = 512;

/// The audio on each side that the model learns from.
const CONTEXT_MS: f32 = 30.0;

/// How much sooner the highs are restored than the lows, where a dip is heard less and noise more.
const TILT: f32 = 0.2;

/// Raises the site's fill to `amount` of the power that its neighbours suggest, as of 1 kHz.
/// `origin` is the position of the track's first sample.
pub fn add(site: &mut Site, rate: SampleRate, amount: f32, noise: Noise, origin: i64) {
    let (gap, hop) = (site.gap.clone(), rate.samples(HOP_MS));
    if amount <= 0.0 || gap.len() < rate.samples(SHORTEST_GAP_MS) {
        return;
    }
    let mut cells = Cells::new(hop, rate.hz() as f32);
    let before =
        (gap.start >= 2 * hop).then(|| cells.levels(site.samples, (gap.start - hop) as isize));
    let after =
        (site.after() >= 2 * hop).then(|| cells.levels(site.samples, (gap.end + hop) as isize));
    let (Some(first), Some(last)) = (
        before.as_ref().or(after.as_ref()),
        after.as_ref().or(before.as_ref()),
    ) else {
        return;
    };
    let unpredictable = unpredictable(site, rate, noise, origin);
    let shares: Vec<f32> = (cells.bands.iter())
        .map(|bins| amount.powf(cells.khz(bins).powf(-TILT)))
        .collect();
    let mut shaped = vec![0.0; gap.len()];
    for centre in (0..gap.len() + hop).step_by(hop) {
        let along = (centre as f32 / gap.len() as f32).min(1.0);
        let present = cells.levels(site.samples, (gap.start + centre) as isize);
        let mut spectrum = cells.spectrum(&unpredictable, centre as isize);
        for (band, bins) in cells.bands.iter().enumerate() {
            // Midway in decibels, so that a hit on one side casts little noise before or after it.
            let expected = first[band].powf(1.0 - along) * last[band].powf(along);
            let missing = (shares[band] * expected - present[band]).max(0.0);
            let bins = &mut spectrum[bins.clone()];
            let gain = (missing / (energy(bins) + f32::MIN_POSITIVE))
                .min(1.0)
                .sqrt();
            bins.iter_mut().for_each(|bin| *bin *= gain);
        }
        cells.add(&mut shaped, centre as isize, spectrum);
    }
    site.samples[gap]
        .iter_mut()
        .zip(shaped)
        .for_each(|(sample, noise)| *sample += noise);
}

/// Noise through a model of the context, less what the model can tell from the audio after it.
fn unpredictable(site: &Site, rate: SampleRate, noise: Noise, origin: i64) -> Vec<f32> {
    let context = rate.samples(CONTEXT_MS);
    let model = site.fit(Scale {
        order: rate.samples(ORDER_MS).min(GREATEST_ORDER),
        context,
        decay: context as f32,
    });
    let (order, len) = (model.order(), site.gap.len());
    let start = origin + (site.offset + site.gap.start) as i64;
    let mut sample = vec![0.0; order];
    sample.extend(noise.at(
        start..start + (len + site.after().min(order)) as i64,
        model.error_power,
    ));
    predict::synthesise(&mut sample, order, &model.filter);
    let mut told = sample.clone();
    // Only the end of a long gap depends on what follows it.
    let reach = len.min(quick::LARGEST_SYSTEM / 2);
    let end = order + len;
    told[..end - reach].fill(0.0);
    predict::interpolate(&mut told, end - reach..end, &model.filter);
    sample
        .iter()
        .zip(told)
        .skip(order)
        .take(len)
        .map(|(all, told)| all - told)
        .collect()
}
