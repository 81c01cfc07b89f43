//! Finds where a recording lost time or gained it, and how much.

mod joint;
mod pool;

use std::ops::Range;

use rayon::prelude::*;

use super::recording::Checked;
use super::{Error, Format, Gap, Position, Recording};
use joint::Joint;

/// A stretch of a recording that should have another length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retiming {
    /// The samples that are not to be trusted, in all channels.
    pub span: Range<Position>,
    /// How many samples belong there. They are to be rebuilt; with none, the span is simply cut.
    pub samples: i64,
}

/// The splices among `gaps` whose missing length is certain, and the silences and repeats that were
/// inserted, in order. The gaps may be doubtful ones: audio that carries on as it is stays.
pub fn retimings(
    audio: &dyn Recording,
    format: Format,
    gaps: &[Gap],
) -> Result<Vec<Retiming>, Error> {
    let audio = &Checked {
        recording: audio,
        format,
    };
    let joints = Joint::gather(gaps, format);
    let likely: Vec<_> = joints.iter().filter(|joint| joint.is_likely).collect();
    let evidence = joints.par_iter().map(|joint| {
        let (before, after) =
            likely.split_at(likely.partition_point(|other| other.span.start < joint.span.start));
        let earlier = before.last().map_or(Position(0), |other| other.span.end);
        let later = after
            .iter()
            .map(|other| other.span.start)
            .find(|&start| start > joint.span.start);
        joint.evidence(audio, format.rate(), earlier..later.unwrap_or(audio.end()))
    });
    let evidence: Vec<_> = evidence.collect::<Result<_, _>>()?;
    let changes = pool::decide(&evidence);
    let retiming = |(joint, change): (Joint, Option<i64>)| {
        let samples = joint.span.end - joint.span.start + change?;
        Some(match joint.is_exact {
            // What stays of an exact gap are good samples that happened to look like it.
            true => Retiming {
                span: joint.span.start..joint.span.end - samples,
                samples: 0,
            },
            false => Retiming {
                span: joint.span,
                samples,
            },
        })
    };
    Ok(joints
        .into_iter()
        .zip(changes)
        .filter_map(retiming)
        .collect())
}
