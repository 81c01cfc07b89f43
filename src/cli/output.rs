//! Files that appear under their name complete, or not at all.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use file_id::{FileId, get_file_id};
use parking_lot::Mutex;
use tempfile::{Builder, NamedTempFile};

use super::args::WrongOptions;
use super::console;

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// The temporary files that exist now.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Makes Ctrl-C and a request to terminate delete the unfinished files.
pub fn discard_on_interrupt() -> Result<()> {
    let discard = || {
        // The lock is held to the end, so that no file is started or renamed meanwhile.
        let unfinished = UNFINISHED.lock();
        for path in unfinished.iter() {
            let _ = fs::remove_file(path);
        }
        std::process::exit(INTERRUPTED);
    };
    // Past a limit on the size of files, a write then fails as on a full disk.
    // SAFETY: ignoring a signal runs no code.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    Ok(keeping_ignored_signals(|| ctrlc::set_handler(discard))?)
}

/// Runs `install`, and ignores again the signals that were ignored before, as under `nohup`.
#[cfg(unix)]
fn keeping_ignored_signals<T>(install: impl FnOnce() -> T) -> T {
    // SAFETY: ignoring a signal runs no code, and there was no handler to displace.
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) };
    let mut signals = vec![libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
    signals.retain(|&signal| ignore(signal) == libc::SIG_IGN);
    let installed = install();
    for signal in signals {
        ignore(signal);
    }
    installed
}

#[cfg(not(unix))]
fn keeping_ignored_signals<T>(install: impl FnOnce() -> T) -> T {
    install()
}

/// Decides which files may be written.
pub struct Guard {
    inputs: HashSet<FileId>,
    force: bool,
}

impl Guard {
    /// `inputs` are never replaced, and other files only with `force`.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>, force: bool) -> Self {
        let inputs = inputs
            .into_iter()
            .filter_map(|path| get_file_id(path).ok())
            .collect();
        Self { inputs, force }
    }

    /// Starts a file in a folder that exists. A new one is no more public than its `source`.
    pub fn create(&self, path: &Path, source: Option<&Path>) -> Result<Output> {
        if is_standard_stream(path) {
            if io::stdout().is_terminal() {
                bail!(WrongOptions(
                    "-o - writes a WAV to a pipe, and there is none".into()
                ));
            }
            // A header states the length, which is known only at the end.
            let scratch =
                Scratch::new(&std::env::temp_dir()).context("cannot make a temporary file")?;
            return Ok(Output {
                scratch,
                target: path.to_owned(),
                force: false,
            });
        }
        let name = path.display();
        let existing = path.metadata().ok();
        // Writing through a link replaces its target, as a plain write would.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        match &existing {
            // Names do not tell: a file system may ignore their case.
            Some(_) if get_file_id(path).is_ok_and(|id| self.inputs.contains(&id)) => {
                bail!("{name} is an input and is never replaced; choose another output")
            }
            Some(existing) if !existing.is_file() => bail!("{name} exists and is no regular file"),
            Some(_) if !self.force => bail!("{name} exists; pass --force to replace it"),
            _ => {}
        }
        let scratch =
            Scratch::like(folder_of(&target), source).with_context(|| cannot_write(path))?;
        if let Some(existing) = existing {
            // Some shares have no permissions to set.
            let _ = scratch.file().set_permissions(existing.permissions());
        }
        Ok(Output {
            scratch,
            target,
            force: self.force,
        })
    }
}

/// A hidden file that is deleted when it is dropped, and by Ctrl-C.
pub struct Scratch {
    temporary: NamedTempFile,
    _listed: Listed,
}

impl Scratch {
    /// One that only its owner can read.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Self::with(|builder| builder.tempfile_in(folder))
    }

    /// One that is no more public than its `source`.
    fn like(folder: &Path, source: Option<&Path>) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        if let Some(source) = source.and_then(|source| source.metadata().ok()) {
            inherit_privacy(&mut options, &source);
        }
        Self::with(|builder| builder.make_in(folder, |path| options.open(path)))
    }

    fn with(make: impl FnOnce(&Builder) -> io::Result<NamedTempFile>) -> io::Result<Self> {
        let mut unfinished = UNFINISHED.lock();
        let temporary = make(Builder::new().prefix(".lacuna-").suffix(".part"))?;
        unfinished.insert(temporary.path().to_owned());
        Ok(Self {
            _listed: Listed(temporary.path().to_owned()),
            temporary,
        })
    }

    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }
}

#[cfg(unix)]
fn inherit_privacy(options: &mut fs::OpenOptions, source: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    options.mode(source.mode() & 0o066 | 0o600);
}

/// Elsewhere a new file takes its rights from its folder.
#[cfg(not(unix))]
fn inherit_privacy(_: &mut fs::OpenOptions, _: &fs::Metadata) {}

/// A file that is being written under a temporary name. Dropping it deletes it.
pub struct Output {
    scratch: Scratch,
    target: PathBuf,
    force: bool,
}

impl Output {
    pub fn file(&self) -> &File {
        self.scratch.file()
    }

    /// Its temporary name, for another program to write to.
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    /// Gives the file its name, once it is safely on the disk.
    pub fn commit(self) -> Result<()> {
        let Self {
            scratch: Scratch { temporary, _listed },
            target,
            force,
        } = self;
        if is_standard_stream(&target) {
            let mut file = temporary.as_file();
            file.rewind()?;
            return console::print(|out| io::copy(&mut file, out).map(drop))
                .context("cannot write the standard output");
        }
        sync(temporary.as_file()).with_context(|| cannot_write(&target))?;
        let _no_interrupt = UNFINISHED.lock();
        let renamed = if force {
            temporary.persist(&target)
        } else {
            // Some shares can only rename in the way that replaces.
            temporary.persist_noclobber(&target).or_else(|failure| {
                if target.symlink_metadata().is_ok() {
                    Err(failure)
                } else {
                    failure.file.persist(&target)
                }
            })
        };
        renamed
            .map(drop)
            .map_err(|failure| failure.error)
            .with_context(|| cannot_write(&target))
    }
}

/// Flushes a file to the disk, as far as its file system can.
fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // On macOS that is a full sync, which network shares lack.
    #[cfg(unix)]
    // SAFETY: the descriptor is open, and the call touches no memory.
    let synced = synced.or_else(|error| match error.raw_os_error() {
        Some(libc::ENOTSUP | libc::ENOTTY | libc::EINVAL | libc::ENOSYS) => {
            let failed = unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) } != 0;
            if failed {
                Err(io::Error::last_os_error())
            } else {
                Ok(())
            }
        }
        _ => Err(error),
    });
    synced.or_else(|error| match error.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

/// An entry in [`UNFINISHED`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        UNFINISHED.lock().remove(&self.0);
    }
}

/// Whether a name means the standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The context of an error in writing.
pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Whether two files that may not exist yet would be one.
pub fn is_same_place(one: &Path, other: &Path) -> bool {
    let folder = |path| folder_of(path).canonicalize().ok();
    one.file_name().map(OsStr::to_ascii_lowercase)
        == other.file_name().map(OsStr::to_ascii_lowercase)
        && folder(one) == folder(other)
}
