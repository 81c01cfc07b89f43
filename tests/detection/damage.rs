//! Each kind of damage is found, with the right edges and name.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use fastrand::Rng;
use lacuna::stream::{Gap, Kind};

use crate::listen::{findings, kind, span};
use crate::signals::{music, noise, quantise, samples};

const RATES: [u32; 4] = [16_000, 44_100, 48_000, 96_000];
const TRIALS: u64 = 12;
/// The judge is a trained model, so what is tested is its rate.
const MOST_MISSES: usize = 2;

const SOFT: &[Kind] = &[
    Kind::Blurred,
    Kind::Mute,
    Kind::Flanked,
    Kind::Dither,
    Kind::WrongBlock,
];

/// One gap in music, damaged by a test.
struct Trial {
    hz: u32,
    audio: Vec<f32>,
    gap: Range<usize>,
    random: Rng,
}

impl Trial {
    fn inside(&mut self) -> &mut [f32] {
        &mut self.audio[self.gap.clone()]
    }

    fn fill(&mut self, span: Range<usize>, mut sample: impl FnMut(&mut Rng) -> f32) {
        self.audio[span].fill_with(|| sample(&mut self.random));
    }
}

/// Checks that the one finding in nearly every trial covers the gap and at most `spill_ms` more a side.
/// Returns the kinds that were found.
fn check(
    lengths_ms: Range<f32>,
    spill_ms: f32,
    kinds: &[Kind],
    damage: impl Fn(&mut Trial),
) -> Vec<Kind> {
    let (mut named, mut misses) = (Vec::new(), Vec::new());
    for seed in 0..TRIALS {
        let (hz, mut random) = (RATES[seed as usize % RATES.len()], Rng::with_seed(seed));
        let ms = lengths_ms.start * (lengths_ms.end / lengths_ms.start).powf(random.f32());
        let start = samples(hz, 720.0 + 50.0 * random.f32());
        let mut trial = Trial {
            hz,
            audio: music(hz, 1300.0, seed),
            gap: start..start + samples(hz, ms),
            random,
        };
        damage(&mut trial);
        let (found, gap, spill) = (findings(hz, trial.audio), trial.gap, samples(hz, spill_ms));
        let fits = |finding: &Gap| {
            // The outermost samples of damage may be nearly right.
            let (found, slack) = (span(finding), gap.len() / 16);
            (gap.start - spill - slack..=gap.start + slack).contains(&found.start)
                && (gap.end - slack..=gap.end + spill + slack).contains(&found.end)
        };
        match &found[..] {
            [one] if fits(one) && kinds.contains(&kind(one)) => named.push(kind(one)),
            _ => misses.push(format!("seed {seed} at {hz} Hz: {gap:?} gave {found:?}")),
        }
    }
    assert!(misses.len() <= MOST_MISSES, "{misses:#?}");
    named
}

#[test]
fn zeros_from_a_few_samples_up() {
    check(0.3..1.0, 0.0, &[Kind::Zeros], |trial| {
        trial.inside().fill(0.0)
    });
    check(1.0..200.0, 0.0, &[Kind::Zeros], |trial| {
        trial.inside().fill(0.0)
    });
}

#[test]
fn zeros_under_dither() {
    check(1.0..80.0, 0.1, &[Kind::Dither], |trial| {
        trial.fill(trial.gap.clone(), |random| {
            random.i32(-1..=1) as f32 / 32768.0
        });
    });
}

#[test]
fn a_held_sample() {
    check(1.0..80.0, 0.0, &[Kind::Hold], |trial| {
        let last = trial.audio[trial.gap.start - 1];
        trial.inside().fill(last);
    });
}

#[test]
fn a_stuck_value() {
    for value in [-1.0, 0.6] {
        check(0.5..80.0, 0.0, &[Kind::Stuck], |trial| {
            trial.inside().fill(value)
        });
    }
}

#[test]
fn nan_and_infinity() {
    check(0.07..300.0, 0.0, &[Kind::NonFinite], |trial| {
        trial.fill(trial.gap.clone(), |random| {
            [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][random.usize(..3)]
        });
    });
}

#[test]
fn zeros_with_wrong_samples_beside_them() {
    for (before, after) in [(20, 20), (1, 0)] {
        check(
            4.0..40.0,
            0.2,
            &[Kind::Flanked, Kind::Burst, Kind::Zeros],
            |trial| {
                let Range { start, end } = trial.gap;
                trial.inside().fill(0.0);
                for flank in [start..start + before, end - after..end] {
                    trial.fill(flank, |random| {
                        (0.5 + 0.3 * random.f32()).copysign(noise(random))
                    });
                }
            },
        );
    }
}

