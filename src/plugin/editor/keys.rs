//! The keyboard.

use egui::{EventFilter, Id, Key, Modifiers, Rect, Sense, Ui};

use super::gaps::{Command, Gaps};
use super::review::{Review, VERSIONS};

/// The keys that the editor uses outside text fields. All others, such as Space, reach the host.
pub const OWN: [&str; 12] = [
    "ArrowUp",
    "ArrowDown",
    "ArrowLeft",
    "ArrowRight",
    "Enter",
    "Delete",
    "Backspace",
    "Escape",
    "Tab",
    "a",
    "z",
    "Z",
];

pub fn handle(ui: &Ui, gaps: &mut Gaps, review: &mut Review) -> Option<Command> {
    if !take_focus(ui) || ui.ctx().any_popup_open() || ui.input(|input| input.pointer.any_down()) {
        return None;
    }
    let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
    let plain = |key| presses(key) > 0;
    for (key, step) in [(Key::ArrowDown, 1), (Key::ArrowUp, -1)] {
        (0..presses(key)).for_each(|_| gaps.step_selection(step));
    }
    for (key, step) in [(Key::ArrowRight, 1), (Key::ArrowLeft, VERSIONS.len() - 1)] {
        review.set_version(review.version() + presses(key) * step);
    }
    if plain(Key::Enter) {
        let latest = gaps.latest().map(|index| gaps.rows[index].gap);
        review.toggle(gaps, latest);
    }
    if plain(Key::Escape) {
        gaps.select(None);
    }
    if pressed(Modifiers::COMMAND, Key::A) {
        gaps.select_shown();
    }
    if pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) {
        Some(Command::Redo)
    } else if pressed(Modifiers::COMMAND, Key::Z) {
        Some(Command::Undo)
    } else {
        (plain(Key::Delete) || plain(Key::Backspace)).then_some(Command::Delete)
    }
}

/// Takes the focus unless a control has it, and returns whether it had it already. Without the
/// focus the host gets the keys too, and Delete would remove a region as well as a mark.
fn take_focus(ui: &Ui) -> bool {
    let id = Id::unique("keys");
    ui.interact(Rect::ZERO, id, Sense::focusable_noninteractive());
    let filter = EventFilter {
        horizontal_arrows: true,
        vertical_arrows: true,
        escape: true,
        tab: false,
    };
    ui.memory_mut(|memory| {
        memory.set_focus_lock_filter(id, filter);
        let had_focus = memory.has_focus(id);
        if memory.focused().is_none() {
            memory.request_focus(id);
        }
        had_focus
    })
}
