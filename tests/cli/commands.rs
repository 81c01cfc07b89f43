//! The demo, the evaluation, help and completions.

use std::io::Write;
use std::process::Stdio;

use crate::samples::{Pcm, clean};
use crate::sandbox::Sandbox;

#[test]
fn the_demo_finds_and_improves_every_dropout_as_repair_does() {
    let sandbox = Sandbox::new();
    sandbox.write("lacuna-demo/clean.wav", sandbox.read("in.wav"));
    sandbox.refuses("demo", "--force");
    sandbox.run("demo --force");
    let (table, _) = sandbox.run("demo");
    let rows: Vec<_> = table.lines().filter(|line| line.ends_with(" dB")).collect();
    assert_eq!(rows.len(), 8, "{table}");
    assert!(
        table.contains("splice") && !table.contains("missed"),
        "{table}"
    );
    for row in rows {
        let sdr_db: f32 = row.split_whitespace().nth_back(1).unwrap().parse().unwrap();
        assert!(sdr_db > 10.0, "{table}");
    }
    sandbox.run("repair lacuna-demo/damaged.wav -o again.wav");
    assert!(sandbox.read("again.wav") == sandbox.read("lacuna-demo/repaired.wav"));
    assert_eq!(
        sandbox
            .run("detect lacuna-demo/clean.wav")
            .0
            .lines()
            .count(),
        1
    );
}

#[test]
fn an_unmarked_hole_is_reported_with_its_passage_or_left_if_it_is_too_long() {
    let sandbox = Sandbox::new();
    sandbox.run("demo -o .");
    let hole = 597_600..645_600;
    for (options, words, is_silent) in [
        ("", "the passage at 0:02.450", false),
        ("--max-gap 500", "too long", true),
    ] {
        sandbox.run(
            format!("repair damaged.wav -o out.wav --force --report gaps.csv {options}").trim(),
        );
        let report = sandbox.text("gaps.csv");
        let rows: Vec<_> = report.lines().filter(|row| row.contains(words)).collect();
        assert!(rows.len() == 2 && rows[0].contains("0:12.450"), "{report}");
        let left = &sandbox.audio("out.wav")[0][hole.clone()];
        assert_eq!(left.iter().all(|&sample| sample == 0.0), is_silent);
    }
}

/// The rows of the table, without the times.
fn evaluate(sandbox: &Sandbox, options: &str) -> Vec<Vec<String>> {
    let (table, _) = sandbox.run(&format!("evaluate clean.wav {options}"));
    table
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().take(6).map(str::to_owned).collect())
        .collect()
}

#[test]
fn an_evaluation_has_a_row_for_each_case_and_repeats_with_its_seed() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.wav", Pcm::FLOAT.wav(&clean()));
    let options = "--gap 5,20 --count 1 --method janssen,a-spain-mod --lookahead 100,500";
    let rows = evaluate(&sandbox, options);
    assert_eq!(rows.len(), 8);
    assert_eq!(rows[6][..5], ["20", "-", "500", "janssen", "2"]);
    assert!(rows[6][5].parse::<f32>().unwrap() > 20.0);
    assert_eq!(evaluate(&sandbox, options), rows);
    assert_ne!(evaluate(&sandbox, &format!("{options} --seed 1")), rows);

    assert_eq!(
        evaluate(
            &sandbox,
            "--gap 20 --count 1 --one-channel --method spatial"
        )[0][4],
        "1"
    );
    let scattered = evaluate(&sandbox, "--gap 10 --loss 1 --channels 1 --method janssen");
    assert_eq!(scattered[0][..5], ["10", "1", "-", "janssen", "2"]);
    sandbox.refuses("evaluate clean.wav --gap 5000", "too short");
}

#[test]
fn help_has_examples_and_completions_know_the_methods() {
    let sandbox = Sandbox::new();
    for command in ["repair", "detect", "evaluate"] {
        assert!(
            sandbox
                .run(&format!("{command} --help"))
                .0
                .contains(&format!("Examples:\n  lacuna {command}"))
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            sandbox
                .run(&format!("completions {shell}"))
                .0
                .contains("a-spain-learned")
        );
    }
}

#[test]
fn options_out_of_range_are_refused() {
    let sandbox = Sandbox::new();
    for option in [
        "--sensitivity 101",
        "--lookahead 4",
        "--crossfade 11",
        "--texture NaN",
        "--threads 0",
        "--method magic",
    ] {
        let output = sandbox
            .command(&format!("repair in.wav -o out.wav {option}"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{option}");
    }
}

#[test]
fn names_of_the_wrong_kind_are_wrong_options() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        (
            "repair in.wav -o out.wav --report report.pdf",
            ".csv, .json or .html",
        ),
        ("repair in.wav -o out.mp3", "lossy"),
        ("repair in.wav -o out.caf", "no format that can be written"),
        ("repair in.wav in.wav -o -", "need a folder"),
        (
            "repair in.wav -o out.wav --difference ./out.wav",
            "both the output and the difference",
        ),
        ("detect in.wav -o out.mp3", "names an audio file"),
        ("detect in.wav -o out.json", "use --report"),
    ] {
        sandbox.rejects(arguments, cause);
    }
    sandbox.write("take.001", sandbox.read("in.wav"));
    sandbox.run("repair take.001 -o fixed.001");
    assert!(sandbox.read("fixed.001").starts_with(b"RIFF"));
}

#[test]
fn a_dash_is_the_standard_input_and_output() {
    let sandbox = Sandbox::new();
    sandbox.run("repair in.wav -o expected.wav");
    let mut streamed = sandbox.read("in.wav");
    for size in [4, 40] {
        streamed[size..size + 4].fill(0xFF);
    }
    let mut command = sandbox.command("repair - -o -");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&streamed).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.stderr, b"- -> -: 1 gap repaired (10.0 ms)\n");
    assert!(output.stdout == sandbox.read("expected.wav"));
    assert_eq!(sandbox.names(""), ["expected.wav", "gap.csv", "in.wav"]);
}
