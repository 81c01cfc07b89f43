//! Real FFTs, planned once for each size and shared by all threads.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
pub use rustfft::num_complex::Complex32;

static PLANS: LazyLock<Mutex<RealFftPlanner<f32>>> = LazyLock::new(Mutex::default);

/// The smallest even size of at least `least` with no prime factor above 3: the fastest kind.
pub fn fast_size(least: usize) -> usize {
    [2, 6, 18]
        .map(|base: usize| base * least.div_ceil(base).next_power_of_two())
        .into_iter()
        .fold(usize::MAX, usize::min)
}

/// A forward and inverse transform of one even size, with their scratch space. Neither scales.
pub struct RealFft {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    scratch: Vec<Complex32>,
}

impl RealFft {
    /// Plans the transforms, or reuses earlier plans.
    pub fn new(size: usize) -> Self {
        let mut plans = PLANS.lock();
        let (forward, inverse) = (plans.plan_fft_forward(size), plans.plan_fft_inverse(size));
        let scratch_len = forward.get_scratch_len().max(inverse.get_scratch_len());
        Self {
            forward,
            inverse,
            scratch: vec![Complex32::ZERO; scratch_len],
        }
    }

    /// Samples in a frame.
    pub fn size(&self) -> usize {
        self.forward.len()
    }

    /// Bins in a spectrum, DC and Nyquist included.
    pub fn bins(&self) -> usize {
        self.size() / 2 + 1
    }

    /// Transforms `frame`, which is left in an unspecified state.
    pub fn forward(&mut self, frame: &mut [f32], spectrum: &mut [Complex32]) {
        self.forward
            .process_with_scratch(frame, spectrum, &mut self.scratch)
            .expect("the buffers match the transform's size");
    }

    /// Transforms `spectrum`, which is left in an unspecified state. The imaginary parts of DC
    /// and Nyquist are ignored.
    pub fn inverse(&mut self, spectrum: &mut [Complex32], frame: &mut [f32]) {
        spectrum[0].im = 0.0;
        spectrum[self.size() / 2].im = 0.0;
        self.inverse
            .process_with_scratch(spectrum, frame, &mut self.scratch)
            .expect("the buffers match the transform's size");
    }
}
