//! Audio files, read and written in blocks so that memory does not grow with their length.
//!
//! Blocks hold interleaved samples in the file's own [`Encoding`]. A sample that nobody sets is
//! never converted, so it comes out as it went in, whatever its precision.

mod aiff;
mod cuts;
mod encoding;
mod flac;
mod flac_writer;
mod lossy;
mod mp4;
mod ogg;
mod packets;
mod pcm;
mod reader;
mod refresh;
mod tags;
mod wav;
mod writer;

use std::io;
use std::path::Path;

pub use cuts::Cuts;
pub use encoding::{Encoding, Number};
pub use reader::Reader;
pub use tags::Tags;
pub use writer::Writer;

use crate::dsp::{SampleRate, UnsupportedRate};
use crate::stream::{FormatError, MAX_CHANNELS};

/// Extensions of compressed audio and of video, which are never written.
const LOSSY_EXTENSIONS: [&str; 18] = [
    "mp3", "mp2", "aac", "ac3", "m4a", "m4b", "m4v", "mp4", "mov", "3gp", "ogg", "oga", "opus",
    "wma", "mka", "mkv", "webm", "avi",
];
/// Extensions of lossless audio that is not read.
const FOREIGN_EXTENSIONS: [&str; 9] = ["w64", "caf", "au", "snd", "wv", "ape", "tta", "dsf", "dff"];

/// A kind of file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// WAV, BWF, RF64 and BW64.
    Wav,
    /// AIFF and AIFF-C.
    Aiff,
    /// FLAC.
    Flac,
}

impl Container {
    /// The container that a file's extension names.
    pub fn for_path(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "wav" | "wave" | "bwf" | "rf64" | "bw64" => Some(Self::Wav),
            "aif" | "aiff" | "aifc" => Some(Self::Aiff),
            "flac" => Some(Self::Flac),
            _ => None,
        }
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wav => "WAV",
            Self::Aiff => "AIFF",
            Self::Flac => "FLAC",
        }
    }
}

/// Whether a file's extension names a lossy format.
pub fn has_lossy_extension(path: &Path) -> bool {
    LOSSY_EXTENSIONS.contains(&extension(path).as_str())
}

/// Whether a file's extension names audio of any kind, be it supported or not.
pub fn has_audio_extension(path: &Path) -> bool {
    Container::for_path(path).is_some()
        || has_lossy_extension(path)
        || FOREIGN_EXTENSIONS.contains(&extension(path).as_str())
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// What the audio in a file is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The sample rate.
    pub rate: SampleRate,
    /// From 1 to [`MAX_CHANNELS`].
    pub channels: usize,
    /// How a sample is stored.
    pub encoding: Encoding,
    /// The loudspeakers, as in an extensible WAV, if the file names them.
    pub channel_mask: Option<u32>,
}

impl Spec {
    /// Checks the limits.
    pub fn new(hz: u32, channels: usize, encoding: Encoding) -> Result<Self, AudioError> {
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(FormatError::Channels(channels).into());
        }
        Ok(Self {
            rate: SampleRate::new(hz)?,
            channels,
            encoding,
            channel_mask: None,
        })
    }

    /// The size of one sample of every channel.
    pub fn frame_bytes(&self) -> usize {
        self.channels * self.encoding.bytes()
    }

    /// Replaces `planes`, one for each channel, with the samples of `block`.
    pub fn split(&self, block: &[u8], planes: &mut [Vec<f32>]) {
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            self.encoding
                .decode(block, channel, self.channels, plane, |value| value as f32);
        }
    }

    /// The block that holds `planes`, one for each channel.
    pub fn join(&self, planes: &[Vec<f32>]) -> Vec<u8> {
        let mut block = vec![0; planes[0].len() * self.frame_bytes()];
        for (channel, plane) in planes.iter().enumerate() {
            self.set(&mut block, channel, plane);
        }
        block
    }

    /// Sets `samples` in one channel from the start of `block`, as far as both last.
    pub fn set(&self, block: &mut [u8], channel: usize, samples: &[f32]) {
        let width = self.encoding.bytes();
        for (frame, &sample) in block.chunks_exact_mut(self.frame_bytes()).zip(samples) {
            self.encoding
                .encode(f64::from(sample), &mut frame[channel * width..][..width]);
        }
    }
}

/// Why an audio file could not be read or written. Every message is one line.
#[derive(Debug, thiserror::Error)]
pub enum AudioError {
    /// The system refused, or the file's structure is broken.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The sample rate is out of range.
    #[error(transparent)]
    Rate(#[from] UnsupportedRate),
    /// The number of channels is out of range.
    #[error(transparent)]
    Channels(#[from] FormatError),
    /// The file breaks the rules of its format.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The file may be sound, but is of a kind that is not handled.
    #[error("{0}")]
    Unsupported(String),
}

impl AudioError {
    fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}
