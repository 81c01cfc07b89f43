//! What can be wrong with a marker file.

use std::io;

/// The largest list in text: about a million marks.
pub(super) const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Why a marker file was refused. Every message is one line.
#[derive(Debug, thiserror::Error)]
pub enum MarksError {
    /// The file could not be read, or is a damaged WAV.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is too large to be a list.
    #[error("this is over {} MB and no WAV file, so it is no list of marks", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    /// No layout fits.
    #[error(
        "no marks recognised; expected a CSV with the header start_sample,end_sample,channel, \
         markers from Audacity, REAPER, Audition, RX, Pro Tools or Premiere, or a WAV with cues"
    )]
    Unrecognised,
    /// A WAV file without cues.
    #[error("the WAV file has no cues")]
    NoCues,
    /// A report on a batch, where the marks of one file were expected.
    #[error("the list has the gaps of several files; keep only the rows of one")]
    SeveralFiles,
    /// One line is wrong.
    #[error("line {line}: {problem}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
}
