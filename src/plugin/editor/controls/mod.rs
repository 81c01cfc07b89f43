//! The parameters, in groups along the bottom of the window.

mod host;
mod knob;
pub mod presets;

use egui::{Align2, Color32, Id, Rect, Response, Role, Sense, Ui, WidgetInfo, lerp, pos2, vec2};
pub use host::Host;
use nice_plug::prelude::{BoolParam, Param};

use super::theme::{self, CONTROL_HEIGHT, GUTTER, RADIUS};
use super::widgets::{self, PADDING};
use crate::plugin::LacunaParams;

/// The height of the strip, in points.
pub const HEIGHT: f32 = 112.0;

/// One parameter's place in the strip.
struct Slot {
    /// In points, in the narrowest window.
    width: f32,
    label: &'static str,
    help: &'static str,
    show: fn(&mut Place, &LacunaParams),
}

const GROUPS: [(&str, &[Slot]); 4] = [
    (
        "Detection",
        &[
            Slot {
                width: 50.0,
                label: "Detect",
                help: "Finds dropouts without marks. When off, only marked gaps are repaired.",
                show: |place, params| place.switch(&params.detect, theme::ACCENT),
            },
            Slot {
                width: 66.0,
                label: "Sensitivity",
                help: "Higher finds fainter dropouts and risks false alarms. At 100%, an abrupt cut is hidden before the audio resumes.",
                show: |place, params| place.knob(&params.sensitivity),
            },
        ],
    ),
    (
        "Repair",
        &[
            Slot {
                width: 128.0,
                label: "Method",
                help: "How gaps are rebuilt. Auto blends the fills that suit the audio nearby. The last five need an intact channel.",
                show: |place, params| place.menu(&params.method),
            },
            Slot {
                width: 66.0,
                label: "Lookahead",
                help: "The latency. It pays for the gap, the audio after it and the time to compute. A change interrupts the audio.",
                show: |place, params| place.knob(&params.lookahead),
            },
            Slot {
                width: 62.0,
                label: "Crossfade",
                help: "The fade on each side of a gap, at most a tenth of its length. At 0, only the gap's own samples change.",
                show: |place, params| place.knob(&params.crossfade),
            },
            Slot {
                width: 54.0,
                label: "Texture",
                help: "Restores the level of what cannot be predicted, so that long repairs do not turn dull.",
                show: |place, params| place.knob(&params.texture),
            },
        ],
    ),
    (
        "Automation marks",
        &[
            Slot {
                width: 58.0,
                label: "Mark",
                help: "Audio is repaired for as long as this is on. Automate it over the damage, or hold it down.",
                show: |place, params| place.hold(&params.mark),
            },
            Slot {
                width: 60.0,
                label: "Channel",
                help: "The channel that Mark applies to.",
                show: |place, params| place.menu(&params.mark_channel),
            },
            Slot {
                width: 82.0,
                label: "Timing",
                help: "Whether the host aligns automation with the plugin's input or its output. Auto picks Output in Ardour.",
                show: |place, params| place.menu(&params.mark_timing),
            },
            Slot {
                width: 62.0,
                label: "Length",
                help: "The length of a mark whose end is not known and cannot be found in the audio.",
                show: |place, params| place.knob(&params.mark_length),
            },
        ],
    ),
    (
        "Output",
        &[
            Slot {
                width: 102.0,
                label: "Listen",
                help: "Difference plays only what the repairs changed. It is in the bounce too, so switch back to Output first.",
                show: |place, params| place.menu(&params.listen),
            },
            Slot {
                width: 50.0,
                label: "Bypass",
                help: "Plays the input unrepaired, with the same latency.",
                show: |place, params| place.switch(&params.bypass, theme::WARNING),
            },
        ],
    ),
];

