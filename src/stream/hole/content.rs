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
/// A passage is searched for words in windows of so many frames, 1 s and 2.5 s, a quarter apart.
const WORD_FRAMES: [i64; 2] = [44, 108];
/// The log-odds above which a window has words: where there is talk, and elsewhere.
const WORD_ODDS: [f32; 2] = [-4.0, 1.0];
/// There is talk if so many of the longer windows have words, within so many to each side: 50 s.
const TALK_WINDOWS: usize = 2;
const TALK_REACH: i64 = 20;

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

/// Whether someone may speak in `frames`, however briefly. A voice over music is easily taken for
/// an instrument, so far less counts as one where there is clear talk nearby.
pub fn has_words(index: &Spectrogram, frames: Range<i64>) -> bool {
    let odds = |start: i64, len: i64| {
        Some(Content::of(index, start..start + len).speech).filter(|&odds| odds < f32::MAX)
    };
    let windows = WORD_FRAMES.into_iter().flat_map(|len| {
        let margin = (len - (frames.end - frames.start)).max(0) / 2 + len / 4;
        let starts = (frames.start - margin..=frames.end + margin - len).step_by(len as usize / 4);
        starts.filter_map(move |start| odds(start, len))
    });
    let highest = windows.fold(f32::MIN, f32::max);
    let has_talk = || {
        let len = WORD_FRAMES[1];
        let near =
            (-TALK_REACH..=TALK_REACH).filter_map(|step| odds(frames.start + step * len, len));
        near.filter(|&odds| odds > WORD_ODDS[1]).count() >= TALK_WINDOWS
    };
    highest > WORD_ODDS[1] || (highest > WORD_ODDS[0] && has_talk())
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
