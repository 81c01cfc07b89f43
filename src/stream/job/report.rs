//! Tells the observer what became of a job's gaps.

use super::delivery::Delivery;
use super::{Job, Part};
use crate::stream::session::Session;
use crate::stream::{Closeup, MAX_CHANNELS, Outcome, Position, Repair};

/// A close-up shows as much audio on each side as the gap is long, within these limits.
const CLOSEUP_MS: [f32; 2] = [30.0, 250.0];

/// Reports the jobs of one chain, in order.
#[derive(Default)]
pub struct Reporter {
    /// The latest record of each channel, which the next piece of its gap adds to.
    latest: [Option<Repair>; MAX_CHANNELS],
}

impl Reporter {
    pub fn report(&mut self, session: &Session, delivery: &Delivery) {
        let job = &delivery.job;
        for (part, mut record) in delivery
            .repairs()
            .take_while(|_| !job.cancel.is_requested())
        {
            let latest = &mut self.latest[record.channel()];
            if let Some(earlier) =
                latest.filter(|earlier| earlier.gap.start.0 == record.gap.start.0)
            {
                record.outcome = record.outcome.max(earlier.outcome);
                record.method = record.method.or(earlier.method);
            }
            record.method = record
                .method
                .filter(|_| record.outcome == Outcome::Repaired);
            *latest = Some(record);
            session
                .observer
                .gap(record.shifted(job.offset), closeup(session, job, part));
        }
    }
}

fn closeup(session: &Session, job: &Job, part: &Part) -> Option<Closeup> {
    let channel = part.record.channel();
    let [least, most] = CLOSEUP_MS.map(|ms| session.timing.samples(ms));
    let margin = (part.span.end - part.span.start).clamp(least, most);
    let start = (part.span.start - margin).max(job.window.start);
    let range = start..(part.span.end + margin).min(job.window.end);
    let closeup = Closeup {
        start: Position(start) + job.offset,
        before: session.input[channel].read(range.clone()),
        after: session.output(channel, range),
    };
    session.still_holds(start).then_some(closeup)
}
