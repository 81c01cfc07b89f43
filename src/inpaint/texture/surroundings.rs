//! How loud each band is on the two sides of a gap.

use super::{BANDS, MOST_BANDS};
use crate::dsp::add_scaled;
use crate::inpaint::cells::Cells;
use crate::inpaint::site::Site;

/// The frames on each side, by the hops from the gap's edge to their centre.
const CONTEXT_HOPS: [usize; 7] = [0, 1, 2, 3, 5, 8, 14];

/// The usual levels are those of every third frame, over so many hops before the gap.
const USUAL_HOPS: usize = 72;

/// Energies under this share of the loudest band nearby all count as silence: -70 dB.
const FLOOR: f32 = 1e-7;

/// Brings natural logarithms of energy to about the range of the other features.
pub const LOG_SCALE: f32 = 4.0;

/// The logarithm of each band's energy, against the loudest nearby.
pub type Logs = [f32; MOST_BANDS];

/// The audio around one gap.
pub struct Surroundings {
    pub loudest: f32,
    /// Before and after, from the nearest frame outwards.
    sides: [[Logs; CONTEXT_HOPS.len()]; 2],
    /// Of the mean energy and of the least.
    usual: [Logs; 2],
    /// In hops: the gap, and the audio before and after it.
    lengths: [f32; 3],
}

impl Surroundings {
    /// Measures the sides of a gap, unless they are silent.
    pub fn measure(site: &Site, cells: &mut Cells) -> Option<Self> {
        let (hop, gap) = (cells.hop(), &site.gap);
        let past: Vec<_> =
            (site.reliable_in(gap.start.saturating_sub(USUAL_HOPS * hop)..gap.start)).collect();
        // Earlier fills count only where less than a frame was recorded since.
        let recorded = past.last().filter(|span| span.end == gap.start);
        let first =
            (recorded.map_or(gap.start, |span| span.start)).min(gap.start.saturating_sub(2 * hop));
        let (before, after) = (&site.samples[first..gap.start], &site.samples[gap.end..]);
        let mut side = |audio: &[f32], edge: usize, direction: isize| {
            // Where the audio ends, the last frame that fits stands for those beyond.
            let furthest = audio.len().saturating_sub(hop);
            CONTEXT_HOPS.map(|hops| {
                let distance = furthest.min(hops * hop) as isize;
                cells.levels(audio, edge as isize + direction * distance)
            })
        };
        let mut sides = [side(before, before.len(), -1), side(after, 0, 1)];
        if before.is_empty() {
            sides[0] = sides[1].clone();
        }
        let centres = past.iter().flat_map(|span| {
            (span.start + hop..span.end.saturating_sub(hop))
                .rev()
                .step_by(3 * hop)
        });
        let (mut mean, mut least) = (sides[0][1].clone(), sides[0][1].clone());
        let mut count = 1.0;
        for centre in centres {
            let levels = cells.levels(site.samples, centre as isize);
            add_scaled(&mut mean, 1.0, &levels);
            (least.iter_mut().zip(levels)).for_each(|(least, level)| *least = least.min(level));
            count += 1.0;
        }
        mean.iter_mut().for_each(|sum| *sum /= count);
        let loudest = (sides.iter().flatten().flatten()).fold(0.0, |most, level| level.max(most));
        let logs = |levels: &Vec<f32>| logs(levels, loudest);
        loudest.is_normal().then(|| Self {
            loudest,
            sides: sides.each_ref().map(|side| side.each_ref().map(logs)),
            usual: [&mean, &least].map(logs),
            lengths: [gap.len(), before.len(), after.len()].map(|len| len as f32 / hop as f32),
        })
    }

    /// Whether less than a hop of audio follows the gap.
    pub fn is_one_sided(&self) -> bool {
        self.lengths[2] < 1.0
    }

    /// The straight line between the sides, so many `hops` into the gap, and features against it.
    pub fn describe(&self, hops: usize) -> (Logs, Vec<f32>) {
        let [len, before, after] = self.lengths;
        let [since, until] = [hops as f32, (len - hops as f32).max(0.0)];
        // A side counts as far as it fills a frame. Nothing tells how long an open gap lasts.
        let [from_before, from_after] =
            [(before, until), (after, since)].map(|(side, far)| side.min(1.0) * (far + 0.5));
        let along = from_after / (from_before + from_after);
        let [first, last] = self.sides.map(|side| side[1]);
        let line: Logs =
            std::array::from_fn(|band| first[band] + along * (last[band] - first[band]));
        let is_closed = f32::from(after > 0.0);
        let mut features = Vec::new();
        for frame in self.sides[0].iter().chain(&self.usual) {
            features.extend(offsets(frame, &line));
        }
        for frame in &self.sides[1] {
            features.extend(offsets(frame, &line).map(|offset| is_closed * offset));
        }
        features.extend(line[..BANDS].iter().map(|log| log + 1.5));
        let lengths = [since, is_closed * until, before, after];
        features.extend(lengths.map(|hops| hops.min(32.0).ln_1p() - 1.5));
        features.extend(lengths.map(|hops| 2.0 / (1.0 + hops)));
        features.extend([2.0 * along - 1.0, 4.0 * along * (1.0 - along), is_closed]);
        (line, features)
    }
}

/// How far the bands that the network knows lie above `line`.
pub fn offsets(logs: &Logs, line: &Logs) -> impl Iterator<Item = f32> {
    (0..BANDS).map(|band| (logs[band] - line[band]).clamp(-3.0, 3.0))
}

/// The [`Logs`] of `levels`. Bands that it lacks are silent.
pub fn logs(levels: &[f32], loudest: f32) -> Logs {
    std::array::from_fn(|band| {
        (levels.get(band).unwrap_or(&0.0) / loudest + FLOOR).ln() / LOG_SCALE
    })
}
