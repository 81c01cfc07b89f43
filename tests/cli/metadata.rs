//! What surrounds the audio survives, and stays true.

use flac_codec::encode::{FlacSampleWriter, Options};
use flac_codec::metadata::{Application, BlockList, VorbisComment};

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

/// The audio of `in.wav` after a repair.
fn repaired_data(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.run(&format!("repair in.wav -o plain.wav {MARKED}"));
    sandbox.read("plain.wav")[44..].to_vec()
}

fn repair(sandbox: &Sandbox, wav: &[u8], options: &str) -> Vec<u8> {
    sandbox.write("rich.wav", wav);
    sandbox.run(&format!("repair rich.wav -o out.wav --force {options}"));
    sandbox.read("out.wav")
}

#[test]
fn a_repaired_bwf_gains_a_line_of_history_and_keeps_all_else() {
    let sandbox = Sandbox::new();
    let repaired = repaired_data(&sandbox);
    let padded = chunk(b"odd ", b"seven b");
    let line = format!(
        "A=PCM,F=16000,W=16,M=stereo,T=Lacuna {}; dropouts repaired\r\n",
        env!("CARGO_PKG_VERSION")
    );
    let (old, new) = (
        "A=ANALOGUE,M=stereo",
        format!("A=ANALOGUE,M=stereo\r\n{line}"),
    );
    let grown = old.len() + (new.len() - old.len()).next_multiple_of(2);
    for (odd, place, [old_bytes, new_bytes]) in [
        (&padded[..], 0, [old.len(), grown]),
        (&padded[..padded.len() - 1], 0, [256, 256]),
        (&padded[..], 4, [old.len(), grown]),
    ] {
        let bwf = |data: &[u8], history: &str, bytes: usize| {
            let mut chunks = vec![
                chunk(b"fmt ", &Pcm::INT_16.format()),
                odd.to_vec(),
                chunk(b"data", data),
                chunk(b"iXML", b"<BWFXML><TAKE>7</TAKE></BWFXML>"),
                cues(&[(100..200, "verse")]),
            ];
            let mut body = [&[b'b'; 602], history.as_bytes()].concat();
            body.resize(602 + bytes, 0);
            chunks.insert(place, chunk(b"bext", &body));
            [riff(&chunks), b"TAG appended by a player".to_vec()].concat()
        };
        let input = bwf(&Pcm::INT_16.data(&damaged()), old, old_bytes);
        assert!(repair(&sandbox, &input, MARKED) == bwf(&repaired, &new, new_bytes));
        let sound = bwf(&Pcm::INT_16.data(&clean()), old, old_bytes);
        assert!(repair(&sandbox, &sound, "") == sound);
    }
}

#[test]
fn a_flac_keeps_a_cue_sheet_whose_isrc_is_odd() {
    let sandbox = Sandbox::new();
    sandbox.convert(sandbox.read("in.wav"), "plain.flac");
    let track = |offset: u64, number: u8, isrc: &[u8; 12], indexes: u8| {
        [
            &offset.to_be_bytes()[..],
            &[number],
            isrc,
            &[0; 14],
            &[indexes],
            &[0; 12][..12 * usize::from(indexes)],
        ]
        .concat()
    };
    let sheet = [
        vec![0; 395],
        vec![2],
        track(0, 1, b"000000000000", 1),
        track(FRAMES as u64, 255, &[0; 12], 0),
    ]
    .concat();
    let block = [&(5 << 24 | sheet.len() as u32).to_be_bytes()[..], &sheet].concat();
    let plain = sandbox.read("plain.flac");
    sandbox.write("in.flac", [&plain[..42], &block, &plain[42..]].concat());
    sandbox.run(&format!("repair in.flac -o out.flac {MARKED}"));
    assert!(
        sandbox
            .read("out.flac")
            .windows(block.len())
            .any(|bytes| bytes[0] & 0x7F == 5 && bytes[1..] == block[1..])
    );
    assert!(gap_sdr_db(&sandbox.audio("out.flac")[0]) > 20.0);
}

#[test]
fn a_checksum_is_renewed_in_its_own_byte_order_and_a_false_one_is_blanked() {
    let sandbox = Sandbox::new();
    let (before, after) = (Pcm::INT_16.data(&damaged()), repaired_data(&sandbox));
    let wav = |data: &[u8], id, sum: u128| {
        riff(&[
            chunk(b"fmt ", &Pcm::INT_16.format()),
            chunk(b"data", data),
            chunk(id, &sum.to_be_bytes()),
        ])
    };
    for read in [u128::from_be_bytes, u128::from_le_bytes] {
        let [old, new] =
            [&before, &after].map(|data| wav(data, b"MD5 ", read(md5::compute(data).0)));
        assert!(repair(&sandbox, &old, MARKED) == new);
    }
    assert!(repair(&sandbox, &wav(&before, b"MD5 ", 7), MARKED) == wav(&after, b"JUNK", 7));
}

#[test]
fn peaks_are_measured_again_and_an_envelope_is_blanked() {
    let sandbox = Sandbox::new();
    let mut burst = clean();
    burst[GAP].fill([0.99; 2]);
    let stale = [0.99_f32.to_bits() as usize, GAP.start];
    let wav = riff(&[
        chunk(b"fmt ", &Pcm::FLOAT.format()),
        chunk(b"PEAK", &words(&[[1, 0], stale, stale].concat())),
        chunk(b"levl", &[9; 120]),
        chunk(b"data", &Pcm::FLOAT.data(&burst)),
    ]);
    let output = repair(&sandbox, &wav, MARKED);
    for (channel, samples) in sandbox.audio("out.wav").iter().enumerate() {
        let peak = samples
            .iter()
            .fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
        let frame = samples
            .iter()
            .position(|sample| sample.abs() == peak)
            .unwrap();
        assert_eq!(
            output[body_at(&wav, b"PEAK") + 8 + 8 * channel..][..8],
            words(&[peak.to_bits() as usize, frame])
        );
    }
    assert_eq!(body_at(&output, b"JUNK"), body_at(&wav, b"levl"));
}

