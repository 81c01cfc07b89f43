//! Tiny gaps, and gaps so close together that no clean stretch between them can teach a long
//! model. They get Janssen's method together: one model learns from the audio with all its
//! estimates, and all gaps are solved at once under it.

use std::ops::Range;

use crate::dsp::{SampleRate, burg, peak, predict, resample, spans};
use crate::inpaint::excerpt::Cancel;
use crate::inpaint::mask::Mask;
use crate::inpaint::site::{self, Scale, Site};

/// A gap shorter than this is tiny.
const TINY_MS: f32 = 2.0;

/// A gap is close to the next if that starts within this long of its own start.
const CLOSE_MS: f32 = 25.0;

/// The longest run of gaps that shares one model.
const RUN_MS: f32 = 80.0;

/// The span of the model, its greatest order, and its context on each side in orders.
const ORDER_MS: f32 = 24.0;
const GREATEST_ORDER: usize = 1024;
const CONTEXT_ORDERS: usize = 3;

/// A lone click needs no more than this order, plus the next for each lost sample of its run.
const LEAST_ORDER: usize = 128;
const ORDER_PER_SAMPLE: usize = 16;

/// The order drops until a solve takes no more multiplications than this for each millisecond.
const WORK_PER_MS: f32 = 60_000.0;

/// Recorded stretches shorter than this teach nothing, and their gaps start as straight lines.
const SHORTEST_STRETCH: usize = 8;

/// Where the order had to drop, the band under half this rate is solved again with a long model.
const LOW_HZ: u32 = 7000;

/// Rounds of fitting and solving, in the whole band and in the low one.
const ROUNDS: usize = 2;
const LOW_ROUNDS: usize = 3;

/// Rebuilds the wanted spans that are tiny or close to the next, and the like of them just ahead,
/// which their model needs. Returns all that it rebuilt.
pub fn fill(
    samples: &mut [f32],
    mask: &Mask,
    rate: SampleRate,
    cancel: &Cancel,
) -> Vec<Range<usize>> {
    let [tiny, close, run_len, reach] =
        [TINY_MS, CLOSE_MS, RUN_MS, ORDER_MS].map(|ms| rate.samples(ms));
    let is_dense = |&index: &usize| {
        let (lost, next) = (&mask.lost[index], mask.lost.get(index + 1));
        lost.len() < tiny
            || next.is_some_and(|next| next.start - lost.start < close && next.end < samples.len())
    };
    let wanted = mask.wanted.iter().map(|wanted| mask.index_of(wanted));
    let mut indices: Vec<usize> = wanted.filter(is_dense).collect();
    let Some(&last) = indices.last() else {
        return Vec::new();
    };
    let end = mask.lost[last].end;
    indices.extend(
        (last + 1..mask.lost.len())
            .take_while(|index| mask.lost[*index].start < end + reach && is_dense(index)),
    );
    let gaps: Vec<_> = indices
        .iter()
        .map(|&index| mask.lost[index].clone())
        .collect();
    let unknown = spans::difference(&mask.lost, &gaps);
    let mut rest = gaps.as_slice();
    while let Some(first) = rest
        .first()
        .filter(|first| first.start < end && !cancel.is_requested())
    {
        let (before, after) =
            unknown.split_at(unknown.partition_point(|gap| gap.start < first.start));
        let start = before.last().map_or(0, |gap| gap.end);
        // The gaps just beyond the run are solved along with it, and the context ends at the next.
        let mut count = rest.partition_point(|gap| gap.start < first.start + run_len + reach);
        let beyond = rest.get(count).into_iter().chain(after.first());
        let mut limit = beyond.fold(samples.len(), |limit, gap| limit.min(gap.start));
        let recent = spans::within(
            &mask.reliable,
            first.start.saturating_sub(reach)..first.start,
        );
        if let Some(level) = recent.map(|span| peak(&samples[span])).reduce(f32::max) {
            let ahead = first.end..limit.min(rest[count - 1].end + reach);
            limit = site::next_hit(samples, ahead, level, rate).unwrap_or(limit);
        }
        count = rest.partition_point(|gap| gap.start < limit);
        limit = limit.max(rest[count - 1].end);
        let run = &rest[..count];
        let window = start.max(first.start.saturating_sub(CONTEXT_ORDERS * reach))
            ..limit.min(run[count - 1].end + CONTEXT_ORDERS * reach);
        let places: Vec<usize> = run
            .iter()
            .cloned()
            .flatten()
            .map(|at| at - window.start)
            .collect();
        let mut site = Site {
            gap: places[0]..places[places.len() - 1] + 1,
            offset: window.start,
            samples: &mut samples[window],
            reliable: &mask.reliable,
        };
        solve(&mut site, &places, rate);
        rest = &rest[run.partition_point(|gap| gap.start < first.start + run_len)..];
    }
    gaps
}

