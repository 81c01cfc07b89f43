//! Copies of the plugin framework's crates with the fixes in `*.patch`, which only the bundles are
//! built with.
//!
//! The patches add no API, so everything else builds with the published crates.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::project::{self, Project};

const PATCHES: [(&str, &str); 2] = [
    ("nice-plug", include_str!("../nice-plug.patch")),
    ("baseview", include_str!("../baseview.patch")),
];

/// Brings the copies up to date and returns their folders.
pub fn patched(project: &Project) -> Result<Vec<PathBuf>> {
    let copies = PATCHES
        .iter()
        .map(|(name, patch)| copy(project, name, patch));
    copies.collect()
}

/// Files that are right already are not written, so that cargo has nothing to rebuild.
fn copy(project: &Project, name: &str, patch: &str) -> Result<PathBuf> {
    let package = project.package(name)?;
    let source = package
        .manifest_path
        .parent()
        .context("the crate has no folder")?;
    let copy = project
        .target()
        .join(format!("patched/{name}-{}", package.version));
    let mut patched =
        apply(patch, source.as_std_path()).with_context(|| format!("cannot patch {name}"))?;
    for (file, relative) in project::files(source.as_std_path())? {
        let contents = patched
            .remove(&relative)
            .map_or_else(|| fs::read(file), Ok)?;
        let path = copy.join(relative);
        if fs::read(&path).ok().as_ref() != Some(&contents) {
            fs::create_dir_all(path.parent().unwrap_or(&copy))?;
            fs::write(path, contents)?;
        }
    }
    Ok(copy)
}

/// The new contents of each file that the patch changes.
fn apply(patch: &str, source: &Path) -> Result<HashMap<PathBuf, Vec<u8>>> {
    let mut patched = HashMap::new();
    for file in PatchSet::parse(patch, ParseOptions::unidiff()) {
        let file = file?;
        let (FileOperation::Modify { original, .. }, Some(patch)) =
            (file.operation().strip_prefix(1), file.patch().as_text())
        else {
            bail!("the patch may only change existing text files");
        };
        let text = diffy::apply(&fs::read_to_string(source.join(&*original))?, patch)
            .with_context(|| format!("the patch does not fit {original}"))?;
        patched.insert(PathBuf::from(&*original), text.into_bytes());
    }
    Ok(patched)
}