pub fn show(ui: &mut Ui, rect: Rect, params: &LacunaParams, host: &mut Host) {
    let width = |slots: &[Slot]| slots.iter().map(|slot| slot.width).sum::<f32>();
    let margins = GROUPS.len() as f32 * (PADDING + GUTTER) - GUTTER;
    let natural: f32 = GROUPS.iter().map(|(_, slots)| width(slots)).sum();
    let stretch = (rect.width() - margins) / natural;
    let mut left = rect.left();
    for (title, slots) in GROUPS {
        let right = left + stretch * width(slots) + PADDING;
        let card = Rect::from_x_y_ranges(left..=right, rect.y_range());
        ui.painter().rect_filled(card, 2 * RADIUS, theme::CARD);
        let bar = card
            .shrink2(vec2(PADDING, 4.0))
            .with_max_y(card.top() + 28.0);
        widgets::from_left(ui, bar).label(widgets::title(title));
        left += PADDING / 2.0;
        for slot in slots {
            let centre = left + stretch * slot.width / 2.0;
            let label = pos2(centre, bar.bottom());
            let painter = ui.painter();
            painter.text(
                label,
                Align2::CENTER_TOP,
                slot.label,
                theme::SMALL,
                theme::TEXT_DIM,
            );
            let half = (slot.width * stretch.min(1.15)) / 2.0 - 2.0;
            let heights = bar.bottom() + 16.0..=card.bottom() - 7.0;
            let rect = Rect::from_x_y_ranges(centre - half..=centre + half, heights);
            let help = slot.help;
            (slot.show)(
                &mut Place {
                    ui,
                    host,
                    rect,
                    help,
                },
                params,
            );
            left += stretch * slot.width;
        }
        left = right + GUTTER;
    }
}

/// Where one control goes.
struct Place<'a> {
    ui: &'a mut Ui,
    host: &'a mut Host,
    rect: Rect,
    help: &'static str,
}

impl Place<'_> {
    /// A rectangle level with the knobs.
    fn centred(&self, width: f32, height: f32) -> Rect {
        Rect::from_center_size(self.rect.center() - vec2(0.0, 7.0), vec2(width, height))
    }

    fn knob(&mut self, param: &nice_plug::prelude::FloatParam) {
        knob::show(self.ui, self.rect, param, self.help, self.host);
    }

    fn menu(&mut self, param: &impl Param) {
        let steps = param.step_count().unwrap_or(1);
        let share = |index: usize| index as f32 / steps as f32;
        let current = (param.unmodulated_normalized_value() * steps as f32).round() as usize;
        let entry = |index| param.normalized_value_to_string(share(index), true);
        let rect = self.centred(self.rect.width(), CONTROL_HEIGHT);
        let ui = &mut widgets::from_left(self.ui, rect);
        let (response, picked) =
            widgets::menu(ui, param.name(), rect.width(), (current, steps + 1), entry);
        response.on_hover_text(self.help);
        if let Some(index) = picked {
            self.host.set(param, param.preview_plain(share(index)));
        }
    }

    fn two_state(&self, rect: Rect, param: &BoolParam, sense: Sense) -> Response {
        let response = self
            .ui
            .interact(rect, Id::unique(("switch", param.name())), sense);
        response.widget_info(|| {
            WidgetInfo::selected(Role::CheckBox, true, param.value(), param.name())
        });
        response.on_hover_text(self.help)
    }

    fn switch(&mut self, param: &BoolParam, colour: Color32) {
        let rect = self.centred(36.0, 20.0);
        let response = self.two_state(rect, param, Sense::click());
        if response.clicked() {
            self.host.set(param, !param.unmodulated_plain_value());
        }
        let on = self
            .ui
            .ctx()
            .animate_bool_responsive(response.id, param.value());
        let painter = self.ui.painter();
        painter.rect_filled(rect, 10, resting_fill(&response).lerp_to_gamma(colour, on));
        let x = lerp(rect.left() + 10.0..=rect.right() - 10.0, on);
        painter.circle_filled(pos2(x, rect.center().y), 7.0, theme::TEXT);
        let state = param.to_string();
        let place = self.rect.center_bottom() - vec2(0.0, 9.0);
        painter.text(
            place,
            Align2::CENTER_CENTER,
            state,
            theme::BODY,
            theme::TEXT,
        );
    }

    /// A button that is on only while it is held, so that a stray click cannot mark everything.
    fn hold(&mut self, param: &BoolParam) {
        let rect = self.centred(self.rect.width(), CONTROL_HEIGHT);
        let response = self.two_state(rect, param, Sense::DRAG);
        if response.drag_started() {
            self.host.grab(param, Some(0.0));
            self.host.drag(param, 1.0);
        }
        if response.drag_stopped() {
            self.host.release();
        }
        let (fill, ink, text) = match param.value() {
            true => (theme::ACCENT, theme::BACKDROP, "On"),
            false => (resting_fill(&response), theme::TEXT, "Hold"),
        };
        let painter = self.ui.painter();
        painter.rect_filled(rect, RADIUS, fill);
        painter.text(rect.center(), Align2::CENTER_CENTER, text, theme::BODY, ink);
    }
}

fn resting_fill(response: &Response) -> Color32 {
    match response.hovered() || response.has_focus() {
        true => theme::CONTROL_HOVERED,
        false => theme::CONTROL,
    }
}
