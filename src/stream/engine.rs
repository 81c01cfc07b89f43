//! The real-time front of a stream.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::time::{Duration, Instant};

use super::intake::Intake;
use super::monitor::Mixer;
use super::pace::Pace;
use super::session::{Fillers, Setup};
use super::timing::CHUNK;
use super::{Format, Load, Mark, MarkId, Monitor, Observer, Position, Settings, Task, Workers};

/// Even a flagged bounce goes on after this long, so that a stuck worker cannot hang the host.
const OFFLINE_PATIENCE: Duration = Duration::from_secs(120);

/// Delays audio by a fixed latency and repairs its gaps on the way.
///
/// Only [`Engine::new`] and dropping allocate or lock. Outside repairs the output is the input,
/// bit for bit, except that NaN and infinity become zero. Positions are on the caller's timeline
/// and refer to the input.
///
/// ```
/// use std::sync::Arc;
/// use lacuna::dsp::SampleRate;
/// use lacuna::stream::{Channels, Engine, Format, GapLog, Mark};
///
/// let format = Format::new(SampleRate::new(48_000)?, 1, 500.0)?;
/// let mut engine = Engine::new(format, Arc::new(GapLog::default()));
/// let tone = |n: usize| (n as f32 * 0.05).sin();
/// let mut audio: Vec<f32> = (0..96_000).map(tone).collect();
/// audio[30_000..30_480].fill(0.0);
///
/// engine.mark(Mark::exact(Channels::All, 30_000..30_480));
/// for block in audio.chunks_mut(256) {
///     engine.process(&mut [block], true);
/// }
/// assert!((audio[30_240 + format.latency()] - tone(30_240)).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Engine {
    intake: Intake,
    mixer: Mixer,
    scratch: Vec<f32>,
    /// Output before this clock position is silence.
    silent_until: i64,
    pace: Pace,
    last_call: Instant,
    /// The time that this call has waited, and that all engines had waited when it began.
    waited: Duration,
    all_waited_ns: u64,
    /// Where the output had settled when a wait last timed out. No further wait helps until that moves.
    stuck_at: Option<i64>,
}

impl Engine {
    /// An engine at position 0 with the default settings, on the [shared](Workers::shared) workers.
    pub fn new(format: Format, observer: Arc<dyn Observer>) -> Self {
        Self::with_parts(format, observer, Workers::shared(), Fillers::default())
    }

    pub(super) fn with_parts(
        format: Format,
        observer: Arc<dyn Observer>,
        workers: Workers,
        fillers: Fillers,
    ) -> Self {
        let setup = Setup {
            format,
            task: Task::Repair,
            backlog: 0,
            fillers,
            observer,
        };
        let intake = Intake::new(setup, workers);
        intake.session.input.iter().for_each(|ring| ring.touch());
        intake.session.patches.iter().for_each(|ring| ring.touch());
        Self {
            intake,
            mixer: Mixer::new(format.rate()),
            scratch: vec![0.0; CHUNK],
            silent_until: 0,
            pace: Pace::default(),
            last_call: Instant::now(),
            waited: Duration::ZERO,
            all_waited_ns: 0,
            stuck_at: None,
        }
    }

    /// Changes the settings for gaps that are planned from now on.
    pub fn set(&mut self, settings: Settings) {
        self.intake.set(settings);
    }

    /// Chooses what is output, with a short fade.
    pub fn set_monitor(&mut self, monitor: Monitor) {
        let audible = self.intake.clock() - self.intake.session.timing.latency > self.silent_until;
        self.mixer.select(monitor, audible);
    }

    /// The position of the next input sample.
    pub fn position(&self) -> Position {
        Position(self.intake.position())
    }

    /// The input jumps to `position`. The delayed audio still plays out, repaired; open marks
    /// end, and no repair uses audio from the other side of the jump.
    pub fn seek(&mut self, position: impl Into<Position>) {
        self.intake.jump(position.into().0, false);
    }

