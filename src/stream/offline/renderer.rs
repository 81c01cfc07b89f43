//! Takes a recording in blocks and returns the samples to change.

use super::backlog::Backlog;
use super::{Patch, Request};
use crate::stream::plan::{Event, Live, Timed};
use crate::stream::recording::Clip;
use crate::stream::{Error, MarkId, Position, Recording};

/// How much input is taken at once.
pub(super) const BLOCK_FRAMES: i64 = 1 << 16;
/// How far input may run ahead of repairing, in samples of all channels: 40 s of stereo in which
/// to find work for every core.
const BACKLOG_SAMPLES: usize = 4_000_000;

/// Repairs a recording of any length as it arrives, in bounded memory. The result is that of an
/// [`Engine`](crate::stream::Engine) that is fed the recording and then silence, except that the
/// search for gaps knows where the recording ends.
pub struct Renderer {
    /// Its marks are those that the input has not reached, the first at the end.
    request: Request,
    live: Live,
    backlog: Backlog,
    input: Clip<Vec<Vec<f32>>>,
    marks_sent: u64,
}

impl Renderer {
    /// A renderer at position 0.
    pub fn new(request: Request) -> Result<Self, Error> {
        Self::rounding_to(0.0, request)
    }

    pub(super) fn rounding_to(step: f32, mut request: Request) -> Result<Self, Error> {
        request.prepare()?;
        request.drop_marks_outside(Position::END);
        request.marks.reverse();
        let (format, start) = (request.format, Position(0));
        let mut live = Live::new(format, request.settings, start);
        live.planner.references = request.references.clone();
        Ok(Self {
            live,
            backlog: Backlog::new(&request),
            input: Clip {
                channels: vec![Vec::new(); format.channels()],
                start,
                step,
            },
            marks_sent: 0,
            request,
        })
    }

    /// Takes the next block, with as many samples for each channel, and returns the patches that
    /// have become final. Those of one channel come in order and never overlap.
    pub fn push(&mut self, block: &[impl AsRef<[f32]>]) -> Result<Vec<Patch>, Error> {
        let (format, mut patches) = (self.request.format, Vec::new());
        let frames = format.frames(block)?;
        let backlog = (BACKLOG_SAMPLES / format.channels()) as i64;
        for first in (0..frames).step_by(BLOCK_FRAMES as usize) {
            let time = self.input.end();
            for (kept, samples) in self.input.channels.iter_mut().zip(block) {
                kept.extend(&samples.as_ref()[first..frames.min(first + BLOCK_FRAMES as usize)]);
            }
            while let Some(mark) = self
                .request
                .marks
                .pop_if(|mark| mark.gap.start < self.input.end())
            {
                self.marks_sent += 1;
                let event = Event::Mark(MarkId(self.marks_sent), mark);
                self.live.receive([Timed { time, event }]);
            }
            self.plan()?;
            let due = self.input.end() - format.latency() as i64;
            if self.backlog.is_empty() || self.backlog.is_full() || due - self.settled() > backlog {
                patches.extend(self.backlog.work_off(&self.input, due)?);
                self.forget_input();
            }
        }
        Ok(patches)
    }

    /// No later patch starts before this position.
    pub fn settled(&self) -> Position {
        self.backlog.settled()
    }

    /// Ends the recording, and returns the remaining patches.
    pub fn finish(mut self) -> Result<Vec<Patch>, Error> {
        let end = self.input.end();
        self.request.drop_marks_outside(end);
        self.live.receive([Timed {
            time: end,
            event: Event::End,
        }]);
        for samples in &mut self.input.channels {
            samples.resize(samples.len() + 2 * self.request.format.latency(), 0.0);
        }
        self.plan()?;
        Ok(self.backlog.work_off(&self.input, end)?)
    }

    fn plan(&mut self) -> Result<(), Error> {
        while self.live.due() < self.input.end() {
            self.live.step(&self.input)?;
        }
        self.backlog.extend(self.live.planner.take());
        Ok(())
    }

    /// Drops the input that no job can read, once that is worth moving the rest.
    fn forget_input(&mut self) {
        let format = self.request.format;
        let needed_from = self.settled() - (format.past() + format.rate().samples(1.0)) as i64;
        let stale = needed_from - self.input.start;
        if stale > self.input.end() - needed_from {
            self.input
                .channels
                .iter_mut()
                .for_each(|samples| drop(samples.drain(..stale as usize)));
            self.input.start = needed_from;
        }
    }
}
