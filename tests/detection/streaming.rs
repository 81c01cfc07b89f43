//! What a stream relies on: block size, look-ahead, open dropouts, marks and hostile input.

use fastrand::Rng;

use crate::detect::{self, Kind, Scanner};
use crate::listen::{HORIZON_MS, Tape, span};
use crate::signals::{music, noise, speech};

const HZ: u32 = 48_000;

/// Music with every sort of wreckage in it.
fn wreck(hz: u32, seed: u64) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    let mut audio = music(hz, 400.0, seed);
    for _ in 0..12 {
        let start = [
            random.usize(..100),
            random.usize(..audio.len()),
            audio.len() - random.usize(1..100),
        ][random.usize(..5).saturating_sub(1) % 3];
        let longest = 1 << random.usize(1..12);
        let (end, lag, kind) = (
            (start + random.usize(..longest)).min(audio.len()),
            random.usize(1..900),
            random.usize(..9),
        );
        for at in start..end {
            audio[at] = match kind {
                0 => 0.0,
                1 => f32::NAN,
                2 => audio[start],
                3 => noise(&mut random),
                4 => audio[at.saturating_sub(lag)],
                5 => audio[at] * 1e-39,
                6 => audio[at] * 1000.0,
                7 => audio[at] * 0.003,
                _ => f32::MAX * noise(&mut random),
            };
        }
    }
    audio
}

#[test]
fn candidates_do_not_depend_on_block_size_or_on_earlier_audio() {
    let tape = Tape::new(HZ, vec![wreck(HZ, 1)]);
    let whole = tape.candidates(0, usize::MAX);
    assert!(whole.len() > 3);
    for block in [1, 7, 64, 1000] {
        assert_eq!(tape.candidates(0, block), whole);
    }
    let (mut scanner, mut again) = (Scanner::new(tape.rate), Vec::new());
    scanner.scan(&tape.channels[0][..9001], |_| {});
    scanner.restart(-500);
    scanner.scan(&tape.channels[0], |candidate| {
        again.push((candidate.start + 500, candidate.kind))
    });
    assert_eq!(
        again,
        whole
            .iter()
            .map(|one| (one.start, one.kind))
            .collect::<Vec<_>>()
    );
}

#[test]
fn clean_music_raises_few_candidates() {
    assert!(
        Tape::new(HZ, vec![music(HZ, 10_000.0, 1)])
            .candidates(0, 512)
            .len()
            <= 10
    );
}

#[test]
fn any_input_gives_sound_findings() {
    for seed in 0..150 {
        let hz = [8000, 22_050, 48_000, 192_000][seed as usize % 4];
        let mut tape = Tape::new(hz, vec![wreck(hz, seed), wreck(hz, seed + seed % 2)]);
        let horizon_ms = [1.0, 3.0, 10.0, 40.0, HORIZON_MS][seed as usize % 5];
        let snapped = detect::snap_in(&tape, 0, 1000..2000, 500);
        let found = tape
            .listen(horizon_ms, (seed % 3) as f32 / 2.0)
            .into_iter()
            .map(|(_, finding)| finding);
        for finding in found.chain(snapped) {
            let end = finding.end.unwrap_or(tape.extent.end);
            assert!(
                0 <= finding.start && finding.start < end && end <= tape.extent.end,
                "seed {seed}: {finding:?}"
            );
            assert!(
                (0.0..=1.0).contains(&finding.confidence),
                "seed {seed}: {finding:?}"
            );
        }
    }
}

#[test]
fn level_does_not_matter() {
    for gain in [0.01, 100.0] {
        let mut audio: Vec<_> = music(HZ, 1200.0, 2)
            .iter()
            .map(|sample| gain * sample)
            .collect();
        audio[36_000..36_500].fill(0.0);
        let found = Tape::new(HZ, vec![audio]).listen(HORIZON_MS, 0.5);
        assert_eq!(
            found.iter().map(|(_, one)| span(one)).collect::<Vec<_>>(),
            vec![36_000..36_500; 1]
        );
    }
}

