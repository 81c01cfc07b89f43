//! Tells a host that renders ahead of the clock from one that plays in real time.
//!
//! Not every host flags a bounce. One that feeds audio much faster than it is heard has time in
//! hand, and waiting for a repair within that time harms nobody.

use std::time::Duration;

/// A host counts as rendering ahead while it is more than this many times faster than the clock.
const FAST: f64 = 2.0;
/// How much audio must have come that fast, beyond two blocks: more than any jitter.
const PROOF_S: f64 = 0.1;
/// The most proof that is remembered, so that it runs out soon after a burst of pre-buffering.
const MOST_PROOF_S: f64 = 0.3;
/// How long a wait may exceed the time in hand: a bounce may start with a slow repair.
const ALLOWANCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Pace {
    /// Audio that arrived in excess of [`FAST`] times the time that the host took over it.
    proof_s: f64,
    /// Audio delivered minus time passed, waits included.
    in_hand_s: f64,
    longest_block_s: f64,
}

impl Pace {
    /// Notes a call of `block` of audio, `elapsed` after the previous one began. Meanwhile this
    /// or another instance `waited` for repairs, which a fast host cannot be blamed for.
    pub fn observe(&mut self, block: Duration, elapsed: Duration, waited: Duration) {
        let block_s = block.as_secs_f64();
        let excused = self.patience().map_or(Duration::ZERO, |_| waited);
        let host_s = elapsed.saturating_sub(excused).as_secs_f64();
        self.longest_block_s = self.longest_block_s.max(block_s);
        let most_proof_s = MOST_PROOF_S + 2.0 * self.longest_block_s;
        self.proof_s = ((self.proof_s - FAST * host_s).max(0.0) + block_s).min(most_proof_s);
        self.in_hand_s = (self.in_hand_s - elapsed.as_secs_f64()).max(0.0) + block_s;
    }

    /// How long the current call may wait; `None` in real-time playback.
    pub fn patience(&self) -> Option<Duration> {
        let ahead = self.proof_s > PROOF_S + 2.0 * self.longest_block_s;
        ahead.then(|| Duration::from_secs_f64(self.in_hand_s) + ALLOWANCE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Whether each call, of a block and the time since the last in milliseconds, may wait.
    fn may_wait(calls: impl IntoIterator<Item = (u32, u32)>) -> Vec<bool> {
        let mut pace = Pace::default();
        let call = |(block, elapsed)| {
            pace.observe(MS * block, MS * elapsed, Duration::ZERO);
            pace.patience().is_some()
        };
        calls.into_iter().map(call).collect()
    }

    #[test]
    fn playback_never_waits_despite_jitter_large_blocks_or_split_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        let jittery = (0..2000).map(|_| (10, random.u32(0..=20)));
        assert!(!may_wait(jittery).contains(&true));
        assert!(!may_wait([(500, 500); 50]).contains(&true));
        let split = (0..2000).map(|call| (5, if call % 16 == 0 { 80 } else { 0 }));
        assert!(!may_wait(split).contains(&true));
    }

    #[test]
    fn playback_stops_waiting_soon_after_a_burst_of_pre_buffering() {
        let calls = may_wait([(10, 0); 200].into_iter().chain([(10, 10); 200]));
        assert!(!calls[225..].contains(&true));
    }

    #[test]
    fn playback_does_not_start_waiting_because_another_instance_does() {
        let mut pace = Pace::default();
        (0..100).for_each(|_| pace.observe(MS * 10, MS * 10, MS * 10));
        assert_eq!(pace.patience(), None);
    }

    #[test]
    fn a_fast_host_may_wait_and_its_waits_do_not_count_against_it() {
        assert!(!may_wait([(10, 1); 100])[20..].contains(&false));
        let mut pace = Pace::default();
        (0..20).for_each(|_| pace.observe(MS * 10, MS, Duration::ZERO));
        (0..100).for_each(|_| pace.observe(MS * 10, MS * 51, MS * 50));
        let patience = pace.patience().unwrap();
        assert!(
            patience <= ALLOWANCE + MS * 11,
            "{patience:?} with nothing in hand"
        );
    }
}
