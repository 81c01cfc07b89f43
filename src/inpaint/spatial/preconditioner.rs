//! An approximate inverse of the solver's equations, which lets it finish in a few steps.
//!
//! It is a sum of small solves. Each gap is solved exactly as if the model were steady over it and
//! all else known, which settles its edges and its spectrum. Channels that are lost at the same
//! time are also solved together, bin by bin, which settles the sound that they share.

use std::f32::consts::PI;
use std::ops::Range;

use super::precision::Precision;
use super::scene::{Frame, Stft, sine_window};
use super::solver::{Gap, add_windowed};
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::hermitian::{Hermitian, Row};
use crate::dsp::spans;
use crate::dsp::toeplitz_inverse::ToeplitzInverse;

/// Bounds the one cost that is quadratic in the sample rate. It binds above 48 kHz, where the
/// solver makes up for it with more steps.
const MOST_LAGS: usize = 4096;
/// Added to a diagonal, as a share of it, to outweigh the rounding of single-precision FFTs.
const RIDGE: f32 = 3e-7;
/// The weight of the joint solves. Less than one, since they overlap the single ones.
const JOINT_WEIGHT: f32 = 0.7;
/// A shorter stretch in common is pinned by its edges, and gains nothing from a joint solve.
const SHORTEST_JOINT_SAMPLES: usize = 8;

pub struct Preconditioner {
    singles: Vec<Single>,
    joints: Vec<Joint>,
}

impl Preconditioner {
    pub fn new(gaps: &[Gap], frames: &[Frame], precision: &Precision, stft: &mut Stft) -> Self {
        let size = stft.size();
        let mut steady = Steady {
            frames,
            precision,
            overlap: window_overlap(size),
            stft,
        };
        let (mut singles, mut joints) = (Vec::new(), Vec::new());
        for gap in gaps {
            for block in blocks(&gap.span, size) {
                singles.extend(Single::new(gap, block, &mut steady));
            }
        }
        for (together, span) in simultaneous(gaps) {
            for block in blocks(&span, size / 2) {
                joints.push(Joint::new(&together, block, &mut steady));
            }
        }
        Self { singles, joints }
    }

    /// Writes a `guess` at the change of the unknowns that causes `slope`.
    pub fn apply(&mut self, slope: &[f32], guess: &mut [f32]) {
        guess.fill(0.0);
        for single in &mut self.singles {
            single.add(slope, guess);
        }
        for joint in &mut self.joints {
            joint.add(slope, guess);
        }
    }
}

/// Covers `span` with blocks of at most `longest` samples that overlap by half.
fn blocks(span: &Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let halves = (2 * span.len()).div_ceil(longest).max(2);
    let edge = move |half: usize| span.start + span.len() * half / halves;
    (2..=halves).map(move |end| edge(end - 2)..edge(end))
}

/// Each set of gaps that are open at one time, and the span that they all cover.
fn simultaneous(gaps: &[Gap]) -> Vec<(Vec<&Gap>, Range<usize>)> {
    let mut edges: Vec<usize> = gaps
        .iter()
        .flat_map(|gap| [gap.span.start, gap.span.end])
        .collect();
    edges.sort_unstable();
    edges.dedup();
    let open_at = |at: usize| {
        let open: Vec<_> = gaps.iter().filter(|gap| gap.span.contains(&at)).collect();
        let shared = (open.iter()).try_fold(0..usize::MAX, |shared, gap| {
            spans::overlap(&shared, &gap.span)
        })?;
        (open.len() > 1 && shared.len() >= SHORTEST_JOINT_SAMPLES).then_some((open, shared))
    };
    edges.into_iter().filter_map(open_at).collect()
}

/// The autocorrelation of the sine window, from one at no lag.
fn window_overlap(size: usize) -> Vec<f32> {
    let at = |shift: f32| (1.0 - shift) * (PI * shift).cos() + (PI * shift).sin() / PI;
    (0..size).map(|lag| at(lag as f32 / size as f32)).collect()
}

/// The equations over a block, as they would be if the precision did not change during it.
struct Steady<'a> {
    frames: &'a [Frame],
    precision: &'a Precision<'a>,
    stft: &'a mut Stft,
    overlap: Vec<f32>,
}

impl Steady<'_> {
    /// What each frame contributes to the mean precision over `block`.
    fn weights(&self, block: &Range<usize>) -> Vec<(usize, f32)> {
        let per_sample = self.stft.hop() as f32 / block.len() as f32;
        let share = |frame: &Frame| self.stft.share(std::slice::from_ref(block), frame.start);
        (self.frames.iter().enumerate())
            .filter(|(_, frame)| {
                frame.start < block.end && block.start < frame.start + self.stft.size()
            })
            .map(|(index, frame)| (index, per_sample * share(frame)))
            .collect()
    }
}

