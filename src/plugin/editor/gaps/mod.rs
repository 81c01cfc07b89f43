//! The gaps that the window shows, which of them is selected, and the edits to them.

mod edit;
mod merge;
mod order;
mod row;
mod selection;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

pub use edit::Command;
use merge::Records;
use order::Order;
pub use order::{CONFIDENCES, Column, LENGTHS};
pub use row::{Row, State, length_text};

use crate::dsp::SampleRate;
use crate::plugin::LacunaParams;
use crate::plugin::shared::Status;
use crate::stream::{Channels, Closeup, DEFAULT_LOOKAHEAD_MS, Format, Gap, Mark, Position};

/// One step of the undo history.
#[derive(Default)]
struct Edit {
    removed: Vec<Mark>,
    added: Vec<Mark>,
}

/// A copy of the shared state, renewed only when that changes.
pub struct Gaps {
    params: Arc<LacunaParams>,
    pub status: Status,
    /// The stream's format, or a common one until the host has named it.
    pub format: Format,
    /// In order of start.
    pub rows: Vec<Row>,
    /// The indices of the rows that the list shows, line by line.
    pub shown: Vec<usize>,
    /// The names of the origins that the rows have.
    pub kinds: BTreeSet<&'static str>,
    /// The channel to show of a gap that is in all channels.
    pub preferred_channel: usize,
    /// Set by each edit, until the host has been told that the project changed.
    pub is_unannounced: bool,
    order: Order,
    listed: Vec<Mark>,
    records: Records,
    counts: [usize; State::COUNT],
    longest: i64,
    /// Of the list and of the records, when they were copied.
    revisions: [Option<u64>; 2],
    /// Of the list after the latest edit made here.
    own_revision: u64,
    selection: Vec<Gap>,
    /// The rows of the selection, in its order.
    selected: Vec<usize>,
    is_selected: Vec<bool>,
    undo: Vec<Edit>,
    redo: Vec<Edit>,
}

impl Gaps {
    pub fn new(params: Arc<LacunaParams>) -> Self {
        let rate = SampleRate::new(48_000).expect("a supported rate");
        Self {
            status: params.shared.status(),
            format: Format::new(rate, 2, DEFAULT_LOOKAHEAD_MS).expect("a supported format"),
            params,
            rows: Vec::new(),
            shown: Vec::new(),
            kinds: BTreeSet::new(),
            order: Order::default(),
            preferred_channel: 0,
            is_unannounced: false,
            listed: Vec::new(),
            records: Records::default(),
            counts: Default::default(),
            longest: 0,
            revisions: [None; 2],
            own_revision: 0,
            selection: Vec::new(),
            selected: Vec::new(),
            is_selected: Vec::new(),
            undo: Vec::new(),
            redo: Vec::new(),
        }
    }

    pub fn refresh(&mut self) {
        self.status = self.params.shared.status();
        let format = self.status.format.unwrap_or(self.format);
        let (rate, list) = (format.rate(), &self.params.marks);
        let revisions = [list.revision(), self.params.shared.revision()].map(Some);
        // Edits made to another project's list, or at another rate, cannot be undone on this one.
        if rate != self.format.rate() || revisions[0] != Some(self.own_revision) {
            self.undo.clear();
            self.redo.clear();
        }
        if format != self.format {
            (self.format, self.revisions) = (format, [None; 2]);
        }
        if revisions == self.revisions {
            return;
        }
        if revisions[0] != self.revisions[0] {
            self.listed = list.all(rate);
        }
        if revisions[1] != self.revisions[1] {
            self.records = Records::new(self.params.shared.records(rate), format.channels());
        }
        self.revisions = revisions;
        self.rows = merge::rows(&self.listed, &self.records, rate);
        self.shown = self.order.arrange(&self.rows, rate);
        (self.counts, self.longest, self.kinds) = Default::default();
        for row in &self.rows {
            self.counts[row.state as usize] += 1;
            self.longest = self.longest.max(row.gap.samples());
            self.kinds.insert(row.gap.origin.name());
        }
        let selection = std::mem::take(&mut self.selection);
        self.select_many(selection);
    }

    pub fn order(&self) -> Order {
        self.order
    }

    pub fn count(&self, state: State) -> usize {
        self.counts[state as usize]
    }

    pub fn has_listed(&self) -> bool {
        !self.listed.is_empty()
    }

    /// The rows that overlap `span`, with their indices.
    pub fn between(&self, span: Range<Position>) -> impl Iterator<Item = (usize, &Row)> {
        let Range { start, end } = span;
        let before = |position| self.rows.partition_point(|row| row.gap.start < position);
        let near =
            (before(start - self.longest)..before(end)).map(|index| (index, &self.rows[index]));
        near.filter(move |(_, row)| row.gap.end > start)
    }

    /// The index of the last row that the input has reached.
    pub fn latest(&self) -> Option<usize> {
        let reached = |row: &Row| row.gap.start < self.status.position;
        self.rows.partition_point(reached).checked_sub(1)
    }

    /// The channel that stands for a gap in the close-up.
    pub fn shown_channel(&self, gap: Gap) -> usize {
        match gap.channels {
            Channels::All => self.preferred_channel % self.format.channels(),
            Channels::One(channel) => channel,
        }
    }

    /// The audio around a gap, if it is still held.
    pub fn closeup(&self, gap: Gap) -> Option<Arc<Closeup>> {
        let channels = Channels::One(self.shown_channel(gap));
        let mut records = self.records.within(Gap { channels, ..gap });
        records.find_map(|record| self.params.shared.closeup(record))
    }

    pub fn channels_text(&self, channels: Channels) -> String {
        match (channels, self.format.channels()) {
            (Channels::All, _) => "All".to_owned(),
            (Channels::One(0), 2) => "L".to_owned(),
            (Channels::One(1), 2) => "R".to_owned(),
            (Channels::One(channel), _) => (channel + 1).to_string(),
        }
    }
}
