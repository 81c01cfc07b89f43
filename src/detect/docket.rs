//! Takes each channel's suspects from the scan to a verdict, in time, and reports each sample once.

use std::ops::Range;

use super::case::{Case, Ongoing, Stage, is_explained};
use super::features::{Neighbours, Scene};
use super::propose::{Proposal, Scan, Source};
use super::statistics::vectorised;
use super::track::Track;
use super::verdict::{Verdict, runs};
use super::{Detection, Kind};
use crate::dsp::SampleRate;

/// A gap that another channel shares needs so much less in log-odds.
const SHARED_ODDS: f32 = 4.0;
/// The blocks by which the edges of a shared gap may differ.
const SHARED_SLACK: usize = 3;

#[derive(Default)]
struct Channel {
    scan: Scan,
    cases: Vec<Case>,
    neighbours: Neighbours,
    /// Where the NaN or infinity that the last block ended in started.
    non_finite: Option<usize>,
}

pub struct Docket {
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

impl Docket {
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

    /// The samples until a suspect that has been raised can lead to a report.
    pub fn until_due(&self) -> usize {
        let cases = self.channels.iter().flat_map(|channel| &channel.cases);
        let dues = cases.map(|case| match case.stage {
            Stage::Believed(_) => 0,
            _ => case.due(self.sight, self.block()),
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
            for index in 0..self.channels[channel].cases.len() {
                if self.channels[channel].cases[index].due(self.sight, block) <= now {
                    self.decide(channel, index);
                }
            }
        }
        for (
            channel,
            Channel {
                cases, neighbours, ..
            },
        ) in self.channels.iter_mut().enumerate()
        {
            let scene = Scene {
                tracks: &self.tracks,
                channel,
            };
            cases.retain_mut(|case| case.age(scene, neighbours));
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
        let (track, Channel { scan, cases, .. }) =
            (&mut self.tracks[channel], &mut self.channels[channel]);
        let mut is_copying = false;
        for case in cases.iter_mut().filter(|case| case.span().end.is_none()) {
            let is_suspect = case.suspect.follow(track);
            let Proposal { source, end, .. } = *case.span();
            is_copying |= source == Source::Copy && end.is_none();
            if let Stage::Believed(damage) = case.stage {
                let end = end.map(|end| end.max(damage.start + 1));
                track.claim(track.now() - track.block..end.unwrap_or(track.now()));
                if end.is_some() {
                    self.found.push(detection(channel, damage, end));
                    case.stage = Stage::Decided;
                }
            }
            if !is_suspect {
                case.abandon();
            }
        }
        scan.set_following_copy(is_copying);
        for suspect in scan.raise(track) {
            let mut latest = cases.iter_mut().rev().take(8);
            let is_waiting = |case: &Case| matches!(case.stage, Stage::Waiting | Stage::Doubted);
            if !latest.any(|case| is_waiting(case) && case.suspect.absorb(&suspect)) {
                cases.push(Case::new(suspect, track));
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
            track.claim(run.clone());
            if run.end < now {
                report(open.take().unwrap_or(run.start), Some(run.end));
            } else if open.is_none() {
                report(*open.insert(run.start), None);
            }
        }
    }

    fn decide(&mut self, channel: usize, index: usize) {
        if !self.convict(channel, index) {
            self.channels[channel].cases[index].dismiss(&self.tracks[channel]);
        }
    }

    /// Reports a case's damage, if it has any on what has arrived.
    fn convict(&mut self, channel: usize, index: usize) -> bool {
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
        // A suspect with more exact edges goes first, even if it is not due.
        let span = self.extent(&verdict.proposal);
        for other in 0..self.channels[channel].cases.len() {
            let case = &self.channels[channel].cases[other];
            let theirs = self.extent(case.span());
            if other != index
                && matches!(case.stage, Stage::Waiting | Stage::Doubted)
                && case.span().source
                    < verdict
                        .proposal
                        .source
                        .min(self.channels[channel].cases[index].span().source)
                && theirs.start <= span.end
                && span.start <= theirs.end
            {
                self.convict(channel, other);
            }
        }
        if is_explained(&self.tracks[channel], &verdict.proposal) {
            return false;
        }
        self.channels[channel].cases[index].stage = self.report(channel, &verdict);
        true
    }

    fn is_learning(&self) -> bool {
        self.least_odds.is_infinite()
    }

    fn extent(&self, proposal: &Proposal) -> Range<usize> {
        proposal.start..proposal.end.unwrap_or(self.now())
    }

    fn verdicts(&self, channel: usize, index: usize) -> impl Iterator<Item = Verdict> {
        let Channel {
            cases, neighbours, ..
        } = &self.channels[channel];
        let scene = Scene {
            tracks: &self.tracks,
            channel,
        };
        let proposals = cases[index].proposals(scene.track()).into_iter();
        // Nothing shows whether the last samples are wrong.
        let proposals =
            proposals.filter(move |proposal| proposal.end.unwrap_or(proposal.start) + 2 < self.end);
        let proposals = proposals.filter(move |proposal| {
            self.is_learning() || cases[index].passes_screen(proposal, scene.track())
        });
        proposals.map(move |proposal| cases[index].judge(proposal, scene, neighbours))
    }

    /// The first of a case's proposals that is likely enough, alone or as another channel's is.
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
        let own = self.channels[channel].cases[index].span();
        let (span, slack) = (self.extent(own), SHARED_SLACK * self.block());
        let is_same = |theirs: &Proposal| {
            let Range { start, end } = self.extent(theirs);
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
                    cases, neighbours, ..
                },
            )| {
                let case = cases.iter().find(|case| is_same(case.span()))?;
                let scene = Scene {
                    tracks: &self.tracks,
                    channel: other,
                };
                let proposal = case.suspect.proposals(scene.track()).pop()?;
                Some(case.judge(proposal, scene, neighbours).odds)
            },
        );
        odds.fold(f32::NEG_INFINITY, f32::max)
    }

