//! Supplies the energy that prediction cannot.
//!
//! A least-squares fill holds only the predictable part of the sound, so it dips and turns dull.
//! Where it falls short of its neighbours' level, it is first raised, which keeps a voice voiced,
//! and then topped up with noise. The noise is a sample of what a model of the context cannot
//! predict, and bounds both steps: it vanishes at the seams and around tones that the model resolves.

use super::cells::Cells;
use super::noise::Noise;
use super::quick;
use super::site::{Scale, Site};
use crate::dsp::fft::energy;
use crate::dsp::window::rise;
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

/// The fill itself is raised to this many times the share that noise reaches, but by at most 6 dB.
const OWN_SHARE: f32 = 2.0;
const MOST_GAIN: f32 = 2.0;

/// Levels are interpolated in this power: nearly in decibels, so that a hit on one side casts
/// little before or after it, yet silence on one side does not empty the gap.
const LEVEL_POWER: f32 = 0.15;

/// Raises the site's fill to `amount` of the power that its neighbours suggest, as of 1 kHz.
/// `origin` is the position of the track's first sample.
pub fn add(site: Site, rate: SampleRate, amount: f32, noise: Noise, origin: i64) {
    let (gap, hop) = (site.gap.clone(), rate.samples(HOP_MS));
    if amount <= 0.0 || gap.len() < rate.samples(SHORTEST_GAP_MS) {
        return;
    }
    let site = &mut site.before_any_hit(rate);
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
    let own_share = (OWN_SHARE * amount).min(1.0);
    let [mut shaped, mut raised] = [(); 2].map(|()| vec![0.0; gap.len()]);
    for centre in (0..gap.len() + hop).step_by(hop) {
        let along = (centre as f32 / gap.len() as f32).min(1.0);
        let mut fill = cells.spectrum(site.samples, (gap.start + centre) as isize);
        let mut noise = cells.spectrum(&unpredictable, centre as isize);
        for (band, bins) in cells.bands.iter().enumerate() {
            let [from, to] = [first[band], last[band]].map(|level| level.powf(LEVEL_POWER));
            let expected = (from + along * (to - from)).powf(LEVEL_POWER.recip());
            let (fill, noise) = (&mut fill[bins.clone()], &mut noise[bins.clone()]);
            let [present, unknown] = [&*fill, noise].map(|bins| energy(bins) + f32::MIN_POSITIVE);
            let most = MOST_GAIN.min(1.0 + (unknown / present).sqrt());
            let gain = (own_share * expected / present).sqrt().min(most).max(1.0);
            fill.iter_mut().for_each(|bin| *bin *= gain - 1.0);
            let missing = (shares[band] * expected - gain * gain * present).max(0.0);
            let gain = (missing / unknown).min(1.0).sqrt();
            noise.iter_mut().for_each(|bin| *bin *= gain);
        }
        cells.add(&mut shaped, centre as isize, noise);
        cells.add(&mut raised, centre as isize, fill);
    }
    for (index, sample) in site.samples[gap.clone()].iter_mut().enumerate() {
        let from_seam = index.min(gap.len() - 1 - index);
        *sample += shaped[index] + rise(from_seam, 2 * hop) * raised[index];
    }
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
