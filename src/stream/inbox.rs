//! The planner's end of the queue from the audio thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use parking_lot::Mutex;
use rtrb::Consumer;

use super::event::Timed;
use super::plan::Planner;
use super::scout::Scout;
use super::session::Session;
use super::workers::{Client, survive};

pub struct Inbox {
    session: Arc<Session>,
    desk: Mutex<(Consumer<Timed>, Scout, Planner)>,
    requested: AtomicBool,
    serving: AtomicBool,
    /// How many events the planner has taken.
    pub received: AtomicU64,
    /// The time of the planner's next step, given those events. It is stored before `received`.
    pub next_step: AtomicI64,
}

impl Inbox {
    pub fn new(session: Arc<Session>, events: Consumer<Timed>) -> Self {
        Self {
            desk: Mutex::new((
                events,
                Scout::new(session.clone()),
                Planner::new(session.clone()),
            )),
            session,
            requested: false.into(),
            serving: false.into(),
            received: 0.into(),
            next_step: 0.into(),
        }
    }

    /// Asks a worker to bring the planner up to the clock. Safe on the audio thread.
    pub fn request(&self) {
        if !self.requested.swap(true, SeqCst) {
            self.session.pool.urgent.wake();
        }
    }

    fn catch_up(&self) {
        let (events, scout, planner) = &mut *self.desk.lock();
        // Read first: every event from before this clock is then in the queue.
        let clock = self.session.clock.load(SeqCst);
        let count = events.slots();
        let events: Vec<_> = std::iter::from_fn(|| events.pop().ok())
            .take(count)
            .collect();
        let plan = || {
            planner.receive(scout.survey(events, clock));
            planner.advance(clock);
        };
        if survive(plan).is_none() {
            scout.restart(clock);
            planner.start_over(clock);
        }
        let next_step = planner.next_step().min(scout.next_survey());
        self.next_step.store(next_step, SeqCst);
        self.received.fetch_add(count as u64, SeqCst);
    }
}

impl Client for Inbox {
    fn accept(&self) -> bool {
        self.requested.load(SeqCst) && !self.serving.swap(true, SeqCst)
    }

    fn serve(&self) {
        self.requested.store(false, SeqCst);
        self.session.load.measure(|| self.catch_up());
        self.serving.store(false, SeqCst);
    }
}
