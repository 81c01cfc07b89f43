//! Any bytes give sound marks or an error of one line.

#![no_main]

use std::io::Cursor;

use lacuna::dsp::SampleRate;
use lacuna::files::marks;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match marks::parse(Cursor::new(bytes), SampleRate::new(48_000).unwrap(), 2) {
        Ok(markers) => {
            for mark in markers.iter().map(|marker| marker.mark) {
                assert!(
                    -(1 << 48) < mark.gap.start.0
                        && mark.gap.start.0 <= mark.gap.end.0
                        && mark.gap.end.0 < 1 << 48
                );
                assert!(!mark.gap.channels.among(2).is_empty());
            }
        }
        Err(error) => assert!(!error.to_string().contains(['\n', '\r'])),
    }
});
