//! `--reference` and `--together`.

use crate::samples::{Frames, Pcm, RATE};
use crate::sandbox::Sandbox;

fn noise(seed: u64) -> Frames {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut state = [0.0; 2];
    let frame = |_| {
        state = state.map(|last| 0.9 * last + 0.1 * (random.f64() - 0.5));
        state
    };
    (0..6 * RATE).map(frame).collect()
}

/// Loses 100 ms from this second on.
fn with_gap(mut frames: Frames, second: usize) -> Vec<u8> {
    frames[second * RATE..][..RATE / 10].fill([0.0; 2]);
    Pcm::INT_16.wav(&frames)
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("clean.wav", Pcm::INT_16.wav(&noise(1)));
    sandbox.write("take.wav", with_gap(noise(1), 3));
    sandbox.write("backup.wav", Pcm::INT_16.wav(&noise(1)[RATE / 2..]));
    sandbox
}

#[test]
fn a_reference_restores_the_take_and_is_named_in_the_report() {
    let sandbox = sandbox();
    sandbox.write("other.wav", Pcm::INT_16.wav(&noise(2)));
    let (_, messages) = sandbox.run(
        "repair take.wav -o out.wav --reference other.wav --reference backup.wav --report r.json",
    );
    assert!(messages.contains("other.wav does not match"), "{messages}");
    assert!(
        messages.contains("offset -0.5000 s, drift +0.0 ppm"),
        "{messages}"
    );
    assert!(sandbox.audio("out.wav") == sandbox.audio("clean.wav"));
    let gap = &sandbox.json("r.json")["files"][0]["gaps"][0];
    assert_eq!(gap["source"], "backup.wav");
    assert_eq!([&gap["offset_seconds"], &gap["drift_ppm"]], [-0.5, 0.0]);
}

#[test]
fn a_reference_is_never_written_to_and_must_be_readable() {
    let sandbox = sandbox();
    let before = sandbox.read("backup.wav");
    sandbox.refuses(
        "repair take.wav -o backup.wav --force --reference backup.wav",
        "backup.wav",
    );
    assert!(sandbox.read("backup.wav") == before);
    sandbox.refuses(
        "repair take.wav -o out.wav --reference gap.csv",
        "the reference gap.csv",
    );
    sandbox.rejects("repair take.wav -o out.wav --together", "two or more");
}

#[test]
fn tracks_mend_each_other() {
    let sandbox = sandbox();
    let quieter = Vec::from_iter(
        noise(1)
            .iter()
            .map(|frame| frame.map(|sample| -0.5 * sample)),
    );
    sandbox.write("boom.wav", with_gap(quieter, 4));
    sandbox.run("repair take.wav boom.wav -o fixed/ --together");
    let clean = sandbox.audio("clean.wav").remove(0);
    for (name, gain) in [("fixed/take.wav", 1.0), ("fixed/boom.wav", -0.5)] {
        let errors = sandbox
            .audio(name)
            .remove(0)
            .into_iter()
            .zip(&clean)
            .map(|(out, clean)| (out - gain * clean).abs());
        assert!(errors.fold(0.0, f32::max) < 0.01, "{name}");
    }
}

#[test]
fn a_reference_gives_a_splice_its_length_but_its_own_jump_changes_nothing() {
    let sandbox = Sandbox::new();
    // A glide, since a steady tone fits at many lags.
    let tone = |index: usize| 0.4 * ((0.05 + 1e-6 * index as f64) * index as f64).sin();
    let sound = Vec::from_iter(
        noise(1)
            .iter()
            .enumerate()
            .map(|(index, frame)| frame.map(|x| 0.1 * x + tone(index))),
    );
    let spliced = [&sound[..3 * RATE + 30], &sound[3 * RATE + 1244..]].concat();
    sandbox.write("whole.wav", Pcm::INT_16.wav(&sound));
    sandbox.write("spliced.wav", Pcm::INT_16.wav(&spliced));
    for (take, reference) in [("spliced", "whole"), ("whole", "spliced")] {
        sandbox.run(&format!(
            "repair {take}.wav -o out.wav --force --fix-timing --reference {reference}.wav"
        ));
        assert!(
            sandbox.audio("out.wav") == sandbox.audio("whole.wav"),
            "{take}"
        );
    }
}
