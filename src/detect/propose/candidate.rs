//! A place where damage may start, and how it is followed to its end.

use crate::detect::proposal::Proposal;
use crate::detect::track::Track;

/// What following a candidate through the newest block showed.
pub enum Progress {
    GoesOn,
    Ends(usize),
    /// It ended as damage does not.
    Fizzles,
}

/// What is particular to one clue.
pub trait Follow: Send {
    fn follow(&mut self, track: &Track, span: &Proposal) -> Progress;

    /// The spans to judge, given all that has arrived; the likeliest to be exact first.
    fn proposals(&self, _track: &Track, span: Proposal) -> Vec<Proposal> {
        vec![span]
    }

    /// Whether `next`, which has been followed up to now, carries `span` on.
    fn absorb(&mut self, _track: &Track, _span: &Proposal, _next: &Proposal) -> bool {
        false
    }
}

pub struct Candidate {
    pub span: Proposal,
    follower: Box<dyn Follow>,
}

impl Candidate {
    pub fn new(span: Proposal, follower: impl Follow + 'static) -> Self {
        Self {
            span,
            follower: Box::new(follower),
        }
    }

    /// Follows it through the newest block. Returns whether it is still worth judging.
    pub fn follow(&mut self, track: &Track) -> bool {
        let span = &mut self.span;
        let progress = self.follower.follow(track, span);
        match progress {
            Progress::GoesOn => {}
            Progress::Ends(end) => span.end = Some(end.max(span.start)),
            Progress::Fizzles => span.end = Some(track.now()),
        }
        !matches!(progress, Progress::Fizzles)
    }

    /// Takes in `next`, if the two are parts of one gap.
    pub fn absorb(&mut self, track: &Track, next: &Self) -> bool {
        let absorbs = self.follower.absorb(track, &self.span, &next.span);
        if absorbs {
            (self.span.end, self.span.pattern.value) = (next.span.end, next.span.pattern.value);
        }
        absorbs
    }

    pub fn proposals(&self, track: &Track) -> Vec<Proposal> {
        self.follower.proposals(track, self.span)
    }
}
