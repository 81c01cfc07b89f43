//! Audio as levels by semitone over time: the form in which passages are compared.

use std::ops::Range;

use crate::dsp::stft::Stft;
use crate::dsp::{SampleRate, fft, window};

/// Bands from 54 Hz to 9.3 kHz.
pub const BANDS: usize = 80;
/// The unit of a level.
pub const STEP_DB: f32 = 0.75;
/// A frame lasts so many hops: 93 ms, which tells semitones apart from 180 Hz on.
pub const FRAME_HOPS: usize = 4;

const HOP_MS: f32 = 23.2;
/// Level 0, which is silence, lies this far below a full-scale sine.
const RANGE_DB: f32 = 140.0;
/// The bands below this one are as narrow as a frame allows, and those above are semitones.
const FIRST_SEMITONE: usize = 12;
const FIRST_SEMITONE_HZ: f32 = 183.0;
const NARROWEST_HZ: f32 = 10.77;
/// Audio is analysed at the lowest fraction of its rate that is at least this.
const LEAST_HZ: u32 = 20_000;
/// The gain of every second channel in the mix. Channels of opposite polarity must not cancel.
const ODD_GAIN: f32 = 0.75;

/// The level of each band.
pub type Frame = [u8; BANDS];

fn decimation(rate: SampleRate) -> usize {
    (rate.hz() / LEAST_HZ).max(1) as usize
}

/// The samples from one frame to the next.
pub fn hop(rate: SampleRate) -> usize {
    rate.samples(HOP_MS / decimation(rate) as f32) * decimation(rate)
}

/// The bins of each band, in a spectrum of so many `bins` up to `highest_hz`.
pub fn bands(bins: usize, highest_hz: f32) -> [Range<usize>; BANDS] {
    let edge = |band: usize| {
        let steps = band as f32 - FIRST_SEMITONE as f32;
        let hz = if steps < 0.0 {
            FIRST_SEMITONE_HZ + steps * NARROWEST_HZ
        } else {
            FIRST_SEMITONE_HZ * (steps / 12.0).exp2()
        };
        ((hz / highest_hz * (bins - 1) as f32).round() as usize).min(bins)
    };
    std::array::from_fn(|band| edge(band)..edge(band + 1))
}

/// The mean of the channels in `span`.
pub fn mix(channels: &[Vec<f32>], span: Range<usize>) -> Vec<f32> {
    let mut mono = vec![0.0; span.len()];
    for (samples, gain) in channels.iter().zip([1.0, ODD_GAIN].into_iter().cycle()) {
        crate::dsp::add_scaled(
            &mut mono,
            gain / channels.len() as f32,
            &samples[span.clone()],
        );
    }
    mono
}

/// The frames that lie wholly in `mono`, the first at its start.
pub fn frames(mono: &[f32], rate: SampleRate) -> Vec<Frame> {
    let factor = decimation(rate);
    // What a plain sum lets alias is alike in passages that are alike.
    let low: Vec<f32> = (mono.chunks_exact(factor).map(|run| run.iter().sum())).collect();
    let hop = hop(rate) / factor;
    let mut stft = Stft::new(window::hann(FRAME_HOPS * hop));
    let mut spectrum = stft.zeros();
    let bands = bands(spectrum.len(), (rate.hz() / 2) as f32 / factor as f32);
    let zero_db = 20.0 * ((hop * factor) as f32).log10() - RANGE_DB;
    let frame = |samples| {
        stft.analyse(samples, &mut spectrum);
        std::array::from_fn(|band| {
            let power = fft::energy(&spectrum[bands[band].clone()]);
            ((10.0 * std::f32::consts::LOG10_2 * power.log2() - zero_db) / STEP_DB) as u8
        })
    };
    low.windows(FRAME_HOPS * hop)
        .step_by(hop)
        .map(frame)
        .collect()
}
