//! The default repair.

use super::site::{self, Scale};
use super::{Cancel, Excerpt};

/// Rebuilds the wanted spans of every track from that track's own past and future.
pub fn fill(excerpt: &mut Excerpt, cancel: &Cancel) {
    let rate = excerpt.rate;
    for track in &mut excerpt.tracks {
        site::for_each(track, |mut site| {
            let order = rate.samples(40.0).min(64 + 16 * site.gap.len());
            let scale = Scale {
                order,
                context: 4 * order,
                decay: order as f32,
            };
            if !cancel.is_requested() {
                site.interpolate(&site.fit(scale));
            }
        });
    }
}
