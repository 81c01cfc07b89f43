//! Takes each channel's candidates from the scan to a verdict, in time.

use std::ops::Range;

use super::detection::Kind;
use super::features::Scene;
use super::judge::{Channel, Judge};
use super::pending::{Pending, Stage, is_explained};
use super::proposal::Clue;
use super::propose::{Scan, breaks_at};
use super::reports::Reports;
use super::track::Track;
use super::verdict::Verdict;
use crate::dsp::{SampleRate, vectorised};

const ENOUGH_FOR_A_PRIOR: usize = 6;

pub struct Schedule {
    tracks: Vec<Track>,
    scans: Vec<Scan>,
    channels: Vec<Channel>,
    pub sight: usize,
    /// The log-odds that damage needs.
    pub least_odds: f32,
    /// Where the input ends.
    pub end: usize,
    /// A candidate outside these positions is judged only until [`ENOUGH_FOR_A_PRIOR`] are believed.
    pub focus: Range<usize>,
    believed_elsewhere: usize,
    pub reports: Reports,
    /// Every verdict and its channel, if they are kept.
    #[cfg(feature = "training")]
    pub judged: Option<Vec<(usize, Verdict)>>,
}

impl Schedule {
    pub fn new(rate: SampleRate, channels: usize, sight: usize) -> Self {
        Self {
            tracks: (0..channels).map(|_| Track::new(rate)).collect(),
            scans: (0..channels).map(|_| Scan::default()).collect(),
            channels: (0..channels).map(|_| Channel::default()).collect(),
            sight,
            least_odds: 0.0,
            end: usize::MAX,
            focus: 0..usize::MAX,
            believed_elsewhere: 0,
            reports: Reports::default(),
            #[cfg(feature = "training")]
            judged: None,
        }
    }

    pub fn block(&self) -> usize {
        self.tracks[0].block
    }

    pub fn now(&self) -> usize {
        self.tracks[0].now()
    }

    /// The samples until a candidate that has been raised can lead to a report.
    pub fn until_due(&self) -> usize {
        let queue = self.channels.iter().flat_map(|channel| &channel.queue);
        let dues = queue.map(|pending| match pending.stage {
            Stage::Believed(_) => 0,
            _ => pending.due(self.sight, self.block()),
        });
        dues.min().unwrap_or(usize::MAX).saturating_sub(self.now())
    }

