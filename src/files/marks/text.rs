//! Reads the rows of a list in text.

use super::MarksError;
use super::columns::{Columns, Dialect, is_point, looks_like_time, recognise};
use super::entry::{Action, End, Entries, Entry, index};
use super::table::{Row, key, rows};
use super::time::{Time, Unit, quoted};
use super::write::tag_in_label;
use crate::stream::Channels;

/// Times are rounded when they are written, so a length may be this far from its end less its start.
const ROUNDING_SECONDS: f64 = 0.002;

/// Reads a list whose lines end in `\n`.
pub(super) fn parse(text: &str) -> Result<Entries, MarksError> {
    let mut list = Entries::new();
    // Audacity exports a track without labels as an empty file.
    if text.trim().is_empty() {
        return Ok(list);
    }
    let (delimiter, first, columns) = recognise(text).ok_or(MarksError::Unrecognised)?;
    if columns.dialect == Dialect::Native && columns.channel.is_none() && first.fields.len() > 2 {
        return Err(first.error("the header has no `channel` column"));
    }
    let unit = match columns.dialect {
        Dialect::Native | Dialect::ProTools => Unit::Samples(None),
        _ => Unit::Seconds,
    };
    let mut parser = Parser {
        columns,
        delimiter,
        first,
        unit,
        whole_times_only: true,
    };
    for row in rows(text, delimiter) {
        row.check_quotes(delimiter)?;
        if parser
            .holds_marker(&row)
            .map_err(|problem| row.error(problem))?
        {
            let file = columns.file.map_or("", |column| row.field(column));
            let entries = list.entry(file.to_owned()).or_default();
            entries.extend(parser.read(&row).transpose().map(|entry| (row.line, entry)));
        }
    }
    if columns.dialect == Dialect::Named
        && parser.whole_times_only
        && list.values().flatten().any(|(_, entry)| entry.is_ok())
    {
        return Err(parser.first.error(
            "the times are all whole numbers, which may be seconds or samples; \
             export in minutes:seconds, or name the columns start_sample,end_sample,channel",
        ));
    }
    Ok(list)
}

struct Parser {
    columns: Columns,
    delimiter: u8,
    /// The header, or Audacity's first label.
    first: Row,
    unit: Unit,
    whole_times_only: bool,
}

impl Parser {
    /// The row's mark. A report's row for a clean file has none.
    fn read(&mut self, row: &Row) -> Result<Option<Entry>, String> {
        let columns = self.columns;
        let field = |column: Option<usize>| column.map_or("", |column| row.field(column));
        let mut times = [
            row.field(columns.start),
            field(columns.end),
            field(columns.length),
        ];
        let (mut label, mut unit) = (field(columns.label), self.unit);
        match columns.dialect {
            Dialect::Native if times == [""; 3] && columns.file.is_some() => {
                return match key(field(columns.outcome)).as_str() {
                    "failed" => {
                        Err("the report has no gaps for this file, because it failed".into())
                    }
                    _ => Ok(None),
                };
            }
            Dialect::Native if columns.file.is_none() && times[0].starts_with('-') => {
                return Err(format!("{} is negative", quoted(times[0])));
            }
            Dialect::Named if row.fields.len() > self.first.fields.len() => {
                return Err("the row has more fields than the header; put quotes around any that hold a comma".into());
            }
            Dialect::Audacity if is_point(row, self.delimiter) => {
                (times[1], label) = (times[0], row.field(1))
            }
            Dialect::Audacity => check_label(row)?,
            Dialect::Audition => unit = Unit::named(field(columns.unit))?,
            // A marker that follows the tempo has only its location, which comes just before.
            Dialect::ProTools if key(field(columns.unit)) == "ticks" => {
                (times[0], unit) = (row.field(columns.start.saturating_sub(1)), Unit::Seconds);
                if !times[0].contains(['.', ',']) || times[0].split([':', ';']).count() != 2 {
                    return Err("the marker counts ticks; export with the time format Min:Secs and subframes".into());
                }
            }
            _ => {}
        }
        self.whole_times_only &= !times.iter().any(|time| time.contains(['.', ',', ':', ';']));
        let (start, end) = self.span(times, unit)?;
        let stated = |column, name| match field(column) {
            "" if columns.dialect != Dialect::Native => {
                tag_in_label(label, name).unwrap_or_default()
            }
            stated => stated,
        };
        let ordered = ["cut", "insert"]
            .into_iter()
            .find(|name| tag_in_label(label, name) == Some(""));
        Ok(Some(Entry {
            channels: index(stated(columns.channel, "channel"), "channel")?
                .map_or(Channels::All, Channels::One),
            track: index(stated(columns.track, "audio track"), "track")?,
            action: Action::named(ordered.unwrap_or(field(columns.action))),
            ..Entry::new(start, end, label.to_owned())
        }))
    }