    /// Reports and claims the wrong samples that no detection has yet. Returns the case's stage.
    fn report(&mut self, channel: usize, verdict: &Verdict) -> Stage {
        let track = &mut self.tracks[channel];
        let (damage, confidence) = (verdict.damage(track), confidence(verdict));
        let mut stage = Stage::Decided;
        for span in damage.spans {
            let claimed = track.claimed(span.clone());
            // A long span starts before what is held.
            let held = span.end - claimed.len();
            for mut free in runs(claimed, false, held) {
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
            track.claim(span);
        }
        stage
    }

    /// The damage in the cases that are waiting, on what has arrived.
    pub fn preview(&self) -> Vec<Detection> {
        let mut found = Vec::new();
        for (channel, Channel { cases, .. }) in self.channels.iter().enumerate() {
            let waiting =
                (0..cases.len()).filter(|&index| matches!(cases[index].stage, Stage::Waiting));
            let mut verdicts: Vec<_> = waiting
                .filter_map(|index| self.believed(channel, index))
                .collect();
            verdicts.sort_by_key(|verdict| verdict.proposal.source);
            let mut taken: Vec<Range<usize>> = Vec::new();
            for verdict in verdicts {
                let span = self.extent(&verdict.proposal);
                if verdict.proposal.source > Source::Flat
                    && taken
                        .iter()
                        .any(|other| other.start <= span.end && span.start <= other.end)
                {
                    continue;
                }
                let damage = verdict.damage(&self.tracks[channel]);
                found.extend(damage.spans.into_iter().map(|span| {
                    let part = Ongoing {
                        start: span.start,
                        kind: damage.kind,
                        confidence: confidence(&verdict),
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
            for index in 0..self.channels[channel].cases.len() {
                let case = &self.channels[channel].cases[index];
                if matches!(case.stage, Stage::Waiting | Stage::Doubted)
                    && case.span().end.is_some()
                {
                    self.decide(channel, index);
                }
            }
            let Channel {
                cases, non_finite, ..
            } = &self.channels[channel];
            let believed = cases.iter().filter_map(|case| match case.stage {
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

fn confidence(verdict: &Verdict) -> f32 {
    1.0 / (1.0 + (-verdict.odds).exp())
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
