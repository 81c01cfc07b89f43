//! Gaps without clean edges: mutes, and gaps that were coded, resampled or filtered afterwards.
//!
//! Such a gap has a quiet core, shoulders of coding noise or ringing, and then a step or a ramp
//! up to the programme. The edges are sought from the core outwards.

use std::ops::Range;

use super::clip::{Clip, TINY, db, mean, peak, power, quantile};
use super::predictor::Predictor;
use super::suspect::{CERTAIN, Suspect, grade};
use super::{Kind, LSB, Verdict, flat, mute, rest};

const BLOCK_MS: f32 = 0.25;
/// Lengths in blocks: what is compared inside an edge, and just and well outside it.
const INSIDE: usize = 16;
const JUST_OUTSIDE: usize = 8;
const OUTSIDE: usize = 32;
/// Coding noise spreads over about this many blocks, 30 ms.
const SHOULDER: usize = 120;
/// All that is 25 dB under the audio nearby is equally silent, so that the step from a shoulder
/// down to the core does not pass for the edge.
const FLOOR: f32 = 0.005;
/// An edge with less contrast is none, and one with this much more ends the search.
const LEAST_CONTRAST_DB: f32 = 9.0;
const CLEAR_CONTRAST_DB: f32 = 15.0;
const LONGEST_MS: f32 = 400.0;
/// Coding and resampling also spoil about this much of the audio beside a gap.
const MARGIN_MS: f32 = 1.5;

/// Decides on a dip in level at the candidate.
pub fn examine(suspect: &Suspect) -> Option<Verdict> {
    let (mut clip, at) = suspect.clip(2.0 * SHOULDER as f32 * BLOCK_MS, LONGEST_MS);
    clip.erase_gaps();
    let core = at..(at + clip.rate.samples(INSIDE as f32 * BLOCK_MS + 1.0)).min(clip.samples.len());
    if flat::is_abrupt_run(&clip, core.start.midpoint(core.end)) {
        return None;
    }
    examine_around(suspect, &clip, core.clone()).or_else(|| {
        // A high-pass filter leaves a slow tail in the gap, which the treble does not show.
        // The treble dips between any two pulses, though, so the edges must be breaks.
        let dip = Dip::find(&clip, &clip.differenced().differenced(), core)?;
        let [before, after] = clip.sides(&dip.span, 10.0).map(power);
        let tail = power(clip.before(dip.span.end, dip.span.len() / 2));
        let dies_away = grade(db(tail, before.min(after)), -6.0, -12.0);
        dip.judge(suspect, &clip, 13.0 * (1.0 - dip.breaks * dies_away))
    })
}

/// Decides on the dip that has the quiet `core`.
pub fn examine_around(suspect: &Suspect, clip: &Clip, core: Range<usize>) -> Option<Verdict> {
    // Any slow wave is quiet for a moment where it crosses zero.
    let is_crossing = grade(clip.rate.ms(core.len()), 2.0, 1.0);
    let dip = Dip::find(clip, clip, core)?;
    dip.judge(suspect, clip, 8.0 * is_crossing * (1.0 - dip.breaks))
}

/// A stretch that is much quieter than the audio on both sides.
struct Dip {
    span: Range<usize>,
    fall_db: f32,
    rise_db: f32,
    depth_db: f32,
    /// From 0 to 1: how surely it stays at one level.
    evenness: f32,
    /// From 0 to 1: how surely the waveform breaks at both edges.
    breaks: f32,
}

impl Dip {
    /// Measures the dip around `core` in `view`, which is `clip` or its treble.
    fn find(clip: &Clip, view: &Clip, core: Range<usize>) -> Option<Self> {
        let block = clip.rate.samples(BLOCK_MS);
        let inside = core.len().min(INSIDE * block);
        let lead = view.before(core.start + inside, inside + 2 * SHOULDER * block);
        let powers: Vec<_> = lead.rchunks(block).map(power).collect();
        let fall = find_edge(&powers, inside / block, None)?;
        let tail = &view.samples[core.end - inside..];
        let powers: Vec<_> = tail.chunks(block).map(power).collect();
        let rise = find_edge(&powers, inside / block, Some(fall.outside))?;
        let span = core.start + inside - fall.at * block..core.end - inside + rise.at * block;
        let is_known = clip
            .gaps
            .iter()
            .any(|gap| gap.contains(&span.start.midpoint(span.end)));
        if is_known || span.is_empty() || span.start < OUTSIDE * block {
            return None;
        }
        let floor = Floor::of(view, &span);
        // Sounds start with a break, but none stops with one, so the cut says the most.
        let [cut_db, resumption_db] = breaks_db(clip, &span);
        Some(Self {
            span,
            fall_db: fall.contrast_db,
            rise_db: rise.contrast_db,
            depth_db: db(fall.outside.min(rise.outside), floor.power),
            evenness: floor.evenness,
            breaks: grade(cut_db, 0.0, 10.0) * grade(resumption_db, -6.0, 6.0),
        })
    }

    fn judge(&self, suspect: &Suspect, clip: &Clip, handicap: f32) -> Option<Verdict> {
        let ramp_ms = mute::ramp_ms(clip, &self.span);
        let points = self.points(clip.rate.ms(self.span.len()), ramp_ms) - handicap;
        // Most dips end here, since no context makes up for so much.
        if !suspect.standard.is_met(points + CERTAIN / 2.0) {
            return None;
        }
        let widened = |ms| clip.widen(&self.span, clip.rate.samples(ms));
        let doubt = rest::doubt(suspect, clip, &widened(ramp_ms), self.depth_db);
        let kind = if ramp_ms > 0.0 {
            Kind::Mute
        } else {
            Kind::Blurred
        };
        suspect.closed(clip, widened(ramp_ms + MARGIN_MS), kind, points - doubt)
    }