    fn holds_marker(&mut self, row: &Row) -> Result<bool, String> {
        let (dialect, opening) = (self.columns.dialect, row.field(0));
        // A title or a comment has no time where a marker would, so a spoilt marker is neither.
        let has_time = (0..2).any(|next| looks_like_time(row.field(self.columns.start + next)));
        let is_comment = opening.starts_with('#') && !has_time;
        match dialect {
            Dialect::Audacity => {
                let is_title = row.line < self.first.line && !has_time;
                let holds_frequencies = opening == "\\";
                return Ok(!is_title && !holds_frequencies && !is_comment);
            }
            Dialect::Rx
                if let Some(format) = key(&row.fields.concat()).strip_prefix("timeformat") =>
            {
                self.unit = match format {
                    "time" => Unit::Seconds,
                    "samples" => Unit::Samples(None),
                    _ => {
                        return Err(format!(
                            "the time format is {}; export as Time or Samples",
                            quoted(format)
                        ));
                    }
                };
                return Ok(false);
            }
            Dialect::ProTools if key(opening).starts_with("samplerate") => {
                let text = row.fields.concat();
                let digits = text.split(|letter: char| !letter.is_ascii_digit());
                self.unit = Unit::Samples(
                    digits
                        .filter_map(|number| number.parse().ok())
                        .find(|&hz| hz >= 1000),
                );
            }
            // A comment may run over several lines.
            Dialect::ProTools if !has_time => return Ok(false),
            _ => {}
        }
        // Lists that were joined end to end repeat their header.
        Ok(row.line > self.first.line && !is_comment && row.fields != self.first.fields)
    }

    fn span(&self, [start, end, length]: [&str; 3], unit: Unit) -> Result<(Time, End), String> {
        let from = unit.parse(start)?;
        let to = match (end, length) {
            ("", _) if matches!(self.columns.dialect, Dialect::Native | Dialect::Audacity) => {
                return Err("the end is missing".into());
            }
            ("", "") => End::At(from),
            ("", length) => End::After(unit.parse(length)?),
            (end, _) => End::At(unit.parse(end)?),
        };
        Ok((from, to))
    }
}

/// Refuses a row that may be Sonic Visualiser's time, value and duration. Taken for a start and
/// an end, it would overwrite good audio.
fn check_label(row: &Row) -> Result<(), String> {
    let seconds = [0, 1, 2].map(|column| Unit::Seconds.parse(row.field(column)));
    let [
        Ok(Time::Seconds(start)),
        Ok(Time::Seconds(end)),
        Ok(Time::Seconds(third)),
    ] = seconds
    else {
        return Ok(());
    };
    // Labels are often numbered, but hardly with fractions.
    let is_name = row.fields.len() == 3
        && (third >= 1.0 || !row.field(2).contains(['.', ',']))
        && row.field(2).len() < 6;
    if is_name || (end - start - third).abs() <= ROUNDING_SECONDS {
        return Ok(());
    }
    Err("the row is ambiguous: its numbers may be a start and an end, or a time, a value and a duration; \
         name the columns in a first line, such as start, value, duration, label".into())
}
