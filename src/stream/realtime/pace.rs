//! How long a host that does not flag its bounces can afford to wait.
//!
//! In playback, some hosts render ahead in bursts, and need all the time that this gains them.
//! Only a bounce gets further ahead of the clock than any such buffer is long.

use std::time::Duration;

/// More than any host renders ahead in playback.
const DEEPEST_BUFFER: Duration = Duration::from_secs(1);
/// A sound card's clock is never so fast against the system's, so drift gains no time.
const FASTEST_CLOCK: f64 = 1.02;

#[derive(Debug, Default)]
pub struct Pace {
    /// Audio delivered minus time passed, waits included.
    in_hand: Duration,
}

impl Pace {
    /// Notes a call that delivers `block` of audio, `elapsed` after the previous one began, and
    /// returns how long it may wait.
    pub fn patience(&mut self, block: Duration, elapsed: Duration) -> Duration {
        let in_hand = self.in_hand.saturating_sub(elapsed.mul_f64(FASTEST_CLOCK));
        self.in_hand = in_hand + block;
        in_hand.saturating_sub(DEEPEST_BUFFER)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How long each call, of a block and the time since the last, may wait. All in milliseconds.
    fn patience(calls: impl IntoIterator<Item = (u64, u64)>) -> Vec<u128> {
        let (mut pace, ms) = (Pace::default(), Duration::from_millis);
        let call = |(block, elapsed)| pace.patience(ms(block), ms(elapsed)).as_millis();
        calls.into_iter().map(call).collect()
    }

    #[test]
    fn playback_never_waits_despite_jitter_large_blocks_bursts_or_drift() {
        let mut random = fastrand::Rng::with_seed(1);
        let jittery: Vec<_> = (0..2000).map(|_| (10, random.u64(0..=20))).collect();
        let bursts = (0..2000).map(|call| (10, if call % 90 == 0 { 900 } else { 0 }));
        for calls in [
            jittery,
            vec![(2000, 2000); 50],
            bursts.collect(),
            vec![(1000, 999); 9000],
        ] {
            assert_eq!(patience(calls).into_iter().max(), Some(0));
        }
    }

    #[test]
    fn a_bounce_may_wait_for_the_time_that_it_has_gained_beyond_any_buffer() {
        let waits = patience([(100, 0); 31].into_iter().chain([(100, 2500)]));
        assert_eq!(waits[29..], [1900, 2000, 0]);
    }
}
