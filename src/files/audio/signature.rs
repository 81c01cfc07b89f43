//! What the first bytes of a file show it to be.

use std::io;
use std::path::Path;

use crate::files::bytes::read_at;
use crate::files::form::Form;

/// Enough for two packs of a program stream, wherever a recording of one starts.
pub(super) const HEAD_BYTES: u64 = 8192;
/// Containers and streams that only ffmpeg reads, by their opening bytes.
const OPENINGS: [(&[u8], &str); 17] = [
    (b"riff", "Wave64"),
    (b"caff", "CAF"),
    (b".snd", "AU"),
    (b"wvpk", "WavPack"),
    (b"MAC ", "Monkey's Audio"),
    (b"TTA1", "TTA"),
    (b"tBaK", "TAK"),
    (b"DSD ", "DSD"),
    (b"FRM8", "DSD"),
    (b"#!AMR", "AMR"),
    (b"\x1A\x45\xDF\xA3", "Matroska or WebM"),
    (b"\x06\x0E\x2B\x34", "MXF"),
    (b"\x30\x26\xB2\x75", "Windows Media"),
    (b"FLV\x01", "FLV"),
    (b".RMF", "RealMedia"),
    (b"nut/", "NUT"),
    (b"\x1F\x07\x00", "DV"),
];
/// Brands of MP4's container that hold photographs.
const PHOTO_BRANDS: [&[u8]; 5] = [b"heic", b"heix", b"mif1", b"avif", b"crx "];

/// The name of a format that only ffmpeg reads. The search for MP3 frames could go astray in one.
pub(super) fn foreign(head: &[u8]) -> Option<&'static str> {
    // Packets of 188 bytes, which cameras and satellites extend, each start with this byte.
    let synced = |start, step| (0..8).all(|packet| head.get(start + packet * step) == Some(&0x47));
    let transport = [188, 192, 204]
        .into_iter()
        .any(|step| (0..step).any(|start| synced(start, step) && head[start + 1] != 0x47));
    if let Some((_, name)) = OPENINGS
        .iter()
        .find(|(opening, _)| head.starts_with(opening))
    {
        Some(name)
    } else if head.starts_with(b"RIFF") && head.get(8..12) == Some(b"AVI ") {
        Some("AVI")
    } else if transport || head.array_windows().any(|code| code == b"\0\0\x01\xBA") {
        Some("an MPEG stream")
    } else {
        None
    }
}

/// Whether it opens as MP4, MOV, Ogg, MP3 or ADTS do.
pub(super) fn is_familiar(head: &[u8]) -> bool {
    matches!(head, [b'I', b'D', b'3', 2..=4, ..] | [0xFF, 0xE2 | 0xE3 | 0xF0..=0xF3 | 0xF8..=0xFB, ..])
        || head.starts_with(b"OggS")
        || matches!(head.get(4..8), Some(b"ftyp" | b"moov" | b"mdat" | b"wide"))
}

/// Whether a file holds audio or video, by its content.
pub fn looks_like_audio(path: &Path) -> io::Result<bool> {
    let head = read_at(&mut crate::files::open(path)?, 0, HEAD_BYTES)?;
    let photo = head
        .get(8..12)
        .is_some_and(|brand| PHOTO_BRANDS.contains(&brand));
    Ok(!photo
        && (Form::of(&head).is_some()
            || head.starts_with(b"fLaC")
            || is_familiar(&head)
            || foreign(&head).is_some()))
}
