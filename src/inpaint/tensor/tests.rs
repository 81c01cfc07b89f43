use std::ops::Range;

use super::data::Run;
use super::*;
use crate::dsp::matrix::Matrix;
use crate::dsp::{SampleRate, spans};
use crate::inpaint::mask::Mask;
use crate::inpaint::method::{Effort, Multichannel};
use crate::inpaint::{Track, multichannel};

const METHODS: [Completion; 4] = [
    Completion::Halrtc,
    Completion::CpWopt,
    Completion::Bcpf,
    Completion::Patches,
];

/// Uniform noise with a variance of one.
fn noise(random: &mut fastrand::Rng) -> f32 {
    (random.f32() - 0.5) * 12f32.sqrt()
}

/// A random tensor of this CP rank and about unit power, and a noisy copy that lacks a fifth.
pub fn low_rank(rank: usize, noise_level: f32) -> (Matrix, Tensor) {
    let (channels, samples) = (6, 16);
    let mut random = fastrand::Rng::with_seed(4);
    let scale = (rank as f32).powf(-1.0 / 6.0);
    let mut factor = |rows| Matrix::from_fn(rows, rank, |_, _| scale * noise(&mut random));
    let factors = cp::Factors {
        channels: factor(channels),
        samples: factor(samples),
    };
    let whole = factors.expand(&factor(300));
    let frames: Vec<_> = (0..whole.rows())
        .map(|row| Slice {
            values: (0..whole.columns())
                .map(|entry| whole[(row, entry)] + noise_level * noise(&mut random))
                .collect(),
            known: (0..channels)
                .map(|channel| {
                    let (start, end) = [(0, samples), (5, samples), (0, 9)][random.usize(..3)];
                    Run {
                        channel,
                        start,
                        end,
                    }
                })
                .filter(|run| run.channel != row % 100)
                .collect(),
        })
        .collect();
    let frames: Vec<_> = frames.iter().collect();
    (whole, Tensor::new(&frames, &[1.0; 6]))
}

/// What a method reaches where the known entries determine the rest. CP-WOPT's ridge and
/// 3DPB-TC's few atoms keep them from an exact fit.
fn least_db(method: Completion) -> f32 {
    match method {
        Completion::CpWopt => 20.0,
        Completion::Patches => 13.0,
        Completion::Halrtc | Completion::Bcpf => 40.0,
    }
}

fn sdr_db(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (signal, error) = pairs.fold((0.0, 0.0), |(signal, error), (clean, estimate)| {
        (signal + clean * clean, error + (clean - estimate).powi(2))
    });
    10.0 * f32::log10(signal / error)
}

#[test]
fn each_method_recovers_a_low_rank_tensor() {
    let (whole, tensor) = low_rank(2, 0.0);
    let cancel = Cancel::default();
    for method in METHODS {
        let estimate = match new_model(method, tensor.channels, tensor.samples) {
            None => halrtc::complete(&tensor, &cancel),
            Some(mut model) => {
                model.learn(&tensor, &cancel);
                model.complete(&tensor)
            }
        };
        let missing = (0..whole.values.len()).filter(|&at| tensor.weights.values[at] == 0.0);
        let sdr = sdr_db(missing.map(|at| (whole.values[at], estimate.values[at])));
        assert!(sdr > least_db(method), "{method:?}: {sdr} dB");
    }
}

/// Coloured noise, which no channel can predict from itself, with a gain and delay for each.
fn microphones(length: usize, placements: &[(f32, usize)]) -> Vec<Vec<f32>> {
    let mut random = fastrand::Rng::with_seed(6);
    let mut state = 0.0;
    let source: Vec<f32> = std::iter::repeat_with(|| {
        state = 0.9 * state + 0.05 * noise(&mut random);
        state
    })
    .take(length + 1000)
    .collect();
    let heard = |&(gain, delay): &(f32, usize)| {
        source[1000 - delay..][..length]
            .iter()
            .map(|x| gain * x)
            .collect()
    };
    placements.iter().map(heard).collect()
}

fn fill(excerpt: &mut Excerpt, kind: Completion, state: &mut multichannel::State) {
    let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
    multichannel::fill(
        excerpt,
        &masks,
        Multichannel::Tensor(kind),
        Effort::Brief,
        state,
        &Cancel::default(),
    );
}

