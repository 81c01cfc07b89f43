//! Finds ten seconds of the take anywhere in an hour of the reference, by the rises and falls of
//! their levels. That is good to a frame, whatever the drift and the tone.

use std::ops::Range;

use super::sketch::Sketch;
use crate::dsp::fft::{Complex32, RealFft};

/// Frames of the take that are looked for at once.
pub const PROBE: usize = 1024;
/// The reference is searched in sections that overlap by a probe.
const SECTION: usize = 8 * PROBE;
const STRIDE: usize = SECTION - PROBE;
/// A frame is compared with the mean of so many before it.
const PAST_FRAMES: usize = 4;
/// The greatest step in level, as a logarithm: 13 dB. The edges of dropouts must not dominate.
const STEEPEST: f32 = 1.5;
/// Steps are scaled by their power, which is averaged over about so many frames.
const STEADY_FRAMES: f32 = 100.0;
/// Each stretch of so many frames offers one place.
const APART: usize = 32;
/// Music repeats, so several places are offered.
const PLACES: usize = 6;

/// The spectra of a reference's sections. The first starts a probe before the reference.
pub struct Onsets {
    sections: Vec<Vec<Complex32>>,
    fft: RealFft,
}

impl Onsets {
    pub fn new(reference: &Sketch) -> Self {
        let steps = [vec![0.0; PROBE], steps(&reference.levels)].concat();
        let mut fft = RealFft::new(SECTION);
        let starts = (0..steps.len()).step_by(STRIDE);
        let sections = starts
            .map(|start| spectrum(&mut fft, &steps[start..]))
            .collect();
        Self { sections, fft }
    }

    /// The frames of the reference at which `levels` may start, the likeliest first. The search
    /// covers `reach` frames, as evenly around the frame `near` as the reference allows.
    pub fn places(&mut self, levels: &[f32], near: f64, reach: usize) -> Vec<i64> {
        let probe = spectrum(&mut self.fft, &steps(levels));
        let (mut heights, mut places) = (vec![0.0; SECTION], Vec::new());
        for index in self.around(near, reach) {
            let pairs = self.sections[index].iter().zip(&probe);
            let mut product: Vec<_> = pairs
                .map(|(section, probe)| section * probe.conj())
                .collect();
            self.fft.inverse(&mut product, &mut heights);
            for (group, heights) in heights[..STRIDE].as_chunks::<APART>().0.iter().enumerate() {
                // Positive floats order as their bits do.
                let bits = heights.map(|height| height.to_bits().cast_signed());
                let best = bits.into_iter().fold(0, i32::max);
                if places.get(PLACES - 1).map_or(0, |&(least, _)| least) < best {
                    let within = bits.iter().position(|&bits| bits == best).unwrap_or(0);
                    let frame = (index * STRIDE + group * APART + within) as i64 - PROBE as i64;
                    places.insert(
                        places.partition_point(|&(other, _)| other >= best),
                        (best, frame),
                    );
                    places.truncate(PLACES);
                }
            }
        }
        places.into_iter().map(|(_, frame)| frame).collect()
    }

    fn around(&self, near: f64, reach: usize) -> Range<usize> {
        let count = reach.div_ceil(STRIDE).min(self.sections.len());
        let first = (near as usize / STRIDE).saturating_sub(count / 2);
        let first = first.min(self.sections.len() - count);
        first..first + count
    }
}

/// How each level differs from those before it, with a power of about one.
fn steps(levels: &[f32]) -> Vec<f32> {
    let (mut steps, mut power) = (vec![0.0; levels.len().min(PAST_FRAMES)], 0.1);
    steps.extend(levels.array_windows::<{ PAST_FRAMES + 1 }>().map(|window| {
        let [past @ .., level] = window;
        if window.contains(&0.0) {
            return 0.0;
        }
        let mean = past.iter().sum::<f32>() / PAST_FRAMES as f32;
        let step = (level / mean).ln().clamp(-STEEPEST, STEEPEST);
        power += (step * step - power) / STEADY_FRAMES;
        step / (power + 1e-4).sqrt()
    }));
    steps
}

fn spectrum(fft: &mut RealFft, steps: &[f32]) -> Vec<Complex32> {
    let mut section = steps[..steps.len().min(SECTION)].to_vec();
    let mean = section.iter().sum::<f32>() / section.len().max(1) as f32;
    section.iter_mut().for_each(|step| *step -= mean);
    section.resize(SECTION, 0.0);
    let mut spectrum = vec![Complex32::ZERO; fft.bins()];
    fft.forward(&mut section, &mut spectrum);
    spectrum
}
