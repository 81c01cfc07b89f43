//! Checks saved state before any of it is applied, so that it loads whole or not at all.

use std::ops::RangeInclusive;

use nice_plug::plugin::ParamValue;
use nice_plug::prelude::*;
use serde::de::DeserializeOwned;

use super::gap_list::{MAX_GAPS, SavedGap};
use super::params::{
    LacunaParams, Listen, MARK_CHANNELS, MARK_LENGTH_MS, MarkTiming, PERCENT, STATE_VERSION,
    WindowSize,
};
use crate::inpaint::Method;
use crate::stream::{CROSSFADE_MS, LOOKAHEAD_MS};

/// Wider than any screen, in points.
const WINDOW_SIDE: RangeInclusive<f32> = 1.0..=16_384.0;
const WINDOW_ZOOM: RangeInclusive<f32> = 0.1..=10.0;

/// Why saved state was refused.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum StateError {
    #[error("it has version {0}, but this release reads version {STATE_VERSION}")]
    Version(u32),
    #[error("`{0}` is missing or damaged")]
    Damaged(String),
}

/// Accepts state only if this release understands all of it.
pub(super) fn check(state: &PluginState) -> Result<(), StateError> {
    let version = field(state, "version", |_: &u32| true)?;
    if version != STATE_VERSION {
        return Err(StateError::Version(version));
    }
    for (id, ..) in LacunaParams::default().param_map() {
        let value = state.params.get(&id);
        if !value.is_some_and(|value| is_valid(&id, value)) {
            return Err(StateError::Damaged(id));
        }
    }
    field(state, "gaps", |gaps: &Vec<SavedGap>| {
        gaps.len() <= MAX_GAPS && gaps.iter().all(SavedGap::is_valid)
    })?;
    field(state, "window", |window: &Option<WindowSize>| {
        window.is_none_or(|size| {
            WINDOW_SIDE.contains(&size.width)
                && WINDOW_SIDE.contains(&size.height)
                && WINDOW_ZOOM.contains(&size.zoom)
        })
    })?;
    Ok(())
}

fn field<T: DeserializeOwned>(
    state: &PluginState,
    name: &str,
    is_valid: impl Fn(&T) -> bool,
) -> Result<T, StateError> {
    let text = state.fields.get(name);
    text.and_then(|text| serde_json::from_str(text).ok())
        .filter(is_valid)
        .ok_or_else(|| StateError::Damaged(name.to_owned()))
}

/// The framework stores whatever value it reads, in range or not.
fn is_valid(id: &str, value: &ParamValue) -> bool {
    match (id, value) {
        ("mark" | "detect" | "bypass", ParamValue::Bool(_)) => true,
        ("mark-channel", ParamValue::I32(number)) => MARK_CHANNELS.contains(number),
        ("mark-length", ParamValue::F32(ms)) => MARK_LENGTH_MS.contains(ms),
        ("lookahead", ParamValue::F32(ms)) => LOOKAHEAD_MS.contains(ms),
        ("crossfade", ParamValue::F32(ms)) => CROSSFADE_MS.contains(ms),
        ("sensitivity" | "texture", ParamValue::F32(percent)) => PERCENT.contains(percent),
        ("mark-timing", ParamValue::String(name)) => is_variant::<MarkTiming>(name),
        ("method", ParamValue::String(name)) => is_variant::<Method>(name),
        ("listen", ParamValue::String(name)) => is_variant::<Listen>(name),
        _ => false,
    }
}

fn is_variant<T: Enum>(name: &str) -> bool {
    T::ids().is_some_and(|ids| ids.contains(&name))
}
