//! The engine: finds gaps and repairs them, in clips, in files and in real time.
//!
//! | The audio is | Use |
//! |---|---|
//! | In memory | [`detect()`] and [`repair`] |
//! | Too long for that, but can be read by position | [`render`], with a [`Recording`] |
//! | Arriving in blocks | [`Renderer`] |
//! | Being played | [`Engine`] |
//!
//! A second recording of the same sound gives the best fills: see [`References`].
//!
//! Given one [`Format`] with a look-ahead, they all give the same samples. A repair depends on the
//! audio, the marks and the settings, and never on block sizes, threads or timing, unless it is late.

mod error;
mod gap;
mod hole;
mod intact;
mod job;
mod mark;
mod observer;
mod offline;
mod outcome;
mod plan;
mod position;
mod realtime;
mod recording;
mod reference;
mod retime;
mod settings;
mod side;
mod timing;

#[doc(inline)]
pub use crate::detect::Kind;
#[doc(inline)]
pub use crate::inpaint::{Effort, Method};
pub use error::Error;
pub use gap::{Channels, Gap, Origin};
#[cfg(feature = "training")]
pub use hole::content_examples;
pub use mark::{Intent, Mark, MarkId};
pub use observer::{Closeup, GapLog, Observer};
pub use offline::{Patch, Renderer, Request, Task, detect, render, repair, repair_with};
pub use outcome::{Outcome, Repair, Source, join_channels};
pub use position::Position;
#[cfg(feature = "plugin")]
pub(crate) use realtime::Workers;
pub use realtime::{Engine, Load, Mode, Monitor};
pub use recording::Recording;
pub use reference::{Alignment, Jump, Reference, References};
pub use retime::{Retiming, retimings};
pub use settings::{
    CROSSFADE_MS, DEFAULT_LOOKAHEAD_MS, DEFAULT_MAX_GAP_MS, Format, FormatError, LOOKAHEAD_MS,
    Settings,
};

#[cfg(test)]
mod tests;
