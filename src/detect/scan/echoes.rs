//! Watches for samples that exactly repeat earlier ones.
//!
//! A rolling hash sums up the latest 16 samples. Every 16th hash is stored and every hash is
//! looked up, so a copy is met at any lag, and again every 16 samples while it lasts.

use super::{Alarm, History};
use crate::detect::clip::mean;
use crate::detect::replay::{LONGEST_BLOCK_MS, SHORTEST_BLOCK};
use crate::detect::{Kind, LSB};
use crate::dsp::SampleRate;

const WINDOW: usize = 16;
/// Matches closer than this belong to one copy. It bridges hashes that others displaced.
const SAME_COPY: u32 = 5 * WINDOW as u32;
/// 2^64 over the golden ratio, which spreads each sample over all bits.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy, Default)]
struct Entry {
    tag: u32,
    clock: u32,
}

pub struct Echoes {
    table: Box<[Entry]>,
    longest_lag: u32,
    hash: u64,
    clock: u32,
    matched: u32,
}

impl Echoes {
    pub fn new(rate: SampleRate) -> Self {
        let longest_lag = rate.samples(LONGEST_BLOCK_MS);
        // Mostly empty, so that few hashes are displaced while they matter.
        let slots = (4 * longest_lag / WINDOW).next_power_of_two();
        Self {
            table: vec![Entry::default(); slots].into(),
            longest_lag: longest_lag as u32,
            hash: 0,
            clock: 0,
            matched: 0,
        }
    }

    pub fn clear(&mut self) {
        self.table.fill(Entry::default());
        (self.hash, self.clock, self.matched) = (0, 0, 0);
    }

    #[inline]
    pub fn push(&mut self, sample: f32, history: &History) -> Option<Alarm> {
        let mixed = u64::from(sample.to_bits())
            .wrapping_mul(MIXER)
            .rotate_left(32);
        self.hash = (self.hash << (64 / WINDOW)).wrapping_add(mixed);
        self.clock = self.clock.wrapping_add(1);
        let tag = (self.hash >> 32) as u32;
        let slot = tag as usize & (self.table.len() - 1);
        let earlier = self.table[slot];
        if self.clock.is_multiple_of(WINDOW as u32) {
            self.table[slot] = Entry {
                tag,
                clock: self.clock,
            };
        }
        // Digital silence has the tag of an empty slot.
        if earlier.tag != tag || tag == 0 {
            return None;
        }
        self.found(self.clock.wrapping_sub(earlier.clock), history)
    }

    #[cold]
    fn found(&mut self, lag: u32, history: &History) -> Option<Alarm> {
        if lag > self.longest_lag {
            return None;
        }
        let is_new = self.clock.wrapping_sub(self.matched) > SAME_COPY;
        self.matched = self.clock;
        if !is_new || (lag as usize) < SHORTEST_BLOCK {
            return None;
        }
        // Stepped and very quiet signals repeat by chance.
        let steps = history.steps::<{ WINDOW - 1 }>(0);
        let repeats = steps.iter().filter(|&&step| step == 0.0).count();
        // The oldest samples weigh little in the hash, and may lie before the copy.
        (repeats <= WINDOW / 2 && mean(&steps) >= LSB).then_some(Alarm {
            kind: Kind::Replay,
            age: WINDOW / 2,
            lag,
        })
    }
}
