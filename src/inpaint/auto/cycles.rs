//! A candidate for voices: the last pitch cycle before the gap morphs into the first after it.

use std::ops::RangeInclusive;

use super::view::View;
use crate::dsp::window::rise;
use crate::dsp::{dot, resample};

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

/// The morphed cycles, or the view's estimate where there is too little audio.
pub fn morphed(view: &View) -> Vec<f32> {
    let ahead = view.near(2.5 * PERIODS_MS.end());
    let behind = ahead.clone().reversed();
    let (left, right) = (periods(&ahead), periods(&behind));
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    let pairs = pairs.map(|(a, b)| {
        (
            a.0 + b.0 - JUMP_COST * (a.1 / b.1).log2().abs() as f32,
            a.1,
            b.1,
        )
    });
    let len = view.gap.len();
    let Some((_, first, last)) = pairs.max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return match left.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(&(_, period)) => (0..len)
                .map(|t| cycle(&ahead, period, (t + 1) as f64 / period))
                .collect(),
            None => view.fill().to_vec(),
        };
    };
    let points = |view: &View, period: f64, direction: f64| -> Vec<f32> {
        let phases =
            (0..2 * CYCLE_POINTS).map(|point| direction * point as f64 / CYCLE_POINTS as f64);
        phases.map(|phase| cycle(view, period, phase)).collect()
    };
    let (from, to) = (points(&ahead, first, 1.0), points(&behind, last, -1.0));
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
        (1.0 - share) * cycle(&ahead, first, phase) + share * cycle(&behind, last, total - phase)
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

/// The score and length of each period at which the audio before the gap repeats.
fn periods(view: &View) -> Vec<(f32, f64)> {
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
            let vertex = (s[2] - s[0]) / (2.0 * ((s[1] - s[0]) + (s[1] - s[2])));
            let cost = LENGTH_COST * (lag as f32 / shortest as f32).log2();
            (s[1] - cost, lag as f64 + f64::from(vertex))
        })
        .collect()
}
