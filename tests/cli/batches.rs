//! Many files in one call.

use crate::samples::*;
use crate::sandbox::Sandbox;

fn with_tapes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tapes/a.wav", sandbox.read("in.wav"));
    sandbox.write("tapes/a.mp3", include_bytes!("../data/sweep.mp3"));
    sandbox.write("tapes/side b/c.AIFF", Pcm::INT_16.aiff("", &damaged()));
    sandbox.write("tapes/._a.wav", "a resource fork");
    sandbox.write("tapes/notes.txt", "no audio");
    sandbox
}

#[test]
fn one_bad_file_does_not_stop_the_rest_and_the_status_tells() {
    let sandbox = with_tapes();
    sandbox.write("tapes/0 bad.wav", "no audio");
    let output = sandbox
        .command("repair tapes -o out --report out/report.json")
        .output()
        .unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    let summary = messages.lines().last().unwrap();
    assert!(
        summary.starts_with("3 of 4 files done")
            && summary.ends_with("2 gaps repaired (20.0 ms); 1 failed"),
        "{messages}"
    );
    assert_eq!(
        sandbox.names("out"),
        ["a.mp3.wav", "a.wav", "report.json", "side b"]
    );
    assert!(gap_sdr_db(&sandbox.audio("out/side b/c.AIFF")[0]) > 20.0);
    assert!(
        sandbox.json("out/report.json")["files"][0]["error"]
            .as_str()
            .unwrap()
            .contains("no WAV")
    );
}

#[test]
fn the_result_depends_on_neither_the_batch_nor_the_threads() {
    let sandbox = with_tapes();
    sandbox.run("repair in.wav -o alone.wav --threads 1");
    assert_eq!(
        sandbox.run("repair tapes in.wav -o out --threads 5 --quiet"),
        Default::default()
    );
    for name in ["out/in.wav", "out/tapes/a.wav"] {
        assert!(sandbox.read(name) == sandbox.read("alone.wav"));
    }
}

#[test]
fn a_folder_is_repaired_from_a_folder_of_reviewed_lists() {
    let sandbox = with_tapes();
    sandbox.run("detect tapes -o lists");
    assert_eq!(sandbox.names("lists"), ["a.mp3.csv", "a.wav.csv", "side b"]);
    sandbox.write("lists/a.wav.csv", "start_sample,end_sample,channel\n");
    sandbox.run("repair tapes -o out --marks lists");
    assert!(sandbox.read("out/a.wav") == sandbox.read("in.wav"));
    assert!(gap_sdr_db(&sandbox.audio("out/side b/c.AIFF")[0]) > 20.0);
    sandbox.refuses("repair in.wav -o new.wav --marks lists", "in.csv or .txt");
}

#[test]
fn results_inside_the_input_folder_are_not_repaired_again() {
    let sandbox = with_tapes();
    for _ in 0..2 {
        sandbox.run("repair tapes -o tapes/fixed --force");
    }
    assert_eq!(
        sandbox.names("tapes/fixed"),
        ["a.mp3.wav", "a.wav", "side b"]
    );
}

#[test]
fn two_inputs_never_share_an_output() {
    let sandbox = Sandbox::new();
    sandbox.write("other/in.wav", Pcm::FLOAT.wav(&clean()));
    let output = sandbox
        .command("repair in.wav other/in.wav -o out --force")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        sandbox.read("out/in.wav").len(),
        sandbox.read("in.wav").len()
    );
    sandbox.rejects("repair in.wav other/in.wav -o one.wav", "need a folder");
}

#[test]
fn nothing_in_a_folder_is_overlooked() {
    let sandbox = with_tapes();
    sandbox.write("tapes/d.w64", "riff and the rest of a header");
    sandbox.write("tapes/e.mxf", "no header");
    sandbox.write("tapes/f.mov", include_bytes!("../data/sweep.m4a"));
    sandbox.write("tapes/g.001", sandbox.read("in.wav"));
    sandbox.write("tapes/.h.wav", sandbox.read("in.wav"));
    let output = sandbox.command("repair tapes -o out").output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    for part in [
        "d.w64: ",
        "e.mxf: ",
        "g.001: 1 gap",
        ".h.wav and 1 more",
        "5 of 7 files done",
    ] {
        assert!(messages.contains(part), "{messages}");
    }
    assert_eq!(sandbox.audio("out/f.wav")[0].len(), RATE);
}
