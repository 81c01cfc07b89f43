//! Runs jobs that are close in time. Their full repairs run in order, and each hands its model
//! and its fills to the next. Quick fills run at once and stand in until then.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use super::Fill;
use super::compute::{Computation, Rebuilt};
use super::delivery::Delivery;
use super::report::Reporter;
use crate::inpaint::Models;
use crate::stream::Outcome;
use crate::stream::session::Session;
use crate::stream::workers::{Crew, survive};

pub struct Chain {
    session: Arc<Session>,
    /// The first sample that the chain changes.
    anchor: i64,
    state: Mutex<State>,
    reporter: Mutex<Reporter>,
}

#[derive(Default)]
struct State {
    /// A full repair of the first is queued or running.
    unfinished: VecDeque<Delivery>,
    /// What the finished jobs rebuilt, as far back as a job reads.
    fills: VecDeque<Arc<Fill>>,
    memory: Models,
}

impl State {
    fn index_of(&self, id: u64) -> Option<usize> {
        self.unfinished
            .binary_search_by_key(&id, |delivery| delivery.id)
            .ok()
    }
}

impl Chain {
    pub fn new(session: Arc<Session>, anchor: i64) -> Arc<Self> {
        Arc::new(Self {
            session,
            anchor,
            state: Mutex::default(),
            reporter: Mutex::default(),
        })
    }

    pub fn push(self: &Arc<Self>, delivery: Delivery) {
        let (id, due) = (delivery.id, delivery.due);
        self.session.begun(due, id);
        let mut state = self.state.lock();
        state.unfinished.push_back(delivery);
        if !self.session.patient.load(SeqCst) {
            self.queue(&self.session.pool.urgent, id, due, Self::quick_fill);
        }
        if state.unfinished.len() == 1 {
            self.queue(&self.session.pool.repair, id, due, Self::repair);
        }
    }

    fn queue(self: &Arc<Self>, crew: &Crew, id: u64, due: i64, step: fn(&Arc<Self>, u64)) {
        let chain = self.clone();
        let work = move || chain.session.load.measure(|| step(&chain, id));
        crew.submit(self.session.deadline(due), work);
    }

    /// `None` if the job is finished, or if its result would not be heard.
    fn prepare(&self, id: u64) -> Option<Computation<'_>> {
        let state = self.state.lock();
        let index = state.index_of(id)?;
        let delivery = &state.unfinished[index];
        let recent = state.unfinished.range(..index).flat_map(Delivery::fills);
        delivery.is_awaited(&self.session).then(|| Computation {
            session: &self.session,
            job: delivery.job.clone(),
            earlier: state.fills.iter().chain(recent).cloned().collect(),
            anchor: self.anchor,
        })
    }

    fn quick_fill(self: &Arc<Self>, id: u64) {
        if let Some(results) = self.prepare(id).and_then(|computation| computation.quick()) {
            self.deliver(&mut self.state.lock(), id, results, Outcome::Quick);
        }
    }

    /// Repairs the first unfinished job, finishes it and queues the next.
    fn repair(self: &Arc<Self>, id: u64) {
        let results = self
            .prepare(id)
            .and_then(|computation| self.best_results(&computation));
        let (results, outcome) = results.unwrap_or((Vec::new(), Outcome::Late));
        let mut state = self.state.lock();
        self.deliver(&mut state, id, results, outcome);
        let Some(delivery) = state.unfinished.pop_front() else {
            return;
        };

        let oldest = delivery.due - self.session.timing.past - self.session.timing.latency;
        while state
            .fills
            .pop_front_if(|fill| fill.span().end < oldest)
            .is_some()
        {}
        state.fills.extend(delivery.fills().cloned());
        let next = state.unfinished.front().map(|next| (next.id, next.due));

        // An observer may be slow, and urgent work needs the state.
        let mut reporter = self.reporter.lock();
        drop(state);
        survive(|| reporter.report(&self.session, &delivery));
        self.session.finished(delivery.due, id);
        if let Some((id, due)) = next {
            self.queue(&self.session.pool.repair, id, due, Self::repair);
        }
    }

    /// The full repair; if that fails the quick fill, and if that fails too, silence.
    fn best_results(&self, computation: &Computation<'_>) -> Option<(Vec<Rebuilt>, Outcome)> {
        let mut memory = std::mem::take(&mut self.state.lock().memory);
        if let Some(results) = computation.full(&mut memory) {
            // Kept only now, since a method that failed may have spoilt it.
            self.state.lock().memory = memory;
            return Some((results, Outcome::Repaired));
        }
        Some((
            computation.quick().or_else(|| computation.silent())?,
            Outcome::Failed,
        ))
    }

    fn deliver(&self, state: &mut State, id: u64, results: Vec<Rebuilt>, outcome: Outcome) {
        let Some(index) = state.index_of(id) else {
            return;
        };
        state.unfinished[index].accept(&self.session, results, outcome);
        state.unfinished[index].write(&self.session);
        // Later jobs have the last word where they overlap this one.
        let later = state.unfinished.range(index + 1..);
        for delivery in later.filter(|delivery| delivery.fills().next().is_some()) {
            delivery.write(&self.session);
        }
    }
}
