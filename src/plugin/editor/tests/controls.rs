use egui::{Key, vec2};

use super::*;

fn gesture(name: &str, value: f32) -> [Told; 3] {
    [
        Told::Begin(name.into()),
        Told::Set(name.into(), value),
        Told::End(name.into()),
    ]
}

#[test]
fn every_parameter_has_a_control() {
    let rig = Rig::new(2);
    for (_, param, _) in rig.params.param_map() {
        // SAFETY: the rig keeps the parameters.
        let name = unsafe { param.name() };
        assert!(rig.window.query_by_label(name).is_some(), "{name}");
    }
}

#[test]
fn a_drag_on_a_knob_is_one_gesture() {
    let mut rig = Rig::new(2);
    let knob = rig.rect("Sensitivity").center();
    rig.drag(knob, knob - vec2(0.0, 60.0));
    let told = rig.told();
    let [begin, set, end] = gesture("Sensitivity", 80.0);
    assert_eq!(
        (&told[0], &told[told.len() - 2..]),
        (&begin, &[set, end][..])
    );
    assert!(
        told[1..told.len() - 1]
            .iter()
            .all(|told| matches!(told, Told::Set(..)))
    );
}

#[test]
fn lookahead_changes_only_when_the_drag_ends() {
    let mut rig = Rig::new(2);
    let knob = rig.rect("Lookahead").center();
    rig.hold(knob, knob - vec2(0.0, 200.0));
    assert_eq!(rig.told(), []);
    rig.button(knob - vec2(0.0, 200.0), false);
    assert_eq!(rig.told(), gesture("Lookahead", 4000.0));
}

#[test]
fn a_typed_value_is_set_and_nonsense_is_not() {
    let mut rig = Rig::new(2);
    for text in ["2.5 ms", "soon", "NaN"] {
        rig.click("Crossfade value");
        rig.window.event(Event::Text(text.into()));
        rig.press(Modifiers::NONE, Key::Enter);
    }
    assert_eq!(rig.told(), gesture("Crossfade", 2.5));
}

#[test]
fn switches_and_menus_send_whole_gestures() {
    let mut rig = Rig::new(2);
    rig.click("Bypass");
    assert_eq!(rig.told(), gesture("Bypass", 1.0));
    rig.click("Method");
    rig.click("janssen");
    assert_eq!(
        rig.told(),
        gesture("Method", Method::Janssen as usize as f32)
    );
}

#[test]
fn mark_is_on_while_held() {
    let mut rig = Rig::new(2);
    let button = rig.rect("Mark").center();
    rig.hold(button, button);
    assert!(rig.params.mark.value());
    rig.button(button, false);
    assert!(!rig.params.mark.value());
}

#[test]
fn closing_the_window_ends_a_gesture_and_lets_go_of_mark() {
    let mut rig = Rig::new(2);
    let button = rig.rect("Mark").center();
    rig.hold(button, button);
    let _app = rig.window.into_state();
    assert!(!rig.params.mark.value());
    assert_eq!(rig.host.told.lock().last(), Some(&Told::End("Mark".into())));
}

#[test]
fn presets_set_the_repair_and_broadcast_is_the_default() {
    let mut rig = Rig::new(2);
    rig.click("Broadcast");
    assert_eq!(rig.told(), []);
    rig.click("Live");
    assert_eq!(rig.told(), gesture("Lookahead", 20.0));
    rig.click("Studio");
    assert_eq!(rig.told(), gesture("Lookahead", 2000.0));
}

#[test]
fn a_late_repair_says_what_to_change_until_that_is_done() {
    let mut rig = Rig::with_gap();
    assert!(!rig.shows("Raise Lookahead"));
    rig.report(0..1, 70_000..70_500, Outcome::Late);
    assert!(rig.shows("Late: 1") && rig.shows("Repaired: 1") && rig.shows("Raise Lookahead"));
    rig.click("Set Lookahead to 1000 ms");
    assert_eq!(rig.told(), gesture("Lookahead", 1000.0));
    assert!(!rig.shows("Raise Lookahead"));
    rig.report(0..1, 80_000..80_500, Outcome::Quick);
    assert!(rig.shows("Raise Lookahead"));
}

#[test]
fn listening_to_the_difference_is_hard_to_forget() {
    let mut rig = Rig::new(2);
    rig.click("Listen");
    rig.click("Difference");
    rig.click("Listen to the output");
    assert_eq!(
        rig.told(),
        [gesture("Listen", 1.0), gesture("Listen", 0.0)].concat()
    );
}

#[test]
fn a_mark_that_the_host_sent_late_asks_for_another_pass() {
    let mut rig = Rig::with_gap();
    Host::of(&rig.window.ctx).lock().set(
        &rig.params.mark_timing,
        crate::plugin::params::MarkTiming::Output,
    );
    rig.window.run();
    let late = marked(record(0, 70_000..70_500, Outcome::Late));
    rig.shared.gap(late, None);
    rig.window.run();
    assert!(rig.shows("Play it again") && !rig.shows("Set Lookahead"));
}

#[test]
fn an_edit_to_the_list_is_told_to_the_host() {
    let mut rig = Rig::with_gap();
    let gaps = &mut rig.window.state_mut().gaps;
    gaps.select_shown();
    gaps.run(Command::Ignore).unwrap();
    rig.window.run();
    let name = || "Lookahead".to_owned();
    assert_eq!(
        *rig.host.told.lock(),
        [Told::Begin(name()), Told::End(name())]
    );
}
