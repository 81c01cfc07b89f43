//! Recordings that are seen whole, and what is said about them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn whole(channels: usize) -> Format {
    Format::whole(SampleRate::new(RATE_HZ).unwrap(), channels).unwrap()
}

/// The cheapest real method.
fn janssen(settings: Settings) -> Settings {
    Settings {
        method: Method::Janssen,
        ..settings
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn every_changed_sample_is_in_a_listed_repair_and_every_repair_changes_one(
        seed: u64,
        lookahead_ms in prop::sample::select(vec![None, None, Some(5.0), Some(20.0), Some(60.0), Some(500.0)]),
        crossfade_ms in prop::sample::select(vec![0.0, 1.0, 10.0]),
        detect: bool,
    ) {
        const FRAMES: usize = 16_000;
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut input, mut marks) = (music(2, FRAMES), Vec::new());
        input[1][..random.usize(..FRAMES)].fill(0.0);
        for _ in 0..8 {
            let (channel, start) = (random.usize(..2), random.usize(..FRAMES));
            let end = FRAMES.min(start + [1, 30, 200, 2500][random.usize(..4)]);
            if let Some(&value) = [0.0, 0.0, f32::NAN].get(random.usize(..4)) {
                input[channel][start..end].fill(value);
            }
            let intents = [Intent::Exact, Intent::Exact, Intent::Rough { slack: 99 }, Intent::Point { slack: 99 }, Intent::Ignore];
            let gap = Gap::marked(Channels::One(channel), start as i64..end as i64);
            marks.extend(intents.get(random.usize(..7)).map(|&intent| Mark::new(gap, intent)));
        }
        let format = lookahead_ms.map_or(whole(2), |ms| format(2, ms));
        let mut output = input.clone();
        let repairs = repair(&mut output, format, janssen(Settings { detect, ..marks_only(crossfade_ms) }), marks).unwrap();

        let mut unlisted = output.clone();
        for repair in repairs.iter().filter(|repair| matches!(repair.outcome, Outcome::Repaired | Outcome::Faded)) {
            let (channel, span) = (repair.channel(), repair.changed());
            let span = span.start.0 as usize..FRAMES.min(span.end.0 as usize);
            prop_assert!(changed(&input[channel][span.clone()], &output[channel][span.clone()]).is_some(), "{repair:?}");
            prop_assert!(crossfade_ms > 0.0 || repair.fades == [0, 0], "{repair:?}");
            unlisted[channel][span.clone()].copy_from_slice(&input[channel][span]);
        }
        for (input, unlisted) in input.iter().zip(&unlisted) {
            prop_assert_eq!(changed(input, unlisted), None, "{:?}", repairs);
        }
    }
}

#[test]
fn marked_silence_is_not_called_repaired() {
    let marks = vec![Mark::exact(Channels::All, 1_000..1_200)];
    let repairs = repair(&mut [vec![0.0; 4_000]], whole(1), marks_only(1.0), marks).unwrap();
    assert_eq!(outcomes(&repairs), [(1_000..1_200, Outcome::Unchanged)]);
}

#[test]
fn a_mark_takes_in_the_nan_that_outlasts_it() {
    for format in [whole(1), format(1, 5.0), format(1, 500.0)] {
        let mut audio = music(1, 20_000);
        audio[0][8_990..17_000].fill(f32::NAN);
        let marks = vec![Mark::exact(Channels::All, 9_000..9_100)];
        repair(&mut audio, format, janssen(marks_only(1.0)), marks).unwrap();
        assert!(
            audio[0].iter().all(|sample| sample.is_finite()),
            "{format:?}"
        );
    }
}

