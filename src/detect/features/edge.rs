//! One edge of a span, seen from outside. The end is seen in reverse, so both are described alike.

use std::ops::Range;

use super::scene::Named;
use crate::detect::predictor::Predictor;
use crate::detect::statistics::{
    changes, db, last, mean, part, peak, power, quantile, squares, sum,
};
use crate::detect::track::{Level, Track, average};
use crate::dsp::dot;

const ORDER: usize = 32;
/// The blocks outside that the predictor learns from, and those whose levels count.
const APPROACH: usize = 20;
const PROFILE: usize = 100;
/// The low band is taken at four values to a block, from so many blocks outside. Its model spans
/// a voice's period.
const LOW_APPROACH: usize = 48;
const LOW_ORDER: usize = 40;
/// The blocks beyond the edge that are looked at.
const BEYOND: usize = 12;
/// The quarter blocks that are matched to find a pitch.
const PITCH_WINDOW: usize = 32;

pub struct Edge {
    pub features: Named<50>,
    /// The levels of the sound just outside.
    pub rim: Level,
    /// The largest sample outside.
    pub largest: f32,
    predictor: Predictor,
    /// The power of its error outside.
    usual: f32,
    /// The unbroken sound next to the edge.
    nearest: Vec<f32>,
    /// The low band outside, four values to a block, going away from the edge.
    coarse: Vec<f32>,
}

impl Edge {
    pub fn at_start(track: &Track, span: Range<usize>) -> Self {
        let (block, at) = (track.block, span.start);
        let outside = LOW_APPROACH * block;
        let samples = track.samples(at - outside..at + BEYOND * block);
        let outer = track
            .levels_before(at, PROFILE)
            .iter()
            .rev()
            .copied()
            .collect();
        let inner = part(track.levels(span.clone()), 0..BEYOND).to_vec();
        Self::new(samples, outside, span.len(), block, outer, inner)
    }

    pub fn at_end(track: &Track, span: Range<usize>) -> Self {
        let (block, at) = (track.block, span.end);
        let beyond = BEYOND * block;
        let mut samples = track
            .samples(at - beyond..at + LOW_APPROACH * block)
            .to_vec();
        samples.reverse();
        let outer = track.levels_after(at, PROFILE).to_vec();
        let inner = track
            .levels(span.clone())
            .iter()
            .rev()
            .take(BEYOND)
            .copied()
            .collect();
        Self::new(
            &samples,
            samples.len() - beyond,
            span.len(),
            block,
            outer,
            inner,
        )
    }

    fn feature(&self, name: &str) -> f32 {
        self.features
            .iter()
            .find(|feature| feature.0 == name)
            .map_or(f32::NAN, |feature| feature.1)
    }

