//! A short piece for electric piano, strings and bass.

use std::f64::consts::{FRAC_PI_2, TAU};

use lacuna::dsp::SampleRate;
use rustfft::num_complex::Complex64;

const BEAT_SECONDS: f64 = 0.625;
/// The piece is played so many times, which gives a hole something to be filled from.
const VERSES: usize = 2;
const TAIL_SECONDS: f64 = 2.0;
const PEAK_LEVEL: f32 = 0.7;
/// The hiss of a quiet studio, 72 dB below full scale.
const NOISE_LEVEL: f32 = 4e-4;

/// The bass and four voices of each bar, as MIDI keys: Fmaj7, G6, Am7, Cmaj9.
const BARS: [(u8, [u8; 4]); 4] = [
    (41, [57, 60, 64, 65]),
    (43, [59, 62, 64, 67]),
    (45, [57, 60, 64, 67]),
    (36, [55, 59, 62, 64]),
];
/// The voice that the piano plays on each eighth note.
const ARPEGGIO: [usize; 8] = [0, 2, 1, 3, 2, 1, 3, 2];
/// The tune: beat, MIDI key, and length in beats.
const MELODY: [(f64, u8, f64); 11] = [
    (0.0, 76, 1.5),
    (1.5, 77, 0.5),
    (2.0, 81, 2.0),
    (4.0, 79, 1.5),
    (5.5, 76, 0.5),
    (6.0, 74, 2.0),
    (8.0, 72, 1.0),
    (9.0, 76, 1.0),
    (10.0, 79, 1.0),
    (11.0, 74, 1.0),
    (12.0, 76, 4.0),
];
/// The room's echoes in each channel: delay in milliseconds, and feedback.
const ECHOES: [[(f32, f32); 3]; 2] = [
    [(43.0, 0.62), (67.0, 0.55), (101.0, 0.45)],
    [(47.0, 0.6), (73.0, 0.53), (97.0, 0.47)],
];
const ROOM_LEVEL: f32 = 0.12;

struct Instrument {
    /// The level of each harmonic.
    harmonics: &'static [f64],
    attack_seconds: f64,
    /// The time constant of the fundamental. Higher harmonics die sooner.
    decay_seconds: f64,
    release_seconds: f64,
}

const PIANO: Instrument = Instrument {
    harmonics: &[1.0, 0.45, 0.22, 0.16, 0.07, 0.05, 0.03, 0.02, 0.012, 0.008],
    attack_seconds: 0.004,
    decay_seconds: 1.3,
    release_seconds: 0.15,
};
const STRINGS: Instrument = Instrument {
    harmonics: &[1.0, 0.5, 0.3, 0.18, 0.1, 0.06, 0.035, 0.02],
    attack_seconds: 0.35,
    decay_seconds: 30.0,
    release_seconds: 0.3,
};
const BASS: Instrument = Instrument {
    harmonics: &[1.0, 0.55, 0.2, 0.08],
    attack_seconds: 0.01,
    decay_seconds: 2.2,
    release_seconds: 0.1,
};

struct Note {
    /// A MIDI key, with a fraction for detuning.
    key: f64,
    beat: f64,
    beats: f64,
    level: f64,
    /// From 0 at the left to 1 at the right.
    pan: f64,
}

/// Twenty-two seconds of stereo, the same on every call.
pub fn compose(rate: SampleRate) -> [Vec<f32>; 2] {
    let seconds = 4.0 * (VERSES * BARS.len()) as f64 * BEAT_SECONDS + TAIL_SECONDS;
    let mut mix = [0, 1].map(|_| vec![0.0; (seconds * f64::from(rate.hz())) as usize]);
    let mut play = |instrument: &Instrument, key: f64, beat, beats, level, pan| {
        instrument.play(
            &Note {
                key,
                beat,
                beats,
                level,
                pan,
            },
            rate,
            &mut mix,
        );
    };
    for (bar, (bass, voices)) in BARS.repeat(VERSES).into_iter().enumerate() {
        let beat = 4.0 * bar as f64;
        play(&BASS, bass.into(), beat, 4.0, 0.8, 0.5);
        for (voice, key) in voices.into_iter().enumerate() {
            let side = (voice % 2) as f64;
            play(
                &STRINGS,
                f64::from(key) + 0.06 * (side - 0.5),
                beat,
                4.0,
                0.12,
                0.2 + 0.6 * side,
            );
        }
        for (eighth, voice) in ARPEGGIO.into_iter().enumerate() {
            let pan = 0.25 + 0.15 * voice as f64;
            play(
                &PIANO,
                voices[voice].into(),
                beat + eighth as f64 / 2.0,
                1.0,
                0.35,
                pan,
            );
        }
    }
    for verse in 0..VERSES {
        let first = 4.0 * (verse * BARS.len()) as f64;
        for (beat, key, beats) in MELODY {
            play(&PIANO, key.into(), first + beat, beats, 0.6, 0.55);
        }
    }
    master(&mut mix, rate);
    mix
}

impl Instrument {
    fn play(&self, note: &Note, rate: SampleRate, [left, right]: &mut [Vec<f32>; 2]) {
        let hz = f64::from(rate.hz());
        let turn = TAU * 440.0 * ((note.key - 69.0) / 12.0).exp2() / hz;
        let mut partials: Vec<_> = (1..)
            .zip(self.harmonics)
            .map(|(number, &level)| {
                let decay = (-f64::from(number).sqrt() / (self.decay_seconds * hz)).exp();
                (
                    Complex64::from(level * note.level),
                    Complex64::from_polar(decay, turn * f64::from(number)),
                )
            })
            .collect();
        let (start, held) = (
            (note.beat * BEAT_SECONDS * hz) as usize,
            note.beats * BEAT_SECONDS,
        );
        let (to_right, to_left) = (note.pan * FRAC_PI_2).sin_cos();
        // After eight time constants a released note is below the hiss.
        let frames = ((held + 8.0 * self.release_seconds) * hz) as usize;
        for (frame, (left, right)) in left[start..]
            .iter_mut()
            .zip(&mut right[start..])
            .take(frames)
            .enumerate()
        {
            let seconds = frame as f64 / hz;
            let envelope = (seconds / self.attack_seconds).min(1.0)
                * ((held - seconds).min(0.0) / self.release_seconds).exp();
            let mut sample = 0.0;
            for (phasor, step) in &mut partials {
                sample += envelope * phasor.im;
                *phasor *= *step;
            }
            *left += (sample * to_left) as f32;
            *right += (sample * to_right) as f32;
        }
    }
}

/// Adds the room and the hiss, and sets the level.
fn master(mix: &mut [Vec<f32>; 2], rate: SampleRate) {
    for (channel, echoes) in mix.iter_mut().zip(ECHOES) {
        let dry = channel.clone();
        for (delay_ms, feedback) in echoes {
            let (delay, mut wet) = (rate.samples(delay_ms), dry.clone());
            for frame in delay..wet.len() {
                wet[frame] += feedback * wet[frame - delay];
                channel[frame] += ROOM_LEVEL * wet[frame - delay];
            }
        }
    }
    let peak = mix
        .iter()
        .flatten()
        .fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
    let mut random = fastrand::Rng::with_seed(1);
    for sample in mix.iter_mut().flatten() {
        *sample = *sample * PEAK_LEVEL / peak + NOISE_LEVEL * (random.f32() - 0.5);
    }
}
