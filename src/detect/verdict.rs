//! The judge's answer on one proposal.

use super::features::Features;
use super::forest::JUDGE;
use super::proposal::Proposal;

/// After so many trees, log-odds this low do not recover. Most clean audio ends there.
const FIRST_LOOK: usize = 60;
const HOPELESS: f32 = -7.0;

pub struct Verdict {
    pub proposal: Proposal,
    /// The log-odds that it is damage.
    pub odds: f32,
    pub features: Features,
}

impl Verdict {
    pub fn new(proposal: Proposal, features: Features, prior: f32) -> Self {
        let mut outputs = JUDGE.outputs(&features.values);
        let begun: f32 = outputs.by_ref().take(FIRST_LOOK).sum();
        let rest: f32 = outputs.take_while(|_| begun > HOPELESS).sum();
        Self {
            proposal,
            odds: prior + begun + rest,
            features,
        }
    }

    pub fn confidence(&self) -> f32 {
        1.0 / (1.0 + (-self.odds).exp())
    }
}
