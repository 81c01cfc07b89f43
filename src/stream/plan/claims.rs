//! The marks and detections of one channel, and the gaps that they merge into where they touch.

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::RangeSet;

use crate::dsp::spans;
use crate::stream::{Channels, Mark, MarkId, Position};

/// Who says that samples are lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The planner: for earlier claims rolled into one, and for NaN that a gap touches.
    Planner,
    Detector,
    Mark(MarkId),
}

/// A claim is known by its start and its owner.
pub type Key = (Position, Owner);

/// A claim has the shape of an exact mark, whoever makes it.
#[derive(Debug, Default)]
pub struct Claims {
    claims: BTreeMap<Key, Mark>,
    /// The samples that are claimed. It remembers for longer than `claims`.
    cover: RangeSet<Position>,
}

impl Claims {
    pub fn cover(&self) -> &RangeSet<Position> {
        &self.cover
    }

    pub fn is_open(&self, key: Key) -> bool {
        (self.claims.get(&key)).is_some_and(|claim| claim.gap.end == Position::END)
    }

    /// The claims of one owner.
    pub fn owned_by(&self, owner: Owner) -> Vec<Key> {
        self.claims
            .keys()
            .filter(|key| key.1 == owner)
            .copied()
            .collect()
    }

    /// Adds a claim, or lengthens the one with the same key. Returns whether it covers more.
    pub fn add(&mut self, owner: Owner, claim: Mark) -> bool {
        let span = claim.gap.span();
        if span.is_empty() {
            return false;
        }
        let kept = self.claims.entry((span.start, owner)).or_insert(claim);
        kept.gap.end = kept.gap.end.max(span.end);
        let is_new = (self.cover.get(&span.start)).is_none_or(|gap| gap.end < span.end);
        self.cover.insert(span);
        is_new
    }

    /// Ends a claim at `end`, unless it ends sooner.
    pub fn end(&mut self, key: Key, end: Position) {
        let Some(claim) = self.claims.get_mut(&key) else {
            return;
        };
        let freed = end.max(key.0)..claim.gap.end;
        let Some(gap) = self
            .cover
            .get(&key.0)
            .filter(|_| !freed.is_empty())
            .cloned()
        else {
            return;
        };
        claim.gap.end = freed.start;
        self.cover.remove(freed.clone());
        let others = self.claims.range(starting_in(gap.start..freed.end));
        (self.cover)
            .extend(others.filter_map(|(_, other)| spans::overlap(&other.gap.span(), &freed)));
    }

    /// Ends every claim at `end`, unless it ends sooner.
    pub fn end_all(&mut self, end: Position) {
        self.claims.retain(|key, claim| {
            claim.gap.end = claim.gap.end.min(end);
            key.0 < end
        });
        self.cover.remove(end..Position::END);
    }

    /// The one claim that a `gap` of the cover amounts to, from those that start before `sight`.
    pub fn merged(&self, gap: &Range<Position>, sight: Position) -> Mark {
        let claims = self
            .claims
            .range(starting_in(gap.start..gap.end.min(sight)));
        let claims = claims
            .map(|(_, claim)| *claim)
            .filter(|claim| claim.gap.samples() > 0);
        let merged = claims.reduce(|mut merged, claim| {
            merged.gap.origin = merged.gap.origin.or_surer(claim.gap.origin);
            merged.lead_in |= claim.lead_in && claim.gap.start == gap.start;
            merged.method = merged.method.or(claim.method);
            merged.texture = merged.texture.or(claim.texture);
            merged
        });
        let mut merged = merged.unwrap_or(Mark::exact(Channels::All, gap.clone()));
        (merged.gap.start, merged.gap.end) = (gap.start, gap.end);
        merged
    }

    /// Where a `gap` of the cover ends. If it is open, that is where a claim with an end says so,
    /// unless that is before `earliest`.
    pub fn known_end(&self, gap: &Range<Position>, earliest: Position) -> Position {
        if gap.end != Position::END {
            return gap.end;
        }
        let ends =
            (self.claims.range(starting_in(gap.start..earliest))).map(|(_, claim)| claim.gap.end);
        let known = ends.filter(|end| (earliest..Position::END).contains(end));
        known.max().unwrap_or(Position::END)
    }

    /// Forgets the claims that end before `position`, but not what a gap that lasts longer is
    /// like, and the cover before `long_ago`.
    pub fn forget(&mut self, position: Position, long_ago: Position) {
        let lasting = (self.cover.get(&(position - 1)))
            .map(|gap| self.merged(&(gap.start..position), position));
        let is_past = |_: &Key, claim: &mut Mark| claim.gap.end <= position;
        self.claims
            .extract_if(..(position, Owner::Planner), is_past)
            .for_each(drop);
        (self.claims).extend(lasting.map(|claim| ((claim.gap.start, Owner::Planner), claim)));
        forget_before(&mut self.cover, long_ago);
    }
}

/// Removes the spans that end before `position`.
pub fn forget_before(spans: &mut RangeSet<Position>, position: Position) {
    while let Some(span) = spans.first().filter(|span| span.end < position) {
        spans.remove(span.clone());
    }
}

fn starting_in(span: Range<Position>) -> Range<Key> {
    (span.start, Owner::Planner)..(span.end.max(span.start), Owner::Planner)
}
