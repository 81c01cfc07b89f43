//! Tensor completion over channels, frames and samples (Ding et al., Comput. Electr. Eng. 97, 2022).
//!
//! The frames that hold a gap are completed block by block, each from a fixed number of frames
//! nearby. So the cost is linear in samples, and the model follows the audio as it changes.

mod bcpf;
mod cp;
mod cp_wopt;
mod data;
mod framing;
mod halrtc;
mod model;
mod patches;
mod pursuit;
#[cfg(test)]
mod tests;

use super::excerpt::{Cancel, Excerpt, Member};
use super::method::Completion;
use data::{Slice, Tensor};
use framing::{Archive, Grid};
use model::Model;

/// Samples of all channels in a frame. Larger frames cost more and need more audio to learn from.
const FRAME_ENTRIES: usize = 144;

/// The longest stretch that is completed at once, and how far behind a model may fall before it
/// learns again, in overlapping frames. The methods that learn slowly do so less often.
fn block_and_stale_frames(kind: Completion) -> (i64, u64) {
    match kind {
        Completion::CpWopt | Completion::Bcpf => (480, 300),
        Completion::Halrtc | Completion::Patches => (1200, 1200),
    }
}

/// A model with the circumstances of its last learning.
struct Learned {
    kind: Completion,
    model: Box<dyn Model>,
    levels: Vec<f32>,
    /// The number of the frame about which it learned.
    centre: i64,
}

/// The model that one solve hands to the next.
#[derive(Default)]
pub struct State {
    archive: Archive,
    learned: Option<Learned>,
}

/// Rebuilds the wanted spans of an excerpt whose channels are all related, and has some.
pub fn complete(
    excerpt: &mut Excerpt,
    members: &[Member],
    kind: Completion,
    state: &mut State,
    cancel: &Cancel,
) {
    state.learned.take_if(|learned| learned.kind != kind);
    let grid = Grid::new(excerpt, frame_samples(excerpt), members);
    state.archive.absorb(excerpt, &grid);
    for track in &mut excerpt.tracks {
        for span in &track.wanted {
            track.samples[span.clone()].fill(0.0);
        }
    }
    let targets = grid.targets(excerpt);
    let (first, last) = (targets[0], targets[targets.len() - 1]);
    // Blocks of equal length, so that none is a remnant that costs a whole solve.
    let extent = last - first + 1;
    let blocks = (extent - 1) / block_and_stale_frames(kind).0 + 1;
    let block_of = |number: i64| (number - first) * blocks / extent;
    for block in targets.chunk_by(|&a, &b| block_of(a) == block_of(b)) {
        if cancel.is_requested() {
            return;
        }
        state.complete_block(excerpt, &grid, block, kind, cancel);
    }
    state.archive.trim(last, excerpt.tracks.len());
}

/// Samples in a frame: never more than a CP model has components for.
fn frame_samples(excerpt: &Excerpt) -> usize {
    FRAME_ENTRIES
        .div_ceil(excerpt.tracks.len())
        .next_multiple_of(4)
        .min(cp::RANK)
}

impl State {
    fn complete_block(
        &mut self,
        excerpt: &mut Excerpt,
        grid: &Grid,
        block: &[i64],
        kind: Completion,
        cancel: &Cancel,
    ) {
        let channels = excerpt.tracks.len();
        let centre = block[0].midpoint(block[block.len() - 1]);
        let nearest = self
            .archive
            .nearest(centre, &grid.wanted_channels(excerpt, block));
        if nearest.is_empty() {
            return;
        }
        let context: Vec<&Slice> = nearest.iter().map(|&(_, frame)| frame).collect();
        let targets: Vec<_> = block
            .iter()
            .map(|&number| grid.read(excerpt, number))
            .collect();
        let mut frames: Vec<_> = targets.iter().collect();
        let Some(blank) = new_model(kind, channels, grid.samples) else {
            // HaLRTC has no model apart from the tensor, so context and targets are solved together.
            let others = nearest
                .iter()
                .filter(|(number, _)| block.binary_search(number).is_err());
            frames.extend(others.map(|&(_, frame)| frame));
            let levels = framing::levels(&frames, channels);
            let estimates = halrtc::complete(&Tensor::new(&frames, &levels), cancel);
            return grid.add(excerpt, block, &estimates, &levels);
        };
        let (_, stale_frames) = block_and_stale_frames(kind);
        let learned = match self.learned.take() {
            Some(learned) if learned.centre.abs_diff(centre) < stale_frames => learned,
            earlier => {
                let mut model = earlier.map_or(blank, |learned| learned.model);
                let levels = framing::levels(&context, channels);
                model.learn(&Tensor::new(&context, &levels), cancel);
                Learned {
                    kind,
                    model,
                    levels,
                    centre,
                }
            }
        };
        let estimates = learned
            .model
            .complete(&Tensor::new(&frames, &learned.levels));
        grid.add(excerpt, block, &estimates, &learned.levels);
        self.learned = Some(learned);
    }
}

fn new_model(kind: Completion, channels: usize, samples: usize) -> Option<Box<dyn Model>> {
    match kind {
        Completion::Halrtc => None,
        Completion::CpWopt => Some(Box::new(cp_wopt::CpWopt::new(channels, samples))),
        Completion::Bcpf => Some(Box::new(bcpf::Bcpf::new(channels, samples))),
        Completion::Patches => Some(Box::new(patches::Patches::default())),
    }
}
