//! Recognises the layout of a list in text.

use super::table::{DELIMITERS, Row, key, rows};
use super::time::Unit;

/// The header, or the first label, is looked for in this many rows. Those before it are titles.
const MAX_TITLE_ROWS: usize = 30;
/// The columns that may go with a start alone. Any other could be an end by a name unknown here.
const POINT_COLUMNS: [&str; 12] = [
    "#",
    "name",
    "label",
    "markername",
    "description",
    "comment",
    "color",
    "type",
    "markertype",
    "value",
    "channel",
    "channels",
];

/// The way of the program that wrote a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    Native,
    Audacity,
    /// REAPER, Premiere, Sonic Visualiser and others that name their columns.
    Named,
    Audition,
    ProTools,
    Rx,
}

/// Where a layout keeps each value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Columns {
    pub dialect: Dialect,
    pub start: usize,
    pub end: Option<usize>,
    pub length: Option<usize>,
    pub channel: Option<usize>,
    pub label: Option<usize>,
    /// What the times of a row count.
    pub unit: Option<usize>,
    /// These four are Lacuna's own. A report has all but the first.
    pub action: Option<usize>,
    pub file: Option<usize>,
    pub track: Option<usize>,
    pub outcome: Option<usize>,
}

impl Columns {
    fn fixed(dialect: Dialect, start: usize, label: usize) -> Self {
        Self {
            dialect,
            start,
            end: Some(start + 1),
            label: Some(label),
            length: None,
            channel: None,
            unit: None,
            action: None,
            file: None,
            track: None,
            outcome: None,
        }
    }

    /// The columns that a header announces, if `row` is one.
    fn from_header(row: &Row) -> Option<Self> {
        // A label may hold any words, but its row opens with a time.
        let opening = row
            .field(0)
            .split(|letter: char| letter.is_whitespace() || ";|".contains(letter))
            .next()?;
        if looks_like_time(opening) {
            return None;
        }
        if key(row.field(0)).starts_with("markerfileversion") {
            return Some(Self::fixed(Dialect::Rx, 1, 0));
        }
        let unit = row.column(&["timeformat"]);
        let (dialect, start, end) = if let Some(start) = row.column(&["startsample"]) {
            (Dialect::Native, start, Some(row.column(&["endsample"])?))
        } else if let Some(start) = row.column(&["timereference"]) {
            (Dialect::ProTools, start, None)
        } else if unit.is_some() {
            (Dialect::Audition, row.column(&["start"])?, None)
        } else {
            let start = row.column(&["start", "in"]).or(row.column(&["time"]))?;
            (Dialect::Named, start, row.column(&["end", "out"]))
        };
        let own = |name| row.column(&[name]).filter(|_| dialect == Dialect::Native);
        let length = row
            .column(&["length", "duration"])
            .filter(|_| dialect != Dialect::Native);
        let known = row
            .fields
            .iter()
            .filter(|name| POINT_COLUMNS.contains(&key(name).as_str()));
        let all_known = row.fields.len() > 1 && known.count() + 1 == row.fields.len();
        let points = all_known || dialect == Dialect::ProTools || row.field(0) == "#";
        (end.or(length).is_some() || points).then(|| Self {
            dialect,
            start,
            end,
            length,
            channel: row.column(&["channel", "channels"]),
            label: row.column(&["name", "label", "markername"]),
            unit: unit.or(row.column(&["units"])),
            action: own("action"),
            file: own("file"),
            track: own("audiotrack"),
            outcome: own("outcome"),
        })
    }

    /// Audacity's columns, if `row` is a label. Without tabs it takes decimals to tell one from
    /// a row of sample counts that has lost its header.
    fn from_label(row: &Row, delimiter: u8) -> Option<Self> {
        let times = [row.field(0), row.field(1)];
        let decimal = times.iter().any(|time| time.contains(['.', ',']));
        let range = times.into_iter().all(looks_like_time) && (delimiter == b'\t' || decimal);
        (range || is_point(row, delimiter)).then(|| Self::fixed(Dialect::Audacity, 0, 2))
    }
}

pub(super) fn looks_like_time(field: &str) -> bool {
    let in_number = |letter: char| letter.is_ascii_digit() || ".,:;-+eE\u{2212}".contains(letter);
    field.contains(|letter: char| letter.is_ascii_digit()) && field.chars().all(in_number)
}

/// Whether a row is a time and at most a label, which Audacity reads as a point.
pub(super) fn is_point(row: &Row, delimiter: u8) -> bool {
    let (time, label) = (row.field(0), row.field(1));
    let separated = !label.is_empty() && (delimiter == b'\t' || time.contains(','));
    row.fields.len() <= 2
        && (separated || time.contains(['.', ':']))
        && looks_like_time(time)
        && !looks_like_time(label)
        && Unit::Seconds.parse(time).is_ok()
}

/// The delimiter, the row that shows the layout, and the layout.
pub(super) fn recognise(text: &str) -> Option<(u8, Row, Columns)> {
    // Pro Tools lists the session's files, clips and tracks before its markers.
    let session = rows(text, b'\t')
        .take(MAX_TITLE_ROWS)
        .any(|row| key(row.field(0)).starts_with("sessionname"));
    let title_rows = if session { usize::MAX } else { MAX_TITLE_ROWS };
    let find = |columns_of: &dyn Fn(&Row, u8) -> Option<Columns>| {
        // RX's first line fits any delimiter, so the one that splits the most rows wins.
        let fits = DELIMITERS.into_iter().filter_map(|delimiter| {
            let split_rows = rows(text, delimiter)
                .take(MAX_TITLE_ROWS)
                .filter(|row| row.fields.len() > 1)
                .count();
            let fit = rows(text, delimiter)
                .take(title_rows)
                .find_map(|row| Some((columns_of(&row, delimiter)?, row)));
            fit.map(|(columns, row)| (split_rows, (delimiter, row, columns)))
        });
        fits.rev()
            .max_by_key(|(split_rows, _)| *split_rows)
            .map(|(_, fit)| fit)
    };
    find(&|row, _| Columns::from_header(row))
        .or_else(|| find(&Columns::from_label).filter(|_| !session))
}
