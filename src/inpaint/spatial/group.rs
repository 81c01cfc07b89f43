//! Related channels that share one model, and the rounds of learning and solving that rebuild them.

use std::ops::Range;

use super::evidence::Evidence;
use super::precision::Precision;
use super::scene::{Frame, Member, Scene, Stft, shared_stretch};
use super::shape::{Levels, Shape};
use super::solver::Solver;
use crate::dsp::fft::fast_size;
use crate::dsp::hermitian::Hermitian;
use crate::inpaint::{Cancel, Excerpt};

/// Long frames resolve partials and hold a room's early echoes.
const FRAME_MS: f32 = 128.0;
/// A pair has so few values to learn in each bin that it can afford longer frames.
const PAIR_FRAME_MS: f32 = 170.0;
/// Frames for a pair with a long gap, which carry held notes across it.
const LONG_PAIR_FRAME_MS: f32 = 340.0;
/// From this length the longer frames do better.
const LONG_GAP_MS: f32 = 40.0;
/// A channel with less than this share of the excerpt recorded cannot be learned anew.
const LEAST_RECORDED_SHARE: f32 = 0.3;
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

    /// Whether a member has been lost for so long that the model is all that is left of it.
    pub fn is_irreplaceable(&self, excerpt: &Excerpt) -> bool {
        self.members.iter().any(|member| {
            let reliable = excerpt.tracks[member.channel].reliable();
            let recorded: usize = reliable.iter().map(Range::len).sum();
            (recorded as f32) < LEAST_RECORDED_SHARE * excerpt.frames() as f32
        })
    }

    /// Rebuilds the wanted spans of all members.
    pub fn complete(&mut self, excerpt: &mut Excerpt, cancel: &Cancel) {
        let Some(wanted) = self.wanted(excerpt) else {
            return;
        };
        let size = self.frame_size(excerpt);
        let hop = size as i64 / 2;
        self.model.take_if(|model| model.frame_size() != size);
        let Layout { past, present } = self.layout(excerpt, &wanted, hop);
        let stft = &mut Stft::new(size);
        let stretch = past.start * hop - excerpt.origin..(present.end + 1) * hop - excerpt.origin;
        let mut scene = Scene::new(excerpt, &self.members, stretch, wanted);
        let start = |frame: i64| ((frame - past.start) * hop) as usize;
        let settled: Vec<_> = (past.clone().map(start))
            .filter(|&start| !scene.has_lost(start..start + size))
            .map(|start| scene.frame(stft, start))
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

    fn frame_size(&self, excerpt: &Excerpt) -> usize {
        let has_long_gap = |member: &Member| {
            let track = &excerpt.tracks[member.channel];
            track.lost.iter().any(|lost| {
                lost.len() >= excerpt.rate.samples(LONG_GAP_MS)
                    && track.wanted.iter().any(|wanted| wanted.start == lost.start)
            })
        };
        let ms = match &self.model {
            Some(model) if self.is_irreplaceable(excerpt) => return model.frame_size(),
            _ if self.members.len() > 2 => FRAME_MS,
            _ if self.members.iter().any(has_long_gap) => LONG_PAIR_FRAME_MS,
            _ => PAIR_FRAME_MS,
        };
        fast_size(excerpt.rate.samples(ms))
    }

    /// From the first wanted sample to the last, counted in a member without delay.
    fn wanted(&self, excerpt: &Excerpt) -> Option<Range<i64>> {
        let spans = self.members.iter().flat_map(|member| {
            (excerpt.tracks[member.channel].wanted.iter())
                .map(|span| span.start as i64 - member.delay..span.end as i64 - member.delay)
        });
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    fn layout(&self, excerpt: &Excerpt, wanted: &Range<i64>, hop: i64) -> Layout {
        // Each sample lies in the frame that starts last before it, and in the one before that.
        let frame_at = |at: i64| (excerpt.origin + at).div_euclid(hop);
        let needed = frame_at(wanted.start) - 1..frame_at(wanted.end - 1) + 1;
        let shared = shared_stretch(excerpt, &self.members);
        let centred = frame_at(shared.start)..frame_at(shared.end);
        let start = centred
            .start
            .clamp(needed.start - CONTEXT_FRAMES, needed.start);
        let end = centred.end.clamp(needed.end, needed.end + CONTEXT_FRAMES);
        let unseen = self
            .model
            .as_ref()
            .map_or(i64::MIN, |model| model.next_frame);
        Layout {
            past: unseen.max(centred.start).min(start)..start,
            present: start..end,
        }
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

    fn frame_size(&self) -> usize {
        2 * (self.shape.rest.bins() - 1)
    }
}

fn levels(shape: &Shape, frames: &[Frame]) -> Vec<Levels> {
    frames.iter().map(|frame| shape.levels(frame)).collect()
}
