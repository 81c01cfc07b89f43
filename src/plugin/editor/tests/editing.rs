use egui::Key;
use nice_plug::params::persist::PersistentField;

use super::*;

fn assert_near(Mark { gap, .. }: Mark, span: Range<i64>) {
    let error = (gap.start.0 - span.start)
        .abs()
        .max((gap.end.0 - span.end).abs());
    assert!(error <= 1, "{gap:?} is not {span:?}");
}

#[test]
fn dragging_in_a_lane_marks_its_channel_and_across_lanes_marks_all() {
    let mut rig = Rig::new(6);
    rig.drag(rig.in_timeline(96_000, 3), rig.in_timeline(120_000, 3));
    rig.drag(rig.in_timeline(300_000, 0), rig.in_timeline(240_000, 1));
    let listed = rig.listed();
    assert_eq!(
        [listed[0].gap.channels, listed[1].gap.channels],
        [Channels::One(3), Channels::All]
    );
    assert_near(listed[0], 96_000..120_000);
    assert_near(listed[1], 240_000..300_000);
    assert!(rig.rows().iter().all(|(_, state)| *state == State::Pending));
}

#[test]
fn a_mark_can_be_moved_resized_and_deleted_in_the_timeline() {
    let mut rig = Rig::new(1);
    rig.drag(rig.in_timeline(96_000, 0), rig.in_timeline(144_000, 0));
    rig.drag(rig.in_timeline(120_000, 0), rig.in_timeline(220_000, 0));
    assert_near(rig.listed()[0], 196_000..244_000);
    rig.drag(rig.in_timeline(244_000, 0), rig.in_timeline(280_000, 0));
    assert_near(rig.listed()[0], 196_000..280_000);
    rig.press(Modifiers::NONE, Key::Delete);
    assert_eq!(rig.listed(), []);
}

#[test]
fn escape_calls_a_drag_off() {
    let mut rig = Rig::new(2);
    let (from, to) = (rig.in_timeline(96_000, 0), rig.in_timeline(144_000, 0));
    rig.hold(from, to);
    rig.press(Modifiers::NONE, Key::Escape);
    rig.button(to, false);
    assert_eq!(rig.listed(), []);
}

#[test]
fn shortening_a_detected_gap_overrules_the_detector() {
    let mut rig = Rig::with_gap();
    rig.drag(rig.in_closeup(GAP.end), rig.in_closeup(GAP.end - 400));
    let [mark, ignored] = rig.listed()[..] else {
        panic!("{:?}", rig.listed())
    };
    assert_eq!(
        (mark.intent, mark.gap.channels),
        (Intent::Exact, Channels::All)
    );
    assert_near(mark, GAP.start..GAP.end - 400);
    assert_eq!(
        ignored,
        Mark::new(detected(Channels::All, GAP), Intent::Ignore)
    );
    assert_eq!(rig.rows(), [(mark.gap, State::Pending)]);
    assert!(
        rig.shows("Close-up waveform"),
        "the picture stays for the next adjustment"
    );

    rig.report(0..2, mark.gap.start.0..mark.gap.end.0, Outcome::Repaired);
    assert_eq!(rig.rows(), [(mark.gap, State::Repaired)]);
}

#[test]
fn a_gap_can_be_ignored_marked_again_and_handed_back() {
    let mut rig = Rig::with_gap();
    let gap = detected(Channels::All, GAP);
    rig.click("Ignore");
    assert_eq!(
        (rig.listed(), rig.rows()),
        (
            vec![Mark::new(gap, Intent::Ignore)],
            vec![(gap, State::Ignored)]
        )
    );
    rig.click("Accept");
    assert_eq!(rig.listed(), [Mark::new(gap, Intent::Exact)]);
    rig.click("Delete");
    assert_eq!(
        (rig.listed(), rig.rows()),
        (vec![], vec![(gap, State::Pending)])
    );
}

#[test]
fn a_deleted_mark_leaves_the_list_at_once() {
    let mut rig = Rig::with_gap();
    rig.drag(rig.in_timeline(72_000, 1), rig.in_timeline(90_000, 1));
    let mark = rig.listed()[0];
    let played = record(1, mark.gap.start.0..mark.gap.end.0, Outcome::Repaired);
    rig.shared.gap(marked(played), None);
    rig.window.run();
    assert_eq!(rig.rows()[1], (mark.gap, State::Repaired));
    rig.click("Delete");
    assert_eq!(
        rig.rows(),
        [(detected(Channels::All, GAP), State::Repaired)]
    );
}

#[test]
fn a_mark_from_automation_is_left_to_the_host() {
    let mut rig = Rig::with_gap();
    for channel in 0..2 {
        rig.shared
            .gap(marked(record(channel, GAP, Outcome::Repaired)), None);
    }
    rig.press(Modifiers::NONE, Key::ArrowDown);
    rig.press(Modifiers::NONE, Key::Delete);
    rig.click("Ignore");
    assert_eq!(
        (rig.window.state().gaps.selected(), rig.listed()),
        (Some(0), vec![])
    );
}

#[test]
fn edits_are_undone_and_redone_in_order() {
    let mut rig = Rig::with_gap();
    rig.click("Ignore");
    let ignored = rig.listed();
    rig.click("Clear");
    rig.click("Delete all my marks");
    assert_eq!(rig.listed(), []);
    rig.click("Undo");
    assert_eq!(rig.listed(), ignored);
    rig.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(rig.listed(), []);
    rig.click("Redo");
    assert_eq!(rig.listed(), ignored);
}

#[test]
fn undo_does_not_reach_into_state_that_the_host_loaded() {
    let mut rig = Rig::with_gap();
    rig.click("Ignore");
    let saved = rig.params.marks.map(Clone::clone);
    rig.params.marks.set(saved);
    rig.window.run();
    rig.click("Undo");
    assert_eq!(rig.listed().len(), 1);
}
