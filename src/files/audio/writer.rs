//! Writes a new file, or a repaired copy of one that is being read.

use std::fs::File;
use std::io::Cursor;

use super::decoder::Decoder;
use super::flac_writer::FlacWriter;
use super::pcm::PcmWriter;
use super::{AudioError, Container, Cuts, Reader, Spec, Tags, aiff, wav};

enum Encoder {
    Pcm(Box<PcmWriter>),
    Flac(Box<FlacWriter>),
}

/// An audio file that is being written. The file must be open for reading too.
pub struct Writer {
    encoder: Encoder,
    cuts: Cuts,
    notices: Vec<String>,
}

impl Writer {
    /// Starts a file of so many `frames`, with the precision of `spec`; but FLAC takes floats as 24 bits.
    pub fn new(
        file: File,
        container: Container,
        spec: &Spec,
        frames: u64,
        tags: &Tags,
    ) -> Result<Self, AudioError> {
        let pcm = |file, empty: Vec<u8>| {
            PcmWriter::new(file, Box::new(Cursor::new(empty)), spec.encoding, frames).map(Box::new)
        };
        let encoder = match container {
            Container::Wav => Encoder::Pcm(pcm(file, wav::empty(spec, tags))?),
            Container::Aiff => Encoder::Pcm(pcm(file, aiff::empty(spec, tags))?),
            Container::Flac => Encoder::Flac(Box::new(FlacWriter::new(file, spec, frames, tags)?)),
        };
        Ok(Self {
            encoder,
            cuts: Cuts::default(),
            notices: Vec::new(),
        })
    }

    /// Starts a copy of the file that `reader` has open, which has so many `frames` after the
    /// `cuts`. In the same container it has all the original's metadata, and in another its [`Tags`].
    pub fn like(
        file: File,
        container: Container,
        reader: &Reader,
        frames: u64,
        cuts: &Cuts,
    ) -> Result<Self, AudioError> {
        let (spec, original) = (reader.spec(), reader.container());
        let encoder = match &reader.decoder {
            Decoder::Pcm(_) if original == Some(container) => {
                let template = Box::new(File::open(&reader.path)?);
                let pcm = PcmWriter::new(file, template, spec.encoding, frames)?;
                Encoder::Pcm(Box::new(pcm))
            }
            Decoder::Flac(flac) if original == Some(container) => {
                let flac = FlacWriter::like(file, flac, frames, !cuts.is_empty())?;
                Encoder::Flac(Box::new(flac))
            }
            _ if reader.is_lossless()
                && container == Container::Flac
                && spec.encoding.is_float() =>
            {
                let refusal = "FLAC cannot hold float samples; write a WAV or an AIFF";
                return Err(AudioError::Unsupported(refusal.into()));
            }
            _ => {
                let writer = Self::new(file, container, &spec, frames, &reader.tags()?)?;
                let notices = Vec::from_iter(original.map(|from| conversion(from, container)));
                return Ok(Self { notices, ..writer });
            }
        };
        Ok(Self {
            encoder,
            cuts: cuts.clone(),
            notices: Vec::new(),
        })
    }

    /// Appends whole frames, in the encoding of the spec or reader that the writer was made from.
    pub fn write(&mut self, block: &[u8]) -> Result<(), AudioError> {
        match &mut self.encoder {
            Encoder::Pcm(pcm) => Ok(pcm.write(block)?),
            Encoder::Flac(flac) => flac.write(block),
        }
    }

    /// Completes the file, and returns what the user should know about it. Peaks and checksums
    /// are renewed if any sample was `changed`.
    pub fn finish(mut self, changed: bool) -> Result<Vec<String>, AudioError> {
        self.notices.extend(match self.encoder {
            Encoder::Pcm(pcm) => pcm.finish(changed, &self.cuts)?,
            Encoder::Flac(flac) => flac.finish()?,
        });
        Ok(self.notices)
    }
}

/// What the user should know of a change of container, or of its compression.
fn conversion(from: Container, to: Container) -> String {
    let from = if from == to {
        "a compressed file"
    } else {
        from.name()
    };
    let to = to.name();
    format!("from {from} to {to}, only tags such as title and artist are carried over")
}