#[test]
fn mutes_down_to_silence_or_to_a_noise_floor() {
    for (ramp_ms, floor) in [(1.5, 0.0), (3.0, 0.0), (2.0, 3e-4), (8.0, 3e-4)] {
        check(30.0..80.0, 9.0, SOFT, |trial| {
            let (gap, ramp) = (trial.gap.clone(), samples(trial.hz, ramp_ms));
            for at in gap.clone() {
                let gain =
                    (1.0 - (at - gap.start).min(gap.end - 1 - at) as f32 / ramp as f32).max(0.0);
                trial.audio[at] = gain * trial.audio[at] + floor * noise(&mut trial.random);
            }
            quantise(&mut trial.audio, 16);
            // The top of a long ramp is barely damaged.
            trial.gap = gap.start + ramp * 3 / 5..gap.end - ramp * 3 / 5;
        });
    }
}

#[test]
fn a_replayed_block() {
    for plays in 1..=3 {
        check(4.0..100.0, 0.1, &[Kind::Replay], |trial| {
            let block = trial.gap.len();
            trial.gap.end += (plays - 1) * block;
            for at in trial.gap.clone() {
                trial.audio[at] = trial.audio[at - block];
            }
        });
    }
}

#[test]
fn a_stale_buffer_from_further_back() {
    check(4.0..25.0, 0.1, &[Kind::Replay], |trial| {
        let from = trial.gap.start - 3 * trial.gap.len();
        trial
            .audio
            .copy_within(from..from + trial.gap.len(), trial.gap.start);
    });
}

#[test]
fn a_burst_of_noise() {
    for (shortest_ms, level) in [(1.0, 1.0), (10.0, 0.3)] {
        check(shortest_ms..80.0, 0.5, &[Kind::Burst], |trial| {
            trial.fill(trial.gap.clone(), |random| level * noise(random))
        });
    }
}

#[test]
fn a_gap_with_coding_noise_in_it() {
    check(10.0..80.0, 5.0, SOFT, |trial| {
        let (gap, shoulder) = (trial.gap.clone(), samples(trial.hz, 6.0) as f32);
        for at in gap.clone() {
            let depth = (at - gap.start).min(gap.end - at) as f32 / shoulder;
            trial.audio[at] = 0.01 * (-3.0 * depth).exp() * noise(&mut trial.random);
        }
    });
}

#[test]
fn a_gap_that_was_high_pass_filtered() {
    check(15.0..80.0, 5.0, SOFT, |trial| {
        trial.inside().fill(0.0);
        let (pole, mut low) = (TAU * 80.0 / trial.hz as f32, 0.0);
        for sample in &mut trial.audio {
            low += pole * (*sample - low);
            *sample -= low;
        }
    });
}

#[test]
fn a_gap_that_was_resampled() {
    check(5.0..80.0, 5.0, SOFT, |trial| {
        trial.inside().fill(0.0);
        // A windowed sinc that reads halfway between the samples.
        let taps: Vec<_> = (-16..16)
            .map(|tap| PI * (tap as f32 + 0.5))
            .map(|x| x.sin() / x * (x / 32.0).cos().powi(2))
            .collect();
        let convolve = |window: &[f32]| {
            window
                .iter()
                .zip(&taps)
                .map(|(sample, tap)| sample * tap)
                .sum()
        };
        trial.audio = trial.audio.windows(taps.len()).map(convolve).collect();
        trial.gap = trial.gap.start - 16..trial.gap.end - 15;
    });
}

#[test]
fn inserted_silence() {
    let insert = |trial: &mut Trial| {
        let gap = trial.gap.clone();
        trial.audio.splice(gap.start..gap.start, gap.map(|_| 0.0));
    };
    // Hiss can hide the join, and the silence then counts as lost audio.
    let kinds = check(2.5..250.0, 0.0, &[Kind::Inserted, Kind::Zeros], insert);
    assert!(
        kinds.iter().filter(|&&kind| kind == Kind::Inserted).count() >= 8,
        "{kinds:?}"
    );
}

#[test]
fn whole_periods_lost_from_a_steady_tone_were_not_inserted() {
    let mut tone: Vec<_> = (0..48_000)
        .map(|at| 0.5 * (TAU * (at % 48) as f32 / 48.0 + 0.3).sin())
        .collect();
    tone[30_007..30_007 + 480].fill(0.0);
    let found = findings(48_000, tone);
    assert_eq!(
        found
            .iter()
            .map(|one| (span(one), kind(one)))
            .collect::<Vec<_>>(),
        [(30_007..30_487, Kind::Zeros)]
    );
}

