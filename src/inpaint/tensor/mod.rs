//! Tensor completion over channels, frames and samples.

use super::{Cancel, Excerpt, Method};

/// How much audio before a gap the tensor holds, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// The model that one solve hands to the next.
#[derive(Default)]
pub struct Memory {}

/// Rebuilds the wanted spans of all tracks together.
pub fn complete(_excerpt: &mut Excerpt, _method: Method, _memory: &mut Memory, _cancel: &Cancel) {}
