//! The table of gaps, with its filters. Only the lines in view are laid out.

use egui::{
    Align, Align2, Color32, Id, Layout, Painter, Pos2, Rect, Role, ScrollArea, Sense, Shape, Ui,
    WidgetInfo, pos2, vec2,
};

use super::gaps::{CONFIDENCES, Column, Command, Gaps, LENGTHS, Row, State, length_text};
use super::{theme, widgets};
use crate::files::marks::clock;
use crate::stream::{Channels, Gap, Origin, Source};

const ROW_HEIGHT: f32 = 22.0;
/// The width that the columns are laid out for, in points. A wider list spreads them.
pub const WIDTH: f32 = 414.0;
/// Each column's heading, its place across the list in points, and the side that is placed there.
const COLUMNS: [(Column, &str, f32, Align2); 6] = [
    (Column::Time, "Time", 22.0, Align2::LEFT_CENTER),
    (Column::Channel, "Ch", 104.0, Align2::CENTER_CENTER),
    (Column::Length, "Length", 178.0, Align2::RIGHT_CENTER),
    (Column::Kind, "Kind", 194.0, Align2::LEFT_CENTER),
    (Column::Confidence, "Conf.", 298.0, Align2::RIGHT_CENTER),
    (Column::Repair, "Repair", 314.0, Align2::LEFT_CENTER),
];

#[derive(Default)]
pub struct GapTable {
    /// The selection when the list was last drawn.
    selected: Option<Gap>,
    /// The latest gap when the list was last drawn.
    latest: Option<usize>,
}

impl GapTable {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, gaps: &mut Gaps) -> Option<Command> {
        if gaps.rows.is_empty() {
            let advice =
                "Gaps that are found or marked are listed here. You can also import a marker file.";
            widgets::placeholder(ui, rect, "No gaps so far", advice);
            return None;
        }
        let (filters, rest) = rect.split_top_bottom_at_y(rect.top() + theme::CONTROL_HEIGHT);
        let (headings, body) = rest.split_top_bottom_at_y(rest.top() + ROW_HEIGHT + 2.0);
        show_filters(&mut widgets::from_left(ui, filters), gaps);
        show_headings(ui, headings, gaps);

        let body = body.with_min_y(body.top() + 2.0);
        let ui = &mut widgets::within(ui, body, Layout::top_down(Align::Min));
        ui.spacing_mut().item_spacing.y = 0.0;
        let reveal = self.row_to_reveal(gaps, widgets::is_aiming_at(ui, rect));
        let reveal = reveal.and_then(|index| gaps.line_of(index));
        let area = ScrollArea::vertical()
            .id_salt("gaps")
            .auto_shrink(false)
            .animated(false);
        let output = area.show_rows(ui, ROW_HEIGHT, gaps.shown.len(), |ui, lines| {
            if let Some(line) = reveal {
                let top = ui.max_rect().top() + (line as f32 - lines.start as f32) * ROW_HEIGHT;
                ui.scroll_to_rect(
                    ui.max_rect().with_min_y(top).with_max_y(top + ROW_HEIGHT),
                    None,
                );
            }
            lines.fold(None, |command, line| {
                show_row(ui, gaps.shown[line], gaps).or(command)
            })
        });
        output.inner
    }

    /// A row that has just been selected. With no selection, the list follows the playhead.
    fn row_to_reveal(&mut self, gaps: &Gaps, pointer_here: bool) -> Option<usize> {
        let selected = gaps.selected_row().map(|row| row.gap);
        let newly_selected = std::mem::replace(&mut self.selected, selected) != selected;
        let advanced = std::mem::replace(&mut self.latest, gaps.latest()) != self.latest;
        match gaps.selected() {
            Some(index) => newly_selected.then_some(index),
            None => self.latest.filter(|_| advanced && !pointer_here),
        }
    }
}

fn show_filters(ui: &mut Ui, gaps: &mut Gaps) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let mut order = gaps.order();
    // The kind that is chosen stays in the menu when its last gap goes.
    let gone = order.kind.filter(|kind| !gaps.kinds.contains(kind));
    let kinds = gaps.kinds.iter().copied().chain(gone).map(Some);
    let kinds: Vec<_> = [None].into_iter().chain(kinds).collect();
    let current = kinds
        .iter()
        .position(|kind| *kind == order.kind)
        .unwrap_or(0);
    let entry = |index: usize| kinds[index].unwrap_or("Any kind").to_owned();
    if let (_, Some(index)) = widgets::menu(ui, "Show kind", 96.0, (current, kinds.len()), entry) {
        order.kind = kinds[index];
    }
    for (name, width, choices, chosen) in [
        ("Show length", 110.0, &LENGTHS, &mut order.length),
        (
            "Show confidence",
            126.0,
            &CONFIDENCES,
            &mut order.confidence,
        ),
    ] {
        let entry = |index: usize| choices[index].0.to_owned();
        let (_, picked) = widgets::menu(ui, name, width, (*chosen, choices.len()), entry);
        *chosen = picked.unwrap_or(*chosen);
    }
    gaps.set_order(order);
    let help = "Select every gap that is shown, to accept or ignore them together.";
    if widgets::button(ui, !gaps.shown.is_empty(), "Select", help) {
        gaps.select_shown();
    }
}

