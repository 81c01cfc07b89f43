//! Changes to the user's list, which can be undone.

use std::collections::HashSet;
use std::sync::Arc;

use super::merge::{self, Coverage};
use super::{Edit, Gaps, Row, State};
use crate::inpaint::Method;
use crate::plugin::mark_list::{EditError, key};
use crate::stream::{Channels, Gap, Intent, Mark, Observer, Origin, Outcome, Repair};

/// How many edits can be undone.
const UNDO_DEPTH: usize = 200;

/// What the user asked for. Those that name no gap apply to the selection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Add(Gap),
    /// Moves or resizes a gap, or changes its channels.
    Reshape(Row, Gap),
    /// Lists gaps as marks, so that they are repaired whatever the detector says.
    Accept,
    AcceptTooLong,
    Ignore,
    /// Takes gaps off the list. A detected gap is ignored, or it would be back on the next pass.
    Delete,
    DeleteAll,
    /// `None` follows the parameter.
    Method(Option<Method>),
    Texture(Option<f32>),
    Undo,
    Redo,
}

impl Edit {
    /// Puts a mark in the place of each row's own, where `change` gives one.
    fn replacing<'a>(
        rows: impl Iterator<Item = &'a Row>,
        change: impl Fn(&Row) -> Option<Mark>,
    ) -> Self {
        let mut edit = Self::default();
        for row in rows.filter(|row| row.is_editable()) {
            if let Some(mark) = change(row).filter(|mark| Some(*mark) != row.mark) {
                edit.removed.extend(row.mark);
                edit.added.push(mark);
            }
        }
        edit
    }
}

/// A mark on exactly these samples, with the row's own method and texture.
fn remade(row: &Row, gap: Gap, intent: Intent) -> Mark {
    let mark = row.mark.unwrap_or(Mark::new(gap, intent));
    Mark {
        gap,
        intent,
        ..mark
    }
}

fn accepted(row: &Row) -> Option<Mark> {
    row.can_be_accepted()
        .then(|| remade(row, row.gap, Intent::Exact))
}

/// The mark that repairs a row, unless it is ignored.
fn repairing(row: &Row) -> Option<Mark> {
    (row.state != State::Ignored).then(|| row.mark.unwrap_or(Mark::new(row.gap, Intent::Exact)))
}

impl Gaps {
    pub fn run(&mut self, command: Command) -> Result<(), EditError> {
        let selected: Vec<_> = self.selected_rows().copied().collect();
        let rows = selected.iter();
        let edit = match command {
            Command::Undo => return self.step(true),
            Command::Redo => return self.step(false),
            Command::Add(gap) => Edit {
                removed: vec![],
                added: vec![Mark::new(gap, Intent::Exact)],
            },
            Command::Reshape(row, gap) => reshape(row, gap),
            Command::Accept => Edit::replacing(rows, accepted),
            Command::AcceptTooLong => {
                let holes = self.rows.iter().filter(|row| row.state == State::TooLong);
                Edit::replacing(holes, accepted)
            }
            Command::Ignore => self.ignore(rows),
            Command::Delete => {
                let mut edit = self.ignore(rows.clone().filter(|row| row.mark.is_none()));
                edit.removed.extend(rows.filter_map(|row| row.mark));
                edit
            }
            Command::DeleteAll => Edit {
                removed: self.listed.clone(),
                added: vec![],
            },
            Command::Method(method) => Edit::replacing(rows, |row| {
                Some(Mark {
                    method,
                    ..repairing(row)?
                })
            }),
            Command::Texture(texture) => Edit::replacing(rows, |row| {
                Some(Mark {
                    texture,
                    ..repairing(row)?
                })
            }),
        };
        let selection = match command {
            Command::Add(gap) | Command::Reshape(_, gap) => vec![gap],
            Command::Delete | Command::AcceptTooLong if !edit.added.is_empty() => {
                edit.added.iter().map(|mark| mark.gap).collect()
            }
            Command::Delete | Command::DeleteAll if !edit.removed.is_empty() => Vec::new(),
            _ => self.selection.clone(),
        };
        self.record(edit)?;
        self.select_many(selection);
        Ok(())
    }

