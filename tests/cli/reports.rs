//! Reports list every gap, and keep users' text as text.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

/// Repairs from an Audacity list with one gap, one idle point and one range past the end.
fn report(label: &str, name: &str, options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "list.txt",
        format!("1.02\t1.03\t{label}\n0.3\t0.3\tidle\n9.0\t9.1\tlate\n"),
    );
    let (_, messages) = sandbox.run(&format!(
        "repair in.wav -o out.wav --marks list.txt --report {name} {options}"
    ));
    assert_eq!(
        messages,
        "in.wav -> out.wav: 1 gap repaired (10.0 ms), 2 marks skipped\n"
    );
    sandbox
}

#[test]
fn json_has_every_gap_and_the_reason_for_each_skip() {
    let report = report("=thud", "report.json", "--method janssen").json("report.json");
    let gaps = report["files"][0]["gaps"].as_array().unwrap();
    let left: Vec<_> = gaps.iter().filter(|gap| gap["channel"] == 1).collect();
    assert_eq!((gaps.len(), left.len()), (6, 3));
    assert_eq!(
        (&left[0]["outcome"], &left[0]["label"]),
        (&json!("skipped: no damage near the mark"), &json!("idle"))
    );
    assert_eq!(left[2]["outcome"], "skipped: beyond the end of the audio");
    let expected = json!({
        "time": "0:01.020", "seconds": 1.02, "channel": 1, "length_ms": 10.0, "start_sample": 16320, "end_sample": 16480,
        "kind": left[1]["kind"], "confidence": left[1]["confidence"], "method": "janssen", "outcome": "repaired",
        "remark": "", "label": "=thud", "source": "", "offset_seconds": null, "drift_ppm": null,
    });
    assert_eq!(*left[1], expected);
}

#[test]
fn a_fallback_is_named() {
    let report = report("thud", "report.json", "--method halrtc").json("report.json");
    let gap = &report["files"][0]["gaps"][2];
    assert_ne!(gap["method"], "halrtc");
    assert!(gap["remark"].as_str().unwrap().contains("fell back"));
}

#[test]
fn a_label_is_never_a_formula() {
    for (label, cell) in [
        ("=1+1", "'=1+1"),
        ("@a, \"b\"", "'@a, \"b\""),
        ("x;-2", "x;'-2"),
        ("café", "café"),
    ] {
        let text = report(label, "report.csv", "--method janssen").text("report.csv");
        let mut table = csv::Reader::from_reader(text.as_bytes());
        assert_eq!(&table.headers().unwrap()[12], "label");
        let rows: Vec<_> = table.records().map(Result::unwrap).collect();
        assert_eq!((rows.len(), &rows[2][5], &rows[2][12]), (6, "16320", cell));
    }
}

#[test]
fn the_page_draws_each_repair_needs_no_other_file_and_escapes_labels() {
    let page = report(
        "<script>alert(1)</script> &amp;",
        "report.html",
        "--method janssen",
    )
    .text("report.html");
    assert!(
        page.contains("&lt;script&gt;alert(1)&lt;/script&gt; &amp;amp;")
            && !page.contains("<script")
    );
    assert_eq!(page.matches(r#"class="overview""#).count(), 1);
    assert_eq!(
        page.matches("href='data:image/png").count(),
        4,
        "before and after, in two channels"
    );
    let links = page
        .split("href=")
        .chain(page.split("src="))
        .filter(|part| !part.starts_with('<'));
    assert!(
        links
            .map(|link| &link[1..])
            .all(|link| link.starts_with('#') || link.starts_with("data:"))
    );
}

#[test]
fn the_page_plays_each_repair_before_and_after() {
    let sandbox = report("thud", "report.html", "--method janssen");
    let page = sandbox.text("report.html");
    let sounds: Vec<_> = page.split("data:audio/flac;base64,").skip(1).collect();
    assert_eq!(sounds.len(), 4);
    for (sound, name) in sounds.iter().zip(["in.wav", "out.wav"]) {
        sandbox.write(
            "sound.flac",
            BASE64_STANDARD
                .decode(sound.split('"').next().unwrap())
                .unwrap(),
        );
        let (played, file) = (
            sandbox.audio("sound.flac").remove(0),
            sandbox.audio(name).remove(0),
        );
        let context = (played.len() - GAP.len()) / 2;
        assert!(context > RATE / 4);
        assert!(
            played[context..]
                .iter()
                .zip(&file[GAP])
                .all(|(played, stored)| (played - stored).abs() < 1e-4)
        );
    }
}

#[test]
fn every_report_has_the_settings_the_checksums_and_the_clean_files() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.wav", Pcm::INT_16.wav(&clean()));
    let sum = |name| {
        String::from_iter(
            Sha256::digest(sandbox.read(name))
                .iter()
                .map(|byte| format!("{byte:02x}")),
        )
    };
    for report in ["r.csv", "r.json", "r.html"] {
        sandbox.run(&format!(
            "repair in.wav clean.wav -o out -f --method janssen --texture 7 --report {report}"
        ));
        for name in ["in.wav", "out/in.wav", "clean.wav"] {
            assert!(
                sandbox.text(report).contains(&sum(name)),
                "{name} in {report}"
            );
        }
    }
    let json = sandbox.json("r.json");
    assert_eq!(json["files"][0]["output_sha256"], sum("out/in.wav"));
    let settings = ["texture", "method", "detect"].map(|name| json["settings"][name].clone());
    assert_eq!(settings, [json!(7), json!("janssen"), json!(true)]);
    let text = sandbox.text("r.csv");
    let last = csv::Reader::from_reader(text.as_bytes())
        .into_records()
        .last()
        .unwrap()
        .unwrap();
    assert_eq!((&last[0], &last[10]), ("clean.wav", "no gaps"));
    assert!(last.iter().any(|field| field.contains(" texture=7 ")));
}

#[test]
fn the_difference_is_the_output_minus_the_input() {
    let sandbox = Sandbox::new();
    sandbox.run("repair in.wav -o out.flac --difference change.wav");
    let [input, output, change] =
        ["in.wav", "out.flac", "change.wav"].map(|name| sandbox.audio(name).concat());
    assert!(change.iter().any(|&sample| sample != 0.0));
    assert!(
        output
            .iter()
            .zip(&input)
            .map(|(output, input)| output - input)
            .eq(change)
    );
}

#[test]
fn a_silent_channel_under_a_mark_is_no_gap_that_was_left() {
    let sandbox = Sandbox::new();
    let frames = Vec::from_iter(damaged().into_iter().map(|[left, _]| [left, 0.0]));
    sandbox.write("in.wav", Pcm::INT_16.wav(&frames));
    let (_, summary) = sandbox.run(&format!("repair in.wav -o out.wav {MARKED}"));
    assert_eq!(summary, "in.wav -> out.wav: 1 gap repaired (10.0 ms)\n");
}