#[test]
fn flac_keeps_its_tags_and_blocks() {
    let sandbox = Sandbox::new();
    let application = Application {
        id: 7,
        data: vec![1, 2, 3],
    };
    let options = Options::default()
        .tag("Title", "Étude")
        .tag("ARTIST", "A")
        .tag("ARTIST", "B")
        .application(application.clone());
    let mut encoder =
        FlacSampleWriter::create(sandbox.path("in.flac"), options, 192_000, 20, 2, None).unwrap();
    encoder
        .write(
            &damaged()
                .iter()
                .flatten()
                .map(|value| (value * 5e5) as i32)
                .collect::<Vec<_>>(),
        )
        .unwrap();
    encoder.finalize().unwrap();

    let (_, messages) = sandbox.run(&format!("repair in.flac -o out.flac {MARKED}"));
    assert!(!messages.contains("MD5"), "{messages}");
    let [before, after] =
        ["in.flac", "out.flac"].map(|name| BlockList::open(sandbox.path(name)).unwrap());
    assert_eq!(after.get::<VorbisComment>(), before.get());
    assert_eq!(after.get(), Some(&application));
    assert_eq!(
        after.streaminfo().bits_per_sample,
        before.streaminfo().bits_per_sample
    );
    assert_eq!(
        sandbox.audio("out.flac")[1][GAP.end..],
        sandbox.audio("in.flac")[1][GAP.end..]
    );
    assert_eq!(
        flac_codec::decode::verify(sandbox.path("out.flac")).unwrap(),
        flac_codec::decode::Verified::MD5Match
    );
}

/// [`clean`] with 333 frames of silence inserted at frame 12,000.
fn interrupted() -> Frames {
    let mut frames = clean();
    frames.splice(12_000..12_000, [[0.0; 2]; 333]);
    frames
}

#[test]
fn fixing_the_timing_restores_the_file_as_it_was_before_the_insertion() {
    let sandbox = Sandbox::new();
    let wav = |frames: &Frames, late: usize| {
        riff(&[
            chunk(b"fmt ", &Pcm::FLOAT.format()),
            chunk(b"fact", &words(&[frames.len()])),
            chunk(b"data", &Pcm::FLOAT.data(frames)),
            cues(&[
                (50..90, "before"),
                (9_000..15_000 + late, "across"),
                (20_000 + late..20_000 + late, "after"),
            ]),
            chunk(
                b"smpl",
                &words(&[0, 0, 0, 60, 0, 0, 0, 1, 0, 1, 0, 100, 30_000 + late, 0, 0]),
            ),
        ])
    };
    assert!(
        repair(
            &sandbox,
            &wav(&interrupted(), 333),
            "--fix-timing --report report.json"
        ) == wav(&clean(), 0)
    );
    let gap = &sandbox.json("report.json")["files"][0]["gaps"][0];
    assert_eq!(
        (&gap["start_sample"], &gap["outcome"]),
        (&12_000.into(), &"cut out".into())
    );

    assert!(
        repair(&sandbox, &rf64(b"RF64", &interrupted()), "--fix-timing") == rf64(b"RF64", &clean())
    );

    sandbox.write("late.aiff", Pcm::INT_16.aiff("", &interrupted()));
    sandbox.run("repair late.aiff -o out.aiff --fix-timing");
    let mut expected = Pcm::INT_16.aiff("", &clean());
    let marker = body_at(&expected, b"MARK") + 4;
    expected[marker..][..4].copy_from_slice(&(20_000_u32 - 333).to_be_bytes());
    assert!(sandbox.read("out.aiff") == expected);
}

#[test]
fn gaps_after_a_cut_are_repaired_and_reported_on_the_timeline_of_the_input() {
    let sandbox = Sandbox::new();
    let mut frames = interrupted();
    frames[GAP.start + 333..GAP.end + 333].fill([0.0; 2]);
    repair(
        &sandbox,
        &Pcm::INT_16.wav(&frames),
        "--fix-timing --report report.json",
    );
    assert!(gap_sdr_db(&sandbox.audio("out.wav")[0]) > 20.0);
    assert_eq!(
        sandbox.json("report.json")["files"][0]["gaps"][2]["start_sample"],
        GAP.start + 333
    );

    repair(&sandbox, &Pcm::INT_16.wav(&frames), "");
    assert_eq!(
        sandbox.audio("out.wav")[0].len(),
        frames.len(),
        "without the option, time is kept"
    );
}

#[test]
fn inserted_silence_that_was_filled_suggests_fixing_the_timing() {
    let sandbox = Sandbox::new();
    sandbox.write("late.wav", Pcm::INT_16.wav(&interrupted()));
    for (input, suggested) in [
        ("late.wav", true),
        ("late.wav --fix-timing", false),
        ("in.wav", false),
    ] {
        let (_, messages) = sandbox.run(&format!("repair {input} -o out.wav --force"));
        assert_eq!(messages.contains("--fix-timing"), suggested, "{input}");
    }
}
