//! Supplies the energy that prediction cannot.
//!
//! A least-squares fill holds only the predictable part of the sound, so it dips and turns dull.
//! Where it falls short of the level that the gap probably had, it is first raised, then joined by
//! the voice on either side, and then topped up with noise. The noise is a sample of what a model of
//! the context cannot predict, and bounds all three steps: it vanishes at the seams and around
//! tones that the model resolves.

pub mod levels;

use std::ops::Range;

use super::cells::Cells;
use super::noise::Noise;
use super::site::{Scale, Site};
use super::view::View;
use super::{cycles, quick};
use crate::dsp::fft::{Complex32, energy};
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, add_scaled, predict, resample};
use levels::{BANDS, Surroundings};

/// A dip shorter than this is not heard.
const SHORTEST_GAP_MS: f32 = 4.0;

/// The span of the model, and its greatest order, which bounds the cost at high rates.
const ORDER_MS: f32 = 12.0;
const GREATEST_ORDER: usize = 512;

/// The audio on each side that the model learns from.
const CONTEXT_MS: f32 = 30.0;

/// The fill itself is raised by at most this factor.
const MOST_GAIN: f32 = 8.0;

/// Voices are carried on at this rate or a little more.
const VOICE_HZ: u32 = 8000;

/// Noise reaches this share of the level that the other steps aim at, as of 1 kHz. It is heard
/// sooner than a dip in the lows and later in the highs, by the power of frequency that follows.
const NOISE_SHARE: f32 = 0.6;
const TILT: f32 = 0.2;

/// The noise is only a sample, so the amplitude that is added may exceed it by this factor.
const NOISE_MARGIN: f32 = 3.0;

/// Near a seam a dip is brief and the waveform matters more. The aim starts there at this share,
/// and is whole this far in.
const SEAM_SHARE: f32 = 0.7;
const DEEP_MS: f32 = 24.0;

/// What is added fades in over this long from each seam, where the prediction is still good.
const SEAM_MS: f32 = 8.0;

/// A fill from other channels is judged in stretches of this many frames, against as many on each
/// side. Its balance with them is uncertain, so noise aims at this share of what that gives.
const BALANCE_FRAMES: usize = 12;
const BALANCE_SHARE: f32 = 0.4;

/// The texture of one channel.
#[derive(Clone, Copy)]
pub struct Texture {
    pub rate: SampleRate,
    /// The setting, from 0 to 1.
    pub amount: f32,
    pub noise: Noise,
    /// The position of the track's first sample.
    pub origin: i64,
}

impl Texture {
    /// The share of the expected power to reach. The root spreads the audible range over the setting.
    fn share(&self) -> f32 {
        self.amount.sqrt()
    }

    fn applies(&self, site: &Site) -> bool {
        self.amount > 0.0 && site.gap.len() >= self.rate.samples(SHORTEST_GAP_MS)
    }

    /// Raises a fill towards the level that its own channel suggests.
    pub fn add(&self, site: Site) {
        if !self.applies(&site) {
            return;
        }
        let (site, mut cells) = (site.before_any_hit(self.rate), levels::cells(self.rate));
        let Some(surroundings) = Surroundings::measure(&site, &mut cells) else {
            return;
        };
        let (gap, hop) = (site.gap.clone(), cells.hop());
        let (unpredictable, (voice, voicing)) = (self.unpredictable(&site), self.voice(&site));
        let [mut shaped, mut raised] = [(); 2].map(|()| vec![0.0; gap.len()]);
        // With no audio after it, the last frame is part silence.
        let open_end = (site.after() == 0).then_some(gap.len());
        for (hops, centre) in (0..gap.len() + hop).step_by(hop).enumerate() {
            let mut fill = cells.spectrum(site.samples, (gap.start + centre) as isize);
            let [mut noise, voice] =
                [&unpredictable, &voice].map(|source| cells.spectrum(source, centre as isize));
            let inside =
                open_end.map_or(1.0, |end| rise((end + hop).saturating_sub(centre), 2 * hop));
            let along = (centre as f32 / gap.len() as f32).min(1.0);
            let from_seam =
                open_end.map_or(centre.min(gap.len().saturating_sub(centre)), |_| centre);
            let depth =
                SEAM_SHARE + (1.0 - SEAM_SHARE) * rise(from_seam, self.rate.samples(DEEP_MS));
            let voicing = voicing[0] + along * (voicing[1] - voicing[0]);
            for (bins, expected) in cells.bands.iter().zip(surroundings.expected(hops)) {
                let (fill, noise, voice) = (
                    &mut fill[bins.clone()],
                    &mut noise[bins.clone()],
                    &voice[bins.clone()],
                );
                let [present, unknown] =
                    [&*fill, noise].map(|bins| energy(bins) + f32::MIN_POSITIVE);
                let target = (self.share() * inside * depth * expected)
                    .min((present.sqrt() + NOISE_MARGIN * unknown.sqrt()).powi(2));
                let gain = (target / present).sqrt().clamp(1.0, MOST_GAIN);
                let missing = voicing * (target - gain * gain * present).max(0.0);
                let (voice_gain, reached) = (
                    gain_to_add(missing, gain, fill, voice),
                    gain * gain * present,
                );
                for (bin, voice) in fill.iter_mut().zip(voice) {
                    *bin = *bin * (gain - 1.0) + voice * voice_gain;
                }
                let reached = reached + if voice_gain > 0.0 { missing } else { 0.0 };
                let share = NOISE_SHARE.powf(cells.khz(bins).powf(-TILT));
                let gain = ((share * target - reached).max(0.0) / unknown)
                    .min(1.0)
                    .sqrt();
                noise.iter_mut().for_each(|bin| *bin *= gain);
            }
            cells.add(&mut shaped, centre as isize, noise);
            cells.add(&mut raised, centre as isize, fill);
        }
        let seam = self.rate.samples(SEAM_MS);
        for (index, sample) in site.samples[gap.clone()].iter_mut().enumerate() {
            let from_seam = open_end.map_or(index.min(gap.len() - 1 - index), |_| index);
            *sample += shaped[index] + rise(from_seam, seam) * raised[index];
        }
    }

