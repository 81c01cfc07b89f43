//! Lossless files whose header does not tell the truth about their audio.

use crate::samples::*;
use crate::sandbox::Sandbox;

const WRONG_LENGTH: &str = "states a wrong length";

fn with(file: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    [&file[..at], bytes, &file[at + bytes.len()..]].concat()
}

fn wav_before(chunks: &[u8]) -> Vec<u8> {
    riff(&[
        chunk(b"fmt ", &Pcm::INT_16.format()),
        chunk(b"data", &Pcm::INT_16.data(&damaged())),
        chunks.to_vec(),
    ])
}

fn notes() -> Vec<u8> {
    chunk(b"iXML", &b"<NOTE>a note</NOTE>".repeat(401))
}

fn id3v1() -> Vec<u8> {
    [&b"TAG"[..], &[b'x'; 125]].concat()
}

#[test]
fn a_wav_with_a_wrong_length_is_read_up_to_its_metadata_and_gets_a_true_header() {
    let sandbox = Sandbox::new();
    let chunks = [notes(), cues(&[(1..9, "region")])].concat();
    for whole in [
        wav_before(&[]),
        wav_before(&chunks),
        [wav_before(&chunks), id3v1()].concat(),
    ] {
        for stated in [0, 40_000, u32::MAX as usize] {
            let messages = sandbox.convert(with(&whole, 40, &words(&[stated])), "out.wav");
            assert!(messages.contains(WRONG_LENGTH), "{messages}");
            assert!(sandbox.read("out.wav") == whole, "{stated}");
        }
    }
}

#[test]
fn neither_a_chunk_that_is_cut_off_nor_reserved_room_is_audio() {
    let sandbox = Sandbox::new();
    let whole = wav_before(&notes());
    let cut = &whole[..whole.len() - 100];
    for input in [cut, &wav_before(&[0; 10_000])] {
        assert!(!sandbox.convert(input, "out.wav").contains(WRONG_LENGTH));
        assert!(sandbox.read("out.wav") == input);
        assert!(sandbox.audio("out.wav") == sandbox.audio("in.wav"));
    }
    sandbox.convert(with(cut, 40, &[0; 4]), "out.flac");
    assert!(sandbox.audio("out.flac") == sandbox.audio("in.wav"));
}

#[test]
fn an_aiff_with_a_wrong_length_is_read_to_its_end_and_gets_a_true_header() {
    let sandbox = Sandbox::new();
    let whole = Pcm::INT_16.aiff("", &damaged());
    for at in [body_at(&whole, b"COMM") + 2, body_at(&whole, b"SSND") - 4] {
        for stated in [0_u32, 16_000, 1_000_000] {
            let messages = sandbox.convert(with(&whole, at, &stated.to_be_bytes()), "out.aiff");
            assert!(messages.contains(WRONG_LENGTH), "{messages}");
            assert!(sandbox.read("out.aiff") == whole, "{stated} at {at}");
        }
    }
}

fn with_flac() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.convert(sandbox.read("in.wav"), "in.flac");
    let flac = sandbox.read("in.flac");
    (sandbox, flac)
}

#[test]
fn only_tags_may_follow_the_stated_length_of_a_flac() {
    let (sandbox, flac) = with_flac();
    let stating = |frames: u32| with(&flac, 22, &frames.to_be_bytes());
    for input in [
        stating(8192),
        stating(8000),
        flac.repeat(2),
        [&flac[..], &id3v1(), &flac].concat(),
    ] {
        sandbox.write("bad.flac", input);
        sandbox.refuses("repair bad.flac -o out.flac", "after its stated length");
    }
    let ape = [
        &b"an item"[..],
        b"APETAGEX",
        &words(&[2000, 39, 1, 0, 0, 0]),
    ]
    .concat();
    for tags in [id3v1(), [ape, id3v1()].concat()] {
        sandbox.convert([&flac[..], &tags].concat(), "out.flac");
        assert!(sandbox.audio("out.flac") == sandbox.audio("in.wav"));
    }
}

#[test]
fn a_flac_that_fails_its_checksum_gets_a_note() {
    let (sandbox, flac) = with_flac();
    for (checksum, noted) in [(&flac[26..42], false), (&[0; 16], false), (&[7; 16], true)] {
        let messages = sandbox.convert(with(&flac, 26, checksum), "out.flac");
        assert_eq!(messages.contains("MD5"), noted, "{messages}");
    }
}
