//! Seeded mutations of valid files: the parsers return, never panic, and allocate in proportion.

#![cfg(feature = "cli")]

#[allow(dead_code)]
#[path = "cli/samples.rs"]
mod samples;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{Cursor, Write};

use fastrand::Rng;
use lacuna::dsp::SampleRate;
use lacuna::files::audio::{AudioError, Cuts, Reader, Writer};
use lacuna::files::marks;
use lacuna::stream::Position;
use samples::*;
use tempfile::NamedTempFile;

/// The seeds are a few kilobytes, so more than this in one piece was taken from a size field.
const MAX_ALLOCATION_BYTES: usize = 1 << 20;

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

/// Notes the largest request of each thread.
struct Watchful;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

/// Gives `accepts` mutants of each seed, of which it must accept some and refuse some.
fn mutate(seeds: &[Vec<u8>], rounds: usize, tokens: &[&[u8]], accepts: impl Fn(&[u8]) -> bool) {
    let mut random = Rng::with_seed(1);
    for seed in seeds {
        assert!(accepts(seed), "{}", seed.escape_ascii());
        let mut accepted = 0;
        for _ in 0..rounds {
            let mut bytes = seed.clone();
            for _ in 0..random.usize(1..4) {
                let (at, token) = (
                    random.usize(..=bytes.len()),
                    *random.choice(tokens).unwrap(),
                );
                let end = |length: usize| (at + length).min(bytes.len());
                match random.u8(..8) {
                    0 => bytes.truncate(at),
                    1 => drop(bytes.drain(at..end(random.usize(..9)))),
                    2 => drop(bytes.splice(at..at, token.iter().copied())),
                    3 | 4 => drop(bytes.splice(at..end(1), [random.u8(..)])),
                    _ => drop(bytes.splice(at..end(token.len()), token.iter().copied())),
                }
            }
            LARGEST.set(0);
            accepted += usize::from(accepts(&bytes));
            assert!(
                LARGEST.get() < MAX_ALLOCATION_BYTES,
                "{} bytes for {}",
                LARGEST.get(),
                bytes.escape_ascii()
            );
        }
        assert!((1..rounds).contains(&accepted));
    }
}

const SIZES: [&[u8]; 7] = [
    &[0; 4],
    &[0xFF; 4],
    &[0xFF; 8],
    &[0xFF, 0xFF, 0xFF, 0x7F],
    &[0x7F, 0xFF],
    &[1, 0, 0, 0],
    &[0, 0, 0, 1],
];

fn rich_wav() -> Vec<u8> {
    let data = Pcm::INT_16.data(&clean()[..20]);
    riff(&[
        chunk(b"fmt ", &Pcm::INT_16.format()),
        chunk(b"fact", &words(&[20])),
        chunk(b"PEAK", &words(&[1, 0, 0, 0, 0, 0])),
        chunk(b"LIST", &[b"INFO", &chunk(b"INAM", b"odd")[..]].concat()),
        chunk(b"data", &data),
        cues(&[(1..9, "region"), (12..12, "point")]),
        chunk(
            b"smpl",
            &words(&[0, 0, 0, 60, 0, 0, 0, 1, 0, 1, 0, 1, 15, 0, 0]),
        ),
        chunk(b"MD5 ", &md5::compute(&data).0),
    ])
}

#[test]
fn marker_files() {
    let lists = [
        "start_sample,end_sample,channel,label\n100,200,,\"a, b\"\n48 000,48100.0,2,é\n",
        "1,5\t1,6\tzeros [channel 2]\n\\\t1\t2\n",
        "#;Name;Start;End;Length\nR1;a;1:00:01.020;1:00:01.030;0.01\nM1;b;2.5;;\n",
        "Name\tStart\tDuration\tTime Format\n\t48960\t480\t44100 Hz\n",
        "Name\tStart\tDuration\tTime Format\na\t0:01:37\t0:00:02\tCD 75 fps\n",
        "SESSION NAME:\ta\nSAMPLE RATE:\t48000.0\n#\tLOCATION\tTIME REFERENCE\tUNITS\tNAME\n1\t0:01\t48000\tSamples\ta [cut]\n",
        "Marker file version: 1\nTime format: Samples\nRegion\t16320\t16480\t\n",
    ];
    let seeds: Vec<_> = lists
        .map(Vec::from)
        .into_iter()
        .chain([rich_wav()])
        .collect();
    let text = [
        "\n",
        "\r",
        "\t",
        "\"",
        ",",
        ";",
        ":",
        ".",
        "-",
        "1e308",
        "NaN",
        "9223372036854775807",
        "İ",
        "\u{feff}",
    ];
    let tokens: Vec<_> = text.map(str::as_bytes).into_iter().chain(SIZES).collect();
    let rate = SampleRate::new(48_000).unwrap();
    mutate(&seeds, 1500, &tokens, |bytes| {
        match marks::parse(Cursor::new(bytes), rate, 2) {
            Ok(markers) => {
                for mark in markers.iter().map(|marker| marker.mark) {
                    assert!(
                        -(1 << 48) < mark.gap.start.0
                            && mark.gap.start.0 <= mark.gap.end.0
                            && mark.gap.end.0 < 1 << 48,
                        "{mark:?}"
                    );
                    assert!(!mark.gap.channels.among(2).is_empty());
                }
                true
            }
            Err(error) => {
                assert!(!error.to_string().contains(['\n', '\r']));
                false
            }
        }
    });
}

#[test]
fn wav_and_aiff_are_read_cut_and_written_again() {
    let frames = &clean()[..20];
    let seeds = [
        rich_wav(),
        rf64(b"RF64", frames),
        Pcm::integer(3).aiff("", frames),
        Pcm::FLOAT.aiff("fl32", frames),
    ];
    let rewrite = |bytes: &[u8]| -> Result<(), AudioError> {
        let mut input = NamedTempFile::new()?;
        input.write_all(bytes)?;
        let mut reader = Reader::open(input.path())?;
        let Some(container) = reader.container() else {
            return Ok(());
        };
        reader.tags()?;
        let cuts = Cuts::new([Position(2)..Position(4), Position(7)..Position(8)], []);
        let all = |reader: &mut Reader| reader.samples(&std::env::temp_dir());
        let samples = all(&mut reader)?.edited(cuts.clone());
        let (output, frames) = (NamedTempFile::new()?, samples.frames());
        let mut writer = Writer::like(output.reopen()?, container, &reader, frames, &cuts)?;
        let written = samples.read(0..frames)?;
        writer.write(&written)?;
        writer.finish(true)?;
        let again = all(&mut Reader::open(output.path()).unwrap()).unwrap();
        let again = again.read(0..frames)?;
        assert!(again.starts_with(&written), "{}", bytes.escape_ascii());
        Ok(())
    };
    // Any other file would be handed to ffmpeg.
    let has_form = |bytes: &[u8]| {
        seeds.iter().any(|seed| {
            [0..4, 8..12]
                .into_iter()
                .all(|id| bytes.get(id.clone()) == seed.get(id))
        })
    };
    mutate(&seeds, 1000, &SIZES, |bytes| {
        has_form(bytes) && rewrite(bytes).is_ok()
    });
}
