//! Finds out which channels carry the same sound, from their recorded samples alone.
//!
//! The measure is the coherence of phases: how steady the phase between two channels is from frame
//! to frame, averaged over frequency. Gain, polarity, filtering and short delays do not change it.

use std::f32::consts::PI;
use std::ops::Range;

use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::{SampleRate, spans};
use crate::inpaint::{Excerpt, Track};

/// Long enough that microphones several metres apart share most of a frame.
const FRAME_MS: f32 = 64.0;
/// Higher bands say little about the sound as a whole, and would cost more at higher rates.
const HIGHEST_HZ: usize = 8000;
/// Evidence fades over this many frames of newer evidence, about four seconds.
const REMEMBERED_FRAMES: f32 = 128.0;
/// With fewer frames than this, chance cannot be told from a relation.
const FEWEST_FRAMES: f32 = 2.0;
/// The coherence in loud bins that related channels exceed, however long they are observed.
const LEAST_IN_LOUD_BINS: f32 = 0.05;
/// What held notes of separate sources add to it by chance, times the number of frames observed.
const CHANCE_IN_LOUD_BINS: f32 = 3.0;
/// As [`LEAST_IN_LOUD_BINS`], for the mean over all bins.
const LEAST_IN_ALL_BINS: f32 = 0.01;
/// As [`CHANCE_IN_LOUD_BINS`], for the mean over all bins.
const CHANCE_IN_ALL_BINS: f32 = 0.3;
/// A delay stands out if it explains this share of the phases that are steady.
const LEAST_PEAK_SHARE: f32 = 0.25;
/// Below this a signal is silence, as in the tail of a fade, and its squares may underflow.
const SILENCE: f32 = 1e-9;
/// Points of a frame at which two channels' masks are compared.
const MASK_POINTS: usize = 256;

/// The evidence so far for every pair of channels.
#[derive(Default)]
pub struct Relations {
    /// The pairs (1, 0), (2, 0), (2, 1), (3, 0) and so on.
    pairs: Vec<Pair>,
    /// Where the next frame starts, on the timeline of [`Excerpt::origin`].
    next_frame: Option<i64>,
    frame_size: usize,
}

impl Relations {
    /// Takes in the frames of `excerpt` that no earlier call has seen.
    pub fn observe(&mut self, excerpt: &Excerpt) {
        let channels = excerpt.tracks.len();
        let size = fast_size(excerpt.rate.samples(FRAME_MS));
        let unseen = self.next_frame.map_or(0, |next| next - excerpt.origin);
        let mut start = unseen.max(0) as usize;
        if start + size >= excerpt.frames() {
            return;
        }
        let mut analyser = Analyser::new(size, excerpt.rate);
        self.frame_size = size;
        self.pairs
            .resize(pair_count(channels), Pair::new(analyser.bins));
        let reliable: Vec<_> = excerpt.tracks.iter().map(Track::reliable).collect();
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
            // At even steps, unrelated tones can meet in the same phase every time.
            let position = excerpt.origin + start as i64;
            start += fastrand::Rng::with_seed(position as u64).usize(size / 4..size * 3 / 4);
        }
        self.next_frame = Some(excerpt.origin + start as i64);
        self.pairs.iter_mut().for_each(Pair::judge);
    }

    /// How strongly two channels are related, if they differ and carry the same sound.
    pub fn link(&self, a: usize, b: usize) -> Option<f32> {
        (a != b && !self.pairs.is_empty()).then(|| self.pair(a, b).link)?
    }

    /// Samples by which the sound reaches channel `to` after `from`: zero if no delay stands out.
    pub fn delay(&self, from: usize, to: usize) -> i64 {
        let pair = self.pair(from, to);
        let mut fft = RealFft::new(self.frame_size);
        let (mut spectrum, mut correlation) = (pair.phases.clone(), vec![0.0; fft.size()]);
        spectrum.resize(fft.bins(), Complex32::ZERO);
        let most: f32 = spectrum.iter().map(|sum| 2.0 * sum.norm_sqr().sqrt()).sum();
        fft.inverse(&mut spectrum, &mut correlation);
        let half = self.frame_size as i64 / 2;
        let height = |lag: i64| correlation[lag.rem_euclid(2 * half) as usize].abs();
        let peak = (-half..half).max_by(|&a, &b| height(a).total_cmp(&height(b)));
        let lag = peak
            .filter(|&lag| height(lag) > LEAST_PEAK_SHARE * most)
            .unwrap_or(0);
        if to > from { lag } else { -lag }
    }

    fn pair(&self, a: usize, b: usize) -> &Pair {
        &self.pairs[pair_count(a.max(b)) + a.min(b)]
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
    fn new(size: usize, rate: SampleRate) -> Self {
        Self {
            fft: RealFft::new(size),
            window: (0..size)
                .map(|n| (PI * n as f32 / size as f32).sin().powi(2))
                .collect(),
            bins: (size / 2).min(size * HIGHEST_HZ / rate.hz() as usize),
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
        let sounds = norm > 0.0 && slopes.iter().any(|slope| slope.abs() > SILENCE);
        let scale = if sounds { norm.recip() } else { 0.0 };
        mask.iter_mut().for_each(|m| *m *= scale);

        let mut phases = vec![Complex32::ZERO; self.fft.bins()];
        self.fft.forward(&mut slopes, &mut phases);
        phases.truncate(self.bins);
        let mut magnitudes = vec![0.0; self.bins];
        for (phase, magnitude) in phases.iter_mut().zip(&mut magnitudes) {
            *magnitude = phase.norm_sqr().sqrt();
            *phase /= magnitude.max(SILENCE);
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
    /// The coherence, if it shows a relation.
    link: Option<f32>,
}

impl Pair {
    fn new(bins: usize) -> Self {
        Self {
            phases: vec![Complex32::ZERO; bins],
            magnitudes: vec![[0.0; 2]; bins],
            frames: 0.0,
            chance: 0.0,
            link: None,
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

    /// Sources with few partials show in their loud bins alone. Weak relations show in all bins
    /// together, where the chance agreement of a few held notes counts for little.
    fn judge(&mut self) {
        // Undoes the differencing, down to about 120 Hz.
        let loudness = |side: usize, bin: usize| self.magnitudes[bin][side] / (bin + 8) as f32;
        let [a, b] = [0, 1].map(|side| self.coherence(|bin| loudness(side, bin)));
        let (loud, broad) = (a.max(b), self.coherence(|_| 1.0));
        let related = self.frames >= FEWEST_FRAMES
            && (loud > LEAST_IN_LOUD_BINS + CHANCE_IN_LOUD_BINS / self.frames
                || broad > LEAST_IN_ALL_BINS + CHANCE_IN_ALL_BINS / self.frames);
        self.link = related.then_some(loud.max(broad));
    }

    /// From 0 by chance to 1, as a weighted mean over bins.
    fn coherence(&self, weight: impl Fn(usize) -> f32) -> f32 {
        let (mut sum, mut total) = (0.0, f32::MIN_POSITIVE);
        for (bin, phase) in self.phases.iter().enumerate() {
            sum += weight(bin) * phase.norm_sqr();
            total += weight(bin);
        }
        (sum / total - self.chance) / (self.frames * self.frames - self.chance)
    }
}
