//! What the name of a file promises.

use std::path::Path;

/// Extensions that promise lossy audio and nothing else, which is never written.
const LOSSY_EXTENSIONS: &str =
    "aac ac3 adts amr awb dts eac3 ec3 mp1 mp2 mp3 mpa mpc ogg oma opus ra spx wma";
/// Extensions of video, and of the other audio that is not WAV, AIFF or FLAC.
const OTHER_EXTENSIONS: &str = "3g2 3ga 3gp ape asf au avi braw caf dff divx dsf dv f4a f4v flv gxf m2t m2ts m4a m4b \
    m4r m4v mka mkv mlp mov mp4 mpeg mpg mts mxf nut oga ogv qt r3d rm rmvb sd2 shn snd sph tak thd tta vob voc w64 \
    weba webm wmv wtv wv";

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
    is_among(path, LOSSY_EXTENSIONS)
}

/// Whether a file's extension names audio or video of any kind, be it supported or not.
pub fn has_audio_extension(path: &Path) -> bool {
    Container::for_path(path).is_some()
        || has_lossy_extension(path)
        || is_among(path, OTHER_EXTENSIONS)
}

fn is_among(path: &Path, extensions: &str) -> bool {
    let own = extension(path);
    extensions.split(' ').any(|listed| listed == own)
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}
