//! The report as one page that needs no other file, no network and no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::collector::MAX_PICTURES;
use super::overview::peak;
use super::row::{Fate, Row};
use super::sound::MAX_SOUND_BYTES;
use super::tally::duration;
use super::{Audit, FileResult, Findings, Overview};
use crate::files::marks::clock;
use crate::files::name_of;
use crate::stream::{Origin, Position};

const STYLE: &str = include_str!("style.css");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:";
/// The height of one channel in the overview, in the units of the drawing.
const LANE_HEIGHT: usize = 60;
/// The overview's time axis is labelled at this many even steps.
const AXIS_STEPS: i64 = 4;
/// The most gaps that a page lists. With many more, a browser would hardly open it.
const MAX_ROWS: usize = 20_000;

pub(super) fn page(audit: &Audit) -> Markup {
    let mut room = MAX_ROWS;
    html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width,initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            title { "Lacuna report" }
            style { (PreEscaped(STYLE)) }
            header {
                h1 { "Lacuna report" }
                p { (audit.tally()) }
                dl.settings {
                    @for (name, value) in &audit.settings { div { dt { (name) } dd { (value) } } }
                }
            }
            @if audit.entries().len() > 1 { (contents(audit)) }
            @for (index, entry) in audit.entries().enumerate() { (file(index, entry, &mut room)) }
            footer {
                "Times refer to the input. A picture shows the waveform above the spectrogram, with the gap shaded. "
                "The first " (MAX_PICTURES) " repairs are drawn, and as many can be played as fit in "
                (MAX_SOUND_BYTES >> 20) " MB. Lacuna " (env!("CARGO_PKG_VERSION")) "."
            }
        }
    }
}

fn contents(audit: &Audit) -> Markup {
    html! {
        nav { table {
            tr { th { "File" } th { "Result" } }
            @for (index, entry) in audit.entries().enumerate() {
                tr {
                    td { a href={ "#f" (index) } { (name_of(&entry.input)) } }
                    @match &entry.result {
                        Ok(_) => td { (entry.tally()) },
                        Err(cause) => td.failed { "failed: " (cause) },
                    }
                }
            }
        } }
    }
}

/// `room` is how many more gaps the page can list.
fn file(index: usize, entry: &FileResult, room: &mut usize) -> Markup {
    html! {
        section id={ "f" (index) } {
            h2 { (name_of(&entry.input)) }
            dl.proof {
                @if let Some(sum) = &entry.input_sha256 { dt { "SHA-256" } dd { code { (sum) } } }
                @if let Some(output) = &entry.output { dt { "Written to" } dd { (name_of(output)) } }
                @if let Some(sum) = &entry.output_sha256 { dt { "SHA-256" } dd { code { (sum) } } }
            }
            @if let Err(cause) = &entry.result { p.failed { "Failed: " (cause) } }
            @for notice in entry.notices() { p.notice { "Note: " (notice) } }
            @for (number, findings) in entry.tracks().iter().enumerate() {
                (track(&format!("f{index}t{number}g"), findings, room))
            }
        }
    }
}

/// A gap's `id` is `anchor` and its number.
fn track(anchor: &str, findings: &Findings, room: &mut usize) -> Markup {
    let (spec, (rows, unlisted)) = (
        findings.spec,
        findings.rows.split_at(findings.rows.len().min(*room)),
    );
    *room -= rows.len();
    html! {
        @if let Some(track) = findings.track { h3 { "Track " (track + 1) } }
        p.facts {
            (clock(findings.end, spec.rate, 3)) " · "
            @if spec.channels == 1 { "mono" } @else { (spec.channels) " channels" }
            " · " (f64::from(spec.rate.hz()) / 1000.0) " kHz · " (spec.encoding) " · " (findings.tally())
        }
        @if let Some(outline) = findings.overview.as_ref().filter(|_| findings.end > Position(0)) {
            (overview(anchor, findings, rows, outline))
        }
        @if !rows.is_empty() {
            table {
                tr {
                    th { "Time" } th { "Channel" } th { "Length" } th { "Kind" } th { "Outcome" }
                    @if rows.iter().any(is_shown) { th { "Before" } th { "After" } }
                }
                @for (number, row) in rows.iter().enumerate() {
                    tr id={ (anchor) (number) } class=(class(row)) { (cells(findings, row)) }
                }
            }
        }
        @if !unlisted.is_empty() {
            p.notice { "The page has no room for " (unlisted.len()) " more rows. A CSV or JSON report lists all." }
        }
    }
}

