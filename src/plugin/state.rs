//! Brings saved state up to date and checks it before any of it is applied, so that it loads whole
//! or not at all.

use std::ops::RangeInclusive;

use nice_plug::plugin::ParamValue;
use nice_plug::prelude::*;
use serde::de::DeserializeOwned;

use super::mark_list::MAX_MARKS;
use super::params::{LacunaParams, WindowSize};
use super::saved::{SavedDetection, SavedMark, VERSION};

/// Wider than any screen, in points.
const WINDOW_SIDE: RangeInclusive<f32> = 1.0..=16_384.0;
const WINDOW_ZOOM: RangeInclusive<f32> = 0.1..=10.0;

/// Why saved state was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum StateError {
    #[error("a newer Lacuna saved it: it has version {0}, and this one reads up to {VERSION}")]
    Newer(u32),
    #[error("`{0}` is missing or damaged")]
    Damaged(String),
}

/// Leaves state that is complete and sound, or else only the reason why it is not.
pub fn filter(state: &mut PluginState) {
    if let Err(error) = upgrade(state).and_then(|()| check(state)) {
        nice_error!("Lacuna refused the saved state and kept its settings: {error}");
        let reason = serde_json::Value::from(error.to_string());
        state.params.clear();
        state.fields = [("version".to_owned(), reason.to_string())].into();
    }
}

fn upgrade(state: &mut PluginState) -> Result<(), StateError> {
    match field(state, "version", |version: &u32| *version > 0)? {
        1 => drop(
            state
                .fields
                .insert("detections".to_owned(), "[]".to_owned()),
        ),
        VERSION => {}
        newer => return Err(StateError::Newer(newer)),
    }
    Ok(())
}

/// A parameter that is missing gets its default.
fn check(state: &mut PluginState) -> Result<(), StateError> {
    let defaults = LacunaParams::default();
    for (id, param, _) in defaults.param_map() {
        // SAFETY: `defaults` owns the parameter.
        let (default, is_valid) = unsafe { describe(param, state.params.get(&id)) };
        if !is_valid {
            return Err(StateError::Damaged(id));
        }
        state.params.entry(id).or_insert(default);
    }
    field(state, "gaps", |marks: &Vec<SavedMark>| {
        marks.len() <= MAX_MARKS && marks.iter().all(|mark| mark.read().is_some())
    })?;
    field(state, "detections", |found: &Vec<SavedDetection>| {
        found.iter().all(|detection| detection.read().is_some())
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

/// A parameter's value as it would be saved, and whether it can take `saved`: the framework stores
/// whatever it reads, in range or not. The parameter may be changed.
///
/// # Safety
/// The parameter must be alive.
unsafe fn describe(param: ParamPtr, saved: Option<&ParamValue>) -> (ParamValue, bool) {
    // SAFETY: The caller keeps the parameter alive.
    unsafe {
        let (value, range) = (
            param.unmodulated_plain_value(),
            param.preview_plain(0.0)..=param.preview_plain(1.0),
        );
        let default = match param {
            ParamPtr::FloatParam(_) => ParamValue::F32(value),
            ParamPtr::IntParam(_) => ParamValue::I32(value as i32),
            ParamPtr::BoolParam(_) => ParamValue::Bool(value > 0.5),
            ParamPtr::EnumParam(list) => ParamValue::String(
                (*list)
                    .unmodulated_plain_id()
                    .unwrap_or_default()
                    .to_owned(),
            ),
        };
        let is_valid = match (param, saved) {
            (_, None) | (ParamPtr::BoolParam(_), Some(ParamValue::Bool(_))) => true,
            (ParamPtr::FloatParam(_), Some(ParamValue::F32(value))) => range.contains(value),
            (ParamPtr::IntParam(_), Some(&ParamValue::I32(value))) => {
                range.contains(&(value as f32))
            }
            (ParamPtr::EnumParam(list), Some(ParamValue::String(id))) => (*list).set_from_id(id),
            _ => false,
        };
        (default, is_valid)
    }
}
