//! Finds the sample at which the reference jumps against the take, and by how many.
//!
//! A short filter learns the take from the reference before the jump. The lag after the jump is
//! the one at which that filter works again, and the place is where its error changes sides.

use std::io;
use std::ops::Range;

use super::align::{BLOCK, Hit, Line, Piece, TICKS_A_SECOND, mix, tick_samples};
use super::aligned::Aligned;
use crate::dsp::delay::vertex;
use crate::dsp::{correlate, energy, toeplitz, window};
use crate::stream::{Position, Recording};

const FILTER_MS: f32 = 4.0;
/// How wrong the lag from the sketches may be.
const LAG_ERROR_MS: f32 = 1.0;
/// Takes out most of the bass, which says little about time.
const EMPHASIS: f32 = 0.9;
/// Keeps the filter small in the bands that one block happens to lack.
const RIDGE: f64 = 1e-2;
/// No jump is sought in a longer stretch without a match.
const LONGEST_MS: f32 = 60_000.0;
/// The filter must explain this share of the take before the jump, and this share of that after
/// it. If it does not, another source has begun to sound, with a delay of its own.
const LEAST_EXPLAINED: f32 = 0.15;
const LEAST_KEPT: f32 = 0.5;
/// The reference counts as lost so near to a jump, so that a fill across it has no click.
const JUMP_MARGIN_MS: f32 = 1.0;
/// The best of these hits, counted from a jump, stands for its side. The nearest may straddle it.
const SIDE_HITS: Range<usize> = 1..6;
/// Another source's delay can differ by so many ticks, 8 ms. That is no jump, and the
/// multichannel methods deal with it.
const OTHER_SOURCE: f64 = 0.008 * TICKS_A_SECOND;

/// A place where one recording has lost or gained time against the other. Two recordings cannot
/// tell which of them it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jump {
    /// Where it is in the take.
    pub at: Position,
    /// How many samples the take lacks there. If negative, so many from `at` on are in the take alone.
    pub samples: i64,
}

/// One side of a jump: its line, and a block that surely lies on it.
#[derive(Clone, Copy)]
struct Flank {
    pub line: Line,
    pub hit: Hit,
}

impl Aligned {
    /// Takes its lines from `pieces`, and returns the jumps between them.
    pub fn lay_out(&mut self, take: &dyn Recording, pieces: &[Piece]) -> io::Result<Vec<Jump>> {
        let (tick, margin) = (
            tick_samples(self.rate),
            self.rate.samples(JUMP_MARGIN_MS) as i64,
        );
        let halfway = |a: Hit, b: Hit| a.at().midpoint(b.at());
        let (mut starts, mut jumps): (Vec<(Range<Position>, Line)>, _) = (Vec::new(), Vec::new());
        let mut earlier: Option<(Flank, Hit)> = None;
        for Piece { hits, stretches } in pieces {
            // What has no line, from the end of the previous piece to the start of this one.
            let (mut line, mut hole) = (self.snapped(stretches[0].line), Position(0)..Position(0));
            if let Some((before, last)) = earlier {
                let after = Flank {
                    line,
                    hit: strongest(hits.iter()),
                };
                if let Some((jump, exact)) = locate(take, self, [before, after])? {
                    let margin = margin * jump.samples.abs().min(1);
                    (line, hole) = (
                        exact,
                        jump.at - margin..jump.at + (margin - jump.samples.min(0)),
                    );
                    jumps.extend((jump.samples != 0).then_some(jump));
                } else {
                    let at = halfway(last, hits[0]);
                    line = line.meeting(before.line, at, OTHER_SOURCE);
                    hole = Position((at * tick) as i64)..Position((at * tick) as i64);
                }
            }
            let moved = line.lag_at(hits[0].at()) - stretches[0].line.lag_at(hits[0].at());
            for (index, stretch) in stretches.iter().enumerate() {
                if index > 0 {
                    let at =
                        Position((halfway(stretches[index - 1].last, stretch.first) * tick) as i64);
                    hole = at..at;
                }
                line = self.snapped(Line {
                    lag: stretch.line.lag + moved,
                    ..stretch.line
                });
                starts.push((hole.clone(), line));
            }
            earlier = Some((
                Flank {
                    line,
                    hit: strongest(hits.iter().rev()),
                },
                hits[hits.len() - 1],
            ));
        }
        let ends = starts
            .iter()
            .skip(1)
            .map(|(hole, _)| hole.start)
            .chain([Position::END]);
        let mut reached = Position(0);
        self.lines = (starts.iter().zip(ends))
            .map(|((hole, line), end)| {
                let start = hole.end.max(reached);
                reached = end.max(start);
                (start..reached, *line)
            })
            .collect();
        Ok(jumps)
    }
}

fn strongest<'a>(hits: impl Iterator<Item = &'a Hit>) -> Hit {
    let nearest = hits.take(SIDE_HITS.end).skip(SIDE_HITS.start).copied();
    nearest
        .max_by(|a, b| a.height.total_cmp(&b.height))
        .unwrap_or_default()
}

