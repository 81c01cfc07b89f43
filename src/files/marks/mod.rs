//! Marker files: Lacuna's own CSV, those of Audacity, REAPER, Audition and iZotope RX, and the
//! cues in a WAV file. The layout is recognised by content.
//!
//! ```
//! use lacuna::{dsp::SampleRate, files::marks, stream::Channels};
//!
//! let labels = std::io::Cursor::new("1.000000\t1.020000\tdropout\n");
//! let markers = marks::parse(labels, SampleRate::new(48_000)?, 2)?;
//! let mark = markers[0].mark;
//! assert_eq!((mark.gap.channels, mark.gap.start.0, mark.gap.end.0), (Channels::All, 48_000, 48_960));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cues;
mod layouts;
mod table;
mod time;
mod write;

use std::io::{self, Read, Seek};
use std::path::Path;

pub use time::clock;
pub use write::{Layout, write};

use super::bytes::{decode, read_at};
use super::form::{FORM_HEADER_BYTES, Form};
use crate::dsp::SampleRate;
use crate::stream::{Channels, Intent, Mark};

/// The largest list in text: about a million marks.
const MAX_TEXT_BYTES: u64 = 64 << 20;
/// How far from the damage the edge of a range that was drawn by eye may lie.
pub const RANGE_SLACK_MS: f32 = 50.0;
/// How far from the damage a point marker may lie.
pub const POINT_SLACK_MS: f32 = 100.0;

/// One entry of a marker file.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    /// The place. It is exact if the file counts in samples, and rough or a point otherwise.
    pub mark: Mark,
    /// What the user called it. May be empty.
    pub label: String,
}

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
         markers from Audacity, REAPER, Audition or RX, or a WAV with cues"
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

/// Reads the marks in a file, for audio of this rate and number of channels.
pub fn read(path: &Path, rate: SampleRate, channels: usize) -> Result<Vec<Marker>, MarksError> {
    parse(super::open(path)?, rate, channels)
}

/// As [`read`], but of a list with a `file` column only the rows of the files that are `wanted`.
pub fn read_some(
    path: &Path,
    rate: SampleRate,
    channels: usize,
    wanted: impl FnMut(&str) -> bool,
) -> Result<Vec<Marker>, MarksError> {
    parse_some(super::open(path)?, rate, channels, wanted)
}

/// As [`read`], from any source.
pub fn parse(
    source: impl Read + Seek,
    rate: SampleRate,
    channels: usize,
) -> Result<Vec<Marker>, MarksError> {
    let (mut first, mut several) = (None, false);
    let markers = parse_some(source, rate, channels, |file| {
        several |= first.get_or_insert_with(|| file.to_owned()) != file;
        !several
    });
    if several {
        Err(MarksError::SeveralFiles)
    } else {
        markers
    }
}

fn parse_some(
    mut source: impl Read + Seek,
    rate: SampleRate,
    channels: usize,
    wanted: impl FnMut(&str) -> bool,
) -> Result<Vec<Marker>, MarksError> {
    if let Some(Form::Riff | Form::Rf64 | Form::Rifx) =
        Form::of(&read_at(&mut source, 0, FORM_HEADER_BYTES)?)
    {
        return cues::read(&mut source, rate);
    }
    let bytes = read_at(&mut source, 0, MAX_TEXT_BYTES + 1)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(MarksError::TooLarge);
    }
    let text = decode(&bytes);
    layouts::parse(
        &text.replace("\r\n", "\n").replace('\r', "\n"),
        rate,
        channels,
        wanted,
    )
}

/// The mark from `start` to `end`, which is a point if they are equal.
fn mark(channels: Channels, start: time::Time, end: time::Time, rate: SampleRate) -> Mark {
    let span = start.position(rate)..end.position(rate);
    let intent = if span.is_empty() {
        Intent::Point {
            slack: rate.samples(POINT_SLACK_MS),
        }
    } else if matches!(start, time::Time::Samples(_)) {
        Intent::Exact
    } else {
        Intent::Rough {
            slack: rate.samples(RANGE_SLACK_MS),
        }
    };
    Mark {
        intent,
        ..Mark::exact(channels, span)
    }
}
