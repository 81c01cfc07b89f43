//! Splits text into rows of fields that know their line.

use super::MarksError;

/// What separates fields, in the order to try. A comma comes last, since it may be a decimal comma.
pub(super) const DELIMITERS: [u8; 4] = *b"\t;|,";

/// A row that is not empty.
#[derive(Clone, Debug)]
pub(super) struct Row {
    /// Counted from 1.
    pub line: usize,
    /// Trimmed, and without empty ones at the end.
    pub fields: Vec<String>,
}

impl Row {
    /// One field, which is empty if the row is shorter.
    pub(super) fn field(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", String::as_str)
    }

    /// The column of a header that has one of these names, whatever its case and punctuation.
    pub(super) fn column(&self, names: &[&str]) -> Option<usize> {
        self.fields
            .iter()
            .position(|field| names.contains(&key(field).as_str()))
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> MarksError {
        MarksError::Line {
            line: self.line,
            problem: problem.into(),
        }
    }

    /// Refuses a row that a stray quote has joined with the rows after it, which would be lost.
    pub(super) fn check_quotes(&self, delimiter: u8) -> Result<(), MarksError> {
        let mut joined = self.fields.iter().flat_map(|field| field.lines().skip(1));
        let is_row = |line: &str| {
            line.contains(char::from(delimiter))
                && line.chars().filter(char::is_ascii_digit).count() > 1
        };
        if joined.any(is_row) {
            return Err(self.error("a quote is opened but not closed on this line"));
        }
        Ok(())
    }
}

/// A name without case, spaces and punctuation: `Start Sample` and `start_sample` are the same.
pub(super) fn key(name: &str) -> String {
    let kept = name
        .chars()
        .filter(|&letter| letter.is_alphanumeric() || letter == '#');
    kept.flat_map(char::to_lowercase).collect()
}

/// The rows of `text`, whose lines end in `\n`.
pub(super) fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        // Editors that separate by tabs write labels as they are, quotes and all.
        .quoting(delimiter != b'\t')
        .from_reader(text.as_bytes());
    // Reading valid text from memory cannot fail.
    reader.into_records().flatten().filter_map(|record| {
        // A record's position lies before the empty lines that precede it.
        let position = record.position()?;
        let rest = text.as_bytes().get(position.byte() as usize..)?;
        let line =
            position.line() as usize + rest.iter().take_while(|&&byte| byte == b'\n').count();
        let mut fields: Vec<_> = record
            .iter()
            .map(|field| unquoted(field.trim()).to_owned())
            .collect();
        fields.truncate(fields.iter().rposition(|field| !field.is_empty())? + 1);
        Some(Row { line, fields })
    })
}

fn unquoted(field: &str) -> &str {
    let inner = field
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner
        .filter(|inner| !inner.contains('"'))
        .map_or(field, str::trim)
}
