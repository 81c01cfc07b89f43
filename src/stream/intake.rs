//! The input side of a stream: stores the audio, and passes events to the planner.
//!
//! Only `new` and `drop` allocate or lock, and nothing waits unless the session is patient.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rtrb::{Producer, RingBuffer};

use super::event::{Event, Jump, MarkId, Timed};
use super::inbox::Inbox;
use super::session::{Session, Setup};
use super::workers::Client;
use super::{Mark, Position, Settings, Workers};

/// A second of the densest known damage, 100 gaps on each of 16 channels, with a start and an end.
const QUEUED_EVENTS: usize = 4096;
/// A waiting thread looks again after an eighth of the time waited so far, within these limits.
const NAPS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(4)];

pub struct Intake {
    pub session: Arc<Session>,
    outbox: Outbox,
    settings: Settings,
    /// The settings that the planner has been sent.
    sent_settings: Settings,
    clock: i64,
    /// Timeline minus clock.
    offset: i64,
    marks_made: u64,
    /// Last, so that the threads are joined after the jobs are cancelled.
    _workers: Workers,
}

struct Outbox {
    session: Arc<Session>,
    inbox: Arc<Inbox>,
    queue: Producer<Timed>,
    sent: u64,
    /// The planner is up to date once it has received this many events.
    needed: u64,
    /// The time of the oldest event that it may not have received.
    oldest_needed: i64,
    /// A jump that found the queue full. Nothing may overtake it.
    unsent_jump: Option<Jump>,
}

impl Intake {
    pub fn new(setup: Setup, workers: Workers) -> Self {
        let session = Arc::new(Session::new(setup, workers.pool()));
        let (queue, events) = RingBuffer::new(QUEUED_EVENTS);
        let inbox = Arc::new(Inbox::new(session.clone(), events));
        session
            .pool
            .urgent
            .enrol(Arc::downgrade(&(inbox.clone() as Arc<dyn Client>)));
        Self {
            outbox: Outbox {
                session: session.clone(),
                inbox,
                queue,
                sent: 0,
                needed: 0,
                oldest_needed: 0,
                unsent_jump: None,
            },
            session,
            settings: Settings::default(),
            sent_settings: Settings::default(),
            clock: 0,
            offset: 0,
            marks_made: 0,
            _workers: workers,
        }
    }

    pub fn clock(&self) -> i64 {
        self.clock
    }

    /// The timeline position of the next sample.
    pub fn position(&self) -> i64 {
        self.clock.saturating_add(self.offset)
    }

    pub fn set(&mut self, settings: Settings) {
        self.settings = settings;
    }

    pub fn mark(&mut self, mut mark: Mark) -> MarkId {
        self.marks_made += 1;
        let id = MarkId(self.marks_made);
        mark.gap.start.0 = self.on_clock(mark.gap.start.0);
        mark.gap.end.0 = self.on_clock(mark.gap.end.0);
        if !self.outbox.send(self.clock, Event::Mark(id, mark)) {
            self.session.load.count_dropped();
        }
        id
    }

    pub fn end_mark(&mut self, id: MarkId, end: i64) {
        if !self
            .outbox
            .send(self.clock, Event::EndMark(id, self.on_clock(end)))
        {
            // A jump ends every mark, so none stays open for ever.
            self.jump(self.position(), false);
        }
    }

    /// Starts afresh at a timeline position. With `discard`, the audio so far is never output.
    pub fn jump(&mut self, position: i64, discard: bool) {
        if discard {
            // Leaves behind any repair that was extrapolated beyond the input.
            self.clock += self.session.timing.overshoot();
            self.session.played.store(self.clock, SeqCst);
        }
        self.offset = position.saturating_sub(self.clock);
        let discard = discard || self.outbox.unsent_jump.is_some_and(|jump| jump.discard);
        self.outbox.unsent_jump = Some(Jump {
            at: self.clock,
            offset: self.offset,
            discard,
        });
        self.outbox.send_jump();
        self.publish();
    }

    /// Renumbers the timeline. If the queue is full, reports keep the old numbers for a while.
    pub fn slide(&mut self, position: i64) {
        self.offset = position.saturating_sub(self.clock);
        self.outbox.send(self.clock, Event::Slide(self.offset));
    }