/// The jump and the exact line after it, if the same sound goes on there.
fn locate(
    take: &dyn Recording,
    aligned: &Aligned,
    [before, after]: [Flank; 2],
) -> io::Result<Option<(Jump, Line)>> {
    let (rate, tick) = (aligned.rate, tick_samples(aligned.rate));
    let (block, reach) = ((BLOCK as f64 * tick) as usize, rate.samples(LAG_ERROR_MS));
    let edge = |ticks: f64| Position((ticks * tick) as i64).min(take.end());
    let span =
        edge(before.hit.at() - BLOCK as f64 / 2.0)..edge(after.hit.at() + BLOCK as f64 / 2.0);
    let len = (span.end - span.start) as usize;
    if !(block..rate.samples(LONGEST_MS)).contains(&len) {
        return Ok(None);
    }
    let own = mix(&take.read(span.clone())?);
    let along = |line| io::Result::Ok(mix(&aligned.along(line, &span)?.0));
    let (head, tail) = (0..block, len - block + reach..len - reach);
    let other = along(before.line)?;
    let Some(filter) = learn(
        &own[head.clone()],
        &other[head.clone()],
        rate.samples(FILTER_MS),
    ) else {
        return Ok(None);
    };
    let predict = |other: &[f32]| correlate(&filter, &centred(other, filter.len()), len);
    let early = predict(&other);

    let rough = emphasised(&predict(&along(after.line)?)[tail.start - reach..]);
    let heights = correlate(&emphasised(&own[tail.clone()]), &rough, 2 * reach + 1);
    let peak = (1..2 * reach)
        .max_by(|&a, &b| heights[a].total_cmp(&heights[b]))
        .unwrap_or(reach);
    let miss =
        peak as f64 - reach as f64 + vertex([peak - 1, peak, peak + 1].map(|lag| heights[lag]));
    let line = aligned.snapped(Line {
        lag: after.line.lag + miss / tick,
        ..after.line
    });
    let late = predict(&along(line)?);

    let [early, late] = [early, late]
        .map(|made| Vec::from_iter(own.iter().zip(made).map(|(own, made)| own - made)));
    let explained = |error: &[f32], part: Range<usize>| {
        1.0 - energy(&emphasised(&error[part.clone()])) / energy(&emphasised(&own[part]))
    };
    let (first, second) = (explained(&early, head), explained(&late, tail));
    let middle = before.hit.at().midpoint(after.hit.at());
    // Lags count by the reference's clock.
    let ticks = (line.lag_at(middle) - before.line.lag_at(middle)) / (1.0 + line.drift);
    let samples = (ticks * tick).round() as i64;
    let at = cheapest_cut(&own, &early, &late, (-samples).max(0) as usize);
    let is_same_sound = first > LEAST_EXPLAINED && second > LEAST_KEPT * first;
    Ok(at.filter(|_| is_same_sound).map(|at| {
        (
            Jump {
                at: span.start + at as i64,
                samples,
            },
            line,
        )
    }))
}

fn emphasised(samples: &[f32]) -> Vec<f32> {
    samples
        .array_windows()
        .map(|[a, b]| b - EMPHASIS * a)
        .collect()
}

/// Delays by half of a filter, whose middle tap then has no delay.
fn centred(samples: &[f32], taps: usize) -> Vec<f32> {
    [&vec![0.0; taps / 2], samples].concat()
}

/// The least-squares filter from `other` to `own`.
fn learn(own: &[f32], other: &[f32], taps: usize) -> Option<Vec<f32>> {
    let window = window::sine(own.len() - 1);
    let [own, other] = [own, other].map(|samples| {
        Vec::from_iter(
            emphasised(samples)
                .iter()
                .zip(&window)
                .map(|(x, weight)| f64::from(x * weight)),
        )
    });
    let mut row = correlate(&other, &other, taps);
    row[0] *= 1.0 + RIDGE;
    let delayed = [vec![0.0; taps / 2], other].concat();
    let filter = toeplitz::solve(&row, &[], &correlate(&own, &delayed, taps))?;
    Some(filter.into_iter().map(|tap| tap as f32).collect())
}

/// The index with the least error, if `early` holds before it, nothing explains `extra` samples
/// from there, and `late` holds after those. Each error is emphasised away from the cut.
fn cheapest_cut(own: &[f32], early: &[f32], late: &[f32], extra: usize) -> Option<usize> {
    let back = |x: &[f32], index: usize| f64::from(x[index] - EMPHASIS * x[index - 1]).powi(2);
    let ahead = |x: &[f32], index: usize| f64::from(x[index] - EMPHASIS * x[index + 1]).powi(2);
    let alone = |index| back(own, index).min(ahead(own, index));
    let costs = (1..own.len().checked_sub(extra + 1)?).scan(0.0, |cost, index| {
        *cost +=
            back(early, index) - alone(index) + alone(index + extra) - ahead(late, index + extra);
        Some((*cost, index + 1))
    });
    costs
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, index)| index)
}
