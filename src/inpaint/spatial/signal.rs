//! The audio of one group, lined up, levelled and cut into frames.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::dsp::hermitian::Row;
use crate::dsp::stft::Stft;
use crate::dsp::{spans, window};
use crate::inpaint::excerpt::{Excerpt, Member};

/// The least room for a fade. It is extrapolated where the excerpt lacks it, which costs time.
const SHORTEST_FADE_MS: f32 = 16.0;
/// Fades take this long where there is room, so that they hardly widen the partials.
const LONGEST_FADE_MS: f32 = 128.0;

/// The share of a sine window's energy that `spans` take up in `frame`.
pub fn share(spans: &[Range<usize>], frame: Range<usize>) -> f32 {
    let energy_before = |at: usize| {
        let angle = TAU * (at - frame.start) as f64 / frame.len() as f64;
        (angle - angle.sin()) / TAU
    };
    let parts = spans::within(spans, frame.clone());
    parts
        .map(|part| energy_before(part.end) - energy_before(part.start))
        .sum::<f64>() as f32
}

/// A run of lost samples in one member.
pub struct Unknowns {
    pub member: usize,
    /// In the signal.
    pub span: Range<usize>,
    /// Where its first sample lies among all unknowns.
    pub offset: usize,
}

impl Unknowns {
    /// Where a part of the span lies among all unknowns.
    pub fn indices(&self, part: &Range<usize>) -> Range<usize> {
        let start = self.offset + (part.start - self.span.start);
        start..start + part.len()
    }
}

/// One frame of all members.
pub struct Spectra {
    /// The first sample, in the signal.
    pub start: usize,
    pub spectra: Vec<Row>,
    /// For each member, the share of the frame that was not recorded.
    pub missing: Vec<f32>,
}

impl Spectra {
    /// The share of the frame that was recorded, in the member that has least.
    pub fn recorded(&self) -> f32 {
        1.0 - self.missing.iter().copied().fold(0.0, f32::max)
    }
}

/// The samples that the excerpt holds of all members, counted in a member without delay.
pub fn shared_stretch(excerpt: &Excerpt, members: &[Member]) -> Range<i64> {
    members.iter().fold(i64::MIN..i64::MAX, |shared, member| {
        shared.start.max(-member.delay)..shared.end.min(excerpt.frames() as i64 - member.delay)
    })
}

/// A stretch of a group's audio. It fades to silence at the ends of the excerpt, so that frames can
/// reach past them. If a wanted sample leaves no room for that, lost samples make up the rest.
#[derive(Default)]
pub struct Signal {
    /// For each member, its samples at a level of about one.
    pub samples: Vec<Vec<f32>>,
    pub lost: Vec<Vec<Range<usize>>>,
    filled: Vec<Vec<Range<usize>>>,
    /// For each member, where the first sample lies in the excerpt.
    offsets: Vec<i64>,
}

impl Signal {
    /// Copies `stretch`, around the `wanted` samples. Both count samples of the excerpt in a
    /// member without delay.
    pub fn new(
        excerpt: &Excerpt,
        members: &[Member],
        stretch: Range<i64>,
        wanted: Range<i64>,
    ) -> Self {
        let len = (stretch.end - stretch.start) as usize;
        let [shortest, longest] =
            [SHORTEST_FADE_MS, LONGEST_FADE_MS].map(|ms| excerpt.rate.samples(ms) as i64);
        let shared = shared_stretch(excerpt, members);
        let kept = shared.start.min(wanted.start - shortest)..shared.end.max(wanted.end + shortest);
        let steady = wanted.start.min(kept.start + longest)..wanted.end.max(kept.end - longest);
        let mut fades = fade(&stretch, kept.start, steady.start);
        fades.extend(fade(&stretch, kept.end, steady.end));
        let index = |at: i64| (at - stretch.start).clamp(0, len as i64) as usize;
        let audible = index(kept.start)..index(kept.end);
        let mut signal = Self::default();
        for (track, member) in excerpt.tracks.iter().zip(members) {
            let offset = stretch.start + member.delay;
            let place =
                |at: usize| index(at as i64 - member.delay).clamp(audible.start, audible.end);
            let moved = |span: &Range<usize>| place(span.start)..place(span.end);
            let inside = moved(&(0..excerpt.frames()));
            let source = track
                .samples
                .iter()
                .skip((inside.start as i64 + offset).max(0) as usize);
            let mut samples = vec![0.0; len];
            for (sample, x) in samples[inside.clone()].iter_mut().zip(source) {
                *sample = x / member.level;
            }
            fades.iter().for_each(|&(at, gain)| samples[at] *= gain);
            let outside = [audible.start..inside.start, inside.end..audible.end];
            signal.samples.push(samples);
            signal
                .lost
                .push(spans::union(track.lost.iter().map(moved).chain(outside)));
            signal
                .filled
                .push(spans::union(track.filled.iter().map(moved)));
            signal.offsets.push(offset);
        }
        signal
    }

    /// Whether `frame` holds samples that have no value yet.
    pub fn has_lost(&self, frame: Range<usize>) -> bool {
        self.lost
            .iter()
            .any(|lost| spans::within(lost, frame.clone()).next().is_some())
    }

    /// The frame from `start`, as the samples stand now.
    pub fn frame(&self, stft: &mut Stft, start: usize) -> Spectra {
        let mut spectra = vec![stft.zeros(); self.samples.len()];
        for (samples, spectrum) in self.samples.iter().zip(&mut spectra) {
            stft.analyse(&samples[start..], spectrum);
        }
        let missing = (self.lost.iter().zip(&self.filled))
            .map(|(lost, filled)| {
                (share(lost, start..start + stft.size())
                    + share(filled, start..start + stft.size()))
                .min(1.0)
            })
            .collect();
        Spectra {
            start,
            spectra,
            missing,
        }
    }

    /// Writes the wanted spans back.
    pub fn deliver(&self, excerpt: &mut Excerpt, members: &[Member]) {
        for (index, (track, member)) in excerpt.tracks.iter_mut().zip(members).enumerate() {
            let (samples, offset) = (&self.samples[index], self.offsets[index]);
            for span in &track.wanted {
                let estimate = &samples[(span.start as i64 - offset) as usize..];
                for (sample, x) in track.samples[span.clone()].iter_mut().zip(estimate) {
                    *sample = x * member.level;
                }
            }
        }
    }
}

/// The places in `stretch` between `silent` and `full`, each with its gain.
fn fade(stretch: &Range<i64>, silent: i64, full: i64) -> Vec<(usize, f32)> {
    let between = spans::overlap(stretch, &(silent.min(full)..silent.max(full)));
    let sine = window::sine(2 * full.abs_diff(silent) as usize);
    let gain = |at: i64| sine[at.abs_diff(silent) as usize];
    (between.unwrap_or_default())
        .map(|at| ((at - stretch.start) as usize, gain(at)))
        .collect()
}
