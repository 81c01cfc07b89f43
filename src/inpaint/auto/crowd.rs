//! Tiny gaps, and gaps so close together that no clean stretch between them can teach a long
//! model. They get Janssen's method together: one model learns from the audio with all its
//! estimates, and each gap is then solved again given its neighbours.

use std::ops::Range;

use crate::dsp::{SampleRate, burg, predict, spans};
use crate::inpaint::site::{Scale, Site};
use crate::inpaint::{Cancel, Track, quick};

/// A gap shorter than this is tiny.
const TINY_MS: f32 = 2.0;

/// A gap is crowded if the next one starts within this long of its own start.
const CROWDED_MS: f32 = 25.0;

/// The longest run of gaps that shares one model.
const GROUP_MS: f32 = 80.0;

/// The span of the model, its greatest order, and its context on each side in orders.
const ORDER_MS: f32 = 24.0;
const GREATEST_ORDER: usize = 1024;
const CONTEXT_ORDERS: usize = 3;

/// The order is at most this many times the audio available for each gap, which bounds the cost
/// of very dense loss and of a short look-ahead.
const ORDER_PER_ROOM: usize = 3;

/// Rounds of fitting and solving. Tiny gaps hardly disturb the first model.
const ROUNDS: usize = 4;
const TINY_ROUNDS: usize = 2;

/// Whether the lost span at `index` is one for this module.
pub fn includes(track: &Track, index: usize, rate: SampleRate) -> bool {
    let (lost, next) = (&track.lost[index], track.lost.get(index + 1));
    let crowded = next.is_some_and(|next| {
        next.start - lost.start < rate.samples(CROWDED_MS) && next.end < track.samples.len()
    });
    crowded || lost.len() < rate.samples(TINY_MS)
}

/// Rebuilds the wanted spans, which are whole lost spans that [`includes`] accepts. The model
/// needs the like of them just ahead too, so those become wanted as well.
pub fn fill(track: &mut Track, rate: SampleRate, cancel: &Cancel) {
    let Some(last) = track.wanted.last().cloned() else {
        return;
    };
    let longest = rate.samples(ORDER_MS).min(GREATEST_ORDER);
    let ahead = track.lost.partition_point(|lost| lost.start <= last.start)..track.lost.len();
    let ahead: Vec<_> = ahead
        .take_while(|&index| {
            track.lost[index].start < last.end + longest && includes(track, index, rate)
        })
        .map(|index| track.lost[index].clone())
        .collect();
    track.wanted.extend(ahead);
    quick::fill(track, rate);
    let unknown: Vec<_> = track
        .lost
        .iter()
        .filter(|lost| {
            track
                .wanted
                .binary_search_by_key(&lost.start, |w| w.start)
                .is_err()
        })
        .cloned()
        .collect();
    for known in spans::complement(&unknown, 0..track.samples.len()) {
        let shift = |gap: Range<usize>| gap.start - known.start..gap.end - known.start;
        let gaps: Vec<_> = spans::within(&track.wanted, known.clone())
            .map(shift)
            .collect();
        let mut rest = gaps.as_slice();
        while let Some(first) = rest
            .first()
            .filter(|first| known.start + first.start < last.end)
        {
            if cancel.is_requested() {
                return;
            }
            let end = first.start + rate.samples(GROUP_MS);
            // The gaps just beyond are solved along, and those further on are kept out of the
            // model: their quick fills would mislead it.
            let (group, beyond) =
                rest.split_at(rest.partition_point(|gap| gap.start < end + longest));
            let context = known.start
                ..beyond
                    .first()
                    .map_or(known.end, |gap| known.start + gap.start);
            let rounds = if first.len() < rate.samples(TINY_MS) {
                TINY_ROUNDS
            } else {
                ROUNDS
            };
            solve(&mut track.samples[context], group, longest, rounds);
            rest = &rest[rest.partition_point(|gap| gap.start < end)..];
        }
    }
}

fn solve(samples: &mut [f32], gaps: &[Range<usize>], longest: usize, rounds: usize) {
    let extent = gaps[0].start..gaps[gaps.len() - 1].end;
    let room = (samples.len() - extent.start).min(extent.len() + longest) / gaps.len();
    let order = longest.min(ORDER_PER_ROOM * room);
    let scale = Scale {
        order,
        context: CONTEXT_ORDERS * order,
        decay: 2.0 * order as f32,
    };
    for _ in 0..rounds {
        let site = Site {
            samples,
            gap: extent.clone(),
            offset: 0,
            reliable: &[],
        };
        let (stretches, order) = site.lesson_with_estimates(scale);
        let model = burg::fit_weighted(stretches, order);
        for gap in gaps.iter().filter(|_| model.order() > 0) {
            predict::interpolate(samples, gap.clone(), &model.filter);
        }
    }
}
