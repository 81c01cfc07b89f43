//! The offline front of a stream: takes a recording in blocks and returns the samples to change.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::intake::Intake;
use super::session::{Fillers, Setup};
use super::timing::CHUNK;
use super::{
    Channels, Closeup, Error, Format, Gap, GapLog, Intent, Mark, MarkId, Observer, Outcome, Repair,
    Settings, Task, Workers,
};

/// How far reading may run ahead of repairing, in samples of all channels: 48 MB of rings, and
/// 40 s of stereo in which to find work for every core.
const BACKLOG_SAMPLES: usize = 4_000_000;
/// The same in time, which bounds the number of jobs in flight at low sample rates.
const BACKLOG_MS: f32 = 45_000.0;

/// Samples that replace part of one channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    /// The channel, counted from 0.
    pub channel: usize,
    /// The position of the first sample.
    pub start: i64,
    /// The new samples, crossfades included.
    pub samples: Vec<f32>,
}

/// Repairs a recording of any length in bounded memory, with many repairs in flight. The result
/// is that of an [`Engine`](super::Engine) that is fed the recording and then silence.
pub struct Renderer {
    intake: Intake,
    observer: Arc<WithinAudio>,
    /// Marks that the input has not reached, the first at the end.
    ahead: Vec<Mark>,
    /// Marks that the input has entered and not left, with their ends.
    entered: Vec<(MarkId, i64)>,
    backlog: i64,
    settled: i64,
}

impl Renderer {
    /// A renderer at position 0. The marks may come in any order.
    pub fn new(
        format: Format,
        settings: Settings,
        mut marks: Vec<Mark>,
        task: Task,
        workers: &Workers,
        observer: Arc<dyn Observer>,
    ) -> Self {
        marks.sort_by_key(|mark| {
            std::cmp::Reverse((mark.gap.start.0, mark.gap.end.0, mark.gap.channels))
        });
        let backlog =
            (BACKLOG_SAMPLES / format.channels()).min(format.rate().samples(BACKLOG_MS)) as i64;
        let observer = Arc::new(WithinAudio {
            observer,
            end: i64::MAX.into(),
        });
        let fillers = Fillers::default();
        let setup = Setup {
            format,
            task,
            backlog,
            fillers,
            observer: observer.clone(),
        };
        let mut intake = Intake::new(setup, workers.clone());
        intake.session.patient.store(true, SeqCst);
        intake.set(settings);
        Self {
            intake,
            observer,
            ahead: marks,
            entered: Vec::new(),
            backlog,
            settled: 0,
        }
    }

    /// Takes the next block, one slice of the same length for each channel, and returns the
    /// patches that have become final. Those of one channel come in order and never overlap.
    ///
    /// # Panics
    /// If the block does not have that shape.
    pub fn push(&mut self, channels: &[&[f32]]) -> Vec<Patch> {
        assert_eq!(
            channels.len(),
            self.intake.session.channels(),
            "one slice for each channel"
        );
        let frames = channels[0].len();
        assert!(
            channels.iter().all(|samples| samples.len() == frames),
            "slices of one length"
        );
        let mut patches = Vec::new();
        for first in (0..frames).step_by(CHUNK) {
            let part = first..frames.min(first + CHUNK);
            let clock = self.intake.clock();
            let end = clock + part.len() as i64;
            self.collect(
                clock - self.intake.session.timing.latency - self.backlog,
                &mut patches,
            );
            self.entered.retain(|&(_, mark_end)| mark_end > clock);
            while let Some(mark) = self.ahead.pop_if(|mark| mark.gap.start.0 < end) {
                self.entered.push((self.intake.mark(mark), mark.gap.end.0));
            }
            self.intake.feed(
                channels.iter().map(|samples| &samples[part.clone()]),
                part.len(),
            );
        }
        patches
    }

    /// No later patch starts before this position.
    pub fn settled(&self) -> i64 {
        self.settled
    }

