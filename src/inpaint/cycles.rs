//! Fills for voices: the last pitch cycle before the gap morphs into the first after it.

use std::ops::RangeInclusive;

use super::view::View;
use crate::dsp::window::rise;
use crate::dsp::{delay, dot, resample};

/// The periods of voices, from a child's to a bass's.
const PERIODS_MS: RangeInclusive<f32> = 2.2..=16.0;

/// The least audio that a period is matched over.
const LEAST_MATCH_MS: f32 = 5.0;

/// What each octave between the two sides' periods costs, in correlation.
const JUMP_COST: f32 = 1.0;

/// What each octave above the shortest period costs, so that a multiple does not win.
const LENGTH_COST: f32 = 0.04;

/// The points at which two cycles are compared.
const CYCLE_POINTS: usize = 96;

/// The audio on each side that is searched for a period.
pub const REACH_MS: f32 = 40.0;

/// A voice is never steady, and mostly falls. A held one does so at this rate, as a share of its pitch.
const FALL_A_SECOND: f64 = 1.0;

/// A period in samples, and how well the audio next to the gap repeats at it.
#[derive(Clone, Copy)]
pub struct Period {
    pub score: f32,
    pub len: f64,
}

/// The two sides of a gap, each with time running towards it, and their possible periods.
struct Sides {
    views: [View; 2],
    periods: [Vec<Period>; 2],
}

impl Sides {
    fn new(view: &View) -> Self {
        let views = [view.near(REACH_MS), view.near(REACH_MS).reversed()];
        Self {
            periods: views.each_ref().map(periods),
            views,
        }
    }

    fn best(&self, side: usize) -> Option<Period> {
        self.periods[side]
            .iter()
            .copied()
            .max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The periods that best fit both sides as one voice.
    fn best_pair(&self) -> Option<[Period; 2]> {
        let [left, right] = &self.periods;
        let pairs = left
            .iter()
            .flat_map(|&a| right.iter().map(move |&b| [a, b]));
        let score = |[a, b]: [Period; 2]| {
            a.score + b.score - JUMP_COST * ((a.len / b.len) as f32).log2().abs()
        };
        let scored = pairs.map(|pair| (score(pair), pair));
        Some(scored.max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    /// One side's cycle, repeated across the gap away from it. Each sample raises its pitch by the
    /// share `glide` of what it was at first.
    fn held(&self, side: usize, period: Period, glide: f64) -> Vec<f32> {
        let view = &self.views[side];
        let phase = |time: f64| (time + glide * time * time / 2.0) / period.len;
        (1..=view.gap.len())
            .map(|time| cycle(view, period.len, phase(time as f64)))
            .collect()
    }
}

/// The morphed cycles, or the view's estimate where there is too little audio.
pub fn morphed(view: &View) -> Vec<f32> {
    let sides = Sides::new(view);
    match (sides.best_pair(), sides.best(0)) {
        (Some(pair), _) => morph(&sides.views, pair),
        (None, Some(period)) => sides.held(0, period, 0.0),
        (None, None) => view.fill().to_vec(),
    }
}

/// Three guesses at the voice in a gap. One whose sides show no period is silent.
pub struct Voices {
    /// The morph, the cycle before the gap held, and the one after it held.
    pub fills: [Vec<f32>; 3],
    /// The periods of the morph's two sides, and then those that are held.
    pub periods: [Option<Period>; 4],
}

impl Voices {
    pub fn new(view: &View) -> Self {
        let sides = Sides::new(view);
        let (pair, best) = (sides.best_pair(), [0, 1].map(|side| sides.best(side)));
        let fall = FALL_A_SECOND / f64::from(view.hz);
        let [before, mut after] =
            [(0, -fall), (1, fall)].map(|(side, glide)| Some(sides.held(side, best[side]?, glide)));
        after.iter_mut().for_each(|fill| fill.reverse());
        let morph = pair.map(|pair| morph(&sides.views, pair));
        let [first, last] = [0, 1].map(|side| Some(pair?[side]));
        Self {
            fills: [morph, before, after].map(|fill| fill.unwrap_or(vec![0.0; view.gap.len()])),
            periods: [first, last, best[0], best[1]],
        }
    }
}

fn morph([ahead, behind]: &[View; 2], periods: [Period; 2]) -> Vec<f32> {
    let (len, [first, last]) = (ahead.gap.len(), periods.map(|period| period.len));
    let points = |view: &View, period: f64, direction: f64| -> Vec<f32> {
        let phases =
            (0..2 * CYCLE_POINTS).map(|point| direction * point as f64 / CYCLE_POINTS as f64);
        phases.map(|phase| cycle(view, period, phase)).collect()
    };
    let (from, to) = (points(ahead, first, 1.0), points(behind, last, -1.0));
    let likeness = |shift: usize| (dot(&from[shift..], &to[..CYCLE_POINTS]), shift);
    let best = (0..CYCLE_POINTS)
        .map(likeness)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let offset = best.map_or(0.0, |best| best.1 as f64 / CYCLE_POINTS as f64);
    // The cycles from the last sample before the gap to the first after it.
    let duration = (len + 1) as f64;
    let glided =
        |time: f64| time / first + (1.0 / last - 1.0 / first) * time * time / (2.0 * duration);
    let total = (glided(duration) - offset).round() + offset;
    let sample = |index: usize| {
        let correction = f64::from(rise(index, len)) * (total - glided(duration));
        let phase = glided((index + 1) as f64) + correction;
        let share = (index + 1) as f32 / duration as f32;
        (1.0 - share) * cycle(ahead, first, phase) + share * cycle(behind, last, total - phase)
    };
    (0..len).map(sample).collect()
}

/// The cycle before the gap, `phase` periods after its last sample, tilted so that its ends meet.
fn cycle(view: &View, period: f64, phase: f64) -> f32 {
    let (last, phase) = ((view.gap.start - 1) as f64, phase.rem_euclid(1.0));
    let at = |phase: f64| resample::at(&view.samples, last + (phase - 1.0) * period);
    let ramp = (1.0 - 4.0 * phase as f32).max(0.0);
    at(phase)
        + if ramp > 0.0 {
            ramp * (at(1.0) - at(0.0))
        } else {
            0.0
        }
}

/// Each period at which the audio before the gap repeats.
fn periods(view: &View) -> Vec<Period> {
    let before = &view.samples[..view.gap.start];
    let shortest = view.span(*PERIODS_MS.start());
    let correlation = |lag: usize| {
        let len = lag.max(view.span(LEAST_MATCH_MS));
        let earlier = &before[before.len().checked_sub(len + lag)?..][..len];
        let recent = &before[before.len() - len..];
        let norm = dot(recent, recent).sqrt() * dot(earlier, earlier).sqrt();
        Some(dot(recent, earlier) / (norm + f32::MIN_POSITIVE))
    };
    let scores: Vec<f32> = (shortest..=view.span(*PERIODS_MS.end()))
        .map_while(correlation)
        .collect();
    let peaks = scores
        .windows(3)
        .zip(shortest + 1..)
        .filter(|(s, _)| s[1] > s[0] && s[1] >= s[2]);
    peaks
        .map(|(s, lag)| {
            let cost = LENGTH_COST * (lag as f32 / shortest as f32).log2();
            Period {
                score: s[1] - cost,
                len: lag as f64 + delay::vertex([s[0], s[1], s[2]]),
            }
        })
        .collect()
}
