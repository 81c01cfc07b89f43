//! What each kind of mark changes, and what is reported.

use super::*;

const GAP: Range<usize> = 9_000..9_320;

fn rig() -> Rig {
    Rig::new(format(1, 500.0), marks_only(1.0), SIMPLE)
}

fn mark(span: Range<i64>, intent: Intent) -> Mark {
    Mark {
        intent,
        ..Mark::exact(Channels::All, span)
    }
}

#[test]
fn a_fade_is_at_most_a_tenth_of_the_gap_and_replaces_damage_that_the_mark_missed() {
    for (span, widened) in [
        (9_000..9_320, 8_984..9_336),
        (9_000..9_050, 8_995..9_055),
        (9_000..9_009, 9_000..9_009),
    ] {
        let input = erased(
            music(1, 20_000),
            span.start as usize - 2..span.end as usize + 2,
        );
        let output = rig().bounce_marked(&input, &[mark(span, Intent::Exact)]);
        assert_eq!(changed(&input[0], &output[0]), Some(widened));
    }
}

#[test]
fn intact_audio_under_a_fade_stays() {
    for (damage, rebuilt) in [
        (9_000..9_320, 9_000..9_320),
        (8_995..9_320, 8_984..9_320),
        (9_000..9_321, 9_000..9_336),
    ] {
        let input = erased(music(1, 20_000), damage);
        let output = rig().bounce_marked(&input, &[mark(9_000..9_320, Intent::Exact)]);
        assert_eq!(changed(&input[0], &output[0]), Some(rebuilt));
    }
}

#[test]
fn close_gaps_do_not_excuse_each_other_and_channels_agree_on_their_fades() {
    let mut input = music(2, 20_000);
    let gaps = [9_000..9_320, 9_450..9_770];
    input[0][8_997..9_323].fill(0.0);
    input[0][9_447..9_773].fill(0.0);
    let mut rig = Rig::new(format(2, 500.0), marks_only(1.0), SIMPLE);
    let output = rig.bounce_marked(&input, &gaps.map(|gap| mark(gap, Intent::Exact)));
    for (input, output) in input.iter().zip(&output) {
        assert_eq!(
            changed(&input[..9_400], &output[..9_400]),
            Some(8_984..9_336)
        );
        assert_eq!(changed(&input[9_400..], &output[9_400..]), Some(34..386));
    }
}

#[test]
fn a_gap_that_only_digital_silence_follows_or_precedes_is_repaired() {
    for silence in [9_000..20_000, 0..9_320] {
        let (mut rig, input) = (rig(), erased(music(1, 20_000), silence));
        rig.bounce_marked(&input, &[mark(9_000..9_320, Intent::Exact)]);
        assert_eq!(rig.gaps(), [(9_000..9_320, Outcome::Repaired)]);
    }
}

#[test]
fn marks_that_touch_are_one_gap() {
    let input = music(1, 20_000);
    let mut split = rig();
    let marks = [9_000..9_100, 9_100..9_250, 9_200..9_320].map(|span| mark(span, Intent::Exact));
    let whole = rig().bounce_marked(&input, &[mark(9_000..9_320, Intent::Exact)]);
    assert_eq!(split.bounce_marked(&input, &marks), whole);
    assert_eq!(split.gaps(), [(9_000..9_320, Outcome::Repaired)]);
}

#[test]
fn the_pieces_of_a_long_gap_join_without_a_step() {
    let mut rig = rig();
    let output = rig.bounce_marked(&music(1, 170_000), &[mark(1_000..161_000, Intent::Exact)]);
    let steps = output[0][1_000..161_000]
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs());
    assert!(steps.fold(0.0, f32::max) < 0.03);
    assert_eq!(rig.gaps(), [(1_000..161_000, Outcome::Repaired)]);
}

#[test]
fn rough_marks_and_points_snap_to_the_damage() {
    let input = erased(music(1, 20_000), GAP);
    for mark in [
        mark(9_100..9_400, Intent::Rough { slack: 200 }),
        mark(8_900..8_900, Intent::Point { slack: 200 }),
    ] {
        let mut rig = rig();
        rig.bounce_marked(&input, &[mark]);
        assert_eq!(rig.gaps(), [(9_000..9_320, Outcome::Repaired)], "{mark:?}");
    }
}

