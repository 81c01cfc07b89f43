//! Reports of what was found and done, as CSV, JSON or one self-contained HTML page.

mod collector;
mod findings;
mod html;
mod overview;
mod picture;
mod table;
mod tally;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub use collector::Collector;
pub use findings::Findings;
pub use overview::Overview;
pub use tally::Tally;

/// The most repairs that a page shows in pictures, which keeps it under about 60 MB.
const MAX_PICTURES: usize = 4000;

/// A kind of report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One row for each gap in each channel.
    Csv,
    /// The same, grouped by file.
    Json,
    /// A page with pictures.
    Html,
}

impl Format {
    /// The format that a file's extension names.
    pub fn for_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            "html" | "htm" => Some(Self::Html),
            _ => None,
        }
    }
}

/// What became of one input.
pub struct Entry {
    /// The file that was read.
    pub input: PathBuf,
    /// Where its result was to go.
    pub output: Option<PathBuf>,
    /// Its gaps, or why it failed.
    pub result: Result<Findings, String>,
}

/// What became of all inputs.
#[derive(Default)]
pub struct Audit {
    entries: BTreeMap<usize, Entry>,
    pictures: usize,
}

impl Audit {
    /// Adds the entry that is listed in place number `index`.
    pub fn insert(&mut self, index: usize, mut entry: Entry) {
        let rows = entry
            .result
            .iter_mut()
            .flat_map(|findings| &mut findings.rows);
        for row in rows.filter(|row| row.picture.is_some()) {
            self.pictures += 1;
            row.picture.take_if(|_| self.pictures > MAX_PICTURES);
        }
        self.entries.insert(index, entry);
    }

    /// The entries, in order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Writes the report.
    pub fn write(&self, out: impl Write, format: Format) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match format {
            Format::Csv => table::write_csv(self, &mut out)?,
            Format::Json => table::write_json(self, &mut out)?,
            Format::Html => html::write(self, &mut out)?,
        }
        out.flush()
    }
}
