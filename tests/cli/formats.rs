//! Every format goes in and comes out, with only the gap changed.

use std::f64::consts::TAU;

use lacuna::files::audio::Reader;

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

fn rifx(frames: &[[f64; 2]]) -> Vec<u8> {
    let mut file = Pcm::INT_16.wav(frames);
    file[3] = b'X';
    let halves = [20, 22, 32, 34]
        .into_iter()
        .chain((44..file.len()).step_by(2));
    for (at, width) in halves
        .map(|at| (at, 2))
        .chain([4, 16, 24, 28, 40].map(|at| (at, 4)))
    {
        file[at..at + width].reverse();
    }
    file
}

/// 24 bits in four bytes, moved up by `shift`.
fn padded_wav(frames: &[[f64; 2]], shift: u32) -> Vec<u8> {
    let mut format = Pcm::integer(4).format();
    format[14] = 24;
    let data = frames
        .iter()
        .flatten()
        .flat_map(|value| (((value * 8_388_608.0).round() as i32) << shift).to_le_bytes());
    riff(&[
        chunk(b"fmt ", &format),
        chunk(b"data", &Vec::from_iter(data)),
    ])
}

#[test]
fn every_way_to_store_a_sample_gives_its_value_also_in_another_format() {
    let sandbox = Sandbox::new();
    for (number, (extension, input, _)) in uncompressed(&clean()).into_iter().enumerate() {
        let other = if extension == "wav" {
            "out.aiff"
        } else {
            "out.wav"
        };
        sandbox.convert(input, other);
        let audio = sandbox.audio("input");
        assert!(audio == sandbox.audio(other), "{number}");
        assert!(
            clean()
                .iter()
                .zip(&audio[1])
                .all(|([_, right], &read)| (right - f64::from(read)).abs() < 0.004),
            "{number}"
        );
    }
}

/// Each file's extension, its bytes, and the size of a frame. The audio comes last in each.
fn uncompressed(frames: &[[f64; 2]]) -> Vec<(&'static str, Vec<u8>, usize)> {
    let mut files = Vec::new();
    for pcm in [1, 2, 3, 4]
        .map(Pcm::integer)
        .into_iter()
        .chain([Pcm::FLOAT, Pcm::DOUBLE])
    {
        let compression = if pcm.float {
            format!("fl{}", 8 * pcm.bytes)
        } else {
            String::new()
        };
        files.push(("wav", pcm.wav(frames), 2 * pcm.bytes));
        files.push(("aiff", pcm.aiff(&compression, frames), 2 * pcm.bytes));
    }
    let mut extensible = Pcm::integer(3).format();
    extensible[..2].copy_from_slice(&[0xFE, 0xFF]);
    extensible.extend(words(&[
        22 | 24 << 16,
        0x30,
        1,
        0x0010_0000,
        0xAA00_0080,
        0x719B_3800,
    ]));
    files.push((
        "wav",
        riff(&[
            chunk(b"fmt ", &extensible),
            chunk(b"data", &Pcm::integer(3).data(frames)),
        ]),
        6,
    ));
    files.push(("aifc", Pcm::INT_16.aiff("sowt", frames), 4));
    files.push(("aifc", Pcm::integer(3).aiff("42n1", frames), 6));
    files.push(("aifc", Pcm::integer(4).aiff("23ni", frames), 8));
    files.push(("wav", rifx(frames), 4));
    files.extend([0, 8].map(|shift| ("wav", padded_wav(frames, shift), 8)));
    files.extend([b"RF64", b"BW64"].map(|magic| ("wav", rf64(magic, frames), 4)));
    files
}

#[test]
fn only_the_bytes_of_the_gap_change() {
    let sandbox = Sandbox::new();
    for (number, (extension, input, frame_bytes)) in
        uncompressed(&damaged()).into_iter().enumerate()
    {
        let name = format!("{number}.{extension}");
        sandbox.write(&name, &input);
        sandbox.run(&format!("repair {name} -o out-{name} {MARKED}"));
        let output = sandbox.read(&format!("out-{name}"));
        let [start, end] =
            [GAP.start, GAP.end].map(|frame| input.len() - (FRAMES - frame) * frame_bytes);
        assert!(
            output[..start] == input[..start] && output[end..] == input[end..],
            "{name}"
        );
        assert!(
            gap_sdr_db(&sandbox.audio(&format!("out-{name}"))[0]) > 20.0,
            "{name}"
        );
    }
}

#[test]
fn a_clean_file_comes_out_byte_for_byte() {
    let sandbox = Sandbox::new();
    for (extension, input, _) in uncompressed(&clean()) {
        sandbox.write(&format!("clean.{extension}"), &input);
        sandbox.run(&format!(
            "repair clean.{extension} -o out.{extension} --force"
        ));
        assert!(sandbox.read(&format!("out.{extension}")) == input);
    }
}

