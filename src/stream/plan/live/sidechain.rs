//! Keeps a stream's sidechain aligned, finds holes by it, and hands it to the jobs.

use super::Live;
use crate::stream::timing::Timing;
use crate::stream::{Channels, Error, Gap, Kind, Origin, Position, Recording};

/// From one comparison of levels to the next: a share of the horizon, and at least a frame.
const WITNESS_PAUSES: i64 = 8;
const SHORTEST_PAUSE_MS: f32 = 10.0;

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

    pub(super) fn witness_due(&self) -> Option<Position> {
        let is_needed = self.sidechain_offset().is_some() || self.witness.is_in_hole();
        (is_needed && self.search.is_some()).then_some(self.witness_due)
    }

    /// A hole is taken up at the last moment, since the detector knows finer edges for any that it finds.
    pub(super) fn consult_witness(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let (planner, Some(follower)) = (&mut self.planner, &self.sidechain) else {
            return Ok(());
        };
        let timing = planner.timing;
        let pause = (timing.horizon / WITNESS_PAUSES).max(timing.samples(SHORTEST_PAUSE_MS));
        self.witness_due = planner.now + pause;
        let due = planner.now - timing.horizon;
        let is_known = |span| {
            let mut channels = planner.channels.iter();
            channels.all(|channel| channel.claims.cover().overlaps(&span))
        };
        let input = planner.extent.start..planner.now;
        let hole = self
            .witness
            .watch((audio, follower), input, due..due + pause, is_known)?;
        for (hole, channel) in hole.iter().cycle().zip(0..planner.channels.len()) {
            planner.detected(Gap {
                origin: Origin::Detected {
                    kind: Kind::Mute,
                    confidence: 1.0,
                },
                ..Gap::marked(Channels::One(channel), hole.clone())
            });
        }
        Ok(())
    }

    pub(super) fn offer_sidechain(&mut self) {
        if let Some(follower) = &self.sidechain {
            self.planner.references =
                follower.references(self.planner.extent.start..self.planner.now);
        }
    }
}
