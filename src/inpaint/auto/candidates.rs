//! The fills that are blended. The networks know them by their place in these lists, so a change
//! here needs new training.

use super::repeat::{self, Search};
use super::{bass, linear, spectral, warp};
use crate::dsp::{add_scaled, energy, peak};
use crate::inpaint::cycles;
use crate::inpaint::view::View;

/// Most candidates work on the band under half this rate. It holds most of the error, and a model
/// of the same span costs a tenth as much there as at 22 kHz.
const LOW_HZ: f32 = 7000.0;

/// The trial widens the gap on each side by half its length, but by no more than this.
pub const LONGEST_MARGIN_MS: f32 = 10.0;

/// The spans of the model that every other fill starts from, of one that follows formants but not
/// pitch, and of one that sinks to silence at once.
const BRIEF_WIDE_MS: [f32; 3] = [14.0, 3.0, 0.2];
const THOROUGH_WIDE_MS: [f32; 4] = [50.0, 3.0, 0.2, 14.0];

/// The models of a brief blend learn from no more than this on each side.
const BRIEF_CONTEXT_MS: f32 = 200.0;

/// How strongly a search for passages raises the highs, and the audio on each side that it matches.
const SEARCHES: [(f32, f32); 2] = [(0.9, 40.0), (0.0, 25.0)];

/// The fills that others refine are mixed by their misses in the trial, to this power.
const MIX_POWER: f32 = -2.5;

/// A candidate whose peak is this many times that of the audio has gone wrong.
const WILD_PEAK: f32 = 30.0;

type Fill = Vec<f32>;

/// A few cheap fills: for dense loss, and for gaps with little audio after them. The last is a copy
/// of earlier passages, and comes with [how well they match](repeat::Copied::unexplained).
pub fn brief(view: &View) -> (Vec<Fill>, [f32; 4]) {
    let (mut fills, wide, low) = start(view, &BRIEF_WIDE_MS);
    let lags = Search::new(&low, SEARCHES[0].0, SEARCHES[0].1).lags(&low);
    let copy = repeat::copied(&low, &lags, SEARCHES[0]);
    let low = low.near(BRIEF_CONTEXT_MS);
    let mut lows = vec![
        linear::predicted(&low, 120.0),
        linear::predicted(&low, 60.0),
        linear::predicted(&low, 25.0),
        linear::forward(&low, 16.0),
        linear::backward(&low, 16.0),
        linear::levelled(&low, 14.0),
        linear::refitted(&low, 35.0),
        cycles::morphed(&low),
    ];
    lows.extend(warp::glided(&low));
    lows.push(copy.fill);
    fills.extend(lows.iter().map(|fill| wide.with_low_band(&low, fill)));
    (fills.into_iter().map(tamed).collect(), copy.unexplained)
}

/// How the candidates fared in the margins before and after the gap, where the audio is known.
/// The trial runs in the low band, and a candidate that is not tried has the errors of its like.
pub struct Trial {
    pub errors: Vec<[Fill; 2]>,
    pub audio: [Fill; 2],
    /// The rate of the candidates over that of the trial.
    pub factor: usize,
}

