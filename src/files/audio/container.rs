//! What the name of a file promises.

use std::path::Path;

/// Extensions of compressed audio and of video, which are never written.
const LOSSY_EXTENSIONS: [&str; 18] = [
    "mp3", "mp2", "aac", "ac3", "m4a", "m4b", "m4v", "mp4", "mov", "3gp", "ogg", "oga", "opus",
    "wma", "mka", "mkv", "webm", "avi",
];
/// Extensions of lossless audio that is not read.
const FOREIGN_EXTENSIONS: [&str; 9] = ["w64", "caf", "au", "snd", "wv", "ape", "tta", "dsf", "dff"];

/// A kind of file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// WAV, BWF, RF64 and BW64.
    Wav,
    /// AIFF and AIFF-C.
    Aiff,
    /// FLAC.
    Flac,
}

impl Container {
    /// The container that a file's extension names.
    pub fn for_path(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "wav" | "wave" | "bwf" | "rf64" | "bw64" => Some(Self::Wav),
            "aif" | "aiff" | "aifc" => Some(Self::Aiff),
            "flac" => Some(Self::Flac),
            _ => None,
        }
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wav => "WAV",
            Self::Aiff => "AIFF",
            Self::Flac => "FLAC",
        }
    }
}

/// Whether a file's extension names a lossy format.
pub fn has_lossy_extension(path: &Path) -> bool {
    LOSSY_EXTENSIONS.contains(&extension(path).as_str())
}

/// Whether a file's extension names audio of any kind, be it supported or not.
pub fn has_audio_extension(path: &Path) -> bool {
    Container::for_path(path).is_some()
        || has_lossy_extension(path)
        || FOREIGN_EXTENSIONS.contains(&extension(path).as_str())
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}
