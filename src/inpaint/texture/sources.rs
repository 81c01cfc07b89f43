//! The sounds that Texture mixes: the fill itself, three guesses at a voice, and noise.

use super::Texture;
use crate::dsp::fft::Complex32;
use crate::dsp::{add_scaled, burg, predict, resample};
use crate::inpaint::cells::Cells;
use crate::inpaint::cycles::{self, Voices};
use crate::inpaint::quick;
use crate::inpaint::site::{Scale, Site};
use crate::inpaint::view::View;

/// How many there are, and the places of some. The last is a sample of what cannot be predicted.
/// It is only measured: mixed in, the chance resonances of its long model would ring.
pub const SOURCES: usize = 6;
pub const FILL: usize = 0;
pub const NOISE: usize = 4;
pub const YARDSTICK: usize = 5;

/// The span of the yardstick's model, and its greatest order, which bounds the cost at high rates.
pub const ORDER_MS: f32 = 12.0;
const GREATEST_ORDER: usize = 512;

/// The span of the noise's model, which follows only formants.
const SMOOTH_ORDER_MS: f32 = 1.5;

/// The audio on each side that the model learns from.
const CONTEXT_MS: f32 = 30.0;

/// What follows a gap tells about no more of it than so many spans of a model.
const TOLD_ORDERS: usize = 4;

/// Voices are carried on at this rate or a little more.
const VOICE_HZ: u32 = 8000;

/// The sources for one gap.
pub struct Sources {
    /// Each is as long as the gap.
    #[cfg(feature = "training")]
    pub fills: [Vec<f32>; SOURCES],
    /// Theirs in each frame, the first of which is centred on the start of the gap.
    pub spectra: Vec<[Vec<Complex32>; SOURCES]>,
    /// For each of [`Voices::periods`]: its score, and its octaves above 6 ms.
    pub periods: [[f32; 2]; 4],
}

impl Sources {
    pub fn new(site: &Site, texture: &Texture, cells: &mut Cells) -> Self {
        let (rate, len) = (texture.rate, site.gap.len());
        let factor = (rate.hz() / VOICE_HZ) as usize;
        let low = View::of(site, [rate.samples(cycles::REACH_MS); 2], rate).decimated(factor);
        let voices = Voices::new(&low);
        let [morph, before, after] = voices.fills.map(|low| {
            let mut voice = vec![0.0; len];
            resample::add_upsampled(&mut voice, &low, factor);
            voice
        });
        let fill = site.samples[site.gap.clone()].to_vec();
        let [noise, yardstick] =
            [SMOOTH_ORDER_MS, ORDER_MS].map(|ms| unpredictable(site, texture, ms));
        let fills = [fill, morph, before, after, noise, yardstick];
        let spectra = (0..len + cells.hop()).step_by(cells.hop()).map(|centre| {
            std::array::from_fn(|source| match source {
                FILL => cells.spectrum(site.samples, (site.gap.start + centre) as isize),
                _ => cells.spectrum(&fills[source], centre as isize),
            })
        });
        let usual = low.span(6.0) as f32;
        Self {
            spectra: spectra.collect(),
            periods: voices.periods.map(|period| {
                period.map_or([0.0; 2], |p| [p.score, (p.len as f32 / usual).log2()])
            }),
            #[cfg(feature = "training")]
            fills,
        }
    }
}

/// Noise through a model of the context, less what the model can tell from the audio after it.
/// It vanishes at the seams, and around tones that the model resolves.
pub fn unpredictable(site: &Site, texture: &Texture, order_ms: f32) -> Vec<f32> {
    let context = texture.rate.samples(CONTEXT_MS);
    let (stretches, order) = site.context(Scale {
        order: texture.rate.samples(order_ms).min(GREATEST_ORDER),
        context,
        decay: context as f32,
    });
    let model = burg::fit_tapered(&stretches, order);
    let (order, len) = (model.order(), site.gap.len());
    let start = texture.origin + (site.offset + site.gap.start) as i64;
    let mut sample = vec![0.0; order];
    let positions = start..start + (len + site.after().min(order)) as i64;
    sample.extend(texture.noise.at(positions, model.error_power));
    predict::synthesise(&mut sample, order, &model.filter);
    let mut told = sample.clone();
    // Only the end of a long gap depends on what follows it.
    let (reach, end) = (
        len.min(TOLD_ORDERS * order).min(quick::LARGEST_SYSTEM / 2),
        order + len,
    );
    told[..end - reach].fill(0.0);
    predict::interpolate(&mut told, end - reach..end, &model.filter);
    add_scaled(&mut sample, -1.0, &told);
    sample[order..end].to_vec()
}
