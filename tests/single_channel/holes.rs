//! Holes in all channels: passages for music, grains for textures, room tone for speech.

use std::assert_matches;
use std::f64::consts::TAU;
use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::stream::{self, Channels, Format, Mark, Outcome, Position, Repair, Settings, Source};

use crate::signals::*;

const BEAT_MS: usize = 250;
/// The keys of a tune that lasts 4 s, counted from 220 Hz.
const TUNE: [i32; 16] = [0, 7, 3, 10, 12, 5, 8, 2, 14, 3, 15, 7, 1, 9, 4, 11];

/// A plucked note on each beat, in a quiet room. `phase` gives the start of each note's wave.
fn played(keys: &[i32], phase: impl Fn(usize) -> f64) -> Vec<f32> {
    let notes = keys.iter().enumerate().flat_map(|(index, &key)| {
        let (hz, phase) = (220.0 * (f64::from(key) / 12.0).exp2(), phase(index));
        synthesise(BEAT_MS, HZ, move |time| {
            let partial = |n: f64| 0.15 / n * (TAU * n * hz * time + n * n * phase).sin();
            let shape = (200.0 * time).min(50.0 * (0.25 - time)).min(1.0) * (-4.0 * time).exp();
            shape * (1..=5).map(|n| partial(n.into())).sum::<f64>()
        })
    });
    mix(
        &Vec::from_iter(notes),
        &hiss(keys.len() * BEAT_MS, -70.0, 1),
    )
}

/// The tune so many times, and never with the same waveform.
fn performance(times: usize) -> Vec<f32> {
    played(&TUNE.repeat(times), |note| (note * note) as f64)
}

/// Syllables that glide in pitch, with pauses, in a room at `room_db`.
fn talk(ms: usize, room_db: f32) -> Vec<f32> {
    let (mut random, mut voice) = (fastrand::Rng::with_seed(3), Vec::new());
    while voice.len() < at(ms) {
        let length = random.usize(110..280);
        let [pitch, glide, low, high] = [
            (100.0, 60.0),
            (-120.0, 200.0),
            (300.0, 500.0),
            (1000.0, 1400.0),
        ]
        .map(|(least, range)| least + range * random.f64());
        voice.extend(synthesise(length, HZ, |time| {
            let formant = |hz: f64, centre: f64| 1.0 / (1.0 + ((hz - centre) / 120.0).powi(2));
            let partial = |n: f64| {
                let level = formant(n * pitch, low) + 0.3 * formant(n * pitch, high);
                level * (TAU * n * (pitch + glide * time) * time).sin()
            };
            0.2 * (TAU * 500.0 * time / length as f64).sin()
                * (1..=20).map(|n| partial(n.into())).sum::<f64>()
        }));
        voice.resize(
            voice.len() + at([0, 0, 30, 70, 350][random.usize(..5)]),
            0.0,
        );
    }
    mix(&voice, &hiss(ms, room_db, 2))
}

/// Erases and marks `holes`, and repairs them. Without a look-ahead the audio is seen whole.
fn repaired(
    clean: &[Vec<f32>],
    holes: &[Range<usize>],
    lookahead_ms: Option<f32>,
    max_gap_ms: Option<f32>,
) -> (Vec<Vec<f32>>, Vec<Repair>) {
    let mut audio = clean.to_vec();
    for hole in holes {
        audio
            .iter_mut()
            .for_each(|samples| samples[hole.clone()].fill(0.0));
    }
    let whole = Format::whole(SampleRate::new(HZ).unwrap(), audio.len()).unwrap();
    let format = lookahead_ms.map_or(whole, |ms| whole.with_lookahead(ms).unwrap());
    let settings = Settings {
        detect: false,
        max_gap_ms,
        ..Settings::default()
    };
    let marks = holes
        .iter()
        .map(|hole| Mark::exact(Channels::All, hole.start as i64..hole.end as i64));
    let repairs = stream::repair(&mut audio, format, settings, marks.collect()).unwrap();
    (audio, repairs)
}

fn repaired_mono(
    clean: &[f32],
    hole: &Range<usize>,
    lookahead_ms: Option<f32>,
) -> (Vec<f32>, Repair) {
    let (mut audio, repairs) = repaired(
        &[clean.to_vec()],
        std::slice::from_ref(hole),
        lookahead_ms,
        None,
    );
    (audio.remove(0), repairs[0])
}

