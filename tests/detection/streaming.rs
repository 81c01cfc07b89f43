//! What a stream relies on: block size, look-ahead, edges, marks and hostile input.

use fastrand::Rng;
use lacuna::stream::{self, Channels, Gap, Intent, Kind, Mark, Outcome, Settings};

use crate::listen::{findings, format, gaps, kind, span};
use crate::signals::{music, noise, samples, speech};

const HZ: u32 = 48_000;
const LOOKAHEADS_MS: [Option<f32>; 5] = [Some(5.0), Some(20.0), Some(100.0), Some(500.0), None];

/// Music with every sort of wreckage in it.
fn wreck(hz: u32, seed: u64) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    let mut audio = music(hz, 400.0, seed);
    for _ in 0..12 {
        let places = [
            random.usize(..100),
            random.usize(..audio.len()),
            audio.len() - random.usize(1..100),
        ];
        let start = places[random.usize(..5).saturating_sub(1) % 3];
        let longest = 1 << random.usize(1..12);
        let end = (start + random.usize(..longest)).min(audio.len());
        let (lag, style) = (random.usize(1..900), random.usize(..9));
        for at in start..end {
            audio[at] = match style {
                0 => 0.0,
                1 => f32::NAN,
                2 => audio[start],
                3 => noise(&mut random),
                4 => audio[at.saturating_sub(lag)],
                5 => audio[at] * 1e-39,
                6 => audio[at] * 1000.0,
                7 => audio[at] * 0.003,
                _ => f32::MAX * noise(&mut random),
            };
        }
    }
    audio
}

fn spans(gaps: &[Gap]) -> Vec<std::ops::Range<usize>> {
    gaps.iter().map(span).collect()
}

#[test]
fn earlier_silence_changes_nothing() {
    for lookahead_ms in LOOKAHEADS_MS {
        let audio = wreck(HZ, 1);
        let later = [vec![0.0; 1237], audio.clone()].concat();
        let moved = gaps(HZ, &[later], lookahead_ms).into_iter().map(|gap| Gap {
            start: gap.start - 1237,
            end: gap.end - 1237,
            ..gap
        });
        let found = gaps(HZ, &[audio], lookahead_ms);
        assert!(found.len() > 3);
        assert_eq!(moved.collect::<Vec<_>>(), found);
    }
}

#[test]
fn any_input_gives_sound_gaps_that_cover_what_is_not_finite() {
    for seed in 0..150 {
        let hz = [8000, 22_050, 48_000, 192_000][seed as usize % 4];
        let audio = [wreck(hz, seed), wreck(hz, seed + seed % 2)];
        let settings = Settings {
            sensitivity: (seed % 3) as f32 / 2.0,
            ..Settings::default()
        };
        let format = format(hz, 2, LOOKAHEADS_MS[seed as usize % 5]);
        let found = stream::detect(&audio, format, settings).unwrap();
        let mut left = audio.clone();
        for gap in found {
            assert!(
                gap.start < gap.end && (0.0..=1.0).contains(&gap.origin.confidence()),
                "{seed}: {gap:?}"
            );
            gap.channels
                .among(2)
                .for_each(|channel| left[channel][span(&gap)].fill(0.0));
        }
        assert!(
            left.iter().flatten().all(|sample| sample.is_finite()),
            "seed {seed}"
        );
    }
}

#[test]
fn level_does_not_matter() {
    for gain in [0.01, 100.0, 32_768.0] {
        let mut audio: Vec<_> = music(HZ, 1200.0, 2)
            .iter()
            .map(|sample| gain * sample)
            .collect();
        audio[36_000..36_500].fill(0.0);
        assert_eq!(spans(&findings(HZ, audio)), vec![36_000..36_500; 1]);
    }
}

#[test]
fn a_hole_is_listed_in_all_its_channels_at_any_look_ahead() {
    for length in [20_000, 200_000] {
        let mut audio = [3, 4].map(|seed| music(HZ, 6000.0, seed));
        audio
            .iter_mut()
            .for_each(|channel| channel[36_000..36_000 + length].fill(0.0));
        for lookahead_ms in LOOKAHEADS_MS {
            let found = gaps(HZ, &audio, lookahead_ms);
            // What was concealed and what was too long for that are listed apart.
            let whole = spans(&found).into_iter().reduce(|first, next| {
                assert_eq!(first.end, next.start);
                first.start..next.end
            });
            assert_eq!(whole, Some(36_000..36_000 + length), "{lookahead_ms:?}");
            assert!(found.iter().all(|gap| gap.channels == Channels::All));
        }
    }
}

