//! Proposes spans that may be damage, generously: the numbers here only bound the judge's work.
//!
//! The scan raises a [`Candidate`] where damage may start, and follows it to its end. When it is due,
//! it gives its proposals.

mod breaks;
mod burst;
mod candidate;
mod copy;
mod dip;
mod flat;

pub use breaks::breaks_at;
pub use candidate::Candidate;

use super::track::Track;

/// Watches one channel for candidates.
#[derive(Default)]
pub struct Scan {
    flats: flat::Scan,
    dips: dip::Scan,
    copies: copy::Scan,
}

impl Scan {
    /// The candidates that show in the newest block, followed to its end.
    #[inline(always)]
    pub fn raise(&mut self, track: &Track) -> Vec<Candidate> {
        let mut raised = Vec::new();
        self.flats.raise(track, &mut raised);
        self.dips.raise(track, &mut raised);
        self.copies.raise(track, &mut raised);
        raised.extend(burst::raise(track));
        raised.extend(breaks::raise(track));
        raised.retain_mut(|candidate| candidate.follow(track));
        raised
    }

    /// Tells the scan whether a copy is being followed, which needs no finding again.
    pub fn set_following_copy(&mut self, is_following: bool) {
        self.copies.is_paused = is_following;
    }
}
