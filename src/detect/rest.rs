//! Tells a dropout from a rest, once the edges of a silence are known.
//!
//! A dropout strikes at random: in loud audio as in quiet, and the same sound goes on after it.
//! A rest is long, follows a decay or a lull, ends with something new, and is seldom the only one.

use std::ops::Range;

use super::clip::{Clip, db, power, quantile, steps};
use super::envelope::{self, Envelope};
use super::spectrum::{FRAME_MS, Spectra};
use super::suspect::{Suspect, grade};
use super::{habit, neighbours};

/// The points against `gap` being a dropout. `depth_db` is how far it lies under its sides,
/// and infinite for a flat run with abrupt edges.
pub fn doubt(suspect: &Suspect, near: &Clip, near_gap: &Range<usize>, depth_db: f32) -> f32 {
    let (clip, gap) = envelope::context(suspect, &near.positions(near_gap));
    let envelope = Envelope::new(&clip, &gap);
    let programme = envelope.programme();
    let ms = clip.rate.ms(gap.len());
    // A shallow dip in a steady sound may be part of that sound.
    let change = change(&clip, &gap, programme).max(-2.0 * grade(depth_db, 30.0, 40.0));
    let own = length(ms)
        + lull(&clip, &gap, programme)
        + change
        + habit::doubt(&clip, &gap, &envelope, depth_db);
    let is_silent = grade(depth_db, 30.0, 50.0) * grade(ms, 1.0, 5.0);
    let doubt = own
        - 5.0 * is_silent * neighbours::carry_on(suspect, near, near_gap)
        - 3.0 * f32::from(neighbours::share(suspect, &near.positions(near_gap)));
    if depth_db.is_infinite() && is_whole_buffers(&clip, &gap) {
        doubt.min(doubt / 5.0)
    } else {
        doubt
    }
}

/// Whether `gap` is a few times as long as a buffer that this stream is known to lose.
fn is_whole_buffers(clip: &Clip, gap: &Range<usize>) -> bool {
    /// Silent samples beside a gap lengthen it a little.
    const SLACK: usize = 2;
    const LONGEST_BUFFER_MS: f32 = 25.0;
    const MOST_BUFFERS: usize = 8;
    let fits = |length: usize, buffer: usize| {
        (1..=MOST_BUFFERS).any(|count| length.abs_diff(count * buffer) <= SLACK)
    };
    let lengths = || clip.gaps.iter().map(Range::len);
    let mut buffers =
        lengths().filter(|&length| length > 8 * SLACK && clip.rate.ms(length) <= LONGEST_BUFFER_MS);
    buffers.any(|buffer| {
        fits(gap.len(), buffer) && lengths().filter(|&length| fits(length, buffer)).count() >= 2
    })
}

/// Most dropouts last a buffer or a few. Sixteenth notes start at about 80 ms.
fn length(ms: f32) -> f32 {
    2.0 * grade(ms, 5.0, 60.0) + 6.0 * grade(ms, 80.0, 250.0)
}

/// Gates close, and samples end, where the sound is quiet or dying away.
fn lull(clip: &Clip, gap: &Range<usize>, programme: f32) -> f32 {
    let [before, after] = clip.sides(gap, 5.0).map(power);
    let earlier = power(clip.sides(gap, 60.0)[0]);
    10.0 * grade(db(before.min(after), programme), -16.0, -30.0)
        + 4.0 * grade(db(before, earlier), -8.0, -20.0)
}

/// How unlike the two sides are. It is negative where the same steady sound plainly goes on.
fn change(clip: &Clip, gap: &Range<usize>, programme: f32) -> f32 {
    let [before, after] = clip.sides(gap, 20.0).map(power);
    let frame = clip
        .rate
        .samples(FRAME_MS)
        .min(gap.start)
        .min(clip.samples.len() - gap.end);
    let mut spectra = Spectra::new(clip.rate, frame);
    let distance = spectra.distance(clip.before(gap.start, frame), clip.after(gap.end, frame));
    let mut points = 2.5 * grade(db(after, before).abs(), 8.0, 24.0)
        + 2.5 * grade(distance, 0.15, 0.45)
        - 2.0 * grade(distance, 0.05, 0.015);
    points += 4.0 * attack(clip, gap);
    if distance > 0.05 {
        let usual = usual_distance(clip, gap, frame, programme, &mut spectra);
        // Two steady sounds that differ are two notes.
        let starts = [gap.start.checked_sub(2 * frame), Some(gap.end)]
            .into_iter()
            .flatten();
        let pairs = starts.filter_map(|start| clip.samples.get(start..start + 2 * frame));
        let drift = pairs
            .map(|pair| spectra.distance(&pair[..frame], &pair[frame..]))
            .fold(0.0, f32::max);
        points += 2.0 * grade(distance / (usual + 0.03), 1.0, 2.5)
            + 8.0 * grade(distance / (drift + 0.02), 5.0, 12.0);
    }
    points
}

/// From 0 to 1: how surely a hit begins just where `gap` ends, with more treble than there is
/// before it or a little later.
fn attack(clip: &Clip, gap: &Range<usize>) -> f32 {
    let treble = |samples: &[f32]| power(&steps(samples));
    let [before, after] = clip.sides(gap, 10.0).map(treble);
    let later = clip.sides(&clip.widen(gap, clip.rate.samples(30.0)), 30.0)[1];
    grade(db(after, before), 8.0, 18.0) * grade(db(after, treble(later)), 4.0, 10.0)
}

/// How far the spectrum moves by itself, nine times out of ten, over the length of `gap`.
/// Speech moves far, so a change across a gap in speech means little.
fn usual_distance(
    clip: &Clip,
    gap: &Range<usize>,
    frame: usize,
    programme: f32,
    spectra: &mut Spectra,
) -> f32 {
    /// No whole share of a common beat, so that probes fall on all parts of a bar.
    const STRIDE_MS: f32 = 47.0;
    const AUDIBLE: f32 = 0.003;
    let span = gap.len() + 2 * frame;
    let ends = (span..=gap.start)
        .rev()
        .chain(gap.end + span..=clip.samples.len());
    let probes = ends
        .step_by(clip.rate.samples(STRIDE_MS))
        .map(|end| (clip.after(end - span, frame), clip.before(end, frame)));
    let heard = probes.filter(|(a, b)| power(a).min(power(b)) > AUDIBLE * programme);
    quantile(heard.map(|(a, b)| spectra.distance(a, b)).collect(), 0.9)
}
