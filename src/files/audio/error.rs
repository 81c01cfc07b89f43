//! What can go wrong with an audio file.

use std::io;

use crate::dsp::UnsupportedRate;
use crate::stream::FormatError;

const INSTALL: &str = cfg_select! {
    target_os = "macos" => "install them with `brew install ffmpeg`",
    windows => "install them with `winget install ffmpeg`",
    _ => "install them with `sudo apt install ffmpeg`, or your system's equivalent",
};

/// Why an audio file could not be read or written. Every message is one line.
#[derive(Debug, thiserror::Error)]
pub enum AudioError {
    /// The system refused, or the file's structure is broken.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The sample rate is out of range.
    #[error(transparent)]
    Rate(#[from] UnsupportedRate),
    /// The number of channels is out of range.
    #[error(transparent)]
    Channels(#[from] FormatError),
    /// The file breaks the rules of its format.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// Only ffmpeg can read this kind of file, or write it, and it is not installed.
    #[error("{0} needs the programs ffmpeg and ffprobe; {INSTALL}")]
    Foreign(String),
    /// The file may be sound, but is of a kind that is not handled.
    #[error("{0}")]
    Unsupported(String),
}

impl AudioError {
    pub(super) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}
