//! The places where an Ogg file has lost pages.
//!
//! The decoder library passes over them, and times the next page as if nothing were missing. Its
//! timestamps jump a page later. So the jump gives the length of a hole, and the pages its place.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Seek};

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;
use symphonia::core::packet::Packet;

use crate::files::bytes::read_at;
use crate::files::form::Form;

pub(super) const MAX_PAGE_PACKETS: usize = 255;
const CAPTURE: &[u8] = b"OggS";
/// A page's header up to its table of segments, whose count is the last byte.
const HEADER_BYTES: usize = 27;
/// How much is searched at a time for the next page.
const SEARCH_BYTES: u64 = 4096;
/// An hour at 48 kHz. A longer jump is a wrong timestamp, and silence for it could fill the disk.
const MAX_HOLE_FRAMES: i64 = 3600 * 48_000;

#[derive(Default)]
pub(super) struct Holes {
    /// The stream and the timestamp at which each starts.
    starts: HashSet<(u32, i64)>,
    /// The last timestamp of each stream.
    ends: HashMap<u32, i64>,
}

impl Holes {
    /// Walks the pages. A file of another kind has no holes.
    pub(super) fn find(source: &mut (impl Read + Seek), file_bytes: u64) -> io::Result<Self> {
        let mut holes = Self::default();
        if read_at(source, 0, CAPTURE.len() as u64)? != CAPTURE {
            return Ok(holes);
        }
        let (mut at, mut damaged, mut numbers) = (0, false, HashMap::new());
        while at < file_bytes {
            let Some(page) = sound_page(source, at)? else {
                (at, damaged) = (next_capture(source, at + 1)?, true);
                continue;
            };
            let field = |at, width| Form::Riff.field(&page, at, width).unwrap_or(0);
            let (time, stream, number) = (field(6, 8) as i64, field(14, 4) as u32, field(18, 4));
            let end = holes.ends.entry(stream).or_default();
            let skips = numbers
                .insert(stream, number)
                .is_some_and(|last| number > last + 1);
            // A recording of a broadcast skips from the headers to where it tuned in.
            if skips && (*end > 0 || damaged) {
                holes.starts.insert((stream, *end));
            }
            // A page on which no packet ends has the time -1.
            *end = time.max(*end);
            at += page.len() as u64;
        }
        Ok(holes)
    }

    /// Whether `packet`, which is the next in order, follows a hole. Each hole is told once.
    pub(super) fn precede(&mut self, packet: &Packet) -> bool {
        let stream = packet.track_id;
        self.starts.remove(&(stream, packet.pts.get())) || self.starts.remove(&(stream, 0))
    }

    /// The frames that are missing before `packets`, which are over a page or all that is left.
    pub(super) fn measure(&self, packets: &[Packet]) -> Option<u64> {
        let start = |packet: &Packet| {
            packet
                .pts
                .get()
                .saturating_add(packet.trim_start.get() as i64)
        };
        let end = |packet: &Packet| start(packet).saturating_add(packet.dur.get() as i64);
        let (first, last) = (packets.first()?, packets.last()?);
        let mut jumps = packets
            .windows(2)
            .map(|pair| start(&pair[1]).saturating_sub(end(&pair[0])));
        let frames = if first.trim_start.get() > 0 {
            // The first page that is read has its true time.
            start(first)
        } else if let Some(jump) = jumps.find(|&jump| jump > 0) {
            jump
        } else if packets.len() <= MAX_PAGE_PACKETS {
            self.ends.get(&last.track_id)?.saturating_sub(end(last))
        } else {
            0
        };
        (1..=MAX_HOLE_FRAMES)
            .contains(&frames)
            .then_some(frames as u64)
    }
}

/// The page at `at`, if there is one that matches its checksum.
fn sound_page(source: &mut (impl Read + Seek), at: u64) -> io::Result<Option<Vec<u8>>> {
    let head = read_at(source, at, (HEADER_BYTES + MAX_PAGE_PACKETS) as u64)?;
    let table = head
        .get(HEADER_BYTES - 1)
        .and_then(|&count| head[HEADER_BYTES..].get(..count.into()));
    let Some(table) = table.filter(|_| head.starts_with(CAPTURE)) else {
        return Ok(None);
    };
    let body_bytes: u64 = table.iter().copied().map(u64::from).sum();
    let page = read_at(source, at, (HEADER_BYTES + table.len()) as u64 + body_bytes)?;
    let mut checksum = Crc32::new(0);
    for part in [&head[..22], &[0; 4], page.get(26..).unwrap_or_default()] {
        checksum.process_buf_bytes(part);
    }
    Ok((checksum.crc().to_le_bytes() == head[22..26]).then_some(page))
}

/// The next place from `at` on where a page may start.
fn next_capture(source: &mut (impl Read + Seek), at: u64) -> io::Result<u64> {
    let bytes = read_at(source, at, SEARCH_BYTES + CAPTURE.len() as u64)?;
    let found = bytes
        .windows(CAPTURE.len())
        .position(|bytes| bytes == CAPTURE);
    Ok(at + found.map_or(SEARCH_BYTES, |offset| offset as u64))
}
