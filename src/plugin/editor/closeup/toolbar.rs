//! The close-up's heading and buttons.

use egui::{Button, Rect, RichText, Ui, vec2};

use crate::files::marks::clock;
use crate::inpaint::Method;
use crate::plugin::editor::gaps::{Command, Gaps, Row, State, length_text};
use crate::plugin::editor::review::Review;
use crate::plugin::editor::{theme, widgets};
use crate::stream::{Channels, Gap};

const HOST_MARK: &str = "This mark comes from automation or MIDI, so edit it in the host.";
/// In the order of [`VERSIONS`](crate::plugin::editor::review::VERSIONS).
const VERSION_NAMES: [(&str, &str); 3] = [
    (
        "Original",
        "The audio as it came in. The Left and Right keys switch while it plays.",
    ),
    (
        "Repaired",
        "The audio as a bounce has it. The Left and Right keys switch while it plays.",
    ),
    (
        "Difference",
        "Only what the repair changed. The Left and Right keys switch while it plays.",
    ),
];
/// The textures that a gap can have are this many steps from 0 to 100%.
const TEXTURE_STEPS: usize = 10;

/// Says which gap is shown and what became of it, and edits the selection.
pub fn heading(ui: &mut Ui, bar: Rect, row: Row, gaps: &Gaps) -> Option<Command> {
    let (gap, rate) = (row.gap, gaps.format.rate());
    let right = &mut widgets::from_right(ui, bar);
    let mut command = edit_buttons(right, row, gaps);
    if row.is_editable() && gaps.format.channels() > 1 && gaps.selected_rows().len() < 2 {
        let entries = (gap.channels.number(), gaps.format.channels() + 1);
        let entry = |number| gaps.channels_text(Channels::numbered(number));
        let (response, picked) = widgets::menu(right, "Gap channel", 52.0, entries, entry);
        response.on_hover_text("The channel that this gap is in.");
        let moved = picked.map(|number| Gap::marked(Channels::numbered(number), gap.span()));
        command = command.or(moved.map(|gap| Command::Reshape(row, gap)));
    }

    let left = &mut widgets::from_left(ui, bar);
    left.label(widgets::title(&match gaps.selected_rows().len() {
        0 => "Latest".to_owned(),
        1 => "Close-up".to_owned(),
        count => format!("1 of {count}"),
    }));
    let place = format!(
        "{}  ·  {}",
        clock(gap.start.0, rate, 3),
        length_text(gap, rate)
    );
    left.label(RichText::new(place).font(theme::strong(12.5)))
        .on_hover_text(format!("From sample {} up to {}.", gap.start, gap.end));
    widgets::badge(left, row.state.colour(), row.state.name())
        .on_hover_text(row.state.explanation());
    command
}

/// Delete, Ignore and Accept, for the selection or else for `row`.
pub fn edit_buttons(ui: &mut Ui, row: Row, gaps: &Gaps) -> Option<Command> {
    type Applies = fn(&Row) -> bool;
    let buttons: [(&str, &str, Applies, Command); 3] = [
        (
            "Delete",
            "Take this off your list. The detector may still find it.",
            |row| row.mark.is_some(),
            Command::Delete,
        ),
        (
            "Ignore",
            "This is no dropout: leave the audio as it is.",
            |row| row.is_editable() && row.state != State::Ignored,
            Command::Ignore,
        ),
        (
            "Accept",
            "List this gap, so that it is repaired whatever the detector and the Lookahead allow.",
            Row::can_be_accepted,
            Command::Accept,
        ),
    ];
    buttons
        .into_iter()
        .fold(None, |pressed, (text, help, applies, command)| {
            let enabled = gaps.selected_rows().chain([&row]).any(applies);
            let help = if enabled || row.is_editable() {
                help
            } else {
                HOST_MARK
            };
            widgets::button(ui, enabled, text, help)
                .then_some(command)
                .or(pressed)
        })
}

