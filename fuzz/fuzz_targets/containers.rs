//! Any WAV or AIFF is refused, or is read, cut and written again without a panic.

#![no_main]

use std::io::Write;

use lacuna::files::audio::{AudioError, Cuts, Reader, Writer};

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
    let mut reader = Reader::open(input.path())?.without(Cuts::new([2..4, 7..8]));
    reader.tags()?;
    let (spec, Some(container)) = (reader.spec(), reader.container()) else {
        return Ok(());
    };
    let mut writer = Writer::like(tempfile::tempfile()?, container, &mut reader)?;
    while let Some(block) = reader.read()? {
        spec.split(&block, &mut vec![Vec::new(); spec.channels]);
        writer.write(&block)?;
    }
    writer.finish(true).map(drop)
}
