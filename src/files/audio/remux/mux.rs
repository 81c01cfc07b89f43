//! Has ffmpeg write a container again, with new audio at the time of the old.

use std::path::Path;

use super::codec::Codec;
use crate::files::audio::AudioError;
use crate::files::audio::ffmpeg::{Probe, Program, Stream, Track, url};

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

/// A track, its length, and the WAV file that takes its place.
pub(super) struct Replacement<'a> {
    pub track: &'a Track,
    pub frames: u64,
    pub wav: &'a Path,
}

/// Writes the file, and returns what the user should know about it.
pub(super) fn write(
    probe: &Probe,
    replacements: &[Replacement],
    output: &Path,
) -> Result<Vec<String>, AudioError> {
    let (muxer, mut notices) = (muxer(probe), Vec::new());
    // ffmpeg mends the jumps in an MPEG stream's times only if it may start them at zero.
    let from_zero = matches!(probe.family(), "mpeg" | "mpegts");
    let mut ffmpeg = Program::ffmpeg();
    ffmpeg
        .options(if from_zero {
            "-fflags +genpts"
        } else {
            "-copyts"
        })
        .input(&probe.path);

    let mut codings = Vec::new();
    for &Replacement { track, frames, wav } in replacements {
        let codec = Codec::of(track, frames)?;
        let (skipped, late_seconds) = alignment(track, &codec, wav, output)?;
        let origin = if from_zero {
            probe.start_seconds()
        } else {
            0.0
        };
        let start = probe.first_sample_seconds(&track.stream)? - origin + late_seconds;
        ffmpeg.options(format!("-itsoffset {start:.6}")).input(wav);
        let stretch = track.stretch.unwrap_or(1.0);
        codings.push((
            codec,
            format!("asetpts=STARTPTS+(PTS-STARTPTS)*{stretch},atrim=start_sample={skipped}"),
        ));
    }

    ffmpeg.options("-c copy -copyinkf -copy_unknown -map_metadata 0 -strict experimental");
    for (place, stream) in probe
        .streams
        .iter()
        .filter(|stream| is_copied(stream, muxer))
        .enumerate()
    {
        let index = stream.index;
        let flags: Vec<_> = stream
            .disposition
            .keys()
            .map(String::as_str)
            .filter(|flag| stream.is(flag))
            .collect();
        let flags = if flags.is_empty() {
            "0".into()
        } else {
            flags.join("+")
        };
        ffmpeg.options(format!(
            "-map_metadata:s:{place} 0:s:{index} -disposition:{place} {flags}"
        ));
        let Some(number) = replacements
            .iter()
            .position(|new| new.track.stream.index == index)
        else {
            ffmpeg.options(format!("-map 0:{index}"));
            continue;
        };
        let (codec, filter) = &codings[number];
        ffmpeg.options(format!(
            "-map {}:0 -c:{place} {} -filter:{place} {filter}",
            number + 1,
            codec.encoder
        ));
        for (name, value) in &codec.options {
            ffmpeg.options(format!("-{name}:{place} {value}"));
        }
        let track = replacements[number].track.number() + 1;
        let name = if probe.audio().count() > 1 {
            format!("track {track}: ")
        } else {
            String::new()
        };
        notices.extend(codec.notice.iter().map(|notice| format!("{name}{notice}")));
    }
    describe_container(&mut ffmpeg, probe, replacements)?;
    ffmpeg.options(format!("-f {muxer}")).argument(url(output));
    if from_zero {
        // Zero is the start of the earliest track in use, so the old audio must stay in use.
        ffmpeg.options("-map 0:a -c copy -f null -");
    }
    ffmpeg.output()?;
    notices.extend(losses(probe, &Probe::new(output)?));
    Ok(notices)
}

fn muxer(probe: &Probe) -> &str {
    let brand = probe.format.tags.get("major_brand");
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

fn describe_container(
    ffmpeg: &mut Program,
    probe: &Probe,
    replacements: &[Replacement],
) -> Result<(), AudioError> {
    let tags = &probe.format.tags;
    match probe.family() {
        "mov" => {
            // By default a track's start is rounded to a millisecond.
            let hz = replacements
                .iter()
                .map(|new| new.track.spec.rate.hz())
                .max();
            ffmpeg.options(format!("-movie_timescale {}", hz.unwrap_or(1000)));
            if let Some(brand) = tags.get("major_brand").filter(|brand| brand.len() == 4) {
                ffmpeg.options("-brand").argument(brand);
            }
            let has_place = |name: &String| {
                MOV_TAGS
                    .iter()
                    .chain(&WRITERS_TAGS)
                    .any(|known| known == name)
            };
            // Music players know only the tags that have a place.
            if probe.picture().is_some() && !tags.keys().all(has_place) {
                ffmpeg.options("-movflags use_metadata_tags");
                for name in WRITERS_TAGS {
                    ffmpeg.options(format!("-metadata {name}="));
                }
            }
        }
        // A camera's packets have four more bytes, before the byte that starts each.
        "mpegts"
            if crate::files::bytes::read_at(&mut crate::files::open(&probe.path)?, 4, 193)?
                .iter()
                .step_by(192)
                .eq(&[0x47; 2]) =>
        {
            ffmpeg.options("-mpegts_m2ts_mode 1");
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
    track: &Track,
    codec: &Codec,
    wav: &Path,
    scratch: &Path,
) -> Result<(u32, f64), AudioError> {
    match track.probe.family() {
        "mov" => Ok((0, 0.0)),
        "matroska" if codec.notice.is_some() => {
            // Versions of ffmpeg differ here, so a trial shows how early the first sample comes.
            let mut trial = Program::ffmpeg();
            trial.options("-copyts -itsoffset 1 -t 0.5").input(wav);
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
                0 => (0, early_seconds),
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
