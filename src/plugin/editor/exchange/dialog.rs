//! The file picker. It is drawn inside the window, so it works alike in every host and desktop.

use std::path::{Path, PathBuf};

use egui::{
    Align, Align2, Button, Frame, Id, Key, Layout as UiLayout, Modal, Rect, Response, RichText,
    Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, vec2,
};

use super::disk::{self, Entry};
use crate::files::marks::Layout;
use crate::plugin::editor::{theme, widgets};

const LAYOUTS: [(Layout, &str); 3] = [
    (Layout::Native, "Lacuna CSV"),
    (Layout::Audacity, "Audacity labels"),
    (Layout::Reaper, "REAPER regions"),
];
const WIDTH: f32 = 520.0;
const LISTING_HEIGHT: f32 = 242.0;
const ENTRY_HEIGHT: f32 = 22.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Import,
    Export,
}

/// What the user did in the dialog.
pub enum Choice {
    Browse(PathBuf),
    Open(PathBuf),
    /// The user agreed to overwrite this file.
    Replace(PathBuf),
    Cancel,
}

pub struct Dialog {
    pub direction: Direction,
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    /// A name in `folder`, or a whole path.
    pub name: String,
    pub error: Option<String>,
    /// The file that an export would overwrite.
    pub in_the_way: Option<PathBuf>,
    layout: usize,
}

impl Dialog {
    pub fn new(direction: Direction, folder: PathBuf) -> Self {
        Self {
            direction,
            folder,
            entries: Vec::new(),
            name: if direction == Direction::Export {
                "marks.csv"
            } else {
                ""
            }
            .to_owned(),
            error: None,
            in_the_way: None,
            layout: 0,
        }
    }

    pub fn layout(&self) -> Layout {
        LAYOUTS[self.layout_index()].0
    }

    /// As on the command line, the name decides unless another layout was picked.
    fn layout_index(&self) -> usize {
        let by_name = Layout::for_path(Path::new(&self.name));
        let named = LAYOUTS.iter().position(|(layout, _)| *layout == by_name);
        named.filter(|_| self.layout == 0).unwrap_or(self.layout)
    }

    pub fn show(&mut self, ui: &Ui, busy: bool) -> Option<Choice> {
        let frame = Frame::popup(ui.style())
            .inner_margin(16)
            .corner_radius(2 * theme::RADIUS);
        let modal = Modal::new(Id::unique("files"))
            .frame(frame)
            .backdrop_color(egui::Color32::from_black_alpha(150));
        let response = modal.show(ui.ctx(), |ui| {
            ui.set_width(WIDTH);
            ui.spacing_mut().item_spacing.y = 10.0;
            ui.heading(match self.direction {
                Direction::Import => "Import marks",
                Direction::Export => "Export marks",
            });
            [
                self.location(ui),
                self.listing(ui),
                self.name_field(ui),
                self.buttons(ui, busy),
            ]
        });
        let cancelled = response.should_close().then_some(Choice::Cancel);
        response.inner.into_iter().flatten().next().or(cancelled)
    }

    fn location(&self, ui: &mut Ui) -> Option<Choice> {
        let parent = self.folder.parent();
        let row = ui.horizontal(|ui| {
            let up = widgets::button(ui, parent.is_some(), "Up", "Go to the enclosing folder.");
            ui.add(
                egui::Label::new(RichText::new(self.folder.display().to_string()).weak())
                    .truncate(),
            );
            up
        });
        parent
            .filter(|_| row.inner)
            .map(|parent| Choice::Browse(parent.to_owned()))
    }

