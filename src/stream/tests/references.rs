//! Repairs from a second recording, and from a sidechain.

use super::*;
use crate::dsp::{energy, resample};

const SECOND: usize = RATE_HZ as usize;

fn rate() -> SampleRate {
    SampleRate::new(RATE_HZ).unwrap()
}

fn noise(seed: u64, len: usize, level: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| level * (random.f32() - 0.5)).collect()
}

/// Dull noise in syllables, which nothing but a second recording can restore.
fn babble(seed: u64, seconds: usize) -> Vec<f32> {
    const SYLLABLE: usize = 2000;
    let levels = noise(seed + 100, seconds * SECOND / SYLLABLE + 2, 0.8);
    let mut state = [0.0; 4];
    let sample = |(index, mut sample): (usize, f32)| {
        for state in &mut state {
            *state += 0.45 * (sample - *state);
            sample = *state;
        }
        sample * (0.5 + resample::at(&levels, index as f64 / SYLLABLE as f64))
    };
    noise(seed, seconds * SECOND, 1.0)
        .into_iter()
        .enumerate()
        .map(sample)
        .collect()
}

/// As another recorder hears it: inverted, quieter, brighter, and `step` samples at a time.
fn recorded(sound: &[f32], step: f64) -> Vec<f32> {
    let len = (sound.len() as f64 / step) as usize;
    let at = |position| resample::at(sound, position);
    let sample = |index: usize| 0.1 * at(index as f64 * step) - 0.3 * at(index as f64 * step + 1.0);
    (0..len - 2).map(sample).collect()
}

