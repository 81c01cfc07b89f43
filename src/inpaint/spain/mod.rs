//! Sparse audio inpainting (Tauböck, Rajbamshi and Balazs, IEEE JSTSP 15(1), 2021).
//!
//! Only the columns of the Gabor transform that touch a gap say anything about it, so each gap,
//! or group of close gaps, is a small problem of its own.

mod learn;
mod solver;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::excerpt::Cancel;
use super::mask::Mask;
use super::method::Spain;
use crate::dsp::fft::{Complex32, fast_size};
use crate::dsp::gabor::{Gabor, OVERLAP};
use crate::dsp::{SampleRate, peak, spans};
use learn::Basis;
use solver::{Dictionary, Schedule, Solver};

/// How much audio before a gap the frames reach, in milliseconds.
pub const PAST_MS: f32 = 400.0;

/// A quarter of the window. At 93 ms it bridges long gaps 1 to 2 dB better than the paper's 64 ms.
const HOP_MS: f32 = 23.0;

/// Windows that a basis is learned from. Further ones no longer resemble the gap.
const TRAINING_WINDOWS: usize = 8;

/// The longest group of gaps that is solved as one problem, in windows: it shares one basis.
const GROUP_WINDOWS: usize = 3;

/// From a gap of zeros. SDR peaks near 100 coefficients, long before the paper's stopping rule.
const COLD: Schedule = Schedule {
    first: 4.0,
    last: 110.0,
    iterations: 60,
    averaged: 35,
};

/// Over a learned basis the strongest partials settle sooner.
const COLD_LEARNED: Schedule = Schedule {
    iterations: 38,
    averaged: 22,
    ..COLD
};

/// From an estimate that already has the strongest partials. A higher start barely moves it.
const WARM: Schedule = Schedule {
    first: 30.0,
    last: 150.0,
    iterations: 18,
    averaged: 14,
};

/// Rebuilds the wanted spans of one track.
pub fn fill(samples: &mut [f32], mask: &Mask, rate: SampleRate, variant: Spain, cancel: &Cancel) {
    let (hop, reach) = (fast_size(rate.samples(HOP_MS)), rate.samples(PAST_MS));
    for group in groups(&mask.wanted, OVERLAP * hop) {
        let extent = group[0].start..group[group.len() - 1].end;
        let learned = || {
            learn(
                samples,
                &training_starts(&mask.reliable, &extent, hop, reach),
                hop,
                cancel,
            )
        };
        let basis = variant.learned.then(learned).flatten();
        // Earlier groups hold their estimates by now.
        let solved = &mask.wanted[..mask.wanted.partition_point(|span| span.end <= extent.start)];
        let problem = Problem {
            gaps: group,
            lost: &spans::difference(&mask.lost, solved),
            hop,
        };
        let schedule = if basis.is_some() { COLD_LEARNED } else { COLD };
        problem.solve(samples, basis, variant.synthesis, schedule, cancel);
    }
}

/// Runs A-SPAIN-LEARNED from the estimate that `gap` holds, in audio of `hz` samples a second.
pub fn refine(samples: &mut [f32], reliable: &[Range<usize>], gap: Range<usize>, hz: f32) {
    let [hop, reach] = [HOP_MS, PAST_MS].map(|ms| (ms * hz / 1000.0) as usize);
    let (hop, cancel) = (fast_size(hop), &Cancel::default());
    let basis = learn(
        samples,
        &training_starts(reliable, &gap, hop, reach),
        hop,
        cancel,
    );
    let gaps = &[gap];
    Problem {
        gaps,
        lost: gaps,
        hop,
    }
    .solve(samples, basis, false, WARM, cancel);
}

/// Gaps that share columns, among all the spans that have no value.
struct Problem<'a> {
    gaps: &'a [Range<usize>],
    lost: &'a [Range<usize>],
    hop: usize,
}

impl Problem<'_> {
    fn solve(
        &self,
        samples: &mut [f32],
        basis: Option<Basis>,
        synthesis: bool,
        schedule: Schedule,
        cancel: &Cancel,
    ) {
        let segment = Segment::around(
            &(self.gaps[0].start..self.gaps[self.gaps.len() - 1].end),
            self.hop,
        );
        let gabor = Gabor::new(self.hop, segment.columns);
        let mut signal = segment.read(samples, gabor.samples());
        let Some(peak) = normalise(&mut signal) else {
            return;
        };
        let unknown = segment.unknown(
            &spans::complement(self.lost, 0..samples.len()),
            signal.len(),
        );
        Solver::new(Dictionary { gabor, basis }, synthesis).solve(
            &mut signal,
            &unknown,
            schedule,
            cancel,
        );
        for index in self.gaps.iter().cloned().flatten() {
            samples[index] = peak * signal[(index as isize - segment.start) as usize];
        }
    }
}

