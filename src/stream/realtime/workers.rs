//! The threads that plan and repair, shared by any number of streams.
//!
//! There are three pools. The urgent one searches, plans and makes quick fills. The background one
//! runs playback's full repairs at a lower priority, so that the system interrupts them for urgent
//! work. A third runs those that a bounce waits for. Within a pool the earliest deadline goes
//! first. Idle threads are parked and cost nothing.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, JoinHandle, Thread};
use std::time::Instant;

use parking_lot::Mutex;
use thread_priority::ThreadPriority;

use crate::stream::error::survive;

/// Urgent work takes a millisecond or two, so a few threads serve any number of streams.
const MOST_URGENT_THREADS: usize = 4;
/// Below normal on Linux, macOS and Windows alike, yet not starved by a busy desktop.
const REPAIR_PRIORITY: u8 = 30;
/// A pool is crowded once more than this much work waits for each thread.
const CROWD_A_THREAD: usize = 4;

type Work = Box<dyn FnOnce() + Send>;

/// Something that an audio thread can ask the urgent pool to attend to.
pub trait Client: Send + Sync {
    /// Takes on a pending request, unless there is none or another thread is serving this client.
    fn accept(&self) -> bool;
    /// Serves the request taken by [`Self::accept`].
    fn serve(&self);
}

#[derive(Default)]
struct Worker {
    thread: OnceLock<Thread>,
    idle: AtomicBool,
}

/// Threads that share one queue.
pub struct Pool {
    workers: Vec<Worker>,
    queue: Mutex<BTreeMap<(Instant, u64), Work>>,
    tickets: AtomicU64,
    clients: Mutex<Vec<Weak<dyn Client>>>,
    stopping: AtomicBool,
}

impl Pool {
    fn new(threads: usize) -> Self {
        Self {
            workers: (0..threads).map(|_| Worker::default()).collect(),
            queue: Mutex::default(),
            tickets: AtomicU64::default(),
            clients: Mutex::default(),
            stopping: AtomicBool::default(),
        }
    }

    /// Wakes one idle thread. It neither locks nor allocates, so the audio thread may call it.
    pub fn wake(&self) {
        let idle = self
            .workers
            .iter()
            .find(|worker| worker.idle.swap(false, SeqCst));
        if let Some(thread) = idle.and_then(|worker| worker.thread.get()) {
            thread.unpark();
        }
    }

    pub fn submit(&self, deadline: Instant, work: impl FnOnce() + Send + 'static) {
        let ticket = self.tickets.fetch_add(1, SeqCst);
        self.queue.lock().insert((deadline, ticket), Box::new(work));
        self.wake();
    }

    pub fn is_crowded(&self) -> bool {
        self.queue.lock().len() > CROWD_A_THREAD * self.workers.len()
    }

    pub fn enrol(&self, client: Weak<dyn Client>) {
        let mut clients = self.clients.lock();
        clients.retain(|client| client.strong_count() > 0);
        clients.push(client);
    }

    fn next(&self) -> Option<Work> {
        let mut clients = self.clients.lock();
        let asking = clients.iter().enumerate().find_map(|(index, client)| {
            Some((index, client.upgrade().filter(|client| client.accept())?))
        });
        if let Some((index, client)) = asking {
            // Clients take turns, so that a busy one cannot starve the rest.
            clients.rotate_left(index + 1);
            return Some(Box::new(move || client.serve()));
        }
        self.queue.lock().pop_first().map(|(_, work)| work)
    }

    fn run(&self, worker: &Worker) {
        worker.thread.get_or_init(thread::current);
        while !self.stopping.load(SeqCst) {
            // Set before looking, so that a request made just after the look still wakes us.
            worker.idle.store(true, SeqCst);
            let Some(work) = self.next() else {
                thread::park();
                continue;
            };
            if !worker.idle.swap(false, SeqCst) {
                // A wake-up was spent on this thread, perhaps for other work.
                self.wake();
            }
            survive(work);
        }
    }
}

/// The queues of all pools. Holding it does not keep the threads alive.
pub struct Pools {
    pub urgent: Pool,
    pub background: Pool,
    pub bounce: Pool,
}

impl Pools {
    fn all(&self) -> [&Pool; 3] {
        [&self.urgent, &self.background, &self.bounce]
    }
}

/// A handle on a set of worker threads. Dropping the last clone joins them.
#[derive(Clone)]
pub struct Workers(Arc<Threads>);

struct Threads {
    pools: Arc<Pools>,
    handles: Vec<JoinHandle<()>>,
}

impl Workers {
    /// The workers that all real-time engines in the process share: one repair thread a core.
    pub fn shared() -> Self {
        static SHARED: Mutex<Option<Weak<Threads>>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(threads) = shared.as_ref().and_then(Weak::upgrade) {
            return Self(threads);
        }
        let workers = Self::new(thread::available_parallelism().map_or(1, NonZero::get));
        *shared = Some(Arc::downgrade(&workers.0));
        workers
    }

    /// Starts workers that run up to `threads` repairs at once.
    pub fn new(threads: usize) -> Self {
        let pools = Arc::new(Pools {
            urgent: Pool::new(threads.min(MOST_URGENT_THREADS)),
            background: Pool::new(threads),
            bounce: Pool::new(threads),
        });
        let mut handles = Vec::new();
        for (pool, name) in ["lacuna-urgent", "lacuna-repair", "lacuna-bounce"]
            .into_iter()
            .enumerate()
        {
            for worker in 0..pools.all()[pool].workers.len() {
                let pools = pools.clone();
                let run = move || {
                    let pool = pools.all()[pool];
                    if std::ptr::eq(pool, &pools.background) {
                        lower_priority();
                    }
                    pool.run(&pool.workers[worker]);
                };
                let thread = thread::Builder::new().name(name.into()).spawn(run);
                handles.push(thread.expect("the system starts a thread"));
            }
        }
        Self(Arc::new(Threads { pools, handles }))
    }

    pub fn pools(&self) -> Arc<Pools> {
        self.0.pools.clone()
    }
}

fn lower_priority() {
    if let Ok(priority) = REPAIR_PRIORITY.try_into() {
        // If the system refuses, quick fills merely share the cores with full repairs.
        let _ = ThreadPriority::Crossplatform(priority).set_for_current();
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let pools = self.pools.all();
        pools
            .iter()
            .for_each(|pool| pool.stopping.store(true, SeqCst));
        self.handles
            .iter()
            .for_each(|handle| handle.thread().unpark());
        for handle in self.handles.drain(..) {
            // A worker catches its panics, so there is none to pass on.
            let _ = handle.join();
        }
        // Queued work holds its stream, which holds the pools.
        pools
            .iter()
            .for_each(|pool| drop(std::mem::take(&mut *pool.queue.lock())));
    }
}
