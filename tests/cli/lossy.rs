//! Lossy files that are joined or damaged keep their audio and their timing, or say that they do not.

use std::io::Cursor;

use symphonia::core::checksum::Crc32;
use symphonia::core::formats::FormatReader;
use symphonia::core::io::{MediaSourceStream, Monitor};
use symphonia::default::formats::OggReader;

use crate::samples::*;
use crate::sandbox::Sandbox;

const MP3: &[u8] = include_bytes!("../data/sweep.mp3");
const M4A: &[u8] = include_bytes!("../data/sweep.m4a");
const OGG: &[u8] = include_bytes!("../data/sweep.ogg");
/// The sweep's 30 MP3 frames of 576 samples are the last bytes of the file.
const MP3_FRAME_BYTES: usize = 144;

/// The samples, and the messages.
fn decode(bytes: impl AsRef<[u8]>) -> (Vec<f32>, String) {
    let sandbox = Sandbox::new();
    sandbox.write("input", bytes);
    let (_, messages) = sandbox.run("detect input");
    (sandbox.audio("input").remove(0), messages)
}

#[test]
fn sound_files_get_no_note() {
    for file in [MP3, M4A, OGG] {
        let (_, messages) = decode(file);
        assert!(!messages.contains("note:"), "{messages}");
    }
}

#[test]
fn joined_mp3s_are_read_whole() {
    let ((one, _), (both, messages)) = (decode(MP3), decode(MP3.repeat(2)));
    assert!(messages.contains("longer than stated"), "{messages}");
    // Only the first encoder's delay is known.
    assert_eq!(both.len(), 2 * 30 * 576 - 1105);
    assert!(both.starts_with(&one));
}

#[test]
fn an_mp3_is_not_cut_at_a_length_guessed_from_its_first_frames() {
    let frames = &MP3[MP3.len() - 30 * MP3_FRAME_BYTES..];
    // Silence at a quarter of the bit rate.
    let quiet = [&[0xFF, 0xF3, 0x18, 0xC4][..], &[0; 32]].concat();
    let (samples, messages) = decode([frames, &quiet.repeat(40)].concat());
    assert_eq!(samples.len(), 70 * 576);
    assert!(!messages.contains("stated"), "{messages}");
}

#[test]
fn an_mp3_that_lost_frames_gets_a_note() {
    let (head, tail) = MP3.split_at(MP3.len() - 10 * MP3_FRAME_BYTES);
    for input in [head, &[head, &tail[MP3_FRAME_BYTES..]].concat()] {
        let (_, messages) = decode(input);
        assert!(messages.contains("shorter than stated"), "{messages}");
    }
}

/// The Ogg sweep's headers, and its audio in pages of four packets, each with its end time.
fn ogg_pages() -> (&'static [u8], Vec<(Vec<u8>, usize)>) {
    let stream = MediaSourceStream::new(Box::new(Cursor::new(OGG)), Default::default());
    let mut reader = OggReader::try_new(stream, Default::default()).unwrap();
    let packets: Vec<_> = std::iter::from_fn(|| reader.next_packet().unwrap()).collect();
    let pages = packets.chunks(4).enumerate().map(|(index, group)| {
        let last = group.last().unwrap();
        let end = last.pts.get() as usize + last.dur.get() as usize;
        let flags = if end == RATE { 4 } else { 0 };
        let fields = words(&[end, 0, last.track_id as usize, index + 2, 0]);
        let mut page = [&b"OggS"[..], &[0, flags], &fields, &[group.len() as u8]].concat();
        page.extend(
            group
                .iter()
                .map(|packet| u8::try_from(packet.data.len()).unwrap()),
        );
        page.extend(group.iter().flat_map(|packet| &packet.data));
        let mut checksum = Crc32::new(0);
        checksum.process_buf_bytes(&page);
        page[22..26].copy_from_slice(&checksum.crc().to_le_bytes());
        (page, end)
    });
    let mut starts = (0..).filter(|&at| OGG[at..].starts_with(b"OggS"));
    (&OGG[..starts.nth(2).unwrap()], pages.collect())
}

#[test]
fn a_damaged_ogg_page_becomes_silence_in_its_own_place() {
    let ((headers, pages), (whole, _)) = (ogg_pages(), decode(OGG));
    let spoilt = |lost: usize, byte: usize| {
        let mut pages = pages.clone();
        pages[lost].0[byte] ^= 1;
        let bytes = pages.iter().flat_map(|(page, _)| page);
        Vec::from_iter(headers.iter().chain(bytes).copied())
    };
    for (lost, byte) in [(0, 0), (3, 0), (3, 40)] {
        let (samples, messages) = decode(spoilt(lost, byte));
        assert!(messages.contains("read as silence"), "{messages}");
        // The packet after the hole is lost with it.
        let start = lost.checked_sub(1).map_or(0, |before| pages[before].1);
        let end = pages[lost].1 + 512;
        let mut expected = whole.clone();
        expected[start..end].fill(0.0);
        assert_eq!(samples.len(), RATE, "page {lost}");
        assert!(samples == expected, "page {lost}");
    }
    // No timestamp jumps after the last page.
    assert_eq!(decode(spoilt(pages.len() - 2, 40)).0.len(), RATE);

    let sandbox = Sandbox::new();
    sandbox.write("bad.ogg", spoilt(0, 40));
    sandbox.refuses("detect bad.ogg", "damaged");
}
