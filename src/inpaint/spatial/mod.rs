//! Rebuilds a channel from the others and from its own past and future.
//!
//! The spectra of related channels are modelled as Gaussian vectors. In each bin their covariance
//! has a shape that changes slowly, learned from recorded audio, and levels that change with every
//! frame. The fill is the set of samples that this model holds most likely: the shape ties it to
//! the other channels, and the fine structure of the levels ties it to the audio on either side.

mod covariance;
mod precision;
mod preconditioner;
mod shape;
mod signal;
mod solver;

use std::ops::Range;

use super::excerpt::{Cancel, Excerpt, Member, Track};
use crate::dsp::fft::fast_size;
use crate::dsp::hermitian::Hermitian;
use crate::dsp::stft::Stft;
use crate::dsp::window;
use covariance::Covariance;
use precision::Precision;
use shape::{Levels, Shape};
use signal::{Signal, Spectra, shared_stretch};
use solver::Solver;

/// Long frames resolve partials and hold a room's early echoes.
const FRAME_MS: f32 = 128.0;
/// A pair has so few values to learn in each bin that it can afford longer frames, which carry
/// held notes across a gap. Each length is for gaps of at least so many milliseconds.
const PAIR_FRAMES_MS: [(f32, f32); 3] = [(680.0, 120.0), (340.0, 40.0), (170.0, 0.0)];
/// Times that the model is fitted to the estimate and the estimate to the model.
const ROUNDS: usize = 3;
/// Frames to each side of those with wanted samples that take part in the solve.
const CONTEXT_FRAMES: i64 = 2;
/// Frames that a new model learns from, if there are so many.
const LEARNED_FRAMES: i64 = 16;
/// How far a frame is trusted while its gaps still hold zeros.
const FIRST_ROUND_TRUST: f32 = 0.1;

/// What earlier jobs have learned.
pub struct Model {
    covariance: Covariance,
    shape: Shape,
    /// The first frame that is not in `covariance`.
    next_frame: i64,
}

/// Frames by number. Frame 0 starts at the zero of [`Excerpt::origin`], so jobs agree on them.
struct Layout {
    /// Those whose samples will not change any more.
    past: Range<i64>,
    /// Those that take part in the solve.
    present: Range<i64>,
    /// Those after it that stand in for a past that is too short to learn from.
    future: Range<i64>,
}

/// Rebuilds the wanted spans of an excerpt whose channels are all related.
pub fn complete(
    excerpt: &mut Excerpt,
    members: &[Member],
    model: &mut Option<Model>,
    cancel: &Cancel,
) {
    let Some(wanted) = wanted(excerpt, members) else {
        return;
    };
    let size = frame_size(excerpt, model.as_ref());
    let hop = size as i64 / 2;
    model.take_if(|model| model.frame_size() != size);
    let Layout {
        past,
        present,
        future,
    } = layout(excerpt, members, model.as_ref(), &wanted, hop);
    let stft = &mut Stft::new(window::sine(size));
    let stretch = past.start * hop - excerpt.origin..(future.end + 1) * hop - excerpt.origin;
    let mut signal = Signal::new(excerpt, members, stretch, wanted);
    let start = |frame: i64| ((frame - past.start) * hop) as usize;
    let settled: Vec<_> = (past.clone().chain(future.rev()).map(start))
        .filter(|&start| !signal.has_lost(start..start + size))
        .map(|start| signal.frame(stft, start))
        .collect();
    let mut frames: Vec<_> = present
        .map(|frame| signal.frame(stft, start(frame)))
        .collect();

    let model = model.get_or_insert_with(|| Model::new(&settled, &frames, past.end));
    let Model {
        covariance,
        shape,
        next_frame,
    } = model;
    covariance.add(&settled, &levels(shape, &settled), shape, 1.0);
    *next_frame = past.end.max(*next_frame);

    let solver = Solver::new(&signal, &frames, size);
    for round in 0..ROUNDS {
        if cancel.is_requested() {
            return;
        }
        let trust = if round == 0 { FIRST_ROUND_TRUST } else { 1.0 };
        let mut covariance = covariance.clone();
        covariance.add(&frames, &levels(shape, &frames), shape, trust);
        *shape = covariance.into_shape();
        let precision = Precision::new(shape, &frames, &levels(shape, &frames), round > 0);
        solver.improve(&mut signal, &mut frames, &precision, stft, cancel);
    }
    signal.deliver(excerpt, members);
}

