//! The streaming engine: finds and repairs gaps in audio that arrives block by block.
//!
//! [`Engine`] serves real time, [`Renderer`] serves files, and [`repair`] serves clips in memory.
//! All three give the same samples: a repair depends on the audio, the marks and the settings,
//! and never on block sizes, thread counts or timing, as long as it is not late.

mod engine;
mod event;
mod gap;
mod inbox;
mod intake;
mod job;
mod load;
mod mark;
mod monitor;
mod observer;
mod outcome;
mod pace;
mod plan;
mod position;

mod renderer;
mod ring;
mod scout;
mod session;
mod settings;
mod timing;
mod workers;

pub use engine::Engine;
pub use event::MarkId;
pub use gap::{Channels, Gap, Origin};
pub use load::Load;
pub use mark::{Intent, Mark};
pub use monitor::Monitor;
pub use observer::{Closeup, GapLog, Observer};
pub use outcome::{Outcome, Repair, Source, join_channels};
pub use position::Position;
pub use renderer::{Patch, Renderer, repair};
pub use session::Task;
pub use settings::{
    CROSSFADE_MS, DEFAULT_LOOKAHEAD_MS, Error, Format, FormatError, LOOKAHEAD_MS, MAX_CHANNELS,
    Settings,
};
pub use workers::Workers;

#[cfg(test)]
mod tests;
