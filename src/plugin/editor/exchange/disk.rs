//! Reading and writing on another thread, so that a slow disk never holds up the host.

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{fs, io};

use crate::files::marks::{self, Layout, Marker, MarksError};
use crate::stream::{Format, Gap};

/// A file or folder inside a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
}

/// What is wanted of a path. A folder is always listed instead.
pub enum Request {
    Import(Format),
    Export {
        format: Format,
        layout: Layout,
        gaps: Vec<Gap>,
        replace: bool,
    },
    List,
}

pub enum Reply {
    Folder(PathBuf, Vec<Entry>),
    Imported(PathBuf, Format, Vec<Marker>),
    Exported(PathBuf, usize),
    /// Nothing was written, because this file is in the way.
    Exists(PathBuf),
    Failed(String),
}

/// Runs one request at a time.
#[derive(Default)]
pub struct Disk {
    running: Option<JoinHandle<Reply>>,
}

impl Disk {
    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    /// Does nothing while busy.
    pub fn start(&mut self, path: PathBuf, request: Request) {
        self.running.get_or_insert_with(|| {
            thread::spawn(move || {
                serve(&path, request)
                    .unwrap_or_else(|error| Reply::Failed(format!("{}: {error}", name(&path))))
            })
        });
    }

    /// The reply, once it is in.
    pub fn poll(&mut self) -> Option<Reply> {
        let finished = self.running.take_if(|thread| thread.is_finished())?;
        let crashed = |_| Reply::Failed("An internal error stopped the transfer.".to_owned());
        Some(finished.join().unwrap_or_else(crashed))
    }
}

impl Drop for Disk {
    /// The host may unload the library next, so the thread must be gone.
    fn drop(&mut self) {
        self.running.take().map(JoinHandle::join);
    }
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .display()
        .to_string()
}

/// Whether a file is named like a list of marks in text.
pub fn is_list(path: &Path) -> bool {
    ["csv", "tsv", "txt"]
        .iter()
        .any(|extension| has_extension(path, extension))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn serve(path: &Path, request: Request) -> Result<Reply, MarksError> {
    match request {
        _ if path.is_dir() => Ok(list(path)?),
        Request::List => Ok(list(path)?),
        // Opening a pipe or a device might never return.
        _ if path.exists() && !path.is_file() => {
            Err(io::Error::other("not an ordinary file").into())
        }
        Request::Import(format) => {
            let markers = marks::read(path, format.rate(), format.channels())?;
            Ok(Reply::Imported(path.to_owned(), format, markers))
        }
        Request::Export {
            format,
            layout,
            gaps,
            replace,
        } => {
            let mut path = path.to_owned();
            // So that a slip in the name cannot replace a recording.
            if !is_list(&path) {
                path.add_extension(layout.extension());
            }
            Ok(export(path, replace, gaps.len(), |file| {
                marks::write(file, layout, format.rate(), &gaps)
            })?)
        }
    }
}

/// Folders first, then by name. Hidden entries are left out.
fn list(folder: &Path) -> io::Result<Reply> {
    let folder = std::path::absolute(folder)?;
    let mut entries = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let is_folder = path.is_dir();
        let may_hold_marks = is_list(&path) || has_extension(&path, "wav");
        if (is_folder || may_hold_marks) && !name(&path).starts_with('.') {
            entries.push(Entry { path, is_folder });
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.is_folder, name(&entry.path).to_lowercase()));
    Ok(Reply::Folder(folder, entries))
}

/// The file appears whole or not at all, so a failure leaves any old one as it was.
fn export(
    path: PathBuf,
    replace: bool,
    count: usize,
    write: impl FnOnce(&fs::File) -> io::Result<()>,
) -> io::Result<Reply> {
    // Replacing a link means replacing the file that it points to.
    let path = if replace {
        fs::canonicalize(&path).unwrap_or(path)
    } else {
        path
    };
    let folder = path.parent().unwrap_or(&path);
    // Created this way, the file gets the user's usual permissions and not a temporary file's.
    let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write(draft.as_file())?;
    let stored = if replace {
        draft.persist(&path)
    } else {
        draft.persist_noclobber(&path)
    };
    match stored {
        Ok(_) => Ok(Reply::Exported(path, count)),
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
            Ok(Reply::Exists(path))
        }
        Err(refusal) => Err(refusal.error),
    }
}
