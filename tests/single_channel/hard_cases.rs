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
        let repaired = TEXTURED.repair(&clean, &gap);
        let loudest = repaired[gap.clone()]
            .chunks(at(5))
            .map(level_db)
            .fold(f32::MIN, f32::max);
        expect(
            &format!("over the bed, hit at {hit_ms}"),
            loudest - level_db(&bed),
            ..6.0,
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
}

#[test]
fn dense_loss_is_rebuilt_without_clean_context() {
    let clean = music(1200);
    for (len, period, least_db) in [
        (1, 3, 20.0),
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
