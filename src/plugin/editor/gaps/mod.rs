//! The gaps that the window shows, which of them is selected, and the edits to them.

mod edit;
mod merge;
mod row;

use std::sync::Arc;

pub use edit::Command;
use edit::Edit;
use merge::Records;
pub use row::{Region, Row, State};

use crate::dsp::SampleRate;
use crate::plugin::{LacunaParams, ListedGap, Shared, Status};
use crate::stream::{Channels, Closeup, DEFAULT_LOOKAHEAD_MS, Format};

/// A copy of the shared state, renewed only when that changes.
pub struct Gaps {
    params: Arc<LacunaParams>,
    shared: Arc<Shared>,
    pub status: Status,
    /// The stream's format, or a common one until the host has named it.
    pub format: Format,
    /// In order of start.
    pub rows: Vec<Row>,
    /// The channel to show of a gap that is in all channels.
    pub preferred_channel: usize,
    /// Set by each edit, until the host has been told that the project changed.
    pub is_unannounced: bool,
    listed: Vec<ListedGap>,
    records: Records,
    counts: [usize; State::COUNT],
    longest: i64,
    /// Of the list and of the records, when they were copied.
    revisions: [Option<u64>; 2],
    /// Of the list after the latest edit made here.
    own_revision: u64,
    selection: Option<Region>,
    selected: Option<usize>,
    undo: Vec<Edit>,
    redo: Vec<Edit>,
}

impl Gaps {
    pub fn new(params: Arc<LacunaParams>, shared: Arc<Shared>) -> Self {
        let rate = SampleRate::new(48_000).expect("a supported rate");
        Self {
            status: shared.status(),
            format: Format::new(rate, 2, DEFAULT_LOOKAHEAD_MS).expect("a supported format"),
            params,
            shared,
            rows: Vec::new(),
            preferred_channel: 0,
            is_unannounced: false,
            listed: Vec::new(),
            records: Records::default(),
            counts: Default::default(),
            longest: 0,
            revisions: [None; 2],
            own_revision: 0,
            selection: None,
            selected: None,
            undo: Vec::new(),
            redo: Vec::new(),
        }
    }

    pub fn refresh(&mut self) {
        self.status = self.shared.status();
        let format = self.status.format.unwrap_or(self.format);
        let (rate, list) = (format.rate(), &self.params.gaps);
        let revisions = [list.revision(), self.shared.revision()].map(Some);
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
            self.listed = list.all(rate).into_iter().map(|(_, gap)| gap).collect();
        }
        if revisions[1] != self.revisions[1] {
            self.records = Records::new(self.shared.records(), format.channels());
        }
        self.revisions = revisions;
        self.rows = merge::rows(&self.listed, &self.records, rate);
        (self.counts, self.longest) = Default::default();
        for row in &self.rows {
            self.counts[row.state as usize] += 1;
            self.longest = self.longest.max(row.region.end - row.region.start);
        }
        self.select(self.selection);
    }

    pub fn count(&self, state: State) -> usize {
        self.counts[state as usize]
    }

    pub fn has_listed(&self) -> bool {
        !self.listed.is_empty()
    }

    /// The rows that overlap `start..end`, with their indices.
    pub fn between(&self, start: i64, end: i64) -> impl Iterator<Item = (usize, &Row)> {
        let before = |position| self.rows.partition_point(|row| row.region.start < position);
        let near =
            (before(start - self.longest)..before(end)).map(|index| (index, &self.rows[index]));
        near.filter(move |(_, row)| row.region.end > start)
    }

    /// Selects the gap in a region. The selection stays with it as later passes redraw its edges.
    pub fn select(&mut self, region: Option<Region>) {
        self.selection = region;
        self.selected = region.and_then(|region| self.find(region));
    }

    /// The index of the row that best matches a region.
    pub fn find(&self, region: Region) -> Option<usize> {
        let near = self.between(region.start, region.end);
        let near = near.filter(|(_, row)| row.region.overlaps(region));
        let best = near.min_by_key(|(_, row)| (row.region != region, row.listed.is_none()));
        best.map(|(index, _)| index)
    }

    /// The index of the selected row.
    pub fn selected(&self) -> Option<usize> {
        self.selected
    }

    /// The index of the last row that the input has reached.
    pub fn latest(&self) -> Option<usize> {
        let reached = |row: &Row| row.region.start < self.status.position;
        self.rows.partition_point(reached).checked_sub(1)
    }

    /// The channel that stands for a region in the close-up.
    pub fn shown_channel(&self, region: Region) -> usize {
        match region.channels {
            Channels::All => self.preferred_channel % self.format.channels(),
            Channels::One(channel) => channel,
        }
    }

    /// The audio around a region, if it is still held.
    pub fn closeup(&self, region: Region) -> Option<Arc<Closeup>> {
        let channels = Channels::One(self.shown_channel(region));
        let mut records = self.records.within(Region { channels, ..region });
        records.find_map(|record| self.shared.closeup(record))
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
