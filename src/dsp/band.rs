//! Complex band matrices: Hermitian tridiagonal ones, their exponentials, and products of those.

use pulp::{Arch, Simd, WithSimd};

use super::fft::Complex32;
use super::planar::{Lanes, MARGIN, Planar};

/// Terms of a series and entries of a unitary matrix below this size are dropped: -80 dB.
const NEGLIGIBLE: f32 = 1e-4;

/// A Hermitian matrix with one diagonal on each side of the main one.
#[derive(Clone, Debug)]
pub struct Tridiagonal {
    /// The main diagonal, whose imaginary parts are ignored.
    pub main: Planar,
    /// The diagonal above it. The last entry is zero.
    pub upper: Planar,
}

impl Tridiagonal {
    /// The zero matrix.
    pub fn zeros(size: usize) -> Self {
        Self {
            main: Planar::zeros(size),
            upper: Planar::zeros(size),
        }
    }

    /// The rows at `position`, ready to multiply.
    #[inline(always)]
    pub fn rows<S: Simd>(&self, simd: S, position: usize) -> TridiagonalRows<S> {
        TridiagonalRows {
            lower: self.upper.load(simd, position - 1).conj(),
            main: self.main.load(simd, position).re,
            upper: self.upper.load(simd, position),
        }
    }

    /// Multiplies each vector by the unitary matrix exp(iH). No entry of H exceeds `level`.
    pub fn rotate(&self, level: f32, vectors: &mut [Planar]) {
        // Three entries a row bound the norm, and so each term of the Taylor series.
        let (mut terms, mut next_term) = (0, 3.0 * level);
        while next_term > NEGLIGIBLE {
            terms += 1;
            next_term *= 3.0 * level / (terms + 1) as f32;
        }
        Arch::new().dispatch(Rotate {
            matrix: self,
            terms,
            vectors,
        });
    }
}

/// One register of rows of a [`Tridiagonal`].
pub struct TridiagonalRows<S: Simd> {
    lower: Lanes<S>,
    main: S::f32s,
    upper: Lanes<S>,
}

impl<S: Simd> TridiagonalRows<S> {
    /// The product with a vector, given its entries below, at and above these rows.
    #[inline(always)]
    pub fn times(&self, [below, at, above]: [Lanes<S>; 3]) -> Lanes<S> {
        self.lower * below + at.scale(self.main) + self.upper * above
    }
}

/// A vector's entries one below, at and one above `position`.
#[inline(always)]
pub fn neighbours<S: Simd>(simd: S, vector: &Planar, position: usize) -> [Lanes<S>; 3] {
    [
        vector.load(simd, position - 1),
        vector.load(simd, position),
        vector.load(simd, position + 1),
    ]
}

struct Rotate<'a> {
    matrix: &'a Tridiagonal,
    terms: usize,
    vectors: &'a mut [Planar],
}

impl WithSimd for Rotate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut sum = Planar::zeros(self.matrix.main.entries());
        let mut next = sum.clone();
        for vector in self.vectors {
            // Horner's rule, from the last term to the first.
            for term in (1..=self.terms).rev() {
                let inner = if term == self.terms { &*vector } else { &sum };
                let factor = simd.splat_f32s(1.0 / term as f32);
                for at in vector.positions::<S>() {
                    let product = self
                        .matrix
                        .rows(simd, at)
                        .times(neighbours(simd, inner, at));
                    next.store(at, vector.load(simd, at) + product.scale(factor).times_i());
                }
                std::mem::swap(&mut sum, &mut next);
            }
            if self.terms > 0 {
                std::mem::swap(vector, &mut sum);
            }
        }
    }
}

/// A square matrix whose entries lie within [`MARGIN`] of the main diagonal.
pub struct BandMatrix {
    /// From the lowest diagonal to the highest, each indexed by row.
    diagonals: Vec<Planar>,
    input: Planar,
    output: Planar,
}

