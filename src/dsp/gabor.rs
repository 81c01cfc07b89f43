//! A finite Gabor frame: Hann-windowed spectra that overlap by three quarters.

use super::fft::Complex32;
use super::stft::Stft;
use super::window;

/// Windows that cover each sample.
pub const OVERLAP: usize = 4;

/// Where the windows' summed power is lower, only the tip of one window covers a sample, and
/// dividing by it would amplify rounding errors.
const LEAST_COVERAGE: f32 = 1e-8;

/// The real discrete Gabor transform with a fixed number of columns, and its canonical dual.
/// Each column's phase is relative to its own first sample.
pub struct Gabor {
    stft: Stft,
    /// What turns overlap-added columns into the least-squares signal, for each sample.
    dual_gain: Vec<f32>,
}

impl Gabor {
    /// A frame of `columns` windows, each `hop` samples after the last. `hop` is a fast size.
    pub fn new(hop: usize, columns: usize) -> Self {
        let size = OVERLAP * hop;
        let window = window::hann(size);
        let mut dual_gain = vec![0.0; (columns - 1) * hop + size];
        for column in 0..columns {
            for (coverage, weight) in dual_gain[column * hop..].iter_mut().zip(&window) {
                *coverage += weight * weight;
            }
        }
        for gain in &mut dual_gain {
            *gain = 1.0 / (size as f32 * gain.max(LEAST_COVERAGE));
        }
        Self {
            stft: Stft::new(window),
            dual_gain,
        }
    }

    /// Samples that the columns cover together.
    pub fn samples(&self) -> usize {
        self.dual_gain.len()
    }

    /// Coefficients in a column.
    pub fn bins(&self) -> usize {
        self.stft.fft.bins()
    }

    /// Coefficients in all columns together.
    pub fn coefficients(&self) -> usize {
        (self.samples() / self.hop() + 1 - OVERLAP) * self.bins()
    }

    fn hop(&self) -> usize {
        self.stft.size() / OVERLAP
    }

    /// Fills `columns`, which lie one after another, from the start of `signal` onwards.
    #[inline(always)]
    pub fn analyse(&mut self, signal: &[f32], columns: &mut [Complex32]) {
        let segments = signal.windows(self.stft.size()).step_by(self.hop());
        for (column, samples) in columns.chunks_exact_mut(self.bins()).zip(segments) {
            self.stft.analyse(samples, column);
        }
    }

    /// The signal whose analysis is nearest to `columns`.
    #[inline(always)]
    pub fn synthesise(&mut self, columns: &mut [Complex32], signal: &mut [f32]) {
        signal.fill(0.0);
        for (index, column) in columns.chunks_exact_mut(self.bins()).enumerate() {
            self.stft.add(column, signal, (index * self.hop()) as isize);
        }
        for (sample, gain) in signal.iter_mut().zip(&self.dual_gain) {
            *sample *= gain;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn synthesis_inverts_analysis() {
        let mut random = fastrand::Rng::with_seed(1);
        for (hop, columns) in [(16, 1), (192, 4), (1024, 7)] {
            let mut gabor = Gabor::new(hop, columns);
            let signal: Vec<f32> = (0..gabor.samples()).map(|_| random.f32() - 0.5).collect();
            let mut coefficients = vec![Complex32::ZERO; gabor.coefficients()];
            let mut rebuilt = vec![0.0; signal.len()];
            gabor.analyse(&signal, &mut coefficients);
            gabor.synthesise(&mut coefficients, &mut rebuilt);
            for n in hop / 2..signal.len() - hop / 2 {
                assert!(
                    (rebuilt[n] - signal[n]).abs() < 1e-5,
                    "hop {hop}, sample {n}"
                );
            }
        }
    }
}
