//! Runs of one value: zeros, zeros under dither, a held sample and a stuck one.

use std::ops::Range;

use super::clip::{Clip, db, power, repeat_share, steps, tame};
use super::predictor::Predictor;
use super::suspect::{CERTAIN, Suspect, grade};
use super::{Kind, LSB, Verdict, blurred, chance, flank, hold, inserted, neighbours, rest};

/// Shorter runs occur by chance in any 16-bit recording.
pub const SHORTEST_ZEROS: usize = 3;
pub const SHORTEST_HOLD: usize = 5;
pub const SHORTEST_DITHER: usize = 12;
/// Triangular dither reaches one step of 16-bit audio, and two with its rounding.
pub const DITHER_PEAK: f32 = 2.5 * LSB;
/// How much audio on each side shows what is normal there.
pub const NEARBY_MS: f32 = 60.0;
/// Beyond any look-ahead.
const FURTHEST_MS: f32 = 60_000.0;
/// Fewer samples than this after a run cannot show that the signal carries on.
const LEAST_RESUMED: usize = 8;
/// The points of a run with two abrupt edges, before any doubts.
pub const ABRUPT_POINTS: f32 = 8.5;

/// How many samples at the start belong to a run of this kind.
pub fn length(samples: &[f32], kind: Kind) -> usize {
    let belongs = |&&sample: &&f32| match kind {
        Kind::Hold | Kind::Stuck => sample == samples[0],
        Kind::Dither => sample.abs() <= DITHER_PEAK,
        _ => tame(sample) == 0.0,
    };
    samples.iter().take_while(belongs).count()
}

/// Decides on the run at the candidate.
pub fn examine(suspect: &Suspect) -> Option<Verdict> {
    let (clip, at) = suspect.clip(NEARBY_MS, FURTHEST_MS);
    let (run, kind) = run_at(&clip, at)?;
    if run.start < SHORTEST_DITHER || is_stepped(&clip, &run) {
        None
    } else if clip.samples.len() - run.end < LEAST_RESUMED {
        examine_open(suspect, &clip, run, kind)
    } else if kind == Kind::Hold {
        hold::examine(suspect, &clip, run)
    } else {
        examine_silence(suspect, &clip, run, kind)
    }
}

fn examine_silence(
    suspect: &Suspect,
    clip: &Clip,
    run: Range<usize>,
    kind: Kind,
) -> Option<Verdict> {
    let [cut, resumption] = abruptness(clip, &run);
    let is_soft = is_tapered(clip, &run, [cut, resumption]);
    let is_shared = is_soft && is_cut_elsewhere(suspect, clip, &run);
    if is_soft && !is_shared {
        let verdict = blurred::examine_around(suspect, clip, run.clone());
        // A gap too short for ramps is more likely cut near zero crossings.
        if verdict.is_some() || clip.rate.ms(run.len()) > 4.0 || cut + resumption < -40.0 {
            return verdict;
        }
    }
    let predictor = Predictor::around(clip, &run);
    let chance = chance::doubt(clip, &run, kind, &predictor)?;
    // A sound that is faded out or in has one soft edge, as a cut near a zero crossing has.
    let soft = 4.0 * grade(cut, -16.0, -30.0) + 2.0 * grade(resumption, -14.0, -28.0);
    let soft = if is_shared { 0.0 } else { soft };
    // Flanks come first, since noise on both sides would join up like one sound.
    let (gap, kind, proof) = if let Some(gap) = flank::widen(clip, &run) {
        (gap, Kind::Flanked, 0.0)
    } else if let Some(cut) = inserted::find(suspect, clip, &run, &predictor) {
        (cut, Kind::Inserted, inserted::POINTS)
    } else {
        (run, kind, 0.0)
    };
    let doubt = soft + chance + rest::doubt(suspect, clip, &gap, f32::INFINITY);
    suspect.closed(clip, gap, kind, ABRUPT_POINTS + proof - doubt)
}

/// Whether another channel has the same run with plainly abrupt edges. Then this one only looks
/// faded, because it was cut near two zero crossings.
fn is_cut_elsewhere(suspect: &Suspect, clip: &Clip, run: &Range<usize>) -> bool {
    suspect.other_channels().any(|channel| {
        let other = clip.beside(suspect.recording, channel);
        run_at(&other, run.start.midpoint(run.end)).is_some_and(|(own, _)| {
            own.start.abs_diff(run.start).max(own.end.abs_diff(run.end)) <= 1
                && abruptness(&other, &own).iter().sum::<f32>() > -25.0
        })
    })
}

/// Whether `at` lies in a run with abrupt edges, which the scan reports by itself.
pub fn is_abrupt_run(clip: &Clip, at: usize) -> bool {
    run_at(clip, at).is_some_and(|(run, _)| {
        let [cut, resumption] = abruptness(clip, &run);
        clip.rate.ms(run.len()) >= 3.0
            && power(clip.before(run.start, 64)) > (8.0 * DITHER_PEAK).powi(2)
            && !is_tapered(clip, &run, [cut, resumption])
    })
}

