//! Things that need a closer look at the audio: candidates, rough marks and unfinished dropouts.

use std::ops::Range;

use super::Planner;
use super::claims::{Claim, Claims, Source};
use crate::detect::{self, Candidate, Finding, Kind, Recording, Verdict};
use crate::dsp::{SampleRate, spans};
use crate::stream::session::Session;
use crate::stream::workers::survive;
use crate::stream::{Intent, Mark, Origin, Outcome};

/// A dropout with this much audio after it needs no second look.
const CERTAIN_AFTER_MS: f32 = 50.0;
/// How often an unfinished dropout is checked for its end, at most and at least.
const FOLLOW_MS: [f32; 2] = [1.0, 50.0];
/// The detector needs some good audio to see an end, so each check starts this far before the last.
const FOLLOW_OVERLAP_MS: f32 = 30.0;
/// So many good samples after an exact mark may happen to look like its damage.
const SILENT_BY_CHANCE: i64 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Lead {
    /// When it must be decided, so that its job can still be planned on time.
    pub due: i64,
    pub channel: usize,
    pub start: i64,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Candidate(Candidate),
    /// A rough mark, and the end of the audio that it is snapped in.
    Snap {
        source: Source,
        intent: Intent,
        sight: i64,
    },
    /// Damage that had not ended at the lead's start.
    Follow {
        source: Source,
        kind: Kind,
    },
}

/// The detector's view of the stream.
struct View<'a> {
    session: &'a Session,
    claims: &'a [Claims],
    extent: Range<i64>,
}

impl Recording for View<'_> {
    fn rate(&self) -> SampleRate {
        self.session.timing.rate
    }

    fn channels(&self) -> usize {
        self.session.channels()
    }

    fn extent(&self) -> Range<i64> {
        self.extent.clone()
    }

    fn read(&self, channel: usize, range: Range<i64>) -> Vec<f32> {
        self.session.input[channel].read(range)
    }

    fn gaps(&self, channel: usize, range: Range<i64>) -> Vec<Range<i64>> {
        let gaps = self.claims[channel].gaps(range);
        gaps.iter()
            .filter_map(|gap| spans::overlap(&gap.span(), &self.extent))
            .collect()
    }
}

impl Planner {
    pub(super) fn note_candidate(&mut self, channel: usize, candidate: Candidate) {
        let reach = self
            .timing
            .samples(detect::REACH_MS)
            .min(self.timing.horizon / 4);
        let due = candidate.start - reach + self.timing.horizon;
        self.add_lead(Lead {
            due,
            channel,
            start: candidate.start,
            subject: Subject::Candidate(candidate),
        });
    }

    pub(super) fn note_rough_mark(
        &mut self,
        channel: usize,
        source: Source,
        mark: Mark,
        slack: usize,
    ) {
        let reach = slack.min(self.timing.horizon as usize / 3) as i64;
        let sight = mark.gap.start.0.saturating_add(self.timing.horizon - reach);
        let subject = Subject::Snap {
            source,
            intent: mark.intent,
            sight,
        };
        self.add_lead(Lead {
            due: sight,
            channel,
            start: mark.gap.start.0,
            subject,
        });
    }

    /// Keeps the leads in an order that does not depend on when each was noted.
    fn add_lead(&mut self, lead: Lead) {
        let key = |lead: &Lead| (lead.due, lead.channel, lead.start);
        let index = self.leads.partition_point(|other| key(other) <= key(&lead));
        self.leads.insert(index, lead);
    }

    /// Decides a lead with the audio known now.
    pub(super) fn decide(&mut self, lead: Lead) {
        match lead.subject {
            Subject::Candidate(candidate) => {
                if let Verdict::Dropout(finding) = self.examine(lead.channel, candidate) {
                    self.confirm(lead.channel, candidate, finding);
                }
            }
            Subject::Snap {
                source,
                intent,
                sight,
            } => self.snap(lead.channel, source, intent, sight),
            Subject::Follow { source, kind } => self.follow(lead, source, kind),
        }
    }

