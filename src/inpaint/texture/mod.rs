//! Supplies the energy that prediction cannot.
//!
//! A least-squares fill holds only the predictable part of the sound, so it dips and turns dull.
//! Texture adds a mix of [sources], with gains that a network sets for each cell of time and
//! frequency. It was trained to make the result sound like the lost audio.

mod beside;
mod gains;
mod sources;
mod surroundings;

use super::DEFAULT_TEXTURE;
use super::cells::Cells;
use super::noise::Noise;
use super::site::Site;
use crate::dsp::SampleRate;
use crate::dsp::fft::Complex32;
pub use gains::Frame;
use sources::Sources;
use surroundings::Surroundings;

/// A dip shorter than this is not heard.
const SHORTEST_GAP_MS: f32 = 4.0;

/// What is added fades in over this long from each seam, where the prediction is still good.
const SEAM_MS: f32 = 4.0;

/// Frames are this far apart, and so span a period of a low voice.
const HOP_MS: f32 = 8.0;

/// Where bands meet. Those beyond the sample rate are silent.
const EDGES_HZ: [f32; MOST_BANDS - 1] = [
    160.0, 280.0, 410.0, 590.0, 780.0, 1030.0, 1340.0, 1720.0, 2160.0, 2720.0, 3400.0, 4200.0,
    5200.0, 6400.0, 8000.0, 12000.0,
];
const MOST_BANDS: usize = 17;

/// The network knows the bands up to 8 kHz. Those above follow the last of them.
const BANDS: usize = 15;

/// The cells that Texture works in.
pub fn cells(rate: SampleRate) -> Cells {
    Cells::new(rate.samples(HOP_MS), rate.hz() as f32, &EDGES_HZ)
}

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

/// What can be added to one gap, and what the network is told about each of its frames.
pub struct Survey {
    pub sources: Sources,
    pub frames: Vec<Frame>,
}

impl Texture {
    fn applies(&self, site: &Site) -> bool {
        self.amount > 0.0 && site.gap.len() >= self.rate.samples(SHORTEST_GAP_MS)
    }

    /// Raises a fill towards the level that its own channel suggests.
    pub fn add(&self, site: Site) {
        if !self.applies(&site) {
            return;
        }
        let (site, mut cells) = (site.before_any_hit(self.rate), cells(self.rate));
        let Some(Survey { sources, frames }) = self.survey(&site, &mut cells) else {
            return;
        };
        let (len, strength) = (site.gap.len(), (self.amount / DEFAULT_TEXTURE).sqrt());
        let mut added = vec![0.0; len];
        for (hops, (frame, spectra)) in frames.iter().zip(&sources.spectra).enumerate() {
            let mut mixed = vec![Complex32::ZERO; spectra[0].len()];
            for (gains, spectrum) in frame.gains(strength).iter().zip(spectra) {
                for (bins, gain) in cells.bands.iter().zip(gains) {
                    bins.clone()
                        .for_each(|bin| mixed[bin] += spectrum[bin] * gain);
                }
            }
            cells.add(&mut added, (hops * cells.hop()) as isize, mixed);
        }
        let gains = site.seam_gains(self.rate.samples(SEAM_MS));
        for ((sample, added), gain) in site.samples[site.gap].iter_mut().zip(added).zip(gains) {
            *sample += gain * added;
        }
    }

    /// There is nothing to survey in silence.
    pub fn survey(&self, site: &Site, cells: &mut Cells) -> Option<Survey> {
        let surroundings = Surroundings::measure(site, cells)?;
        let sources = Sources::new(site, self, cells);
        // A frame that overruns an open end is part silence, so it goes by the last whole one.
        let last = match site.after() {
            0 => (site.gap.len() / cells.hop()).saturating_sub(1),
            _ => usize::MAX,
        };
        let frames = (0..sources.spectra.len())
            .map(|hops| Frame::new(&surroundings, &sources, hops.min(last), cells));
        Some(Survey {
            frames: frames.collect(),
            sources,
        })
    }
}
