//! Lays out the window and carries out what the user asks for.

use std::sync::Arc;

use egui::scroll_area::ScrollSource;
use egui::{EventFilter, Id, Key, Modifiers, Rect, ScrollArea, Sense, Ui, Vec2, vec2};

use super::closeup::CloseupPanel;
use super::controls::{self, Host};
use super::exchange::{self, Direction, Exchange};
use super::gaps::{Command, Gaps};
use super::header::{self, Header};
use super::list::{self, GapTable};
use super::notices::Notices;
use super::theme::{self, GUTTER};
use super::timeline::Timeline;
use super::widgets::{self, Card};
use crate::plugin::MAX_CHANNELS;
use crate::plugin::{LacunaParams, Shared};

/// The window's size when it first opens, in points.
pub const DEFAULT_SIZE: Vec2 = vec2(1120.0, 700.0);
/// The smallest size at which everything fits, in points.
pub const LEAST_SIZE: Vec2 = vec2(940.0, 600.0);
/// The timeline's share of the height between header and controls, for mono and for 16 channels.
const TIMELINE_SHARES: [f32; 2] = [0.44, 0.58];
const LEAST_TIMELINE_HEIGHT: f32 = 140.0;

/// Everything in the window, independent of how it reaches the screen.
pub struct App {
    pub params: Arc<LacunaParams>,
    pub gaps: Gaps,
    shared: Arc<Shared>,
    header: Header,
    notices: Notices,
    pub timeline: Timeline,
    closeup: CloseupPanel,
    table: GapTable,
    pub exchange: Exchange,
}

impl App {
    pub fn new(params: Arc<LacunaParams>, shared: Arc<Shared>) -> Self {
        Self {
            gaps: Gaps::new(params.clone(), shared.clone()),
            params,
            shared,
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
        let selected = gaps.selected().map(|index| gaps.rows[index].region);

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

        self.notices
            .show(&mut part(ui, "notices"), &mut space, gaps, params, host);
        let timeline_height = (timeline_bottom - space.top()).max(LEAST_TIMELINE_HEIGHT);
        let timeline = take_top(&mut space, timeline_height);
        let list_width = (0.39 * space.width())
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
                &self.shared.peaks,
            ),
            self.closeup.show(&mut part(ui, "close-up"), closeup, gaps),
            self.gap_list(&mut part(ui, "list"), list),
            self.shortcuts(ui),
        ];
        for command in commands.into_iter().flatten() {
            self.notices.message = self
                .gaps
                .run(command)
                .err()
                .map(|error| Err(format!("Refused: {error}.")));
            ui.ctx().request_repaint();
        }
        if let Some(message) = self.exchange.show(ui, &mut self.gaps, &self.params) {
            self.notices.message = Some(message);
        }
        if std::mem::take(&mut self.gaps.is_unannounced) {
            host.announce_change(&self.params.lookahead);
        }
        let now_selected = self
            .gaps
            .selected()
            .map(|index| self.gaps.rows[index].region);
        if let Some(region) = now_selected.filter(|_| now_selected != selected) {
            self.timeline.reveal(region);
        }
    }

    fn gap_list(&mut self, ui: &mut Ui, rect: Rect) -> Option<Command> {
        let Card { bar, body } = Card::paint(ui, rect);
        let gaps = &mut self.gaps;
        let left = &mut widgets::from_left(ui, bar);
        left.label(widgets::title("Gaps"));
        left.label(egui::RichText::new(gaps.rows.len().to_string()).font(theme::strong(12.5)));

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
                self.shared.clear_records();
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
        if widgets::button(
            right,
            ready && exportable,
            "Export",
            "Save the gaps as a marker file.",
        ) {
            self.exchange.open(Direction::Export);
        }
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

    /// Keys count only while something here has the focus. Otherwise the host gets them too, and
    /// Delete would remove a region of the user's as well as a mark.
    fn shortcuts(&mut self, ui: &Ui) -> Option<Command> {
        if self.exchange.is_open() {
            return None;
        }
        let response = ui.interact(
            Rect::ZERO,
            Id::unique("keys"),
            Sense::focusable_noninteractive(),
        );
        let filter = EventFilter {
            horizontal_arrows: true,
            vertical_arrows: true,
            escape: true,
            tab: false,
        };
        let had_focus = ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(response.id, filter);
            let had_focus = memory.has_focus(response.id);
            if memory.focused().is_none() {
                memory.request_focus(response.id);
            }
            had_focus
        });
        if !had_focus || ui.ctx().any_popup_open() || ui.input(|input| input.pointer.any_down()) {
            return None;
        }
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let plain = |key| pressed(Modifiers::NONE, key);
        let gaps = &mut self.gaps;
        let step = isize::from(plain(Key::ArrowDown)) - isize::from(plain(Key::ArrowUp));
        if step != 0 {
            let index = gaps
                .selected()
                .map(|index| index.saturating_add_signed(step));
            if let Some(row) = gaps.rows.get(index.or(gaps.latest()).unwrap_or(0)) {
                gaps.select(Some(row.region));
            }
        }
        if plain(Key::Escape) {
            gaps.select(None);
        }
        let row = gaps
            .selected()
            .map(|index| gaps.rows[index])
            .filter(|row| row.is_editable());
        if pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) {
            Some(Command::Redo)
        } else if pressed(Modifiers::COMMAND, Key::Z) {
            Some(Command::Undo)
        } else {
            row.filter(|_| plain(Key::Delete) || plain(Key::Backspace))
                .map(Command::Delete)
        }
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
