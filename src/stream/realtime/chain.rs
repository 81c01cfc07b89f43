//! Runs the jobs of one chain against the clock. Their full repairs run in order. Quick fills run
//! at once, and stand in until then.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use super::delivery::Delivery;
use super::session::Session;
use super::workers::Pool;
use crate::inpaint::{Cancel, Haste};
use crate::stream::error::survive;
use crate::stream::job::{Fill, Learned, Reporter, Solver, forget_fills};
use crate::stream::{Outcome, Position};

pub struct Chain {
    session: Arc<Session>,
    /// The first sample that it changes.
    pub anchor: Position,
    state: Mutex<State>,
    /// Only the full repair that is running uses it.
    learned: Mutex<Learned>,
    reporter: Mutex<Reporter>,
}

#[derive(Default)]
struct State {
    /// A full repair of the first is queued or running.
    unfinished: VecDeque<Delivery>,
    /// What the finished jobs rebuilt, as far back as a job reads.
    fills: VecDeque<Arc<Fill>>,
}

impl State {
    fn index_of(&self, id: u64) -> Option<usize> {
        self.unfinished
            .binary_search_by_key(&id, |delivery| delivery.id)
            .ok()
    }
}

impl Chain {
    pub fn new(session: Arc<Session>, anchor: Position) -> Arc<Self> {
        Arc::new(Self {
            session,
            anchor,
            state: Mutex::default(),
            learned: Mutex::default(),
            reporter: Mutex::default(),
        })
    }

    pub fn push(self: &Arc<Self>, delivery: Delivery) {
        self.session.begun(delivery.job.changed.start, delivery.id);
        let mut state = self.state.lock();
        if !self.session.patient.load(SeqCst) {
            self.queue(&self.session.pools.urgent, &delivery, Self::quick_fill);
        }
        if state.unfinished.is_empty() {
            self.queue_repair(&delivery);
        }
        state.unfinished.push_back(delivery);
    }

    fn queue_repair(self: &Arc<Self>, delivery: &Delivery) {
        let pools = &self.session.pools;
        let is_awaited = self.session.may_wait.load(SeqCst);
        self.queue(
            if is_awaited {
                &pools.bounce
            } else {
                &pools.background
            },
            delivery,
            Self::repair,
        );
    }

    fn queue(self: &Arc<Self>, pool: &Pool, delivery: &Delivery, step: fn(&Arc<Self>, u64)) {
        let (chain, id) = (self.clone(), delivery.id);
        let work = move || chain.session.load.measure(|| step(&chain, id));
        pool.submit(self.session.deadline(&delivery.job), work);
    }

    /// Runs `solve`, unless the job is finished or its result would not be heard.
    fn solve<T>(&self, id: u64, solve: impl FnOnce(Solver<'_>, &Cancel) -> Option<T>) -> Option<T> {
        let state = self.state.lock();
        let index = state.index_of(id)?;
        let delivery = Some(&state.unfinished[index])
            .filter(|delivery| delivery.is_awaited(self.session.played()))?;
        let recent = state.unfinished.range(..index).flat_map(Delivery::fills);
        let earlier: Vec<_> = state.fills.iter().chain(recent).cloned().collect();
        let (job, cancel) = (delivery.job.clone(), delivery.cancel.clone());
        drop(state);
        let solver = Solver {
            job: &job,
            audio: &*self.session,
            fillers: self.session.fillers,
            earlier: &earlier,
        };
        solve(solver, &cancel)
    }

    fn quick_fill(self: &Arc<Self>, id: u64) {
        let haste = match self.session.pools.urgent.is_crowded() {
            true => Haste::Hasty,
            false => Haste::Calm,
        };
        if let Some(fills) = self.solve(id, |solver, _| solver.quick(haste).ok()?) {
            self.deliver(&mut self.state.lock(), id, fills, Outcome::Quick);
        }
    }

    /// Repairs the first unfinished job, finishes it and queues the next.
    fn repair(self: &Arc<Self>, id: u64) {
        let best = self.solve(id, |solver, cancel| {
            solver.best(&mut self.learned.lock(), cancel).ok()
        });
        let (fills, outcome) = best.unwrap_or((Vec::new(), Outcome::Late));
        let mut state = self.state.lock();
        self.deliver(&mut state, id, fills, outcome);
        let Some(delivery) = state.unfinished.pop_front() else {
            return;
        };
        forget_fills(&mut state.fills, &delivery.job);
        state.fills.extend(delivery.fills().cloned());
        let fills = Vec::from_iter(state.fills.iter().cloned());
        // An observer may be slow, and urgent work needs the state.
        let mut reporter = self.reporter.lock();
        state
            .unfinished
            .front()
            .inspect(|next| self.queue_repair(next));
        drop(state);
        if !delivery.cancel.is_requested() {
            let session = &*self.session;
            survive(|| {
                reporter.report(
                    &delivery.job,
                    &delivery.results,
                    &fills,
                    session,
                    &*session.observer,
                )
            });
        }
        self.session.finished(delivery.job.changed.start, id);
    }

    fn deliver(&self, state: &mut State, id: u64, fills: Vec<Fill>, outcome: Outcome) {
        let Some(index) = state.index_of(id) else {
            return;
        };
        state.unfinished[index].accept(fills, outcome, self.session.played());
        state.unfinished[index].write(&self.session);
        // Later jobs have the last word where they overlap this one.
        let later = state.unfinished.range(index + 1..);
        for delivery in later.filter(|delivery| delivery.fills().next().is_some()) {
            delivery.write(&self.session);
        }
    }
}
