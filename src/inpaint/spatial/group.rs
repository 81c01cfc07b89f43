//! Related channels that share one model, and the rounds of learning and solving that rebuild them.

use std::ops::Range;

use super::evidence::Evidence;
use super::precision::Precision;
use super::scene::{Frame, Member, Scene, Stft};
use super::shape::{Levels, Shape};
use super::solver::Solver;
use crate::dsp::fft::fast_size;
use crate::dsp::hermitian::Hermitian;
use crate::inpaint::{Cancel, Excerpt};

/// Long frames resolve partials and hold a room's early echoes.
const FRAME_MS: f32 = 128.0;
/// A pair has so few values to learn in each bin that it can afford longer frames.
const PAIR_FRAME_MS: f32 = 250.0;
/// Times that the model is fitted to the estimate and the estimate to the model.
const ROUNDS: usize = 3;
/// Frames to each side of those with wanted samples that take part in the solve.
const CONTEXT_FRAMES: i64 = 2;
/// How far a frame is trusted while its gaps still hold zeros.
const FIRST_ROUND_TRUST: f32 = 0.1;

/// Two or more related channels.
pub struct Group {
    pub members: Vec<Member>,
    model: Option<Model>,
}

/// What earlier jobs have learned.
struct Model {
    evidence: Evidence,
    shape: Shape,
    /// The first frame that is not in `evidence`.
    next_frame: i64,
}

/// Frames by number. Frame 0 starts at the zero of [`Excerpt::origin`], so jobs agree on them.
struct Layout {
    /// Those whose samples will not change any more.
    past: Range<i64>,
    /// Those that take part in the solve.
    present: Range<i64>,
}

impl Group {
    pub fn new(members: Vec<Member>) -> Self {
        Self {
            members,
            model: None,
        }
    }

    pub fn contains(&self, channel: usize) -> bool {
        self.members.iter().any(|member| member.channel == channel)
    }

    /// Rebuilds the wanted spans of all members.
    pub fn complete(&mut self, excerpt: &mut Excerpt, cancel: &Cancel) {
        let frame_ms = if self.members.len() == 2 {
            PAIR_FRAME_MS
        } else {
            FRAME_MS
        };
        let size = fast_size(excerpt.rate.samples(frame_ms));
        let hop = size as i64 / 2;
        let Some(Layout { past, present }) = self.layout(excerpt, hop) else {
            return;
        };
        let stft = &mut Stft::new(size);
        let stretch = past.start * hop - excerpt.origin..(present.end + 1) * hop - excerpt.origin;
        let mut scene = Scene::new(excerpt, &self.members, stretch);
        let start = |frame: i64| ((frame - past.start) * hop) as usize;
        let mut settled: Vec<usize> = past.clone().map(start).collect();
        settled.retain(|&start| !scene.has_lost(stft, start));
        let settled: Vec<_> = settled
            .iter()
            .map(|&start| scene.frame(stft, start))
            .collect();
        let mut frames: Vec<_> = present
            .map(|frame| scene.frame(stft, start(frame)))
            .collect();

        let model = (self.model).get_or_insert_with(|| Model::new(&settled, &frames, past.end));
        let Model {
            evidence,
            shape,
            next_frame,
        } = model;
        evidence.add(&settled, &levels(shape, &settled), shape, 1.0);
        *next_frame = past.end.max(*next_frame);

        let solver = Solver::new(&scene, &frames, size);
        for round in 0..ROUNDS {
            if cancel.is_requested() {
                return;
            }
            let trust = if round == 0 { FIRST_ROUND_TRUST } else { 1.0 };
            let mut evidence = evidence.clone();
            evidence.add(&frames, &levels(shape, &frames), shape, trust);
            *shape = evidence.into_shape();
            let precision = Precision::new(shape, &frames, &levels(shape, &frames), round > 0);
            solver.improve(&mut scene, &mut frames, &precision, stft, cancel);
        }
        scene.deliver(excerpt, &self.members);
    }

    /// `None` if nothing is wanted.
    fn layout(&self, excerpt: &Excerpt, hop: i64) -> Option<Layout> {
        let frame_at = |at: usize, member: &Member| {
            (excerpt.origin + at as i64 - member.delay).div_euclid(hop)
        };
        let members = || self.members.iter();
        let wanted = members().flat_map(|member| {
            let spans = excerpt.tracks[member.channel].wanted.iter();
            spans.flat_map(|span| [span.start, span.end - 1].map(|at| frame_at(at, member)))
        });
        // Each sample lies in the frame that starts last before it, and in the one before that.
        let needed = wanted.clone().min()? - 1..wanted.max()? + 1;
        let first_whole = members().map(|member| frame_at(0, member) + 1).max()?;
        let last_whole = members()
            .map(|member| frame_at(excerpt.frames(), member) - 2)
            .min()?;
        let context = CONTEXT_FRAMES;
        let start = first_whole.clamp(needed.start - context, needed.start);
        let end = (last_whole + 1).clamp(needed.end, needed.end + context);
        let unseen = self
            .model
            .as_ref()
            .map_or(i64::MIN, |model| model.next_frame);
        Some(Layout {
            past: unseen.max(first_whole).min(start)..start,
            present: start..end,
        })
    }
}

impl Model {
    /// Starts from a rough shape, against which the levels of the first frames can be measured.
    fn new(settled: &[Frame], present: &[Frame], next_frame: i64) -> Self {
        let (channels, bins) = (present[0].spectra.len(), present[0].spectra[0].len());
        let unrelated = Shape::new(Hermitian::diagonal(channels, bins, 1.0));
        let mut rough = Evidence::new(channels, bins);
        rough.add(settled, &levels(&unrelated, settled), &unrelated, 1.0);
        rough.add(
            present,
            &levels(&unrelated, present),
            &unrelated,
            FIRST_ROUND_TRUST,
        );
        Self {
            evidence: Evidence::new(channels, bins),
            shape: rough.into_shape(),
            next_frame,
        }
    }
}

fn levels(shape: &Shape, frames: &[Frame]) -> Vec<Levels> {
    frames.iter().map(|frame| shape.levels(frame)).collect()
}