#[test]
fn without_damage_a_rough_mark_is_taken_as_drawn_and_a_point_is_skipped() {
    let mut rig = rig();
    let marks = [
        mark(5_000..5_000, Intent::Point { slack: 200 }),
        mark(9_100..9_400, Intent::Rough { slack: 200 }),
    ];
    rig.bounce_marked(&music(1, 20_000), &marks);
    assert_eq!(
        rig.gaps(),
        [
            (5_000..5_000, Outcome::NothingFound),
            (9_100..9_400, Outcome::Repaired)
        ]
    );
}

#[test]
fn a_mark_that_arrives_as_its_gap_leaves_gives_the_same_repair() {
    let input = erased(music(1, 30_000), GAP);
    let mark = Mark {
        lead_in: false,
        ..mark(9_000..9_100, Intent::Point { slack: 100 })
    };
    let early = rig().bounce_marked(&input, &[mark]);
    let late = rig().bounce(&input, |engine, position| {
        if position == 17_000 {
            engine.mark(mark);
        }
        100
    });
    assert_eq!(changed(&input[0], &late[0]), Some(GAP));
    assert_eq!(early, late);
}

#[test]
fn an_ignored_dropout_is_reported_and_left_alone() {
    let input = erased(music(1, 20_000), GAP);
    let mut rig = Rig::new(format(1, 500.0), Settings::default(), SIMPLE);
    assert_eq!(
        rig.bounce_marked(&input, &[mark(9_100..9_110, Intent::Ignore)]),
        input
    );
    assert_eq!(rig.gaps(), [(9_000..9_320, Outcome::Ignored)]);
}

#[test]
fn a_gap_just_before_a_loop_point_is_still_repaired() {
    let mut rig = rig();
    rig.engine.seek(1_000);
    rig.engine
        .mark(mark(10_000..Position::END.0, Intent::Exact));
    let input = music(1, 20_000);
    let output = rig.bounce(&input, |engine, position| {
        if position == 9_300 {
            engine.seek(0);
        }
        100
    });
    assert_eq!(changed(&input[0], &output[0]), Some(9_000..9_300));
    assert_eq!(rig.gaps(), [(10_000..10_300, Outcome::Repaired)]);
}

#[test]
fn marks_are_cut_at_the_end_of_a_file() {
    let marks = vec![
        mark(3_900..4_500, Intent::Exact),
        mark(5_000..5_100, Intent::Exact),
    ];
    let records = repair(
        &mut music(1, 4_000),
        format(1, 500.0),
        marks_only(1.0),
        marks,
    )
    .unwrap();
    assert_eq!(
        outcomes(&records),
        [
            (3_900..4_000, Outcome::Repaired),
            (5_000..5_100, Outcome::OutsideAudio)
        ]
    );
}

#[test]
fn the_monitor_switches_without_a_click_and_then_is_exact() {
    let input = music(1, 20_000);
    let marks = [mark(4_000..16_000, Intent::Exact)];
    let repaired = rig().bounce_marked(&input, &marks);
    let difference: Vec<f32> = repaired[0]
        .iter()
        .zip(&input[0])
        .map(|(a, b)| a - b)
        .collect();
    for (monitor, expected) in [
        (Monitor::Bypass, &input[0]),
        (Monitor::Difference, &difference),
    ] {
        let mut rig = rig();
        rig.engine.mark(marks[0]);
        let output = rig.bounce(&input, |engine, position| {
            engine.set_monitor(if position < 18_000 {
                Monitor::Output
            } else {
                monitor
            });
            100
        });
        assert_eq!(output[0][..10_000], repaired[0][..10_000]);
        assert_eq!(output[0][10_200..], expected[10_200..]);
        assert!(
            output[0][9_990..10_200]
                .windows(2)
                .all(|pair| (pair[1] - pair[0]).abs() < 0.13)
        );
    }
}

#[test]
fn detection_finishes_what_a_short_mark_leaves() {
    let input = erased(music(1, 20_000), GAP);
    let mut rig = Rig::new(format(1, 500.0), Settings::default(), SIMPLE);
    rig.bounce_marked(&input, &[mark(8_900..9_120, Intent::Exact)]);
    assert_eq!(rig.gaps(), [(8_900..9_320, Outcome::Repaired)]);
}

#[test]
fn a_late_mark_on_a_detected_dropout_changes_nothing() {
    let input = erased(music(1, 30_000), GAP);
    let detecting = || Rig::new(format(1, 500.0), Settings::default(), SIMPLE);
    let marked = detecting().bounce(&input, |engine, position| {
        if position == 16_900 {
            engine.mark(Mark {
                lead_in: false,
                ..mark(8_900..9_220, Intent::Point { slack: 320 })
            });
        }
        100
    });
    assert_eq!(marked, detecting().bounce_marked(&input, &[]));
}

