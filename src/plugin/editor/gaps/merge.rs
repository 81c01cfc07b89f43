//! Joins the user's list and the stream's records into the rows that the window shows.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::RangeSet;

use super::{Row, State};
use crate::dsp::SampleRate;
use crate::stream::{
    Channels, Gap, Intent, Mark, Origin, Outcome, Position, Repair, join_channels,
};

/// Records in order of start, with a way to find those in a gap.
#[derive(Default)]
pub struct Records {
    all: Vec<Repair>,
    by_channel: Vec<Channel>,
}

#[derive(Clone, Default)]
struct Channel {
    /// Indices of the channel's records, which never overlap.
    indices: Vec<usize>,
    /// Where in `indices` the next search is likely to end, as most searches come in order.
    next: Cell<usize>,
}

impl Records {
    pub fn new(mut all: Vec<Repair>, channels: usize) -> Self {
        all.retain(|record| record.gap.start < record.gap.end && record.channel() < channels);
        let mut by_channel = vec![Channel::default(); channels];
        for (index, record) in all.iter().enumerate() {
            by_channel[record.channel()].indices.push(index);
        }
        Self { all, by_channel }
    }

    pub fn all(&self) -> &[Repair] {
        &self.all
    }

    pub fn within(&self, gap: Gap) -> impl Iterator<Item = &Repair> {
        self.indices(gap).map(|index| &self.all[index])
    }

    fn indices(&self, gap: Gap) -> impl Iterator<Item = usize> {
        let channels = &self.by_channel[gap.channels.among(self.by_channel.len())];
        channels.iter().flat_map(move |Channel { indices, next }| {
            let is_over = |&index: &usize| self.all[index].gap.end <= gap.start;
            let (earlier, later) = indices.split_at(next.get());
            let first =
                match earlier.last().is_none_or(is_over) && !later.first().is_some_and(is_over) {
                    true => earlier.len(),
                    false => indices.partition_point(is_over),
                };
            next.set(indices.len().min(first + 1));
            let later = indices[first..].iter().copied();
            later.take_while(move |&index| self.all[index].gap.start < gap.end)
        })
    }
}

/// The samples that some gaps cover, for each choice of channels.
pub struct Coverage(BTreeMap<Channels, RangeSet<Position>>);

impl Coverage {
    pub fn new(gaps: impl Iterator<Item = Gap>) -> Self {
        let mut covered = BTreeMap::<_, RangeSet<_>>::new();
        for gap in gaps {
            covered.entry(gap.channels).or_default().insert(gap.span());
        }
        Self(covered)
    }

    /// Whether it overlaps one of those that have the same channels.
    pub fn meets(&self, gap: Gap) -> bool {
        self.0
            .get(&gap.channels)
            .is_some_and(|spans| spans.overlaps(&gap.span()))
    }
}

/// What rows are sorted by.
pub fn place(gap: Gap) -> (Position, Position, Channels) {
    (gap.start, gap.end, gap.channels)
}

/// The rows in order of [`place`].
pub fn rows(listed: &[Mark], records: &Records, rate: SampleRate) -> Vec<Row> {
    let mut rows = Vec::with_capacity(listed.len().max(records.all.len()));
    let mut taken = vec![false; records.all.len()];
    // A detection whose edges were dragged is ignored and has a mark on top. Only that is shown.
    let is_ignored = |mark: &Mark| mark.intent == Intent::Ignore;
    let marked = LazyCell::new(|| {
        Coverage::new(
            listed
                .iter()
                .filter(|mark| !is_ignored(mark))
                .map(|mark| mark.gap),
        )
    });
    for mark in listed {
        let row = listed_row(*mark, records, &mut taken);
        if !is_ignored(mark) || !marked.meets(mark.gap) {
            rows.push(row);
        }
    }

    let is_shown = |record: &Repair| match record.outcome {
        Outcome::NothingFound | Outcome::OutsideAudio => false,
        // What is left of a mark that has been moved or deleted.
        Outcome::Found => record.gap.origin != Origin::Marked,
        _ => true,
    };
    let free = records
        .all
        .iter()
        .zip(taken)
        .filter(|(record, taken)| !taken && is_shown(record));
    let free: Vec<_> = free.map(|(record, _)| *record).collect();
    let joined = join_channels(&free, records.by_channel.len(), rate);
    rows.extend(joined.iter().map(|record| Row {
        gap: record.gap,
        state: State::of(record.outcome),
        method: record.method,
        source: record.source,
        mark: None,
    }));
    rows.sort_by_key(|row| place(row.gap));
    rows
}

/// Where a mark may end up being repaired.
pub fn reach(mark: &Mark) -> Gap {
    let slack = mark.intent.slack().unwrap_or(0) as i64;
    Gap::marked(
        mark.gap.channels,
        mark.gap.start - slack..mark.gap.end + slack,
    )
}

/// The row for a mark. The records that it stands for are noted as `taken`.
fn listed_row(mark: Mark, records: &Records, taken: &mut [bool]) -> Row {
    let mut row = Row {
        gap: mark.gap,
        state: State::Ignored,
        method: None,
        source: Default::default(),
        mark: Some(mark),
    };
    let mut repaired: Option<Range<Position>> = None;
    for index in records.indices(reach(&mark)) {
        let Repair {
            gap,
            outcome,
            method,
            source,
            ..
        } = records.all[index];
        let detected = gap.origin != Origin::Marked;
        if mark.intent == Intent::Ignore {
            if detected {
                (row.gap.origin, taken[index]) = (gap.origin, true);
            }
            continue;
        }
        // A detection that reaches beyond an exact mark is repaired too, so it keeps its own row.
        let sticks_out = gap.start < mark.gap.start || gap.end > mark.gap.end;
        let is_current = !matches!(State::of(outcome), State::Pending | State::TooLong);
        taken[index] |= !(detected && sticks_out && is_current && mark.intent == Intent::Exact);
        if is_current {
            row.state = row.state.max(State::of(outcome));
            if row.method.is_none() {
                (row.method, row.source) = (method, source);
            }
            let so_far = repaired.unwrap_or(gap.span());
            repaired = Some(so_far.start.min(gap.start)..so_far.end.max(gap.end));
        }
    }
    match (mark.intent, repaired) {
        (Intent::Ignore, _) | (Intent::Exact, Some(_)) => {}
        (_, Some(snapped)) => (row.gap.start, row.gap.end) = (snapped.start, snapped.end),
        (_, None) => row.state = State::Pending,
    }
    row
}
