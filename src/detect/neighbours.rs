//! What the other channels say about a silence in one.

use std::ops::Range;

use super::clip::{Clip, db, power, repeat_share};
use super::spectrum::{FRAME_MS, Spectra};
use super::suspect::{Suspect, grade};

/// Whether another channel is known to be damaged over about the same span.
pub fn share(suspect: &Suspect, span: &Range<i64>) -> bool {
    const SLACK_MS: f32 = 5.0;
    let slack = suspect.recording.rate().samples(SLACK_MS) as u64;
    let is_near = |a: i64, b: i64| a.abs_diff(b) <= slack;
    let gaps = |channel| suspect.recording.gaps(channel, span.clone());
    let mut others = suspect.other_channels().flat_map(gaps);
    others.any(|gap| is_near(gap.start, span.start) && is_near(gap.end, span.end))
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
        let range = start - own.len() as i64..start + seen as i64;
        let other = Clip::read(suspect.recording, channel, range);
        let (before, during) = other.samples.split_at(2 * frame);
        let falls = |from: &[f32], by_db: f32| db(power(from), power(during)) > by_db;
        let just_before = &before[before.len() - seen..];
        if falls(just_before, 15.0) || falls(before, 20.0) || repeat_share(during) > 0.7 {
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
