//! Turns the files and folders that were named into a list of inputs with their outputs.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lacuna::files::audio::{has_audio_extension, looks_like_audio};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::args::WrongOptions;
use super::output::{Scratch, is_standard_stream};

/// How the names start of the files that systems leave in any folder.
const LITTER: [&str; 4] = ["._", ".DS_Store", "Thumbs.db", "desktop.ini"];

/// One input.
pub struct Item {
    pub input: PathBuf,
    /// Its place in the output folder, and in a folder of marks.
    pub relative: PathBuf,
    /// Where its result goes, unless that is printed.
    pub output: Option<PathBuf>,
    /// Why it cannot be done, if that is known already.
    pub obstacle: Option<String>,
    /// A copy of the standard input, which can be read only once and in order.
    spool: Option<Scratch>,
}

impl Item {
    fn new(input: &Path, relative: PathBuf) -> Self {
        Self {
            input: input.to_owned(),
            relative,
            output: None,
            obstacle: None,
            spool: None,
        }
    }

    fn from_standard_input(input: &Path) -> Result<Self> {
        if io::stdin().is_terminal() {
            bail!(WrongOptions(
                "- reads a WAV from a pipe, and there is none".into()
            ));
        }
        let copy = |spool: Scratch| io::copy(&mut io::stdin(), &mut spool.file()).map(|_| spool);
        let spool = Scratch::new(&std::env::temp_dir()).and_then(copy);
        let spool = Some(spool.context("cannot copy the standard input to a temporary file")?);
        Ok(Self {
            spool,
            ..Self::new(input, "stdin.wav".into())
        })
    }

    /// The file to read.
    pub fn source(&self) -> &Path {
        self.spool.as_ref().map_or(&self.input, Scratch::path)
    }
}

/// All inputs of a call.
pub struct Plan {
    pub items: Vec<Item>,
    /// Whether the outputs go into a folder, which is made as needed.
    pub into_folder: bool,
    /// The files in the folders that are hidden, or hold no audio.
    pub passed_over: Vec<PathBuf>,
}

impl Plan {
    /// In a folder, a result is named after its input, with the extension that `extension` gives.
    pub fn new(
        inputs: &[PathBuf],
        output: Option<&Path>,
        extension: impl Fn(&Path) -> Option<&'static str> + Sync,
    ) -> Result<Self> {
        let many = inputs.len() > 1 || inputs[0].is_dir();
        let mut passed_over = Vec::new();
        let mut items = search(inputs, output, &mut passed_over)?;
        let into_folder = output.is_some_and(|output| names_folder(output, many));
        match output {
            Some(folder) if into_folder => place(&mut items, folder, extension),
            _ if many => bail!(WrongOptions(
                "several inputs need a folder to write to, as in -o results/".into()
            )),
            file => items[0].output = file.map(Path::to_owned),
        }
        Ok(Self {
            items,
            into_folder,
            passed_over,
        })
    }
}

/// The files that were named, and the audio files in the folders that were. `output` is not searched.
pub fn list(inputs: &[PathBuf], output: Option<&Path>) -> Result<Vec<Item>> {
    search(inputs, output, &mut Vec::new())
}

fn search(
    inputs: &[PathBuf],
    output: Option<&Path>,
    passed_over: &mut Vec<PathBuf>,
) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for input in inputs {
        let name = PathBuf::from(input.file_name().unwrap_or_default());
        if is_standard_stream(input) {
            items.push(Item::from_standard_input(input)?);
        } else if input.is_dir() {
            let under = if inputs.len() > 1 {
                name
            } else {
                PathBuf::new()
            };
            items.extend(walk(input, &under, output, passed_over));
        } else {
            items.push(Item::new(input, name));
        }
    }
    if items.is_empty() {
        bail!("there are no audio files in {}", inputs[0].display());
    }
    Ok(items)
}

fn names_folder(output: &Path, many: bool) -> bool {
    if is_standard_stream(output) {
        return false;
    }
    if output.exists() {
        return output.is_dir();
    }
    let ends_in_slash = output.to_string_lossy().ends_with(std::path::is_separator);
    ends_in_slash || output.extension().is_none() || (many && !has_audio_extension(output))
}

/// The audio files under `folder`, by their names or their content, but none that are hidden or
/// among the results in `output`. Those of an unsupported kind are listed too, so that they fail.
fn walk(
    folder: &Path,
    under: &Path,
    output: Option<&Path>,
    passed_over: &mut Vec<PathBuf>,
) -> Vec<Item> {
    let results = output.and_then(|output| output.canonicalize().ok());
    let item = |path: &Path| Item::new(path, under.join(path.strip_prefix(folder).unwrap_or(path)));
    let mut entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let mut items = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                match error.io_error().map(ToString::to_string) {
                    obstacle @ Some(_) if has_audio_extension(path) || path.is_dir() => {
                        items.push(Item {
                            obstacle,
                            ..item(path)
                        })
                    }
                    _ => passed_over.push(path.to_owned()),
                }
                continue;
            }
        };
        let (path, name) = (entry.path(), entry.file_name().as_encoded_bytes());
        let hidden = entry.depth() > 0 && name.starts_with(b".");
        if entry.file_type().is_dir() {
            if hidden
                || (entry.depth() > 0 && results.is_some() && path.canonicalize().ok() == results)
            {
                entries.skip_current_dir();
                passed_over.extend(hidden.then(|| path.to_owned()));
            }
        } else if !hidden && (has_audio_extension(path) || looks_like_audio(path).unwrap_or(false))
        {
            items.push(item(path));
        } else if !LITTER
            .iter()
            .any(|opening| name.starts_with(opening.as_bytes()))
        {
            passed_over.push(path.to_owned());
        }
    }
    items
}

/// Names each output. Where `a.wav` and `a.mp3` would share one, the new extension is added.
fn place(
    items: &mut [Item],
    folder: &Path,
    extension: impl Fn(&Path) -> Option<&'static str> + Sync,
) {
    // Finding an extension may take a look into the file.
    let extensions: Vec<_> = items
        .par_iter()
        .map(|item| extension(item.source()))
        .collect();
    let replaced = |item: &Item, new: Option<_>| {
        new.map_or(item.relative.clone(), |new| {
            item.relative.with_extension(new)
        })
    };
    let mut claims = HashMap::<_, usize>::new();
    for (item, &new) in items.iter().zip(&extensions) {
        *claims.entry(replaced(item, new)).or_default() += 1;
    }
    let mut owners = HashMap::new();
    for (item, new) in items.iter_mut().zip(extensions) {
        let name = match (replaced(item, new), new) {
            (name, Some(new)) if claims[&name] > 1 => item.relative.with_added_extension(new),
            (name, _) => name,
        };
        let output = folder.join(name);
        if let Some(owner) = owners.get(&output) {
            item.obstacle = Some(format!(
                "{} is the output of {owner} already",
                output.display()
            ));
        } else {
            owners.insert(output.clone(), item.input.display().to_string());
        }
        item.output = Some(output);
    }
}
