//! Has ffmpeg write a container again, with new audio at the time of the old.

use std::path::Path;

use tempfile::NamedTempFile;

use super::codec::{Codec, bit_rate};
use crate::files::audio::ffmpeg::{FfmpegTrack, Probe, Program, Stream, url};
use crate::files::audio::{AudioError, mp4};
use crate::files::bytes::read_at;

/// Tags that describe the container or the encoder, so that each writer states its own.
const WRITERS_TAGS: [&str; 4] = [
    "encoder",
    "major_brand",
    "minor_version",
    "compatible_brands",
];
/// The tags that have a place in both MP4 and MOV. For any other, all are stored by name.
const MOV_TAGS: [&str; 11] = [
    "album",
    "artist",
    "comment",
    "copyright",
    "creation_time",
    "date",
    "genre",
    "location",
    "location-eng",
    "timecode",
    "title",
];

/// Opus's delay of 6.5 ms would be rounded to whole milliseconds either way, without this.
const NUDGE_SECONDS: f64 = 0.0001;

/// A track, its length, and the WAV file that takes its place.
pub(super) struct Replacement<'a> {
    pub track: &'a FfmpegTrack,
    pub frames: u64,
    pub wav: &'a Path,
}

/// How a replacement is coded and placed.
struct Coding<'a> {
    replacement: &'a Replacement<'a>,
    codec: Codec,
    /// The time of its first sample.
    start_seconds: f64,
    /// How many of its first samples are left out.
    skipped: u32,
}

/// Writes the file, and returns what the user should know about it.
pub(super) fn write(
    probe: &Probe,
    replacements: &[Replacement],
    output: &Path,
) -> Result<Vec<String>, AudioError> {
    let mut codings = Vec::new();
    for replacement @ &Replacement { track, frames, wav } in replacements {
        let codec = Codec::of(track, frames)?;
        let (skipped, late_seconds) = alignment(track, &codec, wav, output)?;
        let start_seconds = probe.first_sample_seconds(&track.stream)? + late_seconds;
        codings.push(Coding {
            replacement,
            codec,
            start_seconds,
            skipped,
        });
    }
    loop {
        run(probe, &codings, output)?;
        let (written, mut notices, mut again) = (Probe::new(output)?, Vec::new(), false);
        for Coding {
            replacement: Replacement { track, frames, .. },
            codec,
            ..
        } in &mut codings
        {
            let (Some(old), Some(stream)) =
                (codec.old_bit_rate, written.audio().nth(track.number()))
            else {
                continue;
            };
            let new = bit_rate(
                &written,
                stream,
                *frames as f64 / f64::from(track.spec.rate.hz()),
            )?;
            again |= new < old && codec.try_harder();
            let name = if probe.audio().count() > 1 {
                format!("track {}: ", track.number() + 1)
            } else {
                String::new()
            };
            let [old, new] = [old, new].map(|rate| (rate / 1e3).round());
            let excuse = if new < old {
                "; the encoder needed no more"
            } else {
                ""
            };
            let kind = &track.stream.codec_name;
            notices.push(format!("{name}the lossy {kind} audio of {old} kbit/s was re-encoded at {new} kbit/s{excuse}"));
        }
        if !again {
            notices.extend(losses(probe, &written));
            return Ok(notices);
        }
    }
}

fn run(probe: &Probe, codings: &[Coding], output: &Path) -> Result<(), AudioError> {
    // ffmpeg mends the jumps in an MPEG stream's times only if it may start them at zero.
    let from_zero = matches!(probe.family(), "mpeg" | "mpegts");
    let origin = if from_zero {
        probe.start_seconds()
    } else {
        0.0
    };
    let brand = mp4::brand(&mut crate::files::open(&probe.path)?)?;
    let (muxer, mut ffmpeg) = (muxer(probe, brand.as_deref()), Program::ffmpeg());
    ffmpeg
        .options(if from_zero {
            "-fflags +genpts"
        } else {
            "-copyts"
        })
        .input(&probe.path);
    for coding in codings {
        ffmpeg
            .options(format!("-itsoffset {:.6}", coding.start_seconds - origin))
            .input(coding.replacement.wav);
    }

    ffmpeg.options("-c copy -copyinkf -copy_unknown -map_metadata 0 -strict experimental");
    let copied = probe
        .streams
        .iter()
        .filter(|stream| is_copied(stream, muxer));
    let (covers, tracks): (Vec<_>, Vec<_>) =
        copied.partition(|stream| probe.family() == "matroska" && stream.is("attached_pic"));
    for (place, stream) in tracks.iter().enumerate() {
        map(&mut ffmpeg, place, stream, codings);
    }
    let covers = (tracks.len()..)
        .zip(covers)
        .map(|(place, cover)| attach(&mut ffmpeg, probe, place, cover));
    let _pictures: Vec<_> = covers.collect::<Result<_, _>>()?;
    let hz = codings
        .iter()
        .map(|coding| coding.replacement.track.spec.rate.hz())
        .max();
    describe_container(&mut ffmpeg, probe, hz.unwrap_or(1000))?;
    if let Some(brand) = &brand {
        ffmpeg.options("-brand").argument(brand);
    }
    ffmpeg.options(format!("-f {muxer}")).argument(url(output));
    if from_zero {
        // Zero is the start of the earliest track in use, so the old audio must stay in use.
        ffmpeg.options("-map 0:a -c copy -f null -");
    }
    ffmpeg.output().map(drop)
}

