//! An approximate inverse of the solver's equations, which lets it finish in a few steps.
//!
//! It is a sum of small solves over tapered blocks, in each of which the model is taken as steady.
//! Each gap is solved on its own from both of its edges, which settles the seams and the spectrum.
//! Channels that are lost at the same time are also solved together, which settles what they share.

use std::f64::consts::PI;
use std::ops::Range;

use rustfft::num_complex::Complex64;

use super::precision::Precision;
use super::signal::{Spectra, Unknowns, share};
use crate::dsp::fft::Complex32;
use crate::dsp::hermitian::{Hermitian, Row, add_conjugate_product, add_product};
use crate::dsp::stft::Stft;
use crate::dsp::{spans, window};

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
    pub fn new(
        gaps: &[Unknowns],
        frames: &[Spectra],
        precision: &Precision,
        stft: &mut Stft,
    ) -> Self {
        let (size, hop) = (stft.size(), stft.size() / 2);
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
fn simultaneous(gaps: &[Unknowns]) -> Vec<(Vec<&Unknowns>, Range<usize>)> {
    let members: Vec<_> = gaps.chunk_by(|a, b| a.member == b.member).collect();
    let mut edges: Vec<usize> = gaps
        .iter()
        .flat_map(|gap| [gap.span.start, gap.span.end])
        .collect();
    edges.sort_unstable();
    edges.dedup();
    let open_at = |at: usize| {
        let next = (members.iter())
            .filter_map(|own| own.get(own.partition_point(|gap| gap.span.end <= at)));
        let open: Vec<_> = next.filter(|gap| gap.span.start <= at).collect();
        let shared = (open.iter()).try_fold(0..usize::MAX, |shared, gap| {
            spans::overlap(&shared, &gap.span)
        })?;
        (open.len() > 1 && shared.len() >= SHORTEST_JOINT_SAMPLES).then_some((open, shared))
    };
    edges.into_iter().filter_map(open_at).collect()
}

/// The autocorrelation of the sine window, from one at no lag.
fn window_overlap(size: usize) -> Vec<f32> {
    let (step, mut phase) = (Complex64::cis(PI / size as f64), Complex64::ONE);
    let at = |lag: usize| {
        let value = (1.0 - lag as f64 / size as f64) * phase.re + phase.im / PI;
        phase *= step;
        value as f32
    };
    (0..size).map(at).collect()
}

/// The equations over a block, as they would be if the precision did not change during it.
struct Steady<'a> {
    frames: &'a [Spectra],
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
        transform: &mut Stft,
    ) -> Hermitian {
        let stft = &mut *self.stft;
        let per_sample = (stft.size() / 2) as f32 / block.len() as f32;
        let weights: Vec<_> = (self.frames.iter().enumerate())
            .filter(|(_, frame)| frame.start < block.end && block.start < frame.start + stft.size())
            .map(|(index, frame)| {
                (
                    index,
                    per_sample
                        * share(
                            std::slice::from_ref(block),
                            frame.start..frame.start + stft.size(),
                        ),
                )
            })
            .collect();
        let entry = self.precision.sum_over(&weights);
        let mut overlap = window_overlap(window_size);
        overlap.truncate(stft.size());
        let Stft {
            fft,
            frame: samples,
            ..
        } = transform;
        let mut matrix = Hermitian::from_fn(members.len(), |i, j| {
            let response = &mut stft.frame;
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

/// The causal filter whose power is one over `precision`, from the cepstrum. It makes up for the
/// gain of a forward and an inverse transform.
fn minimum_phase(Stft { fft, frame, .. }: &mut Stft, precision: &[Complex32]) -> Row {
    let (size, scale) = (fft.size(), (fft.size() as f32).recip());
    let floor = ROUNDING_SHARE * precision.iter().fold(0.0, |most, value| value.re.max(most));
    let mut filter: Row = (precision.iter())
        .map(|value| (-scale * value.re.max(floor).ln()).into())
        .collect();
    fft.inverse(&mut filter, frame);
    frame[0] *= 0.5;
    frame[size / 2] *= 0.5;
    frame[size / 2 + 1..].fill(0.0);
    fft.forward(frame, &mut filter);
    filter
        .iter()
        .map(|logarithm| scale * logarithm.exp())
        .collect()
}

/// A block of one gap. Next to one edge, the inverse of a Toeplitz matrix is `L Lᵀ`, where `L` is
/// the minimum-phase filter that runs away from that edge (the Wiener-Hopf factorisation).
struct Single {
    indices: Range<usize>,
    /// The transform under each taper, and the spectrum of its `L`.
    passes: Vec<(Stft, Row)>,
    scratch: [Row; 2],
}

impl Single {
    fn new(gap: &Unknowns, block: Range<usize>, tapers: &[Taper], steady: &mut Steady) -> Self {
        let len = block.len();
        let window = window::sine(if tapers == [Taper::Whole] {
            len
        } else {
            2 * len
        });
        let mut transform = Stft::padded(Vec::new(), 2 * len);
        let precision = steady.matrix(&[gap.member], &block, window.len(), &mut transform);
        let forwards = minimum_phase(&mut transform, precision.entry(0, 0));
        let passes = tapers.iter().map(|taper| {
            let (taper, filter) = match taper {
                Taper::Falling => (&window[len..], forwards.clone()),
                Taper::Whole => (&window[..], forwards.clone()),
                Taper::Rising => (
                    &window[..len],
                    forwards.iter().map(Complex32::conj).collect(),
                ),
            };
            (Stft::padded(taper.to_vec(), 2 * len), filter)
        });
        Self {
            indices: gap.indices(&block),
            passes: passes.collect(),
            scratch: [transform.zeros(), transform.zeros()],
        }
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        let [spectrum, product] = &mut self.scratch;
        for (stft, filter) in &mut self.passes {
            stft.analyse(&slope[self.indices.clone()], spectrum);
            product.fill(Complex32::ZERO);
            add_conjugate_product(product, filter, spectrum);
            stft.fft.inverse(product, &mut stft.frame);
            stft.frame[self.indices.len()..].fill(0.0);
            stft.fft.forward(&mut stft.frame, spectrum);
            product.fill(Complex32::ZERO);
            add_product(product, filter, spectrum);
            stft.add(product, &mut guess[self.indices.clone()], 0);
        }
    }
}

/// A block in which several channels are lost, solved bin by bin.
struct Joint {
    /// Where the block of each channel starts among the unknowns.
    offsets: Vec<usize>,
    inverse: Hermitian,
    stft: Stft,
    spectra: Vec<Row>,
    product: Row,
}

impl Joint {
    fn new(gaps: &[&Unknowns], block: Range<usize>, steady: &mut Steady) -> Self {
        let mut stft = Stft::padded(window::sine(block.len()), block.len() * 3 / 2);
        let members: Vec<usize> = gaps.iter().map(|gap| gap.member).collect();
        let mut inverse = steady.matrix(&members, &block, block.len(), &mut stft);
        inverse.load_diagonal(JOINT_RIDGE, 0.0);
        inverse.invert();
        let gain = (JOINT_WEIGHT / stft.size() as f32).sqrt();
        stft.window.iter_mut().for_each(|weight| *weight *= gain);
        Self {
            offsets: gaps.iter().map(|gap| gap.indices(&block).start).collect(),
            inverse,
            spectra: vec![stft.zeros(); gaps.len()],
            product: stft.zeros(),
            stft,
        }
    }

    fn add(&mut self, slope: &[f32], guess: &mut [f32]) {
        for (&offset, spectrum) in self.offsets.iter().zip(&mut self.spectra) {
            self.stft.analyse(&slope[offset..], spectrum);
        }
        for (line, &offset) in self.offsets.iter().enumerate() {
            self.inverse
                .line_times(line, &self.spectra, &mut self.product);
            self.stft.add(&mut self.product, &mut guess[offset..], 0);
        }
    }
}
