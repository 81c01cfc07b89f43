//! Each input gets its own marks, and no other's.

use std::io::Cursor;

use lacuna::dsp::SampleRate;
use lacuna::files::marks::{self, MarksError};

use crate::samples::*;
use crate::sandbox::Sandbox;

#[test]
fn a_report_as_marks_gives_each_file_its_own_rows() {
    let sandbox = Sandbox::new();
    let mut other = clean();
    other[25_000..25_100].fill([0.0; 2]);
    sandbox.write("tapes/a.wav", sandbox.read("in.wav"));
    sandbox.write("tapes/more/a.wav", Pcm::INT_16.wav(&other));
    sandbox.write("tapes/clean.wav", Pcm::INT_16.wav(&clean()));
    sandbox.run("repair tapes -o found --method janssen --report report.csv");
    sandbox.run("repair ./tapes -o marked --method janssen --marks report.csv");
    for name in ["a.wav", "more/a.wav", "clean.wav"] {
        let [found, marked] =
            ["found", "marked"].map(|folder| sandbox.read(&format!("{folder}/{name}")));
        assert!(found == marked, "{name}");
    }

    let rate = SampleRate::new(RATE as u32).unwrap();
    let for_one_file = marks::parse(Cursor::new(sandbox.read("report.csv")), rate, 2);
    assert!(matches!(for_one_file, Err(MarksError::SeveralFiles)));

    std::fs::rename(sandbox.path("tapes"), sandbox.path("moved")).unwrap();
    sandbox.refuses(
        "repair moved/a.wav -o out.wav --marks report.csv",
        "`file` column",
    );
}

#[test]
fn a_folder_of_lists_must_not_be_ambiguous() {
    let sandbox = Sandbox::new();
    sandbox.write("lists/in.csv", sandbox.read("gap.csv"));
    sandbox.write("in.aiff", Pcm::INT_16.aiff("", &clean()));
    let output = sandbox
        .command("repair in.wav in.aiff -o out --marks lists")
        .output()
        .unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        messages.matches("in.csv fits in.wav and in.aiff").count(),
        2,
        "{messages}"
    );

    sandbox.write("lists/in.txt", "");
    sandbox.refuses(
        "repair in.wav -o out.wav --marks lists",
        "in.txt could each be its marks",
    );
}

#[test]
fn cues_are_optional_with_detection() {
    let sandbox = Sandbox::new();
    sandbox.convert(sandbox.read("in.wav"), "in.flac");
    for input in ["in.wav", "in.flac"] {
        sandbox.run(&format!(
            "repair {input} -o out.wav --force --cues --detect"
        ));
        assert!(gap_sdr_db(&sandbox.audio("out.wav")[0]) > 20.0);
    }
    sandbox.refuses("repair in.flac -o new.wav --cues", "WAV files only");
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_finds_files_whose_names_are_not_utf_8() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    sandbox.write("tapes/notes.txt", "");
    for (name, frames) in [(b"\xE9.wav", damaged()), (b"\xE8.wav", clean())] {
        std::fs::write(
            sandbox
                .path("tapes")
                .join(std::ffi::OsStr::from_bytes(name)),
            Pcm::INT_16.wav(&frames),
        )
        .unwrap();
    }
    sandbox.run("detect tapes -o lists --report report.csv");
    let (_, messages) = sandbox.run("repair ./tapes -o out --marks report.csv");
    assert!(
        messages.ends_with(" s: 1 gap repaired (10.0 ms)\n"),
        "{messages}"
    );
}
