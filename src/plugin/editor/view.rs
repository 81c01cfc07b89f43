//! The mapping between the timeline and the screen, with zooming, scrolling and a ruler.

use std::ops::{Range, RangeInclusive};

use egui::{Align2, Painter, Rangef, Rect, Response, pos2};

use super::theme;
use crate::dsp::SampleRate;
use crate::stream::Position;

/// The scroll that zooms by a factor of e, in points. A wheel's notch is about 40.
const ZOOM_SCROLL: f32 = 160.0;

/// The visible part of the timeline, in samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    pub start: f64,
    pub length: f64,
}

impl View {
    pub fn of(span: Range<Position>) -> Self {
        Self {
            start: span.start.0 as f64,
            length: (span.end - span.start).max(1) as f64,
        }
    }

    pub fn end(self) -> f64 {
        self.start + self.length
    }

    /// The whole samples in view.
    pub fn span(self) -> Range<Position> {
        Position(self.start as i64)..Position(self.end() as i64)
    }

    pub fn across(self, x: Rangef) -> Axis {
        Axis { view: self, x }
    }

    /// Magnifies about the point that is `share` of the way across.
    pub fn zoom(&mut self, factor: f64, share: f64, lengths: RangeInclusive<f64>) {
        let length = (self.length / factor)
            .min(*lengths.end())
            .max(*lengths.start());
        self.start += share * (self.length - length);
        self.length = length;
    }

    /// Scrolls as little as it takes to stay inside `limits`.
    pub fn keep_within(&mut self, limits: Self) {
        self.start = self.start.min(limits.end() - self.length).max(limits.start);
    }

    /// Zooms with the wheel or a pinch, and scrolls with a sideways wheel or the middle button.
    pub fn steer(&mut self, response: &Response, lengths: RangeInclusive<f64>) {
        let Some(pointer) = response.hover_pos() else {
            return;
        };
        let (scroll, pinch) = response
            .ctx
            .input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        let rect = response.rect;
        let share = f64::from((pointer.x - rect.left()) / rect.width());
        let factor = f64::from(pinch * (scroll.y / ZOOM_SCROLL).exp());
        if factor != 1.0 {
            self.zoom(factor, share, lengths);
        }
        let mut shift = scroll.x;
        if response.dragged_by(egui::PointerButton::Middle) {
            shift += response.drag_delta().x;
        }
        self.start -= f64::from(shift / rect.width()) * self.length;
    }
}

/// A view laid across the screen.
#[derive(Clone, Copy)]
pub struct Axis {
    pub view: View,
    pub x: Rangef,
}

impl Axis {
    pub fn samples_per_point(self) -> f64 {
        self.view.length / f64::from(self.x.span())
    }

    pub fn x(self, position: Position) -> f32 {
        self.x.min + ((position.0 as f64 - self.view.start) / self.samples_per_point()) as f32
    }

    pub fn position(self, x: f32) -> Position {
        Position(
            (self.view.start + f64::from(x - self.x.min) * self.samples_per_point()).round() as i64,
        )
    }

    /// Where a span lies, cut off a little beyond the screen so that huge shapes are never drawn.
    pub fn range(self, span: Range<Position>) -> Rangef {
        let limits = self.x.expand(20.0);
        Rangef::new(
            limits.clamp(self.x(span.start)),
            limits.clamp(self.x(span.end)),
        )
    }

    /// Draws ticks at round times from `origin`, at least `spacing` points apart. `label` gets a
    /// tick's distance from there in samples, and the decimals of a second that tell ticks apart.
    pub fn ruler(
        self,
        painter: &Painter,
        rect: Rect,
        (origin, rate): (Position, SampleRate),
        spacing: f32,
        label: impl Fn(i64, usize) -> String,
    ) {
        let hz = f64::from(rate.hz());
        let step_s = round_step(f64::from(spacing) * self.samples_per_point() / hz);
        let decimals = (-step_s.log10() - 1e-9).ceil().max(0.0) as usize;
        let tick_at = |position: f64| ((position - origin.0 as f64) / (step_s * hz)).floor() as i64;
        let painter = painter.with_clip_rect(rect);
        for tick in tick_at(self.view.start)..=tick_at(self.view.end()) {
            let offset = (tick as f64 * step_s * hz).round() as i64;
            let x = self.x(origin + offset);
            let stroke = theme::hairline(theme::CONTROL_HOVERED);
            painter.vline(x, rect.y_range().shrink(3.0), stroke);
            let text =
                painter.layout_no_wrap(label(offset, decimals), theme::SMALL, theme::TEXT_DIM);
            let place =
                Align2::LEFT_CENTER.anchor_size(pos2(x + 5.0, rect.center().y), text.size());
            if rect.x_range().contains(place.left()) && rect.x_range().contains(place.right()) {
                painter.galley(place.min, text, theme::TEXT_DIM);
            }
        }
    }
}

/// The shortest round time of at least `least_s`, in seconds.
fn round_step(least_s: f64) -> f64 {
    let (unit_s, multiples) = match least_s {
        ..=10.0 => (10_f64.powf(least_s.log10().floor()), [1.0, 2.0, 5.0, 10.0]),
        ..=120.0 => (15.0, [1.0, 2.0, 4.0, 8.0]),
        ..=3600.0 => (300.0, [1.0, 2.0, 6.0, 12.0]),
        _ => return (least_s / 3600.0).ceil() * 3600.0,
    };
    let mut steps = multiples.into_iter().map(|multiple| multiple * unit_s);
    steps.find(|step| *step >= least_s).unwrap_or(least_s)
}
