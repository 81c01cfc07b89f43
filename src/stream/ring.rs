//! The two rings that the audio thread shares with the workers: input in, repairs out.
//!
//! Both are indexed by the sample clock, which never runs backwards. Cells are atomic, so neither
//! side locks or waits; a reader that falls a lap behind gets newer samples, never torn ones.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::allocation::zeroed_slice_box;

/// The cells of `len` positions from `start`, as the part before the ring wraps and the part after.
fn unwrapped<T>(cells: &[T], start: i64, len: usize) -> (&[T], &[T]) {
    let (wrapped, direct) = cells.split_at(start.rem_euclid(cells.len() as i64) as usize);
    let first = len.min(direct.len());
    (&direct[..first], &wrapped[..len - first])
}

/// The latest input of one channel.
pub struct InputRing(Box<[AtomicU32]>);

impl InputRing {
    pub fn new(capacity: usize) -> Self {
        Self(zeroed_slice_box(capacity))
    }

    pub fn capacity(&self) -> i64 {
        self.0.len() as i64
    }

    /// Makes the system map every page now, so that the audio thread takes no page fault.
    pub fn touch(&self) {
        self.0.iter().for_each(|cell| cell.store(0, Relaxed));
    }

    pub fn write(&self, start: i64, samples: &[f32]) {
        let (first, second) = unwrapped(&self.0, start, samples.len());
        let (head, tail) = samples.split_at(first.len());
        for (samples, cells) in [(head, first), (tail, second)] {
            for (sample, cell) in samples.iter().zip(cells) {
                cell.store(sample.to_bits(), Relaxed);
            }
        }
    }

    pub fn read_into(&self, start: i64, samples: &mut [f32]) {
        let (first, second) = unwrapped(&self.0, start, samples.len());
        let (head, tail) = samples.split_at_mut(first.len());
        for (samples, cells) in [(head, first), (tail, second)] {
            for (sample, cell) in samples.iter_mut().zip(cells) {
                *sample = f32::from_bits(cell.load(Relaxed));
            }
        }
    }

    pub fn read(&self, range: Range<i64>) -> Vec<f32> {
        let mut samples = vec![0.0; (range.end - range.start).max(0) as usize];
        self.read_into(range.start, &mut samples);
        samples
    }
}

/// The output samples of one channel that differ from its input.
///
/// Each cell holds a sample beside the number of the lap that it belongs to, so an old repair is
/// never played again and nobody has to erase it.
pub struct PatchRing(Box<[AtomicU64]>);

impl PatchRing {
    pub fn new(capacity: usize) -> Self {
        Self(zeroed_slice_box(capacity))
    }

    /// Makes the system map every page now, so that the audio thread takes no page fault.
    pub fn touch(&self) {
        self.0.iter().for_each(|cell| cell.store(0, Relaxed));
    }

    /// Each cell with the tag that makes it current. Tag 0 is never current.
    fn tagged(&self, start: i64, len: usize) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let lap = (start / self.0.len() as i64) as u64 + 1;
        let (first, second) = unwrapped(&self.0, start, len);
        let first = first.iter().map(move |cell| (cell, lap));
        first.chain(second.iter().map(move |cell| (cell, lap + 1)))
    }

    pub fn write(&self, start: i64, samples: &[f32]) {
        for ((cell, tag), sample) in self.tagged(start, samples.len()).zip(samples) {
            cell.store(tag << 32 | u64::from(sample.to_bits()), Relaxed);
        }
    }

    /// Lets the input through again.
    pub fn erase(&self, range: Range<i64>) {
        let len = (range.end - range.start).max(0) as usize;
        self.tagged(range.start, len)
            .for_each(|(cell, _)| cell.store(0, Relaxed));
    }

    /// Calls `visit` with the offset from `start` and the value of each repaired sample.
    pub fn for_each(&self, start: i64, len: usize, mut visit: impl FnMut(usize, f32)) {
        self.tagged(start, len)
            .enumerate()
            .for_each(|(offset, (cell, tag))| {
                let content = cell.load(Relaxed);
                if content >> 32 == tag {
                    visit(offset, f32::from_bits(content as u32));
                }
            });
    }
}
