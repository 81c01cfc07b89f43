//! The reports for spreadsheets and programs.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value};

use super::row::Row;
use super::{Audit, FileResult, Findings};
use crate::files::marks::clock;
use crate::files::name_of;
use crate::stream::Method;

/// The fields of [`Fields`], between the file's name and what else is known of the file.
const CSV_HEADER: [&str; 21] = [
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
    "source",
    "offset_seconds",
    "drift_ppm",
    "audio_track",
    "input_sha256",
    "output",
    "output_sha256",
    "settings",
];
/// Tells Excel that the text is UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default, Serialize)]
struct Fields {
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
    source: String,
    offset_seconds: Option<f64>,
    drift_ppm: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audio_track: Option<usize>,
}

impl Fields {
    fn new(row: &Row, findings: &Findings) -> Self {
        let (repair, rate) = (row.repair, findings.spec.rate);
        let seconds = |samples: i64| samples as f64 / f64::from(rate.hz());
        let rounded = |value: f64, steps: f64| Some((value * steps).round() / steps);
        let timing = findings.reference_timing(row);
        Self {
            time: clock(repair.gap.start, rate, 3),
            seconds: rounded(seconds(repair.gap.start.0), 1e6),
            channel: Some(repair.channel() + 1),
            length_ms: rounded(1000.0 * seconds(repair.gap.samples()), 1e3),
            start_sample: Some(repair.gap.start.0),
            end_sample: Some(repair.gap.end.0),
            kind: repair.gap.origin.name(),
            confidence: rounded(repair.gap.origin.confidence().into(), 1e2),
            method: repair.method.map(Method::name),
            outcome: row.outcome(),
            remark: findings.remark(row),
            label: row.label.clone(),
            source: findings.source(row),
            offset_seconds: timing.and_then(|(offset, _)| rounded(offset, 1e6)),
            drift_ppm: timing.and_then(|(_, drift)| rounded(drift, 1e2)),
            audio_track: findings.track.map(|track| track + 1),
        }
    }
}

fn gaps(entry: &FileResult) -> impl Iterator<Item = Fields> {
    entry.tracks().iter().flat_map(|findings| {
        findings
            .rows
            .iter()
            .map(move |row| Fields::new(row, findings))
    })
}

/// One row for each gap, and one for each file that has none or failed.
pub(super) fn write_csv(audit: &Audit, out: &mut impl Write) -> io::Result<()> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    // Quotes keep a text in one cell even where a spreadsheet splits at semicolons or tabs.
    let mut table = csv::WriterBuilder::new()
        .has_headers(false)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(out);
    table.write_record(CSV_HEADER)?;
    let settings: Vec<_> = audit
        .settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let settings = as_text(&format!(
        "lacuna={} {}",
        env!("CARGO_PKG_VERSION"),
        settings.join(" ")
    ));
    for entry in audit.entries() {
        let input = as_text(&name_of(&entry.input));
        let output = entry.output.as_deref().map(|path| as_text(&name_of(path)));
        let proof = (&entry.input_sha256, output, &entry.output_sha256, &settings);
        let summary = match &entry.result {
            Err(cause) => Some(Fields {
                outcome: "failed",
                remark: cause.clone(),
                ..Fields::default()
            }),
            Ok(tracks) => gaps(entry).next().is_none().then(|| Fields {
                outcome: if tracks.iter().any(|track| track.marks_only) {
                    "no gaps marked"
                } else {
                    "no gaps"
                },
                ..Fields::default()
            }),
        };
        for gap in gaps(entry).chain(summary) {
            let (label, remark, track) =
                (as_text(&gap.label), as_text(&gap.remark), gap.audio_track);
            table.serialize((
                &input,
                Fields {
                    label,
                    remark,
                    source: as_text(&gap.source),
                    audio_track: None,
                    ..gap
                },
                track,
                &proof,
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
    input_sha256: Option<&'a str>,
    output: Option<String>,
    output_sha256: Option<&'a str>,
    error: Option<&'a String>,
    sample_rate: Option<u32>,
    channels: Option<usize>,
    samples: Option<i64>,
    notices: Vec<&'a str>,
    gaps: Vec<Fields>,
}

#[derive(Serialize)]
struct Document<'a> {
    lacuna: &'static str,
    settings: Map<String, Value>,
    files: Vec<File<'a>>,
}

pub(super) fn write_json(audit: &Audit, out: &mut impl Write) -> io::Result<()> {
    let files = audit.entries().map(|entry| {
        let findings = entry.tracks().first();
        File {
            input: name_of(&entry.input),
            input_sha256: entry.input_sha256.as_deref(),
            output: entry.output.as_deref().map(name_of),
            output_sha256: entry.output_sha256.as_deref(),
            error: entry.result.as_ref().err(),
            sample_rate: findings.map(|findings| findings.spec.rate.hz()),
            channels: findings.map(|findings| findings.spec.channels),
            samples: findings.map(|findings| findings.end.0),
            notices: entry.notices(),
            gaps: gaps(entry).collect(),
        }
    });
    let settings = audit.settings.iter().map(|(name, text)| {
        let plain = text
            .parse()
            .ok()
            .filter(|value: &Value| value.is_number() || value.is_boolean());
        (name.clone(), plain.unwrap_or_else(|| text.as_str().into()))
    });
    serde_json::to_writer_pretty(
        &mut *out,
        &Document {
            lacuna: env!("CARGO_PKG_VERSION"),
            settings: settings.collect(),
            files: files.collect(),
        },
    )?;
    writeln!(out)
}
