//! Finds the damage that a rough mark means.

use std::ops::Range;

use super::detection::Detection;
use super::detector::Detector;
use crate::dsp::SampleRate;

/// At full sensitivity, up to so much good audio beside a gap may pass for part of it. So the edges
/// are those of a stricter search, where that finds the same gap.
const FRINGE_MS: f32 = 2.0;
const SURE_SENSITIVITY: f32 = 0.5;

/// Damage ends no further than this from the clue that led to it.
const REACH_MS: f32 = 45.0;

/// All the damage that `mark` overlaps in one channel of a clip, or else the nearest within `slack`
/// samples. The mark may be empty. The user vouches for damage here, so less evidence will do.
pub fn snap(
    channels: &[&[f32]],
    rate: SampleRate,
    channel: usize,
    mark: Range<usize>,
    slack: usize,
) -> Option<Detection> {
    let search = |sensitivity, span: Range<usize>, slack: usize| {
        let mut detector = Detector::new(rate, 1, None);
        detector.set_sensitivity(sensitivity);
        let reach = slack + rate.samples(REACH_MS);
        let focus = span.start.saturating_sub(reach)..span.end + reach;
        let mut found = detector.search_near(channels[channel], focus);
        found.retain(|detection| detection.end.is_some());
        found.sort_by_key(|detection| detection.start);
        found
    };
    let found = search(1.0, mark.clone(), slack);
    let distance = |detection: &Detection| {
        let behind = detection.end.map_or(0, |end| mark.start as i64 - end);
        behind.max(detection.start - mark.end as i64)
    };
    let overlapped = found
        .iter()
        .copied()
        .filter(|detection| distance(detection) < 0);
    let whole = overlapped.reduce(|first, next| Detection {
        end: next.end.max(first.end),
        ..first
    });
    let nearest = found.iter().copied().min_by_key(distance);
    let meant = whole.or(nearest.filter(|detection| distance(detection) <= slack as i64))?;
    let fringe = rate.samples(FRINGE_MS) as u64;
    let is_core = |sure: &Detection| {
        let ends = sure.end.zip(meant.end);
        sure.start.abs_diff(meant.start) <= fringe
            && ends.is_some_and(|(a, b)| a.abs_diff(b) <= fringe)
    };
    let core = search(
        SURE_SENSITIVITY,
        meant.start as usize..meant.end? as usize,
        0,
    )
    .into_iter()
    .find(is_core);
    Some(Detection {
        channel,
        ..core.unwrap_or(meant)
    })
}
