//! What the audio thread and the workers tell the editor.
//!
//! The audio thread writes through a [`Reporter`], which uses only atomics and a wait-free queue.
//! The workers and the editor share a lock that the audio thread never takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use nice_plug::params::persist::PersistentField;
use nice_plug_egui::RepaintNotifier;
use parking_lot::{Mutex, MutexGuard};

use super::audition::Audition;
use super::history::{History, Pass};
use super::kept::{Kept, Writer};
use super::peaks::{PeakWriter, Peaks};
use super::preview;
use super::saved::{self, SavedDetection};
use crate::dsp::{SampleRate, UnsupportedRate};
use crate::stream::{Closeup, Format, LOOKAHEAD_MS, Load, Observer, Origin, Position, Repair};

/// How often the editor is asked to draw while audio flows: 30 frames a second.
const REPAINT_MS: f32 = 33.0;
/// How long after a gap was played its report may still come.
const REPORT_DELAY_MS: f32 = 500.0;
/// How long a host may go on fading out after it stops.
pub(super) const FADE_OUT_MS: f32 = 200.0;
/// The jumps of the transport that can wait while nobody reads the gaps.
const QUEUED_PASSES: usize = 1024;

/// The stream as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    /// The rate, channels and latency of the latest activation, if there was one that could repair.
    pub format: Option<Format>,
    /// Set if the audio passes unchanged because of the host's sample rate.
    pub unsupported: Option<UnsupportedRate>,
    /// The end of the latest input on the timeline. What is heard is one latency earlier.
    pub position: Position,
    /// The furthest that `position` has been. Audio that comes in while the transport is stopped
    /// is placed after this, where it hides nothing.
    pub furthest: Position,
    /// Whether the transport is rolling.
    pub playing: bool,
    /// The time that workers have spent on this instance in its present format.
    pub worker_time: Duration,
    /// The marks that starved workers had no room for, in that time.
    pub dropped: u64,
    /// How often an internal error has made the search for gaps begin again, in that time.
    pub failures: u64,
    /// Whether the sidechain has had any signal since the transport last started.
    pub has_sidechain: bool,
    /// By how many samples the sidechain is late, while the stream is locked on to it.
    pub sidechain_offset: Option<f64>,
}

/// The state that one instance of the plugin shares with its editor.
#[derive(Default)]
pub struct Shared {
    /// The input's waveform.
    pub(super) peaks: Peaks,
    /// The input itself.
    pub(super) kept: Arc<Kept>,
    pub(super) audition: Arc<Audition>,
    /// Raised whenever something here changes.
    pub(super) repaint: RepaintNotifier,
    position: AtomicI64,
    furthest: AtomicI64,
    playing: AtomicBool,
    has_sidechain: AtomicBool,
    /// In samples. It may differ from that of the format, since it changes on the audio thread.
    latency: AtomicUsize,
    /// The number of samples processed so far.
    clock: AtomicI64,
    locked: Mutex<Locked>,
}

#[derive(Default)]
struct Locked {
    format: Option<Format>,
    unsupported: Option<UnsupportedRate>,
    load: Load,
    history: History,
    passes: Option<rtrb::Consumer<Pass>>,
}

impl Shared {
    /// The stream as it is now.
    pub fn status(&self) -> Status {
        let locked = self.locked.lock();
        Status {
            format: locked.format.and_then(|format| {
                let ms = format.rate().ms(self.latency.load(Relaxed));
                let ms = ms.clamp(*LOOKAHEAD_MS.start(), *LOOKAHEAD_MS.end());
                format.with_lookahead(ms).ok()
            }),
            unsupported: locked.unsupported,
            position: Position(self.position.load(Relaxed)),
            furthest: self.furthest(),
            playing: self.playing.load(Relaxed),
            worker_time: locked.load.busy(),
            dropped: locked.load.dropped(),
            failures: locked.load.failures(),
            has_sidechain: self.has_sidechain.load(Relaxed),
            sidechain_offset: locked.load.sidechain_offset(),
        }
    }

    /// A number that changes whenever the records or their close-ups do.
    pub fn revision(&self) -> u64 {
        self.up_to_date().history.revision()
    }

    /// Each gap as it was last played, in order of start and then of channel.
    pub fn records(&self, rate: SampleRate) -> Vec<Repair> {
        let mut records: Vec<_> = self.up_to_date().history.records_at(rate).collect();
        records.sort_by_key(|record| record.gap.start);
        records
    }

    /// The audio around a gap. Only the latest few megabytes are kept.
    pub fn closeup(&self, record: &Repair) -> Option<Arc<Closeup>> {
        self.locked.lock().history.closeup(record)
    }

    /// Forgets the records.
    pub fn clear_records(&self) {
        self.locked.lock().history.clear();
        self.repaint.request_repaint();
    }

