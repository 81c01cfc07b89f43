//! Synthetic music, and gaps to cut into it.

use std::f32::consts::TAU;
use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::stream::{Channels, DEFAULT_LOOKAHEAD_MS, Format, Mark};

const NOTE_S: f32 = 0.37;
const VOICES: usize = 3;
const PARTIALS: usize = 6;
/// Longer audio repeats after this, under fresh noise.
const TUNE_S: usize = 12;
const SYLLABLE_MS: f32 = 220.0;
const PHRASE_SYLLABLES: usize = 9;

pub struct Clip {
    pub rate: SampleRate,
    pub channels: Vec<Vec<f32>>,
    pub marks: Vec<Mark>,
}

impl Clip {
    /// Three voices that reach each channel with their own delay and level, over a noise floor.
    pub fn music(rate_hz: u32, channels: usize, seconds: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let rate = SampleRate::new(rate_hz).expect("a supported rate");
        let tune = seconds.min(TUNE_S) * rate_hz as usize;
        let voices: Vec<_> = (0..VOICES)
            .map(|_| voice(rate, tune, &mut random))
            .collect();
        let channel = |_| {
            let mut mix = vec![0.0; tune];
            for voice in &voices {
                let (delay, gain) = (rate.samples(random.f32()), 0.05 + 0.05 * random.f32());
                let delayed = voice.iter().cycle().skip(delay);
                mix.iter_mut()
                    .zip(delayed)
                    .for_each(|(sum, sample)| *sum += gain * sample);
            }
            let looped = mix.iter().cycle().take(seconds * rate_hz as usize);
            looped
                .map(|sample| sample + 0.001 * (random.f32() - 0.5))
                .collect()
        };
        Self {
            rate,
            channels: (0..channels).map(channel).collect(),
            marks: Vec::new(),
        }
    }

    /// One voice: syllables of a gliding pitch and two moving formants, with pauses between phrases.
    pub fn speech(rate_hz: u32, seconds: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let rate = SampleRate::new(rate_hz).expect("a supported rate");
        let mut samples = vec![0.0; seconds * rate_hz as usize];
        for (number, part) in samples.chunks_mut(rate.samples(SYLLABLE_MS)).enumerate() {
            if number % PHRASE_SYLLABLES != PHRASE_SYLLABLES - 1 {
                syllable(part, rate_hz as f32, &mut random);
            }
            part.iter_mut()
                .for_each(|sample| *sample += 0.001 * (random.f32() - 0.5));
        }
        Self {
            rate,
            channels: vec![samples],
            marks: Vec::new(),
        }
    }

    /// Zeroes all channels for `gap_ms` every `period_ms`, clear of the first and last second.
    pub fn with_gaps(mut self, gap_ms: f32, period_ms: f32) -> Self {
        let (second, len) = (self.rate.hz() as usize, self.rate.samples(gap_ms));
        for start in (second..self.frames() - second).step_by(self.rate.samples(period_ms)) {
            self.cut(Channels::All, start..start + len);
        }
        self
    }

    /// Zeroes a random tenth of each channel's slots, clear of the first and last second.
    pub fn with_scattered_loss(mut self, slot_ms: f32) -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let (second, len) = (self.rate.hz() as usize, self.rate.samples(slot_ms));
        for start in (second..self.frames() - second).step_by(len) {
            for channel in (0..self.channels.len()).filter(|_| random.u8(..10) == 0) {
                self.cut(Channels::One(channel), start..start + len);
            }
        }
        self
    }

    fn cut(&mut self, channels: Channels, gap: Range<usize>) {
        for channel in channels.among(self.channels.len()) {
            self.channels[channel][gap.clone()].fill(0.0);
        }
        self.marks
            .push(Mark::exact(channels, gap.start as i64..gap.end as i64));
    }

    pub fn frames(&self) -> usize {
        self.channels[0].len()
    }

    pub fn seconds(&self) -> f64 {
        self.frames() as f64 / f64::from(self.rate.hz())
    }

    pub fn format(&self) -> Format {
        Format::new(self.rate, self.channels.len(), DEFAULT_LOOKAHEAD_MS)
            .expect("a supported format")
    }

    /// The channel and samples of every gap.
    pub fn gaps(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.marks.iter().flat_map(|mark| {
            let channels = mark.gap.channels.among(self.channels.len());
            channels.map(|channel| (channel, mark.gap.start.0 as usize..mark.gap.end.0 as usize))
        })
    }
}

/// Plucked notes that each ring on under the next two, wrapping round at the end.
fn voice(rate: SampleRate, frames: usize, random: &mut fastrand::Rng) -> Vec<f32> {
    let mut samples = vec![0.0; frames];
    let step = rate.samples(1000.0 * NOTE_S);
    for start in (random.usize(..step)..frames).step_by(step) {
        let pitch_hz = 110.0 * 2_f32.powf(f32::from(random.u8(..36)) / 12.0);
        for age in 0..3 * step {
            let time_s = age as f32 / rate.hz() as f32;
            let level = (time_s / 0.01).min(1.0) * (1.0 - time_s / (3.0 * NOTE_S)).powi(2);
            let partial =
                |number: usize| (TAU * pitch_hz * number as f32 * time_s).sin() / number as f32;
            samples[(start + age) % frames] += level * (1..=PARTIALS).map(partial).sum::<f32>();
        }
    }
    samples
}

/// Pulses and breath through two resonators.
fn syllable(samples: &mut [f32], rate_hz: f32, random: &mut fastrand::Rng) {
    const DAMPING_HZ: f32 = 50.0;
    let mut glide = |low: f32, high: f32| [(); 2].map(|()| low + (high - low) * random.f32());
    let [pitch, formants @ ..] = [
        glide(110.0, 170.0),
        glide(300.0, 800.0),
        glide(900.0, 2300.0),
    ];
    let (mut phase, mut states, length) = (0.0, [[0.0; 2]; 2], samples.len() as f32);
    let radius = (-TAU * DAMPING_HZ / rate_hz).exp();
    for (index, sample) in samples.iter_mut().enumerate() {
        let share = index as f32 / length;
        let cycles = |[from, to]: [f32; 2]| (from + share * (to - from)) / rate_hz;
        phase += cycles(pitch);
        let source = phase.floor() + 0.02 * (random.f32() - 0.5);
        phase = phase.fract();
        for (formant, [last, older]) in formants.into_iter().zip(&mut states) {
            let (sin, cos) = (TAU * cycles(formant)).sin_cos();
            (*last, *older) = (
                sin * source + radius * (2.0 * cos * *last - radius * *older),
                *last,
            );
            *sample += 0.2 * (TAU * share / 2.0).sin() * *last;
        }
    }
}
