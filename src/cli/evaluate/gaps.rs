//! Where the gaps of a trial go.

use std::ops::Range;

use fastrand::Rng;
use lacuna::dsp::{SampleRate, spans};

/// The audio kept clear at each end of the file.
const MARGIN_MS: f32 = 500.0;
/// The audio between two isolated gaps: enough that neither repair leans on the other.
const SPACING_MS: f32 = 600.0;
/// A gap goes where the audio in it, and for this long on each side, is not pausing.
const EDGE_MS: f32 = 5.0;
/// A pause is more than 20 dB under the channel's power. An SDR there says nothing.
const PAUSE_POWER_RATIO: f64 = 0.01;
/// The random places that are tried for each gap.
const TRIES: usize = 200;

/// The lost spans of each channel, sorted.
pub type Lost = Vec<Vec<Range<usize>>>;

/// Up to `count` gaps far apart, in all channels or each in one chosen at random.
pub fn isolated(
    audio: &[Vec<f32>],
    rate: SampleRate,
    length: usize,
    count: usize,
    one_channel: bool,
    random: &mut Rng,
) -> Lost {
    let [margin, spacing, edge] = [MARGIN_MS, SPACING_MS, EDGE_MS].map(|ms| rate.samples(ms));
    let places = margin as u64..audio[0].len().saturating_sub(margin + length) as u64;
    let pause_powers: Vec<_> = audio
        .iter()
        .map(|samples| PAUSE_POWER_RATIO * power(samples))
        .collect();
    let sounding: Vec<_> = (0..audio.len())
        .filter(|&channel| pause_powers[channel] > 0.0)
        .collect();
    let (mut lost, mut starts) = (vec![Vec::new(); audio.len()], Vec::<usize>::new());
    if places.is_empty() || sounding.is_empty() {
        return lost;
    }
    for _ in 0..TRIES * count {
        let start = random.u64(places.clone()) as usize;
        let chosen = random.u32(..sounding.len() as u32) as usize;
        let channels = if one_channel {
            &sounding[chosen..=chosen]
        } else {
            &sounding[..]
        };
        let end = start + length;
        let audible = |&channel: &usize| {
            let parts = [start - edge..start, start..end, end..end + edge];
            parts
                .into_iter()
                .all(|part| power(&audio[channel][part]) > pause_powers[channel])
        };
        if starts.len() < count
            && starts
                .iter()
                .all(|other| other.abs_diff(start) > spacing + length)
            && channels.iter().all(audible)
        {
            starts.push(start);
            channels
                .iter()
                .for_each(|&channel| lost[channel].push(start..end));
        }
    }
    lost.into_iter().map(spans::union).collect()
}

/// Cuts each channel into slots of `length` and loses `share` of them, independently of the other
/// channels. The first and last slots stay.
pub fn scattered(audio: &[Vec<f32>], length: usize, share: f32, random: &mut Rng) -> Lost {
    let slots = audio[0].len() / length;
    let lose = |_| {
        let mut inner: Vec<_> = (1..slots.saturating_sub(1)).collect();
        random.shuffle(&mut inner);
        inner.truncate((share * slots as f32).round() as usize);
        spans::union(
            inner
                .into_iter()
                .map(|slot| slot * length..(slot + 1) * length),
        )
    };
    (0..audio.len()).map(lose).collect()
}

/// The variance, so that an offset does not count as sound.
fn power(samples: &[f32]) -> f64 {
    let mean = |term: &dyn Fn(f64) -> f64| {
        samples
            .iter()
            .map(|&sample| term(sample.into()))
            .sum::<f64>()
            / samples.len() as f64
    };
    let offset = mean(&|sample| sample);
    mean(&|sample| (sample - offset).powi(2))
}
