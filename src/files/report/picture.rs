//! Draws one repair: waveform and spectrogram, before and after.

use std::f32::consts::PI;
use std::fmt::Write;
use std::ops::Range;

use base64::Engine;

use super::overview::peak;
use crate::dsp::SampleRate;
use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::stream::Closeup;

/// The size of the waveform, in the units of the drawing. The spectrogram lies below it.
const WIDTH: usize = 320;
const WAVE_HEIGHT: usize = 72;
const SPECTROGRAM_HEIGHT: usize = 56;
/// The spectrogram's pixels, which the browser stretches.
const COLUMNS: usize = 96;
const ROWS: usize = 40;
/// Short enough to show a gap of a few milliseconds, long enough to part low notes from high.
const WINDOW_MS: f32 = 8.0;
/// The band that the spectrogram shows, on a logarithmic axis.
const BAND_HZ: [f32; 2] = [120.0, 20_000.0];
/// How far below the strongest bin of the repair the spectrogram turns black.
const RANGE_DB: f32 = 80.0;
/// The colours from quiet to loud, and the steps between two of them.
const COLOURS: [[u8; 3]; 5] = [
    [8, 10, 22],
    [52, 28, 104],
    [158, 48, 112],
    [244, 128, 72],
    [252, 240, 176],
];
const SHADES: usize = 8;

/// Two SVG elements on one scale.
pub(super) struct Picture {
    pub before: String,
    pub after: String,
    /// How much time each spans.
    pub seconds: f64,
}

impl Picture {
    pub(super) fn new(closeup: &Closeup, gap: Range<i64>, rate: SampleRate) -> Self {
        let frames = closeup.after.len().max(1);
        let [left, right] = [gap.start, gap.end].map(|position| {
            (position - closeup.start.0).clamp(0, frames as i64) as f32 * WIDTH as f32
                / frames as f32
        });
        // The repair sets the scale, so that a burst does not flatten the audio around it.
        let full_scale = 1.1 * peak(&closeup.after).max(f32::MIN_POSITIVE);
        let audio = [&closeup.before, &closeup.after].map(|samples| {
            let scaled = |sample: &f32| {
                if sample.is_finite() {
                    (sample / full_scale).clamp(-1.0, 1.0)
                } else {
                    0.0
                }
            };
            samples.iter().map(scaled).collect::<Vec<_>>()
        });
        let powers = audio.each_ref().map(|samples| spectrogram(samples, rate));
        let strongest = peak(&powers[1]).max(f32::MIN_POSITIVE);
        let [before, after] = [0, 1].map(|side| {
            let (height, gap_width) = (WAVE_HEIGHT + SPECTROGRAM_HEIGHT, (right - left).max(1.0));
            format!(
                "<svg viewBox='0 0 {WIDTH} {height}'><rect x='{left:.1}' width='{gap_width:.1}' height='{WAVE_HEIGHT}'/>\
                 <path d='{}'/><image y='{WAVE_HEIGHT}' width='{WIDTH}' height='{SPECTROGRAM_HEIGHT}' \
                 preserveAspectRatio='none' href='data:image/png;base64,{}'/></svg>",
                waveform(&audio[side]),
                base64::engine::general_purpose::STANDARD.encode(png(&powers[side], strongest)),
            )
        });
        Self {
            before,
            after,
            seconds: frames as f64 / f64::from(rate.hz()),
        }
    }
}

/// A path through the lowest and highest sample of each column, in the order of their slope.
fn waveform(samples: &[f32]) -> String {
    let y = |sample: f32| ((1.0 - sample) * WAVE_HEIGHT as f32 / 2.0).round() as i32;
    let (mut path, mut pen) = (String::new(), None);
    for column in 0..WIDTH {
        let part = &samples
            [column * samples.len() / WIDTH..((column + 1) * samples.len()).div_ceil(WIDTH)];
        let (low, high) = part
            .iter()
            .fold((1.0_f32, -1.0_f32), |(low, high), &sample| {
                (low.min(sample), high.max(sample))
            });
        let (from, to) = if part.first() < part.last() {
            (y(low), y(high))
        } else {
            (y(high), y(low))
        };
        let _ = match pen.replace(to) {
            None => write!(path, "M0 {from}V{to}"),
            Some(last) if from == to => write!(path, "l1 {}", from - last),
            Some(last) => write!(path, "l1 {}V{to}", from - last),
        };
    }
    path
}

/// The power in each pixel, row by row from the top.
fn spectrogram(samples: &[f32], rate: SampleRate) -> Vec<f32> {
    let window: Vec<f32> = {
        let size = rate.samples(WINDOW_MS);
        (0..size)
            .map(|n| (PI * (n as f32 + 0.5) / size as f32).sin().powi(2))
            .collect()
    };
    let mut fft = RealFft::new(fast_size(4 * window.len()));
    let (mut frame, mut spectrum) = (vec![0.0; fft.size()], vec![Complex32::ZERO; fft.bins()]);
    let [low, high] = BAND_HZ.map(|hz| (hz / rate.hz() as f32).min(0.5) * fft.size() as f32);
    let edge = |row: usize| (high * (low / high).powf(row as f32 / ROWS as f32)) as usize;
    let bands: Vec<_> = (0..ROWS).map(|row| edge(row + 1)..=edge(row)).collect();
    let mut powers = vec![0.0; ROWS * COLUMNS];
    for column in 0..COLUMNS {
        let centre = (2 * column + 1) * samples.len() / (2 * COLUMNS);
        let start = centre
            .saturating_sub(window.len() / 2)
            .min(samples.len().saturating_sub(window.len()));
        frame.fill(0.0);
        for ((slot, sample), weight) in frame.iter_mut().zip(&samples[start..]).zip(&window) {
            *slot = sample * weight;
        }
        fft.forward(&mut frame, &mut spectrum);
        for (row, band) in bands.iter().enumerate() {
            powers[row * COLUMNS + column] = spectrum[band.clone()]
                .iter()
                .map(Complex32::norm_sqr)
                .fold(0.0, f32::max);
        }
    }
    powers
}

fn png(powers: &[f32], strongest: f32) -> Vec<u8> {
    let shade = |pair: &[[u8; 3]], step: usize| -> [u8; 3] {
        std::array::from_fn(|part| {
            ((usize::from(pair[0][part]) * (SHADES - step) + usize::from(pair[1][part]) * step)
                / SHADES) as u8
        })
    };
    let palette: Vec<u8> = COLOURS
        .windows(2)
        .flat_map(|pair| (0..SHADES).flat_map(move |step| shade(pair, step)))
        .collect();
    let top = (palette.len() / 3 - 1) as f32;
    let index = |power: &f32| {
        (top * (1.0 + 10.0 * (power / strongest).log10() / RANGE_DB)).clamp(0.0, top) as u8
    };

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, COLUMNS as u32, ROWS as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette);
    let pixels: Vec<u8> = powers.iter().map(index).collect();
    let written = encoder
        .write_header()
        .and_then(|mut image| image.write_image_data(&pixels));
    written.expect("the pixels match the header, and memory takes any bytes");
    bytes
}
