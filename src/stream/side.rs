//! The far ends of a very long gap, folded into one window.

use std::ops::Range;

use super::Position;
use crate::dsp::spans;

/// Input from beyond one end of a very long gap, and its place in a window.
#[derive(Clone)]
pub struct Side {
    pub place: Range<Position>,
    pub from: Position,
}

impl Side {
    /// Where each part of `span` comes from, in a window with these `sides`.
    pub fn all(sides: &[Self], span: &Range<Position>) -> Vec<Self> {
        let places: Vec<_> = sides.iter().map(|side| side.place.clone()).collect();
        let near = spans::complement(&places, span.clone())
            .into_iter()
            .map(|place| Self {
                from: place.start,
                place,
            });
        let far = sides.iter().filter_map(|side| {
            let place = spans::overlap(&side.place, span)?;
            Some(Self {
                from: side.from + (place.start - side.place.start),
                place,
            })
        });
        near.chain(far).collect()
    }

    pub fn source(&self) -> Range<Position> {
        self.from..self.from + (self.place.end - self.place.start)
    }
}
