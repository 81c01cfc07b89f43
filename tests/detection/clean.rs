//! Audio that looks like damage and is none.

use std::f32::consts::TAU;

use fastrand::Rng;

use crate::listen::gaps;
use crate::signals::{hit, music, noise, quantise, samples, speech};

const HZ: u32 = 44_100;

/// Checks the channels that `make` gives for each of several seeds, as a file and in the plugin.
/// The judge is a trained model and these are its hardest cases, so a stray alarm is allowed.
fn check(make: impl Fn(u64, &mut Rng) -> Vec<Vec<f32>>) {
    const MOST_ALARMS: usize = 3;
    let clips: Vec<_> = (0..8)
        .map(|seed| make(seed, &mut Rng::with_seed(seed)))
        .collect();
    for lookahead_ms in [None, Some(500.0)] {
        let alarms: Vec<_> = clips
            .iter()
            .flat_map(|audio| gaps(HZ, audio, lookahead_ms))
            .collect();
        assert!(
            alarms.len() <= MOST_ALARMS,
            "{lookahead_ms:?} ms: {alarms:?}"
        );
    }
}

/// A sixteenth note at 100 to 150 beats a minute.
fn sixteenth(random: &mut Rng) -> usize {
    samples(HZ, 100.0 + 50.0 * random.f32())
}

fn fade_in(audio: &mut [f32], length: usize) {
    for (at, sample) in audio.iter_mut().take(length).enumerate() {
        *sample *= at as f32 / length as f32;
    }
}

fn fade_out(audio: &mut [f32], length: usize) {
    for (at, sample) in audio.iter_mut().rev().take(length).enumerate() {
        *sample *= at as f32 / length as f32;
    }
}

#[test]
fn music_and_speech() {
    check(|seed, _| vec![music(HZ, 3000.0, seed), speech(HZ, 3000.0, seed)]);
}

#[test]
fn gated_drums() {
    check(|seed, random| {
        let step = sixteenth(random);
        let kit = [(); 3].map(|()| {
            let mut sample = hit(HZ, 40.0 + 45.0 * random.f32(), random);
            fade_out(&mut sample, 30 + seed as usize % 2 * 100);
            sample.resize(step, 0.0);
            sample
        });
        vec![
            (0..24)
                .flat_map(|_| kit[random.usize(..3)].clone())
                .collect(),
        ]
    });
}

#[test]
fn drums_over_music() {
    check(|seed, random| {
        let mut audio = music(HZ, 3000.0, seed);
        for beat in audio.chunks_mut(2 * sixteenth(random)) {
            let mut drum = hit(HZ, 150.0, random);
            fade_out(&mut drum, 2000);
            for (sample, drum) in beat.iter_mut().zip(drum) {
                *sample += drum;
            }
        }
        vec![audio]
    });
}

#[test]
fn gated_speech() {
    check(|seed, _| {
        let (threshold, hold) = (0.01, samples(HZ, 30.0));
        let ramp = [1.0, 0.005][seed as usize % 2];
        let (mut audio, mut open_for, mut gain) = (speech(HZ, 4000.0, seed), 0, 0.0_f32);
        for sample in &mut audio {
            open_for = if sample.abs() > threshold {
                hold
            } else {
                open_for.saturating_sub(1)
            };
            gain = (gain + if open_for > 0 { ramp } else { -ramp }).clamp(0.0, 1.0);
            *sample *= gain;
        }
        vec![audio]
    });
}

#[test]
fn chopped_edits_and_rhythmic_gates() {
    for shuffles in [false, true] {
        check(|seed, random| {
            let (source, step) = (music(HZ, 4000.0, seed), sixteenth(random));
            let mut audio = Vec::new();
            for slot in 0..24 {
                let from = if shuffles {
                    random.usize(..source.len() - step)
                } else {
                    slot * step
                };
                // Without fades, this would be lost buffers.
                let mut slice = source[from..from + step * 3 / 5].to_vec();
                fade_in(&mut slice, 100);
                fade_out(&mut slice, 100 + seed as usize % 2 * 200);
                audio.extend(slice);
                audio.resize((slot + 1) * step, 0.0);
            }
            vec![audio]
        });
    }
}

