//! Marker files: Lacuna's own CSV, those of editors such as Audacity and Pro Tools, and the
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

mod columns;
mod cues;
mod entry;
mod error;
mod table;
mod text;
mod time;
mod timecode;
mod write;

use std::io::{Read, Seek};
use std::path::Path;

pub use entry::{Action, Marker, POINT_SLACK_MS, RANGE_SLACK_MS, Target};
pub use error::MarksError;
pub use time::clock;
pub use timecode::{FrameRate, Timecode, Video};
pub use write::{Layout, write, write_tracks};

use super::bytes::{decode, read_at};
use super::form::{FORM_HEADER_BYTES, Form};
use crate::dsp::SampleRate;
use entry::{Entries, Entry};
use error::MAX_TEXT_BYTES;

/// A marker file that was read, and may hold the marks of many recordings, as a report does.
#[derive(Debug)]
pub struct List(Entries);

impl List {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, MarksError> {
        Self::parse(super::open(path)?)
    }

    fn parse(mut source: impl Read + Seek) -> Result<Self, MarksError> {
        if let Some(Form::Riff | Form::Rf64 | Form::Rifx) =
            Form::of(&read_at(&mut source, 0, FORM_HEADER_BYTES)?)
        {
            return cues::read(&mut source).map(Self);
        }
        let bytes = read_at(&mut source, 0, MAX_TEXT_BYTES + 1)?;
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            return Err(MarksError::TooLarge);
        }
        text::parse(&decode(&bytes).replace("\r\n", "\n").replace('\r', "\n")).map(Self)
    }

    /// The names in its `file` column, in no order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }

    /// The marks for `target` in the rows that name one of `files`, or no file.
    pub fn markers(&self, files: &[&str], target: &Target) -> Result<Vec<Marker>, MarksError> {
        let mut rows: Vec<_> = files
            .iter()
            .chain(&[""])
            .filter_map(|&name| self.0.get(name))
            .flatten()
            .collect();
        rows.retain(|(_, entry)| {
            !entry
                .as_ref()
                .is_ok_and(|entry| entry.track.is_some_and(|track| track != target.track))
        });
        rows.sort_by_key(|(line, _)| *line);
        // A clip's markers count from its own timecode, and a sequence's from zero.
        let mut timecodes = rows
            .iter()
            .flat_map(|(_, entry)| entry)
            .filter_map(Entry::timecode);
        let start = target.video.and_then(|video| video.start);
        let origin = start.filter(|start| timecodes.all(|timecode| !timecode.precedes(*start)));
        let markers = rows.into_iter().map(|(line, entry)| {
            let marker = entry
                .as_ref()
                .map_err(String::clone)
                .and_then(|entry| entry.marker(target, origin));
            marker.map_err(|problem| MarksError::Line {
                line: *line,
                problem,
            })
        });
        markers.collect()
    }
}

/// Reads the marks in a file, for audio of this rate and number of channels.
pub fn read(path: &Path, rate: SampleRate, channels: usize) -> Result<Vec<Marker>, MarksError> {
    parse(super::open(path)?, rate, channels)
}

/// As [`read`], from any source.
pub fn parse(
    source: impl Read + Seek,
    rate: SampleRate,
    channels: usize,
) -> Result<Vec<Marker>, MarksError> {
    let list = List::parse(source)?;
    match Vec::from_iter(list.files())[..] {
        [_, _, ..] => Err(MarksError::SeveralFiles),
        ref file => list.markers(file, &Target::new(rate, channels)),
    }
}
