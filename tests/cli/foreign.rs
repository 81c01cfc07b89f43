//! Formats that only ffmpeg reads, against its own decoding.

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

/// Compares with `expected`, which may go on for the padding of one packet.
fn assert_reads(sandbox: &Sandbox, name: &str, expected: &[f32]) {
    let planes = sandbox.audio(name);
    let samples =
        (0..planes[0].len()).flat_map(|frame| planes.iter().map(move |plane| plane[frame]));
    let error = samples
        .zip(expected)
        .map(|(ours, theirs)| (ours - theirs).abs())
        .fold(0.0, f32::max);
    let padding = (expected.len() / planes.len()).checked_sub(planes[0].len());
    assert!(
        error < 1e-4 && matches!(padding, Some(0..1024)),
        "{name}: {error}, {padding:?}"
    );
}

#[test]
fn lossy_formats_give_the_samples_that_ffmpeg_decodes() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    let surround =
        "-af pan=5.1|c0=c0|c1=c1|c2=0.5*c0+0.3*c1|c3=0.1*c0|c4=0.7*c1|c5=0.4*c0-0.4*c1 -ar 48000";
    let files = [
        ("a.opus", ""),
        ("a.webm", "-c:a libopus"),
        ("a.mka", "-c:a aac"),
        ("a.m4b", "-aac_pns 0"),
        ("surround.ogg", &format!("{surround} -q:a 0")),
        ("surround.m4a", surround),
        ("a.mpg", "-ar 44100 -c:a libmp3lame"),
        ("a.ts", "-c:a aac"),
        ("a.ac3", "-ar 48000"),
        ("adpcm.wav", "-c:a adpcm_ms"),
    ];
    sandbox.ffmpeg(&format!(
        "-i in.wav {}",
        files
            .map(|(name, options)| format!("{options} {name}"))
            .join(" ")
    ));
    for (name, _) in files {
        assert_reads(&sandbox, name, &sandbox.decoded(name, 0));
    }
}

#[test]
fn the_edits_of_an_mp4_are_followed() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.ffmpeg("-itsoffset 0.5 -i in.wav -aac_pns 0 late.m4a");
    let file = sandbox.read("late.m4a");
    // A pause before the audio, and then two parts of it.
    for edits in [[500, u32::MAX, 2000, 1024], [512, 1024, 1024, 16_384]] {
        let mut edited = file.clone();
        for (offset, value) in [4, 8, 16, 20].into_iter().zip(edits) {
            edited[body_at(&file, b"elst") + offset..][..4].copy_from_slice(&value.to_be_bytes());
        }
        sandbox.write("edited.m4a", edited);
        assert_reads(&sandbox, "edited.m4a", &sandbox.decoded("edited.m4a", 0));
    }
}

#[test]
fn lost_packets_become_silence_and_later_audio_stays_on_time() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.ffmpeg("-i in.wav -ar 48000 -c:a mp2 whole.mka");
    sandbox.ffmpeg(r"-i whole.mka -c copy -bsf:a noise=drop=between(n\,40\,42) holed.mka");
    let (whole, holed) = (
        sandbox.audio("whole.mka").remove(0),
        sandbox.audio("holed.mka").remove(0),
    );
    assert!(
        holed[40 * 1152..43 * 1152]
            .iter()
            .all(|&sample| sample == 0.0)
    );
    assert_eq!(holed.len(), whole.len());
    assert!(
        holed[45 * 1152..]
            .iter()
            .zip(&whole[45 * 1152..])
            .all(|(a, b)| (a - b).abs() < 1e-4)
    );
    assert!(
        sandbox
            .run("detect holed.mka")
            .1
            .contains("read as silence (0:00.072)")
    );
}

#[test]
fn a_change_of_channels_is_refused_and_not_mixed_down() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.ffmpeg("-i in.wav -ar 48000 two.ac3 -ar 48000 -ac 6 six.ac3");
    sandbox.write(
        "both.ac3",
        [sandbox.read("two.ac3"), sandbox.read("six.ac3")].concat(),
    );
    sandbox.refuses("repair both.ac3 -o out.wav", "change within the file");
}

