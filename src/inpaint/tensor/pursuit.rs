//! Sparse coding over a Kronecker dictionary, without ever forming it.

use super::data::{Pattern, Tensor};
use crate::dsp::matrix::Matrix;
use crate::dsp::{add_scaled, dot};

/// Atoms in a patch for each of its entries: the paper's best ρ.
const SPARSITY: f32 = 0.2;

/// Atoms whose inner products are updated side by side, in registers.
const ATOMS_AT_ONCE: usize = 48;

/// Orthogonal matching pursuit over the known entries of each patch. It works on inner products
/// alone (Rubinstein, Zibulevsky and Elad's batch form), so no residual is ever formed.
pub struct Pursuit<'a> {
    /// The Kronecker product of the first two dictionaries, with a column for each sample.
    waveforms: Matrix,
    /// The inner products of the waveforms over a whole frame.
    waveform_products: Matrix,
    channels: &'a Matrix,
    ridges: &'a [f32],
    /// A column for each patch: its inner products with all atoms.
    matches: Matrix,
    /// A column for each chosen atom: the inner products of all atoms with its orthogonal part.
    basis: Matrix,
    /// The row of `basis` of the atom that is being chosen.
    shares: Vec<f32>,
}

/// The inner products of the waveforms over some samples, and of the channel atoms over the
/// channels in which those are known. Those of the atoms are a sum of such Kronecker products.
struct Term {
    waveforms: Matrix,
    channels: Matrix,
}

impl<'a> Pursuit<'a> {
    /// A coder for the three dictionaries, with a penalty on each atom's squared amount.
    pub fn new(dictionaries: &'a [Matrix], ridges: &'a [f32], tensor: &Tensor) -> Self {
        let [samples, rows, channels] = dictionaries else {
            unreachable!("a model learns before it completes");
        };
        let (length, count) = (samples.rows(), samples.columns());
        let waveforms =
            Matrix::from_fn(count * rows.columns(), length * rows.rows(), |atom, at| {
                samples[(at % length, atom % count)] * rows[(at / length, atom / count)]
            });
        let (mut by_channel, mut matches) = (Vec::new(), Vec::new());
        (tensor.sample_mode()).times(
            &tensor.values.values,
            waveforms.transposed(),
            &mut by_channel,
        );
        (tensor.channel_mode()).times(&by_channel, channels.view(), &mut matches);
        let most_atoms = (SPARSITY * tensor.values.columns() as f32).ceil() as usize;
        Self {
            waveform_products: Matrix::product(waveforms.view(), waveforms.transposed()),
            matches: Matrix::from_fn(ridges.len(), tensor.frames(), |atom, row| {
                matches[atom * tensor.frames() + row]
            }),
            basis: Matrix::zeros(ridges.len().next_multiple_of(ATOMS_AT_ONCE), most_atoms),
            shares: Vec::new(),
            waveforms,
            channels,
            ridges,
        }
    }

    /// Writes the amounts of the chosen atoms to the row of each of the pattern's frames.
    #[inline(always)]
    pub fn encode(&mut self, pattern: &Pattern, cores: &mut Matrix) {
        let (terms, length) = (self.terms(pattern), self.waveforms.rows());
        let known: usize = pattern.known.iter().map(|run| run.end - run.start).sum();
        let mut inverse_norms = self.ridges.to_vec();
        for Term {
            waveforms,
            channels,
        } in &terms
        {
            let diagonal: Vec<f32> = (0..length).map(|at| waveforms[(at, at)]).collect();
            for (index, part) in inverse_norms.chunks_exact_mut(length).enumerate() {
                add_scaled(part, channels[(index, index)], &diagonal);
            }
        }
        inverse_norms
            .iter_mut()
            .for_each(|norm| *norm = norm.sqrt().recip());
        for &row in &pattern.frames {
            let (mut matches, mut scales) =
                (self.matches.column(row).to_vec(), inverse_norms.clone());
            let (mut atoms, mut amounts) = (Vec::new(), Vec::new());
            for step in 0..self.basis.columns().min(known) {
                let atom = best_match(&matches, &scales);
                let amount = matches[atom] / self.orthogonalise(&terms, atom, step);
                add_scaled(&mut matches, -amount, self.basis.column(step));
                scales[atom] = 0.0;
                atoms.push(atom);
                amounts.push(amount);
            }
            for (step, &atom) in atoms.iter().enumerate().rev() {
                let amount = amounts[step] / self.basis[(atom, step)];
                for (earlier, rest) in amounts[..step].iter_mut().enumerate() {
                    *rest -= amount * self.basis[(atom, earlier)];
                }
                cores[(row, atom)] += amount;
            }
        }
    }

    fn terms(&self, pattern: &Pattern) -> Vec<Term> {
        let mut runs = pattern.known.clone();
        runs.sort_by_key(|run| (run.start, run.end));
        let alike = runs.chunk_by(|a, b| (a.start, a.end) == (b.start, b.end));
        let terms = alike.map(|runs| {
            let part = self
                .waveforms
                .view()
                .subcols(runs[0].start, runs[0].end - runs[0].start);
            let gains = Matrix::from_fn(runs.len(), self.channels.columns(), |run, atom| {
                self.channels[(runs[run].channel, atom)]
            });
            Term {
                waveforms: match part.ncols() == self.waveforms.columns() {
                    true => self.waveform_products.clone(),
                    false => Matrix::product(part, part.transpose()),
                },
                channels: gains.gram(),
            }
        });
        terms.collect()
    }

    /// Makes `atom` the basis's column `step`. Returns the norm of its orthogonal part.
    #[inline(always)]
    fn orthogonalise(&mut self, terms: &[Term], atom: usize, step: usize) -> f32 {
        let (height, length) = (self.basis.rows(), self.waveforms.rows());
        let shares = &mut self.shares;
        shares.clear();
        shares.extend((0..step).map(|earlier| self.basis[(atom, earlier)]));
        let (earlier, rest) = self.basis.values.split_at_mut(step * height);
        let column = &mut rest[..height];
        column.fill(0.0);
        for Term {
            waveforms,
            channels,
        } in terms
        {
            let waveform = waveforms.column(atom % length);
            for (part, &gain) in column
                .chunks_exact_mut(length)
                .zip(channels.column(atom / length))
            {
                add_scaled(part, gain, waveform);
            }
        }
        column[atom] += self.ridges[atom];
        let norm = (column[atom] - dot(shares, shares))
            .max(self.ridges[atom])
            .sqrt();
        let scale = norm.recip();
        for (index, block) in column
            .as_chunks_mut::<ATOMS_AT_ONCE>()
            .0
            .iter_mut()
            .enumerate()
        {
            let mut sums = *block;
            for (share, other) in shares.iter().zip(earlier.chunks_exact(height)) {
                add_scaled(
                    &mut sums,
                    -share,
                    &other.as_chunks::<ATOMS_AT_ONCE>().0[index],
                );
            }
            for (out, sum) in block.iter_mut().zip(sums) {
                *out = scale * sum;
            }
        }
        column[atom] = norm;
        norm
    }
}

/// The atom whose inner product with the residual is largest, once scaled.
#[inline(always)]
fn best_match(matches: &[f32], scales: &[f32]) -> usize {
    // With the index in the low bits, one SIMD maximum finds both the size and the place.
    let (index_bits, mut best) = (matches.len().next_power_of_two() as u32 - 1, 0);
    for (index, (size, scale)) in matches.iter().zip(scales).enumerate() {
        best = ((size * scale).abs().to_bits() & !index_bits | index as u32).max(best);
    }
    (best & index_bits) as usize
}
