//! Complex vectors with real and imaginary parts apart, so that SIMD needs no shuffles.

use std::ops::{Add, Mul, Sub};

use pulp::Simd;

use super::fft::Complex32;

/// Zeros on each side of a vector. A kernel may read this far to either side of any entry.
pub const MARGIN: usize = 16;

/// The most values that any instruction set's register holds.
const MOST_LANES: usize = 16;

/// A complex vector between zero margins. Kernels keep the margins zero.
#[derive(Clone, Debug)]
pub struct Planar {
    re: Vec<f32>,
    im: Vec<f32>,
    entries: usize,
}

impl Planar {
    /// A vector of zeros.
    pub fn zeros(entries: usize) -> Self {
        let zeros = vec![0.0; entries.next_multiple_of(MOST_LANES) + 2 * MARGIN];
        Self {
            re: zeros.clone(),
            im: zeros,
            entries,
        }
    }

    /// A vector whose entries are a function of their index.
    pub fn from_fn(entries: usize, mut entry: impl FnMut(usize) -> Complex32) -> Self {
        let mut vector = Self::zeros(entries);
        for index in 0..entries {
            let value = entry(index);
            (vector.re[MARGIN + index], vector.im[MARGIN + index]) = (value.re, value.im);
        }
        vector
    }

    /// How many entries lie between the margins.
    pub fn entries(&self) -> usize {
        self.entries
    }

    /// One entry.
    pub fn get(&self, index: usize) -> Complex32 {
        Complex32::new(self.re[MARGIN + index], self.im[MARGIN + index])
    }

    /// Takes its entries from the start of `values`.
    #[inline(always)]
    pub fn copy_from(&mut self, values: &[Complex32]) {
        let parts = self.re[MARGIN..].iter_mut().zip(&mut self.im[MARGIN..]);
        for ((re, im), value) in parts.zip(&values[..self.entries]) {
            (*re, *im) = (value.re, value.im);
        }
    }

    /// Writes its entries to the start of `values`.
    #[inline(always)]
    pub fn copy_to(&self, values: &mut [Complex32]) {
        let parts = self.re[MARGIN..].iter().zip(&self.im[MARGIN..]);
        for ((re, im), value) in parts.zip(&mut values[..self.entries]) {
            *value = Complex32::new(*re, *im);
        }
    }

    /// The positions, margin included, at which one register after another covers the entries.
    #[inline(always)]
    pub fn positions<S: Simd>(&self) -> impl Iterator<Item = usize> + use<S> {
        (0..self.entries.div_ceil(S::F32_LANES)).map(|block| MARGIN + block * S::F32_LANES)
    }

    /// The values from `position` onwards.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, position: usize) -> Lanes<S> {
        let range = position..position + S::F32_LANES;
        Lanes {
            simd,
            re: bytemuck::pod_read_unaligned(bytemuck::cast_slice(&self.re[range.clone()])),
            im: bytemuck::pod_read_unaligned(bytemuck::cast_slice(&self.im[range])),
        }
    }

    /// Overwrites the values from `position` onwards.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, position: usize, lanes: Lanes<S>) {
        let range = position..position + S::F32_LANES;
        self.re[range.clone()].copy_from_slice(bytemuck::cast_slice(&[lanes.re]));
        self.im[range].copy_from_slice(bytemuck::cast_slice(&[lanes.im]));
    }
}

/// As many complex numbers as a register holds reals.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    /// The real parts.
    pub re: S::f32s,
    /// The imaginary parts.
    pub im: S::f32s,
}

impl<S: Simd> Lanes<S> {
    /// Zero in every lane.
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::real(simd, simd.splat_f32s(0.0))
    }

    /// Numbers with no imaginary part.
    #[inline(always)]
    pub fn real(simd: S, re: S::f32s) -> Self {
        let im = simd.splat_f32s(0.0);
        Self { simd, re, im }
    }

    /// The complex conjugates.
    #[inline(always)]
    pub fn conj(self) -> Self {
        let im = self.simd.neg_f32s(self.im);
        Self { im, ..self }
    }

    /// The products with the imaginary unit.
    #[inline(always)]
    pub fn times_i(self) -> Self {
        let (re, im) = (self.simd.neg_f32s(self.im), self.re);
        Self { re, im, ..self }
    }

    /// The products with real factors.
    #[inline(always)]
    pub fn scale(self, factors: S::f32s) -> Self {
        let re = self.simd.mul_f32s(self.re, factors);
        let im = self.simd.mul_f32s(self.im, factors);
        Self { re, im, ..self }
    }

    /// The magnitudes.
    #[inline(always)]
    pub fn abs(self) -> S::f32s {
        self.simd.sqrt_f32s((self * self.conj()).re)
    }

    /// The nearest numbers whose magnitude is at most `limit`.
    #[inline(always)]
    pub fn clamp(self, limit: S::f32s) -> Self {
        let simd = self.simd;
        self.scale(simd.div_f32s(limit, simd.max_f32s(self.abs(), limit)))
    }
}

impl<S: Simd> Add for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let re = self.simd.add_f32s(self.re, other.re);
        let im = self.simd.add_f32s(self.im, other.im);
        Self { re, im, ..self }
    }
}

impl<S: Simd> Sub for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let re = self.simd.sub_f32s(self.re, other.re);
        let im = self.simd.sub_f32s(self.im, other.im);
        Self { re, im, ..self }
    }
}

impl<S: Simd> Mul for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let simd = self.simd;
        let re = simd.negate_mul_add_e_f32s(self.im, other.im, simd.mul_f32s(self.re, other.re));
        let im = simd.mul_add_e_f32s(self.im, other.re, simd.mul_f32s(self.re, other.im));
        Self { simd, re, im }
    }
}
