//! What one stream shares between its audio thread and the workers.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::ring::{InputRing, PatchRing};
use super::sidechain::Sidechain;
use super::workers::Pools;
use super::{CHUNK, Load};
use crate::inpaint::{Cancel, LONGEST_PAST_MS};
use crate::stream::job::{Fillers, Job};
use crate::stream::timing::{OVERLAP_MS, SHORTEST_PIECE_MS};
use crate::stream::{CROSSFADE_MS, Format, LOOKAHEAD_MS, Observer, Position, Recording};

/// How far beyond the newest input an extrapolated repair can reach.
pub const OVERSHOOT_MS: f32 = SHORTEST_PIECE_MS + OVERLAP_MS + *CROSSFADE_MS.end();
/// How long input stays readable beyond need, for late workers.
const SPARE_MS: f32 = 500.0;

pub struct Session {
    pub fillers: Fillers,
    pub observer: Arc<dyn Observer>,
    pub pools: Arc<Pools>,
    pub load: Load,
    pub input: Vec<InputRing>,
    pub patches: Vec<PatchRing>,
    pub sidechain: Option<Arc<Sidechain>>,

    /// All input before this is in the ring, and all events before it are in the queue.
    pub clock: AtomicI64,
    /// Output before this has left the stream, or is leaving.
    pub played: AtomicI64,
    /// Whether the output waits for full repairs, which makes quick fills pointless.
    pub patient: AtomicBool,
    /// Whether it may wait for them at all.
    pub may_wait: AtomicBool,

    /// No repair has been written at or after this.
    pub patched_until: AtomicI64,
    /// The first sample that an unfinished job will change.
    pub working_from: AtomicI64,
    unfinished: Mutex<BTreeSet<(Position, u64)>>,
    /// Shared by all jobs since the last reset.
    cancel: Mutex<Arc<Cancel>>,
}

impl Session {
    /// The rings have room for the longest look-ahead, so that it can change without allocating.
    pub fn new(
        format: Format,
        sidechain_channels: usize,
        fillers: Fillers,
        observer: Arc<dyn Observer>,
        pools: Arc<Pools>,
    ) -> Self {
        let (rate, channels) = (format.rate(), 0..format.channels());
        let patch_capacity = rate.samples(LOOKAHEAD_MS.end() + OVERSHOOT_MS + SPARE_MS) + CHUNK;
        let input_capacity = patch_capacity + format.past();
        let sidechain = Format::whole(rate, sidechain_channels.min(Format::MAX_CHANNELS)).ok();
        let sidechain_capacity = patch_capacity + rate.samples(LONGEST_PAST_MS);
        Self {
            sidechain: sidechain.map(|format| Arc::new(Sidechain::new(format, sidechain_capacity))),
            fillers,
            observer,
            pools,
            load: Load::default(),
            input: channels
                .clone()
                .map(|_| InputRing::new(input_capacity))
                .collect(),
            patches: channels.map(|_| PatchRing::new(patch_capacity)).collect(),
            clock: 0.into(),
            played: 0.into(),
            patient: false.into(),
            may_wait: false.into(),
            patched_until: 0.into(),
            working_from: i64::MAX.into(),
            unfinished: Mutex::default(),
            cancel: Mutex::default(),
        }
    }

    pub fn played(&self) -> Position {
        Position(self.played.load(SeqCst))
    }

    /// When a job's first sample will be heard, if the input keeps its real-time pace.
    pub fn deadline(&self, job: &Job) -> Instant {
        let left = (job.changed.start + job.timing.latency - self.end()).max(0);
        Instant::now() + Duration::from_secs(left as u64) / job.timing.rate.hz()
    }

    /// Holds a waiting output back at `position` until the job is [`Self::finished`].
    pub fn begun(&self, position: Position, job: u64) {
        let mut unfinished = self.unfinished.lock();
        unfinished.insert((position, job));
        self.working_from.fetch_min(position.0, SeqCst);
    }

    pub fn finished(&self, position: Position, job: u64) {
        let mut unfinished = self.unfinished.lock();
        unfinished.remove(&(position, job));
        let first = unfinished.first().map_or(Position::END, |job| job.0);
        self.working_from.store(first.0, SeqCst);
    }

    /// The flag for a job that is planned now.
    pub fn cancel_flag(&self) -> Arc<Cancel> {
        self.cancel.lock().clone()
    }

    /// Cancels all jobs planned so far.
    pub fn cancel_jobs(&self) {
        std::mem::take(&mut *self.cancel.lock()).request();
    }

    /// Cancels all jobs, those planned from now on too.
    pub fn close(&self) {
        self.cancel.lock().request();
    }
}

impl Recording for Session {
    fn end(&self) -> Position {
        Position(self.clock.load(SeqCst))
    }

    /// Fails if the workers are so late that the input has been overwritten.
    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        InputRing::read_all(&self.input, span, || self.end())
    }
}
