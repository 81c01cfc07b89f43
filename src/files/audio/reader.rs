//! Reads any supported file, recognised by its content.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::decoder::Decoder;
use super::{AudioError, Container, Samples, Spec, Tags};
use crate::files::form::Form;
use crate::files::marks::{Target, clock};

/// An open audio file.
pub struct Reader {
    pub(super) path: PathBuf,
    pub(super) decoder: Decoder,
    /// The audio, once all of it can be read by position.
    samples: Option<Samples>,
    /// Whether it was written to a pipe, where a header cannot state the length.
    piped: bool,
}

impl Reader {
    /// Opens a file's main audio track, and reads its header.
    pub fn open(path: &Path) -> Result<Self, AudioError> {
        Self::open_track(path, None)
    }

    /// As [`Self::open`], but for another `track` if one is given, counted from 0.
    pub fn open_track(path: &Path, track: Option<usize>) -> Result<Self, AudioError> {
        Self::with(path, Decoder::open(path, track)?)
    }

    pub(super) fn with(path: &Path, decoder: Decoder) -> Result<Self, AudioError> {
        let samples = match &decoder {
            Decoder::Pcm(layout) => Some(Samples::new(
                crate::files::open(path)?,
                layout.spec,
                layout.samples.clone(),
            )),
            _ => None,
        };
        Ok(Self {
            path: path.to_owned(),
            decoder,
            samples,
            piped: false,
        })
    }

    /// Says whether the file came through a pipe, so that a wrong length in its header is no news.
    pub fn piped(self, piped: bool) -> Self {
        Self { piped, ..self }
    }

    /// All the audio. Compressed audio is decoded once, into a nameless temporary file in `folder`.
    pub fn samples(&mut self, folder: &Path) -> Result<Samples, AudioError> {
        self.samples_up_to(u64::MAX, folder)
    }

    /// The start of the audio, up to `frames`, one vector for each channel.
    pub fn into_planes(mut self, frames: u64) -> Result<Vec<Vec<f32>>, AudioError> {
        let samples = self.samples_up_to(frames, &std::env::temp_dir())?;
        Ok(samples.planes(0..frames)?)
    }

    /// Decoding may stop once there are so many `frames`.
    fn samples_up_to(&mut self, frames: u64, folder: &Path) -> Result<Samples, AudioError> {
        if let Some(samples) = &self.samples {
            return Ok(samples.clone());
        }
        if let Decoder::Ffmpeg(track) = &mut self.decoder {
            return Ok(self.samples.insert(track.decode(folder)?).clone());
        }
        let (spec, mut spool, mut bytes) = (self.spec(), tempfile::tempfile_in(folder)?, 0);
        while bytes / (spec.frame_bytes() as u64) < frames
            && let block @ [_, ..] = &self.decode()?[..]
        {
            spool.write_all(block)?;
            bytes += block.len() as u64;
        }
        let samples = Samples::new(spool, spec, 0..bytes);
        Ok(self.samples.insert(samples).clone())
    }

    fn decode(&mut self) -> Result<Vec<u8>, AudioError> {
        match &mut self.decoder {
            Decoder::Pcm(_) | Decoder::Ffmpeg(_) => Ok(Vec::new()),
            Decoder::Flac(flac) => flac.read(),
            Decoder::Lossy(lossy) => lossy.read(),
        }
    }

    /// What the audio is like.
    pub fn spec(&self) -> Spec {
        match &self.decoder {
            Decoder::Pcm(layout) => layout.spec,
            Decoder::Flac(flac) => flac.spec,
            Decoder::Lossy(lossy) => lossy.spec,
            Decoder::Ffmpeg(track) => track.spec,
        }
    }

    /// The kind of file, if it is one that [`Writer`](super::Writer) writes. Its audio may be
    /// compressed all the same.
    pub fn container(&self) -> Option<Container> {
        match &self.decoder {
            Decoder::Pcm(layout) if layout.chunks.form == Form::Aiff => Some(Container::Aiff),
            Decoder::Pcm(..) => Some(Container::Wav),
            Decoder::Flac(_) => Some(Container::Flac),
            Decoder::Ffmpeg(track) if track.probe.family() == "wav" => Some(Container::Wav),
            Decoder::Ffmpeg(track) if track.probe.family() == "aiff" => Some(Container::Aiff),
            Decoder::Lossy(_) | Decoder::Ffmpeg(_) => None,
        }
    }

    /// Whether the samples are those that were recorded.
    pub fn is_lossless(&self) -> bool {
        match &self.decoder {
            Decoder::Ffmpeg(track) => track.stream.is_lossless(),
            Decoder::Lossy(_) => false,
            Decoder::Pcm(_) | Decoder::Flac(_) => true,
        }
    }

    /// What marks need to know of this audio.
    pub fn target(&self) -> Target {
        let alone = Target::new(self.spec().rate, self.spec().channels);
        match &self.decoder {
            Decoder::Ffmpeg(track) => Target {
                track: track.number(),
                video: track.video(),
                ..alone
            },
            _ => alone,
        }
    }

    /// How many audio tracks the file has.
    pub fn tracks(&self) -> usize {
        match &self.decoder {
            Decoder::Pcm(_) | Decoder::Flac(_) => 1,
            Decoder::Lossy(lossy) => lossy.audio_tracks,
            Decoder::Ffmpeg(track) => track.probe.audio().count(),
        }
    }

    /// The title, the artist and so on.
    pub fn tags(&self) -> io::Result<Tags> {
        match &self.decoder {
            Decoder::Pcm(layout) => {
                Tags::from_chunks(&layout.chunks, &mut crate::files::open(&self.path)?)
            }
            Decoder::Flac(flac) => Ok(flac.tags()),
            Decoder::Lossy(lossy) => Ok(lossy.tags.clone()),
            Decoder::Ffmpeg(track) => Ok(track.tags()),
        }
    }

    /// What the user should know about the part that has been read.
    pub fn notices(&self) -> Vec<String> {
        match &self.decoder {
            Decoder::Pcm(layout) if layout.chunks.unfinished && !self.piped => vec![format!(
                "the header states a wrong length, as after a crash; the audio was read to the end ({})",
                clock(layout.frames() as i64, layout.spec.rate, 3)
            )],
            Decoder::Lossy(lossy) => lossy.notices(),
            Decoder::Flac(flac) => flac.notices(),
            Decoder::Ffmpeg(track) => track.notices.clone(),
            Decoder::Pcm(..) => Vec::new(),
        }
    }
}
