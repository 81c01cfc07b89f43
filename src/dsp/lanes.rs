//! Loops over slices. They inline into a [`vectorised`] kernel, and so use the SIMD that it chose.

use pulp::Arch;

/// Lags that [`correlate`] sums side by side, in registers.
const LAGS_AT_ONCE: usize = 48;

/// Runs `kernel` with the widest SIMD that the processor has. Mark it `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    // The bound matters: a closure that is also `FnMut` is called through a shim without SIMD.
    Arch::new().dispatch(kernel)
}

/// A floating-point number.
pub trait Real: Copy + Default {
    /// `self + a * b`, which the compiler may reorder and fuse.
    fn add_product(self, a: Self, b: Self) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self.algebraic_add(a.algebraic_mul(b))
    }
}

impl Real for f64 {
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self.algebraic_add(a.algebraic_mul(b))
    }
}

/// The dot product over the length of the shorter slice.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let mut sum = T::default();
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.add_product(a, b);
    }
    sum
}

/// Adds `gain` times `source` to `target`, over the length of the shorter.
#[inline(always)]
pub fn add_scaled<T: Real>(target: &mut [T], gain: T, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target = target.add_product(gain, source);
    }
}

/// Adds `gain` times each slice to the other: one stage of a lattice.
#[inline(always)]
pub fn cross_add(a: &mut [f64], gain: f64, b: &mut [f64]) {
    for (a, b) in a.iter_mut().zip(b) {
        (*a, *b) = (a.add_product(gain, *b), b.add_product(gain, *a));
    }
}

/// The dot products of `taps` with `signal` from each of its first `lags` positions. The signal
/// continues with zeros.
pub fn correlate<T: Real>(taps: &[T], signal: &[T], lags: usize) -> Vec<T> {
    let mut sums = vec![[T::default(); LAGS_AT_ONCE]; lags.div_ceil(LAGS_AT_ONCE)];
    let used = signal.len().min(lags + taps.len());
    let padded = [&signal[..used], &[T::default(); LAGS_AT_ONCE]].concat();
    vectorised(
        #[inline(always)]
        || {
            for (out, first) in sums.iter_mut().zip((0..used).step_by(LAGS_AT_ONCE)) {
                let mut block = [T::default(); LAGS_AT_ONCE];
                for (&tap, window) in taps.iter().zip(padded[first..].windows(LAGS_AT_ONCE)) {
                    for lag in 0..LAGS_AT_ONCE {
                        block[lag] = block[lag].add_product(tap, window[lag]);
                    }
                }
                *out = block;
            }
        },
    );
    let mut sums = sums.into_flattened();
    sums.truncate(lags);
    sums
}

/// The sum of squares.
pub fn energy(samples: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || dot(samples, samples),
    )
}

/// The greatest magnitude, or NaN if there is one.
pub fn peak(samples: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            // Magnitudes order as their bits do, and the integer maximum vectorises.
            let mut bits = 0;
            for sample in samples {
                bits = sample.abs().to_bits().max(bits);
            }
            f32::from_bits(bits)
        },
    )
}