    /// Ends the recording, waits for the remaining repairs and returns their patches.
    pub fn finish(mut self) -> Vec<Patch> {
        let session = self.intake.session.clone();
        let end = self.intake.clock();
        self.observer.end.store(end, SeqCst);
        for (id, _) in std::mem::take(&mut self.entered) {
            self.intake.end_mark(id, end);
        }
        for mark in self
            .ahead
            .drain(..)
            .rev()
            .filter(|mark| mark.intent != Intent::Ignore)
        {
            for channel in mark.gap.channels.among(session.channels()) {
                let record = Repair::new(
                    Gap {
                        channels: Channels::One(channel),
                        ..mark.gap
                    },
                    Outcome::OutsideAudio,
                );
                self.observer.observer.gap(record, None);
            }
        }
        let silence = vec![0.0; session.timing.latency as usize];
        let mut patches = self.push(&vec![silence.as_slice(); session.channels()]);
        self.collect(end, &mut patches);
        // The last piece of a gap that runs to the end may not have been reported yet.
        self.intake.run_out();
        self.intake
            .wait_until_settled(end + session.timing.latency, Duration::MAX);
        patches
    }

    /// Waits until the output is final up to `needed`, and gathers all that is final by then.
    fn collect(&mut self, needed: i64, patches: &mut Vec<Patch>) {
        self.intake.wait_until_settled(needed, Duration::MAX);
        let session = &self.intake.session;
        let from = self.settled;
        self.settled = self
            .intake
            .settled()
            .min(self.observer.end.load(SeqCst))
            .max(from);
        let len = (self.settled.min(session.patched_until.load(SeqCst)) - from).max(0) as usize;
        for (channel, ring) in session.patches.iter().enumerate() {
            ring.for_each(from, len, |offset, sample| {
                let position = from + offset as i64;
                match patches.last_mut() {
                    Some(last)
                        if last.channel == channel
                            && last.start + last.samples.len() as i64 == position =>
                    {
                        last.samples.push(sample);
                    }
                    _ => patches.push(Patch {
                        channel,
                        start: position,
                        samples: vec![sample],
                    }),
                }
            });
        }
    }
}

/// Keeps the silence that follows a recording out of its records.
struct WithinAudio {
    observer: Arc<dyn Observer>,
    end: AtomicI64,
}

impl Observer for WithinAudio {
    fn gap(&self, mut record: Repair, closeup: Option<Closeup>) {
        let end = self.end.load(SeqCst);
        if record.gap.start.0 < end {
            record.gap.end.0 = record.gap.end.0.min(end);
            self.observer.gap(record, closeup);
        }
    }
}

/// Repairs a clip in memory, one vector for each channel of the format, on all cores.
///
/// ```
/// use lacuna::dsp::SampleRate;
/// use lacuna::stream::{self, Format, Settings};
///
/// let tone = |n: usize| 0.5 * (n as f32 * 0.05).sin();
/// let mut audio = [(0..48_000).map(tone).collect::<Vec<f32>>()];
/// audio[0][20_000..20_480].fill(0.0);
///
/// let format = Format::new(SampleRate::new(48_000)?, 1, stream::DEFAULT_LOOKAHEAD_MS)?;
/// let gaps = stream::repair(&mut audio, format, Settings::default(), Vec::new())?;
/// assert_eq!((gaps[0].gap.start.0, gaps[0].gap.end.0), (20_000, 20_480));
/// assert!((audio[0][20_240] - tone(20_240)).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn repair(
    audio: &mut [Vec<f32>],
    format: Format,
    settings: Settings,
    marks: Vec<Mark>,
) -> Result<Vec<Repair>, Error> {
    format.frames(audio)?;
    let log = Arc::new(GapLog::default());
    let mut renderer = Renderer::new(
        format,
        settings,
        marks,
        Task::Repair,
        &Workers::shared(),
        log.clone(),
    );
    let patches = renderer.push(&audio.iter().map(Vec::as_slice).collect::<Vec<_>>());
    for patch in patches.into_iter().chain(renderer.finish()) {
        audio[patch.channel][patch.start as usize..][..patch.samples.len()]
            .copy_from_slice(&patch.samples);
    }
    Ok(log.repairs())
}
