//! Gets a job's results into the output, as far as they are in time.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::compute::Rebuilt;
use super::{Fill, Job, Part, crossfade};
use crate::stream::session::Session;
use crate::stream::{Outcome, Repair};

/// The fade into a fill that arrives after its gap has begun to play.
const LATE_FADE_MS: f32 = 1.0;

/// An unfinished job, and what it has delivered so far.
pub struct Delivery {
    pub id: u64,
    /// The first sample that the job changes.
    pub due: i64,
    pub job: Arc<Job>,
    /// For each part, the result that is in the output.
    results: Vec<Option<(Rebuilt, Outcome)>>,
}

impl Delivery {
    pub fn new(id: u64, due: i64, job: Job) -> Self {
        let results = job.parts().map(|_| None).collect();
        Self {
            id,
            due,
            job: Arc::new(job),
            results,
        }
    }

    /// Whether any part of a new result would be heard.
    pub fn is_awaited(&self, session: &Session) -> bool {
        let played = session.played.load(SeqCst);
        let mut parts = self.job.parts().zip(&self.results);
        !self.job.cancel.is_requested()
            && parts.any(|(part, result)| accepts(part, result.is_some(), played))
    }

    /// Keeps those of the results that are not too late.
    pub fn accept(&mut self, session: &Session, results: Vec<Rebuilt>, outcome: Outcome) {
        let played = session.played.load(SeqCst);
        for ((part, slot), mut rebuilt) in self.job.parts().zip(&mut self.results).zip(results) {
            if !accepts(part, slot.is_some(), played) {
                continue;
            }
            let missed = (played - part.audible_from).max(0) as usize;
            if missed > 0 {
                let fade = played..played + session.timing.samples(LATE_FADE_MS);
                let playing = session.output(part.record.channel(), fade);
                crossfade::take_over(&mut rebuilt.output.samples[missed..], &playing);
            }
            *slot = Some((rebuilt, if missed > 0 { Outcome::Late } else { outcome }));
        }
    }

    /// Writes the results that it has into the output that is still to be played.
    pub fn write(&self, session: &Session) {
        if self.job.cancel.is_requested() {
            return;
        }
        for (part, result) in self.job.parts().zip(&self.results) {
            let ring = &session.patches[part.record.channel()];
            let played = session.played.load(SeqCst);
            if let Some((Rebuilt { output, .. }, _)) = result {
                let rest = played.clamp(output.start, part.span.end)..part.span.end;
                ring.write(rest.start, output.slice(&rest));
                session.patched_until.fetch_max(rest.end, SeqCst);
            }
            ring.erase(part.span.end.max(part.audible_from).max(played)..part.erase_until);
        }
    }

    /// What listeners hear in the job's gaps.
    pub fn fills(&self) -> impl Iterator<Item = &Arc<Fill>> {
        self.results
            .iter()
            .flatten()
            .map(|(rebuilt, _)| &rebuilt.fill)
    }

    /// What became of each part.
    pub fn repairs(&self) -> impl Iterator<Item = (&Part, Repair)> {
        self.job.parts().zip(&self.results).map(|(part, result)| {
            let (method, outcome) = match result {
                Some((rebuilt, outcome)) => (rebuilt.method, *outcome),
                // It had only the end of a gap to repair again, and that had been played.
                None if part.audible_from >= part.span.end => (None, Outcome::Repaired),
                None => (None, Outcome::Late),
            };
            (
                part,
                Repair {
                    method,
                    outcome,
                    ..part.record
                },
            )
        })
    }
}

/// Whether a result for `part` can still be used. Swapping one fill for another in mid-gap would
/// click, but the rest of a fill is better than none.
fn accepts(part: &Part, has_fill: bool, played: i64) -> bool {
    played <= part.audible_from || (!has_fill && played < part.span.end)
}
