//! Bytes at a place in a file, and the text in them.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};
#[cfg(feature = "cli")]
use std::{io::Write, ops::Range};

use encoding_rs::WINDOWS_1252;

/// Up to `bytes` bytes from `at`: fewer at the end of the source.
pub fn read_at(source: &mut (impl Read + Seek), at: u64, bytes: u64) -> io::Result<Vec<u8>> {
    source.seek(SeekFrom::Start(at))?;
    let mut read = Vec::new();
    source.take(bytes).read_to_end(&mut read)?;
    Ok(read)
}

#[cfg(feature = "cli")]
pub fn write_at(file: &mut (impl Write + Seek), at: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at))?;
    file.write_all(bytes)
}

/// Copies exactly this part of `source`.
#[cfg(feature = "cli")]
pub fn copy(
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

/// Text whose encoding only a byte-order mark can state. Without one, what is not UTF-8 is taken
/// for Windows-1252, which includes Latin-1.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let likely = str::from_utf8(bytes).map_or(WINDOWS_1252, |_| encoding_rs::UTF_8);
    likely.decode(bytes).0
}

/// The text of a field that may end in a zero byte.
pub fn text(field: &[u8]) -> String {
    decode(field.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
