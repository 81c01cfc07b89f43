//! Finds the marks that belong to each input.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{Container, Reader, Spec};
use lacuna::files::marks::{self, Marker, MarksError};

use super::args::Repair;
use super::plan::{Item, Plan};

/// Where the marks of a call come from.
pub struct Lists<'a> {
    arguments: &'a Repair,
    /// For each list in a folder of marks, the inputs whose name it fits.
    claims: HashMap<PathBuf, Vec<&'a Path>>,
}

impl<'a> Lists<'a> {
    pub fn new(arguments: &'a Repair, plan: &'a Plan) -> Self {
        let mut claims = HashMap::<_, Vec<_>>::new();
        if let Some(folder) = arguments.marks.as_deref().filter(|marks| marks.is_dir()) {
            for item in &plan.items {
                for list in candidates(folder, item) {
                    claims.entry(list).or_default().push(item.input.as_path());
                }
            }
        }
        Self { arguments, claims }
    }

    /// The files that may be read.
    pub fn paths(&self) -> Vec<&Path> {
        let paths = self.claims.keys().chain(&self.arguments.marks);
        paths.map(PathBuf::as_path).collect()
    }

    /// The marks of `item`, which `reader` has open.
    pub fn read(&self, item: &Item, reader: &Reader) -> Result<Vec<Marker>> {
        let list = match &self.arguments.marks {
            Some(folder) if folder.is_dir() => self.in_folder(folder, item)?,
            None if self.arguments.cues => return self.cues(item, reader),
            file => file.clone(),
        };
        let Some(list) = list else {
            return Ok(Vec::new());
        };
        own_rows(&list, item, &reader.spec())
            .with_context(|| format!("marks in {}", list.display()))
    }

    fn cues(&self, item: &Item, reader: &Reader) -> Result<Vec<Marker>> {
        let (spec, optional) = (reader.spec(), self.arguments.detect);
        if reader.container() != Some(Container::Wav) {
            if optional {
                return Ok(Vec::new());
            }
            bail!("--cues reads the cues of WAV files only; use --marks or --detect");
        }
        match marks::read(&item.input, spec.rate, spec.channels) {
            Err(MarksError::NoCues) if optional => Ok(Vec::new()),
            cues => Ok(cues?),
        }
    }

    /// The one list that fits `item` and no other input. A guess could repair the wrong places.
    fn in_folder(&self, folder: &Path, item: &Item) -> Result<Option<PathBuf>> {
        let base = folder.join(&item.relative);
        match &candidates(folder, item)[..] {
            [] if self.arguments.detect => Ok(None),
            [] => bail!(
                "there is no {} or .txt",
                base.with_extension("csv").display()
            ),
            [list] => match self.claims.get(list) {
                Some(inputs) if inputs.len() > 1 => bail!(
                    "{} fits {}; give each its own list, such as {}",
                    list.display(),
                    joined(inputs),
                    base.with_added_extension(list.extension().unwrap_or_default())
                        .display()
                ),
                _ => Ok(Some(list.clone())),
            },
            lists => bail!("{} could each be its marks; keep only one", joined(lists)),
        }
    }
}

/// The lists in `folder` that are named after `item`.
fn candidates(folder: &Path, item: &Item) -> Vec<PathBuf> {
    let base = folder.join(&item.relative);
    let names =
        ["csv", "txt"].map(|new| [base.with_added_extension(new), base.with_extension(new)]);
    let mut lists: Vec<_> = names
        .into_iter()
        .flatten()
        .filter(|path| path.is_file())
        .collect();
    // An input without an extension gives each name twice.
    lists.dedup();
    lists
}

fn joined(paths: &[impl AsRef<Path>]) -> String {
    let names: Vec<_> = paths
        .iter()
        .map(|path| path.as_ref().display().to_string())
        .collect();
    names.join(" and ")
}

/// Reads a list. If it names files, as a report does, only the rows of `item` count.
fn own_rows(list: &Path, item: &Item, spec: &Spec) -> Result<Vec<Marker>> {
    let input = item.input.canonicalize()?;
    // For each name, whether it is the input, or `None` if there is no such file.
    let mut names = HashMap::new();
    let markers = marks::read_some(list, spec.rate, spec.channels, |name| {
        let identify = || {
            // A report puts an apostrophe before a name that looks like a formula.
            let spellings = [name, name.strip_prefix('\'').unwrap_or(name)].map(Path::new);
            let found = spellings.iter().find_map(|path| path.canonicalize().ok());
            found
                .map(|path| path == input)
                .or((spellings[1] == item.relative).then_some(true))
        };
        *names.entry(name.to_owned()).or_insert_with(identify) == Some(true)
    })?;
    // A report has no row for a file without gaps. But a name that leads nowhere may mean this one.
    let lost = names
        .iter()
        .filter(|(_, own)| own.is_none())
        .map(|(name, _)| name);
    let suspect = |name: &&String| {
        names.values().all(Option::is_none) || Path::new(name).file_name() == item.input.file_name()
    };
    if let Some(name) = lost.filter(suspect).min().filter(|_| markers.is_empty()) {
        bail!(
            "the `file` column names {name}, which does not exist, and not this input; \
             work from the folder where the report was made, or delete that column"
        );
    }
    Ok(markers)
}
