//! Starting points that trade latency for quality.

use egui::{Rect, Ui};

use super::Host;
use crate::plugin::LacunaParams;
use crate::plugin::editor::widgets;
use crate::stream::{DEFAULT_LOOKAHEAD_MS, Settings};

/// What a preset changes from the defaults. Marks, Listen and Bypass are never touched.
struct Preset {
    name: &'static str,
    help: &'static str,
    lookahead_ms: f32,
}

const PRESETS: [Preset; 3] = [
    Preset {
        name: "Live",
        help: "20 ms of latency. A cut is hidden at once, so an abrupt ending may be extended too.",
        lookahead_ms: 20.0,
    },
    Preset {
        name: "Broadcast",
        help: "The defaults: 500 ms of latency. Gaps of up to 200 ms are rebuilt from both sides.",
        lookahead_ms: DEFAULT_LOOKAHEAD_MS,
    },
    Preset {
        name: "Studio",
        help: "2 s of latency, for long gaps, slow methods and busy sessions.",
        lookahead_ms: 2000.0,
    },
];

impl Preset {
    fn is_in_use(&self, params: &LacunaParams) -> bool {
        params.settings() == Settings::default() && params.lookahead.value() == self.lookahead_ms
    }

    fn apply(&self, params: &LacunaParams, host: &mut Host) {
        let settings = Settings::default();
        host.set(&params.detect, settings.detect);
        host.set(&params.sensitivity, (100.0 * settings.sensitivity).round());
        host.set(&params.method, settings.method);
        host.set(&params.crossfade, settings.crossfade_ms);
        host.set(&params.texture, (100.0 * settings.texture).round());
        host.set(&params.lookahead, self.lookahead_ms);
    }
}

pub fn show(ui: &mut Ui, rect: Rect, params: &LacunaParams, host: &mut Host) {
    let entries = PRESETS.map(|preset| (preset.name, preset.help));
    let current = PRESETS.iter().position(|preset| preset.is_in_use(params));
    if let Some(index) = widgets::segments(ui, rect, &entries, current) {
        PRESETS[index].apply(params, host);
    }
}
