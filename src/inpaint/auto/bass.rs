//! Candidates for the low partials, which hold most of the error in tonal music.

use super::linear;
use crate::dsp::matrix::Matrix;
use crate::dsp::{add_scaled, energy, predict};
use crate::inpaint::view::View;

/// The rate that [`damped`] works at, at which a direct solve is cheap.
const BASS_HZ: f32 = 2400.0;

/// The span of the model, its context on each side, and the distance at which that counts a quarter.
const ORDER_MS: f32 = 42.0;
const CONTEXT_MS: f32 = 210.0;
const DECAY_MS: f32 = 62.0;

/// In a second fit, predictions count less as far as they erred, over so many to each side. None
/// counts as better than this share of the mean.
const ERROR_REACH: usize = 4;
const LEAST_ERROR: f32 = 0.1;

/// The rates for held bass notes and for rumble, and the span of the model at each.
const DEEP_HZ_AND_MS: [(f32, f32); 2] = [(600.0, 400.0), (150.0, 600.0)];

/// Rumble is rebuilt to this share, and to half of that where it has the next share of the power.
/// A louder band is part of the music, which all candidates attend to.
const RUMBLE_TRUST: f32 = 0.8;
const LOUD_RUMBLE: f32 = 0.04;
/// A shorter gap holds under two samples of that band, which cannot follow its edges.
const SHORTEST_RUMBLE_GAP_MS: f32 = 14.0;
/// The audio on each side that the two powers are measured on.
const LOUDNESS_MS: f32 = 65.0;

/// The view's estimate, with the deepest band moved towards what its own model expects. Where that
/// band is faint every other model neglects it, and in clear tones it then holds much of the error.
pub fn with_rumble(view: &View) -> Vec<f32> {
    let [_, (hz, order_ms)] = DEEP_HZ_AND_MS;
    if view.gap.len() < view.span(SHORTEST_RUMBLE_GAP_MS) {
        return view.fill().to_vec();
    }
    let reach = view.span(linear::CONTEXT_ORDERS * order_ms);
    let bass = (view.crop(reach, reach)).decimated((view.hz / BASS_HZ).round() as usize);
    let deep = bass.decimated((bass.hz / hz).round() as usize);
    let [own, all] = [&deep, view].map(|view| {
        let near = view.near(LOUDNESS_MS).samples;
        energy(&near) / near.len() as f32
    });
    let trust = RUMBLE_TRUST / (1.0 + own / (LOUD_RUMBLE * all + f32::MIN_POSITIVE));
    let mut fill = linear::refitted(&deep, order_ms);
    for (new, old) in fill.iter_mut().zip(deep.fill()) {
        *new = old + trust * (*new - old);
    }
    view.with_low_band(&deep, &fill)
}

/// The view's estimate, with its deepest bands rebuilt from seconds of audio. Models at higher
/// rates span too few of their periods.
pub fn deep(view: &View) -> [Vec<f32>; 2] {
    let mut lower = None;
    DEEP_HZ_AND_MS.map(|(hz, order_ms)| {
        let higher: &View = lower.as_ref().unwrap_or(view);
        let deep = higher.decimated((higher.hz / hz).round() as usize);
        let fill = view.with_low_band(&deep, &linear::refitted(&deep, order_ms));
        lower = Some(deep);
        fill
    })
}

/// The view's estimate, with the band under half of [`BASS_HZ`] rebuilt. The model is fitted by
/// least squares in one direction of time, so unlike Burg's it knows that notes decay.
pub fn damped(view: &View) -> Vec<f32> {
    let mut bass = (view.near(CONTEXT_MS)).decimated((view.hz / BASS_HZ).round() as usize);
    let (before, gap) = (bass.clone(), bass.gap.clone());
    let longest = bass.reliable.iter().map(|span| span.len()).max();
    let order = (bass.span(ORDER_MS).min(gap.start)).min(longest.unwrap_or(0) / 3);
    let starts: Vec<usize> = (bass.reliable.iter())
        .flat_map(|span| span.start..span.end.saturating_sub(order))
        .collect();
    let nearness = |&start: &usize| {
        let centre = start + order / 2;
        let distance = gap.start.saturating_sub(centre) + centre.saturating_sub(gap.end);
        (1.0 + distance as f32 / bass.span(DECAY_MS) as f32).recip()
    };
    let mut scales: Vec<f32> = starts.iter().map(nearness).collect();
    let rows = |scales: &[f32]| {
        let mut values = Vec::with_capacity(starts.len() * (order + 1));
        for lag in 0..=order {
            let mut scales = scales.iter();
            for span in bass.reliable.iter().filter(|span| span.len() > order) {
                let samples = &bass.samples[span.start + order - lag..span.end - lag];
                values.extend(
                    samples
                        .iter()
                        .zip(scales.clone())
                        .map(|(x, scale)| x * scale),
                );
                scales.nth(samples.len() - 1);
            }
        }
        Matrix::from_values(starts.len(), order + 1, values)
    };
    let first = rows(&scales);
    let mut errors = vec![0.0; starts.len()];
    for (lag, tap) in fit(&first).into_iter().enumerate() {
        add_scaled(&mut errors, tap, first.column(lag));
    }
    let usual = energy(&errors) / energy(&scales);
    let squares: Vec<f32> = (errors.iter().zip(&scales))
        .map(|(error, scale)| (error / scale).powi(2) / (usual + f32::MIN_POSITIVE))
        .collect();
    for (row, scale) in scales.iter_mut().enumerate() {
        let near =
            &squares[row.saturating_sub(ERROR_REACH)..squares.len().min(row + ERROR_REACH + 1)];
        *scale /= (near.iter().sum::<f32>() / near.len() as f32 + LEAST_ERROR).sqrt();
    }
    let filter: Vec<f64> = fit(&rows(&scales)).into_iter().map(f64::from).collect();
    predict::interpolate(&mut bass.samples, gap, &filter);
    view.with_low_band(&before, bass.fill())
}

/// The prediction error filter that leaves least of the first column of `rows`.
fn fit(rows: &Matrix) -> Vec<f32> {
    let (gram, order) = (rows.gram(), rows.columns() - 1);
    let past = Matrix::from_fn(order, order, |row, column| gram[(row + 1, column + 1)]);
    let wanted = Matrix::from_fn(order, 1, |row, _| -gram[(row + 1, 0)]);
    let taps = past.solve(&vec![f32::MIN_POSITIVE; order], wanted).values;
    std::iter::once(1.0).chain(taps).collect()
}
