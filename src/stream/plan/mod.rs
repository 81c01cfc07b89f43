//! Turns marks and candidates into jobs.
//!
//! The planner runs on a worker but keeps to the sample clock: each step has a time, sees only
//! the input and events up to that time, and changes no output older than that time less the
//! latency. So its jobs do not depend on block sizes, or on when a worker gets round to it.

mod batch;
mod claims;
mod leads;

use std::collections::VecDeque;
use std::sync::Arc;

use claims::{Claim, Claims, Source};
use leads::{Lead, Subject};

use super::event::{Event, Jump, MarkId, Timed};
use super::job::Dispatcher;
use super::session::Session;
use super::timing::Timing;
use super::{Channels, Gap, Intent, Mark, Origin, Outcome, Repair, Settings, Task};

pub struct Planner {
    session: Arc<Session>,
    timing: Timing,
    settings: Settings,
    /// The time of the step being taken.
    now: i64,
    /// The unbroken input runs from `origin` to `limit`, which is unknown until the next jump.
    origin: i64,
    limit: i64,
    /// Timeline minus clock.
    offset: i64,
    events: VecDeque<Timed>,
    /// In the order in which they are due.
    leads: VecDeque<Lead>,
    claims: Vec<Claims>,
    ignored: Vec<(MarkId, Mark)>,
    findings: u64,
    dispatcher: Dispatcher,
}

/// What the planner can do next. Steps with the same time are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Event,
    Lead,
    /// A gap has ended, at `end`, within a piece that was extrapolated.
    Land {
        channel: usize,
        end: i64,
    },
    Job {
        first: i64,
    },
}

