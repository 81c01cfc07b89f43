//! The input and the sidechain, kept by position on the timeline, so that a gap can be repaired
//! and heard again without another pass.
//!
//! The audio thread only fills a wait-free queue. A thread of its own moves that into pages, which
//! it allocates as they are needed. When they are too many it drops the oldest, but spares the
//! audio around gaps for as long as it can.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rangemap::RangeSet;
use rtrb::{Consumer, Producer, RingBuffer};

use super::SIDECHAIN_CHANNELS;
use crate::stream::{Format, Position};

/// The most that one instance keeps: nearly six minutes of stereo at 48 kHz.
const INSTANCE_BYTES: usize = 128 << 20;
/// The most that all instances keep together.
const PROCESS_BYTES: usize = 1 << 30;
const PAGE_FRAMES: i64 = 8192;
/// What a page costs for each channel that is not silent, and at most for itself.
const STRIP_BYTES: usize = PAGE_FRAMES as usize * size_of::<f32>();
const PAGE_BYTES: usize = 512;
/// The queue's size in time and in blocks. The thread is woken when a quarter of either is used.
const QUEUE_MS: f32 = 2000.0;
const QUEUE_BLOCKS: usize = 4096;
/// Longer blocks are queued in parts, so that any block fits.
const LONGEST_BLOCK: usize = 4096;
static SILENCE: [f32; LONGEST_BLOCK] = [0.0; _];
/// How long a bounce sleeps before it looks again for room in the queue.
const NAP: Duration = Duration::from_micros(200);

static INSTANCES: AtomicUsize = AtomicUsize::new(0);

/// Audio on the timeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    pub start: Position,
    pub channels: Vec<Vec<f32>>,
}

impl Clip {
    pub fn span(&self) -> Range<Position> {
        self.start..self.start + self.channels.first().map_or(0, Vec::len) as i64
    }

    /// As much of `span` as it has, in one channel.
    pub fn samples(&self, channel: usize, span: Range<Position>) -> &[f32] {
        let samples = &self.channels[channel];
        let index = |at: Position| (at - self.start).clamp(0, samples.len() as i64) as usize;
        &samples[index(span.start)..index(span.end)]
    }
}

#[derive(Default)]
pub struct Kept {
    store: Mutex<Store>,
    is_closing: AtomicBool,
}

#[derive(Default)]
struct Store {
    channels: usize,
    queue: Option<(Consumer<Range<Position>>, Consumer<f32>)>,
    pages: BTreeMap<i64, Page>,
    /// The channels of all pages that are not silent.
    strips: usize,
    held: RangeSet<Position>,
    spared: RangeSet<Position>,
    /// Counts the writes.
    clock: u64,
}

struct Page {
    /// A silent channel is empty.
    channels: Vec<Vec<f32>>,
    written: u64,
    /// The last write that brought anything new.
    changed: u64,
}

impl Kept {
    /// Forgets everything and starts anew. Any earlier writer must have been dropped.
    pub(super) fn start(self: &Arc<Self>, format: Format) -> Writer {
        let channels = format.channels() + SIDECHAIN_CHANNELS;
        let capacity = format.rate().samples(QUEUE_MS) * channels;
        let (spans, queued_spans) = RingBuffer::new(QUEUE_BLOCKS);
        let (mut samples, mut queued_samples) = RingBuffer::new(capacity);
        // The first write to each page of memory is slow.
        samples
            .write_chunk(capacity)
            .expect("an empty queue")
            .commit_all();
        queued_samples
            .read_chunk(capacity)
            .expect("a full queue")
            .commit_all();
        let mut store = self.store.lock();
        *store = Store {
            channels,
            queue: Some((queued_spans, queued_samples)),
            clock: store.clock,
            ..Store::default()
        };
        INSTANCES.fetch_add(1, Relaxed);
        self.is_closing.store(false, Relaxed);
        let kept = Arc::clone(self);
        let thread = thread::spawn(move || {
            while !kept.is_closing.load(Relaxed) {
                drop(kept.up_to_date());
                thread::park();
            }
        });
        Writer {
            kept: Arc::clone(self),
            channels,
            spans,
            samples,
            thread: Some(thread),
        }
    }

    /// Keeps this stretch in preference to others.
    pub fn spare(&self, span: Range<Position>) {
        self.store.lock().spared.insert(span);
    }

    /// The unbroken audio around `core`, as far as `limits`, if all of `core` is held.
    pub fn around(&self, core: Range<Position>, limits: Range<Position>) -> Option<Clip> {
        let holds_core = |clip: &Clip| clip.start <= core.start && core.end <= clip.span().end;
        self.within(limits).into_iter().find(holds_core)
    }

