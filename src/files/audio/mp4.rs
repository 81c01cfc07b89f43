//! The part of an MP4 track that is meant to be heard. An AAC encoder adds samples at both ends,
//! and editors hide them, so marks only line up if they are dropped here too.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use super::AudioError;
use crate::files::bytes::read_at;
use crate::files::form::{Form, Id};

/// A level of an audio file's index has a handful of boxes; a search gives up after this many.
const MAX_BOXES: usize = 256;
/// Enough of a box for a header, or to see that a list has several edits.
const HEAD_BYTES: u64 = 256;

/// The edit of the first sound track in seconds, if the file is an MP4 that has one.
pub(super) fn edit_seconds(
    source: &mut (impl Read + Seek),
    file_bytes: u64,
) -> Result<Option<Range<f64>>, AudioError> {
    let Some(movie) = boxes(source, 0..file_bytes, b"moov")?.pop() else {
        return Ok(None);
    };
    for track in boxes(source, movie.clone(), b"trak")? {
        if load(source, track.clone(), &[b"mdia", b"hdlr"])?.get(8..12) == Some(b"soun") {
            let movie_header = load(source, movie, &[b"mvhd"])?;
            let media_header = load(source, track.clone(), &[b"mdia", b"mdhd"])?;
            let list = load(source, track, &[b"edts", b"elst"])?;
            return match &edits(&list)[..] {
                [] => Ok(None),
                [edit] => Ok(seconds(edit, &movie_header, &media_header)),
                _ => Err(AudioError::NeedsFfmpeg("an MP4 that was edited".into())),
            };
        }
    }
    Ok(None)
}

/// The major brand, which tells an MP4 from a MOV. A tag of that name may be an earlier file's.
pub(super) fn brand(source: &mut (impl Read + Seek)) -> io::Result<Option<String>> {
    let head = read_at(source, 4, 8)?;
    let brand = head.strip_prefix(b"ftyp");
    Ok(brand.and_then(|brand| Some(str::from_utf8(brand).ok()?.to_owned())))
}

/// Whether the index comes before the media, so that the file plays while it is downloaded.
pub(super) fn starts_fast(source: &mut (impl Read + Seek)) -> io::Result<bool> {
    let whole = 0..source.seek(SeekFrom::End(0))?;
    let index = boxes(source, whole.clone(), b"moov")?;
    let media = boxes(source, whole, b"mdat")?;
    Ok((index.first().zip(media.first())).is_some_and(|(index, media)| index.start < media.start))
}

/// Times have 64 bits in version 1 of a box, and 32 in version 0.
fn width(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}

/// The length and the start of each edit that plays audio. The others are pauses, and start at -1.
fn edits(list: &[u8]) -> Vec<[u64; 2]> {
    let (width, count) = (width(list), field(list, 4, 4).unwrap_or(0));
    let entries = list
        .get(8..)
        .unwrap_or_default()
        .chunks_exact(2 * width + 4);
    let played = entries
        .take(count as usize)
        .filter(|entry| entry[width] < 0x80);
    played
        .filter_map(|entry| Some([field(entry, 0, width)?, field(entry, width, width)?]))
        .collect()
}

fn seconds(
    &[length, start]: &[u64; 2],
    movie_header: &[u8],
    media_header: &[u8],
) -> Option<Range<f64>> {
    let ticks_a_second = |header: &[u8]| {
        Some(field(header, 4 + 2 * width(header), 4).filter(|&ticks| ticks > 0)? as f64)
    };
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
    read_at(
        source,
        within.start,
        (within.end - within.start).min(HEAD_BYTES),
    )
}

/// MP4 is big-endian, as AIFF is.
fn field(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Form::Aiff.field(bytes, at, width)
}
