//! Any WAV or AIFF is refused, or is read, cut and written again without a panic.

#![no_main]

use std::io::Write;

use lacuna::files::audio::{AudioError, Cuts, Reader, Writer};
use lacuna::stream::Position;

/// Other formats are parsed by libraries, which have fuzzers of their own.
const FORMS: [(&[u8], &[u8]); 5] = [
    (b"RIFF", b"WAVE"),
    (b"RIFX", b"WAVE"),
    (b"RF64", b"WAVE"),
    (b"FORM", b"AIFF"),
    (b"FORM", b"AIFC"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if FORMS
        .iter()
        .any(|&(magic, kind)| bytes.starts_with(magic) && bytes.get(8..12) == Some(kind))
    {
        let _ = rewrite(bytes);
    }
});

fn rewrite(bytes: &[u8]) -> Result<(), AudioError> {
    let mut input = tempfile::NamedTempFile::new()?;
    input.write_all(bytes)?;
    let mut reader = Reader::open(input.path())?;
    reader.tags()?;
    let Some(container) = reader.container() else {
        return Ok(());
    };
    let cuts = Cuts::new([Position(2)..Position(4), Position(7)..Position(8)], []);
    let samples = reader.samples(&std::env::temp_dir())?.edited(cuts.clone());
    let (output, frames) = (tempfile::tempfile()?, samples.frames());
    let mut writer = Writer::like(output, container, &reader, frames, &cuts)?;
    for block in samples.blocks() {
        let block = block?;
        samples.spec().split(&block);
        writer.write(&block)?;
    }
    writer.finish(true).map(drop)
}