    /// Looks at the leads ahead of their time, for a job that repairs up to `repairs_until`.
    /// Returns for each channel the spans that are in doubt, which the job must not trust.
    pub(super) fn preview_leads(&mut self, repairs_until: i64) -> Vec<Vec<Range<i64>>> {
        let mut doubtful = vec![Vec::new(); self.claims.len()];
        let certain_before = self.now - self.timing.samples(CERTAIN_AFTER_MS);
        for lead in std::mem::take(&mut self.leads) {
            match lead.subject {
                Subject::Candidate(candidate) => match self.examine(lead.channel, candidate) {
                    Verdict::Dropout(finding)
                        if finding.end.is_some_and(|end| end <= certain_before) =>
                    {
                        self.confirm(lead.channel, candidate, finding);
                        continue;
                    }
                    Verdict::Dropout(Finding { start, end, .. }) => {
                        doubtful[lead.channel].push(start..end.unwrap_or(i64::MAX));
                    }
                    Verdict::Unconfirmed { start } => doubtful[lead.channel].push(start..i64::MAX),
                    Verdict::Clean => {}
                },
                Subject::Snap { .. } if lead.start >= repairs_until.min(self.now) => {}
                Subject::Snap { .. } | Subject::Follow { .. } => {
                    self.decide(lead);
                    continue;
                }
            }
            self.add_lead(lead);
        }
        doubtful
    }

