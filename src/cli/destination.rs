//! Which kind of file a repair writes.

use std::ffi::OsStr;
use std::path::Path;

use lacuna::files::audio::{Container, Reader, has_audio_extension, has_lossy_extension};

use super::args::{RepairArgs, WrongOptions};
use super::output::{is_same_place, is_standard_stream};
use super::plan::Plan;

/// How a result is written.
pub enum Destination {
    /// One track, by Lacuna itself.
    Audio(Container),
    /// The input's own container with all its tracks, by ffmpeg.
    Remux,
}

impl Destination {
    pub fn new(reader: &Reader, path: &Path) -> Self {
        match (Container::for_path(path), reader.container()) {
            _ if is_standard_stream(path) => Self::Audio(Container::Wav),
            (Some(named), own) if own != Some(named) => Self::Audio(named),
            _ if reader.suits_remux() => Self::Remux,
            (_, Some(own)) => Self::Audio(own),
            _ if has_audio_extension(path) => Self::Remux,
            _ => Self::Audio(Container::Wav),
        }
    }
}

/// The extension that a result gets in a folder, unless it keeps its name: lossy audio becomes WAV.
pub fn extension(input: &Path) -> Option<&'static str> {
    let is_kept = |reader: Reader| reader.container().is_some() || reader.suits_remux();
    let kept = Container::for_path(input).is_some()
        || (!has_lossy_extension(input) && Reader::open(input).is_ok_and(is_kept));
    (!kept).then_some("wav")
}

/// Refuses names that promise another format than the file would have, or that clash.
pub fn check(arguments: &RepairArgs, plan: &Plan) -> Result<(), WrongOptions> {
    let (item, output) = (&plan.items[0], arguments.output.as_path());
    let refuse =
        |path: &Path, problem: &str| Err(WrongOptions(format!("{} {problem}", path.display())));
    let extension = |path: &Path| path.extension().map(OsStr::to_ascii_lowercase);
    if !plan.into_folder && !is_standard_stream(output) {
        if has_lossy_extension(output) {
            return refuse(output, "names a lossy format; write a .wav, .aiff or .flac");
        }
        if Container::for_path(output).is_none() && extension(output) != extension(&item.input) {
            return refuse(
                output,
                "names no format that can be written; write a .wav, .aiff or .flac, or the input's own kind",
            );
        }
    }
    match arguments.difference.as_deref() {
        Some(path) if plan.items.len() > 1 => {
            refuse(path, "can hold the difference of one input only")
        }
        Some(path) if Container::for_path(path).is_none() => {
            refuse(path, "is no name for the difference; write a .wav or .aiff")
        }
        Some(path)
            if item
                .output
                .as_deref()
                .is_some_and(|output| is_same_place(output, path)) =>
        {
            refuse(path, "is both the output and the difference")
        }
        _ => Ok(()),
    }
}
