//! Reads any supported file, recognised by its content.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::decoder::Decoder;
use super::spec::BLOCK_FRAMES;
use super::{AudioError, Container, Cuts, Samples, Spec, Tags};
use crate::files::form::Form;
use crate::files::marks::{Recording, clock};

/// An open audio file.
pub struct Reader {
    pub(super) path: PathBuf,
    pub(super) decoder: Decoder,
    /// The audio, once all of it can be read by position.
    samples: Option<Samples>,
    pub(super) cuts: Cuts,
    edited: Option<Samples>,
    position: u64,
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
            cuts: Cuts::default(),
            edited: None,
            position: 0,
        })
    }

    /// Changes the timing of what [`Self::read`] gives, and of a copy's cues and stated lengths.
    pub fn without(self, cuts: Cuts) -> Self {
        Self { cuts, ..self }
    }

    /// All the audio, as it is in the file. Call this before any [`Self::read`].
    ///
    /// Compressed audio is decoded once, into a nameless temporary file in `folder`.
    pub fn samples(&mut self, folder: &Path) -> Result<Samples, AudioError> {
        if let Some(samples) = &self.samples {
            return Ok(samples.clone());
        }
        if let Decoder::Ffmpeg(track) = &mut self.decoder {
            return Ok(self.samples.insert(track.decode(folder)?).clone());
        }
        let mut spool = tempfile::tempfile_in(folder)?;
        while let block = self.decode()?
            && !block.is_empty()
        {
            spool.write_all(&block)?;
        }
        let bytes = 0..spool.stream_position()?;
        Ok(self
            .samples
            .insert(Samples::new(spool, self.spec(), bytes))
            .clone())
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
    pub fn recording(&self) -> Recording {
        let alone = Recording::new(self.spec().rate, self.spec().channels);
        match &self.decoder {
            Decoder::Ffmpeg(track) => Recording {
                track: track.number(),
                picture: track.picture(),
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

    /// The length of the file, if it states one. A lossy file may be guessing.
    pub fn stated_frames(&self) -> Option<u64> {
        match &self.decoder {
            _ if let Some(samples) = &self.samples => Some(samples.frames()),
            Decoder::Ffmpeg(track) => track.stated_frames(),
            Decoder::Pcm(layout) => Some(layout.frames()),
            Decoder::Flac(flac) => flac.frames(),
            Decoder::Lossy(lossy) => lossy.estimated_frames,
        }
    }

    /// The title, the artist and so on.
    pub fn tags(&mut self) -> io::Result<Tags> {
        match &mut self.decoder {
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
            Decoder::Pcm(layout) if layout.chunks.unfinished => vec![format!(
                "the header states a wrong length, as after a crash; the audio was read to the end ({})",
                clock(layout.frames() as i64, layout.spec.rate, 3)
            )],
            Decoder::Lossy(lossy) => lossy.notices(),
            Decoder::Flac(flac) => flac.notices(),
            Decoder::Ffmpeg(track) => track.notices.clone(),
            Decoder::Pcm(..) => Vec::new(),
        }
    }

    /// The next whole frames, interleaved in [`Spec::encoding`], or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Vec<u8>>, AudioError> {
        let by_position = !self.cuts.is_empty() || matches!(self.decoder, Decoder::Ffmpeg(_));
        if by_position && self.edited.is_none() {
            self.edited = Some(
                self.samples(&std::env::temp_dir())?
                    .edited(self.cuts.clone()),
            );
        }
        let block = match self.edited.as_ref().or(self.samples.as_ref()) {
            Some(samples) => samples.read(self.position..self.position + BLOCK_FRAMES as u64)?,
            None => self.decode()?,
        };
        self.position += (block.len() / self.spec().frame_bytes()) as u64;
        Ok(Some(block).filter(|block| !block.is_empty()))
    }

    /// The rest of the audio, one vector for each channel, up to `max_frames`.
    pub fn read_planes(&mut self, max_frames: usize) -> Result<Vec<Vec<f32>>, AudioError> {
        let (spec, mut bytes) = (self.spec(), Vec::new());
        let max_bytes = max_frames.saturating_mul(spec.frame_bytes());
        while bytes.len() < max_bytes
            && let Some(block) = self.read()?
        {
            bytes.extend(block);
        }
        bytes.truncate(max_bytes);
        let mut planes = vec![Vec::new(); spec.channels];
        spec.split(&bytes, &mut planes);
        Ok(planes)
    }
}
