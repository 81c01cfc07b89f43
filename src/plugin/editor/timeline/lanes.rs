//! Draws each channel's waveform and gaps, at a cost that hardly depends on how much is in view.

use egui::emath::GuiRounding;
use egui::{Color32, Mesh, Painter, Rangef, Rect, lerp, pos2};

use crate::plugin::editor::gaps::{Gaps, State};
use crate::plugin::editor::theme;
use crate::plugin::editor::view::Axis;
use crate::plugin::peaks::{BIN_SAMPLES, Peak, Peaks};
use crate::stream::{Channels, Position};

/// The most columns of waveform in a frame, over all channels. Beyond it they grow wider.
const MAX_COLUMNS: usize = 6_000;
/// The most peaks read in a frame. Beyond it, each column shows an even sample of its peaks.
const MAX_READS: usize = 24_000;
/// The narrowest that a gap is drawn, in points.
const LEAST_GAP_WIDTH: f32 = 2.0;
/// A gap at least this wide, in points, is translucent, so that the waveform shows through.
const TRANSLUCENT_WIDTH: f32 = 6.0;

/// A rectangle divided among channels.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub rect: Rect,
    pub count: usize,
}

impl Lanes {
    pub fn heights(self, channels: Channels) -> Rangef {
        let top =
            |lane: usize| self.rect.top() + self.rect.height() * lane as f32 / self.count as f32;
        let lanes = channels.among(self.count);
        Rangef::new(top(lanes.start), top(lanes.end))
    }

    pub fn channel_at(self, y: f32) -> usize {
        let share = (y - self.rect.top()) / self.rect.height();
        ((share * self.count as f32) as usize).min(self.count - 1)
    }

    pub fn paint_waveforms(self, painter: &Painter, axis: Axis, peaks: &Peaks) {
        let scale = painter.pixels_per_point();
        let pixels = (self.rect.width() * scale) as usize;
        let column_pixels = (pixels * self.count).div_ceil(MAX_COLUMNS).max(1);
        let (columns, width) = (pixels / column_pixels + 2, column_pixels as f32 / scale);
        let reads = (MAX_READS / (columns * self.count)).max(1);
        // Columns are fixed to the timeline, so that the outline does not shimmer as it scrolls.
        let bins = axis.samples_per_point() * f64::from(width) / BIN_SAMPLES as f64;
        let first = (axis.view.start / BIN_SAMPLES as f64 / bins).floor();
        let left = axis
            .x(Position((first * bins * BIN_SAMPLES as f64) as i64))
            .round_to_pixels(scale);

        let mut mesh = Mesh::default();
        mesh.reserve_vertices(4 * columns * self.count);
        mesh.reserve_triangles(2 * columns * self.count);
        for channel in 0..self.count {
            let lane = self.heights(Channels::One(channel));
            if channel > 0 {
                painter.hline(self.rect.x_range(), lane.min, theme::hairline(theme::LINE));
            }
            let middle = lane.center().round_to_pixel_center(scale);
            // A square-root scale keeps quiet audio visible without a gain control.
            let height = |level: f32| (level.abs().sqrt() * 0.46 * lane.span()).max(0.5 / scale);
            for column in 0..columns {
                if let Some(peak) =
                    outline(peaks, channel, (first + column as f64) * bins, bins, reads)
                {
                    let x = left + column as f32 * width;
                    let (top, bottom) = (middle - height(peak.max), middle + height(peak.min));
                    mesh.add_colored_rect(
                        Rect::from_min_max(pos2(x, top), pos2(x + width, bottom)),
                        theme::WAVE,
                    );
                }
            }
        }
        painter.add(mesh);
    }

    /// Where gaps crowd into one point of the screen, the most pressing state shows. With one
    /// lane, that lane shows the gaps of every channel.
    pub fn paint_gaps(self, painter: &Painter, axis: Axis, gaps: &Gaps) {
        let columns = self.rect.width() as usize + 1;
        // One line of columns for each lane, after one for the gaps that are in all lanes.
        let mut states = vec![None; columns * (self.count + 1)];
        let columns_per_sample = 1.0 / axis.samples_per_point();
        let column = |position: Position| {
            ((position.0 as f64 - axis.view.start) * columns_per_sample) as usize
        };
        for (_, row) in gaps.between(axis.view.span()) {
            let line = match row.gap.channels {
                Channels::One(channel) if channel >= gaps.format.channels() => continue,
                Channels::One(channel) if self.count > 1 => channel + 1,
                _ => 0,
            };
            let first = column(row.gap.start).min(columns - 1);
            let last = column(row.gap.end)
                .max(first + LEAST_GAP_WIDTH as usize)
                .min(columns);
            for state in &mut states[line * columns..][first..last] {
                *state = Some(row.state).max(*state);
            }
        }

        let mut mesh = Mesh::default();
        let scale = painter.pixels_per_point();
        let mut fill = |x: Rangef, y: Rangef, colour: Color32| {
            mesh.add_colored_rect(Rect::from_x_y_ranges(x, y).round_to_pixels(scale), colour);
        };
        for (line, states) in states.chunks(columns).enumerate() {
            let y = self.heights(line.checked_sub(1).map_or(Channels::All, Channels::One));
            let mut left = self.rect.left();
            for run in states.chunk_by(Option::<State>::eq) {
                let x = Rangef::new(left, left + run.len() as f32);
                left = x.max;
                let Some(colour) = run[0].map(State::colour) else {
                    continue;
                };
                if x.span() < TRANSLUCENT_WIDTH || y.span() < TRANSLUCENT_WIDTH * 2.0 {
                    fill(x, y, colour);
                } else {
                    fill(x, y, colour.gamma_multiply(0.3));
                    fill(x, Rangef::new(y.min, y.min + 3.0), colour);
                }
            }
        }
        painter.add(mesh);
    }
}

/// The peak of `length` bins from `start`, from at most `reads` of them.
fn outline(peaks: &Peaks, channel: usize, start: f64, length: f64, reads: usize) -> Option<Peak> {
    let first = start.floor() as i64;
    if length < 1.0 {
        // A bin spans several columns, so join the centres of the bins and avoid a staircase.
        let (own, offset) = (
            peaks.get(channel, first)?,
            (start - first as f64 - 0.5) as f32,
        );
        let neighbour = peaks
            .get(channel, first + offset.signum() as i64)
            .unwrap_or(own);
        return Some(Peak {
            min: lerp(own.min..=neighbour.min, offset.abs()),
            max: lerp(own.max..=neighbour.max, offset.abs()),
        });
    }
    let end = ((start + length).floor() as i64).max(first + 1);
    let stride = ((end - first) as usize).div_ceil(reads);
    let held = (first..end)
        .step_by(stride)
        .filter_map(|bin| peaks.get(channel, bin));
    held.reduce(|a, b| Peak {
        min: a.min.min(b.min),
        max: a.max.max(b.max),
    })
}
