//! What one stream costs the workers, and what it had to pass over.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// How hard the workers are working for one engine. It can be read from any thread.
#[derive(Clone, Debug, Default)]
pub struct Load(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    busy_ns: AtomicU64,
    dropped: AtomicU64,
    failures: AtomicU64,
    /// The bits of the offset, inverted, so that zero is a NaN.
    sidechain_offset: AtomicU64,
}

impl Load {
    /// The time that workers have spent on this engine, all threads added up.
    pub fn busy(&self) -> Duration {
        Duration::from_nanos(self.0.busy_ns.load(SeqCst))
    }

    /// Marks that were passed over because the queue to the workers was full.
    pub fn dropped(&self) -> u64 {
        self.0.dropped.load(SeqCst)
    }

    /// How often the search for gaps has failed because of an internal error, and begun again.
    pub fn failures(&self) -> u64 {
        self.0.failures.load(SeqCst)
    }

    /// By how many samples the sidechain is late, or `None` unless the engine is locked on to it.
    pub fn sidechain_offset(&self) -> Option<f64> {
        Some(f64::from_bits(!self.0.sidechain_offset.load(SeqCst)))
            .filter(|offset| !offset.is_nan())
    }

    pub(super) fn set_sidechain_offset(&self, offset: Option<f64>) {
        self.0
            .sidechain_offset
            .store(!offset.unwrap_or(f64::NAN).to_bits(), SeqCst);
    }

    pub(super) fn count_failure(&self) {
        self.0.failures.fetch_add(1, SeqCst);
    }

    pub(super) fn measure(&self, work: impl FnOnce()) {
        let started = Instant::now();
        work();
        self.0
            .busy_ns
            .fetch_add(started.elapsed().as_nanos() as u64, SeqCst);
    }

    pub(super) fn count_dropped(&self) {
        self.0.dropped.fetch_add(1, SeqCst);
    }
}
