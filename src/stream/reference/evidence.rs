//! Finds dropouts by comparing levels: sound in the reference, and silence in the take.
//!
//! A second microphone also hears sources that the take does not. There the take still has its own
//! noise. So it must fall below that noise, or break off in the midst of a sound that both share.

use std::ops::Range;

use super::align::{FRAME, Sketch, tick_samples};
use super::aligned::Aligned;
use crate::dsp::quantile::quantile;
use crate::dsp::spans;
use crate::stream::Position;

/// The levels are related anew for each section of so many frames, from it and its neighbours.
const SECTION: usize = 1000;
/// Against the reference's peaks: what is loud, -12 dB, and what is still sound, -26 dB.
const LOUD: f32 = 0.25;
const SOUND: f32 = 0.05;
/// Against the level that the reference predicts: what is lost, -20 dB, and what is dipped, -3 dB.
const LOST: f32 = 0.1;
const DIPPED: f32 = 0.7;
/// The take's noise is the level that it stays below for this share of the reference's pauses.
const FLOOR_QUANTILE: f32 = 0.25;
/// Against that noise: what is below it, -10 dB.
const BELOW_FLOOR: f32 = 0.3;
/// Up to so many times that noise, the take may hold nothing else.
const NEAR_FLOOR: f32 = 2.5;
/// A reference is faithful if it predicts this share of all loud frames to within 6 dB. One that
/// hears both sides of a conversation does not.
const FAITHFUL: f32 = 0.8;
/// A soft edge lasts at most so many frames.
const LONGEST_EDGE: usize = 10;

/// The levels of one frame. The reference's frames lie between the take's, so it has two.
#[derive(Clone, Copy)]
pub struct Levels {
    pub own: f32,
    pub other: f32,
    pub least_other: f32,
}

/// What the levels show, in frames.
#[derive(Default)]
pub struct Verdict {
    /// Where the take falls below its own noise.
    pub dead: Vec<Range<usize>>,
    /// Where it breaks off and resumes within sound that both share.
    broken: Vec<Range<usize>>,
    /// How many frames of the reference are loud, and how many of those the take follows.
    loud: usize,
    followed: usize,
}

/// The dropouts within the `matched` ticks of the take, to the nearest frame.
pub fn dropouts(
    take: &Sketch,
    reference: &Sketch,
    aligned: &Aligned,
    matched: &Range<usize>,
) -> Vec<Range<Position>> {
    let frame_samples = FRAME as f64 * tick_samples(aligned.rate);
    let position = |frame: usize| Position((frame as f64 * frame_samples) as i64);
    let levels = |frame: usize| {
        let (_, line) = aligned
            .lines_in(position(frame)..position(frame + 1))
            .next()?;
        let place = line.follow((frame * FRAME) as f64) / FRAME as f64;
        let [first, second] = *reference
            .levels
            .get(usize::try_from(place.floor() as i64).ok()?..)?
            .first_chunk()?;
        Some((
            first + (second - first) * place.fract() as f32,
            first.min(second),
        ))
    };
    let frames = matched.start / FRAME..take.levels.len().min(matched.end / FRAME);
    let mut all = Verdict::default();
    for start in frames.clone().step_by(SECTION) {
        let around =
            start.saturating_sub(SECTION).max(frames.start)..frames.end.min(start + 2 * SECTION);
        let both = |frame| {
            let (other, least_other) = levels(frame).unwrap_or_default();
            Levels {
                own: take.levels[frame],
                other,
                least_other,
            }
        };
        let levels = Vec::from_iter(around.clone().map(both));
        let verdict = judge(&levels, &levels);
        for (gaps, all) in [
            (verdict.dead, &mut all.dead),
            (verdict.broken, &mut all.broken),
        ] {
            let gaps = gaps
                .iter()
                .map(|gap| around.start + gap.start..around.start + gap.end);
            all.extend(gaps.filter(|gap| gap.start < start + SECTION && gap.end > start));
        }
        all.loud += verdict.loud;
        all.followed += verdict.followed;
    }
    let mut found = all.dead;
    if all.followed as f32 >= FAITHFUL * all.loud as f32 {
        found.extend(all.broken);
    }
    spans::union(
        found
            .into_iter()
            .map(|gap| position(gap.start)..position(gap.end)),
    )
}

/// Judges `frames` by how the levels relate in the `usual` ones.
pub fn judge(frames: &[Levels], usual: &[Levels]) -> Verdict {
    let heard = || usual.iter().filter(|frame| frame.other > 0.0);
    let [quiet, peaks] =
        [0.1, 0.9].map(|share| quantile(heard().map(|frame| frame.other).collect(), share));
    let floor = quantile(
        heard()
            .filter(|frame| frame.other <= quiet)
            .map(|frame| frame.own)
            .collect(),
        FLOOR_QUANTILE,
    );
    let ratios: Vec<f32> = (heard()
        .filter(|frame| frame.other > LOUD * peaks && frame.own > BELOW_FLOOR * floor))
    .map(|frame| frame.own / frame.other)
    .collect();
    let gain = quantile(ratios.clone(), 0.5);
    let agreeing = ratios
        .iter()
        .filter(|&ratio| (0.5..2.0).contains(&(ratio / gain)));
    let mut verdict = Verdict {
        loud: ratios.len(),
        followed: agreeing.count(),
        ..Verdict::default()
    };

    let is_lost = |frame: &Levels| {
        frame.least_other > SOUND * peaks && frame.own < LOST * gain * frame.least_other
    };
    let is_dead = |frame: &Levels| frame.own < BELOW_FLOOR * floor;
    let is_dipped = |frame: &Levels| frame.own < DIPPED * gain * frame.other;

    for dip in spans::runs(
        frames
            .iter()
            .map(|frame| is_dead(frame) || is_dipped(frame)),
    ) {
        let lost = frames[dip.clone()].iter().filter(|frame| is_lost(frame));
        let levels = Vec::from_iter(lost.map(|frame| frame.own));
        if !levels.is_empty() && quantile(levels, 0.5) < BELOW_FLOOR * floor {
            let core = extent(&dip, |index| {
                is_lost(&frames[index]) || is_dead(&frames[index])
            });
            verdict.dead.extend(core.and_then(|core| {
                spans::overlap(
                    &dip,
                    &(core.start.saturating_sub(LONGEST_EDGE)..core.end + LONGEST_EDGE),
                )
            }));
        }
    }
    // Noise that was added after the damage hides it in the pauses.
    let may_be_lost = |frame: &Levels| {
        is_dipped(frame) || (frame.own < NEAR_FLOOR * floor && frame.other < SOUND * peaks)
    };
    for dip in spans::runs(frames.iter().map(may_be_lost)) {
        let Some(core) = extent(&dip, |index| is_lost(&frames[index])) else {
            continue;
        };
        let is_cut = |edge: Range<usize>| {
            let sounds = |frames: &[Levels]| frames.iter().all(|frame| frame.other > SOUND * peaks);
            edge.len() <= LONGEST_EDGE && frames.get(edge).is_some_and(sounds)
        };
        if dip.start > 0 && is_cut(dip.start - 1..core.start) && is_cut(core.end..dip.end + 1) {
            verdict.broken.push(dip);
        }
    }
    verdict
}

/// From the first to the last index of `span` for which this holds.
fn extent(span: &Range<usize>, holds: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    let mut indices = span.clone().filter(|&index| holds(index));
    let first = indices.next()?;
    Some(first..indices.next_back().unwrap_or(first) + 1)
}
