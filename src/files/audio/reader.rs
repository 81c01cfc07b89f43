//! Reads any supported file, recognised by its content.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::flac::{self, FlacReader};
use super::layout::Layout;
use super::lossy::LossyReader;
use super::spec::BLOCK_FRAMES;
use super::{AudioError, Container, Cuts, Samples, Spec, Tags, pcm};
use crate::files::bytes::read_at;
use crate::files::form::{FORM_HEADER_BYTES, Form};
use crate::files::marks::clock;

pub(super) enum Decoder {
    Pcm(Box<Layout>),
    Flac(Box<FlacReader>),
    Lossy(Box<LossyReader>),
}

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
    /// Opens a file and reads its header.
    pub fn open(path: &Path) -> Result<Self, AudioError> {
        let mut file = crate::files::open(path)?;
        let head = read_at(&mut file, 0, FORM_HEADER_BYTES)?;
        let mut samples = None;
        let decoder = if Form::of(&head).is_some() {
            let layout = pcm::layout(&mut file)?;
            samples = Some(Samples::new(file, layout.spec, layout.samples.clone()));
            Decoder::Pcm(Box::new(layout))
        } else if let Some(start) = flac::find(&mut file)? {
            Decoder::Flac(Box::new(FlacReader::new(file, start)?))
        } else if head.is_empty() {
            return Err(AudioError::Unsupported("the file is empty".into()));
        } else if let Some(name) = foreign_container(&head) {
            return Err(AudioError::Unsupported(format!(
                "{name} files are not supported; convert it to WAV first"
            )));
        } else {
            Decoder::Lossy(Box::new(LossyReader::new(file)?))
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
            Decoder::Pcm(_) => Ok(Vec::new()),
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
        }
    }

    /// The kind of file, or `None` for a lossy one.
    pub fn container(&self) -> Option<Container> {
        match &self.decoder {
            Decoder::Pcm(layout) if layout.chunks.form == Form::Aiff => Some(Container::Aiff),
            Decoder::Pcm(..) => Some(Container::Wav),
            Decoder::Flac(_) => Some(Container::Flac),
            Decoder::Lossy(_) => None,
        }
    }

    /// The length of the file, cuts included, if it states one. A lossy file may be guessing.
    pub fn stated_frames(&self) -> Option<u64> {
        match &self.decoder {
            Decoder::Pcm(layout) => Some(layout.frames()),
            Decoder::Flac(flac) => flac.frames(),
            Decoder::Lossy(lossy) => lossy.estimated_frames,
        }
    }

    /// The frames read so far, cuts included.
    pub fn position(&self) -> u64 {
        self.cuts.to_input(self.position as i64) as u64
    }

    /// The title, the artist and so on.
    pub fn tags(&mut self) -> io::Result<Tags> {
        match &mut self.decoder {
            Decoder::Pcm(layout) => {
                Tags::from_chunks(&layout.chunks, &mut crate::files::open(&self.path)?)
            }
            Decoder::Flac(flac) => Ok(flac.tags()),
            Decoder::Lossy(lossy) => Ok(lossy.tags.clone()),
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
            Decoder::Pcm(..) => Vec::new(),
        }
    }

    /// The next whole frames, interleaved in [`Spec::encoding`], or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Vec<u8>>, AudioError> {
        if !self.cuts.is_empty() && self.edited.is_none() {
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

/// The name of a container that is not read. The search for MP3 frames could go astray in one.
fn foreign_container(head: &[u8]) -> Option<&'static str> {
    match (head.get(..4)?, head.get(8..12)?) {
        (b"riff", _) => Some("Wave64"),
        (b"caff", _) => Some("CAF"),
        (b".snd", _) => Some("AU"),
        (b"\x1A\x45\xDF\xA3", _) => Some("Matroska and WebM"),
        (b"RIFF", b"AVI ") => Some("AVI"),
        _ => None,
    }
}
