//! A recording in 16 MB an hour: mono, up to 1.6 kHz, with each frame at full scale.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use crate::dsp::resample::Sinc;
use crate::dsp::{SampleRate, energy, spans};
use crate::stream::{Position, Recording};

/// The samples of a sketch are called ticks.
pub const TICKS_A_SECOND: f64 = 4000.0;
/// Ticks that share a level: 10 ms.
pub const FRAME: usize = 40;
/// Frames that are made at once.
const CHUNK_FRAMES: usize = 100;
/// A tick as loud as its frame. One that holds all of the frame's energy still fits in a byte.
const UNIT: f32 = 20.0;
const CUTOFF_HZ: f64 = 1700.0;
const CROSSINGS: usize = 6;
/// Beyond this a sample is damage, even in a float file on the scale of 16-bit integers.
const LOUDEST: f32 = 1e5;
/// A frame below -160 dBFS is silence.
const SILENCE: f32 = 1e-8;

/// The differences between ticks, which are nearly white and have no offset.
pub struct Sketch {
    ticks: Vec<i8>,
    /// The RMS level of each frame.
    pub levels: Vec<f32>,
}

/// How many samples a tick lasts.
pub fn tick_samples(rate: SampleRate) -> f64 {
    f64::from(rate.hz()) / TICKS_A_SECOND
}

/// The sum of the channels. Their weights differ, so that opposite polarities do not cancel.
pub fn mix<'a>(channels: impl IntoIterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    let mut sum = Vec::new();
    for (samples, weight) in channels.into_iter().zip([1.0, 0.75].into_iter().cycle()) {
        sum.resize(samples.len(), 0.0);
        for (sum, &sample) in sum.iter_mut().zip(samples) {
            *sum += if sample.abs() < LOUDEST {
                weight * sample
            } else {
                0.0
            };
        }
    }
    sum
}

/// Makes sketches of audio at one rate.
pub struct Sketcher {
    sinc: Sinc,
    step: f64,
}

impl Sketcher {
    pub fn new(rate: SampleRate) -> Self {
        Self {
            sinc: Sinc::new(2.0 * CUTOFF_HZ / f64::from(rate.hz()), CROSSINGS),
            step: tick_samples(rate),
        }
    }

    /// A whole recording, on all cores.
    pub fn whole(&self, audio: &dyn Recording) -> io::Result<Sketch> {
        let span = Position(0)..audio.end();
        let mut sketch = self.blank(&span);
        (sketch.ticks.par_chunks_mut(CHUNK_FRAMES * FRAME))
            .zip(sketch.levels.par_chunks_mut(CHUNK_FRAMES))
            .enumerate()
            .try_for_each(|(chunk, (ticks, levels))| {
                self.draw(audio, &span, chunk * CHUNK_FRAMES * FRAME, ticks, levels)
            })?;
        Ok(sketch)
    }

    /// A few seconds, on this thread. The first tick is at the start of `span`.
    pub fn part(&self, audio: &dyn Recording, span: &Range<Position>) -> io::Result<Sketch> {
        let mut sketch = self.blank(span);
        self.draw(audio, span, 0, &mut sketch.ticks, &mut sketch.levels)?;
        Ok(sketch)
    }

    fn blank(&self, span: &Range<Position>) -> Sketch {
        let frames = ((span.end - span.start) as f64 / self.step) as usize / FRAME;
        Sketch {
            ticks: vec![0; frames * FRAME],
            levels: vec![0.0; frames],
        }
    }

    fn draw(
        &self,
        audio: &dyn Recording,
        span: &Range<Position>,
        first_tick: usize,
        ticks: &mut [i8],
        levels: &mut [f32],
    ) -> io::Result<()> {
        let first = (first_tick as f64 - 1.0) * self.step;
        let last = first + ticks.len() as f64 * self.step;
        let reach = self.sinc.reach as i64 + 1;
        let needed = span.start + (first as i64 - reach)..span.start + (last as i64 + reach);
        let Some(needed) = spans::overlap(&needed, span) else {
            return Ok(());
        };
        let first = first - (needed.start - span.start) as f64;
        let mono = mix(&audio.read(needed)?);
        let low = self.sinc.resample(&mono, first, self.step, ticks.len() + 1);
        let slopes: Vec<f32> = low.array_windows().map(|[a, b]| b - a).collect();
        for ((slopes, ticks), level) in slopes
            .chunks(FRAME)
            .zip(ticks.chunks_mut(FRAME))
            .zip(levels)
        {
            let rms = (energy(slopes) / FRAME as f32).sqrt();
            if rms > SILENCE {
                *level = rms;
                for (tick, slope) in ticks.iter_mut().zip(slopes) {
                    *tick = (slope * (UNIT / rms) + 0.5_f32.copysign(*slope)) as i8;
                }
            }
        }
        Ok(())
    }
}

impl Sketch {
    /// Its length in ticks.
    pub fn len(&self) -> usize {
        self.ticks.len()
    }

    /// So many ticks from `start` on, with silence beyond the ends. `None` if all are silent.
    pub fn read(&self, start: i64, len: usize) -> Option<Vec<f32>> {
        let inside = spans::overlap(&(start..start + len as i64), &(0..self.len() as i64))?;
        let inside = inside.start as usize..inside.end as usize;
        let (mut values, mut sounds) = (vec![0.0; len], false);
        for frame in inside.start / FRAME..inside.end.div_ceil(FRAME) {
            let part = inside.start.max(frame * FRAME)..inside.end.min((frame + 1) * FRAME);
            let values = &mut values[(part.start as i64 - start) as usize..];
            let scale = self.levels[frame] / UNIT;
            sounds |= scale > 0.0;
            for (value, &tick) in values.iter_mut().zip(&self.ticks[part]) {
                *value = scale * f32::from(tick);
            }
        }
        sounds.then_some(values)
    }

    /// The RMS level of the frames that are not silent.
    pub fn level(&self) -> f64 {
        let sounding = self.levels.iter().filter(|&&level| level > 0.0);
        let power: f64 = sounding
            .clone()
            .map(|&level| f64::from(level).powi(2))
            .sum();
        (power / sounding.count().max(1) as f64).sqrt()
    }
}