#[test]
fn a_passage_that_returns_is_restored_exactly_in_every_channel() {
    let verse = [performance(1), played(&TUNE, |_| 1.0)];
    let clean = verse.map(|verse| [&verse[..], &verse[..12_345], &verse[..]].concat());
    let lag = at(4000) + 12_345;
    for (hole, source, lookahead_ms) in [
        (span(1100..2900), at(1100) + lag, None),
        (0..at(700), lag, None),
        (span(5500..7000), at(5500) - lag, Some(20.0)),
        (span(5500..7000), at(5500) - lag, Some(500.0)),
        (span(5500..7000), at(5500) - lag, Some(4000.0)),
    ] {
        let (audio, repairs) = repaired(&clean, std::slice::from_ref(&hole), lookahead_ms, None);
        // A short look-ahead predicts the start of a hole, and a file's first samples fade in.
        let is_inexact_at_first = lookahead_ms == Some(20.0) || hole.start == 0;
        let exact = hole.start + usize::from(is_inexact_at_first) * at(450)..hole.end;
        for ((repair, audio), clean) in repairs.iter().zip(&audio).zip(&clean) {
            assert_eq!(
                (repair.outcome, repair.source),
                (Outcome::Repaired, Source::Passage(Position(source as i64)))
            );
            let error: Vec<_> = exact
                .clone()
                .map(|index| audio[index] - clean[index])
                .collect();
            expect(
                &format!("error at {lookahead_ms:?}"),
                level_db(&error),
                ..if is_inexact_at_first { -60.0 } else { -120.0 },
            );
        }
    }
}

#[test]
fn a_similar_passage_comes_on_the_beat_at_the_right_level_without_a_click() {
    let mut clean = performance(3);
    clean[span(4000..8000)]
        .iter_mut()
        .for_each(|sample| *sample *= 0.4);
    let hole = span(5370..6620);
    for lookahead_ms in [None, Some(500.0)] {
        let (audio, repair) = repaired_mono(&clean, &hole, lookahead_ms);
        let Source::Passage(source) = repair.source else {
            panic!("{repair:?}");
        };
        let lag_ms = (source.0 - hole.start as i64).abs() as f32 / at(1) as f32;
        expect("lag", lag_ms, 3992.0..4008.0);
        for (fill, truth) in audio[hole.clone()]
            .chunks(at(125))
            .zip(clean[hole.clone()].chunks(at(125)))
        {
            expect("level", level_db(fill) - level_db(truth), -3.0..3.0);
        }
        let around = span(5000..7000);
        expect(
            "sharpness",
            sharpest(&audio[around.clone()]) / sharpest(&clean[around]),
            ..1.5,
        );
    }
}

#[test]
fn no_damage_is_copied() {
    let clean = performance(1).repeat(3);
    let short = span(9500..9520);
    let holes = [span(1000..2000), span(4800..6200), short.clone()];
    let (audio, repairs) = repaired(&[clean], &holes, None, None);
    assert_eq!(
        repairs[0].source,
        Source::Passage(Position(at(9000) as i64))
    );
    expect(
        "where the passage has a gap",
        level_db(&audio[0][span(1500..1505)]),
        -75.0..,
    );
}

#[test]
fn music_that_nothing_fits_dies_away() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut keys: Vec<_> = (-6..30).collect();
    random.shuffle(&mut keys);
    let (audio, repair) = repaired_mono(&played(&keys, |_| 0.0), &span(3700..5400), None);
    assert_eq!(
        (repair.outcome, repair.source),
        (Outcome::Faded, Source::RoomTone)
    );
    expect(
        "in the middle",
        level_db(&audio[span(4300..4800)]),
        -75.0..-39.0,
    );
}

#[test]
fn speech_gets_its_own_room_tone_even_if_it_is_said_again() {
    for room_db in [-65.0, -36.0] {
        let clean = talk(6000, room_db).repeat(2);
        let (audio, repair) = repaired_mono(&clean, &span(8000..9200), None);
        assert_eq!(
            (repair.outcome, repair.source),
            (Outcome::Faded, Source::RoomTone)
        );
        for part in audio[span(8300..9000)].chunks(at(50)) {
            expect("level", level_db(part) - room_db, -1.5..1.5);
        }
    }
}

