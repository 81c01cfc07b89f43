//! How much of each source a frame gets. `tools/train_texture.py` mirrors this, but for the lift.

use std::sync::LazyLock;

use super::sources::{FILL, NOISE, SOURCES, Sources, YARDSTICK};
use super::surroundings::{self, LOG_SCALE, Logs, Surroundings};
use super::{BANDS, MOST_BANDS};
use crate::dsp::dot;
use crate::inpaint::cells::Cells;
use crate::inpaint::network::Network;

static NETWORK: LazyLock<Network> =
    LazyLock::new(|| Network::read(include_bytes!("gains.weights")));

/// The greatest gain, so that a band that a source lacks is not made of its leakage.
const MOST_GAIN: f32 = 8.0;

/// A source adds at most this many times the amplitude of the yardstick. So steady tones stay clean.
const NOISE_MARGIN: f32 = 3.0;

/// Training counts added sound more than missing sound, which leaves an extrapolation dull. So
/// its noise is raised by this much from the band above 2.2 kHz on.
const LIFT: f32 = 1.7;
const FIRST_LIFTED_BAND: usize = 9;

/// What is known of one frame. Energies are shares of the loudest band nearby.
pub struct Frame {
    /// The straight line between the sides, which the network's levels are relative to.
    line: Logs,
    energies: [[f32; MOST_BANDS]; SOURCES],
    features: Vec<f32>,
    is_one_sided: bool,
}

impl Frame {
    /// The frame so many `hops` into the gap.
    pub fn new(surroundings: &Surroundings, sources: &Sources, hops: usize, cells: &Cells) -> Self {
        let ((line, mut features), spectra) = (surroundings.describe(hops), &sources.spectra[hops]);
        let energies = spectra.each_ref().map(|spectrum| {
            let levels = cells.energies(spectrum);
            std::array::from_fn(|band| levels.get(band).unwrap_or(&0.0) / surroundings.loudest)
        });
        for levels in &energies {
            let logs = surroundings::logs(levels, 1.0);
            features.extend(surroundings::offsets(&logs, &line));
        }
        for voice in FILL + 1..NOISE {
            let likeness = |band: usize| {
                let bins = cells.bands.get(band)?;
                let [a, b] = [FILL, voice].map(|source| &spectra[source][bins.clone()]);
                let shared: f32 = dot(bytemuck::cast_slice(a), bytemuck::cast_slice(b));
                let both = energies[FILL][band].sqrt() * energies[voice][band].sqrt();
                Some(shared / surroundings.loudest / (both + 1e-9))
            };
            features.extend((0..BANDS).map(|band| likeness(band).unwrap_or(0.0)));
        }
        features.extend(sources.periods.as_flattened());
        Self {
            line,
            energies,
            features,
            is_one_sided: surroundings.is_one_sided(),
        }
    }

    /// The gain of each source in each band, at `strength` times the amplitude that was learned.
    pub fn gains(&self, strength: f32) -> [[f32; MOST_BANDS]; YARDSTICK] {
        let levels = NETWORK.apply(&self.features);
        let gain = |source: usize, band: usize| {
            let log = self.line[band] + levels[source * BANDS + band.min(BANDS - 1)];
            let wish = (LOG_SCALE * log.clamp(-8.0, 0.5)).exp();
            let most = NOISE_MARGIN.powi(2) * self.energies[YARDSTICK][band];
            let added = wish * most / (wish + most);
            let own = self.energies[source][band] + added / MOST_GAIN.powi(2);
            let is_lifted = self.is_one_sided && source == NOISE && band >= FIRST_LIFTED_BAND;
            let strength = if is_lifted { LIFT * strength } else { strength };
            strength * (added / (own + 1e-20)).sqrt()
        };
        std::array::from_fn(|source| std::array::from_fn(|band| gain(source, band)))
    }

    /// The line, the energies and the features.
    #[cfg(feature = "training")]
    pub fn numbers(&self) -> Vec<f32> {
        [&self.line, self.energies.as_flattened(), &self.features].concat()
    }
}
