//! The close-up's heading and buttons.

use egui::{Rect, RichText, Ui};

use crate::files::marks::clock;
use crate::plugin::editor::gaps::{Command, Gaps, Region, Row, State};
use crate::plugin::editor::{theme, widgets};
use crate::stream::Channels;

const HOST_MARK: &str = "This mark comes from automation or MIDI, so edit it in the host.";

pub fn show(ui: &mut Ui, bar: Rect, row: Row, gaps: &Gaps) -> Option<Command> {
    let (region, rate) = (row.region, gaps.format.rate());
    let left = &mut widgets::from_left(ui, bar);
    left.label(widgets::title(if gaps.selected().is_some() {
        "Close-up"
    } else {
        "Latest"
    }));
    left.add_space(4.0);
    let place = format!(
        "{}  ·  {}",
        clock(region.start, rate, 3),
        region.length_text(rate)
    );
    let samples = format!("From sample {} up to {}.", region.start, region.end);
    left.label(RichText::new(place).font(theme::strong(12.5)))
        .on_hover_text(samples);
    left.add_space(4.0);
    widgets::badge(left, row.state.colour(), row.state.name())
        .on_hover_text(row.state.explanation());

    let right = &mut widgets::from_right(ui, bar);
    let mut command = edit_buttons(right, row);
    if row.is_editable() && gaps.format.channels() > 1 {
        let entries = (region.channels.number(), gaps.format.channels() + 1);
        let entry = |number| gaps.channels_text(Channels::numbered(number));
        let (response, picked) = widgets::menu(right, "Gap channel", 52.0, entries, entry);
        response.on_hover_text("The channel that this gap is in.");
        let moved = picked.map(|number| Region {
            channels: Channels::numbered(number),
            ..region
        });
        command = command.or(moved.map(|region| Command::Reshape(row, region)));
    }
    command
}

/// Delete, and Ignore or its opposite.
pub fn edit_buttons(ui: &mut Ui, row: Row) -> Option<Command> {
    let editable = row.is_editable();
    let help = |text| if editable { text } else { HOST_MARK };
    let mut command = None;
    let deletion = match row.listed {
        Some(_) => "Take this off your list. The detector may still find it.",
        None => "A detected gap would be found again, so ignore it instead.",
    };
    if widgets::button(ui, row.listed.is_some(), "Delete", help(deletion)) {
        command = Some(Command::Delete(row));
    }
    let (text, explanation, toggle) = match row.state {
        State::Ignored => ("Repair", "Mark this gap for repair.", Command::Repair(row)),
        _ => (
            "Ignore",
            "This is no dropout: leave the audio as it is.",
            Command::Ignore(row),
        ),
    };
    if widgets::button(ui, editable, text, help(explanation)) {
        command = Some(toggle);
    }
    command
}

/// For a gap in all channels: names the one in view, and steps to the next.
pub fn channel_button(ui: &mut Ui, waves: Rect, region: Region, gaps: &mut Gaps) {
    if region.channels == Channels::All && gaps.format.channels() > 1 {
        let channel = gaps.shown_channel(region);
        let text = format!("Showing {}", gaps.channels_text(Channels::One(channel)));
        let corner = waves.with_max_y(waves.top() + 24.0).shrink(3.0);
        let button = egui::Button::new(RichText::new(text).font(theme::SMALL)).small();
        if widgets::from_right(ui, corner)
            .add(button)
            .on_hover_text("Show the next channel.")
            .clicked()
        {
            gaps.preferred_channel = channel + 1;
        }
    }
}