    /// Takes a block of each channel.
    pub fn advance<'a>(&mut self, input: impl Fn(usize) -> &'a [f32]) {
        let is_all_silent = self
            .tracks
            .iter()
            .all(|track| track.newest(1)[0].power == 0.0);
        for channel in 0..self.channels.len() {
            vectorised(
                #[inline(always)]
                || self.scan(channel, input(channel), is_all_silent),
            );
        }
        let (now, block) = (self.now(), self.block());
        for channel in 0..self.channels.len() {
            for index in 0..self.channels[channel].queue.len() {
                if self.channels[channel].queue[index].due(self.sight, block) <= now {
                    self.decide(channel, index);
                }
            }
        }
        for (channel, state) in self.channels.iter_mut().enumerate() {
            let scene = Scene {
                tracks: &self.tracks,
                channel,
            };
            state
                .queue
                .retain_mut(|pending| pending.age(scene, &mut state.neighbours));
        }
    }

    #[inline(always)]
    fn scan(&mut self, channel: usize, input: &[f32], is_all_silent: bool) {
        let (track, queue) = (&mut self.tracks[channel], &mut self.channels[channel].queue);
        track.push(input);
        self.reports.add_non_finite(channel, track, input);
        let mut is_copying = false;
        for pending in queue
            .iter_mut()
            .filter(|pending| pending.span().end.is_none())
        {
            let is_candidate = pending.candidate.follow(track);
            let span = *pending.span();
            is_copying |= span.clue == Clue::Copy && span.end.is_none();
            if let Stage::Believed(onset) = pending.stage
                && !self.reports.extend(track, onset, &span, is_all_silent)
            {
                pending.stage = span.end.map_or(Stage::Doubted, |_| Stage::Decided);
            }
            if !is_candidate {
                pending.abandon();
            }
        }
        self.scans[channel].set_following_copy(is_copying);
        for candidate in self.scans[channel].raise(track) {
            let mut latest = queue.iter_mut().rev().take(8);
            if !latest.any(|pending| {
                pending.is_undecided() && pending.candidate.absorb(track, &candidate)
            }) {
                queue.push(Pending::new(candidate, track));
            }
        }
    }

    pub fn judge(&self) -> Judge<'_> {
        Judge {
            tracks: &self.tracks,
            channels: &self.channels,
            least_odds: self.least_odds,
            end: self.end,
        }
    }

    fn decide(&mut self, channel: usize, index: usize) {
        let span = self.channels[channel].queue[index]
            .span()
            .extent(self.now());
        let matters = span.start <= self.focus.end && self.focus.start <= span.end;
        let is_judged = matters || self.believed_elsewhere < ENOUGH_FOR_A_PRIOR;
        if is_judged && self.accept(channel, index) {
            self.believed_elsewhere += usize::from(!matters);
        } else {
            self.channels[channel].queue[index].reject(&self.tracks[channel]);
        }
    }

    /// Reports a candidate's damage, if it has any on what has arrived.
    fn accept(&mut self, channel: usize, index: usize) -> bool {
        let (judge, pending) = (self.judge(), &self.channels[channel].queue[index]);
        #[cfg(feature = "training")]
        if self.judged.is_some() {
            let proposals = judge.proposals(channel, pending);
            let verdicts: Vec<_> = proposals
                .map(|proposal| (channel, judge.verdict(channel, pending, proposal)))
                .collect();
            self.judged.get_or_insert_default().extend(verdicts);
            return false;
        }
        let Some(verdict) = judge.believed(channel, pending) else {
            return false;
        };
        // A candidate with more exact edges goes first, even if it is not due.
        let clue = verdict.proposal.clue.min(pending.span().clue);
        for other in 0..self.channels[channel].queue.len() {
            let other_pending = &self.channels[channel].queue[other];
            if other_pending.is_undecided()
                && other_pending.span().clue < clue
                && verdict
                    .proposal
                    .meets(other_pending.span(), self.now(), self.block())
            {
                self.accept(channel, other);
            }
        }
        let is_new = !is_explained(&self.tracks[channel], &verdict.proposal);
        if is_new {
            self.channels[channel].queue[index].stage = self.report(channel, &verdict);
        }
        is_new
    }

    /// Reports a verdict's damage, and returns its candidate's stage.
    fn report(&mut self, channel: usize, verdict: &Verdict) -> Stage {
        let (damage, block) = (
            verdict.damage(&self.tracks[channel], self.sight),
            self.block(),
        );
        self.channels[channel]
            .prior
            .note(&verdict.proposal, verdict.odds, block);
        // Time is lost in all channels at once, and one that kept its step would pass it on.
        for (other, track) in self.tracks.iter_mut().enumerate() {
            if damage.kind == Kind::Splice
                && other != channel
                && breaks_at(track, verdict.proposal.start)
            {
                self.reports.add(other, track, &damage, verdict);
            }
        }
        let open = self
            .reports
            .add(channel, &mut self.tracks[channel], &damage, verdict);
        open.map_or(Stage::Decided, Stage::Believed)
    }

    /// Decides what has ended, and ends at `end` what was reported as going on.
    pub fn finish(&mut self, end: usize) {
        self.end = end;
        for channel in 0..self.channels.len() {
            for index in 0..self.channels[channel].queue.len() {
                let pending = &self.channels[channel].queue[index];
                if pending.is_undecided() && pending.span().end.is_some() {
                    self.decide(channel, index);
                }
            }
        }
        let queue = self.channels.iter().flat_map(|channel| &channel.queue);
        let open = queue.filter_map(|pending| match pending.stage {
            Stage::Believed(onset) => Some(onset),
            Stage::Waiting | Stage::Doubted | Stage::Decided => None,
        });
        self.reports.finish(open, end);
    }
}
