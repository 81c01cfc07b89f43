//! The last step of every repair: it makes a fill finite, no louder than is plausible, and
//! continuous with its neighbours. A fill that is all that already passes unchanged.

use std::ops::Range;

use super::excerpt::{Excerpt, Track};
use super::mask::Mask;
use super::site;
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, burg, peak, predict, spans};

/// A fill's peak may exceed that of its surroundings by this factor, 6 dB.
const HEADROOM: f32 = 2.0;

/// How far the surroundings reach: past a period of the lowest note. The nearest often suffice.
const SURROUNDINGS_MS: f32 = 50.0;
const NEAREST_MS: f32 = 0.5;

/// A fill from other channels that is this long has been checked against them, and may follow a
/// sound that its own surroundings lack.
const CHECKED_MS: f32 = 8.0;

/// The limiter takes this long to go from silence to full gain, in either direction of time.
const LIMITER_MS: f32 = 5.0;

/// A seam clicks if it bends this many times as sharply as anything in the audio next to it.
const CLICK_RATIO: f32 = 2.0;

/// How much of that audio is examined: a period of a low voice.
const SEAM_CONTEXT_MS: f32 = 10.0;

/// A seam that clicks is crossfaded over this long, from a prediction of this order.
const MEND_MS: f32 = 1.0;
const MEND_ORDER: usize = 16;

/// Guards every wanted span. `sources` gives, by track and index of the span, the other channels
/// that its fill came from.
pub fn apply<'a>(
    excerpt: &mut Excerpt,
    masks: &[Mask],
    sources: impl Fn(usize, usize) -> &'a [usize],
) {
    let rate = excerpt.rate;
    for (channel, mask) in masks.iter().enumerate() {
        for span in &mask.lost {
            let samples = excerpt.tracks[channel].samples[span.clone()].iter_mut();
            samples.filter(|x| !x.is_finite()).for_each(|x| *x = 0.0);
        }
        for (index, span) in mask.wanted.iter().enumerate() {
            let track = &excerpt.tracks[channel];
            let top = peak(&track.samples[span.clone()]);
            let mut level = surroundings(track, mask, span, NEAREST_MS, rate);
            if top > ceiling(level) || level > 1.0 {
                level = surroundings(track, mask, span, SURROUNDINGS_MS, rate);
            }
            let sources = sources(channel, index);
            if top > ceiling(level) && !sources.is_empty() && span.len() >= rate.samples(CHECKED_MS)
            {
                let whole = 0..track.samples.len();
                let peaks = sources.iter().chain([&channel]).filter_map(|&channel| {
                    peak_in(
                        &excerpt.tracks[channel],
                        &masks[channel].reliable,
                        whole.clone(),
                    )
                });
                level = peaks.fold(level, f32::max);
            }
            let (track, ceiling) = (&mut excerpt.tracks[channel], ceiling(level));
            if top > ceiling {
                let fill = &mut track.samples[span.clone()];
                let gains = fill.iter().map(|x| (ceiling / x.abs()).min(1.0)).collect();
                turn_down(fill, gains, rate);
            }
            mend_seams(track, span, ceiling, rate);
            let fill = track.samples[span.clone()].iter_mut();
            fill.for_each(|x| *x = x.clamp(-ceiling, ceiling));
        }
    }
}

/// The highest peak of a fill among audio of this peak. It passes full scale no further than that
/// audio does, unless that is so far beyond it that the file has another scale.
fn ceiling(level: f32) -> f32 {
    let limit = if level < HEADROOM {
        level.max(1.0)
    } else {
        f32::MAX
    };
    limit.min(HEADROOM * level)
}

fn peak_in(track: &Track, spans: &[Range<usize>], window: Range<usize>) -> Option<f32> {
    let peaks = spans::within(spans, window).map(|span| peak(&track.samples[span]));
    peaks.reduce(f32::max)
}

/// The peak of the recorded audio nearest to each side of `span`, up to any hit after it. Earlier
/// fills count only if nothing was recorded, so that a gap cannot grow louder piece by piece.
fn surroundings(
    track: &Track,
    mask: &Mask,
    span: &Range<usize>,
    reach_ms: f32,
    rate: SampleRate,
) -> f32 {
    let (reach, reliable) = (rate.samples(reach_ms), &mask.reliable);
    let (before, after) = reliable.split_at(reliable.partition_point(|r| r.start < span.start));
    let earlier = match before.last() {
        Some(last) => peak_in(track, reliable, last.end.saturating_sub(reach)..last.end),
        None => peak_in(track, &track.filled, 0..span.start),
    };
    let later = after.first().and_then(|next| {
        let window = next.start..track.samples.len().min(next.start + reach);
        let hit =
            earlier.and_then(|level| site::next_hit(&track.samples, window.clone(), level, rate));
        peak_in(track, reliable, window.start..hit.unwrap_or(window.end))
    });
    // What a piece continues from must pass in any case.
    let seam = (span.start.checked_sub(1)).map_or(0.0, |last| track.samples[last].abs());
    earlier
        .into_iter()
        .chain(later)
        .fold(seam / HEADROOM, f32::max)
}

