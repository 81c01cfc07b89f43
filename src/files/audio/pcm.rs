//! Uncompressed files. One is written as a copy of a template, with other audio between the
//! bytes that come before and after the template's own.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use super::history::CodingHistory;
use super::layout::PcmLayout;
use super::refresh::Refresh;
use super::{AudioError, Cuts, Encoding, aiff, wav};
use crate::files::bytes::{copy, write_at};
use crate::files::chunks::Chunks;
use crate::files::form::{CHUNK_HEADER_BYTES, FORM_HEADER_BYTES, Form};

/// The body of a `ds64` chunk: three 64-bit sizes and an empty table.
const DS64_BYTES: usize = 28;
/// The largest size that a 32-bit field can state. One more means "see `ds64`".
const MAX_SHORT_SIZE: u64 = u32::MAX as u64 - 1;

/// Reads the header of a WAV or AIFF file.
pub(super) fn layout(source: &mut (impl Read + Seek)) -> Result<PcmLayout, AudioError> {
    let chunks = Chunks::read(source)?;
    match chunks.form {
        Form::Aiff => aiff::layout(chunks, source),
        Form::Riff | Form::Rf64 | Form::Rifx => wav::layout(chunks, source),
    }
}

/// Bytes that can be read in any order.
pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A file to copy, with room made in it.
struct Template {
    source: Box<dyn Seekable>,
    /// Bytes to add, each before its place in the source, in order.
    additions: Vec<(u64, Vec<u8>)>,
}

impl Template {
    /// Copies `part`, with the additions that follow any of its bytes.
    fn copy(&mut self, mut part: Range<u64>, out: &mut File) -> io::Result<()> {
        for (at, bytes) in &self.additions {
            if part.start < *at && *at <= part.end {
                copy(&mut self.source, part.start..*at, out)?;
                out.write_all(bytes)?;
                part.start = *at;
            }
        }
        copy(&mut self.source, part, out)
    }

    /// Where a place in the source lands, as far as the additions move it.
    fn moved(&self, place: u64) -> u64 {
        let before = self.additions.iter().filter(|(at, _)| *at <= place);
        place + before.map(|(_, bytes)| bytes.len() as u64).sum::<u64>()
    }
}

pub(super) struct PcmWriter {
    file: File,
    template: Template,
    layout: PcmLayout,
    /// The encoding of the blocks that arrive.
    given: Encoding,
    /// Whether there is room for a `ds64` before the first chunk.
    reserved: bool,
    history: Option<CodingHistory>,
}

impl PcmWriter {
    /// Copies the template up to its audio. A WAV that `frames` make too large gets room to become RF64.
    pub(super) fn new(
        mut file: File,
        mut source: Box<dyn Seekable>,
        given: Encoding,
        frames: u64,
    ) -> Result<Self, AudioError> {
        let layout = layout(&mut source)?;
        let history = CodingHistory::of(&layout, &mut source)?;
        let room = history.as_ref().and_then(CodingHistory::room);
        let other_bytes = layout.chunks.file_bytes - (layout.samples.end - layout.samples.start)
            + room.as_ref().map_or(0, |(_, room)| room.len() as u64);
        let file_bytes = other_bytes + frames * layout.spec.frame_bytes() as u64;
        let reserved = file_bytes > u32::MAX.into() && layout.chunks.form == Form::Riff;
        let reserve = reserved.then(|| {
            (
                FORM_HEADER_BYTES,
                Form::Riff.chunk(b"JUNK", &[0; DS64_BYTES]),
            )
        });
        let mut template = Template {
            source,
            additions: reserve.into_iter().chain(room).collect(),
        };
        template.copy(0..layout.samples.start, &mut file)?;
        Ok(Self {
            file,
            template,
            layout,
            given,
            reserved,
            history,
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
        new.samples = self.template.moved(old.samples.start)..self.file.stream_position()?;
        let changed =
            changed || !cuts.is_empty() || old.chunks.unfinished || new.frames() != old.frames();
        if !changed
            && self
                .history
                .as_ref()
                .and_then(CodingHistory::room)
                .is_some()
        {
            // Only now is it known that the history needs no room.
            self.file.rewind()?;
            copy(
                &mut self.template.source,
                0..old.chunks.file_bytes,
                &mut self.file,
            )?;
            self.file.set_len(old.chunks.file_bytes)?;
            return Ok(Vec::new());
        }
        let resized = old.chunks.unfinished
            || new.frames() != old.frames()
            || !self.template.additions.is_empty();
        new.chunks.audio.body = self.template.moved(old.chunks.audio.body.start)..new.samples.end;

        let old_rest = if resized {
            old.chunks.audio.next
        } else {
            old.samples.end
        };
        if resized && (new.samples.end - new.chunks.audio.body.start) % 2 == 1 {
            self.file.write_all(&[0])?;
        }
        let new_rest = self.file.stream_position()?;
        self.template
            .copy(old_rest..old.chunks.file_bytes, &mut self.file)?;
        let moved = |at: u64| {
            if at < old_rest {
                self.template.moved(at)
            } else {
                self.template.moved(at) - self.template.moved(old_rest) + new_rest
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
                self.reserved,
            )?;
        }
        if let Some(history) = self.history.filter(|_| changed) {
            history.write(&mut self.file, &new)?;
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
        if changed {
            refresh.peaks()?;
            refresh.checksum(&mut self.template.source, old.chunks.audio.body.clone())?;
        }
        Ok(refresh.notices)
    }
}

/// Writes the size of the audio chunk and of the whole form, which ends at `end`.
fn state_sizes(
    file: &mut File,
    layout: &PcmLayout,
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