#[test]
fn a_slide_moves_positions_but_no_repair() {
    let input = erased(music(1, 20_000), GAP);
    let detecting = || Rig::new(format(1, 500.0), Settings::default(), SIMPLE);
    let mut rig = detecting();
    let slid = rig.bounce(&input, |engine, position| {
        if position == 8_900 {
            engine.slide(8_903);
        }
        100
    });
    assert_eq!(slid, detecting().bounce_marked(&input, &[]));
    assert_eq!(rig.gaps(), [(9_003..9_323, Outcome::Repaired)]);
}

#[test]
fn detection_can_be_switched_on_and_off_in_mid_stream() {
    let input = erased(
        erased(erased(music(1, 60_000), GAP), 25_000..25_320),
        45_000..45_320,
    );
    let mut rig = rig();
    rig.bounce(&input, |engine, position| {
        engine.set(Settings {
            detect: (15_000..26_000).contains(&position),
            ..Settings::default()
        });
        100
    });
    assert_eq!(rig.gaps(), [(25_000..25_320, Outcome::Repaired)]);
}

#[test]
fn a_gap_is_repaired_as_its_mark_says_or_else_as_was_set_when_it_began() {
    let mut rig = rig();
    let own = Mark {
        method: Some(Method::Bcpf),
        ..mark(9_400..9_500, Intent::Exact)
    };
    for mark in [
        mark(9_000..9_100, Intent::Exact),
        own,
        mark(9_800..9_900, Intent::Exact),
    ] {
        rig.engine.mark(mark);
    }
    rig.bounce(&music(1, 20_000), |engine, position| {
        if position == 9_200 {
            engine.set(Settings {
                method: Method::Janssen,
                ..marks_only(1.0)
            });
        }
        100
    });
    let methods: Vec<_> = rig
        .log
        .repairs()
        .iter()
        .filter_map(|repair| repair.method)
        .collect();
    assert_eq!(methods, [Method::Auto, Method::Bcpf, Method::Janssen]);
}

#[test]
fn a_fill_that_cannot_see_the_audio_return_fades_into_it() {
    let input = music(1, 20_000);
    for (crossfade_ms, end) in [(1.0, 9_360), (0.0, 9_320)] {
        let mut rig = Rig::new(format(1, 5.0), marks_only(crossfade_ms), SIMPLE);
        let output = rig.bounce_marked(&input, &[mark(9_000..9_320, Intent::Exact)]);
        assert_eq!(changed(&input[0], &output[0]).unwrap().end, end);
        assert_eq!(rig.log.repairs()[0].changed().end, Position(end as i64));
    }
}

#[test]
fn every_fill_is_led_into_the_returning_audio_where_the_lookahead_can_see_it() {
    let marks_sight = Fillers {
        full: |excerpt, options, models, cancel| {
            let provenances = fingerprint(excerpt, options, models, cancel);
            let after = excerpt.frames() - excerpt.tracks[0].lost.last().unwrap().end;
            fill_with(excerpt, if after >= 32 { 2.0 } else { 1.0 });
            provenances
        },
        ..SIMPLE
    };
    let input = music(1, 12_000);
    for lookahead_ms in [10.0, 20.0, 30.0, 40.0, 60.0] {
        for end in (9_160..10_000).step_by(40) {
            let mut rig = Rig::new(format(1, lookahead_ms), marks_only(1.0), marks_sight);
            let output = rig.bounce_marked(&input, &[mark(9_000..end, Intent::Exact)]);
            assert_eq!(output[0][end as usize - 1], 2.0, "{lookahead_ms} ms, {end}");
        }
    }
}

#[test]
fn a_new_lookahead_gives_the_samples_of_a_new_engine() {
    let (input, marks) = (music(1, 20_000), [mark(9_000..9_320, Intent::Exact)]);
    let mut rig = rig();
    for lookahead_ms in [20.0, 4000.0, 5.0] {
        rig.engine.set_lookahead(lookahead_ms).unwrap();
        rig.engine.seek(0);
        rig.latency = rig.engine.format().latency();
        let mut fresh = Rig::new(format(1, lookahead_ms), marks_only(1.0), SIMPLE);
        assert_eq!(
            rig.bounce_marked(&input, &marks),
            fresh.bounce_marked(&input, &marks)
        );
    }
}