impl Planner {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            timing: session.timing,
            settings: Settings::default(),
            now: 0,
            origin: 0,
            limit: i64::MAX,
            offset: 0,
            events: VecDeque::new(),
            leads: VecDeque::new(),
            claims: (0..session.channels()).map(|_| Claims::default()).collect(),
            ignored: Vec::new(),
            findings: 0,
            dispatcher: Dispatcher::new(session.clone()),
            session,
        }
    }

    pub fn receive(&mut self, events: Vec<Timed>) {
        self.events.extend(events);
        // The scan raises candidates channel by channel.
        self.events
            .make_contiguous()
            .sort_by_key(|event| event.time);
    }

    /// Takes every step whose time is before `clock`.
    pub fn advance(&mut self, clock: i64) {
        let event = |planner: &Self| {
            planner
                .events
                .front()
                .map(|event| (event.time, Step::Event))
        };
        while let Some((time, step)) = event(self).into_iter().chain(self.own_step()).min()
            && time.max(self.now) < clock
        {
            self.now = self.now.max(time);
            self.take(step);
        }
    }

    /// The time of the next step, or `i64::MAX` if there is nothing to do.
    pub fn next_step(&self) -> i64 {
        let event = self.events.front().map(|event| event.time);
        let own = self.own_step().map(|(time, _)| time);
        event
            .into_iter()
            .chain(own)
            .min()
            .map_or(i64::MAX, |time| time.max(self.now))
    }

    /// Forgets all gaps, as if the input began at `origin`.
    pub fn start_over(&mut self, origin: i64) {
        (self.origin, self.limit) = (origin, i64::MAX);
        self.leads.clear();
        self.ignored.clear();
        self.claims.fill_with(Claims::default);
        self.dispatcher.break_chain();
    }

    /// The earliest step that is not an event, with its time.
    fn own_step(&self) -> Option<(i64, Step)> {
        let lead = self.leads.front().map(|lead| (lead.due, Step::Lead));
        let landings = self
            .claims
            .iter()
            .enumerate()
            .filter_map(|(channel, claims)| {
                let end = claims.overrun()?;
                Some((end, Step::Land { channel, end }))
            });
        let job = self.first_unplanned().map(|first| {
            (
                first.saturating_add(self.timing.horizon),
                Step::Job { first },
            )
        });
        lead.into_iter().chain(landings).chain(job).min()
    }

    fn first_unplanned(&self) -> Option<i64> {
        self.claims.iter().filter_map(Claims::next).min()
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Event => {
                if let Some(Timed { event, .. }) = self.events.pop_front() {
                    self.handle(event);
                }
            }
            Step::Lead => {
                if let Some(lead) = self.leads.pop_front() {
                    self.decide(lead);
                }
            }
            // Repairs the end again, now towards the audio that follows it.
            Step::Land { channel, end } => {
                self.claims[channel].rewind(end - self.timing.horizon / 2)
            }
            Step::Job { first } => self.plan_job(first),
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Settings(settings) => self.settings = settings,
            Event::Candidate { channel, candidate } => self.note_candidate(channel, candidate),
            Event::Mark(id, mark) => self.note_mark(id, mark),
            Event::EndMark(id, end) => {
                let end = end.max(self.oldest_changeable());
                self.claims
                    .iter_mut()
                    .for_each(|claims| claims.end(|source| source == Source::Mark(id.0), end));
                for (_, zone) in self
                    .ignored
                    .iter_mut()
                    .filter(|(zone_id, _)| *zone_id == id)
                {
                    zone.gap.end.0 = zone.gap.end.0.min(end);
                }
            }
            Event::Jump(jump) => self.jump(jump),
            Event::Slide(offset) => self.offset = offset,
        }
    }

    fn oldest_changeable(&self) -> i64 {
        (self.now - self.timing.latency).max(self.origin)
    }

    fn note_mark(&mut self, id: MarkId, mut mark: Mark) {
        let oldest = self.oldest_changeable();
        if mark.gap.end.0 < mark.gap.start.0.max(oldest) {
            return;
        }
        if mark.intent == Intent::Ignore {
            self.ignored.retain(|(_, zone)| zone.gap.end.0 > oldest);
            return self.ignored.push((id, mark));
        }
        // A mark that is too late in part still says where the damage began.
        mark.gap.start.0 = mark
            .gap
            .start
            .0
            .max(oldest - self.timing.horizon)
            .max(self.origin);
        let claim = Claim {
            source: Source::Mark(id.0),
            start: mark.gap.start.0,
            end: mark.gap.end.0,
            floor: if mark.lead_in {
                self.origin
            } else {
                mark.gap.start.0
            },
            origin: mark.gap.origin,
        };
        for channel in mark.gap.channels.among(self.claims.len()) {
            if let Some(slack) = mark.intent.slack() {
                self.claims[channel].hold(claim);
                self.note_rough_mark(channel, claim.source, mark, slack);
            } else {
                self.claims[channel].add(claim);
            }
        }
    }

    fn jump(&mut self, jump: Jump) {
        if jump.discard {
            self.session.cancel_jobs();
        } else {
            self.limit = jump.at;
            self.finish_early();
        }
        self.start_over(jump.at);
        self.offset = jump.offset;
    }

    /// Plans everything before the limit at once, as no more of this input will come.
    fn finish_early(&mut self) {
        self.leads.retain(|lead| lead.start < self.limit);
        while let Some(lead) = self.leads.pop_front() {
            self.decide(lead);
            self.leads
                .retain(|lead| !matches!(lead.subject, Subject::Follow { .. }));
        }
        self.claims
            .iter_mut()
            .for_each(|claims| claims.end(|_| true, self.limit));
        while let Some((_, step)) = self.own_step() {
            self.take(step);
        }
    }

    fn plan_job(&mut self, first: i64) {
        let doubtful = self.preview_leads(first + self.timing.piece);
        // Deciding a lead can move a gap. If it moved later, its job is not due yet.
        let Some(first) = self.first_unplanned().filter(|&moved| moved <= first) else {
            return;
        };
        let job = self.batch(first, doubtful);
        match self.session.task {
            Task::Repair => self.dispatcher.submit(job),
            Task::Find => job.parts().for_each(|part| self.report(part.record)),
        }
        let needed_from = self.now - self.timing.latency - self.timing.horizon - self.timing.past;
        self.claims
            .iter_mut()
            .for_each(|claims| claims.forget_before(needed_from.min(first)));
    }

    fn report(&self, record: Repair) {
        self.session.observer.gap(record.shifted(self.offset), None);
    }
}

fn repair(channel: usize, span: std::ops::Range<i64>, origin: Origin, outcome: Outcome) -> Repair {
    Repair::new(
        Gap {
            origin,
            ..Gap::marked(Channels::One(channel), span)
        },
        outcome,
    )
}
