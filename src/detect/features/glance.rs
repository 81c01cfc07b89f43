//! What the blocks' levels alone tell of a span. It costs little, and clears most proposals.

use super::scene::Named;
use crate::detect::proposal::Proposal;
use crate::detect::statistics::{db, last, peak};
use crate::detect::track::{Level, ORDER, Track, average};

/// The blocks beside a span that are looked at: the nearest, a voice's period, and all.
const NEAR: usize = 4;
const PERIOD: usize = 12;
const SIDE: usize = 60;

pub fn glance(track: &Track, proposal: &Proposal) -> Named<24> {
    let (block, pattern) = (track.block, proposal.pattern);
    let span = proposal.extent(track.now());
    let before = track.levels_before(span.start - block / 2, SIDE);
    let after = track.levels_after(span.end + 2 * ORDER, SIDE);
    let first = |count: usize| &after[..count.min(after.len())];
    let inside = last(track.levels(span.clone()), SIDE);
    let (start, end) = (track.peak_near(span.start), track.peak_near(span.end));
    let usual = |levels| average(levels, |level| level.two_sided);
    let record = |levels: &[Level]| peak(levels.iter().map(|level| level.two_sided_peak));
    let ratio = |a, b, measure: fn(&Level) -> f32| db(average(a, measure), average(b, measure));
    let (rim, far_rim) = (last(before, PERIOD), first(PERIOD));
    [
        ("clue", f32::from(proposal.clue as u8)),
        ("block", block as f32),
        ("length", span.len() as f32 / block as f32),
        (
            "seen_after",
            proposal
                .end
                .map_or(f32::NAN, |end| (track.now() - end) as f32 / block as f32),
        ),
        ("start_break", db(start, usual(last(before, NEAR)))),
        ("start_record", db(start, record(rim))),
        ("start_long_record", db(start, record(before))),
        ("end_break", db(end, usual(first(NEAR)))),
        ("end_record", db(end, record(far_rim))),
        ("end_long_record", db(end, record(after))),
        ("end_over_start", db(end, start)),
        ("rise", ratio(far_rim, rim, |level| level.power)),
        ("slope_rise", ratio(far_rim, rim, |level| level.slope)),
        (
            "error_rise",
            ratio(first(NEAR), last(before, NEAR), |level| level.two_sided),
        ),
        (
            "approach",
            ratio(last(before, NEAR), before, |level| level.mid),
        ),
        ("departure", ratio(first(NEAR), after, |level| level.mid)),
        ("fall", ratio(inside, rim, |level| level.power)),
        ("mid_fall", ratio(inside, rim, |level| level.mid)),
        ("mid_return", ratio(far_rim, inside, |level| level.mid)),
        ("slope_fall", ratio(inside, rim, |level| level.slope)),
        ("beats", pattern.beats as f32),
        ("plays", span.len() as f32 / pattern.lag as f32),
        ("gain", pattern.gain),
        ("mismatch", db(pattern.mismatch, 1.0)),
    ]
}
