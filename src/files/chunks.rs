//! Finds the chunks of a WAV or AIFF file, also in one whose header was never finished.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::bytes::read_at;
use super::form::{CHUNK_HEADER_BYTES, FORM_HEADER_BYTES, Form, Id, MAX_LOADED_BYTES};
use super::trailer;

/// Recorders write a few dozen chunks. Whatever follows this many is kept but not looked at.
const MAX_CHUNKS: usize = 4096;
/// Up to this many stray bytes after the audio are padding to a disk sector, not more audio.
const MAX_PADDING_BYTES: u64 = 4096;
/// Tags that players append to any kind of file.
const APPENDED_TAGS: [&[u8]; 3] = [b"ID3", b"TAG", b"APETAGEX"];

/// Where one chunk lies.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Its name.
    pub id: Id,
    /// Its contents, without header and pad byte.
    pub body: Range<u64>,
    /// Where the next chunk starts.
    pub next: u64,
}

impl Chunk {
    /// Reads the body.
    pub fn load(&self, source: &mut (impl Read + Seek)) -> io::Result<Vec<u8>> {
        let bytes = self.body.end - self.body.start;
        if bytes > MAX_LOADED_BYTES {
            let (id, limit) = (self.id.escape_ascii(), MAX_LOADED_BYTES >> 20);
            return Err(invalid(format!("the `{id}` chunk is over {limit} MB")));
        }
        read_at(source, self.body.start, bytes)
    }
}

/// The chunks of a file, in order. Every one lies within the file.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Chunks {
    /// The family of the file.
    pub form: Form,
    /// All chunks but the audio.
    pub list: Vec<Chunk>,
    /// The chunk that holds the audio.
    pub audio: Chunk,
    /// Whether the audio's stated length was wrong, so that its end had to be found.
    pub unfinished: bool,
    /// The size of the file.
    pub file_bytes: u64,
}

impl Chunks {
    /// Walks the file.
    pub fn read(source: &mut (impl Read + Seek)) -> io::Result<Self> {
        let file_bytes = source.seek(SeekFrom::End(0))?;
        let head = read_at(source, 0, 36)?;
        let form = Form::of(&head).ok_or_else(|| invalid("this is no WAV or AIFF file"))?;
        let mut walk = Walk {
            source,
            form,
            file_bytes,
        };
        let (stated_bytes, long_audio_bytes) = match form {
            Form::Rf64 if head.get(12..16) != Some(b"ds64") => {
                return Err(invalid("the RF64 file does not start with a `ds64` chunk"));
            }
            Form::Rf64 => (form.field(&head, 20, 8), form.field(&head, 28, 8)),
            Form::Riff | Form::Rifx | Form::Aiff => (form.field(&head, 4, 4), None),
        };
        let stated_end = stated_bytes.unwrap_or(0).saturating_add(CHUNK_HEADER_BYTES);
        let closed = stated_end == file_bytes;

        let (mut list, mut audio, mut unfinished) = (Vec::new(), None, false);
        let mut at = FORM_HEADER_BYTES;
        while list.len() < MAX_CHUNKS
            && let Some((id, mut bytes)) = walk.header(at)?
        {
            let start = at + CHUNK_HEADER_BYTES;
            if id == form.audio_id() && audio.is_none() {
                if bytes == u64::from(u32::MAX) {
                    bytes = long_audio_bytes.unwrap_or(bytes);
                }
                unfinished =
                    bytes > file_bytes - start || walk.audio_goes_on(start, bytes, closed)?;
                let chunk = if unfinished {
                    let next =
                        trailer::audio_end(walk.source, form, start, stated_end, file_bytes)?;
                    Chunk {
                        id,
                        body: start..next,
                        next,
                    }
                } else {
                    walk.chunk(id, start, bytes)?
                };
                at = audio.insert(chunk).next;
            } else if bytes <= file_bytes - start {
                let chunk = walk.chunk(id, start, bytes)?;
                at = chunk.next;
                list.push(chunk);
            } else {
                break;
            }
        }
        let audio =
            audio.ok_or_else(|| invalid("the file is damaged or cut off before its audio"))?;
        Ok(Self {
            form,
            list,
            audio,
            unfinished,
            file_bytes,
        })
    }

    /// The chunks with this name.
    pub fn named(&self, id: &Id) -> impl Iterator<Item = &Chunk> {
        self.list.iter().filter(move |chunk| chunk.id == *id)
    }

