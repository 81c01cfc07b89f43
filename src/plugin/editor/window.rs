//! The editor as a window of the host: its size, and which keys it keeps.

use std::sync::Arc;

use egui::{Context, Id, Ui, Vec2, ViewportCommand, vec2};
use nice_plug::context::gui::GuiContext;
use nice_plug_egui::baseview::{self, HandlerError};
use nice_plug_egui::resizable_window::ResizableWindow;
use nice_plug_egui::{Frame, Key, KeyCapture, NiceEguiApp};

use super::app::{App, DEFAULT_SIZE, LEAST_SIZE};
use super::controls::Host;
use super::{keys, theme};
use crate::plugin::audition::Audition;
use crate::plugin::params::WindowSize;

/// The time between checks of a new size, in seconds. Some X11 hosts put the old one back.
const SIZE_CHECK_S: f64 = 0.4;
/// How often a new size is checked, and asked for again if need be.
const SIZE_CHECKS: u32 = 6;

/// The editor's contents, as the framework drives them.
pub struct Window {
    app: App,
    /// In points.
    size: Vec2,
    zoom: f32,
    wanted: Option<Wanted>,
}

/// A size that the window should take.
struct Wanted {
    size: WindowSize,
    checks_left: u32,
    next_check_s: f64,
}

impl Wanted {
    fn new(size: WindowSize) -> Self {
        Self {
            size,
            checks_left: SIZE_CHECKS,
            next_check_s: 0.0,
        }
    }
}

/// Ends the audition when the window's context is dropped, which is the only sign that it closed.
struct Silencer(Arc<Audition>);

impl Drop for Silencer {
    fn drop(&mut self) {
        self.0.silence();
    }
}

impl Window {
    pub(super) fn new(app: App) -> Self {
        Self {
            app,
            size: DEFAULT_SIZE,
            zoom: 1.0,
            wanted: None,
        }
    }

    fn current(&self) -> WindowSize {
        WindowSize {
            width: self.size.x,
            height: self.size.y,
            zoom: self.zoom,
        }
    }

    fn take_wanted_size(&mut self, context: &Context) {
        let (now_s, user_acts) = context.input(|input| (input.time, input.pointer.any_pressed()));
        self.wanted
            .take_if(|wanted| wanted.checks_left == 0 || user_acts);
        let Some(wanted) = &mut self.wanted else {
            return;
        };
        // A new zoom takes effect a frame later, and a size is understood at the zoom in effect.
        if context.zoom_factor() != wanted.size.zoom {
            return context.set_zoom_factor(wanted.size.zoom);
        }
        if now_s >= wanted.next_check_s {
            wanted.checks_left -= 1;
            wanted.next_check_s = now_s + SIZE_CHECK_S;
            let size = vec2(wanted.size.width, wanted.size.height).max(LEAST_SIZE);
            if (size - context.content_rect().size()).length() > 2.0 {
                context.send_viewport_cmd(ViewportCommand::InnerSize(size));
            }
        }
        context.request_repaint_after_secs(SIZE_CHECK_S as f32);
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
        Host::connect(&context, host, self.app.params.clone());
        let guard = Arc::new(Silencer(self.app.params.shared.audition.clone()));
        context.data_mut(|data| data.insert_temp(Id::NULL, guard));
        self.app.reopen();
        self.wanted = self.app.params.window.lock().unwrap().map(Wanted::new);
        Ok(())
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut Frame) {
        self.take_wanted_size(ui.ctx());
        ResizableWindow::new("window")
            .min_size(LEAST_SIZE)
            .show(ui, |ui| self.app.show(ui));
        frame.set_key_capture(match ui.ctx().text_edit_focused() {
            true => KeyCapture::CaptureAll,
            false => KeyCapture::CaptureKeys(
                keys::OWN
                    .iter()
                    .filter_map(|name| name.parse::<Key>().ok())
                    .collect(),
            ),
        });
    }

    fn resized(&mut self, size: baseview::WindowSize) {
        self.size = vec2(size.logical.width as f32, size.logical.height as f32).max(LEAST_SIZE);
        *self.app.params.window.lock().unwrap() = Some(self.current());
    }

    fn zoom_factor_changed(&mut self, zoom: f32) {
        self.zoom = zoom;
        let size = self.current();
        self.wanted.get_or_insert(Wanted::new(size));
        *self.app.params.window.lock().unwrap() = Some(size);
    }
}
