//! Real FFTs, planned once for each size and shared by all threads.
//!
//! A real frame is transformed as a complex one of half its size, and then unpacked. That step
//! would take as long as the transform if it were not in SIMD.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use parking_lot::Mutex;
use pulp::{Arch, Simd, WithSimd};
pub use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

static PLANS: Mutex<BTreeMap<usize, Arc<Plan>>> = Mutex::new(BTreeMap::new());

/// The smallest even size of at least `least` with no prime factor above 3: the fastest kind.
pub fn fast_size(least: usize) -> usize {
    [2, 6, 18]
        .map(|base: usize| base * least.div_ceil(base).next_power_of_two())
        .into_iter()
        .fold(usize::MAX, usize::min)
}

struct Plan {
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    twiddles: Vec<Complex32>,
}

impl Plan {
    fn new(size: usize) -> Self {
        let twiddle = |bin: usize| {
            let (sin, cos) = (TAU * bin as f64 / size as f64).sin_cos();
            Complex32::new((1.0 - sin) as f32, -cos as f32) / 2.0
        };
        let mut planner = FftPlanner::new();
        Self {
            forward: planner.plan_fft_forward(size / 2),
            inverse: planner.plan_fft_inverse(size / 2),
            twiddles: (0..size / 2).map(twiddle).collect(),
        }
    }
}

/// A forward and inverse transform of one even size, with their scratch space. Neither scales.
pub struct RealFft {
    plan: Arc<Plan>,
    scratch: Vec<Complex32>,
}

impl RealFft {
    /// Plans the transforms, or reuses earlier plans.
    pub fn new(size: usize) -> Self {
        let plan = (PLANS.lock().entry(size))
            .or_insert_with(|| Arc::new(Plan::new(size)))
            .clone();
        let scratch = vec![Complex32::ZERO; plan.forward.get_inplace_scratch_len()];
        Self { plan, scratch }
    }

    /// Samples in a frame.
    pub fn size(&self) -> usize {
        2 * self.plan.twiddles.len()
    }

    /// Bins in a spectrum, DC and Nyquist included.
    pub fn bins(&self) -> usize {
        self.size() / 2 + 1
    }

    /// Transforms `frame`, which is left in an unspecified state.
    pub fn forward(&mut self, frame: &mut [f32], spectrum: &mut [Complex32]) {
        let packed = complex_mut(frame);
        (self.plan.forward).process_with_scratch(packed, &mut self.scratch);
        spectrum[packed.len()] = (packed[0].re - packed[0].im).into();
        Arch::new().dispatch(Unpack::<false> {
            wrapped: packed[0],
            input: packed,
            twiddles: &self.plan.twiddles,
            output: &mut spectrum[..packed.len()],
        });
    }

    /// Transforms `spectrum`. The imaginary parts of DC and Nyquist are set to zero first.
    pub fn inverse(&mut self, spectrum: &mut [Complex32], frame: &mut [f32]) {
        let packed = complex_mut(frame);
        (spectrum[0].im, spectrum[packed.len()].im) = (0.0, 0.0);
        Arch::new().dispatch(Unpack::<true> {
            wrapped: spectrum[packed.len()],
            input: &spectrum[..packed.len()],
            twiddles: &self.plan.twiddles,
            output: packed,
        });
        (self.plan.inverse).process_with_scratch(packed, &mut self.scratch);
    }
}

fn complex_mut(pairs: &mut [f32]) -> &mut [Complex32] {
    bytemuck::cast_slice_mut(pairs)
}

/// The sum of squared magnitudes.
#[inline(always)]
pub fn energy(bins: &[Complex32]) -> f32 {
    let parts: &[f32] = bytemuck::cast_slice(bins);
    super::dot(parts, parts)
}

/// Mixes each bin with its mirror image, which for the first is `wrapped`.
struct Unpack<'a, const INVERSE: bool> {
    input: &'a [Complex32],
    wrapped: Complex32,
    twiddles: &'a [Complex32],
    output: &'a mut [Complex32],
}

impl<const INVERSE: bool> WithSimd for Unpack<'_, INVERSE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.output[0] = self.wrapped;
        // As whole words, bins are reversed a register at a time.
        let words: &[[u8; 8]] = bytemuck::cast_slice(&self.input[1..]);
        let mirrors: &mut [[u8; 8]] = bytemuck::cast_slice_mut(&mut self.output[1..]);
        for (mirror, word) in mirrors.iter_mut().zip(words.iter().rev()) {
            *mirror = *word;
        }
        let (input, input_tail) = S::as_simd_c32s(self.input);
        let (twiddles, twiddles_tail) = S::as_simd_c32s(self.twiddles);
        let (output, output_tail) = S::as_mut_simd_c32s(self.output);
        for ((out, &own), &twiddle) in output.iter_mut().zip(input).zip(twiddles) {
            *out = Self::mix(simd, own, *out, twiddle);
        }
        for ((out, &own), &twiddle) in output_tail.iter_mut().zip(input_tail).zip(twiddles_tail) {
            *out = Self::mix(pulp::Scalar::new(), own, *out, twiddle);
        }
    }
}

impl<const INVERSE: bool> Unpack<'_, INVERSE> {
    #[inline(always)]
    fn mix<S: Simd>(simd: S, own: S::c32s, mirror: S::c32s, twiddle: S::c32s) -> S::c32s {
        let mirror = simd.conj_c32s(mirror);
        let difference = simd.sub_c32s(own, mirror);
        if INVERSE {
            let half = simd.conj_mul_add_e_c32s(twiddle, difference, mirror);
            simd.add_c32s(half, half)
        } else {
            simd.mul_add_e_c32s(twiddle, difference, mirror)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_definition_and_inverts() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [2, 4, 6, 18, 64, 288] {
            let frame: Vec<f32> = (0..size).map(|_| random.f32() - 0.5).collect();
            let (mut fft, mut rebuilt) = (RealFft::new(size), frame.clone());
            let mut spectrum = vec![Complex32::ZERO; fft.bins()];
            fft.forward(&mut rebuilt, &mut spectrum);
            for (bin, value) in spectrum.iter().enumerate() {
                let angle = |n: usize| -TAU as f32 * (n * bin % size) as f32 / size as f32;
                let terms = (0..size).map(|n| frame[n] * Complex32::cis(angle(n)));
                assert!((terms.sum::<Complex32>() - value).norm() < 1e-4);
            }
            fft.inverse(&mut spectrum, &mut rebuilt);
            assert!((0..size).all(|n| (rebuilt[n] / size as f32 - frame[n]).abs() < 1e-5));
        }
    }
}
