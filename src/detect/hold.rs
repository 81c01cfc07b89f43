//! A held sample or a stuck value, told apart from a clipped peak.

use std::ops::Range;

use super::clip::{Clip, db, peak, power, steps};
use super::flat::{ABRUPT_POINTS, NEARBY_MS};
use super::predictor::Predictor;
use super::suspect::{Suspect, grade};
use super::{Kind, Verdict, chance, rest};

/// A value this near to full scale is stuck there, if it is damage at all.
const RAIL: f32 = 0.99;
/// Clipping lasts no longer than half a period of the lowest bass.
const LONGEST_CLIPPING_MS: f32 = 25.0;

/// Decides on a closed run of a value that is not silence.
pub fn examine(suspect: &Suspect, clip: &Clip, run: Range<usize>) -> Option<Verdict> {
    if is_clipping(clip, &run) || has_settled(clip, &run) {
        return None;
    }
    let predictor = Predictor::around(clip, &run);
    let chance = chance::doubt(clip, &run, Kind::Hold, &predictor)?;
    let (gap, kind) = classify(clip, &run, &predictor);
    // Gates and edits rest at zero, or at a small offset from it.
    let offset_db = db(
        clip.samples[run.start].powi(2),
        power(clip.sides(&run, 20.0)[0]),
    );
    let doubt =
        rest::doubt(suspect, clip, &gap, f32::INFINITY) - 3.0 * grade(offset_db, -40.0, -15.0);
    suspect.closed(
        clip,
        gap,
        kind,
        ABRUPT_POINTS - doubt.max(0.0) - chance - plateau(clip, &run),
    )
}

/// The points against a short run that the signal leaves without a jump. Sounds that were coarse
/// or clipped before they were resampled and mixed have such plateaus.
fn plateau(clip: &Clip, run: &Range<usize>) -> f32 {
    let jump = clip.samples[run.end] - clip.samples[run.start];
    let jump_db = db(jump * jump, power(clip.sides(run, 20.0)[0]));
    14.0 * grade(jump_db, -26.0, -42.0) * grade(clip.rate.ms(run.len()), 12.0, 6.0)
}

/// The damaged part of `run`, and its kind. The first sample of a hold is itself good.
pub fn classify(clip: &Clip, run: &Range<usize>, predictor: &Predictor) -> (Range<usize>, Kind) {
    let [errors, _] = predictor.approach_errors(clip, run, clip.rate.samples(5.0));
    let miss = predictor.error(&clip.samples[..=run.start]).abs();
    if miss > 2.0 * peak(&errors) || clip.samples[run.start].abs() >= RAIL {
        (run.clone(), Kind::Stuck)
    } else {
        (run.start + 1..run.end, Kind::Hold)
    }
}

/// Whether a run that has not ended yet interrupts a moving signal, and is no clipped peak.
pub fn starts_abruptly(clip: &Clip, run: &Range<usize>) -> bool {
    !has_settled(clip, run) && !is_clipping(clip, run)
}

/// Whether the signal jumps to full scale from well below it, as no sound does.
pub fn leaps_to_rail(clip: &Clip, run: &Range<usize>) -> bool {
    let value = clip.samples[run.start].abs();
    value >= RAIL && peak(clip.sides(run, NEARBY_MS)[0]) < 0.9 * value && leap(clip, run) > 3.0
}

/// Whether the sound had died away to a constant before the run began.
fn has_settled(clip: &Clip, run: &Range<usize>) -> bool {
    let motion = |count| power(&steps(clip.before(run.start, count)));
    db(motion(16), motion(clip.rate.samples(5.0))) < -30.0
}

/// Whether the run is the highest point nearby, and the signal slides into it and out of it.
fn is_clipping(clip: &Clip, run: &Range<usize>) -> bool {
    let value = clip.samples[run.start];
    let others = clip
        .sides(run, NEARBY_MS)
        .into_iter()
        .flat_map(|side| side.chunk_by(|a, b| a == b));
    // Audio that touches this value again and again is clipped hard, and may leap to it.
    let touches = others
        .filter(|other| other[0] == value && other.len() != run.len())
        .count();
    let (near_ms, least_leap) = if touches > 1 {
        (10.0, 4.0)
    } else {
        (NEARBY_MS, 1.5)
    };
    let mut near = clip.sides(run, near_ms).into_iter().flatten();
    let is_peak = near.all(|sample| sample * value.signum() <= 1.01 * value.abs());
    is_peak && clip.rate.ms(run.len()) < LONGEST_CLIPPING_MS && leap(clip, run) < least_leap
}

/// The larger of the steps into and out of `run`, against the largest just outside it.
fn leap(clip: &Clip, run: &Range<usize>) -> f32 {
    let value = clip.samples[run.start];
    let sides = clip.outward(run, 32);
    let edges: Vec<_> = sides
        .iter()
        .filter_map(|side| Some(side.first()? - value))
        .collect();
    peak(&edges) / (peak(&sides.each_ref().map(|side| peak(&steps(side)))) + f32::MIN_POSITIVE)
}
