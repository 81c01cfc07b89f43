//! The audio around a repair, small enough to go into a page.

use std::io::{self, Cursor};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use flac_codec::encode::{FlacSampleWriter, Options};

use super::overview::peak;
use crate::files::audio::Samples;
use crate::stream::Position;

/// All sounds of a page together: about 400 repairs at 48 kHz.
pub(super) const MAX_SOUND_BYTES: usize = 48 << 20;
/// Enough before and after a gap to follow the music or a word.
const CONTEXT_MS: f32 = 400.0;
/// Of a longer gap, only this much is played.
const MAX_GAP_MS: f32 = 10_000.0;
/// The fade at both ends, without which they would click.
const FADE_MS: f32 = 10.0;
const BITS: u32 = 16;

/// One channel before and after its repair, as `data:` addresses.
pub(super) struct Sound {
    pub before: String,
    pub after: String,
}

impl Sound {
    /// Takes the input and then the output, each with the gap's place in it.
    pub(super) fn new(
        versions: [(&Samples, Range<Position>); 2],
        channel: usize,
    ) -> io::Result<Self> {
        let rate = versions[0].0.spec().rate;
        let [before, after] = versions.map(|(samples, gap)| {
            let context = rate.samples(CONTEXT_MS) as i64;
            let end = gap.end.min(gap.start + rate.samples(MAX_GAP_MS) as i64) + context;
            let [start, end] = [gap.start - context, end].map(|edge| edge.0.max(0) as u64);
            io::Result::Ok(samples.planes(start..end)?.swap_remove(channel))
        });
        let (before, after) = (before?, after?);
        // Floats may pass full scale. The repair sets the level, and a louder burst is limited.
        let scale = f32::from(i16::MAX) / peak(&after).max(1.0);
        let address = |samples: Vec<f32>| {
            let fade = |index: usize| {
                (index.min(samples.len() - 1 - index) as f32 / rate.samples(FADE_MS) as f32)
                    .min(1.0)
            };
            let level = |(index, sample): (usize, &f32)| {
                i32::from((sample * scale * fade(index)).round() as i16)
            };
            let flac = flac(
                &Vec::from_iter(samples.iter().enumerate().map(level)),
                rate.hz(),
            )
            .map_err(io::Error::other)?;
            io::Result::Ok(format!(
                "data:audio/flac;base64,{}",
                BASE64_STANDARD.encode(flac)
            ))
        };
        Ok(Self {
            before: address(before)?,
            after: address(after)?,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

fn flac(samples: &[i32], hz: u32) -> Result<Vec<u8>, flac_codec::Error> {
    let mut file = Cursor::new(Vec::new());
    let options = Options::default().no_padding().no_seektable();
    let mut encoder = FlacSampleWriter::new(&mut file, options, hz, BITS, 1, None)?;
    encoder.write(samples)?;
    encoder.finalize()?;
    Ok(file.into_inner())
}
