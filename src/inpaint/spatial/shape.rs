//! How the channels of a group vary together in each bin, whatever the level of the sound.

use super::signal::Spectra;
use crate::dsp::fft::Complex32;
use crate::dsp::hermitian::{Hermitian, Row, add_conjugate_product, scale};

/// No channel is taken to follow from the others to better than this share of its power, times
/// the square of their number. It keeps the inverse positive definite in single precision.
const LEAST_OWN_SHARE: f32 = 5e-6;
/// The power that a channel with nothing in some band is given there, against the others' mean.
const LEAST_POWER: f32 = 1e-6;
/// The level of digital silence, against the level at which the group formed.
const LEAST_LEVEL: f32 = 1e-12;
/// Steps of power iteration. The model holds for any direction, so a rough one does.
const POWER_STEPS: usize = 4;
/// The weight of each adjacent bin in a level, against that of the bin itself.
const ADJACENT_BIN_WEIGHT: f32 = 0.3;

/// The inverse of the channel covariance, split into the strongest direction and the rest:
/// `main mainᴴ + rest`. Roughly, the sound that all channels share and what sets them apart.
pub struct Shape {
    pub main: Vec<Row>,
    pub rest: Hermitian,
    /// For each channel, the variance that remains when all others are known.
    pub own_variance: Vec<Vec<f32>>,
}

impl Shape {
    pub fn new(mut covariance: Hermitian) -> Self {
        let (channels, bins) = (covariance.size(), covariance.bins());
        let mut gains = vec![f32::MIN_POSITIVE; bins];
        for channel in 0..channels {
            for (sum, power) in gains.iter_mut().zip(covariance.entry(channel, channel)) {
                *sum += power.re / channels as f32;
            }
        }
        gains.iter_mut().for_each(|sum| *sum = sum.recip());
        for entry in covariance.entries_mut() {
            scale(entry, &gains);
        }
        covariance.load_diagonal(LEAST_OWN_SHARE * channels.pow(2) as f32, LEAST_POWER);

        let main = strongest_direction(&covariance);
        let mut rest = covariance;
        rest.invert();
        let own_variance = (0..channels)
            .map(|channel| {
                rest.entry(channel, channel)
                    .iter()
                    .map(|x| x.re.recip())
                    .collect()
            })
            .collect();
        rest.add_outer(&main, &vec![-1.0; bins]);
        Self {
            main,
            rest,
            own_variance,
        }
    }

    /// How loud a frame is in each bin.
    pub fn levels(&self, frame: &Spectra) -> Levels {
        let mut along = vec![Complex32::ZERO; self.rest.bins()];
        for (main, spectrum) in self.main.iter().zip(&frame.spectra) {
            add_conjugate_product(&mut along, main, spectrum);
        }
        let main = smoothed(
            &along.iter().map(Complex32::norm_sqr).collect::<Vec<_>>(),
            1.0,
        );
        let others = (self.main.len() - 1) as f32;
        let rest = smoothed(&self.rest.form(&frame.spectra), others.recip());
        let mean = (main.iter().zip(&rest))
            .map(|(main, rest)| (main + others * rest) / (1.0 + others))
            .collect();
        Levels { main, rest, mean }
    }
}

/// The power of a frame in each bin, for each dimension and against what its [`Shape`] expects.
pub struct Levels {
    pub main: Vec<f32>,
    pub rest: Vec<f32>,
    /// Over all dimensions.
    pub mean: Vec<f32>,
}

/// Scaled so that the covariance has a variance of one along it.
fn strongest_direction(covariance: &Hermitian) -> Vec<Row> {
    let mut direction = vec![vec![Complex32::ZERO; covariance.bins()]; covariance.size()];
    direction[0].fill(Complex32::ONE);
    for _ in 0..POWER_STEPS {
        let previous = direction.clone();
        for (channel, row) in direction.iter_mut().enumerate() {
            covariance.line_times(channel, &previous, row);
        }
        let gains: Vec<f32> = (covariance.form(&direction).iter())
            .map(|variance| variance.max(f32::MIN_POSITIVE).sqrt().recip())
            .collect();
        direction.iter_mut().for_each(|row| scale(row, &gains));
    }
    direction
}

fn smoothed(powers: &[f32], gain: f32) -> Vec<f32> {
    let gain = gain / (1.0 + 2.0 * ADJACENT_BIN_WEIGHT);
    let level = |below: f32, at: f32, above: f32| {
        (gain * (at + ADJACENT_BIN_WEIGHT * (below + above))).max(LEAST_LEVEL)
    };
    let last = powers.len() - 1;
    let mut levels = vec![level(powers[1], powers[0], powers[1])];
    let inner = powers.iter().zip(&powers[1..]).zip(&powers[2..]);
    levels.extend(inner.map(|((&below, &at), &above)| level(below, at, above)));
    levels.push(level(powers[last - 1], powers[last], powers[last - 1]));
    levels
}