    /// Calls the next input sample `position`, for a timeline that drifts against unbroken audio.
    pub fn slide(&mut self, position: impl Into<Position>) {
        self.intake.slide(position.into().0);
    }

    /// Like [`Self::seek`], but the delayed audio and its repairs are dropped.
    pub fn reset(&mut self, position: impl Into<Position>) {
        self.intake.jump(position.into().0, true);
        self.silent_until = self.intake.clock();
    }

    /// Marks a gap, at any time from well ahead until its first sample leaves the engine.
    /// Marks do not outlast a seek or a reset.
    pub fn mark(&mut self, mark: Mark) -> MarkId {
        self.intake.mark(mark)
    }

    /// Ends a mark at `end`, unless it ends sooner.
    pub fn end_mark(&mut self, mark: MarkId, end: impl Into<Position>) {
        self.intake.end_mark(mark, end.into().0);
    }

    /// A handle on this engine's share of the workers.
    pub fn load(&self) -> Load {
        self.intake.session.load.clone()
    }

    /// Replaces a block of any length, one slice for each channel of the format, by the output.
    ///
    /// It waits for repairs that are due if the caller is `offline` or feeds audio much faster
    /// than the clock. Otherwise it uses what the workers have delivered.
    pub fn process(&mut self, channels: &mut [&mut [f32]], offline: bool) {
        let frames = channels
            .iter()
            .map(|samples| samples.len())
            .min()
            .unwrap_or(0);
        self.observe_pace(frames);
        let patience = if offline {
            Some(OFFLINE_PATIENCE)
        } else {
            self.pace.patience()
        };
        self.intake.session.patient.store(offline, Release);

        for first in (0..frames).step_by(CHUNK) {
            let part = first..frames.min(first + CHUNK);
            self.intake.feed(
                channels.iter().map(|samples| &samples[part.clone()]),
                part.len(),
            );
            let due = self.intake.clock() - self.intake.session.timing.latency;
            if let Some(patience) = patience {
                self.wait(due, patience);
            }
            self.output(channels, part, due);
        }
    }

    fn observe_pace(&mut self, frames: usize) {
        let (session, now) = (&self.intake.session, Instant::now());
        let block = Duration::from_secs(frames as u64) / session.timing.rate.hz();
        let all_waited_ns = session.pool.waited_ns.load(SeqCst);
        let waited = Duration::from_nanos(all_waited_ns - self.all_waited_ns);
        self.pace.observe(block, now - self.last_call, waited);
        (self.last_call, self.all_waited_ns, self.waited) = (now, all_waited_ns, Duration::ZERO);
    }

    fn wait(&mut self, due: i64, patience: Duration) {
        let settled = self.intake.settled();
        if settled < due && due > self.silent_until && self.stuck_at != Some(settled) {
            let started = Instant::now();
            let in_time = self
                .intake
                .wait_until_settled(due, patience.saturating_sub(self.waited));
            self.stuck_at = (!in_time).then(|| self.intake.settled());
            let (waited, pool) = (started.elapsed(), &self.intake.session.pool);
            pool.waited_ns.fetch_add(waited.as_nanos() as u64, SeqCst);
            self.waited += waited;
        }
    }

    /// Writes the output that ends at clock position `due` into `part` of the block.
    fn output(&mut self, channels: &mut [&mut [f32]], part: Range<usize>, due: i64) {
        let session = &self.intake.session;
        let start = (due - part.len() as i64).max(self.silent_until);
        let audible = (due - start).max(0) as usize;
        session.played.fetch_max(due, SeqCst);
        let patched = session.patched_until.load(SeqCst) > start;
        for ((samples, input), patches) in channels
            .iter_mut()
            .zip(&session.input)
            .zip(&session.patches)
        {
            let (silence, samples) = samples[part.clone()].split_at_mut(part.len() - audible);
            silence.fill(0.0);
            input.read_into(start, samples);
            self.mixer.mix(
                samples,
                &mut self.scratch[..audible],
                patched.then_some(patches),
                start,
            );
        }
        self.mixer.advance(audible);
    }
}