    /// Tops up a fill from other channels, where it is far quieter against one of them than the
    /// audio on either side. The `partner` is a whole track, in which the sound comes `delay` later.
    pub fn add_beside(&self, site: Site, partner: &[f32], delay: isize) {
        if !self.applies(&site) {
            return;
        }
        let (mut cells, gap) = (levels::cells(self.rate), site.gap.clone());
        let (hop, shift) = (cells.hop(), site.offset as isize + delay);
        let reach = BALANCE_FRAMES * hop;
        let sums = |cells: &mut Cells, window: Range<usize>, step: usize| {
            let mut sums = [[f32::MIN_POSITIVE; BANDS]; 2];
            for centre in window.step_by(step).map(|centre| centre as isize) {
                add_scaled(&mut sums[0], 1.0, &cells.levels(site.samples, centre));
                add_scaled(&mut sums[1], 1.0, &cells.levels(partner, centre + shift));
            }
            sums
        };
        let window = site.window(reach);
        let sides = [
            window.start + hop..gap.start,
            gap.end + hop..window.end.saturating_sub(hop),
        ];
        let sides = sides.into_iter().filter(|side| !side.is_empty());
        let balances = sides.map(|side| sums(&mut cells, side, 2 * hop));
        let balances =
            balances.map(|[own, partner]| std::array::from_fn(|band| own[band] / partner[band]));
        let lesser =
            |a: [f32; BANDS], b: [f32; BANDS]| std::array::from_fn(|band| a[band].min(b[band]));
        let Some(balance) = balances.reduce(lesser) else {
            return;
        };
        let (mut unpredictable, mut shaped) = (None, vec![0.0; gap.len()]);
        for first in (0..gap.len() + hop).step_by(reach) {
            let centres = first..(first + reach).min(gap.len() + hop);
            let [own, heard] = sums(
                &mut cells,
                gap.start + centres.start..gap.start + centres.end,
                hop,
            );
            let missing = |band: usize| {
                self.share() * BALANCE_SHARE * balance[band] - own[band] / heard[band]
            };
            if (0..cells.bands.len()).all(|band| missing(band) <= 0.0) {
                continue;
            }
            let source = unpredictable.get_or_insert_with(|| self.unpredictable(&site));
            for centre in centres.step_by(hop).map(|centre| centre as isize) {
                let heard = cells.levels(partner, gap.start as isize + centre + shift);
                let mut noise = cells.spectrum(source, centre);
                for (band, bins) in cells.bands.iter().enumerate() {
                    let noise = &mut noise[bins.clone()];
                    let share =
                        missing(band).max(0.0) * heard[band] / (energy(noise) + f32::MIN_POSITIVE);
                    noise
                        .iter_mut()
                        .for_each(|bin| *bin *= share.min(1.0).sqrt());
                }
                cells.add(&mut shaped, centre, noise);
            }
        }
        add_scaled(&mut site.samples[gap], 1.0, &shaped);
    }

    /// The pitch cycles on either side, carried across the gap, and how far each side is voiced.
    fn voice(&self, site: &Site) -> (Vec<f32>, [f32; 2]) {
        let factor = (self.rate.hz() / VOICE_HZ) as usize;
        let reach = self.rate.samples(cycles::REACH_MS);
        let (low, voicing) =
            cycles::voiced(&View::of(site, [reach; 2], self.rate).decimated(factor));
        let mut voice = vec![0.0; site.gap.len()];
        resample::add_upsampled(&mut voice, &low, factor);
        (voice, voicing)
    }

    /// Noise through a model of the context, less what the model can tell from the audio after it.
    fn unpredictable(&self, site: &Site) -> Vec<f32> {
        let context = self.rate.samples(CONTEXT_MS);
        let model = site.fit(Scale {
            order: self.rate.samples(ORDER_MS).min(GREATEST_ORDER),
            context,
            decay: context as f32,
        });
        let (order, len) = (model.order(), site.gap.len());
        let start = self.origin + (site.offset + site.gap.start) as i64;
        let mut sample = vec![0.0; order];
        let positions = start..start + (len + site.after().min(order)) as i64;
        sample.extend(self.noise.at(positions, model.error_power));
        predict::synthesise(&mut sample, order, &model.filter);
        let mut told = sample.clone();
        // Only the end of a long gap depends on what follows it.
        let (reach, end) = (len.min(quick::LARGEST_SYSTEM / 2), order + len);
        told[..end - reach].fill(0.0);
        predict::interpolate(&mut told, end - reach..end, &model.filter);
        add_scaled(&mut sample, -1.0, &told);
        sample[order..end].to_vec()
    }
}

/// The gain at which `source` adds `missing` energy to `fill` times `fill_gain`. It is bounded, so
/// that a band the source lacks is not made of its leakage.
fn gain_to_add(missing: f32, fill_gain: f32, fill: &[Complex32], source: &[Complex32]) -> f32 {
    let own = energy(source);
    if missing >= 16.0 * own {
        return 0.0;
    }
    let shared = fill.iter().zip(source).map(|(a, b)| (a * b.conj()).re);
    let shared = (fill_gain * shared.sum::<f32>() / own).max(0.0);
    (shared * shared + missing / own).sqrt() - shared
}
