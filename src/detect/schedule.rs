//! Takes each channel's candidates from the scan to a verdict, in time, and reports each sample once.

use std::ops::Range;

use super::damage::{Damage, runs};
use super::features::{Neighbours, Scene};
use super::pending::{Ongoing, Pending, Stage, is_explained};
use super::propose::{Proposal, Scan, Source, breaks_at};
use super::statistics::vectorised;
use super::track::{Claim, Track};
use super::verdict::Verdict;
use super::{Detection, Kind};
use crate::dsp::SampleRate;

/// A gap that another channel shares needs so much less in log-odds.
const SHARED_ODDS: f32 = 4.0;
/// The blocks by which the edges of a shared gap may differ.
const SHARED_SLACK: usize = 3;

/// The most blocks of a soft gap that are reported before its end has been judged.
const LONGEST_UNSEEN: usize = 500;

#[derive(Default)]
struct Channel {
    scan: Scan,
    queue: Vec<Pending>,
    neighbours: Neighbours,
    /// Where the NaN or infinity that the last block ended in started.
    non_finite: Option<usize>,
}

pub struct Schedule {
    tracks: Vec<Track>,
    channels: Vec<Channel>,
    pub sight: usize,
    /// The log-odds that damage needs.
    pub least_odds: f32,
    /// Where the input ends.
    pub end: usize,
    pub found: Vec<Detection>,
    /// Every verdict and its channel, if they are kept.
    #[cfg(feature = "training")]
    pub judged: Option<Vec<(usize, Verdict)>>,
}

