use std::f64::consts::TAU;
use std::ops::Range;

use super::*;
use crate::dsp::SampleRate;
use crate::inpaint::Track;

const HZ: usize = 16_000;
const GAP: Range<usize> = 32_000..33_600;

/// Low-pass noise, which nothing but another channel can predict.
fn noise(seed: u64, len: usize) -> Vec<f32> {
    // Forked, because generators with adjacent seeds are correlated.
    let (mut random, mut state) = (fastrand::Rng::with_seed(seed).fork(), 0.0);
    let mut next = || {
        state = 0.8 * state + 0.2 * (random.f32() - 0.5);
        state
    };
    (0..len).map(|_| next()).collect()
}

fn source(seed: u64) -> Vec<f32> {
    noise(seed, GAP.end + 4000)
}

fn tone(hz: f64) -> Vec<f32> {
    (0..GAP.end + 4000)
        .map(|n| (TAU * hz * n as f64 / HZ as f64).sin() as f32)
        .collect()
}

fn mix(a: &[f32], gain: f32, b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + gain * b).collect()
}

fn scaled(signal: &[f32], gain: f32) -> Vec<f32> {
    signal.iter().map(|x| gain * x).collect()
}

fn excerpt(tracks: Vec<Track>) -> Excerpt {
    Excerpt {
        rate: SampleRate::new(HZ as u32).unwrap(),
        tracks,
        origin: -12_345,
    }
}

/// The first channel has lost [`GAP`].
fn first_lost(channels: &[&[f32]]) -> Excerpt {
    let track = |(index, samples): (usize, &&[f32])| {
        Track::with_gaps(samples.to_vec(), (index == 0).then_some(GAP))
    };
    excerpt(channels.iter().enumerate().map(track).collect())
}

fn completed(mut excerpt: Excerpt) -> Excerpt {
    let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
    let (state, cancel) = (&mut State::default(), &Cancel::default());
    fill(
        &mut excerpt,
        &masks,
        Multichannel::Spatial,
        Effort::Brief,
        state,
        cancel,
    );
    excerpt
}

fn supported(excerpt: &Excerpt) -> Vec<Vec<Rebuilt>> {
    let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
    State::default().supported(excerpt, &masks)
}

fn is_supported(excerpt: &Excerpt) -> bool {
    !supported(excerpt)[0].is_empty()
}

fn sdr(clean: &[f32], repaired: &[f32]) -> f32 {
    let energy = |signal: &[f32]| signal.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
    10.0 * (energy(clean) / energy(&mix(clean, -1.0, repaired))).log10() as f32
}

fn gap_sdr(channels: &[&[f32]]) -> f32 {
    sdr(
        &channels[0][GAP],
        &completed(first_lost(channels)).tracks[0].samples[GAP],
    )
}

#[test]
fn identical_inverted_and_quieter_neighbours_give_the_channel_back() {
    let sound = source(1);
    for gain in [1.0, -1.0, 0.001, -30.0] {
        let sdr = gap_sdr(&[&sound, &scaled(&sound, gain)]);
        assert!(sdr > 40.0, "gain {gain}: {sdr} dB");
    }
}

#[test]
fn any_number_of_copies_may_be_lost_so_long_as_one_remains() {
    let sound = source(16);
    for (count, lost) in [(3, 2), (6, 1), (6, 5), (16, 1), (16, 8), (16, 15)] {
        let track = |index: usize| Track::with_gaps(sound.clone(), (index < lost).then_some(GAP));
        let repaired = completed(excerpt((0..count).map(track).collect()));
        let sdr = sdr(&sound[GAP], &repaired.tracks[0].samples[GAP]);
        assert!(sdr > 25.0, "{lost} of {count}: {sdr} dB");
    }
}

#[test]
fn a_channel_without_highs_is_rebuilt_and_helps_in_the_lows() {
    let (sound, mut bass) = (source(17), source(17));
    for _ in 0..4 {
        let mut state = 0.0;
        for sample in &mut bass {
            state += 0.2 * (*sample - state);
            *sample = state;
        }
    }
    let sdrs = [gap_sdr(&[&bass, &sound]), gap_sdr(&[&sound, &bass])];
    assert!(sdrs[0] > 25.0 && sdrs[1] > 6.0, "{sdrs:?} dB");
}

#[test]
fn a_neighbour_may_be_early_or_late() {
    let sound = source(2);
    for delay in [1, 17, 160, 400] {
        let mut late = sound.clone();
        late.rotate_right(delay);
        for sdr in [
            gap_sdr(&[&sound, &late]),
            gap_sdr(&[&late, &scaled(&sound, -1.0)]),
        ] {
            assert!(sdr > 40.0, "{delay} samples: {sdr} dB");
        }
    }
}

#[test]
fn two_sources_are_unmixed_from_two_neighbours() {
    let (a, b) = (source(3), source(4));
    let sdr = gap_sdr(&[&mix(&a, 1.0, &b), &mix(&a, -0.5, &b), &mix(&b, 0.2, &a)]);
    assert!(sdr > 30.0, "{sdr} dB");
}