    /// Lets the detector see the audio around `start`, up to `sight`. Gives `None` if it panics,
    /// or if the workers are so late that the audio is gone.
    fn look<T>(&self, start: i64, sight: i64, look: impl FnOnce(&View<'_>) -> T) -> Option<T> {
        let first = (start - self.timing.samples(detect::PAST_MS)).max(self.origin);
        let extent = first..sight.min(self.now);
        if !extent.contains(&start) || !self.session.still_holds(first) {
            return None;
        }
        survive(|| {
            look(&View {
                session: &self.session,
                claims: &self.claims,
                extent,
            })
        })
    }

    fn examine(&self, channel: usize, candidate: Candidate) -> Verdict {
        let covering = self.claims[channel].gaps(candidate.start..candidate.start + 1);
        let marked_until = match covering.first() {
            Some(gap) if gap.origin != Origin::Marked || gap.end >= self.now => {
                return Verdict::Clean;
            }
            gap => gap.map(|gap| gap.end + SILENT_BY_CHANCE),
        };
        let examine =
            |view: &View<'_>| detect::examine(view, channel, candidate, self.settings.sensitivity);
        // Damage that starts under a mark is news only if it outlasts the mark.
        let is_marked = |verdict: &Verdict| match (verdict, marked_until) {
            (Verdict::Dropout(finding), Some(until)) => finding.end.is_some_and(|end| end <= until),
            _ => false,
        };
        self.look(candidate.start, self.now, examine)
            .filter(|verdict| !is_marked(verdict))
            .unwrap_or(Verdict::Clean)
    }

    /// Accepts a finding. A dip in one channel is evidence for the others, so they get another look.
    fn confirm(&mut self, channel: usize, candidate: Candidate, finding: Finding) {
        self.accept(channel, finding);
        if let kind @ (Kind::Mute | Kind::Blurred) = finding.kind {
            for other in (0..self.claims.len()).filter(|&other| other != channel) {
                if let Verdict::Dropout(finding) =
                    self.examine(other, Candidate { kind, ..candidate })
                {
                    self.accept(other, finding);
                }
            }
        }
    }

    fn accept(&mut self, channel: usize, finding: Finding) {
        let Finding {
            start,
            end,
            kind,
            confidence,
        } = finding;
        let seen = start..end.unwrap_or(self.now);
        let ignored = |zone: &Mark| {
            zone.gap
                .channels
                .among(self.claims.len())
                .contains(&channel)
                && spans::overlap(&(zone.gap.start.0..zone.gap.end.0), &seen).is_some()
        };
        if self.ignored.iter().any(|(_, zone)| ignored(zone)) {
            return self.report(super::repair(
                channel,
                seen,
                Origin::Detected { kind, confidence },
                Outcome::Ignored,
            ));
        }
        self.findings += 1;
        let source = Source::Finding(self.findings);
        self.claims[channel].add(Claim {
            source,
            start,
            end: end.unwrap_or(i64::MAX),
            floor: self.origin,
            origin: Origin::Detected { kind, confidence },
        });
        if end.is_none() {
            self.follow_later(channel, start, source, kind);
        }
    }

    fn follow_later(&mut self, channel: usize, start: i64, source: Source, kind: Kind) {
        let [soonest, latest] = FOLLOW_MS.map(|ms| self.timing.samples(ms));
        let due = self.now + (self.timing.horizon / 2).clamp(soonest, latest);
        let start = start.max(self.now - self.timing.samples(FOLLOW_OVERLAP_MS));
        self.add_lead(Lead {
            due,
            channel,
            start,
            subject: Subject::Follow { source, kind },
        });
    }

    fn follow(&mut self, lead: Lead, source: Source, kind: Kind) {
        let find_end = |view: &View<'_>| detect::find_end(view, lead.channel, kind, lead.start);
        match self
            .look(lead.start, self.now, find_end)
            .unwrap_or(Some(lead.start))
        {
            Some(end) => self.claims[lead.channel].end(|other| other == source, end),
            None => self.follow_later(lead.channel, lead.start, source, kind),
        }
    }

    /// The detector does not find a blurred gap twice, so a late mark takes the earlier finding.
    fn detected_near(&self, channel: usize, position: i64, slack: usize) -> Option<Claim> {
        let near = self.claims[channel].gaps(position - slack as i64..position + slack as i64);
        let mut near = near.into_iter();
        near.find(|gap| gap.origin != Origin::Marked && gap.end <= self.now)
    }

    fn snap(&mut self, channel: usize, source: Source, intent: Intent, sight: i64) {
        // Taken out meanwhile, so that the detector sees the audio under the mark.
        let Some(mut claim) = self.claims[channel].take(source) else {
            return;
        };
        let damage = |end: i64, slack: usize| {
            let mark = claim.start..end.min(sight).min(self.now).max(claim.start);
            self.look(claim.start, sight, |view| {
                detect::snap(view, channel, mark, slack)
            })
            .flatten()
        };
        match intent {
            Intent::Rough { slack } => {
                if let Some(finding) = damage(claim.end, slack) {
                    let nearest = |drawn: i64, found: Option<i64>| {
                        found
                            .filter(|found| found.abs_diff(drawn) <= slack as u64)
                            .unwrap_or(drawn)
                    };
                    let end = if claim.end <= sight.min(self.now) {
                        nearest(claim.end, finding.end)
                    } else {
                        claim.end
                    };
                    let start = nearest(claim.start, Some(finding.start));
                    if start < end {
                        (claim.start, claim.end) = (start, end);
                    }
                }
            }
            Intent::Point { slack } => {
                if let Some(finding) = damage(claim.start, slack) {
                    (claim.start, claim.end) = (finding.start, finding.end.unwrap_or(i64::MAX));
                    if finding.end.is_none() {
                        self.follow_later(channel, finding.start, source, finding.kind);
                    }
                } else if let Some(gap) = self.detected_near(channel, claim.start, slack) {
                    (claim.start, claim.end) = (gap.start, gap.end);
                }
            }
            Intent::Exact | Intent::Ignore => {}
        }
        if claim.start < claim.end {
            self.claims[channel].add(claim);
        } else {
            self.report(super::repair(
                channel,
                claim.start..claim.start,
                Origin::Marked,
                Outcome::NothingFound,
            ));
        }
    }
}