#[test]
fn lost_packets_are_repaired_at_low_latency_from_the_cut_alone() {
    let mut audio = vec![music(HZ, 1500.0, 5)];
    let lost = [20_000..20_960, 40_000..42_880];
    lost.iter()
        .for_each(|span| audio[0][span.clone()].fill(0.0));
    let repairs = stream::repair(
        &mut audio,
        format(HZ, 1, Some(20.0)),
        Settings::default(),
        Vec::new(),
    )
    .unwrap();
    let repairs: Vec<_> = repairs
        .iter()
        .map(|repair| (span(&repair.gap), repair.outcome))
        .collect();
    assert_eq!(repairs, lost.map(|span| (span, Outcome::Repaired)));
}

#[test]
fn gaps_in_the_first_and_last_milliseconds_are_found() {
    let mut audio = music(HZ, 2500.0, 6).split_off(50_000);
    let (margin, length) = (samples(HZ, 6.0), audio.len());
    let lost = [margin..margin + 480, length - margin - 480..length - margin];
    lost.iter().for_each(|span| audio[span.clone()].fill(0.0));
    assert_eq!(spans(&findings(HZ, audio)), lost);
}

#[test]
fn full_sensitivity_leaves_the_end_of_a_file_alone() {
    let settings = Settings {
        sensitivity: 1.0,
        ..Settings::default()
    };
    for (seed, lookahead_ms) in (0..).zip(LOOKAHEADS_MS) {
        let audio = [music(HZ, 700.0 + 0.3 * seed as f32, seed)];
        let found = stream::detect(&audio, format(HZ, 1, lookahead_ms), settings).unwrap();
        assert!(
            found.iter().all(|gap| span(gap).end < audio[0].len() - 240),
            "{found:?}"
        );
    }
}

#[test]
fn values_that_prove_damage_are_found_at_once() {
    for (value, expected) in [(f32::NAN, Kind::NonFinite), (-1.0, Kind::Stuck)] {
        let mut audio = music(HZ, 1000.0, 4);
        audio[20_000..30_000].fill(value);
        let found = gaps(HZ, &[audio], Some(5.0));
        assert_eq!(
            (spans(&found), kind(&found[0])),
            (vec![20_000..30_000; 1], expected)
        );
    }
}

/// What a point mark at `at` leads to.
fn pointed_at(audio: &[f32], at: i64, slack: usize) -> (std::ops::Range<usize>, Outcome) {
    let settings = Settings {
        detect: false,
        ..Settings::default()
    };
    let mark = Mark {
        intent: Intent::Point { slack },
        ..Mark::exact(Channels::All, at..at)
    };
    let repairs = stream::repair(
        &mut [audio.to_vec()],
        format(HZ, 1, None),
        settings,
        vec![mark],
    )
    .unwrap();
    (span(&repairs[0].gap), repairs[0].outcome)
}

#[test]
fn a_point_mark_finds_a_gap_a_click_or_a_splice() {
    let mut audio = music(HZ, 2500.0, 7);
    audio[36_000..37_000].fill(0.0);
    audio[60_000] += 0.5;
    audio.drain(90_000..90_256);
    assert_eq!(
        pointed_at(&audio, 36_500, 0),
        (36_000..37_000, Outcome::Repaired)
    );
    assert_eq!(
        pointed_at(&audio, 60_300, 2000),
        (60_000..60_001, Outcome::Repaired)
    );
    let (splice, outcome) = pointed_at(&audio, 89_700, 2000);
    assert!(
        splice.contains(&90_000) && splice.len() < 200 && outcome == Outcome::Repaired,
        "{splice:?}"
    );
}

#[test]
fn a_point_mark_on_clean_audio_finds_nothing() {
    for seed in 0..6 {
        for audio in [music(HZ, 2000.0, seed), speech(HZ, 2000.0, seed)] {
            assert_eq!(
                pointed_at(&audio, 45_000, 5000).1,
                Outcome::NothingFound,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_gap_of_any_length_is_planned_to_its_end_at_a_short_look_ahead() {
    let clean = music(16_000, 400.0, 8);
    for (lookahead_ms, length) in [5.0, 20.0]
        .into_iter()
        .flat_map(|ms| (1..240).step_by(3).map(move |length| (ms, length)))
    {
        let mut audio = [clean.clone()];
        audio[0][3000..3000 + length].fill(f32::NAN);
        let found = gaps(16_000, &audio, Some(lookahead_ms));
        assert!(
            span(&found[0]).start == 3000 && span(&found[0]).len() >= length,
            "{length}: {found:?}"
        );
    }
}

#[test]
fn a_cut_that_nothing_follows_is_not_concealed_for_ever() {
    let mut audio = vec![music(HZ, 1500.0, 5)];
    audio[0][20_000..20_960].fill(0.0);
    audio[0].truncate(40_000);
    audio[0].resize(200_000, 0.0);
    stream::repair(
        &mut audio,
        format(HZ, 1, Some(20.0)),
        Settings::default(),
        Vec::new(),
    )
    .unwrap();
    assert!(audio[0][40_000..40_100].iter().any(|&sample| sample != 0.0));
    assert!(audio[0][140_000..].iter().all(|&sample| sample == 0.0));
}
