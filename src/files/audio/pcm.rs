//! Uncompressed files. One is written as a copy of a template, with other audio between the
//! bytes that come before and after the template's own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::reader::Source;
use super::refresh::Refresh;
use super::{AudioError, Cuts, Encoding, Spec, aiff, wav};
use crate::files::chunks::{CHUNK_HEADER_BYTES, Chunks, FORM_HEADER_BYTES, Form, Id};

/// The body of a `ds64` chunk: three 64-bit sizes and an empty table.
const DS64_BYTES: usize = 28;
/// The largest size that a 32-bit field can state. One more means "see `ds64`".
const MAX_SHORT_SIZE: u64 = u32::MAX as u64 - 1;

impl Form {
    /// Pairs of a value and its width in bytes, in this form's byte order.
    pub(super) fn pack(self, fields: &[(u64, usize)]) -> Vec<u8> {
        let field = |&(value, width): &(u64, usize)| match self {
            Self::Aiff => value.to_be_bytes()[8 - width..].to_vec(),
            Self::Riff | Self::Rf64 => value.to_le_bytes()[..width].to_vec(),
        };
        fields.iter().flat_map(field).collect()
    }
}

/// A chunk with its header and pad byte.
pub(super) fn chunk(form: Form, id: &Id, body: &[u8]) -> Vec<u8> {
    [
        id,
        &form.pack(&[(body.len() as u64, 4)])[..],
        body,
        &[0][..body.len() % 2],
    ]
    .concat()
}

/// What a WAV or AIFF file holds, and where.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub spec: Spec,
    /// The bytes of all whole frames.
    pub samples: Range<u64>,
    pub chunks: Chunks,
}

impl Layout {
    pub(super) fn read(source: &mut (impl Read + Seek)) -> Result<Self, AudioError> {
        let chunks = Chunks::read(source)?;
        match chunks.form {
            Form::Aiff => aiff::layout(chunks, source),
            Form::Riff | Form::Rf64 => wav::layout(chunks, source),
        }
    }

    pub(super) fn new(spec: Spec, mut samples: Range<u64>, chunks: Chunks) -> Self {
        samples.end -= (samples.end - samples.start) % spec.frame_bytes() as u64;
        Self {
            spec,
            samples,
            chunks,
        }
    }

    pub(super) fn frames(&self) -> u64 {
        (self.samples.end - self.samples.start) / self.spec.frame_bytes() as u64
    }
}

pub(super) struct PcmWriter {
    file: File,
    template: Box<dyn Source>,
    layout: Layout,
    /// The encoding of the blocks that arrive.
    given: Encoding,
    /// The bytes that were put before the first chunk, to make room for a `ds64`.
    reserved_bytes: u64,
}

impl PcmWriter {
    /// Copies the template up to its audio. If the audio `may_be_huge`, a WAV gets room to become RF64.
    pub(super) fn new(
        mut file: File,
        mut template: Box<dyn Source>,
        given: Encoding,
        may_be_huge: bool,
    ) -> Result<Self, AudioError> {
        let layout = Layout::read(&mut template)?;
        let reserve = match layout.chunks.form {
            Form::Riff if may_be_huge => chunk(Form::Riff, b"JUNK", &[0; DS64_BYTES]),
            _ => Vec::new(),
        };
        copy(&mut template, 0..FORM_HEADER_BYTES, &mut file)?;
        file.write_all(&reserve)?;
        copy(
            &mut template,
            FORM_HEADER_BYTES..layout.samples.start,
            &mut file,
        )?;
        Ok(Self {
            file,
            template,
            layout,
            given,
            reserved_bytes: reserve.len() as u64,
        })
    }

    pub(super) fn write(&mut self, block: &[u8]) -> io::Result<()> {
        match self.layout.spec.encoding {
            stored if stored == self.given => self.file.write_all(block),
            stored => self.file.write_all(&self.given.convert(block, stored)),
        }
    }