    /// Takes at most [`CHUNK`](super::timing::CHUNK) samples of every channel.
    pub fn feed<'a>(&mut self, channels: impl Iterator<Item = &'a [f32]>, frames: usize) {
        self.outbox.send_jump();
        self.send_settings();
        for (ring, samples) in self.session.input.iter().zip(channels) {
            ring.write(self.clock, samples);
        }
        self.clock += frames as i64;
        self.publish();
    }

    /// The output before this clock position is final.
    pub fn settled(&self) -> i64 {
        let planned = self.outbox.planned_until().min(self.clock) - self.session.timing.latency;
        // Read last: the planner registers a job before it moves on.
        planned.min(self.session.working_from.load(SeqCst))
    }

    /// Sleeps until the output before `position` is final. Returns false if `limit` passes first.
    pub fn wait_until_settled(&self, position: i64, limit: Duration) -> bool {
        wait(limit, || {
            self.outbox.remind(self.clock);
            self.settled() >= position
        })
    }

    /// Moves the clock past the latency without input, so that everything can settle.
    pub fn run_out(&mut self) {
        self.jump(self.position(), false);
        self.settings.detect = false;
        self.send_settings();
        self.clock += self.session.timing.latency;
        self.publish();
    }

    fn on_clock(&self, position: i64) -> i64 {
        if position == Position::END.0 {
            position
        } else {
            position.saturating_sub(self.offset)
        }
    }

    fn send_settings(&mut self) {
        let (settings, clock) = (self.settings, self.clock);
        if settings != self.sent_settings && self.outbox.send(clock, Event::Settings(settings)) {
            if settings.detect && !self.sent_settings.detect {
                self.outbox.need(clock);
            }
            self.sent_settings = settings;
        }
    }

    fn publish(&self) {
        self.session.clock.store(self.clock, SeqCst);
        self.outbox.remind(self.clock);
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        self.session.close();
    }
}

impl Outbox {
    /// Returns whether there was room.
    fn send(&mut self, time: i64, event: Event) -> bool {
        self.send_jump();
        self.unsent_jump.is_none() && self.push(time, event)
    }

    fn send_jump(&mut self) {
        if self
            .unsent_jump
            .is_some_and(|jump| self.push(jump.at, Event::Jump(jump)))
        {
            self.unsent_jump = None;
        }
    }

    fn push(&mut self, time: i64, event: Event) -> bool {
        if self.queue.slots() < QUEUED_EVENTS / 2 {
            self.inbox.request();
            if self.session.patient.load(SeqCst) {
                wait(Duration::MAX, || !self.queue.is_full());
            }
        }
        if self.queue.push(Timed { time, event }).is_err() {
            return false;
        }
        self.sent += 1;
        // These matter only to later steps, so they wake no worker.
        if !matches!(event, Event::Settings(_) | Event::Slide(_)) {
            self.need(time);
        }
        true
    }

    /// Notes that the planner has work at `time` once it receives the events sent so far.
    fn need(&mut self, time: i64) {
        let up_to_date = self.inbox.received.load(SeqCst) >= self.needed;
        self.oldest_needed = if up_to_date {
            time
        } else {
            self.oldest_needed.min(time)
        };
        self.needed = self.sent;
    }

    /// The planner has taken every step before this time.
    fn planned_until(&self) -> i64 {
        let up_to_date = self.inbox.received.load(SeqCst) >= self.needed;
        let next_step = self.inbox.next_step.load(SeqCst);
        if up_to_date {
            next_step
        } else {
            next_step.min(self.oldest_needed)
        }
    }

    fn remind(&self, clock: i64) {
        if self.planned_until() < clock {
            self.inbox.request();
        }
    }
}

/// Polls, as a lock or a condition variable would be shared with the real-time path.
fn wait(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    if done() {
        return true;
    }
    let started = Instant::now();
    while started.elapsed() < limit {
        std::thread::sleep((started.elapsed() / 8).clamp(NAPS[0], NAPS[1]));
        if done() {
            return true;
        }
    }
    false
}
