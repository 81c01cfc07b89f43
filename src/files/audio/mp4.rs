//! The part of an MP4 track that is meant to be heard. An AAC encoder adds samples at both ends,
//! and editors hide them, so marks only line up if they are dropped here too.

use std::io::{self, Read, Seek};
use std::ops::Range;

use crate::files::bytes::read_at;
use crate::files::form::{Form, Id};

/// A level of an audio file's index has a handful of boxes; a search gives up after this many.
const MAX_BOXES: usize = 256;

/// The edit of the first sound track in seconds, if the file is an MP4 that has one.
pub(super) fn edit_seconds(
    source: &mut (impl Read + Seek),
    file_bytes: u64,
) -> io::Result<Option<Range<f64>>> {
    let Some(movie) = boxes(source, 0..file_bytes, b"moov")?.pop() else {
        return Ok(None);
    };
    for track in boxes(source, movie.clone(), b"trak")? {
        if load(source, track.clone(), &[b"mdia", b"hdlr"])?.get(8..12) == Some(b"soun") {
            let movie_header = load(source, movie, &[b"mvhd"])?;
            let media_header = load(source, track.clone(), &[b"mdia", b"mdhd"])?;
            return Ok(only_edit(
                &load(source, track, &[b"edts", b"elst"])?,
                &movie_header,
                &media_header,
            ));
        }
    }
    Ok(None)
}

fn only_edit(list: &[u8], movie_header: &[u8], media_header: &[u8]) -> Option<Range<f64>> {
    // Times have 64 bits in version 1 of a box, and 32 in version 0.
    let width = |body: &[u8]| if body.first() == Some(&1) { 8 } else { 4 };
    let ticks_a_second = |header: &[u8]| {
        Some(field(header, 4 + 2 * width(header), 4).filter(|&ticks| ticks > 0)? as f64)
    };
    let (length, start) = (
        field(list, 8, width(list))?,
        field(list, 8 + width(list), width(list))?,
    );
    if field(list, 4, 4)? != 1 || start > i32::MAX as u64 {
        return None;
    }
    let start = start as f64 / ticks_a_second(media_header)?;
    let length = if length == 0 {
        f64::INFINITY
    } else {
        length as f64 / ticks_a_second(movie_header)?
    };
    Some(start..start + length)
}

/// The bodies of the boxes with this name.
fn boxes(
    source: &mut (impl Read + Seek),
    mut within: Range<u64>,
    id: &Id,
) -> io::Result<Vec<Range<u64>>> {
    let mut found = Vec::new();
    for _ in 0..MAX_BOXES {
        let header = read_at(source, within.start, 16)?;
        let (header_bytes, bytes) = match field(&header, 0, 4) {
            Some(1) => (16, field(&header, 8, 8)),
            bytes => (8, bytes),
        };
        let Some(bytes) =
            bytes.filter(|bytes| (header_bytes..=within.end - within.start).contains(bytes))
        else {
            break;
        };
        if header.get(4..8) == Some(id) {
            found.push(within.start + header_bytes..within.start + bytes);
        }
        within.start += bytes;
    }
    Ok(found)
}

/// The first bytes of the box at the end of `path`, or none.
fn load(
    source: &mut (impl Read + Seek),
    mut within: Range<u64>,
    path: &[&Id],
) -> io::Result<Vec<u8>> {
    for id in path {
        within = boxes(source, within, id)?.pop().unwrap_or_default();
    }
    read_at(source, within.start, (within.end - within.start).min(32))
}

/// MP4 is big-endian, as AIFF is.
fn field(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Form::Aiff.field(bytes, at, width)
}
