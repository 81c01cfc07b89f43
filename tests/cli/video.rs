//! A video keeps its picture, its other tracks and its sync.

use std::collections::BTreeSet;

use crate::samples::*;
use crate::sandbox::{MARKED, Sandbox};

const HZ: f64 = 48_000.0;
const PICTURE: &str = "-f lavfi -i testsrc=size=64x64:rate=25:duration=2";

/// Also holds `take.wav` and `sound.wav`, with and without a dropout, and with a click at 1.6 s.
fn studio() -> Option<Sandbox> {
    let sandbox = Sandbox::with_ffmpeg()?;
    let sound = r"0.1*sin(1390*t)+0.05*sin(3100*t)+0.01*random(0)+0.7*exp(-(n-76800)*(n-76800)/8)";
    for (name, gain) in [("take", r"not(between(n\,48960\,49439))"), ("sound", "1")] {
        sandbox.ffmpeg(&format!(
            "-f lavfi -i aevalsrc=({sound})*{gain}:s=48000:d=2 {name}.wav"
        ));
    }
    Some(sandbox)
}

/// The hash of each packet of a track, with its time after the track's first.
fn packets(sandbox: &Sandbox, name: &str, track: &str) -> Vec<(i64, String)> {
    let list = sandbox.ffprobe(
        name,
        &format!(
            "-select_streams {track} -show_data_hash md5 -show_entries packet=pts_time,data_hash"
        ),
    );
    let microseconds = |line: &str| {
        (line.split(',').next().unwrap().parse().unwrap_or(0.0) * 1e6_f64).round() as i64
    };
    let lines = || list.lines().filter(|line| line.contains("MD5"));
    let start = microseconds(lines().next().unwrap());
    lines()
        .map(|line| {
            (
                microseconds(line) - start,
                line.split("MD5").last().unwrap().to_owned(),
            )
        })
        .collect()
}

/// How many samples after the first picture the click is heard.
fn click(sandbox: &Sandbox, name: &str) -> f64 {
    let start = |track| {
        let times = sandbox.ffprobe(
            name,
            &format!("-select_streams {track} -show_entries frame=best_effort_timestamp_time"),
        );
        times
            .split([',', '\n'])
            .find_map(|time| time.parse::<f64>().ok())
            .unwrap()
    };
    let samples = sandbox.decoded(name, 0);
    let loudest = (0..samples.len())
        .max_by(|&a, &b| samples[a].total_cmp(&samples[b]))
        .unwrap();
    (start("a:0") - start("v:0")) * HZ + loudest as f64
}

#[test]
fn the_picture_is_copied_and_a_click_stays_on_its_sample() {
    let Some(sandbox) = studio() else { return };
    let files = [
        ("a.mov", 1, "-c:a pcm_s24le -timecode 01:02:03:04"),
        ("b.mov", 2, "-c:a alac -timecode 01:02:03:04"),
        (
            "c.mp4",
            1,
            "-c:a aac -timecode 01:02:03:04 -metadata com.example.lens=35 -movflags use_metadata_tags",
        ),
        ("d.mp4", 2, "-c:a aac -movflags faststart"),
        ("e.mkv", 1, "-c:a aac"),
        ("f.mkv", 2, "-c:a flac"),
        ("g.mkv", 1, "-c:a libopus"),
        ("h.mxf", 1, "-c:v mpeg2video -timecode 01:02:03:04"),
        ("i.ts", 2, "-c:v mpeg2video -c:a ac3"),
    ];
    let outputs = files.map(|(name, audio, options)| {
        format!("-map 0 -map {audio} -c:v mpeg4 -bf 2 -metadata title=Take {options} {name}")
    });
    sandbox.ffmpeg(&format!(
        "{PICTURE} -i take.wav -itsoffset 0.1234 -i take.wav {}",
        outputs.join(" ")
    ));
    // An encoder's delay may come before the take, so the mark is a point.
    sandbox.write("gap.txt", "1.035\t1.035\tgap\n");
    let (_, messages) = sandbox.run(&format!(
        "repair {} -o out --method janssen --marks gap.txt",
        files.map(|(name, ..)| name).join(" ")
    ));
    assert_eq!(messages.matches("re-encoded").count(), 5, "{messages}");
    assert!(!messages.contains("could not copy"), "{messages}");
    for (name, ..) in files {
        let result = format!("out/{name}");
        assert_eq!(
            packets(&sandbox, &result, "v"),
            packets(&sandbox, name, "v"),
            "{name}"
        );
        let shift = click(&sandbox, &result) - click(&sandbox, name);
        assert!(shift.abs() < 1.0, "{name}: {shift}");
        let entries = "-show_entries stream=codec_name:stream_tags=timecode:format_tags=title,timecode,com.example.lens";
        let facts = |name: &str| {
            BTreeSet::from_iter(
                sandbox
                    .ffprobe(name, entries)
                    .split([',', '\n'])
                    .map(str::to_owned),
            )
        };
        assert_eq!(facts(&result), facts(name), "{name}");
        assert!(
            sandbox.decoded(&result, 0) != sandbox.decoded(name, 0),
            "{name}"
        );
    }
    let starts_fast = |name| {
        let file = sandbox.read(name);
        body_at(&file, b"moov") < body_at(&file, b"mdat")
    };
    assert_eq!(["out/c.mp4", "out/d.mp4"].map(starts_fast), [false, true]);
    let bit_rate = |name| {
        sandbox
            .ffprobe(name, "-select_streams a -show_entries stream=bit_rate")
            .trim()
            .parse::<u32>()
            .unwrap()
    };
    assert!(bit_rate("out/c.mp4") >= bit_rate("c.mp4"));
}

