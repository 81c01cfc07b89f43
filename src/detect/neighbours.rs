//! What the other channels say about a silence in one.

use std::ops::Range;

use super::clip::{Clip, db, power, repeat_share};
use super::spectrum::{FRAME_MS, Spectra};
use super::suspect::{Suspect, grade};

/// Whether another channel is known to be damaged over about the same span.
pub fn share(suspect: &Suspect, span: &Range<i64>) -> bool {
    const SLACK_MS: f32 = 5.0;
    let slack = suspect.recording.rate().samples(SLACK_MS) as u64;
    let mut gaps = suspect
        .other_channels()
        .flat_map(|other| suspect.recording.gaps(other, span.clone()));
    gaps.any(|gap| {
        gap.start
            .abs_diff(span.start)
            .max(gap.end.abs_diff(span.end))
            <= slack
    })
}

/// From 0 to 1: how surely another channel carried the same sound up to `gap` and plays on
/// through it. A part that is panned to one side and stops has no such twin.
pub fn carry_on(suspect: &Suspect, clip: &Clip, gap: &Range<usize>) -> f32 {
    let frame = clip.rate.samples(FRAME_MS);
    if gap.start < 2 * frame {
        return 0.0;
    }
    let mut spectra = Spectra::new(clip.rate, frame);
    let start = clip.position(gap.start);
    let seen = gap.len().min(frame);
    let own = clip.before(gap.start, 2 * frame);
    let evidence = |channel| {
        let other = Clip::read(
            suspect.recording,
            channel,
            start - 2 * frame as i64..start + seen as i64,
        );
        let (before, during) = other.samples.split_at(2 * frame);
        let change = db(power(during), power(&before[before.len() - seen..]));
        if change < -15.0 || db(power(during), power(before)) < -20.0 || repeat_share(during) > 0.7
        {
            return 0.0;
        }
        let distances = own
            .chunks(frame)
            .zip(before.chunks(frame))
            .map(|(a, b)| spectra.distance(a, b));
        let distance = distances.sum::<f32>() / 2.0;
        grade(distance, 0.16, 0.08)
    };
    suspect.other_channels().map(evidence).fold(0.0, f32::max)
}
