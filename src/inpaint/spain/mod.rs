//! Sparse audio inpainting (Tauböck, Rajbamshi and Balazs, IEEE JSTSP 15(1), 2021).

use super::{Cancel, Track};
use crate::dsp::SampleRate;

/// How much audio before a gap the frames reach, in milliseconds.
pub const PAST_MS: f32 = 400.0;

/// Which of the paper's four algorithms to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The synthesis model in place of the analysis model.
    pub synthesis: bool,
    /// Whether to learn a basis from the audio around the gap.
    pub learned: bool,
}

/// Rebuilds the wanted spans of one track.
pub fn fill(_track: &mut Track, _rate: SampleRate, _variant: Variant, _cancel: &Cancel) {}
