//! Bars under the header that say what went wrong and what to change.

use egui::{Color32, Label, Rect, RichText, StrokeKind, Ui, vec2};

use super::controls::Host;
use super::gaps::{Command, Gaps, Row, State};
use super::{theme, widgets};
use crate::inpaint::Method;
use crate::plugin::LacunaParams;
use crate::plugin::params::Listen;
use crate::stream::{LOOKAHEAD_MS, Origin};

const HEIGHT: f32 = 36.0;
/// The least Lookahead to suggest: it leaves a busy machine 60 ms to compute in.
const LEAST_ADVISED_MS: f32 = 200.0;

/// The result of something that the user did.
pub type Message = Result<String, String>;

#[derive(Default)]
pub struct Notices {
    pub message: Option<Message>,
    /// How many gaps had missed their repair when the notice was last dismissed.
    acknowledged: usize,
    /// The same for marks that were passed over, and for failures of the detector.
    acknowledged_faults: [u64; 2],
    /// The same for holes that were too long.
    acknowledged_holes: usize,
    /// Lookahead and Method in the last frame. Advice about earlier settings is withdrawn.
    settings: Option<(f32, Method)>,
}

impl Notices {
    /// Draws whatever applies, taking its room from the top of `space`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        space: &mut Rect,
        gaps: &Gaps,
        params: &LacunaParams,
        host: &mut Host,
    ) -> Option<Command> {
        if let Some(reason) = params.version.refusal.lock().take() {
            self.message = Some(Err(format!(
                "The saved state was not loaded, because {reason}."
            )));
        }
        if let Some(rate) = gaps.status.unsupported {
            let text = format!("Audio passes unchanged, because {rate}.");
            say(
                &mut bar(ui, space, theme::BAD),
                "Not repairing.",
                &text,
                theme::BAD,
            );
        } else {
            self.lateness(ui, space, gaps, params, host);
        }
        let faults = [
            (
                gaps.status.dropped,
                "Some marks were passed over.",
                "Free some processor time. A bounce misses none.",
            ),
            (
                gaps.status.failures,
                "The detector met an internal error.",
                "It has started again, but may have missed gaps.",
            ),
        ];
        for ((count, headline, text), acknowledged) in
            faults.into_iter().zip(&mut self.acknowledged_faults)
        {
            *acknowledged = count.min(*acknowledged);
            if count > *acknowledged {
                let ui = &mut bar(ui, space, theme::BAD);
                if ui.button("OK").clicked() {
                    *acknowledged = count;
                }
                say(ui, headline, text, theme::BAD);
            }
        }
        if params.listen.value() == Listen::Difference {
            let ui = &mut bar(ui, space, theme::ACCENT);
            if ui.button("Listen to the output").clicked() {
                host.set(&params.listen, Listen::Output);
            }
            let text = "You hear, and would bounce, only what the repairs changed.";
            say(ui, "Listening to the difference.", text, theme::ACCENT);
        }
        if let Some(message) = &self.message {
            let (headline, text, colour) = match message {
                Ok(text) => ("Done.", text, theme::GOOD),
                Err(text) => ("Nothing was changed.", text, theme::BAD),
            };
            let ui = &mut bar(ui, space, colour);
            let dismissed = ui.button("OK").clicked();
            say(ui, headline, text, colour);
            self.message.take_if(|_| dismissed);
        }
        self.holes(ui, space, gaps)
    }

    fn holes(&mut self, ui: &mut Ui, space: &mut Rect, gaps: &Gaps) -> Option<Command> {
        let (holes, colour) = (gaps.count(State::TooLong), State::TooLong.colour());
        self.acknowledged_holes = self.acknowledged_holes.min(holes);
        if holes == self.acknowledged_holes {
            return None;
        }
        let ui = &mut bar(ui, space, colour);
        if ui.button("Leave").clicked() {
            self.acknowledged_holes = holes;
        }
        let accepted = ui.button("Repair on the next pass").clicked();
        let headline = format!("{} too long for the Lookahead.", counted(holes, "hole"));
        say(
            ui,
            &headline,
            "Until you accept one, a bounce leaves it too.",
            colour,
        );
        accepted.then_some(Command::AcceptTooLong)
    }

    fn lateness(
        &mut self,
        ui: &mut Ui,
        space: &mut Rect,
        gaps: &Gaps,
        params: &LacunaParams,
        host: &mut Host,
    ) {
        let (late, quick) = (gaps.count(State::Late), gaps.count(State::Quick));
        let (lookahead_ms, method) = (params.lookahead.value(), params.method.value());
        let earlier = self.settings.replace((lookahead_ms, method));
        if self.acknowledged > late + quick || (earlier.is_some() && earlier != self.settings) {
            self.acknowledged = late + quick;
        }
        if late + quick == self.acknowledged {
            return;
        }
        let (headline, colour) = match late {
            0 => (
                format!("{} got only a quick fill.", counted(quick, "gap")),
                theme::WARNING,
            ),
            _ => (
                format!("{} came too late.", counted(late, "repair")),
                theme::BAD,
            ),
        };

        let advised_ms = (2.0 * lookahead_ms).clamp(LEAST_ADVISED_MS, *LOOKAHEAD_MS.end());
        let missed = |row: &&Row| matches!(row.state, State::Late | State::Quick);
        let is_automated = |row: &Row| row.gap.origin == Origin::Marked && row.mark.is_none();
        let first_pass =
            params.has_output_timing() && gaps.rows.iter().filter(missed).all(is_automated);
        let can_raise = advised_ms > lookahead_ms && !first_pass;
        let advice = match (can_raise, method == Method::Auto) {
            _ if first_pass => "Play it again: this host sends a mark too late for its first pass.",
            (true, true) => "Raise Lookahead, or free some processor time.",
            (true, false) => "Raise Lookahead, or set Method to auto.",
            (false, true) => "Free some processor time.",
            (false, false) => "Set Method to auto.",
        };

        let ui = &mut bar(ui, space, colour);
        if ui.button("Dismiss").clicked() {
            self.acknowledged = late + quick;
        }
        if can_raise
            && ui
                .button(format!("Set Lookahead to {advised_ms:.0} ms"))
                .clicked()
        {
            host.set(&params.lookahead, advised_ms);
        }
        say(
            ui,
            &headline,
            &format!("{advice} A bounce waits for every repair."),
            colour,
        );
    }
}

/// "1 gap", "2 gaps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Paints an empty bar, to be filled from the right.
fn bar(ui: &mut Ui, space: &mut Rect, colour: Color32) -> Ui {
    let rect = space.with_max_y(space.top() + HEIGHT);
    space.min.y = rect.bottom() + theme::GUTTER;
    let (fill, edge) = (
        theme::CARD.lerp_to_gamma(colour, 0.12),
        theme::CARD.lerp_to_gamma(colour, 0.45),
    );
    ui.painter().rect(
        rect,
        2 * theme::RADIUS,
        fill,
        theme::hairline(edge),
        StrokeKind::Inside,
    );
    widgets::from_right(ui, rect.shrink2(vec2(widgets::PADDING, 0.0)))
}

/// Fills the rest of a bar. Text that does not fit is shown whole in a tooltip.
fn say(ui: &mut Ui, headline: &str, text: &str, colour: Color32) {
    let ui = &mut widgets::from_left(ui, ui.available_rect_before_wrap());
    ui.label(
        RichText::new(headline)
            .font(theme::strong(12.5))
            .color(colour),
    );
    ui.add(Label::new(text).truncate());
}