    /// Also takes away what was ignored beneath these rows when they were reshaped.
    fn ignore<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> Edit {
        let mut edit = Edit::replacing(rows, |row| {
            (row.state != State::Ignored).then(|| remade(row, row.gap, Intent::Ignore))
        });
        let marked = Coverage::new(edit.removed.iter().map(|mark| mark.gap));
        let ignored = self
            .listed
            .iter()
            .filter(|mark| mark.intent == Intent::Ignore);
        edit.removed
            .extend(ignored.filter(|mark| marked.meets(mark.gap)));
        edit
    }

    /// Adds the marks that are not listed yet, as one edit, and returns how many there were.
    pub fn import(&mut self, mut added: Vec<Mark>) -> Result<usize, EditError> {
        let plain = |mark: &Mark| key(&Mark::new(mark.gap, mark.intent));
        let mut known: HashSet<_> = self.listed.iter().map(plain).collect();
        added.retain(|mark| known.insert(plain(mark)));
        let (count, removed) = (added.len(), vec![]);
        self.record(Edit { removed, added })?;
        Ok(count)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    fn record(&mut self, edit: Edit) -> Result<(), EditError> {
        if edit.removed.is_empty() && edit.added.is_empty() {
            return Ok(());
        }
        self.apply(&edit)?;
        self.redo.clear();
        if self.undo.len() == UNDO_DEPTH {
            self.undo.remove(0);
        }
        self.undo.push(edit);
        Ok(())
    }

    fn step(&mut self, back: bool) -> Result<(), EditError> {
        let history = if back { &mut self.undo } else { &mut self.redo };
        let Some(Edit { removed, added }) = history.pop() else {
            return Ok(());
        };
        let inverse = Edit {
            removed: added,
            added: removed,
        };
        self.apply(&inverse)?;
        let touched = inverse.added.first().or(inverse.removed.first());
        self.select(touched.map(|mark| mark.gap));
        let history = if back { &mut self.redo } else { &mut self.undo };
        history.push(inverse);
        Ok(())
    }

    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        let list = &self.params.marks;
        list.splice(&edit.removed, &edit.added, self.format.rate())?;
        (self.own_revision, self.is_unannounced) = (list.revision(), true);
        self.outdate(edit);
        self.select(None);
        self.refresh();
        Ok(())
    }

    /// The records that an edit touches no longer say what playing will do, unless it only accepts
    /// a repair. They stay, with their close-ups, as gaps that were only found.
    fn outdate(&self, edit: &Edit) {
        let only_accepts = |mark: &&Mark| {
            mark.gap.origin != Origin::Marked && **mark == Mark::new(mark.gap, Intent::Exact)
        };
        let (accepting, changing): (Vec<_>, Vec<_>) = edit.added.iter().partition(only_accepts);
        let changed = Coverage::new(changing.into_iter().chain(&edit.removed).map(merge::reach));
        let accepted = Coverage::new(accepting.into_iter().map(merge::reach));
        let shared = &self.params.shared;
        for record in self.records.all() {
            let is_in = |coverage: &Coverage| {
                let channels = Channels::All;
                coverage.meets(record.gap)
                    || coverage.meets(Gap {
                        channels,
                        ..record.gap
                    })
            };
            if is_in(&changed) || (record.outcome > Outcome::Faded && is_in(&accepted)) {
                let closeup = shared.closeup(record).map(Arc::unwrap_or_clone);
                shared.gap(Repair::new(record.gap, Outcome::Found), closeup);
            }
        }
    }
}

fn reshape(row: Row, gap: Gap) -> Edit {
    let intent = match row.state {
        State::Ignored => Intent::Ignore,
        _ => Intent::Exact,
    };
    let mut edit = Edit::replacing([row].iter(), |row| Some(remade(row, gap, intent)));
    // Unless the detection is ignored, the stream would join it to the mark.
    if row.gap.origin != Origin::Marked && intent == Intent::Exact {
        edit.added.push(Mark::new(row.gap, Intent::Ignore));
    }
    edit
}
