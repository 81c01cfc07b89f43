//! Drives the window as a user would, through pointer and keyboard events.

mod controls;
mod editing;
mod files;
mod listing;
mod review;
mod showing;

use std::ops::Range;
use std::sync::Arc;

use egui::{Event, Modifiers, PointerButton, Pos2, Rect, pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use nice_plug::context::gui::{GuiContext, GuiContextInner};
use nice_plug::prelude::*;
use parking_lot::Mutex;

use super::app::{App, DEFAULT_SIZE};
use super::controls::Host;
use super::gaps::{Command, State};
use super::theme;
use crate::detect::Kind;
use crate::dsp::SampleRate;
use crate::inpaint::Method;
use crate::plugin::{LacunaParams, Shared};
use crate::stream::{
    Channels, Closeup, Format, Gap, Intent, Mark, Observer, Origin, Outcome, Position, Repair,
};

const HZ: u32 = 48_000;
/// The samples in the timeline before it is zoomed.
const IN_VIEW: i64 = 12 * HZ as i64;
/// A gap of 20 ms at one second, and the audio around it.
const GAP: Range<i64> = 48_000..48_960;
const MARGIN: i64 = 1_440;

/// What the host was told, by the parameter's name.
#[derive(Clone, Debug, PartialEq)]
enum Told {
    Begin(String),
    Set(String, f32),
    End(String),
}

#[derive(Default)]
struct FakeHost {
    told: Mutex<Vec<Told>>,
}

// SAFETY, throughout: `Rig` keeps the parameters for longer than its window.
impl GuiContextInner for FakeHost {
    fn plugin_api(&self) -> PluginApi {
        PluginApi::Clap
    }

    unsafe fn raw_begin_set_parameter(&self, param: ParamPtr) {
        self.told
            .lock()
            .push(Told::Begin(unsafe { param.name() }.to_owned()));
    }

    unsafe fn raw_set_parameter_normalized(&self, param: ParamPtr, normalized: f32) {
        unsafe {
            param._internal_set_normalized_value(normalized);
            let told = Told::Set(param.name().to_owned(), param.unmodulated_plain_value());
            self.told.lock().push(told);
        }
    }

    unsafe fn raw_end_set_parameter(&self, param: ParamPtr) {
        self.told
            .lock()
            .push(Told::End(unsafe { param.name() }.to_owned()));
    }

    fn get_state(&self) -> PluginState {
        unreachable!("the editor never reads the state")
    }

    fn set_state(&self, _: PluginState) {
        unreachable!("the editor never replaces the state")
    }

    fn request_restart(&self) {}
}

struct Rig {
    window: Harness<'static, App>,
    params: Arc<LacunaParams>,
    shared: Arc<Shared>,
    host: Arc<FakeHost>,
}

impl Rig {
    /// A window on an active plugin that has played nothing.
    fn new(channels: usize) -> Self {
        let params = Arc::<LacunaParams>::default();
        let (shared, connected) = (params.shared.clone(), params.clone());
        let host = Arc::<FakeHost>::default();
        shared.connect(format(channels));
        let context = GuiContext::new(host.clone());
        let window = Harness::builder()
            .with_size(DEFAULT_SIZE + egui::vec2(16.0, 16.0))
            .with_step_dt(0.05)
            .with_max_steps(40)
            .with_context_setup(move |window| {
                theme::install(window);
                Host::connect(window, context, connected);
            })
            .build_ui_state(|ui, app: &mut App| app.show(ui), App::new(params.clone()));
        Self {
            window,
            params,
            shared,
            host,
        }
    }

    /// Two seconds of stereo were played, and `GAP` was detected and repaired in both channels.
    fn with_gap() -> Self {
        let mut rig = Self::new(2);
        rig.play(0..96_000);
        rig.report(0..2, GAP, Outcome::Repaired);
        rig
    }

    /// Moves the playhead. No audio is kept, so the close-ups are those that are reported.
    fn play(&mut self, span: Range<i64>) {
        let format = self.shared.status().format.unwrap();
        let mut audio = vec![vec![0.5]; format.channels()];
        let block: Vec<_> = audio.iter_mut().map(Vec::as_mut_slice).collect();
        self.shared
            .connect(format)
            .input(Position(span.end - 1), &block, true, true);
        self.window.run();
    }

    fn report(&mut self, channels: Range<usize>, span: Range<i64>, outcome: Outcome) {
        let (start, after) = (
            span.start - MARGIN,
            tone(span.start - MARGIN..span.end + MARGIN),
        );
        let mut before = after.clone();
        before[MARGIN as usize..after.len() - MARGIN as usize].fill(f32::NAN);
        let closeup = Closeup {
            start: start.into(),
            before,
            after,
        };
        for channel in channels {
            self.shared.gap(
                record(channel, span.clone(), outcome),
                Some(closeup.clone()),
            );
        }
        self.window.run();
    }

    fn click(&mut self, label: &str) {
        self.window.get_by_label(label).click();
        self.window.run();
    }

    /// Draws until work on other threads has ended.
    fn wait_while(&mut self, is_busy: impl Fn(&App) -> bool) {
        for _ in 0..3 {
            self.window.step();
            while is_busy(self.window.state()) {
                std::thread::yield_now();
                self.window.step();
            }
        }
    }

    fn shows(&self, text: &str) -> bool {
        self.window
            .query_all_by_label_contains(text)
            .next()
            .is_some()
    }

    fn rect(&self, label: &str) -> Rect {
        self.window.get_by_label(label).rect()
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.window.event(Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers,
        });
        self.window.run_steps(2);
    }

    /// Presses at `from` and moves to `to`, without letting go.
    fn hold(&mut self, from: Pos2, to: Pos2) {
        self.window.hover_at(from);
        self.button(from, true);
        for share in [0.5, 1.0] {
            self.window.hover_at(from.lerp(to, share));
            self.window.step();
        }
    }

    fn drag(&mut self, from: Pos2, to: Pos2) {
        self.hold(from, to);
        self.button(to, false);
        self.window.run();
    }

    fn press(&mut self, modifiers: Modifiers, key: egui::Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.window.run();
    }

    /// Where a sample of a channel is in the timeline.
    fn in_timeline(&self, position: i64, channel: usize) -> Pos2 {
        let (rect, lanes) = (
            self.rect("Timeline"),
            self.window.state().gaps.format.channels(),
        );
        rect.lerp_inside([
            position as f32 / IN_VIEW as f32,
            (channel as f32 + 0.5) / lanes as f32,
        ])
    }

    /// Where a sample is in the close-up of `GAP`.
    fn in_closeup(&self, position: i64) -> Pos2 {
        let rect = self.rect("Close-up waveform");
        let share =
            (position - GAP.start + MARGIN) as f32 / (GAP.end - GAP.start + 2 * MARGIN) as f32;
        pos2(rect.left() + share * rect.width(), rect.center().y)
    }

    fn listed(&self) -> Vec<Mark> {
        self.params.marks.all(rate())
    }

    fn rows(&self) -> Vec<(Gap, State)> {
        let rows = self.window.state().gaps.rows.iter();
        rows.map(|row| (row.gap, row.state)).collect()
    }

    fn told(&self) -> Vec<Told> {
        std::mem::take(&mut self.host.told.lock())
    }
}

fn rate() -> SampleRate {
    SampleRate::new(HZ).unwrap()
}

fn format(channels: usize) -> Format {
    Format::new(rate(), channels, 500.0).unwrap()
}

fn tone(span: Range<i64>) -> Vec<f32> {
    span.map(|position| 0.5 * (position as f32 * 0.05).sin())
        .collect()
}

fn detected(channels: Channels, span: Range<i64>) -> Gap {
    Gap {
        origin: Origin::Detected {
            kind: Kind::Zeros,
            confidence: 0.9,
        },
        ..Gap::marked(channels, span)
    }
}

fn record(channel: usize, span: Range<i64>, outcome: Outcome) -> Repair {
    Repair {
        method: (outcome == Outcome::Repaired).then_some(Method::Auto),
        ..Repair::new(detected(Channels::One(channel), span), outcome)
    }
}

fn marked(mut repair: Repair) -> Repair {
    repair.gap.origin = Origin::Marked;
    repair
}
