//! How many samples are missing between two stretches of one sound.
//!
//! Under an autoregressive model the missing samples can be integrated out. Their normal equations
//! are Toeplitz, so one Levinson recursion gives the likelihood of every length.

use super::fast_burg::{self, Fit, add_mirror_image, dot};
use super::statistics::{changes, power, sum};
use crate::dsp::vectorised;

/// A smooth signal can gain or lose fewer samples than this and still join up.
pub const LEAST_EDIT: usize = 24;
/// The model takes the audio to hold noise this far down, which keeps the recursion exact.
const FLOOR: f64 = 1e-7;

/// Whether `samples` repeat after `lag`, as a steady tone does: it joins up after losing whole
/// periods too.
pub fn repeats_after(samples: &[f32], lag: usize) -> bool {
    sum(changes(samples, lag)) < 0.01 * power(samples) * samples.len().saturating_sub(lag) as f32
}

/// For each number of missing samples up to `most`, how much likelier `after` is as the sequel to
/// `before` than as unrelated audio, in nats. The model has up to `order` coefficients.
pub fn evidence(before: &[f32], after: &[f32], order: usize, most: usize) -> Vec<f32> {
    vectorised(
        #[inline(always)]
        || {
            let order = order.min(before.len().min(after.len()) / 3);
            let fit = fast_burg::fit(&[before, after], order, FLOOR);
            let wide = |samples: &[f32]| samples.iter().copied().map(f64::from).collect::<Vec<_>>();
            let (mut before, after) = (wide(before), wide(after));
            before.reverse();
            let nats = likelihoods(&fit, &before, &after, most);
            nats.into_iter()
                .map(|nats| if nats.is_finite() { nats as f32 } else { 0.0 })
                .collect()
        },
    )
}

/// `before` and `after` both go away from the join.
#[inline(always)]
fn likelihoods(fit: &Fit, before: &[f64], after: &[f64], most: usize) -> Vec<f64> {
    let (filter, order) = (&fit.filter[..], fit.reflections.len());
    let each = |value: &dyn Fn(usize) -> f64| (0..order).map(value).collect::<Vec<_>>();
    // What each side alone adds to the errors: after its end, and in its first samples.
    let tail = each(&|at| dot(&filter[at + 1..], before));
    let head = each(&|at| dot(after[..=at].iter().rev(), filter));
    // How each side pulls at the missing samples, the nearest first.
    let pulls = [
        each(&|at| dot(&tail[at..], filter)),
        each(&|at| dot(&filter[at + 1..], &head)),
    ];
    let correlation: Vec<_> = (1..=order).map(|lag| dot(&filter[lag..], filter)).collect();
    let usual = [before, after].map(|side| {
        (0..order)
            .map(|at| dot(&side[at..], filter).powi(2))
            .sum::<f64>()
    });
    // The errors' scale is learned from those beside the join, and from these themselves.
    let cost = |energy: f64, spread: f64| {
        order as f64 * (energy + usual[0].midpoint(usual[1])).ln() + spread / 2.0
    };
    let (energy, spread) = alone(fit, after);
    let unrelated = cost(energy, spread);

    let mut energy = dot(&tail, &tail) + dot(&head, &head);
    let (mut predictor, mut error, mut spread) = (vec![1.0], dot(filter, filter), 0.0);
    let (mut solution, mut nats) = (Vec::new(), Vec::with_capacity(most + 1));
    for missing in 0..=most {
        let overlap = dot(tail.get(missing..).unwrap_or_default(), &head);
        let shared = dot(solution.iter().rev(), &pulls[1]);
        nats.push(unrelated - cost(energy + 2.0 * (overlap - shared), spread));
        let [first, second] = [
            dot(predictor.iter().rev(), &pulls[0]),
            dot(predictor.iter().rev(), &pulls[1]),
        ];
        energy -= (first * first + second * second) / error;
        spread += error.ln();
        solution.push(0.0);
        for (value, weight) in solution.iter_mut().zip(predictor.iter().rev()) {
            *value += first / error * weight;
        }
        let reflection = -dot(predictor.iter().rev(), &correlation) / error;
        predictor.push(0.0);
        add_mirror_image(&mut predictor, reflection);
        error *= 1.0 - reflection * reflection;
    }
    nats
}

/// The error energy in the first samples of `after` with no history, and the log determinant of
/// their covariance.
#[inline(always)]
fn alone(fit: &Fit, after: &[f64]) -> (f64, f64) {
    let kept = |reflection: &f64| 1.0 - reflection * reflection;
    let mut variance = 1.0 / fit.reflections.iter().map(kept).product::<f64>();
    let (mut filter, mut energy, mut spread) = (vec![1.0], 0.0, 0.0);
    for (at, reflection) in fit.reflections.iter().enumerate() {
        energy += dot(after[..=at].iter().rev(), &filter).powi(2) / variance;
        spread += variance.ln();
        filter.push(0.0);
        add_mirror_image(&mut filter, *reflection);
        variance *= kept(reflection);
    }
    (energy, spread)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_length_is_the_missing_one() {
        let mut random = fastrand::Rng::with_seed(3);
        let chord = |at: usize| [0.031, 0.173, 0.41, 0.97].map(|turn| (at as f32 * turn).sin());
        let samples: Vec<_> = (0..4000)
            .map(|at| sum(chord(at)) + 0.05 * random.f32())
            .collect();
        for missing in [0, 1, 37, 500] {
            let nats = evidence(&samples[..1500], &samples[1500 + missing..], 128, 600);
            let best = (0..nats.len()).max_by(|&a, &b| nats[a].total_cmp(&nats[b]));
            assert_eq!(best, Some(missing));
            assert!(nats[missing] > 9.0, "{}", nats[missing]);
        }
    }
}
