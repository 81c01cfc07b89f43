//! The parameters, and everything else that a host saves.
//!
//! Hosts store automation by identifier and as a share of the range, so the identifiers, their
//! order, the ranges and the order of each list never change.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex};

use nice_plug::prelude::*;
use serde::{Deserialize, Serialize};

use super::MAX_CHANNELS;
use super::mark_list::MarkList;
use super::saved::Version;
use super::shared::Shared;
use crate::inpaint::Method;
use crate::stream::{
    CROSSFADE_MS, Channels, DEFAULT_LOOKAHEAD_MS, LOOKAHEAD_MS, Monitor, Settings,
};

/// The values of Mark Channel, where 0 means all channels.
const MARK_CHANNELS: RangeInclusive<i32> = 0..=MAX_CHANNELS as i32;
const MARK_LENGTH_MS: RangeInclusive<f32> = 1.0..=500.0;
const PERCENT: RangeInclusive<f32> = 0.0..=100.0;
/// One packet of most voice and streaming codecs.
const DEFAULT_MARK_LENGTH_MS: f32 = 20.0;
/// Gives short times most of a control's travel: its middle is at an eighth of the range.
const TIME_SKEW: f32 = 1.0 / 3.0;
/// The hosts that are known to align with the output: Ardour and those built on it.
const OUTPUT_ALIGNED_HOSTS: [&str; 3] = ["ardour", "mixbus", "livetrax"];

/// What the host aligns automation, notes and its transport position with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum MarkTiming {
    /// Output in Ardour and the hosts built on it, otherwise Input.
    #[id = "auto"]
    Auto,
    /// The audio that enters the plugin.
    #[id = "input"]
    Input,
    /// The audio that leaves the plugin, one latency later.
    #[id = "output"]
    Output,
}

/// What the plugin plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum Listen {
    /// The repaired audio.
    #[id = "output"]
    Output,
    /// Only what the repairs changed.
    #[id = "difference"]
    Difference,
}

/// The size of the editor's window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowSize {
    /// The width in points.
    pub width: f32,
    /// The height in points.
    pub height: f32,
    /// The user's magnification.
    pub zoom: f32,
}

static METHOD_NAMES: LazyLock<[&str; Method::ALL.len()]> =
    LazyLock::new(|| Method::ALL.map(Method::name));

impl Enum for Method {
    fn variants() -> &'static [&'static str] {
        &*METHOD_NAMES
    }

    fn ids() -> Option<&'static [&'static str]> {
        Some(Self::variants())
    }

    fn to_index(self) -> usize {
        self as usize
    }

    fn from_index(index: usize) -> Self {
        Self::ALL.get(index).copied().unwrap_or_default()
    }
}

/// Everything that is saved with a project.
#[derive(Params)]
pub struct LacunaParams {
    /// On for as long as the audio is damaged.
    #[id = "mark"]
    pub mark: BoolParam,
    /// The channel that Mark applies to, counted from 1, or 0 for all.
    #[id = "mark-channel"]
    pub mark_channel: IntParam,
    /// What the host aligns marks with.
    #[id = "mark-timing"]
    pub mark_timing: EnumParam<MarkTiming>,
    /// The length in milliseconds of a mark whose end is unknown and cannot be found in the audio.
    #[id = "mark-length"]
    pub mark_length: FloatParam,
    /// Whether to look for unmarked dropouts.
    #[id = "detect"]
    pub detect: BoolParam,
    /// The detector's sensitivity in percent.
    #[id = "sensitivity"]
    pub sensitivity: FloatParam,
    /// How gaps are rebuilt.
    #[id = "method"]
    pub method: EnumParam<Method>,
    /// The latency in milliseconds.
    #[id = "lookahead"]
    pub lookahead: FloatParam,
    /// The fade on each side of a gap, in milliseconds.
    #[id = "crossfade"]
    pub crossfade: FloatParam,
    /// How much unpredictable energy to restore, in percent.
    #[id = "texture"]
    pub texture: FloatParam,
    /// What to play.
    #[id = "listen"]
    pub listen: EnumParam<Listen>,
    /// Plays the input, with the same latency.
    #[id = "bypass"]
    pub bypass: BoolParam,

    /// The marks that the user listed.
    #[persist = "gaps"]
    pub marks: MarkList,
    /// What has been played. Its detections are saved.
    #[persist = "detections"]
    pub shared: Arc<Shared>,
    /// The editor's size, once the user has chosen one.
    #[persist = "window"]
    pub window: Mutex<Option<WindowSize>>,
    #[persist = "version"]
    pub(super) version: Version,
    /// Set by the editor before it changes Listen or Bypass, which are then heard at once.
    pub(super) switched_by_hand: AtomicBool,
    host_aligns_with_output: bool,
}

