//! A candidate on its way to a verdict.

use super::features::{self, Features, Neighbours, Opening, Scene, Trace};
use super::forest::SCREEN;
use super::proposal::{Clue, Proposal};
use super::propose::Candidate;
use super::reports::Onset;
use super::track::{Claim, Track};

/// The blocks after a span that are awaited, where there is time.
pub const CONTEXT: usize = 250;
/// A span of more blocks than this has its start described before that is forgotten.
const LONG: usize = 400;
/// A span of so many blocks is a hole, which is listed even if that is too late to repair it.
const HOLE: usize = 100;

#[derive(Clone, Copy)]
pub enum Stage {
    Waiting,
    /// Not believed on what could be seen in time. It is judged again with all its context.
    Doubted,
    /// Reported while it goes on.
    Believed(Onset),
    Decided,
}

pub struct Pending {
    pub candidate: Candidate,
    pub stage: Stage,
    /// Until the neighbours are told of it.
    trace: Option<Trace>,
    opening: Option<Box<Opening>>,
}

impl Pending {
    pub fn new(candidate: Candidate, track: &Track) -> Self {
        Self {
            trace: Some(Trace::open(track, &candidate.span)),
            candidate,
            stage: Stage::Waiting,
            opening: None,
        }
    }

    pub fn span(&self) -> &Proposal {
        &self.candidate.span
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self.stage, Stage::Waiting | Stage::Doubted)
    }

    /// When it must be judged, if the detector may see `sight` samples past a start.
    pub fn due(&self, sight: usize, block: usize) -> usize {
        let settled = self
            .span()
            .end
            .map_or(usize::MAX, |end| end + CONTEXT * block);
        match self.stage {
            Stage::Waiting => settled.min(self.span().start.saturating_add(sight)),
            Stage::Doubted => settled,
            Stage::Believed(_) | Stage::Decided => usize::MAX,
        }
    }

    /// Moves on from a verdict that found nothing.
    pub fn reject(&mut self, track: &Track) {
        let Proposal { start, end, .. } = *self.span();
        let has_more_to_show = end.is_none_or(|end| {
            end - start >= HOLE * track.block && track.now() < end + CONTEXT * track.block
        });
        self.stage = if has_more_to_show {
            Stage::Doubted
        } else {
            Stage::Decided
        };
    }

    /// Drops a candidate that fizzled.
    pub fn abandon(&mut self) {
        (self.stage, self.trace) = (Stage::Decided, None);
    }

    /// Notes what will be needed of it. Returns whether it must be kept.
    pub fn age(&mut self, scene: Scene, neighbours: &mut Neighbours) -> bool {
        let (track, span) = (scene.track(), *self.span());
        let blocks_since = |position: usize| (track.now() - position) / track.block;
        let Some(end) = span.end else {
            if self.opening.is_none() && track.now() - span.start > LONG * track.block {
                self.opening = Some(Box::new(Opening::new(scene, &span)));
            }
            return true;
        };
        if track.now() >= end + Trace::DELAY * track.block
            && let Some(trace) = self.trace.take()
        {
            neighbours.add(track, span.clue, trace, end);
        }
        // Another channel may yet ask after it.
        !matches!(self.stage, Stage::Decided) || blocks_since(end) < CONTEXT + Trace::DELAY
    }

    /// Its proposals that are not mostly explained by detections already.
    pub fn proposals(&self, track: &Track) -> Vec<Proposal> {
        let mut proposals = self.candidate.proposals(track);
        proposals.retain(|proposal| !is_explained(track, proposal));
        proposals
    }

    /// Whether a proposal is worth a closer look. The start of a long one is past glancing at, and
    /// equal samples are judged by their neighbours as much as by themselves.
    pub fn passes_screen(&self, proposal: &Proposal, track: &Track) -> bool {
        let glance = || features::glance(track, proposal).map(|(_, value)| value);
        self.opening.is_some() || proposal.clue == Clue::Flat || SCREEN.predict(&glance()) >= 0.0
    }

    pub fn describe(&self, proposal: &Proposal, scene: Scene, neighbours: &Neighbours) -> Features {
        let describe = |opening: &Opening| features::describe(scene, proposal, opening, neighbours);
        match &self.opening {
            Some(opening) => describe(opening),
            None => describe(&Opening::new(scene, proposal)),
        }
    }
}

/// Whether detections cover so much of a proposal that the rest is only its inexact edges.
pub fn is_explained(track: &Track, proposal: &Proposal) -> bool {
    let span = proposal.extent(track.now());
    let claimed = track.claimed(span.clone());
    let count = |claim| claimed.iter().filter(|&&sample| sample == claim).count();
    let (free, is_mostly_exact) = (count(Claim::Free), 2 * count(Claim::Exact) >= claimed.len());
    // The edge of a gap is a break too.
    let near = proposal.reach(track.block);
    let sides = [span.start - near..span.start, span.end..span.end + near];
    let borders = |claim| {
        sides
            .iter()
            .any(|side| track.claimed(side.clone()).contains(&claim))
    };
    match proposal.clue {
        Clue::Flat | Clue::Copy => free == 0,
        Clue::Pair if proposal.pattern.lag > 0 => free == 0,
        Clue::Burst | Clue::Lull | Clue::Pair
            if count(Claim::Exact) > 0 && free <= 2 * track.block =>
        {
            true
        }
        Clue::Faint => 10 * free <= claimed.len(),
        Clue::Dip | Clue::Burst => is_mostly_exact || 20 * free <= claimed.len(),
        Clue::Lull | Clue::Pair if free < claimed.len() => is_mostly_exact || free == 0,
        Clue::Lull | Clue::Pair | Clue::Break => {
            free < claimed.len() || borders(Claim::Exact) || borders(Claim::Rough)
        }
    }
}
