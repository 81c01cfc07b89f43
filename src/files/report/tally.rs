//! Counts of gaps, for summaries.

use std::fmt;
use std::iter::Sum;

use super::row::{Fate, Row};
use crate::dsp::{SampleRate, spans};
use crate::stream::Outcome;

/// Each class with what a summary calls one and several of it.
const FATES: [(Fate, &str, &str); 8] = [
    (Fate::Found, "dropout found", "dropouts found"),
    (Fate::Repaired, "gap repaired", "gaps repaired"),
    (Fate::Faded, "gap faded only", "gaps faded only"),
    (
        Fate::QuickFill,
        "gap with a quick fill only",
        "gaps with a quick fill only",
    ),
    (Fate::Cut, "stretch cut out", "stretches cut out"),
    (
        Fate::Restored,
        "lost stretch restored",
        "lost stretches restored",
    ),
    (Fate::Left, "gap left as it was", "gaps left as they were"),
    (Fate::Skipped, "mark skipped", "marks skipped"),
];

/// How many gaps came to which end. Gaps that overlap in time count once, whatever their channels.
/// It displays as a phrase, such as `3 gaps repaired (61.5 ms), 1 mark skipped`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// For each class, the gaps and their seconds.
    counts: [(usize, f64); FATES.len()],
    /// Whether only marked places were looked at, so that there may be other gaps.
    marks_only: bool,
}

impl Tally {
    pub(super) fn new(rows: &[Row], rate: SampleRate, marks_only: bool) -> Self {
        // A mark over all channels finds nothing to do in a silent one, which leaves no gap.
        let repaired = rows.iter().filter(|row| row.fate() == Fate::Repaired);
        let repaired = spans::union(repaired.map(Row::span));
        let counts_by_itself = |row: &&Row| {
            row.repair.outcome != Outcome::Unchanged
                || spans::within(&repaired, row.span()).next().is_none()
        };
        let counts = FATES.map(|(fate, ..)| {
            // A skipped point marker is empty, and counts all the same.
            let rows = rows.iter().filter(|row| row.fate() == fate);
            let gaps = spans::union(rows.filter(counts_by_itself).map(|row| {
                let span = row.span();
                match fate {
                    Fate::Restored => span.start..span.start + row.restored,
                    _ => span.start..span.end.max(span.start + 1),
                }
            }));
            let samples: i64 = gaps.iter().map(|gap| gap.end - gap.start).sum();
            (gaps.len(), samples as f64 / f64::from(rate.hz()))
        });
        Self { counts, marks_only }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |mut sum, tally| {
            for (total, (gaps, seconds)) in sum.counts.iter_mut().zip(tally.counts) {
                *total = (total.0 + gaps, total.1 + seconds);
            }
            Self {
                marks_only: sum.marks_only || tally.marks_only,
                ..sum
            }
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrase = |(&(count, seconds), (fate, one, several)): (&(usize, f64), _)| {
            let name = if count == 1 { one } else { several };
            match fate {
                Fate::Skipped => format!("{count} {name}"),
                _ => format!("{count} {name} ({})", duration(seconds)),
            }
        };
        let phrases: Vec<_> = self
            .counts
            .iter()
            .zip(FATES)
            .filter(|((count, _), _)| *count > 0)
            .map(phrase)
            .collect();
        if phrases.is_empty() {
            formatter.write_str(if self.marks_only {
                "no gaps marked"
            } else {
                "no gaps"
            })
        } else {
            formatter.write_str(&phrases.join(", "))
        }
    }
}

/// A length in the unit that suits it.
pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        ..0.001 => format!("{:.2} ms", 1000.0 * seconds),
        ..1.0 => format!("{:.1} ms", 1000.0 * seconds),
        _ => format!("{seconds:.2} s"),
    }
}
