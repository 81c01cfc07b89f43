//! An approximate inverse of the solver's equations, which lets it finish in a few steps.
//!
//! It is a sum of small solves over tapered blocks, in each of which the model is taken as steady.
//! Each gap is solved on its own from both of its edges, which settles the seams and the spectrum.
//! Channels that are lost at the same time are also solved together, which settles what they share.

use std::f32::consts::PI;
use std::ops::Range;

use super::precision::Precision;
use super::scene::{Frame, Stft, sine_window};
use super::solver::{Gap, add_windowed};
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::hermitian::{Hermitian, Row, add_conjugate_product, add_product};
use crate::dsp::spans;

/// The share of a spectrum's peak below which single-precision FFTs leave only rounding error.
const ROUNDING_SHARE: f32 = 1e-7;
/// The weight of the joint solves. Less than one, since they overlap the single ones.
const JOINT_WEIGHT: f32 = 0.7;
/// Added to their diagonals, as a share, so that identical channels do not make them singular.
const JOINT_RIDGE: f32 = 1e-4;
/// A shorter stretch in common is pinned by its edges, and gains nothing from a joint solve.
const SHORTEST_JOINT_SAMPLES: usize = 8;

pub struct Preconditioner {
    singles: Vec<Single>,
    joints: Vec<Joint>,
}

