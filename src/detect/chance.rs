//! Whether quantisation alone explains a flat run, as it does in quiet and in coarse audio.

use std::ops::Range;

use super::clip::{Clip, LOUDEST, db, peak, power, steps, typical_power};
use super::flat::DITHER_PEAK;
use super::predictor::Predictor;
use super::suspect::grade;
use super::{Kind, LSB};

/// An hour holds about e^20 samples, so a run this surprising is expected every few hours.
const EXPECTED_NATS: f32 = 22.0;
/// A run this surprising is no accident, even allowing for an imperfect model.
const SURE_NATS: f32 = 36.0;
/// The points against a run that is just expected: too many for any context to make up.
const MOST_DOUBT: f32 = 12.0;
/// A signal that spans many steps is this unlikely to stand still for each millisecond.
const NATS_PER_MS: f32 = 4.0;

/// The points against `run` being damage, or `None` if chance explains it.
pub fn doubt(clip: &Clip, run: &Range<usize>, kind: Kind, predictor: &Predictor) -> Option<f32> {
    let nats = surprise(clip, run, kind, predictor);
    (nats > EXPECTED_NATS).then(|| MOST_DOUBT * grade(nats, SURE_NATS, EXPECTED_NATS))
}

/// Minus the log of the probability of the run. Each of its samples is as unlikely as the
/// signal's noise is wider than one step, and each edge as its prediction error is large.
fn surprise(clip: &Clip, run: &Range<usize>, kind: Kind, predictor: &Predictor) -> f32 {
    let quantum = quantum(clip, run, kind);
    let errors = predictor.approach_errors(clip, run, 32);
    let sides = || errors.iter().filter(|errors| !errors.is_empty());
    let noise = sides()
        .map(|errors| typical_power(errors))
        .reduce(f32::min)
        .unwrap_or(0.0)
        .sqrt();
    let width = (1.5 * noise / quantum)
        .min(0.3 / stutter_share(clip, run))
        .max(1.0);
    let stillness = (run.len() - 1) as f32 * width.ln() + NATS_PER_MS * clip.rate.ms(run.len());
    // Audio that spans only a few steps stands still whenever it gets quieter.
    let before = clip.before(run.start, clip.rate.samples(5.0).max(64));
    let swing = grade(db(power(before), quantum * quantum), 6.0, 14.0)
        * grade(distinct_values(before) as f32, 8.0, 24.0);

    // An error of one step is no break, unless the audio is an exact tone that never makes one.
    let worst = sides()
        .map(|errors| power(errors))
        .fold(0.0, f32::max)
        .sqrt();
    let usual = quantum.min(8.0 * worst + LSB).max(worst);
    // A hold's first sample is good, so its break comes one later.
    let first = run.start + usize::from(kind == Kind::Hold);
    let entry = predictor.approach_errors(clip, &(first + 1..first + 1), 2);
    let exit = predictor.approach_errors(clip, &(run.end - 1..run.end - 1), 1);
    // Student's t with 7 degrees of freedom: prediction errors have heavy tails.
    let nats = |errors: &[f32]| 4.0 * (1.0 + (peak(errors) / usual).powi(2) / 7.0).ln();
    stillness * swing + nats(&entry[0]) + nats(&exit[1])
}

fn distinct_values(samples: &[f32]) -> usize {
    let mut values = samples.to_vec();
    values.sort_unstable_by(f32::total_cmp);
    values.dedup();
    values.len()
}

/// The smallest step that the signal takes near the run.
fn quantum(clip: &Clip, run: &Range<usize>, kind: Kind) -> f32 {
    let sizes = clip
        .outward(run, 256)
        .into_iter()
        .flat_map(|side| steps(&side))
        .map(f32::abs);
    let noise = if kind == Kind::Dither {
        2.0 * DITHER_PEAK
    } else {
        0.0
    };
    sizes.filter(|&size| size > noise).fold(LOUDEST, f32::min)
}

/// How often the audio nearby repeats a sample once or twice. This measures coarseness where
/// steps are uneven, as they are in companded audio.
fn stutter_share(clip: &Clip, run: &Range<usize>) -> f32 {
    let sides = clip.sides(run, 20.0);
    let runs = sides.iter().flat_map(|side| side.chunk_by(|a, b| a == b));
    let stutters = runs.filter(|other| (2..=3).contains(&other.len())).count();
    stutters as f32 / (sides[0].len() + sides[1].len()) as f32
}
