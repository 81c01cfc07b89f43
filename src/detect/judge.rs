//! Weighs candidates on what has arrived, and changes nothing.

use std::ops::Range;

use super::detection::Detection;
use super::features::{Neighbours, Scene};
use super::pending::{Pending, Stage};
use super::prior::Prior;
use super::proposal::{Clue, Proposal};
use super::reports::Onset;
use super::track::Track;
use super::verdict::Verdict;

/// A gap that another channel shares needs so much less in log-odds.
const SHARED_ODDS: f32 = 4.0;
/// The blocks by which the edges of a shared gap may differ.
const SHARED_SLACK: usize = 3;

/// One channel's candidates, and what is remembered of its earlier ones.
#[derive(Default)]
pub struct Channel {
    pub queue: Vec<Pending>,
    pub neighbours: Neighbours,
    pub prior: Prior,
}

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub tracks: &'a [Track],
    pub channels: &'a [Channel],
    /// The log-odds that damage needs.
    pub least_odds: f32,
    /// Where the input ends.
    pub end: usize,
}

impl Judge<'_> {
    pub fn verdict(self, channel: usize, pending: &Pending, proposal: Proposal) -> Verdict {
        let Channel {
            neighbours, prior, ..
        } = &self.channels[channel];
        let scene = Scene {
            tracks: self.tracks,
            channel,
        };
        let features = pending.describe(&proposal, scene, neighbours);
        Verdict::new(
            proposal,
            features,
            prior.odds(&proposal, scene.track().block),
        )
    }

    pub fn proposals(
        self,
        channel: usize,
        pending: &Pending,
    ) -> impl Iterator<Item = Proposal> + use<> {
        let (proposals, end) = (pending.proposals(&self.tracks[channel]), self.end);
        // Nothing shows whether the last samples are wrong.
        proposals
            .into_iter()
            .filter(move |proposal| proposal.end.unwrap_or(proposal.start) + 2 < end)
    }

    /// The first of a candidate's proposals that is likely enough, alone or as another channel's is.
    pub fn believed(self, channel: usize, pending: &Pending) -> Option<Verdict> {
        let proposals = self.proposals(channel, pending);
        let mut proposals =
            proposals.filter(|proposal| pending.passes_screen(proposal, &self.tracks[channel]));
        proposals.find_map(|proposal| {
            let mut verdict = self.verdict(channel, pending, proposal);
            if (self.least_odds - SHARED_ODDS..self.least_odds).contains(&verdict.odds) {
                verdict.odds = verdict.odds.max(self.shared_odds(channel, pending.span()));
            }
            (verdict.odds >= self.least_odds).then_some(verdict)
        })
    }

    /// The best odds of the same gap in another channel.
    fn shared_odds(self, channel: usize, own: &Proposal) -> f32 {
        let (now, slack) = (self.tracks[0].now(), SHARED_SLACK * self.tracks[0].block);
        let span = own.extent(now);
        let is_same = |theirs: &Proposal| {
            let Range { start, end } = theirs.extent(now);
            theirs.clue == own.clue
                && span.len() > slack
                && start.abs_diff(span.start).max(end.abs_diff(span.end)) <= slack
        };
        let others = (0..self.channels.len()).filter(|&other| other != channel);
        let odds = others.filter_map(|other| {
            let pending = self.channels[other]
                .queue
                .iter()
                .find(|pending| is_same(pending.span()))?;
            let proposal = pending.candidate.proposals(&self.tracks[other]).pop()?;
            Some(self.verdict(other, pending, proposal).odds)
        });
        odds.fold(f32::NEG_INFINITY, f32::max)
    }

    /// The damage in the candidates that are waiting. Of those that meet, the most exact one counts.
    pub fn preview(self, sight: usize) -> Vec<Detection> {
        let mut found = Vec::new();
        for (channel, track) in self.tracks.iter().enumerate() {
            let queue = self.channels[channel].queue.iter();
            let waiting = queue.filter(|pending| matches!(pending.stage, Stage::Waiting));
            let mut verdicts: Vec<_> = waiting
                .filter_map(|pending| self.believed(channel, pending))
                .collect();
            verdicts.sort_by_key(|verdict| verdict.proposal.clue);
            for (index, verdict) in verdicts.iter().enumerate() {
                let meets = |better: &Verdict| {
                    verdict
                        .proposal
                        .meets(&better.proposal, track.now(), track.block)
                };
                if verdict.proposal.clue > Clue::Flat && verdicts[..index].iter().any(meets) {
                    continue;
                }
                let damage = verdict.damage(track, sight);
                found.extend(damage.spans.iter().map(|span| {
                    let onset = Onset {
                        channel,
                        start: span.start,
                        kind: damage.kind,
                        confidence: verdict.confidence(),
                    };
                    onset.until(verdict.proposal.end.and(Some(span.end)))
                }));
            }
        }
        found
    }
}
