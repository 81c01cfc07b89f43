//! Seeded stand-ins for music, speech and drums.

use std::f32::consts::TAU;

use fastrand::Rng;

/// From -1 to 1.
pub fn noise(random: &mut Rng) -> f32 {
    2.0 * random.f32() - 1.0
}

pub fn samples(hz: u32, ms: f32) -> usize {
    (ms * hz as f32 / 1000.0).round() as usize
}

/// Rounds to the steps of a converter.
pub fn quantise(audio: &mut [f32], bits: u32) {
    let steps = (1 << (bits - 1)) as f32;
    for sample in audio {
        *sample = (*sample * steps).round() / steps;
    }
}

/// Adds a decaying partial.
fn ring(audio: &mut [f32], turn: f32, amplitude: f32, decay: f32) {
    let (sin, cos) = f64::from(turn).sin_cos();
    let (mut x, mut y) = (0.0, f64::from(amplitude));
    let keep = 1.0 - f64::from(decay);
    for sample in audio {
        *sample += x as f32;
        (x, y) = (keep * (x * cos + y * sin), keep * (y * cos - x * sin));
    }
}

/// Overlapping plucked notes over faint hiss, in 16 bits.
pub fn music(hz: u32, ms: f32, seed: u64) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    let mut audio: Vec<_> = (0..samples(hz, ms))
        .map(|_| 0.001 * noise(&mut random))
        .collect();
    for start in (0..audio.len()).step_by(samples(hz, 230.0)) {
        let pitch = 110.0 * (3.0 * random.f32()).exp2();
        let mut note = vec![0.0; audio.len() - start];
        for harmonic in [1.0, 2.0, 3.0, 4.0] {
            ring(
                &mut note,
                TAU * pitch * harmonic / hz as f32,
                0.1 / harmonic,
                2.0 / hz as f32,
            );
        }
        for (at, (sample, note)) in audio[start..].iter_mut().zip(note).enumerate() {
            *sample += note * (at as f32 / samples(hz, 2.0) as f32).min(1.0);
        }
    }
    quantise(&mut audio, 16);
    audio
}

/// Syllables of a gliding pulse train through formants, with pauses and room noise.
pub fn speech(hz: u32, ms: f32, seed: u64) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    let mut audio: Vec<_> = (0..samples(hz, ms))
        .map(|_| 0.0005 * noise(&mut random))
        .collect();
    let mut start = samples(hz, 100.0);
    while start < audio.len() {
        let length = samples(hz, 150.0 + 200.0 * random.f32());
        let formants = [300.0, 900.0, 2200.0].map(|lowest| lowest * (1.0 + 0.6 * random.f32()));
        let (pitch, mut at) = (90.0 + 100.0 * random.f32(), 0);
        while at < length && start + at < audio.len() {
            let progress = at as f32 / length as f32;
            let end = (start + at + samples(hz, 40.0)).min(audio.len());
            for formant in formants {
                let amplitude = 80.0 / formant * (0.5 * TAU * progress).sin();
                ring(
                    &mut audio[start + at..end],
                    TAU * formant / hz as f32,
                    amplitude,
                    250.0 / hz as f32,
                );
            }
            at += (hz as f32 / (pitch * (1.0 - 0.2 * progress))) as usize;
        }
        start += length + samples(hz, 20.0 + 200.0 * random.f32());
    }
    audio
}

/// A drum hit: a decaying thump and decaying noise.
pub fn hit(hz: u32, ms: f32, random: &mut Rng) -> Vec<f32> {
    let (rattle, decay) = (0.4 * random.f32(), (15.0 + 30.0 * random.f32()) / hz as f32);
    let mut audio: Vec<_> = (0..samples(hz, ms))
        .map(|at| rattle * noise(random) * (-decay * at as f32).exp())
        .collect();
    ring(
        &mut audio,
        TAU * (50.0 + 150.0 * random.f32()) / hz as f32,
        0.4,
        decay,
    );
    audio
}
