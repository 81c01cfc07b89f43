//! What a span holds.

use super::edge::Edge;
use super::scene::Named;
use crate::detect::proposal::Proposal;
use crate::detect::statistics::{changes, db, last, mean, peak, power, square, squares};
use crate::detect::track::{Level, Track, average};

/// Of a longer span, only so many of the last blocks are looked at.
const LONGEST: usize = 400;
/// The same, where each sample is looked at.
const CLOSELY: usize = 10;

/// `level` is the programme's power.
pub fn describe(
    track: &Track,
    proposal: &Proposal,
    start: &Edge,
    end: Option<&Edge>,
    level: f32,
) -> Named<18> {
    let (block, pattern) = (track.block, proposal.pattern);
    let span = proposal.extent(track.now());
    let levels = last(track.levels(span.clone()), LONGEST);
    // Coding and filters blur the outer blocks.
    let core = &levels[levels.len() / 4..levels.len() - levels.len() / 4];
    let samples = last(track.samples(span.clone()), CLOSELY * block);
    let rims = |measure: fn(&Level) -> f32| {
        let (first, second) = (
            measure(&start.rim),
            end.map_or(f32::NAN, |end| measure(&end.rim)),
        );
        (first.min(second), first.max(second))
    };
    let depth = |levels, measure: fn(&Level) -> f32| db(average(levels, measure), rims(measure).0);
    let loudest = |measure: fn(&Level) -> f32| peak(levels.iter().map(measure));
    let blocks = |count: usize| count as f32 / block as f32;
    let of_copy = |value: f32| if pattern.lag > 0 { value } else { f32::NAN };
    // How unlike its source the audio beside a copy is.
    let mismatch = |from: usize| {
        let samples = track.samples(from..from + 2 * block);
        let sources = track.samples(from - pattern.lag..from - pattern.lag + 2 * block);
        let rest = samples
            .iter()
            .zip(sources)
            .map(|(sample, source)| square(sample - pattern.gain * source));
        of_copy(db(mean(rest), power(samples)))
    };
    let is_recent = track.now() - span.start < 2 * LONGEST * block;
    [
        ("samples", span.len().min(block) as f32),
        ("level", db(power(samples), level)),
        ("depth", depth(levels, |level| level.power)),
        ("mid_depth", depth(levels, |level| level.mid)),
        ("core_depth", depth(core, |level| level.power)),
        ("core_mid_depth", depth(core, |level| level.mid)),
        ("core_slope_depth", depth(core, |level| level.slope)),
        (
            "loudest_mid",
            db(loudest(|level| level.mid), rims(|level| level.mid).0),
        ),
        (
            "unevenness",
            db(
                loudest(|level| level.slope),
                average(levels, |level| level.slope),
            ),
        ),
        (
            "slope",
            db(mean(changes(samples, 1)), rims(|level| level.slope).1),
        ),
        ("treble", db(mean(changes(samples, 1)), power(samples))),
        ("crest", db(peak(squares(samples)), power(samples))),
        ("peak", db(peak(squares(samples)), square(start.largest))),
        (
            "silence",
            average(levels, |level| f32::from(level.slope == 0.0)),
        ),
        ("value", db(square(pattern.value), square(start.largest))),
        ("lag", of_copy(blocks(pattern.lag))),
        (
            "mismatch_before",
            if is_recent {
                mismatch(span.start - 2 * block)
            } else {
                f32::NAN
            },
        ),
        ("mismatch_after", mismatch(span.end)),
    ]
}
