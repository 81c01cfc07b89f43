//! The ramps of a mute.

use std::ops::Range;

use super::clip::{Clip, TINY, mean_of, power, steps};

const LONGEST_MS: usize = 12;
const BLOCKS_PER_MS: usize = 4;
/// The gain at which a ramp meets the edge of its dip.
const FOOT_GAIN: f32 = 0.3;
/// What each millisecond of ramp must earn, so that a passing lull does not pass for one.
const COST_PER_MS: [f32; 2] = [1.5, 8.0];
/// Within those bounds, the cost grows with how much the level moves by itself.
const COST_PER_ROUGHNESS: f32 = 7.0;

/// How many milliseconds the level takes to come back on each side of `dip`. The two ramps of a
/// mute are alike, so one length is fitted to both.
pub fn ramp_ms(clip: &Clip, dip: &Range<usize>) -> f32 {
    let block = clip.rate.samples(1.0 / BLOCKS_PER_MS as f32);
    let levels = |samples: &[f32]| samples.chunks(block).map(power).collect::<Vec<_>>();
    // The samples follow the bass and their steps the treble, and a ramp shows in both.
    let views = clip
        .outward(dip, (LONGEST_MS + 2) * BLOCKS_PER_MS * block)
        .map(|side| [levels(&side), levels(&steps(&side))]);
    let cost_per_ms =
        (COST_PER_ROUGHNESS * roughness(clip, dip)).clamp(COST_PER_MS[0], COST_PER_MS[1]);
    let cost = |ms: usize| {
        let misfits = views
            .as_flattened()
            .iter()
            .map(|powers| misfit(powers, ms * BLOCKS_PER_MS));
        misfits.sum::<f32>() + cost_per_ms * ms as f32
    };
    let costs = (0..=LONGEST_MS).map(|ms| (ms as f32, cost(ms)));
    costs
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0.0, |best| best.0)
}

/// The mean change of log power from one stretch of a few milliseconds to the next, beyond the
/// reach of any ramp.
fn roughness(clip: &Clip, dip: &Range<usize>) -> f32 {
    let beyond = clip.widen(dip, clip.rate.samples(LONGEST_MS as f32 / 2.0));
    let changes = clip.sides(&beyond, 30.0).into_iter().flat_map(|side| {
        let levels = side
            .chunks_exact(clip.rate.samples(3.0))
            .map(|part| (power(&steps(part)) + TINY).ln());
        steps(&levels.collect::<Vec<_>>())
    });
    mean_of(&changes.collect::<Vec<_>>(), f32::abs)
}

/// The negative log-likelihood of steady noise that is faded in over `ramp` blocks.
fn misfit(powers: &[f32], ramp: usize) -> f32 {
    let (mut restored, mut log_gains) = (TINY, 0.0);
    for (at, power) in powers.iter().enumerate() {
        let gain = (FOOT_GAIN + (1.0 - FOOT_GAIN) * (at as f32 + 0.5) / ramp as f32).min(1.0);
        restored += power / (gain * gain);
        log_gains += 2.0 * gain.ln();
    }
    powers.len() as f32 * restored.ln() + log_gains
}
