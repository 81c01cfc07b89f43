//! The scrolling view of every channel.

mod lanes;
mod spectra;

use std::ops::RangeInclusive;

use egui::{
    Align2, Button, Color32, CursorIcon, Id, Painter, Pos2, Rect, Response, Role, Sense,
    StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
use lanes::Lanes;
use spectra::Spectra;

use super::drag::{self, Drag, Grip};
use super::gaps::{Command, Gaps, Row, State};
use super::view::{Axis, View};
use super::widgets::{self, Card};
use super::{list, theme};
use crate::files::marks::clock;
use crate::plugin::Shared;
use crate::stream::{Channels, Gap, Position};

/// How much is in view at first, in seconds.
const INITIAL_LENGTH_S: f64 = 12.0;
/// From where single peaks are plain to see, to a day, in seconds.
const LENGTHS_S: RangeInclusive<f64> = 0.25..=86_400.0;
/// How far across the view the newest input stays while it is followed.
const FOLLOW_SHARE: f64 = 0.92;
const RULER_HEIGHT: f32 = 18.0;
const OVERVIEW_HEIGHT: f32 = 10.0;
const LABEL_SPACING: f32 = 72.0;
const NAME_WIDTH: f32 = 20.0;

#[derive(Default)]
pub struct Timeline {
    view: View,
    /// Set once the user has scrolled away from the playhead.
    parked: bool,
    followed: Position,
    drag: Option<Drag>,
    /// While the spectrogram is shown.
    spectra: Option<Spectra>,
}

impl Timeline {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        gaps: &mut Gaps,
        shared: &Shared,
        playhead: Option<Position>,
    ) -> Option<Command> {
        let Card { bar, body } = Card::paint(ui, rect);
        let (names, body) = body.split_left_right_at_x(body.left() + NAME_WIDTH);
        let (ruler, rest) = body
            .with_min_y(body.top() - 4.0)
            .split_top_bottom_at_y(body.top() - 4.0 + RULER_HEIGHT);
        let overview = rest.with_min_y(rest.bottom() - OVERVIEW_HEIGHT);
        let lanes = Lanes {
            rect: rest.with_max_y(overview.top() - 5.0),
            count: gaps.format.channels(),
        };

        if self.view.length == 0.0 {
            self.view.length = INITIAL_LENGTH_S * f64::from(gaps.format.rate().hz());
        }

        self.toolbar(ui, bar, gaps);
        let response = ui.interact(
            lanes.rect,
            Id::unique("timeline"),
            Sense::CLICK | Sense::DRAG,
        );
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Timeline"));
        let before = self.view;
        self.view.steer(&response, lengths(gaps));
        self.scroll(ui, ruler, overview, extent(gaps));
        self.parked |= self.view != before;
        self.follow(gaps.status.position, response.is_pointer_button_down_on());
        let mut limits = extent(gaps);
        limits.length += self.view.length;
        self.view.keep_within(limits);

        let axis = self.view.across(lanes.rect.x_range());
        let command = self.edit(&response, axis, lanes, gaps);
        let rate = gaps.format.rate();
        axis.ruler(
            ui.painter(),
            ruler,
            (Position(0), rate),
            LABEL_SPACING,
            |position, decimals| {
                let text = clock(position, rate, decimals.max(1));
                text[..text.len() - if decimals == 0 { ".0".len() } else { 0 }].to_owned()
            },
        );
        paint_names(ui.painter(), names.center().x - 3.0, lanes, gaps);
        self.paint_lanes(&ui.painter_at(lanes.rect), axis, lanes, gaps, shared);
        if let Some(position) = playhead {
            let painter = ui.painter_at(lanes.rect);
            painter.vline(
                axis.x(position),
                lanes.rect.y_range(),
                theme::hairline(theme::TEXT),
            );
        }
        self.paint_overview(ui.painter(), overview, gaps);
        if gaps.status.furthest == Position(0) && gaps.rows.is_empty() {
            let advice = "Dropouts are repaired as they play, and appear here. Drag across the waveform to mark one yourself.";
            widgets::placeholder(ui, lanes.rect, "Press play in your host", advice);
        }
        command
    }

    /// Forgets the textures of an earlier window.
    pub fn reopen(&mut self) {
        self.spectra = self.spectra.take().map(|_| Spectra::default());
    }

    /// Brings everything into view.
    pub fn fit(&mut self, gaps: &Gaps) {
        self.view = extent(gaps);
        self.view.zoom(FOLLOW_SHARE, 0.0, lengths(gaps));
    }

    /// Brings a gap into view.
    pub fn reveal(&mut self, gap: Gap) {
        if !(self.view.start..self.view.end()).contains(&(gap.start.0 as f64)) {
            self.view.start = gap.start.0 as f64 - self.view.length / 2.0;
            self.parked = true;
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, bar: Rect, gaps: &Gaps) {
        let left = &mut widgets::from_left(ui, bar);
        left.label(widgets::title("Timeline"));
        left.add_space(12.0);
        for state in [
            State::Repaired,
            State::Quick,
            State::Late,
            State::TooLong,
            State::Ignored,
            State::Pending,
        ] {
            widgets::badge(left, state.colour(), state.name()).on_hover_text(state.explanation());
        }

        let right = &mut widgets::from_right(ui, bar);
        let follow = right.add(Button::new("Follow").selected(!self.parked));
        if follow.on_hover_text("Scroll with the playhead.").clicked() {
            (self.parked, self.followed) = (!self.parked, Position(i64::MIN));
        }
        if widgets::button(
            right,
            true,
            "Fit",
            "Show everything that was played or marked.",
        ) {
            self.fit(gaps);
        }
        let selected = gaps.selected_row().map(|row| row.gap.start);
        let focus = selected.unwrap_or(gaps.status.position).0 as f64;
        let share = Some((focus - self.view.start) / self.view.length);
        let share = share
            .filter(|share| (0.0..=1.0).contains(share))
            .unwrap_or(0.5);
        for (text, name, factor) in [("+", "Zoom in", 2.0), ("−", "Zoom out", 0.5)] {
            let button = right.button(text).accessible_name(name);
            if button
                .on_hover_text(format!(
                    "{name}. The wheel zooms too, and scrolls with Shift."
                ))
                .clicked()
            {
                self.view.zoom(factor, share, lengths(gaps));
            }
        }
        let toggle = right.add(Button::new("Spectrogram").selected(self.spectra.is_some()));
        if toggle
            .on_hover_text("Show the spectrum of the audio that is kept.")
            .clicked()
        {
            self.spectra = self.spectra.is_none().then(Spectra::default);
        }
    }

    /// Dragging the ruler moves the view, and the overview works as a scroll bar.
    fn scroll(&mut self, ui: &Ui, ruler: Rect, overview: Rect, extent: View) {
        let response = ui.interact(ruler, Id::unique("ruler"), Sense::DRAG);
        self.view.start -= f64::from(response.drag_delta().x / ruler.width()) * self.view.length;
        response.on_hover_and_drag_cursor(CursorIcon::Grab);
        let response = ui.interact(overview, Id::unique("overview"), Sense::DRAG);
        if let Some(pointer) = response.interact_pointer_pos() {
            let centre = self
                .overview(extent)
                .across(overview.x_range())
                .position(pointer.x);
            self.view.start = centre.0 as f64 - self.view.length / 2.0;
        }
    }

    fn overview(&self, extent: View) -> View {
        View {
            length: extent.length.max(self.view.length),
            ..extent
        }
    }

    fn follow(&mut self, position: Position, held: bool) {
        if self.parked || held || std::mem::replace(&mut self.followed, position) == position {
            return;
        }
        let (position, view) = (position.0 as f64, &mut self.view);
        if position < view.start {
            view.start = position - (1.0 - FOLLOW_SHARE) * view.length;
        }
        view.start = view.start.max(position - FOLLOW_SHARE * view.length);
    }

    fn edit(
        &mut self,
        response: &Response,
        axis: Axis,
        lanes: Lanes,
        gaps: &mut Gaps,
    ) -> Option<Command> {
        if response.clicked()
            && let Some(pointer) = response.interact_pointer_pos()
        {
            gaps.preferred_channel = lanes.channel_at(pointer.y);
            gaps.select(row_at(pointer, axis, lanes, gaps).map(|row| row.gap));
        }
        let command = Drag::track(&mut self.drag, response, axis, |pointer| {
            let grip =
                row_at(pointer, axis, lanes, gaps).and_then(|row| Grip::on(row, axis, pointer.x));
            grip.unwrap_or(Grip::Blank(Channels::One(lanes.channel_at(pointer.y))))
        });
        let (origin, shift) = response
            .ctx
            .input(|input| (input.pointer.press_origin(), input.modifiers.shift));
        if let Some(Drag {
            grip: Grip::Blank(channels),
            ..
        }) = &mut self.drag
            && let (Some(origin), Some(pointer)) = (origin, response.interact_pointer_pos())
        {
            let lane = lanes.channel_at(origin.y);
            let all = shift || lanes.count == 1 || lanes.channel_at(pointer.y) != lane;
            *channels = if all {
                Channels::All
            } else {
                Channels::One(lane)
            };
        }
        if self.drag.is_none()
            && let Some(row) = response
                .hover_pos()
                .and_then(|pointer| row_at(pointer, axis, lanes, gaps))
        {
            if Grip::on(row, axis, axis.x(row.gap.start)).is_none() {
                response.ctx.set_cursor_icon(CursorIcon::PointingHand);
            }
            response
                .clone()
                .on_hover_text_at_pointer(list::describe(&row, gaps));
        }
        command
    }

    fn paint_lanes(
        &mut self,
        painter: &Painter,
        axis: Axis,
        lanes: Lanes,
        gaps: &Gaps,
        shared: &Shared,
    ) {
        painter.rect_filled(lanes.rect, theme::RADIUS, theme::WELL);
        if gaps.status.furthest > Position(0) {
            lanes.paint_waveforms(painter, axis, &shared.peaks);
            if let Some(spectra) = &mut self.spectra {
                spectra.paint(painter, axis, lanes, &shared.kept, gaps.format.rate());
            }
            // The shaded stretch has come in but has not been heard yet.
            let position = gaps.status.position;
            let ahead = axis.range(position - gaps.format.latency() as i64..position);
            if gaps.status.playing {
                let shade = theme::WELL.gamma_multiply(0.55);
                painter.rect_filled(Rect::from_x_y_ranges(ahead, lanes.rect.y_range()), 0, shade);
                painter.vline(
                    ahead.min,
                    lanes.rect.y_range(),
                    theme::hairline(theme::TEXT),
                );
            }
        }
        lanes.paint_gaps(painter, axis, gaps);
        if let Some(drag) = &self.drag {
            drag.paint(
                painter,
                axis,
                lanes.heights(drag.gap().channels),
                gaps.format.rate(),
            );
        } else if let Some(row) = gaps.selected_row() {
            let rect =
                Rect::from_x_y_ranges(axis.range(row.gap.span()), lanes.heights(row.gap.channels));
            if Grip::on(row, axis, rect.left()).is_some() {
                drag::paint_handles(painter, rect, theme::TEXT);
            } else {
                let frame = rect.expand2(vec2(4.0, 0.0));
                let (fill, stroke) = (Color32::from_white_alpha(24), theme::hairline(theme::TEXT));
                painter.rect(frame, 3, fill, stroke, StrokeKind::Inside);
            }
        }
    }

    fn paint_overview(&self, painter: &Painter, rect: Rect, gaps: &Gaps) {
        let axis = self.overview(extent(gaps)).across(rect.x_range());
        painter.rect_filled(rect, 3, theme::WELL);
        let shown = axis.range(self.view.span()).expand(2.0);
        let thumb = Rect::from_x_y_ranges(shown, rect.y_range()).intersect(rect);
        painter.rect_filled(thumb, 3, theme::CONTROL);
        let rect = rect.shrink2(vec2(0.0, 2.0));
        Lanes { rect, count: 1 }.paint_gaps(painter, axis, gaps);
    }
}

/// How many samples may be in view.
fn lengths(gaps: &Gaps) -> RangeInclusive<f64> {
    let hz = f64::from(gaps.format.rate().hz());
    LENGTHS_S.start() * hz..=LENGTHS_S.end() * hz
}

/// Everything that was played or marked.
fn extent(gaps: &Gaps) -> View {
    let first = gaps.rows.first().map_or(Position(0), |row| row.gap.start);
    let last = gaps.rows.last().map_or(Position(0), |row| row.gap.end);
    View::of(first.min(gaps.status.position).min(Position(0))..last.max(gaps.status.furthest))
}

/// The nearest gap within reach of the pointer. Of gaps that overlap there, the shortest.
fn row_at(pointer: Pos2, axis: Axis, lanes: Lanes, gaps: &Gaps) -> Option<Row> {
    let [start, here, end] =
        [-drag::REACH, 0.0, drag::REACH].map(|offset| axis.position(pointer.x + offset));
    let near = gaps.between(start..end).map(|(_, row)| *row);
    near.filter(|row| {
        row.gap
            .channels
            .among(lanes.count)
            .contains(&lanes.channel_at(pointer.y))
    })
    .min_by_key(|Row { gap, .. }| {
        let distance = (gap.start - here).max(here - gap.end).max(0);
        (distance, gap.samples())
    })
}

fn paint_names(painter: &Painter, x: f32, lanes: Lanes, gaps: &Gaps) {
    for channels in (0..lanes.count).map(Channels::One) {
        let lane = lanes.heights(channels);
        let font = egui::FontId::proportional(lane.span().floor().clamp(6.0, theme::SMALL.size));
        let name = gaps.channels_text(channels);
        painter.text(
            pos2(x, lane.center()),
            Align2::CENTER_CENTER,
            name,
            font,
            theme::TEXT_DIM,
        );
    }
}
