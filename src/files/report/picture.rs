//! Draws one repair: waveform and spectrogram, before and after.

use std::fmt::Write;
use std::ops::Range;

use base64::Engine;

use super::overview::peak;
use crate::dsp::{SampleRate, spectrogram};
use crate::stream::{Closeup, Position};

/// The size of the waveform, in the units of the drawing. The spectrogram lies below it.
const WIDTH: usize = 320;
const WAVE_HEIGHT: usize = 72;
const SPECTROGRAM_HEIGHT: usize = 56;
/// The spectrogram's pixels, which the browser stretches.
const COLUMNS: usize = 96;
const ROWS: usize = 40;
/// Shades that share a colour, which keeps the pictures small.
const SHADE_STEP: u8 = 8;

/// Two SVG elements on one scale.
pub(super) struct Picture {
    pub before: String,
    pub after: String,
    /// How much time each spans.
    pub seconds: f64,
}

impl Picture {
    pub(super) fn new(closeup: &Closeup, gap: Range<Position>, rate: SampleRate) -> Self {
        let frames = closeup.after.len().max(1);
        let [left, right] = [gap.start, gap.end].map(|position| {
            (position - closeup.start).clamp(0, frames as i64) as f32 * WIDTH as f32 / frames as f32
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
        let shades = spectrogram::shades([&audio[0], &audio[1]], rate, [COLUMNS, ROWS]);
        let [before, after] = [0, 1].map(|side| {
            let (height, gap_width) = (WAVE_HEIGHT + SPECTROGRAM_HEIGHT, (right - left).max(1.0));
            format!(
                "<svg viewBox='0 0 {WIDTH} {height}'><rect x='{left:.1}' width='{gap_width:.1}' height='{WAVE_HEIGHT}'/>\
                 <path d='{}'/><image y='{WAVE_HEIGHT}' width='{WIDTH}' height='{SPECTROGRAM_HEIGHT}' \
                 preserveAspectRatio='none' href='data:image/png;base64,{}'/></svg>",
                waveform(&audio[side]),
                base64::engine::general_purpose::STANDARD.encode(png(&shades[side])),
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

fn png(shades: &[u8]) -> Vec<u8> {
    let steps = (0..=u8::MAX).step_by(SHADE_STEP.into());
    let palette: Vec<u8> = steps.flat_map(spectrogram::colour).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, COLUMNS as u32, ROWS as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette);
    let pixels: Vec<u8> = shades.iter().map(|shade| shade / SHADE_STEP).collect();
    let written = encoder
        .write_header()
        .and_then(|mut image| image.write_image_data(&pixels));
    written.expect("the pixels match the header, and memory takes any bytes");
    bytes
}