/// Fills of every kind, at time scales up to that of a held chord. The last is a rough mix.
pub fn thorough(view: &View) -> (Vec<Fill>, Trial) {
    let (mut fills, wide, low) = start(view, &THOROUGH_WIDE_MS);
    let margin = low.span(LONGEST_MARGIN_MS).min(low.gap.len() / 2);
    let mut wider = low.widened(margin);
    let margins = |fill: &[f32]| {
        [
            fill[..margin].to_vec(),
            fill[fill.len() - margin..].to_vec(),
        ]
    };
    let audio = margins(wider.fill());
    let errors = |fill: &Fill| {
        let mut errors = margins(fill);
        (errors.iter_mut().zip(&audio)).for_each(|(error, known)| add_scaled(error, -1.0, known));
        errors
    };
    let miss = |fill: &Fill| {
        errors(fill)
            .iter()
            .map(|error| (energy(error) + 1e-12).sqrt())
            .product::<f32>()
    };

    let mut tried: Vec<Fill> = THOROUGH_WIDE_MS
        .map(|ms| linear::predicted(&wider, ms))
        .to_vec();
    wider.set_fill(&tried[0]);
    // What is slow to learn is learned once, without the margins. Where a short model beats a long
    // one, a longer one still has no chance.
    let long = linear::learn(&wider, 90.0);
    let is_steady = miss(&linear::interpolated(&wider, &long)) < 1.2 * miss(&tried[3]);
    let longest = if is_steady {
        linear::learn(&wider, 220.0)
    } else {
        long.clone()
    };
    let mut searches = SEARCHES.map(|(emphasis, reach_ms)| Search::new(&low, emphasis, reach_ms));
    let [(mut lows, lags), (trials, _)] = [&low, &wider].map(|view| {
        let lags = searches.each_mut().map(|search| search.lags(view));
        let copy = |index: usize| repeat::copied(view, &lags[index], SEARCHES[index]).fill;
        let mut fills = vec![
            copy(0),
            copy(1),
            linear::interpolated(view, &longest),
            linear::interpolated(view, &long),
            linear::predicted(view, 25.0),
            linear::forward(view, 70.0),
            linear::backward(view, 70.0),
            linear::forward(view, 16.0),
            linear::backward(view, 16.0),
            linear::levelled(view, 14.0),
            cycles::morphed(view),
        ];
        fills.extend(warp::glided(view));
        (fills.into_iter().map(tamed).collect::<Vec<_>>(), lags)
    });

    let misses: Vec<f32> = trials.iter().map(miss).collect();
    let least = misses.iter().copied().fold(f32::MAX, f32::min);
    let weights: Vec<f32> = misses
        .iter()
        .map(|miss| (miss / least).powf(MIX_POWER))
        .collect();
    let mut warm = low.clone();
    warm.set_fill(&mixed(&lows, &weights));
    let deep = bass::deep(&warm);
    let (warm, mut warm_wide) = (warm.near(400.0), wide.near(200.0));
    warm_wide.set_fill(&wide.with_low_band(&low, warm.fill()));
    lows.extend([
        linear::refitted(&warm, 80.0),
        linear::refitted(&warm, 20.0),
        bass::damped(&warm),
        spectral::sparse(&warm),
        spectral::sharpened(&warm, if is_steady { 280.0 } else { 28.0 }),
        spectral::sharpened(&warm, 60.0),
    ]);
    lows.extend(deep);

    let factor = (wide.hz / low.hz).round() as usize;
    let best_lag: Vec<f64> = lags[0]
        .iter()
        .take(1)
        .map(|lag| lag * factor as f64)
        .collect();
    fills.push(repeat::copied(&wide, &best_lag, SEARCHES[0]).fill);
    fills.extend(lows.iter().map(|fill| wide.with_low_band(&low, fill)));
    fills.extend([
        spectral::sharpened(&warm_wide, 130.0),
        warm_wide.fill().to_vec(),
    ]);
    tried.push(trials[0].clone());
    let mix = mixed(&trials, &weights);
    tried.extend(trials);
    tried.resize(fills.len(), mix);
    let errors = tried.into_iter().map(|fill| errors(&tamed(fill))).collect();
    (
        fills.into_iter().map(tamed).collect(),
        Trial {
            errors,
            audio,
            factor,
        },
    )
}

/// Fills whose models span `orders_ms`, the view with the first of them, and its low band.
fn start(view: &View, orders_ms: &[f32]) -> (Vec<Fill>, View, View) {
    let fills: Vec<_> = (orders_ms.iter())
        .map(|&order_ms| linear::predicted(view, order_ms))
        .collect();
    let mut wide = view.clone();
    wide.set_fill(&fills[0]);
    let low = wide.decimated(((wide.hz / LOW_HZ) as usize).max(1));
    (fills, wide, low)
}

fn mixed(fills: &[Fill], weights: &[f32]) -> Fill {
    let (mut mix, total) = (vec![0.0; fills[0].len()], weights.iter().sum::<f32>());
    for (fill, weight) in fills.iter().zip(weights) {
        add_scaled(&mut mix, weight / total, fill);
    }
    mix
}

fn tamed(mut fill: Fill) -> Fill {
    if !(0.0..WILD_PEAK).contains(&peak(&fill)) {
        fill.fill(0.0);
    }
    fill
}
