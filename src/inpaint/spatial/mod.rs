//! Rebuilds a channel from the others and from its own past and future.

use super::{Cancel, Excerpt};

/// How much audio before a gap the model learns from, in milliseconds.
pub const PAST_MS: f32 = 2000.0;

/// The model that one solve hands to the next.
#[derive(Default)]
pub struct Memory {}

/// Rebuilds the wanted spans of all tracks together.
pub fn complete(_excerpt: &mut Excerpt, _memory: &mut Memory, _cancel: &Cancel) {}
