//! Test signals, ways to repair them, and measures in decibels.

use std::f64::consts::TAU;
use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::inpaint::Method;
use lacuna::stream::{self, Channels, Format, Mark, Settings};

pub const HZ: u32 = 48_000;

/// A time in milliseconds as a position at [`HZ`].
pub fn at(ms: usize) -> usize {
    ms * HZ as usize / 1000
}

pub fn span(ms: Range<usize>) -> Range<usize> {
    at(ms.start)..at(ms.end)
}

pub fn synthesise(ms: usize, hz: u32, mut sample: impl FnMut(f64) -> f64) -> Vec<f32> {
    let times = (0..ms * hz as usize / 1000).map(|index| index as f64 / f64::from(hz));
    times.map(|time| sample(time) as f32).collect()
}

pub fn hiss(ms: usize, level_db: f32, seed: u64) -> Vec<f32> {
    let (mut random, width) = (
        fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
        12_f32.sqrt() * 10_f32.powf(level_db / 20.0),
    );
    (0..at(ms)).map(|_| width * (random.f32() - 0.5)).collect()
}

pub fn mix(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

/// Three held notes of six partials each, at about -20 dBFS.
pub fn chord(time: f64) -> f64 {
    let partial = |hz: f64, n: f64| 0.07 / n * (TAU * hz * n * time + hz * n * n).sin();
    let note = |hz: f64| (1..=6).map(|n| partial(hz, n.into())).sum::<f64>();
    note(196.0) + note(246.9) + note(293.7)
}

/// The chord over hiss at -60 dBFS.
pub fn music(ms: usize) -> Vec<f32> {
    mix(&synthesise(ms, HZ, chord), &hiss(ms, -60.0, 1))
}

/// A vowel whose pitch swings between 120 and 200 Hz three times a second.
pub fn voice(time: f64) -> f64 {
    let cycles = 160.0 * time + 40.0 * (TAU * 3.0 * time).sin() / (TAU * 3.0);
    let partial = |n: f64| 0.1 / (1.0 + (n - 3.0).powi(2) / 4.0) * (TAU * n * cycles).sin();
    (1..=14).map(|n| partial(n.into())).sum()
}

/// Adds a burst of noise that starts at -12 dBFS and dies away within about 60 ms.
pub fn strike(audio: &mut [f32], start: usize, seed: u64) {
    for (index, (sample, noise)) in audio[start..]
        .iter_mut()
        .zip(hiss(150, -12.0, seed))
        .enumerate()
    {
        *sample += noise * (-(index as f32) / at(10) as f32).exp();
    }
}

/// How to repair. The default is Auto without texture, at the usual look-ahead.
#[derive(Clone, Copy)]
pub struct Setup {
    pub method: Method,
    pub texture: f32,
    pub lookahead_ms: f32,
    pub hz: u32,
}

pub const PLAIN: Setup = Setup {
    method: Method::Auto,
    texture: 0.0,
    lookahead_ms: stream::DEFAULT_LOOKAHEAD_MS,
    hz: HZ,
};

pub const TEXTURED: Setup = Setup {
    texture: lacuna::inpaint::DEFAULT_TEXTURE,
    ..PLAIN
};

impl Setup {
    pub fn repair_channels(
        self,
        audio: &mut [Vec<f32>],
        gaps: &[Range<usize>],
    ) -> Vec<stream::Repair> {
        let format = Format::new(
            SampleRate::new(self.hz).unwrap(),
            audio.len(),
            self.lookahead_ms,
        );
        let settings = Settings {
            detect: false,
            method: self.method,
            crossfade_ms: 0.0,
            texture: self.texture,
            ..Settings::default()
        };
        let mark =
            |gap: &Range<usize>| Mark::exact(Channels::All, gap.start as i64..gap.end as i64);
        stream::repair(
            audio,
            format.unwrap(),
            settings,
            gaps.iter().map(mark).collect(),
        )
        .unwrap()
    }

    pub fn repair_all(self, clean: &[f32], gaps: &[Range<usize>]) -> Vec<f32> {
        let mut audio = [clean.to_vec()];
        gaps.iter().for_each(|gap| audio[0][gap.clone()].fill(0.0));
        self.repair_channels(&mut audio, gaps);
        let [repaired] = audio;
        repaired
    }

    pub fn repair(self, clean: &[f32], gap: &Range<usize>) -> Vec<f32> {
        self.repair_all(clean, std::slice::from_ref(gap))
    }
}

pub fn level_db(samples: &[f32]) -> f32 {
    10.0 * (samples.iter().map(|x| x * x).sum::<f32>() / samples.len() as f32).log10()
}

pub fn difference(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The signal-to-distortion ratio over all `gaps` together.
pub fn sdr_db(clean: &[f32], repaired: &[f32], gaps: &[Range<usize>]) -> f32 {
    let inside = |audio: &[f32]| -> Vec<f32> {
        gaps.iter()
            .flat_map(|gap| audio[gap.clone()].to_vec())
            .collect()
    };
    level_db(&inside(clean)) - level_db(&inside(&difference(clean, repaired)))
}

/// The sharpest bend, which is what a click is.
pub fn sharpest(samples: &[f32]) -> f32 {
    samples
        .windows(3)
        .map(|x| (x[0] - 2.0 * x[1] + x[2]).abs())
        .fold(0.0, f32::max)
}

/// Asserts that a figure lies in a range, and prints it.
#[track_caller]
pub fn expect(what: &str, figure: f32, range: impl std::ops::RangeBounds<f32>) {
    println!("{what}: {figure:.2}");
    assert!(range.contains(&figure), "{what}: {figure}");
}

pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, x| x.abs().max(peak))
}
