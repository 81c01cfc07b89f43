//! Rebuilds lost samples. Every method is a pure function of samples, a mask and its [`Models`].

mod auto;
mod cells;
mod cycles;
mod excerpt;
mod guard;
mod janssen;
mod mask;
mod method;
mod multichannel;
mod network;
mod noise;
mod outage;
mod quick;
mod single;
mod site;
mod spain;
mod spatial;
mod tensor;
mod texture;
#[cfg(feature = "training")]
pub mod training;
mod view;

pub use excerpt::{Cancel, Excerpt, Track};
pub(crate) use guard::turn_down;
pub use method::{Effort, Method, Options, UnknownMethod};
pub use quick::Haste;

use mask::Mask;
use method::{Multichannel, Single};
use noise::Noise;
use texture::Texture;

/// The default texture, at which its network was trained.
pub const DEFAULT_TEXTURE: f32 = 0.6;

/// Where a fill came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The method that made it. That is [`Method::Auto`] where the one asked for does not apply.
    pub method: Method,
    /// The other channels that it drew on, in order.
    pub sources: Vec<usize>,
    /// Whether the gap was too long to rebuild, and the sound only dies away and comes back.
    pub faded: bool,
}

/// Models that one repair hands to the next while gaps keep coming.
#[derive(Default)]
pub struct Models {
    /// How many tracks they describe. References come and go.
    tracks: usize,
    multichannel: multichannel::State,
    outages: Vec<outage::Progress>,
}

/// How much audio before its first wanted sample a method can use, in milliseconds.
pub fn past_ms(method: Method) -> f32 {
    match method.algorithms() {
        (_, Some(Multichannel::Tensor(_))) => multichannel::PAST_MS,
        (Single::Auto, _) => auto::PAST_MS,
        (Single::Janssen | Single::Spain(_), _) => spain::PAST_MS,
    }
}

/// The most that [`past_ms`] returns.
pub const LONGEST_PAST_MS: f32 = 4000.0;

/// Rebuilds every wanted span in place. Returns, for each track, where the fill of each of its
/// wanted spans came from.
pub fn repair(
    excerpt: &mut Excerpt,
    options: Options,
    models: &mut Models,
    cancel: &Cancel,
) -> Vec<Vec<Provenance>> {
    if std::mem::replace(&mut models.tracks, excerpt.tracks.len()) != excerpt.tracks.len() {
        models.multichannel = multichannel::State::default();
    }
    let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
    let (rebuilt, own_method) = match options.method.algorithms().1 {
        Some(method) => (
            multichannel::fill(
                excerpt,
                &masks,
                method,
                options.effort,
                &mut models.multichannel,
                cancel,
            ),
            Method::Auto,
        ),
        None => (masks.iter().map(|_| Vec::new()).collect(), options.method),
    };
    for (channel, fills) in rebuilt
        .iter()
        .enumerate()
        .filter(|(_, fills)| !fills.is_empty())
    {
        let (rate, origin, amount) = (excerpt.rate, excerpt.origin, options.texture);
        let texture = Texture {
            rate,
            origin,
            amount,
            noise: Noise::own(channel),
        };
        let mask = masks[channel].wanting(fills.iter().map(|fill| fill.span.clone()).collect());
        let mut samples = std::mem::take(&mut excerpt.tracks[channel].samples);
        let mut partners = fills.iter().map(|fill| (fill.span.len(), fill.closest));
        site::for_each(&mut samples, &mask, |site| {
            let (len, partner) = partners.next().expect("a site for each fill");
            let site = site.first(len);
            texture.add_beside(
                site,
                &excerpt.tracks[partner.channel].samples,
                partner.delay,
            );
        });
        excerpt.tracks[channel].samples = samples;
    }
    let rest: Vec<_> = (masks.iter().zip(&rebuilt))
        .map(|(mask, rebuilt)| {
            mask.after(
                &rebuilt
                    .iter()
                    .map(|fill| fill.span.clone())
                    .collect::<Vec<_>>(),
            )
        })
        .collect();
    let outages = single::fill(excerpt, &rest, options, &mut models.outages, cancel);
    let provenance = |channel: usize, span: &std::ops::Range<usize>| {
        let from_others = rebuilt[channel].binary_search_by_key(&span.end, |fill| fill.span.end);
        let faded = outages[channel].iter().any(|outage| outage.end == span.end);
        let (method, partners) = match from_others {
            Ok(index) => (options.method, &rebuilt[channel][index].partners[..]),
            Err(_) => (if faded { Method::Auto } else { own_method }, &[][..]),
        };
        let sources = partners.iter().map(|partner| partner.channel).collect();
        Provenance {
            method,
            sources,
            faded,
        }
    };
    let provenances: Vec<Vec<_>> = (masks.iter().enumerate())
        .map(|(channel, mask)| {
            mask.wanted
                .iter()
                .map(|span| provenance(channel, span))
                .collect()
        })
        .collect();
    guard::apply(excerpt, &masks, |channel, index| {
        &provenances[channel][index].sources
    });
    provenances
}

/// A rough fill of every wanted span in under a millisecond each, for when [`repair`] is late.
pub fn quick_fill(excerpt: &mut Excerpt, haste: Haste) {
    let masks: Vec<_> = excerpt.tracks.iter().map(Mask::of).collect();
    let rate = excerpt.rate;
    for (track, mask) in excerpt.tracks.iter_mut().zip(&masks) {
        site::for_each(&mut track.samples, mask, |site| {
            quick::fill_in(haste, &mut site.before_any_hit(rate), rate)
        });
    }
    guard::apply(excerpt, &masks, |_, _| &[]);
}
