//! The fills that are blended. The networks know them by their place in these lists, so a change
//! here needs new training.

use super::view::View;
use super::{cycles, linear, repeat, spectral, warp};

/// Most candidates work on the band under half this rate. It holds most of the error, and a model
/// of the same span costs a tenth as much there as at 22 kHz.
const LOW_HZ: f32 = 7000.0;

/// How strongly a search for passages raises the highs.
const BRIGHT: f32 = 0.9;
const FLAT: f32 = 0.0;

/// A few cheap fills: for dense loss, and for gaps with little audio after them.
pub fn brief(view: &View) -> Vec<Vec<f32>> {
    let mut bank = Bank::new(view, 14.0);
    let low = &bank.low;
    let mut fills = vec![
        linear::predicted(low, 120.0),
        linear::predicted(low, 60.0),
        linear::predicted(low, 25.0),
        linear::forward(low, 16.0),
        linear::backward(low, 16.0),
        linear::levelled(low, 14.0),
        linear::refitted(low, 35.0),
        cycles::morphed(low),
    ];
    fills.extend(warp::glided(low));
    bank.add_low(&fills);
    bank.fills
}

/// Fills of every kind, at time scales up to that of a held chord.
pub fn thorough(view: &View) -> Vec<Vec<f32>> {
    let mut bank = Bank::new(view, 50.0);
    bank.fills.push(linear::predicted(&bank.wide, 14.0));
    let low = &bank.low;
    let mut fills = [220.0, 90.0, 25.0]
        .map(|order_ms| linear::predicted(low, order_ms))
        .to_vec();
    let mut warm = low.near(400.0);
    let mean =
        |index: usize| fills.iter().map(|fill| fill[index]).sum::<f32>() / fills.len() as f32;
    warm.set_fill(&(0..low.gap.len()).map(mean).collect::<Vec<_>>());
    fills.extend([
        linear::refitted(&warm, 80.0),
        spectral::sparse(&warm),
        spectral::sharpened(&warm, 280.0),
        spectral::sharpened(&warm, 60.0),
        linear::forward(low, 70.0),
        linear::backward(low, 70.0),
        linear::forward(low, 16.0),
        linear::backward(low, 16.0),
        linear::levelled(low, 14.0),
        cycles::morphed(low),
    ]);
    fills.extend(warp::glided(low));
    let bright = repeat::Search::new(low, BRIGHT).lags(low, 40.0);
    let flat = repeat::Search::new(low, FLAT).lags(low, 25.0);
    fills.push(repeat::copied(low, &bright, 40.0, BRIGHT));
    fills.push(repeat::copied(low, &flat, 25.0, FLAT));
    let factor = f64::from((bank.wide.hz / low.hz).round());
    let best: Vec<f64> = bright.iter().take(1).map(|lag| lag * factor).collect();
    let mut warm_wide = bank.wide.near(200.0);
    warm_wide.set_fill(&bank.wide.with_low_band(low, warm.fill()));
    bank.add_low(&fills);
    bank.fills.push(spectral::sharpened(&warm_wide, 130.0));
    bank.fills
        .push(repeat::copied(&bank.wide, &best, 40.0, BRIGHT));
    bank.fills
}

/// The candidates so far, and the two views that further ones are made in.
struct Bank {
    wide: View,
    low: View,
    fills: Vec<Vec<f32>>,
}

impl Bank {
    /// Starts with a fill whose model spans `order_ms`, which the low band's fills then alter; one
    /// that follows formants but not pitch; and one that sinks to silence at once.
    fn new(view: &View, order_ms: f32) -> Self {
        let fills = [order_ms, 3.0, 0.2]
            .map(|order_ms| linear::predicted(view, order_ms))
            .to_vec();
        let mut wide = view.clone();
        wide.set_fill(&fills[0]);
        let low = wide.decimated(((wide.hz / LOW_HZ) as usize).max(1));
        Self { wide, low, fills }
    }

    fn add_low(&mut self, fills: &[Vec<f32>]) {
        let raised = fills
            .iter()
            .map(|fill| self.wide.with_low_band(&self.low, fill));
        self.fills.extend(raised);
    }
}
