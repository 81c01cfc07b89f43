//! Blends many candidate fills of one gap, with weights that vary over time and frequency.

use super::evidence::Evidence;
use super::network::Network;
use super::view::View;
use crate::dsp::fft::Complex32;
use crate::dsp::{SampleRate, peak, spans};
use crate::inpaint::method::Effort;
use crate::inpaint::site::Site;

/// The blend works at the lowest whole fraction of the sample rate that is not under this.
/// Above its band the quick fill stays, so the cost hardly grows with the rate.
const WIDE_HZ: u32 = 22_050;

/// The rate drops further, down to this, to keep a long gap under so many samples. A solve costs
/// their square, and a brief effort has little time.
const NARROWEST_HZ: u32 = 7_000;
const BRIEF_UNKNOWNS: usize = 900;
const THOROUGH_UNKNOWNS: usize = 1_700;

/// How much audio before and after a gap the candidates of each effort use.
pub const BRIEF_REACH_MS: [f32; 2] = [200.0, 200.0];
const THOROUGH_REACH_MS: [f32; 2] = [super::PAST_MS, 700.0];

/// Earlier fills this short are all but exact, and count as recorded.
const NEGLIGIBLE_FILL_MS: f32 = 1.0;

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
        let window = site.window(before).start..site.window(after).end;
        let level = peak(&site.samples[window.clone()]);
        if !level.is_normal() {
            return None;
        }
        let mut reliable: Vec<_> = site.reliable_in(window.clone()).collect();
        let mut bridges = spans::complement(&reliable, window.clone());
        bridges.retain(|fill| fill.len() <= rate.samples(NEGLIGIBLE_FILL_MS));
        reliable = spans::union(reliable.into_iter().chain(bridges));
        let shift =
            |span: &std::ops::Range<usize>| span.start - window.start..span.end - window.start;
        let full = View {
            samples: site.samples[window.clone()]
                .iter()
                .map(|x| x / level)
                .collect(),
            gap: shift(&site.gap),
            reliable: reliable.iter().map(shift).collect(),
            hz: rate.hz() as f32,
        };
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
            for (weight, spectrum) in Network::of(effort)
                .weigh(features)
                .iter()
                .zip(&frame.spectra)
            {
                band.clone()
                    .for_each(|bin| mixed[bin] += spectrum[bin] * weight);
            }
        }
        cells.add(&mut blend, frame.centre, mixed);
    }
    let fill = stage.full.with_low_band(&stage.wide, &blend);
    for (sample, value) in site.samples[site.gap.clone()].iter_mut().zip(fill) {
        *sample = value * stage.level;
    }
}
