//! A copy of nice-plug with the fixes in `nice-plug.patch`, which only the bundles are built with.
//!
//! The patch adds no API, so everything else builds with the published crate.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::project::{self, Project};

const PATCH: &str = include_str!("../nice-plug.patch");

/// Brings the copy up to date and returns its folder. Files that are right already are not
/// written, so that cargo has nothing to rebuild.
pub fn patched(project: &Project) -> Result<PathBuf> {
    let package = project.package("nice-plug")?;
    let source = package
        .manifest_path
        .parent()
        .context("nice-plug has no folder")?;
    let copy = project
        .target()
        .join(format!("patched/nice-plug-{}", package.version));
    let mut patched = apply(source.as_std_path())?;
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
fn apply(source: &Path) -> Result<HashMap<PathBuf, Vec<u8>>> {
    let mut patched = HashMap::new();
    for file in PatchSet::parse(PATCH, ParseOptions::unidiff()) {
        let file = file?;
        let (FileOperation::Modify { original, .. }, Some(patch)) =
            (file.operation().strip_prefix(1), file.patch().as_text())
        else {
            bail!("the patch may only change existing text files");
        };
        let text = diffy::apply(&fs::read_to_string(source.join(&*original))?, patch)
            .with_context(|| format!("the patch does not fit nice-plug's {original}"))?;
        patched.insert(PathBuf::from(&*original), text.into_bytes());
    }
    Ok(patched)
}
