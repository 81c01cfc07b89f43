//! The short-time Fourier transform, one frame at a time. The caller chooses where frames lie.

use super::fft::{Complex32, RealFft, fast_size};
use super::vectorised;

/// A window and its transform. Neither direction scales.
pub struct Stft {
    /// The window, which zeros follow up to the transform's size.
    pub window: Vec<f32>,
    /// The transform.
    pub fft: RealFft,
    /// Room for one frame.
    pub frame: Vec<f32>,
}

impl Stft {
    /// The fastest transform that holds `window`.
    pub fn new(window: Vec<f32>) -> Self {
        Self::padded(window, 0)
    }

    /// The same, but of at least `least_size`.
    pub fn padded(window: Vec<f32>, least_size: usize) -> Self {
        let fft = RealFft::new(fast_size(window.len().max(least_size)));
        let frame = vec![0.0; fft.size()];
        Self { window, fft, frame }
    }

    /// Samples in the transform.
    pub fn size(&self) -> usize {
        self.frame.len()
    }

    /// A spectrum of zeros.
    pub fn zeros(&self) -> Vec<Complex32> {
        vec![Complex32::ZERO; self.fft.bins()]
    }

    /// The spectrum of the frame from `start`, with silence beyond the ends of `signal`.
    pub fn spectrum(&mut self, signal: &[f32], start: isize) -> Vec<Complex32> {
        let (offset, first) = place(start, signal.len());
        let mut spectrum = self.zeros();
        self.analyse_runs([(offset, &signal[first..])], &mut spectrum);
        spectrum
    }

    /// Transforms the frame at the head of `signal`.
    pub fn analyse(&mut self, signal: &[f32], spectrum: &mut [Complex32]) {
        self.analyse_runs([(0, signal)], spectrum);
    }

    /// Transforms a frame that is silent but for `runs` in order, each at its offset.
    pub fn analyse_runs<'a>(
        &mut self,
        runs: impl IntoIterator<Item = (usize, &'a [f32])>,
        spectrum: &mut [Complex32],
    ) {
        let mut end = 0;
        for (offset, run) in runs {
            let offset = offset.min(self.window.len());
            self.frame[end..offset].fill(0.0);
            end = self.window.len().min(offset + run.len());
            multiply(&mut self.frame[offset..], &self.window[offset..], run);
        }
        self.frame[end..].fill(0.0);
        self.fft.forward(&mut self.frame, spectrum);
    }

    /// Adds to `signal` the windowed frame that has `spectrum` and lies from `start`.
    pub fn add(&mut self, spectrum: &mut [Complex32], signal: &mut [f32], start: isize) {
        let (offset, first) = place(start, signal.len());
        self.fft.inverse(spectrum, &mut self.frame);
        self.add_run(offset.min(self.window.len()), &mut signal[first..]);
    }

    /// Adds the windowed [`Self::frame`], from `offset` on, to `run`.
    pub fn add_run(&self, offset: usize, run: &mut [f32]) {
        add_product(run, &self.window[offset..], &self.frame[offset..]);
    }
}

/// How much of a frame lies before a signal of `len` samples, and where the rest starts in it.
fn place(start: isize, len: usize) -> (usize, usize) {
    ((-start).max(0) as usize, len.min(start.max(0) as usize))
}

fn multiply(out: &mut [f32], a: &[f32], b: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                *out = a * b;
            }
        },
    );
}

fn add_product(sums: &mut [f32], a: &[f32], b: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
                *sum += a * b;
            }
        },
    );
}
