//! Sparse audio inpainting (Tauböck, Rajbamshi and Balazs, IEEE JSTSP 15(1), 2021).
//!
//! Only the columns of the Gabor transform that touch a gap say anything about it, so each gap,
//! or group of close gaps, is a small problem of its own.

mod learn;
mod solver;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::{Cancel, Track};
use crate::dsp::fft::{Complex32, fast_size};
use crate::dsp::gabor::{Gabor, OVERLAP};
use crate::dsp::{SampleRate, spans};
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

/// From an estimate that already has the strongest partials. A higher start barely moves it.
const WARM: Schedule = Schedule {
    first: 30.0,
    last: 150.0,
    iterations: 30,
    averaged: 24,
};

/// Which of the paper's four algorithms to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The synthesis model in place of the analysis model.
    pub synthesis: bool,
    /// Whether to learn a basis from the audio around the gap.
    pub learned: bool,
}

/// Rebuilds the wanted spans of one track.
pub fn fill(track: &mut Track, rate: SampleRate, variant: Variant, cancel: &Cancel) {
    inpaint(track, rate, variant, COLD, cancel);
}

/// Runs A-SPAIN-LEARNED from the estimate that the wanted spans already hold. Other lost
/// spans nearby should hold an estimate too, and are left as they are.
pub fn refine(track: &mut Track, rate: SampleRate, cancel: &Cancel) {
    let variant = Variant {
        synthesis: false,
        learned: true,
    };
    inpaint(track, rate, variant, WARM, cancel);
}

fn inpaint(
    track: &mut Track,
    rate: SampleRate,
    variant: Variant,
    schedule: Schedule,
    cancel: &Cancel,
) {
    let hop = fast_size(rate.samples(HOP_MS));
    let reliable = track.reliable();
    let wanted = track.wanted.clone();
    for group in groups(&wanted, OVERLAP * hop) {
        let extent = group[0].start..group[group.len() - 1].end;
        let patch = Patch::around(&extent, hop);
        let mut gabor = Gabor::new(hop, patch.columns);
        let mut signal = patch.read(&track.samples, gabor.samples());
        let Some(peak) = normalise(&mut signal) else {
            continue;
        };
        let mut basis = None;
        if variant.learned {
            let starts = training_starts(&reliable, &extent, hop, rate.samples(PAST_MS));
            basis = learn(&mut gabor, &track.samples, &starts, OVERLAP * hop, cancel);
        }
        // Earlier groups hold their estimates by now.
        let solved = &wanted[..wanted.partition_point(|span| span.end <= extent.start)];
        let unknown = patch.unknown(track, solved, signal.len());
        Solver::new(Dictionary { gabor, basis }, variant.synthesis).solve(
            &mut signal,
            &unknown,
            schedule,
            cancel,
        );
        for index in group.iter().cloned().flatten() {
            track.samples[index] = peak * signal[(index as isize - patch.start) as usize];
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
struct Patch {
    /// The first column's first sample, which can lie before the track's.
    start: isize,
    columns: usize,
}

impl Patch {
    fn around(span: &Range<usize>, hop: usize) -> Self {
        let columns = span.len() / hop + OVERLAP;
        let covered = (columns + OVERLAP - 1) * hop;
        Self {
            start: span.start as isize - ((covered - span.len()) / 2) as isize,
            columns,
        }
    }

    /// The patch's samples, with zeros beyond the track's ends.
    fn read(&self, samples: &[f32], length: usize) -> Vec<f32> {
        (self.start..self.start + length as isize)
            .map(|index| usize::try_from(index).ok().and_then(|at| samples.get(at)))
            .map(|sample| sample.copied().unwrap_or(0.0))
            .collect()
    }

    /// The patch's spans that have no value: lost and not yet `solved`, or beyond the track's ends.
    fn unknown(&self, track: &Track, solved: &[Range<usize>], length: usize) -> Vec<Range<usize>> {
        let place = |index: usize| (index as isize - self.start).clamp(0, length as isize) as usize;
        let present = spans::complement(&track.lost, 0..track.samples.len());
        let known = present.iter().chain(solved);
        let known = spans::union(known.map(|span| place(span.start)..place(span.end)));
        spans::complement(&known, 0..length)
    }
}

/// Scales audio to peak at one, so that powers neither overflow nor vanish. Returns the former
/// peak, or nothing for silence.
fn normalise(samples: &mut [f32]) -> Option<f32> {
    let peak = samples.iter().fold(0.0, |peak, x| x.abs().max(peak));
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
fn learn(
    gabor: &mut Gabor,
    samples: &[f32],
    starts: &[usize],
    window: usize,
    cancel: &Cancel,
) -> Option<Basis> {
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
