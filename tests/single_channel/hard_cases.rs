//! Audio and loss that a plain autoregressive fill gets wrong.

use lacuna::inpaint::Method;

use crate::signals::*;

const JANSSEN: Setup = Setup {
    method: Method::Janssen,
    ..PLAIN
};

#[test]
fn a_held_chord_is_rebuilt_at_every_rate() {
    for hz in [8_000, 16_000, 44_100, 96_000, 192_000] {
        let clean = synthesise(1000, hz, chord);
        let gaps = [(300, 20), (700, 50)]
            .map(|(start, ms)| start * hz as usize / 1000..(start + ms) * hz as usize / 1000);
        for setup in [PLAIN, JANSSEN]
            .into_iter()
            .take(if hz > 96_000 { 1 } else { 2 })
        {
            let repaired = Setup { hz, ..setup }.repair_all(&clean, &gaps);
            expect(
                &format!("{} at {hz} Hz", setup.method),
                sdr_db(&clean, &repaired, &gaps),
                25.0..,
            );
        }
    }
}

#[test]
fn faint_rumble_under_a_chord_is_rebuilt_too() {
    let partials = [11.0, 14.5, 19.0, 23.5, 29.0, 37.0];
    let wave = |time: f64, hz: f64| 0.003 * (std::f64::consts::TAU * hz * time + hz).sin();
    let rumble = synthesise(3000, HZ, |time| {
        partials.map(|hz| wave(time, hz)).iter().sum()
    });
    let clean = mix(&music(3000), &rumble);
    let gap = span(2400..2450);
    let error = difference(&PLAIN.repair(&clean, &gap), &clean);
    let slow = |samples: &[f32]| -> Vec<f32> {
        let blocks = samples[gap.clone()].chunks(at(25));
        blocks.map(|block| block.iter().sum()).collect()
    };
    let miss = level_db(&slow(&error)) - level_db(&slow(&rumble));
    expect("error of the rumble", miss, ..-10.0);
}

#[test]
fn moving_pitch_is_followed() {
    let clean = mix(&synthesise(2000, HZ, voice), &hiss(2000, -60.0, 2));
    let gaps: Vec<_> = (1..8)
        .map(|index| span(230 * index..230 * index + 30))
        .collect();
    let [auto, janssen] =
        [PLAIN, JANSSEN].map(|setup| sdr_db(&clean, &setup.repair_all(&clean, &gaps), &gaps));
    expect("voice", auto, 8.0..);
    expect("lead over Janssen", auto - janssen, 5.0..);
}

#[test]
fn a_hit_next_to_the_gap_is_neither_announced_nor_doubled() {
    let bed: Vec<f32> = music(1500).iter().map(|x| 0.1 * x).collect();
    for (gap, hit_ms) in [
        (600..630, 631),
        (600..630, 645),
        (600..630, 540),
        (600..1000, 1005),
        (600..1000, 530),
    ] {
        let (mut clean, gap) = (bed.clone(), span(gap));
        strike(&mut clean, at(hit_ms), 3);
        let [loudest, without_hit] = [&clean, &bed].map(|audio| {
            let repaired = TEXTURED.repair(audio, &gap);
            let levels = repaired[gap.clone()].chunks(at(5)).map(level_db);
            levels.fold(f32::MIN, f32::max)
        });
        expect(
            &format!("added by a hit at {hit_ms}"),
            loudest - without_hit,
            ..3.0,
        );
    }
}

#[test]
fn the_lost_part_of_a_hit_is_copied_from_an_earlier_bar() {
    let mut bar = hiss(700, -35.0, 4);
    strike(&mut bar, at(300), 5);
    let dulled: Vec<f32> = bar
        .windows(6)
        .map(|x| x.iter().sum::<f32>() / 6.0)
        .collect();
    let clean = dulled.repeat(4);
    let gaps = [span(2405..2445)];
    expect(
        "looped hit",
        sdr_db(&clean, &PLAIN.repair_all(&clean, &gaps), &gaps),
        6.0..,
    );
    let (live, gaps) = (
        Setup {
            lookahead_ms: 5.0,
            ..PLAIN
        },
        [span(2410..2425)],
    );
    for level in [1.0, 1.013, 1.17, 1.195] {
        let clean: Vec<f32> = clean.iter().map(|sample| level * sample).collect();
        let sdr = sdr_db(&clean, &live.repair_all(&clean, &gaps), &gaps);
        expect("with no end in sight", sdr, 4.5..);
    }
}