/// Puts a track, or its replacement, in this `place` of the output.
fn map(ffmpeg: &mut Program, place: usize, stream: &Stream, codings: &[Coding]) {
    let index = stream.index;
    let flags = Vec::from_iter(
        stream
            .disposition
            .keys()
            .map(String::as_str)
            .filter(|flag| stream.is(flag)),
    );
    let flags = if flags.is_empty() {
        "0".into()
    } else {
        flags.join("+")
    };
    ffmpeg.options(format!(
        "-map_metadata:s:{place} 0:s:{index} -disposition:{place} {flags}"
    ));
    let replaced = (1..)
        .zip(codings)
        .find(|(_, coding)| coding.replacement.track.stream.index == index);
    let Some((
        input,
        Coding {
            replacement,
            codec,
            skipped,
            ..
        },
    )) = replaced
    else {
        ffmpeg.options(format!("-map 0:{index}"));
        return;
    };
    let stretch = replacement.track.stretch.unwrap_or(1.0);
    let filter = format!("asetpts=STARTPTS+(PTS-STARTPTS)*{stretch},atrim=start_sample={skipped}");
    ffmpeg.options(format!(
        "-map {input}:0 -c:{place} {} -filter:{place} {filter}",
        codec.encoder
    ));
    for (name, value) in &codec.options {
        ffmpeg.options(format!("-{name}:{place} {value}"));
    }
}

/// Attaches a Matroska file's cover again, from the file that is returned. A copy would be a video.
fn attach(
    ffmpeg: &mut Program,
    probe: &Probe,
    place: usize,
    cover: &Stream,
) -> Result<NamedTempFile, AudioError> {
    let picture = NamedTempFile::new()?;
    let extraction = format!("-map 0:{} -c copy -f image2pipe pipe:1", cover.index);
    drop(
        Program::ffmpeg()
            .input(&probe.path)
            .options(extraction)
            .run_into(picture.as_file())?,
    );
    ffmpeg.options("-attach").argument(url(picture.path()));
    for (name, value) in &cover.tags {
        ffmpeg
            .options(format!("-metadata:s:{place}"))
            .argument(format!("{name}={value}"));
    }
    Ok(picture)
}

fn muxer<'a>(probe: &'a Probe, brand: Option<&str>) -> &'a str {
    let webm = probe
        .path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("webm"));
    // Browsers put H.264 in WebM, which ffmpeg would not.
    let open = |stream: &Stream| {
        ["vp8", "vp9", "av1", "opus", "vorbis", "webvtt"].contains(&stream.codec_name.as_str())
    };
    match probe.family() {
        "mov" if brand.is_some_and(|brand| !brand.starts_with("qt")) => "mp4",
        "matroska" if webm && probe.streams.iter().all(open) => "webm",
        "mpeg"
            if probe
                .picture()
                .is_some_and(|picture| picture.codec_name != "mpeg1video") =>
        {
            "vob"
        }
        family => family,
    }
}

/// Whether to copy a track. The muxer makes chapters anew, and an MP4's timecode too.
fn is_copied(stream: &Stream, muxer: &str) -> bool {
    match stream.codec_type.as_str() {
        "audio" => stream.channels > 0,
        "video" | "subtitle" | "attachment" => true,
        _ if is_chapter_list(stream) => false,
        _ => {
            muxer == "mov"
                || stream.codec_tag_string == "gpmd"
                || (muxer == "mpegts" && !stream.codec_name.is_empty())
        }
    }
}

fn is_chapter_list(stream: &Stream) -> bool {
    stream.codec_type == "data" && stream.codec_tag_string == "text"
}

