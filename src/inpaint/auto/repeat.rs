//! Candidates for music that repeats itself: earlier passages like the one around the gap.

use std::ops::Range;

use super::linear;
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::{add_scaled, delay, dot, energy, resample, spans};
use crate::inpaint::view::View;

/// How many passages are mixed.
const PASSAGES: usize = 8;

/// They are picked from this many of the best matches, as some are lost or lie close together.
const SHORTLIST: usize = 128;

/// Matches closer together than this are the same passage.
const DISTINCT_MS: f32 = 1.0;

/// The span of the model for what the passages leave unexplained.
const REMAINDER_ORDER_MS: f32 = 22.0;

/// How well passages match this close to the gap says most about the gap itself.
const EDGE_MS: f32 = 10.0;

/// Keeps the gains of similar passages small, as a share of each one's energy.
const RIDGE: f32 = 0.03;

/// Finds passages by the cross-correlation of one long past with the audio around the gap.
pub struct Search {
    fft: RealFft,
    reach: usize,
    /// The view's samples with the highs raised: bass matches almost anywhere, and tells little.
    bright: Vec<f32>,
    spectrum: Vec<Complex32>,
    /// The energy of `bright` before each position.
    energy: Vec<f64>,
}

impl Search {
    /// Prepares searches in `view` that match `reach_ms` on each side of a gap.
    pub fn new(view: &View, emphasis: f32, reach_ms: f32) -> Self {
        let bright = brighten(&view.samples, emphasis);
        let mut fft = RealFft::new(fast_size(bright.len()));
        let spectrum = transform(&mut fft, bright.clone());
        let (mut energy, mut sum) = (vec![0.0; bright.len() + 1], 0.0);
        for (energy, &sample) in energy[1..].iter_mut().zip(&bright) {
            sum += f64::from(sample).powi(2);
            *energy = sum;
        }
        Self {
            fft,
            reach: view.span(reach_ms),
            bright,
            spectrum,
            energy,
        }
    }

    /// How far back the passages lie that best match the sides of the gap, best first.
    pub fn lags(&mut self, view: &View) -> Vec<f64> {
        let sides = sides(view, self.reach);
        let mut template = vec![0.0; self.bright.len()];
        for side in sides.clone() {
            template[side.clone()].copy_from_slice(&self.bright[side]);
        }
        let mut product = transform(&mut self.fft, template);
        product
            .iter_mut()
            .zip(&self.spectrum)
            .for_each(|(a, b)| *a *= b.conj());
        let mut scores = vec![0.0; self.fft.size()];
        self.fft.inverse(&mut product, &mut scores);
        scores.truncate(sides[0].start);
        let energy = |lag: usize| -> f64 {
            sides
                .iter()
                .map(|side| self.energy[side.end - lag] - self.energy[side.start - lag])
                .sum()
        };
        // Near silence must not win by being scaled up.
        let floor = 0.05 * energy(0) + f64::MIN_POSITIVE;
        // Peaks come too irregularly for a branch.
        let (mut places, mut count) = (vec![0; scores.len() / 2 + 1], 0);
        for (&[before, own, after], lag) in scores.array_windows().zip(1..).skip(view.gap.len()) {
            places[count] = lag;
            count += usize::from((own > before) & (own > 0.0) & (own >= after));
        }
        let peak = |&lag: &usize| {
            let [before, own, after] = [scores[lag - 1], scores[lag], scores[lag + 1]];
            let vertex = delay::vertex([before, own, after]);
            let height = own + 0.25 * (after - before) * vertex as f32;
            (
                height / ((energy(lag) + floor) as f32).sqrt(),
                lag as f64 + vertex,
            )
        };
        let mut peaks: Vec<(f32, f64)> = places[..count].iter().map(peak).collect();
        let better = |a: &(f32, f64), b: &(f32, f64)| b.0.total_cmp(&a.0);
        if peaks.len() > SHORTLIST {
            peaks.select_nth_unstable_by(SHORTLIST, better);
            peaks.truncate(SHORTLIST);
        }
        peaks.sort_unstable_by(better);
        let (mut lags, distinct) = (Vec::<f64>::new(), view.span(DISTINCT_MS) as f64);
        for (_, lag) in peaks {
            let source = view.gap.start - lag as usize..view.gap.end - lag as usize;
            let recorded = spans::count_within(&view.reliable, source);
            if 10 * recorded >= 9 * view.gap.len()
                && lags.iter().all(|other| (other - lag).abs() > distinct)
            {
                lags.push(lag);
            }
            if lags.len() == PASSAGES {
                break;
            }
        }
        lags
    }
}

