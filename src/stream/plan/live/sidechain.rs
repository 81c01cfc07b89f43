//! Keeps a stream's sidechain aligned, and hands it to the jobs.

use super::Live;
use crate::stream::timing::Timing;
use crate::stream::{Error, Recording};

impl Live {
    /// By how many samples the sidechain is late, if it is locked.
    pub fn sidechain_offset(&self) -> Option<f64> {
        self.sidechain.as_ref()?.offset(self.planner.now)
    }

    pub(super) fn align(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let (planner, Some(follower)) = (&mut self.planner, &mut self.sidechain) else {
            return Ok(());
        };
        // Within a long gap there is ever less to go by.
        let is_in_gap = planner
            .channels
            .iter()
            .all(|channel| channel.unfinished.is_some());
        if is_in_gap && follower.offset(planner.now).is_some() {
            follower.wait(planner.now);
            return Ok(());
        }
        let looked = follower.look(
            audio,
            planner.extent.start..planner.now,
            planner.timing.latency / 2,
        );
        let late = follower.offset(planner.now).unwrap_or(0.0);
        planner.timing = Timing::live(self.format).trailing(late.ceil() as i64);
        Ok(looked?)
    }

    pub(super) fn offer_sidechain(&mut self) {
        if let Some(follower) = &self.sidechain {
            self.planner.references =
                follower.references(self.planner.extent.start..self.planner.now);
        }
    }
}
