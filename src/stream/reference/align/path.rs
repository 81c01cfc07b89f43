//! Chooses among the runs: one lag for each block, few jumps, and never back in the reference.

use std::collections::BTreeMap;

use super::clock::{self, STRETCH_HITS};
use super::compare::{BLOCK, Hit};
use super::runs::{FEWEST_HITS, SAME_LAG};

/// What a change of run must gain, in the heights of its hits.
const JUMP_COST: f32 = 0.4;
/// So many hits at one lag, or half of a short take's blocks, show that the recordings match.
const CONVINCING_HITS: usize = 8;
/// How well the drift is known once there are so many hits, and before.
const DRIFT_ERRORS: [f64; 2] = [30e-6, 500e-6];
const HITS_FOR_DRIFT: usize = 12;

/// The hits between one jump and the next, in order. There are none if the recordings differ.
pub fn choose(runs: &[Vec<Hit>], blocks: usize) -> Vec<Vec<Hit>> {
    let pieces = join(in_order(join(best_path(runs))));
    let is_convincing = |piece: &Vec<Hit>| piece.len() >= CONVINCING_HITS.min(blocks.div_ceil(2));
    if pieces.iter().any(is_convincing) {
        pieces
    } else {
        Vec::new()
    }
}

/// The Viterbi path, cut where it changes run.
fn best_path(runs: &[Vec<Hit>]) -> Vec<Vec<Hit>> {
    let mut hits: Vec<(usize, Hit)> = (runs.iter().enumerate())
        .flat_map(|(run, hits)| hits.iter().map(move |&hit| (run, hit)))
        .collect();
    hits.sort_by_key(|(_, hit)| hit.block);
    // A score, and the index of the hit at which that path ends.
    let mut ends: Vec<(f64, Option<usize>)> = vec![(f64::MIN, None); runs.len()];
    let (mut best, mut previous) = ((0.0, None), Vec::new());
    for rivals in hits.chunk_by(|a, b| a.1.block == b.1.block) {
        let jumped = (best.0 - f64::from(JUMP_COST), best.1);
        for &(run, hit) in rivals {
            let from = if ends[run].0 >= jumped.0 {
                ends[run]
            } else {
                jumped
            };
            ends[run] = (from.0 + f64::from(hit.height), Some(previous.len()));
            previous.push(from.1);
            if ends[run].0 > best.0 {
                best = ends[run];
            }
        }
    }
    let mut path: Vec<_> = std::iter::successors(best.1, |&index| previous[index])
        .map(|index| hits[index])
        .collect();
    path.reverse();
    let pieces = path.chunk_by(|a, b| a.0 == b.0);
    pieces
        .map(|piece| piece.iter().map(|step| step.1).collect())
        .collect()
}

/// Joins neighbours that lie on one line.
fn join(pieces: Vec<Vec<Hit>>) -> Vec<Vec<Hit>> {
    let mut joined: Vec<Vec<Hit>> = Vec::new();
    for piece in pieces {
        match joined.last_mut() {
            Some(earlier) if continues(earlier, &piece) => earlier.extend(piece),
            _ => joined.push(piece),
        }
    }
    joined
}

fn continues(earlier: &[Hit], later: &[Hit]) -> bool {
    let tail = &earlier[earlier.len().saturating_sub(STRETCH_HITS)..];
    let head = &later[..later.len().min(STRETCH_HITS)];
    let (from, to) = (tail[tail.len() - 1].at(), head[0].at());
    let (surer, other, at) = if tail.len() >= head.len() {
        (tail, head, to)
    } else {
        (head, tail, from)
    };
    let error = DRIFT_ERRORS[usize::from(surer.len() < HITS_FOR_DRIFT)];
    (clock::fit(surer).lag_at(at) - clock::fit(other).lag_at(at)).abs()
        < SAME_LAG + error * (to - from)
}

/// Drops the hits that are out of order in the reference, as where a passage only repeats one that
/// the reference has lost. The stronger pieces stay.
fn in_order(mut pieces: Vec<Vec<Hit>>) -> Vec<Vec<Hit>> {
    let strength = |piece: &Vec<Hit>| piece.iter().map(|hit| hit.height).sum::<f32>();
    let place = |hit: &Hit| hit.at() + hit.lag;
    pieces.sort_by_cached_key(|piece| std::cmp::Reverse(strength(piece).to_bits()));
    let mut kept: BTreeMap<usize, Vec<Hit>> = BTreeMap::new();
    for mut piece in pieces {
        let block = piece[0].block;
        let before = kept
            .range(..block)
            .next_back()
            .and_then(|(_, hits)| hits.last());
        let after = kept.range(block..).next().map(|(_, hits)| &hits[0]);
        let slack = BLOCK as f64;
        let room = before.map_or(f64::MIN, place) - slack..after.map_or(f64::MAX, place) + slack;
        piece.retain(|hit| room.contains(&place(hit)));
        if piece.len() >= FEWEST_HITS {
            kept.insert(block, piece);
        }
    }
    kept.into_values().collect()
}
