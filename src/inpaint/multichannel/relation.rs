//! Finds out which channels carry the same sound, from their recorded samples alone.
//!
//! The measure is the coherence of phases: how steady the phase between two channels is from frame
//! to frame, averaged over frequency. Gain, polarity, filtering and short delays do not change it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::dsp::delay::Delay;
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::stft::Stft;
use crate::dsp::{dot, energy, peak, spans, vectorised, window};
use crate::inpaint::excerpt::Excerpt;
use crate::inpaint::mask::Mask;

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

/// Many channels share this many frames before the first gap between them, but each has the next.
const PAST_FRAMES_OF_ALL: usize = 1024;
const LEAST_PAST_FRAMES: usize = 24;
/// Frames that are held at once.
const BATCH_FRAMES: usize = 16;

/// The evidence so far for each pair of channels of which one has had a gap.
#[derive(Default)]
pub struct Relations {
    /// By the higher channel and the lower.
    pairs: BTreeMap<(usize, usize), Pair>,
    frame_size: usize,
}

impl Relations {
    /// Takes in the frames of `excerpt` that are new to the pairs of each `needy` channel.
    pub fn observe(&mut self, excerpt: &Excerpt, masks: &[Mask], needy: &[usize]) {
        let size = fast_size(excerpt.rate.samples(FRAME_MS));
        let bins = (size / 2).min(size * HIGHEST_HZ / excerpt.rate.hz() as usize);
        let number = |at: usize| (excerpt.origin + at as i64).div_euclid(size as i64 / 2);
        // At even steps, unrelated tones can meet in the same phase every time.
        let start = |number: i64| {
            let jitter = fastrand::Rng::with_seed(number as u64)
                .fork()
                .usize(..size / 2);
            (number * size as i64 / 2 - excerpt.origin) as usize + jitter
        };
        let gap = needy
            .iter()
            .map(|&channel| masks[channel].wanted[0].start)
            .min();
        let past = LEAST_PAST_FRAMES.max(PAST_FRAMES_OF_ALL / masks.len()) as i64;
        let first = (number(0) + 1).max(number(gap.unwrap_or(0)) - past);
        let end = number(excerpt.frames()) - 2;
        self.frame_size = size;
        for &channel in needy {
            for other in (0..masks.len()).filter(|&other| other != channel) {
                self.pairs
                    .entry(key(channel, other))
                    .or_insert_with(|| Pair::new(bins));
            }
        }
        let mut pairs: Vec<_> = (self.pairs.iter_mut())
            .filter(|((a, b), pair)| {
                pair.next_frame < end && (needy.contains(a) || needy.contains(b))
            })
            .collect();
        let Some(unseen) = pairs.iter().map(|(_, pair)| pair.next_frame).min() else {
            return;
        };
        let mut stft = Stft::new(window::hann(size));
        for from in (unseen.max(first)..end).step_by(BATCH_FRAMES) {
            let batch = from..end.min(from + BATCH_FRAMES as i64);
            let frames: Vec<Vec<_>> = (excerpt.tracks.iter().zip(masks))
                .map(|(track, mask)| {
                    let frame = |number| {
                        Phases::new(
                            &mut stft,
                            &track.samples,
                            &mask.reliable,
                            start(number),
                            bins,
                        )
                    };
                    batch.clone().map(frame).collect()
                })
                .collect();
            for ((high, low), pair) in &mut pairs {
                let seen = (pair.next_frame.max(from) - from) as usize;
                for frames in frames[*high].iter().zip(&frames[*low]).skip(seen) {
                    if let (Some(a), Some(b)) = frames {
                        vectorised(
                            #[inline(always)]
                            || pair.add(a, b),
                        );
                    }
                }
            }
        }
        for (_, pair) in pairs {
            pair.next_frame = end;
            vectorised(
                #[inline(always)]
                || pair.judge(),
            );
        }
    }

    /// How strongly two channels are related, if they have been seen to carry the same sound.
    pub fn link(&self, a: usize, b: usize) -> Option<f32> {
        self.pairs.get(&key(a, b))?.link
    }

    /// Samples by which the sound reaches channel `to` after the linked channel `from`: zero if
    /// no delay stands out.
    pub fn delay(&self, from: usize, to: usize) -> i64 {
        let pair = &self.pairs[&key(from, to)];
        let (mut fft, half) = (RealFft::new(self.frame_size), self.frame_size as i64 / 2);
        let Delay { lag, heights } = Delay::find(&mut fft, 0, &pair.phases, -half..=half - 1);
        let lag = if heights[1] > LEAST_PEAK_SHARE {
            lag
        } else {
            0
        };
        if to > from { lag } else { -lag }
    }
}

