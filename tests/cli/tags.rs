//! What goes with the audio into another format.

use lacuna::files::audio::Reader;

use crate::samples::*;
use crate::sandbox::Sandbox;

/// Converts `input` to FLAC and that to WAV, and expects these tags in both.
fn expect_tags(input: Vec<u8>, expected: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    sandbox.convert(input, "out.flac");
    sandbox.convert(sandbox.read("out.flac"), "out.wav");
    for output in ["out.flac", "out.wav"] {
        let tags = Reader::open(&sandbox.path(output)).unwrap().tags().unwrap();
        for &(name, value) in expected {
            assert_eq!(tags.get(name), Some(value), "{output}");
        }
    }
}

#[test]
fn info_text_may_be_latin_1_or_utf_8() {
    let items = [
        b"INFO".to_vec(),
        chunk(b"INAM", b"Caf\xE9\0"),
        chunk(b"IART", "Dvořák\0".as_bytes()),
        chunk(b"IPRT", b"3\0"),
    ];
    let wav = riff(&[
        chunk(b"fmt ", &Pcm::INT_16.format()),
        chunk(b"LIST", &items.concat()),
        chunk(b"data", &Pcm::INT_16.data(&clean())),
    ]);
    expect_tags(
        wav,
        &[
            ("TITLE", "Café"),
            ("ARTIST", "Dvořák"),
            ("TRACKNUMBER", "3"),
        ],
    );
}

#[test]
fn an_id3_chunk_is_carried_over() {
    let sized = |body: &[u8]| (body.len() as u32).to_be_bytes();
    let frame = |id: &[u8], text: &[u8]| [id, &sized(text), &[0; 2], text].concat();
    let frames = [
        frame(b"TALB", b"\x03Album"),
        frame(b"TXXX", b"\x03comment\0Side B"),
    ]
    .concat();
    let tag = [&b"ID3\x04\0\0"[..], &sized(&frames), &frames].concat();
    let mut aiff = [
        &Pcm::INT_16.aiff("", &clean())[..],
        b"ID3 ",
        &sized(&tag),
        &tag,
    ]
    .concat();
    let size = sized(&aiff[8..]);
    aiff[4..8].copy_from_slice(&size);
    expect_tags(aiff, &[("ALBUM", "Album"), ("COMMENT", "Side B")]);
}

#[test]
fn a_rear_pair_of_loudspeakers_passes_through_flac() {
    let sandbox = Sandbox::new();
    let mut format = Pcm::INT_16.format();
    format[..2].copy_from_slice(&[0xFE, 0xFF]);
    format.extend(words(&[
        22 | 16 << 16,
        0x30,
        1,
        0x0010_0000,
        0xAA00_0080,
        0x719B_3800,
    ]));
    let wav = riff(&[
        chunk(b"fmt ", &format),
        chunk(b"data", &Pcm::INT_16.data(&clean())),
    ]);
    sandbox.convert(&wav, "out.flac");
    sandbox.convert(sandbox.read("out.flac"), "out.wav");
    assert!(sandbox.read("out.wav") == wav);
}
