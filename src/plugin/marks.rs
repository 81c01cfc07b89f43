//! Turns automation, MIDI notes and the user's list into the engine's marks.

use std::ops::Range;

use super::MAX_CHANNELS;
use super::listed::Listed;
use super::params::LacunaParams;
use super::remembered::Remembered;
use crate::dsp::SampleRate;
use crate::stream::{Channels, Engine, Format, Intent, Mark, MarkId, Position};

/// Known marks are sent this far ahead of the input: further than a crossfade or an extrapolated
/// repair reaches, so that the block size cannot decide whether a repair knows of them.
const AHEAD_MS: f32 = 50.0;
/// Key 0 marks all channels and keys 1 to 16 one each. They lie below any instrument's range, so
/// music that a host passes down its effect chain marks nothing.
const KEYS: usize = MAX_CHANNELS + 1;

/// What is known about the sample at which the input stands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    /// With Output timing, the position of the sample that is leaving the plugin.
    pub output: Option<i64>,
    pub on_timeline: bool,
    pub offline: bool,
    pub latency: usize,
    /// The length of the host's blocks: how far off an event at the start of one may be.
    pub block: usize,
    /// Whether the host is known to place automation within its blocks.
    pub accurate: bool,
}

/// A mark whose switch or key is still down.
#[derive(Clone, Copy, Debug)]
struct Held {
    channels: Channels,
    /// The engine's open mark and its start. Output timing has none.
    open: Option<(MarkId, i64)>,
}

pub(super) struct Marks {
    rate: SampleRate,
    listed: Listed,
    remembered: Remembered,
    /// Where the input last jumped to.
    origin: i64,
    /// The known marks before this have been sent.
    sent_until: Option<i64>,
    /// Mark Length, in samples.
    length: usize,
    switch: Option<Held>,
    keys: [Option<Held>; KEYS],
}

impl Marks {
    pub fn new(format: Format, params: &LacunaParams) -> Self {
        Self {
            rate: format.rate(),

            listed: Listed::new(params.marks.subscribe(format.rate())),
            remembered: Remembered::new(),
            origin: 0,
            sent_until: None,
            length: 0,
            switch: None,
            keys: [None; KEYS],
        }
    }

    /// Makes Mark count as newly on, if it is on at the next block.
    pub fn reset(&mut self) {
        self.switch = None;
    }

    /// The input has jumped, which ended the engine's marks. Mark opens a new one if it is still on.
    pub fn jumped(&mut self, position: i64) {
        (self.origin, self.sent_until) = (position, None);
        self.switch.take_if(|held| held.open.is_some());
        self.keys = [None; KEYS];
        self.listed.jumped();
    }

    /// Sends the marks that the next `length` samples need.
    pub fn advance(&mut self, engine: &mut Engine, length: usize, now: Moment) {
        if now.on_timeline {
            let start = engine.position().0;
            let ahead = start..start + (length + self.rate.samples(AHEAD_MS)) as i64;
            self.send_known(engine, ahead, now);
            if now.output.is_some() {
                self.remembered.advance(length);
            }
        }
    }

    /// Opens or ends a mark if Mark or Mark Channel has changed.
    pub fn follow_parameters(&mut self, engine: &mut Engine, params: &LacunaParams, now: Moment) {
        self.length = self.rate.samples(params.mark_length.value());
        if let Some(output) = now.output.filter(|_| now.on_timeline) {
            self.remembered.follow(output, now.block as i64);
        }
        let wanted = params.mark.value().then(|| params.marked_channels());
        if wanted != self.switch.map(|held| held.channels) {
            if let Some(held) = self.switch.take() {
                self.release(engine, held);
            }
            let intent = match now.accurate {
                true => Intent::Exact,
                false => Intent::Rough { slack: now.block },
            };
            self.switch = wanted.map(|channels| self.press(engine, channels, intent, now));
        }
    }

    /// A key went down at the input's position.
    pub fn note_on(&mut self, engine: &mut Engine, key: u8, now: Moment) {
        let key = usize::from(key);
        if self.keys.get(key).is_some_and(Option::is_none) {
            self.keys[key] = Some(self.press(engine, Channels::numbered(key), Intent::Exact, now));
        }
    }

    /// A key came up, or all of them.
    pub fn note_off(&mut self, engine: &mut Engine, key: Option<u8>) {
        for index in (0..KEYS).filter(|&index| key.is_none_or(|key| usize::from(key) == index)) {
            if let Some(held) = self.keys[index].take() {
                self.release(engine, held);
            }
        }
    }

    fn send_known(&mut self, engine: &mut Engine, ahead: Range<i64>, now: Moment) {
        let sent_until = self.sent_until.replace(ahead.end);
        let new = sent_until.unwrap_or(ahead.start)..ahead.end;
        self.listed
            .send(engine, Position(new.start)..Position(new.end));
        if now.output.is_some() && !now.offline {
            for (start, channels) in self.remembered.starting_in(new) {
                engine.mark(self.point(start, channels, now.block));
            }
        }
    }

    fn press(
        &mut self,
        engine: &mut Engine,
        channels: Channels,
        intent: Intent,
        now: Moment,
    ) -> Held {
        let position = engine.position().0;
        let Some(output) = now.output else {
            let mark = Mark {
                intent,
                ..Mark::exact(channels, position..Position::END.0)
            };
            let open = Some((engine.mark(mark), position));
            return Held { channels, open };
        };
        let known = now.on_timeline && self.remembered.note(output, channels, now.block as i64);
        let leaving = position - now.latency as i64;
        if (now.offline || !known) && leaving >= self.origin {
            engine.mark(self.point(leaving, channels, now.block));
        }
        Held {
            channels,
            open: None,
        }
    }

    fn release(&self, engine: &mut Engine, held: Held) {
        let Some((id, start)) = held.open else { return };
        engine.end_mark(id, engine.position().0);
        // A note without length, as a trigger sends, says only where the gap starts.
        if start == engine.position().0 {
            let point = self.point(start, held.channels, 0);
            engine.mark(Mark {
                lead_in: true,
                ..point
            });
        }
    }

    /// A mark whose end is unknown. It takes the damage near its start, or else Mark Length.
    fn point(&self, start: i64, channels: Channels, block: usize) -> Mark {
        Mark {
            intent: Intent::Point {
                slack: self.length.max(block),
            },
            lead_in: false,
            ..Mark::exact(channels, start..start + self.length as i64)
        }
    }
}