impl Default for LacunaParams {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            mark: BoolParam::new("Mark", false),
            mark_channel: mark_channel(),
            mark_timing: EnumParam::new("Mark Timing", MarkTiming::Auto),
            mark_length: duration("Mark Length", DEFAULT_MARK_LENGTH_MS, MARK_LENGTH_MS)
                .with_step_size(0.1),
            detect: BoolParam::new("Detect", settings.detect),
            sensitivity: percentage("Sensitivity", settings.sensitivity),
            method: EnumParam::new("Method", settings.method),
            lookahead: duration("Lookahead", DEFAULT_LOOKAHEAD_MS, LOOKAHEAD_MS)
                .with_step_size(1.0)
                .non_automatable(),
            crossfade: FloatParam::new("Crossfade", settings.crossfade_ms, linear(CROSSFADE_MS))
                .with_step_size(0.1)
                .with_unit(" ms"),
            texture: percentage("Texture", settings.texture),
            listen: EnumParam::new("Listen", Listen::Output),
            bypass: BoolParam::new("Bypass", false).make_bypass(),
            marks: MarkList::default(),
            shared: Arc::default(),
            window: Mutex::default(),
            version: Version::default(),
            switched_by_hand: AtomicBool::new(false),
            host_aligns_with_output: host_aligns_with_output(),
        }
    }
}

impl LacunaParams {
    /// The stream's settings as the parameters stand now.
    pub fn settings(&self) -> Settings {
        Settings {
            detect: self.detect.value(),
            sensitivity: self.sensitivity.value() / 100.0,
            method: self.method.value(),
            crossfade_ms: self.crossfade.value(),
            texture: self.texture.value() / 100.0,
            max_gap_ms: None,
        }
    }

    /// What Listen and Bypass select.
    pub fn monitor(&self) -> Monitor {
        match (self.bypass.value(), self.listen.value()) {
            (true, _) => Monitor::Bypass,
            (false, Listen::Output) => Monitor::Output,
            (false, Listen::Difference) => Monitor::Difference,
        }
    }

    /// The channels that Mark Channel selects.
    pub fn marked_channels(&self) -> Channels {
        Channels::numbered(self.mark_channel.value() as usize)
    }

    /// Whether marks and the transport's position refer to the output.
    pub fn has_output_timing(&self) -> bool {
        match self.mark_timing.value() {
            MarkTiming::Auto => self.host_aligns_with_output,
            MarkTiming::Input => false,
            MarkTiming::Output => true,
        }
    }
}

/// Goes by the executable and its folder: Ardour's helpers have names of their own.
fn host_aligns_with_output() -> bool {
    let executable = std::env::current_exe().unwrap_or_default();
    executable.iter().rev().take(2).any(|part| {
        let part = part.to_string_lossy().to_lowercase();
        OUTPUT_ALIGNED_HOSTS.iter().any(|host| part.contains(host))
    })
}

fn mark_channel() -> IntParam {
    let (min, max) = MARK_CHANNELS.into_inner();
    IntParam::new("Mark Channel", 0, IntRange::Linear { min, max })
        .with_value_to_string(Arc::new(|number| match number {
            0 => "All".to_owned(),
            _ => number.to_string(),
        }))
        .with_string_to_value(Arc::new(|text| {
            let all = text.eq_ignore_ascii_case("all");
            if all { Some(0) } else { text.parse().ok() }
        }))
}

fn linear(range: RangeInclusive<f32>) -> FloatRange {
    let (min, max) = range.into_inner();
    FloatRange::Linear { min, max }
}

fn duration(name: &str, default_ms: f32, range_ms: RangeInclusive<f32>) -> FloatParam {
    let (min, max) = range_ms.into_inner();
    let factor = TIME_SKEW;
    FloatParam::new(name, default_ms, FloatRange::Skewed { min, max, factor }).with_unit(" ms")
}

fn percentage(name: &str, default_share: f32) -> FloatParam {
    FloatParam::new(name, (default_share * 100.0).round(), linear(PERCENT))
        .with_step_size(1.0)
        .with_unit("%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_equal_the_command_lines() {
        assert_eq!(LacunaParams::default().settings(), Settings::default());
    }

    #[test]
    fn methods_keep_their_order() {
        for (index, method) in Method::ALL.into_iter().enumerate() {
            assert_eq!(method.to_index(), index);
            assert_eq!(Method::variants()[index], method.name());
        }
    }
}
