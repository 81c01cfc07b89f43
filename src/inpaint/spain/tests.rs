use std::f64::consts::TAU;

use super::*;
use crate::inpaint::Track;

const LEARNED: Spain = Spain {
    synthesis: false,
    learned: true,
};

fn variants() -> impl Iterator<Item = Spain> + Clone {
    (0..4).map(|bits| Spain {
        synthesis: bits & 1 != 0,
        learned: bits & 2 != 0,
    })
}

fn rate(hz: u32) -> SampleRate {
    SampleRate::new(hz).unwrap()
}

/// 800 ms of a chord.
fn chord(rate: SampleRate) -> Vec<f32> {
    (0..rate.samples(800.0))
        .map(|n| TAU * n as f64 / f64::from(rate.hz()))
        .map(|phase| [220.0, 331.7, 557.3, 1244.5].map(|hz| (hz * phase + hz).sin() / 5.0))
        .map(|partials| partials.iter().sum::<f64>() as f32)
        .collect()
}

fn repaired(clean: &[f32], gaps: &[Range<usize>], rate: SampleRate, variant: Spain) -> Track {
    let mut track = Track::with_gaps(clean.to_vec(), gaps.iter().cloned());
    let mask = Mask::of(&track);
    fill(&mut track.samples, &mask, rate, variant, &Cancel::default());
    track
}

fn sdr_db(clean: &[f32], track: &Track) -> f32 {
    let wanted = || track.wanted.iter().cloned().flatten();
    let error: f32 = wanted()
        .map(|n| (clean[n] - track.samples[n]).powi(2))
        .sum();
    10.0 * (wanted().map(|n| clean[n].powi(2)).sum::<f32>() / error).log10()
}

#[test]
fn every_variant_rebuilds_a_chord_at_every_rate() {
    for rate in [8_000, 44_100, 384_000].map(rate) {
        let (clean, gap) = (chord(rate), rate.samples(400.0)..rate.samples(420.0));
        for variant in variants() {
            let sdr = sdr_db(
                &clean,
                &repaired(&clean, std::slice::from_ref(&gap), rate, variant),
            );
            assert!(sdr > 25.0, "{variant:?} at {rate:?}: {sdr} dB");
        }
    }
}

#[test]
fn gaps_at_the_edges_and_close_together_are_rebuilt() {
    let rate = rate(16_000);
    let clean = chord(rate);
    let dense = (0..clean.len())
        .step_by(160)
        .map(|start| start + 50..start + 70);
    for (gaps, least_db) in [
        (vec![0..80, clean.len() - 80..clean.len()], 10.0),
        (vec![6000..6200, 6230..6400, 6900..7000], 20.0),
        (dense.collect(), 25.0),
    ] {
        for variant in variants() {
            let sdr = sdr_db(&clean, &repaired(&clean, &gaps, rate, variant));
            assert!(
                sdr > least_db,
                "{variant:?}, first gap {:?}: {sdr} dB",
                gaps[0]
            );
        }
    }
}

#[test]
fn any_mask_leaves_reliable_samples_unchanged_and_the_fill_bounded() {
    let mut random = fastrand::Rng::with_seed(3);
    let rate = rate(8_000);
    for variant in variants().cycle().take(60) {
        let level = [0.0, 1e-30, 1.0, 1e30][random.usize(..4)];
        let length = random.usize(1..5000);
        let clean: Vec<f32> = chord(rate)[..length].iter().map(|x| x * level).collect();
        let gaps: Vec<_> = (0..random.usize(1..6))
            .map(|_| (random.usize(..length), random.usize(1..1500)))
            .map(|(start, samples)| start..length.min(start + samples))
            .collect();
        let track = repaired(&clean, &gaps, rate, variant);
        for span in track.reliable() {
            assert_eq!(track.samples[span.clone()], clean[span]);
        }
        assert!(
            track.samples.iter().all(|x| x.abs() <= 3.0 * level),
            "{gaps:?} in {length}"
        );
    }
}

#[test]
fn only_reliable_audio_is_learned_from() {
    let track = Track {
        samples: vec![0.0; 9000],
        lost: vec![4000..4100, 4700..4710],
        filled: vec![3000..3100, 5600..5700],
        wanted: vec![],
    };
    let starts = training_starts(&track.reliable(), &track.lost[0], 128, 3000);
    assert_eq!(starts.len(), TRAINING_WINDOWS);
    for window in starts.iter().map(|&start| start..start + OVERLAP * 128) {
        let mut missing = track.lost.iter().chain(&track.filled);
        assert!(missing.all(|span| spans::overlap(span, &window).is_none()));
    }
}

#[test]
fn learning_helps_in_a_long_gap() {
    let rate = rate(16_000);
    let (clean, gap) = (chord(rate), 6000..6900);
    let [plain, learned] = [false, true]
        .map(|learned| {
            repaired(
                &clean,
                std::slice::from_ref(&gap),
                rate,
                Spain { learned, ..LEARNED },
            )
        })
        .map(|track| sdr_db(&clean, &track));
    assert!(learned > plain + 3.0, "{learned} dB against {plain} dB");
}

#[test]
fn refining_improves_a_rough_estimate() {
    let rate = rate(16_000);
    let (clean, gap) = (chord(rate), 6000..6400);
    let mut track = Track::with_gaps(clean.clone(), [gap.clone()]);
    gap.clone().for_each(|n| track.samples[n] = 0.7 * clean[n]);
    let before = sdr_db(&clean, &track);
    let reliable = track.reliable();
    refine(&mut track.samples, &reliable, gap, 16_000.0);
    let after = sdr_db(&clean, &track);
    assert!(after > before + 5.0, "{before} dB became {after} dB");
}
