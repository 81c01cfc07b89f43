//! How a repaired track is coded again.

use crate::files::audio::AudioError;
use crate::files::audio::ffmpeg::{FfmpegTrack, Probe, Stream};

/// A second generation gets this much more than the first had, where the codec's rate is free.
const HEADROOM: f64 = 1.25;
/// For each channel, the rates at which ffmpeg's encoders add no audible loss, and their limits.
const AAC_BITS_A_SAMPLE: [f64; 2] = [2.0, 6.0];
const OPUS_BITS_A_SECOND: [f64; 2] = [64e3, 256e3];
/// MP3's highest rate. Below 32 kHz the encoder lowers it to what the format allows.
const MP3_BITS_A_SECOND: f64 = 320e3;
/// The option that makes the AAC encoder quicker.
const FAST_AAC: &str = "aac_coder";

/// An encoder and its settings.
pub(super) struct Codec {
    pub encoder: String,
    /// Each option's name and value.
    pub options: Vec<(&'static str, String)>,
    /// The samples that come out before the first that went in, unless the container hides them.
    pub delay: u32,
    /// What the track had, if it is lossy.
    pub old_bit_rate: Option<f64>,
}

impl Codec {
    /// Whether ffmpeg can code this lossless track with all its bits.
    pub(super) fn exists(track: &FfmpegTrack) -> bool {
        match track.stream.codec_name.as_str() {
            "alac" | "flac" | "mlp" | "s302m" | "truehd" | "tta" => {
                track.spec.encoding.bits() <= 24
            }
            name => name == "wavpack" || name.starts_with("pcm_"),
        }
    }

    /// The track's own codec, at no lower a bit rate than it has in its `frames`.
    pub(super) fn of(track: &FfmpegTrack, frames: u64) -> Result<Self, AudioError> {
        let (stream, name) = (&track.stream, track.stream.codec_name.as_str());
        let missing = || {
            AudioError::Unsupported(format!(
                "ffmpeg cannot write this {name} audio again; write a .wav"
            ))
        };
        if stream.is_lossless() {
            let codec = Self {
                encoder: name.into(),
                options: Vec::new(),
                delay: 0,
                old_bit_rate: None,
            };
            return Self::exists(track).then_some(codec).ok_or_else(missing);
        }
        let (hz, channels) = (f64::from(track.spec.rate.hz()), track.spec.channels as f64);
        let old = bit_rate(&track.probe, stream, frames as f64 / hz)?;
        let generous =
            |[least, most]: [f64; 2]| (HEADROOM * old).clamp(least * channels, most * channels);
        let (encoder, delay, rate, option) = match name {
            "aac" | "aac_latm" => (
                "aac",
                1024,
                Some(generous(AAC_BITS_A_SAMPLE.map(|bits| bits * hz))),
                Some((FAST_AAC, "fast")),
            ),
            "opus" => (
                "libopus",
                0,
                Some(generous(OPUS_BITS_A_SECOND)),
                Some(("vbr", "off")),
            ),
            "vorbis" => ("libvorbis", 0, None, Some(("q", "10"))),
            "mp3" => ("libmp3lame", 1105, Some(MP3_BITS_A_SECOND), None),
            "mp2" => (name, 481, Some(old), None),
            "ac3" | "eac3" => (name, 256, Some(old), None),
            _ if name.starts_with("adpcm_") => (name, 0, None, None),
            _ => return Err(missing()),
        };
        let options = option
            .map(|(name, value)| (name, value.to_owned()))
            .into_iter();
        Ok(Self {
            encoder: encoder.into(),
            options: options
                .chain(rate.map(|rate| ("b", format!("{rate:.0}"))))
                .collect(),
            delay,
            old_bit_rate: Some(old),
        })
    }

    /// Changes to a setting that spends more bits on simple sounds, and says whether there was one.
    pub(super) fn try_harder(&mut self) -> bool {
        self.options
            .extract_if(.., |(name, _)| *name == FAST_AAC)
            .count()
            > 0
    }
}

/// In bits a second, of a track that lasts `seconds`. Only MP4 states it where it may vary.
pub(super) fn bit_rate(probe: &Probe, stream: &Stream, seconds: f64) -> Result<f64, AudioError> {
    let constant = matches!(stream.codec_name.as_str(), "mp2" | "ac3" | "eac3");
    match stream.bit_rate.parse() {
        Ok(stated) if constant || probe.family() == "mov" => Ok(stated),
        _ => Ok(8.0
            * probe
                .packets(stream)?
                .iter()
                .map(|packet| packet.bytes as f64)
                .sum::<f64>()
            / seconds),
    }
}
