//! Band-limited resampling with a windowed sinc.
//!
//! The free functions use a short one, because what it smears across the edge of a gap matters
//! more than aliasing does.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::{add_scaled, correlate, dot, vectorised};

/// The short kernel's reach to each side, in samples at the lower rate.
pub const REACH: usize = 6;
/// A longer kernel is more exact, so it tells more positions apart: so many for each crossing.
const PHASES_A_CROSSING: usize = 32;

const PHASES: usize = (PHASES_A_CROSSING * REACH).next_power_of_two();

/// The short kernel, in rows whose length the compiler knows.
static TAPS: LazyLock<Vec<[f32; 2 * REACH]>> =
    LazyLock::new(|| Sinc::new(1.0, REACH).taps.as_chunks().0.to_vec());

/// A sinc under a Hann window, which reads a signal between its samples.
pub struct Sinc {
    /// How many samples to each side a value draws on.
    pub reach: usize,
    /// How many positions between two samples are told apart. Each has a row of taps.
    phases: usize,
    taps: Vec<f32>,
}

impl Sinc {
    /// A kernel that passes the share `cutoff` of the band, with at least so many zero `crossings`
    /// to each side.
    pub fn new(cutoff: f64, crossings: usize) -> Self {
        // A stretched kernel is made to fill whole SIMD registers.
        let reach = match cutoff < 1.0 {
            true => ((crossings as f64 / cutoff) as usize).next_multiple_of(16),
            false => crossings,
        };
        let phases =
            (((PHASES_A_CROSSING * crossings) as f64 * cutoff) as usize).next_power_of_two();
        let tap = |index: usize| {
            let (phase, tap) = (index / (2 * reach), index % (2 * reach));
            let distance = (tap + 1) as f64 - reach as f64 - phase as f64 / phases as f64;
            kernel(distance, cutoff, reach)
        };
        Self {
            reach,
            phases,
            taps: (0..phases * 2 * reach).map(tap).collect(),
        }
    }

    /// The values at `first`, `first + step` and so on, with silence beyond the ends of `samples`.
    pub fn resample(&self, samples: &[f32], first: f64, step: f64, len: usize) -> Vec<f32> {
        let (mut values, width) = (vec![0.0; len], 2 * self.reach);
        vectorised(
            #[inline(always)]
            || {
                for (index, value) in values.iter_mut().enumerate() {
                    let (start, phase) =
                        locate(first + step * index as f64, self.phases, self.reach);
                    let skipped = width.min((-start).max(0) as usize);
                    let taps = &self.taps[phase * width..][skipped..width];
                    *value = dot(taps, samples.get(start.max(0) as usize..).unwrap_or(&[]));
                }
            },
        );
        values
    }
}

fn kernel(distance: f64, cutoff: f64, reach: usize) -> f32 {
    let angle = PI * distance * cutoff;
    let window = (PI * distance / (2 * reach) as f64).cos().powi(2);
    let sinc = if angle == 0.0 {
        1.0
    } else {
        angle.sin() / angle
    };
    (cutoff * window * sinc) as f32
}

/// The first sample that the value at `position` draws on, and which of the `phases`, a power of
/// two, it is at.
#[inline(always)]
fn locate(position: f64, phases: usize, reach: usize) -> (isize, usize) {
    let steps = (position * phases as f64 + 0.5) as isize;
    let first = (steps >> phases.trailing_zeros()) + 1 - reach as isize;
    (first, steps as usize & (phases - 1))
}

fn low_pass(factor: usize) -> Vec<f32> {
    // The table's rounded positions would let loud partials leak into a faint low band.
    let tap = |tap: usize| kernel(tap as f64 / factor as f64 - REACH as f64, 1.0, REACH);
    (0..2 * REACH * factor).map(tap).collect()
}

/// The sample at `index`. Beyond its ends the signal is mirrored about its last value.
fn extended(samples: &[f32], index: isize) -> f32 {
    let last = samples.len() as isize - 1;
    let edge = index.clamp(0, last);
    2.0 * samples[edge as usize] - samples[(2 * edge - index).clamp(0, last) as usize]
}

/// The first sample that the value at `position` draws on, and the taps from there.
fn taps_at(position: f64) -> (isize, &'static [f32; 2 * REACH]) {
    let (first, phase) = locate(position, PHASES, REACH);
    (first, &TAPS[phase])
}

