//! The cross-channel methods, through the engine, from job to job.

use std::f32::consts::TAU;
use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::inpaint::{DEFAULT_TEXTURE, Method};
use lacuna::stream::{self, Channels, DEFAULT_LOOKAHEAD_MS, Format, Mark, Settings};

const HZ: usize = 16_000;

/// A channel and a span of it.
type Gap = (usize, Range<usize>);

/// Low-pass noise, which nothing but another channel can predict.
fn noise(seed: u64, len: usize) -> Vec<f32> {
    // Forked, because generators with adjacent seeds are correlated.
    let (mut random, mut state) = (fastrand::Rng::with_seed(seed).fork(), 0.0);
    let mut next = || {
        state = 0.8 * state + 0.2 * (random.f32() - 0.5);
        state
    };
    (0..len).map(|_| next()).collect()
}

/// Three voices that each play a new decaying note four times a second.
fn music(hz: usize, len: usize) -> Vec<f32> {
    let (mut random, mut mix) = (fastrand::Rng::with_seed(1), vec![0.0; len]);
    for start in (0..len).step_by(hz / 12) {
        let step = TAU * 110.0 * (random.f32() * 4.0).exp2() / hz as f32;
        for (n, sample) in mix[start..].iter_mut().take(hz).enumerate() {
            let (phase, seconds) = (step * n as f32, n as f32 / hz as f32);
            let envelope = (200.0 * seconds).min(1.0) * (-8.0 * seconds).exp();
            *sample += 0.1 * envelope * (phase.sin() + 0.3 * (3.0 * phase).sin());
        }
    }
    mix
}

/// What microphones at different distances hear of `source`: the direct sound, one echo, and noise
/// of their own about 30 dB down. Every second one is inverted.
fn microphones(source: &[f32], count: usize) -> Vec<Vec<f32>> {
    let microphone = |index: usize| {
        let (delay, polarity) = (7 * index, [1.0, -1.0][index % 2]);
        let ago = |n: usize, lag: usize| n.checked_sub(lag).map_or(0.0, |n| source[n]);
        let hiss = noise(100 + index as u64, source.len())
            .into_iter()
            .enumerate();
        hiss.map(|(n, hiss)| {
            polarity * (ago(n, delay) + 0.3 * ago(n, 20 + 2 * delay)) + 0.03 * hiss
        })
        .collect()
    };
    (0..count).map(microphone).collect()
}

/// Slots of 10 ms, of which each channel loses `share` at random.
fn packet_loss(clean: &[Vec<f32>], share: f32) -> Vec<Gap> {
    let (mut random, slot) = (fastrand::Rng::with_seed(2), HZ / 100);
    let slots =
        |channel| (1..clean[0].len() / slot - 1).map(move |n| (channel, n * slot..(n + 1) * slot));
    (0..clean.len())
        .flat_map(slots)
        .filter(|_| random.f32() < share)
        .collect()
}

fn repair(
    clean: &[Vec<f32>],
    hz: usize,
    lookahead_ms: f32,
    gaps: &[Gap],
) -> (Vec<Vec<f32>>, Vec<Method>) {
    repair_with(Method::Spatial, 0.0, clean, hz, lookahead_ms, gaps)
}

/// The repaired audio, and the method that rebuilt each gap.
fn repair_with(
    method: Method,
    texture: f32,
    clean: &[Vec<f32>],
    hz: usize,
    lookahead_ms: f32,
    gaps: &[Gap],
) -> (Vec<Vec<f32>>, Vec<Method>) {
    let mut audio = clean.to_vec();
    let mut marks = Vec::new();
    for (channel, span) in gaps {
        audio[*channel][span.clone()].fill(0.0);
        marks.push(Mark::exact(
            Channels::One(*channel),
            span.start as i64..span.end as i64,
        ));
    }
    let format = Format::new(
        SampleRate::new(hz as u32).unwrap(),
        clean.len(),
        lookahead_ms,
    )
    .unwrap();
    let settings = Settings {
        detect: false,
        method,
        texture,
        ..Settings::default()
    };
    let records = stream::repair(&mut audio, format, settings, marks).unwrap();
    (
        audio,
        records
            .iter()
            .map(|record| record.method.unwrap())
            .collect(),
    )
}

fn sdr(clean: &[Vec<f32>], repaired: &[Vec<f32>], gaps: &[Gap]) -> f32 {
    let (mut signal, mut error) = (0.0, 0.0);
    for (channel, span) in gaps {
        for n in span.clone() {
            signal += clean[*channel][n].powi(2);
            error += (clean[*channel][n] - repaired[*channel][n]).powi(2);
        }
    }
    10.0 * (signal / error).log10()
}

