//! Finds where in a reference each moment of the take is.
//!
//! Both are reduced to a [`Sketch`]. Their `onsets` give rough places, at which blocks are
//! `compare`d. Good matches grow into `runs`, a `path` through those is chosen, and the `clock`
//! turns it into lines.

mod clock;
mod compare;
mod line;
mod onsets;
mod path;
mod runs;
mod sketch;

pub use clock::{STRAY, Stretch};
pub use compare::{BLOCK, HOP, Hit};
pub use line::Line;
pub use sketch::{FRAME, Sketch, Sketcher, TICKS_A_SECOND, mix, tick_samples};

/// What matches between one jump and the next.
pub struct Piece {
    pub hits: Vec<Hit>,
    pub stretches: Vec<Stretch>,
}

/// The pieces in order, or none if the recordings have nothing in common.
pub fn pieces(take: &Sketch, reference: &Sketch) -> Vec<Piece> {
    let comparer = &mut compare::Comparer::new(take, reference);
    let path = path::choose(&runs::find(comparer), comparer.blocks());
    let stretches = clock::stretches(comparer, &path);
    let piece = |(hits, stretches)| Piece { hits, stretches };
    path.into_iter().zip(stretches).map(piece).collect()
}
