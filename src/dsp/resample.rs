//! Band-limited resampling with one short windowed sinc: short, because what it smears across the
//! edge of a gap matters more than aliasing does.

use std::f32::consts::PI;
use std::sync::LazyLock;

use super::{add_scaled, correlate, dot};

/// The kernel's reach to each side, in samples at the lower rate.
pub const REACH: usize = 6;

/// Positions between two samples that [`at`] tells apart.
const PHASES: usize = 256;

static TAPS: LazyLock<Vec<[f32; 2 * REACH]>> = LazyLock::new(|| {
    let taps = |phase: usize| {
        let first = 1.0 - REACH as f32 - phase as f32 / PHASES as f32;
        std::array::from_fn(|tap| kernel(first + tap as f32))
    };
    (0..PHASES).map(taps).collect()
});

fn kernel(distance: f32) -> f32 {
    let angle = PI * distance;
    let window = (angle / (2 * REACH) as f32).cos().powi(2);
    if angle == 0.0 {
        1.0
    } else {
        window * angle.sin() / angle
    }
}

fn low_pass(factor: usize) -> Vec<f32> {
    let tap = |tap: usize| {
        // The table's rows step backwards from whole distances.
        let steps = (tap * PHASES + factor / 2) / factor + PHASES - 1;
        (steps / PHASES)
            .checked_sub(1)
            .map_or(0.0, |whole| TAPS[PHASES - 1 - steps % PHASES][whole])
    };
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
    let steps = (position * PHASES as f64 + 0.5) as isize;
    let first = steps.div_euclid(PHASES as isize) + 1 - REACH as isize;
    (first, &TAPS[steps.rem_euclid(PHASES as isize) as usize])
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
}