    /// Copies the rest of the template and brings up to date what depends on the audio.
    pub(super) fn finish(mut self, changed: bool, cuts: &Cuts) -> Result<Vec<String>, AudioError> {
        let old = &self.layout;
        let mut new = old.clone();
        new.samples = old.samples.start + self.reserved_bytes..self.file.stream_position()?;
        let resized =
            old.chunks.unfinished || new.frames() != old.frames() || self.reserved_bytes > 0;
        new.chunks.audio.body = old.chunks.audio.body.start + self.reserved_bytes..new.samples.end;

        let old_rest = if resized {
            old.chunks.audio.next
        } else {
            old.samples.end
        };
        if resized && (new.samples.end - new.chunks.audio.body.start) % 2 == 1 {
            self.file.write_all(&[0])?;
        }
        let new_rest = self.file.stream_position()?;
        copy(
            &mut self.template,
            old_rest..old.chunks.file_bytes,
            &mut self.file,
        )?;
        let moved = |at: u64| {
            if at < old_rest {
                at + self.reserved_bytes
            } else {
                at - old_rest + new_rest
            }
        };
        for chunk in &mut new.chunks.list {
            chunk.body = moved(chunk.body.start)..moved(chunk.body.end);
        }
        if resized {
            // Tags that were appended after the last chunk stay outside the form.
            let last = old.chunks.list.last().map_or(0, |chunk| chunk.next);
            state_sizes(
                &mut self.file,
                &new,
                moved(last.max(old_rest)),
                self.reserved_bytes > 0,
            )?;
        }

        let mut refresh = Refresh {
            file: &mut self.file,
            layout: &new,
            notices: Vec::new(),
        };
        if resized {
            refresh.frame_count()?;
        }
        if !cuts.is_empty() {
            refresh.positions(cuts)?;
        }
        if changed || resized {
            refresh.peaks()?;
            refresh.checksum(&mut self.template, old.chunks.audio.body.clone())?;
        }
        Ok(refresh.notices)
    }
}

/// Writes the size of the audio chunk and of the whole form, which ends at `end`.
fn state_sizes(
    file: &mut File,
    layout: &Layout,
    end: u64,
    reserved: bool,
) -> Result<(), AudioError> {
    let (form, audio) = (layout.chunks.form, &layout.chunks.audio.body);
    let mut sizes = [end - CHUNK_HEADER_BYTES, audio.end - audio.start];
    if form == Form::Rf64 || sizes[0] > MAX_SHORT_SIZE {
        if form != Form::Rf64 {
            if !reserved {
                return Err(AudioError::Unsupported(
                    "the audio is too long for a file of this kind, which ends at 4 GB".into(),
                ));
            }
            write_at(file, 0, b"RF64")?;
            write_at(file, FORM_HEADER_BYTES, b"ds64")?;
        }
        let long_sizes = form.pack(&[(sizes[0], 8), (sizes[1], 8), (layout.frames(), 8)]);
        write_at(file, FORM_HEADER_BYTES + CHUNK_HEADER_BYTES, &long_sizes)?;
        sizes = [u32::MAX.into(); 2];
    }
    write_at(file, 4, &form.pack(&[(sizes[0], 4)]))?;
    Ok(write_at(
        file,
        audio.start - 4,
        &form.pack(&[(sizes[1], 4)]),
    )?)
}

pub(super) fn write_at(file: &mut File, at: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at))?;
    file.write_all(bytes)
}

/// Copies exactly this part of `source`.
pub(super) fn copy(
    source: &mut (impl Read + Seek),
    part: Range<u64>,
    out: &mut impl Write,
) -> io::Result<()> {
    source.seek(SeekFrom::Start(part.start))?;
    let bytes = part.end - part.start;
    if io::copy(&mut source.take(bytes), out)? < bytes {
        return Err(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "the file shrank while it was read",
        ));
    }
    Ok(())
}
