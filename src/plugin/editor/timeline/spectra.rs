//! The kept audio as a spectrogram. It is made in tiles, which last until their audio changes.

use std::collections::HashMap;
use std::ops::Range;

use egui::{Color32, ColorImage, Context, Painter, Rangef, Rect, TextureHandle, TextureOptions};

use super::lanes::Lanes;
use crate::dsp::{SampleRate, spectrogram};
use crate::plugin::editor::view::Axis;
use crate::plugin::kept::Kept;
use crate::stream::{Channels, Position};

const COLUMNS: i64 = 32;
/// Columns beyond each side of a tile, so that no seam shows.
const OVERLAP: i64 = 2;
/// For all channels together.
const ROWS: usize = 256;
/// The least and the most time from one column to the next.
const HOPS_MS: [f32; 2] = [5.0, 300.0];
/// More are left to later frames, so that the window answers at once.
const TILES_PER_FRAME: usize = 8;

struct Tile {
    revision: u64,
    /// All channels, one above the other.
    texture: TextureHandle,
}

#[derive(Default)]
pub struct Spectra {
    /// Those that were last in view, by their span.
    tiles: HashMap<Range<Position>, Tile>,
}

impl Spectra {
    /// Where no audio is kept, what lies beneath shows.
    pub fn paint(
        &mut self,
        painter: &Painter,
        axis: Axis,
        lanes: Lanes,
        kept: &Kept,
        rate: SampleRate,
    ) {
        let [least, most] = HOPS_MS.map(|ms| rate.samples(ms));
        let hop = (axis.samples_per_point() as usize)
            .clamp(least, most)
            .next_power_of_two() as i64;
        let (shown, length) = (axis.view.span(), COLUMNS * hop);
        let margin = OVERLAP as f32 / (COLUMNS + 2 * OVERLAP) as f32;
        let uv = Rect::from_x_y_ranges(margin..=1.0 - margin, 0.0..=1.0);
        let (mut old, mut made) = (std::mem::take(&mut self.tiles), 0);
        for index in shown.start.0.div_euclid(length)..=shown.end.0.div_euclid(length) {
            let span = Position(index * length)..Position((index + 1) * length);
            let read = span.start - OVERLAP * hop..span.end + OVERLAP * hop;
            let Some(revision) = kept.revision(read.clone()) else {
                continue;
            };
            let mut tile = old.remove(&span);
            if tile.as_ref().is_none_or(|tile| tile.revision != revision) {
                made += 1;
                if made <= TILES_PER_FRAME {
                    let texture = draw(painter.ctx(), kept, read, lanes, rate);
                    tile = Some(Tile { revision, texture });
                }
            }
            let Some(tile) = tile else { continue };
            let x = Rangef::new(axis.x(span.start), axis.x(span.end));
            let rect = Rect::from_x_y_ranges(x, lanes.heights(Channels::All));
            painter.image(tile.texture.id(), rect, uv, Color32::WHITE);
            self.tiles.insert(span, tile);
        }
        if made > TILES_PER_FRAME {
            painter.ctx().request_repaint();
        }
    }
}

fn draw(
    context: &Context,
    kept: &Kept,
    span: Range<Position>,
    lanes: Lanes,
    rate: SampleRate,
) -> TextureHandle {
    let (columns, rows) = ((COLUMNS + 2 * OVERLAP) as usize, ROWS / lanes.count.max(2));
    let (clips, length) = (kept.within(span.clone()), span.end - span.start);
    let is_kept = |column: usize| {
        let centre = span.start + (2 * column as i64 + 1) * length / (2 * columns as i64);
        clips.iter().any(|clip| clip.span().contains(&centre))
    };
    let is_kept: Vec<_> = (0..columns).map(is_kept).collect();
    let mut pixels = Vec::new();
    for channel in 0..lanes.count {
        let mut samples = vec![0.0; length as usize];
        for clip in &clips {
            let held = clip.channels.get(channel).map_or(&[][..], Vec::as_slice);
            samples[(clip.start - span.start) as usize..][..held.len()].copy_from_slice(held);
        }
        let shades = spectrogram::full_scale_shades(&samples, rate, [columns, rows]);
        pixels.extend(
            shades
                .into_iter()
                .zip(is_kept.iter().cycle())
                .map(|(shade, is_kept)| {
                    let [red, green, blue] = spectrogram::colour(shade);
                    Color32::from_rgba_unmultiplied(red, green, blue, u8::MAX * u8::from(*is_kept))
                }),
        );
    }
    let image = ColorImage::new([columns, rows * lanes.count], pixels);
    context.load_texture("timeline", image, TextureOptions::LINEAR)
}
