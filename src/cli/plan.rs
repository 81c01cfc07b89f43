//! Turns the files and folders that were named into a list of inputs with their outputs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lacuna::files::audio::has_audio_extension;
use walkdir::{DirEntry, WalkDir};

use super::args::WrongOptions;

/// One input.
pub struct Item {
    pub input: PathBuf,
    /// Its place in the output folder, and in a folder of marks.
    pub relative: PathBuf,
    /// Where its result goes, unless that is printed.
    pub output: Option<PathBuf>,
    /// Why it cannot be done, if that is known already.
    pub obstacle: Option<String>,
}

/// All inputs of a call.
pub struct Plan {
    pub items: Vec<Item>,
    /// Whether the outputs go into a folder, which is made as needed.
    pub into_folder: bool,
}

impl Plan {
    /// In a folder, a result is named after its input, with the extension that `extension` gives.
    pub fn new(
        inputs: &[PathBuf],
        output: Option<&Path>,
        extension: impl Fn(&Path) -> Option<&'static str>,
    ) -> Result<Self> {
        if output == Some(Path::new("-")) {
            bail!(WrongOptions(
                "-o takes a file or a folder; detect prints its list when -o is left out".into()
            ));
        }
        let many = inputs.len() > 1 || inputs[0].is_dir();
        let mut items = list(inputs, output)?;
        let into_folder = output.is_some_and(|output| names_folder(output, many));
        match output {
            Some(folder) if into_folder => place(&mut items, folder, extension),
            _ if many => bail!(WrongOptions(
                "several inputs need a folder to write to, as in -o results/".into()
            )),
            file => items[0].output = file.map(Path::to_owned),
        }
        Ok(Self { items, into_folder })
    }
}

/// The files that were named, and the audio files in the folders that were. `output` is not searched.
pub fn list(inputs: &[PathBuf], output: Option<&Path>) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for input in inputs {
        let name = PathBuf::from(input.file_name().unwrap_or_default());
        if input.is_dir() {
            let under = if inputs.len() > 1 {
                name
            } else {
                PathBuf::new()
            };
            items.extend(walk(input, &under, output));
        } else {
            items.push(Item {
                input: input.clone(),
                relative: name,
                output: None,
                obstacle: None,
            });
        }
    }
    if items.is_empty() {
        bail!("there are no audio files in {}", inputs[0].display());
    }
    Ok(items)
}

fn names_folder(output: &Path, many: bool) -> bool {
    if output.exists() {
        return output.is_dir();
    }
    let ends_in_slash = output.to_string_lossy().ends_with(std::path::is_separator);
    ends_in_slash || output.extension().is_none() || (many && !has_audio_extension(output))
}

/// The audio files under `folder`, but none that are hidden or among the results in `output`.
/// Those of an unsupported kind are listed too, so that they fail and are not overlooked.
fn walk(folder: &Path, under: &Path, output: Option<&Path>) -> Vec<Item> {
    let results = output.and_then(|output| output.canonicalize().ok());
    let wanted = |entry: &DirEntry| {
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let holds_results = || results.is_some() && entry.path().canonicalize().ok() == results;
        entry.depth() == 0 || !(hidden || entry.file_type().is_dir() && holds_results())
    };
    let item = |path: &Path, obstacle| Item {
        input: path.to_owned(),
        relative: under.join(path.strip_prefix(folder).unwrap_or(path)),
        output: None,
        obstacle,
    };
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(wanted);
    let items = entries.filter_map(|entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir() && has_audio_extension(entry.path()))
            .then(|| item(entry.path(), None)),
        Err(error) => {
            let path = error.path().unwrap_or(folder);
            let cause = error.io_error().map(ToString::to_string);
            (cause.is_some() && (has_audio_extension(path) || path.is_dir()))
                .then(|| item(path, cause))
        }
    });
    items.collect()
}

/// Names each output. Where `a.wav` and `a.mp3` would share one, the new extension is added.
fn place(items: &mut [Item], folder: &Path, extension: impl Fn(&Path) -> Option<&'static str>) {
    let replaced =
        |path: &Path| extension(path).map_or(path.to_owned(), |new| path.with_extension(new));
    let mut claims = HashMap::<_, usize>::new();
    for item in items.iter() {
        *claims.entry(replaced(&item.relative)).or_default() += 1;
    }
    let mut owners = HashMap::new();
    for item in items {
        let name = match extension(&item.relative) {
            Some(new) if claims[&replaced(&item.relative)] > 1 => {
                item.relative.with_added_extension(new)
            }
            _ => replaced(&item.relative),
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
