//! Gets a job's fills into the output, as far as they are in time.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::session::Session;
use crate::inpaint::Cancel;
use crate::stream::job::{Delivered, Fill, Job, Part};
use crate::stream::{Outcome, Position};

/// The fade into a fill that arrives after its gap has begun to play.
const LATE_FADE_MS: f32 = 1.0;

/// An unfinished job, and what it has delivered so far.
pub struct Delivery {
    pub id: u64,
    pub job: Arc<Job>,
    pub cancel: Arc<Cancel>,
    /// One for each part.
    pub results: Vec<Delivered>,
}

impl Delivery {
    pub fn new(id: u64, job: Job, cancel: Arc<Cancel>) -> Self {
        Self {
            id,
            results: job.parts().map(|_| None).collect(),
            job: Arc::new(job),
            cancel,
        }
    }

    /// Whether any part of a new result would be heard.
    pub fn is_awaited(&self, played: Position) -> bool {
        let is_heard = |(part, result): (&Part, _)| {
            let latest = part.span.start.max(part.fade.gap.start);
            accepts(part, result, played, latest)
        };
        !self.cancel.is_requested() && self.job.parts().zip(&self.results).any(is_heard)
    }

    /// Keeps those of the fills that are not too late.
    pub fn accept(&mut self, fills: Vec<Fill>, outcome: Outcome, played: Position) {
        for ((part, result), mut fill) in self.job.parts().zip(&mut self.results).zip(fills) {
            if accepts(part, result, played, fill.due) {
                let is_late = played > fill.due;
                if is_late {
                    fill.enter_late(played..played + self.job.timing.samples(LATE_FADE_MS));
                }
                *result = Some((
                    Arc::new(fill),
                    if is_late { Outcome::Late } else { outcome },
                ));
            }
        }
    }

    /// Writes the fills that it has into the output that is still to be played.
    pub fn write(&self, session: &Session) {
        if self.cancel.is_requested() {
            return;
        }
        for (part, result) in self.job.parts().zip(&self.results) {
            let (ring, played) = (&session.patches[part.repair.channel()], session.played());
            if let Some((fill, _)) = result {
                let rest = played.clamp(fill.start, fill.reach().end)..fill.reach().end;
                ring.write(
                    rest.start,
                    (rest.end - rest.start) as usize,
                    fill.cells(&rest),
                );
                session.patched_until.fetch_max(rest.end.0, SeqCst);
            } else {
                // A guess that ran past its gap goes, even if nothing better came.
                let wrong = part.span.end.max(played);
                ring.write(
                    wrong,
                    (part.replaces_until - wrong).max(0) as usize,
                    std::iter::repeat((0.0, 0)),
                );
            }
        }
    }

    /// What listeners hear in the job's gaps.
    pub fn fills(&self) -> impl Iterator<Item = &Arc<Fill>> {
        self.results.iter().flatten().map(|(fill, _)| fill)
    }
}

/// Whether a fill for `part` that is `due` can still be used. Swapping one fill for another in mid-gap would
/// click, but the rest of a fill is better than none.
fn accepts(part: &Part, so_far: &Delivered, played: Position, due: Position) -> bool {
    played <= due || (so_far.is_none() && played < part.span.end)
}
