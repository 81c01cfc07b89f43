//! 3DPB-TC, after Caiafa and Cichocki: each 3D patch is a few atoms of a Kronecker dictionary,
//! which is learned by alternating sparse coding with least squares on one mode at a time.
//!
//! A patch is one frame, folded once more: channels by rows by the samples of a row.

use super::data::Tensor;
use super::model::Model;
use super::pursuit::Pursuit;
use crate::dsp::matrix::{Matrix, Mode, normalise};
use crate::dsp::{add_scaled, dot, vectorised};
use crate::inpaint::excerpt::Cancel;

/// Rows of consecutive samples in a patch. More restrict the waveforms and gain nothing.
const ROWS: usize = 2;

/// How far the extra channel atoms start from the strongest one, as a tangent.
const LEAN: f32 = 0.4;

/// Rounds of learning for a new dictionary, and for one that only has to follow the audio.
const FIRST_ROUNDS: usize = 4;
const LATER_ROUNDS: usize = 1;

/// The ridge on every atom before any has been used: just enough to keep the fit stable.
const FIRST_RIDGE: f32 = 1e-3;

/// The power of what no atom explains, against the audio: -15 dB.
const NOISE_POWER: f32 = 0.03;

/// The power credited to an atom that no patch used, so that it can come back.
const LEAST_ATOM_POWER: f32 = 1e-3;

/// Keeps atoms that carry less than this power in a patch where they are.
const DAMPING_POWER: f32 = 1e-2;

/// A dictionary for the samples of a row, one for the rows and one for the channels.
#[derive(Default)]
pub struct Patches {
    /// Each has an atom of unit norm in each column. There are none before the first learning.
    dictionaries: Vec<Matrix>,
    /// The penalty on each atom's squared amount: low for atoms that carry much. Without it,
    /// atoms that lie mostly in the gap are fitted to noise.
    ridges: Vec<f32>,
}

impl Patches {
    /// Starts from each mode's principal directions. The channels get as many atoms again, which
    /// lean away from the strongest direction as sources in other places would.
    fn initialise(&mut self, tensor: &Tensor) {
        let mut stride = tensor.frames();
        for (size, leaning) in [
            (tensor.samples / ROWS, 0),
            (ROWS, 0),
            (tensor.channels, tensor.channels),
        ] {
            let values = &tensor.values.values;
            let (_, mut atoms) = Mode { stride, size }.cross(values, values).eigen();
            for index in 0..leaning {
                let mut atom = atoms.column(0).to_vec();
                add_scaled(
                    &mut atom,
                    [LEAN, -LEAN][index % 2],
                    atoms.column(1 + index / 2),
                );
                normalise(&mut atom);
                atoms.push_column(&atom);
            }
            self.dictionaries.push(atoms);
            stride *= size;
        }
        self.ridges = vec![FIRST_RIDGE; self.dictionaries.iter().map(Matrix::columns).product()];
    }

    /// The sparse core of each patch, as a row.
    fn encode(&self, tensor: &Tensor) -> Matrix {
        let mut pursuit = Pursuit::new(&self.dictionaries, &self.ridges, tensor);
        let mut cores = Matrix::zeros(tensor.frames(), self.ridges.len());
        for pattern in &tensor.patterns {
            vectorised(
                #[inline(always)]
                || pursuit.encode(pattern, &mut cores),
            );
        }
        cores
    }

    /// Multiplies the cores by every dictionary but the `skipped` one.
    fn expand(&self, cores: &Matrix, skipped: Option<usize>) -> Vec<f32> {
        let (mut values, mut next, mut stride) = (cores.values.clone(), Vec::new(), cores.rows());
        for (index, atoms) in self.dictionaries.iter().enumerate() {
            let size = atoms.columns();
            if skipped == Some(index) {
                stride *= size;
            } else {
                Mode { stride, size }.times(&values, atoms.transposed(), &mut next);
                std::mem::swap(&mut values, &mut next);
                stride *= atoms.rows();
            }
        }
        values
    }

    /// Fits one dictionary after another to the patches, with the cores fixed.
    fn refit(&mut self, tensor: &Tensor, cores: &Matrix) {
        let mut stride = tensor.frames();
        for index in 0..self.dictionaries.len() {
            let rest = self.expand(cores, Some(index));
            let atoms = &mut self.dictionaries[index];
            let mode = Mode {
                stride,
                size: atoms.columns(),
            };
            let mut errors = Matrix::zeros(tensor.frames(), tensor.values.columns());
            mode.times(&rest, atoms.transposed(), &mut errors.values);
            tensor.subtract_from(&mut errors);
            let damping = vec![DAMPING_POWER * tensor.frames() as f32; mode.size];
            let excess = mode
                .cross(&rest, &rest)
                .solve(&damping, mode.cross(&rest, &errors.values));
            *atoms = Matrix::from_fn(atoms.rows(), mode.size, |row, atom| {
                atoms[(row, atom)] - excess[(atom, row)]
            });
            stride *= atoms.rows();
        }
        for atoms in &mut self.dictionaries {
            (0..atoms.columns()).for_each(|atom| normalise(atoms.column_mut(atom)));
        }
    }
}

impl Model for Patches {
    fn learn(&mut self, tensor: &Tensor, cancel: &Cancel) {
        let mut rounds = LATER_ROUNDS;
        if self.dictionaries.is_empty() {
            self.initialise(tensor);
            rounds = FIRST_ROUNDS;
        }
        for _ in (0..rounds).take_while(|_| !cancel.is_requested()) {
            let cores = self.encode(tensor);
            self.refit(tensor, &cores);
            for (atom, ridge) in self.ridges.iter_mut().enumerate() {
                let power = dot(cores.column(atom), cores.column(atom)) / cores.rows() as f32;
                *ridge = NOISE_POWER / (power + LEAST_ATOM_POWER);
            }
        }
    }

    fn complete(&self, tensor: &Tensor) -> Matrix {
        let values = self.expand(&self.encode(tensor), None);
        Matrix::from_values(tensor.frames(), tensor.values.columns(), values)
    }
}