#[test]
fn snapping_drops_no_damage_from_a_range_over_burst_mute_burst() {
    let (clean, mut random) = (music(1, 20_000), fastrand::Rng::with_seed(1));
    for format in [whole(1), format(1, 500.0)].repeat(15) {
        let (mut audio, level) = (clean.clone(), [0.03, 0.1, 1.0][random.usize(..3)]);
        let mute = 9_000 + random.usize(8..300);
        let mute = mute..mute + random.usize(16..500);
        let damage = 9_000..mute.end + random.usize(8..300);
        audio[0][damage.clone()].fill_with(|| level * (random.f32() - 0.5));
        audio[0][mute].fill(0.0);
        let drawn = damage.start - random.usize(..2) * 200..damage.end + random.usize(..2) * 200;
        let gap = Gap::marked(Channels::All, Position(0).span(&drawn));
        let marks = vec![Mark::new(gap, Intent::Rough { slack: 800 })];
        let damaged = audio[0].clone();
        let gap = repair(&mut audio, format, janssen(marks_only(1.0)), marks).unwrap()[0].gap;
        let repaired = Position(0).indices(&gap.span());
        // A sample of a burst may be right by chance.
        let mut left = damage.clone().filter(|index| !repaired.contains(index));
        assert!(
            left.all(|index| (damaged[index] - clean[0][index]).abs() < 0.02),
            "{repaired:?} for {damage:?} at {level}"
        );
    }
}

#[test]
fn floats_at_the_scale_of_integers_get_the_same_repairs() {
    let repaired = |scale: f32| {
        let mut audio = erased(music(1, 20_000), 9_000..9_200);
        audio[0].iter_mut().for_each(|sample| *sample *= scale);
        let repairs = repair(&mut audio, whole(1), Settings::default(), Vec::new()).unwrap();
        (outcomes(&repairs), audio[0][9_100] / scale)
    };
    let clean = music(1, 20_000)[0][9_100];
    for scale in [1.0, 32_767.0, 8_388_607.0, 2_147_483_647.0] {
        let (gaps, fill) = repaired(scale);
        assert_eq!(gaps, [(9_000..9_200, Outcome::Repaired)], "{scale}");
        assert!((fill - clean).abs() < 0.02, "{scale}: {fill} for {clean}");
    }
}

