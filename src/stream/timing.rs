//! How far the engine sees, and how it divides that among jobs.

use super::Format;
use crate::dsp::SampleRate;
use crate::inpaint::Effort;

/// The reserve for computing is this plus a share of the look-ahead: 150 of 500 ms, 14 of 20 ms.
const RESERVE_BASE_MS: f32 = 8.0;
const RESERVE_SHARE: f32 = 0.284;
/// More than this would only take context away from the long look-aheads used for bouncing.
const LONGEST_RESERVE_MS: f32 = 500.0;
/// Even live use looks this far ahead, to tell a dropout from a zero crossing.
const SHORTEST_HORIZON_MS: f32 = 1.0;
/// The share of the horizon that a job repairs; the rest is the context after it.
const BATCH_SHARE: f32 = 0.6;
/// The least share of the horizon that must follow a gap for it to be repaired in one solve.
const CONTEXT_SHARE: f32 = 0.125;
/// Shorter pieces would cost a model fit every few milliseconds.
pub const SHORTEST_PIECE_MS: f32 = 20.0;
/// The fade from one piece of a long gap to the next.
pub const OVERLAP_MS: f32 = 5.0;

/// The engine's time constants, in samples.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub rate: SampleRate,
    pub effort: Effort,
    /// From input to output.
    pub latency: i64,
    /// How far past its first lost sample a job may read: the latency less the reserve.
    pub horizon: i64,
    /// Gaps that start within this of each other count as starting together.
    pub together: i64,
    /// Gaps that end within this of a job's first lost sample share the job.
    pub batch: i64,
    /// The longest gap that is repaired in one solve.
    pub longest: i64,
    /// How much of a longer gap one job repairs.
    pub piece: i64,
    /// A chain of jobs is broken once it is this long, so that other cores can go on from there.
    pub longest_chain: i64,
}

/// The part of a look-ahead that is left for computing.
pub fn reserve_ms(lookahead_ms: f32) -> f32 {
    (RESERVE_BASE_MS + RESERVE_SHARE * lookahead_ms)
        .min(LONGEST_RESERVE_MS)
        .min(lookahead_ms - SHORTEST_HORIZON_MS)
}

impl Timing {
    /// For audio that is seen as it arrives.
    pub fn live(format: Format) -> Self {
        let rate = format.rate();
        let samples = |ms| rate.samples(ms) as i64;
        let lookahead_ms = rate.ms(format.latency());
        let horizon_ms = lookahead_ms - reserve_ms(lookahead_ms);
        let piece_ms = (BATCH_SHARE * horizon_ms).max(SHORTEST_PIECE_MS);
        Self {
            rate,
            effort: format.effort(),
            latency: format.latency() as i64,
            horizon: samples(horizon_ms),
            together: samples(CONTEXT_SHARE * horizon_ms),
            batch: samples(BATCH_SHARE * horizon_ms),
            longest: samples(((1.0 - CONTEXT_SHARE) * horizon_ms).max(piece_ms.min(horizon_ms))),
            piece: samples(piece_ms),
            longest_chain: i64::MAX,
        }
    }

    /// For a recording that is seen whole. These limits bound only the memory of a job.
    pub fn whole(format: Format) -> Self {
        let samples = |ms| format.rate().samples(ms) as i64;
        Self {
            horizon: samples(16_000.0),
            together: samples(50.0),
            batch: samples(2_000.0),
            longest: samples(12_000.0),
            piece: samples(8_000.0),
            longest_chain: samples(8_000.0),
            ..Self::live(format)
        }
    }

    /// A duration as a distance between positions.
    pub fn samples(&self, ms: f32) -> i64 {
        self.rate.samples(ms) as i64
    }
}