fn repaired_sdr(clean: &[Vec<f32>], hz: usize, lookahead_ms: f32, gaps: &[Gap]) -> f32 {
    sdr(clean, &repair(clean, hz, lookahead_ms, gaps).0, gaps)
}

#[test]
fn a_channel_lost_for_ten_seconds_comes_back_without_seams_or_drift() {
    let lost = 2 * HZ..12 * HZ;
    for count in [2, 4] {
        let clean = microphones(&noise(1, 13 * HZ), count);
        let (repaired, methods) = repair(&clean, HZ, DEFAULT_LOOKAHEAD_MS, &[(0, lost.clone())]);
        assert!(methods.iter().all(|&method| method == Method::Spatial));
        let second = |n: usize| sdr(&clean, &repaired, &[(0, n * HZ..(n + 1) * HZ)]);
        let (first, last) = (second(2), second(11));
        assert!(
            first > 22.0 && last > first - 1.0,
            "{count} channels: {first} dB, then {last} dB"
        );
        // The error is noise, so a seam would stand out of its steps.
        let error: Vec<f32> = lost.clone().map(|n| repaired[0][n] - clean[0][n]).collect();
        let steps = || error.windows(2).map(|pair| (pair[1] - pair[0]).powi(2));
        let crest =
            (steps().fold(0.0, f32::max) * error.len() as f32 / steps().sum::<f32>()).sqrt();
        assert!(
            crest < 6.0,
            "{count} channels: a step of {crest} times the usual"
        );
    }
}

#[test]
fn a_long_loss_goes_on_being_rebuilt_after_all_channels_drop_out() {
    let clean = microphones(&noise(2, 8 * HZ), 2);
    let gaps = [(0, 2 * HZ..7 * HZ), (1, 5 * HZ..5 * HZ + HZ / 2)];
    let (repaired, _) = repair(&clean, HZ, DEFAULT_LOOKAHEAD_MS, &gaps);
    let sdr = sdr(&clean, &repaired, &[(0, 6 * HZ..7 * HZ)]);
    assert!(sdr > 22.0, "{sdr} dB");
}

#[test]
fn packet_loss_is_rebuilt_however_dense_and_in_however_many_channels() {
    for (count, share, least_db) in [(6, 0.1, 24.0), (6, 0.5, 11.5), (16, 0.1, 24.0)] {
        let clean = microphones(&noise(3, 2 * HZ), count);
        let sdr = repaired_sdr(
            &clean,
            HZ,
            DEFAULT_LOOKAHEAD_MS,
            &packet_loss(&clean, share),
        );
        assert!(sdr > least_db, "{share} of {count} channels: {sdr} dB");
    }
}

#[test]
fn one_side_of_music_is_rebuilt_at_any_rate_and_lookahead() {
    let default = DEFAULT_LOOKAHEAD_MS;
    for (hz, lookahead_ms) in [
        (48_000, default),
        (96_000, default),
        (192_000, default),
        (48_000, 60.0),
        (48_000, 4000.0),
    ] {
        let clean = microphones(&music(hz, 3 * hz), 2);
        for len in [hz / 1000, hz / 50, hz / 5] {
            let sdr = repaired_sdr(&clean, hz, lookahead_ms, &[(1, 2 * hz..2 * hz + len)]);
            assert!(
                sdr > 16.0,
                "{len} samples at {hz} Hz and {lookahead_ms} ms: {sdr} dB"
            );
        }
    }
}

#[test]
fn gaps_at_the_ends_of_the_audio_are_rebuilt() {
    let clean = microphones(&noise(4, HZ), 3);
    for gap in [0..HZ / 50, HZ - HZ / 50..HZ] {
        let sdr = repaired_sdr(&clean, HZ, DEFAULT_LOOKAHEAD_MS, &[(0, gap.clone())]);
        assert!(sdr > 12.0, "{gap:?}: {sdr} dB");
    }
}

#[test]
fn a_track_among_separate_sources_is_rebuilt_as_if_it_were_alone() {
    let tracks = [music(HZ, 3 * HZ), noise(5, 3 * HZ), vec![0.0; 3 * HZ]];
    let gaps = [(0, HZ..HZ + HZ / 50), (0, 2 * HZ..2 * HZ + HZ / 10)];
    let (together, methods) = repair(&tracks, HZ, DEFAULT_LOOKAHEAD_MS, &gaps);
    let (alone, _) = repair(&tracks[..1], HZ, DEFAULT_LOOKAHEAD_MS, &gaps);
    assert_eq!(methods, [Method::Auto; 2]);
    assert!(together[0] == alone[0]);
}

