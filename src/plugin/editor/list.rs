//! The table of gaps. Only the rows in view are laid out.

use egui::{
    Align, Align2, Color32, Id, Layout, Painter, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo,
    pos2, vec2,
};

use super::gaps::{Command, Gaps, Region, Row, State};
use super::{theme, widgets};
use crate::files::marks::clock;
use crate::stream::Origin;

const ROW_HEIGHT: f32 = 22.0;
/// The width that the columns are laid out for, in points. A wider list spreads them.
pub const WIDTH: f32 = 404.0;
/// Each column's heading, its place across the list in points, and the side that is placed there.
const COLUMNS: [(&str, f32, Align2); 6] = [
    ("Time", 22.0, Align2::LEFT_CENTER),
    ("Ch", 110.0, Align2::CENTER_CENTER),
    ("Length", 184.0, Align2::RIGHT_CENTER),
    ("Kind", 198.0, Align2::LEFT_CENTER),
    ("Conf.", 290.0, Align2::RIGHT_CENTER),
    ("Method", 304.0, Align2::LEFT_CENTER),
];

#[derive(Default)]
pub struct GapTable {
    /// The selection when the list was last drawn.
    selected: Option<Region>,
    /// The latest gap when the list was last drawn.
    latest: Option<usize>,
}

impl GapTable {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, gaps: &mut Gaps) -> Option<Command> {
        let (headings, body) = rect.split_top_bottom_at_y(rect.top() + ROW_HEIGHT - 4.0);
        if gaps.rows.is_empty() {
            let advice =
                "Gaps that are found or marked are listed here. You can also import a marker file.";
            widgets::placeholder(ui, rect, "No gaps so far", advice);
            return None;
        }
        let painter = ui.painter();
        let cells = COLUMNS.map(|(heading, ..)| (heading.to_owned(), theme::TEXT_DIM));
        paint_cells(
            painter,
            headings.translate(vec2(0.0, -3.0)),
            cells,
            theme::SMALL,
        );
        painter.hline(
            headings.x_range(),
            headings.bottom(),
            theme::hairline(theme::LINE),
        );

        let ui = &mut widgets::within(
            ui,
            body.with_min_y(body.top() + 2.0),
            Layout::top_down(Align::Min),
        );
        ui.spacing_mut().item_spacing.y = 0.0;
        let reveal = self.row_to_reveal(gaps, widgets::is_aiming_at(ui, rect));
        let area = ScrollArea::vertical()
            .id_salt("gaps")
            .auto_shrink(false)
            .animated(false);
        let output = area.show_rows(ui, ROW_HEIGHT, gaps.rows.len(), |ui, indices| {
            if let Some(index) = reveal {
                let top = ui.max_rect().top() + (index as f32 - indices.start as f32) * ROW_HEIGHT;
                ui.scroll_to_rect(
                    ui.max_rect().with_min_y(top).with_max_y(top + ROW_HEIGHT),
                    None,
                );
            }
            indices.fold(None, |command, index| show_row(ui, index, gaps).or(command))
        });
        output.inner
    }

    /// A row that has just been selected. With no selection, the list follows the playhead.
    fn row_to_reveal(&mut self, gaps: &Gaps, pointer_here: bool) -> Option<usize> {
        let selected = gaps.selected().map(|index| gaps.rows[index].region);
        let newly_selected = std::mem::replace(&mut self.selected, selected) != selected;
        let advanced = std::mem::replace(&mut self.latest, gaps.latest()) != self.latest;
        match gaps.selected() {
            Some(index) => newly_selected.then_some(index),
            None => self.latest.filter(|_| advanced && !pointer_here),
        }
    }
}

fn show_row(ui: &mut Ui, index: usize, gaps: &mut Gaps) -> Option<Command> {
    let row = gaps.rows[index];
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let response = ui.interact(rect, Id::unique(("row", index)), Sense::CLICK);
    if response.clicked() || response.secondary_clicked() {
        gaps.select(Some(row.region));
    }
    let selected = gaps.selected() == Some(index);
    response.widget_info(|| WidgetInfo::selected(Role::Row, true, selected, describe(&row, gaps)));
    let painter = ui.painter();
    if selected || response.hovered() {
        painter.rect_filled(
            rect,
            theme::RADIUS,
            if selected { theme::CHOSEN } else { theme::LINE },
        );
    }
    painter.circle_filled(
        rect.left_center() + vec2(10.0, 0.0),
        3.5,
        row.state.colour(),
    );
    paint_cells(painter, rect, cells(&row, gaps), theme::BODY);

    // The selection names the gap: its index may change while the menu is open.
    let mut command = None;
    response.context_menu(|ui| {
        let Some(row) = gaps.selected().map(|index| gaps.rows[index]) else {
            return ui.close();
        };
        command = super::closeup::toolbar::edit_buttons(ui, row);
    });
    command
}

fn cells(row: &Row, gaps: &Gaps) -> [(String, Color32); 6] {
    let rate = gaps.format.rate();
    let ink = if row.state == State::Ignored {
        theme::TEXT_DIM
    } else {
        theme::TEXT
    };
    let confidence = match row.origin {
        Origin::Marked => "–".to_owned(),
        _ => format!("{:.0}%", 100.0 * row.origin.confidence()),
    };
    let method = match row.method.filter(|_| row.state == State::Repaired) {
        Some(method) => (method.name().to_owned(), ink),
        None => (row.state.name().to_lowercase(), row.state.colour()),
    };
    [
        (clock(row.region.start, rate, 3), ink),
        (gaps.channels_text(row.region.channels), ink),
        (row.region.length_text(rate), ink),
        (row.origin.name().to_owned(), ink),
        (confidence, ink),
        method,
    ]
}

/// A gap in one line, for tooltips and screen readers.
pub fn describe(row: &Row, gaps: &Gaps) -> String {
    let [time, channel, length, kind, ..] = cells(row, gaps).map(|(text, _)| text);
    format!(
        "{time} · {channel} · {length} · {kind} · {}",
        row.state.name()
    )
}

fn paint_cells(painter: &Painter, rect: Rect, cells: [(String, Color32); 6], font: egui::FontId) {
    for ((text, ink), (_, x, anchor)) in cells.into_iter().zip(COLUMNS) {
        let place = pos2(rect.left() + x * rect.width() / WIDTH, rect.center().y);
        painter.text(place, anchor, text, font.clone(), ink);
    }
}
