//! The delay between two signals, by the phase transform of Knapp and Carter, "The generalized
//! correlation method for estimation of time delay" (1976).

use std::ops::RangeInclusive;

use super::fft::{Complex32, RealFft};

/// The lag at which most phases agree.
pub struct Delay {
    /// In whole samples.
    pub lag: i64,
    /// The share of the phases that agree at the lag before it, at it and after it.
    pub heights: [f32; 3],
}

impl Delay {
    /// The best of `lags` for `phases`: those of one signal against the other in the bins of `fft`
    /// from `first_bin` on, each as large as it is trusted.
    ///
    /// It is the peak of the correlation's envelope, which depends neither on polarity nor on a
    /// filter's phase.
    pub fn find(
        fft: &mut RealFft,
        first_bin: usize,
        phases: &[Complex32],
        lags: RangeInclusive<i64>,
    ) -> Self {
        let size = fft.size();
        let [real, imaginary] = [Complex32::ONE, Complex32::I].map(|turn| {
            let mut spectrum = vec![Complex32::ZERO; first_bin];
            spectrum.extend(phases.iter().map(|phase| phase * turn));
            spectrum.resize(fft.bins(), Complex32::ZERO);
            let mut correlation = vec![0.0; size];
            fft.inverse(&mut spectrum, &mut correlation);
            correlation
        });
        let power = |lag: i64| {
            let index = if lag < 0 { lag + size as i64 } else { lag } as usize;
            real[index].powi(2) + imaginary[index].powi(2)
        };
        let lag = lags.max_by_key(|&lag| power(lag).to_bits()).unwrap_or(0);
        let most = (phases.iter()).fold(f32::MIN_POSITIVE, |sum, phase| {
            sum.algebraic_add(2.0 * phase.norm_sqr().sqrt())
        });
        Self {
            lag,
            heights: [lag - 1, lag, lag + 1].map(|lag| power(lag).sqrt() / most),
        }
    }
}

/// Where the parabola through three heights peaks, from the middle one.
pub fn vertex([before, middle, after]: [f32; 3]) -> f64 {
    let bend = ((middle - before) + (middle - after)).max(f32::MIN_POSITIVE);
    f64::from(0.5 * (after - before) / bend).clamp(-0.5, 0.5)
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;

    #[test]
    fn a_delay_is_found_whatever_the_shift_in_phase() {
        let mut fft = RealFft::new(512);
        for (delay, shift) in [(0.0, 0.0), (37.3, 0.5 * TAU), (-100.6, 0.25 * TAU)] {
            let phase = |bin| Complex32::cis(shift - TAU * delay * bin as f32 / 512.0);
            let found = Delay::find(
                &mut fft,
                10,
                &Vec::from_iter((10..200).map(phase)),
                -255..=255,
            );
            let exact = found.lag as f64 + vertex(found.heights);
            assert!((exact - f64::from(delay)).abs() < 0.05, "{exact}");
            assert!((0.9..1.001).contains(&found.heights[1]));
        }
    }
}
