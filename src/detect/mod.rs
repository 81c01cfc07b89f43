//! Finds dropouts: a cheap scan raises candidates, and a closer look confirms or rejects each.

mod finding;

use std::ops::Range;

pub use finding::{Finding, Kind, Recording, Verdict};

use crate::dsp::SampleRate;

/// How much audio before a candidate an examination may read, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// How far before its candidate a finding may start, in milliseconds.
pub const REACH_MS: f32 = 15.0;

/// A place that may be damaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Roughly where the damage starts.
    pub start: i64,
    /// The position after the last sample that the scan needed in order to raise it.
    pub raised_at: i64,
    /// What it looks like so far.
    pub kind: Kind,
}

/// Watches one channel. It never allocates after [`Scanner::new`], and what it raises does not
/// depend on how the samples are cut into blocks.
pub struct Scanner {
    position: i64,
    zeros: i64,
    heard: bool,
}

/// Shorter runs of zeros occur by chance.
const SHORTEST_RUN: i64 = 8;

impl Scanner {
    /// A scanner at position 0.
    pub fn new(_rate: SampleRate) -> Self {
        Self {
            position: 0,
            zeros: 0,
            heard: false,
        }
    }

    /// Forgets all audio. The next sample is at `position`.
    pub fn restart(&mut self, position: i64) {
        *self = Self {
            position,
            zeros: 0,
            heard: false,
        };
    }

    /// Takes the next samples.
    pub fn scan(&mut self, samples: &[f32], mut raise: impl FnMut(Candidate)) {
        for &sample in samples {
            self.position += 1;
            if sample != 0.0 {
                (self.zeros, self.heard) = (0, sample.abs() > 1e-4);
                continue;
            }
            self.zeros += 1;
            if self.zeros == SHORTEST_RUN && self.heard {
                raise(Candidate {
                    start: self.position - SHORTEST_RUN,
                    raised_at: self.position,
                    kind: Kind::Zeros,
                });
            }
        }
    }
}

/// Decides on a candidate. `sensitivity` runs from 0 to 1; at 1, an abrupt cut is a dropout
/// before anything confirms it.
pub fn examine(
    recording: &dyn Recording,
    channel: usize,
    candidate: Candidate,
    sensitivity: f32,
) -> Verdict {
    let (start, extent) = (candidate.start, recording.extent());
    let side = recording.rate().samples(5.0) as i64;
    let audible = |range: Range<i64>| {
        let samples = recording.read(
            channel,
            range.start.max(extent.start)..range.end.min(extent.end),
        );
        samples.iter().map(|x| x * x).sum::<f32>() > 1e-6 * samples.len() as f32
    };
    let end = find_end(recording, channel, Kind::Zeros, start);
    let dropout = Verdict::Dropout(Finding {
        start,
        end,
        kind: Kind::Zeros,
        confidence: 0.9,
    });
    match end {
        _ if !audible(start - side..start) => Verdict::Clean,
        Some(end) if audible(end..end + side) => dropout,
        Some(_) => Verdict::Clean,
        None if sensitivity >= 1.0 => dropout,
        None => Verdict::Unconfirmed { start },
    }
}

/// Looks for the end of damage of one kind that was still going on at `since`.
pub fn find_end(recording: &dyn Recording, channel: usize, _kind: Kind, since: i64) -> Option<i64> {
    let samples = recording.read(channel, since..recording.extent().end);
    samples
        .iter()
        .position(|&x| x != 0.0)
        .map(|at| since + at as i64)
}

/// The damage that a rough mark means: what it overlaps, or else the nearest within `slack` samples.
/// The mark may be empty.
pub fn snap(
    recording: &dyn Recording,
    channel: usize,
    mark: Range<i64>,
    slack: usize,
) -> Option<Finding> {
    let extent = recording.extent();
    let mut scanner = Scanner::new(recording.rate());
    scanner.restart(extent.start);
    let mut findings = Vec::new();
    scanner.scan(&recording.read(channel, extent.clone()), |candidate| {
        if let Verdict::Dropout(finding) = examine(recording, channel, candidate, 1.0) {
            findings.push(finding);
        }
    });
    let distance = |f: &Finding| (f.start - mark.end).max(mark.start - f.end.unwrap_or(extent.end));
    findings
        .into_iter()
        .filter(|f| distance(f) <= slack as i64)
        .min_by_key(distance)
}