/// Fills `places`, which span the site's gap.
fn solve(site: &mut Site, places: &[usize], rate: SampleRate) {
    let wish = (LEAST_ORDER + ORDER_PER_SAMPLE * places.len())
        .min(rate.samples(ORDER_MS))
        .min(GREATEST_ORDER);
    let work = WORK_PER_MS * rate.ms(site.gap.len()).max(ORDER_MS);
    let order = affordable(places, wish.min(site.samples.len() / 2), work);
    draw_lines(site.samples, places);
    let recorded: Vec<_> = site
        .reliable_in(site.window(CONTEXT_ORDERS * order))
        .filter(|span| span.len() >= SHORTEST_STRETCH)
        .collect();
    let (stretches, supported) = site.stretches(&recorded, site.gap.clone(), scale(order));
    if supported > 0 {
        let model = burg::fit_weighted(&stretches, supported);
        predict::interpolate_scattered(site.samples, places, &model.filter);
    }
    if supported < order || order < wish {
        refine(
            site.samples,
            places,
            order,
            if order < wish { ROUNDS } else { 1 },
        );
    }
    let factor = (rate.hz() / LOW_HZ) as usize;
    if 2 * order < wish && factor > 1 && site.gap.len() > factor {
        let is_kept = |at: &&usize| at.is_multiple_of(factor);
        // A gap of a few samples is pinned by its edges, and lost in the low band.
        let long = places
            .chunk_by(|a, b| a + 1 == *b)
            .filter(|gap| gap.len() > 4 * factor);
        let low_places: Vec<usize> = long
            .flatten()
            .filter(is_kept)
            .map(|at| at / factor)
            .collect();
        if low_places.is_empty() {
            return;
        }
        let before = resample::decimate(site.samples, 0, factor);
        let mut low = before.clone();
        let order = affordable(
            &low_places,
            (rate.samples(ORDER_MS) / factor).min(low.len() / 2),
            work,
        );
        refine(&mut low, &low_places, order, LOW_ROUNDS);
        low.iter_mut()
            .zip(before)
            .for_each(|(new, old)| *new -= old);
        let mut change = vec![0.0; site.samples.len()];
        resample::add_upsampled(&mut change, &low, factor);
        places.iter().for_each(|&at| site.samples[at] += change[at]);
    }
}

/// The highest order up to `wish` at which solving for `places` takes no more than `work`.
fn affordable(places: &[usize], wish: usize, work: f32) -> usize {
    let cost = |order| {
        predict::neighbour_counts(places, order)
            .map(|n| n * n / 2)
            .sum::<usize>()
    };
    let mut orders = std::iter::successors(Some(wish), |order| Some(order * 3 / 4));
    orders
        .find(|&order| cost(order) as f32 <= work)
        .unwrap_or(0)
}

fn scale(order: usize) -> Scale {
    Scale {
        order,
        context: CONTEXT_ORDERS * order,
        decay: 2.0 * order as f32 + 1.0,
    }
}

/// Joins the neighbours of each gap. One at an end of the audio holds its only neighbour.
fn draw_lines(samples: &mut [f32], places: &[usize]) {
    for gap in places.chunk_by(|a, b| a + 1 == *b) {
        let before = gap[0].checked_sub(1).map(|at| samples[at]);
        let after = samples.get(gap[0] + gap.len()).copied();
        let [from, to] = [before.or(after), after.or(before)].map(|x| x.unwrap_or(0.0));
        for (step, &at) in (1..).zip(gap) {
            samples[at] = from + (to - from) * step as f32 / (gap.len() + 1) as f32;
        }
    }
}

/// Alternates between a model of all the audio, estimates included, and the fill under it.
fn refine(samples: &mut [f32], places: &[usize], order: usize, rounds: usize) {
    let site = Site {
        samples,
        gap: places[0]..places[places.len() - 1] + 1,
        offset: 0,
        reliable: &[],
    };
    for _ in 0..rounds {
        let (stretches, order) = site.context_with_estimates(scale(order));
        let model = burg::fit_weighted(&stretches, order);
        predict::interpolate_scattered(site.samples, places, &model.filter);
    }
}