/// The signal's value at a `position` between its samples.
pub fn at(samples: &[f32], position: f64) -> f32 {
    let (first, taps) = taps_at(position);
    let rest = samples.get(first as usize..).unwrap_or_default();
    match rest.first_chunk::<{ 2 * REACH }>() {
        Some(inside) => dot(taps, inside),
        None => dot(taps, &strided(samples, first, 1, taps.len())),
    }
}

/// The signal's values at `len` consecutive positions from `position` on.
pub fn passage(samples: &[f32], position: f64, len: usize) -> Vec<f32> {
    let (first, taps) = taps_at(position);
    correlate(taps, &strided(samples, first, 1, len + taps.len()), len)
}

/// Every `step`th sample from `first` on, `len` in all.
fn strided(samples: &[f32], first: isize, step: usize, len: usize) -> Vec<f32> {
    let index = |count: usize| first + (count * step) as isize;
    let before = ((-first).max(0) as usize).div_ceil(step).min(len);
    let mut picked = Vec::with_capacity(len);
    picked.extend((0..before).map(|count| extended(samples, index(count))));
    let inside = samples.get(index(before) as usize..).unwrap_or_default();
    picked.extend(
        inside
            .chunks_exact(step)
            .take(len - before)
            .map(|chunk| chunk[0]),
    );
    picked.extend((picked.len()..len).map(|count| extended(samples, index(count))));
    picked
}

/// Every `factor`th sample from `first` on, after a low-pass filter.
pub fn decimate(samples: &[f32], first: usize, factor: usize) -> Vec<f32> {
    if factor == 1 {
        return samples[first..].to_vec();
    }
    let (taps, len) = (low_pass(factor), (samples.len() - first).div_ceil(factor));
    let mut low = vec![0.0; len];
    for phase in 0..factor {
        let taps: Vec<f32> = taps[phase..].iter().step_by(factor).copied().collect();
        let start = (first + phase) as isize - (REACH * factor) as isize;
        let stream = strided(samples, start, factor, len + taps.len());
        add_scaled(
            &mut low,
            (factor as f32).recip(),
            &correlate(&taps, &stream, len),
        );
    }
    low
}

/// Adds `low`, raised to `factor` times its rate, to `samples`. Both start at the same instant.
pub fn add_upsampled(samples: &mut [f32], low: &[f32], factor: usize) {
    let (taps, reach) = (low_pass(factor), REACH * factor);
    for (index, value) in low.iter().enumerate() {
        let centre = index * factor;
        let taps = &taps[reach.saturating_sub(centre)..];
        add_scaled(&mut samples[centre.saturating_sub(reach)..], *value, taps);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_tone_survives_every_way_of_resampling() {
        let tone = |position: f64| (0.21 * position).sin() as f32;
        let samples: Vec<f32> = (0..600).map(|index| tone(index.into())).collect();
        assert!((at(&samples, 100.37) - tone(100.37)).abs() < 2e-3);
        assert!((passage(&samples, 90.37, 20)[10] - tone(100.37)).abs() < 2e-3);
        for factor in 1..6 {
            let mut rebuilt = vec![0.0; 598];
            add_upsampled(&mut rebuilt, &decimate(&samples, 2, factor), factor);
            assert!((100..500).all(|index| (rebuilt[index] - samples[index + 2]).abs() < 5e-3));
        }
    }

    #[test]
    fn no_high_tone_leaks_into_a_much_lower_rate() {
        for speed in (2..60).map(|step| 0.05 * f64::from(step)) {
            let tone: Vec<f32> = (0..6000)
                .map(|t| (speed * f64::from(t)).sin() as f32)
                .collect();
            let leak = crate::dsp::peak(&decimate(&tone, 0, 150)[REACH..40 - REACH]);
            assert!(leak < 1e-4, "{speed}: {leak}");
        }
    }

    #[test]
    fn a_long_kernel_keeps_its_band_and_removes_what_would_alias() {
        let (sinc, step) = (Sinc::new(0.5, 32), 2.0003);
        for (speed, gain) in [(0.1, 1.0), (1.3, 1.0), (1.9, 0.0)] {
            let tone = |position: f64| (speed * position).sin() as f32;
            let samples: Vec<f32> = (0..1000).map(|index| tone(index.into())).collect();
            for (index, value) in sinc.resample(&samples, 100.3, step, 400).iter().enumerate() {
                let error = value - gain * tone(100.3 + step * index as f64);
                assert!(error.abs() < 2e-3, "{speed}: {error}");
            }
        }
    }
}
