//! Finds gaps in clips, as a user of the library does.

use std::ops::Range;

use lacuna::dsp::SampleRate;
use lacuna::stream::{self, Format, Gap, Kind, Settings};

/// A file seen whole, or the plugin's view with a look-ahead.
pub fn format(hz: u32, channels: usize, lookahead_ms: Option<f32>) -> Format {
    let rate = SampleRate::new(hz).unwrap();
    match lookahead_ms {
        Some(ms) => Format::new(rate, channels, ms).unwrap(),
        None => Format::whole(rate, channels).unwrap(),
    }
}

pub fn gaps(hz: u32, audio: &[Vec<f32>], lookahead_ms: Option<f32>) -> Vec<Gap> {
    stream::detect(
        audio,
        format(hz, audio.len(), lookahead_ms),
        Settings::default(),
    )
    .unwrap()
}

/// The dropouts in one channel of a file, at default settings.
pub fn findings(hz: u32, samples: Vec<f32>) -> Vec<Gap> {
    gaps(hz, &[samples], None)
}

pub fn span(gap: &Gap) -> Range<usize> {
    gap.start.0 as usize..gap.end.0 as usize
}

pub fn kind(gap: &Gap) -> Kind {
    gap.origin.kind().expect("it was detected")
}