#[test]
fn loops_that_repeat_exactly() {
    check(|seed, random| {
        // A loop that broke into other audio would be a stuck buffer.
        let source = music(HZ, 700.0, seed);
        let mut cycle = source[source.len() - random.usize(64..4000)..].to_vec();
        fade_in(&mut cycle, 32);
        fade_out(&mut cycle, 32);
        let mut audio = cycle.repeat(HZ as usize / cycle.len());
        let roll = hit(HZ, 30.0 + 60.0 * random.f32(), random);
        audio.extend(roll.repeat(3));
        vec![audio]
    });
}

#[test]
fn square_and_other_plain_waves() {
    let waves: [fn(f32) -> f32; 5] = [
        |phase| (0.5 - phase).signum(),
        |phase| f32::from(phase < 0.25),
        |phase| (TAU * phase).sin().max(0.0),
        |phase| (30.0 * (phase - 0.5).abs()).round() / 8.0 - 1.0,
        |phase| 2.0 * phase - 1.0,
    ];
    check(|seed, random| {
        let melody = |wave: fn(f32) -> f32| {
            let mut random = random.clone();
            let notes = (0..12).flat_map(|_| {
                let period = random.usize(40..800);
                (0..6000 / period * period)
                    .map(move |at| 0.3 * wave((at % period) as f32 / period as f32))
            });
            let (pole, mut low) = ([1.0, 0.3][seed as usize % 2], 0.0);
            let mut audio: Vec<_> = notes
                .map(|sample| {
                    low += pole * (sample - low);
                    low
                })
                .collect();
            quantise(&mut audio, 16);
            audio
        };
        waves.map(melody).to_vec()
    });
}

#[test]
fn clipped_masters() {
    check(|seed, random| {
        let (drive, ceiling) = (4.0 + 30.0 * random.f32(), [1.0, 0.7][seed as usize % 2]);
        let drums = (0..12).flat_map(|_| hit(HZ, 170.0, random));
        let mix = music(HZ, 2000.0, seed)
            .into_iter()
            .zip(drums)
            .map(|(music, drum)| music + drum);
        vec![
            mix.map(|sample| (drive * sample).clamp(-ceiling, ceiling))
                .collect(),
        ]
    });
}

#[test]
fn quiet_fades_at_8_and_16_bits() {
    for (bits, depth) in [(8, 6.0), (16, 12.0)] {
        check(|seed, random| {
            let mut audio = if seed < 4 {
                music(HZ, 3000.0, seed)
            } else {
                speech(HZ, 3000.0, seed)
            };
            let (length, dither) = (audio.len() as f32, (seed % 2) as f32 / 32768.0);
            for (at, sample) in audio.iter_mut().enumerate() {
                *sample *= (-depth * at as f32 / length).exp();
            }
            quantise(&mut audio, bits);
            vec![
                audio
                    .iter()
                    .map(|sample| sample + dither * noise(random).round())
                    .collect(),
            ]
        });
    }
}

#[test]
fn silent_channels_and_the_end_of_a_region() {
    check(|seed, _| {
        let mut region = music(HZ, 1000.0, seed);
        region.resize(2 * HZ as usize, 0.0);
        vec![region.clone(), vec![0.0; region.len()], region]
    });
}

#[test]
fn hard_panned_parts_that_start_and_stop() {
    check(|seed, _| {
        let mut part = music(HZ, 4000.0, seed + 100);
        for (index, bar) in part.chunks_mut(HZ as usize * 7 / 10).enumerate() {
            fade_in(bar, 100);
            fade_out(bar, 2000);
            if index % 2 == 0 {
                bar.fill(0.0);
            }
        }
        vec![music(HZ, 4000.0, seed), part]
    });
}

#[test]
fn plateaus_in_coarse_samples_that_were_resampled() {
    check(|seed, _| {
        let mut coarse = music(HZ / 8, 3000.0, seed);
        quantise(&mut coarse, 5);
        let held: Vec<_> = coarse.iter().flat_map(|&sample| [sample; 8]).collect();
        let smooth = |audio: Vec<f32>, _| {
            audio
                .windows(4)
                .map(|x| x.iter().sum::<f32>() / 4.0)
                .collect()
        };
        let mut audio: Vec<f32> = (0..4).fold(held, smooth);
        quantise(&mut audio, 16);
        vec![audio]
    });
}