#[test]
fn a_cut_that_outlasts_the_look_ahead_needs_full_sensitivity_or_another_channel() {
    let clean = music(HZ, 2000.0, 3);
    let twin: Vec<_> = clean.iter().map(|sample| 0.6 * sample).collect();
    let mut cut = clean;
    cut[36_000..70_000].fill(0.0);
    for horizon_ms in [1.0, 20.0, HORIZON_MS] {
        let spans = |channels, sensitivity| {
            let found = Tape::new(HZ, channels).listen(horizon_ms, sensitivity);
            found
                .iter()
                .map(|(channel, one)| (*channel, span(one)))
                .collect::<Vec<_>>()
        };
        assert_eq!(spans(vec![cut.clone()], 0.5), []);
        assert_eq!(spans(vec![cut.clone()], 1.0), [(0, 36_000..70_000)]);
        assert_eq!(
            spans(vec![twin.clone(), cut.clone()], 0.5),
            [(1, 36_000..70_000)]
        );
    }
}

#[test]
fn values_that_prove_damage_are_found_at_once() {
    for (value, kind) in [(f32::NAN, Kind::NonFinite), (-1.0, Kind::Stuck)] {
        let mut audio = music(HZ, 1000.0, 4);
        audio[20_000..30_000].fill(value);
        let found = Tape::new(HZ, vec![audio]).listen(1.0, 0.5);
        assert_eq!(
            found
                .iter()
                .map(|(_, one)| (span(one), one.kind))
                .collect::<Vec<_>>(),
            [(20_000..30_000, kind)]
        );
    }
}

#[test]
fn inserted_silence_has_the_same_edges_in_all_channels() {
    let mut channels = vec![music(HZ, 1200.0, 5), music(HZ, 1200.0, 6)];
    let at = (34_000..).find(|&at| channels[0][at - 1] == 0.0).unwrap();
    for channel in &mut channels {
        channel.splice(at..at, [0.0; 700]);
    }
    let found = Tape::new(HZ, channels).listen(HORIZON_MS, 0.5);
    let found: Vec<_> = found.iter().map(|(_, one)| (span(one), one.kind)).collect();
    assert_eq!(found, vec![(at..at + 700, Kind::Inserted); 2]);
}

#[test]
fn rough_marks_snap_to_the_damage() {
    let mut audio = music(HZ, 1500.0, 7);
    audio[36_000..37_000].fill(0.0);
    audio[39_000..39_100].fill(0.0);
    let tape = Tape::new(HZ, vec![audio]);
    let snap = |mark, slack| detect::snap_in(&tape, 0, mark, slack).map(|one| span(&one));
    assert_eq!(snap(35_900..36_800, 0), Some(36_000..37_000));
    assert_eq!(snap(36_500..36_500, 0), Some(36_000..37_000));
    assert_eq!(snap(38_500..38_500, 2000), Some(39_000..39_100));
    assert_eq!(snap(36_100..39_050, 0), Some(36_000..39_100));
    assert_eq!(snap(30_000..31_000, 2000), None);
}

#[test]
fn marks_on_clean_audio_snap_to_nothing() {
    for seed in 0..6 {
        let tape = Tape::new(HZ, vec![music(HZ, 2000.0, seed), speech(HZ, 2000.0, seed)]);
        for channel in 0..2 {
            assert_eq!(
                detect::snap_in(&tape, channel, 20_000..70_000, 5000),
                None,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_cut_at_two_zero_crossings_is_no_mute_if_another_channel_is_cut_too() {
    let tone = |phase: f32| -> Vec<f32> {
        let turns = |at: usize| (at % 480) as f32 / 480.0 + phase;
        (0..60_000)
            .map(|at| 0.3 * (std::f32::consts::TAU * turns(at)).sin())
            .collect()
    };
    let mut channels = vec![tone(0.001), tone(0.25)];
    for channel in &mut channels {
        channel[36_000..36_960].fill(0.0);
    }
    let found = Tape::new(HZ, channels).listen(HORIZON_MS, 0.5);
    let found: Vec<_> = found.iter().map(|(_, one)| (span(one), one.kind)).collect();
    assert_eq!(found, vec![(36_000..36_960, Kind::Zeros); 2]);
}
