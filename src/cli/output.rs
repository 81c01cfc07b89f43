//! Files that appear under their name complete, or not at all.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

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
    inputs: HashSet<PathBuf>,
    force: bool,
}

impl Guard {
    /// `inputs` are never replaced, and other files only with `force`.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>, force: bool) -> Self {
        let inputs = inputs
            .into_iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        Self { inputs, force }
    }

    /// Starts a file in a folder that exists. A new one is no more public than its `source`.
    pub fn create(&self, path: &Path, source: Option<&Path>) -> Result<Output> {
        let name = path.display();
        let existing = path.metadata().ok();
        // Writing through a link replaces its target, as a plain write would.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        match &existing {
            Some(_) if self.inputs.contains(&target) => {
                bail!("{name} is an input and is never replaced; choose another output")
            }
            Some(existing) if !existing.is_file() => bail!("{name} exists and is no regular file"),
            Some(_) if !self.force => bail!("{name} exists; pass --force to replace it"),
            _ => {}
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".lacuna-").suffix(".part");
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        if let Some(source) = source.and_then(|source| source.metadata().ok()) {
            inherit_privacy(&mut options, &source);
        }
        let create = |path: &Path| options.open(path);
        let mut unfinished = UNFINISHED.lock();
        let temporary = builder
            .make_in(folder_of(&target), create)
            .with_context(|| cannot_write(path))?;
        if let Some(existing) = existing {
            temporary
                .as_file()
                .set_permissions(existing.permissions())
                .with_context(|| cannot_write(path))?;
        }
        unfinished.insert(temporary.path().to_owned());
        Ok(Output {
            listed: Listed(temporary.path().to_owned()),
            temporary,
            target,
            force: self.force,
        })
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
    temporary: NamedTempFile,
    listed: Listed,
    target: PathBuf,
    force: bool,
}

impl Output {
    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// Gives the file its name, once it is safely on the disk.
    pub fn commit(self) -> Result<()> {
        let Self {
            temporary,
            listed: _listed,
            target,
            force,
        } = self;
        temporary
            .as_file()
            .sync_all()
            .with_context(|| cannot_write(&target))?;
        let _no_interrupt = UNFINISHED.lock();
        let renamed = if force {
            temporary.persist(&target)
        } else {
            temporary.persist_noclobber(&target)
        };
        renamed
            .map(drop)
            .map_err(|failure| failure.error)
            .with_context(|| cannot_write(&target))
    }
}

/// An entry in [`UNFINISHED`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        UNFINISHED.lock().remove(&self.0);
    }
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
