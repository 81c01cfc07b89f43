//! Matches a passage in level and tone to the place where it will stand.
//!
//! At each edge it takes on the levels of the audio there. Further in, it leans towards what all
//! the similar passages have in common, which turns down a note that only this one has.

use super::archive::Spectrogram;
use super::levels::{self, BANDS, FRAME_HOPS, STEP_DB};
use super::search::{Match, Probe, Query};
use crate::dsp::stft::Stft;
use crate::dsp::{SampleRate, add_scaled, window};

/// The share of a difference beside the hole that lasts through it, and of what remains at an edge.
const LASTING_SHARE: f32 = 0.65;
const EDGE_SHARE: f32 = 0.7;
/// The frames over which an edge is measured, and over which its difference dies away.
const EDGE_FRAMES: f32 = 3.0;
const DECAY_FRAMES: f32 = 16.0;
/// A passage counts by the inverse of its cost to this power: 6% more cost halves its say.
const SHARPNESS: i32 = 12;
/// Gains are averaged over so many frames to each side, and limited, so that attacks stay sharp.
const SMOOTHING_FRAMES: usize = 2;
const GAINS_DB: [f32; 2] = [-8.0, 5.0];
/// The first frame that lies half in the hole.
const FIRST_FRAME: i64 = -(FRAME_HOPS as i64) / 2;

type Levels = [f32; BANDS];

/// The levels that each of several passages suggests for the hole.
pub struct Suggestions {
    /// For each passage and frame: as it is, and corrected by the differences beside the hole.
    plain: Vec<Vec<Levels>>,
    corrected: Vec<Vec<Levels>>,
    /// They add up to 1.
    weights: Vec<f32>,
}

impl Suggestions {
    /// `matches` are in order of cost.
    pub fn new(query: &Query, index: &Spectrogram, matches: &[Match]) -> Self {
        let plain = |found: &Match| -> Vec<Levels> {
            let frame = |offset: i64| {
                let frame = (found.frame + offset).clamp(0, index.frames.len() as i64 - 1);
                query
                    .heard(&index.frames[frame as usize], found.gain)
                    .map(f32::from)
            };
            (FIRST_FRAME..=query.frames + FIRST_FRAME)
                .map(frame)
                .collect()
        };
        let plain: Vec<_> = matches.iter().map(plain).collect();
        let corrected = (matches.iter().zip(&plain))
            .map(|(found, plain)| corrected(query, index, found, plain.clone()));
        let weight =
            |found: &Match| ((matches[0].cost_db + 0.01) / (found.cost_db + 0.01)).powi(SHARPNESS);
        let total: f32 = matches.iter().map(weight).sum();
        Self {
            corrected: corrected.collect(),
            weights: matches.iter().map(|found| weight(found) / total).collect(),
            plain,
        }
    }

    /// The passages, from the one that the others agree with most.
    pub fn ranking(&self) -> Vec<usize> {
        let disagreement = |own: &Vec<Levels>| -> f32 {
            let distance = |other: &Vec<Levels>| {
                let pairs = own.as_flattened().iter().zip(other.as_flattened());
                pairs
                    .map(|(a, b)| (a - b).abs())
                    .fold(0.0, f32::algebraic_add)
            };
            (self.corrected.iter().zip(&self.weights))
                .map(|(other, weight)| weight * distance(other))
                .sum()
        };
        let disagreements: Vec<_> = self.corrected.iter().map(disagreement).collect();
        let mut order: Vec<_> = (0..disagreements.len()).collect();
        order.sort_by(|&a, &b| disagreements[a].total_cmp(&disagreements[b]));
        order
    }