    /// Starts a stream. The records stay, at their times, and the audio is forgotten.
    pub fn connect(self: &Arc<Self>, format: Format) -> Reporter {
        let (producer, consumer) = rtrb::RingBuffer::new(QUEUED_PASSES);
        let mut locked = self.up_to_date();
        let (rate, began) = (format.rate(), self.clock.load(Relaxed));
        if locked.history.rate() != Some(rate) {
            let records = locked.history.records_at(rate).collect();
            locked.history.replace(records, rate, began);
        }
        self.peaks.reset(format.channels());
        self.position.store(0, Relaxed);
        self.furthest.store(0, Relaxed);
        self.latency.store(format.latency(), Relaxed);
        (locked.format, locked.unsupported) = (Some(format), None);
        locked.passes = Some(consumer);
        self.repaint.request_repaint();
        Reporter {
            shared: Arc::clone(self),
            peaks: PeakWriter::default(),
            kept: self.kept.start(format),
            channels: format.channels(),
            passes: producer,
            pass: Pass {
                span: Position(0)..Position(0),
                began,
            },
            repaint_samples: format.rate().samples(REPAINT_MS) as i64,
            next_repaint: began,
            fade_out: format.rate().samples(FADE_OUT_MS) as i64,
            faded_at: began,
        }
    }

    pub(super) fn watch(&self, load: Load) {
        self.locked.lock().load = load;
    }

    pub(super) fn refuse(&self, rate: UnsupportedRate) {
        self.locked.lock().unsupported = Some(rate);
        self.repaint.request_repaint();
    }

    pub(super) fn furthest(&self) -> Position {
        Position(self.furthest.load(Relaxed))
    }

    fn up_to_date(&self) -> MutexGuard<'_, Locked> {
        let mut guard = self.locked.lock();
        let locked = &mut *guard;
        if let (Some(format), Some(passes)) = (locked.format, &mut locked.passes) {
            while let Ok(pass) = passes.pop() {
                locked.history.played(pass);
            }
            let delay = self.latency.load(Relaxed) + format.rate().samples(REPORT_DELAY_MS);
            let settled = self.clock.load(Relaxed) - delay as i64;
            locked.history.drop_stale(settled, format.channels());
        }
        guard
    }
}

impl Observer for Shared {
    fn gap(&self, record: Repair, closeup: Option<Closeup>) {
        let now = self.clock.load(Relaxed);
        let mut locked = self.up_to_date();
        locked.history.insert(record, closeup, now);
        let format = locked.format;
        drop(locked);
        if let Some(format) = format {
            self.kept
                .spare(preview::heard_span(record.gap, format.rate()));
        }
        self.repaint.request_repaint();
    }
}

impl PersistentField<'_, Detections> for Arc<Shared> {
    fn set(&self, Detections(saved): Detections) {
        let read: Vec<_> = saved.iter().filter_map(SavedDetection::read).collect();
        let mut locked = self.up_to_date();
        let first_rate = read.first().map(|(_, rate)| *rate);
        let Some(rate) = locked.format.map(|format| format.rate()).or(first_rate) else {
            return locked.history.clear();
        };
        let records = read
            .into_iter()
            .map(|(record, saved_at)| saved::rescaled_repair(record, saved_at, rate));
        locked
            .history
            .replace(records.collect(), rate, self.clock.load(Relaxed));
    }

    fn map<F: Fn(&Detections) -> R, R>(&self, read: F) -> R {
        let locked = self.up_to_date();
        let (rate, records) = (
            locked.history.rate(),
            Vec::from_iter(locked.history.records()),
        );
        drop(locked);
        let detected = records
            .into_iter()
            .filter(|record| record.gap.origin != Origin::Marked && saved::is_storable(record.gap));
        let saved = detected.filter_map(|record| Some(SavedDetection::new(record, rate?)));
        read(&Detections(saved.collect()))
    }
}

/// What a project keeps of [`Shared`].
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Detections(Vec<SavedDetection>);

/// The audio thread's end of [`Shared`]. It never locks or allocates.
pub struct Reporter {
    shared: Arc<Shared>,
    peaks: PeakWriter,
    kept: Writer,
    channels: usize,
    passes: rtrb::Producer<Pass>,
    /// What has been played since the last pass was queued.
    pass: Pass,
    repaint_samples: i64,
    next_repaint: i64,
    fade_out: i64,
    /// When input to the stopped host is no longer left over from playback.
    faded_at: i64,
}