fn key(a: usize, b: usize) -> (usize, usize) {
    (a.max(b), a.min(b))
}

/// One channel's share of a frame.
struct Phases {
    /// Each bin scaled to a magnitude of one.
    phases: Vec<Complex32>,
    magnitudes: Vec<f32>,
    /// The window where samples were recorded and zero elsewhere, with a norm of one.
    mask: Vec<f32>,
}

impl Phases {
    /// The first `bins` of the frame from `start`, unless it is silent or lost.
    fn new(
        stft: &mut Stft,
        samples: &[f32],
        reliable: &[Range<usize>],
        start: usize,
        bins: usize,
    ) -> Option<Self> {
        let (size, step) = (stft.size(), stft.size() / MASK_POINTS);
        let (mut slopes, mut mask) = (vec![0.0; size], vec![0.0; size.div_ceil(step)]);
        // Differences are nearly white, so the edges of gaps smear less of the bass over the rest.
        for span in spans::within(reliable, start..start + size) {
            let (first, run) = (span.start - start, &samples[span]);
            for ((slope, next), sample) in slopes[first..].iter_mut().zip(&run[1..]).zip(run) {
                *slope = next - sample;
            }
            for point in first.div_ceil(step)..(first + run.len() - 1).div_ceil(step) {
                mask[point] = stft.window[point * step];
            }
        }
        let norm = energy(&mask).sqrt();
        if norm == 0.0 || peak(&slopes) <= SILENCE {
            return None;
        }
        mask.iter_mut().for_each(|weight| *weight /= norm);
        let mut phases = stft.spectrum(&slopes, 0);
        phases.truncate(bins);
        let magnitudes: Vec<f32> = phases.iter().map(|bin| bin.norm_sqr().sqrt()).collect();
        for (phase, magnitude) in phases.iter_mut().zip(&magnitudes) {
            *phase /= magnitude.max(SILENCE);
        }
        Some(Self {
            phases,
            magnitudes,
            mask,
        })
    }
}

/// Sums over the frames that two channels share, each weighted by how far their masks agree.
struct Pair {
    /// The number of the first frame that it has not seen, on the timeline of [`Excerpt::origin`].
    next_frame: i64,
    phases: Vec<Complex32>,
    magnitudes: [Vec<f32>; 2],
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
            magnitudes: [vec![0.0; bins], vec![0.0; bins]],
            next_frame: i64::MIN,
            frames: 0.0,
            chance: 0.0,
            link: None,
        }
    }

    #[inline(always)]
    fn add(&mut self, a: &Phases, b: &Phases) {
        let shared = dot(&a.mask, &b.mask);
        // Only new evidence displaces old, so a relation outlasts a loss of any length.
        let kept = 1.0 - shared * shared / REMEMBERED_FRAMES;
        for (sum, (a, b)) in self.phases.iter_mut().zip(a.phases.iter().zip(&b.phases)) {
            *sum = *sum * kept + a * b.conj() * shared;
        }
        for (sums, side) in self.magnitudes.iter_mut().zip([a, b]) {
            for (sum, magnitude) in sums.iter_mut().zip(&side.magnitudes) {
                *sum = *sum * kept + magnitude * shared;
            }
        }
        self.frames = self.frames * kept + shared * shared;
        self.chance = self.chance * kept * kept + shared * shared;
    }

    /// Sources with few partials show in their loud bins alone. Weak relations show in all bins
    /// together, where the chance agreement of a few held notes counts for little.
    #[inline(always)]
    fn judge(&mut self) {
        let powers: Vec<f32> = self.phases.iter().map(Complex32::norm_sqr).collect();
        let ones = vec![1.0; powers.len()];
        // From 0 by chance to 1, as a weighted mean over bins.
        let coherence = |weights: &[f32]| {
            let mean = dot(weights, &powers) / (dot(weights, &ones) + f32::MIN_POSITIVE);
            (mean - self.chance) / (self.frames * self.frames - self.chance)
        };
        // Undoes the differencing, down to about 120 Hz.
        let loudness = |(bin, magnitude): (usize, &f32)| magnitude / (bin as i32 + 8) as f32;
        let [a, b] = (self.magnitudes.each_ref())
            .map(|side| coherence(&side.iter().enumerate().map(loudness).collect::<Vec<_>>()));
        let (loud, broad) = (a.max(b), coherence(&ones));
        let related = self.frames >= FEWEST_FRAMES
            && (loud > LEAST_IN_LOUD_BINS + CHANCE_IN_LOUD_BINS / self.frames
                || broad > LEAST_IN_ALL_BINS + CHANCE_IN_ALL_BINS / self.frames);
        self.link = related.then_some(loud.max(broad));
    }
}
