//! Runs jobs on the workers, delivers their results to the output and reports on them.
//!
//! Jobs that are close in time form a chain. Its full repairs run in order, and each hands its
//! model and its fills to the next. Quick fills run at once and stand in until then.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use super::compute::{Computation, Rebuilt};
use super::{Fill, Job, Part, crossfade};
use crate::inpaint::{Excerpt, Memory};
use crate::stream::session::Session;
use crate::stream::workers::survive;
use crate::stream::{Closeup, Outcome, Record};

/// The fade into a fill that arrives after its gap has begun to play.
const LATE_FADE_MS: f32 = 1.0;
/// A close-up shows as much audio on each side as the gap is long, within these limits.
const CLOSEUP_MS: [f32; 2] = [30.0, 250.0];

/// Sorts the jobs of one stream into chains.
pub struct Dispatcher {
    session: Arc<Session>,
    /// The newest chain, and the end of what it repairs.
    current: Option<(Arc<Chain>, i64)>,
    submitted: u64,
}

impl Dispatcher {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            current: None,
            submitted: 0,
        }
    }

    pub fn break_chain(&mut self) {
        self.current = None;
    }

    pub fn submit(&mut self, job: Job) {
        let Some(extent) = job.extent() else { return };
        let near = |(_, end): &(Arc<Chain>, i64)| extent.start <= end + self.session.timing.chain;
        let (chain, end) = self.current.take().filter(near).unwrap_or_else(|| {
            let chain = Chain {
                session: self.session.clone(),
                anchor: extent.start,
                state: Mutex::default(),
            };
            (Arc::new(chain), extent.end)
        });
        self.submitted += 1;
        let results = job.parts().map(|_| None).collect();
        chain.push(Entry {
            id: self.submitted,
            due: extent.start,
            job: Arc::new(job),
            results,
        });
        self.current = Some((chain, end.max(extent.end)));
    }
}

struct Chain {
    session: Arc<Session>,
    anchor: i64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Unfinished jobs. A full repair of the first is queued or running.
    entries: VecDeque<Entry>,
    /// What the finished jobs rebuilt, as far back as a job reads.
    fills: VecDeque<Arc<Fill>>,
    memory: Option<Memory>,
    /// The latest report for each channel that has had one.
    reported: Vec<Record>,
}

struct Entry {
    id: u64,
    /// The first sample that the job changes.
    due: i64,
    job: Arc<Job>,
    /// For each part, the result that is in the output.
    results: Vec<Option<(Rebuilt, Outcome)>>,
}

impl Chain {
    fn push(self: &Arc<Self>, entry: Entry) {
        let (id, due) = (entry.id, entry.due);
        self.session.begun(due, id);
        let mut state = self.state.lock();
        state.entries.push_back(entry);
        if !self.session.patient.load(SeqCst) {
            let chain = self.clone();
            let work = move || chain.session.load.measure(|| chain.quick_fill(id));
            self.session
                .pool
                .urgent
                .submit(self.session.deadline(due), work);
        }
        if state.entries.len() == 1 {
            self.schedule(due);
        }
    }

    fn schedule(self: &Arc<Self>, due: i64) {
        let chain = self.clone();
        let work = move || chain.session.load.measure(|| chain.repair_first());
        self.session
            .pool
            .repair
            .submit(self.session.deadline(due), work);
    }

    /// A job, and the fills before it; `None` if it is finished or if its result would not be heard.
    fn prepare(&self, id: u64) -> Option<(Arc<Job>, Vec<Arc<Fill>>)> {
        let state = self.state.lock();
        let index = state
            .entries
            .binary_search_by_key(&id, |entry| entry.id)
            .ok()?;
        let entry = &state.entries[index];
        let played = self.session.played.load(SeqCst);
        let mut parts = entry.job.parts().zip(&entry.results);
        let useful = parts.any(|(part, result)| accepts(part, result.is_some(), played));
        let unfinished = state
            .entries
            .range(..index)
            .flat_map(|entry| entry.results.iter().flatten());
        let fills = state
            .fills
            .iter()
            .chain(unfinished.map(|(rebuilt, _)| &rebuilt.fill));
        (useful && !entry.job.cancel.is_requested())
            .then(|| (entry.job.clone(), fills.cloned().collect()))
    }

