//! The input side of a stream: stores the audio, and passes events to the planner.
//!
//! Only `new` and `drop` allocate or lock, and nothing waits unless the session is patient.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rtrb::{Producer, RingBuffer};

use super::inbox::Inbox;
use super::session::{OVERSHOOT_MS, Session};
use super::workers::{Client, Workers};
use crate::stream::plan::{Event, Restart, Timed};
use crate::stream::{Format, Mark, MarkId, Position, Settings};

/// A second of the densest known damage, 100 gaps on each of 16 channels, with a start and an end.
const QUEUED_EVENTS: usize = 4096;
/// A waiting thread looks again after an eighth of the time waited so far, within these limits.
const NAPS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(4)];

pub struct Intake {
    pub session: Arc<Session>,
    /// A change takes effect at the next jump.
    pub format: Format,
    outbox: Outbox,
    /// The latest settings, and the clock from which they hold.
    settings: (Position, Settings),
    /// The settings that the planner has been sent.
    sent_settings: Settings,
    clock: Position,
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
    oldest_needed: Position,
    /// A jump that found the queue full. Nothing may overtake it.
    unsent_jump: Option<Restart>,
}

impl Intake {
    pub fn new(format: Format, session: Arc<Session>, workers: Workers) -> Self {
        let (queue, events) = RingBuffer::new(QUEUED_EVENTS);
        let inbox = Arc::new(Inbox::new(session.clone(), format, events));
        session
            .pools
            .urgent
            .enrol(Arc::downgrade(&(inbox.clone() as Arc<dyn Client>)));
        Self {
            outbox: Outbox {
                session: session.clone(),
                inbox,
                queue,
                sent: 0,
                needed: 0,
                oldest_needed: Position(0),
                unsent_jump: None,
            },
            session,
            settings: (Position(0), Settings::default()),
            sent_settings: Settings::default(),
            format,
            clock: Position(0),
            offset: 0,
            marks_made: 0,
            _workers: workers,
        }
    }

    pub fn clock(&self) -> Position {
        self.clock
    }

    /// The timeline position of the next sample.
    pub fn position(&self) -> Position {
        self.clock + self.offset
    }

    pub fn set(&mut self, position: Position, settings: Settings) {
        self.settings = (self.on_clock(position), settings);
    }

    pub fn mark(&mut self, mut mark: Mark) -> MarkId {
        self.marks_made += 1;
        let id = MarkId(self.marks_made);
        mark.gap.start = self.on_clock(mark.gap.start);
        mark.gap.end = self.on_clock(mark.gap.end);
        if !self.outbox.send(self.clock, Event::Mark(id, mark)) {
            self.session.load.count_dropped();
        }
        id
    }

    pub fn end_mark(&mut self, id: MarkId, end: Position) {
        if !self
            .outbox
            .send(self.clock, Event::EndMark(id, self.on_clock(end)))
        {
            // A jump ends every mark, so none stays open for ever.
            self.jump(self.position(), false);
        }
    }

    /// Starts afresh at a timeline position. With `discard`, the audio so far is never output.
    pub fn jump(&mut self, position: Position, discard: bool) {
        if discard {
            // Leaves behind any repair that was extrapolated beyond the input.
            self.clock = self.clock + self.format.rate().samples(OVERSHOOT_MS) as i64;
            self.session.played.store(self.clock.0, SeqCst);
        }
        self.offset = position - self.clock;
        let discard = discard || self.outbox.unsent_jump.is_some_and(|jump| jump.discard);
        self.outbox.unsent_jump = Some(Restart {
            at: self.clock,
            offset: self.offset,
            format: self.format,
            discard,
        });
        self.outbox.send_jump();
        self.publish();
    }

    /// Renumbers the timeline. If the queue is full, reports keep the old numbers for a while.
    pub fn slide(&mut self, position: Position) {
        self.offset = position - self.clock;
        self.outbox.send(self.clock, Event::Slide(self.offset));
    }

    /// Takes at most [`CHUNK`](super::CHUNK) samples of every channel.
    pub fn feed<'a>(&mut self, channels: impl Iterator<Item = &'a [f32]>, frames: usize) {
        self.outbox.send_jump();
        self.send_settings();
        for (ring, samples) in self.session.input.iter().zip(channels) {
            ring.write(self.clock, samples);
        }
        self.clock = self.clock + frames as i64;
        self.publish();
    }

    /// The output before this clock position is final.
    pub fn settled(&self) -> Position {
        let planned = self.outbox.planned_until().min(self.clock) - self.format.latency() as i64;
        // Read last: the planner registers a job before it moves on.
        planned.min(Position(self.session.working_from.load(SeqCst)))
    }

    /// Sleeps until the output before `position` is final. Returns false if `limit` passes first.
    pub fn wait_until_settled(&self, position: Position, limit: Duration) -> bool {
        wait(limit, || {
            self.outbox.remind(self.clock);
            self.settled() >= position
        })
    }

    fn on_clock(&self, position: Position) -> Position {
        if position == Position::END {
            position
        } else {
            position - self.offset
        }
    }

    fn send_settings(&mut self) {
        let ((from, settings), clock) = (self.settings, self.clock);
        if settings != self.sent_settings
            && self.outbox.send(clock, Event::Settings(from, settings))
        {
            if settings.detect && !self.sent_settings.detect {
                self.outbox.need(clock);
            }
            self.sent_settings = settings;
        }
    }

    fn publish(&self) {
        self.session.clock.store(self.clock.0, SeqCst);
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
    fn send(&mut self, time: Position, event: Event) -> bool {
        self.send_jump();
        self.unsent_jump.is_none() && self.push(time, event)
    }

    fn send_jump(&mut self) {
        if self
            .unsent_jump
            .is_some_and(|jump| self.push(jump.at, Event::Restart(jump)))
        {
            self.unsent_jump = None;
        }
    }

    fn push(&mut self, time: Position, event: Event) -> bool {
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
        if !matches!(event, Event::Settings(..) | Event::Slide(_)) {
            self.need(time);
        }
        true
    }

    /// Notes that the planner has work at `time` once it receives the events sent so far.
    fn need(&mut self, time: Position) {
        let up_to_date = self.inbox.received.load(SeqCst) >= self.needed;
        self.oldest_needed = if up_to_date {
            time
        } else {
            self.oldest_needed.min(time)
        };
        self.needed = self.sent;
    }

    /// The planner has taken every step before this time.
    fn planned_until(&self) -> Position {
        let up_to_date = self.inbox.received.load(SeqCst) >= self.needed;
        let next_step = Position(self.inbox.next_step.load(SeqCst));
        if up_to_date {
            next_step
        } else {
            next_step.min(self.oldest_needed)
        }
    }

    fn remind(&self, clock: Position) {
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
