//! Rebuilds lost samples. Every method is a pure function of samples, a mask and its [`Models`].

mod auto;
mod cells;
mod excerpt;
mod fade;
mod guard;
mod janssen;
mod method;
mod noise;
mod outage;
mod quick;
mod single;
mod site;
pub mod spain;
pub mod spatial;
pub mod tensor;
mod texture;

pub use excerpt::{Cancel, Excerpt, Track};
pub use method::{Method, UnknownMethod};

/// By default, texture raises a fill to this share of its neighbours' power. PESQ is level from
/// 0.15 to 0.3; more keeps band levels truer, but costs SDR.
pub const DEFAULT_TEXTURE: f32 = 0.2;

/// What the user chose for a repair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// How to rebuild.
    pub method: Method,
    /// How much unpredictable energy to restore, from 0 to 1.
    pub texture: f32,
    /// The most work that a gap may get.
    pub effort: Effort,
}

/// How much work a gap gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a near deadline: Auto blends a few cheap fills.
    Brief,
    /// Auto blends fills of every kind, where the gap has recorded audio on both sides.
    Thorough,
}

/// Where a fill came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The method that made it. That is [`Method::Auto`] where the one asked for does not apply.
    pub method: Method,
    /// The other channels that it drew on, in order.
    pub sources: Vec<usize>,
    /// Whether the gap was too long to rebuild, and got only a fade to the room's noise.
    pub faded: bool,
}

/// Models that one repair hands to the next while gaps keep coming.
#[derive(Default)]
pub struct Models {
    spatial: spatial::Memory,
    tensor: tensor::Memory,
    outages: Vec<outage::Memory>,
}

/// How much audio before its first wanted sample a method can use, in milliseconds.
pub fn past_ms(method: Method) -> f32 {
    match method {
        Method::Auto => auto::PAST_MS.max(spatial::PAST_MS),
        Method::Spatial => spatial::PAST_MS,
        Method::Halrtc | Method::CpWopt | Method::Bcpf | Method::PatchTensor => tensor::PAST_MS,
        _ => spain::PAST_MS,
    }
}

/// The most that [`past_ms`] returns.
pub const LONGEST_PAST_MS: f32 = 4000.0;

/// Rebuilds every wanted span in place. Returns, for each track, where the fill of each of its
/// wanted spans came from.
pub fn repair(
    excerpt: &mut Excerpt,
    options: Options,
    memory: &mut Models,
    cancel: &Cancel,
) -> Vec<Vec<Provenance>> {
    let lists: Vec<_> = (excerpt.tracks.iter())
        .map(|track| {
            (
                track.lost.clone(),
                track.filled.clone(),
                track.wanted.clone(),
            )
        })
        .collect();
    let from_others = fill_from_others(excerpt, options.method, memory, cancel);
    let method = if is_multichannel(options.method) {
        Method::Auto
    } else {
        options.method
    };
    let outages = single::fill(
        excerpt,
        Options { method, ..options },
        &mut memory.outages,
        cancel,
    );
    for (track, lists) in excerpt.tracks.iter_mut().zip(lists) {
        (track.lost, track.filled, track.wanted) = lists;
    }
    guard::apply(excerpt, |channel, index| from_others[channel][index]);
    let is_outage = |channel: usize, end| outages[channel].iter().any(|span| span.end == end);
    let used = |channel: usize, index: usize| {
        let faded = is_outage(channel, excerpt.tracks[channel].wanted[index].end);
        let (method, sources) = match from_others[channel][index] {
            true => (options.method, memory.spatial.partners(channel)),
            false => (if faded { Method::Auto } else { method }, Vec::new()),
        };
        Provenance {
            method,
            sources,
            faded,
        }
    };
    (from_others.iter().enumerate())
        .map(|(channel, spans)| (0..spans.len()).map(|index| used(channel, index)).collect())
        .collect()
}

/// A rough fill of every wanted span in under a millisecond each, for when [`repair`] is late.
pub fn quick_fill(excerpt: &mut Excerpt) {
    for track in &mut excerpt.tracks {
        quick::fill(track, excerpt.rate);
    }
    guard::apply(excerpt, |_, _| false);
}

fn is_multichannel(method: Method) -> bool {
    use Method::*;
    matches!(
        method,
        Auto | Spatial | Halrtc | CpWopt | Bcpf | PatchTensor
    )
}

/// Rebuilds the wanted spans that other channels can help with, and leaves only the rest wanted.
/// Returns which spans of each track it rebuilt.
fn fill_from_others(
    excerpt: &mut Excerpt,
    method: Method,
    memory: &mut Models,
    cancel: &Cancel,
) -> Vec<Vec<bool>> {
    if !is_multichannel(method) {
        let tracks = excerpt.tracks.iter();
        return tracks
            .map(|track| vec![false; track.wanted.len()])
            .collect();
    }
    let supported = spatial::supported(excerpt, &mut memory.spatial);
    if !supported.iter().flatten().any(|&supported| supported) {
        return supported;
    }
    match method {
        Method::Auto | Method::Spatial => spatial::complete(excerpt, &mut memory.spatial, cancel),
        _ => tensor::complete(excerpt, method, &mut memory.tensor, cancel),
    }
    for (track, supported) in excerpt.tracks.iter_mut().zip(&supported) {
        let mut supported = supported.iter();
        let rest = track
            .wanted
            .extract_if(.., |_| supported.next() == Some(&false))
            .collect();
        site::move_on(track, rest);
    }
    supported
}
