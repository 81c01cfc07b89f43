//! The workspace, and the ways in which the tasks run cargo and move files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, Metadata, MetadataCommand, Package};
use walkdir::WalkDir;

/// The name of the package, its library and its tool.
pub const PACKAGE: &str = "lacuna";

pub struct Project {
    pub metadata: Metadata,
    /// Keeps two tasks from using the same folders at once.
    _lock: fs::File,
}

impl Project {
    /// Changes to the workspace's root and reads what it builds on this platform.
    pub fn open() -> Result<Self> {
        std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
        let options = ["--locked", "--filter-platform", "host-tuple"].map(String::from);
        let metadata = MetadataCommand::new().other_options(options).exec()?;
        fs::create_dir_all(&metadata.target_directory)?;
        let lock = fs::File::create(metadata.target_directory.join("xtask.lock"))?;
        lock.lock()?;
        Ok(Self {
            metadata,
            _lock: lock,
        })
    }

    pub fn target(&self) -> &Path {
        self.metadata.target_directory.as_std_path()
    }

    pub fn package(&self, name: &str) -> Result<&Package> {
        let mut packages = self.metadata.packages.iter();
        let found = packages.find(|package| package.name == name);
        found.with_context(|| format!("the workspace has no package `{name}`"))
    }
}

pub fn cargo() -> Command {
    Command::new(env!("CARGO"))
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Runs a cargo command that builds, and returns the last thing that it built.
pub fn build(subcommand: &str, arguments: &[&str]) -> Result<PathBuf> {
    let mut command = cargo();
    command
        .args([subcommand, "--message-format=json-render-diagnostics"])
        .args(arguments);
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the build failed");
    let built = Message::parse_stream(&output.stdout[..]).filter_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) if artifact.target.name == PACKAGE => artifact
            .executable
            .or(artifact.filenames.into_iter().next()),
        _ => None,
    });
    Ok(built.last().context("cargo built nothing")?.into())
}

/// Each file in or at `root`, with its path from there.
pub fn files(root: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push((entry.path().into(), entry.path().strip_prefix(root)?.into()));
        }
    }
    Ok(files)
}

/// Copies a file, or a folder's files. Each takes its name in one step, so a host that has the old
/// one loaded goes on running. Windows refuses even that, so files that are equal are left alone.
pub fn copy(source: &Path, destination: &Path) -> Result<()> {
    for (file, relative) in files(source)? {
        let copy: PathBuf = destination.iter().chain(&relative).collect();
        if fs::read(&copy).ok() == Some(fs::read(&file)?) {
            continue;
        }
        let partial = copy.with_added_extension("partial");
        fs::create_dir_all(copy.parent().unwrap_or(destination))
            .and_then(|()| fs::copy(&file, &partial))
            .and_then(|_| fs::rename(&partial, &copy))
            .inspect_err(|_| _ = fs::remove_file(&partial))
            .with_context(|| format!("cannot write {}", copy.display()))?;
    }
    Ok(())
}

/// Makes an empty folder, whatever was there.
pub fn empty_folder(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_dir_all(path)?;
    }
    Ok(fs::create_dir_all(path)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copying_replaces_files_and_folders() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = |name: &str| folder.path().join(name);
        empty_folder(&path("bundle/inner"))?;
        for text in ["old", "new"] {
            fs::write(path("bundle/inner/library"), text)?;
            copy(&path("bundle"), &path("plugins/folder"))?;
            copy(&path("bundle/inner/library"), &path("plugins/file"))?;
        }
        let copies = files(&path("plugins"))?;
        assert_eq!(copies.len(), 2);
        for name in ["plugins/folder/inner/library", "plugins/file"] {
            assert_eq!(fs::read_to_string(path(name))?, "new");
        }
        Ok(())
    }
}
