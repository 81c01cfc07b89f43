//! The four panes of a close-up: waveform and spectrogram, before and after.

use std::sync::Arc;

use egui::{
    Align2, Color32, Context, Painter, Rangef, Rect, TextureHandle, TextureOptions, pos2, vec2,
};

use super::spectrogram;
use super::waveform::{Waveform, drawable};
use crate::dsp::SampleRate;
use crate::plugin::editor::gaps::{Row, State};
use crate::plugin::editor::theme;
use crate::plugin::editor::view::View;
use crate::stream::{Channels, Closeup, Gap};

/// The space between panes, in points.
pub const PANE_GAP: f32 = 4.0;
/// The level at the top of a pane, over the peak of the repaired audio. Louder damage is cut off.
const HEADROOM: f32 = 1.15;

/// A close-up, ready to draw.
pub struct Picture {
    pub audio: Arc<Closeup>,
    /// The channel and the stretch that `audio` holds.
    pub covered: Gap,
    full_scale: f32,
    spectrograms: [TextureHandle; 2],
    pub view: View,
}

impl Picture {
    pub fn new(
        context: &Context,
        audio: Arc<Closeup>,
        channels: Channels,
        rate: SampleRate,
    ) -> Self {
        let (start, end) = (audio.start, audio.start + audio.before.len() as i64);
        let peak = audio
            .after
            .iter()
            .fold(0.0, |peak, sample| drawable(*sample).abs().max(peak));
        Self {
            covered: Gap::marked(channels, start..end),
            view: View::of(start..end),
            full_scale: (HEADROOM * peak).max(f32::EPSILON),
            spectrograms: spectrogram::pictures(&audio, rate)
                .map(|image| context.load_texture("spectrogram", image, TextureOptions::LINEAR)),
            audio,
        }
    }

    /// The upper and lower pane: its rectangle, its caption, and whether it shows the repair.
    fn panes(rect: Rect, state: State) -> [(Rect, &'static str, bool); 2] {
        let upper = rect.with_max_y(rect.center().y - PANE_GAP / 2.0);
        let lower = rect.with_min_y(rect.center().y + PANE_GAP / 2.0);
        let after = match state {
            State::Pending => "After, as last played",
            _ => "After",
        };
        [(upper, "Before", false), (lower, after, state.is_filled())]
    }

    pub fn paint_waveforms(&self, painter: &Painter, rect: Rect, row: Row) {
        let axis = self.view.across(rect.x_range());
        let (gap, colour) = (row.gap.span(), row.state.colour());
        for (pane, caption, repaired) in Self::panes(rect, row.state) {
            painter.rect_filled(pane, theme::RADIUS, theme::WELL);
            let tinted = Rect::from_x_y_ranges(axis.range(gap.clone()), pane.y_range());
            painter.rect_filled(tinted, 0, colour.gamma_multiply(0.1));
            painter.hline(
                pane.x_range(),
                pane.center().y,
                theme::hairline(theme::LINE),
            );
            let waveform = Waveform {
                start: self.audio.start,
                samples: if repaired {
                    &self.audio.after
                } else {
                    &self.audio.before
                },
                full_scale: self.full_scale,
            };
            for (span, colour) in [
                (self.covered.start..gap.start + 1, theme::WAVE_BRIGHT),
                (gap.end..self.covered.end, theme::WAVE_BRIGHT),
                (
                    gap.start..gap.end + 1,
                    if repaired { colour } else { theme::TEXT },
                ),
            ] {
                waveform.paint(painter, axis, pane.y_range().shrink(3.0), span, colour);
            }
            let text = painter.layout_no_wrap(caption.to_owned(), theme::strong(11.0), theme::TEXT);
            let place = Rect::from_min_size(pane.min + vec2(8.0, 5.0), text.size());
            painter.rect_filled(
                place.expand2(vec2(5.0, 2.0)),
                theme::RADIUS,
                theme::WELL.gamma_multiply(0.85),
            );
            painter.galley(place.min, text, theme::TEXT);
        }
    }

    pub fn paint_spectrograms(&self, painter: &Painter, rect: Rect, row: Row, rate: SampleRate) {
        let whole = View::of(self.covered.span()).across(Rangef::new(0.0, 1.0));
        let shown = whole.x(self.view.span().start)..=whole.x(self.view.span().end);
        let uv = Rect::from_x_y_ranges(shown, 0.0..=1.0);
        for (pane, _, repaired) in Self::panes(rect, row.state) {
            painter.image(
                self.spectrograms[usize::from(repaired)].id(),
                pane,
                uv,
                Color32::WHITE,
            );
            let gap = self
                .view
                .across(pane.x_range())
                .range(row.gap.span())
                .intersection(pane.x_range());
            painter.rect_filled(
                Rect::from_x_y_ranges(gap, pane.top()..=pane.top() + 2.0),
                0,
                row.state.colour(),
            );
            for (hz, label) in [(1_000.0, "1k"), (4_000.0, "4k"), (12_000.0, "12k")] {
                let height = spectrogram::height_of(hz, rate);
                if height < 0.9 {
                    let place = pos2(pane.right() + 5.0, pane.bottom() - height * pane.height());
                    painter.text(
                        place,
                        Align2::LEFT_CENTER,
                        label,
                        theme::SMALL,
                        theme::TEXT_DIM,
                    );
                }
            }
        }
    }
}
