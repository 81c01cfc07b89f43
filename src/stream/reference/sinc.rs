//! Reads a signal between its samples, at any ratio of rates and from any place.

use std::f64::consts::PI;

use crate::dsp::{dot, vectorised};

/// Positions that are told apart within one zero crossing. Rounding to them stays 60 dB down.
const PHASES: f64 = 1024.0;

/// A sinc under a Blackman window.
pub struct Sinc {
    /// How many input samples to each side a value draws on.
    pub reach: usize,
    phases: usize,
    taps: Vec<f32>,
}

impl Sinc {
    /// A kernel that passes the share `cutoff` of the input's band, with so many zero `crossings`
    /// to each side.
    pub fn new(cutoff: f64, crossings: usize) -> Self {
        let reach = ((crossings as f64 / cutoff) as usize).next_multiple_of(8);
        let phases = (PHASES * cutoff).ceil() as usize;
        let tap = |index: usize| {
            let (phase, tap) = (index / (2 * reach), index % (2 * reach));
            let distance = (tap + 1) as f64 - reach as f64 - phase as f64 / phases as f64;
            let (angle, along) = (PI * distance * cutoff, PI * distance / reach as f64);
            let window = 0.42 + 0.5 * along.cos() + 0.08 * (2.0 * along).cos();
            let sinc = if angle == 0.0 {
                1.0
            } else {
                angle.sin() / angle
            };
            (cutoff * window * sinc) as f32
        };
        Self {
            reach,
            phases,
            taps: (0..(phases + 1) * 2 * reach).map(tap).collect(),
        }
    }

    /// The values at `first`, `first + step` and so on, with silence beyond the ends of `samples`.
    pub fn resample(&self, samples: &[f32], first: f64, step: f64, len: usize) -> Vec<f32> {
        let (mut values, width) = (vec![0.0; len], 2 * self.reach);
        vectorised(
            #[inline(always)]
            || {
                for (index, value) in values.iter_mut().enumerate() {
                    let position = first + step * index as f64;
                    let whole = position.floor();
                    let phase = ((position - whole) * self.phases as f64 + 0.5) as usize;
                    let start = whole as isize + 1 - self.reach as isize;
                    let skipped = width.min((-start).max(0) as usize);
                    let taps = &self.taps[phase * width..][skipped..width];
                    *value = dot(taps, samples.get(start.max(0) as usize..).unwrap_or(&[]));
                }
            },
        );
        values
    }
}
