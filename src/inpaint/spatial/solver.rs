//! Finds the lost samples that the model holds most likely, by conjugate gradients.
//!
//! The cost is the sum of `xᴴ P x` over all frames and bins, for spectra `x` and precision `P`.
//! The unknowns are samples, not bins, so a gap may have any length and any place in a frame.

use std::ops::Range;

use super::precision::Precision;
use super::preconditioner::Preconditioner;
use super::scene::{Frame, Scene, Stft};
use crate::dsp::hermitian::Row;
use crate::dsp::spans;
use crate::inpaint::Cancel;

/// The solve ends when the remaining cost is this much for each unknown. What no model can
/// predict costs about two.
const TOLERANCE: f32 = 1e-3;
/// Bounds the time where most channels are lost at once.
const MOST_STEPS: usize = 16;

/// A run of lost samples in one member.
pub struct Gap {
    pub member: usize,
    /// In the scene.
    pub span: Range<usize>,
    /// Where its first sample lies among the unknowns.
    pub offset: usize,
}

impl Gap {
    /// Where a part of the span lies among the unknowns.
    pub fn unknowns(&self, part: &Range<usize>) -> Range<usize> {
        let start = self.offset + (part.start - self.span.start);
        start..start + part.len()
    }
}

/// The lost samples under a run of frames.
pub struct Solver {
    gaps: Vec<Gap>,
    unknowns: usize,
    frames: Vec<Damage>,
}

/// The unknowns in one frame.
struct Damage {
    /// The members that have any.
    members: Vec<usize>,
    /// For every member, runs of them: in the frame, and among the unknowns.
    runs: Vec<Vec<(Range<usize>, Range<usize>)>>,
}

impl Solver {
    pub fn new(scene: &Scene, frames: &[Frame], size: usize) -> Self {
        let covered = frames[0].start..frames[frames.len() - 1].start + size;
        let (mut gaps, mut unknowns) = (Vec::new(), 0);
        for (member, lost) in scene.lost.iter().enumerate() {
            for span in lost
                .iter()
                .filter_map(|span| spans::overlap(span, &covered))
            {
                let offset = unknowns;
                unknowns += span.len();
                gaps.push(Gap {
                    member,
                    span,
                    offset,
                });
            }
        }
        let damage = |&Frame { start, .. }: &Frame| {
            let mut runs = vec![Vec::new(); scene.lost.len()];
            for gap in &gaps {
                if let Some(part) = spans::overlap(&gap.span, &(start..start + size)) {
                    runs[gap.member]
                        .push((part.start - start..part.end - start, gap.unknowns(&part)));
                }
            }
            let members = (0..runs.len())
                .filter(|&member| !runs[member].is_empty())
                .collect();
            Damage { members, runs }
        };
        let frames = frames.iter().map(damage).collect();
        Self {
            gaps,
            unknowns,
            frames,
        }
    }

    /// Moves the lost samples of `scene` to their best values, and updates `frames` to match.
    pub fn improve(
        &self,
        scene: &mut Scene,
        frames: &mut [Frame],
        precision: &Precision,
        stft: &mut Stft,
        cancel: &Cancel,
    ) {
        let mut preconditioner = Preconditioner::new(&self.gaps, frames, precision, stft);
        let mut operator = Operator {
            damage: &self.frames,
            precision,
            scratch: [stft.row(), stft.row()],
            stft,
        };
        let [mut slope, mut guess, mut direction, mut bend, mut change] =
            [(); 5].map(|()| vec![0.0; self.unknowns]);
        let everyone: Vec<usize> = (0..scene.samples.len()).collect();
        for (index, frame) in frames.iter().enumerate() {
            operator.add_slope(index, &frame.spectra, &everyone, &mut slope);
        }
        let mut spectra = frames[0].spectra.clone();
        let mut previous_cost = f64::INFINITY;
        for _ in 0..MOST_STEPS {
            preconditioner.apply(&slope, &mut guess);
            let cost = dot(&slope, &guess);
            if cost <= f64::from(TOLERANCE) * self.unknowns as f64 || cancel.is_requested() {
                break;
            }
            let kept = (cost / previous_cost) as f32;
            previous_cost = cost;
            for (direction, guess) in direction.iter_mut().zip(&guess) {
                *direction = guess + kept * *direction;
            }
            operator.apply(&direction, &mut spectra, &mut bend);
            let step = (cost / dot(&direction, &bend)) as f32;
            if !(step.is_finite() && step > 0.0) {
                break;
            }
            subtract(&mut change, step, &direction);
            subtract(&mut slope, step, &bend);
        }
        for gap in &self.gaps {
            let samples = &mut scene.samples[gap.member][gap.span.clone()];
            subtract(samples, -1.0, &change[gap.offset..]);
        }
        for (frame, damage) in frames.iter_mut().zip(&self.frames) {
            for &member in &damage.members {
                stft.analyse(
                    &scene.samples[member][frame.start..],
                    &mut frame.spectra[member],
                );
            }
        }
    }
}

/// The slope of the cost along the unknowns. It transforms only the channels that have any.
struct Operator<'a> {
    damage: &'a [Damage],
    precision: &'a Precision<'a>,
    stft: &'a mut Stft,
    scratch: [Row; 2],
}

impl Operator<'_> {
    /// The slope for a signal that holds `unknowns` in its gaps and is zero elsewhere.
    fn apply(&mut self, unknowns: &[f32], spectra: &mut [Row], slope: &mut [f32]) {
        slope.fill(0.0);
        for (index, damage) in self.damage.iter().enumerate() {
            let Stft {
                fft,
                window,
                samples,
            } = self.stft;
            for &member in &damage.members {
                samples.fill(0.0);
                for (run, source) in &damage.runs[member] {
                    add_windowed(
                        &mut samples[run.clone()],
                        &window[run.clone()],
                        &unknowns[source.clone()],
                    );
                }
                fft.forward(samples, &mut spectra[member]);
            }
            self.add_slope(index, spectra, &damage.members, slope);
        }
    }

    /// Adds one frame's part of the slope. Only the `inputs` of its `spectra` are not zero.
    fn add_slope(&mut self, index: usize, spectra: &[Row], inputs: &[usize], slope: &mut [f32]) {
        let (
            damage,
            Stft {
                fft,
                window,
                samples,
            },
        ) = (&self.damage[index], &mut *self.stft);
        if damage.members.is_empty() {
            return;
        }
        let deliver = |member: usize, product: &mut Row| {
            fft.inverse(product, samples);
            for (run, target) in &damage.runs[member] {
                add_windowed(
                    &mut slope[target.clone()],
                    &window[run.clone()],
                    &samples[run.clone()],
                );
            }
        };
        let channels = [inputs, &damage.members];
        (self.precision).apply(index, spectra, channels, &mut self.scratch, deliver);
    }
}

/// Adds `window` times `source` to `target`.
pub fn add_windowed(target: &mut [f32], window: &[f32], source: &[f32]) {
    for ((target, window), source) in target.iter_mut().zip(window).zip(source) {
        *target += window * source;
    }
}

fn subtract(target: &mut [f32], gain: f32, source: &[f32]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target -= gain * source;
    }
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(&a, &b)| f64::from(a) * f64::from(b))
        .sum()
}
