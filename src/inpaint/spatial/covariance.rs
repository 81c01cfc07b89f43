//! Learns the channel covariance from frames, trusting each as far as it was recorded.

use super::shape::{Levels, Shape};
use super::signal::Spectra;
use crate::dsp::fft::Complex32;
use crate::dsp::hermitian::Hermitian;

/// Evidence fades by a factor of e over this many recorded frames, one to three seconds.
const REMEMBERED_FRAMES: f32 = 16.0;
/// The weight of a frame in which some channel is wholly rebuilt, while there is less evidence
/// than one recorded frame. Otherwise it has none, so that a long loss cannot make the model drift.
const LAST_RESORT_WEIGHT: f32 = 1e-3;
/// With as many frames as channels, adjacent bins count this many times as much as the bin itself.
const BORROWED_WEIGHT: f32 = 3.0;
/// With as many frames as channels, they are borrowed from over this many bins to each side.
const BORROWED_BINS: f32 = 6.0;

/// A weighted sum of the outer products of frames.
#[derive(Clone)]
pub struct Covariance {
    sum: Hermitian,
    weight: f32,
    squared_weight: f32,
}

impl Covariance {
    pub fn new(channels: usize, bins: usize) -> Self {
        Self {
            sum: Hermitian::diagonal(channels, bins, 0.0),
            weight: 0.0,
            squared_weight: 0.0,
        }
    }

    /// Adds consecutive frames, whose `levels` were measured against `shape`. Those with missing
    /// samples count `trust` times as much as they would once these have a good estimate.
    pub fn add(&mut self, frames: &[Spectra], levels: &[Levels], shape: &Shape, trust: f32) {
        let sounding: Vec<_> = (frames.iter().zip(levels))
            .filter(|(frame, _)| {
                frame
                    .spectra
                    .iter()
                    .flatten()
                    .any(|&x| x != Complex32::ZERO)
            })
            .collect();
        // Time passes only as far as frames are recorded, so the model outlasts any loss.
        let mut age: f32 = sounding.iter().map(|(frame, _)| frame.recorded()).sum();
        let least = if self.weight < 1.0 {
            LAST_RESORT_WEIGHT
        } else {
            0.0
        };
        self.fade((-age / REMEMBERED_FRAMES).exp());
        for (frame, levels) in sounding {
            let recorded = frame.recorded();
            age -= recorded;
            let trust = if recorded < 1.0 { trust } else { 1.0 };
            let weight = trust * recorded.powi(2).max(least) * (-age / REMEMBERED_FRAMES).exp();
            if weight > 0.0 {
                self.add_frame(frame, &levels.mean, shape, weight);
            }
        }
    }

    fn fade(&mut self, kept: f32) {
        for entry in self.sum.entries_mut() {
            entry.iter_mut().for_each(|value| *value *= kept);
        }
        self.weight *= kept;
        self.squared_weight *= kept * kept;
    }

    fn add_frame(&mut self, frame: &Spectra, levels: &[f32], shape: &Shape, weight: f32) {
        // Dividing by the level to the power 3/4 lets loud frames count a little more than quiet
        // ones, which show the room's noise and not the source.
        let weights: Vec<f32> = (levels.iter())
            .map(|level| weight * level.sqrt().sqrt() / level)
            .collect();
        self.sum.add_outer(&frame.spectra, &weights);
        // A fill lacks what cannot be predicted. Without it the model would grow sure of itself.
        for (channel, &missing) in frame.missing.iter().enumerate() {
            let lacking = (weights.iter().zip(levels).zip(&shape.own_variance[channel]))
                .map(|((weight, level), variance)| missing * weight * level * variance);
            for (sum, lacking) in self.sum.entry_mut(channel, channel).iter_mut().zip(lacking) {
                sum.re += lacking;
            }
        }
        self.weight += weight;
        self.squared_weight += weight * weight;
    }

    /// The shape that the evidence supports. The fewer frames there are for each channel, the
    /// more each bin borrows from those around it.
    pub fn into_shape(mut self) -> Shape {
        let frames = (self.weight.powi(2) / self.squared_weight).max(1.0);
        let scarcity = self.sum.size() as f32 / frames;
        let reach = BORROWED_BINS * scarcity;
        let (kept, borrowed) = (reach / (1.0 + reach), BORROWED_WEIGHT * scarcity);
        let mut rising = Vec::new();
        for entry in self.sum.entries_mut() {
            let mut mean = entry[0];
            let mut step = |value: Complex32| {
                mean = mean * kept + value * (1.0 - kept);
                mean
            };
            rising.clear();
            rising.extend(entry.iter().map(|&value| step(value)));
            for (value, &rising) in entry.iter_mut().zip(&rising).rev() {
                *value += step(rising) * borrowed;
            }
        }
        Shape::new(self.sum)
    }
}