    fn listing(&mut self, ui: &mut Ui) -> Option<Choice> {
        let (_, rect) = ui.allocate_space(vec2(WIDTH, LISTING_HEIGHT));
        ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
        if self.entries.is_empty() {
            let text = "No folders or marker files here";
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                text,
                theme::BODY,
                theme::TEXT_DIM,
            );
        }
        let ui = &mut widgets::within(ui, rect.shrink(4.0), UiLayout::top_down(Align::Min));
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut choice = None;
        let area = ScrollArea::vertical()
            .id_salt(&self.folder)
            .auto_shrink(false);
        area.show_rows(ui, ENTRY_HEIGHT, self.entries.len(), |ui, indices| {
            for entry in &self.entries[indices] {
                let name = disk::name(&entry.path);
                let response = show_entry(ui, &name, entry.is_folder, name == self.name);
                // The second half of a double click must not land in the folder that it opened.
                if entry.is_folder && response.clicked() && !response.double_clicked() {
                    choice = Some(Choice::Browse(entry.path.clone()));
                } else if response.double_clicked() && name == self.name {
                    choice = Some(Choice::Open(entry.path.clone()));
                } else if response.clicked() && !response.double_clicked() {
                    (self.name, self.error, self.in_the_way) = (name, None, None);
                }
            }
        });
        choice
    }

    fn name_field(&mut self, ui: &mut Ui) -> Option<Choice> {
        let size = vec2(WIDTH, theme::CONTROL_HEIGHT);
        let row = ui.allocate_ui_with_layout(size, UiLayout::right_to_left(Align::Center), |ui| {
            if self.direction == Direction::Export {
                let entry = |index: usize| LAYOUTS[index].1.to_owned();
                if let (_, Some(index)) = widgets::menu(
                    ui,
                    "Format",
                    140.0,
                    (self.layout_index(), LAYOUTS.len()),
                    entry,
                ) {
                    (self.layout, self.in_the_way) = (index, None);
                    self.name = PathBuf::from(&self.name)
                        .with_extension(LAYOUTS[index].0.extension())
                        .display()
                        .to_string();
                }
            }
            let field = TextEdit::singleline(&mut self.name)
                .hint_text("File name, or the path of a file or folder");
            ui.add(field.margin(vec2(8.0, 4.0)).desired_width(f32::INFINITY))
                .accessible_name("File name")
        });
        let field = row.inner;
        if field.changed() {
            (self.error, self.in_the_way) = (None, None);
        }
        let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if ui.memory(|memory| memory.focused().is_none()) && !ui.ctx().any_popup_open() {
            field.request_focus();
        }
        self.typed().filter(|_| entered)
    }

    fn typed(&self) -> Option<Choice> {
        (!self.name.is_empty()).then(|| Choice::Open(self.folder.join(&self.name)))
    }

    fn buttons(&self, ui: &mut Ui, busy: bool) -> Option<Choice> {
        let (verb, hint) = match self.direction {
            Direction::Import => (
                "Open",
                "Marks from Lacuna, Audacity, REAPER, Audition or RX, or the cues in a WAV file.",
            ),
            Direction::Export => (
                "Save",
                "Every gap in the list is written, except those that are ignored.",
            ),
        };
        match (&self.error, &self.in_the_way) {
            (Some(error), _) => ui.colored_label(theme::BAD, error),
            (_, Some(path)) => ui.colored_label(
                theme::WARNING,
                format!("{} already exists. Replace it?", disk::name(path)),
            ),
            _ => ui.weak(hint),
        };
        let size = vec2(WIDTH, theme::CONTROL_HEIGHT);
        let row = ui.allocate_ui_with_layout(size, UiLayout::right_to_left(Align::Center), |ui| {
            let button = |text| Button::new(text).min_size(vec2(0.0, theme::CONTROL_HEIGHT));
            let save = ui.add_enabled(
                !busy && self.in_the_way.is_none() && !self.name.is_empty(),
                button(verb).fill(theme::CHOSEN),
            );
            let cancel = ui.add(button("Cancel"));
            // Away from Save, so that a double click cannot overwrite a file.
            let replace = self
                .in_the_way
                .clone()
                .filter(|_| ui.add(button("Replace")).clicked());
            let chosen = self
                .typed()
                .filter(|_| save.clicked())
                .or(replace.map(Choice::Replace));
            chosen.or(cancel.clicked().then_some(Choice::Cancel))
        });
        row.inner
    }
}

fn show_entry(ui: &mut Ui, name: &str, is_folder: bool, chosen: bool) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ENTRY_HEIGHT), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, chosen, name));
    let painter = ui.painter_at(rect);
    if chosen || response.hovered() {
        painter.rect_filled(
            rect,
            theme::RADIUS,
            if chosen { theme::CHOSEN } else { theme::LINE },
        );
    }
    let icon = rect.left_center() + vec2(14.0, 0.0);
    if is_folder {
        painter.rect_filled(
            Rect::from_center_size(icon + vec2(0.0, 1.0), vec2(14.0, 9.0)),
            2,
            theme::ACCENT,
        );
        painter.rect_filled(
            Rect::from_min_size(icon - vec2(7.0, 5.5), vec2(6.0, 4.0)),
            1,
            theme::ACCENT,
        );
    } else {
        let page = Rect::from_center_size(icon, vec2(10.0, 12.0));
        painter.rect_stroke(
            page,
            2,
            theme::hairline(theme::TEXT_DIM),
            egui::StrokeKind::Inside,
        );
    }
    painter.text(
        icon + vec2(15.0, 0.0),
        Align2::LEFT_CENTER,
        name,
        theme::BODY,
        theme::TEXT,
    );
    response
}
