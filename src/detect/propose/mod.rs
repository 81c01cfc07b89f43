//! Proposes spans that may be damage, generously: the numbers here only bound the judge's work.
//!
//! The scan raises a [`Candidate`] where damage may start, and follows it to its end. When it is due,
//! it gives its [`Proposal`]s.

mod breaks;
mod burst;
mod copy;
mod dip;
mod flat;

pub use breaks::breaks_at;

use super::track::Track;

/// How a span was found. Where two overlap, the earlier source has the more exact edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Equal samples.
    #[default]
    Flat,
    /// Samples near zero.
    Faint,
    /// Earlier audio again.
    Copy,
    /// Noise that starts and stops.
    Burst,
    /// A short lull beside a break.
    Lull,
    /// Two breaks close together.
    Pair,
    /// A level that falls and returns.
    Dip,
    /// One break, and the wrong samples in it, if any.
    Break,
}

/// What is known of a span from finding it.
#[derive(Clone, Copy, Default)]
pub struct Pattern {
    /// The value of equal samples.
    pub value: f32,
    /// How many zeros came before it at a steady pace.
    pub beats: usize,
    /// How far back a copy's source is.
    pub lag: usize,
    /// A copy's amplitude over its source's.
    pub gain: f32,
    /// The share of a copy's power that its source does not explain.
    pub mismatch: f32,
}

#[derive(Clone, Copy)]
pub struct Proposal {
    pub source: Source,
    pub start: usize,
    /// `None` while the span goes on.
    pub end: Option<usize>,
    pub pattern: Pattern,
}

impl Proposal {
    /// Its samples so far.
    pub fn extent(&self, now: usize) -> std::ops::Range<usize> {
        self.start..self.end.unwrap_or(now)
    }

    fn new(source: Source, start: usize, end: Option<usize>) -> Self {
        Self {
            source,
            start,
            end,
            pattern: Pattern::default(),
        }
    }
}

/// What it takes to follow a candidate.
enum Follower {
    Flat(flat::Flat),
    Dip(dip::Dip),
    Copy(copy::Repeat),
    Burst(burst::Burst),
    Break(breaks::Break),
}

/// What following a candidate through the newest block showed.
enum Progress {
    GoesOn,
    Ends(usize),
    /// It ended as damage does not.
    Fizzles,
}

pub struct Candidate {
    pub span: Proposal,
    follower: Follower,
}

impl Candidate {
    /// Follows it through the newest block. Returns whether it is still worth judging.
    pub fn follow(&mut self, track: &Track) -> bool {
        let span = &mut self.span;
        let progress = match &mut self.follower {
            _ if span.end.is_some() => return true,
            Follower::Flat(flat) => flat.follow(track, span),
            Follower::Dip(dip) => dip.follow(track, span),
            Follower::Copy(copy) => copy.follow(track, span),
            Follower::Burst(burst) => burst.follow(track, span),
            Follower::Break(_) => Progress::Ends(span.start),
        };
        match progress {
            Progress::GoesOn => {}
            Progress::Ends(end) => span.end = Some(end.max(span.start)),
            Progress::Fizzles => span.end = Some(track.now()),
        }
        !matches!(progress, Progress::Fizzles)
    }

    /// Takes in `next`, if the two are parts of one gap.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let (Follower::Flat(flat), Follower::Flat(sequel)) = (&mut self.follower, &next.follower)
        else {
            return false;
        };
        let absorbs = flat.absorb(&self.span, sequel, &next.span);
        if absorbs {
            (self.span.end, self.span.pattern.value) = (next.span.end, 0.0);
        }
        absorbs
    }

    /// The spans to judge, given all that has arrived; the likeliest to be exact first.
    pub fn proposals(&self, track: &Track) -> Vec<Proposal> {
        match &self.follower {
            Follower::Flat(_) | Follower::Burst(_) => vec![self.span],
            Follower::Dip(dip) => dip.proposal(track, self.span).into_iter().collect(),
            Follower::Copy(copy) => copy.proposals(track, self.span),
            Follower::Break(found) => found.proposals(track, self.span.start),
        }
    }
}

/// Watches one channel for candidates.
#[derive(Default)]
pub struct Scan {
    flats: flat::Scan,
    dips: dip::Scan,
    copies: copy::Scan,
}

impl Scan {
    /// The candidates that show in the newest block, followed to its end.
    #[inline(always)]
    pub fn raise(&mut self, track: &Track) -> Vec<Candidate> {
        let mut raised = Vec::new();
        self.flats.raise(track, &mut raised);
        self.dips.raise(track, &mut raised);
        self.copies.raise(track, &mut raised);
        raised.extend(burst::raise(track));
        raised.extend(breaks::raise(track));
        raised.retain_mut(|candidate| candidate.follow(track));
        raised
    }

    /// Tells the scan whether a copy is being followed, which needs no finding again.
    pub fn set_following_copy(&mut self, is_following: bool) {
        self.copies.is_paused = is_following;
    }
}
