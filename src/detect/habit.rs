//! Whether falling silent is what this audio does.
//!
//! Known gaps do not count as a habit. Silences ahead are not judged yet, so they count little
//! while they are short enough to be more of a dense run of dropouts.

use std::ops::Range;

use super::LSB;
use super::clip::{Clip, power};
use super::envelope::Envelope;
use super::spectrum::{FRAME_MS, Spectra};
use super::suspect::grade;

/// The points against `gap` being a dropout, from the other silences around it.
pub fn doubt(clip: &Clip, gap: &Range<usize>, envelope: &Envelope, depth_db: f32) -> f32 {
    let [before, after] = clip.sides(gap, 20.0).map(power);
    let silence = Silence {
        ms: clip.rate.ms(gap.len()),
        depth_db,
        before,
        level: before.min(after),
        programme: envelope.programme(),
        envelope,
    };
    let points = silence.rivals() + silence.silent_time() + silence.lack_of_past();
    if depth_db.is_infinite() {
        return points;
    }
    // Notes end softly, so without an abrupt edge a habit of silence says more.
    points.max(1.5 * points) + 10.0 * retrigger(clip, gap, envelope)
}

/// From 0 to 1: how surely the sound after `gap` is one that also starts elsewhere, as a
/// sequencer's samples do. A dropout ends at a random point in a sound.
fn retrigger(clip: &Clip, gap: &Range<usize>, envelope: &Envelope) -> f32 {
    let (frame, block) = (clip.rate.samples(FRAME_MS), clip.rate.samples(1.0));
    let fits = |start: usize| start + frame <= clip.samples.len();
    if gap.start < frame || !fits(gap.end) {
        return 0.0;
    }
    let mut spectra = Spectra::new(clip.rate, frame);
    let mut distance =
        |start| spectra.distance(clip.after(start, frame), clip.after(gap.end, frame));
    let elsewhere = clip.widen(gap, frame);
    let onsets = envelope.onsets().map(|onset| onset * block);
    let onsets = onsets.filter(|start| fits(*start) && !elsewhere.contains(start));
    let nearest = onsets.map(&mut distance).fold(1.0, f32::min);
    grade(nearest, 0.016, 0.006) * grade(distance(gap.start - frame) / (nearest + 0.001), 1.0, 2.0)
}

struct Silence<'a> {
    ms: f32,
    depth_db: f32,
    /// The power before it, the lower of those on its two sides, and that of the whole context.
    before: f32,
    level: f32,
    programme: f32,
    envelope: &'a Envelope,
}

impl Silence<'_> {
    /// From 0 to 1: whether it is long enough to be a rest.
    fn is_long(&self) -> f32 {
        grade(self.ms, 5.0, 25.0)
    }

    /// From 0 to 1: whether it could be the space between the pulses of a low note.
    fn is_shallow(&self) -> f32 {
        grade(self.depth_db, 60.0, 40.0)
    }

    /// A fall to this share of the power is within 10 dB of being as deep.
    fn ratio(&self) -> f32 {
        10f32.powf(1.0 - self.depth_db / 10.0)
    }

    /// The points for other sudden falls, most of all those that last as long as a rest.
    fn rivals(&self) -> f32 {
        let audible = 0.01 * self.before.min(self.programme);
        let least_ms = (self.ms / 2.0).clamp(1.0, 4.0) as usize;
        let ratio = self.ratio().clamp(1e-4, 0.03);
        let falls = self.envelope.falls(ratio, audible, least_ms);
        let now = self.envelope.suspect.start;
        let (past, ahead) = falls.split_at(falls.partition_point(|fall| fall.start < now));
        let is_rest = |fall: &Range<usize>| grade(self.ms.max(fall.len() as f32), 25.0, 45.0);
        let rests = |falls: &[Range<usize>]| falls.iter().map(is_rest).sum::<f32>();
        (3.0 + 5.0 * self.is_long()) * grade(rests(past), 0.0, 2.0)
            + (2.0 + 5.0 * self.is_long()) * grade(rests(ahead), 0.0, 1.0)
            + 5.0 * grade(past.len() as f32, 0.5, 4.0)
            + (1.0 + 4.0 * self.is_shallow()) * grade(ahead.len() as f32, 0.0, 2.0)
    }

    /// The points for the share of the time that is as silent. They are negative for audio that
    /// has pauses and no silence, since a gate would have silenced the pauses.
    fn silent_time(&self) -> f32 {
        /// A few periods of the lowest pulse wave.
        const PULSES_MS: usize = 50;
        let floor = (self.level * self.ratio())
            .min(1e-5 * self.programme)
            .max(LSB * LSB);
        let [past, ahead] = self.envelope.shares_under(floor, usize::MAX);
        let [just_past, just_ahead] = self.envelope.shares_under(floor, PULSES_MS);
        let is_pulsed = grade(just_past.max(just_ahead), 0.25, 0.45) * grade(self.ms, 19.0, 16.0);
        let is_ungated = grade(self.envelope.pause_share(0.05 * self.level), 0.02, 0.1)
            * grade(past.max(ahead), 0.08, 0.02)
            * grade(self.depth_db, 45.0, 55.0);
        let shares = 3.0 * grade(past, 0.05, 0.35)
            + 3.0 * grade(ahead, 0.1, 0.4)
            + 4.0 * grade(ahead, 0.4, 0.55);
        shares + 10.0 * is_pulsed - 3.0 * is_ungated
    }

    /// The first rest of a piece has no others before it to give it away.
    fn lack_of_past(&self) -> f32 {
        let is_early = grade(self.envelope.suspect.start as f32, 500.0, 150.0);
        4.0 * is_early * (self.is_long().max(self.is_shallow()) + grade(self.ms, 25.0, 50.0))
    }
}
