//! Writes a new file, or a repaired copy of one that is being read.

use std::fs::File;
use std::io::Cursor;

use super::decoder::Decoder;
use super::flac_writer::FlacWriter;
use super::pcm::PcmWriter;
use super::{AudioError, Container, Cuts, Reader, Spec, Tags, aiff, wav};

/// A new WAV that is expected to be larger than this gets room to become RF64. It is half the
/// real limit, because a lossy file's length is a guess.
const RF64_RESERVE_BYTES: u64 = 1 << 31;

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
    /// Starts a file of about `frames`, with the precision of `spec`; but FLAC takes floats as 24 bits.
    pub fn new(
        file: File,
        container: Container,
        spec: &Spec,
        frames: Option<u64>,
        tags: &Tags,
    ) -> Result<Self, AudioError> {
        let may_be_huge =
            frames.is_none_or(|frames| frames > RF64_RESERVE_BYTES / spec.frame_bytes() as u64);
        let pcm = |file, empty: Vec<u8>| {
            PcmWriter::new(
                file,
                Box::new(Cursor::new(empty)),
                spec.encoding,
                may_be_huge,
            )
            .map(Box::new)
        };
        let encoder = match container {
            Container::Wav => Encoder::Pcm(pcm(file, wav::empty(spec, tags))?),
            Container::Aiff => Encoder::Pcm(pcm(file, aiff::empty(spec, tags))?),
            Container::Flac => {
                // Floats come from lossy files, whose length is no promise.
                let exact_frames = frames.filter(|_| !spec.encoding.is_float());
                Encoder::Flac(Box::new(FlacWriter::new(file, spec, exact_frames, tags)?))
            }
        };
        Ok(Self {
            encoder,
            cuts: Cuts::default(),
            notices: Vec::new(),
        })
    }

    /// Starts a copy of the file that `reader` has open. In the same container it has
    /// all the original's metadata, and in another its [`Tags`].
    pub fn like(file: File, container: Container, reader: &mut Reader) -> Result<Self, AudioError> {
        if let Decoder::Ffmpeg(_) = reader.decoder {
            // Its length is a guess until it is decoded.
            reader.samples(&std::env::temp_dir())?;
        }
        let (spec, cuts) = (reader.spec(), reader.cuts.clone());
        let frames = reader
            .stated_frames()
            .map(|frames| cuts.to_output(frames as i64) as u64);
        let same_container = reader.container() == Some(container);
        let encoder =
            match &reader.decoder {
                Decoder::Pcm(layout) if same_container => {
                    let may_be_huge = layout.chunks.file_bytes > u32::MAX.into();
                    Encoder::Pcm(Box::new(PcmWriter::new(
                        file,
                        Box::new(File::open(&reader.path)?),
                        spec.encoding,
                        may_be_huge,
                    )?))
                }
                Decoder::Flac(flac) if same_container => Encoder::Flac(Box::new(FlacWriter::like(
                    file,
                    flac,
                    frames,
                    !cuts.is_empty(),
                )?)),
                _ if reader.is_lossless()
                    && container == Container::Flac
                    && spec.encoding.is_float() =>
                {
                    return Err(AudioError::Unsupported(
                        "FLAC cannot hold float samples; write a WAV or an AIFF".into(),
                    ));
                }
                _ => {
                    let mut writer = Self::new(file, container, &spec, frames, &reader.tags()?)?;
                    writer.notices.extend(reader.container().map(|original| {
                    let (from, to) = (original.name(), container.name());
                    let from = if original == container { "a compressed file" } else { from };
                    format!(
                        "from {from} to {to}, only tags such as title and artist are carried over"
                    )
                }));
                    return Ok(writer);
                }
            };
        Ok(Self {
            encoder,
            cuts,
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
