//! Dot products and scaled sums. They inline into a kernel, and so use the SIMD that it chose.

use std::ops::{AddAssign, Mul};

use pulp::Simd;

/// The dot product over the length of the shorter slice.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(&a[..len]), S::as_simd_f64s(&b[..len]));
    let ((a_fours, a), (b_fours, b)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Four sums hide the latency of the multiply-add.
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    for (&a, &b) in a.iter().zip(b) {
        sums[0] = simd.mul_add_e_f64s(a, b, sums[0]);
    }
    let halves = [0, 2].map(
        #[inline(always)]
        |first| simd.add_f64s(sums[first], sums[first + 1]),
    );
    let tail: f64 = a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum();
    simd.reduce_sum_f64s(simd.add_f64s(halves[0], halves[1])) + tail
}

/// The same in single precision.
#[inline(always)]
pub fn dot_f32(a: &[f32], b: &[f32]) -> f32 {
    let len = a.len().min(b.len());
    let ((a, a_tail), (b, b_tail)) = (a[..len].as_chunks::<16>(), b[..len].as_chunks::<16>());
    // Separate sums let the compiler use SIMD, which it may not do by reordering one sum.
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            sums[lane] += sums[lane + width];
        }
    }
    sums[0] + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f32>()
}

/// Adds `gain` times `source` to `target`, over the length of the shorter.
#[inline(always)]
pub fn add_scaled<T: Copy + AddAssign + Mul<Output = T>>(target: &mut [T], gain: T, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += gain * source;
    }
}

/// Adds `gain` times each slice to the other: one stage of a lattice.
#[inline(always)]
pub fn cross_add(a: &mut [f64], gain: f64, b: &mut [f64]) {
    for (a, b) in a.iter_mut().zip(b) {
        (*a, *b) = (*a + gain * *b, *b + gain * *a);
    }
}
