//! Pictures of the spectrum over time, before and after a repair.

use std::f32::consts::LOG10_2;

use super::stft::Stft;
use super::{SampleRate, peak, window};

/// A frame is this share of the audio: short enough to show a gap's edges.
const FRAME_SHARE: usize = 8;
/// The longest frame, which resolves the harmonics of most voices and instruments.
const LONGEST_FRAME_MS: f32 = 21.0;
const HIGHEST_HZ: f32 = 20_000.0;
/// The levels shown, below the loudest point of the repaired audio.
const RANGE_DB: f32 = 78.0;
/// From silent to loud, rising evenly in lightness.
const COLOURS: [[f32; 3]; 6] = [
    [10.0, 11.0, 18.0],
    [32.0, 30.0, 84.0],
    [98.0, 42.0, 134.0],
    [190.0, 66.0, 118.0],
    [248.0, 140.0, 88.0],
    [253.0, 238.0, 178.0],
];

/// How far up a picture a frequency lies, from 0 to 1. The square root gives low notes room.
#[cfg(any(feature = "plugin", test))]
pub fn height_of(hz: f32, rate: SampleRate) -> f32 {
    (hz / highest_hz(rate)).sqrt()
}

fn highest_hz(rate: SampleRate) -> f32 {
    HIGHEST_HZ.min(rate.hz() as f32 / 2.0)
}

/// The red, green and blue of a shade.
pub fn colour(shade: u8) -> [u8; 3] {
    let place = f32::from(shade) / 256.0 * (COLOURS.len() - 1) as f32;
    let [from, to] = [0, 1].map(|step| COLOURS[place as usize + step]);
    [0, 1, 2].map(|part| (from[part] + place.fract() * (to[part] - from[part])) as u8)
}

/// The shade of each pixel, row by row from the top, on the scale of the second of the two.
/// Samples that are not finite count as silence.
pub fn shades(audio: [&[f32]; 2], rate: SampleRate, size: [usize; 2]) -> [Vec<u8>; 2] {
    let levels = audio.map(|samples| levels_db(samples, rate, size));
    let loudest = levels[1].iter().copied().fold(-RANGE_DB, f32::max);
    levels.map(|levels| shades_below(loudest, &levels))
}

/// The same on a fixed scale, for the pieces of a longer picture.
#[cfg(feature = "plugin")]
pub fn full_scale_shades(samples: &[f32], rate: SampleRate, size: [usize; 2]) -> Vec<u8> {
    // The peak of a tone at -12 dB, which is about as loud as one partial of music gets.
    let peak = 0.25 * rate.samples(LONGEST_FRAME_MS) as f32 / 4.0;
    shades_below(rough_db(peak * peak), &levels_db(samples, rate, size))
}

fn shades_below(loudest_db: f32, levels: &[f32]) -> Vec<u8> {
    let shade = |db: &f32| (255.0 * (1.0 + (db - loudest_db) / RANGE_DB)) as u8;
    levels.iter().map(shade).collect()
}

fn levels_db(samples: &[f32], rate: SampleRate, [columns, rows]: [usize; 2]) -> Vec<f32> {
    let finite = |&x: &f32| if x.is_finite() { x } else { 0.0 };
    let mut samples: Vec<f32> = samples.iter().map(finite).collect();
    let scale = peak(&samples).max(1.0);
    samples.iter_mut().for_each(|sample| *sample /= scale);
    let length = (samples.len() / FRAME_SHARE).min(rate.samples(LONGEST_FRAME_MS));
    let mut stft = Stft::padded(window::hann(length), rows);
    let top_bin = highest_hz(rate) / rate.hz() as f32 * stft.size() as f32;
    let edge = |row: usize| top_bin * (1.0 - row as f32 / rows as f32).powi(2);

    let (mut levels, mut spectrum) = (vec![0.0; columns * rows], stft.zeros());
    for column in 0..columns {
        // Frames stay inside the audio, whose own ends would otherwise look like clicks.
        let centre = (2 * column + 1) * samples.len() / (2 * columns);
        let start = (centre.saturating_sub(length / 2)).min(samples.len() - length);
        stft.analyse(&samples[start..], &mut spectrum);
        let power = |bin: usize| spectrum[bin].norm_sqr();
        for row in 0..rows {
            let (low, high) = (edge(row + 1) as usize, edge(row) as usize);
            let between = power(low) + (edge(row + 1) - low as f32) * (power(low + 1) - power(low));
            let strongest = (low + 1..high + 1).map(power).fold(between, f32::max);
            levels[row * columns + column] = rough_db(strongest) + 2.0 * rough_db(scale);
        }
    }
    levels
}

/// Decibels from a float's exponent and mantissa: within 0.3 dB, and much cheaper than a logarithm.
fn rough_db(power: f32) -> f32 {
    let octaves = (power.to_bits() as i32 - 1_f32.to_bits() as i32) as f32 / (1 << 23) as f32;
    10.0 * LOG10_2 * octaves
}
