//! The editor, drawn without a window.

use std::sync::Arc;

use lacuna::plugin::LacunaParams;
use lacuna::plugin::editor::Headless;
use lacuna::stream::{Channels, Gap, Kind, Method, Observer, Origin, Outcome, Repair};

use crate::Scale;
use crate::audio::Clip;
use crate::meter::{self, ms};

const GAPS: i64 = 10_000;
const FRAMES: i64 = 200;
/// Samples from one gap to the next.
const SPACING: i64 = 2_400;

/// A frame with the timeline zoomed out over 10,000 gaps, at rest and while more arrive.
pub fn frame(_: Scale) {
    let clip = Clip::music(48_000, 2, 10);
    let params = Arc::new(LacunaParams::default());
    let shared = params.shared.clone();
    let mut reporter = shared.connect(clip.format());
    let mut audio = clip.channels.clone();
    let block: Vec<_> = audio.iter_mut().map(Vec::as_mut_slice).collect();
    for position in (0..GAPS * SPACING).step_by(clip.frames()) {
        reporter.input(position.into(), &block, true, true);
    }
    let report = |index: i64| {
        let record = Repair {
            method: Some(Method::Auto),
            ..Repair::new(
                Gap {
                    origin: Origin::Detected {
                        kind: Kind::Zeros,
                        confidence: 1.0,
                    },
                    ..Gap::marked(
                        Channels::One((index % 2) as usize),
                        index * SPACING..index * SPACING + 480,
                    )
                },
                Outcome::Repaired,
            )
        };
        shared.gap(record, None);
    };
    (0..GAPS).for_each(report);
    let mut editor = Headless::new(params);
    editor.zoom_to_fit();
    editor.frame();
    for (name, arriving) in [("at rest", false), ("with a new gap in every frame", true)] {
        let cost = meter::cost(|| {
            for index in 0..FRAMES {
                if arriving {
                    report(GAPS + index);
                }
                editor.frame();
            }
        });
        println!(
            "  {GAPS} gaps, {name}: {:.2} ms a frame",
            ms(cost.cpu) / FRAMES as f64
        );
    }
}
