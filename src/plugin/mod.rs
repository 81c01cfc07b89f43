//! The VST3 and CLAP plugin.

mod blocks;
pub mod editor;
mod gap_list;
mod history;
mod lacuna;
mod listed;
mod marks;
mod params;
mod peaks;
mod processor;
mod remembered;
mod schedule;
mod shared;
mod state;
mod timeline;

pub use gap_list::{Action, EditError, GapId, GapList, ListedGap, MAX_GAPS};
pub use lacuna::Lacuna;
pub use params::{LacunaParams, Listen, MarkTiming, WindowSize};
pub use peaks::{BIN_SAMPLES, Peak, Peaks};
pub use shared::{Reporter, Shared, Status};

/// The most channels that the plugin takes. Projects store Mark channel against this range.
pub const MAX_CHANNELS: usize = 16;
