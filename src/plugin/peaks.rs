//! The input's waveform in outline, by position on the timeline.
//!
//! Each bin of each channel is one atomic word, so the audio thread writes and the editor reads
//! without waiting for each other. The store is a ring: a bin is lost when the bin a whole ring
//! away is played. The ring spans 23 minutes of stereo at 48 kHz.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::MAX_CHANNELS;

/// The samples in a bin. Bin `n` starts at position `n * BIN_SAMPLES`.
pub const BIN_SAMPLES: usize = 256;
/// The words in the ring, for all channels together: 2 MB.
const WORDS: usize = 1 << 19;
/// A word holds the lowest sample, the highest sample, and above them the lap of the ring.
const LEVEL_BITS: u32 = 10;
/// The code for silence, and the number of codes on each side of it.
const LEVEL_ZERO: f32 = ((1 << (LEVEL_BITS - 1)) - 1) as f32;
/// Laps count from 1 to this, so that a word of 0 is empty.
const LAPS: i64 = (1 << (u32::BITS - 2 * LEVEL_BITS)) - 1;

/// The lowest and highest sample of a bin, within -1 to 1. It always includes 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Peak {
    /// The lowest sample.
    pub min: f32,
    /// The highest sample.
    pub max: f32,
}

impl Peak {
    /// Plain comparisons skip NaN, and independent lanes let them vectorise.
    fn include(&mut self, samples: &[f32]) {
        let lower = |kept: f32, sample: f32| if sample < kept { sample } else { kept };
        let higher = |kept: f32, sample: f32| if sample > kept { sample } else { kept };
        let (chunks, rest) = samples.as_chunks::<8>();
        let (mut min, mut max) = ([0.0; 8], [0.0; 8]);
        for chunk in chunks {
            min = std::array::from_fn(|lane| lower(min[lane], chunk[lane]));
            max = std::array::from_fn(|lane| higher(max[lane], chunk[lane]));
        }
        self.min = min.iter().chain(rest).copied().fold(self.min, lower);
        self.max = max.iter().chain(rest).copied().fold(self.max, higher);
    }
}

/// The peaks of every channel.
pub struct Peaks {
    words: Box<[AtomicU32]>,
    channels: AtomicUsize,
}

impl Default for Peaks {
    fn default() -> Self {
        Self {
            words: bytemuck::zeroed_slice_box(WORDS),
            channels: AtomicUsize::new(0),
        }
    }
}

impl Peaks {
    /// The peak of one bin, unless it has not been played or is no longer held.
    pub fn get(&self, channel: usize, bin: i64) -> Option<Peak> {
        let (word, lap) = self.locate(channel, bin)?;
        let word = word.load(Relaxed);
        (word >> (2 * LEVEL_BITS) == lap).then(|| Peak {
            min: expand(word),
            max: expand(word >> LEVEL_BITS),
        })
    }

    /// Forgets everything and divides the ring among this many channels.
    pub(super) fn reset(&self, channels: usize) {
        self.words.iter().for_each(|word| word.store(0, Relaxed));
        self.channels.store(channels, Relaxed);
    }

    fn set(&self, channel: usize, bin: i64, peak: Peak) {
        if let Some((word, lap)) = self.locate(channel, bin) {
            let levels = compress(peak.max) << LEVEL_BITS | compress(peak.min);
            word.store(lap << (2 * LEVEL_BITS) | levels, Relaxed);
        }
    }

    fn locate(&self, channel: usize, bin: i64) -> Option<(&AtomicU32, u32)> {
        let channels = self.channels.load(Relaxed);
        (channel < channels).then(|| {
            let bins = WORDS / channels;
            let index = channel * bins + bin.rem_euclid(bins as i64) as usize;
            let lap = bin.div_euclid(bins as i64).rem_euclid(LAPS) + 1;
            (&self.words[index], lap as u32)
        })
    }
}

/// A square-root scale keeps quiet audio visible in few bits.
fn compress(sample: f32) -> u32 {
    let root = sample.abs().min(1.0).sqrt().copysign(sample);
    (root * LEVEL_ZERO + LEVEL_ZERO + 0.5) as u32
}

fn expand(bits: u32) -> f32 {
    let root = (bits % (1 << LEVEL_BITS)) as f32 / LEVEL_ZERO - 1.0;
    root * root.abs()
}

/// Gathers blocks of any length into bins.
#[derive(Default)]
pub(super) struct PeakWriter {
    open: [Peak; MAX_CHANNELS],
    next_position: i64,
}

impl PeakWriter {
    /// Takes a block that starts at `position`, and stores each bin that it completes.
    pub fn write(&mut self, peaks: &Peaks, position: i64, block: &[&mut [f32]]) {
        if position != self.next_position {
            self.open = Default::default();
        }
        for (channel, (samples, open)) in block.iter().zip(&mut self.open).enumerate() {
            let mut bin = position.div_euclid(BIN_SAMPLES as i64);
            let mut missing = BIN_SAMPLES - position.rem_euclid(BIN_SAMPLES as i64) as usize;
            let mut rest = &samples[..];
            while let Some((completion, later)) = rest.split_at_checked(missing) {
                open.include(completion);
                peaks.set(channel, bin, std::mem::take(open));
                (bin, missing, rest) = (bin + 1, BIN_SAMPLES, later);
            }
            open.include(rest);
            self.next_position = position + samples.len() as i64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_hold_the_extremes_at_any_block_size() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut audio: Vec<f32> = (0..4096).map(|_| random.f32() - 0.7).collect();
        audio[300] = f32::NAN;
        for block_size in [1, 7, 256, 1000] {
            let (peaks, mut writer) = (Peaks::default(), PeakWriter::default());
            peaks.reset(1);
            for (index, block) in audio.chunks_mut(block_size).enumerate() {
                writer.write(&peaks, (index * block_size) as i64 - 512, &[block]);
            }
            for (bin, samples) in (-2..).zip(audio.chunks(BIN_SAMPLES)) {
                let peak = peaks.get(0, bin).unwrap();
                let extreme = |pick: fn(f32, f32) -> f32| samples.iter().copied().fold(0.0, pick);
                assert!((peak.min - extreme(f32::min)).abs() < 0.003);
                assert!((peak.max - extreme(f32::max)).abs() < 0.003);
            }
            assert_eq!((peaks.get(0, 14), peaks.get(1, 0)), (None, None));
        }
    }

    #[test]
    fn a_bin_from_another_lap_is_not_shown() {
        let (peaks, lap) = (Peaks::default(), WORDS as i64 / 2);
        peaks.reset(2);
        let (min, max) = (f32::NEG_INFINITY, 100.0);
        peaks.set(1, 5, Peak::default());
        peaks.set(1, 5 + lap, Peak { min, max });
        assert_eq!(peaks.get(1, 5), None);
        let (min, max) = (-1.0, 1.0);
        assert_eq!(peaks.get(1, 5 + lap), Some(Peak { min, max }));
    }
}
