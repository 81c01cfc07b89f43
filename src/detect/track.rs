//! Measures one channel, block by block, and keeps its recent past.
//!
//! A block lasts about a millisecond, and the detector counts its durations in blocks.

use std::ops::Range;

use super::predictor::{FLOOR, Predictor};
use super::statistics::{changes, last, mean, part, peak, square, sum};
use crate::dsp::SampleRate;

/// How many blocks can be read back. A track starts with so many silent ones.
pub const KEPT: usize = 1800;
/// So many more are held before the oldest are dropped.
const SPARE: usize = 1500;
/// A block is a multiple of so many samples, which are measured side by side.
pub const LANES: usize = 8;
/// Enough for the spectral envelope, which is all that the scan needs.
pub const ORDER: usize = 16;
/// The predictor is renewed so often, from so many blocks: speech stays the same about as long.
const LEARN_BLOCKS: usize = 12;
/// The programme's level is taken over so many blocks, and falls by 1 dB a second.
const PROGRAMME_BLOCKS: usize = 100;
const PROGRAMME_MEMORY: f32 = 0.977;
/// Outside this range a square would be denormal or could overflow.
const MAGNITUDES: Range<f32> = 1e-15..1e12;
const SIGN: u32 = 1 << 31;

/// Powers in one block.
#[derive(Clone, Copy, Default)]
pub struct Level {
    /// Of the samples.
    pub power: f32,
    /// Of the band around 1 kHz, which neither rumble nor hiss fills in a gap.
    pub mid: f32,
    /// Of the differences between samples.
    pub slope: f32,
    /// Of the prediction error.
    pub error: f32,
    /// Of the two-sided error, which trails by [`ORDER`] samples, and of its largest value.
    pub two_sided: f32,
    pub two_sided_peak: f32,
}

/// Whether a sample lies in a detection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Free,
    /// In one whose edges are estimates.
    Rough,
    Exact,
}

pub struct Track {
    /// The samples in a block.
    pub block: usize,
    /// The position of the oldest sample that is held.
    first: usize,
    samples: Vec<f32>,
    /// As long as `samples` ever gets.
    claimed: Vec<Claim>,
    /// The sign bits of the samples, the earliest lowest.
    signs: Vec<u8>,
    levels: Vec<Level>,
    /// The power of the loudest recent frame, which is slowly forgotten.
    pub programme: f32,
    /// The model of the audio before the newest block.
    pub predictor: Predictor,
    backward: Predictor,
    /// By how much the two together magnify white noise.
    noise_gain: f32,
    /// The prediction errors in the newest block and the [`ORDER`] samples before it.
    residual: Vec<f32>,
    /// Those errors filtered again, backwards. That lifts wrong samples and joins out of them by
    /// some 5 dB, and lowers a sound's own pulses by as much.
    pub two_sided: Vec<f32>,
}

impl Track {
    pub fn new(rate: SampleRate) -> Self {
        let block = LANES * rate.samples(1.0 / LANES as f32);
        Self {
            block,
            first: 0,
            samples: vec![0.0; KEPT * block],
            claimed: vec![Claim::Free; (KEPT + SPARE) * block],
            signs: vec![0; KEPT * block / LANES],
            levels: vec![Level::default(); KEPT],
            programme: 0.0,
            predictor: Predictor::learn(&[], 0),
            backward: Predictor::learn(&[], 0),
            noise_gain: 1.0,
            residual: vec![0.0; ORDER + block],
            two_sided: vec![0.0; block],
        }
    }

    /// Adds a block. What is not finite is held as zero.
    #[inline(always)]
    pub fn push(&mut self, input: &[f32]) {
        let block = self.block;
        if self.levels.len() == KEPT + SPARE {
            self.first += SPARE * block;
            self.samples.drain(..SPARE * block);
            self.claimed.copy_within(SPARE * block.., 0);
            self.claimed[KEPT * block..].fill(Claim::Free);
            self.signs.drain(..SPARE * block / LANES);
            self.levels.drain(..SPARE);
        }
        if self.levels.len().is_multiple_of(PROGRAMME_BLOCKS) {
            let power = average(self.newest(PROGRAMME_BLOCKS), |level| level.power);
            self.programme = power.max(PROGRAMME_MEMORY * self.programme + f32::MIN_POSITIVE);
        }
        if self.is_predictor_stale() {
            let recent = last(&self.samples, (LEARN_BLOCKS * block).max(20 * ORDER));
            let predictor = Predictor::learn(&[recent], ORDER);
            if predictor.order() > 0 {
                self.noise_gain = 4.0 * square(predictor.gain());
                (self.backward, self.predictor) = (predictor.reversed(), predictor);
            }
        }
        for group in input.as_chunks::<LANES>().0 {
            let (mut tamed, mut signs) = ([0.0; LANES], 0);
            for lane in 0..LANES {
                let (sign, size) = (group[lane].to_bits() & SIGN, group[lane].to_bits() & !SIGN);
                let counts = (MAGNITUDES.start.to_bits()..f32::INFINITY.to_bits()).contains(&size);
                let bits = sign | size.min(MAGNITUDES.end.to_bits());
                tamed[lane] = f32::from_bits(if counts { bits } else { 0 });
                signs |= sign >> (31 - lane);
            }
            self.samples.extend(tamed);
            self.signs.push(signs as u8);
        }
        self.predictor.filter(&self.samples, &mut self.residual);
        self.backward.filter(
            &self.residual[..block + self.backward.order()],
            &mut self.two_sided,
        );
        self.levels.push(self.measure());
    }

