//! A repair depends on the audio, the marks and the settings, and on nothing else.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const FRAMES: usize = 24_000;

/// Adjacent, overlapping, tiny and long gaps, some at the ends of the audio.
fn random_marks(random: &mut fastrand::Rng, channels: usize) -> Vec<Mark> {
    let mut end = 0;
    let mut mark = |_| {
        let len = [1, 9, 160, 700, 9000][random.usize(..5)] + random.i64(0..40);
        let start = match random.u8(..8) {
            0 => 0,
            1 => FRAMES as i64 - len,
            2 | 3 => (end + random.i64(-3..4)).clamp(0, FRAMES as i64 - 1),
            _ => random.i64(0..FRAMES as i64),
        };
        end = (start + len).min(FRAMES as i64);
        let channels = if random.bool() {
            Channels::All
        } else {
            Channels::One(random.usize(..channels))
        };
        Mark::exact(channels, start..end)
    };
    (0..7).map(&mut mark).collect()
}

fn covers(marks: &[Mark], channel: usize, position: usize, margin: i64) -> bool {
    marks.iter().any(|mark| {
        mark.gap
            .channels
            .among(Format::MAX_CHANNELS)
            .contains(&channel)
            && (mark.gap.start.0 - margin..mark.gap.end.0 + margin).contains(&(position as i64))
    })
}

/// Opens and ends each mark at its very sample, as automation does.
fn automated(
    rig: &mut Rig,
    input: &Audio,
    marks: &[Mark],
    mut block: impl FnMut() -> usize,
) -> Audio {
    let mut open = Vec::new();
    rig.bounce(input, |engine, position| {
        let position = position as i64;
        for mark in marks.iter().filter(|mark| mark.gap.start.0 == position) {
            open.push((
                engine.mark(Mark::exact(
                    mark.gap.channels,
                    mark.gap.start..Position::END,
                )),
                mark.gap.end.0,
            ));
        }
        for (id, end) in open.extract_if(.., |(_, end)| *end == position) {
            engine.end_mark(id, end);
        }
        let edges = marks
            .iter()
            .flat_map(|mark| [mark.gap.start.0, mark.gap.end.0]);
        edges
            .filter(|&edge| edge > position)
            .map(|edge| (edge - position) as usize)
            .fold(block(), usize::min)
    })
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn marks_are_repaired_alike_however_they_arrive_and_whatever_they_hide(
        seed: u64,
        channels in 1..4_usize,
        lookahead_ms in prop::sample::select(vec![5.0, 12.0, 40.0, 100.0, 500.0, 2000.0]),
        crossfade_ms in prop::sample::select(vec![0.0, 1.0, 10.0]),
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let marks = random_marks(&mut random, channels);
        let rig = || Rig::new(format(channels, lookahead_ms), marks_only(crossfade_ms), SIMPLE);
        let input = music(channels, FRAMES);
        let mut listed = rig();
        let output = listed.bounce_marked(&input, &marks);

        let margin = ((2.5 * crossfade_ms).min(10.0) * 16.0) as i64;
        let mut spoilt = input.clone();
        for (channel, position) in (0..channels).flat_map(|channel| (0..FRAMES).map(move |n| (channel, n))) {
            let (before, after) = (input[channel][position], output[channel][position]);
            if covers(&marks, channel, position, 0) {
                prop_assert!((0.999..2.001).contains(&after), "{after} at {position} of {channel}");
                spoilt[channel][position] = [f32::NAN, 0.0, 1e30][position % 3];
            } else if !covers(&marks, channel, position, margin) {
                prop_assert_eq!(before.to_bits(), after.to_bits(), "at {} of {}", position, channel);
            }
        }
        let other = automated(&mut rig(), &spoilt, &marks, || [0, 1, 64, 5000][random.usize(..4)]);
        for (a, b) in output.iter().zip(&other) {
            prop_assert_eq!(changed(a, b), None);
        }
        prop_assert!(listed.gaps().iter().all(|(_, outcome)| *outcome == Outcome::Repaired));
    }

    #[test]
    fn any_sequence_of_host_actions_leaves_unmarked_audio_aligned_and_untouched(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let lookahead_ms = [5.0, 30.0, 500.0][random.usize(..3)];
        let mut rig = Rig::new(format(2, lookahead_ms), marks_only(1.0), SIMPLE);
        let mut input = music(2, FRAMES);
        let (mut output, mut position) = (input.clone(), 0);
        while position < FRAMES {
            match random.u8(..12) {
                0 => rig.engine.seek(random.i64(-1000..1 << 40)),
                1 => {
                    rig.engine.reset(random.i64(0..1000));
                    input[0][position.saturating_sub(rig.latency)..position].fill(0.0);
                }
                2 => rig.engine.set(marks_only(10.0 * random.f32())),
                3..6 => {
                    let start = rig.engine.position().0 + random.i64(-9000..2000);
                    let end = if random.u8(..4) == 0 { Position::END.0 } else { start + random.i64(0..900) };
                    let intent = [Intent::Exact, Intent::Rough { slack: 99 }, Intent::Point { slack: 9000 }][random.usize(..3)];
                    let id = rig.engine.mark(Mark { intent, lead_in: random.bool(), ..Mark::exact(Channels::One(1), start..end) });
                    if random.bool() {
                        rig.engine.end_mark(id, start + random.i64(-50..3000));
                    }
                }
                _ => {}
            }
            let end = FRAMES.min(position + [0, 1, 100, 700, 5000][random.usize(..5)]);
            rig.process(&mut output, position..end, random.bool());
            position = end;
        }
        prop_assert_eq!(changed(&output[0][rig.latency..], &input[0]), None);
        prop_assert!(output[1].iter().all(|sample| sample.abs() <= 1.001 * QUICK_LEVEL));
    }
}