#[test]
fn a_note_that_only_the_lost_channel_has_is_continued() {
    let shared = source(5);
    // The two are about equally loud, so either alone would give 3 dB.
    let sdr = gap_sdr(&[&mix(&shared, 0.14, &tone(443.0)), &shared]);
    assert!(sdr > 15.0, "{sdr} dB");
}

#[test]
fn silent_and_unrelated_channels_give_no_support() {
    let sound = source(6);
    assert!(!is_supported(&first_lost(&[&sound])));
    for gain in [0.0, 1e-24, 1.0] {
        let other = scaled(&source(7), gain);
        assert!(!is_supported(&first_lost(&[&sound, &other])), "gain {gain}");
        assert!(!is_supported(&first_lost(&[&other, &sound])), "gain {gain}");
    }
    let mut muted = sound.clone();
    muted[GAP].fill(0.0);
    assert!(!is_supported(&first_lost(&[&sound, &muted])));
}

#[test]
fn a_pure_tone_is_related_to_itself_alone() {
    for (a, b) in [
        (500.0, 1000.0),
        (440.0, 660.0),
        (220.0, 330.0),
        (440.0, 554.37),
    ] {
        let hissing = |hz: f64, seed: u64| mix(&tone(hz), 1e-4, &source(seed));
        assert!(
            !is_supported(&first_lost(&[&hissing(a, 1), &hissing(b, 2)])),
            "{a} and {b} Hz"
        );
        assert!(
            is_supported(&first_lost(&[&hissing(a, 1), &hissing(a, 2)])),
            "{a} Hz"
        );
    }
    assert!(!is_supported(&first_lost(&[&tone(500.0), &tone(1000.0)])));
}

#[test]
fn a_loss_in_all_channels_has_no_support_even_if_its_edges_differ() {
    let gaps = [GAP, GAP.start + 30..GAP.end - 30];
    let tracks = gaps.map(|gap| Track::with_gaps(source(8), [gap]));
    assert!(!is_supported(&excerpt(tracks.to_vec())));
}

#[test]
fn an_unrelated_or_silent_channel_changes_nothing() {
    let (sound, other) = (source(9), source(10));
    let partner = mix(&sound, 0.1, &source(11));
    let alone = completed(first_lost(&[&sound, &partner]));
    let among = completed(first_lost(&[
        &sound,
        &other,
        &scaled(&other, 0.0),
        &partner,
        &other,
    ]));
    assert!(alone.tracks[0] == among.tracks[0]);
}

#[test]
fn relations_show_through_a_loss_of_half_of_every_channel() {
    for slot in [16, 160, 800] {
        let mut random = fastrand::Rng::with_seed(slot as u64);
        let sound = source(12);
        let channels = [
            mix(&sound, 0.3, &source(13)),
            scaled(&sound, -1.0),
            source(14),
        ];
        let tracks = channels.map(|samples| {
            let slots = (0..samples.len() / slot).filter(|_| random.bool());
            Track::with_gaps(samples, slots.map(|index| index * slot..(index + 1) * slot))
        });
        let intact = tracks[1].reliable();
        let found = supported(&excerpt(tracks.to_vec()));
        for span in &tracks[0].wanted {
            let found = found[0].iter().any(|fill| fill.span == *span);
            let shared: usize = spans::within(&intact, span.clone())
                .map(|part| part.len())
                .sum();
            assert_eq!(found, 4 * shared >= span.len(), "slots of {slot}");
        }
        assert!(found[2].is_empty(), "slots of {slot}");
    }
}

#[test]
fn any_mask_level_and_length_gives_a_bounded_fill_and_leaves_the_rest() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut written = 0;
    for case in 0..60 {
        let (len, gain) = (random.usize(1..12_000), 10f32.powi(random.i32(-7..5)));
        let mut sound = scaled(&noise(case, len), gain);
        sound[random.usize(..len)..]
            .iter_mut()
            .take(random.usize(..3000))
            .for_each(|x| *x = 0.0);
        let tracks = (0..[2, 2, 3, 4, 6, 16][random.usize(..6)]).map(|_| {
            let mut samples = sound.clone();
            samples.rotate_right(random.usize(..len.min(200)));
            let gaps = (0..random.usize(..5)).map(|_| {
                let start = random.usize(..len + 200).saturating_sub(100).min(len - 1);
                let longest = 1 << random.usize(..13);
                start..len.min(start + random.usize(1..=longest))
            });
            Track::with_gaps(samples, gaps)
        });
        let before = excerpt(tracks.collect());
        let after = completed(before.clone());
        written += usize::from(before != after);
        for (before, after) in before.tracks.iter().zip(&after.tracks) {
            assert!(after.samples.iter().all(|x| x.abs() < gain), "case {case}");
            for span in before.reliable() {
                assert_eq!(
                    before.samples[span.clone()],
                    after.samples[span],
                    "case {case}"
                );
            }
        }
    }
    assert!(written > 30, "{written} cases had a fill");
}
