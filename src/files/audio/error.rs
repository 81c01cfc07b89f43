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
    NeedsFfmpeg(String),
    /// ffmpeg or ffprobe gave up.
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
    /// Nothing recognises the file.
    #[error("this is no WAV or other audio or video file, or its header is damaged")]
    Unknown,
    /// A track was asked for that the file lacks.
    #[error("there is no audio track {number}; the file has {tracks}")]
    NoTrack {
        /// Counted from 1.
        number: usize,
        /// How many there are.
        tracks: usize,
    },
    /// The file may be sound, but is of a kind that is not handled.
    #[error("{0}")]
    Unsupported(String),
}

impl AudioError {
    pub(super) fn changing() -> Self {
        Self::Unsupported("the sample rate or the channels change within the file".into())
    }

    pub(super) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}