#[test]
fn a_name_is_never_an_option_or_an_address_and_a_playlist_is_not_followed() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.ffmpeg("-i in.wav a.wv");
    let names = ["-version.wv", "100%d.wv", "concat:in.wv", "pipe:0.wv"];
    for name in names
        .into_iter()
        .filter(|name| cfg!(unix) || !name.contains(':'))
    {
        sandbox.write(name, sandbox.read("a.wv"));
        sandbox.run(&format!("repair {MARKED} --output={name}.wv -- {name}"));
        assert!(
            gap_sdr_db(&sandbox.audio(&format!("{name}.wv"))[0]) > 20.0,
            "{name}"
        );
    }
    sandbox.write("list.mkv", "ffconcat version 1.0\nfile in.wav\n");
    sandbox.refuses("repair list.mkv -o out.wav", "this is no WAV");
}

#[test]
fn lossless_formats_come_back_as_they_came_with_only_the_gap_changed() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.write("deep.wav", Pcm::integer(3).wav(&damaged()));
    let files = [
        ("a.m4a", "alac"),
        ("alac.caf", "alac"),
        ("a.wv", "wavpack"),
        ("a.mka", "flac"),
        ("a.caf", "pcm_s24be"),
        ("float.caf", "pcm_f32le"),
        ("a.w64", "pcm_s24le"),
        ("a.mov", "pcm_s16le"),
        ("big-endian.mov", "pcm_s24be"),
        ("a.au", "pcm_mulaw"),
        ("mu.wav", "pcm_mulaw"),
        ("a-law.wav", "pcm_alaw"),
        ("mu.aifc", "pcm_mulaw"),
    ];
    let outputs = files.map(|(name, codec)| format!("-metadata title=Take -c:a {codec} {name}"));
    sandbox.ffmpeg(&format!("-i deep.wav {}", outputs.join(" ")));
    let (_, messages) = sandbox.run(&format!(
        "repair {} -o out {MARKED}",
        files.map(|(name, _)| name).join(" ")
    ));
    assert!(!messages.contains("note"), "{messages}");
    for (name, codec) in files {
        let result = format!("out/{name}");
        let (before, after) = (sandbox.decoded(name, 0), sandbox.decoded(&result, 0));
        assert_reads(&sandbox, name, &before);
        assert!(
            before[..2 * GAP.start] == after[..2 * GAP.start]
                && before[2 * GAP.end..] == after[2 * GAP.end..],
            "{name}"
        );
        assert!(
            gap_sdr_db(&Vec::from_iter(after.into_iter().step_by(2))) > 20.0,
            "{name}"
        );
        if codec.starts_with("pcm") {
            let (old, new) = (sandbox.read(name), sandbox.read(&result));
            let changed = old.iter().zip(&new).filter(|(old, new)| old != new).count();
            assert!(old.len() == new.len() && changed <= 8 * GAP.len(), "{name}");
        } else {
            let entries = "-show_entries stream=codec_name,bits_per_raw_sample:format_tags=title";
            assert_eq!(
                sandbox.ffprobe(&result, entries),
                sandbox.ffprobe(name, entries)
            );
        }
    }
}

#[test]
fn without_ffmpeg_the_message_says_how_to_install_it() {
    let sandbox = Sandbox::new();
    let without = |arguments| {
        let mut command = sandbox.command(arguments);
        command.env("PATH", "");
        command
    };
    let mp3 = include_bytes!("../data/sweep.mp3");
    for opening in [&b"caff"[..], b"\0\0\x01\xBA", b"cut off\0\0\x01\xBA"] {
        sandbox.write("input", [opening, mp3].concat());
        sandbox.expect_refusal(without("repair input -o out.wav"), "install ffmpeg");
    }
    sandbox.write(
        "input",
        [&b"the end of a frame"[..], &mp3[mp3.len() - 2880..]].concat(),
    );
    assert!(without("detect input").output().unwrap().status.success());
}
