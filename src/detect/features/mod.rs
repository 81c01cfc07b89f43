//! Describes a proposal by named numbers, none of which depends on the recording's gain.
//!
//! Levels are in dB and durations in blocks. What cannot be known yet is NaN.

mod context;
mod edge;
mod glance;
mod inside;
mod neighbours;
mod scene;

pub use glance::glance;
pub use neighbours::{Neighbours, Trace};
pub use scene::Scene;

use super::proposal::Proposal;
use super::track::Level;
use edge::Edge;
use scene::Named;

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::proposal::Clue;
    use crate::detect::track::Track;
    use crate::dsp::SampleRate;

    #[test]
    fn the_trees_were_trained_on_these_features() {
        let tracks = [Track::new(SampleRate::new(48_000).unwrap())];
        let scene = Scene {
            tracks: &tracks,
            channel: 0,
        };
        let proposal = Proposal::new(Clue::Flat, tracks[0].now() - 100, None);
        let features = describe(
            scene,
            &proposal,
            &Opening::new(scene, &proposal),
            &Neighbours::default(),
        );
        let names: Vec<_> = features
            .names
            .iter()
            .map(|(group, name)| format!("{group}.{name}"))
            .collect();
        assert_eq!(
            names,
            Vec::from_iter(include_str!("../weights/features.txt").lines())
        );
    }
}
