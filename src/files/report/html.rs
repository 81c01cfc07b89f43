//! The report as one page that needs no other file, no network and no script.

use std::io::{self, Write};

use super::findings::{Fate, Row};
use super::overview::peak;
use super::tally::duration;
use super::{Audit, Entry, Findings, MAX_PICTURES, Overview, Tally};
use crate::files::marks::clock;
use crate::stream::Origin;

const STYLE: &str = include_str!("style.css");
/// The height of one channel in the overview, in the units of the drawing.
const LANE_HEIGHT: usize = 60;
/// The overview's time axis is labelled at this many even steps.
const AXIS_STEPS: i64 = 4;

pub(super) fn write(audit: &Audit, out: &mut impl Write) -> io::Result<()> {
    let tally: Tally = audit
        .entries()
        .flat_map(|entry| &entry.result)
        .map(Findings::tally)
        .sum();
    writeln!(
        out,
        "<!doctype html>\n<html lang='en'><meta charset='utf-8'>\n\
         <meta name='viewport' content='width=device-width,initial-scale=1'>\n\
         <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <title>Lacuna report</title><style>\n{STYLE}</style>\n\
         <header><h1>Lacuna report</h1><p>{tally}</p></header>"
    )?;
    if audit.entries.len() > 1 {
        writeln!(out, "<nav><table><tr><th>File<th>Result")?;
        for (index, entry) in &audit.entries {
            let (class, result) = match &entry.result {
                Ok(findings) => ("", findings.tally().to_string()),
                Err(cause) => ("failed", format!("failed: {}", escape(cause))),
            };
            let name = escape(&entry.input.to_string_lossy());
            writeln!(
                out,
                "<tr><td><a href='#f{index}'>{name}</a><td class='{class}'>{result}"
            )?;
        }
        writeln!(out, "</table></nav>")?;
    }
    for (&index, entry) in &audit.entries {
        write_file(out, index, entry)?;
    }
    let version = env!("CARGO_PKG_VERSION");
    writeln!(
        out,
        "<footer>Times refer to the input. A picture shows the waveform above the spectrogram, with the gap \
         shaded; up to {MAX_PICTURES} repairs are drawn. Lacuna {version}.</footer></html>"
    )
}

fn write_file(out: &mut impl Write, index: usize, entry: &Entry) -> io::Result<()> {
    writeln!(
        out,
        "<section id='f{index}'><h2>{}</h2>",
        escape(&entry.input.to_string_lossy())
    )?;
    let findings = match &entry.result {
        Ok(findings) => findings,
        Err(cause) => {
            return writeln!(
                out,
                "<p class='failed'>Failed: {}</p></section>",
                escape(cause)
            );
        }
    };
    let spec = findings.spec;
    let channels = if spec.channels == 1 {
        "mono".into()
    } else {
        format!("{} channels", spec.channels)
    };
    let (length, khz) = (
        clock(findings.frames, spec.rate, 3),
        f64::from(spec.rate.hz()) / 1000.0,
    );
    write!(
        out,
        "<p class='facts'>{length} · {channels} · {khz} kHz · {} · {}",
        spec.encoding,
        findings.tally()
    )?;
    if let Some(output) = &entry.output {
        write!(out, " · written to {}", escape(&output.to_string_lossy()))?;
    }
    writeln!(out, "</p>")?;
    for notice in &findings.notices {
        writeln!(out, "<p class='notice'>Note: {}</p>", escape(notice))?;
    }
    if let Some(overview) = findings.overview.as_ref().filter(|_| findings.frames > 0) {
        write_overview(out, index, findings, overview)?;
    }
    if !findings.rows.is_empty() {
        let drawn = findings.rows.iter().any(|row| row.picture.is_some());
        writeln!(
            out,
            "<table><tr><th>Time<th>Channel<th>Length<th>Kind<th>Outcome{}",
            if drawn { "<th>Before<th>After" } else { "" }
        )?;
        for (number, row) in findings.rows.iter().enumerate() {
            write_row(out, &anchor(index, number), findings, row)?;
        }
        writeln!(out, "</table>")?;
    }
    writeln!(out, "</section>")
}

