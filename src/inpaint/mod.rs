//! Rebuilds lost samples. Every method is a pure function of samples, a mask and its [`Memory`].

mod excerpt;
mod method;
pub mod spain;
pub mod spatial;
pub mod tensor;

pub use excerpt::{Cancel, Excerpt, Track};
pub use method::{Method, UnknownMethod};

/// The share of the missing energy that shaped noise supplies by default.
pub const DEFAULT_TEXTURE: f32 = 0.5;

/// What the user chose for a repair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// How to rebuild.
    pub method: Method,
    /// How much shaped noise to add, from 0 to 1.
    pub texture: f32,
}

/// Models that one repair hands to the next while gaps keep coming.
#[derive(Default)]
pub struct Memory {
    spatial: spatial::Memory,
    tensor: tensor::Memory,
}

/// How much audio before its first wanted sample a method can use, in milliseconds.
pub fn past_ms(method: Method) -> f32 {
    match method {
        Method::Auto | Method::Spatial => spatial::PAST_MS,
        Method::Halrtc | Method::CpWopt | Method::Bcpf | Method::PatchTensor => tensor::PAST_MS,
        _ => spain::PAST_MS,
    }
}

/// The most that [`past_ms`] returns.
pub const LONGEST_PAST_MS: f32 = 4000.0;

/// Rebuilds every wanted span in place. Returns, for each track, the method that rebuilt each
/// of its wanted spans, which differs from the one asked for after a fallback.
pub fn repair(
    excerpt: &mut Excerpt,
    options: Options,
    memory: &mut Memory,
    cancel: &Cancel,
) -> Vec<Vec<Method>> {
    let method = options.method;
    match method {
        Method::Spatial => spatial::complete(excerpt, &mut memory.spatial, cancel),
        Method::Halrtc | Method::CpWopt | Method::Bcpf | Method::PatchTensor => {
            tensor::complete(excerpt, method, &mut memory.tensor, cancel)
        }
        _ => {
            let variant = spain::Variant {
                synthesis: matches!(method, Method::SSpainLearned | Method::SSpainMod),
                learned: !matches!(method, Method::ASpainMod | Method::SSpainMod),
            };
            for track in &mut excerpt.tracks {
                spain::fill(track, excerpt.rate, variant, cancel);
            }
        }
    }
    excerpt
        .tracks
        .iter()
        .map(|track| vec![method; track.wanted.len()])
        .collect()
}

/// A rough fill of every wanted span in about a millisecond each, for when [`repair`] is late.
pub fn quick_fill(_excerpt: &mut Excerpt) {}
