//! The reports for spreadsheets and programs.

use std::io::{self, Write};

use serde::Serialize;

use super::findings::Row;
use super::{Audit, Entry, Findings};
use crate::files::marks::clock;
use crate::inpaint::Method;

/// The fields of [`Gap`], after the file's name.
const CSV_HEADER: [&str; 13] = [
    "file",
    "time",
    "seconds",
    "channel",
    "length_ms",
    "start_sample",
    "end_sample",
    "kind",
    "confidence",
    "method",
    "outcome",
    "remark",
    "label",
];
/// Tells Excel that the text is UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default, Serialize)]
struct Gap {
    time: String,
    seconds: Option<f64>,
    channel: Option<usize>,
    length_ms: Option<f64>,
    start_sample: Option<i64>,
    end_sample: Option<i64>,
    kind: &'static str,
    confidence: Option<f64>,
    method: Option<&'static str>,
    outcome: &'static str,
    remark: String,
    label: String,
}

impl Gap {
    fn new(row: &Row, findings: &Findings) -> Self {
        let (record, rate) = (row.record, findings.spec.rate);
        let seconds = |samples: i64| samples as f64 / f64::from(rate.hz());
        let rounded = |value: f64, steps: f64| Some((value * steps).round() / steps);
        Self {
            time: clock(record.gap.start.0, rate, 3),
            seconds: rounded(seconds(record.gap.start.0), 1e6),
            channel: Some(record.channel() + 1),
            length_ms: rounded(1000.0 * seconds(record.gap.end.0 - record.gap.start.0), 1e3),
            start_sample: Some(record.gap.start.0),
            end_sample: Some(record.gap.end.0),
            kind: record.gap.origin.name(),
            confidence: rounded(record.gap.origin.confidence().into(), 1e2),
            method: record.method.map(Method::name),
            outcome: row.outcome(),
            remark: findings.remark(row),
            label: row.label.clone(),
        }
    }
}

fn gaps(entry: &Entry) -> impl Iterator<Item = Gap> {
    entry
        .result
        .iter()
        .flat_map(|findings| findings.rows.iter().map(move |row| Gap::new(row, findings)))
}

/// One row for each gap, and one for each file that failed.
pub(super) fn write_csv(audit: &Audit, out: &mut impl Write) -> io::Result<()> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    // Quotes keep a text in one cell even where a spreadsheet splits at semicolons or tabs.
    let mut table = csv::WriterBuilder::new()
        .has_headers(false)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(out);
    table.write_record(CSV_HEADER)?;
    for entry in audit.entries() {
        let file = as_text(&entry.input.to_string_lossy());
        let failure = entry.result.as_ref().err().map(|cause| Gap {
            outcome: "failed",
            remark: cause.clone(),
            ..Gap::default()
        });
        for gap in gaps(entry).chain(failure) {
            table.serialize((
                &file,
                Gap {
                    label: as_text(&gap.label),
                    remark: as_text(&gap.remark),
                    ..gap
                },
            ))?;
        }
    }
    table.flush()
}

/// Keeps a spreadsheet from taking a user's text for a formula. Where its list separator is not
/// the comma, it starts a new cell after a semicolon or tab, so those places count too.
fn as_text(text: &str) -> String {
    let guarded = text.split_inclusive([';', '\t', '\n', '\r']).map(|part| {
        let opening = part.trim_start_matches([' ', '"']);
        let guard = if opening.starts_with(['=', '+', '-', '@']) {
            "'"
        } else {
            ""
        };
        format!("{guard}{part}")
    });
    guarded.collect()
}

#[derive(Serialize)]
struct File<'a> {
    input: String,
    output: Option<String>,
    error: Option<&'a String>,
    sample_rate: Option<u32>,
    channels: Option<usize>,
    samples: Option<i64>,
    notices: &'a [String],
    gaps: Vec<Gap>,
}

#[derive(Serialize)]
struct Document<'a> {
    lacuna: &'static str,
    files: Vec<File<'a>>,
}

pub(super) fn write_json(audit: &Audit, out: &mut impl Write) -> io::Result<()> {
    let files = audit.entries().map(|entry| {
        let findings = entry.result.as_ref().ok();
        File {
            input: entry.input.display().to_string(),
            output: findings
                .and(entry.output.as_ref())
                .map(|path| path.display().to_string()),
            error: entry.result.as_ref().err(),
            sample_rate: findings.map(|findings| findings.spec.rate.hz()),
            channels: findings.map(|findings| findings.spec.channels),
            samples: findings.map(|findings| findings.frames),
            notices: findings.map_or(&[], |findings| &findings.notices),
            gaps: gaps(entry).collect(),
        }
    });
    serde_json::to_writer_pretty(
        &mut *out,
        &Document {
            lacuna: env!("CARGO_PKG_VERSION"),
            files: files.collect(),
        },
    )?;
    writeln!(out)
}
