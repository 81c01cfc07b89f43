//! Describes a proposal by named numbers, none of which depends on the recording's gain.
//!
//! Levels are in dB and durations in blocks. What cannot be known yet is NaN.

mod context;
mod edge;
mod glance;
mod inside;
mod neighbours;

pub use glance::glance;
pub use neighbours::{Neighbours, Trace};

use super::propose::Proposal;
use super::track::{Level, Track};
use edge::Edge;

/// Some features, by name.
type Named<const COUNT: usize> = [(&'static str, f32); COUNT];

/// The features of a proposal, in the order that the model expects.
pub struct Features {
    pub values: Vec<f32>,
    /// The group and name of each.
    #[cfg(any(test, feature = "training"))]
    pub names: Vec<(&'static str, &'static str)>,
}

impl Features {
    fn add(&mut self, _group: &'static str, named: &[(&'static str, f32)]) {
        self.values.extend(named.iter().map(|(_, value)| value));
        #[cfg(any(test, feature = "training"))]
        self.names
            .extend(named.iter().map(|&(name, _)| (_group, name)));
    }
}

/// One channel among the others.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub tracks: &'a [Track],
    pub channel: usize,
}

impl<'a> Scene<'a> {
    pub fn track(self) -> &'a Track {
        &self.tracks[self.channel]
    }

    /// The nearest channels, which are the likeliest to be related.
    fn others(self) -> impl Iterator<Item = &'a Track> {
        const EACH_SIDE: usize = 3;
        let near = self.channel.saturating_sub(EACH_SIDE)..=self.channel + EACH_SIDE;
        let others = near.filter(move |&other| other != self.channel);
        others.filter_map(move |other| self.tracks.get(other))
    }
}

/// What is known of a span's start. For a long span it outlives the audio that it came from.
pub struct Opening {
    edge: Edge,
    past: context::Surroundings,
    others: Named<7>,
}

impl Opening {
    pub fn new(scene: Scene, proposal: &Proposal) -> Self {
        let track = scene.track();
        let span = proposal.extent(track.now());
        let edge = Edge::at_start(track, span.clone());
        Self {
            past: context::past(track, span.start, edge.rim.power),
            others: context::others_at_start(scene, span),
            edge,
        }
    }
}

pub fn describe(
    scene: Scene,
    proposal: &Proposal,
    opening: &Opening,
    neighbours: &Neighbours,
) -> Features {
    let track = scene.track();
    let span = proposal.extent(track.now());
    let (start, level) = (&opening.edge, opening.past.level);
    let end = proposal.end.map(|_| Edge::at_end(track, span.clone()));
    let mut features = Features {
        values: Vec::with_capacity(256),
        #[cfg(any(test, feature = "training"))]
        names: Vec::new(),
    };
    features.add("glance", &glance(track, proposal));
    features.add("start", &start.features);
    let unknown = start.features.map(|(name, _)| (name, f32::NAN));
    features.add("end", end.as_ref().map_or(&unknown, |end| &end.features));
    features.add("across", &edge::compare(start, end.as_ref(), level));
    features.add(
        "inside",
        &inside::describe(track, proposal, start, end.as_ref(), level),
    );
    let nothing = Level {
        power: f32::NAN,
        mid: f32::NAN,
        ..Level::default()
    };
    let rims = [start.rim, end.as_ref().map_or(nothing, |end| end.rim)];
    features.add(
        "range",
        &context::range(track, span.clone(), rims, &opening.past),
    );
    features.add("past", &opening.past.features);
    features.add("future", &context::future(track, span.end, level).features);
    features.add("others", &opening.others);
    features.add("others", &context::others_at_end(scene, proposal.end));
    features.add("neighbours", &neighbours.describe(track, proposal));
    features
}
