//! The plugin's window.
//!
//! It shares no lock with the audio thread, and draws only on input or when the shared state
//! changes. `gaps` holds what is shown and makes every edit; the other parts draw it and return
//! commands.

mod app;
mod closeup;
mod controls;
mod drag;
mod exchange;
mod gaps;
mod header;
mod headless;
mod keys;
mod list;
mod notices;
mod review;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod view;
mod widgets;
mod window;

use std::sync::Arc;
use std::time::Duration;

use app::{App, DEFAULT_SIZE, LEAST_SIZE};
pub use headless::Headless;
use nice_plug::editor::ResizeHint;
use nice_plug::editor::dpi::LogicalSize;
use nice_plug_egui::{EguiEditor, EguiEditorState, EguiNiceSettings, create_egui_editor};
pub use window::Window;

use super::LacunaParams;

/// How often an open window looks whether it should draw. This is all that it costs when idle.
const POLL: Duration = Duration::from_millis(33);

/// The editor, as the plugin hands it to the framework.
pub type Editor = EguiEditor<Window>;

/// Makes the editor. It opens no window until the host asks for one.
pub fn create(params: Arc<LacunaParams>) -> Option<Editor> {
    let logical = |size: egui::Vec2| LogicalSize::new(size.x, size.y);
    let settings = EguiNiceSettings {
        title: "Lacuna".to_owned(),
        resize_hint: ResizeHint::resizable().with_min_logical_size(logical(LEAST_SIZE)),
        repaint_poll_interval: POLL,
        ..EguiNiceSettings::default()
    };
    let state = EguiEditorState::from_size(logical(DEFAULT_SIZE), 1.0);
    let repaint = params.shared.repaint.clone();
    create_egui_editor(state, repaint, settings, Window::new(App::new(params)))
}
