//! Small pieces that several parts of the window use.

use egui::{
    Align, Align2, Button, Color32, ComboBox, Layout, Painter, Pos2, Rect, Response, RichText,
    Role, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2,
};

use super::theme::{self, CONTROL_HEIGHT, RADIUS};

/// The space between a card's edge and its contents, in points.
pub const PADDING: f32 = 10.0;
/// A pointer that has rested for longer than this, in seconds, was merely left there.
const AIMING_S: f32 = 3.0;

/// A panel with a row for its title and buttons.
pub struct Card {
    pub bar: Rect,
    pub body: Rect,
}

impl Card {
    pub fn paint(ui: &Ui, rect: Rect) -> Self {
        ui.painter().rect_filled(rect, 2 * RADIUS, theme::CARD);
        let inner = rect.shrink2(vec2(PADDING, 8.0));
        let (bar, mut body) = inner.split_top_bottom_at_y(inner.top() + CONTROL_HEIGHT);
        body.min.y += 8.0;
        Self { bar, body }
    }
}

/// Lays widgets out from the left of `rect`.
pub fn from_left(ui: &mut Ui, rect: Rect) -> Ui {
    within(ui, rect, Layout::left_to_right(Align::Center))
}

/// Lays widgets out from the right of `rect`.
pub fn from_right(ui: &mut Ui, rect: Rect) -> Ui {
    within(ui, rect, Layout::right_to_left(Align::Center))
}

pub fn within(ui: &mut Ui, rect: Rect, layout: Layout) -> Ui {
    ui.new_child(UiBuilder::new().max_rect(rect).layout(layout))
}

/// The title of a card or a group.
pub fn title(text: &str) -> RichText {
    RichText::new(text.to_uppercase())
        .font(theme::strong(10.5))
        .extra_letter_spacing(0.9)
        .color(theme::TEXT_DIM)
}

/// A button with a tooltip, which it keeps while disabled. Returns whether it was clicked.
pub fn button(ui: &mut Ui, enabled: bool, text: &str, help: &str) -> bool {
    let response = ui.add_enabled(enabled, Button::new(text));
    let response = response.on_hover_text(help).on_disabled_hover_text(help);
    response.clicked()
}

/// A coloured dot and a word.
pub fn badge(ui: &mut Ui, colour: Color32, text: &str) -> Response {
    let painter = ui.painter().clone();
    let galley = painter.layout_no_wrap(text.to_owned(), theme::SMALL, theme::TEXT_DIM);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(18.0, 0.0), Sense::hover());
    painter.circle_filled(rect.left_center() + vec2(4.0, 0.0), 3.5, colour);
    painter.galley(rect.min + vec2(12.0, 0.0), galley, theme::TEXT_DIM);
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    response
}

/// A menu of `count` entries. Returns the one that was picked, if it is not `current`.
pub fn menu(
    ui: &mut Ui,
    name: &str,
    width: f32,
    (current, count): (usize, usize),
    entry: impl Fn(usize) -> String,
) -> (Response, Option<usize>) {
    let mut picked = current;
    let response = ComboBox::from_id_salt(name)
        .width(width)
        .truncate()
        .selected_text(entry(current))
        .icon(|ui, rect, _, _| chevron(ui.painter(), rect.center()))
        .show_ui(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for index in 0..count {
                ui.selectable_value(&mut picked, index, entry(index));
            }
        })
        .response
        .accessible_name(name);
    (response, (picked != current).then_some(picked))
}

fn chevron(painter: &Painter, centre: Pos2) {
    let points = [vec2(-3.5, -1.5), vec2(0.0, 2.0), vec2(3.5, -1.5)];
    let points = points.map(|offset| centre + offset).to_vec();
    painter.line(points, egui::Stroke::new(1.4, theme::TEXT_DIM));
}

/// Joined buttons, each a name and a tooltip. Returns the one that was clicked.
pub fn segments(
    ui: &mut Ui,
    rect: Rect,
    entries: &[(&str, &str)],
    current: Option<usize>,
) -> Option<usize> {
    ui.painter().rect_filled(rect, RADIUS, theme::CONTROL);
    let size = vec2(rect.width() / entries.len() as f32, rect.height());
    let mut clicked = None;
    for (index, &(name, help)) in entries.iter().enumerate() {
        let cell = Rect::from_min_size(rect.min + vec2(size.x * index as f32, 0.0), size);
        let chosen = current == Some(index);
        let response = ui.interact(cell, ui.scope_id().with(name), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, chosen, name));
        let lit = response.hovered() || response.has_focus();
        let (fill, ink) = match (chosen, lit) {
            (true, _) => (theme::CHOSEN, theme::TEXT),
            (false, true) => (theme::CONTROL_HOVERED, theme::TEXT),
            (false, false) => (Color32::TRANSPARENT, theme::TEXT_DIM),
        };
        let painter = ui.painter();
        painter.rect_filled(cell, RADIUS, fill);
        painter.text(cell.center(), Align2::CENTER_CENTER, name, theme::BODY, ink);
        if response.on_hover_text(help).clicked() {
            clicked = Some(index);
        }
    }
    clicked
}

/// Whether the user seems about to click in `rect`, so that nothing there should move.
pub fn is_aiming_at(ui: &Ui, rect: Rect) -> bool {
    let resting_s = ui.input(|input| input.pointer.time_since_last_movement());
    ui.rect_contains_pointer(rect) && resting_s < AIMING_S
}

/// Says why a part of the window is empty, and what to do about it.
pub fn placeholder(ui: &mut Ui, rect: Rect, headline: &str, advice: &str) {
    let top_left = pos2(rect.center().x - 165.0, rect.center().y - 30.0);
    let column = Rect::from_min_size(top_left, vec2(330.0, 80.0));
    let mut ui = within(ui, column, Layout::top_down(Align::Center));
    ui.label(RichText::new(headline).font(theme::strong(13.5)));
    ui.weak(advice);
}
