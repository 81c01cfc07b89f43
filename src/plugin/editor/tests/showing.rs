use egui::{Key, Role, vec2};
use proptest::prelude::*;

use super::*;
use crate::dsp::UnsupportedRate;
use crate::plugin::editor::Headless;
use crate::plugin::editor::gaps::{Command, Gaps};

#[test]
fn an_empty_window_says_what_to_do() {
    let mut rig = Rig::new(2);
    assert!(rig.shows("Press play") && rig.shows("Latency: 500 ms"));
    rig.play(0..1_000);
    assert!(!rig.shows("Press play"));
    rig.shared.refuse(UnsupportedRate(768_000));
    rig.window.run();
    assert!(rig.shows("768000 Hz"));
}

#[test]
fn nothing_is_drawn_while_nothing_changes() {
    let mut rig = Rig::with_gap();
    rig.press(Modifiers::NONE, Key::ArrowDown);
    rig.window.run_steps(30);
    let delays = rig
        .window
        .output()
        .viewport_output
        .values()
        .map(|viewport| viewport.repaint_delay);
    assert_eq!(delays.min(), Some(std::time::Duration::MAX));
}

#[test]
fn gaps_are_selected_in_the_timeline_the_list_and_by_keys() {
    let mut rig = Rig::with_gap();
    rig.report(1..2, 72_000..72_240, Outcome::Repaired);
    let selected = |rig: &Rig| rig.window.state().gaps.selected();
    for (position, channel, row) in [
        (72_000, 1, Some(1)),
        (72_000, 0, None),
        (48_000, 0, Some(0)),
    ] {
        let point = rig.in_timeline(position, channel);
        rig.drag(point, point);
        assert_eq!(selected(&rig), row);
    }
    rig.window.remove_cursor();
    rig.click("0:01.500 · R · 5.0 ms · zeros · Repaired");
    assert_eq!(selected(&rig), Some(1));
    rig.press(Modifiers::NONE, Key::ArrowUp);
    assert_eq!(selected(&rig), Some(0));
}

#[test]
fn zooming_keeps_the_sample_under_the_pointer() {
    let mut rig = Rig::with_gap();
    let pointer = rig.in_timeline(24_000, 0);
    let further = rig.in_timeline(72_000, 0);
    rig.window.hover_at(pointer);
    rig.window.event(Event::Zoom(4.0));
    rig.drag(pointer, further);
    let mark = rig.listed()[0].gap;
    assert!(
        (mark.start.0 - 24_000).abs() <= 1 && (mark.end.0 - 36_000).abs() <= 1,
        "{mark:?}"
    );
}

#[test]
fn the_timeline_follows_the_playhead() {
    let mut rig = Rig::new(1);
    rig.play(4_800_000..4_801_000);
    let rect = rig.rect("Timeline");
    rig.drag(rect.left_center() + vec2(1.0, 0.0), rect.right_center());
    let mark = rig.listed()[0].gap;
    assert!(
        mark.start.0 < 4_801_000 && 4_801_000 < mark.end.0,
        "{mark:?}"
    );
}

#[test]
fn ten_thousand_gaps_cost_no_more_to_draw_than_a_screenful() {
    let mut rig = Rig::new(2);
    let vertices = [1_000, 10_000].map(|count| {
        rig.shared.clear_records();
        for start in (0..count).map(|index| index * IN_VIEW / count) {
            rig.shared
                .gap(record(0, start..start + 48, Outcome::Repaired), None);
        }
        Headless::new(rig.params.clone()).frame()
    });
    assert!(vertices[1] < vertices[0] * 11 / 10, "{vertices:?}");
    rig.window.run();
    assert!(rig.shows("Repaired: 10000"));
    assert!(rig.window.query_all_by_role(Role::Row).count() < 20);
}

#[test]
fn any_size_scale_and_damage_can_be_drawn() {
    for channels in [1, 16] {
        let mut rig = Rig::new(channels);
        rig.play(-1_000..9_000);
        for samples in [
            vec![],
            vec![f32::INFINITY],
            vec![f32::MAX; 9],
            vec![0.0; 500],
        ] {
            let closeup = Closeup {
                start: (-500).into(),
                before: samples.clone(),
                after: samples,
            };
            rig.shared
                .gap(record(0, -500..-499, Outcome::Late), Some(closeup));
            rig.window.run();
        }
        for (size, scale) in [(vec2(1.0, 1.0), 1.0), (vec2(3_000.0, 300.0), 2.0)] {
            rig.window.set_size(size).set_pixels_per_point(scale).run();
            assert!(rig.shows("Close-up waveform"));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_edits_can_be_undone_and_every_mark_has_a_row(
        steps in prop::collection::vec((0..8, 0..3_usize, 0..2_000_i64, 1..400_i64), 1..30),
    ) {
        let params = Arc::<LacunaParams>::default();
        let shared = params.shared.clone();
        shared.connect(format(2));
        let mut gaps = Gaps::new(params.clone());
        for (choice, channel, start, length) in steps {
            gaps.refresh();
            let channels = if channel == 2 { Channels::All } else { Channels::One(channel) };
            let place = Gap::marked(channels, start..start + length);
            let row = gaps.rows.get(start as usize % gaps.rows.len().max(1)).copied();
            gaps.select(row.map(|row| row.gap));
            let command = match (choice, row) {
                (0, _) => {
                    shared.gap(record(channel % 2, start..start + length, Outcome::Repaired), None);
                    continue;
                }
                (1, Some(row)) => Command::Reshape(row, place),
                (2, _) => Command::Ignore,
                (3, _) => Command::Delete,
                (4, _) => Command::Accept,
                (5, _) => Command::Texture(Some(0.5)),
                _ => Command::Add(place),
            };
            gaps.run(command).unwrap();
            prop_assert!(gaps.rows.is_sorted_by_key(|row| row.gap.start));
            for mark in params.marks.all(rate()) {
                let has_row = gaps.rows.iter().any(|row| row.mark == Some(mark));
                prop_assert!(has_row || mark.intent == Intent::Ignore);
            }
        }
        while gaps.can_undo() {
            gaps.run(Command::Undo).unwrap();
        }
        prop_assert_eq!(params.marks.all(rate()), []);
    }
}

#[test]
fn the_list_shows_the_latest_gap_however_many_arrive_at_once() {
    let mut rig = Rig::with_gap();
    for start in (50_000..90_000).step_by(1_000) {
        rig.shared
            .gap(record(0, start..start + 48, Outcome::Repaired), None);
    }
    rig.window.run();
    assert!(rig.shows("0:01.854 · L"));
}

#[test]
fn state_from_a_newer_release_is_explained() {
    let mut rig = Rig::new(2);
    let json = r#"{"version": "9.0.0", "params": {}, "fields": {"version": "7"}}"#;
    let mut state = serde_json::from_str(json).unwrap();
    crate::plugin::Lacuna::filter_state(&mut state);
    rig.params.deserialize_fields(&state.fields);
    rig.window.run();
    assert!(rig.shows("a newer Lacuna saved it: it has version 7"));
}
