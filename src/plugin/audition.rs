//! Plays a preview in place of the output, while the transport is stopped.
//!
//! The editor writes [`Cue`]s to a triple buffer, so the audio thread takes no lock and frees none.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::preview::Preview;
use crate::dsp::SampleRate;
use crate::stream::{Monitor, Position};

/// The fade at each end and between versions: long enough not to click.
const FADE_MS: f32 = 5.0;

/// What the editor wants to be heard.
#[derive(Clone, Default)]
pub struct Cue {
    /// Each new number plays from the start.
    pub take: u64,
    /// `None` is silent, and holds the place until there is one.
    pub preview: Option<Arc<Preview>>,
    /// The original is [`Monitor::Bypass`].
    pub version: Monitor,
    pub looped: bool,
}

/// The editor's end.
#[derive(Default)]
pub struct Audition {
    cues: Mutex<Option<triple_buffer::Input<Cue>>>,
    /// No take up to this one plays any more.
    ended: AtomicU64,
    /// The latest take that was cued.
    latest: AtomicU64,
    position: AtomicI64,
}

impl Audition {
    pub fn cue(&self, cue: Cue) {
        self.latest.store(cue.take, Relaxed);
        match &mut *self.cues.lock() {
            Some(cues) => cues.write(cue),
            None => self.end(cue.take),
        }
    }

    pub fn end(&self, take: u64) {
        self.ended.fetch_max(take, Relaxed);
    }

    /// Ends whatever is playing.
    pub fn silence(&self) {
        self.end(self.latest.load(Relaxed));
    }

    pub fn has_ended(&self, take: u64) -> bool {
        take <= self.ended.load(Relaxed)
    }

    /// The sample that was played last.
    pub fn position(&self) -> Position {
        Position(self.position.load(Relaxed))
    }

    /// The audio thread's end. It replaces any earlier one.
    pub(super) fn player(self: &Arc<Self>, rate: SampleRate) -> Player {
        let (input, cues) = triple_buffer::TripleBuffer::default().split();
        *self.cues.lock() = Some(input);
        Player {
            audition: Arc::clone(self),
            cues,
            take: 0,
            frame: 0,
            gains: [0.0; 2],
            step: 1.0 / rate.samples(FADE_MS) as f32,
        }
    }
}

pub(super) struct Player {
    audition: Arc<Audition>,
    cues: triple_buffer::Output<Cue>,
    take: u64,
    frame: usize,
    /// Of the original and of the repaired audio.
    gains: [f32; 2],
    step: f32,
}

impl Player {
    /// Replaces a block by the audition, and returns whether there was one. Unless the host is
    /// `idle` it ends at once, without a fade that could reach a bounce.
    pub fn play(&mut self, block: &mut [&mut [f32]], idle: bool) -> bool {
        let cue = self.cues.read();
        if std::mem::replace(&mut self.take, cue.take) != cue.take {
            (self.frame, self.gains) = (0, [0.0; 2]);
        }
        let is_over = self.audition.has_ended(cue.take);
        if !idle || (is_over && self.gains == [0.0; 2]) {
            self.audition.end(cue.take);
            self.gains = [0.0; 2];
            return !is_over;
        }
        let Some(preview) = &cue.preview else {
            self.gains = [0.0; 2];
            return false;
        };
        let mut target: [f32; 2] = match cue.version {
            _ if is_over => [0.0, 0.0],
            Monitor::Bypass => [1.0, 0.0],
            Monitor::Output => [0.0, 1.0],
            Monitor::Difference => [-1.0, 1.0],
        };
        let (original, repaired) = (&preview.original.channels, &preview.repaired.channels);
        let frames = original[0].len();
        for index in 0..block.first().map_or(0, |samples| samples.len()) {
            if self.frame >= frames {
                self.frame = 0;
                if !cue.looped {
                    self.audition.end(cue.take);
                    (self.gains, target) = ([0.0; 2], [0.0; 2]);
                }
            }
            for (gain, target) in self.gains.iter_mut().zip(target) {
                *gain = target.clamp(*gain - self.step, *gain + self.step);
            }
            let edge = (self.frame.min(frames - self.frame) as f32 * self.step).min(1.0);
            for ((samples, original), repaired) in block.iter_mut().zip(original).zip(repaired) {
                let original = Some(original[self.frame]).filter(|sample| sample.is_finite());
                let mix =
                    self.gains[0] * original.unwrap_or(0.0) + self.gains[1] * repaired[self.frame];
                samples[index] = edge * mix;
            }
            self.frame += 1;
        }
        let position = preview.original.start + self.frame as i64;
        self.audition.position.store(position.0, Relaxed);
        true
    }
}
