//! The judge's answer on one proposal.

use super::features::Features;
use super::forest::JUDGE;
use super::propose::Proposal;

pub struct Verdict {
    pub proposal: Proposal,
    /// The log-odds that it is damage.
    pub odds: f32,
    pub features: Features,
}

impl Verdict {
    pub fn new(proposal: Proposal, features: Features) -> Self {
        Self {
            proposal,
            odds: JUDGE.predict(&features.values),
            features,
        }
    }

    pub fn confidence(&self) -> f32 {
        1.0 / (1.0 + (-self.odds).exp())
    }
}
