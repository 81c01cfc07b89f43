//! Shaped noise.

use crate::signals::*;

#[test]
fn texture_sets_the_level_of_what_cannot_be_predicted() {
    let (clean, gap) = (hiss(1000, -30.0, 7), span(500..560));
    let level =
        |texture| level_db(&Setup { texture, ..PLAIN }.repair(&clean, &gap)[span(510..550)]) + 30.0;
    expect("none", level(0.0), ..-10.0);
    expect("a quarter", level(0.25), -7.0..-3.0);
    expect("the default", level(TEXTURED.texture), -2.0..1.0);
    expect("all", level(1.0), 0.0..3.0);
}

#[test]
fn the_default_texture_leaves_steady_tones_alone() {
    let (clean, gaps) = (music(1000), [span(500..550)]);
    let repaired = TEXTURED.repair_all(&clean, &gaps);
    expect("chord", sdr_db(&clean, &repaired, &gaps), 25.0..);
}

#[test]
fn texture_keeps_the_stereo_image() {
    let (left, gaps) = (hiss(2000, -45.0, 8), [span(400..450), span(900..1600)]);
    for (right, width_db) in [
        (left.clone(), f32::NEG_INFINITY..-30.0),
        (hiss(2000, -45.0, 9), 1.0..5.0),
    ] {
        let mut audio = [left.clone(), right];
        TEXTURED.repair_channels(&mut audio, &gaps);
        for gap in gaps.clone() {
            let [left, right] = audio.each_ref().map(|channel| &channel[gap.clone()]);
            expect(
                "side",
                level_db(&difference(left, right)) - level_db(left),
                width_db.clone(),
            );
        }
    }
}

#[test]
fn a_voice_keeps_its_level_and_moves_to_its_new_pitch() {
    // The pitch rises from 120 to 150 Hz between 450 and 550 ms.
    let mut phase = 0.0;
    let clean = synthesise(1000, HZ, |time| {
        phase +=
            std::f64::consts::TAU * (120.0 + 300.0 * (time - 0.45).clamp(0.0, 0.1)) / f64::from(HZ);
        (1..=16)
            .map(|n| 0.1 / f64::from(n) * (f64::from(n) * phase).sin())
            .sum()
    });
    let repaired = Setup {
        texture: 1.0,
        ..PLAIN
    }
    .repair(&mix(&clean, &hiss(1000, -50.0, 3)), &span(450..550));
    let middle = &repaired[span(480..520)];
    expect("level", level_db(middle) - level_db(&clean), -6.0..2.0);
    let likeness = |lag: usize| {
        middle
            .iter()
            .zip(&middle[lag..])
            .map(|(a, b)| a * b)
            .sum::<f32>()
    };
    let period = (at(5)..at(10)).max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
    expect("pitch", HZ as f32 / period.unwrap() as f32, 127.0..143.0);
}

#[test]
fn texture_acts_on_gaps_that_are_close_together() {
    let clean = hiss(1000, -30.0, 12);
    let gaps: Vec<_> = (0..10).map(|n| span(400 + 24 * n..418 + 24 * n)).collect();
    let level =
        |texture| level_db(&Setup { texture, ..PLAIN }.repair_all(&clean, &gaps)[gaps[4].clone()]);
    expect("gain", level(1.0) - level(0.0), 2.0..);
}
