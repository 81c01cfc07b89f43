//! Algorithm 5: a unitary deformation of the Gabor frame under which nearby audio is sparser.

use pulp::{Arch, Simd, WithSimd};

use crate::dsp::band::{BandMatrix, Tridiagonal, neighbours};
use crate::dsp::fft::Complex32;
use crate::dsp::planar::{Lanes, Planar};
use crate::inpaint::excerpt::Cancel;

/// Rounds of Algorithm 5. More fit the training audio better, but not the gap.
const ROUNDS: usize = 3;

/// Primal-dual steps in each round's convex problem, which needs no exact solution.
const PRIMAL_DUAL_STEPS: usize = 12;

/// The paper's ρ at the start: the largest entry of one round's Hermitian matrix.
const FIRST_LEVEL: f32 = 1.0;

/// Diagonals on each side of the learned matrix. Recordings fill half of them, pure tones all.
const REACH_BINS: usize = 16;

/// Learning stops at about 5.5 kHz, as the few coefficients kept almost always lie below.
const MOST_BINS: usize = 512;

/// The share of the energy that may lie above the learned bins: -40 dB.
const UNLEARNED_SHARE: f32 = 1e-4;

/// Keeps divisions finite in bins that hold nothing. Spectra come from audio that peaks at one.
const TINY: f32 = 1e-12;

/// A unitary matrix that acts on the lower bins of a spectrum. DC passes unchanged.
pub struct Basis {
    forward: BandMatrix,
    inverse: BandMatrix,
}

impl Basis {
    /// Learns from `spectra`, each of `bins` bins, one after another.
    pub fn learn(spectra: &[Complex32], bins: usize, cancel: &Cancel) -> Self {
        let size = occupied_bins(spectra, bins);
        let mut training: Vec<_> = spectra
            .chunks_exact(bins)
            .map(|spectrum| Planar::from_fn(size, |bin| spectrum[bin + 1]))
            .collect();
        let mut combs = BandMatrix::combs(size, REACH_BINS);
        let (mut level, mut cost) = (FIRST_LEVEL, one_norm(&training));
        for _ in 0..ROUNDS {
            if cancel.is_requested() {
                break;
            }
            let step = Arch::new().dispatch(SparsestStep {
                spectra: &training,
                level,
            });
            let mut rotated = training.clone();
            step.rotate(level, &mut rotated);
            let new_cost = one_norm(&rotated);
            if new_cost < cost {
                let mut products = combs.clone();
                step.rotate(level, &mut products);
                // A matrix cut off at the band's edge is not unitary, and ADMM diverges with it.
                if BandMatrix::fits(&products) {
                    (training, cost, combs) = (rotated, new_cost, products);
                    continue;
                }
            }
            level /= 2.0;
        }
        let forward = BandMatrix::from_combs(&combs);
        Self {
            inverse: forward.adjoint(),
            forward,
        }
    }

    /// From Gabor coefficients to learned ones.
    pub fn apply(&mut self, spectrum: &mut [Complex32]) {
        self.forward.apply(&mut spectrum[1..]);
    }

    /// From learned coefficients to Gabor ones.
    pub fn undo(&mut self, spectrum: &mut [Complex32]) {
        self.inverse.apply(&mut spectrum[1..]);
    }
}

/// How many bins above DC are worth learning: up to the last of the strongest ones.
fn occupied_bins(spectra: &[Complex32], bins: usize) -> usize {
    let mut powers = vec![0.0; bins - 2];
    for spectrum in spectra.chunks_exact(bins) {
        for (power, value) in powers.iter_mut().zip(&spectrum[1..]) {
            *power += value.norm_sqr();
        }
    }
    let mut spare = UNLEARNED_SHARE * powers.iter().sum::<f32>();
    let last = powers.iter().rposition(|power| {
        spare -= power;
        spare < 0.0
    });
    (last.unwrap_or(0) + REACH_BINS)
        .min(MOST_BINS)
        .min(bins - 2)
}

/// The learning cost: the sum of all magnitudes.
fn one_norm(spectra: &[Planar]) -> f32 {
    struct OneNorm<'a>(&'a [Planar]);
    impl WithSimd for OneNorm<'_> {
        type Output = f32;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f32 {
            let mut sum = simd.splat_f32s(0.0);
            for spectrum in self.0 {
                for at in spectrum.positions::<S>() {
                    sum = simd.add_f32s(sum, spectrum.load(simd, at).abs());
                }
            }
            simd.reduce_sum_f32s(sum)
        }
    }
    Arch::new().dispatch(OneNorm(spectra))
}

/// Finds the tridiagonal H, with entries within `level`, that minimises the one-norm of
/// (I + iH) X, by Chambolle and Pock's primal-dual method with diagonal preconditioning.
struct SparsestStep<'a> {
    spectra: &'a [Planar],
    level: f32,
}

/// One training spectrum with its dual variables.
struct Dual<'a> {
    spectrum: &'a Planar,
    value: Planar,
    step: Planar,
}

