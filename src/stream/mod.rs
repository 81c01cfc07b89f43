//! The streaming engine.

mod mark;
mod record;
mod settings;

pub use mark::{Channels, Intent, Mark};
pub use record::{Closeup, Observer, Outcome, Record};
pub use settings::{
    CROSSFADE_MS, DEFAULT_LOOKAHEAD_MS, Format, FormatError, LOOKAHEAD_MS, MAX_CHANNELS, Settings,
};
