use egui::Key;

use super::*;
use crate::plugin::mark_list::MAX_MARKS;

/// Gaps of 10, 1 and 100 ms, at 1, 2 and 3 s.
fn three_gaps() -> Rig {
    let mut rig = Rig::new(1);
    for (span, kind, confidence) in [
        (48_000..48_480, Kind::Zeros, 1.0),
        (96_000..96_048, Kind::Mute, 0.6),
        (144_000..148_800, Kind::Mute, 0.8),
    ] {
        let mut repair = record(0, span, Outcome::Repaired);
        repair.gap.origin = Origin::Detected { kind, confidence };
        rig.shared.gap(repair, None);
    }
    rig.window.run();
    rig
}

impl Rig {
    fn shown(&self) -> Vec<usize> {
        self.window.state().gaps.shown.clone()
    }

    fn states(&self) -> Vec<State> {
        self.rows().into_iter().map(|(_, state)| state).collect()
    }
}

#[test]
fn the_list_sorts_and_the_keys_follow_its_order() {
    let mut rig = three_gaps();
    for (heading, order) in [
        ("Length", [1, 0, 2]),
        ("Length", [2, 0, 1]),
        ("Kind", [1, 2, 0]),
        ("Conf.", [1, 2, 0]),
    ] {
        rig.click(&format!("Sort by {heading}"));
        assert_eq!(rig.shown(), order, "{heading}");
    }
    for row in [1, 2, 0, 0] {
        rig.press(Modifiers::NONE, Key::ArrowDown);
        assert_eq!(rig.window.state().gaps.selected(), Some(row));
    }
}

#[test]
fn what_a_filter_shows_is_ignored_or_accepted_in_one_edit() {
    let mut rig = three_gaps();
    rig.press(Modifiers::COMMAND, Key::A);
    rig.click("Show confidence");
    rig.click("Under 90%");
    assert_eq!(rig.shown(), [1, 2]);
    rig.click("Ignore");
    assert_eq!(
        rig.states(),
        [State::Repaired, State::Ignored, State::Ignored]
    );
    rig.click("Undo");
    assert_eq!(rig.listed(), []);

    rig.click("Show kind");
    rig.click("mute");
    rig.click("Show length");
    rig.click("50 to 250 ms");
    rig.click("Select");
    rig.click("Accept");
    assert_eq!(rig.listed(), [Mark::new(rig.rows()[2].0, Intent::Exact)]);
}

#[test]
fn rows_are_selected_together_with_shift_and_control() {
    let mut rig = three_gaps();
    for (time, modifiers) in [
        ("0:01.000 · All", Modifiers::NONE),
        ("0:03.000 · All", Modifiers::SHIFT),
        ("0:02.000 · All", Modifiers::COMMAND),
    ] {
        rig.window
            .get_by_label_contains(time)
            .click_modifiers(modifiers);
        rig.window.run();
    }
    rig.click("Accept");
    let starts: Vec<_> = rig.listed().iter().map(|mark| mark.gap.start.0).collect();
    assert_eq!(
        (starts, rig.states()),
        (vec![48_000, 144_000], vec![State::Repaired; 3])
    );
}

#[test]
fn a_hole_that_was_too_long_is_one_click_from_the_next_pass() {
    let mut rig = Rig::with_gap();
    rig.report(0..2, 60_000..120_000, Outcome::TooLong);
    assert!(rig.shows("1 hole too long") && rig.shows("Repaired: 1"));
    rig.click("Repair on the next pass");
    let hole = detected(Channels::All, 60_000..120_000);
    assert_eq!(rig.listed(), [Mark::new(hole, Intent::Exact)]);
    assert_eq!(rig.states(), [State::Repaired, State::Pending]);
    assert!(!rig.shows("too long"));
}

/// It would not end if any step took time in proportion to the square of the list.
#[test]
fn a_full_list_of_overlapping_marks_can_be_edited_at_once() {
    let mut rig = Rig::with_gap();
    let gaps = &mut rig.window.state_mut().gaps;
    let pile = (0..MAX_MARKS as i64).map(|start| Mark::exact(Channels::All, start..start + 90_000));
    assert_eq!(gaps.import(pile.collect()), Ok(MAX_MARKS));
    gaps.select_shown();
    gaps.run(Command::Ignore).unwrap();
    assert_eq!(gaps.count(State::Ignored), MAX_MARKS);
    gaps.run(Command::Delete).unwrap();
    assert_eq!(rig.listed(), []);
}
