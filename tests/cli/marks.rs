//! Marker files, as editors write them and as people save them again.

use std::io::Cursor;

use lacuna::dsp::SampleRate;
use lacuna::files::marks::{self, Action};

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

/// Each means [`GAP`]: exactly, roughly or as a point.
const LISTS: [&str; 18] = [
    "start_sample,end_sample,channel,notes\n16320,16480,,a click\n",
    "channel,end_sample,start_sample\n1,16480,16320\n2,16480,16320\n",
    "1.020000\t1.030000\t\"so-called dropout\n\\\t100.000000\t900.000000\n",
    "1.012000\t1.041000\tdrawn roughly\n",
    "#,Name,Start,End,Length,Color\nR1,gap,0:01.020,0:01.030,0:00.010,FF0000\n",
    "#,Name,Start,End,Length\nM1,point,1.005,,\n",
    "Name\tStart\tDuration\tTime Format\tType\tDescription\n\t0:01.020\t0:00.010\tdecimal\tCue\t\n",
    "Name\tStart\tDuration\tTime Format\tType\tDescription\n\t48960\t480\t48000 Hz\tCue\t\n",
    "Marker file version: 1\nTime format: Time\nRegion\t00:00:01.02000000\t00:00:01.03000000\t\n",
    "Marker file version: 1\nTime format: Samples\nRegion\t16320\t16480\t\n",
    "1.020000\t1.030000\tcheck, start, end\n",
    "1.025000\tgap\n",
    "-0.500000\t-0.400000\tbefore the start\n1.020000\t1.030000\t7\n",
    "#,Name,Start,Notes\nM1,gap,0:01.025,heard twice\n",
    "TIME,VALUE,DURATION,LABEL\n1.020000000,2,0.010000000,gap\n",
    "Name\tStart\tDuration\tTime Format\tType\tDescription\ngap\t0:01:01\t0:00:02\tCD 75 fps\tCue\t\n",
    "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\t\ngap\t\t00:00:01:00320\t00:00:01:00480\t00:00:00:00160\tComment\t\n",
    "SESSION NAME:\tTake\nSAMPLE RATE:\t48000.000000\nTIMECODE FORMAT:\t25 Frame\n# OF AUDIO TRACKS:\t1\n\n\
     T R A C K  L I S T I N G\nCHANNEL \tEVENT\tCLIP NAME\tSTART TIME\tEND TIME\tDURATION\tSTATE\n1\t1\ttake\t0:00\t0:02\t0:02\tUnmuted\n\n\
     M A R K E R S  L I S T I N G\n#   \tLOCATION     \tTIME REFERENCE    \tUNITS    \tNAME   \tCOMMENTS\n\
     1   \t01:00:01:00  \t49000             \tSamples  \tgap    \t\n",
];

fn resaved(list: &str) -> [Vec<u8>; 10] {
    let semicolons = list.replace([',', '\t'], ";").replace('"', "");
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(list.encode_utf16())
        .flat_map(u16::to_le_bytes);
    [
        list.into(),
        format!("\u{feff}{list}").into(),
        utf16.collect(),
        list.replace('\n', "\r\n").into(),
        semicolons.replace('.', ",").into(),
        semicolons.into(),
        list.to_uppercase().into(),
        list.replace('\n', "\n\n").into(),
        format!("Dropouts on tape 7, side B\n\n{list}").into(),
        list.trim_end().into(),
    ]
}

/// A sandbox, and what repairing exactly [`GAP`] gives.
fn with_expected() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("repair in.wav -o out.wav {MARKED}"));
    let expected = sandbox.read("out.wav");
    (sandbox, expected)
}

#[test]
fn every_layout_gives_the_same_repair_however_it_was_saved() {
    let (sandbox, expected) = with_expected();
    for list in LISTS.into_iter().flat_map(resaved) {
        sandbox.write("gap.csv", &list);
        sandbox.run(&format!("repair in.wav -o out.wav --force {MARKED}"));
        assert!(
            sandbox.read("out.wav") == expected,
            "{}",
            list.escape_ascii()
        );
    }
}

