//! Two channels that are nearly alike, and lose the same samples, are filled as mid and side. That
//! keeps the image steady, and the faint side needs little work.

use crate::dsp::{dot, vectorised};
use crate::inpaint::excerpt::Excerpt;
use crate::inpaint::mask::Mask;

/// The audio on each side of the gaps that the rotation is measured on.
const REACH_MS: f32 = 300.0;

/// Less correlated channels are rebuilt better apart.
const LEAST_CORRELATION: f32 = 0.9;

/// A rotation of two channels into their principal components.
pub struct Rotation {
    sin: f32,
    cos: f32,
}

impl Rotation {
    /// The rotation for an excerpt of two correlated channels with the same loss.
    pub fn of(excerpt: &Excerpt, masks: &[Mask]) -> Option<Self> {
        let ([left, right], [mask, other]) = (&excerpt.tracks[..], masks) else {
            return None;
        };
        let reach = excerpt.rate.samples(REACH_MS);
        let end = left.samples.len().min(mask.wanted.last()?.end + reach);
        let window = mask.wanted[0].start.saturating_sub(reach)..end;
        if mask != other {
            return None;
        }
        let (left, right) = (&left.samples[window.clone()], &right.samples[window]);
        let (a, b, both) = vectorised(
            #[inline(always)]
            || (dot(left, left), dot(right, right), dot(left, right)),
        );
        let (sin, cos) = ((2.0 * both).atan2(a - b) / 2.0).sin_cos();
        (both.abs() > LEAST_CORRELATION * a.sqrt() * b.sqrt()).then_some(Self { sin, cos })
    }

    /// From left and right to mid and side, and back again.
    pub fn apply(&self, [a, b]: [&[f32]; 2]) -> [Vec<f32>; 2] {
        let mix = |[x, y]: [f32; 2]| a.iter().zip(b).map(|(a, b)| x * a + y * b).collect();
        [[self.cos, self.sin], [self.sin, -self.cos]].map(mix)
    }
}