    /// The body of the first chunk with this name.
    pub fn load(&self, source: &mut (impl Read + Seek), id: &Id) -> io::Result<Option<Vec<u8>>> {
        self.named(id)
            .next()
            .map(|chunk| chunk.load(source))
            .transpose()
    }

    /// The body of the first WAV `LIST` chunk of one type, or nothing. See [`list_items`].
    pub fn load_list(&self, source: &mut (impl Read + Seek), kind: &Id) -> io::Result<Vec<u8>> {
        // REAPER writes the name in small letters.
        for chunk in self.named(b"LIST").chain(self.named(b"list")) {
            if read_at(source, chunk.body.start, 4)? == kind {
                return chunk.load(source);
            }
        }
        Ok(Vec::new())
    }
}

struct Walk<'a, S> {
    source: &'a mut S,
    form: Form,
    file_bytes: u64,
}

impl<S: Read + Seek> Walk<'_, S> {
    /// The name and stated size at `at`, if that looks like a chunk.
    fn header(&mut self, at: u64) -> io::Result<Option<(Id, u64)>> {
        let bytes = read_at(self.source, at, CHUNK_HEADER_BYTES)?;
        let printable = |id: &&Id| id.iter().all(|byte| (b' '..=b'~').contains(byte));
        let id = bytes.first_chunk().filter(printable).copied();
        Ok(id.zip(self.form.field(&bytes, 4, 4)))
    }

    fn whole_chunk_at(&mut self, at: u64) -> io::Result<bool> {
        let header = self.header(at)?;
        Ok(header.is_some_and(|(_, bytes)| at + CHUNK_HEADER_BYTES + bytes <= self.file_bytes))
    }

    fn chunk(&mut self, id: Id, start: u64, bytes: u64) -> io::Result<Chunk> {
        let end = start + bytes;
        let padded = (end + bytes % 2).min(self.file_bytes);
        // Some writers leave out the pad byte after a body of odd size.
        let unpadded = padded > end && !self.whole_chunk_at(padded)? && self.whole_chunk_at(end)?;
        Ok(Chunk {
            id,
            body: start..end,
            next: if unpadded { end } else { padded },
        })
    }

    /// Whether there is more audio than stated. A recorder that crashes leaves a size of zero, or
    /// the one from its last update. `closed` says that the file as a whole has its stated size.
    fn audio_goes_on(&mut self, start: u64, bytes: u64, closed: bool) -> io::Result<bool> {
        let next = self.chunk(self.form.audio_id(), start, bytes)?.next;
        let following = read_at(self.source, next, CHUNK_HEADER_BYTES)?;
        if self.whole_chunk_at(next)?
            // A chunk that is cut off.
            || trailer::metadata_bytes(self.form, &following).is_some()
            || APPENDED_TAGS.iter().any(|tag| following.starts_with(tag))
        {
            return Ok(false);
        }
        // An AIFF's audio chunk opens with eight bytes that are no audio.
        let empty = bytes <= if self.form == Form::Aiff { 8 } else { 0 };
        let stray_bytes = self.file_bytes - next;
        Ok(if empty {
            stray_bytes > 0
        } else {
            stray_bytes > MAX_PADDING_BYTES && !(closed && self.only_zeros_from(next)?)
        })
    }

    /// Whether the rest of the file is room that a recorder reserved and did not use.
    fn only_zeros_from(&mut self, at: u64) -> io::Result<bool> {
        self.source.seek(SeekFrom::Start(at))?;
        let mut bytes = BufReader::new(&mut *self.source).bytes();
        Ok(bytes
            .find(|byte| !matches!(byte, Ok(0)))
            .transpose()?
            .is_none())
    }
}

/// The name and place of each item in the body of a WAV `LIST` chunk.
pub fn list_items(form: Form, list: &[u8]) -> Vec<(Id, Range<usize>)> {
    let (mut items, mut at) = (Vec::new(), size_of::<Id>());
    while let Some(id) = list.get(at..).and_then(<[u8]>::first_chunk)
        && let Some(bytes) = form.field(list, at + 4, 4)
        && bytes <= (list.len() - at - 8) as u64
    {
        let body = at + 8..at + 8 + bytes as usize;
        at = body.end.next_multiple_of(2);
        items.push((*id, body));
    }
    items
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
