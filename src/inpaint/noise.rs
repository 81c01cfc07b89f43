//! White noise that depends only on position, so that the pieces of a gap agree on it.

use std::ops::Range;

use super::excerpt::Excerpt;

/// How much audio before a gap tells how alike two channels are.
const LIKENESS_MS: f32 = 100.0;

/// The noise of one channel. It is as like the first channel's noise as their audio is alike,
/// which keeps a mono source in the centre and a wide one wide.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    channel: usize,
    likeness: f32,
}

impl Noise {
    /// The noise for `channel`, judged from the audio before `end`.
    pub fn new(excerpt: &Excerpt, channel: usize, end: usize) -> Self {
        let window = end.saturating_sub(excerpt.rate.samples(LIKENESS_MS))..end;
        let [first, own] = [0, channel].map(|index| &excerpt.tracks[index].samples[window.clone()]);
        let dot = |a: &[f32], b: &[f32]| -> f64 {
            a.iter()
                .zip(b)
                .map(|(&a, &b)| f64::from(a) * f64::from(b))
                .sum()
        };
        let likeness = match channel {
            0 => 1.0,
            _ => dot(first, own) / (dot(first, first) * dot(own, own) + f64::MIN_POSITIVE).sqrt(),
        };
        Self {
            channel,
            likeness: likeness.clamp(-1.0, 1.0) as f32,
        }
    }

    /// Noise that is like no other channel's.
    pub fn own(channel: usize) -> Self {
        Self {
            channel,
            likeness: 0.0,
        }
    }

    /// The noise at `positions`, with a mean square of `power`.
    pub fn at(self, positions: Range<i64>, power: f64) -> impl Iterator<Item = f32> {
        // Uniform noise of width 1 has a power of 1/12.
        let gain = (12.0 * power).sqrt() as f32;
        let own = (1.0 - self.likeness * self.likeness).sqrt();
        positions.map(move |position| {
            let draw = |channel: usize| {
                let seed = fastrand::Rng::with_seed(position as u64).u64(..);
                fastrand::Rng::with_seed(seed.wrapping_mul(2 * channel as u64 + 1)).f32() - 0.5
            };
            gain * (self.likeness * draw(0) + own * draw(self.channel))
        })
    }
}
