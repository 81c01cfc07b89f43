//! Recognises the layout of a list in text, and reads its rows.

use super::table::{DELIMITERS, Row, key, rows};
use super::time::{Time, Unit, quoted, whole_number};
use super::write::channel_in_label;
use super::{Marker, MarksError, mark};
use crate::dsp::SampleRate;
use crate::stream::Channels;

/// The header, or the first label, is looked for in this many rows. Those before it are titles.
const MAX_TITLE_ROWS: usize = 30;

/// The program that wrote a list.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Native,
    Audacity,
    Reaper,
    Audition,
    Rx,
}

/// Where a layout keeps each value.
#[derive(Clone, Copy, Debug)]
struct Columns {
    origin: Origin,
    start: usize,
    end: Option<usize>,
    length: Option<usize>,
    channel: Option<usize>,
    label: Option<usize>,
    time_format: Option<usize>,
    /// The audio file that a row belongs to, as in a report.
    file: Option<usize>,
}

impl Columns {
    fn fixed(origin: Origin, start: usize, label: usize) -> Self {
        let (end, label) = (Some(start + 1), Some(label));
        Self {
            origin,
            start,
            end,
            label,
            length: None,
            channel: None,
            time_format: None,
            file: None,
        }
    }

    /// The columns that a header announces, if `row` is one.
    fn from_header(row: &Row) -> Option<Self> {
        if key(row.field(0)).starts_with("markerfileversion") {
            return Some(Self::fixed(Origin::Rx, 1, 0));
        }
        let time_format = row.column(&["timeformat"]);
        let (origin, start, end) = match row.column(&["startsample"]) {
            Some(start) => (Origin::Native, start, Some(row.column(&["endsample"])?)),
            None if time_format.is_some() => (Origin::Audition, row.column(&["start"])?, None),
            None => (
                Origin::Reaper,
                row.column(&["start"])?,
                row.column(&["end"]),
            ),
        };
        Some(Self {
            origin,
            start,
            end,
            length: row
                .column(&["length", "duration"])
                .filter(|_| origin != Origin::Native),
            channel: row.column(&["channel", "channels"]),
            label: row.column(&["name", "label"]),
            time_format,
            file: row.column(&["file"]).filter(|_| origin == Origin::Native),
        })
        .filter(|columns| columns.end.or(columns.length).is_some())
    }

    /// Audacity's columns, if `row` is a label. Without tabs it takes decimals to tell one from
    /// a row of sample counts that has lost its header.
    fn from_label(row: &Row, delimiter: u8) -> Option<Self> {
        let times = [row.field(0), row.field(1)];
        let decimal = times.iter().any(|time| time.contains(['.', ',']));
        (times.into_iter().all(looks_like_time) && (delimiter == b'\t' || decimal))
            .then(|| Self::fixed(Origin::Audacity, 0, 2))
    }
}

fn looks_like_time(field: &str) -> bool {
    let in_number = |letter: char| letter.is_ascii_digit() || ".,:-+eE".contains(letter);
    field.contains(|letter: char| letter.is_ascii_digit()) && field.chars().all(in_number)
}

/// Reads a list whose lines end in `\n`, without the rows of files that are not `wanted`.
pub(super) fn parse(
    text: &str,
    rate: SampleRate,
    channels: usize,
    mut wanted: impl FnMut(&str) -> bool,
) -> Result<Vec<Marker>, MarksError> {
    // Audacity exports a track without labels as an empty file.
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let (delimiter, first, columns) = recognise(text).ok_or(MarksError::Unrecognised)?;
    if columns.origin == Origin::Native && columns.channel.is_none() && first.fields.len() > 2 {
        return Err(first.error("the header has no `channel` column"));
    }
    let unit = if columns.origin == Origin::Native {
        Unit::Samples
    } else {
        Unit::Seconds
    };
    let mut list = List {
        columns,
        first,
        unit,
        rate,
        channels,
        whole_times_only: true,
    };
    let mut markers = Vec::new();
    for row in rows(text, delimiter) {
        row.check_quotes(delimiter)?;
        let file = columns.file.map_or("", |column| row.field(column));
        let in_row = |problem| row.error(problem);
        if list.holds_marker(&row).map_err(in_row)? && (file.is_empty() || wanted(file)) {
            markers.push(list.read(&row).map_err(in_row)?);
        }
    }
    if columns.origin == Origin::Reaper && list.whole_times_only && !markers.is_empty() {
        return Err(list.first.error(
            "the times are all whole numbers, which may be seconds or samples; \
             export in minutes:seconds, or name the columns start_sample,end_sample,channel",
        ));
    }
    Ok(markers)
}