#[test]
fn a_voice_over_music_is_not_copied() {
    let mut clean: Vec<_> = performance(1).repeat(4).iter().map(|x| 0.25 * x).collect();
    // The music returns exactly, but in every other verse someone talks over it.
    for start in [500, 8500, 12_500] {
        let talking = mix(&clean[span(start..start + 2000)], &talk(2000, -90.0));
        clean[span(start..start + 2000)].copy_from_slice(&talking);
    }
    let hole = span(4300..6900);
    let (audio, repair) = repaired_mono(&clean, &hole, None);
    if let Source::Passage(start) = repair.source {
        assert!(start.0 as usize % at(4000) > at(2000), "{repair:?}");
    }
    let louder_db = level_db(&audio[hole.clone()]) - level_db(&clean[hole]);
    expect("the fill over the music alone", louder_db, ..3.0);
}

#[test]
fn a_stream_keeps_a_bounded_past() {
    for (hz, channels, seconds) in [
        (48_000, 2, 30),
        (96_000, 2, 20),
        (48_000, 6, 13),
        (192_000, 16, 4),
    ] {
        let format = Format::new(SampleRate::new(hz).unwrap(), channels, 500.0).unwrap();
        assert_eq!(format.past() / hz as usize, seconds);
    }
}

#[test]
fn applause_goes_on_as_it_swells() {
    let (mut random, mut clean) = (fastrand::Rng::with_seed(5), hiss(9000, -40.0, 1));
    for clap in 0..900 {
        strike(&mut clean, random.usize(..at(9000)), clap);
    }
    (clean.iter_mut().zip(0..))
        .for_each(|(sample, index)| *sample *= 0.1 * (index as f32 / at(4500) as f32).exp2());
    let (audio, repair) = repaired_mono(&clean, &span(3000..6000), None);
    assert_eq!(
        (repair.outcome, repair.source),
        (Outcome::Repaired, Source::Texture)
    );
    for start in [3000, 4000, 5000] {
        let second = span(start..start + 1000);
        expect(
            "level",
            level_db(&audio[second.clone()]) - level_db(&clean[second]),
            -2.0..2.0,
        );
    }
}

#[test]
fn a_gap_longer_than_allowed_is_listed_and_left() {
    let clean = [performance(4)];
    for (hole, lookahead_ms, max_gap_ms) in [
        (span(3000..13_500), None, None),
        (span(3000..3300), None, Some(200.0)),
        (span(3000..4000), Some(500.0), Some(200.0)),
    ] {
        let (audio, repairs) = repaired(
            &clean,
            &[span(2600..2620), hole.clone()],
            lookahead_ms,
            max_gap_ms,
        );
        assert_matches!(
            repairs[..],
            [
                Repair {
                    outcome: Outcome::Repaired,
                    ..
                },
                Repair {
                    outcome: Outcome::TooLong,
                    ..
                }
            ]
        );
        assert_eq!(
            repairs[1].gap.span(),
            Position(hole.start as i64)..Position(hole.end as i64)
        );
        assert!(audio[0][hole].iter().all(|&sample| sample == 0.0));
    }
}

#[test]
fn any_hole_gets_a_finite_fill_no_louder_than_the_recording() {
    let recordings = [
        performance(1).repeat(2),
        talk(3000, -50.0),
        hiss(1500, -20.0, 1),
        vec![0.0; at(900)],
    ];
    let mut random = fastrand::Rng::with_seed(9);
    for clean in recordings.iter().cycle().take(16) {
        let start = [0, random.usize(..clean.len() - at(300))][random.usize(..2)];
        let hole = start..clean.len().min(start + random.usize(span(250..3000)));
        let lookahead_ms = [None, Some(5.0), Some(500.0)][random.usize(..3)];
        let (audio, repair) = repaired_mono(clean, &hole, lookahead_ms);
        assert_matches!(
            repair.outcome,
            Outcome::Repaired | Outcome::Faded | Outcome::Unchanged
        );
        assert!(
            peak(&audio) <= 2.5 * peak(clean),
            "{hole:?} at {lookahead_ms:?}"
        );
    }
}