    /// The level of the newest block.
    #[inline(always)]
    fn measure(&self) -> Level {
        let (block, quarter) = (self.block, self.block / 4);
        let mut coarse = [0.0; 5];
        for (value, samples) in coarse
            .iter_mut()
            .zip(last(&self.samples, 5 * quarter).chunks_exact(quarter))
        {
            *value = sum(samples.as_chunks().0.iter().map(|[a, b]| a + b));
        }
        let around = last(&self.samples, block + 1);
        let signals = [&around[1..], around, self.residual(), &self.two_sided];
        let [samples, earlier, errors, two_sided] =
            signals.map(|signal| &signal.as_chunks::<LANES>().0[..block / LANES]);
        let (mut sums, mut peaks) = ([[0.0; LANES]; 4], [0_u32; LANES]);
        for group in 0..block / LANES {
            for lane in 0..LANES {
                sums[0][lane] += square(samples[group][lane]);
                sums[1][lane] += square(samples[group][lane] - earlier[group][lane]);
                sums[2][lane] += square(errors[group][lane]);
                sums[3][lane] += square(two_sided[group][lane]);
                peaks[lane] = peaks[lane].max(square(two_sided[group][lane]).to_bits());
            }
        }
        let [power, slope, error, two_sided] = sums.map(|lanes| sum(lanes) / block as f32);
        Level {
            power,
            // A little of the slope keeps it from falling in sounds that are all treble.
            mid: mean(changes(&coarse, 1)) / square(quarter as f32) + 0.02 * slope,
            slope,
            error,
            two_sided: two_sided + FLOOR * self.noise_gain * power,
            two_sided_peak: peak(peaks.map(f32::from_bits)),
        }
    }

    /// While the errors keep their level, the predictor is renewed only now and then.
    #[inline(always)]
    fn is_predictor_stale(&self) -> bool {
        const STEADY: Range<f32> = 0.65..1.45;
        let blocks = self.now() / self.block;
        blocks.is_multiple_of(LEARN_BLOCKS) && {
            let (earlier, later) = self.newest(2 * LEARN_BLOCKS).split_at(LEARN_BLOCKS);
            let change =
                average(later, |level| level.error) / average(earlier, |level| level.error);
            !STEADY.contains(&change) || blocks.is_multiple_of(6 * LEARN_BLOCKS)
        }
    }

    /// The prediction errors in the newest block.
    #[inline(always)]
    pub fn residual(&self) -> &[f32] {
        &self.residual[ORDER..]
    }

    /// The position after the newest sample.
    pub fn now(&self) -> usize {
        self.first + self.samples.len()
    }

    fn held(&self, range: Range<usize>) -> Range<usize> {
        let end = range.end.clamp(self.first, self.now()) - self.first;
        range.start.saturating_sub(self.first).min(end)..end
    }

    pub fn sample(&self, position: usize) -> f32 {
        self.samples[position - self.first]
    }

    /// As much of `range` as is held.
    pub fn samples(&self, range: Range<usize>) -> &[f32] {
        &self.samples[self.held(range)]
    }

    /// The sign bits from `position` on, which is a multiple of [`LANES`].
    pub fn signs(&self, position: usize) -> &[u8] {
        &self.signs[(position - self.first) / LANES..]
    }

    /// The blocks that lie wholly in `range`.
    pub fn levels(&self, range: Range<usize>) -> &[Level] {
        let range = self.held(range);
        let blocks = range.start.div_ceil(self.block)..range.end / self.block;
        part(&self.levels, blocks)
    }

    /// The `count` whole blocks before `position`.
    pub fn levels_before(&self, position: usize, count: usize) -> &[Level] {
        last(self.levels(0..position), count)
    }

    /// The `count` whole blocks after `position`, or as many as have arrived.
    pub fn levels_after(&self, position: usize, count: usize) -> &[Level] {
        part(self.levels(position..usize::MAX), 0..count)
    }

    /// The `count` newest blocks.
    #[inline(always)]
    pub fn newest(&self, count: usize) -> &[Level] {
        last(&self.levels, count)
    }

    /// The largest squared two-sided error within half a block of `position`.
    pub fn peak_near(&self, position: usize) -> f32 {
        let near = self.levels_after(position + ORDER - 3 * self.block / 2 + 1, 2);
        peak(near.iter().map(|level| level.two_sided_peak))
    }

    /// Whether each held sample of `range` lies in a detection.
    pub fn claimed(&self, range: Range<usize>) -> &[Claim] {
        &self.claimed[self.held(range)]
    }

    pub fn claim(&mut self, range: Range<usize>, claim: Claim) {
        let range = self.held(range);
        for sample in self.claimed[range]
            .iter_mut()
            .filter(|sample| **sample == Claim::Free)
        {
            *sample = claim;
        }
    }
}

/// The mean of one measure over `levels`; NaN if there are none.
#[inline(always)]
pub fn average(levels: &[Level], measure: impl Fn(&Level) -> f32) -> f32 {
    mean(levels.iter().map(measure))
}