/// The delimiter, the row that shows the layout, and the layout.
fn recognise(text: &str) -> Option<(u8, Row, Columns)> {
    let find = |columns_of: &dyn Fn(&Row, u8) -> Option<Columns>| {
        // RX's first line fits any delimiter, so the one that splits the most rows wins.
        let fits = DELIMITERS.into_iter().filter_map(|delimiter| {
            let top: Vec<_> = rows(text, delimiter).take(MAX_TITLE_ROWS).collect();
            let split_rows = top.iter().filter(|row| row.fields.len() > 1).count();
            let fit = top
                .into_iter()
                .find_map(|row| Some((columns_of(&row, delimiter)?, row)));
            fit.map(|(columns, row)| (split_rows, (delimiter, row, columns)))
        });
        fits.rev()
            .max_by_key(|(split_rows, _)| *split_rows)
            .map(|(_, fit)| fit)
    };
    find(&|row, _| Columns::from_header(row)).or_else(|| find(&Columns::from_label))
}

/// A list that is being read.
struct List {
    columns: Columns,
    /// The header, or Audacity's first label.
    first: Row,
    unit: Unit,
    rate: SampleRate,
    channels: usize,
    whole_times_only: bool,
}

impl List {
    fn read(&mut self, row: &Row) -> Result<Marker, String> {
        let columns = self.columns;
        let field = |column: Option<usize>| column.map_or("", |column| row.field(column));
        if columns.origin == Origin::Reaper && row.fields.len() > self.first.fields.len() {
            return Err(
                "the row has more fields than the header; put quotes around any that hold a comma"
                    .into(),
            );
        }
        if columns.origin == Origin::Audition {
            let hz = key(field(columns.time_format))
                .strip_suffix("hz")
                .and_then(|hz| hz.parse().ok());
            self.unit = hz.map_or(Unit::Seconds, |hz| Unit::samples_at(hz, self.rate));
        }
        let times = [
            row.field(columns.start),
            field(columns.end),
            field(columns.length),
        ];
        self.whole_times_only &= !times.iter().any(|time| time.contains(['.', ',', ':']));
        let (start, end) = self.span(times)?;
        let label = field(columns.label);
        let channel = match field(columns.channel) {
            "" if columns.origin != Origin::Native => channel_in_label(label),
            stated => stated,
        };
        let mark = mark(self.channel(channel)?, start, end, self.rate);
        Ok(Marker {
            mark,
            label: label.to_owned(),
        })
    }

    fn holds_marker(&mut self, row: &Row) -> Result<bool, String> {
        let (origin, opening) = (self.columns.origin, row.field(0));
        // A title or a comment has no time where a marker would, so a spoilt marker is neither.
        let has_time = (0..2).any(|next| looks_like_time(row.field(self.columns.start + next)));
        let is_comment = opening.starts_with('#') && !has_time;
        if origin == Origin::Audacity {
            let is_title = row.line < self.first.line && !has_time;
            let holds_frequencies = opening == "\\";
            return Ok(!is_title && !holds_frequencies && !is_comment);
        }
        if origin == Origin::Rx
            && let Some(format) = key(&row.fields.concat()).strip_prefix("timeformat")
        {
            self.unit = match format {
                "time" => Unit::Seconds,
                "samples" => Unit::Samples,
                _ => {
                    return Err(format!(
                        "the time format is {}; export as Time or Samples",
                        quoted(format)
                    ));
                }
            };
            return Ok(false);
        }
        // Lists that were joined end to end repeat their header.
        Ok(row.line > self.first.line && !is_comment && row.fields != self.first.fields)
    }

    fn span(&self, [start, end, length]: [&str; 3]) -> Result<(Time, Time), String> {
        let from = self.unit.parse(start)?;
        let to = match (end, length) {
            ("", _) if matches!(self.columns.origin, Origin::Native | Origin::Audacity) => {
                return Err("the end is missing".into());
            }
            ("", "") => from,
            ("", length) => from.after(self.unit.parse(length)?, self.rate),
            (end, _) => self.unit.parse(end)?,
        };
        if to < from {
            return Err(format!(
                "the range runs backwards, from {} to {}",
                quoted(start),
                quoted(end)
            ));
        }
        Ok((from, to))
    }

    fn channel(&self, text: &str) -> Result<Channels, String> {
        if text.is_empty() || text.eq_ignore_ascii_case("all") {
            return Ok(Channels::All);
        }
        match whole_number(text).and_then(|number| usize::try_from(number).ok()) {
            Some(number) if (1..=self.channels).contains(&number) => Ok(Channels::One(number - 1)),
            Some(0) => Err("there is no channel 0; channels count from 1".into()),
            Some(number) => Err(format!(
                "there is no channel {number}; the audio has {}",
                self.channels
            )),
            None => Err(format!(
                "{} is no channel; write its number, or nothing for all",
                quoted(text)
            )),
        }
    }
}
