//! Reads any supported file, recognised by its content.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::flac::{self, FlacReader};
use super::lossy::LossyReader;
use super::pcm::Layout;
use super::{AudioError, Container, Cuts, Spec, Tags};
use crate::files::chunks::{FORM_HEADER_BYTES, Form, read_at};
use crate::files::marks::clock;

/// The frames in a block: enough to make system calls cheap, and few enough to stay in the cache.
pub(super) const BLOCK_FRAMES: usize = 16_384;

/// Bytes that can be read in any order.
pub(super) trait Source: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Source for T {}

pub(super) enum Decoder {
    Pcm(Box<dyn Source>, Layout),
    Flac(Box<FlacReader>),
    Lossy(Box<LossyReader>),
}

/// An open audio file.
pub struct Reader {
    pub(super) decoder: Decoder,
    pub(super) cuts: Cuts,
    position: u64,
}

impl Reader {
    /// Opens a file and reads its header.
    pub fn open(path: &Path) -> Result<Self, AudioError> {
        Self::new(crate::files::open(path)?)
    }

    /// As [`Self::open`], from any source.
    pub fn new(source: impl Read + Seek + Send + Sync + 'static) -> Result<Self, AudioError> {
        let mut source: Box<dyn Source> = Box::new(source);
        let head = read_at(&mut source, 0, FORM_HEADER_BYTES)?;
        let decoder = if Form::of(&head).is_some() {
            let layout = Layout::read(&mut source)?;
            Decoder::Pcm(source, layout)
        } else if let Some(start) = flac::find(&mut source)? {
            Decoder::Flac(Box::new(FlacReader::new(source, start)?))
        } else if head.is_empty() {
            return Err(AudioError::Unsupported("the file is empty".into()));
        } else if let Some(name) = foreign_container(&head) {
            return Err(AudioError::Unsupported(format!(
                "{name} files are not supported; convert it to WAV first"
            )));
        } else {
            Decoder::Lossy(Box::new(LossyReader::new(source)?))
        };
        Ok(Self {
            decoder,
            cuts: Cuts::default(),
            position: 0,
        })
    }

    /// Leaves these spans out of what is read.
    pub fn without(self, cuts: Cuts) -> Self {
        Self { cuts, ..self }
    }

    /// What the audio is like.
    pub fn spec(&self) -> Spec {
        match &self.decoder {
            Decoder::Pcm(_, layout) => layout.spec,
            Decoder::Flac(flac) => flac.spec,
            Decoder::Lossy(lossy) => lossy.spec,
        }
    }

    /// The kind of file, or `None` for a lossy one.
    pub fn container(&self) -> Option<Container> {
        match &self.decoder {
            Decoder::Pcm(_, layout) if layout.chunks.form == Form::Aiff => Some(Container::Aiff),
            Decoder::Pcm(..) => Some(Container::Wav),
            Decoder::Flac(_) => Some(Container::Flac),
            Decoder::Lossy(_) => None,
        }
    }

    /// The length of the file, cuts included, if it states one. A lossy file may be guessing.
    pub fn stated_frames(&self) -> Option<u64> {
        match &self.decoder {
            Decoder::Pcm(_, layout) => Some(layout.frames()),
            Decoder::Flac(flac) => flac.frames(),
            Decoder::Lossy(lossy) => lossy.estimated_frames,
        }
    }

    /// The frames read so far, cuts included.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The title, the artist and so on.
    pub fn tags(&mut self) -> io::Result<Tags> {
        match &mut self.decoder {
            Decoder::Pcm(source, layout) => Tags::from_chunks(&layout.chunks, source),
            Decoder::Flac(flac) => Ok(flac.tags()),
            Decoder::Lossy(lossy) => Ok(lossy.tags.clone()),
        }
    }

    /// What the user should know about the part that has been read.
    pub fn notices(&self) -> Vec<String> {
        match &self.decoder {
            Decoder::Pcm(_, layout) if layout.chunks.unfinished => vec![format!(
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
        let frame_bytes = self.spec().frame_bytes();
        loop {
            let mut block = match &mut self.decoder {
                Decoder::Pcm(source, layout) => {
                    let frames = (layout.frames() - self.position).min(BLOCK_FRAMES as u64);
                    let mut block = vec![0; frames as usize * frame_bytes];
                    source.seek(SeekFrom::Start(
                        layout.samples.start + self.position * frame_bytes as u64,
                    ))?;
                    source.read_exact(&mut block)?;
                    block
                }
                Decoder::Flac(flac) => flac.read()?,
                Decoder::Lossy(lossy) => lossy.read()?,
            };
            if block.is_empty() {
                return Ok(None);
            }
            let start = self.position as i64;
            self.position += (block.len() / frame_bytes) as u64;
            self.cuts.apply(&mut block, start, frame_bytes);
            if !block.is_empty() {
                return Ok(Some(block));
            }
        }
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
