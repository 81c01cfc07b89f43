//! The editor as a window of the host: its size, and which keys it keeps.

use egui::{Context, Ui, ViewportCommand, vec2};
use nice_plug::context::gui::GuiContext;
use nice_plug_egui::baseview::{self, HandlerError};
use nice_plug_egui::resizable_window::ResizableWindow;
use nice_plug_egui::{Frame, Key, KeyCapture, NiceEguiApp};

use super::app::{App, LEAST_SIZE};
use super::controls::Host;
use super::theme;
use crate::plugin::WindowSize;

/// The keys that the editor uses outside text fields. All others, such as Space, reach the host.
const OWN_KEYS: [&str; 8] = [
    "ArrowUp",
    "ArrowDown",
    "Delete",
    "Backspace",
    "Escape",
    "Tab",
    "z",
    "Z",
];

/// The editor's contents, as the framework drives them.
pub struct Window {
    app: App,
    zoom: f32,
    /// The size saved with the project, until the window has asked for it.
    to_restore: Option<WindowSize>,
}

impl Window {
    pub(super) fn new(app: App) -> Self {
        Self {
            app,
            zoom: 1.0,
            to_restore: None,
        }
    }

    /// A new zoom takes effect a frame later, and a size is understood at the zoom in effect.
    fn restore(&mut self, context: &Context) {
        let Some(saved) = self.to_restore else { return };
        if context.zoom_factor() != saved.zoom {
            return context.set_zoom_factor(saved.zoom);
        }
        self.to_restore = None;
        let size = vec2(saved.width, saved.height).max(LEAST_SIZE);
        if (size - context.content_rect().size()).length() > 2.0 {
            context.send_viewport_cmd(ViewportCommand::InnerSize(size));
        }
    }
}

impl NiceEguiApp for Window {
    fn build(
        &mut self,
        context: Context,
        host: GuiContext,
        _: &mut Frame,
    ) -> Result<(), HandlerError> {
        theme::install(&context);
        Host::connect(&context, host);
        self.app.reopen();
        self.to_restore = *self.app.params.window.lock();
        Ok(())
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut Frame) {
        self.restore(ui.ctx());
        ResizableWindow::new("window")
            .min_size(LEAST_SIZE)
            .show(ui, |ui| self.app.show(ui));
        frame.set_key_capture(match ui.ctx().text_edit_focused() {
            true => KeyCapture::CaptureAll,
            false => KeyCapture::CaptureKeys(
                OWN_KEYS
                    .iter()
                    .filter_map(|name| name.parse::<Key>().ok())
                    .collect(),
            ),
        });
    }

    fn resized(&mut self, size: baseview::WindowSize) {
        let size = vec2(size.logical.width as f32, size.logical.height as f32).max(LEAST_SIZE);
        *self.app.params.window.lock() = Some(WindowSize {
            width: size.x,
            height: size.y,
            zoom: self.zoom,
        });
    }

    fn zoom_factor_changed(&mut self, zoom: f32) {
        self.zoom = zoom;
    }
}
