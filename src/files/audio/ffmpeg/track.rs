//! One audio track, decoded by ffmpeg.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::holes::{self, Stamp};
use super::probe::{Packet, Probe, Stream};
use super::program::{Program, complaint};
use super::speakers;
use crate::files::audio::{AudioError, Cuts, Encoding, Number, Samples, Spec, Tags};
use crate::files::marks::{Timecode, Video, clock};
use crate::stream::Position;

/// An encoder pads its last packet, which is at most this long.
const MAX_PADDING_FRAMES: u64 = 2048;
/// Timestamps that end further than this from the samples follow another clock.
const MAX_DRIFT_MS: f32 = 10.0;

pub(in crate::files::audio) struct FfmpegTrack {
    pub probe: Arc<Probe>,
    pub stream: Stream,
    pub spec: Spec,
    /// Once it is decoded, how much longer it lasts by its timestamps than by its samples.
    pub stretch: Option<f64>,
    pub notices: Vec<String>,
    packets: OnceLock<Vec<Packet>>,
}

impl FfmpegTrack {
    pub fn new(probe: Arc<Probe>, stream: Stream) -> Result<Self, AudioError> {
        let bits = stream.bits_per_raw_sample.parse().unwrap_or(32);
        let encoding = match stream.sample_fmt.trim_end_matches('p') {
            _ if !stream.is_lossless() => None,
            "u8" => Encoding::new(Number::Unsigned, 1, 8),
            "s16" => Encoding::new(Number::Signed, 2, 16),
            "s32" => Encoding::new(Number::Signed, if bits <= 24 { 3 } else { 4 }, bits),
            "dbl" | "s64" => Encoding::new(Number::Float, 8, 64),
            _ => None,
        };
        let hz = stream.sample_rate.parse().unwrap_or(0);
        let mut spec = Spec::new(hz, stream.channels, encoding.unwrap_or(Encoding::FLOAT))?;
        spec.channel_mask = speakers::mask(&stream.channel_layout).filter(|_| spec.channels > 2);
        Ok(Self {
            probe,
            stream,
            spec,
            stretch: None,
            notices: Vec::new(),
            packets: OnceLock::new(),
        })
    }

    /// ffmpeg's name for samples as [`Self::spec`] has them.
    pub fn raw_format(&self) -> String {
        match (
            self.spec.encoding.is_float(),
            8 * self.spec.encoding.bytes(),
        ) {
            (true, bits) => format!("f{bits}le"),
            (false, 8) => "u8".into(),
            (false, bits) => format!("s{bits}le"),
        }
    }

    fn stated_frames(&self) -> Option<u64> {
        let seconds: f64 = self
            .stream
            .duration
            .parse()
            .or(self.probe.format.duration.parse())
            .ok()?;
        Some((seconds * f64::from(self.spec.rate.hz())).round() as u64)
    }

    /// Its place among the audio tracks, from 0.
    pub fn number(&self) -> usize {
        self.probe
            .audio()
            .take_while(|other| other.index < self.stream.index)
            .count()
    }

    pub fn video(&self) -> Option<Video> {
        let picture = self.probe.picture()?;
        Some(Video {
            rate: picture.r_frame_rate.parse().ok()?,
            start: self.probe.timecode().and_then(Timecode::parse),
            audio_start_seconds: self.stream.start_seconds() - picture.start_seconds(),
        })
    }

    pub fn tags(&self) -> Tags {
        Tags::from_probed(self.probe.format.tags.iter().chain(&self.stream.tags))
    }

    pub fn packets(&self) -> Result<&[Packet], AudioError> {
        if let Some(packets) = self.packets.get() {
            return Ok(packets);
        }
        let packets = self.probe.packets(&self.stream)?;
        Ok(self.packets.get_or_init(|| packets))
    }

    /// The samples where they lie, if they are plain PCM in a MOV or MP4 and play one after another.
    fn in_place(&self) -> Result<Option<Samples>, AudioError> {
        let (own, codec) = (
            format!("pcm_{}", self.raw_format()),
            &self.stream.codec_name,
        );
        let reversed = *codec != own;
        if self.probe.family() != "mov" || (reversed && *codec != own.replace("le", "be")) {
            return Ok(None);
        }
        let (file, packets) = (crate::files::open(&self.probe.path)?, self.packets()?);
        let (file_bytes, frame_bytes) = (file.metadata()?.len(), self.spec.frame_bytes() as u64);
        let Some(mut time @ 0..) = packets.first().and_then(|packet| packet.time) else {
            return Ok(None);
        };
        let parts = packets.iter().map(|packet| {
            let on_time = packet.time == Some(time) && packet.bytes % frame_bytes == 0;
            time += (packet.bytes / frame_bytes) as i64;
            packet
                .at
                .map(|at| at..at + packet.bytes)
                .filter(|part| on_time && part.end <= file_bytes)
        });
        let parts: Option<Vec<_>> = parts.collect();
        // ffprobe stops without a word where a file is cut off, and ffmpeg says so.
        let whole = |samples: &Samples| {
            self.stated_frames()
                .is_some_and(|stated| stated <= samples.frames() + MAX_PADDING_FRAMES)
        };
        Ok(parts
            .map(|parts| Samples::scattered(file, self.spec, parts, reversed))
            .filter(whole))
    }

