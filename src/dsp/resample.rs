//! Band-limited resampling with one short windowed sinc: short, because what it smears across the
//! edge of a gap matters more than aliasing does.

use std::f32::consts::PI;
use std::sync::LazyLock;

use super::dot_f32;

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
    let taps = 0..2 * REACH * factor;
    taps.map(|tap| kernel(tap as f32 / factor as f32 - REACH as f32))
        .collect()
}

/// The sum of `taps` times the samples from `first` on. Beyond its ends the signal is mirrored.
fn filtered(samples: &[f32], first: isize, taps: &[f32]) -> f32 {
    let inside = usize::try_from(first)
        .ok()
        .and_then(|first| samples.get(first..first + taps.len()));
    if let Some(inside) = inside {
        return dot_f32(taps, inside);
    }
    let last = samples.len() as isize - 1;
    let mirrored = |index: isize| {
        let edge = index.clamp(0, last);
        2.0 * samples[edge as usize] - samples[(2 * edge - index).clamp(0, last) as usize]
    };
    (first..)
        .zip(taps)
        .map(|(index, tap)| tap * mirrored(index))
        .sum()
}

/// The signal's value at a `position` between its samples.
pub fn at(samples: &[f32], position: f64) -> f32 {
    let steps = (position * PHASES as f64).round() as isize;
    let first = steps.div_euclid(PHASES as isize) + 1 - REACH as isize;
    filtered(
        samples,
        first,
        &TAPS[steps.rem_euclid(PHASES as isize) as usize],
    )
}

/// Every `factor`th sample from `first` on, after a low-pass filter.
pub fn decimate(samples: &[f32], first: usize, factor: usize) -> Vec<f32> {
    if factor == 1 {
        return samples[first..].to_vec();
    }
    let (taps, reach) = (low_pass(factor), (REACH * factor) as isize);
    let centres = (first..samples.len()).step_by(factor);
    centres
        .map(|centre| filtered(samples, centre as isize - reach, &taps) / factor as f32)
        .collect()
}

/// Adds `low`, raised to `factor` times its rate, to `samples`. Both start at the same instant.
pub fn add_upsampled(samples: &mut [f32], low: &[f32], factor: usize) {
    let (taps, reach) = (low_pass(factor), REACH * factor);
    for (index, value) in low.iter().enumerate() {
        let centre = index * factor;
        let taps = &taps[reach.saturating_sub(centre)..];
        for (sample, tap) in samples[centre.saturating_sub(reach)..].iter_mut().zip(taps) {
            *sample += value * tap;
        }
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
        for factor in 1..6 {
            let mut rebuilt = vec![0.0; 598];
            add_upsampled(&mut rebuilt, &decimate(&samples, 2, factor), factor);
            assert!((100..500).all(|index| (rebuilt[index] - samples[index + 2]).abs() < 5e-3));
        }
    }
}
