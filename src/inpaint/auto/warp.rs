//! Candidates for moving pitch. Time is warped until the pitch stands still, the gap is filled
//! there, and the fill is warped back.

use crate::dsp::burg::Model;
use crate::dsp::window::rise;
use crate::dsp::{dot, predict, resample};
use crate::inpaint::site::Scale;
use crate::inpaint::view::View;

/// The model spans a low voice's period, and learns from about two more on each side.
const ORDER_MS: f32 = 13.0;
const CONTEXT_MS: f32 = 28.0;

/// The steepest glide changes the pitch by this share from the gap's middle to the context's end.
const GLIDE_RANGE: f64 = 0.2;

/// Glides that are tried on each side of none, before the best is refined.
const GLIDE_STEPS: i32 = 4;

/// Noise at -30 dB keeps weak partials and resampling errors from choosing the glide.
const SEARCH_NOISE: f32 = 0.03;

/// The gap may be stretched by this share of its length, and by half a low voice's period.
const STRETCH_SHARE: f32 = 0.12;
const LONGEST_STRETCH_MS: f32 = 5.0;

/// The fill under the steadiest glide in pitch: as it is, and stretched so that its two sides
/// meet in phase.
pub fn glided(view: &View) -> [Vec<f32>; 2] {
    let view = view.near(CONTEXT_MS);
    let scale = Scale {
        order: view.span(ORDER_MS),
        context: view.samples.len(),
        decay: view.span(CONTEXT_MS) as f32,
    };
    let reach = (view.span(CONTEXT_MS) + view.gap.len() / 2) as f64;
    let noise = SEARCH_NOISE
        * (12.0 * dot(&view.samples, &view.samples) / view.samples.len() as f32).sqrt();
    let error = |glide: f64| {
        let mut warped = Warp::new(&view, glide).apply(&view);
        let mut random = fastrand::Rng::with_seed(0);
        warped
            .samples
            .iter_mut()
            .for_each(|sample| *sample += noise * (random.f32() - 0.5));
        (warped.site().fit(scale).error_power, glide)
    };
    let lesser = |a: (f64, f64), b: (f64, f64)| if b.0 < a.0 { b } else { a };
    let mut step = GLIDE_RANGE / reach / f64::from(GLIDE_STEPS);
    let coarse = (1..=GLIDE_STEPS).flat_map(|index| [index, -index]);
    let mut best = coarse
        .map(|index| error(f64::from(index) * step))
        .fold(error(0.0), lesser);
    for _ in 0..2 {
        step /= 2.0;
        best = [best.1 - step, best.1 + step]
            .map(error)
            .into_iter()
            .fold(best, lesser);
    }
    let warp = Warp::new(&view, best.1);
    let mut warped = warp.apply(&view);
    let model = warped.site().fit(scale);
    [0.0, best_stretch(&warped, &model)].map(|stretch| {
        let filled = stretched(&warped, &model, stretch);
        view.gap
            .clone()
            .map(|index| resample::at(&filled, warp.place(index as f64)))
            .collect()
    })
}

/// A map of time under which a pitch that glides at a steady rate stands still.
struct Warp {
    centre: f64,
    /// The change in pitch with each sample, as a share of the pitch at the centre.
    glide: f64,
    /// The warped time of the view's first sample.
    start: f64,
}

impl Warp {
    fn new(view: &View, glide: f64) -> Self {
        let centre = view.gap.start.midpoint(view.gap.end) as f64;
        let start = -centre + glide * centre * centre / 2.0;
        Self {
            centre,
            glide,
            start,
        }
    }

    fn place(&self, position: f64) -> f64 {
        let time = position - self.centre;
        time + self.glide * time * time / 2.0 - self.start
    }

    fn source(&self, place: f64) -> f64 {
        let time = place + self.start;
        self.centre + 2.0 * time / (1.0 + (1.0 + 2.0 * self.glide * time).sqrt())
    }

    fn apply(&self, view: &View) -> View {
        let index = |position: usize| self.place(position as f64).round() as usize;
        let places = 0..index(view.samples.len());
        View {
            samples: places
                .map(|place| resample::at(&view.samples, self.source(place as f64)))
                .collect(),
            gap: index(view.gap.start)..index(view.gap.end),
            reliable: view
                .reliable
                .iter()
                .map(|span| index(span.start)..index(span.end))
                .collect(),
            hz: view.hz,
        }
    }
}

/// By how many samples the gap must grow for the two sides to meet in phase.
fn best_stretch(view: &View, model: &Model) -> f64 {
    let len = view.gap.len();
    let most = ((STRETCH_SHARE * len as f32) as usize).min(view.span(LONGEST_STRETCH_MS));
    let carried = |view: View| {
        let mut samples = view.samples[..view.gap.start].to_vec();
        samples.resize(view.gap.start + len + most, 0.0);
        predict::synthesise(&mut samples, view.gap.start, &model.filter);
        samples.split_off(view.gap.start)
    };
    let (forward, mut backward) = (carried(view.clone()), carried(view.clone().reversed()));
    backward.reverse();
    let score = |stretch: isize| {
        let overlap = len.saturating_add_signed(stretch);
        let (a, b) = (&forward[..overlap], &backward[len + most - overlap..]);
        let preference = 1.0 - 0.3 * (stretch as f32 / (most + 1) as f32).powi(2);
        preference * dot(a, b) / (dot(a, a).sqrt() * dot(b, b).sqrt() + f32::MIN_POSITIVE)
    };
    let scores = (-(most as isize)..=most as isize).map(|stretch| (score(stretch), stretch));
    let best = scores.fold(
        (0.0, 0),
        |best, next| if next.0 > best.0 { next } else { best },
    );
    best.1 as f64
}

/// The view's samples, with the gap filled as if it were `stretch` samples longer.
fn stretched(view: &View, model: &Model, stretch: f64) -> Vec<f32> {
    let (gap, len) = (view.gap.clone(), view.gap.len() as f64);
    let mut longer = view.samples.clone();
    let grown = (len + stretch) as usize;
    longer.splice(gap.clone(), std::iter::repeat_n(0.0, grown));
    predict::interpolate(&mut longer, gap.start..gap.start + grown, &model.filter);
    let mut samples = view.samples.clone();
    for (index, position) in gap.clone().enumerate() {
        let shift = stretch * f64::from(rise(index, gap.len()));
        samples[position] = resample::at(&longer, position as f64 + shift);
    }
    samples
}