fn brighten(samples: &[f32], emphasis: f32) -> Vec<f32> {
    let changes = samples.windows(2).map(|pair| pair[1] - emphasis * pair[0]);
    std::iter::once(0.0).chain(changes).collect()
}

fn transform(fft: &mut RealFft, mut samples: Vec<f32>) -> Vec<Complex32> {
    samples.resize(fft.size(), 0.0);
    let mut spectrum = vec![Complex32::ZERO; fft.bins()];
    fft.forward(&mut samples, &mut spectrum);
    spectrum
}

fn sides(view: &View, reach: usize) -> [Range<usize>; 2] {
    let gap = &view.gap;
    [
        gap.start.saturating_sub(reach)..gap.start,
        gap.end..gap.end + reach.min(view.after()),
    ]
}

/// A fill from earlier passages.
pub struct Copied {
    pub fill: Vec<f32>,
    /// The shares of the audio around the gap that the passages miss, by [`side_energies`].
    pub unexplained: [f32; 4],
}

/// The mix of the passages at `lags` that best matches `reach_ms` on each side, plus a prediction
/// of what it leaves unexplained.
pub fn copied(view: &View, lags: &[f64], (emphasis, reach_ms): (f32, f32)) -> Copied {
    let mut near = view.near(linear::CONTEXT_ORDERS * REMAINDER_ORDER_MS);
    let start = view.gap.start - near.gap.start;
    let passage =
        |lag: &f64| resample::passage(&view.samples, start as f64 - lag, near.samples.len());
    let passages: Vec<_> = lags.iter().map(passage).collect();
    let sides = sides(&near, near.span(reach_ms));
    let context = |samples: &Vec<f32>| {
        sides
            .clone()
            .map(|side| brighten(&samples[side], emphasis))
            .concat()
    };
    let gains = regress(
        &passages.iter().map(context).collect::<Vec<_>>(),
        &context(&near.samples),
    );
    let mut mix = vec![0.0; near.samples.len()];
    for (passage, gain) in passages.iter().zip(gains) {
        add_scaled(&mut mix, gain, passage);
    }
    let before = side_energies(&near, emphasis);
    add_scaled(&mut near.samples, -1.0, &mix);
    let after = side_energies(&near, emphasis);
    let mut fill = linear::predicted(&near, REMAINDER_ORDER_MS);
    add_scaled(&mut fill, 1.0, &mix[near.gap]);
    Copied {
        fill,
        unexplained: std::array::from_fn(|index| after[index] / before[index]),
    }
}

/// The energy next to the gap and in the whole view, as it is and with the highs raised.
fn side_energies(view: &View, emphasis: f32) -> [f32; 4] {
    let (bright, edge) = (brighten(&view.samples, emphasis), view.span(EDGE_MS));
    let measures = [
        (&view.samples, edge),
        (&bright, edge),
        (&view.samples, usize::MAX),
        (&bright, usize::MAX),
    ];
    measures.map(|(samples, reach)| {
        let [before, after] = sides(view, reach).map(|side| energy(&samples[side]));
        before + after + f32::MIN_POSITIVE
    })
}

/// Ridge regression of `target` on `columns`, by Gauss-Seidel sweeps.
fn regress(columns: &[Vec<f32>], target: &[f32]) -> Vec<f32> {
    let products =
        |with: &[f32]| -> Vec<f32> { columns.iter().map(|column| dot(column, with)).collect() };
    let gram: Vec<_> = columns.iter().map(|column| products(column)).collect();
    let (wanted, mut gains) = (products(target), vec![0.0; columns.len()]);
    let ridge = if columns.len() > 1 { RIDGE } else { 0.0 };
    for index in (0..columns.len()).cycle().take(30 * columns.len()) {
        let own = gram[index][index];
        let miss = wanted[index] - dot(&gram[index], &gains) - ridge * own * gains[index];
        gains[index] += miss / ((1.0 + ridge) * own + f32::MIN_POSITIVE);
    }
    gains
}