fn describe_container(ffmpeg: &mut Program, probe: &Probe, hz: u32) -> Result<(), AudioError> {
    let tags = &probe.format.tags;
    match probe.family() {
        "mov" => {
            // By default a track's start is rounded to a millisecond.
            ffmpeg.options(format!("-movie_timescale {hz}"));
            // Newer versions join a time that is stated twice, and then cannot read it.
            if let Some((time, _)) = tags
                .get("creation_time")
                .and_then(|times| times.split_once(';'))
            {
                ffmpeg
                    .options("-metadata")
                    .argument(format!("creation_time={time}"));
            }
            let has_place = |name: &String| {
                MOV_TAGS
                    .iter()
                    .chain(&WRITERS_TAGS)
                    .any(|known| known == name)
            };
            let mut flags = String::new();
            if mp4::starts_fast(&mut crate::files::open(&probe.path)?)? {
                flags += "+faststart";
            }
            // Music players know only the tags that have a place.
            if probe.picture().is_some() && !tags.keys().all(has_place) {
                flags += "+use_metadata_tags";
                for name in WRITERS_TAGS {
                    ffmpeg.options(format!("-metadata {name}="));
                }
            }
            if !flags.is_empty() {
                ffmpeg.options(format!("-movflags {flags}"));
            }
        }
        // A camera's packets have four more bytes, before the byte that starts each.
        "mpegts" => {
            let head = read_at(&mut crate::files::open(&probe.path)?, 4, 193)?;
            if head.iter().step_by(192).eq(&[0x47; 2]) {
                ffmpeg.options("-mpegts_m2ts_mode 1");
            }
        }
        _ => {}
    }
    Ok(())
}

/// How many samples to leave out, and how much later to start, for the track to play on time.
///
/// Where the container cannot hide an encoder's delay, that delay takes the place of the first
/// samples, which were the first encoder's. Else every track would move to make room for it.
fn alignment(
    track: &FfmpegTrack,
    codec: &Codec,
    wav: &Path,
    scratch: &Path,
) -> Result<(u32, f64), AudioError> {
    match track.probe.family() {
        "mov" => Ok((0, 0.0)),
        "matroska" if codec.old_bit_rate.is_some() => {
            // Versions of ffmpeg differ here, so a trial shows how early the first sample comes.
            let mut trial = Program::ffmpeg();
            trial
                .options(format!("-copyts -itsoffset {} -t 0.5", 1.0 + NUDGE_SECONDS))
                .input(wav);
            trial
                .options(format!("-c {} -f matroska", codec.encoder))
                .argument(url(scratch))
                .output()?;
            let probe = Probe::new(scratch)?;
            let first = probe
                .audio()
                .next()
                .map(|stream| probe.first_sample_seconds(stream));
            let early_seconds = 1.0 - first.unwrap_or(Ok(1.0))?;
            Ok(match codec.delay {
                0 => (0, early_seconds + NUDGE_SECONDS),
                delay if early_seconds * f64::from(track.spec.rate.hz()) > f64::from(delay / 2) => {
                    (delay, 0.0)
                }
                _ => (0, 0.0),
            })
        }
        _ => Ok((codec.delay, 0.0)),
    }
}

/// What the `new` file lacks of the `old`.
fn losses(old: &Probe, new: &Probe) -> Option<String> {
    let kind = |stream: &Stream| match stream.codec_type.as_str() {
        "data" if old.family() == "mov" => format!("the data track `{}`", stream.codec_tag_string),
        "data" => format!("the data track `{}`", stream.codec_name),
        kind => format!("a track of {kind}"),
    };
    let mut kept: Vec<_> = new.streams.iter().map(kind).collect();
    let tracks = old.streams.iter().map(kind).filter(|kind| {
        let place = kept.iter().position(|kept| kept == kind);
        place.map(|place| kept.swap_remove(place)).is_none()
    });
    let has = |name: &str| {
        new.format
            .tags
            .keys()
            .map(String::as_str)
            .chain(WRITERS_TAGS)
            .any(|kept| kept.eq_ignore_ascii_case(name))
    };
    let tags = old
        .format
        .tags
        .keys()
        .filter(|name| !has(name))
        .map(|name| format!("the tag `{name}`"));
    let timecode = (old.timecode().is_some() && old.timecode() != new.timecode())
        .then(|| "the timecode".to_owned());
    let lost: Vec<_> = tracks.chain(tags).chain(timecode).collect();
    (!lost.is_empty()).then(|| format!("ffmpeg could not copy {}", lost.join(", ")))
}
