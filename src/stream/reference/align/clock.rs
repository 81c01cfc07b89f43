//! Measures the drift between two clocks, to a small fraction of a part per million.
//!
//! In a room, the lag that is measured depends on what is being played. So the drift is not the
//! slope through those lags, but the one that keeps the phase of each bin steadiest.

use std::f32::consts::TAU;

use super::compare::{BLOCK, Comparer, Hit, band};
use super::line::Line;
use crate::dsp::fft::Complex32;

/// The most hits that share one drift: 16 s.
pub const STRETCH_HITS: usize = 64;
/// A stretch also ends where so many blocks have no hit.
const LONGEST_PAUSE: usize = 40;
const NEWTON_STEPS: usize = 3;
/// A drift within so many standard errors of the usual one, or of none, is taken to be that.
const STANDARD_ERRORS: f64 = 3.0;
/// Less than this is no drift: a sample in four minutes.
const LEAST_DRIFT: f64 = 0.1e-6;
/// The error of a drift that too few blocks have measured.
const UNKNOWN: f64 = 1e-3;
/// The lines of a piece meet, until they stray so many ticks from the lags that were measured.
pub const STRAY: f64 = 2.0;

/// Hits that lie on one line.
pub struct Stretch {
    pub first: Hit,
    pub last: Hit,
    pub line: Line,
    /// The standard error of the drift.
    pub error: f64,
}

/// Cuts each piece into stretches, whose lines meet halfway between them.
pub fn stretches(comparer: &mut Comparer, pieces: &[Vec<Hit>]) -> Vec<Vec<Stretch>> {
    let cut = |piece: &Vec<Hit>| {
        (piece.chunk_by(|a, b| b.block - a.block <= LONGEST_PAUSE))
            .flat_map(|hits| hits.chunks(hits.len().div_ceil(hits.len().div_ceil(STRETCH_HITS))))
            .map(|hits| refine(comparer, hits))
            .collect()
    };
    let mut pieces: Vec<Vec<Stretch>> = pieces.iter().map(cut).collect();
    let usual = usual_drift(pieces.iter().flatten().collect());
    for piece in &mut pieces {
        let mut earlier: Option<(Hit, Line)> = None;
        for Stretch {
            first,
            last,
            line,
            error,
        } in piece
        {
            if (line.drift - usual).abs() < LEAST_DRIFT.max(STANDARD_ERRORS * *error) {
                line.drift = usual;
            }
            if let Some((end, earlier)) = earlier {
                *line = line.meeting(earlier, end.at().midpoint(first.at()), STRAY);
            }
            earlier = Some((*last, *line));
        }
    }
    pieces
}

/// The median, with each stretch weighted by its precision.
fn usual_drift(mut stretches: Vec<&Stretch>) -> f64 {
    stretches.sort_by(|a, b| a.line.drift.total_cmp(&b.line.drift));
    let weight = |stretch: &Stretch| stretch.error.max(LEAST_DRIFT / 100.0).powi(-2);
    let total: f64 = stretches.iter().map(|stretch| weight(stretch)).sum();
    let mut below = 0.0;
    let median = stretches.into_iter().find(|stretch| {
        below += weight(stretch);
        2.0 * below >= total
    });
    let drift = median.map_or(0.0, |stretch| stretch.line.drift);
    if drift.abs() < LEAST_DRIFT.max(STANDARD_ERRORS / total.sqrt()) {
        0.0
    } else {
        drift
    }
}

/// The line through the lags.
pub fn fit(hits: &[Hit]) -> Line {
    let points = hits
        .iter()
        .map(|hit| [hit.at(), hit.lag, f64::from(hit.height).powi(2)]);
    regress(&Vec::from_iter(points)).0
}

/// The line through points of a tick, a lag and a weight, and the standard error of its slope.
fn regress(points: &[[f64; 3]]) -> (Line, f64) {
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        points
            .iter()
            .map(|&[at, lag, weight]| weight * term(at, lag))
            .sum()
    };
    let total = sum(&|_, _| 1.0) + f64::MIN_POSITIVE;
    let mut line = Line::level(sum(&|at, _| at) / total, sum(&|_, lag| lag) / total);
    let spread = sum(&|at, _| (at - line.at).powi(2)) + total;
    line.drift = sum(&|at, lag| (at - line.at) * (lag - line.lag)) / spread;
    // Blocks overlap, so only every second one is news.
    let freedom = points.iter().filter(|point| point[2] > 0.0).count() as f64 / 2.0 - 2.0;
    let error = (sum(&|at, lag| (lag - line.lag_at(at)).powi(2)) / spread / freedom).sqrt();
    (line, if freedom > 0.0 { error } else { UNKNOWN })
}

fn refine(comparer: &mut Comparer, hits: &[Hit]) -> Stretch {
    let (mut line, mut error) = (fit(hits), UNKNOWN);
    let mut blocks: Vec<(f64, Vec<Complex32>)> = (hits.iter())
        .filter_map(|hit| Some((hit.at(), comparer.phases(hit.block, line)?)))
        .collect();
    let (step, count) = (TAU / BLOCK as f32, blocks.len() as f32);
    let speeds: Vec<f32> = band(BLOCK).map(|bin| step * bin as f32).collect();
    for _ in 0..NEWTON_STEPS {
        let mut mean = vec![Complex32::ZERO; speeds.len()];
        for (_, phases) in &blocks {
            mean.iter_mut()
                .zip(phases)
                .for_each(|(mean, phase)| *mean += phase / count);
        }
        // A bin counts by the inverse of its phase's variance.
        let weights: Vec<f32> = (mean.iter().zip(&speeds))
            .map(|(mean, speed)| speed / (1.05 - mean.norm_sqr()))
            .collect();
        let lag = |(at, phases): &(f64, Vec<Complex32>)| {
            let (mut slope, mut bend) = (0.0, 0.0);
            for (((phase, mean), weight), speed) in
                phases.iter().zip(&mean).zip(&weights).zip(&speeds)
            {
                let against_others = phase * (mean - phase / count).conj() * weight;
                slope -= against_others.im;
                bend += against_others.re * speed;
            }
            let lag = (slope / bend.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
            [*at, f64::from(lag), f64::from(bend.max(0.0))]
        };
        let rest;
        (rest, error) = regress(&Vec::from_iter(blocks.iter().map(lag)));
        line.drift += rest.drift;
        for (at, phases) in &mut blocks {
            let lag = (rest.drift * (*at - line.at)) as f32;
            let (mut turn, more) = (Complex32::cis(speeds[0] * lag), Complex32::cis(step * lag));
            for phase in phases {
                *phase *= turn;
                turn *= more;
            }
        }
    }
    Stretch {
        first: hits[0],
        last: hits[hits.len() - 1],
        line,
        error,
    }
}
