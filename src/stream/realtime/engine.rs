//! The real-time front of a stream.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::time::{Duration, Instant};

use super::intake::Intake;
use super::monitor::Mixer;
use super::pace::Pace;
use super::session::Session;
use super::workers::Workers;
use super::{CHUNK, Load, Monitor};
use crate::stream::job::Fillers;
use crate::stream::{Format, FormatError, Mark, MarkId, Observer, Position, Settings};

/// Even a flagged bounce goes on after this long, so that a stuck worker cannot hang the host.
const OFFLINE_PATIENCE: Duration = Duration::from_secs(120);

/// Whether an [`Engine`] may keep its caller waiting. As a `bool`, it is the host's offline flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A bounce, which waits for every repair.
    Offline,
    /// The host does not say. Once it is more than a second ahead of the clock, it is kept waiting
    /// for no more than that excess.
    Unflagged,
    /// Playback, which never waits.
    Playback,
}

impl From<bool> for Mode {
    fn from(offline: bool) -> Self {
        if offline {
            Self::Offline
        } else {
            Self::Unflagged
        }
    }
}

/// Delays audio by a fixed latency and repairs its gaps on the way.
///
/// Only making and dropping it allocate or lock. Outside repairs the output is the input,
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
    silent_until: Position,
    pace: Pace,
    /// The clock position of the last jump, from which the pace is measured.
    paced_from: Position,
    last_call: Instant,
    /// Where the output had settled when a long wait last timed out. No further wait helps until that moves.
    stuck_at: Option<Position>,
}

impl Engine {
    /// An engine at position 0 with the default settings. All engines share one set of threads.
    pub fn new(format: Format, observer: Arc<dyn Observer>) -> Self {
        Self::with_sidechain(format, 0, observer)
    }

    /// An engine that also takes a sidechain with so many `channels`, through [`Self::process_with`].
    ///
    /// It locks on to a sidechain that carries the same sound, up to half the look-ahead early or
    /// late, and fills gaps from it. [`Load::sidechain_offset`] tells whether it has.
    pub fn with_sidechain(format: Format, channels: usize, observer: Arc<dyn Observer>) -> Self {
        Self::with_parts(
            format,
            channels,
            observer,
            Workers::shared(),
            Fillers::default(),
        )
    }

    pub(in crate::stream) fn with_parts(
        format: Format,
        sidechain_channels: usize,
        observer: Arc<dyn Observer>,
        workers: Workers,
        fillers: Fillers,
    ) -> Self {
        let session = Session::new(
            format,
            sidechain_channels,
            fillers,
            observer,
            workers.pools(),
        );
        Self {
            intake: Intake::new(format, Arc::new(session), workers),
            mixer: Mixer::new(format.rate()),
            scratch: vec![0.0; CHUNK],
            silent_until: Position(0),
            pace: Pace::default(),
            paced_from: Position(0),
            last_call: Instant::now(),
            stuck_at: None,
        }
    }

    /// Its format, which tells the latency.
    pub fn format(&self) -> Format {
        self.intake.format
    }

    /// Changes the latency. Like [`Self::reset`], that drops the delayed audio and the marks.
    pub fn set_lookahead(&mut self, lookahead_ms: f32) -> Result<(), FormatError> {
        self.intake.format = self.format().with_lookahead(lookahead_ms)?;
        self.reset(self.position());
        Ok(())
    }

    /// Changes the settings for the gaps that start at the next input sample or later.
    pub fn set(&mut self, settings: Settings) {
        self.set_from(self.position(), settings);
    }

    /// Changes the settings from an earlier `position` on, for the gaps that have no job yet.
    pub fn set_from(&mut self, position: impl Into<Position>, settings: Settings) {
        self.intake.set(position.into(), settings);
    }

    /// Chooses what is output, with a short fade.
    pub fn set_monitor(&mut self, monitor: Monitor) {
        let audible = self.due() > self.silent_until;
        self.mixer.select(monitor, audible);
    }

    /// The position of the next input sample.
    pub fn position(&self) -> Position {
        self.intake.position()
    }

    /// The input jumps to `position`. The delayed audio still plays out, repaired; open marks
    /// end, and no repair uses audio from the other side of the jump.
    pub fn seek(&mut self, position: impl Into<Position>) {
        self.intake.jump(position.into(), false);
        self.restart_pace();
    }

