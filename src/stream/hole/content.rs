//! Tells speech, music and texture apart, by trees that `tools/detector/content.py` trains.

use std::ops::Range;
use std::sync::LazyLock;

use super::archive::Spectrogram;
use super::traits::traits;
use crate::dsp::forest::Forest;

static SPEECH: LazyLock<Forest> = LazyLock::new(|| Forest::read(include_bytes!("speech.forest")));
static TEXTURE: LazyLock<Forest> = LazyLock::new(|| Forest::read(include_bytes!("texture.forest")));

/// Fewer frames than this, 0.7 s, could be anything, and so count as speech.
const LEAST_FRAMES: usize = 30;
/// The log-odds above which audio is not taken for music: a passage would be the worse mistake.
const POSSIBLE_ODDS: f32 = -1.0;
/// The log-odds above which even a sound that returns exactly is taken for speech, not for song.
const SURE_ODDS: f32 = 2.0;

/// What some audio is, as log-odds. If it is neither, it is music.
#[derive(Clone, Copy, Debug)]
pub struct Content {
    speech: f32,
    texture: f32,
}

impl Content {
    pub fn of(spectrogram: &Spectrogram, frames: Range<i64>) -> Self {
        let frames: Vec<_> = frames
            .map(|index| Some(spectrogram.get(index)?.0))
            .collect();
        if frames.iter().flatten().count() < LEAST_FRAMES {
            return Self {
                speech: f32::MAX,
                texture: f32::MIN,
            };
        }
        let traits = traits(&frames);
        Self {
            speech: SPEECH.predict(&traits),
            texture: TEXTURE.predict(&traits),
        }
    }

    pub fn may_be_speech(self) -> bool {
        self.speech > POSSIBLE_ODDS
    }

    pub fn is_surely_speech(self) -> bool {
        self.speech > SURE_ODDS
    }

    pub fn is_texture(self) -> bool {
        self.texture > POSSIBLE_ODDS
    }
}

/// The traits of a clip for training: seen on both sides of a hole, on one side, and briefly.
#[cfg(feature = "training")]
pub fn content_examples(mono: &[f32], rate: crate::dsp::SampleRate) -> [Vec<f32>; 3] {
    let frames = super::levels::frames(mono, rate);
    [[0..44, 56..100], [0..45, 0..0], [72..100, 0..0]].map(|percentages| {
        let seen = frames.iter().enumerate().map(|(index, frame)| {
            let along = 100 * index / frames.len();
            (percentages.iter().any(|part| part.contains(&along))).then_some(frame)
        });
        traits(&Vec::from_iter(seen))
    })
}
