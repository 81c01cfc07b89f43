//! Applies the inverse of a Toeplitz matrix with six FFTs, by the Gohberg-Semencul formula.

use super::fft::{Complex32, RealFft, fast_size};
use super::hermitian::{Row, add_conjugate_product, add_product};
use super::toeplitz;

/// The inverse of a symmetric positive definite Toeplitz matrix, as `A Aᵀ - B Bᵀ` with `A` and
/// `B` triangular Toeplitz matrices.
pub struct ToeplitzInverse {
    fft: RealFft,
    /// The spectra of the first columns of `B` and `A`.
    factors: [Row; 2],
    frame: Vec<f32>,
    scratch: [Row; 3],
}

impl ToeplitzInverse {
    /// Inverts the matrix of `size` lines whose first line starts with `lags`. The lags that
    /// follow are those of greatest entropy, so the quadratic cost is in `lags` alone.
    ///
    /// Returns `None` if the matrix is not positive definite to working precision.
    pub fn new(lags: &[f64], size: usize) -> Option<Self> {
        let mut unit = vec![0.0; lags.len().min(size)];
        unit[0] = 1.0;
        let column = toeplitz::solve(lags, &[], &unit)?;
        let mut fft = RealFft::new(fast_size(size + column.len()));
        let gain = (column[0].sqrt() * fft.size() as f64).recip();
        let [mut a, mut b] = [(); 2].map(|()| vec![0.0; fft.size()]);
        for (lag, value) in column.iter().enumerate() {
            a[lag] = (value * gain) as f32;
            if lag > 0 {
                b[size - lag] = a[lag];
            }
        }
        let zeros = vec![Complex32::ZERO; fft.bins()];
        let factors = [&mut b, &mut a].map(|column| {
            let mut spectrum = zeros.clone();
            fft.forward(column, &mut spectrum);
            spectrum
        });
        Some(Self {
            fft,
            factors,
            frame: a,
            scratch: [(); 3].map(|()| zeros.clone()),
        })
    }

    /// Multiplies `vector`, which has the matrix's size, by the inverse.
    pub fn apply(&mut self, vector: &mut [f32]) {
        let (size, frame) = (vector.len(), &mut self.frame);
        let [input, half, sum] = &mut self.scratch;
        frame[..size].copy_from_slice(vector);
        frame[size..].fill(0.0);
        self.fft.forward(frame, input);
        sum.fill(Complex32::ZERO);
        for (factor, sign) in self.factors.iter().zip([-1.0, 1.0]) {
            half.fill(Complex32::ZERO);
            add_conjugate_product(half, factor, input);
            self.fft.inverse(half, frame);
            // B is zero but for its last lags, so Bᵀ leaves nothing after as many entries.
            let kept = if sign < 0.0 { frame.len() - size } else { size };
            frame[kept.min(size)..].fill(0.0);
            frame[..size].iter_mut().for_each(|value| *value *= sign);
            self.fft.forward(frame, half);
            add_product(sum, factor, half);
        }
        self.fft.inverse(sum, frame);
        vector.copy_from_slice(&frame[..size]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoes_the_matrix_with_all_lags_or_just_those_of_its_model() {
        // The autocorrelation of a first-order process: two lags determine the rest.
        let mut random = fastrand::Rng::with_seed(5);
        for size in 2..80 {
            let pole = 1.8 * random.f64() - 0.9;
            let lags: Vec<f64> = (0..size).map(|lag| 3.0 * pole.powi(lag as i32)).collect();
            let x: Vec<f64> = (0..size).map(|_| random.f64() - 0.5).collect();
            for given in [2, size] {
                let mut product: Vec<f32> = (0..size)
                    .map(|i| (0..size).map(|j| lags[i.abs_diff(j)] * x[j]).sum::<f64>() as f32)
                    .collect();
                ToeplitzInverse::new(&lags[..given], size)
                    .unwrap()
                    .apply(&mut product);
                assert!(
                    product
                        .iter()
                        .zip(&x)
                        .all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4)
                );
            }
        }
    }
}