impl Preconditioner {
    pub fn new(gaps: &[Gap], frames: &[Frame], precision: &Precision, stft: &mut Stft) -> Self {
        let (size, hop) = (stft.size(), stft.hop());
        let mut steady = Steady {
            frames,
            precision,
            overlap: window_overlap(size),
            stft,
        };
        let (mut singles, mut joints) = (Vec::new(), Vec::new());
        for gap in gaps {
            for (block, tapers) in tapered_blocks(&gap.span, size) {
                singles.push(Single::new(gap, block, tapers, &mut steady));
            }
        }
        for (together, span) in simultaneous(gaps) {
            for block in cuts(&span, hop / 2, 2).windows(3) {
                joints.push(Joint::new(&together, block[0]..block[2], &mut steady));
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

/// The edges of at least `fewest` equal parts of `span`, none longer than `longest`.
fn cuts(span: &Range<usize>, longest: usize, fewest: usize) -> Vec<usize> {
    let parts = span.len().div_ceil(longest).max(fewest);
    (0..=parts)
        .map(|part| span.start + span.len() * part / parts)
        .collect()
}

/// A part of a sine window over a block.
#[derive(Clone, Copy, PartialEq)]
enum Taper {
    /// From the start of a gap.
    Falling,
    /// Inside a long gap.
    Whole,
    /// To the end of a gap.
    Rising,
}

/// Blocks whose squared tapers add up to one over `span`. Each slope takes at most `longest`.
fn tapered_blocks(span: &Range<usize>, longest: usize) -> Vec<(Range<usize>, &'static [Taper])> {
    let cuts = cuts(span, longest, 1);
    if cuts.len() == 2 {
        return vec![(span.clone(), &[Taper::Falling, Taper::Rising])];
    }
    let mut blocks: Vec<(_, &[_])> = vec![
        (span.start..cuts[1], &[Taper::Falling]),
        (cuts[cuts.len() - 2]..span.end, &[Taper::Rising]),
    ];
    blocks.extend(
        cuts.windows(3)
            .map(|block| (block[0]..block[2], &[Taper::Whole][..])),
    );
    blocks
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
    /// The mean precision of `members` over `block`, in the bins of `transform`, as it acts on a
    /// signal under a sine window of `window_size`: both windows shorten its response.
    fn matrix(
        &mut self,
        members: &[usize],
        block: &Range<usize>,
        window_size: usize,
        transform: &mut Transform,
    ) -> Hermitian {
        let stft = &mut *self.stft;
        let per_sample = stft.hop() as f32 / block.len() as f32;
        let weights: Vec<_> = (self.frames.iter().enumerate())
            .filter(|(_, frame)| frame.start < block.end && block.start < frame.start + stft.size())
            .map(|(index, frame)| {
                (
                    index,
                    per_sample * stft.share(std::slice::from_ref(block), frame.start),
                )
            })
            .collect();
        let entry = self.precision.sum_over(&weights);
        let mut overlap = window_overlap(window_size);
        overlap.truncate(stft.size());
        let Transform { fft, samples } = transform;
        let mut matrix = Hermitian::from_fn(members.len(), |i, j| {
            let response = &mut stft.samples;
            stft.fft
                .inverse(&mut entry(members[i], members[j]), response);
            samples.fill(0.0);
            samples[0] = response[0];
            for (lag, (own, frame)) in overlap.iter().zip(&self.overlap).enumerate().skip(1) {
                samples[lag] += own * frame * response[lag];
                samples[fft.size() - lag] += own * frame * response[response.len() - lag];
            }
            let mut spectrum = vec![Complex32::ZERO; fft.bins()];
            fft.forward(samples, &mut spectrum);
            spectrum
        });
        let diagonal = (0..members.len()).flat_map(|i| matrix.entry(i, i));
        let peak = diagonal
            .map(|value| value.re)
            .fold(f32::MIN_POSITIVE, f32::max);
        matrix.load_diagonal(0.0, peak * ROUNDING_SHARE * members.len() as f32);
        matrix
    }
}

/// A block's FFT and room for its samples.
struct Transform {
    fft: RealFft,
    samples: Vec<f32>,
}

impl Transform {
    fn new(least_size: usize) -> Self {
        let fft = RealFft::new(fast_size(least_size));
        Self {
            samples: vec![0.0; fft.size()],
            fft,
        }
    }

    fn row(&self) -> Row {
        vec![Complex32::ZERO; self.fft.bins()]
    }

    fn analyse(&mut self, taper: &[f32], source: &[f32], spectrum: &mut [Complex32]) {
        self.samples.fill(0.0);
        add_windowed(&mut self.samples, taper, source);
        self.fft.forward(&mut self.samples, spectrum);
    }

    fn add_to(&mut self, target: &mut [f32], taper: &[f32], spectrum: &mut [Complex32]) {
        self.fft.inverse(spectrum, &mut self.samples);
        add_windowed(target, taper, &self.samples);
    }

    /// The causal filter whose power is one over `precision`, from the cepstrum. It makes up for
    /// the gain of a forward and an inverse transform.
    fn minimum_phase(&mut self, precision: &[Complex32]) -> Row {
        let (size, scale) = (self.fft.size(), (self.fft.size() as f32).recip());
        let floor = precision
            .iter()
            .map(|value| ROUNDING_SHARE * value.re)
            .fold(0.0, f32::max);
        let mut filter: Row = (precision.iter())
            .map(|value| (-scale * value.re.max(floor).ln()).into())
            .collect();
        self.fft.inverse(&mut filter, &mut self.samples);
        self.samples[0] *= 0.5;
        self.samples[size / 2] *= 0.5;
        self.samples[size / 2 + 1..].fill(0.0);
        self.fft.forward(&mut self.samples, &mut filter);
        filter
            .iter()
            .map(|logarithm| scale * logarithm.exp())
            .collect()
    }
}

/// A block of one gap. Next to one edge, the inverse of a Toeplitz matrix is `L Lᵀ`, where `L` is
/// the minimum-phase filter that runs away from that edge (the Wiener-Hopf factorisation).
struct Single {
    offset: usize,
    /// Each taper, and the spectrum of its `L`.
    passes: Vec<(Vec<f32>, Row)>,
    transform: Transform,
    scratch: [Row; 2],
}

impl Single {
    fn new(gap: &Gap, block: Range<usize>, tapers: &[Taper], steady: &mut Steady) -> Self {
        let len = block.len();
        let window = sine_window(if tapers == [Taper::Whole] {
            len
        } else {
            2 * len
        });
        let mut transform = Transform::new(2 * len);
        let precision = steady.matrix(&[gap.member], &block, window.len(), &mut transform);
        let forwards = transform.minimum_phase(precision.entry(0, 0));
        let passes = tapers.iter().map(|taper| match taper {
            Taper::Falling => (window[len..].to_vec(), forwards.clone()),
            Taper::Whole => (window.clone(), forwards.clone()),
            Taper::Rising => (
                window[..len].to_vec(),
                forwards.iter().map(Complex32::conj).collect(),
            ),
        });
        Self {
            offset: gap.unknowns(&block).start,
            passes: passes.collect(),
            scratch: [transform.row(), transform.row()],
            transform,
        }
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        let (transform, [spectrum, product]) = (&mut self.transform, &mut self.scratch);
        for (taper, filter) in &self.passes {
            transform.analyse(taper, &slope[self.offset..], spectrum);
            product.fill(Complex32::ZERO);
            add_conjugate_product(product, filter, spectrum);
            transform.fft.inverse(product, &mut transform.samples);
            transform.samples[taper.len()..].fill(0.0);
            transform.fft.forward(&mut transform.samples, spectrum);
            product.fill(Complex32::ZERO);
            add_product(product, filter, spectrum);
            transform.add_to(&mut guess[self.offset..], taper, product);
        }
    }
}

/// A block in which several channels are lost, solved bin by bin.
struct Joint {
    /// Where the block of each channel starts among the unknowns.
    offsets: Vec<usize>,
    inverse: Hermitian,
    taper: Vec<f32>,
    transform: Transform,
    spectra: Vec<Row>,
    product: Row,
}

impl Joint {
    fn new(gaps: &[&Gap], block: Range<usize>, steady: &mut Steady) -> Self {
        let mut transform = Transform::new(block.len() * 3 / 2);
        let members: Vec<usize> = gaps.iter().map(|gap| gap.member).collect();
        let mut inverse = steady.matrix(&members, &block, block.len(), &mut transform);
        inverse.load_diagonal(JOINT_RIDGE, 0.0);
        inverse.invert();
        let gain = (JOINT_WEIGHT / transform.fft.size() as f32).sqrt();
        Self {
            offsets: gaps.iter().map(|gap| gap.unknowns(&block).start).collect(),
            inverse,
            taper: sine_window(block.len())
                .iter()
                .map(|window| gain * window)
                .collect(),
            spectra: vec![transform.row(); gaps.len()],
            product: transform.row(),
            transform,
        }
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        for (&offset, spectrum) in self.offsets.iter().zip(&mut self.spectra) {
            self.transform
                .analyse(&self.taper, &slope[offset..], spectrum);
        }
        for (line, &offset) in self.offsets.iter().enumerate() {
            self.inverse
                .line_times(line, &self.spectra, &mut self.product);
            self.transform
                .add_to(&mut guess[offset..], &self.taper, &mut self.product);
        }
    }
}