/// Multiplies `fill` by gains that change smoothly and are at most `gains`.
pub fn turn_down(fill: &mut [f32], mut gains: Vec<f32>, rate: SampleRate) {
    let step = 1.0 / rate.samples(LIMITER_MS) as f32;
    for _direction in 0..2 {
        let mut allowed = 1.0_f32;
        for gain in &mut gains {
            *gain = gain.min(allowed);
            allowed = *gain + step;
        }
        gains.reverse();
    }
    fill.iter_mut().zip(gains).for_each(|(x, gain)| *x *= gain);
}

fn mend_seams(track: &mut Track, span: &Range<usize>, ceiling: f32, rate: SampleRate) {
    let reach = rate.samples(SEAM_CONTEXT_MS);
    let index = track.lost.partition_point(|lost| lost.start < span.start);
    let previous = track.lost[..index].last().map_or(0, |lost| lost.end);
    let start = previous.max(span.start.saturating_sub(reach));
    mend(
        &mut track.samples[start..span.end],
        span.start - start,
        ceiling,
        rate,
    );
    if track.lost[index].end == span.end {
        let next = track.lost.get(index + 1);
        let end = next.map_or(track.samples.len(), |lost| lost.start);
        let end = end.min(span.end + reach);
        let backwards = &mut track.samples[span.start..end];
        backwards.reverse();
        mend(backwards, end - span.end, ceiling, rate);
        backwards.reverse();
    }
}

/// Removes a click from where the fill, `samples[seam..]`, meets the audio before it.
fn mend(samples: &mut [f32], seam: usize, ceiling: f32, rate: SampleRate) {
    let bend = |window: &[f32]| (window[0] - 2.0 * window[1] + window[2]).abs();
    if seam < MEND_ORDER {
        return;
    }
    let across = samples[seam - 2..].windows(3).take(2).map(bend);
    let explained = across.fold(0.0, f32::max) / CLICK_RATIO;
    if samples[..seam]
        .windows(3)
        .rev()
        .any(|window| bend(window) >= explained)
    {
        return;
    }
    let len = rate
        .samples(MEND_MS)
        .min((samples.len() - seam).div_ceil(2));
    let mut predicted = samples[..seam].to_vec();
    let model = burg::fit(&[&predicted], MEND_ORDER.min(seam / 2));
    predicted.resize(seam + len, 0.0);
    predict::synthesise(&mut predicted, seam, &model.filter);
    for (index, (sample, predicted)) in samples[seam..]
        .iter_mut()
        .zip(&predicted[seam..])
        .enumerate()
    {
        let share = rise(index, len);
        *sample = share * *sample + (1.0 - share) * predicted.max(-ceiling).min(ceiling);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Range<usize> = 3000..4000;

    fn tone() -> Vec<f32> {
        (0..7000).map(|t| 0.1 * (0.03 * t as f32).sin()).collect()
    }

    /// Guards a tone whose gap holds `fill`, beside an intact channel.
    fn guarded(fill: impl Fn(f32) -> f32, other: Vec<f32>, from_others: bool) -> Vec<f32> {
        let mut track = Track::with_gaps(tone(), [GAP]);
        GAP.zip(&tone()[GAP])
            .for_each(|(index, &x)| track.samples[index] = fill(x));
        let mut excerpt = Excerpt {
            rate: SampleRate::new(48_000).unwrap(),
            tracks: vec![track, Track::with_gaps(other, [])],
            origin: 0,
        };
        let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
        apply(
            &mut excerpt,
            &masks,
            |_, _| if from_others { &[1] } else { &[] },
        );
        excerpt.tracks.remove(0).samples
    }

    #[test]
    fn a_sound_fill_passes_unchanged() {
        assert_eq!(guarded(|x| x, tone(), false), tone());
    }

    #[test]
    fn a_bad_fill_is_made_finite_quiet_and_continuous() {
        for fill in [
            |_: f32| f32::NAN,
            |_| f32::INFINITY,
            |x: f32| -x,
            |x| 1e6 * x,
            |_| 0.15_f32,
        ] {
            let samples = guarded(fill, tone(), false);
            assert!(peak(&samples) <= 0.2001);
            for seam in [GAP.start, GAP.end] {
                let mut steps = samples[seam - 8..seam + 8].windows(2);
                assert!(steps.all(|pair| (pair[1] - pair[0]).abs() < 0.012));
            }
        }
    }

    #[test]
    fn only_a_fill_from_other_channels_may_follow_their_onset() {
        let mut loud = tone();
        loud[GAP].iter_mut().for_each(|x| *x *= 8.0);
        assert!(peak(&guarded(|x| 8.0 * x, loud.clone(), true)) > 0.79);
        assert!(peak(&guarded(|x| 8.0 * x, loud, false)) < 0.21);
        assert!(peak(&guarded(|x| 8.0 * x, tone(), true)) < 0.21);
    }
}