#[test]
fn integers_pass_through_flac_and_aiff_unchanged() {
    let sandbox = Sandbox::new();
    for pcm in [1, 2, 3, 4].map(Pcm::integer) {
        sandbox.write("a.wav", pcm.wav(&clean()));
        for step in [
            "a.wav -o b.flac",
            "b.flac -o c.flac",
            "c.flac -o d.aiff",
            "d.aiff -o e.wav",
        ] {
            sandbox.run(&format!("repair {step} --force"));
        }
        assert!(sandbox.read("e.wav") == sandbox.read("a.wav"), "{pcm:?}");
    }
}

#[test]
fn flac_gets_the_same_repair_as_wav() {
    let sandbox = Sandbox::new();
    sandbox.write("none.txt", "");
    sandbox.run("repair in.wav -o in.flac --marks none.txt");
    sandbox.run(&format!("repair in.flac -o out.flac {MARKED}"));
    sandbox.run(&format!("repair in.wav -o out.wav {MARKED}"));
    assert_eq!(sandbox.audio("in.flac"), sandbox.audio("in.wav"));
    assert_eq!(sandbox.audio("out.flac"), sandbox.audio("out.wav"));
}

#[test]
fn lossy_files_decode_in_time_with_their_source_and_keep_their_title() {
    let sandbox = Sandbox::new();
    let sweeps: [(_, &[u8]); 3] = [
        ("mp3", include_bytes!("../data/sweep.mp3")),
        ("m4a", include_bytes!("../data/sweep.m4a")),
        ("ogg", include_bytes!("../data/sweep.ogg")),
    ];
    sandbox.write("gap.csv", "start_sample,end_sample,channel\n8000,8040,\n");
    for (extension, bytes) in sweeps {
        sandbox.write(&format!("in.{extension}"), bytes);
        for output in ["out.wav", "out.flac"] {
            sandbox.run(&format!(
                "repair in.{extension} -o {output} --force {MARKED}"
            ));
            let decoded = &sandbox.audio(output)[0];
            let error = |(frame, &sample): (usize, &f32)| {
                let seconds = frame as f64 / RATE as f64;
                (f64::from(sample) - 0.5 * (TAU * (200.0 + 300.0 * seconds) * seconds).sin())
                    .powi(2)
            };
            assert_eq!(decoded.len(), RATE, "{extension}");
            // A shift by one sample would give 0.005.
            assert!(
                decoded.iter().enumerate().map(error).sum::<f64>() / (RATE as f64) < 0.002,
                "{extension}"
            );
            let tags = Reader::open(&sandbox.path(output)).unwrap().tags().unwrap();
            assert_eq!(tags.get("TITLE"), Some("Sweep"), "{extension}");
        }
    }
}

#[test]
fn a_crashed_wav_is_read_to_its_end_and_gets_a_true_header() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("repair in.wav -o expected.wav {MARKED}"));
    for stated in [0, 40_000, 1_000_000, u32::MAX as usize] {
        let mut crashed = sandbox.read("in.wav");
        crashed[4..8].copy_from_slice(&words(&[stated.saturating_add(36)]));
        crashed[40..44].copy_from_slice(&words(&[stated]));
        crashed.extend([1, 2, 3]);
        sandbox.write("crashed.wav", crashed);
        let (_, messages) = sandbox.run(&format!("repair crashed.wav -o out.wav --force {MARKED}"));
        assert!(messages.contains("read to the end"), "{messages}");
        assert!(
            sandbox.read("out.wav") == sandbox.read("expected.wav"),
            "{stated}"
        );
    }
}

#[test]
fn a_file_without_samples_is_copied() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.wav", Pcm::INT_16.wav(&[]));
    sandbox.run("repair empty.wav -o out.wav --report report.html");
    assert_eq!(sandbox.read("out.wav"), sandbox.read("empty.wav"));
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("repair in.wav -o whole.flac");
    let (wav, flac) = (sandbox.read("in.wav"), sandbox.read("whole.flac"));
    let with = |at: usize, bytes: &[u8]| [&wav[..at], bytes, &wav[at + bytes.len()..]].concat();
    let cases = [
        (Vec::new(), "the file is empty"),
        (b"just some words".to_vec(), "this is no WAV"),
        (wav[..30].to_vec(), "cut off before its audio"),
        (with(22, &[0, 0]), "0 channels"),
        (with(22, &[65, 0]), "65 channels"),
        (with(24, &[0; 4]), "0 Hz"),
        (with(32, &[3, 0]), "frames of 3 bytes"),
        (flac[..flac.len() - 999].to_vec(), "cut off"),
    ];
    for (bytes, cause) in cases {
        sandbox.write("bad.wav", bytes);
        sandbox.refuses("repair bad.wav -o out.wav --report report.csv", cause);
    }
    sandbox.write("float.wav", Pcm::FLOAT.wav(&clean()));
    sandbox.refuses("repair float.wav -o out.flac", "FLAC cannot hold float");
    sandbox.refuses("repair absent.wav -o out.wav", "absent.wav");
}
