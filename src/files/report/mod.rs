//! Reports of what was found and done, as CSV, JSON or one self-contained HTML page.

mod audit;
mod collector;
mod findings;
mod html;
mod overview;
mod picture;
mod row;
mod sound;
mod sources;
mod table;
mod tally;

use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use audit::{Audit, FileResult, sha256};
pub use collector::Collector;
pub use findings::{Findings, ReferenceFile};
pub use overview::Overview;
pub use tally::Tally;

/// A kind of report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportKind {
    /// One row for each gap in each channel.
    Csv,
    /// The same, grouped by file.
    Json,
    /// A page with pictures.
    Html,
}

impl ReportKind {
    /// The format that a file's extension names.
    pub fn for_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            "html" | "htm" => Some(Self::Html),
            _ => None,
        }
    }

    /// Writes a report of this kind.
    pub fn write(self, audit: &Audit, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Csv => table::write_csv(audit, &mut out)?,
            Self::Json => table::write_json(audit, &mut out)?,
            Self::Html => out.write_all(html::page(audit).0.as_bytes())?,
        }
        out.flush()
    }
}
