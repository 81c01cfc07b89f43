//! Room tone: noise with the spectrum, level and width of the quietest moments near a hole. Their
//! phases are drawn anew for each frame, so no sound of theirs is heard again.

use super::scene::{Block, SCENE_MS, Scene};
use crate::dsp::SampleRate;
use crate::dsp::fft::{self, Complex32, fast_size};
use crate::dsp::stft::Stft;
use crate::dsp::window::{self, rise};
use crate::stream::Position;

/// The fade of what has nothing to be joined to.
pub const FADE_MS: f32 = 10.0;
/// The length of a moment, and where damage leaves too few of those, the next to try.
const MOMENTS_MS: [f32; 2] = [50.0, 8.0];
const ENOUGH_MOMENTS: usize = 8;
/// This share of the moments are the quietest.
const QUIET_SHARE: f32 = 0.1;
/// Unless the sound is speech, anything above -40 dBFS is no room, but audio that never pauses.
const LOUDEST_POWER: f32 = 1e-4;
/// Then only so much of each moment is used, which is too little to carry a note.
const TONELESS_MS: f32 = 12.0;
const TURNS: [Complex32; 4] = [
    Complex32::ONE,
    Complex32::I,
    Complex32::new(-1.0, 0.0),
    Complex32::new(0.0, -1.0),
];

pub struct RoomTone {
    /// Where it fades in.
    start: Position,
    /// The length of a frame.
    size: usize,
    /// For each moment, the spectrum of each channel. All have the same power.
    moments: Vec<Vec<Vec<Complex32>>>,
}

impl RoomTone {
    pub fn learn(scene: &Scene, start: Position, is_speech: bool) -> Self {
        let (mut len, mut moments) = (0, Vec::new());
        for ms in MOMENTS_MS {
            if moments.len() < ENOUGH_MOMENTS {
                len = scene.samples(ms) as usize;
                moments = scene.blocks(len, len, SCENE_MS).concat();
            }
        }
        moments.sort_by(|a, b| a.power.total_cmp(&b.power));
        moments.truncate((QUIET_SHARE * moments.len() as f32).ceil() as usize);
        let mut power = moments
            .get(moments.len() / 2)
            .map_or(0.0, |moment| moment.power);
        let size = fast_size(scene.samples(MOMENTS_MS[0]) as usize);
        if power > LOUDEST_POWER && !is_speech {
            (power, len) = (LOUDEST_POWER, len.min(scene.samples(TONELESS_MS) as usize));
        }
        let power = power.min(scene.edge_power());

        let mut stft = Stft::padded(window::hann(len), size);
        let spectra = |moment: &Block| {
            let mut spectra = vec![Vec::new(); scene.around.len()];
            for &channel in &scene.channels {
                let samples = &scene.around[channel][moment.start..][..len];
                // An offset would turn into rumble.
                let mean = samples.iter().sum::<f32>() / len as f32;
                spectra[channel] =
                    stft.spectrum(&Vec::from_iter(samples.iter().map(|x| x - mean)), 0);
            }
            let actual = 2.0 * spectra.iter().map(|bins| fft::energy(bins)).sum::<f32>()
                / scene.channels.len() as f32;
            let gain = (power / actual.max(f32::MIN_POSITIVE)).sqrt();
            spectra.iter_mut().flatten().for_each(|bin| *bin *= gain);
            spectra
        };
        Self {
            start,
            size,
            moments: moments.iter().map(spectra).collect(),
        }
    }

    /// Adds one channel to `samples`, which begin at `start`. If the hole `ends` there, it fades out.
    pub fn add(
        &self,
        channel: usize,
        samples: &mut [f32],
        start: Position,
        ends: bool,
        rate: SampleRate,
    ) {
        if self.moments.is_empty() {
            return;
        }
        let (age, hop) = (start - self.start, self.size as i64 / 2);
        let (mut tone, mut stft) = (vec![0.0; samples.len()], Stft::new(window::sine(self.size)));
        for frame in age.div_euclid(hop) - 1..=(age + samples.len() as i64).div_euclid(hop) {
            // All channels draw the same numbers, which keeps their relation. So do all pieces.
            let mut random =
                fastrand::Rng::with_seed(fastrand::Rng::with_seed(frame as u64).u64(..));
            let moment = &self.moments[random.usize(..self.moments.len())][channel];
            let mut spectrum: Vec<_> = moment
                .iter()
                .map(|bin| bin * TURNS[random.usize(..TURNS.len())])
                .collect();
            stft.add(&mut spectrum, &mut tone, (frame * hop - age) as isize);
        }
        let (fade, len) = (rate.samples(FADE_MS), samples.len());
        for (index, (sample, tone)) in samples.iter_mut().zip(tone).enumerate() {
            let entry = usize::try_from(age + index as i64).map_or(0.0, |age| rise(age, fade));
            let exit = if ends {
                rise(len - 1 - index, fade)
            } else {
                1.0
            };
            *sample += entry * exit * tone;
        }
    }
}
