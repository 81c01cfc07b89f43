//! Writes FLAC.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::rc::Rc;

use flac_codec::encode::{FlacSampleWriter, Options};
use flac_codec::metadata::{Application, Picture, VorbisComment};

use super::flac::{self, APPLICATION, BLOCK_HEADER_BYTES, CUE_SHEET, FlacReader, is_plain_layout};
use super::{AudioError, Encoding, Spec, Tags};
use crate::files::bytes::{read_at, write_at};

const MAX_FLAC_CHANNELS: usize = 8;
/// The tag that names loudspeakers where they differ from FLAC's defaults.
const MASK_TAG: &str = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";

pub(super) struct FlacWriter {
    encoder: FlacSampleWriter<SharedFile>,
    file: SharedFile,
    given: Encoding,
    stored: Encoding,
    notices: Vec<String>,
    clipped_samples: usize,
    /// The body of an application block that is really the cue sheet.
    cue_sheet: Option<Vec<u8>>,
}

impl FlacWriter {
    /// A file with the metadata of `original`. Its cue sheet is left out if the audio is `cut`.
    pub(super) fn like(
        mut file: File,
        original: &FlacReader,
        frames: u64,
        cut: bool,
    ) -> Result<Self, AudioError> {
        let (blocks, mut options) = (original.blocks(), Options::default());
        options.add_blocks(blocks.get_all::<VorbisComment>().cloned());
        options.add_blocks(blocks.get_all::<Picture>().cloned());
        let outdated = |block: &Application| {
            cut && original.cue_sheet == Some([&block.id.to_be_bytes(), &block.data[..]].concat())
        };
        options.add_blocks(
            blocks
                .get_all::<Application>()
                .filter(|block| !outdated(block))
                .cloned(),
        );
        file.write_all(&original.prefix)?;
        let mut writer = Self::with_options(file, &original.spec, frames, options)?;
        writer.cue_sheet = original.cue_sheet.clone();
        if cut && original.cue_sheet.is_some() {
            writer
                .notices
                .push("the cue sheet no longer fits the timing, and was left out".into());
        }
        Ok(writer)
    }

    /// A new file. Floats are rounded to 24 bits.
    pub(super) fn new(
        file: File,
        spec: &Spec,
        frames: u64,
        tags: &Tags,
    ) -> Result<Self, AudioError> {
        if spec.channels > MAX_FLAC_CHANNELS {
            let channels = spec.channels;
            return Err(AudioError::Unsupported(format!(
                "FLAC holds up to {MAX_FLAC_CHANNELS} channels, not {channels}; write a WAV"
            )));
        }
        let mask = spec
            .channel_mask
            .filter(|&mask| !is_plain_layout(spec.channels, mask));
        let mask = mask.map(|mask| (MASK_TAG.to_owned(), format!("{mask:#06X}")));
        let options = tags
            .0
            .iter()
            .chain(&mask)
            .fold(Options::default(), |options, (name, value)| {
                options.tag(name, value)
            });
        Self::with_options(file, spec, frames, options)
    }

    fn with_options(
        file: File,
        spec: &Spec,
        frames: u64,
        options: Options,
    ) -> Result<Self, AudioError> {
        let given = spec.encoding;
        let stored = if given.is_float() {
            Encoding::INT_24
        } else {
            given
        };
        let total_samples = (frames > 0).then_some(frames * spec.channels as u64);
        // Estimating the stereo mode, instead of encoding all four, halves the time.
        let options = options.fast_channel_correlation(true);
        let file = SharedFile(Rc::new(RefCell::new(BufWriter::new(file))));
        let encoder = FlacSampleWriter::new(
            file.clone(),
            options,
            spec.rate.hz(),
            stored.bits(),
            spec.channels as u8,
            total_samples,
        )?;
        Ok(Self {
            encoder,
            file,
            given,
            stored,
            notices: Vec::new(),
            clipped_samples: 0,
            cue_sheet: None,
        })
    }

    pub(super) fn write(&mut self, block: &[u8]) -> Result<(), AudioError> {
        if self.given.is_float() {
            let overs = self.given.decode(block, 0, 1, |value| value.abs() > 1.0);
            self.clipped_samples += overs.into_iter().filter(|&over| over).count();
        }
        let quantise = |value| self.stored.quantise(value);
        Ok(self
            .encoder
            .write(&self.given.decode(block, 0, 1, quantise))?)
    }

    pub(super) fn finish(mut self) -> Result<Vec<String>, AudioError> {
        self.encoder.finalize()?;
        self.file.flush()?;
        if let Some(cue_sheet) = &self.cue_sheet {
            relabel(self.file.0.borrow_mut().get_mut(), cue_sheet)?;
        }
        if self.clipped_samples > 0 {
            let count = self.clipped_samples;
            self.notices.push(format!(
                "{count} samples above full scale were limited; a WAV output keeps them"
            ));
        }
        Ok(self.notices)
    }
}

/// Makes the application block with this body a cue sheet again.
fn relabel(file: &mut File, cue_sheet: &[u8]) -> io::Result<()> {
    let start = flac::find(file)?.unwrap_or(0);
    for (kind, body) in flac::blocks(file, start)? {
        let at = body.start - BLOCK_HEADER_BYTES;
        let block = read_at(file, at, body.end - at)?;
        if kind == APPLICATION && block[BLOCK_HEADER_BYTES as usize..] == *cue_sheet {
            write_at(file, at, &[block[0] ^ APPLICATION ^ CUE_SHEET])?;
        }
    }
    Ok(())
}

/// The encoder drops its file without flushing it, which would hide a full disk. A second handle
/// allows the flush afterwards.
#[derive(Clone)]
struct SharedFile(Rc<RefCell<BufWriter<File>>>);

impl Write for SharedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().flush()
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(to)
    }
}