#[test]
fn a_wav_is_repaired_from_its_own_cues() {
    let (sandbox, expected) = with_expected();
    let (format, data) = (
        chunk(b"fmt ", &Pcm::INT_16.format()),
        chunk(b"data", &Pcm::INT_16.data(&damaged())),
    );
    for region in [GAP, 16_200..16_200] {
        sandbox.write(
            "cued.wav",
            riff(&[format.clone(), data.clone(), cues(&[(region, "click")])]),
        );
        for marks in ["--cues", "--marks cued.wav"] {
            sandbox.run(&format!("repair cued.wav -o out.wav {marks} -f --crossfade 0 --method janssen --report r.json"));
            assert!(sandbox.read("out.wav")[44..expected.len()] == expected[44..]);
            assert_eq!(
                sandbox.json("r.json")["files"][0]["gaps"][0]["label"],
                "click"
            );
        }
    }
    sandbox.refuses("repair in.wav -o new.wav --cues", "no cues");
}

#[test]
fn what_detect_writes_repairs_as_detection_does() {
    let sandbox = Sandbox::new();
    let mut frames = damaged();
    frames[25_000..25_100]
        .iter_mut()
        .for_each(|frame| frame[1] = 0.0);
    sandbox.write("in.wav", Pcm::INT_16.wav(&frames));
    sandbox.run("repair in.wav -o expected.wav --method janssen");
    for (list, options, line) in [
        ("list.csv", "", "25000,25100,2,1.562500,6.250,zeros,"),
        ("list.txt", "", "1.562500\t1.568750\tzeros [channel 2]\n"),
        (
            "reaper.csv",
            "--format reaper",
            "R2,zeros [channel 2],0:01.562500,0:01.568750,0:00.006250\n",
        ),
    ] {
        sandbox.run(&format!("detect in.wav -o {list} {options}"));
        assert!(sandbox.text(list).contains(line), "{}", sandbox.text(list));
        sandbox.run(&format!(
            "repair in.wav -o out.wav --force --method janssen --marks {list}"
        ));
        assert!(
            sandbox.read("out.wav") == sandbox.read("expected.wav"),
            "{list}"
        );
    }
    assert_eq!(sandbox.run("detect in.wav").0, sandbox.text("list.csv"));
}

#[test]
fn marks_replace_detection_unless_it_is_asked_for_too() {
    let sandbox = Sandbox::new();
    sandbox.write("other.csv", "start_sample,end_sample,channel\n100,120,2\n");
    sandbox.run("repair in.wav -o marked.wav --marks other.csv");
    sandbox.run("repair in.wav -o both.wav --marks other.csv --detect");
    assert_eq!(sandbox.audio("marked.wav")[0], sandbox.audio("in.wav")[0]);
    assert!(gap_sdr_db(&sandbox.audio("both.wav")[0]) > 20.0);
}

