//! Finds out which channels carry the same sound, from their recorded samples alone.
//!
//! The measure is the coherence of phases: how steady the phase between two channels is from frame
//! to frame, averaged over frequency. Gain, polarity, filtering and short delays do not change it.

use std::f32::consts::PI;
use std::ops::Range;

use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::spans;
use crate::inpaint::{Excerpt, Track};

/// Long enough that microphones several metres apart share most of a frame.
const FRAME_MS: f32 = 64.0;
/// Higher bands say little about the sound as a whole, and would cost more at higher rates.
const HIGHEST_HZ: usize = 8000;
/// Evidence fades over this many frames of newer evidence, about four seconds.
const REMEMBERED_FRAMES: f32 = 128.0;
/// With fewer frames than this, chance cannot be told from a relation.
const FEWEST_FRAMES: f32 = 2.0;
/// The coherence that related channels exceed, however long they are observed.
const LEAST_COHERENCE: f32 = 0.05;
/// What held notes of separate sources reach by chance, times the number of frames observed.
const CHANCE_COHERENCE_FRAMES: f32 = 2.0;
/// Points of a frame at which two channels' masks are compared.
const MASK_POINTS: usize = 256;

/// The evidence so far for every pair of channels.
#[derive(Default)]
pub struct Relations {
    /// The pairs (1, 0), (2, 0), (2, 1), (3, 0) and so on.
    pairs: Vec<Pair>,
    /// Where the next frame starts, on the timeline of [`Excerpt::origin`].
    next_frame: Option<i64>,
}

impl Relations {
    /// Takes in the frames of `excerpt` that no earlier call has seen.
    pub fn observe(&mut self, excerpt: &Excerpt) {
        let channels = excerpt.tracks.len();
        let mut analyser = Analyser::new(excerpt);
        let size = analyser.window.len();
        self.pairs
            .resize(pair_count(channels), Pair::new(analyser.bins));
        let reliable: Vec<_> = excerpt.tracks.iter().map(Track::reliable).collect();
        let unseen = self.next_frame.map_or(0, |next| next - excerpt.origin);
        let mut start = unseen.max(0) as usize;
        while start + size < excerpt.frames() {
            let frames: Vec<_> = (excerpt.tracks.iter().zip(&reliable))
                .map(|(track, reliable)| analyser.frame(&track.samples, reliable, start))
                .collect();
            for (high, frame) in frames.iter().enumerate() {
                let pairs = &mut self.pairs[pair_count(high)..];
                for (pair, other) in pairs.iter_mut().zip(&frames[..high]) {
                    pair.add(frame, other);
                }
            }
            start += size / 2;
        }
        self.next_frame = Some(excerpt.origin + start as i64);
        self.pairs.iter_mut().for_each(Pair::judge);
    }

    /// Whether two different channels have been seen to carry the same sound.
    pub fn linked(&self, a: usize, b: usize) -> bool {
        a != b && self.pairs[pair_count(a.max(b)) + a.min(b)].linked
    }
}

fn pair_count(channels: usize) -> usize {
    channels * channels.saturating_sub(1) / 2
}

/// One channel's share of a frame.
struct Frame {
    /// Each bin scaled to a magnitude of one.
    phases: Vec<Complex32>,
    magnitudes: Vec<f32>,
    /// The window where samples were recorded and zero elsewhere, with a norm of one. All zero
    /// if the frame is silent or lost.
    mask: Vec<f32>,
}

struct Analyser {
    fft: RealFft,
    window: Vec<f32>,
    bins: usize,
}

impl Analyser {
    fn new(excerpt: &Excerpt) -> Self {
        let size = fast_size(excerpt.rate.samples(FRAME_MS));
        Self {
            fft: RealFft::new(size),
            window: (0..size)
                .map(|n| (PI * n as f32 / size as f32).sin().powi(2))
                .collect(),
            bins: (size / 2).min(size * HIGHEST_HZ / excerpt.rate.hz() as usize),
        }
    }