    /// Decodes all of it into a nameless file in `folder`. Missing packets become silence, which
    /// keeps the timing.
    pub fn decode(&mut self, folder: &Path) -> Result<Samples, AudioError> {
        if let Some(samples) = self.in_place()? {
            return Ok(samples);
        }
        let (index, raw) = (self.stream.index, self.raw_format());
        let spool = tempfile::tempfile_in(folder)?;
        let mut ffmpeg = Program::ffmpeg();
        // Else a change of rate or channels is converted without a word.
        ffmpeg.options("-reinit_filter 0");
        if self.stream.codec_name.ends_with("ac3") {
            ffmpeg.options("-drc_scale 0");
        }
        let log = ffmpeg
            .input(&self.probe.path)
            .options(format!("-map 0:{index} -f {raw} -flush_packets 0 pipe:1"))
            .options(format!(
                "-map 0:{index} -c:a pcm_u8 -f framecrc -flush_packets 1 pipe:2"
            ))
            .run_into(&spool)
            .map_err(|error| match error {
                AudioError::Ffmpeg(cause) if cause.contains("on the fly") => AudioError::changing(),
                other => other,
            })?;

        let (mut stamps, mut position, mut problem) = (Vec::new(), 0, None);
        for line in log {
            if let Some((time, frames)) = timing(&line) {
                stamps.push(Stamp {
                    position: Position(position),
                    delay: time - position,
                });
                position += frames;
            } else if line.starts_with("#sample_rate")
                && !line.ends_with(&format!(" {}", self.spec.rate.hz()))
            {
                return Err(AudioError::changing());
            } else if let Some(complaint) = complaint(&line) {
                problem.get_or_insert_with(|| complaint.to_owned());
            }
        }
        let frame_bytes = self.spec.frame_bytes() as u64;
        if spool.metadata()?.len() != position as u64 * frame_bytes {
            return Err(problem.map_or_else(AudioError::changing, AudioError::Ffmpeg));
        }
        // ffmpeg takes Wave64's padding for a broken packet. PCM of its full length has no fault.
        let is_whole_pcm = self.stream.codec_name.starts_with("pcm_")
            && (self.stated_frames()).is_some_and(|stated| stated <= position as u64 + 1);
        match problem.filter(|_| !is_whole_pcm || self.probe.family() != "w64") {
            Some(problem) if position == 0 => return Err(AudioError::Ffmpeg(problem)),
            Some(problem) => self
                .notices
                .push(format!("the file may be damaged; ffmpeg says: {problem}")),
            None => {}
        }
        let holes = Cuts::new([], holes::find(&stamps, self.spec.rate));
        let lost = holes.to_output(Position(position)).0 - position;
        self.note_timing(&stamps, lost);
        let bytes = (position as u64 - self.padding((position + lost) as u64).min(position as u64))
            * frame_bytes;
        Ok(Samples::new(spool, self.spec, 0..bytes).edited(holes))
    }

    fn note_timing(&mut self, stamps: &[Stamp], lost: i64) {
        let rate = self.spec.rate;
        if lost > 0 {
            self.notices.push(format!(
                "packets are damaged or missing, and were read as silence ({})",
                clock(lost, rate, 3)
            ));
        }
        if let [first, .., last] = stamps {
            let drift = last.delay - first.delay - lost;
            let drifts = drift.unsigned_abs() > rate.samples(MAX_DRIFT_MS) as u64;
            self.stretch = drifts.then(|| 1.0 + drift as f64 / (last.position + lost).0 as f64);
        }
    }

    /// What an MP4 hides of its last packet, and ffmpeg decodes all the same.
    fn padding(&self, frames: u64) -> u64 {
        let stated = self
            .stated_frames()
            .filter(|_| self.probe.family() == "mov" && !self.stream.is_lossless());
        let extra = stated.and_then(|stated| frames.checked_sub(stated));
        extra
            .filter(|&extra| extra < MAX_PADDING_FRAMES)
            .unwrap_or(0)
    }
}

/// The time and the length in a line of `framecrc`: the track, two times, a length and more.
fn timing(line: &str) -> Option<(i64, i64)> {
    let mut fields = line
        .strip_prefix("0,")?
        .split(',')
        .map(|field| field.trim().parse().ok());
    Some((fields.nth(1)??, fields.next()??))
}