#[test]
fn gaps_in_test_tones_and_in_noise() {
    let mut random = Rng::with_seed(1);
    for hz in [8000, 16_000, 44_100, 48_000] {
        for (pitch, ms) in [
            (1000.0, 2.0),
            (1000.0, 20.0),
            (440.0, 5.0),
            (60.0, 50.0),
            (0.0, 10.0),
        ] {
            let tone = |at: u32| (f64::from(at) * pitch / f64::from(hz)).fract() as f32 * TAU + 0.2;
            let sample = |at| {
                if pitch == 0.0 {
                    noise(&mut random)
                } else {
                    tone(at).sin()
                }
            };
            let mut audio: Vec<_> = (0..hz).map(sample).map(|sample| sample / 2.0).collect();
            quantise(&mut audio, 16);
            let gap = samples(hz, 303.3)..samples(hz, 303.3 + ms);
            audio[gap.clone()].fill(0.0);
            let found: Vec<_> = findings(hz, audio).iter().map(span).collect();
            // Noise beside zeros may pass for wrong samples.
            let spill = if pitch == 0.0 { samples(hz, 1.0) } else { 0 };
            let fits = |found: &Range<usize>| {
                found.start <= gap.start
                    && gap.end <= found.end
                    && found.len() <= gap.len() + 2 * spill
            };
            assert!(
                matches!(&found[..], [one] if fits(one)),
                "{pitch} Hz at {hz} Hz: {found:?}"
            );
        }
    }
}

#[test]
fn a_hold_in_quiet_audio_that_repeats_samples_by_chance() {
    let mut audio = music(48_000, 1200.0, 3);
    audio.copy_within(35_980..35_981, 35_981);
    audio.copy_within(35_990..35_991, 35_991);
    let last = audio[35_999];
    audio[36_000..36_300].fill(last);
    let found: Vec<_> = findings(48_000, audio).iter().map(span).collect();
    assert_eq!(found, vec![36_000..36_300; 1]);
}

#[test]
fn periodic_and_dense_gaps() {
    for (length, period) in [(9, 441), (1029, 9408), (128, 1024), (882, 4410)] {
        // Holds of a few samples are found only where they leave a step.
        for held in [false, length > 16] {
            let mut audio = music(44_100, 2000.0, period as u64);
            let gaps: Vec<_> = (25_000..70_000)
                .step_by(period)
                .map(|start| start..start + length)
                .collect();
            for gap in &gaps {
                let value = if held { audio[gap.start - 1] } else { 0.0 };
                audio[gap.clone()].fill(value);
            }
            let found: Vec<_> = findings(44_100, audio).iter().map(span).collect();
            let is_exact = |gap: &&Range<usize>| {
                found.iter().any(|found| {
                    found.start <= gap.start && gap.end <= found.end && found.len() <= length + 2
                })
            };
            let exact = gaps.iter().filter(is_exact).count();
            assert!(
                found.len() <= gaps.len() + 1 && 10 * exact >= 9 * gaps.len(),
                "{length} of {period}, held {held}: {exact} exact in {found:?}"
            );
        }
    }
}

#[test]
fn packets_that_are_lost_close_together() {
    let mut audio = music(48_000, 2000.0, 1);
    let gaps = [70, 85, 100, 102, 105, 112].map(|packet| 480 * packet..480 * (packet + 1));
    gaps.iter().for_each(|gap| audio[gap.clone()].fill(0.0));
    let found: Vec<_> = findings(48_000, audio).iter().map(span).collect();
    assert_eq!(found, gaps);
}

#[test]
fn a_click() {
    check(0.07..0.15, 0.5, &[Kind::Click], |trial| {
        trial.fill(trial.gap.clone(), |random| 0.7_f32.copysign(noise(random)));
    });
}

#[test]
fn a_looping_buffer() {
    check(40.0..300.0, 0.1, &[Kind::Loop], |trial| {
        for at in trial.gap.clone() {
            trial.audio[at] = trial.audio[at - 96];
        }
    });
}

#[test]
fn repeats_that_fade() {
    check(20.0..40.0, 0.5, &[Kind::Replay], |trial| {
        let block = trial.gap.len();
        trial.gap.end += 2 * block;
        for at in trial.gap.clone() {
            trial.audio[at] = 0.7 * trial.audio[at - block];
        }
        quantise(&mut trial.audio, 16);
    });
}

#[test]
fn a_block_that_was_read_a_few_samples_off() {
    check(4.0..15.0, 0.2, &[Kind::WrongBlock], |trial| {
        let Range { start, end } = trial.gap;
        trial.audio.copy_within(start - 37..end - 37, start);
    });
}

#[test]
fn only_the_wrong_ones_of_scattered_samples() {
    for seed in 0..4 {
        let (mut audio, mut random) = (music(48_000, 1200.0, seed), Rng::with_seed(seed));
        let is_wrong = |at: &usize| {
            if seed < 2 {
                random.usize(..5) == 0
            } else {
                at.is_multiple_of(2)
            }
        };
        let wrong: Vec<_> = (36_000..38_000).filter(is_wrong).collect();
        for &at in &wrong {
            audio[at] = if seed < 2 {
                -1.0
            } else {
                (0.6 + 0.4 * random.f32()).copysign(noise(&mut random))
            };
        }
        let found: Vec<_> = findings(48_000, audio).iter().flat_map(span).collect();
        assert_eq!(found, wrong, "seed {seed}");
    }
}
