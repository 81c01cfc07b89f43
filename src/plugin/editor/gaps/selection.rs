//! Which gaps are selected. A selection stays with its gaps as later passes redraw their edges.

use super::{Gaps, Order, Row, merge};
use crate::stream::Gap;

impl Gaps {
    /// Selects one gap or none.
    pub fn select(&mut self, gap: Option<Gap>) {
        self.select_many(Vec::from_iter(gap));
    }

    /// The last is the one that the close-up shows.
    pub fn select_many(&mut self, gaps: Vec<Gap>) {
        self.selected = gaps.iter().filter_map(|gap| self.find(*gap)).collect();
        self.selection = gaps;
        self.is_selected = vec![false; self.rows.len()];
        let is_selected = &mut self.is_selected;
        self.selected.reverse();
        self.selected
            .retain(|&index| !std::mem::replace(&mut is_selected[index], true));
        self.selected.reverse();
    }

    fn select_indices(&mut self, indices: Vec<usize>) {
        self.select_many(
            indices
                .into_iter()
                .map(|index| self.rows[index].gap)
                .collect(),
        );
    }

    /// Adds a row to the selection, or takes it out.
    pub fn toggle(&mut self, index: usize) {
        let mut indices = self.selected.clone();
        match self.is_selected[index] {
            true => indices.retain(|other| *other != index),
            false => indices.push(index),
        }
        self.select_indices(indices);
    }

    /// Selects the list's lines from the row that was selected first to this one.
    pub fn extend_selection(&mut self, index: usize) {
        let anchor = self.selected.first().and_then(|first| self.line_of(*first));
        let Some(to) = self.line_of(index) else {
            return;
        };
        let from = anchor.unwrap_or(to);
        let mut indices = self.shown[from.min(to)..=from.max(to)].to_vec();
        if to < from {
            indices.reverse();
        }
        self.select_indices(indices);
    }

    /// Selects every line of the list.
    pub fn select_shown(&mut self) {
        self.select_indices(self.shown.iter().rev().copied().collect());
    }

    /// Moves the selection by some lines. Without one, it begins at the latest gap.
    pub fn step_selection(&mut self, lines: isize) {
        let line = match self.selected().and_then(|index| self.line_of(index)) {
            Some(line) => line.saturating_add_signed(lines),
            None => self
                .latest()
                .and_then(|index| self.line_of(index))
                .unwrap_or(0),
        };
        if let Some(&index) = self.shown.get(line) {
            self.select_indices(vec![index]);
        }
    }

    /// Sorts and filters the list. What it then hides is no longer selected.
    pub fn set_order(&mut self, order: Order) {
        if std::mem::replace(&mut self.order, order) != order {
            self.shown = order.arrange(&self.rows, self.format.rate());
            let mut is_shown = vec![false; self.rows.len()];
            self.shown.iter().for_each(|&index| is_shown[index] = true);
            let left = self
                .selected
                .iter()
                .copied()
                .filter(|&index| is_shown[index]);
            self.select_indices(left.collect());
        }
    }

    /// Where the list shows a row.
    pub fn line_of(&self, index: usize) -> Option<usize> {
        self.shown.iter().position(|other| *other == index)
    }

    /// The index of the row that best matches a gap.
    pub fn find(&self, gap: Gap) -> Option<usize> {
        let place = merge::place(gap);
        let index = self
            .rows
            .partition_point(|row| merge::place(row.gap) < place);
        if self
            .rows
            .get(index)
            .is_some_and(|row| merge::place(row.gap) == place)
        {
            return Some(index);
        }
        let near = self
            .between(gap.span())
            .filter(|(_, row)| row.gap.overlaps(gap));
        near.min_by_key(|(_, row)| row.mark.is_none())
            .map(|(index, _)| index)
    }

    /// The index of the row that the close-up shows.
    pub fn selected(&self) -> Option<usize> {
        self.selected.last().copied()
    }

    pub fn selected_row(&self) -> Option<Row> {
        self.selected().map(|index| self.rows[index])
    }

    pub fn selected_rows(&self) -> impl ExactSizeIterator<Item = &Row> + Clone {
        self.selected.iter().map(|&index| &self.rows[index])
    }

    pub fn is_selected(&self, index: usize) -> bool {
        self.is_selected[index]
    }
}
