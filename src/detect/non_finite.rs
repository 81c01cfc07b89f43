//! NaN and infinity, which are always damage.

use super::suspect::Suspect;
use super::{Finding, Kind, Verdict, find_end};

/// How many samples at the start are not finite.
pub fn length(samples: &[f32]) -> usize {
    samples
        .iter()
        .take_while(|sample| !sample.is_finite())
        .count()
}

/// The run that starts at the candidate.
pub fn examine(suspect: &Suspect) -> Verdict {
    let (start, kind) = (suspect.candidate.start, Kind::NonFinite);
    match find_end(suspect.recording, suspect.channel, kind, start) {
        Some(end) if end == start => Verdict::Clean,
        end => Verdict::Dropout(Finding {
            start,
            end,
            kind,
            confidence: 1.0,
        }),
    }
}
