//! The gap list of one channel, and how far jobs have been planned for it.

use std::ops::Range;

use crate::stream::Origin;

/// Who says that samples are lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Mark(u64),
    Finding(u64),
    /// Earlier claims of a long gap, rolled into one.
    Past,
}

/// Lost samples, according to one mark or finding. Claims that touch merge into one gap, which
/// has the same shape.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub source: Source,
    pub start: i64,
    /// `i64::MAX` while open.
    pub end: i64,
    /// No sample before this may change.
    pub floor: i64,
    pub origin: Origin,
}

impl Claim {
    pub fn span(&self) -> Range<i64> {
        self.start..self.end
    }

    /// The first sample that a repair replaces fully.
    pub fn first_repaired(&self) -> i64 {
        self.start.max(self.floor)
    }
}

/// Part of a gap that was planned before the gap's end was known.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub gap_start: i64,
    /// The end of the samples that its job writes.
    pub end: i64,
}

#[derive(Debug, Default)]
pub struct Claims {
    /// Sorted by start.
    claims: Vec<Claim>,
    /// Every lost sample before this belongs to a job.
    cursor: i64,
    /// The first lost sample that belongs to no job.
    next: Option<i64>,
    /// The latest piece of an unfinished gap. It may prove to run past the gap.
    piece: Option<Piece>,
    /// The end of that gap, if the cursor has passed it.
    overrun: Option<i64>,
}

impl Claims {
    pub fn cursor(&self) -> i64 {
        self.cursor
    }

    pub fn next(&self) -> Option<i64> {
        self.next
    }

    pub fn overrun(&self) -> Option<i64> {
        self.overrun
    }

    /// Notes a job up to `until`, which is a `piece` if the gap goes on. Returns the previous piece.
    pub fn plan(&mut self, until: i64, piece: Option<Piece>) -> Option<Piece> {
        let previous = std::mem::replace(&mut self.piece, piece);
        self.move_cursor(until);
        previous
    }

    /// Has everything from `position` on planned again.
    pub fn rewind(&mut self, position: i64) {
        self.move_cursor(self.cursor.min(position));
    }

    fn move_cursor(&mut self, cursor: i64) {
        self.cursor = cursor;
        let rests = self
            .claims
            .iter()
            .map(|claim| claim.first_repaired().max(cursor)..claim.end);
        self.next = rests
            .filter(|rest| !rest.is_empty())
            .map(|rest| rest.start)
            .min();
        self.overrun = self.piece.and_then(|piece| {
            let gap = self.gaps(piece.gap_start..piece.gap_start + 1).pop()?;
            (gap.end <= cursor).then_some(gap.end)
        });
    }

    /// Adds a claim. What was planned beyond its start is planned again, with the better mask.
    pub fn add(&mut self, claim: Claim) {
        let known = self
            .gaps(claim.span())
            .iter()
            .any(|gap| gap.first_repaired() <= claim.first_repaired() && claim.end <= gap.end);
        self.hold(claim);
        if !known && claim.start < claim.end {
            self.rewind(claim.first_repaired());
        }
    }

    /// Adds a claim whose edges may still move, and so leaves alone what is planned already.
    pub fn hold(&mut self, claim: Claim) {
        let index = self
            .claims
            .partition_point(|other| other.start <= claim.start);
        self.claims.insert(index, claim);
        self.move_cursor(self.cursor);
    }

    pub fn take(&mut self, source: Source) -> Option<Claim> {
        let claim = self.claims.remove(
            self.claims
                .iter()
                .rposition(|claim| claim.source == source)?,
        );
        self.move_cursor(self.cursor);
        Some(claim)
    }

    /// Ends at `end` the chosen claims that would last longer.
    pub fn end(&mut self, chosen: impl Fn(Source) -> bool, end: i64) {
        for claim in self.claims.iter_mut().filter(|claim| chosen(claim.source)) {
            claim.end = claim.end.min(end);
        }
        self.move_cursor(self.cursor);
    }

    /// The gaps that overlap `range`, whole and in order.
    pub fn gaps(&self, range: Range<i64>) -> Vec<Claim> {
        let mut gaps: Vec<Claim> = Vec::new();
        for claim in self.claims.iter().filter(|claim| claim.start < claim.end) {
            match gaps.last_mut() {
                Some(gap) if claim.start <= gap.end => {
                    gap.end = gap.end.max(claim.end);
                    if claim.start <= gap.first_repaired() {
                        gap.floor = gap.floor.min(if claim.start == gap.start {
                            claim.floor
                        } else {
                            claim.first_repaired()
                        });
                    }
                    gap.origin = gap.origin.or_surer(claim.origin);
                }
                Some(gap) if gap.end <= range.start => *gap = *claim,
                _ if claim.start >= range.end => break,
                _ => gaps.push(*claim),
            }
        }
        gaps.retain(|gap| gap.start < range.end && range.start < gap.end);
        gaps
    }

    /// Forgets claims that end before `position`, but not where a gap that lasts longer began.
    pub fn forget_before(&mut self, position: i64) {
        let lasting = self.gaps(position - 1..position).pop();
        self.claims.retain(|claim| claim.end >= position);
        if let Some(gap) = lasting {
            self.claims.insert(
                0,
                Claim {
                    source: Source::Past,
                    end: position,
                    ..gap
                },
            );
        }
    }
}