/// Each channel's outline, with a link from each gap to its row.
fn overview(anchor: &str, findings: &Findings, rows: &[Row], outline: &Overview) -> Markup {
    let (rate, cuts) = (findings.spec.rate, &findings.cuts);
    let column = |position| outline.column(cuts.to_output(position));
    let height = LANE_HEIGHT * findings.spec.channels;
    let loudest = outline
        .peaks()
        .iter()
        .map(|peaks| peak(peaks))
        .fold(f32::MIN_POSITIVE, f32::max);
    html! {
        svg.overview viewBox=(format!("0 0 {:.2} {height}", column(findings.end))) height=(height) preserveAspectRatio="none" {
            @for (channel, peaks) in outline.peaks().iter().enumerate() { path d=(lane(channel, peaks, loudest)) {} }
            @for (number, row) in rows.iter().enumerate() {
                @let left = column(row.span().start);
                @let width = (column(row.span().end) - left).max(0.001);
                a href={ "#" (anchor) (number) } class=(class(row)) {
                    rect x=(format!("{left:.2}")) y=(row.repair.channel() * LANE_HEIGHT) width=(format!("{width:.3}")) height=(LANE_HEIGHT) {}
                    title { (clock(row.span().start, rate, 3)) " " (row.outcome()) }
                }
            }
        }
        div.axis {
            @for step in 0..=AXIS_STEPS {
                span { (clock(cuts.to_input(Position(cuts.to_output(findings.end).0 * step / AXIS_STEPS)), rate, 1)) }
            }
        }
    }
}

fn lane(channel: usize, peaks: &[f32], loudest: f32) -> String {
    let middle = (channel * LANE_HEIGHT + LANE_HEIGHT / 2) as i32;
    let reach = |level: &f32| (level / loudest * 0.46 * LANE_HEIGHT as f32).ceil() as i32;
    let upper = peaks
        .iter()
        .map(|level| format!("V{}h1", middle - reach(level)));
    let lower = peaks
        .iter()
        .rev()
        .map(|level| format!("V{}h-1", middle + reach(level)));
    format!("M0 {middle}{}z", upper.chain(lower).collect::<String>())
}

fn cells(findings: &Findings, row: &Row) -> Markup {
    let (repair, rate) = (row.repair, findings.spec.rate);
    let (picture, sound, samples) = (
        row.picture.as_ref(),
        row.sound.as_ref(),
        repair.gap.samples(),
    );
    let title = picture.map(|picture| format!("{} shown", duration(picture.seconds)));
    let versions = [
        (
            "before",
            picture.map(|picture| &picture.before),
            sound.map(|sound| &sound.before),
        ),
        (
            "after",
            picture.map(|picture| &picture.after),
            sound.map(|sound| &sound.after),
        ),
    ];
    html! {
        td { (clock(row.span().start, rate, 3)) @if !row.label.is_empty() { q { (row.label) } } }
        td { (repair.channel() + 1) }
        td { (duration(samples as f64 / f64::from(rate.hz()))) small { (samples) "\u{a0}samples" } }
        td {
            (repair.gap.origin.name())
            @if repair.gap.origin != Origin::Marked {
                small { ((100.0 * repair.gap.origin.confidence()).round()) "%\u{a0}sure" }
            }
        }
        td {
            b { (row.outcome()) }
            @if let Some(method) = repair.method { small { (method.name()) } }
            @let source = findings.source(row);
            @if !source.is_empty() { small { "from " (source) } }
            small { (findings.remark(row)) }
        }
        @if is_shown(row) {
            @for (name, drawing, address) in versions {
                td class=(name) title=[title.as_ref()] {
                    @if let Some(drawing) = drawing { (PreEscaped(drawing)) }
                    @if let Some(address) = address { audio controls preload="none" aria-label=(name) src=(address) {} }
                }
            }
        }
    }
}

fn is_shown(row: &Row) -> bool {
    row.picture.is_some() || row.sound.is_some()
}

fn class(row: &Row) -> &'static str {
    match row.fate() {
        Fate::Repaired => "repaired",
        Fate::Cut | Fate::Restored => "cut",
        Fate::Found | Fate::Faded | Fate::QuickFill | Fate::Left => "open",
        Fate::Skipped => "skipped",
    }
}