fn level_db(samples: &[f32]) -> f32 {
    10.0 * (samples.iter().map(|x| x * x).sum::<f32>() / samples.len() as f32).log10()
}

/// Two microphones in which the sound changes at `turn`: one source stops or goes on, and another
/// starts, or the first moves. The second microphone is inverted, and 3 ms further away.
fn changing_scene(random: &mut fastrand::Rng, turn: usize) -> Vec<Vec<f32>> {
    let len = turn + HZ;
    let (first, second) = (noise(random.u64(..), len), noise(random.u64(..), len));
    let (bleed, kind) = (10_f32.powf(-0.7 - random.f32()), random.u8(..3));
    let heard = |n: usize| match (n < turn, kind) {
        (true, _) => [first[n], bleed * first[n]],
        (false, 0) => [bleed * second[n], second[n]],
        (false, 1) => [first[n] + bleed * second[n], bleed * first[n] + second[n]],
        (false, _) => [bleed * first[n], first[n]],
    };
    let microphone = |index: usize| {
        let hiss = noise(100 + index as u64, len).into_iter().enumerate();
        let sound = |n: usize| [1.0, -1.0][index] * heard(n.saturating_sub(48 * index))[index];
        hiss.map(|(n, hiss)| sound(n) + 1e-3 * hiss).collect()
    };
    (0..2).map(microphone).collect()
}

#[test]
fn no_fill_is_far_louder_than_what_could_have_been_there() {
    let methods = Method::ALL.into_iter().cycle().take(4 * Method::ALL.len());
    for (seed, method) in (0..).zip(methods) {
        let mut random = fastrand::Rng::with_seed(seed).fork();
        let clean = changing_scene(&mut random, HZ);
        let start = HZ - 400 + random.usize(..800);
        let gap = start..start + [40, 480, 2400, 8000][random.usize(..4)];
        let lookahead_ms = [60.0, DEFAULT_LOOKAHEAD_MS, 4000.0][random.usize(..3)];
        let gaps = [(0, gap.clone())];
        let (repaired, _) = repair_with(method, DEFAULT_TEXTURE, &clean, HZ, lookahead_ms, &gaps);
        let loudest = |samples: &[f32]| samples.chunks(320).map(level_db).fold(f32::MIN, f32::max);
        let excess = loudest(&repaired[0][start..gap.end + 320]) - loudest(&clean[0]);
        assert!(excess < 3.0, "seed {seed}, {method}: {excess} dB");
    }
}

#[test]
fn a_relation_from_the_last_speaker_is_not_used_for_the_next() {
    let (first, second) = (noise(20, 2 * HZ), noise(21, 2 * HZ));
    let pause = HZ - HZ / 4..HZ;
    let microphone = |index: usize| -> Vec<f32> {
        let hiss = noise(22 + index as u64, 2 * HZ);
        let heard = |n: usize| match n {
            _ if pause.contains(&n) => 0.0,
            _ if n < pause.start => [1.0, 0.05][index] * first[n],
            _ => [0.05, 1.0][index] * second[n - 40 * (1 - index)],
        };
        (0..2 * HZ).map(|n| heard(n) + 1e-3 * hiss[n]).collect()
    };
    let clean = [0, 1].map(microphone);
    for len in [HZ / 100, HZ / 30] {
        let gaps = [(0, HZ - 80..HZ - 80 + len)];
        let sdr = repaired_sdr(&clean, HZ, 4000.0, &gaps);
        assert!(sdr > -1.5, "{len} samples: {sdr} dB");
    }
}

#[test]
fn texture_tops_up_what_a_partner_lacks_and_leaves_the_rest() {
    let (shared, own) = (noise(6, 3 * HZ), noise(7, 3 * HZ));
    let gap = 2 * HZ..2 * HZ + HZ / 5;
    let filled = |own_gain: f32, texture: f32| {
        let mix = shared
            .iter()
            .zip(&own)
            .map(|(a, b)| a + own_gain * b)
            .collect();
        let (clean, gaps) = ([mix, shared.clone()], [(0, gap.clone())]);
        let (audio, methods) = repair_with(
            Method::Spatial,
            texture,
            &clean,
            HZ,
            DEFAULT_LOOKAHEAD_MS,
            &gaps,
        );
        assert_eq!(methods, [Method::Spatial]);
        audio[0][gap.clone()].to_vec()
    };
    assert!(filled(0.1, 1.0) == filled(0.1, 0.0));
    let gain = level_db(&filled(4.0, 1.0)) - level_db(&filled(4.0, 0.0));
    assert!(gain > 1.0, "{gain} dB");
}
