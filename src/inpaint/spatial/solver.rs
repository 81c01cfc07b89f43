//! Finds the lost samples that the model holds most likely, by conjugate gradients.
//!
//! The cost is the sum of `xᴴ P x` over all frames and bins, for spectra `x` and precision `P`.
//! The unknowns are samples, not bins, so a gap may have any length and any place in a frame.

use std::ops::Range;

use super::precision::Precision;
use super::preconditioner::Preconditioner;
use super::signal::{Signal, Spectra, Unknowns};
use crate::dsp::hermitian::Row;
use crate::dsp::stft::Stft;
use crate::dsp::{add_scaled, spans};
use crate::inpaint::excerpt::Cancel;

/// The solve ends when the remaining cost is this much for each unknown. What no model can
/// predict costs about two.
const TOLERANCE: f32 = 1e-3;
/// Bounds the time where most channels are lost at once.
const MOST_STEPS: usize = 16;

/// The lost samples under a run of frames.
pub struct Solver {
    gaps: Vec<Unknowns>,
    unknowns: usize,
    frames: Vec<Damage>,
}

/// The unknowns in one frame.
struct Damage {
    /// The members that have any.
    members: Vec<usize>,
    /// For every member, runs of them: their offset in the frame, and their place among the unknowns.
    runs: Vec<Vec<(usize, Range<usize>)>>,
}

impl Solver {
    pub fn new(signal: &Signal, frames: &[Spectra], size: usize) -> Self {
        let covered = frames[0].start..frames[frames.len() - 1].start + size;
        let (mut gaps, mut unknowns) = (Vec::new(), 0);
        for (member, lost) in signal.lost.iter().enumerate() {
            for span in lost
                .iter()
                .filter_map(|span| spans::overlap(span, &covered))
            {
                let offset = unknowns;
                unknowns += span.len();
                gaps.push(Unknowns {
                    member,
                    span,
                    offset,
                });
            }
        }
        let damage = |&Spectra { start, .. }: &Spectra| {
            let mut runs = vec![Vec::new(); signal.lost.len()];
            for gap in &gaps {
                if let Some(part) = spans::overlap(&gap.span, &(start..start + size)) {
                    runs[gap.member].push((part.start - start, gap.indices(&part)));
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

    /// Moves the lost samples of `signal` to their best values, and updates `frames` to match.
    pub fn improve(
        &self,
        signal: &mut Signal,
        frames: &mut [Spectra],
        precision: &Precision,
        stft: &mut Stft,
        cancel: &Cancel,
    ) {
        let mut preconditioner = Preconditioner::new(&self.gaps, frames, precision, stft);
        let mut operator = Operator {
            damage: &self.frames,
            precision,
            scratch: [stft.zeros(), stft.zeros()],
            stft,
        };
        let [mut slope, mut guess, mut direction, mut bend, mut change] =
            [(); 5].map(|()| vec![0.0; self.unknowns]);
        let everyone: Vec<usize> = (0..signal.samples.len()).collect();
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
            add_scaled(&mut change, -step, &direction);
            add_scaled(&mut slope, -step, &bend);
        }
        for gap in &self.gaps {
            let samples = &mut signal.samples[gap.member][gap.span.clone()];
            add_scaled(samples, 1.0, &change[gap.offset..]);
        }
        for (frame, damage) in frames.iter_mut().zip(&self.frames) {
            for &member in &damage.members {
                stft.analyse(
                    &signal.samples[member][frame.start..],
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
            for &member in &damage.members {
                let runs = damage.runs[member].iter();
                let runs = runs.map(|(offset, source)| (*offset, &unknowns[source.clone()]));
                self.stft.analyse_runs(runs, &mut spectra[member]);
            }
            self.add_slope(index, spectra, &damage.members, slope);
        }
    }

    /// Adds one frame's part of the slope. Only the `inputs` of its `spectra` are not zero.
    fn add_slope(&mut self, index: usize, spectra: &[Row], inputs: &[usize], slope: &mut [f32]) {
        let (damage, stft) = (&self.damage[index], &mut *self.stft);
        if damage.members.is_empty() {
            return;
        }
        let deliver = |member: usize, product: &mut Row| {
            stft.fft.inverse(product, &mut stft.frame);
            for (offset, target) in &damage.runs[member] {
                stft.add_run(*offset, &mut slope[target.clone()]);
            }
        };
        let channels = [inputs, &damage.members];
        (self.precision).apply(index, spectra, channels, &mut self.scratch, deliver);
    }
}

/// In double precision, since the terms span a wider range than `f32` holds.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let products = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b));
    products.fold(0.0, f64::algebraic_add)
}