    /// `samples` cross the edge at `at` into a span of `length`. `outer` and `inner` go away from it.
    fn new(
        samples: &[f32],
        at: usize,
        length: usize,
        block: usize,
        outer: Vec<Level>,
        inner: Vec<Level>,
    ) -> Self {
        let (coarse, low) = low_band(samples, at, block);
        let first = at.saturating_sub(APPROACH * block);
        let (samples, at) = (part(samples, first..at + 3 * block + ORDER), at - first);
        let (approach, beyond) = samples.split_at(at);
        let sounds = sounds(approach, block);
        let known: usize = sounds.iter().map(|sound| sound.len()).sum();
        let longest = sounds.iter().map(|sound| sound.len()).max().unwrap_or(0);
        // Each coefficient needs several samples, or the model learns them by heart.
        let predictor = Predictor::learn(&sounds, ORDER.min(known / 10).min(longest / 3));
        let order = predictor.order();
        let residual = sounds
            .iter()
            .map(|sound| predictor.residual(sound))
            .collect::<Vec<_>>()
            .concat();
        let before: Vec<_> = squares(&residual).collect();
        let across = predictor.residual(&samples[at - order - at.saturating_sub(order).min(3)..]);
        let errors: Vec<_> = squares(last(&across, beyond.len())).collect();
        let backward = predictor.reversed();
        let two_sided_before = backward.errors(last(&residual, 12 * block));
        let two_sided = backward.errors(&across);
        let largest = |errors: &[f32]| peak(errors.iter().copied());
        let middle = |errors: &[f32]| mean(errors.iter().copied());
        // Wrong samples just outside the edge must not set the standard.
        let settled = &before[..before.len() - (block * 2 / 3).min(before.len() / 2)];
        let usual = middle(last(settled, 5 * block));
        let mut by_block: Vec<_> = settled.chunks(block).map(middle).collect();
        let (first, two_sided_break) = (
            largest(part(&errors, 0..3)),
            largest(part(&two_sided, 0..7)),
        );

        let audible = || part(&outer, 0..16).iter().filter(|level| level.slope > 0.0);
        let rim_of = |measure: fn(&Level) -> f32| mean(audible().map(measure));
        let rim = Level {
            power: rim_of(|level| level.power),
            mid: rim_of(|level| level.mid),
            slope: rim_of(|level| level.slope),
            ..Level::default()
        };
        let level = |levels: &[Level], blocks| {
            db(
                average(part(levels, blocks), |level| level.power),
                rim.power,
            )
        };
        let mid = |levels: &[Level], blocks| {
            db(average(part(levels, blocks), |level| level.mid), rim.mid)
        };
        let slope = |levels: &[Level], blocks| {
            db(
                average(part(levels, blocks), |level| level.slope),
                rim.slope,
            )
        };
        let near = last(approach, 4 * block);
        let near_slope = mean(changes(near, 1));
        let jump = mean(changes(part(samples, at.saturating_sub(1)..at + 1), 1));
        let step = changes(near, 1)
            .filter(|&change| change > 0.0)
            .fold(f32::INFINITY, f32::min);
        let inside = part(beyond, 0..length);
        let nearest = sounds.last().copied().unwrap_or_default();
        let features = [
            ("first_error", db(middle(part(&errors, 0..1)), usual)),
            ("break", db(first, usual)),
            ("break_over_peak", db(first, largest(settled))),
            ("break_over_median", db(first, quantile(&mut by_block, 0.5))),
            ("break_over_level", db(first, rim.power)),
            ("errors", db(middle(part(&errors, 0..ORDER)), usual)),
            (
                "worst_error_over_peak",
                db(largest(part(&errors, 0..ORDER)), largest(settled)),
            ),
            (
                "early_errors_over_break",
                db(middle(part(&errors, 3..10)), first),
            ),
            ("late_errors", db(middle(part(&errors, 10..ORDER)), usual)),
            (
                "onward_errors",
                db(middle(part(&errors, ORDER..errors.len())), usual),
            ),
            (
                "two_sided",
                db(two_sided_break, middle(last(&two_sided_before, 4 * block))),
            ),
            (
                "two_sided_over_peak",
                db(two_sided_break, largest(&two_sided_before)),
            ),
            (
                "two_sided_over_onward",
                db(
                    two_sided_break,
                    middle(part(&two_sided, ORDER..two_sided.len())),
                ),
            ),
            (
                "two_sided_over_break",
                db(two_sided_break, first * predictor.gain()),
            ),
            ("low_break", low[0]),
            ("low_errors", low[1]),
            ("low_errors_over_peak", low[2]),
            ("low_prediction_gain", low[3]),
            (
                "errors_just_outside",
                db(largest(&before[settled.len()..]), usual),
            ),
            (
                "errors_outside",
                db(middle(last(&before, 2 * block)), middle(settled)),
            ),
            ("error_crest", db(largest(settled), middle(settled))),
            (
                "prediction_gain",
                db(power(last(approach, 6 * block)), usual),
            ),
            ("predictor_gain", db(predictor.gain(), 1.0)),
            ("jump", db(jump, near_slope)),
            ("jump_over_peak", db(jump, peak(changes(approach, 1)))),
            ("last_sample", db(power(last(approach, 1)), power(near))),
            (
                "last_samples",
                db(power(last(approach, block / 4)), power(near)),
            ),
            (
                "last_slope",
                db(mean(changes(last(approach, block / 4 + 1), 1)), near_slope),
            ),
            ("level_1", db(power(last(approach, block)), rim.power)),
            ("level_2", db(power(last(approach, 2 * block)), rim.power)),
            ("level_4", db(power(near), rim.power)),
            ("level_8", level(&outer, 4..8)),
            ("level_32", level(&outer, 16..32)),
            ("level_100", level(&outer, 32..100)),
            ("mid_2", mid(&outer, 0..2)),
            ("mid_5", mid(&outer, 2..5)),
            ("mid_40", mid(&outer, 16..40)),
            ("slope_3", slope(&outer, 0..3)),
            (
                "inside_level_1",
                db(power(part(inside, 0..block)), rim.power),
            ),
            (
                "inside_slope_1",
                db(mean(changes(part(inside, 0..block), 1)), near_slope),
            ),
            ("inside_level_4", level(&inner, 0..4)),
            ("inside_mid_3", mid(&inner, 0..3)),
            ("inside_mid_12", mid(&inner, 3..12)),
            ("inside_slope_4", slope(&inner, 0..4)),
            ("treble", db(rim.slope, rim.power)),
            ("middle", db(rim.mid, rim.power)),
            ("steps", db(power(near), step)),
            (
                "repeats",
                mean(changes(near, 1).map(|change| f32::from(change == 0.0))),
            ),
            ("sound_length", nearest.len() as f32 / block as f32),
            (
                "periodicity",
                likeness(&coarse, part(&coarse, 10..coarse.len())),
            ),
        ];
        Self {
            features,
            rim,
            largest: peak(approach.iter().map(|sample| sample.abs())),
            usual,
            nearest: last(nearest, 6 * block).to_vec(),
            predictor,
            coarse,
        }
    }
}