impl Schedule {
    pub fn new(rate: SampleRate, channels: usize, sight: usize) -> Self {
        Self {
            tracks: (0..channels).map(|_| Track::new(rate)).collect(),
            channels: (0..channels).map(|_| Channel::default()).collect(),
            sight,
            least_odds: 0.0,
            end: usize::MAX,
            found: Vec::new(),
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
        for channel in 0..self.channels.len() {
            vectorised(
                #[inline(always)]
                || self.scan(channel, input(channel)),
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
        for (
            channel,
            Channel {
                queue, neighbours, ..
            },
        ) in self.channels.iter_mut().enumerate()
        {
            let scene = Scene {
                tracks: &self.tracks,
                channel,
            };
            queue.retain_mut(|pending| pending.age(scene, neighbours));
        }
    }

    #[inline(always)]
    fn scan(&mut self, channel: usize, input: &[f32]) {
        self.tracks[channel].push(input);
        let is_finite = input
            .iter()
            .fold(true, |all, sample| all & sample.is_finite());
        if !is_finite || self.channels[channel].non_finite.is_some() {
            self.report_non_finite(channel, input);
        }
        let (track, Channel { scan, queue, .. }) =
            (&mut self.tracks[channel], &mut self.channels[channel]);
        let mut is_copying = false;
        for pending in queue
            .iter_mut()
            .filter(|pending| pending.span().end.is_none())
        {
            let is_candidate = pending.candidate.follow(track);
            let Proposal { source, end, .. } = *pending.span();
            is_copying |= source == Source::Copy && end.is_none();
            if let Stage::Believed(damage) = pending.stage {
                // What is faint may be quiet programme, so it is not replaced for long unseen.
                let is_overdue = matches!(source, Source::Faint | Source::Dip)
                    && track.now() - damage.start > LONGEST_UNSEEN * track.block;
                let stage = if end.is_some() {
                    Stage::Decided
                } else {
                    Stage::Doubted
                };
                let end = end
                    .or(is_overdue.then_some(track.now()))
                    .map(|end| end.max(damage.start + 1));
                track.claim(
                    track.now() - track.block..end.unwrap_or(track.now()),
                    claim(damage.kind),
                );
                if end.is_some() {
                    self.found.push(detection(channel, damage, end));
                    pending.stage = stage;
                }
            }
            if !is_candidate {
                pending.abandon();
            }
        }
        scan.set_following_copy(is_copying);
        for candidate in scan.raise(track) {
            let mut latest = queue.iter_mut().rev().take(8);
            let is_waiting =
                |pending: &Pending| matches!(pending.stage, Stage::Waiting | Stage::Doubted);
            if !latest.any(|pending| is_waiting(pending) && pending.candidate.absorb(&candidate)) {
                queue.push(Pending::new(candidate, track));
            }
        }
    }

    /// NaN and infinity need no judge.
    fn report_non_finite(&mut self, channel: usize, input: &[f32]) {
        let (track, open) = (
            &mut self.tracks[channel],
            &mut self.channels[channel].non_finite,
        );
        let (now, flags): (_, Vec<_>) = (
            track.now(),
            input.iter().map(|sample| !sample.is_finite()).collect(),
        );
        let first = now - input.len();
        let mut report = |start, end| {
            let damage = Ongoing {
                start,
                kind: Kind::NonFinite,
                confidence: 1.0,
            };
            self.found.push(detection(channel, damage, end));
        };
        if let Some(start) = open.take_if(|_| !flags[0]) {
            report(start, Some(first));
        }
        for run in runs(&flags, true, first) {
            track.claim(run.clone(), Claim::Exact);
            if run.end < now {
                report(open.take().unwrap_or(run.start), Some(run.end));
            } else if open.is_none() {
                report(*open.insert(run.start), None);
            }
        }
    }

    fn decide(&mut self, channel: usize, index: usize) {
        if !self.accept(channel, index) {
            self.channels[channel].queue[index].reject(&self.tracks[channel]);
        }
    }

    /// Reports a candidate's damage, if it has any on what has arrived.
    fn accept(&mut self, channel: usize, index: usize) -> bool {
        #[cfg(feature = "training")]
        if self.judged.is_some() {
            let verdicts: Vec<_> = self
                .verdicts(channel, index)
                .map(|verdict| (channel, verdict))
                .collect();
            self.judged.get_or_insert_default().extend(verdicts);
            return false;
        }
        let Some(verdict) = self.believed(channel, index) else {
            return false;
        };
        // A candidate with more exact edges goes first, even if it is not due.
        let span = verdict.proposal.extent(self.now());
        for other in 0..self.channels[channel].queue.len() {
            let pending = &self.channels[channel].queue[other];
            let theirs = pending.span().extent(self.now());
            if other != index
                && matches!(pending.stage, Stage::Waiting | Stage::Doubted)
                && pending.span().source
                    < verdict
                        .proposal
                        .source
                        .min(self.channels[channel].queue[index].span().source)
                && theirs.start <= span.end
                && span.start <= theirs.end
            {
                self.accept(channel, other);
            }
        }
        if is_explained(&self.tracks[channel], &verdict.proposal) {
            return false;
        }
        self.channels[channel].queue[index].stage = self.report(channel, &verdict);
        true
    }

    fn is_learning(&self) -> bool {
        self.least_odds.is_infinite()
    }

    fn verdicts(&self, channel: usize, index: usize) -> impl Iterator<Item = Verdict> {
        let Channel {
            queue, neighbours, ..
        } = &self.channels[channel];
        let scene = Scene {
            tracks: &self.tracks,
            channel,
        };
        let proposals = queue[index].proposals(scene.track()).into_iter();
        // Nothing shows whether the last samples are wrong.
        let proposals =
            proposals.filter(move |proposal| proposal.end.unwrap_or(proposal.start) + 2 < self.end);
        let proposals = proposals.filter(move |proposal| {
            self.is_learning() || queue[index].passes_screen(proposal, scene.track())
        });
        proposals.map(move |proposal| queue[index].judge(proposal, scene, neighbours))
    }

    /// The first of a candidate's proposals that is likely enough, alone or as another channel's is.
    fn believed(&self, channel: usize, index: usize) -> Option<Verdict> {
        self.verdicts(channel, index).find_map(|mut verdict| {
            if (self.least_odds - SHARED_ODDS..self.least_odds).contains(&verdict.odds) {
                verdict.odds = verdict.odds.max(self.shared_odds(channel, index));
            }
            (verdict.odds >= self.least_odds).then_some(verdict)
        })
    }

    /// The best odds of the same gap in another channel.
    fn shared_odds(&self, channel: usize, index: usize) -> f32 {
        let own = self.channels[channel].queue[index].span();
        let (span, slack) = (own.extent(self.now()), SHARED_SLACK * self.block());
        let is_same = |theirs: &Proposal| {
            let Range { start, end } = theirs.extent(self.now());
            theirs.source == own.source
                && span.len() > slack
                && start.abs_diff(span.start).max(end.abs_diff(span.end)) <= slack
        };
        let others = self
            .channels
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != channel);
        let odds = others.filter_map(
            |(
                other,
                Channel {
                    queue, neighbours, ..
                },
            )| {
                let pending = queue.iter().find(|pending| is_same(pending.span()))?;
                let scene = Scene {
                    tracks: &self.tracks,
                    channel: other,
                };
                let proposal = pending.candidate.proposals(scene.track()).pop()?;
                Some(pending.judge(proposal, scene, neighbours).odds)
            },
        );
        odds.fold(f32::NEG_INFINITY, f32::max)
    }

    /// Reports a verdict's damage, and returns its candidate's stage.
    fn report(&mut self, channel: usize, verdict: &Verdict) -> Stage {
        let damage = verdict.damage(&self.tracks[channel], self.sight);
        // Time is lost in all channels at once, and one that kept its step would pass it on.
        for other in
            (0..self.tracks.len()).filter(|&other| damage.kind == Kind::Splice && other != channel)
        {
            if breaks_at(&self.tracks[other], verdict.proposal.start) {
                self.report_in(other, &damage, verdict);
            }
        }
        self.report_in(channel, &damage, verdict)
    }

    /// Reports and claims the wrong samples that no detection has yet.
    fn report_in(&mut self, channel: usize, damage: &Damage, verdict: &Verdict) -> Stage {
        let (track, confidence) = (&mut self.tracks[channel], verdict.confidence());
        let mut stage = Stage::Decided;
        for span in damage.spans.iter().cloned() {
            let claimed = track.claimed(span.clone());
            // A long span starts before what is held.
            let held = span.end - claimed.len();
            for mut free in runs(claimed, Claim::Free, held) {
                if free.start == held {
                    free.start = span.start;
                }
                let part = Ongoing {
                    start: free.start,
                    kind: damage.kind,
                    confidence,
                };
                let goes_on = verdict.proposal.end.is_none() && free.end == track.now();
                if goes_on {
                    stage = Stage::Believed(part);
                }
                self.found
                    .push(detection(channel, part, (!goes_on).then_some(free.end)));
            }
            track.claim(span, claim(damage.kind));
        }
        stage
    }

    /// The damage in the candidates that are waiting, on what has arrived.
    pub fn preview(&self) -> Vec<Detection> {
        let mut found = Vec::new();
        for (channel, Channel { queue, .. }) in self.channels.iter().enumerate() {
            let waiting =
                (0..queue.len()).filter(|&index| matches!(queue[index].stage, Stage::Waiting));
            let mut verdicts: Vec<_> = waiting
                .filter_map(|index| self.believed(channel, index))
                .collect();
            verdicts.sort_by_key(|verdict| verdict.proposal.source);
            let mut taken: Vec<Range<usize>> = Vec::new();
            for verdict in verdicts {
                let span = verdict.proposal.extent(self.now());
                if verdict.proposal.source > Source::Flat
                    && taken
                        .iter()
                        .any(|other| other.start <= span.end && span.start <= other.end)
                {
                    continue;
                }
                let damage = verdict.damage(&self.tracks[channel], self.sight);
                found.extend(damage.spans.into_iter().map(|span| {
                    let part = Ongoing {
                        start: span.start,
                        kind: damage.kind,
                        confidence: verdict.confidence(),
                    };
                    detection(channel, part, verdict.proposal.end.and(Some(span.end)))
                }));
                taken.push(span);
            }
        }
        found
    }

    /// Decides what has ended, and ends at `end` what was reported as going on.
    pub fn finish(&mut self, end: usize) {
        self.end = end;
        for channel in 0..self.channels.len() {
            for index in 0..self.channels[channel].queue.len() {
                let pending = &self.channels[channel].queue[index];
                if matches!(pending.stage, Stage::Waiting | Stage::Doubted)
                    && pending.span().end.is_some()
                {
                    self.decide(channel, index);
                }
            }
            let Channel {
                queue, non_finite, ..
            } = &self.channels[channel];
            let believed = queue.iter().filter_map(|pending| match pending.stage {
                Stage::Believed(damage) => Some(damage),
                _ => None,
            });
            let non_finite = non_finite.map(|start| Ongoing {
                start,
                kind: Kind::NonFinite,
                confidence: 1.0,
            });
            self.found.extend(
                believed
                    .chain(non_finite)
                    .map(|damage| detection(channel, damage, Some(end))),
            );
        }
    }
}

fn claim(kind: Kind) -> Claim {
    match kind {
        Kind::Mute | Kind::Blurred | Kind::Flanked => Claim::Rough,
        _ => Claim::Exact,
    }
}

fn detection(channel: usize, damage: Ongoing, end: Option<usize>) -> Detection {
    Detection {
        channel,
        start: damage.start as i64,
        end: end.map(|end| end as i64),
        kind: damage.kind,
        confidence: damage.confidence,
    }
}
