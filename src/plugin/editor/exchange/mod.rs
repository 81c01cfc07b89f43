//! Importing and exporting marker files.

mod dialog;
mod disk;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use dialog::Direction;
use dialog::{Choice, Dialog};
use disk::{Disk, Reply, Request};
use egui::Ui;

use super::gaps::{Gaps, Row, State};
use super::notices::{Message, counted};
use crate::files::marks::Marker;
use crate::plugin::{Action, LacunaParams, ListedGap};
use crate::stream::{Format, Gap, Intent};

/// How often to look for the disk's reply while one is awaited.
const POLL: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Exchange {
    dialog: Option<Dialog>,
    disk: Disk,
    /// Where the dialog was last.
    pub folder: Option<PathBuf>,
}

impl Exchange {
    pub fn is_open(&self) -> bool {
        self.dialog.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.disk.is_busy()
    }

    pub fn open(&mut self, direction: Direction) {
        let folder = self.folder.clone().or_else(std::env::home_dir);
        let folder = folder.unwrap_or_else(|| PathBuf::from("."));
        self.disk.start(folder.clone(), Request::List);
        self.dialog = Some(Dialog::new(direction, folder));
    }

    /// Shows the dialog if it is open, and returns the result of a transfer that has ended.
    pub fn show(&mut self, ui: &Ui, gaps: &mut Gaps, params: &LacunaParams) -> Option<Message> {
        let message = self
            .disk
            .poll()
            .and_then(|reply| self.receive(reply, gaps, params));
        if let Some(dialog) = &mut self.dialog
            && let Some(choice) = dialog.show(ui, self.disk.is_busy())
        {
            let (direction, layout, format) = (dialog.direction, dialog.layout(), gaps.format);
            let transfer = |replace| match direction {
                Direction::Import => Request::Import(format),
                Direction::Export => {
                    let gaps = gaps.rows.iter().filter_map(exported).collect();
                    Request::Export {
                        format,
                        layout,
                        gaps,
                        replace,
                    }
                }
            };
            match choice {
                Choice::Browse(folder) => self.disk.start(folder, Request::List),
                Choice::Open(path) => self.disk.start(path, transfer(false)),
                Choice::Replace(path) => self.disk.start(path, transfer(true)),
                Choice::Cancel => self.dialog = None,
            }
        }
        if self.disk.is_busy() || message.is_some() {
            ui.ctx().request_repaint_after(POLL);
        }
        message
    }

    fn receive(&mut self, reply: Reply, gaps: &mut Gaps, params: &LacunaParams) -> Option<Message> {
        match (reply, &mut self.dialog) {
            (Reply::Folder(folder, mut entries), Some(dialog)) => {
                if dialog.direction == Direction::Export {
                    entries.retain(|entry| entry.is_folder || disk::is_list(&entry.path));
                }
                if dialog.folder.join(&dialog.name) == folder {
                    dialog.name.clear();
                }
                self.folder = Some(folder.clone());
                (dialog.folder, dialog.entries) = (folder, entries);
                (dialog.error, dialog.in_the_way) = (None, None);
            }
            (Reply::Exists(path), Some(dialog)) => dialog.in_the_way = Some(path),
            (Reply::Failed(error), Some(dialog)) => dialog.error = Some(error),
            (Reply::Imported(path, format, markers), Some(_)) => {
                self.finish(&path);
                return Some(import(&disk::name(&path), format, &markers, gaps, params));
            }
            (Reply::Exported(path, count), _) => {
                self.finish(&path);
                return Some(Ok(format!(
                    "Exported {} to {}.",
                    counted(count, "mark"),
                    path.display()
                )));
            }
            (Reply::Failed(error), None) => return Some(Err(error)),
            // The user cancelled in the meantime.
            (Reply::Folder(..) | Reply::Exists(_) | Reply::Imported(..), None) => {}
        }
        None
    }

    fn finish(&mut self, path: &Path) {
        (self.dialog, self.folder) = (None, path.parent().map(Path::to_owned));
    }
}

/// Marker files have no way to say "ignore", and no times before zero.
pub fn exported(row: &Row) -> Option<Gap> {
    (row.state != State::Ignored && row.region.end > 0).then_some(Gap {
        channels: row.region.channels,
        start: row.region.start.max(0).into(),
        end: row.region.end.into(),
        origin: row.origin,
    })
}

fn import(
    name: &str,
    format: Format,
    markers: &[Marker],
    gaps: &mut Gaps,
    params: &LacunaParams,
) -> Message {
    if format.rate() != gaps.format.rate() {
        return Err(format!(
            "The sample rate changed while {name} was read. Import it again."
        ));
    }
    let point_length = format.rate().samples(params.mark_length.value()) as i64;
    let listed = markers.iter().map(|Marker { mark, .. }| {
        let (action, end) = match mark.intent {
            Intent::Exact => (Action::Repair, mark.gap.end.0),
            Intent::Rough { .. } => (Action::Rough, mark.gap.end.0),
            Intent::Point { .. } => (Action::Point, mark.gap.start.0.saturating_add(point_length)),
            Intent::Ignore => (Action::Ignore, mark.gap.end.0),
        };
        ListedGap {
            channels: mark.gap.channels,
            start: mark.gap.start.0,
            end,
            action,
        }
    });
    let added = gaps
        .import(listed.collect())
        .map_err(|error| format!("{name}: {error}."))?;
    let imported = format!("Imported {} from {name}", counted(added, "mark"));
    Ok(match markers.len() - added {
        0 => format!("{imported}."),
        known => format!("{imported}, and skipped {known} already listed."),
    })
}
