//! Dense real matrices. They call faer on one thread and one number type, so that each of its
//! routines is compiled once.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, MatMut, MatRef, Par, Side};

use super::{add_scaled, dot, vectorised};

/// Added to a diagonal, as a share of it, to outweigh the rounding errors of a Gram matrix.
const JITTER: f32 = 1e-5;

/// A matrix whose columns lie one after another without padding, so that it can be reshaped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    /// The entries, column by column.
    pub values: Vec<f32>,
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::from_values(rows, columns, vec![0.0; rows * columns])
    }

    /// A matrix of `values`, given column by column.
    pub fn from_values(rows: usize, columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self {
            rows,
            columns,
            values,
        }
    }

    /// A matrix whose entries are a function of row and column.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for column in 0..columns {
            for (row, value) in matrix.column_mut(column).iter_mut().enumerate() {
                *value = entry(row, column);
            }
        }
        matrix
    }

    /// The product of two matrices.
    pub fn product(left: MatRef<f32>, right: MatRef<f32>) -> Self {
        let mut product = Self::zeros(left.nrows(), right.ncols());
        multiply(product.view_mut(), Accum::Replace, left, right);
        product
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many columns it has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One column.
    pub fn column(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }

    /// One column, to write to.
    pub fn column_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.rows..][..self.rows]
    }

    /// A copy of the chosen columns.
    pub fn select_columns(&self, chosen: &[usize]) -> Self {
        let columns: Vec<_> = chosen.iter().map(|&index| self.column(index)).collect();
        Self::from_values(self.rows, chosen.len(), columns.concat())
    }

    /// Appends a column.
    pub fn push_column(&mut self, column: &[f32]) {
        assert_eq!(column.len(), self.rows);
        self.values.extend(column);
        self.columns += 1;
    }

    /// The matrix as a factor of a product.
    pub fn view(&self) -> MatRef<'_, f32> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.columns)
    }

    /// The transpose as a factor of a product.
    pub fn transposed(&self) -> MatRef<'_, f32> {
        self.view().transpose()
    }

    /// The matrix as the destination of a product.
    pub fn view_mut(&mut self) -> MatMut<'_, f32> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.columns)
    }

    /// The inner products of its columns.
    pub fn gram(&self) -> Self {
        Self::product(self.transposed(), self.view())
    }

    /// The eigenvalues of a symmetric matrix from the largest down, and the eigenvectors as columns.
    pub fn eigen(&self) -> (Vec<f32>, Self) {
        let last = self.rows - 1;
        match self.view().self_adjoint_eigen(Side::Lower) {
            Ok(eigen) => (
                (0..=last).map(|index| eigen.S()[last - index]).collect(),
                Self::from_fn(self.rows, self.rows, |row, index| {
                    eigen.U()[(row, last - index)]
                }),
            ),
            // Only entries that are not finite keep it from converging.
            Err(_) => (vec![0.0; self.rows], Self::identity(self.rows)),
        }
    }

    /// The identity matrix.
    pub fn identity(size: usize) -> Self {
        let mut identity = Self::zeros(size, size);
        (0..size).for_each(|index| identity[(index, index)] = 1.0);
        identity
    }

    /// Solves (self + diag(`ridge`)) X = `right` for a Gram matrix. The answer is zero if rounding
    /// has made the sum indefinite.
    pub fn solve(mut self, ridge: &[f32], mut right: Self) -> Self {
        self.load(ridge);
        match self.view().llt(Side::Lower) {
            Ok(factor) => factor.solve_in_place(right.view_mut()),
            Err(_) => right.values.fill(0.0),
        }
        right
    }

    /// As [`Self::solve`] for the identity. On a few dozen rows, elimination in place takes a
    /// fraction of the time.
    pub fn inverse(mut self, ridge: &[f32]) -> Self {
        self.load(ridge);
        let (size, mut pivots) = (self.rows, vec![0.0; self.rows]);
        vectorised(
            #[inline(always)]
            || {
                for index in 0..size {
                    let own = self.column_mut(index);
                    pivots.copy_from_slice(own);
                    own.fill(0.0);
                    own[index] = 1.0;
                    let scale = pivots[index].recip();
                    if !(scale > 0.0 && scale.is_finite()) {
                        return self.values.fill(0.0);
                    }
                    for column in self.values.chunks_exact_mut(size) {
                        let share = scale * column[index];
                        add_scaled(column, -share, &pivots);
                        column[index] = share;
                    }
                }
            },
        );
        self
    }

    fn load(&mut self, ridge: &[f32]) {
        for (index, ridge) in ridge.iter().enumerate() {
            self[(index, index)] += ridge + JITTER * self[(index, index)];
        }
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f32;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f32 {
        &self.values[column * self.rows + row]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f32 {
        &mut self.values[column * self.rows + row]
    }
}

/// Writes or adds the product of two matrices to `out`.
pub fn multiply(out: MatMut<f32>, accumulate: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    matmul(out, accumulate, left, right, 1.0, Par::Seq);
}

/// Scales a vector to a norm of one, unless it is zero.
#[inline(always)]
pub fn normalise(vector: &mut [f32]) {
    let norm = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= norm);
}

/// One index of a tensor whose entries are stored with the first index changing fastest.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// The product of the sizes of all faster indices.
    pub stride: usize,
    /// How many values the index takes.
    pub size: usize,
}

impl Mode {
    /// The tensor as a stack of matrices whose columns this index numbers.
    fn slabs(self, tensor: &[f32]) -> impl Iterator<Item = MatRef<'_, f32>> {
        let slabs = tensor.chunks_exact(self.stride * self.size);
        slabs.map(move |slab| MatRef::from_column_major_slice(slab, self.stride, self.size))
    }

    /// The inner products between the slices of two tensors that differ in this size alone.
    pub fn cross(self, left: &[f32], right: &[f32]) -> Matrix {
        let size = self.size * right.len() / left.len();
        let mut sum = Matrix::zeros(self.size, size);
        for (left, right) in self.slabs(left).zip(Self { size, ..self }.slabs(right)) {
            multiply(sum.view_mut(), Accum::Add, left.transpose(), right);
        }
        sum
    }

    /// The mode product: each fibre, as a row, times `matrix`.
    pub fn times(self, tensor: &[f32], matrix: MatRef<f32>, out: &mut Vec<f32>) {
        out.resize(tensor.len() / self.size * matrix.ncols(), 0.0);
        let outs = out.chunks_exact_mut(self.stride * matrix.ncols());
        for (slab, out) in self.slabs(tensor).zip(outs) {
            let out = MatMut::from_column_major_slice_mut(out, self.stride, matrix.ncols());
            multiply(out, Accum::Replace, slab, matrix);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_is_the_solution_for_the_identity() {
        let mut random = fastrand::Rng::with_seed(2);
        for size in 0..20 {
            let gram = Matrix::from_fn(40, size, |_, _| random.f32() - 0.5).gram();
            let expected = gram.clone().solve(&vec![0.1; size], Matrix::identity(size));
            let found = gram.inverse(&vec![0.1; size]);
            let mut pairs = found.values.iter().zip(&expected.values);
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-4), "{size} rows");
        }
        let indefinite = Matrix::from_values(2, 2, vec![1.0, 2.0, 2.0, 1.0]);
        assert_eq!(indefinite.inverse(&[]), Matrix::zeros(2, 2));
    }
}
