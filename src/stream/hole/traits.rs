//! Measures that tell speech, music and texture apart. None depends on the level or the rate.
//!
//! Speech comes in syllables, pauses, and glides in pitch. Music holds its notes, has bass, and
//! repeats. A texture has no notes, and stays as it is.

use std::ops::Range;

use super::levels::{Frame, STEP_DB};

/// The bands that a telephone has, and the bass: to 3.7 kHz.
const USED_BANDS: usize = 64;
/// Bass, low middle, high middle and all together.
const REGISTERS: [Range<usize>; 4] = [0..10, 10..38, 38..USED_BANDS, 0..USED_BANDS];
/// Nothing counts that is further below the strongest bands.
const DEPTH_DB: f32 = 50.0;
/// The outline of a spectrum is its mean over so many bands to each side. The rest is detail.
const OUTLINE_BANDS: usize = 3;
/// The distances in frames at which levels are compared, and details.
const LEVEL_LAGS: [usize; 3] = [1, 5, 16];
const DETAIL_LAGS: [usize; 5] = [2, 4, 7, 14, 30];
/// The periods that count as a rhythm: 0.25 to 2 s.
const PERIODS: Range<usize> = 11..86;

type Levels = [f32; USED_BANDS];

/// The traits of consecutive frames, of which some are missing and at least one is not.
pub fn traits(frames: &[Option<&Frame>]) -> Vec<f32> {
    let peak = |frame: &&Frame| f32::from(frame[..USED_BANDS].iter().fold(0, |a, &b| b.max(a)));
    let top = quantile(&sorted(frames.iter().flatten().map(peak)), 0.9);
    let levels: Vec<Option<Levels>> = each(frames, |frame| {
        std::array::from_fn(|band| (STEP_DB * (f32::from(frame[band]) - top)).max(-DEPTH_DB))
    });
    let powers = each(&levels, |levels| {
        levels.map(|db| (0.1 * std::f32::consts::LN_10 * db).exp())
    });
    let loudness = REGISTERS.map(|bands| {
        each(&powers, |powers| {
            10.0 * powers[bands.clone()].iter().sum::<f32>().log10()
        })
    });
    let outlines: Vec<Option<Levels>> = each(&levels, |levels| {
        std::array::from_fn(|band| {
            let near = band.saturating_sub(OUTLINE_BANDS)..USED_BANDS.min(band + OUTLINE_BANDS + 1);
            mean(levels[near].iter().copied())
        })
    });
    let details: Vec<Option<Levels>> = (levels.iter().zip(&outlines))
        .map(|(levels, outline)| {
            levels
                .zip(*outline)
                .map(|(a, b)| std::array::from_fn(|band| a[band] - b[band]))
        })
        .collect();

    let mut traits = Vec::new();
    for series in &loudness {
        traits.extend(dynamics(series));
    }
    for (a, b) in [(0, 1), (1, 2)] {
        traits.push(correlation(&loudness[a], &loudness[b]));
    }
    traits.push(
        mean(
            powers
                .iter()
                .flatten()
                .map(|powers| powers[..3].iter().sum()),
        )
        .log10(),
    );
    for bands in [3..24, 24..44, 44..USED_BANDS - 1] {
        traits.extend(tonality(&details, bands));
    }
    traits.extend([4, 16].map(|lag| mean(pairs(&outlines, lag).map(|(a, b)| spread(a, b)))));
    let rises: Vec<_> = (levels.iter().zip(levels.iter().skip(2)))
        .map(|(a, b)| {
            a.zip(*b)
                .map(|(a, b)| mean(a.iter().zip(b).map(|(a, b)| (b - a).max(0.0))))
        })
        .collect();
    for series in [&rises, &loudness[0]] {
        let periods = PERIODS.filter(|period| 3 * period < series.len());
        let likeness = periods.map(|period| correlation(series, &series[period..]));
        traits.push(likeness.fold(0.0, f32::max));
    }
    traits
}

/// How loud a register is, how widely that ranges, and how fast it changes.
fn dynamics(series: &[Option<f32>]) -> impl Iterator<Item = f32> {
    let order = sorted(series.iter().flatten().copied());
    let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantile(&order, share));
    let changes = LEVEL_LAGS.map(|lag| mean(pairs(series, lag).map(|(a, b)| (a - b).abs())));
    let rising = mean(pairs(series, 1).map(|(a, b)| f32::from(b > a)));
    let ratios = [
        changes[0] / (changes[1] + 0.1),
        changes[2] / (changes[1] + 0.1),
    ];
    let burst = quantile(&order, 1.0) - middle;
    [high, high - middle, middle - low, burst, changes[1], rising]
        .into_iter()
        .chain(ratios)
}

/// How much detail some bands have, how long it lasts, and how often it glides.
fn tonality(details: &[Option<Levels>], bands: Range<usize>) -> impl Iterator<Item = f32> {
    let product = |a: &Levels, b: &Levels, shift: isize| {
        crate::dsp::dot(
            &a[bands.clone()],
            &b[bands.start.saturating_add_signed(shift)..],
        )
    };
    let power = mean(
        details
            .iter()
            .flatten()
            .map(|detail| product(detail, detail, 0)),
    ) + 0.01;
    let lasting =
        DETAIL_LAGS.map(|lag| mean(pairs(details, lag).map(|(a, b)| product(a, b, 0))) / power);
    let glides = [2, 4].map(|lag| {
        let slopes = pairs(details, lag).map(|(a, b)| (product(a, b, 1) - product(a, b, -1)).abs());
        mean(slopes) / power
    });
    let strength = (power / bands.len() as f32).sqrt();
    [strength, lasting[0] - lasting[2], lasting[1] - lasting[4]]
        .into_iter()
        .chain(lasting)
        .chain(glides)
}

fn each<T, U>(series: &[Option<T>], measure: impl Fn(&T) -> U) -> Vec<Option<U>> {
    series
        .iter()
        .map(|item| item.as_ref().map(&measure))
        .collect()
}

fn both<'a, T>(
    a: &'a [Option<T>],
    b: &'a [Option<T>],
) -> impl Iterator<Item = (&'a T, &'a T)> + Clone {
    a.iter()
        .zip(b)
        .filter_map(|(a, b)| a.as_ref().zip(b.as_ref()))
}

fn pairs<T>(series: &[Option<T>], lag: usize) -> impl Iterator<Item = (&T, &T)> {
    both(series, &series[lag.min(series.len())..])
}

fn correlation(a: &[Option<f32>], b: &[Option<f32>]) -> f32 {
    let pairs = both(a, b);
    let (x, y) = (
        mean(pairs.clone().map(|pair| *pair.0)),
        mean(pairs.clone().map(|pair| *pair.1)),
    );
    let [xy, xx, yy] = pairs.fold([0.0; 3], |[xy, xx, yy], (a, b)| {
        [
            xy + (a - x) * (b - y),
            xx + (a - x).powi(2),
            yy + (b - y).powi(2),
        ]
    });
    xy / ((xx * yy).sqrt() + 1e-3)
}

/// How much two spectra differ in shape.
fn spread(a: &Levels, b: &Levels) -> f32 {
    let differences = || a.iter().zip(b).map(|(a, b)| a - b);
    let offset = mean(differences());
    mean(differences().map(|difference| (difference - offset).abs()))
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f32
}

fn sorted(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f32::total_cmp);
    values
}

fn quantile(sorted: &[f32], share: f32) -> f32 {
    sorted[(share * (sorted.len() - 1) as f32) as usize]
}
