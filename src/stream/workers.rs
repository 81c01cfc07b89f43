//! The threads that plan and repair, shared by any number of streams.
//!
//! There are two crews. The urgent one plans, confirms dropouts and makes quick fills. The other
//! runs full repairs at a lower priority, so the system interrupts those for urgent work. Within
//! a crew the earliest deadline goes first. Idle threads are parked and cost nothing.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, JoinHandle, Thread};
use std::time::Instant;

use parking_lot::Mutex;
use thread_priority::ThreadPriority;

/// Urgent work takes a millisecond or two, so a few threads serve any number of streams.
const MOST_URGENT_THREADS: usize = 4;
/// Below normal on Linux, macOS and Windows alike, yet not starved by a busy desktop.
const REPAIR_PRIORITY: u8 = 30;

type Work = Box<dyn FnOnce() + Send>;

/// Something that an audio thread can ask the urgent crew to attend to.
pub trait Client: Send + Sync {
    /// Takes on a pending request, unless there is none or another thread is serving this client.
    fn accept(&self) -> bool;
    /// Serves the request taken by [`Self::accept`].
    fn serve(&self);
}

#[derive(Default)]
struct Member {
    thread: OnceLock<Thread>,
    idle: AtomicBool,
}

/// Threads that share one queue.
pub struct Crew {
    members: Vec<Member>,
    queue: Mutex<BTreeMap<(Instant, u64), Work>>,
    tickets: AtomicU64,
    clients: Mutex<Vec<Weak<dyn Client>>>,
    stopping: AtomicBool,
}

impl Crew {
    fn new(threads: usize) -> Self {
        Self {
            members: (0..threads).map(|_| Member::default()).collect(),
            queue: Mutex::default(),
            tickets: AtomicU64::default(),
            clients: Mutex::default(),
            stopping: AtomicBool::default(),
        }
    }

    /// Wakes one idle thread. It neither locks nor allocates, so the audio thread may call it.
    pub fn wake(&self) {
        let idle = self
            .members
            .iter()
            .find(|member| member.idle.swap(false, SeqCst));
        if let Some(thread) = idle.and_then(|member| member.thread.get()) {
            thread.unpark();
        }
    }

    pub fn submit(&self, deadline: Instant, work: impl FnOnce() + Send + 'static) {
        let ticket = self.tickets.fetch_add(1, SeqCst);
        self.queue.lock().insert((deadline, ticket), Box::new(work));
        self.wake();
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

    fn run(&self, member: &Member) {
        member.thread.get_or_init(thread::current);
        while !self.stopping.load(SeqCst) {
            // Set before looking, so that a request made just after the look still wakes us.
            member.idle.store(true, SeqCst);
            let Some(work) = self.next() else {
                thread::park();
                continue;
            };
            if !member.idle.swap(false, SeqCst) {
                // A wake-up was spent on this thread, perhaps for other work.
                self.wake();
            }
            // SAFETY: flushing denormals changes results only below 1e-38, which nothing relies on.
            survive(|| unsafe { no_denormals::no_denormals(work) });
        }
    }
}

/// Runs `work`, and returns `None` if it panics.
pub fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The queues of both crews. Holding it does not keep the threads alive.
pub struct Pool {
    pub urgent: Crew,
    pub repair: Crew,
    /// How long audio threads have waited for these crews, in nanoseconds.
    pub waited_ns: AtomicU64,
}

/// A handle on a set of worker threads. Dropping the last clone joins them.
#[derive(Clone)]
pub struct Workers(Arc<Threads>);

struct Threads {
    pool: Arc<Pool>,
    handles: Vec<JoinHandle<()>>,
}

impl Workers {
    /// Starts workers that run up to `threads` repairs at once, and at least one.
    pub fn new(threads: usize) -> Self {
        Self::start(threads.max(1), false)
    }

    /// The workers that all real-time engines in the process share: one repair thread a core.
    pub fn shared() -> Self {
        static SHARED: Mutex<Option<Weak<Threads>>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(threads) = shared.as_ref().and_then(Weak::upgrade) {
            return Self(threads);
        }
        let workers = Self::start(
            thread::available_parallelism().map_or(1, NonZero::get),
            true,
        );
        *shared = Some(Arc::downgrade(&workers.0));
        workers
    }

    fn start(threads: usize, real_time: bool) -> Self {
        let urgent_threads = threads.min(MOST_URGENT_THREADS);
        let pool = Arc::new(Pool {
            urgent: Crew::new(urgent_threads),
            repair: Crew::new(threads),
            waited_ns: AtomicU64::default(),
        });
        let spawn = |index: usize, urgent: bool| {
            let pool = pool.clone();
            let name = if urgent {
                "lacuna-urgent"
            } else {
                "lacuna-repair"
            };
            let run = move || {
                if real_time && !urgent {
                    lower_priority();
                }
                let crew = if urgent { &pool.urgent } else { &pool.repair };
                crew.run(&crew.members[index]);
            };
            thread::Builder::new()
                .name(name.into())
                .spawn(run)
                .expect("the system starts a thread")
        };
        let urgent = (0..urgent_threads).map(|index| spawn(index, true));
        let handles = urgent
            .chain((0..threads).map(|index| spawn(index, false)))
            .collect();
        Self(Arc::new(Threads { pool, handles }))
    }

    pub(super) fn pool(&self) -> Arc<Pool> {
        self.0.pool.clone()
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
        let crews = [&self.pool.urgent, &self.pool.repair];
        crews
            .iter()
            .for_each(|crew| crew.stopping.store(true, SeqCst));
        self.handles
            .iter()
            .for_each(|handle| handle.thread().unpark());
        for handle in self.handles.drain(..) {
            // A worker catches its panics, so there is none to pass on.
            let _ = handle.join();
        }
        // Queued work holds its stream, which holds the pool.
        crews
            .iter()
            .for_each(|crew| drop(std::mem::take(&mut *crew.queue.lock())));
    }
}