#[test]
fn clean_audio_is_only_delayed_at_every_rate_and_channel_count() {
    for (hz, channels) in [(8_000, 1), (44_100, 2), (96_000, 6), (192_000, 16)] {
        let format = Format::new(SampleRate::new(hz).unwrap(), channels, 20.0).unwrap();
        let mut input = music(channels, 9_000);
        input[0][..4].copy_from_slice(&[-0.0, 1e-41, 100.0, -1e-39]);
        let output = Rig::new(format, marks_only(1.0), SIMPLE).bounce(&input, |_, _| 333);
        assert!(
            input
                .iter()
                .zip(&output)
                .all(|(a, b)| changed(a, b).is_none()),
            "{hz} Hz"
        );
    }
}

#[test]
fn a_file_and_a_bounce_agree_with_the_real_detector_and_method() {
    for lookahead_ms in [60.0, 500.0] {
        let format = format(2, lookahead_ms);
        let mut input = erased(erased(music(2, FRAMES), 9_000..9_200), 10_000..10_100);
        input[1][15_000..15_320].fill(0.0);
        let marks =
            [0..100, 20_000..20_160, 23_900..24_000].map(|span| Mark::exact(Channels::All, span));
        let mut file = input.clone();
        let records = repair(&mut file, format, Settings::default(), marks.to_vec()).unwrap();
        assert_eq!(records.len(), 11, "{records:?}");
        for block in [1, 4096] {
            let mut rig = Rig::new(format, Settings::default(), Fillers::default());
            let bounce = automated(&mut rig, &input, &marks, || block);
            assert!(
                file.iter()
                    .zip(&bounce)
                    .all(|(a, b)| changed(a, b).is_none()),
                "blocks of {block}"
            );
            assert_eq!(rig.log.repairs(), records);
        }
    }
}

#[test]
fn what_came_before_a_seek_or_a_reset_changes_no_repair() {
    let input = music(1, FRAMES);
    let marks = [Mark::exact(Channels::All, 500..700)];
    let mut rig = Rig::new(format(1, 500.0), marks_only(1.0), SIMPLE);
    let first = rig.bounce_marked(&input, &marks);
    for restart in [Engine::seek, Engine::reset] {
        rig.engine.mark(Mark::exact(
            Channels::All,
            rig.engine.position().0..Position::END.0,
        ));
        rig.process(&mut input.clone(), 0..3_000, true);
        restart(&mut rig.engine, 0);
        assert_eq!(rig.bounce_marked(&input, &marks), first);
    }
}

#[test]
fn the_silence_after_an_abrupt_ending_changes_none_of_the_recording() {
    let mut rig = Rig::new(format(1, 500.0), Settings::default(), SIMPLE);
    let input = erased(music(1, 30_000), 20_000..30_000);
    let mut output = input.clone();
    rig.process(&mut output, 0..30_000, true);
    assert_eq!(
        changed(&input[0][..20_000], &output[0][rig.latency..]),
        None
    );
}
