//! Moving a gap, dragging its edges and drawing a new one, in the timeline or the close-up.

use egui::{
    Align2, Color32, CursorIcon, Painter, PointerButton, Rangef, Rect, Response, Stroke, pos2, vec2,
};

use super::gaps::{Command, Row, State, length_text};
use super::theme;
use super::view::Axis;
use crate::dsp::SampleRate;
use crate::stream::{Channels, Gap, Position};

/// How near the pointer has to be to an edge, in points.
pub const REACH: f32 = 5.0;
/// A gap narrower than this, in points, has no room for three grips and can only be selected.
const LEAST_WIDTH: f32 = 12.0;

/// What the pointer has hold of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    Start(Row),
    End(Row),
    Body(Row),
    /// Empty space, where a drag makes a mark on these channels.
    Blank(Channels),
}

impl Grip {
    /// The part of `row` that is at `x`, if it can be dragged.
    pub fn on(row: Row, axis: Axis, x: f32) -> Option<Self> {
        let Rangef { min, max } = axis.range(row.gap.span());
        if !row.is_editable() || max - min < LEAST_WIDTH {
            return None;
        }
        let inside = REACH.min((max - min) / 3.0);
        match x {
            _ if x < min - REACH || x > max + REACH => None,
            _ if x < min + inside => Some(Self::Start(row)),
            _ if x > max - inside => Some(Self::End(row)),
            _ => Some(Self::Body(row)),
        }
    }

    fn cursor(self) -> CursorIcon {
        match self {
            Self::Start(_) | Self::End(_) => CursorIcon::ResizeHorizontal,
            Self::Body(_) => CursorIcon::Grab,
            Self::Blank(_) => CursorIcon::Crosshair,
        }
    }
}

/// A drag under way. The list changes only when it ends, and Escape calls it off.
#[derive(Clone, Copy, Debug)]
pub struct Drag {
    pub grip: Grip,
    from: Position,
    to: Position,
}

impl Drag {
    /// Starts, continues or ends the drag in `slot`. `grip_at` says what is at a point.
    pub fn track(
        slot: &mut Option<Self>,
        response: &Response,
        axis: Axis,
        grip_at: impl Fn(egui::Pos2) -> Grip,
    ) -> Option<Command> {
        let context = &response.ctx;
        if response.drag_started_by(PointerButton::Primary)
            && let Some(origin) = context.input(|input| input.pointer.press_origin())
        {
            let (grip, from) = (grip_at(origin), axis.position(origin.x));
            *slot = Some(Self {
                grip,
                from,
                to: from,
            });
        }
        let Some(drag) = slot else {
            if let Some(pointer) = response.hover_pos() {
                context.set_cursor_icon(grip_at(pointer).cursor());
            }
            return None;
        };
        context.set_cursor_icon(drag.grip.cursor());
        if let Some(pointer) = response.interact_pointer_pos() {
            drag.to = axis.position(axis.x.clamp(pointer.x));
        }
        if response.dragged() {
            return None;
        }
        let drag = slot.take()?;
        let dropped = context.input(|input| input.pointer.primary_released());
        (dropped && drag.to != drag.from).then(|| match drag.row() {
            Some(row) => Command::Reshape(row, drag.gap()),
            None => Command::Add(drag.gap()),
        })
    }

    pub fn row(&self) -> Option<Row> {
        match self.grip {
            Grip::Start(row) | Grip::End(row) | Grip::Body(row) => Some(row),
            Grip::Blank(_) => None,
        }
    }

    /// Where the gap would be if it were dropped now. An edge may cross the other.
    pub fn gap(&self) -> Gap {
        let shift = self.to - self.from;
        let (channels, a, b) = match self.grip {
            Grip::Start(Row { gap, .. }) => (gap.channels, gap.start + shift, gap.end),
            Grip::End(Row { gap, .. }) => (gap.channels, gap.start, gap.end + shift),
            Grip::Body(Row { gap, .. }) => (gap.channels, gap.start + shift, gap.end + shift),
            Grip::Blank(channels) => (channels, self.from, self.to),
        };
        let start = a.min(b);
        Gap::marked(channels, start..a.max(b).max(start + 1))
    }

    /// Draws the gap in its new place, with its length.
    pub fn paint(&self, painter: &Painter, axis: Axis, heights: Rangef, rate: SampleRate) {
        let (gap, colour) = (self.gap(), State::Pending.colour());
        let rect = Rect::from_x_y_ranges(axis.range(gap.span()), heights);
        painter.rect_filled(rect, 0, colour.gamma_multiply(0.2));
        paint_handles(painter, rect, colour);
        let text = painter.layout_no_wrap(length_text(gap, rate), theme::SMALL, theme::BACKDROP);
        let place = Align2::CENTER_TOP.anchor_size(rect.center_top() + vec2(0.0, 4.0), text.size());
        painter.rect_filled(place.expand2(vec2(5.0, 2.0)), theme::RADIUS, colour);
        painter.galley(place.min, text, theme::BACKDROP);
    }
}

/// Draws the edges of a gap, with handles if there is room to drag them.
pub fn paint_handles(painter: &Painter, rect: Rect, colour: Color32) {
    for x in [rect.left(), rect.right()] {
        painter.vline(x, rect.y_range(), Stroke::new(1.0, colour));
        if rect.width() >= LEAST_WIDTH {
            let size = vec2(5.0, rect.height().min(18.0));
            painter.rect_filled(
                Rect::from_center_size(pos2(x, rect.center().y), size),
                2,
                colour,
            );
        }
    }
}
