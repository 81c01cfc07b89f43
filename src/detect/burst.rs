//! A burst of noise in place of the programme.
//!
//! Drums and consonants are noise too, but they die away. A burst keeps one level, stops as
//! suddenly as it starts, and has the programme on both sides.

use std::ops::Range;

use super::clip::{Clip, TINY, db, mean, mean_of, peak, power, typical_power};
use super::envelope::{self, Envelope};
use super::suspect::{Suspect, grade};
use super::{Kind, Verdict};

/// Fewer samples do not show that something is noise.
const SHORTEST: usize = 12;
const LONGEST_MS: f32 = 300.0;
/// The programme beside a burst is measured over this long.
const SIDE_MS: f32 = 10.0;

/// Decides on the rise in noise at the candidate.
pub fn examine(suspect: &Suspect) -> Option<Verdict> {
    let (mut clip, at) = suspect.clip(3.0 * SIDE_MS, LONGEST_MS);
    clip.erase_gaps();
    // Steps stress the treble, where noise stands out from music and speech.
    let steps = clip.differenced();
    let burst = extent(&steps, at)?;
    let gap = clip.widen(&burst, 1);
    // Noise that borders on zeros is their flank.
    if clip
        .outward(&gap, SHORTEST)
        .iter()
        .any(|side| side.len() < SHORTEST || peak(side) == 0.0)
    {
        return None;
    }
    let shape = edge_points(&steps, &burst) - unlike_noise(&clip, &steps, &burst);
    if !suspect.standard.is_met(shape) {
        return None;
    }
    suspect.closed(
        &clip,
        gap.clone(),
        Kind::Burst,
        shape - doubt(suspect, &clip, &gap),
    )
}

/// How far the burst stands out and how suddenly it stops. Lips and mallets click for a
/// millisecond or two, so the shortest bursts need the most.
fn edge_points(steps: &Clip, burst: &Range<usize>) -> f32 {
    let gap = steps.widen(burst, 1);
    let edge = steps.rate.samples(1.0).max(SHORTEST).min(burst.len());
    let fall_db = db(
        power(steps.before(burst.end, edge)),
        power(steps.after(gap.end, edge)),
    );
    let [before, after] = steps.sides(&gap, SIDE_MS).map(power);
    let contrast_db = db(power(&steps.samples[burst.clone()]), before.max(after));
    let ms = steps.rate.ms(burst.len());
    let margin_db = contrast_db.min(fall_db) - 9.0 * grade(ms, 8.0, 2.0);
    10.0 * grade(margin_db, 5.0, 15.0) - 4.0 - 8.0 * grade(ms, 0.9, 0.5)
}

/// The points against the burst being steady, dense and without pitch.
fn unlike_noise(clip: &Clip, steps: &Clip, burst: &Range<usize>) -> f32 {
    let inside = &steps.samples[burst.clone()];
    let part = inside.len() / (inside.len() / 16).clamp(1, 4);
    let levels = || inside.chunks_exact(part).map(power);
    // Chance alone makes the levels of short parts differ.
    let chance_db = 25.0 / (part as f32).sqrt();
    let spread_db = db(
        levels().fold(0.0, f32::max),
        levels().fold(f32::MAX, f32::min),
    ) - chance_db;
    // 0.64 for Gaussian noise, and far less for clicks.
    let density = mean_of(inside, f32::abs).powi(2) / (power(inside) + TINY);
    let tonality = tonality(&clip.samples[burst.start..burst.end - 1]);
    8.0 * (grade(spread_db, 1.5, 4.0) + grade(density, 0.45, 0.3) + grade(tonality, 0.1, 0.4))
}