    /// Each unbroken part of `span` that is held.
    pub fn within(&self, span: Range<Position>) -> Vec<Clip> {
        let store = self.up_to_date();
        let runs = store.held.overlapping(&span);
        runs.map(|run| store.read(run.start.max(span.start)..run.end.min(span.end)))
            .collect()
    }

    /// A number that changes when the audio in `span` does, or `None` if none is held.
    pub fn revision(&self, span: Range<Position>) -> Option<u64> {
        let store = self.up_to_date();
        let pages = store
            .pages
            .range(page_of(span.start)..=page_of(span.end - 1));
        pages.map(|(_, page)| page.changed).max()
    }

    fn up_to_date(&self) -> MutexGuard<'_, Store> {
        let mut store = self.store.lock();
        if let Some((mut spans, mut samples)) = store.queue.take() {
            // Only what is there now: a bounce may fill the queue as fast as it is emptied.
            for _ in 0..spans.slots() {
                let span = spans.pop().expect("a counted span");
                let count = (span.end - span.start) as usize * store.channels;
                let chunk = samples
                    .read_chunk(count)
                    .expect("samples before their span");
                let (first, second) = chunk.as_slices();
                store.write(span, &[first, second].concat());
                chunk.commit_all();
            }
            store.queue = Some((spans, samples));
            store.trim(INSTANCE_BYTES.min(PROCESS_BYTES / INSTANCES.load(Relaxed).max(1)));
        }
        store
    }
}

fn page_of(position: Position) -> i64 {
    position.0.div_euclid(PAGE_FRAMES)
}

fn span_of(page: i64) -> Range<Position> {
    Position(page * PAGE_FRAMES)..Position((page + 1) * PAGE_FRAMES)
}

/// Each page that `span` touches, with the frames that they share: in the page, and in the span.
fn pieces(span: Range<Position>) -> impl Iterator<Item = (i64, Range<usize>, Range<usize>)> {
    (page_of(span.start)..=page_of(span.end - 1)).map(move |page| {
        let whole = span_of(page);
        let (start, end) = (whole.start.max(span.start), whole.end.min(span.end));
        let from = |origin: Position| (start - origin) as usize..(end - origin) as usize;
        (page, from(whole.start), from(span.start))
    })
}

impl Store {
    /// `samples` has one channel after the other.
    fn write(&mut self, span: Range<Position>, samples: &[f32]) {
        self.clock += 1;
        let is_new = self.held.gaps(&span).next().is_some();
        for (page, in_page, in_span) in pieces(span.clone()) {
            let page = self.pages.entry(page).or_insert_with(|| Page {
                channels: vec![Vec::new(); self.channels],
                written: 0,
                changed: 0,
            });
            page.written = self.clock;
            if is_new {
                page.changed = self.clock;
            }
            let sources = samples.chunks(samples.len() / self.channels);
            for (old, new) in page.channels.iter_mut().zip(sources) {
                let new = &new[in_span.clone()];
                if old.is_empty() && new.iter().any(|sample| sample.to_bits() != 0) {
                    old.resize(PAGE_FRAMES as usize, 0.0);
                    self.strips += 1;
                }
                if let Some(old) = old.get_mut(in_page.clone())
                    && bytemuck::cast_slice::<_, u32>(old) != bytemuck::cast_slice::<_, u32>(new)
                {
                    old.copy_from_slice(new);
                    page.changed = self.clock;
                }
            }
        }
        self.held.insert(span);
    }

    fn read(&self, span: Range<Position>) -> Clip {
        let mut channels = vec![Vec::new(); self.channels];
        for (page, in_page, _) in pieces(span.clone()) {
            for (channel, samples) in channels.iter_mut().zip(&self.pages[&page].channels) {
                match samples.get(in_page.clone()) {
                    Some(samples) => channel.extend_from_slice(samples),
                    None => channel.resize(channel.len() + in_page.len(), 0.0),
                }
            }
        }
        Clip {
            start: span.start,
            channels,
        }
    }

    fn bytes(&self) -> usize {
        self.strips * STRIP_BYTES + self.pages.len() * PAGE_BYTES
    }

    /// The newest quarter goes last, since its gaps may not be known yet.
    fn trim(&mut self, bytes: usize) {
        if self.bytes() <= bytes {
            return;
        }
        let mut pages = Vec::from_iter(self.pages.keys().copied());
        pages.sort_by_cached_key(|page| self.pages[page].written);
        let old = pages.len() * 3 / 4;
        pages[..old].sort_by_cached_key(|&page| self.spared.overlaps(&span_of(page)));
        for page in &pages {
            // A sixteenth more than is needed, so that the cost per page stays constant.
            if self.bytes() <= bytes - bytes / 16 {
                break;
            }
            let channels = self
                .pages
                .remove(page)
                .into_iter()
                .flat_map(|page| page.channels);
            self.strips -= channels.filter(|samples| !samples.is_empty()).count();
            self.held.remove(span_of(*page));
            self.spared.remove(span_of(*page));
        }
    }
}

