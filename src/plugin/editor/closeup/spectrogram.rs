//! Pictures of a close-up's spectrum over time.

use std::f32::consts::{LOG10_2, TAU};

use egui::{Color32, ColorImage};

use crate::dsp::SampleRate;
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::stream::Closeup;

const COLUMNS: usize = 128;
const ROWS: usize = 96;
/// A frame is this share of the close-up: short enough to show the gap's edges.
const FRAME_SHARE: usize = 8;
/// The longest frame, which resolves the harmonics of most voices and instruments.
const LONGEST_FRAME_MS: f32 = 21.0;
const HIGHEST_HZ: f32 = 20_000.0;
/// The levels shown, below the loudest point of the repaired audio.
const RANGE_DB: f32 = 78.0;
/// From silent to loud, rising evenly in lightness.
const COLOURS: [Color32; 6] = [
    Color32::from_rgb(10, 11, 18),
    Color32::from_rgb(32, 30, 84),
    Color32::from_rgb(98, 42, 134),
    Color32::from_rgb(190, 66, 118),
    Color32::from_rgb(248, 140, 88),
    Color32::from_rgb(253, 238, 178),
];

/// How far up a picture a frequency lies, from 0 to 1. The square root gives low notes room.
pub fn height_of(hz: f32, rate: SampleRate) -> f32 {
    (hz / highest_hz(rate)).sqrt()
}

fn highest_hz(rate: SampleRate) -> f32 {
    HIGHEST_HZ.min(rate.hz() as f32 / 2.0)
}

/// Before and after, on one scale.
pub fn pictures(closeup: &Closeup, rate: SampleRate) -> [ColorImage; 2] {
    let levels = [&closeup.before, &closeup.after].map(|samples| levels_db(samples, rate));
    let loudest = levels[1].iter().copied().fold(-RANGE_DB, f32::max);
    let palette: [Color32; 256] = std::array::from_fn(|index| {
        let place = index as f32 / 256.0 * (COLOURS.len() - 1) as f32;
        COLOURS[place as usize].lerp_to_gamma(COLOURS[place as usize + 1], place.fract())
    });
    let colour = |db: &f32| palette[usize::from((255.0 * (1.0 + (db - loudest) / RANGE_DB)) as u8)];
    levels.map(|levels| ColorImage::new([COLUMNS, ROWS], levels.iter().map(colour).collect()))
}

/// Row by row from the top.
fn levels_db(samples: &[f32], rate: SampleRate) -> Vec<f32> {
    let length = (samples.len() / FRAME_SHARE).min(rate.samples(LONGEST_FRAME_MS));
    let hann = |index: usize| 0.5 - 0.5 * (TAU * (index as f32 + 0.5) / length as f32).cos();
    let window: Vec<_> = (0..length).map(hann).collect();
    let mut fft = RealFft::new(fast_size(length.max(ROWS)));
    let (mut frame, mut spectrum) = (vec![0.0; fft.size()], vec![Complex32::ZERO; fft.bins()]);
    let top_bin = highest_hz(rate) / rate.hz() as f32 * fft.size() as f32;
    let edges: [f32; ROWS + 1] =
        std::array::from_fn(|row| top_bin * (1.0 - row as f32 / ROWS as f32).powi(2));
    let edge_bins = edges.map(|edge| edge as usize);

    let mut levels = vec![0.0; COLUMNS * ROWS];
    for column in 0..COLUMNS {
        // Frames stay inside the close-up, whose own ends would otherwise look like clicks.
        let centre = (2 * column + 1) * samples.len() / (2 * COLUMNS);
        let start = centre
            .saturating_sub(length / 2)
            .min(samples.len() - length);
        frame.fill(0.0);
        for ((slot, sample), weight) in frame.iter_mut().zip(&samples[start..]).zip(&window) {
            *slot = super::drawable(*sample) * weight;
        }
        fft.forward(&mut frame, &mut spectrum);
        for row in 0..ROWS {
            let (low, high) = (edge_bins[row + 1], edge_bins[row]);
            let power = |bin: usize| spectrum[bin].norm_sqr();
            let between = egui::lerp(power(low)..=power(low + 1), edges[row + 1] - low as f32);
            let strongest = (low + 1..high + 1).map(power).fold(between, f32::max);
            levels[row * COLUMNS + column] = rough_db(strongest);
        }
    }
    levels
}

/// Decibels from a float's exponent and mantissa: within 0.3 dB, and much cheaper than a logarithm.
fn rough_db(power: f32) -> f32 {
    let octaves = (power.to_bits() as i32 - 1_f32.to_bits() as i32) as f32 / (1 << 23) as f32;
    10.0 * LOG10_2 * octaves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_is_drawn_at_its_frequency_and_a_gap_is_dark() {
        let rate = SampleRate::new(48_000).unwrap();
        let tone = |index| (TAU * 4_000.0 * index as f32 / 48_000.0).sin();
        let after: Vec<_> = (0..4_800).map(tone).collect();
        let mut before = after.clone();
        before[1_600..3_200].fill(f32::NAN);
        let [before, after] = pictures(
            &Closeup {
                start: 0.into(),
                before,
                after,
            },
            rate,
        );
        let row = ((1.0 - height_of(4_000.0, rate)) * ROWS as f32) as usize;
        let brightest = (0..ROWS).max_by_key(|&row| after[(COLUMNS / 2, row)].g());
        assert_eq!(brightest, Some(row));
        assert_eq!(before[(COLUMNS / 2, row)], COLOURS[0]);
        assert_eq!(before[(0, row)], after[(0, row)]);
    }
}
