//! Turns damage into detections, so that each sample is reported once.

use super::damage::{Damage, runs};
use super::detection::{Detection, Kind};
use super::proposal::{Clue, Proposal};
use super::track::{Claim, Track};
use super::verdict::Verdict;

/// The most blocks that are reported before their end has been judged: of a soft gap, which may be
/// quiet programme, and of silence in all channels, which may be the end of the recording.
const LONGEST_FAINT: usize = 500;
const LONGEST_SILENCE: usize = 2000;

/// The start of a detection.
#[derive(Clone, Copy)]
pub struct Onset {
    pub channel: usize,
    pub start: usize,
    pub kind: Kind,
    pub confidence: f32,
}

impl Onset {
    pub fn until(self, end: Option<usize>) -> Detection {
        Detection {
            channel: self.channel,
            start: self.start as i64,
            end: end.map(|end| end as i64),
            kind: self.kind,
            confidence: self.confidence,
        }
    }

    fn claim(self) -> Claim {
        match self.kind {
            Kind::Mute | Kind::Blurred | Kind::Flanked => Claim::Rough,
            _ => Claim::Exact,
        }
    }
}

#[derive(Default)]
pub struct Reports {
    pub found: Vec<Detection>,
    /// The runs of NaN or infinity that the last block ended in.
    non_finite: Vec<Onset>,
}

impl Reports {
    /// Reports and claims the wrong samples that no detection has yet. Returns the part that goes on.
    pub fn add(
        &mut self,
        channel: usize,
        track: &mut Track,
        damage: &Damage,
        verdict: &Verdict,
    ) -> Option<Onset> {
        let (kind, confidence) = (damage.kind, verdict.confidence());
        let mut open = None;
        for span in &damage.spans {
            let onset = Onset {
                channel,
                start: span.start,
                kind,
                confidence,
            };
            let claimed = track.claimed(span.clone());
            // A long span starts before what is held.
            let held = span.end - claimed.len();
            for free in runs(claimed, Claim::Free, held) {
                let part = if free.start == held {
                    onset
                } else {
                    Onset {
                        start: free.start,
                        ..onset
                    }
                };
                let goes_on = verdict.proposal.end.is_none() && free.end == track.now();
                open = goes_on.then_some(part);
                self.found.push(part.until((!goes_on).then_some(free.end)));
            }
            track.claim(span.clone(), onset.claim());
        }
        open
    }

    /// Carries a detection that was open through the newest block. Returns whether it still is.
    pub fn extend(
        &mut self,
        track: &mut Track,
        onset: Onset,
        span: &Proposal,
        is_all_silent: bool,
    ) -> bool {
        let longest = match span.clue {
            Clue::Faint | Clue::Dip => LONGEST_FAINT,
            _ if is_all_silent => LONGEST_SILENCE,
            _ => usize::MAX,
        };
        let is_overdue = (track.now() - onset.start) / track.block >= longest;
        let end = span
            .end
            .or(is_overdue.then_some(track.now()))
            .map(|end| end.max(onset.start + 1));
        track.claim(
            track.now() - track.block..end.unwrap_or(track.now()),
            onset.claim(),
        );
        self.found.extend(end.map(|end| onset.until(Some(end))));
        end.is_none()
    }

    /// NaN and infinity in the newest block, `input`, need no judge.
    #[inline(always)]
    pub fn add_non_finite(&mut self, channel: usize, track: &mut Track, input: &[f32]) {
        let open = self
            .non_finite
            .iter()
            .position(|onset| onset.channel == channel);
        if open.is_none()
            && input
                .iter()
                .fold(true, |all, sample| all & sample.is_finite())
        {
            return;
        }
        let mut open = open.map(|index| self.non_finite.remove(index));
        let flags: Vec<_> = input.iter().map(|sample| !sample.is_finite()).collect();
        let first = track.now() - input.len();
        self.found.extend(
            open.take_if(|_| !flags[0])
                .map(|onset| onset.until(Some(first))),
        );
        for run in runs(&flags, true, first) {
            let (earlier, goes_on) = (open.take(), run.end == track.now());
            let onset = earlier.unwrap_or(Onset {
                channel,
                start: run.start,
                kind: Kind::NonFinite,
                confidence: 1.0,
            });
            if !goes_on || earlier.is_none() {
                self.found.push(onset.until((!goes_on).then_some(run.end)));
            }
            self.non_finite.extend(goes_on.then_some(onset));
            track.claim(run, Claim::Exact);
        }
    }

    /// Ends at `end` all that is `open`.
    pub fn finish(&mut self, open: impl Iterator<Item = Onset>, end: usize) {
        let open = open.chain(self.non_finite.drain(..));
        self.found.extend(open.map(|onset| onset.until(Some(end))));
    }
}