#[test]
fn dense_loss_is_rebuilt_without_clean_context() {
    let clean = music(1200);
    for (len, period, least_db) in [
        (1, 2, 20.0),
        (1, 3, 20.0),
        (8, 64, 30.0),
        (256, 512, 10.0),
        (9, 480, 33.0),
        (128, 512, 10.0),
        (960, 1920, 12.0),
        (1029, 9408, 25.0),
    ] {
        let end = if period < 10 {
            2400
        } else {
            clean.len() - period
        };
        let gaps: Vec<_> = (period.clamp(100, 1000)..end)
            .step_by(period)
            .map(|start| start..start + len)
            .collect();
        let sdr = sdr_db(&clean, &PLAIN.repair_all(&clean, &gaps), &gaps);
        expect(&format!("{len} of every {period}"), sdr, least_db..);
    }
}

#[test]
fn gaps_at_both_ends_of_the_audio_are_extrapolated() {
    let clean = music(800);
    for gap in [span(0..20), span(1..50), span(780..800), span(750..799)] {
        let gaps = [gap];
        expect(
            &format!("{gaps:?}"),
            sdr_db(&clean, &PLAIN.repair_all(&clean, &gaps), &gaps),
            12.0..,
        );
    }
}

#[test]
fn less_look_ahead_degrades_to_extrapolation_without_a_click() {
    let clean = synthesise(1200, HZ, chord);
    for lookahead_ms in [5.0, 20.0, 50.0, 100.0, 250.0] {
        for (gap, least_db) in [(span(600..610), 12.0), (span(600..660), 8.0)] {
            let repaired = Setup {
                lookahead_ms,
                ..PLAIN
            }
            .repair(&clean, &gap);
            let what = format!("{} samples at {lookahead_ms} ms", gap.len());
            expect(&what, sdr_db(&clean, &repaired, &[gap]), least_db..);
            expect(&what, sharpest(&repaired) / sharpest(&clean), ..3.0);
        }
    }
}

#[test]
fn a_gap_in_a_pause_stays_quiet_before_a_hit() {
    for method in Method::ALL {
        for (len, lead) in [(1, 60), (24, 100), (96, 800), (480, 200)] {
            let mut clean = hiss(700, -80.0, 10);
            strike(&mut clean, at(500), 11);
            let gap = at(500) - lead - len..at(500) - lead;
            let repaired = Setup { method, ..TEXTURED }.repair(&clean, &gap);
            expect(
                &format!("{method}, {len} samples"),
                level_db(&repaired[gap]),
                ..-68.0,
            );
        }
    }
}

#[test]
fn no_fill_of_a_loud_master_passes_full_scale() {
    let loud = synthesise(700, HZ, |time| {
        0.98 * (12.0 * (chord(time) + voice(time))).tanh()
    });
    let gaps = [span(200..201), span(300..315), span(500..530)];
    for method in Method::ALL {
        let repaired = Setup { method, ..TEXTURED }.repair_all(&loud, &gaps);
        assert!(repaired.iter().all(|x| x.abs() <= 1.0), "{method}");
    }
}

#[test]
fn clicks_are_rebuilt_up_to_the_first_and_last_sample() {
    let clean = music(300);
    let gaps = [
        0..1,
        5..7,
        4000..4001,
        clean.len() - 4..clean.len() - 3,
        clean.len() - 1..clean.len(),
    ];
    let repaired = PLAIN.repair_all(&clean, &gaps);
    expect(
        "error",
        level_db(&gaps.map(|gap| sharpest_error(&clean, &repaired, gap))),
        ..-50.0,
    );
}

fn sharpest_error(clean: &[f32], repaired: &[f32], gap: std::ops::Range<usize>) -> f32 {
    gap.map(|n| (clean[n] - repaired[n]).abs())
        .fold(0.0, f32::max)
}

#[test]
fn a_few_samples_across_a_splice_smooth_it() {
    let whole = music(900);
    for (removed, len) in [(64, 16), (256, 48), (480, 96), (1000, 144)] {
        let spliced = [&whole[..at(400)], &whole[at(400) + removed..]].concat();
        let repaired = TEXTURED.repair(&spliced, &(at(400) - len / 2..at(400) + len / 2));
        expect(
            &format!("{len} samples"),
            sharpest(&repaired) / sharpest(&whole),
            ..1.6,
        );
    }
}

#[test]
fn a_mono_source_stays_the_same_in_both_channels() {
    let (clean, gaps) = (music(900), [span(400..430)]);
    let mut audio = [clean.clone(), clean.iter().map(|x| -0.5 * x).collect()];
    PLAIN.repair_channels(&mut audio, &gaps);
    let right: Vec<f32> = audio[1].iter().map(|x| -2.0 * x).collect();
    expect("left", sdr_db(&clean, &audio[0], &gaps), 25.0..);
    expect("likeness", sdr_db(&audio[0], &right, &gaps), 80.0..);
}
