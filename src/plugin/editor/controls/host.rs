//! Parameter changes, told to the host as gestures so that it can record and undo them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use egui::{Context, Id};
use nice_plug::context::gui::GuiContext;
use nice_plug::prelude::Param;
use parking_lot::Mutex;

use crate::plugin::LacunaParams;

/// Ends a gesture.
type Release = Box<dyn FnOnce(&GuiContext) + Send>;

/// The way to the host. Without a host, changes go nowhere.
///
/// At most one gesture is open, and dropping this ends it: a window that closes in the middle of a
/// drag would otherwise leave the host writing automation.
#[derive(Default)]
pub struct Host {
    context: Option<GuiContext>,
    params: Option<Arc<LacunaParams>>,
    open: Option<Release>,
}

impl Host {
    /// Connects a window to the host. The framework does not say when a window closes, so the
    /// window's context owns the connection and drops it then.
    pub fn connect(window: &Context, host: GuiContext, params: Arc<LacunaParams>) {
        let this = Self::of(window);
        let mut this = this.lock();
        (this.context, this.params) = (Some(host), Some(params));
    }

    pub fn of(window: &Context) -> Arc<Mutex<Self>> {
        window.data_mut(|data| Arc::clone(data.get_temp_mut_or_default(Id::NULL)))
    }

    /// Opens a gesture. If `resting` is given, the parameter returns to it when the gesture ends.
    pub fn grab(&mut self, param: &impl Param, resting: Option<f32>) {
        self.release();
        let Some(context) = &self.context else { return };
        context.param_setter().begin_set_parameter(param);
        let param = param.as_ptr();
        // SAFETY: the context follows the pointer only while the plugin, which owns it, lives.
        self.open = Some(Box::new(move |context| unsafe {
            if let Some(resting) = resting {
                context.raw_set_parameter_normalized(param, resting);
            }
            context.raw_end_set_parameter(param);
        }));
    }

    /// Changes the parameter that was grabbed.
    pub fn drag(&self, param: &impl Param, normalized: f32) {
        if let (Some(context), Some(params)) = (&self.context, &self.params) {
            if [params.listen.as_ptr(), params.bypass.as_ptr()].contains(&param.as_ptr()) {
                params.switched_by_hand.store(true, Relaxed);
            }
            let on_step = param.preview_plain(normalized);
            context.param_setter().set_parameter(param, on_step);
        }
    }

    /// Ends the open gesture, if there is one.
    pub fn release(&mut self) {
        if let (Some(release), Some(context)) = (self.open.take(), &self.context) {
            release(context);
        }
    }

    /// Makes the host offer to save the project. The framework has no call for that, but the
    /// bundles say so after every gesture, and one on a parameter without automation is harmless.
    pub fn announce_change(&mut self, unautomated: &impl Param) {
        self.grab(unautomated, None);
        self.release();
    }

    /// A whole gesture, unless the parameter has this value already.
    pub fn set<P: Param>(&mut self, param: &P, value: P::Plain) {
        if value != param.unmodulated_plain_value() {
            self.grab(param, None);
            self.drag(param, param.preview_normalized(value));
            self.release();
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // The framework panics if the host destroyed the plugin before its window.
        let _ = catch_unwind(AssertUnwindSafe(|| self.release()));
    }
}
