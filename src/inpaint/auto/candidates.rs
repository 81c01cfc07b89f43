//! The fills that are blended. The networks know them by their place in these lists, so a change
//! here needs new training.

use super::view::View;
use super::{cycles, linear, repeat, spectral, warp};
use crate::dsp::burg::Model;
use crate::inpaint::spain::Refiner;

/// Most candidates work on the band under half this rate. It holds most of the error, and a model
/// of the same span costs a tenth as much there as at 22 kHz.
const LOW_HZ: f32 = 7000.0;

/// How strongly a search for passages raises the highs.
const BRIGHT: f32 = 0.9;
const FLAT: f32 = 0.0;

/// A few cheap fills: for dense loss, and for gaps with little audio after them.
pub fn brief(view: &View) -> Vec<Vec<f32>> {
    let mut bank = Bank::new(view, linear::predicted(view, 14.0));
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

/// Fills of every kind for a gap, and for the wider gap of its trial. What is slow to learn is
/// learned once, without the trial's margins.
pub fn thorough(views: [&View; 2]) -> [Vec<Vec<f32>>; 2] {
    let base = linear::learn(views[1], 50.0);
    let banks = views.map(|view| Bank::new(view, linear::interpolated(view, &base)));
    let low = &banks[1].low;
    let long = [220.0, 90.0].map(|order_ms| linear::learn(low, order_ms));
    let mut refiner = Refiner::new(&low.samples, &low.reliable, &low.gap, low.hz);
    banks.map(|bank| complete(bank, &long, &mut refiner))
}

fn complete(mut bank: Bank, long: &[Model], refiner: &mut Refiner) -> Vec<Vec<f32>> {
    bank.fills.push(linear::predicted(&bank.wide, 14.0));
    let low = &bank.low;
    let mut fills: Vec<_> = long
        .iter()
        .map(|model| linear::interpolated(low, model))
        .collect();
    fills.push(linear::predicted(low, 25.0));
    let mut warm = low.near(400.0);
    let mean =
        |index: usize| fills.iter().map(|fill| fill[index]).sum::<f32>() / fills.len() as f32;
    warm.set_fill(&(0..low.gap.len()).map(mean).collect::<Vec<_>>());
    fills.extend([
        linear::refitted(&warm, 80.0),
        spectral::sparse(&warm, refiner),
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
    /// Starts with the `base` fill, which the low band's fills then alter; one
    /// that follows formants but not pitch; and one that sinks to silence at once.
    fn new(view: &View, base: Vec<f32>) -> Self {
        let fills = vec![
            base,
            linear::predicted(view, 3.0),
            linear::predicted(view, 0.2),
        ];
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
