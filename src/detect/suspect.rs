//! A candidate under examination, and how evidence about it becomes a verdict.

use std::ops::Range;

use super::clip::Clip;
use super::{Candidate, Finding, Kind, Recording, Verdict};

/// How strong the evidence must be. Evidence is counted in points, which behave like log odds:
/// at 0, a dropout and clean audio are equally likely.
#[derive(Clone, Copy)]
pub struct Standard {
    least_points: f32,
    /// Whether an abrupt cut counts before the audio resumes.
    pub accepts_cuts: bool,
}

impl Standard {
    /// For a place that the user marked.
    pub const VOUCHED: Self = Self {
        least_points: -3.0,
        accepts_cuts: true,
    };

    /// From 3 points at sensitivity 0 to -3 at 1.
    pub fn at(sensitivity: f32) -> Self {
        Self {
            least_points: 3.0 - 6.0 * sensitivity,
            accepts_cuts: sensitivity >= 1.0,
        }
    }

    /// Whether `points` are enough.
    pub fn is_met(self, points: f32) -> bool {
        points >= self.least_points
    }
}

/// The points for damage that nothing else explains.
pub const CERTAIN: f32 = 10.0;

/// From 0 where `value` is at `from` to 1 where it is at `to`, and level beyond both.
pub fn grade(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// A candidate, with all that is needed to decide on it.
pub struct Suspect<'a> {
    pub recording: &'a dyn Recording,
    pub channel: usize,
    pub candidate: Candidate,
    pub standard: Standard,
}

impl Suspect<'_> {
    /// The audio around the candidate, and the index of its start there.
    pub fn clip(&self, before_ms: f32, after_ms: f32) -> (Clip, usize) {
        let samples = |ms| self.recording.rate().samples(ms) as i64;
        let start = self.candidate.start;
        let range = start - samples(before_ms)..start.saturating_add(samples(after_ms));
        let clip = Clip::read(self.recording, self.channel, range);
        let index = (start - clip.position(0)) as usize;
        (clip, index)
    }

    /// All channels but the suspect's.
    pub fn other_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.recording.channels()).filter(|&other| other != self.channel)
    }

    /// A dropout, if `points` meet the standard.
    pub fn dropout(
        &self,
        start: i64,
        end: Option<i64>,
        kind: Kind,
        points: f32,
    ) -> Option<Verdict> {
        let reach = self.recording.rate().samples(super::REACH_MS) as i64;
        let finding = Finding {
            start: start.max(self.candidate.start - reach),
            end,
            kind,
            confidence: 1.0 / (1.0 + (-points).exp()),
        };
        let is_empty = end.is_some_and(|end| end <= finding.start);
        (self.standard.is_met(points) && !is_empty).then_some(Verdict::Dropout(finding))
    }

    /// A dropout over `span` of `clip`, if `points` meet the standard.
    pub fn closed(
        &self,
        clip: &Clip,
        span: Range<usize>,
        kind: Kind,
        points: f32,
    ) -> Option<Verdict> {
        self.dropout(
            clip.position(span.start),
            Some(clip.position(span.end)),
            kind,
            points,
        )
    }
}
