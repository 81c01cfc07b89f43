//! Sets of sample positions, held as ranges.

use std::ops::Range;

/// The same positions as sorted ranges that are neither empty nor touching.
pub fn union<T: Ord + Copy>(spans: impl IntoIterator<Item = Range<T>>) -> Vec<Range<T>> {
    let mut spans: Vec<_> = spans
        .into_iter()
        .filter(|span| span.start < span.end)
        .collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    spans
}

/// The positions in both ranges, if there are any.
pub fn overlap<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> Option<Range<T>> {
    let shared = a.start.max(b.start)..a.end.min(b.end);
    (shared.start < shared.end).then_some(shared)
}

/// The parts of `whole` outside `spans`, which are sorted and do not overlap.
pub fn complement<T: Ord + Copy>(spans: &[Range<T>], whole: Range<T>) -> Vec<Range<T>> {
    let starts = std::iter::once(whole.start).chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([whole.end]);
    starts
        .zip(ends)
        .filter_map(|(start, end)| overlap(&(start..end), &whole))
        .collect()
}

/// The parts of `spans`, which are sorted and do not overlap, that lie in `window`.
pub fn within<T: Ord + Copy>(
    spans: &[Range<T>],
    window: Range<T>,
) -> impl Iterator<Item = Range<T>> {
    let first = spans.partition_point(|span| span.end <= window.start);
    spans[first..]
        .iter()
        .map_while(move |span| overlap(span, &window))
}

/// From the first start to the last end, if there are any spans.
pub fn hull<T: Ord + Copy>(spans: impl IntoIterator<Item = Range<T>>) -> Option<Range<T>> {
    let spans = spans.into_iter();
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

/// The unbroken runs of indices at which `flags` is true.
pub fn runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in flags.into_iter().enumerate().filter(|(_, flag)| *flag) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// How many positions of `window` lie in `spans`, which are sorted and do not overlap.
pub fn count_within(spans: &[Range<usize>], window: Range<usize>) -> usize {
    within(spans, window).map(|span| span.len()).sum()
}

/// The positions in `spans` but not in `others`. Both are sorted and do not overlap.
pub fn difference<T: Ord + Copy>(spans: &[Range<T>], others: &[Range<T>]) -> Vec<Range<T>> {
    let rest = |span: &Range<T>| {
        let inside: Vec<_> = within(others, span.clone()).collect();
        complement(&inside, span.clone())
    };
    spans.iter().flat_map(rest).collect()
}
