//! Finds where the metadata after the audio starts, working back from the end of the file.

use std::collections::HashSet;
use std::io::{self, Read, Seek};

use super::bytes::read_at;
use super::form::{CHUNK_HEADER_BYTES, Form, MAX_LOADED_BYTES};

const ID3V1_BYTES: usize = 128;
/// The size of an APE tag's footer, and of its optional header.
const APE_FOOTER_BYTES: usize = 32;
/// The size of an ID3v2 tag's header, and of the footer of an appended one.
pub const ID3_HEADER_BYTES: usize = 10;
/// One tag of each kind.
const MAX_TAGS: usize = 3;

/// The size between an ID3v2 tag's header and footer, which either states in seven-bit digits.
pub fn id3_body_bytes(digits: &[u8]) -> u64 {
    let append = |bytes, &digit| bytes << 7 | u64::from(digit);
    digits.iter().fold(0, append)
}

/// Where the ID3 and APE tags start that players append to any kind of file, or else its end.
pub fn tags_start(source: &mut (impl Read + Seek), file_bytes: u64) -> io::Result<u64> {
    let mut start = file_bytes;
    for _ in 0..MAX_TAGS {
        let from = start.saturating_sub(ID3V1_BYTES as u64);
        let tail = read_at(source, from, start - from)?;
        match last_tag_bytes(&tail).and_then(|bytes| start.checked_sub(bytes)) {
            Some(earlier) => start = earlier,
            None => break,
        }
    }
    Ok(start)
}

fn last_tag_bytes(tail: &[u8]) -> Option<u64> {
    if let Some(footer) = tail.last_chunk::<APE_FOOTER_BYTES>()
        && footer.starts_with(b"APETAGEX")
    {
        let headers = Form::Riff.field(footer, 20, 4)? >> 31;
        Some(Form::Riff.field(footer, 12, 4)? + headers * APE_FOOTER_BYTES as u64)
    } else if let Some([b'3', b'D', b'I', _, _, _, size @ ..]) =
        tail.last_chunk::<ID3_HEADER_BYTES>()
    {
        Some(id3_body_bytes(size) + 2 * ID3_HEADER_BYTES as u64)
    } else {
        let tag = tail.last_chunk::<ID3V1_BYTES>()?;
        tag.starts_with(b"TAG").then_some(ID3V1_BYTES as u64)
    }
}

/// Where audio of unknown length, which starts at `start`, gives way to chunks or tags.
///
/// Samples may spell a name by chance. But they hardly also state a size that leads exactly to the
/// next chunk, to the end of the file, or to the `stated_end` of a file that is cut off.
pub fn audio_end(
    source: &mut (impl Read + Seek),
    form: Form,
    start: u64,
    stated_end: u64,
    file_bytes: u64,
) -> io::Result<u64> {
    let mut end = tags_start(source, file_bytes)?.max(start);
    let mut boundaries = HashSet::from([end, stated_end.max(end)]);
    let from = end.saturating_sub(MAX_LOADED_BYTES).max(start);
    let tail = read_at(source, from, end - from)?;
    for (offset, header) in tail.windows(CHUNK_HEADER_BYTES as usize).enumerate().rev() {
        if let Some(bytes) = metadata_bytes(form, header) {
            let at = from + offset as u64;
            let next = at + CHUNK_HEADER_BYTES + bytes;
            if boundaries.contains(&next) || boundaries.contains(&(next + bytes % 2)) {
                boundaries.insert(at);
                end = at;
            }
        }
    }
    Ok(end)
}

/// The size in `header`, if it has a name and a size such as real chunks of metadata have.
pub fn metadata_bytes(form: Form, header: &[u8]) -> Option<u64> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b" _()".contains(byte);
    header.get(..4).filter(|id| id.iter().all(in_name))?;
    form.field(header, 4, 4)
        .filter(|&bytes| bytes <= MAX_LOADED_BYTES)
}