/// The low band outside the edge at `at`, going away from it, and how it breaks there: at once and
/// over a voice's period, which a click leaves in step and a splice does not.
fn low_band(samples: &[f32], at: usize, block: usize) -> (Vec<f32>, [f32; 4]) {
    let quarter = block / 4;
    let sums: Vec<_> = samples[at % quarter..]
        .chunks_exact(quarter)
        .map(|samples| sum(samples.iter().copied()))
        .collect();
    let band: Vec<_> = sums.array_windows().map(|[a, b]| b - a).collect();
    let outside = &band[..(at / quarter).saturating_sub(1)];
    let predictor = Predictor::learn(&[outside], LOW_ORDER.min(outside.len() / 4));
    let errors = predictor.errors(&band);
    let (before, after) = errors.split_at(outside.len() - predictor.order());
    let usual = mean(last(before, 2 * LOW_ORDER).iter().copied());
    let later = part(after, 4..after.len());
    let features = [
        db(peak(part(after, 0..4).iter().copied()), usual),
        db(mean(later.iter().copied()), usual),
        db(peak(later.iter().copied()), peak(before.iter().copied())),
        db(power(last(outside, 2 * LOW_ORDER)), usual),
    ];
    (
        outside
            .iter()
            .rev()
            .take(4 * APPROACH + 16)
            .copied()
            .collect(),
        features,
    )
}

/// The parts of `samples` between flat runs, which may be other dropouts.
fn sounds(samples: &[f32], block: usize) -> Vec<&[f32]> {
    const SHORTEST_SILENCE: usize = 6;
    let (mut sounds, mut start, mut at) = (Vec::new(), 0, 0);
    // Any run that counts holds two equal samples three apart, at a multiple of three.
    while at + 3 < samples.len() {
        let value = samples[at];
        if value != samples[at + 3] {
            at += 3;
            continue;
        }
        let equal = |sample: &&f32| **sample == value;
        let first = at - samples[start..at].iter().rev().take_while(equal).count();
        let end = at + samples[at..].iter().take_while(equal).count();
        if end - first
            >= if value == 0.0 {
                SHORTEST_SILENCE
            } else {
                block
            }
        {
            sounds.push(&samples[start..first]);
            start = end;
        }
        at = end;
    }
    sounds.push(&samples[start..]);
    sounds.retain(|sound| !sound.is_empty());
    sounds
}

/// The best correlation of the start of `probe` with any part of `signal`.
fn likeness(probe: &[f32], signal: &[f32]) -> f32 {
    let Some(probe) = probe.first_chunk::<PITCH_WINDOW>() else {
        return f32::NAN;
    };
    let count = (signal.len() + 1).saturating_sub(PITCH_WINDOW);
    let (mut products, mut energies) = (vec![0.0; count], vec![0.0; count]);
    for (tap, window) in probe.iter().zip(signal.windows(count.max(1))) {
        for ((product, energy), sample) in products.iter_mut().zip(&mut energies).zip(window) {
            (*product, *energy) = (*product + tap * sample, *energy + sample * sample);
        }
    }
    let scale = dot(probe, probe).sqrt();
    let correlations = products
        .iter()
        .zip(energies)
        .map(|(product, energy)| product / (scale * f32::sqrt(energy)));
    correlations.fold(f32::NAN, f32::max)
}

/// Whether the sound after a span carries on from that before it. `level` is the programme's power.
pub fn compare(start: &Edge, end: Option<&Edge>, level: f32) -> Named<14> {
    let with = |measure: &dyn Fn(&Edge) -> f32| end.map_or(f32::NAN, measure);
    let misfit =
        |model: &Edge, other: &Edge| db(mean(model.predictor.errors(&other.nearest)), other.usual);
    let weaker = |name| with(&|end| end.feature(name).min(start.feature(name)));
    [
        ("rise", with(&|end| db(end.rim.power, start.rim.power))),
        ("mid_rise", with(&|end| db(end.rim.mid, start.rim.mid))),
        (
            "slope_rise",
            with(&|end| db(end.rim.slope, start.rim.slope)),
        ),
        ("error_rise", with(&|end| db(end.usual, start.usual))),
        ("end_level", with(&|end| db(end.rim.power, level))),
        ("forward_misfit", with(&|end| misfit(start, end))),
        ("backward_misfit", with(&|end| misfit(end, start))),
        ("weaker_break", weaker("break")),
        ("weaker_record", weaker("worst_error_over_peak")),
        ("weaker_two_sided", weaker("two_sided")),
        ("weaker_two_sided_record", weaker("two_sided_over_peak")),
        ("weaker_low_break", weaker("low_break")),
        ("weaker_low_errors", weaker("low_errors")),
        (
            "likeness",
            with(&|end| {
                let mirrored: Vec<_> = end.coarse.iter().rev().map(|value| -value).collect();
                likeness(&start.coarse, &mirrored)
            }),
        ),
    ]
}
