//! A small Hermitian matrix for every bin of a spectrum.
//!
//! Each entry is stored as one row over all bins, so every operation runs along the bins in SIMD.
//! A vector is likewise one row for each of its entries.

use pulp::{Arch, Simd, WithSimd};

use super::fft::Complex32;
use super::vectorised;

/// One complex value for each bin.
pub type Row = Vec<Complex32>;

/// The least share of a diagonal entry that may remain as a pivot. Less is rounding error.
const LEAST_PIVOT: f32 = 1e-6;

/// Adds `a * b` to `sum`, bin by bin.
pub fn add_product(sum: &mut [Complex32], a: &[Complex32], b: &[Complex32]) {
    Arch::new().dispatch(Product::<false> { sum, a, b });
}

/// Adds `conj(a) * b` to `sum`, bin by bin.
pub fn add_conjugate_product(sum: &mut [Complex32], a: &[Complex32], b: &[Complex32]) {
    Arch::new().dispatch(Product::<true> { sum, a, b });
}

struct Product<'a, const CONJUGATE: bool> {
    sum: &'a mut [Complex32],
    a: &'a [Complex32],
    b: &'a [Complex32],
}

impl<const CONJUGATE: bool> WithSimd for Product<'_, CONJUGATE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (a, a_tail) = S::as_simd_c32s(&self.a[..self.sum.len()]);
        let (b, b_tail) = S::as_simd_c32s(&self.b[..self.sum.len()]);
        let (sum, sum_tail) = S::as_mut_simd_c32s(self.sum);
        for ((sum, &a), &b) in sum.iter_mut().zip(a).zip(b) {
            *sum = match CONJUGATE {
                true => simd.conj_mul_add_e_c32s(a, b, *sum),
                false => simd.mul_add_e_c32s(a, b, *sum),
            };
        }
        for ((sum, &a), b) in sum_tail.iter_mut().zip(a_tail).zip(b_tail) {
            *sum += if CONJUGATE { a.conj() } else { a } * b;
        }
    }
}

/// Multiplies each bin by its own gain.
pub fn scale(row: &mut [Complex32], gains: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (value, gain) in row.iter_mut().zip(gains) {
                *value *= gain;
            }
        },
    );
}

/// The matrices of all bins.
#[derive(Clone, Debug)]
pub struct Hermitian {
    size: usize,
    /// The lower triangle, line by line.
    entries: Vec<Row>,
}