impl BandMatrix {
    /// Vectors of evenly spaced ones. Their products with a matrix that reaches no further than
    /// `reach` from its diagonal hold each of its entries once.
    pub fn combs(size: usize, reach: usize) -> Vec<Planar> {
        assert!(reach <= MARGIN);
        let period = 2 * reach + 1;
        (0..period)
            .map(|phase| Planar::from_fn(size, |row| f32::from(row % period == phase).into()))
            .collect()
    }

    /// Whether the matrix that turned [`Self::combs`] into `products` dies away within their reach.
    pub fn fits(products: &[Planar]) -> bool {
        let (size, period) = (products[0].entries(), products.len());
        let outermost =
            |row: usize| [0, 1].map(|side| products[(row + period / 2 + side) % period].get(row));
        (0..size)
            .flat_map(outermost)
            .all(|entry| entry.norm_sqr() < NEGLIGIBLE * NEGLIGIBLE)
    }

    /// The matrix that turned [`Self::combs`] into `products`.
    pub fn from_combs(products: &[Planar]) -> Self {
        let (size, period) = (products[0].entries(), products.len());
        let mut matrix = Self::from_fn(size, period / 2, |row, column| {
            products[column % period].get(row)
        });
        let is_negligible = |diagonal: &Planar| {
            (0..size).all(|row| diagonal.get(row).norm_sqr() < NEGLIGIBLE * NEGLIGIBLE)
        };
        while let [lowest, .., highest] = &matrix.diagonals[..]
            && is_negligible(lowest)
            && is_negligible(highest)
        {
            matrix.diagonals.pop();
            matrix.diagonals.remove(0);
        }
        matrix
    }

    fn from_fn(size: usize, reach: usize, entry: impl Fn(usize, usize) -> Complex32) -> Self {
        let diagonal = |index: usize| {
            Planar::from_fn(size, |row| match (row + index).checked_sub(reach) {
                Some(column) if column < size => entry(row, column),
                _ => Complex32::ZERO,
            })
        };
        Self {
            diagonals: (0..=2 * reach).map(diagonal).collect(),
            input: Planar::zeros(size),
            output: Planar::zeros(size),
        }
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        let reach = self.diagonals.len() / 2;
        Self::from_fn(self.input.entries(), reach, |row, column| {
            self.diagonals[reach + row - column].get(column).conj()
        })
    }

    /// Multiplies the start of `vector` by the matrix and leaves the rest as it is.
    pub fn apply(&mut self, vector: &mut [Complex32]) {
        Arch::new().dispatch(Apply {
            matrix: self,
            vector,
        });
    }
}

struct Apply<'a> {
    matrix: &'a mut BandMatrix,
    vector: &'a mut [Complex32],
}

impl WithSimd for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let BandMatrix {
            diagonals,
            input,
            output,
        } = self.matrix;
        input.copy_from(self.vector);
        let reach = diagonals.len() / 2;
        for at in input.positions::<S>() {
            let mut sum = Lanes::zero(simd);
            for (index, diagonal) in diagonals.iter().enumerate() {
                sum = sum + diagonal.load(simd, at) * input.load(simd, at + index - reach);
            }
            output.store(at, sum);
        }
        output.copy_to(self.vector);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponential_of_a_two_by_two_block_is_a_plane_rotation() {
        let angle = 0.7;
        let mut matrix = Tridiagonal::zeros(21);
        matrix.upper = Planar::from_fn(21, |row| (angle * f32::from(row == 7)).into());
        let mut combs = BandMatrix::combs(21, 3);
        matrix.rotate(angle, &mut combs);
        let mut vector = [Complex32::ZERO; 23];
        (vector[7], vector[22]) = (Complex32::ONE, Complex32::I);
        let mut expected = vector;
        (expected[7], expected[8]) = (angle.cos().into(), Complex32::I * angle.sin());
        BandMatrix::from_combs(&combs).apply(&mut vector);
        for (value, expected) in vector.iter().zip(expected) {
            assert!(
                (value - expected).norm() < 1e-4,
                "{value} is not {expected}"
            );
        }
    }
}
