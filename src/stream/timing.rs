//! How the look-ahead is spent.

use super::Format;
use super::settings::CROSSFADE_MS;
use crate::dsp::SampleRate;
use crate::{detect, inpaint};

/// The most samples that enter the stream at once; longer blocks are cut up.
pub const CHUNK: usize = 4096;

/// The reserve for computing is this plus a share of the look-ahead: 150 of 500 ms, 14 of 20 ms.
const RESERVE_BASE_MS: f32 = 8.0;
const RESERVE_SHARE: f32 = 0.284;
/// More than this would only take context away from the long look-aheads used for bouncing.
const LONGEST_RESERVE_MS: f32 = 500.0;
/// Even live use looks this far ahead, to tell a dropout from a zero crossing.
const SHORTEST_HORIZON_MS: f32 = 1.0;
/// The share of the horizon that a job repairs; the rest is the context after it.
const BATCH_SHARE: f32 = 0.6;
/// Shorter pieces would cost a model fit every few milliseconds.
const SHORTEST_PIECE_MS: f32 = 20.0;
/// The fade from one piece of a long gap to the next.
const OVERLAP_MS: f32 = 5.0;
/// Jobs closer than this share their models and fills; jobs further apart run in parallel.
const CHAIN_MS: f32 = 500.0;
/// The longest that input waits for the scan. Each survey costs the audio thread a system call.
const LONGEST_SURVEY_MS: f32 = 100.0;
/// No candidate is raised longer after its start than this.
const ALARM_DELAY_MS: f32 = 6.0;
/// How long input and repairs stay readable beyond need, for late workers and for close-ups.
const SPARE_MS: f32 = 500.0;

/// The stream's time constants, in samples.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub rate: SampleRate,
    /// From input to output.
    pub latency: i64,
    /// How far past its first lost sample a job reads: the latency less the reserve.
    pub horizon: i64,
    /// Gaps that end within this of a job's first lost sample share the job.
    pub batch: i64,
    /// How much of a long gap one job repairs.
    pub piece: i64,
    /// The fade between pieces.
    pub overlap: i64,
    /// The longest pause within a chain of jobs.
    pub chain: i64,
    /// How long input may wait for the scan: no candidate in it is due for a decision sooner.
    pub survey: i64,
    /// How much input before its first lost sample a job or the detector may read.
    pub past: i64,
}

impl Timing {
    pub fn new(format: Format) -> Self {
        let rate = format.rate();
        let samples = |ms| rate.samples(ms) as i64;
        let lookahead_ms = rate.ms(format.latency());
        let reserve_ms = (RESERVE_BASE_MS + RESERVE_SHARE * lookahead_ms).min(LONGEST_RESERVE_MS);
        let horizon_ms = (lookahead_ms - reserve_ms).max(SHORTEST_HORIZON_MS);
        Self {
            rate,
            latency: format.latency() as i64,
            horizon: samples(horizon_ms),
            batch: samples(BATCH_SHARE * horizon_ms),
            piece: samples((BATCH_SHARE * horizon_ms).max(SHORTEST_PIECE_MS)),
            overlap: samples(OVERLAP_MS),
            chain: samples(CHAIN_MS),
            survey: samples((horizon_ms / 2.0 - ALARM_DELAY_MS).clamp(0.0, LONGEST_SURVEY_MS)),
            past: samples(inpaint::LONGEST_PAST_MS.max(detect::PAST_MS)),
        }
    }

    /// A duration as a distance on the sample clock.
    pub fn samples(&self, ms: f32) -> i64 {
        self.rate.samples(ms) as i64
    }

    /// How far beyond the newest input an extrapolated repair can reach.
    pub fn overshoot(&self) -> i64 {
        self.samples(SHORTEST_PIECE_MS + OVERLAP_MS + CROSSFADE_MS.end())
    }

    /// Samples that the ring of repairs holds when the output trails by `backlog` more than the
    /// latency.
    pub fn patch_capacity(&self, backlog: i64) -> usize {
        (self.latency + backlog + self.overshoot() + self.samples(SPARE_MS)) as usize + CHUNK
    }

    /// The same for the ring of input.
    pub fn input_capacity(&self, backlog: i64) -> usize {
        self.patch_capacity(backlog) + self.past as usize
    }
}
