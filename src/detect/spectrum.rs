//! Compares what two stretches of audio sound like, whatever their level and phase.

use std::f32::consts::PI;

use super::clip::{TINY, mean};
use crate::dsp::SampleRate;
use crate::dsp::fft::{Complex32, RealFft, fast_size};

/// Long enough to tell notes apart, and short enough for speech.
pub const FRAME_MS: f32 = 23.0;

/// Notes and voices differ below this.
const HIGHEST_HZ: usize = 6000;

/// Measures spectra of up to [`FRAME_MS`].
pub struct Spectra {
    fft: RealFft,
    window: Vec<f32>,
    bins: usize,
}

impl Spectra {
    /// For stretches of exactly `length` samples.
    pub fn new(rate: SampleRate, length: usize) -> Self {
        let fft = RealFft::new(fast_size(rate.samples(FRAME_MS)));
        let bins = (HIGHEST_HZ * fft.size() / rate.hz() as usize).min(fft.bins());
        let window = (0..length)
            .map(|at| (PI * (at as f32 + 0.5) / length as f32).sin())
            .collect();
        Self { fft, window, bins }
    }

    /// From 0 for the same spectrum to 1 for spectra that share no frequency.
    pub fn distance(&mut self, a: &[f32], b: &[f32]) -> f32 {
        let (a, b) = (self.shape(a), self.shape(b));
        1.0 - a.iter().zip(&b).map(|(a, b)| (a * b).sqrt()).sum::<f32>()
    }

    /// Magnitudes that sum to 1.
    fn shape(&mut self, samples: &[f32]) -> Vec<f32> {
        let offset = mean(samples);
        let mut frame: Vec<_> = samples
            .iter()
            .zip(&self.window)
            .map(|(x, w)| (x - offset) * w * w)
            .collect();
        frame.resize(self.fft.size(), 0.0);
        let mut spectrum = vec![Complex32::ZERO; self.fft.bins()];
        self.fft.forward(&mut frame, &mut spectrum);
        let magnitudes: Vec<_> = spectrum[..self.bins]
            .iter()
            .map(|bin| bin.norm_sqr().sqrt())
            .collect();
        let total = magnitudes.iter().sum::<f32>() + TINY;
        magnitudes
            .iter()
            .map(|magnitude| magnitude / total)
            .collect()
    }
}