impl Hermitian {
    /// Builds the lower triangle from `entry(i, j)`, where `j <= i`. `size` is at least one.
    pub fn from_fn(size: usize, mut entry: impl FnMut(usize, usize) -> Row) -> Self {
        let places = (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
        let entries = places.map(|(i, j)| entry(i, j)).collect();
        Self { size, entries }
    }

    /// `value` times the identity matrix in each bin.
    pub fn diagonal(size: usize, bins: usize, value: f32) -> Self {
        Self::from_fn(size, |i, j| {
            vec![Complex32::from(if i == j { value } else { 0.0 }); bins]
        })
    }

    /// Lines, and columns, of each matrix.
    pub fn size(&self) -> usize {
        self.size
    }

    /// How many matrices there are.
    pub fn bins(&self) -> usize {
        self.entries[0].len()
    }

    /// The entry in line `i` and column `j`, where `j <= i`.
    pub fn entry(&self, i: usize, j: usize) -> &[Complex32] {
        &self.entries[place(i, j)]
    }

    /// As [`Self::entry`], for writing.
    pub fn entry_mut(&mut self, i: usize, j: usize) -> &mut [Complex32] {
        &mut self.entries[place(i, j)]
    }

    /// All stored entries.
    pub fn entries_mut(&mut self) -> &mut [Row] {
        &mut self.entries
    }

    /// Adds `weights` times the outer product of `vector` with itself.
    pub fn add_outer(&mut self, vector: &[Row], weights: &[f32]) {
        let mut weighted = Row::new();
        for i in 0..self.size {
            weighted.clone_from(&vector[i]);
            scale(&mut weighted, weights);
            for (j, other) in vector[..=i].iter().enumerate() {
                add_conjugate_product(self.entry_mut(i, j), other, &weighted);
            }
        }
    }

    /// Adds the entry in line `i` and column `j`, times `row`, to `sum`.
    pub fn add_entry_times(&self, sum: &mut [Complex32], i: usize, j: usize, row: &[Complex32]) {
        if j <= i {
            add_product(sum, self.entry(i, j), row);
        } else {
            add_conjugate_product(sum, self.entry(j, i), row);
        }
    }

    /// Writes line `i` of the product with `vector`.
    pub fn line_times(&self, i: usize, vector: &[Row], product: &mut [Complex32]) {
        product.fill(Complex32::ZERO);
        for (j, row) in vector.iter().enumerate() {
            self.add_entry_times(product, i, j, row);
        }
    }

    /// The quadratic form of `vector` in each bin.
    pub fn form(&self, vector: &[Row]) -> Vec<f32> {
        let [mut sum, mut line] = [(); 2].map(|()| vec![Complex32::ZERO; self.bins()]);
        for (i, row) in vector.iter().enumerate() {
            // The lower triangle with half the diagonal gives half the form.
            line.fill(Complex32::ZERO);
            add_product(&mut line, self.entry(i, i), row);
            line.iter_mut().for_each(|value| *value *= 0.5);
            for (j, other) in vector[..i].iter().enumerate() {
                add_product(&mut line, self.entry(i, j), other);
            }
            add_conjugate_product(&mut sum, row, &line);
        }
        sum.iter().map(|half| 2.0 * half.re).collect()
    }

    /// Raises each diagonal entry by `share` of itself and by `floor`.
    pub fn load_diagonal(&mut self, share: f32, floor: f32) {
        for i in 0..self.size {
            for value in self.entry_mut(i, i) {
                *value = (value.re * (1.0 + share) + floor).into();
            }
        }
    }

    /// Inverts positive definite matrices, as `Wᴴ W` for the inverse `W` of the Cholesky factor.
    /// Updating the inverse itself would square the rounding error of nearly singular ones.
    pub fn invert(&mut self) {
        let zeros = vec![Complex32::ZERO; self.bins()];
        for last in 0..self.size {
            self.whiten_line(last, &zeros);
        }
        for i in 0..self.size {
            for j in 0..=i {
                let mut sum = zeros.clone();
                for line in i..self.size {
                    add_conjugate_product(&mut sum, self.entry(line, i), self.entry(line, j));
                }
                self.entries[place(i, j)] = sum;
            }
        }
    }

    /// Replaces line `last` by that of `W`, which the lines above it already are.
    fn whiten_line(&mut self, last: usize, zeros: &Row) {
        let mut explained = zeros.clone();
        let mut whitened = vec![zeros.clone(); last];
        for (i, whitened) in whitened.iter_mut().enumerate() {
            for j in 0..=i {
                add_conjugate_product(whitened, self.entry(last, j), self.entry(i, j));
            }
            add_conjugate_product(&mut explained, whitened, whitened);
        }
        let gains: Vec<f32> = (self.entry(last, last).iter().zip(&explained))
            .map(|(corner, explained)| (corner.re - explained.re).max(LEAST_PIVOT * corner.re))
            .map(|pivot| -pivot.sqrt().recip())
            .collect();
        for j in 0..last {
            let mut sum = zeros.clone();
            for (i, whitened) in whitened.iter().enumerate().skip(j) {
                add_conjugate_product(&mut sum, whitened, self.entry(i, j));
            }
            scale(&mut sum, &gains);
            self.entries[place(last, j)] = sum;
        }
        self.entries[place(last, last)] = gains.iter().map(|gain| (-gain).into()).collect();
    }
}

fn place(i: usize, j: usize) -> usize {
    debug_assert!(j <= i);
    i * (i + 1) / 2 + j
}

#[cfg(test)]
mod tests {
    use super::*;

    const BINS: usize = 11;

    fn random_vector(random: &mut fastrand::Rng, size: usize) -> Vec<Row> {
        let mut value = || Complex32::new(random.f32() - 0.5, random.f32() - 0.5);
        (0..size)
            .map(|_| (0..BINS).map(|_| value()).collect())
            .collect()
    }

    fn times(matrix: &Hermitian, vector: &[Row]) -> Vec<Row> {
        let mut product = vector.to_vec();
        for (i, line) in product.iter_mut().enumerate() {
            matrix.line_times(i, vector, line);
        }
        product
    }

    #[test]
    fn the_inverse_undoes_the_product() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in 1..=16 {
            let mut matrix = Hermitian::diagonal(size, BINS, 0.1);
            for _ in 0..size {
                matrix.add_outer(&random_vector(&mut random, size), &[1.0; BINS]);
            }
            let vector = random_vector(&mut random, size);
            let product = times(&matrix, &vector);
            matrix.invert();
            let found = times(&matrix, &product).concat();
            assert!(
                found
                    .iter()
                    .zip(vector.concat())
                    .all(|(a, b)| (a - b).norm() < 1e-3)
            );
        }
    }

    #[test]
    fn a_nearly_singular_matrix_keeps_its_inverse() {
        let (size, floor) = (16, 1e-4);
        let mut matrix = Hermitian::diagonal(size, BINS, floor);
        matrix.add_outer(&vec![vec![Complex32::I; BINS]; size], &[1.0; BINS]);
        matrix.invert();
        let expected = (1.0 - 1.0 / size as f32) / floor;
        assert!((0..size).all(|i| (matrix.entry(i, i)[0].re / expected - 1.0).abs() < 0.02));
    }

    #[test]
    fn the_form_of_an_outer_product_is_a_squared_inner_product() {
        let mut random = fastrand::Rng::with_seed(2);
        let [a, b] = [(); 2].map(|()| random_vector(&mut random, 5));
        let mut matrix = Hermitian::diagonal(5, BINS, 0.0);
        matrix.add_outer(&a, &[3.0; BINS]);
        for (bin, form) in matrix.form(&b).iter().enumerate() {
            let inner: Complex32 = a.iter().zip(&b).map(|(a, b)| a[bin].conj() * b[bin]).sum();
            assert!((form - 3.0 * inner.norm_sqr()).abs() < 1e-5);
        }
    }
}