impl Reporter {
    /// Reports a block of input, with any channels of the sidechain after its own. The silence of a
    /// stopped transport is not shown. A caller that is `offline` may have to wait.
    pub fn input(
        &mut self,
        position: Position,
        block: &[&mut [f32]],
        playing: bool,
        offline: bool,
    ) {
        let length = block.first().map_or(0, |samples| samples.len()) as i64;
        // Only this thread writes, so plain loads and stores do, and they cost far less.
        let now = self.shared.clock.load(Relaxed);
        self.shared.clock.store(now + length, Relaxed);
        let has_signal = |samples: &&mut [f32]| samples.iter().any(|sample| *sample != 0.0);
        let (main, sidechain) = block.split_at(self.channels);
        let has_started = playing && !self.shared.playing.load(Relaxed);
        if has_started || !self.shared.has_sidechain.load(Relaxed) {
            self.shared
                .has_sidechain
                .store(sidechain.iter().any(has_signal), Relaxed);
        }
        if playing {
            self.faded_at = now + length + self.fade_out;
        }
        let shown = playing || (now >= self.faded_at && main.iter().any(has_signal));
        let repaint_due = shown && now >= self.next_repaint;

        // Progress is queued only while somebody reads it, which leaves the queue for the jumps.
        let is_read = || self.passes.slots() == QUEUED_PASSES;
        if position != self.pass.span.end || !shown || (repaint_due && is_read()) {
            let (span, began) = (position..position, now);
            self.queue(Pass { span, began });
        }
        if self.pass.span.is_empty() {
            self.pass.began = now;
        }
        let shared = &*self.shared;
        if shown {
            self.pass.span.end = position + length;
            self.kept.write(position, block, offline);
            self.peaks.write(&shared.peaks, position.0, main);
            shared.position.store((position + length).0, Relaxed);
            let furthest = shared.furthest().max(position + length);
            shared.furthest.store(furthest.0, Relaxed);
        }
        if shared.playing.load(Relaxed) != playing || repaint_due {
            shared.playing.store(playing, Relaxed);
            self.next_repaint = now + self.repaint_samples;
            shared.repaint.request_repaint();
        }
    }

    /// Reports a new latency, in samples.
    pub fn set_latency(&self, samples: usize) {
        self.shared.latency.store(samples, Relaxed);
    }

    /// Reports that no more input may come for a while.
    pub fn stopped(&self) {
        self.shared.playing.store(false, Relaxed);
        self.shared.repaint.request_repaint();
    }

    /// Queues the current pass and starts the next. A pass lost to a full queue only leaves its
    /// stale gaps listed until the next one.
    fn queue(&mut self, next: Pass) {
        let finished = std::mem::replace(&mut self.pass, next);
        if !finished.span.is_empty() {
            let _ = self.passes.push(finished);
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        let _ = self.passes.push(self.pass.clone());
        self.stopped();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Kind;

    use crate::stream::{Channels, Gap, Outcome};

    fn connect(shared: &Arc<Shared>, hz: u32) -> Reporter {
        shared.connect(Format::new(SampleRate::new(hz).unwrap(), 1, 100.0).unwrap())
    }

    /// Plays 20,000 samples and reports each gap one latency after its start.
    fn play(shared: &Shared, reporter: &mut Reporter, gap_starts: &[i64]) {
        for position in (0..20_000).step_by(100) {
            reporter.input(Position(position), &[&mut [0.5; 100]], true, true);
            if gap_starts.contains(&(position - 800)) {
                let record = Repair::new(
                    Gap {
                        origin: Origin::Detected {
                            kind: Kind::Zeros,
                            confidence: 1.0,
                        },
                        ..Gap::marked(Channels::One(0), position - 800..position - 700)
                    },
                    Outcome::Repaired,
                );
                shared.gap(record, None);
            }
        }
    }

    #[test]
    fn the_records_are_those_of_the_latest_pass() {
        let shared = Arc::default();
        let mut reporter = connect(&shared, 8000);
        play(&shared, &mut reporter, &[1000, 5000, 9000]);
        play(&shared, &mut reporter, &[1000, 5000, 9000]);
        assert_eq!(starts(&shared, 8000), [1000, 5000, 9000]);
        let revision = shared.revision();
        play(&shared, &mut reporter, &[5000]);
        reporter.input(Position(20_000), &[&mut [0.0; 100]], false, true);
        assert_ne!(shared.revision(), revision);
        assert_eq!(starts(&shared, 8000), [5000]);
    }

    #[test]
    fn detections_are_saved_and_keep_their_time_at_another_rate() {
        let (shared, loaded) = (Arc::default(), Arc::<Shared>::default());
        play(&shared, &mut connect(&shared, 8000), &[1000]);
        let json = shared.map(|saved| serde_json::to_string(saved).unwrap());
        loaded.set(serde_json::from_str(&json).unwrap());
        let rate = SampleRate::new(8000).unwrap();
        assert_eq!(loaded.records(rate), shared.records(rate));
        connect(&loaded, 16_000);
        assert_eq!(starts(&loaded, 16_000), [2000]);
    }

    fn starts(shared: &Shared, hz: u32) -> Vec<i64> {
        let records = shared.records(SampleRate::new(hz).unwrap());
        records.iter().map(|record| record.gap.start.0).collect()
    }
}
