//! The planner's end of the queue from the audio thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use parking_lot::Mutex;
use rtrb::Consumer;

use super::chain::Chain;
use super::delivery::Delivery;
use super::session::Session;
use super::sidechain::Sidechain;
use super::workers::Client;
use crate::stream::error::survive;
use crate::stream::plan::{Live, Planned, Timed};
use crate::stream::{Error, Format, Position, Recording, Settings};

pub struct Inbox {
    session: Arc<Session>,
    dispatcher: Mutex<Dispatcher>,
    requested: AtomicBool,
    serving: AtomicBool,
    /// How many events the planner has taken.
    pub received: AtomicU64,
    /// The time of the planner's next step, given those events. It is stored before `received`.
    pub next_step: AtomicI64,
}

/// Hands events to the planner, and its jobs to their chains.
struct Dispatcher {
    events: Consumer<Timed>,
    live: Live,
    chain: Option<Arc<Chain>>,
    jobs: u64,
}

impl Inbox {
    pub fn new(session: Arc<Session>, format: Format, events: Consumer<Timed>) -> Self {
        let mut live = Live::new(format, Settings::default(), Position(0));
        live.sidechain = session.sidechain.as_ref().map(Sidechain::follower);
        Self {
            session,
            dispatcher: Mutex::new(Dispatcher {
                events,
                live,
                chain: None,
                jobs: 0,
            }),
            requested: false.into(),
            serving: false.into(),
            received: 0.into(),
            next_step: 0.into(),
        }
    }

    /// Asks a worker to bring the planner up to the clock. Safe on the audio thread.
    pub fn request(&self) {
        if !self.requested.swap(true, SeqCst) {
            self.session.pools.urgent.wake();
        }
    }

    fn catch_up(&self) {
        let (session, dispatcher) = (&self.session, &mut *self.dispatcher.lock());
        // Read first: every event from before this clock is then in the queue.
        let clock = session.end();
        let count = dispatcher.events.slots();
        dispatcher
            .live
            .receive(std::iter::from_fn(|| dispatcher.events.pop().ok()).take(count));
        while dispatcher.live.due() < clock {
            match survive(|| dispatcher.live.step(&**session)) {
                // The workers were starved for seconds, and that audio has been played.
                Some(Ok(()) | Err(Error::Read(_))) => {}
                Some(Err(_)) => session.load.count_failure(),
                None => {
                    session.load.count_failure();
                    dispatcher.live.start_over(clock);
                }
            }
            dispatcher.dispatch(session);
        }
        session
            .load
            .set_sidechain_offset(dispatcher.live.sidechain_offset());
        self.next_step.store(dispatcher.live.due().0, SeqCst);
        self.received.fetch_add(count as u64, SeqCst);
    }
}

impl Dispatcher {
    fn dispatch(&mut self, session: &Arc<Session>) {
        for planned in self.live.planner.take() {
            match planned {
                Planned::Job(job) => {
                    self.chain.take_if(|chain| chain.anchor != job.anchor);
                    let chain = self
                        .chain
                        .get_or_insert_with(|| Chain::new(session.clone(), job.anchor));
                    self.jobs += 1;
                    chain.push(Delivery::new(self.jobs, job, session.cancel_flag()));
                }
                Planned::Listed(repair) => _ = survive(|| session.observer.gap(repair, None)),
                Planned::Discard => session.cancel_jobs(),
            }
        }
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
