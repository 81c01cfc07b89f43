//! Gaps too long to predict.

use lacuna::inpaint::Method;

use crate::signals::*;

/// Room noise at -55 dBFS, with the chord held from 600 ms on.
fn held_in_a_room(ms: usize) -> Vec<f32> {
    let held = synthesise(ms, HZ, |time| {
        chord(time) * ((time - 0.6) * 50.0).clamp(0.0, 1.0)
    });
    mix(&held, &hiss(ms, -55.0, 6))
}

#[test]
fn a_long_gap_sinks_to_the_room_and_comes_back() {
    let (clean, gap) = (held_in_a_room(7000), span(1000..6500));
    for lookahead_ms in [20.0, 500.0, 4000.0] {
        let repaired = Setup {
            lookahead_ms,
            ..TEXTURED
        }
        .repair(&clean, &gap);
        let level = |ms| level_db(&repaired[span(ms)]) - level_db(&clean[gap.clone()]);
        expect("at the start", level(1000..1040), -3.0..2.0);
        let floor: Vec<f32> = repaired[span(1300..6300)]
            .chunks(at(10))
            .map(level_db)
            .collect();
        expect(
            "quietest",
            floor.iter().copied().fold(0.0, f32::min),
            -58.0..,
        );
        expect(
            "loudest",
            floor.iter().copied().fold(f32::MIN, f32::max),
            ..-52.0,
        );
        if lookahead_ms > 100.0 {
            expect("at the end", level(6470..6500), -3.0..2.0);
        }
    }
}

#[test]
fn no_piece_or_seam_of_a_long_gap_clicks() {
    let clean = synthesise(2500, HZ, chord);
    for (lookahead_ms, ms) in [
        (100.0, 700),
        (500.0, 120),
        (500.0, 260),
        (500.0, 345),
        (500.0, 425),
        (500.0, 1000),
    ] {
        let repaired = Setup {
            lookahead_ms,
            ..TEXTURED
        }
        .repair(&clean, &span(800..800 + ms));
        expect(
            &format!("{ms} ms at {lookahead_ms}"),
            sharpest(&repaired) / sharpest(&clean),
            ..3.0,
        );
    }
}

#[test]
fn a_note_that_never_pauses_does_not_drone() {
    let repaired = TEXTURED.repair(&music(3000), &span(800..2600));
    expect(
        "in the middle",
        level_db(&repaired[span(1200..2200)]),
        -65.0..-39.0,
    );
}

#[test]
fn every_method_hands_a_long_gap_over() {
    let (clean, gap) = (held_in_a_room(2400), span(900..2000));
    for method in Method::ALL {
        let repaired = Setup { method, ..PLAIN }.repair(&clean, &gap);
        expect(
            method.name(),
            level_db(&repaired[span(1200..1800)]),
            -58.0..-52.0,
        );
    }
}
