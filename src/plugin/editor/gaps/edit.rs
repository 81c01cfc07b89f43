//! Changes to the user's list, which can be undone.

use std::collections::{BTreeMap, HashSet};

use super::{Gaps, Region, Row, merge};
use crate::plugin::{Action, EditError, ListedGap};
use crate::stream::{Observer, Outcome, Repair};

/// How many edits can be undone.
const UNDO_DEPTH: usize = 200;

/// What the user asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Add(Region),
    /// Moves or resizes a gap, or changes its channels.
    Reshape(Row, Region),
    Ignore(Row),
    /// Turns an ignored gap into a mark.
    Repair(Row),
    /// Takes a gap off the list. A detected gap is ignored, or it would be back on the next pass.
    Delete(Row),
    DeleteAll,
    Undo,
    Redo,
}

/// One step of the undo history.
#[derive(Default)]
pub struct Edit {
    removed: Vec<ListedGap>,
    added: Vec<ListedGap>,
}

impl Gaps {
    pub fn run(&mut self, command: Command) -> Result<(), EditError> {
        let (removed, added) = match command {
            Command::Undo => return self.step(true),
            Command::Redo => return self.step(false),
            Command::Add(region) => (vec![], vec![region.listed(Action::Repair)]),
            Command::DeleteAll => (self.listed.clone(), vec![]),
            Command::Reshape(row, region) => match row.listed {
                Some(gap) if gap.action == Action::Ignore => {
                    (vec![gap], vec![region.listed(Action::Ignore)])
                }
                Some(gap) => (vec![gap], vec![region.listed(Action::Repair)]),
                // Unless the detection is ignored, the stream would join it to the mark.
                None => (
                    vec![],
                    vec![
                        region.listed(Action::Repair),
                        row.region.listed(Action::Ignore),
                    ],
                ),
            },
            Command::Repair(row) => (
                Vec::from_iter(row.listed),
                vec![row.region.listed(Action::Repair)],
            ),
            Command::Delete(Row {
                listed: Some(gap), ..
            }) => (vec![gap], vec![]),
            Command::Ignore(row) | Command::Delete(row) => {
                let beneath = self.listed.iter().copied().filter(|&gap| {
                    gap.action == Action::Ignore
                        && Some(gap) != row.listed
                        && gap.channels == row.region.channels
                        && row.region.overlaps(gap.into())
                });
                let removed = beneath.chain(row.listed).collect();
                (removed, vec![row.region.listed(Action::Ignore)])
            }
        };
        let shown = added.first().map(|&gap| Region::from(gap));
        self.record(Edit { removed, added })?;
        self.select(shown);
        Ok(())
    }

    /// Adds the gaps that are not listed yet, as one edit, and returns how many there were.
    pub fn import(&mut self, mut added: Vec<ListedGap>) -> Result<usize, EditError> {
        let mut known: HashSet<_> = self.listed.iter().map(key).collect();
        added.retain(|gap| known.insert(key(gap)));
        let count = added.len();
        if count > 0 {
            self.record(Edit {
                removed: vec![],
                added,
            })?;
        }
        Ok(count)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    fn record(&mut self, edit: Edit) -> Result<(), EditError> {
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
        self.select(touched.map(|&gap| gap.into()));
        let history = if back { &mut self.redo } else { &mut self.undo };
        history.push(inverse);
        Ok(())
    }

    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        let (list, rate) = (&self.params.gaps, self.format.rate());
        let mut wanted = BTreeMap::<_, usize>::new();
        for gap in &edit.removed {
            *wanted.entry(key(gap)).or_default() += 1;
        }
        let ids = list.all(rate).into_iter().filter_map(|(id, gap)| {
            let left = wanted.get_mut(&key(&gap)).filter(|left| **left > 0)?;
            *left -= 1;
            Some(id)
        });
        list.splice(&ids.collect::<Vec<_>>(), &edit.added, rate)?;
        (self.own_revision, self.is_unannounced) = (list.revision(), true);
        self.outdate(edit);
        self.refresh();
        Ok(())
    }

    /// The records that an edit touches no longer say what playing will do. They stay, with
    /// their close-ups, as gaps that were only found.
    fn outdate(&self, edit: &Edit) {
        let regions = edit.removed.iter().chain(&edit.added);
        let regions = regions.map(|&gap| merge::reach(gap, self.format.rate()));
        let records = regions.flat_map(|region| self.records.within(region));
        for record in records.filter(|record| record.outcome != Outcome::Found) {
            let closeup = self
                .shared
                .closeup(record)
                .map(std::sync::Arc::unwrap_or_clone);
            let (outcome, method) = (Outcome::Found, None);
            self.shared.gap(
                Repair {
                    outcome,
                    method,
                    ..*record
                },
                closeup,
            );
        }
    }
}

fn key(gap: &ListedGap) -> (i64, i64, crate::stream::Channels, u8) {
    (gap.start, gap.end, gap.channels, gap.action as u8)
}
