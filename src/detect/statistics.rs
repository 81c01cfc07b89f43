//! Sums, peaks and ratios. The sums may be reordered, so that they vectorise.

use crate::dsp::quantile::select;

/// Ratios beyond this many dB say no more than "all" or "nothing".
const WIDEST_DB: f32 = 100.0;

#[inline(always)]
pub fn sum(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, f32::algebraic_add)
}

/// NaN if there are no values.
#[inline(always)]
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let add = |(sum, count): (f32, u32), value| (sum.algebraic_add(value), count + 1);
    let (sum, count) = values.into_iter().fold((0.0, 0), add);
    sum / count as f32
}

/// The largest of values that are not negative, or 0.
#[inline(always)]
pub fn peak(values: impl IntoIterator<Item = f32>) -> f32 {
    // Such floats sort as their bits do, and integer maxima vectorise.
    let bits = values.into_iter().map(f32::to_bits);
    f32::from_bits(bits.fold(0, u32::max))
}

#[inline(always)]
pub fn square(value: f32) -> f32 {
    value * value
}

#[inline(always)]
pub fn squares(samples: &[f32]) -> impl Iterator<Item = f32> {
    samples.iter().map(|&sample| square(sample))
}

/// The mean square.
#[inline(always)]
pub fn power(samples: &[f32]) -> f32 {
    mean(squares(samples))
}

/// The squared differences of samples that are `lag` apart.
#[inline(always)]
pub fn changes(samples: &[f32], lag: usize) -> impl DoubleEndedIterator<Item = f32> {
    let later = samples.get(lag..).unwrap_or_default();
    later.iter().zip(samples).map(|(a, b)| square(a - b))
}

/// The value that `share` of the others lie below; NaN if there are none.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    select(values, share).unwrap_or(f32::NAN)
}

/// One power over another.
pub fn db(power: f32, reference: f32) -> f32 {
    let ratio = (power + f32::MIN_POSITIVE) / (reference + f32::MIN_POSITIVE);
    (10.0 * ratio.log10()).clamp(-WIDEST_DB, WIDEST_DB)
}

/// The part of `range` that `items` has.
pub fn part<T>(items: &[T], range: std::ops::Range<usize>) -> &[T] {
    let end = range.end.min(items.len());
    &items[range.start.min(end)..end]
}

/// The last `count` of `items`, or all of them.
pub fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}
