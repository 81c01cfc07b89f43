//! What `ffprobe` says of a file.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::program::Program;
use crate::files::audio::AudioError;

/// The codecs besides `pcm_*` that give back the samples which they were given.
const LOSSLESS_CODECS: [&str; 11] = [
    "alac", "ape", "flac", "mlp", "mp4als", "s302m", "shorten", "tak", "truehd", "tta", "wavpack",
];
/// An encoder's delay is over after this many packets.
const LEADING_PACKETS: usize = 64;

/// A file and its tracks.
#[derive(Debug, Deserialize)]
pub(in crate::files::audio) struct Probe {
    #[serde(skip)]
    pub path: PathBuf,
    pub format: FileFacts,
    pub streams: Vec<Stream>,
}

/// The container. Here and in [`Stream`], the names are ffprobe's, and most numbers come as text.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::files::audio) struct FileFacts {
    format_name: String,
    start_time: String,
    pub duration: String,
    pub tags: BTreeMap<String, String>,
}

/// A track of any kind.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::files::audio) struct Stream {
    pub index: usize,
    pub codec_type: String,
    pub codec_name: String,
    pub codec_tag_string: String,
    pub profile: String,
    pub sample_fmt: String,
    pub sample_rate: String,
    pub channels: usize,
    pub channel_layout: String,
    pub bits_per_raw_sample: String,
    pub bit_rate: String,
    pub duration: String,
    pub r_frame_rate: String,
    start_time: String,
    pub disposition: BTreeMap<String, u8>,
    pub tags: BTreeMap<String, String>,
}

/// Where a packet lies in its file.
#[derive(Clone, Copy, Debug)]
pub(in crate::files::audio) struct Packet {
    /// Its start, or that of a header before it.
    pub at: Option<u64>,
    pub bytes: u64,
    /// When it plays, in its track's unit of time, unless an edit hides it.
    pub time: Option<i64>,
}

impl Probe {
    pub fn new(path: &Path) -> Result<Self, AudioError> {
        let json = Program::ffprobe()
            .options("-of json -show_format -show_streams")
            .input(path)
            .output()?;
        let probe: Self =
            serde_json::from_reader(json).map_err(|error| AudioError::Ffmpeg(error.to_string()))?;
        Ok(Self {
            path: path.to_owned(),
            ..probe
        })
    }

    /// The name of the container's family, such as `mov` or `matroska`.
    pub fn family(&self) -> &str {
        self.format
            .format_name
            .split(',')
            .next()
            .unwrap_or_default()
    }

    /// The audio tracks. A broadcast may announce some that it does not carry.
    pub fn audio(&self) -> impl Iterator<Item = &Stream> {
        self.streams
            .iter()
            .filter(|stream| stream.codec_type == "audio" && stream.channels > 0)
    }

    /// The first moving picture, which a cover is not.
    pub fn picture(&self) -> Option<&Stream> {
        self.streams
            .iter()
            .find(|stream| stream.codec_type == "video" && !stream.is("attached_pic"))
    }

    /// The timecode of the first picture.
    pub fn timecode(&self) -> Option<&str> {
        let tags = self
            .streams
            .iter()
            .map(|stream| &stream.tags)
            .chain([&self.format.tags]);
        let mut tags = tags.flatten();
        tags.find(|(name, _)| name.eq_ignore_ascii_case("timecode"))
            .map(|(_, value)| value.as_str())
    }

    pub fn start_seconds(&self) -> f64 {
        self.format.start_time.parse().unwrap_or(0.0)
    }

    /// The time of the first sample that `stream` decodes to.
    pub fn first_sample_seconds(&self, stream: &Stream) -> Result<f64, AudioError> {
        let frames = format!(
            "-read_intervals %+#{LEADING_PACKETS} -show_entries frame=best_effort_timestamp_time"
        );
        let first = self
            .list(stream, &frames)?
            .find_map(|line| field(&line, "best_effort_timestamp_time"));
        Ok(first.unwrap_or(stream.start_seconds()))
    }

    pub fn packets(&self, stream: &Stream) -> Result<Vec<Packet>, AudioError> {
        let packet = |line: String| {
            Some(Packet {
                at: field(&line, "pos"),
                time: field(&line, "pts").filter(|_| {
                    field(&line, "flags").is_some_and(|flags: String| !flags.contains('D'))
                }),
                bytes: field(&line, "size")?,
            })
        };
        Ok(self
            .list(stream, "-show_entries packet=pts,pos,size,flags")?
            .filter_map(packet)
            .collect())
    }

    fn list(
        &self,
        stream: &Stream,
        entries: &str,
    ) -> Result<impl Iterator<Item = String> + use<>, AudioError> {
        let options = format!("-of compact -select_streams {} {entries}", stream.index);
        Ok(Program::ffprobe()
            .options(options)
            .input(&self.path)
            .output()?
            .lines()
            .map_while(Result::ok))
    }
}

fn field<T: std::str::FromStr>(line: &str, name: &str) -> Option<T> {
    line.split('|')
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

impl Stream {
    /// Whether it has a flag, such as `default`.
    pub fn is(&self, flag: &str) -> bool {
        self.disposition.get(flag) == Some(&1)
    }

    /// Whether coding what it decodes to gives the same samples again, as µ-law and A-law do too.
    pub fn is_lossless(&self) -> bool {
        self.codec_name.starts_with("pcm_")
            || LOSSLESS_CODECS.contains(&self.codec_name.as_str())
            || self.codec_name == "wmalossless"
            || self.profile.starts_with("DTS-HD MA")
    }

    pub fn start_seconds(&self) -> f64 {
        self.start_time.parse().unwrap_or(0.0)
    }
}
