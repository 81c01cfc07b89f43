//! How loud each band of a gap probably was: a straight line in decibels between its sides,
//! corrected by a small network that has seen how speech and music rise and fall.

use std::sync::LazyLock;

use crate::dsp::SampleRate;
use crate::inpaint::cells::Cells;
use crate::inpaint::network::Network;
use crate::inpaint::site::Site;

static NETWORK: LazyLock<Network> =
    LazyLock::new(|| Network::read(include_bytes!("levels.weights")));

/// Levels are measured in frames this far apart, which span a period of a low voice.
pub const HOP_MS: f32 = 8.0;

/// Where bands meet. Those beyond the sample rate are silent.
const EDGES_HZ: [f32; BANDS - 1] = [
    220.0, 470.0, 780.0, 1200.0, 1750.0, 2450.0, 3400.0, 5000.0, 8000.0, 12000.0,
];
pub const BANDS: usize = 11;

/// The frames on each side, by the hops from the gap's edge to their centre.
const CONTEXT_HOPS: [usize; 6] = [0, 1, 2, 4, 8, 16];

/// Energies under this share of the loudest band nearby all count as silence: -55 dB.
const FLOOR: f32 = 3e-6;

/// Brings natural logarithms of energy to about the range of the other features.
const LOG_SCALE: f32 = 4.0;

/// The cells that levels are measured in.
pub fn cells(rate: SampleRate) -> Cells {
    Cells::new(rate.samples(HOP_MS), rate.hz() as f32, &EDGES_HZ)
}

/// The logarithm of each band's energy, against the loudest nearby.
type Logs = [f32; BANDS];

/// The audio around one gap.
pub struct Surroundings {
    loudest: f32,
    /// What a band that counts as silence still holds: the hiss on the quieter side.
    hiss: [f32; BANDS],
    /// Before and after, from the nearest frame outwards.
    sides: [[Logs; CONTEXT_HOPS.len()]; 2],
    /// In hops: the gap, and the audio before and after it.
    lengths: [f32; 3],
}

impl Surroundings {
    /// Measures the sides of a gap, unless they are silent.
    pub fn measure(site: &Site, cells: &mut Cells) -> Option<Self> {
        let (hop, gap) = (cells.hop() as isize, &site.gap);
        let (before, after) = (&site.samples[..gap.start], &site.samples[gap.end..]);
        let mut side = |audio: &[f32], edge: usize, direction: isize| {
            // Where the audio ends, the last frame that fits stands for those beyond.
            let furthest = (audio.len() as isize - hop).max(0);
            CONTEXT_HOPS.map(|hops| {
                cells.levels(
                    audio,
                    edge as isize + direction * furthest.min(hops as isize * hop),
                )
            })
        };
        let sides = [side(before, gap.start, -1), side(after, 0, 1)];
        let loudest = (sides.iter().flatten().flatten()).fold(0.0, |most, level| level.max(most));
        let hiss = |band: usize| {
            let heard = sides
                .iter()
                .zip([before, after])
                .filter(|(_, audio)| !audio.is_empty());
            heard.fold(FLOOR * loudest, |least, (side, _)| {
                least.min(*side[1].get(band).unwrap_or(&0.0))
            })
        };
        let logs = |levels: &Vec<f32>| logs(levels, loudest);
        loudest.is_normal().then(|| Self {
            loudest,
            hiss: std::array::from_fn(hiss),
            sides: sides.each_ref().map(|side| side.each_ref().map(logs)),
            lengths: [gap.len(), before.len(), after.len()].map(|len| len as f32 / hop as f32),
        })
    }

    /// The energy to expect in each band of the frame so many `hops` into the gap.
    pub fn expected(&self, hops: usize) -> [f32; BANDS] {
        let (line, features) = self.features(hops);
        let corrections = NETWORK.apply(&features);
        std::array::from_fn(|band| {
            let log = line[band] + corrections[band];
            self.loudest * ((LOG_SCALE * log.min(0.0)).exp() - FLOOR).max(0.0) + self.hiss[band]
        })
    }

    /// The straight line at a frame, and what the network is told about it.
    fn features(&self, hops: usize) -> (Logs, Vec<f32>) {
        let [len, before, after] = self.lengths;
        let [since, until] = [hops as f32, (len - hops as f32).max(0.0)];
        // A side counts as far as it fills a frame. Nothing tells how long an open gap lasts.
        let [from_before, from_after] =
            [(before, until), (after, since)].map(|(side, far)| side.min(1.0) * (far + 0.5));
        let along = from_after / (from_before + from_after);
        let [first, last] = self.sides.map(|side| side[1]);
        let line: Logs =
            std::array::from_fn(|band| first[band] + along * (last[band] - first[band]));
        let mut features = Vec::new();
        for (side, length) in self.sides.iter().zip([before, after]) {
            let offsets = side
                .iter()
                .flat_map(|frame| frame.iter().zip(line).map(|(own, line)| own - line));
            features.extend(offsets.map(|offset| if length > 0.0 { offset } else { 0.0 }));
        }
        features.extend(line.map(|log| log + 1.5));
        let until = if after > 0.0 { until } else { 0.0 };
        features.extend([since, until, before, after].map(|hops| hops.min(32.0).ln_1p() - 1.5));
        features.extend([
            2.0 * along - 1.0,
            4.0 * along * (1.0 - along),
            f32::from(after > 0.0),
        ]);
        (line, features)
    }

    /// The features of a frame, and then the corrections that would give its true `levels`.
    #[cfg(feature = "training")]
    pub fn example(&self, hops: usize, levels: &[f32]) -> Vec<f32> {
        let (line, mut row) = self.features(hops);
        row.extend(
            logs(levels, self.loudest)
                .iter()
                .zip(line)
                .map(|(own, line)| own - line),
        );
        row
    }
}

fn logs(levels: &[f32], loudest: f32) -> Logs {
    std::array::from_fn(|band| {
        (levels.get(band).unwrap_or(&0.0) / loudest + FLOOR).ln() / LOG_SCALE
    })
}
