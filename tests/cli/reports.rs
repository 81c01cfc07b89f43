//! Reports list every gap, and keep users' text as text.

use serde_json::json;

use crate::sandbox::Sandbox;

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
        "remark": "", "label": "=thud",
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
    assert_eq!(page.matches("class='overview'").count(), 1);
    assert_eq!(
        page.matches("href='data:image/png").count(),
        4,
        "before and after, in two channels"
    );
    assert!(
        page.split("href='")
            .skip(1)
            .all(|link| link.starts_with('#') || link.starts_with("data:"))
    );
}