    /// Calls the next input sample `position`, for a timeline that drifts against unbroken audio.
    pub fn slide(&mut self, position: impl Into<Position>) {
        self.intake.slide(position.into());
    }

    /// Like [`Self::seek`], but the delayed audio and its repairs are dropped.
    pub fn reset(&mut self, position: impl Into<Position>) {
        self.intake.jump(position.into(), true);
        self.silent_until = self.intake.clock();
        self.restart_pace();
    }

    /// Marks a gap, at any time from well ahead until its first sample leaves the engine.
    /// Marks do not outlast a seek or a reset.
    pub fn mark(&mut self, mark: Mark) -> MarkId {
        self.intake.mark(mark)
    }

    /// Ends a mark at `end`, unless it ends sooner.
    pub fn end_mark(&mut self, mark: MarkId, end: impl Into<Position>) {
        self.intake.end_mark(mark, end.into());
    }

    /// A handle on this engine's share of the workers.
    pub fn load(&self) -> Load {
        self.intake.session.load.clone()
    }

    /// Replaces a block of any length, one slice for each channel of the format, by the output.
    ///
    /// `mode` says whether it waits for the repairs that are due. Otherwise it uses what the workers
    /// have delivered.
    pub fn process(&mut self, channels: &mut [&mut [f32]], mode: impl Into<Mode>) {
        self.process_with(channels, &[], mode);
    }

    /// Like [`Self::process`], with the same block of the `sidechain`. Channels that it lacks are silent.
    pub fn process_with(
        &mut self,
        channels: &mut [&mut [f32]],
        sidechain: &[&[f32]],
        mode: impl Into<Mode>,
    ) {
        let frames = channels
            .iter()
            .map(|samples| samples.len())
            .min()
            .unwrap_or(0);
        let (mode, in_hand) = (mode.into(), self.patience(frames));
        let deadline = match mode {
            Mode::Offline => self.last_call + OFFLINE_PATIENCE,
            Mode::Unflagged => self.last_call + in_hand,
            Mode::Playback => self.last_call,
        };
        let (session, may_wait) = (&self.intake.session, deadline > self.last_call);
        session.patient.store(mode == Mode::Offline, Release);
        session.may_wait.store(may_wait, Release);

        for first in (0..frames).step_by(CHUNK) {
            let part = first..frames.min(first + CHUNK);
            if let Some(rings) = &self.intake.session.sidechain {
                rings.write(self.intake.clock(), sidechain, part.clone());
            }
            self.intake.feed(
                channels.iter().map(|samples| &samples[part.clone()]),
                part.len(),
            );
            if may_wait {
                self.wait(deadline);
            }
            self.output(channels, part);
        }
    }

    /// The output before this clock position is owed to the caller.
    fn due(&self) -> Position {
        self.intake.clock() - self.format().latency() as i64
    }

    /// At a jump, a host throws away what it has rendered ahead.
    fn restart_pace(&mut self) {
        (self.pace, self.paced_from) = (Pace::default(), self.intake.clock());
    }

    /// How long a call with so many frames may wait, if it is not flagged as offline.
    fn patience(&mut self, frames: usize) -> Duration {
        // A host fills the latency in a burst, and gains nothing by that.
        let audible = (self.due() + frames as i64 - self.paced_from).clamp(0, frames as i64);
        let block = Duration::from_secs(audible as u64) / self.format().rate().hz();
        let previous_call = std::mem::replace(&mut self.last_call, Instant::now());
        self.pace.patience(block, self.last_call - previous_call)
    }

    fn wait(&mut self, deadline: Instant) {
        let (due, settled) = (self.due(), self.intake.settled());
        if settled < due && due > self.silent_until && self.stuck_at != Some(settled) {
            let limit = deadline.saturating_duration_since(Instant::now());
            let is_stuck =
                !self.intake.wait_until_settled(due, limit) && limit > OFFLINE_PATIENCE / 2;
            self.stuck_at = is_stuck.then(|| self.intake.settled());
        }
    }

    /// Writes the output that is due into `part` of the block.
    fn output(&mut self, channels: &mut [&mut [f32]], part: Range<usize>) {
        let due = self.due();
        let session = &self.intake.session;
        let start = (due - part.len() as i64).max(self.silent_until);
        let audible = (due - start).max(0) as usize;
        session.played.fetch_max(due.0, SeqCst);
        let patched = session.patched_until.load(SeqCst) > start.0;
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
