//! What one stream shares between its audio thread and the workers.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::ring::{InputRing, PatchRing};
use super::timing::{CHUNK, Timing};
use super::workers::Pool;
use super::{Format, Load, Observer};
use crate::inpaint::{self, Cancel, Excerpt, Models, Options, Provenance};

/// What a stream does with the gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Rebuild them.
    Repair,
    /// Only list them.
    Find,
}

/// The methods that the workers call. Tests put faulty ones here.
#[derive(Clone, Copy)]
pub struct Fillers {
    pub full: fn(&mut Excerpt, Options, &mut Models, &Cancel) -> Vec<Vec<Provenance>>,
    pub quick: fn(&mut Excerpt),
}

impl Default for Fillers {
    fn default() -> Self {
        Self {
            full: inpaint::repair,
            quick: inpaint::quick_fill,
        }
    }
}

/// How a front end wants its stream built.
pub struct Setup {
    pub format: Format,
    pub task: Task,
    /// How far the output may trail the input beyond the latency, in samples.
    pub backlog: i64,
    pub fillers: Fillers,
    pub observer: Arc<dyn Observer>,
}

pub struct Session {
    pub timing: Timing,
    pub task: Task,
    pub fillers: Fillers,
    pub observer: Arc<dyn Observer>,
    pub pool: Arc<Pool>,
    pub load: Load,
    pub input: Vec<InputRing>,
    pub patches: Vec<PatchRing>,

    /// All input before this is in the ring, and all events before it are in the queue.
    pub clock: AtomicI64,
    /// Output before this has left the stream, or is leaving.
    pub played: AtomicI64,
    /// Whether the output waits for full repairs, which makes quick fills pointless.
    pub patient: AtomicBool,

    /// No repair has been written at or after this.
    pub patched_until: AtomicI64,
    /// The first sample that an unfinished job will change.
    pub working_from: AtomicI64,
    unfinished: Mutex<BTreeSet<(i64, u64)>>,
    /// Shared by all jobs since the last reset.
    cancel: Mutex<Arc<Cancel>>,
}

impl Session {
    pub fn new(setup: Setup, pool: Arc<Pool>) -> Self {
        let timing = Timing::new(setup.format);
        let channels = 0..setup.format.channels();
        let input_capacity = timing.input_capacity(setup.backlog);
        let patch_capacity = timing.patch_capacity(setup.backlog);
        Self {
            timing,
            task: setup.task,
            fillers: setup.fillers,
            observer: setup.observer,
            pool,
            load: Load::default(),
            input: channels
                .clone()
                .map(|_| InputRing::new(input_capacity))
                .collect(),
            patches: channels.map(|_| PatchRing::new(patch_capacity)).collect(),
            clock: 0.into(),
            played: 0.into(),
            patient: false.into(),
            patched_until: 0.into(),
            working_from: i64::MAX.into(),
            unfinished: Mutex::default(),
            cancel: Mutex::default(),
        }
    }

    pub fn channels(&self) -> usize {
        self.input.len()
    }

    /// Whether the input at `position` has not been overwritten, and is not about to be.
    pub fn still_holds(&self, position: i64) -> bool {
        self.clock.load(SeqCst) + CHUNK as i64 - position <= self.input[0].capacity()
    }

    /// The input in `range`, with the repairs that have been delivered for it.
    pub fn output(&self, channel: usize, range: Range<i64>) -> Vec<f32> {
        let mut samples = self.input[channel].read(range.clone());
        let len = samples.len();
        self.patches[channel].for_each(range.start, len, |offset, value| samples[offset] = value);
        samples
    }

    /// When the sample at `position` will be heard, if the input keeps its real-time pace.
    pub fn deadline(&self, position: i64) -> Instant {
        let left = (position + self.timing.latency - self.clock.load(SeqCst)).max(0);
        Instant::now() + Duration::from_secs_f64(left as f64 / f64::from(self.timing.rate.hz()))
    }

    /// Holds a waiting output back at `position` until the job is [`Self::finished`].
    pub fn begun(&self, position: i64, job: u64) {
        let mut unfinished = self.unfinished.lock();
        unfinished.insert((position, job));
        self.working_from.fetch_min(position, SeqCst);
    }

    pub fn finished(&self, position: i64, job: u64) {
        let mut unfinished = self.unfinished.lock();
        unfinished.remove(&(position, job));
        self.working_from
            .store(unfinished.first().map_or(i64::MAX, |job| job.0), SeqCst);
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
