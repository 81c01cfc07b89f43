//! Tells from the blocks that arrive whether the host's automation is sample-accurate.
//!
//! The framework hides an event's time: it splits the host's block there. So a split shows that
//! the host places events within blocks. Until one is seen, an event may be a block off.

use std::ops::Range;

#[derive(Debug, Default)]
pub(super) struct Blocks {
    /// The addresses of the previous block's first channel.
    previous: Range<usize>,
    longest: usize,
    split_seen: bool,
}

impl Blocks {
    /// Takes the first channel of a block.
    pub fn observe(&mut self, samples: &[f32]) {
        let Range { start, end } = samples.as_ptr_range();
        let previous = std::mem::replace(&mut self.previous, start.addr()..end.addr());
        // A host may walk through one long buffer too, but then in steps of its full block.
        let was_short = previous.len() / size_of::<f32>() < self.longest;
        self.split_seen |= was_short && previous.end == self.previous.start;
        self.longest = self.longest.max(samples.len());
    }

    /// The host has announced that no block will be longer than this.
    pub fn limit(&mut self, max_block: usize) {
        self.longest = self.longest.min(max_block);
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn are_accurate(&self) -> bool {
        self.split_seen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_accurate(parts: &[Range<usize>]) -> bool {
        let (buffer, mut blocks) = ([0.0; 300], Blocks::default());
        parts
            .iter()
            .for_each(|part| blocks.observe(&buffer[part.clone()]));
        blocks.are_accurate()
    }

    #[test]
    fn only_a_split_block_shows_accuracy() {
        assert!(are_accurate(&[0..100, 0..40, 40..100, 0..100]));
        assert!(!are_accurate(&[0..100, 0..40, 0..100]));
        assert!(!are_accurate(&[0..128, 128..256, 256..300, 0..128]));
    }
}
