//! Lines a passage up with the audio beside a hole, to the sample.

use std::io;
use std::ops::Range;

use super::levels;
use super::scene::Scene;
use crate::dsp::fft::fast_size;
use crate::dsp::stft::Stft;
use crate::dsp::{dot, spans};
use crate::stream::Position;

/// The audio that is compared on each side.
const SIDE_MS: f32 = 600.0;
/// Lessens the bass by 20 dB, which would otherwise outweigh every attack.
const EMPHASIS: f32 = 0.9;
/// Waveforms that are less alike than this may agree by chance. They are moved no further than
/// it takes to bring their strongest notes in phase, which leaves the beat where it is.
const CHANCE_LIKENESS: f32 = 0.5;
const PHASE_MS: f32 = 3.0;

/// Where a passage lies.
#[derive(Clone, Copy)]
pub struct Alignment {
    /// Its start minus the hole's.
    pub lag: i64,
    /// The correlation of the waveforms beside the two: 1 if they are the same.
    pub likeness: f32,
}

/// The audio on both sides of a hole.
pub struct Aligner<'a> {
    scene: &'a Scene<'a>,
    sides: Vec<(Range<Position>, Vec<f32>)>,
}

/// The stretches that are compared, as far as they are known.
pub fn sides(scene: &Scene) -> impl Iterator<Item = Range<Position>> {
    let (hole, len) = (&scene.hole, scene.samples(SIDE_MS));
    let sides = [hole.start - len..hole.start, hole.end..hole.end + len];
    sides
        .into_iter()
        .filter_map(|side| spans::overlap(&side, &scene.span))
}

impl<'a> Aligner<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let side = |side: Range<Position>| {
            let mono = levels::mix(&scene.around, scene.span.start.indices(&side));
            (side, emphasised(mono))
        };
        Self {
            scene,
            sides: sides(scene).map(side).collect(),
        }
    }

    /// The best alignment within a hop of `lag`.
    pub fn near(&self, lag: i64) -> io::Result<Alignment> {
        let Scene { archive, audio, .. } = *self.scene;
        let reach = archive.hop();
        let (mut sums, mut passages) = (vec![0.0; 2 * reach as usize + 1], Vec::new());
        for (side, own) in &self.sides {
            let span = side.start + (lag - reach)..side.end + (lag + reach);
            let passage = emphasised(archive.read_mono(audio, span)?);
            add_correlation(&mut sums, own, &passage);
            passages.push(passage);
        }
        let best_within = |radius: i64| {
            let shifts = (reach - radius) as usize..=(reach + radius) as usize;
            let shift = shifts
                .max_by(|&a, &b| sums[a].total_cmp(&sums[b]))
                .unwrap_or(0);
            let pairs = self.sides.iter().zip(&passages);
            Alignment {
                lag: lag - reach + shift as i64,
                likeness: likeness(pairs.map(|((_, own), passage)| (&own[..], &passage[shift..]))),
            }
        };
        Ok(match best_within(reach) {
            best if best.likeness >= CHANCE_LIKENESS => best,
            _ => best_within(self.scene.samples(PHASE_MS)),
        })
    }
}

fn emphasised(mut samples: Vec<f32>) -> Vec<f32> {
    let mut previous = 0.0;
    for sample in &mut samples {
        // Damage has been silenced, and must stay so.
        let earlier = std::mem::replace(&mut previous, *sample);
        *sample = if *sample == 0.0 || earlier == 0.0 {
            0.0
        } else {
            *sample - EMPHASIS * earlier
        };
    }
    samples
}

/// Adds to each of `sums` a multiple of the dot product of `own` with `passage` from there on.
fn add_correlation(sums: &mut [f32], own: &[f32], passage: &[f32]) {
    let size = fast_size(passage.len());
    let mut stft = Stft::new(vec![(size as f32).cbrt().recip(); size]);
    let (own, mut product) = (stft.spectrum(own, 0), stft.spectrum(passage, 0));
    (product.iter_mut().zip(own)).for_each(|(bin, own)| *bin *= own.conj());
    stft.add(&mut product, sums, 0);
}

/// The correlation of pairs of waveforms, where neither is silent.
fn likeness<'a>(pairs: impl Iterator<Item = (&'a [f32], &'a [f32])>) -> f32 {
    let [mut both, mut first, mut second] = [0.0; 3];
    for (a, b) in pairs {
        both += dot(a, b);
        first += shared_energy(a, b);
        second += shared_energy(b, a);
    }
    both / (first.sqrt() * second.sqrt() + f32::MIN_POSITIVE)
}

/// The energy of `samples` where `other` is not silent.
pub fn shared_energy(samples: &[f32], other: &[f32]) -> f32 {
    let squares =
        (samples.iter().zip(other)).map(|(x, &other)| if other == 0.0 { 0.0 } else { x * x });
    squares.fold(0.0, f32::algebraic_add)
}