    /// How unlike a natural lull it is. Those fall by up to about 15 dB at once, and by 40 dB in
    /// all; between the pulses of a low note they are brief.
    fn points(&self, ms: f32, ramp_ms: f32) -> f32 {
        // A long ramp blunts its edges, but no natural lull has a level floor.
        let is_muted = self.evenness * grade(self.depth_db, 22.0, 32.0);
        let blunted_db = is_muted * (2.0 + ramp_ms);
        let edges = 6.0 * grade(self.fall_db + blunted_db, 10.0, 19.0)
            + 3.0 * grade(self.rise_db + blunted_db, 9.0, 16.0);
        let depth = 3.0 * grade(self.depth_db, 15.0, 32.0)
            + 3.5 * grade(self.depth_db, 38.0, 58.0).max(0.8 * is_muted);
        edges + depth + 3.0 * self.breaks - 8.0 * (1.0 - self.breaks) * grade(ms, 9.0, 4.0) - 8.0
    }
}

/// The bottom of a dip.
struct Floor {
    power: f32,
    /// From 0 to 1: how surely the dip stays at one level.
    evenness: f32,
}

impl Floor {
    fn of(clip: &Clip, dip: &Range<usize>) -> Self {
        const STEP_MS: f32 = 2.0;
        /// Coding noise may fill this many steps at each end.
        const SHOULDER_STEPS: usize = 11;
        /// Deeper than the rounding of 16-bit audio is no further evidence.
        const DEEPEST: f32 = LSB * LSB / 12.0;
        let step = clip.rate.samples(STEP_MS).min(dip.len() / 2 + 1);
        let levels: Vec<_> = clip.samples[dip.clone()]
            .chunks_exact(step)
            .map(|step| power(step).max(DEEPEST))
            .collect();
        let power = match levels.get(SHOULDER_STEPS..levels.len().saturating_sub(SHOULDER_STEPS)) {
            Some(middle) if !middle.is_empty() => quantile(middle.to_vec(), 0.5),
            _ => quantile(levels.clone(), 0.0),
        };
        let spread_db = db(quantile(levels.clone(), 0.6), quantile(levels.clone(), 0.1));
        Self {
            power,
            evenness: grade(spread_db, 4.0, 2.0) * grade(levels.len() as f32, 3.0, 5.0),
        }
    }
}

/// How far the prediction error at each edge of `dip` exceeds the largest outside it.
fn breaks_db(clip: &Clip, dip: &Range<usize>) -> [f32; 2] {
    let slack = clip.rate.samples(1.0).min(dip.len() / 2);
    let inner = dip.start + slack..dip.end - slack;
    let errors =
        Predictor::around(clip, dip).approach_errors(clip, &inner, clip.rate.samples(17.0));
    errors.map(|errors| {
        let (edge, outside) = errors.split_at((slack + clip.rate.samples(0.75)).min(errors.len()));
        if outside.is_empty() {
            0.0
        } else {
            db(peak(edge).powi(2), peak(outside).powi(2))
        }
    })
}

struct Edge {
    /// The first block outside the dip.
    at: usize,
    contrast_db: f32,
    outside: f32,
}

/// The sharpest rise in `powers`, which run outwards from the `core` blocks. The fall comes first
/// and lies within a shoulder; the rise may be anywhere, and knows the power `before` the fall.
fn find_edge(powers: &[f32], core: usize, before: Option<f32>) -> Option<Edge> {
    let reach = if before.is_some() {
        usize::MAX
    } else {
        SHOULDER
    };
    let ahead = |at: usize, count: usize| mean(&powers[at..(at + count).min(powers.len())]);
    let nearby =
        |power: f32| before.map_or(power, |before| power.clamp(before / 30.0, before * 2.0));
    let mut best: Option<Edge> = None;
    let mut inside = 0.0;
    let first = (core / 2).max(1);
    for at in (first..powers.len().saturating_sub(JUST_OUTSIDE)).take(reach) {
        inside = mean(&powers[at.saturating_sub(INSIDE)..at]).max(inside);
        let is_passed =
            |best: &Edge| best.contrast_db >= CLEAR_CONTRAST_DB && inside > best.outside / 4.0;
        if best.as_ref().is_some_and(is_passed)
            || before.is_some_and(|before| inside > before / 2.0)
        {
            break;
        }
        let mut outside = ahead(at, JUST_OUTSIDE).sqrt() * ahead(at, OUTSIDE).sqrt();
        // A click is no programme: the level must last.
        if at + JUST_OUTSIDE + OUTSIDE <= powers.len() {
            outside = outside.min(8.0 * ahead(at + JUST_OUTSIDE, OUTSIDE));
        }
        let floor = FLOOR * nearby(ahead(at, SHOULDER)) + TINY;
        let contrast_db = db(outside, inside + floor);
        if contrast_db
            > best
                .as_ref()
                .map_or(LEAST_CONTRAST_DB, |best| best.contrast_db)
        {
            best = Some(Edge {
                at,
                contrast_db,
                outside,
            });
        }
    }
    best
}