impl WithSimd for SparsestStep<'_> {
    type Output = Tridiagonal;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Tridiagonal {
        let size = self.spectra[0].entries();
        let level = simd.splat_f32s(self.level);
        let mut magnitudes = Planar::zeros(size);
        let mut duals = Vec::with_capacity(self.spectra.len());
        for spectrum in self.spectra {
            duals.push(Dual::new(simd, spectrum, level, &mut magnitudes));
        }
        // The last row has no entry above the diagonal.
        let has_upper = Planar::from_fn(size, |row| f32::from(row + 1 < size).into());
        let (mut matrix, mut ahead) = (Tridiagonal::zeros(size), Tridiagonal::zeros(size));
        let mut slopes = [(); 3].map(|()| Planar::zeros(size));
        for _ in 0..PRIMAL_DUAL_STEPS {
            ascend(simd, &mut duals, &ahead, &mut slopes);
            let [below, on, above] = &slopes;
            for at in magnitudes.positions::<S>() {
                let own = simd.add_f32s(magnitudes.load(simd, at).re, simd.splat_f32s(TINY));
                let pair = simd.add_f32s(own, magnitudes.load(simd, at + 1).re);

                let slope = Lanes::real(simd, on.load(simd, at).re);
                let old = matrix.main.load(simd, at);
                let new = (old - slope.scale(simd.div_f32s(level, own))).clamp(level);
                matrix.main.store(at, new);
                ahead.main.store(at, new + new - old);

                let slope = above.load(simd, at).conj() + below.load(simd, at + 1);
                let old = matrix.upper.load(simd, at);
                let new = (old - slope.scale(simd.div_f32s(level, pair))).clamp(level);
                let new = new.scale(has_upper.load(simd, at).re);
                matrix.upper.store(at, new);
                ahead.upper.store(at, new + new - old);
            }
        }
        matrix
    }
}

impl<'a> Dual<'a> {
    /// Starts at the optimum for H = 0, and adds the spectrum's magnitudes to `magnitudes`.
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        spectrum: &'a Planar,
        level: S::f32s,
        magnitudes: &mut Planar,
    ) -> Self {
        let (one, tiny) = (simd.splat_f32s(1.0), simd.splat_f32s(TINY));
        let mut value = Planar::zeros(spectrum.entries());
        let mut step = value.clone();
        for at in spectrum.positions::<S>() {
            let [below, on, above] = neighbours(simd, spectrum, at);
            let own = simd.add_f32s(on.abs(), tiny);
            let sides = simd.add_f32s(below.abs(), above.abs());
            let row = simd.mul_f32s(level, simd.add_f32s(own, simd.add_f32s(sides, sides)));
            value.store(at, on.scale(simd.div_f32s(one, own)));
            step.store(at, Lanes::real(simd, simd.div_f32s(one, row)));
            magnitudes.store(at, magnitudes.load(simd, at) + Lanes::real(simd, own));
        }
        Self {
            spectrum,
            value,
            step,
        }
    }
}

/// One dual step. Leaves in `slopes` the cost's derivatives by the entries below, on and above
/// the diagonal of each row.
#[inline(always)]
fn ascend<S: Simd>(simd: S, duals: &mut [Dual], ahead: &Tridiagonal, slopes: &mut [Planar; 3]) {
    for at in ahead.main.positions::<S>() {
        let rows = ahead.rows(simd, at);
        let mut sums = [Lanes::zero(simd); 3];
        for dual in &mut *duals {
            let near = neighbours(simd, dual.spectrum, at);
            let rise = (near[1] + rows.times(near).times_i()).scale(dual.step.load(simd, at).re);
            let value = (dual.value.load(simd, at) + rise).clamp(simd.splat_f32s(1.0));
            dual.value.store(at, value);
            let weight = value.conj().times_i();
            for side in 0..3 {
                sums[side] = sums[side] + weight * near[side];
            }
        }
        for side in 0..3 {
            slopes[side].store(at, sums[side]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::gabor::Gabor;

    const BINS: usize = 257;

    /// Eight spectra of partials that lie between bins.
    fn spectra() -> Vec<Complex32> {
        let mut gabor = Gabor::new(128, 8);
        let partials = |n: f32| [0.13, 0.31, 0.77, 1.9].map(|step: f32| (step * n).sin() / 4.0);
        let signal: Vec<f32> = (0..gabor.samples())
            .map(|n| partials(n as f32).iter().sum())
            .collect();
        let mut spectra = vec![Complex32::ZERO; gabor.coefficients()];
        gabor.analyse(&signal, &mut spectra);
        spectra
    }

    #[test]
    fn the_learned_basis_is_unitary() {
        let mut basis = Basis::learn(&spectra(), BINS, &Cancel::default());
        let mut random = fastrand::Rng::with_seed(2);
        let original: Vec<_> = (0..BINS)
            .map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5))
            .collect();
        let energy = |vector: &[Complex32]| vector.iter().map(Complex32::norm_sqr).sum::<f32>();
        let mut vector = original.clone();
        basis.apply(&mut vector);
        assert!((energy(&vector) / energy(&original) - 1.0).abs() < 1e-3);
        assert_eq!(
            (vector[0], vector[BINS - 1]),
            (original[0], original[BINS - 1])
        );
        basis.undo(&mut vector);
        for (value, original) in vector.iter().zip(&original) {
            assert!(
                (value - original).norm() < 1e-3,
                "{value} is not {original}"
            );
        }
    }

    #[test]
    fn learning_lowers_the_cost() {
        let mut spectra = spectra();
        let cost = |spectra: &[Complex32]| spectra.iter().map(|value| value.norm()).sum::<f32>();
        let before = cost(&spectra);
        let mut basis = Basis::learn(&spectra, BINS, &Cancel::default());
        spectra
            .chunks_mut(BINS)
            .for_each(|spectrum| basis.apply(spectrum));
        assert!(
            cost(&spectra) < 0.8 * before,
            "{before} became {}",
            cost(&spectra)
        );
    }
}