#[test]
fn every_track_is_repaired_unless_one_is_picked_and_a_sound_one_is_copied() {
    let Some(sandbox) = studio() else { return };
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 cover.png"));
    sandbox.write("words.srt", "1\n00:00:00,500 --> 00:00:01,000\nHello\n");
    sandbox.ffmpeg(&format!(
        "{PICTURE} -i sound.wav -i take.wav -i words.srt -map 0 -map 1 -map 2 -map 2 -map 3 -c:v mpeg4 -c:a flac -c:a:0 aac \
         -metadata:s:a:1 language=deu -disposition:a:1 default -attach cover.png -metadata:s:t mimetype=image/png clip.mkv"
    ));
    let copied = |name| {
        ["a:0", "a:1", "a:2", "s"]
            .map(|track| packets(&sandbox, name, track) == packets(&sandbox, "clip.mkv", track))
    };
    sandbox.run("repair clip.mkv -o all.mkv --report report.csv");
    assert_eq!(copied("all.mkv"), [true, false, false, true]);
    let entries = "-show_entries stream=codec_name:stream_tags=language,filename:stream_disposition=default,attached_pic";
    assert_eq!(
        sandbox.ffprobe("all.mkv", entries),
        sandbox.ffprobe("clip.mkv", entries)
    );
    sandbox.run("repair clip.mkv -o third.mkv --track 3");
    assert_eq!(copied("third.mkv"), [true, true, false, true]);
    sandbox.run("repair clip.mkv -o first.mkv --track 1");
    assert!(sandbox.read("first.mkv") == sandbox.read("clip.mkv"));

    sandbox.run("detect clip.mkv -o labels.txt");
    for list in ["labels.txt", "report.csv"] {
        sandbox.run(&format!("repair clip.mkv -o marked.mkv -f --marks {list}"));
        assert_eq!(copied("marked.mkv"), [true, false, false, true], "{list}");
    }
    assert!(
        sandbox
            .run("repair clip.mkv -o main.wav")
            .1
            .contains("3 audio tracks")
    );
    sandbox.refuses("repair clip.mkv -o none.mkv --track 4", "no audio track 4");
}

#[test]
fn timecode_counts_the_frames_of_the_picture() {
    let Some(sandbox) = Sandbox::with_ffmpeg() else {
        return;
    };
    sandbox.ffmpeg(&format!(
        "{PICTURE} -i in.wav -c:v mpeg4 -c:a copy -timecode 10:00:00:00 clip.mov"
    ));
    sandbox.run(&format!("repair in.wav -o expected.wav {MARKED}"));
    for (input, hour) in [
        ("clip.mov", "00"),
        ("clip.mov", "10"),
        ("in.wav --frame-rate 25", "00"),
    ] {
        let row = format!("gap\t\t{hour}:00:01:00\t{hour}:00:01:01\t00:00:00:01\tComment");
        sandbox.write(
            "gap.csv",
            format!("Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\n{row}\n"),
        );
        sandbox.run(&format!("repair {input} -o out.wav -f {MARKED}"));
        assert!(
            sandbox.audio("out.wav") == sandbox.audio("expected.wav"),
            "{input}"
        );
        assert!(gap_sdr_db(&sandbox.audio("out.wav")[0]) > 20.0);
    }
}

#[test]
fn audio_whose_clock_drifts_from_the_picture_ends_when_it_did() {
    let Some(sandbox) = studio() else { return };
    sandbox.ffmpeg(&format!(
        "{PICTURE} -i take.wav -c:v mpeg4 -af asetpts=PTS*1.02 -c:a flac clip.mkv"
    ));
    sandbox.run("repair clip.mkv -o fixed.mkv");
    let [old, new] = ["clip.mkv", "fixed.mkv"].map(|name| packets(&sandbox, name, "a"));
    assert!(old != new && old.len() == new.len());
    assert!(
        old.iter()
            .zip(&new)
            .all(|(old, new)| old.0.abs_diff(new.0) <= 1000)
    );
}