/// The points against a burst that the programme may have made itself: one out of silence, one
/// of many, or a quiet one that the bass plays through.
fn doubt(suspect: &Suspect, clip: &Clip, gap: &Range<usize>) -> f32 {
    let (context, span) = envelope::context(suspect, &clip.positions(gap));
    let programme = Envelope::new(&context, &span).programme();
    let [before, after] = clip.sides(gap, SIDE_MS).map(power);
    let is_alone = grade(db(before.min(after), programme), -25.0, -35.0);

    let steps = context.differenced();
    let (treble, level) = (Envelope::new(&steps, &span), power(&steps.samples[span]));
    let rival_ms =
        |powers: &[f32]| powers.iter().filter(|&&power| power > level / 3.0).count() as f32;
    let [past, ahead] = [
        &treble.powers[..treble.suspect.start],
        &treble.powers[treble.suspect.end..],
    ]
    .map(rival_ms);

    let noise = &clip.samples[gap.clone()];
    let bass = |samples: &[f32]| {
        power(
            &samples
                .chunks_exact(clip.rate.samples(0.5))
                .map(mean)
                .collect::<Vec<_>>(),
        )
    };
    let [bass_before, bass_after] = clip.sides(gap, SIDE_MS).map(bass);
    let keeps_bass = grade(db(bass_before.min(bass_after), bass(noise)), 8.0, 3.0);
    let is_added = keeps_bass.max(grade(clip.rate.ms(gap.len()), 10.0, 5.0));
    let is_quiet = grade(db(power(noise), programme), 3.0, -3.0);
    8.0 * is_alone
        + 6.0 * grade(past, 0.0, 4.0)
        + 3.0 * grade(ahead, 0.0, 4.0)
        + 6.0 * is_quiet * is_added
}

/// The loud steps that start near `at`, by the likeliest changes of variance.
fn extent(steps: &Clip, at: usize) -> Option<Range<usize>> {
    let block = steps.rate.samples(0.5);
    let before = power(steps.before(at.checked_sub(block)?, 10 * block));
    let mut level = power(steps.after(at, (2 * block).max(SHORTEST)));
    let (mut quiet, mut burst) = (before.max(level / 100.0), at..at);
    let seed = (at + block).min(steps.samples.len());
    for _ in 0..2 {
        let start = seed
            - loud_count(
                steps.before(seed, 8 * block).iter().rev(),
                level,
                before.max(level / 1000.0),
            );
        burst = start..start + loud_count(steps.samples[start..].iter(), level, quiet);
        if burst.len() < SHORTEST {
            return None;
        }
        level = power(&steps.samples[burst.clone()]);
        quiet = typical_power(steps.after((burst.end + 2).min(steps.samples.len()), 4 * block))
            .max(level / 1000.0);
    }
    Some(burst)
}

/// How many of the first values are likelier to have the power `loud` than `quiet`.
fn loud_count<'a>(values: impl Iterator<Item = &'a f32>, loud: f32, quiet: f32) -> usize {
    /// The search ends this far below its best score, in nats.
    const GIVE_UP: f32 = 80.0;
    let (loud, quiet) = (loud + 2.0 * TINY, quiet.min(loud / 2.0) + TINY);
    let (cost, weight) = (0.5 * (loud / quiet).ln(), 0.5 * (1.0 / quiet - 1.0 / loud));
    let (mut behind, mut count) = (0.0, 0);
    for (at, value) in values.enumerate() {
        // One outlier, such as a click, must not carry the search across quiet audio.
        behind += cost - (weight * value * value).min(3.0 * cost + 3.0);
        if behind <= 0.0 {
            (behind, count) = (0.0, at + 1);
        } else if behind > GIVE_UP {
            break;
        }
    }
    count
}

/// The strongest correlation of the samples with themselves at a lag, beyond what chance gives.
fn tonality(samples: &[f32]) -> f32 {
    let samples = &samples[..samples.len().min(2048)];
    let energy = power(samples) * samples.len() as f32 + TINY;
    let correlation = |lag: usize| {
        samples
            .iter()
            .zip(&samples[lag..])
            .map(|(a, b)| a * b)
            .sum::<f32>()
            .abs()
            / energy
    };
    (4..(samples.len() / 2).min(48))
        .map(correlation)
        .fold(0.0, f32::max)
        - 2.5 / (samples.len() as f32).sqrt()
}
