//! Lays out the window and carries out what the user asks for.

use std::sync::Arc;

use egui::scroll_area::ScrollSource;
use egui::{Id, Rect, ScrollArea, Ui, Vec2, vec2};

use super::closeup::CloseupPanel;
use super::controls::{self, Host};
use super::exchange::{self, Direction, Exchange};
use super::gaps::{Command, Gaps};
use super::header::{self, Header};
use super::keys;
use super::list::{self, GapTable};
use super::notices::Notices;
use super::review::Review;
use super::theme::{self, GUTTER};
use super::timeline::Timeline;
use super::widgets::{self, Card};
use crate::plugin::{LacunaParams, MAX_CHANNELS};

/// The window's size when it first opens, in points.
pub const DEFAULT_SIZE: Vec2 = vec2(1160.0, 740.0);
/// The smallest size at which everything fits, in points.
pub const LEAST_SIZE: Vec2 = vec2(1060.0, 640.0);
/// The timeline's share of the height between header and controls, for mono and for 16 channels.
const TIMELINE_SHARES: [f32; 2] = [0.4, 0.54];
const LEAST_TIMELINE_HEIGHT: f32 = 140.0;

/// Everything in the window, independent of how it reaches the screen.
pub struct App {
    pub params: Arc<LacunaParams>,
    pub gaps: Gaps,
    pub review: Review,
    header: Header,
    notices: Notices,
    pub timeline: Timeline,
    closeup: CloseupPanel,
    table: GapTable,
    pub exchange: Exchange,
}

impl App {
    pub fn new(params: Arc<LacunaParams>) -> Self {
        Self {
            gaps: Gaps::new(params.clone()),
            review: Review::new(params.clone()),
            params,
            header: Header::default(),
            notices: Notices::default(),
            timeline: Timeline::default(),
            closeup: CloseupPanel::default(),
            table: GapTable::default(),
            exchange: Exchange::default(),
        }
    }

    /// Forgets what belonged to an earlier window. The view, selection and undo history stay.
    pub fn reopen(&mut self) {
        self.header = Header::default();
        self.timeline.reopen();
        self.closeup = CloseupPanel::default();
        self.table = GapTable::default();
    }

    /// A host may make the window smaller than its contents, which then scroll.
    pub fn show(&mut self, ui: &mut Ui) {
        let size = ui.available_size().max(LEAST_SIZE);
        let area = ScrollArea::both()
            .scroll_source(ScrollSource::SCROLL_BAR)
            .auto_shrink(false);
        area.show(ui, |ui| {
            let window = Rect::from_min_size(ui.max_rect().min, size);
            self.lay_out(&mut part(ui, "contents"), window);
            ui.expand_to_include_rect(window);
        });
    }

    fn lay_out(&mut self, ui: &mut Ui, window: Rect) {
        let Self { params, gaps, .. } = self;
        let host = Host::of(ui.ctx());
        let host = &mut host.lock();
        gaps.refresh();
        self.review.update(gaps);

        let selected = gaps.selected_row().map(|row| row.gap);

        ui.painter().rect_filled(window, 0, theme::BACKDROP);

        let mut space = window.shrink(GUTTER);
        self.header
            .show(ui, take_top(&mut space, header::HEIGHT), gaps, params, host);
        let strip = space.with_min_y(space.bottom() - controls::HEIGHT);
        space.max.y = strip.top() - GUTTER;
        // Notices take their room from the timeline, so that the buttons below stay where they are.
        let crowding = (gaps.format.channels() - 1) as f32 / (MAX_CHANNELS - 1) as f32;
        let share = egui::lerp(TIMELINE_SHARES[0]..=TIMELINE_SHARES[1], crowding);
        let timeline_bottom = (space.top() + share * space.height()).round();

        let noticed = self
            .notices
            .show(&mut part(ui, "notices"), &mut space, gaps, params, host);
        let timeline_height = (timeline_bottom - space.top()).max(LEAST_TIMELINE_HEIGHT);
        let timeline = take_top(&mut space, timeline_height);
        let list_width = (0.38 * space.width())
            .round()
            .clamp(list::WIDTH + 2.0 * widgets::PADDING, 560.0);
        let (closeup, list) = space.split_left_right_at_x(space.right() - list_width);
        let closeup = closeup.with_max_x(closeup.right() - GUTTER);

        controls::show(&mut part(ui, "controls"), strip, params, host);
        let commands = [
            self.timeline.show(
                &mut part(ui, "timeline"),
                timeline,
                gaps,
                &params.shared,
                self.review.playhead(),
            ),
            self.closeup
                .show(&mut part(ui, "close-up"), closeup, gaps, &mut self.review),
            self.gap_list(&mut part(ui, "list"), list),
            keys::handle(ui, &mut self.gaps, &mut self.review),
            noticed,
        ];
        for command in commands.into_iter().flatten() {
            self.notices.message = self
                .gaps
                .run(command)
                .err()
                .map(|error| Err(format!("Refused: {error}.")));
            ui.ctx().request_repaint();
        }
        if let Some(message) = self.exchange.advance(&mut self.gaps, &self.params) {
            self.notices.message = Some(message);
            ui.ctx().request_repaint();
        }
        if std::mem::take(&mut self.gaps.is_unannounced) {
            host.announce_change(&self.params.lookahead);
        }
        self.review.update(&self.gaps);
        let now_selected = self.gaps.selected_row().map(|row| row.gap);
        if let Some(gap) = now_selected.filter(|_| now_selected != selected) {
            self.timeline.reveal(gap);
        }
    }