/// One gap, or a block of a long one.
struct Single {
    unknowns: Range<usize>,
    /// Fades to the next block of the gap, and not at the gap's own edges.
    taper: Vec<f32>,
    inverse: ToeplitzInverse,
    samples: Vec<f32>,
}

impl Single {
    fn new(gap: &Gap, block: Range<usize>, steady: &mut Steady) -> Option<Self> {
        let weights = steady.weights(&block);
        let mut spectrum = steady.precision.sum_over(&weights)(gap.member, gap.member);
        let count = block.len().min(steady.stft.hop()).min(MOST_LAGS);
        let Stft { fft, samples, .. } = steady.stft;
        fft.inverse(&mut spectrum, samples);
        let mut lags: Vec<f64> = (samples[..count].iter().zip(&steady.overlap))
            .map(|(lag, overlap)| f64::from(lag * overlap))
            .collect();
        let diagonal = lags[0];
        let inverse = [1.0, 1e2, 1e4].into_iter().find_map(|caution| {
            lags[0] = diagonal * (1.0 + caution * f64::from(RIDGE));
            ToeplitzInverse::new(&lags, block.len())
        })?;
        let mut taper = vec![1.0; block.len()];
        if block != gap.span {
            taper = sine_window(block.len());
            let (rise, fall) = taper.split_at_mut(block.len() / 2);
            if block.start == gap.span.start {
                rise.fill(1.0);
            } else if block.end == gap.span.end {
                fall.fill(1.0);
            }
        }
        Some(Self {
            unknowns: gap.unknowns(&block),
            taper,
            inverse,
            samples: vec![0.0; block.len()],
        })
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        self.samples.fill(0.0);
        add_windowed(
            &mut self.samples,
            &self.taper,
            &slope[self.unknowns.clone()],
        );
        self.inverse.apply(&mut self.samples);
        add_windowed(
            &mut guess[self.unknowns.clone()],
            &self.taper,
            &self.samples,
        );
    }
}

/// A block in which several channels are lost.
struct Joint {
    /// Where the block of each channel starts among the unknowns.
    offsets: Vec<usize>,
    inverse: Hermitian,
    taper: Vec<f32>,
    fft: RealFft,
    samples: Vec<f32>,
    spectra: Vec<Row>,
    product: Row,
}

impl Joint {
    fn new(gaps: &[&Gap], block: Range<usize>, steady: &mut Steady) -> Self {
        let mut fft = RealFft::new(fast_size(block.len() * 3 / 2));
        let (mut samples, zeros) = (vec![0.0; fft.size()], vec![Complex32::ZERO; fft.bins()]);
        let weights = steady.weights(&block);
        let entry = steady.precision.sum_over(&weights);
        let (overlap, gain) = (
            window_overlap(block.len()),
            fft.size() as f32 / JOINT_WEIGHT,
        );
        // The precision as a tapered block sees it: both windows shorten its response.
        let mut inverse = Hermitian::from_fn(gaps.len(), |i, j| {
            let response = &mut steady.stft.samples;
            steady
                .stft
                .fft
                .inverse(&mut entry(gaps[i].member, gaps[j].member), response);
            samples.fill(0.0);
            samples[0] = gain * response[0];
            for lag in 1..block.len() {
                let gain = gain * overlap[lag] * steady.overlap[lag];
                samples[lag] += gain * response[lag];
                samples[fft.size() - lag] += gain * response[response.len() - lag];
            }
            let mut spectrum = zeros.clone();
            fft.forward(&mut samples, &mut spectrum);
            spectrum
        });
        let diagonal = (0..gaps.len()).flat_map(|i| inverse.entry(i, i));
        let peak = diagonal
            .map(|value| value.re)
            .fold(f32::MIN_POSITIVE, f32::max);
        inverse.load_diagonal(0.0, peak * RIDGE * gaps.len() as f32);
        inverse.invert();
        Self {
            offsets: gaps.iter().map(|gap| gap.unknowns(&block).start).collect(),
            inverse,
            taper: sine_window(block.len()),
            fft,
            samples,
            spectra: vec![zeros.clone(); gaps.len()],
            product: zeros,
        }
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        for (&offset, spectrum) in self.offsets.iter().zip(&mut self.spectra) {
            self.samples.fill(0.0);
            add_windowed(&mut self.samples, &self.taper, &slope[offset..]);
            self.fft.forward(&mut self.samples, spectrum);
        }
        for (line, &offset) in self.offsets.iter().enumerate() {
            self.inverse
                .line_times(line, &self.spectra, &mut self.product);
            self.fft.inverse(&mut self.product, &mut self.samples);
            add_windowed(&mut guess[offset..], &self.taper, &self.samples);
        }
    }
}
