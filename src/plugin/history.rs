//! What became of each gap the last time that it was played.
//!
//! Playing a stretch again replaces its gaps: a report replaces those that it overlaps, and a gap
//! that is not reported again is dropped. Times here are on the stream's clock, which counts every
//! sample processed and never jumps.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::saved;
use crate::dsp::SampleRate;
use crate::stream::{Closeup, Position, Repair};

/// The most gaps held, about 5 MB. Beyond it the oldest are dropped.
const MAX_RECORDS: usize = 50_000;
/// The memory for close-ups, beyond which the oldest are dropped.
const MAX_CLOSEUP_BYTES: usize = 4 << 20;

/// A stretch of the timeline that was played without a jump.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub span: Range<Position>,
    /// When its first sample came in.
    pub began: i64,
}

/// A gap's channel and start.
type Key = (usize, Position);

struct Entry {
    record: Repair,
    reported: i64,
    closeup: Option<Arc<Closeup>>,
}

#[derive(Default)]
pub(super) struct History {
    /// What the positions count at, once that is known.
    rate: Option<SampleRate>,
    entries: BTreeMap<Key, Entry>,
    /// The entries that have a close-up, oldest first.
    pictured: VecDeque<Key>,
    closeup_bytes: usize,
    /// The parts of passes that have not yet been compared with the entries.
    passes: VecDeque<Pass>,
    revision: u64,
}

impl History {
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn records(&self) -> impl Iterator<Item = Repair> {
        self.entries.values().map(|entry| entry.record)
    }

    /// The records at any rate.
    pub fn records_at(&self, rate: SampleRate) -> impl Iterator<Item = Repair> {
        let own = self.rate.unwrap_or(rate);
        self.records()
            .map(move |record| saved::rescaled_repair(record, own, rate))
    }

    pub fn rate(&self) -> Option<SampleRate> {
        self.rate
    }

    /// Starts again from these records.
    pub fn replace(&mut self, records: Vec<Repair>, rate: SampleRate, now: i64) {
        self.clear();
        self.rate = Some(rate);
        records
            .into_iter()
            .for_each(|record| self.insert(record, None, now));
    }

    pub fn closeup(&self, record: &Repair) -> Option<Arc<Closeup>> {
        let entry = self.entries.get(&(record.channel(), record.gap.start))?;
        entry.closeup.clone()
    }

    pub fn clear(&mut self) {
        *self = Self {
            revision: self.revision + 1,
            rate: self.rate,
            ..Self::default()
        };
    }

    pub fn insert(&mut self, record: Repair, closeup: Option<Closeup>, now: i64) {
        let key = (record.channel(), record.gap.start);
        let last = (record.channel(), record.gap.start.max(record.gap.end - 1));
        let replaced = self
            .entries
            .range((record.channel(), Position(i64::MIN))..=last)
            .rev();
        let replaced = replaced.take_while(|(at, old)| **at >= key || old.record.gap.end > key.1);
        for key in replaced.map(|(key, _)| *key).collect::<Vec<_>>() {
            self.remove(key);
        }

        if let Some(closeup) = &closeup {
            self.closeup_bytes += bytes(closeup);
            self.pictured.push_back(key);
        }
        let entry = Entry {
            record,
            reported: now,
            closeup: closeup.map(Arc::new),
        };
        self.entries.insert(key, entry);
        self.revision += 1;
        self.trim();
    }

    pub fn played(&mut self, pass: Pass) {
        self.passes.push_back(pass);
    }

    /// Drops the gaps that came in again before the time `settled` and were not reported again.
    pub fn drop_stale(&mut self, settled: i64, channels: usize) {
        while let Some(Pass { span, began }) = self.passes.pop_front() {
            let end = (span.start + (settled - began)).clamp(span.start, span.end);
            let came_in = |position: Position| began + (position - span.start);
            let stale: Vec<_> = (0..channels)
                .flat_map(|channel| self.entries.range((channel, span.start)..(channel, end)))
                .filter(|(_, entry)| entry.reported < came_in(entry.record.gap.start))
                .map(|(key, _)| *key)
                .collect();
            stale.into_iter().for_each(|key| self.remove(key));
            if end < span.end {
                let (began, span) = (came_in(end), end..span.end);
                return self.passes.push_front(Pass { span, began });
            }
        }
    }

