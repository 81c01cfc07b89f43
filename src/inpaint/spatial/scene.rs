//! The audio of one group, lined up, levelled and cut into frames.

use std::f32::consts::PI;
use std::ops::Range;

use crate::dsp::fft::{Complex32, RealFft};
use crate::dsp::hermitian::Row;
use crate::dsp::spans;
use crate::inpaint::Excerpt;

/// The least room for a fade. It is extrapolated where the excerpt lacks it, which costs time.
const SHORTEST_FADE_MS: f32 = 16.0;
/// Fades take this long where there is room, so that they hardly widen the partials.
const LONGEST_FADE_MS: f32 = 128.0;

/// A channel of a group, and what brings it in line with the others.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub channel: usize,
    /// Samples by which the sound reaches this channel later than the group's first.
    pub delay: i64,
    /// The channel's RMS level when the group formed.
    pub level: f32,
}

/// The sine window. Its squares add up to one where frames overlap by half.
pub fn sine_window(size: usize) -> Vec<f32> {
    (0..size)
        .map(|n| (PI * (n as f32 + 0.5) / size as f32).sin())
        .collect()
}

/// The transform of frames under the sine window.
pub struct Stft {
    pub fft: RealFft,
    pub window: Vec<f32>,
    /// Room for one frame.
    pub samples: Vec<f32>,
}

impl Stft {
    pub fn new(size: usize) -> Self {
        Self {
            fft: RealFft::new(size),
            window: sine_window(size),
            samples: vec![0.0; size],
        }
    }

    pub fn size(&self) -> usize {
        self.window.len()
    }

    pub fn hop(&self) -> usize {
        self.size() / 2
    }

    /// A spectrum of zeros.
    pub fn row(&self) -> Row {
        vec![Complex32::ZERO; self.fft.bins()]
    }

    /// Transforms the frame at the head of `signal`.
    pub fn analyse(&mut self, signal: &[f32], spectrum: &mut [Complex32]) {
        for ((sample, x), window) in self.samples.iter_mut().zip(signal).zip(&self.window) {
            *sample = x * window;
        }
        self.fft.forward(&mut self.samples, spectrum);
    }

    /// The share of the window's energy that `spans` take up in the frame from `start`.
    pub fn share(&self, spans: &[Range<usize>], start: usize) -> f32 {
        let energy_before = |at: usize| {
            let angle = std::f64::consts::TAU * (at - start) as f64 / self.size() as f64;
            (angle - angle.sin()) / std::f64::consts::TAU
        };
        let frame = start..start + self.size();
        let parts = spans.iter().filter_map(|span| spans::overlap(span, &frame));
        parts
            .map(|part| energy_before(part.end) - energy_before(part.start))
            .sum::<f64>() as f32
    }
}

/// One frame of all members.
pub struct Frame {
    /// The first sample, in the scene.
    pub start: usize,
    pub spectra: Vec<Row>,
    /// For each member, the share of the frame that was not recorded.
    pub missing: Vec<f32>,
}

impl Frame {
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
pub struct Scene {
    /// For each member, its samples at a level of about one.
    pub samples: Vec<Vec<f32>>,
    pub lost: Vec<Vec<Range<usize>>>,
    filled: Vec<Vec<Range<usize>>>,
    /// For each member, where the first sample lies in the excerpt.
    offsets: Vec<i64>,
}

impl Scene {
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
        let mut scene = Self::default();
        for member in members {
            let (track, offset) = (
                &excerpt.tracks[member.channel],
                stretch.start + member.delay,
            );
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
            scene.samples.push(samples);
            scene
                .lost
                .push(spans::union(track.lost.iter().map(moved).chain(outside)));
            scene
                .filled
                .push(spans::union(track.filled.iter().map(moved)));
            scene.offsets.push(offset);
        }
        scene
    }

    /// Whether `frame` holds samples that have no value yet.
    pub fn has_lost(&self, frame: Range<usize>) -> bool {
        (self.lost.iter().flatten()).any(|span| spans::overlap(span, &frame).is_some())
    }

    /// The frame from `start`, as the samples stand now.
    pub fn frame(&self, stft: &mut Stft, start: usize) -> Frame {
        let mut spectra = vec![stft.row(); self.samples.len()];
        for (samples, spectrum) in self.samples.iter().zip(&mut spectra) {
            stft.analyse(&samples[start..], spectrum);
        }
        let missing = (self.lost.iter().zip(&self.filled))
            .map(|(lost, filled)| (stft.share(lost, start) + stft.share(filled, start)).min(1.0))
            .collect();
        Frame {
            start,
            spectra,
            missing,
        }
    }

    /// Writes the wanted spans back.
    pub fn deliver(&self, excerpt: &mut Excerpt, members: &[Member]) {
        for ((member, samples), offset) in members.iter().zip(&self.samples).zip(&self.offsets) {
            let track = &mut excerpt.tracks[member.channel];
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
    let gain = |at: i64| (0.5 * PI * (at - silent) as f32 / (full - silent) as f32).sin();
    (between.unwrap_or_default())
        .map(|at| ((at - stretch.start) as usize, gain(at)))
        .collect()
}
