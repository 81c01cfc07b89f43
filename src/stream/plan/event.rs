//! What happens to a stream. Positions are on its sample clock, which never runs backwards.

use crate::stream::{Format, Mark, MarkId, Position, Settings};

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// They hold for the gaps that start from this position on.
    Settings(Position, Settings),
    Mark(MarkId, Mark),
    EndMark(MarkId, Position),
    Restart(Restart),
    /// A new value of timeline minus clock, with no break in the input.
    Slide(i64),
    /// The recording ends here, and silence follows.
    End,
}

/// A break in the input.
#[derive(Clone, Copy, Debug)]
pub struct Restart {
    /// The first sample after the break.
    pub at: Position,
    /// Timeline minus clock, from here on.
    pub offset: i64,
    /// The format from here on.
    pub format: Format,
    /// Whether the audio before the break will never be heard.
    pub discard: bool,
}

/// An event and the time at which the stream learned of it.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    pub time: Position,
    pub event: Event,
}
