//! The two rings that the audio thread shares with the workers: input in, repairs out.
//!
//! Both are indexed by the sample clock, which never runs backwards. Cells are atomic, so neither
//! side locks or waits; a reader that falls a lap behind gets newer samples, never torn ones.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::allocation::zeroed_slice_box;

use super::CHUNK;
use crate::stream::Position;
use crate::stream::job::blend;

/// The cells of `len` positions from `start`, as the part before the ring wraps and the part after.
fn unwrapped<T>(cells: &[T], start: Position, len: usize) -> (&[T], &[T]) {
    let (wrapped, direct) = cells.split_at(start.0.rem_euclid(cells.len() as i64) as usize);
    let first = len.min(direct.len());
    (&direct[..first], &wrapped[..len - first])
}

/// The latest input of one channel.
pub struct InputRing(Box<[AtomicU32]>);

impl InputRing {
    pub fn new(capacity: usize) -> Self {
        let ring = Self(zeroed_slice_box(capacity));
        // The system maps every page now, so that the audio thread takes no page fault.
        ring.0.iter().for_each(|cell| cell.store(0, Relaxed));
        ring
    }

    pub fn capacity(&self) -> i64 {
        self.0.len() as i64
    }

    pub fn write(&self, start: Position, samples: &[f32]) {
        let (first, second) = unwrapped(&self.0, start, samples.len());
        let (head, tail) = samples.split_at(first.len());
        for (samples, cells) in [(head, first), (tail, second)] {
            for (sample, cell) in samples.iter().zip(cells) {
                cell.store(sample.to_bits(), Relaxed);
            }
        }
    }

    /// A span of each ring. Fails if the `clock` has moved so far by then that it was overwritten.
    pub fn read_all(
        rings: &[Self],
        span: Range<Position>,
        clock: impl Fn() -> Position,
    ) -> io::Result<Vec<Vec<f32>>> {
        let read = |ring: &Self| {
            let mut samples = vec![0.0; (span.end - span.start).max(0) as usize];
            ring.read_into(span.start, &mut samples);
            samples
        };
        let channels = rings.iter().map(read).collect();
        let is_whole = clock() + CHUNK as i64 - span.start <= rings[0].capacity();
        is_whole
            .then_some(channels)
            .ok_or(io::ErrorKind::TimedOut.into())
    }

    pub fn read_into(&self, start: Position, samples: &mut [f32]) {
        let (first, second) = unwrapped(&self.0, start, samples.len());
        let (head, tail) = samples.split_at_mut(first.len());
        for (samples, cells) in [(head, first), (tail, second)] {
            for (sample, cell) in samples.iter_mut().zip(cells) {
                *sample = f32::from_bits(cell.load(Relaxed));
            }
        }
    }
}

/// The fills of one channel.
///
/// Each cell holds a sample, its weight and the number of the lap that it belongs to, so an old
/// fill is never played again and nobody has to erase it. The numbers last for two years.
pub struct PatchRing(Box<[AtomicU64]>);

impl PatchRing {
    const LAP_SHIFT: u32 = 40;

    pub fn new(capacity: usize) -> Self {
        let ring = Self(zeroed_slice_box(capacity));
        ring.0.iter().for_each(|cell| cell.store(0, Relaxed));
        ring
    }

    /// Each cell with the bits of its lap.
    fn laps(&self, start: Position, len: usize) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let lap = (start.0 / self.0.len() as i64) as u64;
        let (first, second) = unwrapped(&self.0, start, len);
        let first = first.iter().map(move |cell| (cell, lap << Self::LAP_SHIFT));
        first.chain(
            second
                .iter()
                .map(move |cell| (cell, (lap + 1) << Self::LAP_SHIFT)),
        )
    }

    /// Writes `len` samples with their weights.
    pub fn write(&self, start: Position, len: usize, fill: impl Iterator<Item = (f32, u8)>) {
        for ((cell, lap), (sample, weight)) in self.laps(start, len).zip(fill) {
            cell.store(
                lap | u64::from(weight) << 32 | u64::from(sample.to_bits()),
                Relaxed,
            );
        }
    }

    /// Turns the input from `start` on into the repaired output.
    pub fn mix_into(&self, start: Position, samples: &mut [f32]) {
        self.laps(start, samples.len())
            .enumerate()
            .for_each(|(index, (cell, lap))| {
                let content = cell.load(Relaxed) ^ lap;
                if let Ok(weight @ 1..) = u8::try_from(content >> 32) {
                    samples[index] = blend(samples[index], f32::from_bits(content as u32), weight);
                }
            });
    }
}