    /// The factors by which to raise each band of each frame of the passage `chosen`.
    pub fn gains(&self, chosen: usize, found: &Match) -> Vec<Levels> {
        let mut wanted = vec![[0.0; BANDS]; self.plain[chosen].len()];
        add_scaled(
            wanted.as_flattened_mut(),
            -1.0,
            self.plain[chosen].as_flattened(),
        );
        for (levels, &weight) in self.corrected.iter().zip(&self.weights) {
            add_scaled(wanted.as_flattened_mut(), weight, levels.as_flattened());
        }
        let gains = |frame: usize| {
            let near = &wanted[frame.saturating_sub(SMOOTHING_FRAMES)
                ..wanted.len().min(frame + SMOOTHING_FRAMES + 1)];
            std::array::from_fn(|band| {
                let steps = near.iter().map(|levels| levels[band]).sum::<f32>() / near.len() as f32;
                let db = (STEP_DB * steps).clamp(GAINS_DB[0], GAINS_DB[1]);
                10_f32.powf((db + STEP_DB * f32::from(found.gain)) / 20.0)
            })
        };
        (0..wanted.len()).map(gains).collect()
    }
}

fn corrected(
    query: &Query,
    index: &Spectrogram,
    found: &Match,
    mut frames: Vec<Levels>,
) -> Vec<Levels> {
    let difference = |weight: &dyn Fn(&Probe) -> f32| {
        let (mut sum, mut total) = ([0.0; BANDS], 0.0);
        for probe in &query.probes {
            if let Some((frame, _)) = index.get(found.frame + probe.offset) {
                let heard = query.heard(frame, found.gain);
                let difference: Levels =
                    std::array::from_fn(|band| f32::from(probe.levels[band] - heard[band]));
                add_scaled(&mut sum, weight(probe), &difference);
                total += weight(probe);
            }
        }
        // An edge of which next to nothing is known has no difference.
        sum.map(|sum| sum / total.max(0.5))
    };
    let lasting = difference(&|probe| probe.weight).map(|steps| LASTING_SHARE * steps);
    let [first, last] = [true, false].map(|is_before| {
        let mut edge = difference(&|probe| {
            f32::from((probe.offset < 0) == is_before)
                * (-probe.distance as f32 / EDGE_FRAMES).exp()
        });
        if query
            .probes
            .iter()
            .any(|probe| (probe.offset < 0) == is_before)
        {
            add_scaled(&mut edge, -1.0, &lasting);
        }
        edge
    });
    let count = frames.len();
    for (frame, levels) in frames.iter_mut().enumerate() {
        let shares = [frame + 2, count + 1 - frame]
            .map(|distance| EDGE_SHARE * (-(distance as f32) / DECAY_FRAMES).exp());
        let total = (shares[0] + shares[1]).max(1.0);
        add_scaled(levels, 1.0, &lasting);
        add_scaled(levels, shares[0] / total, &first);
        add_scaled(levels, shares[1] / total, &last);
    }
    frames
}

/// Applies `gains` to one channel of a passage, which starts so many hops before the hole.
pub fn apply(samples: &[f32], gains: &[Levels], lead_hops: i64, rate: SampleRate) -> Vec<f32> {
    let hop = levels::hop(rate) as i64;
    let mut stft = Stft::new(window::sine(FRAME_HOPS * hop as usize));
    let mut bands = levels::bands(stft.fft.bins(), rate.hz() as f32 / 2.0);
    (bands[0].start, bands[BANDS - 1].end) = (0, stft.fft.bins());
    // The squares of the overlapping windows add up to half their number.
    let scale = 2.0 / (FRAME_HOPS * stft.size()) as f32;
    let mut output = vec![0.0; samples.len()];
    for frame in 1 - FRAME_HOPS as i64..=samples.len() as i64 / hop {
        let gains =
            &gains[(frame - lead_hops - FIRST_FRAME).clamp(0, gains.len() as i64 - 1) as usize];
        let mut spectrum = stft.spectrum(samples, (frame * hop) as isize);
        for (band, gain) in bands.iter().zip(gains) {
            spectrum[band.clone()]
                .iter_mut()
                .for_each(|bin| *bin *= scale * gain);
        }
        stft.add(&mut spectrum, &mut output, (frame * hop) as isize);
    }
    output
}
