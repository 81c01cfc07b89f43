//! The VST3 and CLAP plugin.

mod gap_list;
mod history;
mod params;
mod peaks;
mod schedule;
mod shared;
mod state;

pub use gap_list::{Action, EditError, GapId, GapList, ListedGap, MAX_GAPS};
pub use history::Counts;
pub use params::{LacunaParams, Listen, MarkTiming};
pub use peaks::{BIN_SAMPLES, Peak, Peaks};
pub use shared::{Reporter, Shared, Status};
pub use state::WindowSize;