#[test]
fn a_long_recording_gives_the_same_samples_on_any_number_of_threads() {
    let starts = (0..400).map(|index| 1_000 + 2_500 * index);
    let marks: Vec<_> = starts
        .map(|start| Mark::exact(Channels::All, start..start + 8))
        .collect();
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let mut audio = music(1, 1_002_000);
        let repairs = pool.install(|| {
            repair(
                &mut audio,
                whole(1),
                janssen(marks_only(1.0)),
                marks.clone(),
            )
        });
        assert_eq!(repairs.unwrap().len(), marks.len());
        audio
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn a_channel_that_is_lost_from_the_start_is_rebuilt_from_its_relation_long_after() {
    const LOST: usize = 14 * RATE_HZ as usize;
    let mut random = fastrand::Rng::with_seed(1);
    let source = Vec::from_iter((0..LOST + 32_000).map(|_| random.f32() - 0.5));
    let clean = Vec::from_iter(source.iter().map(|sample| -0.5 * sample));
    let mut audio = [source, clean.clone()];
    audio[1][..LOST].fill(0.0);
    let marks = vec![Mark::exact(Channels::One(1), 0..LOST as i64)];
    let repairs = repair(&mut audio, whole(2), marks_only(1.0), marks).unwrap();
    assert_eq!(outcomes(&repairs), [(0..LOST as i64, Outcome::Repaired)]);
    assert_eq!(repairs[0].source, Source::Channels(0b01));
    let errors = audio[1]
        .iter()
        .zip(&clean)
        .map(|(fill, clean)| (fill - clean).powi(2));
    let power = clean.iter().map(|sample| sample * sample);
    assert!(errors.sum::<f32>() < 0.01 * power.sum::<f32>());
}

#[test]
fn gaps_at_the_border_of_two_searches_are_found_once() {
    const BORDER: usize = 120 * RATE_HZ as usize;
    let (mut audio, period) = (music(1, BORDER + 400_000), music(1, 50_000));
    audio[0]
        .chunks_mut(50_000)
        .for_each(|part| part.copy_from_slice(&period[0][..part.len()]));
    let holes = [BORDER - 3_000..BORDER - 2_700, BORDER - 100..BORDER + 200];
    let audio = holes.iter().cloned().fold(audio, erased);
    let gaps = detect(&audio, whole(1), Settings::default()).unwrap();
    let spans = gaps.iter().map(|gap| Position(0).indices(&gap.span()));
    assert_eq!(
        Vec::from_iter(spans.filter(|span| span.start.abs_diff(BORDER) < 9_000)),
        holes
    );
}

#[test]
fn bad_input_is_an_error_that_names_the_cause() {
    let refusal = |mut audio: Audio, settings, marks| {
        repair(&mut audio, whole(2), settings, marks)
            .unwrap_err()
            .to_string()
    };
    let (settings, backwards) = (
        Settings::default(),
        Mark::exact(Channels::All, Position(9)..Position(3)),
    );
    assert_eq!(
        refusal(music(1, 9), settings, vec![]),
        "the audio has 1 channels, but its format has 2"
    );
    assert_eq!(
        refusal(vec![vec![0.0; 9], vec![]], settings, vec![]),
        "a channel has 0 samples, where 9 were expected"
    );
    assert_eq!(
        refusal(music(2, 9), marks_only(f32::NAN), vec![]),
        "crossfade_ms is NaN, but must be 0 to 10"
    );
    assert_eq!(
        refusal(music(2, 9), settings, vec![backwards]),
        "the mark at sample 9 ends before it starts"
    );
    assert_eq!(
        repair(&mut music(2, 0), whole(2), settings, vec![]).unwrap(),
        []
    );
}

#[test]
fn no_marks_lengths_or_samples_make_a_call_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let frames = [0, 1, 2, 40, 3_000][random.usize(..5)];
        let mut audio = music(2, frames);
        let odd = [0.0, f32::NAN, f32::INFINITY, f32::MAX, 1e-40][random.usize(..5)];
        let from = random.usize(..=frames);
        audio[random.usize(..2)][from..random.usize(from..=frames)].fill(odd);
        let mut mark = || {
            let end = frames as i64;
            let edges = [
                i64::MIN,
                -1,
                0,
                1,
                end / 2,
                end - 1,
                end,
                end + 1,
                i64::MAX - 1,
                i64::MAX,
            ];
            let [a, b] = [(); 2].map(|()| random.choice(edges).unwrap());
            let slack = random.choice([0, 99, usize::MAX]).unwrap();
            let intents = [
                Intent::Exact,
                Intent::Rough { slack },
                Intent::Point { slack },
                Intent::Ignore,
            ];
            let channels = Channels::numbered(random.choice([0, 1, 3, usize::MAX]).unwrap());
            Mark {
                texture: random.choice([f32::NAN, -1.0, 0.5, 1e9]),
                ..Mark::new(
                    Gap::marked(channels, a.min(b)..a.max(b)),
                    random.choice(intents).unwrap(),
                )
            }
        };
        let marks = vec![mark(), mark()];
        let format = random
            .choice([whole(2), format(2, 5.0), format(2, 100.0)])
            .unwrap();
        let settings = janssen(Settings {
            detect: random.bool(),
            ..Settings::default()
        });

        let gaps = Vec::from_iter(marks.iter().map(|mark| {
            Gap {
                origin: Origin::Detected {
                    kind: random
                        .choice([Kind::Splice, Kind::Inserted, Kind::Zeros])
                        .unwrap(),
                    confidence: 1.0,
                },
                ..mark.gap
            }
        }));
        if let Err(error) = retimings(&audio, format, &gaps) {
            std::assert_matches!(error, Error::Read(_));
        }
        let repairs =
            repair(&mut audio, format, settings, marks.clone()).expect("no internal error");
        assert_eq!(
            join_channels(&repairs, 0, format.rate()),
            repairs,
            "{marks:?}"
        );
    }
}