/// The audio thread's end. Only dropping it allocates or locks.
pub(super) struct Writer {
    kept: Arc<Kept>,
    channels: usize,
    spans: Producer<Range<Position>>,
    samples: Producer<f32>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    /// Channels that are missing are silent. If the queue is full, a caller that is `offline`
    /// waits, and any other loses the block.
    pub fn write(&mut self, start: Position, block: &[&mut [f32]], offline: bool) {
        let frames = block.first().map_or(0, |samples| samples.len());
        for first in (0..frames).step_by(LONGEST_BLOCK) {
            let part = first..frames.min(first + LONGEST_BLOCK);
            while self.spans.is_full() || self.samples.slots() < part.len() * self.channels {
                if !offline {
                    return;
                }
                thread::sleep(NAP);
            }
            for channel in 0..self.channels {
                let samples = block.get(channel).map(|samples| &samples[part.clone()]);
                let _ = self
                    .samples
                    .push_entire_slice(samples.unwrap_or(&SILENCE[..part.len()]));
            }
            let _ = self
                .spans
                .push(start + part.start as i64..start + part.end as i64);
            if self.spans.slots() < QUEUE_BLOCKS * 3 / 4
                || self.samples.slots() < self.samples.buffer().capacity() * 3 / 4
            {
                self.thread
                    .iter()
                    .for_each(|handle| handle.thread().unpark());
            }
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        INSTANCES.fetch_sub(1, Relaxed);
        self.kept.is_closing.store(true, Relaxed);
        if let Some(handle) = self.thread.take() {
            handle.thread().unpark();
            let _ = handle.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::SampleRate;

    fn span(span: Range<i64>) -> Range<Position> {
        Position(span.start)..Position(span.end)
    }

    fn ramp(span: Range<i64>, gain: f32) -> Vec<f32> {
        span.map(|position| gain * position as f32).collect()
    }

    fn play(writer: &mut Writer, span: Range<i64>, block: usize) {
        for start in span.clone().step_by(block) {
            let part = start..span.end.min(start + block as i64);
            let [mut left, mut right] = [1.0, -1.0].map(|gain| ramp(part.clone(), gain));
            writer.write(Position(start), &[&mut left, &mut right], true);
        }
    }

    fn started() -> (Arc<Kept>, Writer) {
        let kept = Arc::<Kept>::default();
        let writer = kept.start(Format::new(SampleRate::new(8000).unwrap(), 2, 100.0).unwrap());
        (kept, writer)
    }

    #[test]
    fn what_was_played_comes_back_at_any_block_size_and_ends_at_a_hole() {
        for block in [1, 700, 50_000] {
            let (kept, mut writer) = started();
            play(&mut writer, -9000..40_000, block);
            play(&mut writer, 40_001..41_000, block);
            let clip = kept.around(span(0..10), span(-8500..90_000)).unwrap();
            assert_eq!(
                clip.channels,
                [1.0, -1.0, 0.0, 0.0].map(|gain| ramp(-8500..40_000, gain))
            );
            assert_eq!(kept.around(span(39_990..40_010), span(0..90_000)), None);
        }
    }

    #[test]
    fn only_new_audio_changes_the_revision() {
        let (kept, mut writer) = started();
        play(&mut writer, 0..1000, 100);
        let first = kept.revision(span(0..2000));
        play(&mut writer, 0..1000, 30);
        assert_eq!(kept.revision(span(0..2000)), first);
        writer.write(Position(5), &[&mut [0.5], &mut [0.5]], true);
        assert!(kept.revision(span(0..2000)) > first);
        assert_eq!(kept.revision(span(10_000..20_000)), None);
    }

    #[test]
    fn memory_is_bounded_and_the_audio_around_a_gap_goes_last() {
        let (kept, mut writer) = started();
        kept.spare(span(10_000..30_000));
        play(&mut writer, 0..100 * PAGE_FRAMES, 4096);
        kept.up_to_date().trim(32 * (2 * STRIP_BYTES + PAGE_BYTES));
        assert_eq!(kept.up_to_date().pages.len(), 30);
        let holds = |part: Range<i64>| kept.around(span(part.clone()), span(part)).is_some();
        assert!(holds(10_000..30_000) && holds(80 * PAGE_FRAMES..100 * PAGE_FRAMES));
        assert!(!holds(0..1) && !holds(50_000..50_001));
    }
}
