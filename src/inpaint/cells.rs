//! Cuts a gap into cells of time and frequency, which add up to it again.

use std::f32::consts::PI;
use std::ops::Range;

use crate::dsp::fft::{Complex32, RealFft, fast_size};

/// Where bands meet: about a critical band each up to 4 kHz, and half an octave above.
const EDGES_HZ: [f32; 17] = [
    100.0, 200.0, 300.0, 450.0, 600.0, 800.0, 1050.0, 1350.0, 1700.0, 2200.0, 2800.0, 3600.0,
    5000.0, 7000.0, 10000.0, 14000.0, 20000.0,
];

/// Sine windows that overlap by half, the first centred on sample 0, each split into bands.
pub struct Cells {
    hop: usize,
    window: Vec<f32>,
    fft: RealFft,
    /// The bins of each band.
    pub bands: Vec<Range<usize>>,
    bin_hz: f32,
}

impl Cells {
    /// Cells whose frames are `hop` samples apart.
    pub fn new(hop: usize, hz: f32) -> Self {
        let fft = RealFft::new(fast_size(2 * hop));
        let bin_hz = hz / fft.size() as f32;
        let inner = EDGES_HZ.iter().filter(|&&edge| edge < 0.45 * hz);
        let mut edges: Vec<usize> = inner.map(|edge| (edge / bin_hz).round() as usize).collect();
        edges.insert(0, 0);
        edges.push(fft.bins());
        edges.dedup();
        // The scale makes the spectra's energy that of the signal.
        let scale = (2.0 / fft.size() as f32).sqrt();
        let sine = |index: usize| scale * (PI * (index as f32 + 0.5) / (2 * hop) as f32).sin();
        Self {
            hop,
            window: (0..2 * hop).map(sine).collect(),
            bands: edges.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            fft,
            bin_hz,
        }
    }

    /// The middle of a band, in kilohertz.
    pub fn khz(&self, band: &Range<usize>) -> f32 {
        (band.start + band.end) as f32 * self.bin_hz / 2000.0
    }

    /// The spectrum of the frame centred on `centre`, with silence beyond the ends of `samples`.
    pub fn spectrum(&mut self, samples: &[f32], centre: isize) -> Vec<Complex32> {
        let (skipped, start) = self.place(centre);
        let mut frame = vec![0.0; self.fft.size()];
        let weighted = self
            .window
            .iter()
            .skip(skipped)
            .zip(samples.iter().skip(start));
        for (out, (weight, sample)) in frame.iter_mut().skip(skipped).zip(weighted) {
            *out = weight * sample;
        }
        let mut spectrum = vec![Complex32::ZERO; self.fft.bins()];
        self.fft.forward(&mut frame, &mut spectrum);
        spectrum
    }

    /// The energy of `spectrum` in each band.
    pub fn energies(&self, spectrum: &[Complex32]) -> Vec<f32> {
        self.bands
            .iter()
            .map(|band| energy(&spectrum[band.clone()]))
            .collect()
    }

    /// The energy in each band of the frame centred on `centre`.
    pub fn levels(&mut self, samples: &[f32], centre: isize) -> Vec<f32> {
        let spectrum = self.spectrum(samples, centre);
        self.energies(&spectrum)
    }

    /// Adds to `samples` the frame that has `spectrum` and is centred on `centre`.
    pub fn add(&mut self, samples: &mut [f32], centre: isize, mut spectrum: Vec<Complex32>) {
        let (skipped, start) = self.place(centre);
        let mut frame = vec![0.0; self.fft.size()];
        self.fft.inverse(&mut spectrum, &mut frame);
        let weighted = self.window.iter().zip(frame).skip(skipped);
        for (sample, (weight, value)) in samples.iter_mut().skip(start).zip(weighted) {
            *sample += 0.5 * weight * value;
        }
    }

    /// How much of a frame lies before sample 0, and where the rest starts.
    fn place(&self, centre: isize) -> (usize, usize) {
        let start = centre - self.hop as isize;
        ((-start).max(0) as usize, start.max(0) as usize)
    }
}

/// The sum of squared magnitudes.
pub fn energy(bins: &[Complex32]) -> f32 {
    bins.iter().map(Complex32::norm_sqr).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_add_up_to_the_signal() {
        let mut random = fastrand::Rng::with_seed(5);
        for hop in [1, 7, 110] {
            let signal: Vec<f32> = (0..4 * hop).map(|_| random.f32() - 0.5).collect();
            let (mut cells, mut sum) = (Cells::new(hop, 24_000.0), vec![0.0; 4 * hop]);
            for centre in (0..=4).map(|frame| (frame * hop) as isize) {
                let spectrum = cells.spectrum(&signal, centre);
                cells.add(&mut sum, centre, spectrum);
            }
            assert!(sum.iter().zip(&signal).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
}