/// The run that holds `at`, as zeros, dither or a hold.
fn run_at(clip: &Clip, at: usize) -> Option<(Range<usize>, Kind)> {
    let value = clip.samples[at];
    let equal = clip.run_through(at, |sample| sample == value);
    if value.abs() > DITHER_PEAK {
        return (equal.len() >= SHORTEST_HOLD).then_some((equal, Kind::Hold));
    }
    // Zeros may have faint samples beside them, and dither has zeros in it.
    let hushed = clip.run_through(at, |sample| sample.abs() <= DITHER_PEAK);
    let zeros = clip.run_through(hushed.start.midpoint(hushed.end), |sample| sample == 0.0);
    let is_faint = power(clip.before(equal.start, 64)) < (4.0 * DITHER_PEAK).powi(2);
    if zeros.len() >= SHORTEST_ZEROS && 2 * zeros.len() > hushed.len() {
        Some((zeros, Kind::Zeros))
    } else if value == 0.0 && is_faint && equal.len() >= SHORTEST_DITHER {
        Some((equal, Kind::Zeros))
    } else {
        (hushed.len() >= SHORTEST_DITHER).then_some((hushed, Kind::Dither))
    }
}

/// Whether flat runs are how this waveform is made, as in square waves and crushed audio.
fn is_stepped(clip: &Clip, run: &Range<usize>) -> bool {
    /// Half a period of the lowest notes.
    const LONGEST_STEP_MS: f32 = 15.0;
    /// Silences nearby may be more dropouts, so they must take half the time, as in a rectified wave.
    const SILENCE_WEIGHT: f32 = 0.7;
    let adjacent = [clip.before(run.start, 24), clip.after(run.end, 24)];
    if adjacent.iter().any(|side| repeat_share(side) > 0.7) {
        return true;
    }
    if clip.rate.ms(run.len()) > LONGEST_STEP_MS {
        return false;
    }
    let alike = (run.len() / 8).clamp(2, 16)..4 * run.len().max(16);
    let [before, after] = clip.sides(run, NEARBY_MS).map(|side| {
        let flats = side
            .chunk_by(|a, b| a == b)
            .filter(|flat| alike.contains(&flat.len()));
        let weight = |flat: &[f32]| if flat[0] == 0.0 { SILENCE_WEIGHT } else { 1.0 };
        let total: f32 = flats.map(|flat| weight(flat) * flat.len() as f32).sum();
        total / clip.rate.samples(NEARBY_MS) as f32
    });
    before.max(after) > 0.3
}

/// On each side of a run, the level of the nearest two samples against the next millisecond or so:
/// about 0 dB at a cut, and -21 dB or less at the foot of a ramp.
fn abruptness(clip: &Clip, run: &Range<usize>) -> [f32; 2] {
    let outward = clip.outward(run, clip.rate.samples(1.0).max(64));
    outward.map(|side| head_db(&side, 2))
}

fn head_db(samples: &[f32], count: usize) -> f32 {
    db(power(&samples[..samples.len().min(count)]), power(samples)).clamp(-30.0, 3.0)
}

/// The highest frequencies beside a run. A cut near a zero crossing looks soft, but its treble
/// goes on right up to it.
struct Treble {
    abruptness_db: f32,
    /// Whether there is more of it than rounding leaves, which no ramp would fade.
    is_real: bool,
}

fn treble(clip: &Clip, run: &Range<usize>) -> [Treble; 2] {
    const DIFFERENCES: usize = 4;
    /// Ten times the power that rounding to 16 bits has in that many differences.
    const ROUNDING: f32 = 60.0 * LSB * LSB;
    clip.outward(run, clip.rate.samples(3.0) + DIFFERENCES)
        .map(|side| {
            let side = (0..DIFFERENCES).fold(side, |side, _| steps(&side));
            Treble {
                abruptness_db: head_db(&side, 6),
                is_real: power(&side) > ROUNDING,
            }
        })
}

/// Whether the audio fades into and out of a run whose edges are this abrupt.
fn is_tapered(clip: &Clip, run: &Range<usize>, [cut_db, resumption_db]: [f32; 2]) -> bool {
    let [before, after] = treble(clip, run);
    let is_real = before.is_real && after.is_real;
    let is_brief = clip.rate.ms(run.len()) < 1.0 && power(&clip.samples[run.clone()]) == 0.0;
    let limit_db = match before.abruptness_db + after.abruptness_db {
        -8.0.. if is_real => -55.0,
        _ if is_brief => -45.0,
        -12.0.. => -34.0,
        -24.0.. => -22.0,
        _ => -14.0,
    };
    cut_db + resumption_db < limit_db && cut_db.max(resumption_db) < -2.0
}

/// Decides on a run that reaches the end of the known audio.
fn examine_open(suspect: &Suspect, clip: &Clip, run: Range<usize>, kind: Kind) -> Option<Verdict> {
    let predictor = Predictor::around(clip, &(run.start..clip.samples.len()));
    let is_cut = match kind {
        Kind::Hold => hold::starts_abruptly(clip, &run),
        _ => {
            let [treble, _] = treble(clip, &run);
            abruptness(clip, &run)[0] > -20.0 || treble.is_real && treble.abruptness_db > -6.0
        }
    };
    let chance = chance::doubt(clip, &run, kind, &predictor).filter(|_| is_cut)?;
    let (gap, kind) = match kind {
        Kind::Hold => hold::classify(clip, &run, &predictor),
        _ => (run, kind),
    };
    let points = if kind == Kind::Stuck && hold::leaps_to_rail(clip, &gap) {
        CERTAIN / 2.0
    } else if suspect.standard.accepts_cuts {
        0.0
    } else {
        9.0 * neighbours::carry_on(suspect, clip, &gap) - 6.0
    };
    let start = clip.position(gap.start);
    let end = (gap.end < clip.samples.len()).then(|| clip.position(gap.end));
    suspect
        .dropout(start, end, kind, points - chance)
        .or(Some(Verdict::Unconfirmed { start }))
}
