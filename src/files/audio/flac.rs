//! FLAC, in and out.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::rc::Rc;

use flac_codec::decode::FlacSampleReader;
use flac_codec::encode::{FlacSampleWriter, Options};
use flac_codec::metadata::{Application, BlockList, Cuesheet, Metadata, Picture, VorbisComment};

use super::reader::{BLOCK_FRAMES, Source};
use super::{AudioError, Encoding, Number, Spec, Tags};
use crate::files::chunks::read_at;

const MAX_FLAC_CHANNELS: usize = 8;
/// The tag that names loudspeakers where they differ from FLAC's defaults.
const MASK_TAG: &str = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";
const ID3_HEADER_BYTES: u64 = 10;

impl From<flac_codec::Error> for AudioError {
    fn from(error: flac_codec::Error) -> Self {
        match error {
            flac_codec::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged("it is cut off")
            }
            flac_codec::Error::Io(error) => Self::Io(error),
            other => Self::damaged(other),
        }
    }
}

/// Where the FLAC stream starts, if there is one. Some taggers put an ID3 tag before it.
pub(super) fn find(source: &mut impl Source) -> io::Result<Option<u64>> {
    let start = match &read_at(source, 0, ID3_HEADER_BYTES)?[..] {
        [b'I', b'D', b'3', _, _, _, size @ ..] => {
            ID3_HEADER_BYTES
                + size
                    .iter()
                    .fold(0, |bytes, &digit| bytes << 7 | u64::from(digit))
        }
        _ => 0,
    };
    Ok((read_at(source, start, 4)? == b"fLaC").then_some(start))
}

pub(super) struct FlacReader {
    decoder: FlacSampleReader<BufReader<Box<dyn Source>>>,
    /// The ID3 tag before the stream.
    prefix: Vec<u8>,
    pub spec: Spec,
}

impl FlacReader {
    pub(super) fn new(mut source: Box<dyn Source>, start: u64) -> Result<Self, AudioError> {
        let prefix = read_at(&mut source, 0, start)?;
        source.seek(SeekFrom::Start(start))?;
        let decoder = FlacSampleReader::new(BufReader::new(source))?;
        let bits = decoder.bits_per_sample();
        let encoding = Encoding::new(Number::Signed, bits.div_ceil(8) as usize, bits)
            .ok_or_else(|| AudioError::damaged(format!("its samples have {bits} bits")))?;
        let mut spec = Spec::new(
            decoder.sample_rate(),
            decoder.channel_count().into(),
            encoding,
        )?;
        spec.channel_mask = (spec.channels > 2).then(|| decoder.channel_mask().into());
        Ok(Self {
            decoder,
            prefix,
            spec,
        })
    }

    pub(super) fn frames(&self) -> Option<u64> {
        self.decoder.total_samples()
    }

    pub(super) fn tags(&self) -> Tags {
        let fields = self
            .blocks()
            .get::<VorbisComment>()
            .into_iter()
            .flat_map(|comment| &comment.fields);
        let pairs = fields.filter_map(|field| field.split_once('='));
        Tags(
            pairs
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        )
    }

    fn blocks(&self) -> &BlockList {
        self.decoder.metadata()
    }

    pub(super) fn read(&mut self) -> Result<Vec<u8>, AudioError> {
        let (encoding, wanted_bytes) = (self.spec.encoding, BLOCK_FRAMES * self.spec.frame_bytes());
        let mut block = Vec::with_capacity(wanted_bytes);
        while block.len() < wanted_bytes
            && let samples @ [_, ..] = self.decoder.fill_buf()?
        {
            let word = |sample: i32| {
                (sample << (8 * encoding.bytes() as u32 - encoding.bits())).to_le_bytes()
            };
            for &sample in samples {
                // A whole word and a cut are faster than a copy of varying length.
                block.extend_from_slice(&word(sample));
                block.truncate(block.len() - (4 - encoding.bytes()));
            }
            let count = samples.len();
            self.decoder.consume(count);
        }
        Ok(block)
    }
}

pub(super) struct FlacWriter {
    encoder: FlacSampleWriter<SharedFile>,
    file: SharedFile,
    given: Encoding,
    stored: Encoding,
    samples: Vec<i32>,
    notices: Vec<String>,
    clipped_samples: usize,
}

impl FlacWriter {
    /// A file with the metadata of `original`. Its cue sheet is left out if the audio is `cut`.
    pub(super) fn like(
        mut file: File,
        original: &FlacReader,
        frames: Option<u64>,
        cut: bool,
    ) -> Result<Self, AudioError> {
        let (blocks, mut options) = (original.blocks(), Options::default());
        options.add_blocks(blocks.get_all::<VorbisComment>().cloned());
        options.add_blocks(blocks.get_all::<Picture>().cloned());
        options.add_blocks(blocks.get_all::<Application>().cloned());
        options.add_blocks(blocks.get_all::<Cuesheet>().filter(|_| !cut).cloned());
        file.write_all(&original.prefix)?;
        let mut writer = Self::with_options(file, &original.spec, frames, options)?;
        if cut && blocks.has::<Cuesheet>() {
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
        frames: Option<u64>,
        tags: &Tags,
    ) -> Result<Self, AudioError> {
        if spec.channels > MAX_FLAC_CHANNELS {
            let channels = spec.channels;
            return Err(AudioError::Unsupported(format!(
                "FLAC holds up to {MAX_FLAC_CHANNELS} channels, not {channels}; write a WAV"
            )));
        }
        let mask = spec.channel_mask.filter(|_| spec.channels > 2);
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
        frames: Option<u64>,
        options: Options,
    ) -> Result<Self, AudioError> {
        let given = spec.encoding;
        let stored = if given.is_float() {
            Encoding::INT_24
        } else {
            given
        };
        let total_samples = frames
            .filter(|&frames| frames > 0)
            .map(|frames| frames * spec.channels as u64);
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
            samples: Vec::new(),
            notices: Vec::new(),
            clipped_samples: 0,
        })
    }

    pub(super) fn write(&mut self, block: &[u8]) -> Result<(), AudioError> {
        if self.given.is_float() {
            let mut overs = Vec::new();
            self.given
                .decode(block, 0, 1, &mut overs, |value| value.abs() > 1.0);
            self.clipped_samples += overs.into_iter().filter(|&over| over).count();
        }
        self.samples.clear();
        self.given.decode(block, 0, 1, &mut self.samples, |value| {
            self.stored.quantise(value)
        });
        Ok(self.encoder.write(&self.samples)?)
    }

    pub(super) fn finish(mut self) -> Result<Vec<String>, AudioError> {
        self.encoder.finalize()?;
        self.file.flush()?;
        if self.clipped_samples > 0 {
            let count = self.clipped_samples;
            self.notices.push(format!(
                "{count} samples above full scale were limited; a WAV output keeps them"
            ));
        }
        Ok(self.notices)
    }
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
