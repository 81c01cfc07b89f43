//! Measures the delay between two sketches, one block at a time.

use std::ops::Range;

use super::line::Line;
use super::sketch::{Sketch, TICKS_A_SECOND};
use crate::dsp::delay::{Delay, vertex};
use crate::dsp::fft::{Complex32, RealFft};
use crate::dsp::resample::Sinc;
use crate::dsp::stft::Stft;
use crate::dsp::window;

/// Ticks in a block: half a second. Blocks overlap by half.
pub const BLOCK: usize = 2048;
pub const HOP: usize = BLOCK / 2;
/// Above hum and rumble, and below what the sketch lets alias.
const BAND_HZ: Range<f64> = 100.0..1600.0;
/// Ticks of the reference that one search covers: 1.8 s to each side.
const SEARCH: usize = 16_384;
const CROSSINGS: usize = 16;

/// Where a block of the take was found in the reference.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hit {
    pub block: usize,
    /// Ticks by which the reference is later, at the block's centre.
    pub lag: f64,
    /// The share of the phases that agree: 1 for a copy, and about 0.04 by chance.
    pub height: f32,
}

impl Hit {
    /// The tick of the take at its centre.
    pub fn at(&self) -> f64 {
        centre(self.block)
    }

    /// The line through it, without drift.
    pub fn line(&self) -> Line {
        Line::level(self.at(), self.lag)
    }
}

pub fn centre(block: usize) -> f64 {
    (block * HOP + BLOCK / 2) as f64
}

/// The bins of a transform of `size` ticks that are compared.
pub fn band(size: usize) -> Range<usize> {
    let bin = |hz: f64| (hz / TICKS_A_SECOND * size as f64) as usize;
    bin(BAND_HZ.start)..bin(BAND_HZ.end)
}

pub struct Comparer<'a> {
    pub take: &'a Sketch,
    pub reference: &'a Sketch,
    sinc: &'static Sinc,
    stft: Stft,
    fft: RealFft,
    wide: RealFft,
}

impl<'a> Comparer<'a> {
    pub fn new(take: &'a Sketch, reference: &'a Sketch) -> Self {
        static SINC: std::sync::LazyLock<Sinc> =
            std::sync::LazyLock::new(|| Sinc::new(1.0, CROSSINGS));
        Self {
            take,
            reference,
            sinc: &SINC,
            stft: Stft::new(window::hann(BLOCK)),
            fft: RealFft::new(BLOCK),
            wide: RealFft::new(SEARCH),
        }
    }

    /// How many blocks the take has.
    pub fn blocks(&self) -> usize {
        (self.take.len() / HOP).saturating_sub(1)
    }

    /// The phase of the reference along `line` against the take's, in each bin of the [`band`].
    /// `None` if either is silent.
    pub fn phases(&mut self, block: usize, line: Line) -> Option<Vec<Complex32>> {
        let own = self.take.read((block * HOP) as i64, BLOCK)?;
        let first = line.follow((block * HOP) as f64);
        let start = first as i64 - 2 * CROSSINGS as i64;
        let other = self.reference.read(start, BLOCK + 4 * CROSSINGS)?;
        let other = self
            .sinc
            .resample(&other, first - start as f64, 1.0 + line.drift, BLOCK);
        let [own, other] = [own, other].map(|ticks| self.stft.spectrum(&ticks, 0));
        Some(phases(&own, &other))
    }

    /// The best match within `tolerance` ticks of `line`. `None` if either side is silent.
    pub fn measure(&mut self, block: usize, line: Line, tolerance: f64) -> Option<Hit> {
        let phases = self.phases(block, line)?;
        let reach = tolerance.round() as i64;
        let Delay { lag, heights } =
            Delay::find(&mut self.fft, band(BLOCK).start, &phases, -reach..=reach);
        let is_peak = heights[1] >= heights[0].max(heights[2]);
        Some(Hit {
            block,
            lag: line.lag_at(centre(block)) + lag as f64 + vertex(heights),
            height: if is_peak { heights[1] } else { 0.0 },
        })
    }

    /// The best match within seconds of `lag`.
    pub fn search(&mut self, block: usize, lag: f64) -> Option<Hit> {
        let (start, reach) = ((block * HOP) as i64, (SEARCH - BLOCK) / 2);
        let nearest = lag as i64 - reach as i64;
        let mut own = self.take.read(start, BLOCK)?;
        let other = self.reference.read(start + nearest, SEARCH)?;
        (own.iter_mut().zip(&self.stft.window)).for_each(|(tick, weight)| *tick *= weight);
        own.resize(SEARCH, 0.0);
        let [own, other] = [own, other].map(|mut ticks| {
            let mut spectrum = vec![Complex32::ZERO; self.wide.bins()];
            self.wide.forward(&mut ticks, &mut spectrum);
            spectrum
        });
        let (phases, lags) = (phases(&own, &other), 0..=2 * reach as i64);
        let found = Delay::find(&mut self.wide, band(SEARCH).start, &phases, lags);
        self.measure(block, Line::level(0.0, (nearest + found.lag) as f64), 2.0)
    }
}

fn phases(own: &[Complex32], other: &[Complex32]) -> Vec<Complex32> {
    let band = band(2 * (own.len() - 1));
    let phase = |(own, other): (&Complex32, &Complex32)| {
        let product = other * own.conj();
        product / (product.norm_sqr() + f32::MIN_POSITIVE).sqrt()
    };
    own[band.clone()]
        .iter()
        .zip(&other[band])
        .map(phase)
        .collect()
}
