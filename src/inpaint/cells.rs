//! Cuts a gap into cells of time and frequency, which add up to it again.

use std::ops::Range;

use crate::dsp::fft::{Complex32, energy, fast_size};
use crate::dsp::stft::Stft;
use crate::dsp::window;

/// Sine windows that overlap by half, the first centred on sample 0, each split into bands.
pub struct Cells {
    hop: usize,
    stft: Stft,
    /// The bins of each band.
    pub bands: Vec<Range<usize>>,
    bin_hz: f32,
}

impl Cells {
    /// Cells whose frames are `hop` samples apart, and whose bands meet at `edges_hz`.
    pub fn new(hop: usize, hz: f32, edges_hz: &[f32]) -> Self {
        let size = fast_size(2 * hop);
        let bin_hz = hz / size as f32;
        let inner = edges_hz.iter().filter(|&&edge| edge < 0.45 * hz);
        let mut edges: Vec<usize> = inner.map(|edge| (edge / bin_hz).round() as usize).collect();
        edges.insert(0, 0);
        edges.push(size / 2 + 1);
        edges.dedup();
        // The scale makes the spectra's energy that of the signal.
        let scale = (2.0 / size as f32).sqrt();
        Self {
            hop,
            stft: Stft::new(
                window::sine(2 * hop)
                    .iter()
                    .map(|weight| scale * weight)
                    .collect(),
            ),
            bands: edges.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            bin_hz,
        }
    }

    /// Samples from one frame to the next.
    pub fn hop(&self) -> usize {
        self.hop
    }

    /// The middle of a band, in kilohertz.
    pub fn khz(&self, band: &Range<usize>) -> f32 {
        (band.start + band.end) as f32 * self.bin_hz / 2000.0
    }

    /// The spectrum of the frame centred on `centre`, with silence beyond the ends of `samples`.
    pub fn spectrum(&mut self, samples: &[f32], centre: isize) -> Vec<Complex32> {
        self.stft.spectrum(samples, centre - self.hop as isize)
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
        spectrum.iter_mut().for_each(|bin| *bin *= 0.5);
        self.stft
            .add(&mut spectrum, samples, centre - self.hop as isize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_add_up_to_the_signal() {
        let mut random = fastrand::Rng::with_seed(5);
        for hop in [1, 7, 110] {
            let signal: Vec<f32> = (0..4 * hop).map(|_| random.f32() - 0.5).collect();
            let (mut cells, mut sum) = (Cells::new(hop, 24_000.0, &[]), vec![0.0; 4 * hop]);
            for centre in (0..=4).map(|frame| (frame * hop) as isize) {
                let spectrum = cells.spectrum(&signal, centre);
                cells.add(&mut sum, centre, spectrum);
            }
            assert!(sum.iter().zip(&signal).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
}
