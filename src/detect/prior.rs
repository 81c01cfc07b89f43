//! How common each family of damage has lately been in a channel. A fault seldom comes alone, and a
//! lone doubtful one is mostly no fault.

use super::proposal::{Clue, Proposal};

/// The log-odds that a lone gap loses, and that each of the last two sure ones gives back: twice
/// that to a run of the same length.
const ALONE: f32 = 0.6;
const EACH: f32 = 1.4;
/// A gap is sure from these log-odds up, without that.
const SURE: f32 = 1.3;
/// Gaps count as two from so many blocks apart, and for so many.
const COUNTED: std::ops::Range<usize> = 50..8000;

#[derive(Default)]
pub struct Prior {
    /// For each family, where the last two sure gaps started.
    starts: [[Option<usize>; 2]; 3],
    /// The length of the last sure run of equal samples.
    buffer: Option<usize>,
}

impl Prior {
    /// What is added to a proposal's log-odds.
    pub fn odds(&self, proposal: &Proposal, block: usize) -> f32 {
        let starts = family(proposal, block)
            .into_iter()
            .flat_map(|family| self.starts[family])
            .flatten();
        let recent =
            starts.filter(|start| COUNTED.contains(&(proposal.start.abs_diff(*start) / block)));
        let is_buffer = self.buffer.is_some() && self.buffer == run_length(proposal);
        let each = if is_buffer { 2.0 * EACH } else { EACH };
        each * recent.count() as f32 - ALONE
    }

    /// Notes a gap that was accepted with `odds`.
    pub fn note(&mut self, proposal: &Proposal, odds: f32, block: usize) {
        let is_sure = odds - self.odds(proposal, block) > SURE;
        let Some(starts) = family(proposal, block).map(|family| &mut self.starts[family]) else {
            return;
        };
        if is_sure {
            self.buffer = run_length(proposal).or(self.buffer);
        }
        if is_sure
            && starts[0].is_none_or(|last| proposal.start.abs_diff(last) >= COUNTED.start * block)
        {
            *starts = [Some(proposal.start), starts[0]];
        }
    }
}

fn run_length(proposal: &Proposal) -> Option<usize> {
    let end = proposal.end.filter(|_| proposal.clue == Clue::Flat)?;
    Some(end - proposal.start)
}

/// Only silences and splices are so often doubtful that they need their neighbours' word.
fn family(proposal: &Proposal, block: usize) -> Option<usize> {
    match proposal.clue {
        Clue::Faint | Clue::Dip => Some(0),
        Clue::Break => Some(1),
        Clue::Flat if proposal.end.is_none_or(|end| end - proposal.start >= block) => Some(2),
        Clue::Flat | Clue::Copy | Clue::Burst | Clue::Lull | Clue::Pair => None,
    }
}
