//! Importing and exporting marker files. Neither the system's dialog nor a slow disk holds up the host.

mod disk;

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use nice_plug_egui::RepaintNotifier;
use rfd::AsyncFileDialog;

use super::gaps::{Gaps, Row, State};
use super::notices::{Message, counted};
use super::task::Task;
use crate::files::marks::{self, Layout, Marker, MarksError};
use crate::plugin::LacunaParams;
use crate::stream::{Format, Gap, Intent, Mark, Position};

pub const LAYOUTS: [(Layout, &str); 3] = [
    (Layout::Native, "Lacuna CSV"),
    (Layout::Audacity, "Audacity labels"),
    (Layout::Reaper, "REAPER regions"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Import,
    Export(Layout),
}

/// The path that the user chooses, or `None` if they cancel.
type Choice = Pin<Box<dyn Future<Output = Option<PathBuf>> + Send>>;

enum Transferred {
    Read(Format, Vec<Marker>),
    Written(PathBuf, usize),
}

#[derive(Default)]
enum Step {
    #[default]
    Idle,
    Choosing(Direction, Choice),
    /// With the name of the file.
    Transferring(String, Task<Result<Transferred, MarksError>>),
}

#[derive(Default)]
pub struct Exchange {
    step: Step,
    /// Where the dialog was last.
    folder: Option<PathBuf>,
}

struct Repaint(RepaintNotifier);

impl Wake for Repaint {
    fn wake(self: Arc<Self>) {
        self.0.request_repaint();
    }
}

impl Exchange {
    pub fn is_busy(&self) -> bool {
        !matches!(self.step, Step::Idle)
    }

    /// Opens the system's dialog.
    pub fn open(&mut self, direction: Direction) {
        let mut dialog = AsyncFileDialog::new();
        if let Some(folder) = &self.folder {
            dialog = dialog.set_directory(folder);
        }
        match direction {
            Direction::Import => {
                let extensions = [&disk::LIST_EXTENSIONS[..], &["wav"]].concat();
                let dialog = dialog
                    .set_title("Import marks")
                    .add_filter("Marker files", &extensions);
                let file = dialog.add_filter("All files", &["*"]).pick_file();
                self.await_choice(direction, async { Some(file.await?.into()) });
            }
            Direction::Export(layout) => {
                let name = format!("marks.{}", layout.extension());
                let file = dialog
                    .set_title("Export marks")
                    .set_file_name(name)
                    .save_file();
                self.await_choice(direction, async { Some(file.await?.into()) });
            }
        }
    }

    pub fn await_choice(
        &mut self,
        direction: Direction,
        choice: impl Future<Output = Option<PathBuf>> + Send + 'static,
    ) {
        self.step = Step::Choosing(direction, Box::pin(choice));
    }

    /// Moves on as far as it can without waiting, and returns the result of a transfer that ends.
    pub fn advance(&mut self, gaps: &mut Gaps, params: &LacunaParams) -> Option<Message> {
        let repaint = &params.shared.repaint;
        match &mut self.step {
            Step::Idle => None,
            Step::Choosing(direction, choice) => {
                let waker = Waker::from(Arc::new(Repaint(repaint.clone())));
                if let Poll::Ready(path) = choice.as_mut().poll(&mut Context::from_waker(&waker)) {
                    let direction = *direction;
                    self.step = path.map_or(Step::Idle, |path| {
                        self.folder = path.parent().map(Path::to_owned);
                        transfer(direction, path, gaps, repaint)
                    });
                    repaint.request_repaint();
                }
                None
            }
            Step::Transferring(name, task) => {
                let message = match task.poll()? {
                    Some(Ok(Transferred::Read(format, markers))) => {
                        import(name, format, &markers, gaps, params)
                    }
                    Some(Ok(Transferred::Written(path, count))) => Ok(format!(
                        "Exported {} to {}.",
                        counted(count, "mark"),
                        path.display()
                    )),
                    Some(Err(error)) => Err(format!("{name}: {error}")),
                    None => Err("An internal error stopped the transfer.".to_owned()),
                };
                self.step = Step::Idle;
                Some(message)
            }
        }
    }
}

fn transfer(direction: Direction, path: PathBuf, gaps: &Gaps, repaint: &RepaintNotifier) -> Step {
    let (name, format) = (disk::name(&path), gaps.format);
    let gaps: Vec<_> = gaps.rows.iter().filter_map(exported).collect();
    let task = Task::start(repaint, move |_| match direction {
        Direction::Import => {
            disk::check_ordinary(&path)?;
            let markers = marks::read(&path, format.rate(), format.channels())?;
            Ok(Transferred::Read(format, markers))
        }
        Direction::Export(layout) => {
            let path = disk::export(&path, layout, format.rate(), &gaps)?;
            Ok(Transferred::Written(path, gaps.len()))
        }
    });
    Step::Transferring(name, task)
}

/// Marker files have no way to say "ignore", and no times before zero.
pub fn exported(row: &Row) -> Option<Gap> {
    (row.state != State::Ignored && row.gap.end > Position(0)).then_some(Gap {
        start: row.gap.start.max(Position(0)),
        ..row.gap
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
    let (edits, markers): (Vec<_>, Vec<_>) =
        markers.iter().partition(|marker| marker.action.is_some());
    let marks = markers
        .iter()
        .copied()
        .map(|&Marker { mark, .. }| match mark.intent {
            Intent::Point { .. } => {
                let end = mark.gap.start + point_length;
                Mark {
                    gap: Gap { end, ..mark.gap },
                    ..mark
                }
            }
            _ => mark,
        });
    let added = gaps
        .import(marks.collect())
        .map_err(|error| format!("{name}: {error}."))?;
    let mut message = format!("Imported {} from {name}", counted(added, "mark"));
    for (count, reason) in [
        (markers.len() - added, "already listed"),
        (edits.len(), "that would change the timing"),
    ] {
        if count > 0 {
            message += &format!(", and skipped {count} {reason}");
        }
    }
    Ok(message + ".")
}