    fn gap_list(&mut self, ui: &mut Ui, rect: Rect) -> Option<Command> {
        let Card { bar, body } = Card::paint(ui, rect);
        let gaps = &mut self.gaps;
        let left = &mut widgets::from_left(ui, bar);
        left.label(widgets::title("Gaps"));
        let count = match (gaps.shown.len(), gaps.rows.len()) {
            (shown, all) if shown < all => format!("{shown} of {all}"),
            (_, all) => all.to_string(),
        };
        left.label(egui::RichText::new(count).font(theme::strong(12.5)));

        let right = &mut widgets::from_right(ui, bar);
        right.spacing_mut().item_spacing.x = 4.0;
        let mut command = None;
        right.menu_button("Clear", |ui| {
            if widgets::button(
                ui,
                true,
                "Forget what was played",
                "Empties the log and the counts. Your marks stay.",
            ) {
                self.params.shared.clear_records();
            }
            if widgets::button(
                ui,
                gaps.has_listed(),
                "Delete all my marks",
                "Ignored gaps too. This can be undone.",
            ) {
                command = Some(Command::DeleteAll);
            }
        });
        // Positions in a file mean nothing until the host has named its sample rate.
        let ready = gaps.status.format.is_some() && !self.exchange.is_busy();
        let exportable = gaps
            .rows
            .iter()
            .any(|row| exchange::exported(row).is_some());
        right.add_enabled_ui(ready && exportable, |ui| {
            ui.menu_button("Export", |ui| {
                for (layout, name) in exchange::LAYOUTS {
                    if widgets::button(ui, true, name, "Save every gap that is not ignored.") {
                        self.exchange.open(Direction::Export(layout));
                    }
                }
            });
        });
        if widgets::button(
            right,
            ready,
            "Import",
            "Add the marks in a marker file to the list.",
        ) {
            self.exchange.open(Direction::Import);
        }
        right.add_space(6.0);
        if widgets::button(
            right,
            gaps.can_redo(),
            "Redo",
            "Repeat the edit that was undone.",
        ) {
            command = Some(Command::Redo);
        }
        if widgets::button(
            right,
            gaps.can_undo(),
            "Undo",
            "Take back the last edit to the list.",
        ) {
            command = Some(Command::Undo);
        }
        self.table.show(ui, body, gaps).or(command)
    }
}

fn take_top(space: &mut Rect, height: f32) -> Rect {
    let top = space.with_max_y(space.top() + height);
    space.min.y = top.bottom() + GUTTER;
    top
}

/// Each part has its own identity, so that a notice coming or going disturbs no other.
fn part(ui: &mut Ui, name: &str) -> Ui {
    ui.new_child(egui::UiBuilder::new().scope_id(Id::unique(("part", name))))
}
