//! Lines the channels up in time, since a frame is shorter than the delay between distant
//! microphones.

use std::ops::Range;

use crate::dsp::fft::{Complex32, RealFft, fast_size};
use crate::dsp::spans;
use crate::inpaint::{Excerpt, Track};

/// The longest delay looked for: sound travels ten metres in it.
const LONGEST_DELAY_MS: f32 = 30.0;

/// How much audio on each side of the first gap is compared.
const REACH_MS: f32 = 480.0;

/// A new delay must cut the power that a neighbour leaves unexplained to this share, so that
/// neither chance nor the period of a note moves a channel.
const NEEDED_SHARE: f32 = 0.7;

/// It must also explain this much more of the channel's power, to be worth a fresh start.
const NEEDED_GAIN: f32 = 0.03;

/// Channels that share less reliable audio than this say nothing about their delay.
const LEAST_SHARED_MS: f32 = 100.0;

/// Sums of squares are trusted down to this share of their largest: the FFT's rounding is below.
const LEAST_ENERGY_SHARE: f32 = 1e-4;

/// Each channel's delay in samples, measured about `centre` against the earlier channel that it
/// resembles most. Without good evidence a channel keeps its `current` delay.
pub fn delays(excerpt: &Excerpt, centre: usize, current: &[isize]) -> Vec<isize> {
    let [reach, longest, least_shared] =
        [REACH_MS, LONGEST_DELAY_MS, LEAST_SHARED_MS].map(|ms| excerpt.rate.samples(ms));
    let window = centre.saturating_sub(reach)..excerpt.frames().min(centre + reach);
    let mut fft = RealFft::new(fast_size(2 * (reach + longest)));
    let channels: Vec<_> = (excerpt.tracks.iter())
        .map(|track| Spectra::new(track, &window, &mut fft))
        .collect();
    let mut delays = current.to_vec();
    for (index, channel) in channels.iter().enumerate() {
        let (mut kept, mut best, mut best_delay) = (1.0f32, 1.0, current[index]);
        for (other, &base) in channels[..index].iter().zip(&delays) {
            if channel.shared_samples(other) < least_shared {
                continue;
            }
            let unexplained = channel.unexplained_by(other, &mut fft);
            kept = kept.min(unexplained(current[index] - base));
            for lag in -(longest as isize)..=longest as isize {
                if unexplained(lag) < best {
                    (best, best_delay) = (unexplained(lag), base + lag);
                }
            }
        }
        if best < NEEDED_SHARE * kept - NEEDED_GAIN {
            delays[index] = best_delay;
        }
    }
    delays
}

/// The transforms of one channel's reliable samples, their squares and their mask.
struct Spectra {
    reliable: Vec<Range<usize>>,
    samples: Vec<Complex32>,
    squares: Vec<Complex32>,
    mask: Vec<Complex32>,
}

impl Spectra {
    fn new(track: &Track, window: &Range<usize>, fft: &mut RealFft) -> Self {
        let reliable: Vec<_> = (track.reliable().iter())
            .filter_map(|span| spans::overlap(span, window))
            .collect();
        let [mask, samples, squares] = [0, 1, 2].map(|power| {
            let mut signal = vec![0.0; fft.size()];
            for index in reliable.iter().cloned().flatten() {
                let sample = track.samples[index];
                signal[index - window.start] = [1.0, sample, sample * sample][power];
            }
            let mut spectrum = vec![Complex32::ZERO; fft.bins()];
            fft.forward(&mut signal, &mut spectrum);
            spectrum
        });
        Self {
            reliable,
            samples,
            squares,
            mask,
        }
    }

    fn shared_samples(&self, other: &Self) -> usize {
        let total = |spans: &[Range<usize>]| spans.iter().map(Range::len).sum::<usize>();
        let either = spans::union(self.reliable.iter().chain(&other.reliable).cloned());
        total(&self.reliable) + total(&other.reliable) - total(&either)
    }

    /// For a lag behind `other`, one less the squared correlation over the samples both have.
    fn unexplained_by(&self, other: &Self, fft: &mut RealFft) -> impl Fn(isize) -> f32 + use<> {
        let pairs = [
            (&self.samples, &other.samples),
            (&self.squares, &other.mask),
            (&self.mask, &other.squares),
        ];
        let [products, own, others] = pairs.map(|(own, other)| {
            let mut cross: Vec<_> = own.iter().zip(other).map(|(a, b)| a * b.conj()).collect();
            let mut sums = vec![0.0; fft.size()];
            fft.inverse(&mut cross, &mut sums);
            sums
        });
        let [own_floor, other_floor] = [self, other].map(|channel| {
            (LEAST_ENERGY_SHARE * channel.squares[0].re * fft.size() as f32).max(f32::MIN_POSITIVE)
        });
        move |lag| {
            let at = lag.rem_euclid(products.len() as isize) as usize;
            let share = products[at] / own[at].max(own_floor);
            1.0 - share * products[at] / others[at].max(other_floor)
        }
    }
}
