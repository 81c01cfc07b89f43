//! The latest seconds of a sidechain, on the stream's clock.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;

use super::CHUNK;
use super::ring::InputRing;
use crate::stream::reference::Follower;
use crate::stream::{Format, LOOKAHEAD_MS, Position, Recording, Reference};

pub struct Sidechain {
    format: Format,
    rings: Vec<InputRing>,
    clock: AtomicI64,
    /// It has been silent from here on.
    heard_until: Arc<AtomicI64>,
}

impl Sidechain {
    /// It keeps as much as the input's `capacity`, even if it is early by half a look-ahead.
    pub fn new(format: Format, capacity: usize) -> Self {
        let capacity = capacity + format.rate().samples(LOOKAHEAD_MS.end() / 2.0);
        Self {
            format,
            rings: (0..format.channels())
                .map(|_| InputRing::new(capacity))
                .collect(),
            clock: 0.into(),
            heard_until: Arc::new(i64::MIN.into()),
        }
    }

    pub fn follower(self: &Arc<Self>) -> Follower {
        Follower::new(
            Reference::live(self.clone(), self.format),
            self.heard_until.clone(),
        )
    }

    /// Stores `part` of a block at `start`. What the block lacks is silence.
    pub fn write(&self, start: Position, block: &[&[f32]], part: Range<usize>) {
        static SILENCE: [f32; CHUNK] = [0.0; CHUNK];
        let end = start + part.len() as i64;
        let given = |channel: usize| block.get(channel)?.get(part.clone());
        let sounds = |samples: &[f32]| {
            samples
                .iter()
                .fold(false, |any, &sample| any | (sample != 0.0))
        };
        if (0..self.rings.len()).filter_map(given).any(sounds) {
            self.heard_until.store(end.0, SeqCst);
        }
        // Once they hold nothing but silence, the rings stay as they are.
        if start - Position(self.heard_until.load(SeqCst)) < 2 * self.rings[0].capacity() {
            for (channel, ring) in self.rings.iter().enumerate() {
                ring.write(start, given(channel).unwrap_or(&SILENCE[..part.len()]));
            }
        }
        self.clock.store(end.0, SeqCst);
    }
}

impl Recording for Sidechain {
    fn end(&self) -> Position {
        Position(self.clock.load(SeqCst))
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        InputRing::read_all(&self.rings, span, || self.end())
    }
}