/// Splits gaps into runs that share columns, each of which is solved as one problem.
fn groups(gaps: &[Range<usize>], window: usize) -> impl Iterator<Item = &[Range<usize>]> {
    let mut rest = gaps;
    std::iter::from_fn(move || {
        let first = rest.first()?;
        let joins = |pair: &&[Range<usize>]| {
            pair[1].start - pair[0].end < window
                && pair[1].end - first.start <= GROUP_WINDOWS * window
        };
        let count = 1 + rest.windows(2).take_while(joins).count();
        rest.split_off(..count)
    })
}

/// The columns that touch a span, placed symmetrically about it.
struct Segment {
    /// The first column's first sample, which can lie before the track's.
    start: isize,
    columns: usize,
}

impl Segment {
    fn around(span: &Range<usize>, hop: usize) -> Self {
        let columns = span.len() / hop + OVERLAP;
        let covered = (columns + OVERLAP - 1) * hop;
        Self {
            start: span.start as isize - ((covered - span.len()) / 2) as isize,
            columns,
        }
    }

    /// The segment's samples, with zeros beyond the track's ends.
    fn read(&self, samples: &[f32], length: usize) -> Vec<f32> {
        (self.start..self.start + length as isize)
            .map(|index| usize::try_from(index).ok().and_then(|at| samples.get(at)))
            .map(|sample| sample.copied().unwrap_or(0.0))
            .collect()
    }

    /// The segment's spans that have no value: all but the track's `known` ones.
    fn unknown(&self, known: &[Range<usize>], length: usize) -> Vec<Range<usize>> {
        let place = |index: usize| (index as isize - self.start).clamp(0, length as isize) as usize;
        let known = spans::union(known.iter().map(|span| place(span.start)..place(span.end)));
        spans::complement(&known, 0..length)
    }
}

/// Scales audio to peak at one, so that powers neither overflow nor vanish. Returns the former
/// peak, or nothing for silence.
fn normalise(samples: &mut [f32]) -> Option<f32> {
    let peak = peak(samples);
    peak.is_normal().then(|| {
        samples.iter_mut().for_each(|sample| *sample /= peak);
        peak
    })
}

/// The starts of the windows nearest to `gaps`, within `reach`, that hold only reliable samples.
fn training_starts(
    reliable: &[Range<usize>],
    gaps: &Range<usize>,
    hop: usize,
    reach: usize,
) -> Vec<usize> {
    let (window, step) = (OVERLAP * hop, hop / 2);
    let near = gaps.start.saturating_sub(reach)..gaps.end + reach;
    let mut starts = Vec::new();
    for span in reliable
        .iter()
        .filter_map(|span| spans::overlap(span, &near))
    {
        if span.len() >= window {
            let fitting = span.start..=span.end - window;
            match span.end <= gaps.start {
                true => starts.extend(fitting.rev().step_by(step)),
                false => starts.extend(fitting.step_by(step)),
            }
        }
    }
    starts.sort_by_key(|start| (2 * start + window).abs_diff(gaps.start + gaps.end));
    starts.truncate(TRAINING_WINDOWS);
    starts
}

/// Learns a basis from the windows at `starts`, unless there are none or they are silent.
fn learn(samples: &[f32], starts: &[usize], hop: usize, cancel: &Cancel) -> Option<Basis> {
    let (mut gabor, window) = (Gabor::new(hop, 1), OVERLAP * hop);
    let windows: Vec<_> = starts.iter().map(|&at| &samples[at..at + window]).collect();
    let mut audio = windows.concat();
    normalise(&mut audio)?;
    let bins = gabor.bins();
    let mut spectra = vec![Complex32::ZERO; starts.len() * bins];
    for (samples, spectrum) in audio.chunks(window).zip(spectra.chunks_mut(bins)) {
        gabor.analyse(samples, spectrum);
    }
    Some(Basis::learn(&spectra, bins, cancel))
}
