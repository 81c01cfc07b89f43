//! Texture for a fill that came from other channels.

use std::ops::Range;

use super::{MOST_BANDS, Texture, cells, sources};
use crate::dsp::add_scaled;
use crate::dsp::fft::energy;
use crate::inpaint::cells::Cells;
use crate::inpaint::site::Site;

/// The fill is judged in stretches of this many frames, against as many on each side. Its balance
/// with the other channel is uncertain, so noise aims at this share of what that gives.
const BALANCE_FRAMES: usize = 12;
const BALANCE_SHARE: f32 = 0.4;

impl Texture {
    /// Tops up a fill from other channels, where it is far quieter against one of them than the
    /// audio on either side. The `partner` is a whole track, in which the sound comes `delay` later.
    pub fn add_beside(&self, site: Site, partner: &[f32], delay: isize) {
        if !self.applies(&site) {
            return;
        }
        let (mut cells, gap) = (cells(self.rate), site.gap.clone());
        let (hop, shift) = (cells.hop(), site.offset as isize + delay);
        let reach = BALANCE_FRAMES * hop;
        let sums = |cells: &mut Cells, window: Range<usize>, step: usize| {
            let mut sums = [[f32::MIN_POSITIVE; MOST_BANDS]; 2];
            for centre in window.step_by(step).map(|centre| centre as isize) {
                add_scaled(&mut sums[0], 1.0, &cells.levels(site.samples, centre));
                add_scaled(&mut sums[1], 1.0, &cells.levels(partner, centre + shift));
            }
            sums
        };
        let window = site.window(reach);
        let sides = [
            window.start + hop..gap.start,
            gap.end + hop..window.end.saturating_sub(hop),
        ];
        let sides = sides.into_iter().filter(|side| !side.is_empty());
        let balances = sides.map(|side| sums(&mut cells, side, 2 * hop));
        let balances =
            balances.map(|[own, partner]| std::array::from_fn(|band| own[band] / partner[band]));
        let lesser = |a: [f32; MOST_BANDS], b: [f32; MOST_BANDS]| {
            std::array::from_fn(|band| a[band].min(b[band]))
        };
        let Some(balance) = balances.reduce(lesser) else {
            return;
        };
        let (mut unpredictable, mut shaped) = (None, vec![0.0; gap.len()]);
        for first in (0..gap.len() + hop).step_by(reach) {
            let centres = first..(first + reach).min(gap.len() + hop);
            let [own, heard] = sums(
                &mut cells,
                gap.start + centres.start..gap.start + centres.end,
                hop,
            );
            let missing = |band: usize| {
                self.amount.sqrt() * BALANCE_SHARE * balance[band] - own[band] / heard[band]
            };
            if (0..cells.bands.len()).all(|band| missing(band) <= 0.0) {
                continue;
            }
            let source = unpredictable
                .get_or_insert_with(|| sources::unpredictable(&site, self, sources::ORDER_MS));
            for centre in centres.step_by(hop).map(|centre| centre as isize) {
                let heard = cells.levels(partner, gap.start as isize + centre + shift);
                let mut noise = cells.spectrum(source, centre);
                for (band, bins) in cells.bands.iter().enumerate() {
                    let noise = &mut noise[bins.clone()];
                    let share =
                        missing(band).max(0.0) * heard[band] / (energy(noise) + f32::MIN_POSITIVE);
                    noise
                        .iter_mut()
                        .for_each(|bin| *bin *= share.min(1.0).sqrt());
                }
                cells.add(&mut shaped, centre, noise);
            }
        }
        add_scaled(&mut site.samples[gap], 1.0, &shaped);
    }
}
