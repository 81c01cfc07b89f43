//! Gives a splice its exact length, from the jump that it makes against a reference.

use std::ops::Range;

use super::{Jump, References};
use crate::dsp::spans;
use crate::stream::{Gap, Position, Retiming};

/// A jump belongs to damage that is this near.
const NEAR_MS: f32 = 5.0;
/// So many samples on each side of a splice are rebuilt, as its place may be a little off.
const MARGIN: i64 = 6;

impl References {
    /// Adds to the [`retimings`](crate::stream::retimings) that were `found` those that the
    /// references show, which overrule them. Since it may be the reference that jumped, a jump
    /// counts only where the take has one of these `gaps`.
    pub fn retimings(&self, gaps: &[Gap], mut found: Vec<Retiming>) -> Vec<Retiming> {
        let Some(best) = self.aligned.first() else {
            return found;
        };
        let near = best.rate.samples(NEAR_MS) as i64;
        let damage = spans::union(gaps.iter().map(|gap| gap.span()));
        let mut shown: Vec<_> = self
            .jumps()
            .iter()
            .filter_map(|jump| retiming(*jump, &damage, near))
            .collect();
        shown.dedup_by(|next, kept| {
            let overlaps = next.span.start < kept.span.end;
            if overlaps {
                let end = kept.span.end.max(next.span.end);
                kept.samples = (kept.samples + (end - kept.span.end) + next.samples
                    - (next.span.end - next.span.start))
                    .max(0);
                kept.span.end = end;
            }
            overlaps
        });
        let taken = spans::union(
            shown
                .iter()
                .map(|one| one.span.start - near..one.span.end + near),
        );
        found.retain(|one| spans::within(&taken, one.span.clone()).next().is_none());
        found.extend(shown);
        found.sort_by_key(|one| one.span.start);
        found
    }
}

fn retiming(jump: Jump, damage: &[Range<Position>], near: i64) -> Option<Retiming> {
    let damage_at = |at: Position| {
        let gap = damage.get(damage.partition_point(|gap| gap.end + near < at))?;
        (gap.start - near <= at).then(|| gap.clone())
    };
    let extra = jump.at..jump.at - jump.samples.min(0);
    // A long detection that only ends or starts here is not all part of the join.
    let (first, last) = (damage_at(extra.start)?, damage_at(extra.end)?);
    let mut span = first.start.max(extra.start - 4 * near)..last.end.min(extra.end + 4 * near);
    // Silence that was only inserted is cut out whole. All else leaves a join to rebuild.
    if span.end - span.start != -jump.samples {
        span = span.start.min(extra.start - MARGIN)..span.end.max(extra.end + MARGIN);
    }
    Some(Retiming {
        samples: span.end - span.start + jump.samples,
        span,
    })
}
