//! How common each family of damage has lately been in a channel. A fault seldom comes alone, and a
//! lone doubtful one is mostly no fault.

use super::proposal::{Clue, Proposal};

/// The log-odds that a lone gap loses, and that each of the last two sure ones gives back.
const ALONE: f32 = 0.6;
const EACH: f32 = 1.4;
/// A gap is sure from these log-odds up, without that.
const SURE: f32 = 1.3;
/// Gaps count as two from so many blocks apart, and for so many.
const COUNTED: std::ops::Range<usize> = 50..8000;

/// For each family, where the last two sure gaps started.
#[derive(Default)]
pub struct Prior([[Option<usize>; 2]; 3]);

impl Prior {
    /// What is added to a proposal's log-odds.
    pub fn odds(&self, proposal: &Proposal, block: usize) -> f32 {
        let starts = family(proposal, block)
            .into_iter()
            .flat_map(|family| self.0[family])
            .flatten();
        let recent =
            starts.filter(|start| COUNTED.contains(&(proposal.start.abs_diff(*start) / block)));
        EACH * recent.count() as f32 - ALONE
    }

    /// Notes a gap that was accepted with `odds`.
    pub fn note(&mut self, proposal: &Proposal, odds: f32, block: usize) {
        let is_sure = odds - self.odds(proposal, block) > SURE;
        let Some(starts) = family(proposal, block).map(|family| &mut self.0[family]) else {
            return;
        };
        if is_sure
            && starts[0].is_none_or(|last| proposal.start.abs_diff(last) >= COUNTED.start * block)
        {
            *starts = [Some(proposal.start), starts[0]];
        }
    }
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
