//! The audio around a span: earlier, later, and in the other channels.

use std::ops::Range;

use super::scene::{Named, Scene};
use crate::detect::statistics::{db, last, mean, peak, quantile};
use crate::detect::track::{Level, ORDER, Track, average};
use crate::dsp::dot;

/// The blocks before and after a span that are looked at, and those in a frame.
const PAST: usize = 1000;
const FUTURE: usize = 250;
const FRAME: usize = 10;
/// The blocks beside an edge that give its level in another channel.
const BESIDE: usize = 6;

pub struct Surroundings {
    pub features: Named<9>,
    /// The power of the louder frames.
    pub level: f32,
    /// The middle band and the slope in the quietest frames that are not silent.
    floors: [f32; 2],
    /// The loudest power of the last seconds.
    programme: f32,
}

/// `rim` is the power just before `start`.
pub fn past(track: &Track, start: usize, rim: f32) -> Surroundings {
    surroundings(
        track,
        track.levels_before(start - track.block / 2, PAST),
        track.peak_near(start),
        rim,
    )
}

pub fn future(track: &Track, end: usize, level: f32) -> Surroundings {
    surroundings(
        track,
        track.levels_after(end + track.block + 2 * ORDER, FUTURE),
        track.peak_near(end),
        level,
    )
}

/// Whether silence, sudden falls and errors like `own_peak` are a habit of this audio.
fn surroundings(track: &Track, levels: &[Level], own_peak: f32, reference: f32) -> Surroundings {
    let (mut powers, mut peaks) = (Vec::new(), Vec::new());
    for frame in levels.as_chunks::<FRAME>().0 {
        powers.push(average(frame, |level| level.power));
        peaks.push(peak(frame.iter().map(|level| level.two_sided_peak)));
    }
    let share = |test: fn(f32, f32) -> bool| {
        mean(powers.array_windows().map(|&[a, b]| f32::from(test(a, b))))
    };
    let (falls, rises) = (share(|a, b| b < a / 30.0), share(|a, b| a < b / 30.0));
    let silence = mean(powers.iter().map(|&power| f32::from(power == 0.0)));
    let sharp = levels
        .array_windows()
        .filter(|[a, b]| b.two_sided_peak > 100.0 * a.two_sided);
    powers.retain(|&power| power > 0.0);
    let level = quantile(&mut powers, 0.85);
    let features = [
        ("level", db(level, reference)),
        ("median", db(quantile(&mut powers, 0.5), level)),
        ("floor", db(quantile(&mut powers, 0.1), level)),
        ("silence", silence),
        ("falls", falls),
        ("rises", rises),
        ("sharp", sharp.count() as f32 / levels.len() as f32),
        ("peak", db(peak(peaks.iter().copied()), own_peak)),
        (
            "like_peaks",
            mean(peaks.iter().map(|&peak| f32::from(peak > own_peak / 8.0))),
        ),
    ];
    let floor = |measure: fn(&Level) -> f32| {
        let frames = levels
            .as_chunks::<FRAME>()
            .0
            .iter()
            .map(|frame| average(frame, measure));
        quantile(
            &mut frames.filter(|&power| power > 0.0).collect::<Vec<_>>(),
            0.05,
        )
    };
    Surroundings {
        features,
        level,
        floors: [floor(|level| level.mid), floor(|level| level.slope)],
        programme: track.programme,
    }
}

/// Where a span and its `rims` stand between the noise floor and the programme. A mute falls from
/// the programme through the floor; a pause stops at the floor, and a gate starts there.
pub fn range(track: &Track, span: Range<usize>, rims: [Level; 2], past: &Surroundings) -> Named<8> {
    let levels = last(track.levels(span), FUTURE);
    let core = &levels[levels.len() / 4..levels.len() - levels.len() / 4];
    let ([start, end], programme) = (rims, past.programme.max(track.programme));
    [
        ("start", db(start.power, programme)),
        ("end", db(end.power, programme)),
        ("louder_rim", db(start.power.max(end.power), programme)),
        ("core", db(average(core, |level| level.mid), programme)),
        ("start_over_floor", db(start.mid, past.floors[0])),
        ("end_over_floor", db(end.mid, past.floors[0])),
        (
            "core_over_floor",
            db(average(core, |level| level.mid), past.floors[0]),
        ),
        (
            "core_slope_over_floor",
            db(average(core, |level| level.slope), past.floors[1]),
        ),
    ]
}

/// The least and the greatest of a measure over the other channels.
fn extremes(scene: Scene, measure: impl Fn(&Track) -> f32) -> (f32, f32) {
    let widen = |(least, most): (f32, f32), value: f32| (least.min(value), most.max(value));
    scene
        .others()
        .map(measure)
        .fold((f32::NAN, f32::NAN), widen)
}

/// The prediction error at `position` over that in the blocks `beside` it; NaN in silence.
pub fn sharpness(track: &Track, position: usize, beside: &[Level]) -> f32 {
    let usual = average(beside, |level| level.two_sided);
    if usual > 0.0 {
        db(track.peak_near(position), usual)
    } else {
        f32::NAN
    }
}

pub fn others_at_start(scene: Scene, span: Range<usize>) -> Named<7> {
    let own = scene.track();
    let before = span.start - BESIDE * own.block..span.start;
    let fall = extremes(scene, |other| {
        let rim = average(other.levels(before.clone()), |level| level.mid);
        let inside = other.levels(span.start..span.end.min(span.start + 40 * own.block));
        if rim > 0.0 {
            db(average(inside, |level| level.mid), rim)
        } else {
            f32::NAN
        }
    });
    let sharp = |track: &Track| {
        sharpness(
            track,
            span.start,
            track.levels_before(span.start - own.block, BESIDE),
        )
    };
    let breaks = extremes(scene, sharp);
    let likeness = extremes(scene, |other| {
        let (a, b) = (own.samples(before.clone()), other.samples(before.clone()));
        dot(a, b).abs() / dot(a, a).sqrt() / dot(b, b).sqrt()
    });
    let energy = |track: &Track| average(track.levels(before.clone()), |level| level.power);
    [
        ("deepest_fall", fall.0),
        ("shallowest_fall", fall.1),
        ("weakest_start", breaks.0),
        ("strongest_start", breaks.1),
        ("start_over_own", breaks.1 - sharp(own)),
        ("likeness", likeness.1),
        (
            "level",
            extremes(scene, |other| db(energy(other), energy(own))).1,
        ),
    ]
}

pub fn others_at_end(scene: Scene, end: Option<usize>) -> Named<2> {
    let breaks = extremes(scene, |other| {
        end.map_or(f32::NAN, |end| {
            sharpness(other, end, other.levels_after(end + 2 * ORDER, BESIDE))
        })
    });
    [("weakest_end", breaks.0), ("strongest_end", breaks.1)]
}
