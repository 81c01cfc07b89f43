//! Copies from a reference that holds the very same samples, such as a second rip.

use std::ops::Range;

use crate::dsp::spans;
use crate::inpaint::Track;

/// Each side of a gap is compared in so many samples, this far apart.
const PROBES: usize = 128;
const STRIDE: usize = 97;
/// A side with fewer says nothing.
const FEWEST_PROBES: usize = 12;
/// The share of them that must be equal. The rest may lie in the soft edge of the damage.
const LEAST_EQUAL: f32 = 0.8;

/// The tracks among `others` that equal `own` around `gap`, each with the shift at which it does,
/// of at most `reach` samples. The best comes first.
pub fn find(
    own: &Track,
    gap: &Range<usize>,
    others: &[Track],
    reach: isize,
) -> Vec<(usize, isize)> {
    let known = spans::complement(&own.lost, 0..own.samples.len());
    let (before, after) = known.split_at(known.partition_point(|span| span.start < gap.start));
    let probes = |indices: &mut dyn Iterator<Item = usize>| -> Vec<usize> {
        indices
            .step_by(STRIDE)
            .filter(|&index| own.samples[index] != 0.0)
            .take(PROBES)
            .collect()
    };
    let sides = [
        probes(&mut before.iter().rev().flat_map(|span| span.clone().rev())),
        probes(&mut after.iter().cloned().flatten()),
    ];
    let mut twins = Vec::new();
    for (track, other) in others.iter().enumerate() {
        let is_recorded = |&index: &usize| {
            spans::within(&other.lost, index..index + 1)
                .next()
                .is_none()
        };
        let sides: Vec<Vec<usize>> = (sides.iter())
            .map(|side| side.iter().copied().filter(is_recorded).collect())
            .filter(|side: &Vec<usize>| side.len() >= FEWEST_PROBES)
            .collect();
        let equal_share = |shift: isize| {
            let is_equal = |&&index: &&usize| {
                other.samples.get(index.wrapping_add_signed(shift)) == Some(&own.samples[index])
            };
            let shares = sides
                .iter()
                .map(|side| side.iter().filter(is_equal).count() as f32 / side.len() as f32);
            shares.reduce(f32::min).unwrap_or(0.0)
        };
        // A signal that repeats is equal at many shifts, of which the alignment's own is right.
        let shifts = (-reach..=reach).map(|shift| (equal_share(shift), shift));
        let best = shifts.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.abs().cmp(&a.1.abs())));
        twins.extend(
            best.filter(|best| best.0 >= LEAST_EQUAL)
                .map(|(share, shift)| (share, track, shift)),
        );
    }
    twins.sort_by(|a, b| b.0.total_cmp(&a.0));
    twins
        .into_iter()
        .map(|(_, track, shift)| (track, shift))
        .collect()
}

/// Copies what `twin` has of `gap` into `own`, and returns those parts.
pub fn copy(own: &mut [f32], gap: &Range<usize>, twin: &Track, shift: isize) -> Vec<Range<usize>> {
    let moved = |span: &Range<usize>, by| {
        span.start.saturating_add_signed(by)..span.end.saturating_add_signed(by)
    };
    let there = spans::overlap(&moved(gap, shift), &(0..twin.samples.len()));
    let parts = spans::difference(there.as_slice(), &twin.lost);
    let copy = |part: Range<usize>| {
        let here = moved(&part, -shift);
        own[here.clone()].copy_from_slice(&twin.samples[part]);
        here
    };
    parts.into_iter().map(copy).collect()
}
