//! Shaped noise.

use crate::signals::*;

#[test]
fn texture_sets_the_level_of_what_cannot_be_predicted() {
    let (clean, gap) = (hiss(1000, -30.0, 7), span(500..560));
    let level =
        |texture| level_db(&Setup { texture, ..PLAIN }.repair(&clean, &gap)[span(510..550)]) + 30.0;
    expect("none", level(0.0), ..-10.0);
    expect("a quarter", level(0.25), -7.0..-3.0);
    expect("all", level(1.0), -4.0..1.0);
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
