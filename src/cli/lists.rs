//! Finds the marks that belong to each input.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use lacuna::files::audio::{Container, Reader};
use lacuna::files::marks::{List, Marker, MarksError, Target, Video};
use lacuna::files::name_of;

use super::args::RepairArgs;
use super::plan::{Item, Plan};

/// Where the marks of a call come from.
pub struct Lists<'a> {
    arguments: &'a RepairArgs,
    /// For each list in a folder of marks, the inputs whose name it fits.
    claims: HashMap<PathBuf, Vec<&'a Path>>,
    /// The one list for all inputs, which is read once.
    shared: Option<Result<Index>>,
}

impl<'a> Lists<'a> {
    pub fn new(arguments: &'a RepairArgs, plan: &'a Plan) -> Self {
        let mut claims = HashMap::<_, Vec<_>>::new();
        if let Some(folder) = arguments.marks.as_deref().filter(|marks| marks.is_dir()) {
            for item in &plan.items {
                for list in candidates(folder, item) {
                    claims.entry(list).or_default().push(item.input.as_path());
                }
            }
        }
        let file = arguments.marks.as_deref().filter(|marks| !marks.is_dir());
        Self {
            arguments,
            claims,
            shared: file.map(Index::read),
        }
    }

    /// The files that may be read.
    pub fn paths(&self) -> Vec<&Path> {
        let paths = self.claims.keys().chain(&self.arguments.marks);
        paths.map(PathBuf::as_path).collect()
    }

    /// The marks of `item`, which `reader` has open.
    pub fn read(&self, item: &Item, reader: &Reader) -> Result<Vec<Marker>> {
        let mut target = reader.target();
        if let Some(rate) = self.arguments.frame_rate {
            let unknown = Video {
                rate,
                start: None,
                audio_start_seconds: 0.0,
            };
            target.video = Some(Video {
                rate,
                ..target.video.unwrap_or(unknown)
            });
        }
        let Some(marks) = &self.arguments.marks else {
            return if self.arguments.cues {
                self.cues(item, reader)
            } else {
                Ok(Vec::new())
            };
        };
        let (list, markers) = match &self.shared {
            Some(Ok(index)) => (marks.clone(), index.markers(item, &target)),
            Some(Err(error)) => (marks.clone(), Err(anyhow!("{error:#}"))),
            None => match self.in_folder(marks, item)? {
                Some(list) => (
                    list.clone(),
                    Index::read(&list).and_then(|index| index.markers(item, &target)),
                ),
                None => return Ok(Vec::new()),
            },
        };
        markers.with_context(|| format!("marks in {}", list.display()))
    }

    fn cues(&self, item: &Item, reader: &Reader) -> Result<Vec<Marker>> {
        if reader.container() != Some(Container::Wav) {
            if self.arguments.detect {
                return Ok(Vec::new());
            }
            bail!("--cues reads the cues of WAV files only; use --marks or --detect");
        }
        match List::read(item.source()) {
            Err(MarksError::NoCues) if self.arguments.detect => Ok(Vec::new()),
            cues => Ok(cues?.markers(&[], &reader.target())?),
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

/// A list, and where the names in its `file` column lead, if it has one as a report does.
struct Index {
    list: List,
    /// By the real path of a file that exists.
    found: HashMap<PathBuf, Vec<String>>,
    /// The other names, by their last part. They may be relative to a folder that is being
    /// repaired, or hold escapes.
    lost: HashMap<String, Vec<String>>,
}

impl Index {
    fn read(path: &Path) -> Result<Self> {
        let list = List::read(path)?;
        let (mut found, mut lost) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for name in list.files() {
            match Path::new(name)
                .canonicalize()
                .or_else(|_| unguarded(name).canonicalize())
            {
                Ok(path) => found.entry(path).or_default(),
                Err(_) => lost.entry(name_of(last_part(unguarded(name)))).or_default(),
            }
            .push(name.to_owned());
        }
        Ok(Self { list, found, lost })
    }

    fn markers(&self, item: &Item, target: &Target) -> Result<Vec<Marker>> {
        let last = last_part(&item.input);
        // Earlier reports have one sign for every byte that is not UTF-8.
        let mut spellings = vec![name_of(last), last.to_string_lossy().into_owned()];
        spellings.dedup();
        let namesakes = spellings
            .iter()
            .filter_map(|last| self.lost.get(last))
            .flatten();
        let absolute = |path: &Path| std::path::absolute(path).ok().map(|path| name_of(&path));
        let is_own = |name: &&String| {
            let path = unguarded(name);
            path == Path::new(&name_of(&item.relative)) || absolute(path) == absolute(&item.input)
        };
        let found = self
            .found
            .get(&item.source().canonicalize()?)
            .into_iter()
            .flatten();
        let own: Vec<_> = found
            .chain(namesakes.clone().filter(is_own))
            .map(String::as_str)
            .collect();
        let markers = self.list.markers(&own, target)?;
        if own.is_empty() && markers.is_empty() {
            // A list may leave out a file without gaps. But a name that leads nowhere may mean this one.
            let any = || {
                self.lost
                    .values()
                    .flatten()
                    .next()
                    .filter(|_| self.found.is_empty())
            };
            if let Some(name) = namesakes.min().or_else(any) {
                bail!(
                    "the `file` column names {name}, which does not exist, and not this input; \
                     work from the folder where the report was made, or delete that column"
                );
            }
        }
        Ok(markers)
    }
}

/// A report puts an apostrophe before a name that looks like a formula.
fn unguarded(name: &str) -> &Path {
    Path::new(name.strip_prefix('\'').unwrap_or(name))
}

fn last_part(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
