//! One gap up close, before and after, with the buttons that edit it.

mod picture;
mod spectrogram;
pub mod toolbar;
mod waveform;

use std::sync::Arc;

use egui::{Id, Rect, Role, Sense, Ui, WidgetInfo};
use picture::{PANE_GAP, Picture};

use super::drag::{self, Drag, Grip};
use super::gaps::{Command, Gaps, Row, State};
use super::review::Review;
use super::theme;
use super::view::View;
use super::widgets::{self, Card};
use crate::stream::{Channels, Gap};

/// The fewest samples in view: enough room to put an edge on any one of them.
const LEAST_SAMPLES: f64 = 48.0;
/// The waveform's share of the width. The spectrogram has the rest.
const WAVEFORM_SHARE: f32 = 0.6;
const RULER_HEIGHT: f32 = 18.0;
const LABEL_SPACING: f32 = 50.0;
/// The room for the spectrograms' frequencies.
const SCALE_WIDTH: f32 = 24.0;

#[derive(Default)]
pub struct CloseupPanel {
    picture: Option<Picture>,
    drag: Option<Drag>,
    /// The gap that was shown last.
    shown: Option<Gap>,
}

impl CloseupPanel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        gaps: &mut Gaps,
        review: &mut Review,
    ) -> Option<Command> {
        let Card { bar, body } = Card::paint(ui, rect);
        let Some(row) = self.choose(widgets::is_aiming_at(ui, rect), gaps) else {
            widgets::from_left(ui, bar).label(widgets::title("Close-up"));
            let advice = "Select a gap to see and hear it before and after the repair.";
            widgets::placeholder(ui, body, "No gap selected", advice);
            return None;
        };
        let footer = body.with_min_y(body.bottom() - theme::CONTROL_HEIGHT);
        let body = body.with_max_y(footer.top() - theme::GUTTER);
        let pressed =
            toolbar::heading(ui, bar, row, gaps).or(toolbar::footer(ui, footer, row, gaps, review));
        // A button acts on the selection, which the latest gap is not yet.
        if pressed.is_some() && gaps.selected().is_none() {
            gaps.select(Some(row.gap));
        }
        self.load(ui, row.gap, gaps, review);
        let Some(picture) = &mut self.picture else {
            let (headline, advice) = match row.state {
                _ if review.is_busy() => ("Repairing", ""),
                State::Ignored => (
                    "This gap is left as it is",
                    "Press Accept to mark it, or Delete to hand it back to the detector.",
                ),
                _ => (
                    "Play this part to see it",
                    "Audio is kept once it has been played, but is not saved with the project.",
                ),
            };
            widgets::placeholder(ui, body, headline, advice);
            return pressed;
        };

        let (panes, ruler) = body.split_top_bottom_at_y(body.bottom() - RULER_HEIGHT + 4.0);
        let panes = panes.with_max_x(panes.right() - SCALE_WIDTH);
        let (waves, spectra) = panes.split_left_right_at_fraction(WAVEFORM_SHARE);
        let spectra = spectra.with_min_x(spectra.left() + PANE_GAP);
        let response = ui.interact(waves, Id::unique("close-up"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Close-up waveform"));
        let whole = View::of(picture.covered.span());
        picture.view.steer(&response, LEAST_SAMPLES..=whole.length);
        if response.double_clicked() {
            picture.view = whole;
        }
        picture.view.keep_within(whole);
        let axis = picture.view.across(waves.x_range());
        let dragged = Drag::track(&mut self.drag, &response, axis, |pointer| {
            Grip::on(row, axis, pointer.x).unwrap_or(Grip::Blank(row.gap.channels))
        });

        let rate = gaps.format.rate();
        let painter = ui.painter_at(waves);
        picture.paint_waveforms(&painter, waves, row);
        picture.paint_spectrograms(ui.painter(), spectra, row, rate);
        match &self.drag {
            Some(drag) => drag.paint(&painter, axis, waves.y_range(), rate),
            None if row.is_editable() => {
                let gap = Rect::from_x_y_ranges(axis.range(row.gap.span()), waves.y_range());
                drag::paint_handles(&painter, gap, row.state.colour());
            }
            None => {}
        }
        if let Some(position) = review.playhead() {
            painter.vline(
                axis.x(position),
                waves.y_range(),
                theme::hairline(theme::TEXT),
            );
        }
        for x in [waves.x_range(), spectra.x_range()] {
            let rect = Rect::from_x_y_ranges(x, ruler.top()..=ruler.top() + RULER_HEIGHT);
            picture.view.across(x).ruler(
                ui.painter(),
                rect,
                (row.gap.start, rate),
                LABEL_SPACING,
                |offset, decimals| {
                    let ms = offset as f64 * 1000.0 / f64::from(rate.hz());
                    format!("{ms:.0$} ms", decimals.saturating_sub(3))
                },
            );
        }
        toolbar::channel_button(ui, waves, row.gap, gaps);
        pressed.or(dragged)
    }

    /// The selected gap, or else the latest. That one stays while the pointer is here, so that a
    /// click never lands on a gap that has only just arrived.
    fn choose(&mut self, pointer_here: bool, gaps: &Gaps) -> Option<Row> {
        let held = self.shown.filter(|_| pointer_here || self.drag.is_some());
        let index = gaps
            .selected()
            .or_else(|| gaps.find(held?))
            .or_else(|| gaps.latest());
        let row = index.map(|index| gaps.rows[index]);
        self.shown = row.map(|row| row.gap);
        row
    }

    /// Keeps the picture while it covers the gap, as it does after an edit, until there is a newer.
    fn load(&mut self, ui: &Ui, gap: Gap, gaps: &Gaps, review: &Review) {
        let channel = gaps.shown_channel(gap);
        let channels = Channels::One(channel);
        self.picture
            .take_if(|picture| !picture.covered.overlaps(Gap { channels, ..gap }));
        let Some(audio) = review
            .closeup(channel)
            .or_else(|| gaps.closeup(gap))
            .filter(|audio| !audio.before.is_empty())
        else {
            return;
        };
        let old = self.picture.as_ref();
        if old.is_some_and(|old| Arc::ptr_eq(&old.audio, &audio)) {
            return;
        }
        let mut picture = Picture::new(ui.ctx(), audio, channels, gaps.format.rate());
        if let Some(old) = old.filter(|old| {
            old.view.length < old.covered.samples().min(picture.covered.samples()) as f64
        }) {
            picture.view = old.view;
        }
        self.picture = Some(picture);
    }
}