/// Each channel's outline, with a link from each gap to its row.
fn write_overview(
    out: &mut impl Write,
    index: usize,
    findings: &Findings,
    overview: &Overview,
) -> io::Result<()> {
    let (rate, cuts) = (findings.spec.rate, &findings.cuts);
    let column = |position| overview.column(cuts.to_output(position));
    let (width, height) = (
        column(findings.frames),
        LANE_HEIGHT * findings.spec.channels,
    );
    writeln!(
        out,
        "<svg class='overview' viewBox='0 0 {width:.2} {height}' height='{height}' preserveAspectRatio='none'>"
    )?;
    let loudest = overview
        .peaks()
        .iter()
        .map(|peaks| peak(peaks))
        .fold(f32::MIN_POSITIVE, f32::max);
    for (channel, peaks) in overview.peaks().iter().enumerate() {
        let middle = (channel * LANE_HEIGHT + LANE_HEIGHT / 2) as i32;
        let reach = |level: &f32| (level / loudest * 0.46 * LANE_HEIGHT as f32).ceil() as i32;
        let upper = peaks
            .iter()
            .map(|level| format!("V{}h1", middle - reach(level)));
        let lower = peaks
            .iter()
            .rev()
            .map(|level| format!("V{}h-1", middle + reach(level)));
        writeln!(
            out,
            "<path d='M0 {middle}{}z'/>",
            upper.chain(lower).collect::<String>()
        )?;
    }
    for (number, row) in findings.rows.iter().enumerate() {
        let (left, top) = (
            column(row.record.gap.start.0),
            row.record.channel() * LANE_HEIGHT,
        );
        writeln!(
            out,
            "<a href='#{}' class='{}'><rect x='{left:.2}' y='{top}' width='{:.3}' height='{LANE_HEIGHT}'/><title>{} {}</title></a>",
            anchor(index, number),
            class(row),
            (column(row.record.gap.end.0) - left).max(0.001),
            clock(row.record.gap.start.0, rate, 3),
            row.outcome(),
        )?;
    }
    write!(out, "</svg><div class='axis'>")?;
    for step in 0..=AXIS_STEPS {
        let position = cuts.to_input(cuts.to_output(findings.frames) * step / AXIS_STEPS);
        write!(out, "<span>{}</span>", clock(position, rate, 1))?;
    }
    writeln!(out, "</div>")
}

fn write_row(out: &mut impl Write, anchor: &str, findings: &Findings, row: &Row) -> io::Result<()> {
    let (record, rate, span) = (row.record, findings.spec.rate, row.span());
    let samples = span.end - span.start;
    let confidence = match record.gap.origin {
        Origin::Marked => String::new(),
        _ => format!("{:.0}%&nbsp;sure", 100.0 * record.gap.origin.confidence()),
    };
    write!(
        out,
        "<tr id='{anchor}' class='{}'><td>{}",
        class(row),
        clock(span.start, rate, 3)
    )?;
    if !row.label.is_empty() {
        write!(out, "<q>{}</q>", escape(&row.label))?;
    }
    write!(
        out,
        "<td>{}<td>{}<small>{samples}&nbsp;samples</small><td>{}<small>{confidence}</small><td><b>{}</b><small>{}</small><small>{}</small>",
        record.channel() + 1,
        duration(samples as f64 / f64::from(rate.hz())),
        record.gap.origin.name(),
        row.outcome(),
        record.method.map_or("", |method| method.name()),
        findings.remark(row),
    )?;
    if let Some(picture) = &row.picture {
        let title = duration(picture.seconds);
        write!(
            out,
            "<td class='before' title='{title} shown'>{}<td class='after' title='{title} shown'>{}",
            picture.before, picture.after
        )?;
    }
    writeln!(out)
}

fn anchor(file: usize, row: usize) -> String {
    format!("f{file}g{row}")
}

fn class(row: &Row) -> &'static str {
    match row.fate() {
        Fate::Repaired => "repaired",
        Fate::Cut => "cut",
        Fate::Found | Fate::QuickFill => "open",
        Fate::Skipped => "skipped",
    }
}

/// Text as the content of an element.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