#[test]
fn bad_marks_are_refused_with_their_line() {
    let sandbox = Sandbox::new();
    let native =
        |rows: &str| format!("start_sample,end_sample,channel\r\n10,20,\r\n\r\n{rows}\r\n");
    let reaper = |rows: &str| format!("#,Name,Start,End,Length\n{rows}\n");
    let cases = [
        (native("200,100,1"), "line 4: the range runs backwards"),
        (native("100,200,3"), "line 4: there is no channel 3"),
        (native("100,200,0"), "line 4: there is no channel 0"),
        (native("100,200,left"), "line 4: \"left\" is no channel"),
        (native("100,,1"), "line 4: the end is missing"),
        (native("-5,200,1"), "line 4: \"-5\" is negative"),
        (
            native("#REF!,200,1"),
            "line 4: \"#REF!\" is no sample count",
        ),
        (
            native("16.000,17.000,1"),
            "line 4: \"16.000\" is no sample count",
        ),
        (
            native("1,99999999999999999999,1"),
            "line 4: \"99999999999999999999\" is no sample count",
        ),
        (
            native("1,2,1,\"open\r\n30,40,1,shut\""),
            "line 4: a quote is opened",
        ),
        (
            "start_sample,end_sample,track\n1,2,1\n".into(),
            "line 1: the header has no `channel`",
        ),
        (
            reaper("R1,a,2.1.00,2.2.00,0.1.00"),
            "line 2: \"2.1.00\" is in bars",
        ),
        (
            reaper("R1,a,00:00:01:12,00:00:01:13,"),
            "line 2: the time is timecode",
        ),
        (
            reaper("R1,a,1,020,1,030,0,010"),
            "line 2: the row has more fields",
        ),
        (
            reaper("R1,a,16320,16480,160"),
            "line 1: the times are all whole numbers",
        ),
        (
            "n/a\t1.0\tfirst\n1.5\t1.6\tsecond\n".into(),
            "line 1: \"n/a\" is no time",
        ),
        (
            "1.0\t1.1\n1.5\t\tsecond\n".into(),
            "line 2: the end is missing",
        ),
        (
            "0.500000\t2\t0.020000\tgap\n".into(),
            "line 1: the row is ambiguous",
        ),
        (
            "0.500000,2,0.020000\n".into(),
            "line 1: the row is ambiguous",
        ),
        (
            "Name\tStart\tDuration\tTime Format\na\t1:1.00\t0:0.01\tBars and Beats\n".into(),
            "line 2: the time format is",
        ),
        ("16320,16480,1\n".into(), "no marks recognised"),
    ];
    for (list, cause) in cases {
        sandbox.write("gap.csv", list);
        sandbox.refuses("repair in.wav -o out.wav --marks gap.csv", cause);
    }
}

fn parsed(list: &[u8]) -> Vec<(std::ops::Range<i64>, String, Option<Action>)> {
    let markers =
        marks::parse(Cursor::new(list), SampleRate::new(RATE as u32).unwrap(), 2).unwrap();
    markers
        .into_iter()
        .map(|marker| {
            (
                marker.mark.gap.start.0..marker.mark.gap.end.0,
                marker.label,
                marker.action,
            )
        })
        .collect()
}

#[test]
fn a_reaper_region_has_its_length_and_its_name() {
    let mut notes = cues(&[(8000..8000, "crackle")]);
    let list = body_at(&notes, b"LIST") - 8;
    notes[list..][..4].make_ascii_lowercase();
    let sampler = chunk(
        b"smpl",
        &words(&[0, 0, 0, 60, 0, 0, 0, 1, 0, 1, 0, 8000, 8800, 0, 0]),
    );
    let wav = riff(&[
        chunk(b"fmt ", &Pcm::INT_16.format()),
        chunk(b"data", &[0; 8]),
        sampler,
        notes,
    ]);
    assert_eq!(parsed(&wav), [(8000..8800, "crackle".into(), None)]);
}

#[test]
fn a_label_may_be_windows_1252_and_a_range_may_start_before_zero() {
    assert_eq!(
        parsed(b"-0.1\t0.1\tL\xFCcke\r\n"),
        [(0..1600, "Lücke".into(), None)]
    );
}

#[test]
fn a_list_can_order_a_cut_or_an_insertion() {
    let edits = |list: &str| {
        Vec::from_iter(
            parsed(list.as_bytes())
                .into_iter()
                .map(|(span, _, action)| (span, action)),
        )
    };
    let expected = [
        (160..320, Some(Action::Cut)),
        (480..640, Some(Action::Insert)),
        (800..960, None),
    ];
    assert_eq!(
        edits(
            "start_sample,end_sample,channel,action\n160,320,,Cut\n480,640,,insert\n800,960,,listen\n"
        ),
        expected
    );
    assert_eq!(
        edits("0.01\t0.02\t[cut]\n0.03\t0.04\tlost [insert]\n0.05\t0.06\tcut [cutlery]\n"),
        expected
    );
}