    fn frame(&mut self, samples: &[f32], reliable: &[Range<usize>], start: usize) -> Frame {
        let size = self.window.len();
        let (mut slopes, mut mask) = (vec![0.0; size], vec![0.0; size]);
        // Differences are nearly white, so the edges of gaps smear less of the bass over the rest.
        for span in reliable {
            for at in spans::overlap(&(span.start..span.end - 1), &(start..start + size))
                .unwrap_or_default()
            {
                mask[at - start] = self.window[at - start];
                slopes[at - start] = self.window[at - start] * (samples[at + 1] - samples[at]);
            }
        }
        let mut mask: Vec<f32> = mask.into_iter().step_by(size / MASK_POINTS).collect();
        let norm = mask.iter().map(|m| m * m).sum::<f32>().sqrt();
        let sounds = norm > 0.0 && slopes.iter().any(|&slope| slope != 0.0);
        let scale = if sounds { norm.recip() } else { 0.0 };
        mask.iter_mut().for_each(|m| *m *= scale);

        let mut phases = vec![Complex32::ZERO; self.fft.bins()];
        self.fft.forward(&mut slopes, &mut phases);
        phases.truncate(self.bins);
        let mut magnitudes = vec![0.0; self.bins];
        for (phase, magnitude) in phases.iter_mut().zip(&mut magnitudes) {
            *magnitude = phase.norm_sqr().sqrt();
            *phase /= magnitude.max(f32::MIN_POSITIVE);
        }
        Frame {
            phases,
            magnitudes,
            mask,
        }
    }
}

/// Sums over the frames that two channels share, each weighted by how far their masks agree.
#[derive(Clone)]
struct Pair {
    phases: Vec<Complex32>,
    magnitudes: Vec<[f32; 2]>,
    /// What `phases` would reach in magnitude if the channels were the same.
    frames: f32,
    /// What `phases` reaches in squared magnitude by chance.
    chance: f32,
    linked: bool,
}

impl Pair {
    fn new(bins: usize) -> Self {
        Self {
            phases: vec![Complex32::ZERO; bins],
            magnitudes: vec![[0.0; 2]; bins],
            frames: 0.0,
            chance: 0.0,
            linked: false,
        }
    }

    fn add(&mut self, a: &Frame, b: &Frame) {
        let shared: f32 = a.mask.iter().zip(&b.mask).map(|(a, b)| a * b).sum();
        // Only new evidence displaces old, so a relation outlasts a loss of any length.
        let kept = 1.0 - shared * shared / REMEMBERED_FRAMES;
        for (sum, (a, b)) in self.phases.iter_mut().zip(a.phases.iter().zip(&b.phases)) {
            *sum = *sum * kept + a * b.conj() * shared;
        }
        let magnitudes = a.magnitudes.iter().zip(&b.magnitudes);
        for (sum, (a, b)) in self.magnitudes.iter_mut().zip(magnitudes) {
            *sum = [sum[0] * kept + a * shared, sum[1] * kept + b * shared];
        }
        self.frames = self.frames * kept + shared * shared;
        self.chance = self.chance * kept * kept + shared * shared;
    }

    fn judge(&mut self) {
        let needed = LEAST_COHERENCE + CHANCE_COHERENCE_FRAMES / self.frames;
        self.linked = self.frames >= FEWEST_FRAMES
            && (self.coherence(0) > needed || self.coherence(1) > needed);
    }

    /// From 0 by chance to 1, averaged over the bins in which one side of the pair is loud.
    fn coherence(&self, side: usize) -> f32 {
        let (mut sum, mut total) = (0.0, f32::MIN_POSITIVE);
        for (bin, (phase, magnitudes)) in self.phases.iter().zip(&self.magnitudes).enumerate() {
            // Undoes the differencing, down to about 120 Hz.
            let weight = magnitudes[side] / (bin + 8) as f32;
            sum += weight * phase.norm_sqr();
            total += weight;
        }
        (sum / total - self.chance) / (self.frames * self.frames - self.chance)
    }
}
