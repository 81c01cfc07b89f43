//! The other candidates nearby, whatever became of them. Lost packets share a length or a grid and
//! cut into sound at random; rests and samples fade, and start alike each time.

use std::collections::VecDeque;

use super::context::sharpness;
use super::scene::Named;
use crate::detect::proposal::{Clue, Proposal};
use crate::detect::statistics::{db, last, mean, power};
use crate::detect::track::{ORDER, Track, average};

/// So many candidates of each clue are remembered, for so many blocks. The clips that the trees
/// learn from must outlast that.
const MOST: usize = 24;
const MEMORY: usize = 5000;
/// The blocks beside an edge that give its level.
const BESIDE: usize = 4;

/// A candidate in brief.
#[derive(Clone, Copy, Default)]
pub struct Trace {
    start: usize,
    length: usize,
    lag: usize,
    /// The sample before it and the one after it.
    samples: [f32; 2],
    /// At its start and its end: the last samples' level over that beside them, the break, and
    /// the power beside it.
    cuts: [f32; 2],
    breaks: [f32; 2],
    rims: [f32; 2],
    depth: f32,
}

impl Trace {
    /// How many blocks after a candidate's end its trace can be completed.
    pub const DELAY: usize = BESIDE + 2;

    pub fn open(track: &Track, span: &Proposal) -> Self {
        let (block, start) = (track.block, span.start);
        let before = track.samples(start - BESIDE * block..start);
        Self {
            start,
            lag: span.pattern.lag,
            samples: [track.sample(start - 1), 0.0],
            cuts: [db(power(last(before, 2)), power(before)), 0.0],
            breaks: [
                sharpness(track, start, track.levels_before(start - block, BESIDE)),
                0.0,
            ],
            rims: [power(before), 0.0],
            ..Self::default()
        }
    }

    fn close(mut self, track: &Track, end: usize) -> Self {
        let block = track.block;
        let after = track.samples(end..end + BESIDE * block);
        self.length = end - self.start;
        self.samples[1] = after[0];
        self.cuts[1] = db(power(&after[..2]), power(after));
        self.breaks[1] = sharpness(track, end, track.levels_after(end + 2 * ORDER, BESIDE - 1));
        self.rims[1] = power(after);
        let inside = average(last(track.levels(self.start..end), 100), |level| {
            level.power
        });
        self.depth = db(self.rims[0].min(self.rims[1]), inside);
        self
    }
}

#[derive(Default)]
pub struct Neighbours {
    by_clue: [VecDeque<Trace>; Clue::Break as usize + 1],
}

impl Neighbours {
    /// Remembers a candidate that ended [`Trace::DELAY`] blocks ago.
    pub fn add(&mut self, track: &Track, clue: Clue, trace: Trace, end: usize) {
        let traces = &mut self.by_clue[clue as usize];
        if traces.len() == MOST {
            traces.pop_front();
        }
        traces.push_back(trace.close(track, end));
    }

    pub fn describe(&self, track: &Track, own: &Proposal) -> Named<22> {
        let block = track.block;
        let end = own.end.unwrap_or(track.now());
        let distance = |trace: &Trace| {
            let after = trace.start.saturating_sub(end);
            after.max(own.start.saturating_sub(trace.start + trace.length))
        };
        let of = |clue: Clue| {
            let traces = self.by_clue[clue as usize].iter();
            traces.filter(|trace| (1..MEMORY * block).contains(&distance(trace)))
        };
        // How many come in a second.
        let pace = |clue| {
            let oldest = of(clue).map(distance).max().unwrap_or(0);
            let count = of(clue).count();
            let blocks = if count + 1 >= MOST {
                oldest / block + 1
            } else {
                MEMORY
            };
            1000.0 * count as f32 / blocks as f32
        };
        let kin = match own.clue {
            Clue::Lull | Clue::Pair => Clue::Break,
            clue => clue,
        };
        let all: Vec<_> = of(kin).collect();
        let typical = |measure: fn(&Trace) -> f32| {
            mean(
                all.iter()
                    .map(|trace| measure(trace))
                    .filter(|value| !value.is_nan()),
            )
        };
        let count =
            |test: &dyn Fn(&Trace) -> bool| all.iter().filter(|trace| test(trace)).count() as f32;
        let length = own.end.map(|end| end - own.start);
        let closed = |value: f32| length.map_or(f32::NAN, |_| value);
        let beside = |position: usize| track.samples(position..position + 1).first().copied();
        let is_deep = |trace: &Trace| trace.depth > 14.0;
        let own_break = sharpness(
            track,
            own.start.max(track.now() - 1000 * block),
            track.levels_before(own.start - block, BESIDE),
        );
        [
            ("count", all.len() as f32),
            (
                "within_a_second",
                count(&|trace| distance(trace) < 1000 * block),
            ),
            (
                "distance",
                all.iter()
                    .map(|trace| distance(trace))
                    .min()
                    .map_or(f32::NAN, |least| least as f32 / block as f32),
            ),
            ("start_cut", typical(|trace| trace.cuts[0].max(-40.0))),
            ("end_cut", typical(|trace| trace.cuts[1].max(-40.0))),
            ("start_break", typical(|trace| trace.breaks[0])),
            ("end_break", typical(|trace| trace.breaks[1])),
            ("rise", typical(|trace| db(trace.rims[1], trace.rims[0]))),
            (
                "change",
                typical(|trace| db(trace.rims[1], trace.rims[0]).abs()),
            ),
            (
                "deep_and_level",
                count(&|trace| is_deep(trace) && db(trace.rims[1], trace.rims[0]).abs() < 6.0),
            ),
            (
                "sharp_at_both_ends",
                count(&|trace| trace.breaks[0].min(trace.breaks[1]) > 20.0),
            ),
            (
                "as_sharp",
                count(&|trace| trace.breaks[0] > own_break - 6.0),
            ),
            (
                "same_length",
                closed(count(&|trace| Some(trace.length) == length)),
            ),
            (
                "like_length",
                closed(count(&|trace| {
                    is_deep(trace)
                        && length.is_some_and(|length| length.abs_diff(trace.length) < 3 * block)
                })),
            ),
            (
                "on_grid",
                count(&|trace| {
                    trace.length >= 8
                        && own.start.abs_diff(trace.start).is_multiple_of(trace.length)
                }),
            ),
            (
                "same_lag",
                count(&|trace| trace.lag > 0 && trace.lag == own.pattern.lag),
            ),
            (
                "same_sample_before",
                count(&|trace| Some(trace.samples[0]) == beside(own.start - 1)),
            ),
            (
                "same_sample_after",
                closed(count(&|trace| Some(trace.samples[1]) == beside(end))),
            ),
            ("flats", pace(Clue::Flat)),
            ("copies", pace(Clue::Copy)),
            ("dips", pace(Clue::Dip)),
            ("breaks", pace(Clue::Break)),
        ]
    }
}
