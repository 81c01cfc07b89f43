//! Joins the user's list and the stream's records into the rows that the window shows.

use std::cell::Cell;
use std::ops::Range;

use super::{Region, Row, State};

use crate::dsp::SampleRate;
use crate::plugin::{Action, ListedGap};
use crate::stream::{Origin, Outcome, Repair, join_channels};

/// Records in order of start, with a way to find those in a region.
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
        all.retain(|record| record.gap.start.0 < record.gap.end.0 && record.channel() < channels);
        let mut by_channel = vec![Channel::default(); channels];
        for (index, record) in all.iter().enumerate() {
            by_channel[record.channel()].indices.push(index);
        }
        Self { all, by_channel }
    }

    pub fn within(&self, region: Region) -> impl Iterator<Item = &Repair> {
        self.indices(region).map(|index| &self.all[index])
    }

    fn indices(&self, region: Region) -> impl Iterator<Item = usize> {
        let channels = &self.by_channel[region.channels.among(self.by_channel.len())];
        channels.iter().flat_map(move |Channel { indices, next }| {
            let is_over = |&index: &usize| self.all[index].gap.end.0 <= region.start;
            let (earlier, later) = indices.split_at(next.get());
            let first =
                match earlier.last().is_none_or(is_over) && !later.first().is_some_and(is_over) {
                    true => earlier.len(),
                    false => indices.partition_point(is_over),
                };
            next.set(indices.len().min(first + 1));
            let later = indices[first..].iter().copied();
            later.take_while(move |&index| self.all[index].gap.start.0 < region.end)
        })
    }
}

/// The rows in order of start. `listed` is in that order too.
pub fn rows(listed: &[ListedGap], records: &Records, rate: SampleRate) -> Vec<Row> {
    let mut rows = Vec::with_capacity(listed.len().max(records.all.len()));
    let mut taken = vec![false; records.all.len()];
    let mut overruled = Overruled::new(listed);
    for &gap in listed {
        let row = listed_row(gap, records, reach(gap, rate), &mut taken);
        if gap.action != Action::Ignore || !overruled.by_mark(gap) {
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
    rows.extend(joined.iter().map(record_row));
    if !rows.is_sorted_by_key(|row| row.region.start) {
        rows.sort_by_key(|row| row.region.start);
    }
    rows
}

/// The region in which a listed gap may end up being repaired.
pub fn reach(gap: ListedGap, rate: SampleRate) -> Region {
    let slack = gap.mark(rate).intent.slack().unwrap_or(0) as i64;
    Region {
        start: gap.start - slack,
        end: gap.end + slack,
        channels: gap.channels,
    }
}

/// The row for a listed gap. The records that it stands for are noted as `taken`.
fn listed_row(gap: ListedGap, records: &Records, reach: Region, taken: &mut [bool]) -> Row {
    let mut row = Row {
        region: gap.into(),
        state: State::Ignored,
        origin: Origin::Marked,
        method: None,
        listed: Some(gap),
    };
    let mut repaired: Option<Range<i64>> = None;
    for index in records.indices(reach) {
        let record = &records.all[index];
        let detected = record.gap.origin != Origin::Marked;
        if gap.action == Action::Ignore {
            if detected {
                (row.origin, taken[index]) = (record.gap.origin, true);
            }
            continue;
        }
        // A detection that reaches beyond an exact mark is repaired too, so it keeps its own row.
        let sticks_out = record.gap.start.0 < gap.start || record.gap.end.0 > gap.end;
        let is_current = state(record) != State::Pending;
        taken[index] |= !(detected && sticks_out && is_current && gap.action == Action::Repair);
        if is_current {
            row.state = row.state.max(state(record));
            row.method = row.method.or(record.method);
            let so_far = repaired.unwrap_or(record.gap.start.0..record.gap.end.0);
            repaired = Some(so_far.start.min(record.gap.start.0)..so_far.end.max(record.gap.end.0));
        }
    }
    match (gap.action, repaired) {
        (Action::Ignore, _) | (Action::Repair, Some(_)) => {}
        (_, Some(snapped)) => (row.region.start, row.region.end) = (snapped.start, snapped.end),
        (_, None) => row.state = State::Pending,
    }
    row
}

fn record_row(record: &Repair) -> Row {
    Row {
        region: Region {
            channels: record.gap.channels,
            start: record.gap.start.0,
            end: record.gap.end.0,
        },
        state: state(record),
        origin: record.gap.origin,
        method: record.method,
        listed: None,
    }
}

/// The state of a record that no entry in the list tells the stream to ignore.
fn state(record: &Repair) -> State {
    match record.outcome {
        Outcome::Repaired | Outcome::Unchanged | Outcome::Faded => State::Repaired,
        Outcome::Quick => State::Quick,
        Outcome::Failed => State::Failed,
        Outcome::Late | Outcome::TooLong => State::Late,
        _ => State::Pending,
    }
}

/// Finds the ignored gaps that have a mark on top, as a detection has once its edges are dragged.
/// Only the mark is shown.
struct Overruled<'a> {
    /// The entries that start after every gap asked about so far.
    ahead: &'a [ListedGap],
    /// The marks that may still overlap a later gap.
    near: Vec<ListedGap>,
}

impl<'a> Overruled<'a> {
    fn new(listed: &'a [ListedGap]) -> Self {
        Self {
            ahead: listed,
            near: Vec::new(),
        }
    }

    /// Gaps must come in order of start.
    fn by_mark(&mut self, gap: ListedGap) -> bool {
        let begun;
        (begun, self.ahead) = self
            .ahead
            .split_at(self.ahead.partition_point(|mark| mark.start < gap.end));
        self.near
            .extend(begun.iter().filter(|mark| mark.action != Action::Ignore));
        self.near.retain(|mark| mark.end > gap.start);
        self.near
            .iter()
            .any(|&mark| mark.channels == gap.channels && Region::from(mark).overlaps(gap.into()))
    }
}
