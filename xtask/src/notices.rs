//! The licence notices of everything that is compiled into a release.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, Package};

use crate::project::{self, PACKAGE, Project};

/// A file holds a notice if its name contains one of these.
const NOTICE_NAMES: [&str; 5] = ["license", "licence", "copying", "copyright", "notice"];

/// Every dependency with its licence, authors and source, then each distinct notice once.
pub fn notices(project: &Project) -> Result<String> {
    let mut text = String::from(
        "Lacuna contains the packages below. The source of each is at \
         https://crates.io/crates/NAME/VERSION.\nTheir notices follow the list.\n\n",
    );
    let mut users: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in dependencies(project)? {
        let name = format!("{} {}", package.name, package.version);
        let licence = package.license.as_deref().unwrap_or("see its notice");
        writeln!(text, "{name}: {licence}")?;
        for credit in package.authors.iter().chain(&package.repository) {
            writeln!(text, "    {credit}")?;
        }
        let folder = package
            .manifest_path
            .parent()
            .context("a package has no folder")?;
        let mut files = project::files(folder.as_std_path())?;
        files.retain(|(_, relative)| is_notice(relative));
        if files.is_empty() {
            writeln!(
                text,
                "    It comes without a notice; the licence's text is among those below."
            )?;
        }
        for (path, _) in files {
            let notice = String::from_utf8_lossy(&fs::read(path)?).trim().to_owned();
            users.entry(notice).or_default().insert(name.clone());
        }
    }
    for (notice, names) in users {
        let names = Vec::from_iter(names).join(", ");
        writeln!(text, "\n{}\n{names}\n\n{notice}", "=".repeat(80))?;
    }
    Ok(text)
}

/// Fonts keep their licences beside them, under any name.
fn is_notice(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let is_named_so = NOTICE_NAMES.iter().any(|name| path.contains(name));
    (is_named_so && !path.ends_with(".rs")) || (path.contains("font") && path.ends_with(".txt"))
}

/// The packages that the library and the tool depend on, in order of name.
fn dependencies(project: &Project) -> Result<Vec<&Package>> {
    let metadata = &project.metadata;
    let graph = metadata
        .resolve
        .as_ref()
        .context("cargo gave no dependency graph")?;
    let (mut found, mut unvisited) = (BTreeSet::new(), vec![&project.package(PACKAGE)?.id]);
    while let Some(id) = unvisited.pop() {
        for dependency in &graph[id].deps {
            let mut kinds = dependency.dep_kinds.iter();
            if kinds.any(|info| info.kind == DependencyKind::Normal)
                && found.insert(&dependency.pkg)
            {
                unvisited.push(&dependency.pkg);
            }
        }
    }
    Ok(found.into_iter().map(|id| &metadata[id]).collect())
}
