//! The top of the window: the name, the presets, and how the stream is doing.

use std::time::Duration;

use egui::{Align2, Color32, Id, Painter, Pos2, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::controls::{Host, presets};
use super::gaps::{Gaps, State};
use super::{theme, widgets};
use crate::plugin::LacunaParams;

/// In points.
pub const HEIGHT: f32 = 40.0;
/// The time over which the workers' load is averaged, in seconds.
const LOAD_WINDOW_S: f64 = 1.0;
/// The share of one core from which the load is shown as a warning.
const HIGH_LOAD: f64 = 0.7;
const PRESETS_WIDTH: f32 = 246.0;
const FIGURE_WIDTH: f32 = 84.0;
const ZOOMS: [f32; 5] = [1.0, 1.25, 1.5, 1.75, 2.0];

#[derive(Default)]
pub struct Header {
    /// When the present measurement began, in seconds, and the workers' time by then.
    began: Option<(f64, Duration)>,
    /// The share of one core in the latest whole measurement.
    load: f64,
}

impl Header {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        gaps: &Gaps,
        params: &LacunaParams,
        host: &mut Host,
    ) {
        paint_name(ui.painter(), rect.left_center() + vec2(8.0, 0.0));
        let corner = rect.left_center() + vec2(140.0, -theme::CONTROL_HEIGHT / 2.0);
        presets::show(
            ui,
            Rect::from_min_size(corner, vec2(PRESETS_WIDTH, theme::CONTROL_HEIGHT)),
            params,
            host,
        );
        // On the left, where it can still be reached if the window has outgrown the screen.
        zoom_menu(&mut widgets::from_left(
            ui,
            rect.with_min_x(corner.x + PRESETS_WIDTH + 12.0),
        ));

        self.measure(ui, gaps.status.worker_time);
        let count = |count: usize, state: State| {
            let ink = if count > 0 {
                state.colour()
            } else {
                theme::TEXT_DIM
            };
            (state.name(), count.to_string(), ink, state.explanation())
        };
        let figures = [
            count(gaps.count(State::Repaired), State::Repaired),
            count(
                gaps.count(State::Quick) + gaps.count(State::Failed),
                State::Quick,
            ),
            count(gaps.count(State::Late), State::Late),
            sidechain(gaps, params),
            latency(gaps, params),
            (
                "Worker load",
                format!("{:.0}%", 100.0 * self.load),
                if self.load < HIGH_LOAD {
                    theme::TEXT
                } else {
                    theme::WARNING
                },
                "The share of one processor core that this instance's repairs took in the last second.",
            ),
        ];
        let mut left = rect.right() - FIGURE_WIDTH * figures.len() as f32;
        for (name, value, ink, help) in figures {
            let cell = Rect::from_x_y_ranges(left..=left + FIGURE_WIDTH, rect.y_range());
            left = cell.right();
            let response = ui.interact(cell, Id::unique(("figure", name)), Sense::hover());
            response
                .widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {value}")));
            response.on_hover_text(help);
            let (painter, middle) = (ui.painter(), cell.center() + vec2(0.0, 3.0));
            painter.text(
                middle,
                Align2::CENTER_BOTTOM,
                value,
                theme::strong(15.0),
                ink,
            );
            painter.text(
                middle,
                Align2::CENTER_TOP,
                name,
                theme::SMALL,
                theme::TEXT_DIM,
            );
        }
    }

    fn measure(&mut self, ui: &Ui, worker_time: Duration) {
        let now = ui.input(|input| input.time);
        let (began, earlier) = *self.began.get_or_insert((now, worker_time));
        let busy = worker_time.saturating_sub(earlier);
        if now - began >= LOAD_WINDOW_S {
            self.load = busy.as_secs_f64() / (now - began);
            self.began = Some((now, worker_time));
        }
        // Without this, the last figure would stay up once the audio stops.
        if self.load > 0.0 || !busy.is_zero() {
            ui.ctx()
                .request_repaint_after(Duration::from_secs_f64(LOAD_WINDOW_S));
        }
    }
}

fn sidechain(gaps: &Gaps, params: &LacunaParams) -> (&'static str, String, Color32, &'static str) {
    let (value, ink, help) = match (gaps.status.sidechain_offset, gaps.status.has_sidechain) {
        (Some(samples), _) => (
            format!(
                "{:+.1} ms",
                1000.0 * samples / f64::from(gaps.format.rate().hz())
            ),
            theme::GOOD,
            "Locked: gaps are filled from the sidechain, which is this late.",
        ),
        (None, true) if params.has_output_timing() => (
            "No lock".to_owned(),
            theme::WARNING,
            "This host sends a sidechain one Lookahead late. Move the second recording that much earlier.",
        ),
        (None, true) => (
            "No lock".to_owned(),
            theme::WARNING,
            "The sidechain must carry the same sound, at most half the Lookahead early or late.",
        ),
        (None, false) => (
            "–".to_owned(),
            theme::TEXT_DIM,
            "Send a second recording to the sidechain, and gaps are filled from it.",
        ),
    };
    ("Sidechain", value, ink, help)
}

fn latency(gaps: &Gaps, params: &LacunaParams) -> (&'static str, String, Color32, &'static str) {
    let Some(format) = gaps.status.format else {
        return (
            "Latency",
            "–".to_owned(),
            theme::TEXT_DIM,
            "The host has not started the plugin yet.",
        );
    };
    let (ink, help) = match format.rate().samples(params.lookahead.value()) == format.latency() {
        true => (
            theme::TEXT,
            "The delay that is reported to the host. Lookahead sets it.",
        ),
        false => (
            theme::WARNING,
            "The new Lookahead applies once the host runs or restarts the plugin.",
        ),
    };
    (
        "Latency",
        format!("{:.0} ms", format.rate().ms(format.latency())),
        ink,
        help,
    )
}

fn zoom_menu(ui: &mut Ui) {
    let zoom = ui.ctx().zoom_factor();
    let current = ZOOMS
        .partition_point(|other| *other < zoom)
        .min(ZOOMS.len() - 1);
    let entry = |index: usize| format!("{:.0}%", 100.0 * ZOOMS[index]);
    let (response, picked) = widgets::menu(ui, "Window scale", 72.0, (current, ZOOMS.len()), entry);
    response.on_hover_text("The size of everything in this window.");
    if let Some(index) = picked {
        ui.ctx().set_zoom_factor(ZOOMS[index]);
    }
}

/// A waveform whose middle has been filled in, and the name.
fn paint_name(painter: &Painter, left: Pos2) {
    for (index, height) in [8.0, 16.0, 24.0, 14.0, 20.0, 8.0].into_iter().enumerate() {
        let colour = if matches!(index, 2 | 3) {
            theme::GOOD
        } else {
            theme::WAVE_BRIGHT
        };
        let centre = pos2(left.x + 1.5 + 5.0 * index as f32, left.y);
        painter.rect_filled(
            Rect::from_center_size(centre, vec2(3.0, height)),
            1.5,
            colour,
        );
    }
    painter.text(
        left + vec2(38.0, 0.0),
        Align2::LEFT_CENTER,
        "Lacuna",
        theme::strong(20.0),
        theme::TEXT,
    );
}