fn frame_size(excerpt: &Excerpt, model: Option<&Model>) -> usize {
    if let Some(model) = model.filter(|_| excerpt.tracks.iter().any(Track::is_mostly_missing)) {
        return model.frame_size();
    }
    let gaps = excerpt.tracks.iter().flat_map(|track| {
        let is_wanted =
            |lost: &&Range<usize>| track.wanted.iter().any(|wanted| wanted.start == lost.start);
        track.lost.iter().filter(is_wanted)
    });
    let mut lengths = PAIR_FRAMES_MS.iter().filter(|_| excerpt.tracks.len() <= 2);
    let fitting = lengths
        .find(|&&(_, gap_ms)| (gaps.clone()).any(|gap| gap.len() >= excerpt.rate.samples(gap_ms)));
    let ms = fitting.map_or(FRAME_MS, |&(frame_ms, _)| frame_ms);
    fast_size(excerpt.rate.samples(ms))
}

/// From the first wanted sample to the last, counted in a member without delay.
fn wanted(excerpt: &Excerpt, members: &[Member]) -> Option<Range<i64>> {
    let spans = excerpt
        .tracks
        .iter()
        .zip(members)
        .flat_map(|(track, member)| {
            (track.wanted.iter())
                .map(|span| span.start as i64 - member.delay..span.end as i64 - member.delay)
        });
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

fn layout(
    excerpt: &Excerpt,
    members: &[Member],
    model: Option<&Model>,
    wanted: &Range<i64>,
    hop: i64,
) -> Layout {
    // Each sample lies in the frame that starts last before it, and in the one before that.
    let frame_at = |at: i64| (excerpt.origin + at).div_euclid(hop);
    let needed = frame_at(wanted.start) - 1..frame_at(wanted.end - 1) + 1;
    let shared = shared_stretch(excerpt, members);
    let centred = frame_at(shared.start)..frame_at(shared.end);
    let start = centred
        .start
        .clamp(needed.start - CONTEXT_FRAMES, needed.start);
    let end = centred.end.clamp(needed.end, needed.end + CONTEXT_FRAMES);
    let unseen = model.map_or(i64::MIN, |model| model.next_frame);
    let lacking = model.map_or((LEARNED_FRAMES - (start - centred.start)).max(0), |_| 0);
    Layout {
        past: unseen.max(centred.start).min(start)..start,
        present: start..end,
        future: end..(centred.end - 1).clamp(end, end + lacking),
    }
}

impl Model {
    /// Starts from a rough shape, against which the levels of the first frames can be measured.
    fn new(settled: &[Spectra], present: &[Spectra], next_frame: i64) -> Self {
        let (channels, bins) = (present[0].spectra.len(), present[0].spectra[0].len());
        let unrelated = Shape::new(Hermitian::diagonal(channels, bins, 1.0));
        let mut rough = Covariance::new(channels, bins);
        rough.add(settled, &levels(&unrelated, settled), &unrelated, 1.0);
        rough.add(
            present,
            &levels(&unrelated, present),
            &unrelated,
            FIRST_ROUND_TRUST,
        );
        Self {
            covariance: Covariance::new(channels, bins),
            shape: rough.into_shape(),
            next_frame,
        }
    }

    fn frame_size(&self) -> usize {
        2 * (self.shape.rest.bins() - 1)
    }
}

fn levels(shape: &Shape, frames: &[Spectra]) -> Vec<Levels> {
    frames.iter().map(|frame| shape.levels(frame)).collect()
}
