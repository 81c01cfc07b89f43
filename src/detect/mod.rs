//! Finds dropouts: a cheap scan raises candidates, and a closer look confirms or rejects each.
//!
//! A [`Scanner`] watches each channel as it streams. [`examine`] decides on a [`Candidate`] from
//! the audio around it and nothing else, so results do not depend on block size or timing.

mod adapter;
mod blurred;
mod burst;
mod chance;
mod clip;
mod envelope;
mod finding;
mod flank;
mod flat;
mod habit;
mod hold;
mod inserted;
mod mute;
mod neighbours;
mod non_finite;
mod predictor;
mod replay;
mod rest;
mod scan;
mod spectrum;
mod suspect;

use std::ops::Range;

pub use adapter::{Detection, Detector, snap};
pub use finding::{Finding, Kind, Recording, Verdict};
pub use scan::{Candidate, Scanner};
use suspect::{Standard, Suspect};

/// How much audio before a candidate an examination may read, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// How far before its candidate a finding may start, in milliseconds.
pub const REACH_MS: f32 = 15.0;

/// One step of 16-bit audio.
const LSB: f32 = 1.0 / 32768.0;

/// Decides on a candidate. `sensitivity` runs from 0 to 1; at 1, an abrupt cut is a dropout
/// before anything confirms it.
pub fn examine(
    recording: &dyn Recording,
    channel: usize,
    candidate: Candidate,
    sensitivity: f32,
) -> Verdict {
    judge(&Suspect {
        recording,
        channel,
        candidate,
        standard: Standard::at(sensitivity),
    })
}

fn judge(suspect: &Suspect) -> Verdict {
    if !suspect
        .recording
        .extent()
        .contains(&suspect.candidate.start)
    {
        return Verdict::Clean;
    }
    let verdict = match suspect.candidate.kind {
        Kind::NonFinite => Some(non_finite::examine(suspect)),
        Kind::Replay => replay::examine(suspect),
        Kind::Burst => burst::examine(suspect),
        Kind::Mute | Kind::Blurred => blurred::examine(suspect),
        _ => flat::examine(suspect),
    };
    verdict.unwrap_or(Verdict::Clean)
}

/// Looks for the end of damage of one kind that was still going on at `since`.
pub fn find_end(recording: &dyn Recording, channel: usize, kind: Kind, since: i64) -> Option<i64> {
    let extent = recording.extent();
    let since = since.clamp(extent.start, extent.end);
    let samples = recording.read(channel, since..extent.end);
    let length = match kind {
        Kind::NonFinite => non_finite::length(&samples),
        _ => flat::length(&samples, kind),
    };
    (length < samples.len()).then_some(since + length as i64)
}

/// The damage that a rough mark means: all that it overlaps, or else the nearest within `slack`
/// samples. The mark may be empty. The user vouches for damage here, so less evidence will do.
pub fn snap_in(
    recording: &dyn Recording,
    channel: usize,
    mark: Range<i64>,
    slack: usize,
) -> Option<Finding> {
    let extent = recording.extent();
    let mut scanner = Scanner::new(recording.rate());
    scanner.restart(extent.start);
    let mut findings: Vec<Finding> = Vec::new();
    let end_of = |finding: &Finding| finding.end.unwrap_or(extent.end);
    scanner.scan(&recording.read(channel, extent.clone()), |candidate| {
        let explained = |finding| candidate.start < end_of(finding);
        let suspect = Suspect {
            recording,
            channel,
            candidate,
            standard: Standard::VOUCHED,
        };
        if !findings.last().is_some_and(explained)
            && let Verdict::Dropout(finding) = judge(&suspect)
        {
            findings.push(finding);
        }
    });
    let distance = |finding: &Finding| {
        let ahead = finding.start.saturating_sub(mark.end);
        ahead.max(mark.start.saturating_sub(end_of(finding)))
    };
    let overlapped = findings
        .iter()
        .copied()
        .filter(|finding| distance(finding) < 0);
    let whole = overlapped.reduce(|first, next| Finding {
        end: next.end,
        ..first
    });
    let nearest = findings.iter().copied().min_by_key(distance);
    whole.or(nearest.filter(|finding| distance(finding).unsigned_abs() <= slack as u64))
}