fn sum(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn sdr(original: &[f32], repaired: &[f32], gap: &Range<usize>) -> f32 {
    let error: Vec<f32> = gap
        .clone()
        .map(|index| original[index] - repaired[index])
        .collect();
    10.0 * (energy(&original[gap.clone()]) / energy(&error)).log10()
}

fn aligned(take: &Audio, others: &[&[f32]]) -> References {
    let reference = |other: &&[f32]| Reference::from_clip(vec![other.to_vec()], rate()).unwrap();
    References::align(take, rate(), &Vec::from_iter(others.iter().map(reference))).unwrap()
}

fn mark(gap: &Range<usize>) -> Mark {
    Mark::exact(Channels::All, gap.start as i64..gap.end as i64)
}

fn mended(
    original: &[f32],
    gaps: &[Range<usize>],
    others: &[&[f32]],
) -> (Vec<f32>, Vec<Repair>, References) {
    let mut take = gaps.iter().cloned().fold(vec![original.to_vec()], erased);
    let (references, whole) = (aligned(&take, others), Format::whole(rate(), 1).unwrap());
    let repairs = repair_with(
        &mut take,
        whole,
        marks_only(0.0),
        gaps.iter().map(mark).collect(),
        &references,
    );
    (take.remove(0), repairs.unwrap(), references)
}

#[test]
fn another_recorder_is_found_whatever_its_rate_drift_and_start() {
    let sound = babble(1, 100);
    let (take, gap) = (&sound[80 * SECOND..95 * SECOND], 7 * SECOND..8 * SECOND);
    for (hz, ppm) in [(16_000, 480.0), (22_050, -480.0), (12_000, 13.0)] {
        let other = recorded(
            &sound,
            f64::from(RATE_HZ) / f64::from(hz) / (1.0 + ppm * 1e-6),
        );
        let reference = Reference::from_clip(vec![other], SampleRate::new(hz).unwrap()).unwrap();
        let mut audio = erased(vec![take.to_vec()], gap.clone());
        let references = References::align(&audio, rate(), &[reference]).unwrap();
        let found = references.alignments()[0].clone().unwrap();
        assert!((found.drift_ppm - ppm).abs() < 0.3, "{found:?}");
        assert!(
            (found.offset_seconds - 80.0 * (1.0 + ppm * 1e-6)).abs() < 5e-4,
            "{found:?}"
        );
        assert!(found.jumps.is_empty() && found.cover > 0.95, "{found:?}");

        let whole = Format::whole(rate(), 1).unwrap();
        let repairs = repair_with(
            &mut audio,
            whole,
            marks_only(0.0),
            vec![mark(&gap)],
            &references,
        )
        .unwrap();
        assert_eq!(repairs[0].source, Source::Reference(0));
        let sdr = sdr(take, &audio[0], &gap);
        assert!(sdr > 25.0, "{hz} Hz: {sdr} dB");
    }
}

#[test]
fn copies_give_the_exact_samples_around_their_own_dropouts() {
    let sound = babble(2, 30);
    let gaps = [
        SECOND..SECOND + 3,
        3 * SECOND..19 * SECOND,
        25 * SECOND..26 * SECOND,
    ];
    let first = erased(vec![sound[777..].to_vec()], 25 * SECOND..25 * SECOND + 4000).remove(0);
    let (repaired, ..) = mended(&sound, &gaps, &[&first, &sound[22 * SECOND..]]);
    assert_eq!(changed(&sound, &repaired), None);
}

#[test]
fn a_gap_that_outlasts_the_context_is_filled_throughout() {
    let (sound, gap) = (babble(3, 30), 5 * SECOND..25 * SECOND);
    let (repaired, ..) = mended(
        &sound,
        std::slice::from_ref(&gap),
        &[&recorded(&sound, 1.00005)],
    );
    for start in gap.step_by(4 * SECOND) {
        let sdr = sdr(&sound, &repaired, &(start..start + 4 * SECOND));
        assert!(sdr > 20.0, "{start}: {sdr} dB");
    }
}

#[test]
fn what_a_reference_does_not_cover_is_repaired_as_without_it() {
    let sound = babble(4, 16);
    let gaps = [3 * SECOND..3 * SECOND + 800, 13 * SECOND..13 * SECOND + 800];
    let (alone, ..) = mended(&sound, &gaps, &[]);
    let (repaired, repairs, references) =
        mended(&sound, &gaps, &[&babble(5, 16), &sound[..8 * SECOND]]);
    assert_eq!(references.alignments()[0], None);
    assert!((references.alignments()[1].as_ref().unwrap().cover - 0.5).abs() < 0.05);
    assert_eq!(
        [repairs[0].source, repairs[1].source],
        [Source::Reference(1), Source::Context]
    );
    assert_eq!(repaired[8 * SECOND..], alone[8 * SECOND..]);
}

#[test]
fn a_gap_gets_the_parts_that_a_reference_has() {
    let (sound, gap) = (babble(19, 14), 5 * SECOND..9 * SECOND);
    let other = erased(vec![sound.clone()], 6 * SECOND..8 * SECOND).remove(0);
    for other in [recorded(&other, 1.0), other] {
        let (repaired, ..) = mended(&sound, std::slice::from_ref(&gap), &[&other]);
        for part in [gap.start..6 * SECOND - 400, 8 * SECOND + 400..gap.end] {
            let sdr = sdr(&sound, &repaired, &part);
            assert!(sdr > 20.0, "{part:?}: {sdr} dB");
        }
    }
}

#[test]
fn a_worse_reference_fills_what_a_better_one_lacks() {
    let (sound, gap) = (babble(20, 14), 5 * SECOND..9 * SECOND);
    let better = erased(vec![recorded(&sound, 1.0)], 6 * SECOND..8 * SECOND).remove(0);
    let worse = sum(&sound, &noise(21, sound.len(), 0.004));
    let (repaired, ..) = mended(&sound, std::slice::from_ref(&gap), &[&better, &worse]);
    let sdr = sdr(&sound, &repaired, &gap);
    assert!(sdr > 20.0, "{sdr} dB");
}

#[test]
fn a_track_that_is_not_in_step_after_all_is_aligned() {
    let sound = babble(22, 9);
    for (late, expected) in [(40, 0.0), (SECOND, 1.0)] {
        let track = Reference::from_clip(vec![sound[..8 * SECOND].to_vec()], rate()).unwrap();
        let take = vec![sound[late..][..8 * SECOND].to_vec()];
        let references = References::align(&take, rate(), &[track.in_step()]).unwrap();
        assert_eq!(
            references.alignments()[0].as_ref().unwrap().offset_seconds,
            expected
        );
    }
}

#[test]
fn a_soft_dropout_is_found_under_later_noise() {
    let (mut sound, gap) = (babble(23, 20), 5 * SECOND..6 * SECOND);
    sound
        .chunks_mut(3 * SECOND)
        .for_each(|phrase| phrase[4000..SECOND].fill(0.0));
    let mut damaged = sound.clone();
    for index in gap.clone() {
        let inside = (index - gap.start).min(gap.end - index) as f32 / 800.0;
        damaged[index] *= (1.0 - inside).max(0.0);
    }
    let mut take = vec![sum(&damaged, &noise(24, sound.len(), 0.002))];
    let other = sum(&sound, &noise(25, sound.len(), 0.0005));
    let references = aligned(&take, &[&recorded(&other, 1.0001)]);
    let (whole, settings) = (Format::whole(rate(), 1).unwrap(), Settings::default());
    repair_with(&mut take, whole, settings, Vec::new(), &references).unwrap();
    assert!(sdr(&sound, &take[0], &gap) > 15.0);
}

#[test]
fn jumps_have_their_exact_place_and_length() {
    let mut random = fastrand::Rng::with_seed(6);
    let sound = babble(6, 40);
    for step in [1.0, 1.0002] {
        let lengths = [
            random.i64(30..500),
            -random.i64(30..3000),
            5 * SECOND as i64,
            -random.i64(30..500),
        ];
        let (mut take, mut from, mut expected) = (Vec::new(), 0, Vec::new());
        for samples in lengths {
            let until = from + random.usize(4 * SECOND..7 * SECOND);
            take.extend(&sound[from..until]);
            expected.push((take.len() as i64, samples));
            take.resize(take.len() + (-samples).max(0) as usize, 0.0);
            from = until + samples.max(0) as usize;
        }
        take.extend(&sound[from..]);
        let references = aligned(&vec![take], &[&recorded(&sound, step)]);
        assert_eq!(
            references.jumps().len(),
            expected.len(),
            "{:?}",
            references.jumps()
        );
        for (jump, (at, samples)) in references.jumps().iter().zip(expected) {
            assert!(
                jump.samples == samples && (jump.at.0 - at).abs() <= 2,
                "{jump:?}, not {at} {samples}"
            );
        }
    }
}

#[test]
fn a_passage_that_repeats_is_no_jump() {
    let bar = babble(7, 3);
    let sound = sum(&bar.repeat(8), &noise(8, 24 * SECOND, 0.02));
    let other = erased(vec![sound[..16 * SECOND].to_vec()], 7 * SECOND..9 * SECOND).remove(0);
    let references = aligned(&vec![sound], &[&other]);
    let found = references.alignments()[0].as_ref().unwrap();
    assert!(
        found.offset_seconds == 0.0 && found.jumps.is_empty(),
        "{found:?}"
    );
}

#[test]
fn a_fill_has_the_noise_of_the_take() {
    let (mut sound, gap) = (babble(9, 12), 5 * SECOND..7 * SECOND);
    let pause = 5 * SECOND + 8000..6 * SECOND + 8000;
    for (index, sample) in sound.iter_mut().enumerate() {
        // With hard edges it would be a dropout of the reference.
        let outside = pause
            .start
            .saturating_sub(index)
            .max(index.saturating_sub(pause.end));
        *sample *= 0.003_f32.powf(1.0 - (outside as f32 / 4000.0).min(1.0));
    }
    let take = sum(&sound, &noise(10, sound.len(), 0.01));
    let (repaired, ..) = mended(&take, &[gap], &[&recorded(&sound, 1.0)]);
    let middle = pause.start + 2000..pause.end - 2000;
    let level = 10.0 * (energy(&repaired[middle.clone()]) / energy(&take[middle])).log10();
    assert!(level.abs() < 2.0, "{level} dB");
}

#[test]
fn a_soft_dropout_is_found_but_not_a_source_that_only_the_reference_hears() {
    let (mut voice, mut other_voice) = (babble(11, 20), babble(12, 20));
    for (index, sample) in voice.iter_mut().enumerate() {
        // It pauses as a voice does; between two cuts it would be a hole.
        let outside = (12 * SECOND)
            .saturating_sub(index)
            .max(index.saturating_sub(15 * SECOND));
        *sample *= (outside as f32 / 4000.0).min(1.0).powi(3);
    }
    other_voice[..12 * SECOND + SECOND / 4].fill(0.0);
    other_voice[15 * SECOND - SECOND / 4..].fill(0.0);
    voice[17 * SECOND..].fill(0.0);
    let original = sum(&voice, &noise(13, voice.len(), 0.004));
    let room = sum(&sum(&voice, &other_voice), &noise(14, voice.len(), 0.001));
    let mut take = vec![original.clone()];
    let gap = 5 * SECOND..5 * SECOND + 6400;
    for index in gap.clone() {
        let inside = (index - gap.start).min(gap.end - index) as f32 / 1300.0;
        take[0][index] *= (1.0 - inside).max(0.002);
    }
    let (references, whole) = (
        aligned(&take, &[&recorded(&room, 1.0001)]),
        Format::whole(rate(), 1).unwrap(),
    );
    let settings = Settings {
        sensitivity: 0.0,
        ..Settings::default()
    };
    repair_with(&mut take, whole, settings, Vec::new(), &references).unwrap();
    assert!(sdr(&original, &take[0], &gap) > 15.0);
    assert_eq!(
        changed(&original[6 * SECOND..], &take[0][6 * SECOND..]),
        None
    );
}

/// The output without its latency, the repairs and the offset at the end.
fn bounce(
    take: &[f32],
    sidechain: &[f32],
    gap: &Range<usize>,
    block: usize,
) -> (Vec<f32>, Vec<Repair>, Option<f64>) {
    let (format, log) = (format(1, 500.0), Arc::new(GapLog::default()));
    let mut engine = Engine::with_sidechain(format, 2, log.clone());
    engine.set(marks_only(1.0));
    engine.mark(mark(gap));
    let mut audio = erased(vec![take.to_vec()], gap.clone()).remove(0);
    for (samples, sidechain) in audio.chunks_mut(block).zip(sidechain.chunks(block)) {
        engine.process_with(&mut [samples], &[sidechain], Mode::Offline);
    }
    (
        audio.split_off(format.latency()),
        log.repairs(),
        engine.load().sidechain_offset(),
    )
}

#[test]
fn a_sidechain_is_followed_up_to_half_the_lookahead() {
    let (sound, gap) = (babble(15, 9), 4 * SECOND..6 * SECOND);
    let take = &sound[SECOND..8 * SECOND];
    for (late, step) in [(480, 1.0), (3990, 1.0), (-3900, 1.00005)] {
        let sidechain = recorded(&sound[(SECOND as i64 - late) as usize..], step);
        let (output, repairs, offset) = bounce(take, &sidechain, &gap, 512);
        assert!((offset.unwrap() - late as f64).abs() < 8.0, "{offset:?}");
        assert_eq!(repairs[0].source, Source::Reference(0));
        let sdr = sdr(take, &output, &gap);
        assert!(sdr > 25.0, "{late}: {sdr} dB");
        if late == 480 {
            assert_eq!(
                changed(&output, &bounce(take, &sidechain, &gap, 3001).0),
                None
            );
        }
    }
}

/// The output without its latency, and the repairs, with nothing marked.
fn bounce_unmarked(take: &[f32], sidechain: &[f32], block: usize) -> (Vec<f32>, Vec<Repair>) {
    let (format, log) = (format(1, 500.0), Arc::new(GapLog::default()));
    let (mut engine, mut audio) = (
        Engine::with_sidechain(format, 2, log.clone()),
        take.to_vec(),
    );
    for (samples, sidechain) in audio.chunks_mut(block).zip(sidechain.chunks(block)) {
        engine.process_with(&mut [samples], &[sidechain], Mode::Offline);
    }
    (audio.split_off(format.latency()), log.repairs())
}

#[test]
fn a_sidechain_tells_a_hole_from_an_ending() {
    let (sound, gap) = (babble(15, 9), 4 * SECOND + 77..6 * SECOND);
    let original = &sound[SECOND..8 * SECOND];
    for (late, hiss) in [(480, 0.0), (3900, 1e-4), (-3900, 0.0)] {
        let sidechain = recorded(&sound[(SECOND as i64 - late) as usize..], 1.0);
        let mut take = original.to_vec();
        take[gap.clone()].copy_from_slice(&noise(1, gap.len(), hiss));
        let (output, repairs) = bounce_unmarked(&take, &sidechain, 512);
        let fates = Vec::from_iter(repairs.iter().map(|repair| (repair.outcome, repair.source)));
        assert_eq!(fates, [(Outcome::Repaired, Source::Reference(0))], "{late}");
        assert!(repairs[0].gap.samples() < (gap.len() + SECOND / 20) as i64);
        let sdr = sdr(original, &output, &gap);
        assert!(sdr > 25.0, "{late}: {sdr} dB");
        assert!(output == bounce_unmarked(&take, &sidechain, 3001).0);
    }

    let ended = |sound: &[f32], end: usize| [&sound[..end], &vec![0.0; 7 * SECOND - end]].concat();
    let take = ended(original, gap.start);
    let (output, _) = bounce_unmarked(&take, &ended(&sound[SECOND - 480..], gap.start + 480), 512);
    assert!(output == take[..output.len()]);
    let (output, _) = bounce_unmarked(&take, &ended(&sound[SECOND - 480..], 5 * SECOND), 512);
    assert!(
        output[5 * SECOND + SECOND / 10..]
            .iter()
            .all(|sample| *sample == 0.0)
    );
}

#[test]
fn a_silent_or_unrelated_sidechain_changes_nothing() {
    let (take, gap) = (babble(16, 5), 3 * SECOND..3 * SECOND + 500);
    let mut rig = Rig::new(format(1, 500.0), marks_only(1.0), Fillers::default());
    let alone = rig.bounce_marked(&erased(vec![take.clone()], gap.clone()), &[mark(&gap)]);
    for sidechain in [
        vec![0.0; take.len()],
        vec![f32::NAN; take.len()],
        babble(17, 5),
    ] {
        let (output, _, offset) = bounce(&take, &sidechain, &gap, 512);
        assert_eq!((changed(&output, &alone[0]), offset), (None, None));
    }
}

#[test]
fn recordings_of_any_length_can_be_aligned() {
    let sound = babble(18, 2);
    let lengths = [0, 1, 200, 8191, 8192, 13_000, sound.len()];
    for (own, other) in lengths
        .iter()
        .flat_map(|&own| lengths.map(|other| (own, other)))
    {
        let references = aligned(&vec![sound[..own].to_vec()], &[&sound[..other]]);
        let offset = references.alignments()[0]
            .as_ref()
            .map(|found| found.offset_seconds);
        assert!(offset == Some(0.0) || (offset.is_none() && own.min(other) < sound.len()));
    }
}