    fn remove(&mut self, key: Key) {
        self.drop_closeup(key);
        self.entries.remove(&key);
        self.revision += 1;
    }

    fn drop_closeup(&mut self, key: Key) {
        let entry = self.entries.get_mut(&key);
        if let Some(closeup) = entry.and_then(|entry| entry.closeup.take()) {
            self.closeup_bytes -= bytes(&closeup);
            self.pictured.retain(|other| *other != key);
        }
    }

    fn trim(&mut self) {
        while self.closeup_bytes > MAX_CLOSEUP_BYTES && self.pictured.len() > 1 {
            self.drop_closeup(self.pictured[0]);
        }
        if self.entries.len() > MAX_RECORDS {
            // A tenth at a time, so that the cost per gap stays constant.
            let ages = self
                .entries
                .iter()
                .map(|(key, entry)| (entry.reported, *key));
            let mut ages: Vec<_> = ages.collect();
            for (_, key) in ages.select_nth_unstable(MAX_RECORDS / 10).0 {
                self.remove(*key);
            }
        }
    }
}

fn bytes(closeup: &Closeup) -> usize {
    size_of::<f32>() * (closeup.before.capacity() + closeup.after.capacity())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Kind;
    use crate::stream::{Channels, Gap, Origin, Outcome};

    fn record(channel: usize, span: Range<i64>, outcome: Outcome) -> Repair {
        Repair::new(
            Gap {
                origin: Origin::Detected {
                    kind: Kind::Zeros,
                    confidence: 1.0,
                },
                ..Gap::marked(Channels::One(channel), span)
            },
            outcome,
        )
    }

    fn starts(history: &History) -> Vec<i64> {
        history.records().map(|record| record.gap.start.0).collect()
    }

    #[test]
    fn a_report_replaces_those_it_overlaps_in_its_channel() {
        let mut history = History::default();
        for span in [0..10, 10..20, 22..22, 25..40, 40..50] {
            history.insert(record(0, span, Outcome::Late), None, 0);
        }
        history.insert(record(1, 16..30, Outcome::Late), None, 0);
        history.insert(record(0, 15..40, Outcome::Repaired), None, 0);
        assert_eq!(starts(&history), [0, 15, 40, 16]);
        assert_eq!(history.records().nth(1).unwrap().outcome, Outcome::Repaired);
    }

    #[test]
    fn a_second_pass_drops_only_what_it_played_and_did_not_find() {
        let mut history = History::default();
        for start in [100, 200, 300, 900] {
            let gap = record(0, start..start + 10, Outcome::Repaired);
            history.insert(gap, None, start + 50);
        }
        for (end, began) in [(1000, 0), (500, 1000)] {
            let span = Position(0)..Position(end);
            history.played(Pass { span, began });
        }
        history.insert(record(0, 200..210, Outcome::Repaired), None, 1250);
        history.drop_stale(1250, 1);
        assert_eq!(starts(&history), [200, 300, 900]);
        history.drop_stale(9000, 1);
        assert_eq!(starts(&history), [200, 900]);
    }

    #[test]
    fn memory_is_bounded_and_the_newest_are_kept() {
        let mut history = History::default();
        let gap = |index: i64| record(0, 10 * index..10 * index + 5, Outcome::Repaired);
        for index in 0..60_000 {
            let closeup = (index % 100 == 0).then(|| Closeup {
                start: 0.into(),
                before: vec![0.0; 5000],
                after: vec![0.0; 5000],
            });
            history.insert(gap(index), closeup, index);
        }
        let closeups = history.records().filter_map(|gap| history.closeup(&gap));
        assert!(closeups.map(|closeup| bytes(&closeup)).sum::<usize>() <= MAX_CLOSEUP_BYTES);
        assert!(history.closeup(&gap(59_900)).is_some());
        assert!((45_000..=MAX_RECORDS).contains(&history.records().count()));
        assert_eq!(history.records().last(), Some(gap(59_999)));
    }
}