    fn computation<'a>(&'a self, job: &'a Job, earlier: &'a [Arc<Fill>]) -> Computation<'a> {
        Computation {
            session: &self.session,
            job,
            earlier,
            anchor: self.anchor,
        }
    }

    fn quickly(&self, excerpt: &mut Excerpt) -> Vec<Vec<crate::inpaint::Method>> {
        (self.session.fillers.quick)(excerpt);
        Vec::new()
    }

    fn quick_fill(&self, id: u64) {
        if let Some((job, earlier)) = self.prepare(id)
            && let Some(results) = self
                .computation(&job, &earlier)
                .run(|excerpt| self.quickly(excerpt))
        {
            self.deliver(&mut self.state.lock(), id, results, Outcome::Quick);
        }
    }

    fn repair_first(self: &Arc<Self>) {
        let Some(id) = self.state.lock().entries.front().map(|entry| entry.id) else {
            return;
        };
        let results = self
            .prepare(id)
            .and_then(|(job, earlier)| self.repair(&job, &earlier));
        let mut state = self.state.lock();
        if let Some((results, outcome)) = results {
            self.deliver(&mut state, id, results, outcome);
        }
        let Some(entry) = state.entries.pop_front() else {
            return;
        };
        let reports = self.conclude(&mut state, &entry);
        let next = state.entries.front().map(|next| next.due);
        // Reported under the lock, so that the pieces of a gap are reported in order.
        if !entry.job.cancel.is_requested() {
            survive(|| {
                reports
                    .into_iter()
                    .for_each(|(part, record)| self.report(&entry.job, part, record))
            });
        }
        drop(state);
        self.session.finished(entry.due, entry.id);
        if let Some(due) = next {
            self.schedule(due);
        }
    }

    /// The full repair; if that fails the quick fill, and if that fails too, silence.
    fn repair(&self, job: &Job, earlier: &[Arc<Fill>]) -> Option<(Vec<Rebuilt>, Outcome)> {
        let computation = self.computation(job, earlier);
        let mut memory = self.state.lock().memory.take().unwrap_or_default();
        let full = |excerpt: &mut Excerpt| {
            (self.session.fillers.full)(excerpt, job.options, &mut memory, &job.cancel)
        };
        if let Some(results) = computation.run(full) {
            // Kept only now, since a method that failed may have spoilt it.
            self.state.lock().memory = Some(memory);
            return Some((results, Outcome::Repaired));
        }
        let quick = computation.run(|excerpt| self.quickly(excerpt));
        Some((
            quick.or_else(|| computation.run(|_| Vec::new()))?,
            Outcome::Failed,
        ))
    }

    /// Puts into the output those results that are not too late.
    fn deliver(&self, state: &mut State, id: u64, results: Vec<Rebuilt>, outcome: Outcome) {
        let Ok(index) = state.entries.binary_search_by_key(&id, |entry| entry.id) else {
            return;
        };
        let entry = &mut state.entries[index];
        if entry.job.cancel.is_requested() {
            return;
        }
        let played = self.session.played.load(SeqCst);
        for ((part, slot), mut rebuilt) in entry.job.parts().zip(&mut entry.results).zip(results) {
            if !accepts(part, slot.is_some(), played) {
                continue;
            }
            let missed = (played - part.audible_from).max(0) as usize;
            if missed > 0 {
                let silence = vec![0.0; self.session.timing.rate.samples(LATE_FADE_MS)];
                crossfade::take_over(&mut rebuilt.output.samples[missed..], &silence);
            }
            *slot = Some((rebuilt, if missed > 0 { Outcome::Late } else { outcome }));
        }
        // Later jobs have the last word where they overlap this one.
        let with_results = |entry: &&Entry| entry.results.iter().any(Option::is_some);
        let later = state.entries.range(index..).filter(with_results);
        later.for_each(|entry| self.write(entry));
    }

    fn write(&self, entry: &Entry) {
        for (part, result) in entry.job.parts().zip(&entry.results) {
            let ring = &self.session.patches[part.record.channel];
            let played = self.session.played.load(SeqCst);
            if let Some((Rebuilt { output, .. }, _)) = result {
                let rest = played.clamp(output.start, part.span.end)..part.span.end;
                ring.write(rest.start, output.slice(&rest));
                self.session.patched_until.fetch_max(rest.end, SeqCst);
            }
            ring.erase(part.span.end.max(part.audible_from).max(played)..part.erase_until);
        }
    }

    /// Files a finished job's fills, and returns what to report for each part.
    fn conclude<'a>(&self, state: &mut State, entry: &'a Entry) -> Vec<(&'a Part, Record)> {
        if entry.results.iter().all(Option::is_none) && !entry.job.cancel.is_requested() {
            self.write(entry);
        }
        let oldest = entry.due - self.session.timing.past - self.session.timing.latency;
        while state
            .fills
            .pop_front_if(|fill| fill.span().end < oldest)
            .is_some()
        {}
        let conclude = |(part, result): (&'a Part, &Option<(Rebuilt, Outcome)>)| {
            let mut record = Record {
                outcome: Outcome::Late,
                ..part.record
            };
            if let Some((rebuilt, outcome)) = result {
                state.fills.push_back(rebuilt.fill.clone());
                (record.method, record.outcome) = (rebuilt.method, *outcome);
            } else if part.audible_from >= part.span.end {
                record.outcome = Outcome::Repaired;
            }
            if let Some(previous) = state
                .reported
                .extract_if(.., |other| other.channel == record.channel)
                .next()
                && previous.start == record.start
            {
                record.outcome = record.outcome.max(previous.outcome);
                record.method = record.method.or(previous.method);
            }
            record.method = record
                .method
                .filter(|_| record.outcome == Outcome::Repaired);
            state.reported.push(record);
            (part, record)
        };
        entry
            .job
            .parts()
            .zip(&entry.results)
            .map(conclude)
            .collect()
    }

    fn report(&self, job: &Job, part: &Part, record: Record) {
        let session = &self.session;
        let [least, most] = CLOSEUP_MS.map(|ms| session.timing.samples(ms));
        let margin = (part.span.end - part.span.start).clamp(least, most);
        let start = (part.span.start - margin).max(job.window.start);
        let before =
            session.input[record.channel].read(start..(part.span.end + margin).min(job.window.end));
        let mut after = before.clone();
        session.patches[record.channel]
            .for_each(start, after.len(), |offset, sample| after[offset] = sample);
        let closeup = Closeup {
            start: start.saturating_add(job.offset),
            before,
            after,
        };
        session.observer.gap(
            record.shifted(job.offset),
            session.still_holds(start).then_some(closeup),
        );
    }
}

/// Whether a result for `part` can still be used. Swapping one fill for another in mid-gap would
/// click, but the rest of a fill is better than none.
fn accepts(part: &Part, has_fill: bool, played: i64) -> bool {
    played <= part.audible_from || (!has_fill && played < part.span.end)
}