/// Plays the gap, and sets its own method and texture.
pub fn footer(
    ui: &mut Ui,
    bar: Rect,
    row: Row,
    gaps: &mut Gaps,
    review: &mut Review,
) -> Option<Command> {
    let left = &mut widgets::from_left(ui, bar);
    left.spacing_mut().item_spacing.x = 4.0;
    let (enabled, help) = match (gaps.status.playing, review.is_missing()) {
        (true, _) => (false, "Stop the host to hear this gap by itself."),
        (_, true) => (
            false,
            "This audio is not kept. Play this part in the host first.",
        ),
        _ => (
            true,
            "Hear this gap with a second on each side (Enter). The Down key goes on to the next.",
        ),
    };
    let text = if review.is_playing() { "Stop" } else { "Play" };
    let play = Button::new(text)
        .min_size(vec2(46.0, 0.0))
        .selected(review.is_playing());
    let play = left.add_enabled(enabled, play);
    if play
        .on_hover_text(help)
        .on_disabled_hover_text(help)
        .clicked()
    {
        review.toggle(gaps, Some(row.gap));
    }
    let looping = left.add(Button::new("Loop").selected(*review.looped()));
    *review.looped() ^= looping.on_hover_text("Play it again and again.").clicked();
    let (_, rect) = left.allocate_space(vec2(216.0, theme::CONTROL_HEIGHT));
    if let Some(index) = widgets::segments(left, rect, &VERSION_NAMES, Some(review.version())) {
        review.set_version(index);
    }

    let right = &mut widgets::from_right(ui, bar);
    right.spacing_mut().item_spacing.x = 4.0;
    if !row.is_editable() || row.state == State::Ignored {
        right.disable();
    }
    [texture_menu(right, row), method_menu(right, row)]
        .into_iter()
        .flatten()
        .next()
}

fn method_menu(ui: &mut Ui, row: Row) -> Option<Command> {
    let method = |index: usize| Some(Method::ALL[index.checked_sub(1)?]);
    let own = row.mark.and_then(|mark| mark.method);
    let entries = (
        own.map_or(0, |method| method as usize + 1),
        Method::ALL.len() + 1,
    );
    let entry = |index| {
        method(index)
            .map_or("Usual method", Method::name)
            .to_owned()
    };
    let (response, picked) = widgets::menu(ui, "Gap method", 116.0, entries, entry);
    response.on_hover_text("The method for this gap alone.");
    picked.map(|index| Command::Method(method(index)))
}

fn texture_menu(ui: &mut Ui, row: Row) -> Option<Command> {
    let texture = |index: usize| Some(index.checked_sub(1)? as f32 / TEXTURE_STEPS as f32);
    let own = row.mark.and_then(|mark| mark.texture);
    let current = own.map_or(0, |share| {
        (share * TEXTURE_STEPS as f32).round() as usize + 1
    });
    let entry = |index| match texture(index) {
        Some(share) => format!("Texture {:.0}%", 100.0 * share),
        None => "Usual texture".to_owned(),
    };
    let (response, picked) = widgets::menu(
        ui,
        "Gap texture",
        112.0,
        (current, TEXTURE_STEPS + 2),
        entry,
    );
    response.on_hover_text("The texture for this gap alone.");
    picked.map(|index| Command::Texture(texture(index)))
}

/// For a gap in all channels: names the one in view, and steps to the next.
pub fn channel_button(ui: &mut Ui, waves: Rect, gap: Gap, gaps: &mut Gaps) {
    if gap.channels == Channels::All && gaps.format.channels() > 1 {
        let channel = gaps.shown_channel(gap);
        let text = format!("Showing {}", gaps.channels_text(Channels::One(channel)));
        let corner = waves.with_max_y(waves.top() + 24.0).shrink(3.0);
        let button = Button::new(RichText::new(text).font(theme::SMALL)).small();
        let response = widgets::from_right(ui, corner).add(button);
        if response.on_hover_text("Show the next channel.").clicked() {
            gaps.preferred_channel = channel + 1;
        }
    }
}
