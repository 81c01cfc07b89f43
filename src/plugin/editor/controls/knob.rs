//! A rotary control with a value that can be typed.

use std::f32::consts::PI;

use egui::text::{CCursor, CCursorRange};
use egui::{
    Align2, CursorIcon, EventFilter, Id, Key, Painter, Pos2, Rect, Response, Role, Sense, Stroke,
    TextEdit, Ui, Vec2, WidgetInfo, vec2,
};
use nice_plug::prelude::{FloatParam, Param, ParamFlags};

use super::Host;
use crate::plugin::editor::theme;

/// The drag that covers the whole range, in points.
const TRAVEL: f32 = 200.0;
/// How much slower a drag is with Shift held.
const FINE: f32 = 0.1;
/// The share of the range that an arrow key moves.
const KEY_STEP: f32 = 0.01;
const RADIUS: f32 = 17.0;
const SWEEP_RADIANS: f32 = 1.5 * PI;
const VALUE_HEIGHT: f32 = 18.0;

pub fn show(ui: &mut Ui, rect: Rect, param: &FloatParam, help: &str, host: &mut Host) {
    let id = Id::unique(("knob", param.name()));
    let (dial, readout) = rect.split_top_bottom_at_y(rect.bottom() - VALUE_HEIGHT);
    let response = ui.interact(dial, id, Sense::click_and_drag());
    let normalized = turn(ui, &response, param, host);
    let plain = f64::from(param.preview_plain(normalized));
    response.widget_info(|| WidgetInfo::slider(true, plain, param.name()));
    let lit = response.hovered() || response.dragged() || response.has_focus();
    paint(
        ui.painter(),
        dial.center() + vec2(0.0, 2.0),
        normalized,
        lit,
    );
    response
        .on_hover_and_drag_cursor(CursorIcon::ResizeVertical)
        .on_hover_ui(|ui| {
            ui.label(help);
            ui.weak("Shift-drag for fine steps. Double-click for the default.");
        });
    value(ui, readout, param, normalized, host);
}

/// Handles input, and returns the value to show.
fn turn(ui: &Ui, response: &Response, param: &FloatParam, host: &mut Host) -> f32 {
    let current = param.unmodulated_normalized_value();
    if response.double_clicked() {
        host.set(param, param.default_plain_value());
    }
    if response.has_focus() {
        step_with_keys(ui, response.id, param, host);
    }
    // Each change of such a parameter interrupts the audio, so only the last of a drag is sent.
    let live = !param.flags().contains(ParamFlags::NON_AUTOMATABLE);
    if response.drag_started() {
        ui.data_mut(|data| data.insert_temp(response.id, current));
        if live {
            host.grab(param, None);
        }
    }
    // The drag keeps its own value: hosts apply changes late, and steps would swallow slow moves.
    let Some(held) = ui.data(|data| data.get_temp::<f32>(response.id)) else {
        return current;
    };
    if !response.dragged() {
        ui.data_mut(|data| data.remove::<f32>(response.id));
        host.release();
        if !live {
            host.set(param, param.preview_plain(held));
        }
        return held;
    }
    let fine = ui.input(|input| input.modifiers.shift);
    let travel = response.drag_delta().x - response.drag_delta().y;
    let moved = (held + travel / TRAVEL * if fine { FINE } else { 1.0 }).clamp(0.0, 1.0);
    ui.data_mut(|data| data.insert_temp(response.id, moved));
    if live && moved != held {
        host.drag(param, moved);
    }
    moved
}

fn step_with_keys(ui: &Ui, id: Id, param: &FloatParam, host: &mut Host) {
    let arrows = EventFilter {
        vertical_arrows: true,
        ..EventFilter::default()
    };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, arrows));
    let current = param.unmodulated_plain_value();
    let by = |share| param.preview_plain(param.unmodulated_normalized_value() + share);
    if ui.input(|input| input.key_pressed(Key::ArrowUp)) {
        host.set(param, by(KEY_STEP).max(param.next_step(current, true)));
    } else if ui.input(|input| input.key_pressed(Key::ArrowDown)) {
        host.set(param, by(-KEY_STEP).min(param.previous_step(current, true)));
    }
}

fn paint(painter: &Painter, centre: Pos2, normalized: f32, lit: bool) {
    let towards = |share: f32| Vec2::angled((share - 0.5) * SWEEP_RADIANS - PI / 2.0);
    let arc = |share: f32, colour| {
        let steps = (share * 40.0).ceil().max(1.0);
        let point = |step| centre + RADIUS * towards(share * step as f32 / steps);
        let points = (0..=steps as usize).map(point).collect();
        painter.line(points, Stroke::new(3.0, colour));
    };
    arc(1.0, theme::WELL);
    if normalized > 0.0 {
        arc(normalized, theme::ACCENT);
    }
    let cap = if lit {
        theme::CONTROL_HOVERED
    } else {
        theme::CONTROL
    };
    painter.circle(
        centre,
        RADIUS - 5.0,
        cap,
        theme::hairline(theme::CONTROL_HOVERED),
    );
    let pointer = [4.0, RADIUS - 6.0].map(|radius| centre + radius * towards(normalized));
    painter.line_segment(pointer, Stroke::new(2.0, theme::TEXT));
}

/// The value with its unit, which becomes a text field when clicked.
fn value(ui: &mut Ui, rect: Rect, param: &FloatParam, normalized: f32, host: &mut Host) {
    let id = Id::unique(("value", param.name()));
    let name = format!("{} value", param.name());
    let field_id = id.with("field");
    if let Some(mut typed) = ui.data_mut(|data| data.remove_temp::<String>(id)) {
        let field = TextEdit::singleline(&mut typed).id(field_id).margin(1);
        let field = field.align(Align2::CENTER_CENTER);
        let response = ui.place(rect, field).accessible_name(name);
        if response.has_focus() {
            ui.data_mut(|data| data.insert_temp(id, typed));
        } else if !ui.input(|input| input.key_pressed(Key::Escape))
            && let Some(entered) = param.string_to_normalized_value(typed.trim())
            && entered.is_finite()
        {
            host.set(param, param.preview_plain(entered));
        }
        return;
    }
    let response = ui.interact(rect, id, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
    let painter = ui.painter();
    if response.hovered() || response.has_focus() {
        painter.rect_filled(rect, theme::RADIUS, theme::WELL);
    }
    let text = param.normalized_value_to_string(normalized, true);
    painter.text(
        rect.center(),
        Align2::CENTER_CENTER,
        text,
        theme::BODY,
        theme::TEXT,
    );
    let response = response.on_hover_cursor(CursorIcon::Text);
    if response.on_hover_text("Click to type a value.").clicked() {
        let text = param.normalized_value_to_string(normalized, false);
        let mut state = TextEdit::load_state(ui.ctx(), field_id).unwrap_or_default();
        let all = CCursorRange::two(CCursor::new(0), CCursor::new(text.len()));
        state.cursor.set_char_range(Some(all));
        state.store(ui.ctx(), field_id);
        ui.data_mut(|data| data.insert_temp(id, text));
        ui.memory_mut(|memory| memory.request_focus(field_id));
    }
}
