//! Gives a fill from a reference the take's own noise, which the reference cannot supply.
//!
//! That noise is what is left of the take once all that follows the reference is taken out, at
//! the level of its quieter moments.

use std::f32::consts::{SQRT_2, TAU};
use std::ops::Range;

use crate::dsp::fft::{self, Complex32, fast_size};
use crate::dsp::quantile::quantile;
use crate::dsp::stft::Stft;
use crate::dsp::{spans, window};
use crate::inpaint::Excerpt;

const FRAME_MS: f32 = 40.0;
/// In a shorter gap the noise is not missed.
const SHORTEST_GAP_MS: f32 = 30.0;
/// The noise comes in over this long, as the fill carries on that of its sides.
const FADE_MS: f32 = 20.0;
/// The frames nearest to the gaps are used: at most so many, and so many for each source.
const MOST_FRAMES: usize = 128;
const FRAMES_A_SOURCE: usize = 8;
const BAND_BINS: usize = 16;
/// A band of the fill with so many times the power of the noise would gain only half a decibel.
const MASKING: f32 = 8.0;
/// The floor is the power that this share of frames stay below, which for steady noise is this
/// share of its mean.
const QUANTILE: f32 = 0.1;
const QUANTILE_POWER: f32 = 0.65;

/// Adds the noise to `gaps` of one track, which were filled from the tracks `sources`. `start` is
/// the position of the excerpt.
pub fn add(
    excerpt: &mut Excerpt,
    channel: usize,
    gaps: &[Range<usize>],
    sources: &[usize],
    start: i64,
) {
    let (rate, track) = (excerpt.rate, &excerpt.tracks[channel]);
    let is_missed = |gap: &&Range<usize>| {
        let is_resumed = track.filled.iter().any(|filled| filled.end == gap.start);
        is_resumed || gap.len() >= rate.samples(SHORTEST_GAP_MS)
    };
    let gaps: Vec<_> = gaps.iter().filter(is_missed).cloned().collect();
    let Some(first) = gaps.first() else {
        return;
    };
    let size = fast_size(rate.samples(FRAME_MS));
    let stft = &mut Stft::new(window::sine(size));
    let Some(frames) = residue(excerpt, stft, channel, sources, first.start) else {
        return;
    };
    let (frames, track) = (at_floor(frames), &mut excerpt.tracks[channel]);
    let missing = spans::union(track.lost.iter().chain(&track.filled).cloned());
    let (hop, fade) = (size as i64 / 2, rate.samples(FADE_MS));
    for gap in gaps {
        let (mut noise, from) = (vec![0.0; gap.len()], start + gap.start as i64);
        for number in from.div_euclid(hop) - 1..=(from + gap.len() as i64).div_euclid(hop) {
            // Each channel draws the same frame and turns, so the noise keeps its stereo image.
            let mut random = fastrand::Rng::with_seed(number as u64).fork();
            let frame = &frames[(random.f32() * frames.len() as f32) as usize];
            let turn = |bin: &Complex32| bin * Complex32::cis(TAU * random.f32());
            let (mut turned, offset) = (
                Vec::from_iter(frame.iter().map(turn)),
                (number * hop - from) as isize,
            );
            let fill = stft.spectrum(&track.samples, gap.start as isize + offset);
            for (band, fill) in turned.chunks_mut(BAND_BINS).zip(fill.chunks(BAND_BINS)) {
                // The window halved the power, and the inverse transform multiplies by its size.
                let is_masked = fft::energy(fill) > MASKING * fft::energy(band);
                let gain = if is_masked { 0.0 } else { SQRT_2 / size as f32 };
                band.iter_mut().for_each(|bin| *bin *= gain);
            }
            stft.add(&mut turned, &mut noise, offset);
        }
        let whole = &missing[missing.partition_point(|span| span.end <= gap.start)];
        for (index, noise) in gap.zip(noise) {
            track.samples[index] +=
                noise * window::rise((index - whole.start).min(whole.end - 1 - index), fade);
        }
    }
}

/// The spectra of the frames near `near`, less their projection on the sources in each bin.
fn residue(
    excerpt: &Excerpt,
    stft: &mut Stft,
    channel: usize,
    sources: &[usize],
    near: usize,
) -> Option<Vec<Vec<Complex32>>> {
    let tracks = || {
        sources
            .iter()
            .chain([&channel])
            .map(|&index| &excerpt.tracks[index])
    };
    let missing = spans::union(
        tracks()
            .flat_map(|track| track.lost.iter().chain(&track.filled))
            .cloned(),
    );
    let size = stft.size();
    let mut starts: Vec<usize> = (spans::complement(&missing, 0..excerpt.frames()).into_iter())
        .flat_map(|span| (span.start..(span.end + 1).saturating_sub(size)).step_by(size))
        .collect();
    starts.sort_by_key(|start| start.abs_diff(near));
    starts.truncate(MOST_FRAMES);
    if starts.len() < FRAMES_A_SOURCE * (sources.len() + 1) {
        return None;
    }
    let mut spectra: Vec<Vec<_>> = tracks()
        .map(|track| {
            starts
                .iter()
                .map(|&start| stft.spectrum(&track.samples, start as isize))
                .collect()
        })
        .collect();
    let mut rest = &mut spectra[..];
    while let [source, later @ ..] = rest {
        for target in later.iter_mut() {
            let mut sums = vec![(Complex32::ZERO, f32::MIN_POSITIVE); source[0].len()];
            for (source, target) in source.iter().zip(&*target) {
                for ((sum, source), target) in sums.iter_mut().zip(source).zip(target) {
                    *sum = (sum.0 + target * source.conj(), sum.1 + source.norm_sqr());
                }
            }
            for (source, target) in source.iter().zip(target) {
                for ((sum, source), target) in sums.iter().zip(source).zip(target) {
                    *target -= sum.0 / sum.1 * source;
                }
            }
        }
        rest = later;
    }
    spectra.pop()
}

/// Scales each band of each frame to the floor.
fn at_floor(mut frames: Vec<Vec<Complex32>>) -> Vec<Vec<Complex32>> {
    let bins = frames[0].len();
    for start in (0..bins).step_by(BAND_BINS) {
        let band = start..bins.min(start + BAND_BINS);
        let powers: Vec<f32> = frames
            .iter()
            .map(|frame| fft::energy(&frame[band.clone()]))
            .collect();
        let floor = quantile(powers.clone(), QUANTILE) / QUANTILE_POWER;
        for (frame, power) in frames.iter_mut().zip(powers) {
            let gain = (floor / (power + f32::MIN_POSITIVE)).sqrt();
            frame[band.clone()]
                .iter_mut()
                .for_each(|bin| *bin *= if gain.is_finite() { gain } else { 0.0 });
        }
    }
    frames
}
