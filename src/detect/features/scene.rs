//! What features are taken from, and given as.

use crate::detect::track::Track;

/// Some features, by name.
pub type Named<const COUNT: usize> = [(&'static str, f32); COUNT];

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
    pub fn others(self) -> impl Iterator<Item = &'a Track> {
        const EACH_SIDE: usize = 3;
        let near = self.channel.saturating_sub(EACH_SIDE)..=self.channel + EACH_SIDE;
        let others = near.filter(move |&other| other != self.channel);
        others.filter_map(move |other| self.tracks.get(other))
    }
}
