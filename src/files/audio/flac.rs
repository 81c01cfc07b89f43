//! Reads FLAC, and checks it against its stated length and checksum.

use std::fs::File;
use std::io::{self, BufReader, Chain, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flac_codec::decode::FlacSampleReader;
use flac_codec::metadata::{BlockList, Metadata, VorbisComment};

use super::spec::BLOCK_FRAMES;
use super::{AudioError, Encoding, Number, Spec, Tags};
use crate::files::bytes::read_at;
use crate::files::form::Form;
use crate::files::trailer::{self, ID3_HEADER_BYTES, id3_body_bytes};

/// The types of two metadata blocks.
pub(super) const APPLICATION: u8 = 2;
pub(super) const CUE_SHEET: u8 = 5;
/// A flag for the last block, a type and a size.
pub(super) const BLOCK_HEADER_BYTES: u64 = 4;
const LAST_BLOCK: u8 = 0x80;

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
pub(super) fn find(source: &mut File) -> io::Result<Option<u64>> {
    let header_bytes = ID3_HEADER_BYTES as u64;
    let start = match &read_at(source, 0, header_bytes)?[..] {
        [b'I', b'D', b'3', _, _, _, size @ ..] => header_bytes + id3_body_bytes(size),
        _ => 0,
    };
    Ok((read_at(source, start, 4)? == b"fLaC").then_some(start))
}

/// The type and the body of each metadata block of the stream at `start`.
pub(super) fn blocks(file: &mut File, start: u64) -> io::Result<Vec<(u8, Range<u64>)>> {
    let (mut blocks, mut at) = (Vec::new(), start + 4);
    while let [kind, ref size @ ..] = read_at(file, at, BLOCK_HEADER_BYTES)?[..]
        && let Some(bytes) = Form::Aiff.field(size, 0, 3)
    {
        let body = at + BLOCK_HEADER_BYTES;
        at = body + bytes;
        blocks.push((kind & !LAST_BLOCK, body..at));
        // Type 0 comes once. More of it is a run of zeros, and no metadata.
        if kind & LAST_BLOCK != 0 || (kind == 0 && blocks.len() > 1) {
            break;
        }
    }
    Ok(blocks)
}

/// Whether a channel mask says no more than "mono" or "stereo".
pub(super) fn is_plain_layout(channels: usize, mask: u32) -> bool {
    matches!((channels, mask), (1, 0 | 0b100) | (2, 0 | 0b11))
}

pub(super) struct FlacReader {
    decoder: FlacSampleReader<Counted>,
    /// How far the decoder has read, in bytes.
    position: Arc<AtomicU64>,
    /// Where the stream must end: at the appended tags, or with the file.
    end: u64,
    decoded_frames: u64,
    digest: md5::Context,
    fails_checksum: bool,
    /// The ID3 tag before the stream.
    pub prefix: Vec<u8>,
    /// The body of the cue sheet, which is among the application blocks.
    pub cue_sheet: Option<Vec<u8>>,
    pub spec: Spec,
}

impl FlacReader {
    pub(super) fn new(mut source: File, start: u64) -> Result<Self, AudioError> {
        let file_bytes = source.seek(SeekFrom::End(0))?;
        let end = trailer::tags_start(&mut source, file_bytes)?;
        let prefix = read_at(&mut source, 0, start)?;
        // The library refuses cue sheets that players take, as for an odd ISRC. So it gets them
        // as application blocks, which it passes on unread.
        let cue_sheet = blocks(&mut source, start)?
            .into_iter()
            .find(|(kind, _)| *kind == CUE_SHEET);
        let head_end = cue_sheet.as_ref().map_or(start, |(_, body)| body.end);
        let mut head = read_at(&mut source, start, head_end - start)?;
        let cue_sheet = cue_sheet.map(|(_, body)| {
            let body = (body.start - start) as usize;
            head[body - BLOCK_HEADER_BYTES as usize] ^= CUE_SHEET ^ APPLICATION;
            head[body..].to_vec()
        });
        let position = Arc::new(AtomicU64::new(start));
        let decoder = FlacSampleReader::new(Counted {
            source: BufReader::new(Cursor::new(head).chain(source)),
            position: position.clone(),
        })?;
        let bits = decoder.bits_per_sample();
        let encoding = Encoding::new(Number::Signed, bits.div_ceil(8) as usize, bits)
            .ok_or_else(|| AudioError::damaged(format!("its samples have {bits} bits")))?;
        let mut spec = Spec::new(
            decoder.sample_rate(),
            decoder.channel_count().into(),
            encoding,
        )?;
        spec.channel_mask = Some(decoder.metadata().channel_mask().into())
            .filter(|&mask| !is_plain_layout(spec.channels, mask));
        Ok(Self {
            decoder,
            position,
            end,
            decoded_frames: 0,
            digest: md5::Context::new(),
            fails_checksum: false,
            prefix,
            cue_sheet,
            spec,
        })
    }

    fn frames(&self) -> Option<u64> {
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

    pub(super) fn blocks(&self) -> &BlockList {
        self.decoder.metadata()
    }

    pub(super) fn read(&mut self) -> Result<Vec<u8>, AudioError> {
        let (encoding, wanted_bytes) = (self.spec.encoding, BLOCK_FRAMES * self.spec.frame_bytes());
        let mut block = Vec::with_capacity(wanted_bytes);
        while block.len() < wanted_bytes
            && let samples @ [_, ..] = self.decoder.fill_buf()?
        {
            let (start, unused_bits) = (block.len(), 8 * encoding.bytes() as u32 - encoding.bits());
            // The checksum takes samples in their low bits, and a block in their high ones.
            append(&mut block, samples, encoding, 0);
            self.digest.consume(&block[start..]);
            if unused_bits > 0 {
                block.truncate(start);
                append(&mut block, samples, encoding, unused_bits);
            }
            let count = samples.len();
            self.decoder.consume(count);
            self.decoded_frames += (count / self.spec.channels) as u64;
            if self
                .frames()
                .is_some_and(|stated| self.decoded_frames > stated)
            {
                return Err(self.overlong());
            }
        }
        if block.len() < wanted_bytes {
            self.check_end()?;
        }
        Ok(block)
    }

    /// The decoder stops at the stated length, whatever follows.
    fn check_end(&mut self) -> Result<(), AudioError> {
        if self.position.load(Relaxed) < self.end {
            return Err(self.overlong());
        }
        let digest = self.digest.clone().finalize().0;
        self.fails_checksum = self.decoder.md5().is_some_and(|stated| *stated != digest);
        Ok(())
    }

    fn overlong(&self) -> AudioError {
        AudioError::damaged(format!(
            "it goes on after its stated length of {} samples; the header is wrong, or files were joined",
            self.frames().unwrap_or(self.decoded_frames)
        ))
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let notice = "the input does not match its own MD5 checksum, so it may be damaged";
        Vec::from_iter(self.fails_checksum.then(|| notice.to_owned()))
    }
}

fn append(block: &mut Vec<u8>, samples: &[i32], encoding: Encoding, shift: u32) {
    for &sample in samples {
        // A whole word and a cut are faster than a copy of varying length.
        block.extend_from_slice(&(sample << shift).to_le_bytes());
        block.truncate(block.len() - (4 - encoding.bytes()));
    }
}

/// A source that tells how much of it was read, since the decoder never hands it back.
struct Counted {
    source: BufReader<Chain<Cursor<Vec<u8>>, File>>,
    position: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.source.read(buffer)?;
        // The decoder reads byte by byte, and with one writer a locked addition would be waste.
        self.position
            .store(self.position.load(Relaxed) + bytes as u64, Relaxed);
        Ok(bytes)
    }
}
