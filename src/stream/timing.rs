//! How far the engine sees, and how it divides that among jobs.

use super::Format;
use super::settings::reserve_ms;
use crate::dsp::SampleRate;
use crate::inpaint::Effort;

/// The share of the horizon that a job repairs; the rest is the context after it.
const BATCH_SHARE: f32 = 0.6;
/// The least share of the horizon that must follow a gap for it to be repaired in one solve.
const CONTEXT_SHARE: f32 = 0.125;
/// The share of the horizon that is repaired again at a gap's end; the rest sees the audio return.
const LANDING_SHARE: f32 = 0.6;
/// It leaves at least this much of that audio in sight, which is enough to steer by, if it can.
const LEAST_RETURN_MS: f32 = 3.3;
const SHORTEST_LANDING_MS: f32 = 0.5;
/// A second solve gains something only if the first saw less of that audio, and little of it.
/// With the landing's share it stays under 1, so that a landing is not rushed in its turn.
const RUSHED_SHARE: f32 = 0.35;
const LONGEST_RUSHED_MS: f32 = 10.0;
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
    /// Once a gap's end is known, so much of it is repaired again.
    pub landing: i64,
    /// That is done too for a gap that was solved with less than this in sight after it.
    pub rushed: i64,
    /// Whether all of the recording can be read.
    pub sees_all: bool,
}

impl Timing {
    /// For audio that is seen as it arrives.
    pub fn live(format: Format) -> Self {
        let rate = format.rate();
        let samples = |ms| rate.samples(ms) as i64;
        let lookahead_ms = rate.ms(format.latency());
        let horizon_ms = lookahead_ms - reserve_ms(lookahead_ms);
        let piece_ms = (BATCH_SHARE * horizon_ms - OVERLAP_MS).max(SHORTEST_PIECE_MS);
        let landing_ms =
            (horizon_ms - LEAST_RETURN_MS).clamp(SHORTEST_LANDING_MS, LANDING_SHARE * horizon_ms);
        let (horizon, landing) = (samples(horizon_ms), samples(landing_ms));
        let least_return = samples(LEAST_RETURN_MS).min(horizon - landing);
        Self {
            rate,
            effort: format.effort(),
            latency: format.latency() as i64,
            horizon,
            together: samples(CONTEXT_SHARE * horizon_ms),
            batch: samples(BATCH_SHARE * horizon_ms),
            longest: samples(((1.0 - CONTEXT_SHARE) * horizon_ms).max(piece_ms.min(horizon_ms))),
            piece: samples(piece_ms),
            longest_chain: i64::MAX,
            landing,
            rushed: samples((RUSHED_SHARE * horizon_ms).min(LONGEST_RUSHED_MS)).max(least_return),
            sees_all: false,
        }
    }

    /// For a sidechain that is `late` by so many samples: a job repairs only what that has reached.
    pub fn trailing(self, late: i64) -> Self {
        let reached = ((1.0 - CONTEXT_SHARE) * (self.horizon - late) as f32) as i64
            - self.samples(OVERLAP_MS);
        if late <= 0 || reached < self.samples(SHORTEST_PIECE_MS) {
            return self;
        }
        Self {
            together: self.together.min(reached / 2),
            batch: self.batch.min(reached),
            longest: self.longest.min(reached),
            piece: self.piece.min(reached - 1),
            ..self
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
            sees_all: true,
            ..Self::live(format)
        }
    }

    /// A duration as a distance between positions.
    pub fn samples(&self, ms: f32) -> i64 {
        self.rate.samples(ms) as i64
    }
}
