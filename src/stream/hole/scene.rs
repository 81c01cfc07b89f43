//! A hole and the audio around it.

use std::io;
use std::ops::Range;

use super::archive::Archive;
use crate::dsp::{energy, spans};
use crate::stream::{Position, Recording};

/// The holes that can get more than room tone. A little is allowed for their edges.
pub const LENGTHS_MS: Range<f32> = 240.0..12_000.0;
/// How much audio is read on each side.
pub const SCENE_MS: f32 = 8_000.0;
/// A block in which digital silence lasts this long is no sample of the sound.
const SILENCE_MS: f32 = 4.0;
/// How much audio tells the level at an edge.
const EDGE_MS: f32 = 50.0;
/// A channel with less than this share of the others' power is unused: -45 dB.
const UNUSED_SHARE: f32 = 3e-5;

pub struct Scene<'a> {
    pub archive: &'a Archive,
    pub audio: &'a dyn Recording,
    pub hole: Range<Position>,
    /// The channels that have the hole.
    pub channels: Vec<usize>,
    /// The samples of all channels in `span`, with silence for damage.
    pub around: Vec<Vec<f32>>,
    pub span: Range<Position>,
}

/// Intact audio beside the hole.
#[derive(Clone)]
pub struct Block {
    /// In [`Scene::around`].
    pub start: usize,
    /// The mean square of the hole's channels.
    pub power: f32,
}

impl<'a> Scene<'a> {
    pub fn read(
        archive: &'a Archive,
        audio: &'a dyn Recording,
        hole: Range<Position>,
        channels: Vec<usize>,
    ) -> io::Result<Self> {
        let [side, longest] = [SCENE_MS, LENGTHS_MS.end].map(|ms| archive.rate.samples(ms) as i64);
        let end = if hole.end - hole.start > longest {
            hole.start
        } else {
            hole.end + side
        };
        let span = hole.start - side..end.min(archive.end()).max(hole.start);
        let around = archive.read(audio, span.clone())?;
        Ok(Self {
            archive,
            audio,
            hole,
            channels,
            around,
            span,
        })
    }

    pub fn samples(&self, ms: f32) -> i64 {
        self.archive.rate.samples(ms) as i64
    }

    /// Whether no channel has sound in the middle of the hole, as far as it can be seen.
    pub fn is_all_lost(&self) -> bool {
        let Some(seen) = spans::overlap(&self.hole, &self.span) else {
            return false;
        };
        let quarter = (seen.end - seen.start) / 4;
        let middle = self
            .span
            .start
            .indices(&(seen.start + quarter..seen.end - quarter));
        let power = |samples: &[f32]| energy(samples) / samples.len() as f32;
        let loudest = (self.channels.iter())
            .map(|&channel| power(&self.around[channel]))
            .fold(0.0, f32::max);
        (self.around.iter())
            .all(|samples| power(&samples[middle.clone()]) <= UNUSED_SHARE * loudest)
    }

    /// The mean square of the audio at the louder edge of the hole.
    pub fn edge_power(&self) -> f32 {
        let (hole, len) = (&self.hole, self.samples(EDGE_MS));
        let power = |edge| {
            let span = self.span.start.indices(&spans::overlap(&edge, &self.span)?);
            let energies =
                (self.channels.iter()).map(|&channel| energy(&self.around[channel][span.clone()]));
            Some(energies.sum::<f32>() / (span.len() * self.channels.len()) as f32)
        };
        let edges = [hole.start - len..hole.start, hole.end..hole.end + len];
        edges.into_iter().filter_map(power).fold(0.0, f32::max)
    }

    /// The intact blocks of `len` samples, one every `step`, before and after the hole, nearest first.
    pub fn blocks(&self, len: usize, step: usize, reach_ms: f32) -> [Vec<Block>; 2] {
        let distances = (0..self.samples(reach_ms) - len as i64).step_by(step);
        let before = distances
            .clone()
            .map(|distance| self.hole.start - distance - len as i64);
        let after = distances.map(|distance| self.hole.end + distance);
        [
            before.filter_map(|start| self.block(start, len)).collect(),
            after.filter_map(|start| self.block(start, len)).collect(),
        ]
    }

    fn block(&self, start: Position, len: usize) -> Option<Block> {
        let span = start..start + len as i64;
        let is_damaged =
            |&channel: &usize| self.archive.damage(channel, span.clone()).next().is_some();
        if span.start < self.span.start
            || span.end > self.span.end
            || self.channels.iter().any(is_damaged)
        {
            return None;
        }
        let span = self.span.start.indices(&span);
        let channels =
            || (self.channels.iter()).map(|&channel| &self.around[channel][span.clone()]);
        let pause = (self.samples(SILENCE_MS) as usize).min(len);
        let sounds = |samples: &[f32]| {
            let mut parts = samples.chunks_exact(pause).chain([&samples[len - pause..]]);
            parts.all(|part| part.iter().any(|&sample| sample != part[0]))
        };
        let power = channels().map(energy).sum::<f32>() / (len * self.channels.len()) as f32;
        (power > 0.0 && channels().any(sounds)).then_some(Block {
            start: span.start,
            power,
        })
    }
}
