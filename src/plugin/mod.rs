//! The VST3 and CLAP plugin.

mod audition;
mod blocks;
pub mod editor;
mod history;
mod kept;
mod lacuna;
mod listed;
mod mark_list;
mod marks;
mod params;
mod peaks;
mod preview;
mod processor;
mod remembered;
mod saved;
mod schedule;
mod shared;
mod state;
mod switches;
mod timeline;

pub use lacuna::Lacuna;
pub use params::LacunaParams;
pub use shared::{Reporter, Shared};

/// The most channels. Hosts store Mark Channel as a share of this, so it never changes.
const MAX_CHANNELS: usize = 16;
/// The channels of the sidechain.
const SIDECHAIN_CHANNELS: usize = 2;