/// Rebuilds `gap` of the first channel in pieces, from excerpts such as a stream hands over.
fn stream(clean: &[Vec<f32>], hz: u32, gap: Range<usize>, method: Completion) -> Vec<f32> {
    let rate = SampleRate::new(hz).unwrap();
    let (mut output, mut memory) = (clean[0].clone(), multichannel::State::default());
    output[gap.clone()].fill(0.0);
    let [past, piece, ahead] = [multichannel::PAST_MS, 210.0, 350.0].map(|ms| rate.samples(ms));
    for start in gap.clone().step_by(piece) {
        let window = start.saturating_sub(past)..output.len().min(start + ahead);
        let local = |span: Range<usize>| -> Vec<_> {
            let inside = spans::overlap(&span, &window).into_iter();
            inside
                .map(|span| span.start - window.start..span.end - window.start)
                .collect()
        };
        let mut tracks: Vec<_> = (clean.iter())
            .map(|samples| Track::with_gaps(samples[window.clone()].to_vec(), []))
            .collect();
        tracks[0] = Track {
            samples: output[window.clone()].to_vec(),
            lost: local(start..gap.end),
            filled: local(gap.start..start),
            wanted: local(start..gap.end.min(start + piece)),
        };
        let origin = window.start as i64 - gap.start as i64;
        let mut excerpt = Excerpt {
            rate,
            tracks,
            origin,
        };
        fill(&mut excerpt, method, &mut memory);
        output[window].copy_from_slice(&excerpt.tracks[0].samples);
    }
    output
}

#[test]
fn an_inverted_delayed_and_quiet_neighbour_rebuilds_a_channel() {
    for (hz, placements) in [
        (16_000, [(1.0, 0), (-0.1, 77)]),
        (96_000, [(1.0, 900), (-0.5, 0)]),
    ] {
        let clean = microphones(hz as usize, &placements);
        let gap = hz as usize / 2..hz as usize / 2 + 1000;
        for method in METHODS {
            let output = stream(&clean, hz, gap.clone(), method);
            let sdr = sdr_db(gap.clone().map(|n| (clean[0][n], output[n])));
            assert!(sdr > least_db(method), "{method:?} at {hz} Hz: {sdr} dB");
        }
    }
}

#[test]
fn a_channel_is_rebuilt_long_after_it_has_left_the_excerpt() {
    let clean = microphones(48_000, &[(0.5, 30), (1.0, 0), (-1.0, 12)]);
    let gap = 16_000..46_000;
    for method in METHODS {
        let output = stream(&clean, 8_000, gap.clone(), method);
        for start in gap.clone().step_by(200) {
            let sdr = sdr_db((start..start + 200).map(|n| (clean[0][n], output[n])));
            assert!(
                sdr > least_db(method),
                "{method:?} at sample {start}: {sdr} dB"
            );
        }
    }
}

#[test]
fn any_mask_changes_only_wanted_samples_and_keeps_them_bounded() {
    let mut random = fastrand::Rng::with_seed(7);
    for method in METHODS.into_iter().cycle().take(80) {
        let level = [0.0, 1e-25, 1.0, 1.0, 1e4][random.usize(..5)];
        let length = 1 + random.usize(..60).pow(2);
        let placements: Vec<_> = (0..[1, 2, 3, 7, 16][random.usize(..5)])
            .map(|_| (level * noise(&mut random), random.usize(..50)))
            .collect();
        let tracks = microphones(length, &placements).into_iter().map(|samples| {
            let gaps =
                (0..random.usize(..4)).map(|_| (random.usize(..length), random.usize(1..900)));
            Track::with_gaps(
                samples,
                gaps.map(|(start, count)| start..length.min(start + count)),
            )
        });
        let before = Excerpt {
            rate: SampleRate::new(8_000).unwrap(),
            tracks: tracks.collect(),
            origin: -random.i64(0..5000),
        };
        let mut after = before.clone();
        fill(&mut after, method, &mut multichannel::State::default());
        for (after, before) in after.tracks.iter().zip(&before.tracks) {
            for span in before.reliable() {
                assert_eq!(after.samples[span.clone()], before.samples[span]);
            }
            assert!(
                after.samples.iter().all(|x| x.abs() <= 2.0 * level),
                "{method:?}"
            );
        }
    }
}
