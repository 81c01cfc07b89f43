//! Continues rain, traffic or applause with grains of the sound on both sides, in a random order.

use super::insert::Insert;
use super::scene::Scene;
use crate::dsp::quantile::quantile;
use crate::dsp::window;
use crate::stream::Source;

/// Long enough for a clap and its echo, and too short to be recognised.
const GRAIN_MS: f32 = 160.0;
/// How far from the hole grains are taken, and how many may start within the length of one.
const REACH_MS: f32 = 3000.0;
const STARTS_PER_GRAIN: usize = 8;
/// The level at each edge is that of so many of the nearest grains.
const EDGE_GRAINS: usize = 3 * STARTS_PER_GRAIN;
/// A grain with this many times the usual power holds an event, which must not be repeated.
const EVENT_RATIO: f32 = 2.5;

/// `None` if no grain is intact.
pub fn continued(scene: &Scene) -> Option<Insert> {
    let hop = scene.samples(GRAIN_MS) as usize / 2;
    let mut sides = scene.blocks(2 * hop, 2 * hop / STARTS_PER_GRAIN, REACH_MS);
    for grains in &mut sides {
        let usual = median(grains.iter().map(|grain| grain.power));
        grains.retain(|grain| grain.power <= EVENT_RATIO * usual);
    }
    let sides = match &sides {
        [before, after] if before.is_empty() && after.is_empty() => return None,
        [only, none] | [none, only] if none.is_empty() => [only, only],
        [before, after] => [before, after],
    };
    let edges =
        sides.map(|grains| median(grains.iter().take(EDGE_GRAINS).map(|grain| grain.power)));

    let span = Insert::span(scene);
    let (len, window) = ((span.end - span.start) as usize, window::sine(2 * hop));
    let mut channels = vec![vec![0.0; len + 3 * hop]; scene.around.len()];
    let (mut random, mut recent) = (fastrand::Rng::with_seed(len as u64), [usize::MAX; 3]);
    for start in (0..len + hop).step_by(hop) {
        let along = (start as f32 / len as f32).min(1.0);
        let grains = sides[usize::from(random.f32() < along)];
        // A grain that shares samples with one just played would be heard as an echo.
        let draws: [_; 4] = std::array::from_fn(|_| &grains[random.usize(..grains.len())]);
        let is_fresh = |start: usize| recent.iter().all(|other| other.abs_diff(start) >= 2 * hop);
        let grain = draws
            .into_iter()
            .find(|grain| is_fresh(grain.start))
            .unwrap_or(draws[0]);
        recent = [grain.start, recent[0], recent[1]];
        let gain = (edges[0].powf(1.0 - along) * edges[1].powf(along) / grain.power).sqrt();
        for (output, input) in channels.iter_mut().zip(&scene.around) {
            for ((sum, sample), weight) in output[start..]
                .iter_mut()
                .zip(&input[grain.start..])
                .zip(&window)
            {
                *sum += gain * weight * sample;
            }
        }
    }
    let channels = channels
        .iter()
        .map(|samples| samples[hop..hop + len].to_vec())
        .collect();
    Some(Insert::new(scene, channels, Source::Texture))
}

fn median(powers: impl Iterator<Item = f32>) -> f32 {
    quantile(powers.collect(), 0.5)
}
