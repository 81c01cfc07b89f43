//! Drawing without a window, for benchmarks.

use std::sync::Arc;

use egui::epaint::Primitive;
use egui::{Context, Pos2, RawInput, Rect};

use super::app::{App, DEFAULT_SIZE};
use super::theme;
use crate::plugin::LacunaParams;

/// The editor at its default size, drawing to nowhere.
///
/// ```
/// use std::sync::Arc;
/// use lacuna::plugin::{LacunaParams, editor::Headless};
/// use lacuna::stream::{Channels, Format, Gap, Observer, Outcome, Repair};
/// use lacuna::dsp::SampleRate;
///
/// let params = Arc::new(LacunaParams::default());
/// let shared = params.shared.clone();
/// let mut reporter = shared.connect(Format::new(SampleRate::new(48_000)?, 1, 500.0)?);
/// reporter.input(0.into(), &[&mut [0.5; 48_000]], true, true);
/// let gap = Gap::marked(Channels::One(0), 9_000..9_960);
/// shared.gap(Repair::new(gap, Outcome::Repaired), None);
///
/// let mut editor = Headless::new(params);
/// assert!(editor.frame() > 1_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Headless {
    app: App,
    context: Context,
}

impl Headless {
    /// An editor that shows this state. Its first frame also loads the fonts.
    pub fn new(params: Arc<LacunaParams>) -> Self {
        let context = Context::default();
        theme::install(&context);
        Self {
            app: App::new(params),
            context,
        }
    }

    /// Zooms the timeline out to everything that was played or marked, which is the most to draw.
    pub fn zoom_to_fit(&mut self) {
        self.app.gaps.refresh();
        self.app.timeline.fit(&self.app.gaps);
    }

    /// Does all of a frame's work short of the graphics driver, and returns its number of vertices.
    pub fn frame(&mut self) -> usize {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, DEFAULT_SIZE)),
            ..RawInput::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        output.textures_delta.clear();
        let meshes = self
            .context
            .tessellate(output.shapes, output.pixels_per_point);
        let vertices = meshes.iter().map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) => mesh.vertices.len(),
            Primitive::Callback(_) => 0,
        });
        vertices.sum()
    }
}
