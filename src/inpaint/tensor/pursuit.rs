//! Sparse coding over a Kronecker dictionary, without ever forming it.

use faer::{Accum, MatRef};

use super::data::Tensor;
use crate::dsp::matrix::{Matrix, multiply, normalise};
use crate::dsp::{add_scaled, dot_f32 as dot};

/// Atoms in a patch for each of its entries: the paper's best ρ.
const SPARSITY: f32 = 0.2;

/// Orthogonal matching pursuit over the known entries of one patch at a time.
pub struct Pursuit<'a> {
    /// The Kronecker product of the first two dictionaries.
    waveforms: Matrix,
    channels: &'a Matrix,
    ridges: &'a [f32],
    /// The squared entries of `waveforms` and `channels`.
    squares: [Matrix; 2],
    /// The residual's inner products with the waveforms, for each channel.
    by_channel: Matrix,
    /// The residual's inner products with all atoms.
    matches: Matrix,
    /// An orthonormal basis of the chosen atoms, laid out as the residual.
    basis: Matrix,
}

impl<'a> Pursuit<'a> {
    /// A coder for the three dictionaries, with a penalty on each atom's squared amount.
    pub fn new(dictionaries: &'a [Matrix], ridges: &'a [f32]) -> Self {
        let [samples, rows, channels] = dictionaries else {
            unreachable!("a model learns before it completes");
        };
        let (length, count) = (samples.rows(), samples.columns());
        let waveforms =
            Matrix::from_fn(length * rows.rows(), count * rows.columns(), |at, atom| {
                samples[(at % length, atom % count)] * rows[(at / length, atom / count)]
            });
        let entries = waveforms.rows() * channels.rows();
        let most_atoms = (SPARSITY * entries as f32).ceil() as usize;
        Self {
            by_channel: Matrix::zeros(waveforms.columns(), channels.rows()),
            matches: Matrix::zeros(waveforms.columns(), channels.columns()),
            basis: Matrix::zeros((entries + most_atoms).next_multiple_of(16), most_atoms),
            squares: [&waveforms, channels].map(|atoms| {
                Matrix::from_fn(atoms.rows(), atoms.columns(), |row, atom| {
                    atoms[(row, atom)].powi(2)
                })
            }),
            waveforms,
            channels,
            ridges,
        }
    }

    /// The chosen atoms and their amounts. The residual has one more entry for each atom, in
    /// which the ridge acts as data, so that it ends up holding the amounts.
    #[inline(always)]
    pub fn encode(&mut self, tensor: &Tensor, row: usize) -> Vec<(usize, f32)> {
        let (entries, height) = (tensor.values.columns(), self.basis.rows());
        let weights: Vec<f32> = (0..entries).map(|at| tensor.weights[(row, at)]).collect();
        let mut residual: Vec<f32> = (0..entries).map(|at| tensor.values[(row, at)]).collect();
        residual.resize(height, 0.0);
        let count = self.basis.columns().min(dot(&weights, &weights) as usize);
        let mut chosen = Vec::with_capacity(count);
        let mut scales = self.inverse_norms(&weights);
        for step in 0..count {
            let atom = self.best_match(&residual[..entries], &scales);
            scales[atom] = 0.0;
            let (earlier, rest) = self.basis.values.split_at_mut(step * height);
            let vector = &mut rest[..height];
            vector.fill(0.0);
            let waveform = self.waveforms.column(atom % self.waveforms.columns());
            let gains = self.channels.column(atom / self.waveforms.columns());
            for (part, &gain) in vector.chunks_exact_mut(waveform.len()).zip(gains) {
                add_scaled(part, gain, waveform);
            }
            vector
                .iter_mut()
                .zip(&weights)
                .for_each(|(value, weight)| *value *= weight);
            vector[entries + step] = self.ridges[atom].sqrt();
            let original = vector.to_vec();
            for other in earlier.chunks_exact(height) {
                add_scaled(vector, -dot(&original, other), other);
            }
            normalise(vector);
            let amount = dot(&residual, vector);
            add_scaled(&mut residual, -amount, vector);
            chosen.push(atom);
        }
        let code = chosen.into_iter().zip(&residual[entries..]);
        code.map(|(atom, value)| (atom, -value / self.ridges[atom].sqrt()))
            .collect()
    }

    /// One over the norm of each atom's known part and ridge.
    #[inline(always)]
    fn inverse_norms(&self, weights: &[f32]) -> Vec<f32> {
        let mask =
            MatRef::from_column_major_slice(weights, self.waveforms.rows(), self.channels.rows());
        let by_channel = Matrix::product(self.squares[0].transposed(), mask);
        let known = Matrix::product(by_channel.view(), self.squares[1].view()).values;
        known
            .iter()
            .zip(self.ridges)
            .map(|(known, ridge)| (known + ridge).sqrt().recip())
            .collect()
    }

    /// The atom whose inner product with the residual is largest, once scaled.
    #[inline(always)]
    fn best_match(&mut self, residual: &[f32], scales: &[f32]) -> usize {
        let residual =
            MatRef::from_column_major_slice(residual, self.waveforms.rows(), self.channels.rows());
        multiply(
            self.by_channel.view_mut(),
            Accum::Replace,
            self.waveforms.transposed(),
            residual,
        );
        multiply(
            self.matches.view_mut(),
            Accum::Replace,
            self.by_channel.view(),
            self.channels.view(),
        );
        let matches = &mut self.matches.values;
        matches
            .iter_mut()
            .zip(scales)
            .for_each(|(size, scale)| *size *= scale);
        // With the index in the low bits, one SIMD maximum finds both the size and the place.
        let index_bits = matches.len().next_power_of_two() as u32 - 1;
        let keys = (0..)
            .zip(&*matches)
            .map(|(index, size)| size.abs().to_bits() & !index_bits | index);
        (keys.fold(0, u32::max) & index_bits) as usize
    }
}
