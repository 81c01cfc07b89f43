//! Pictures of a close-up's spectrum over time.

use egui::{Color32, ColorImage};

pub use crate::dsp::spectrogram::height_of;
use crate::dsp::{SampleRate, spectrogram};
use crate::stream::Closeup;

const COLUMNS: usize = 128;
const ROWS: usize = 96;

/// Before and after, on one scale.
pub fn pictures(closeup: &Closeup, rate: SampleRate) -> [ColorImage; 2] {
    let palette: [Color32; 256] = std::array::from_fn(|shade| {
        let [red, green, blue] = spectrogram::colour(shade as u8);
        Color32::from_rgb(red, green, blue)
    });
    let colour = |&shade: &u8| palette[usize::from(shade)];
    spectrogram::shades([&closeup.before, &closeup.after], rate, [COLUMNS, ROWS])
        .map(|shades| ColorImage::new([COLUMNS, ROWS], shades.iter().map(colour).collect()))
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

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
        assert_eq!(
            before[(COLUMNS / 2, row)].to_array()[..3],
            spectrogram::colour(0)
        );
        assert_eq!(before[(0, row)], after[(0, row)]);
    }
}
