//! A second recording on the sidechain, with nothing marked.

use super::*;

const SECOND: usize = RATE_HZ as usize;
const GAP: Range<usize> = 4 * SECOND..6 * SECOND;

fn noise(seed: u64, level: impl Fn(usize) -> f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..7 * SECOND).map(|index| level(index) * (random.f32() - 0.5)))
}

fn sum(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn a_late_sidechain_restores_a_long_gap_alike_in_each_bounce(api: Api) {
    // The left has a source of its own, which grows loud in the gap and says nothing of the right.
    let solo = noise(1, |index| if GAP.contains(&index) { 0.6 } else { 0.2 });
    let shared = noise(2, |_| 0.2);
    let sound = [sum(&shared, &solo), shared];
    // The take's own hiss must be made up.
    let clean = sound
        .each_ref()
        .map(|samples| sum(samples, &noise(3, |_| 0.003)));
    let mut input = clean.to_vec();
    input.iter_mut().for_each(|samples| samples[GAP].fill(0.0));
    input.extend(sound.map(|samples| [&[0.0; 480], &samples[..7 * SECOND - 480]].concat()));

    let mut host = bouncing(api, &[]);
    let output = host.render(&input, &[]);
    for (clean, output) in clean.iter().zip(&output) {
        let energy = |of: &dyn Fn(usize) -> f32| GAP.map(|n| of(n).powi(2)).sum::<f32>();
        let sdr_db = 10.0 * (energy(&|n| clean[n]) / energy(&|n| clean[n] - output[n])).log10();
        assert!(sdr_db > 25.0, "{sdr_db} dB");
    }
    host.seek(0);
    assert_changes(&output, &host.render(&input, &[]), &[]);
}

#[test]
fn a_speaker_whom_only_the_sidechain_hears_is_no_hole() {
    // The first speaker pauses each second, and then for the other.
    let syllable = |index: usize| {
        (4.0 * (index % SECOND) as f32 / SECOND as f32)
            .sin()
            .max(0.0)
            .powi(2)
    };
    let own = noise(1, |index| {
        if GAP.contains(&index) {
            0.0
        } else {
            syllable(index)
        }
    });
    let other = noise(2, |index| {
        if GAP.contains(&index) {
            syllable(index)
        } else {
            0.001
        }
    });
    // Without room tone, the take has been through a noise gate.
    for room_tone in [0.0, 0.001] {
        let (take, both) = (sum(&own, &noise(3, |_| room_tone)), sum(&own, &other));
        let input = vec![take.clone(), take.clone(), both.clone(), both];
        let output = bouncing(Api::Clap, &[]).render(&input, &[]);
        // The detector may conceal the start of a digital silence by itself.
        let rest = GAP.start + SECOND / 3..GAP.end;
        assert_eq!(
            changes(&take[rest.clone()], &output[0][rest]),
            [],
            "{room_tone}"
        );
    }
}

in_both_formats!(a_late_sidechain_restores_a_long_gap_alike_in_each_bounce);