fn show_headings(ui: &Ui, rect: Rect, gaps: &mut Gaps) {
    let (mut order, painter) = (gaps.order(), ui.painter());
    for (column, heading, x, anchor) in COLUMNS {
        let is_sorted = order.column == column;
        let ink = if is_sorted {
            theme::TEXT
        } else {
            theme::TEXT_DIM
        };
        let text = painter.text(cell(rect, x), anchor, heading, theme::SMALL, ink);
        if is_sorted {
            let tip = if order.descending { 2.5 } else { -2.5 };
            let corners = [vec2(4.0, -tip), vec2(10.0, -tip), vec2(7.0, tip)];
            let corners = corners.map(|corner| text.right_center() + corner).to_vec();
            painter.add(Shape::convex_polygon(corners, ink, egui::Stroke::NONE));
        }
        let response = ui.interact(
            text.expand(5.0),
            Id::unique(("sort", heading)),
            Sense::CLICK,
        );
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {heading}")));
        if response.on_hover_text("Sort by this column.").clicked() {
            (order.column, order.descending) = (column, is_sorted && !order.descending);
        }
    }
    painter.hline(rect.x_range(), rect.bottom(), theme::hairline(theme::LINE));
    gaps.set_order(order);
}

fn show_row(ui: &mut Ui, index: usize, gaps: &mut Gaps) -> Option<Command> {
    let row = gaps.rows[index];
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let response = ui.interact(rect, Id::unique(("row", index)), Sense::CLICK);
    if response.clicked() || (response.secondary_clicked() && !gaps.is_selected(index)) {
        match ui.input(|input| input.modifiers) {
            held if held.shift => gaps.extend_selection(index),
            held if held.command => gaps.toggle(index),
            _ => gaps.select(Some(row.gap)),
        }
    }
    let selected = gaps.is_selected(index);
    response.widget_info(|| WidgetInfo::selected(Role::Row, true, selected, describe(&row, gaps)));
    let painter = ui.painter();
    if selected || response.hovered() {
        let fill = if selected { theme::CHOSEN } else { theme::LINE };
        painter.rect_filled(rect, theme::RADIUS, fill);
    }
    paint_dot(painter, rect.left_center() + vec2(10.0, 0.0), &row);
    for ((text, ink), (.., x, anchor)) in cells(&row, gaps).into_iter().zip(COLUMNS) {
        painter.text(cell(rect, x), anchor, text, theme::BODY, ink);
    }

    // The selection names the gap: its index may change while the menu is open.
    let mut command = None;
    response.context_menu(|ui| match gaps.selected_row() {
        Some(row) => command = super::closeup::toolbar::edit_buttons(ui, row, gaps),
        None => ui.close(),
    });
    command
}

/// What is on the user's list has a ring around it.
fn paint_dot(painter: &Painter, centre: Pos2, row: &Row) {
    let colour = row.state.colour();
    painter.circle_filled(centre, 3.5, colour);
    if row.mark.is_some() {
        painter.circle_stroke(centre, 5.5, theme::hairline(colour));
    }
}

fn cell(line: Rect, x: f32) -> Pos2 {
    pos2(line.left() + x * line.width() / WIDTH, line.center().y)
}

fn cells(row: &Row, gaps: &Gaps) -> [(String, Color32); 6] {
    let (gap, rate) = (row.gap, gaps.format.rate());
    let ink = match row.state {
        State::Ignored => theme::TEXT_DIM,
        _ => theme::TEXT,
    };
    let confidence = match gap.origin {
        Origin::Marked => "–".to_owned(),
        _ => format!("{:.0}%", 100.0 * gap.origin.confidence()),
    };
    let repair = match fill_text(row, gaps).filter(|_| row.state == State::Repaired) {
        Some(text) => (text, ink),
        None if row.state == State::Faded && row.source == Source::RoomTone => {
            (fill_text(row, gaps).unwrap_or_default(), row.state.colour())
        }
        None => (row.state.name().to_lowercase(), row.state.colour()),
    };
    [
        (clock(gap.start.0, rate, 3), ink),
        (gaps.channels_text(gap.channels), ink),
        (length_text(gap, rate), ink),
        (gap.origin.name().to_owned(), ink),
        (confidence, ink),
        repair,
    ]
}

/// Where a fill came from, or its method if that is the gap's own surroundings.
fn fill_text(row: &Row, gaps: &Gaps) -> Option<String> {
    Some(match row.source {
        Source::Passage(start) => format!("from {}", clock(start.0, gaps.format.rate(), 1)),
        Source::Texture => "texture".to_owned(),
        Source::RoomTone => "room tone".to_owned(),
        Source::Reference(_) => "from sidechain".to_owned(),
        Source::Channels(bits) if bits.is_power_of_two() => {
            let channel = Channels::One(bits.trailing_zeros() as usize);
            format!("{} from {}", row.method?, gaps.channels_text(channel))
        }
        _ => row.method?.name().to_owned(),
    })
}

/// A gap in one line, for tooltips and screen readers.
pub fn describe(row: &Row, gaps: &Gaps) -> String {
    let [time, channel, length, kind, ..] = cells(row, gaps).map(|(text, _)| text);
    format!(
        "{time} · {channel} · {length} · {kind} · {}",
        row.state.name()
    )
}
