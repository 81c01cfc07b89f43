//! Gathers the gaps of one file as the engine reports them.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::picture::Picture;
use crate::dsp::SampleRate;
use crate::stream::{Closeup, GapLog, Observer, Position, Repair};

/// The most repairs that a page shows in pictures, which take about 60 MB.
pub(super) const MAX_PICTURES: usize = 4000;

/// An observer that keeps every repair, and can draw each repair. It draws at once, since a
/// picture is far smaller than its audio.
pub struct Collector {
    log: GapLog,
    rate: SampleRate,
    /// By start and channel.
    pictures: Option<Mutex<BTreeMap<(Position, usize), Picture>>>,
}

impl Collector {
    /// A collector that draws if it is `illustrated`.
    pub fn new(rate: SampleRate, illustrated: bool) -> Self {
        Self {
            log: GapLog::default(),
            rate,
            pictures: illustrated.then(Mutex::default),
        }
    }

    /// The gaps, by start and then by channel.
    pub fn repairs(&self) -> Vec<Repair> {
        self.log.repairs()
    }

    pub(super) fn take_picture(&self, repair: &Repair) -> Option<Picture> {
        self.pictures
            .as_ref()?
            .lock()
            .remove(&(repair.gap.start, repair.channel()))
    }
}

impl Observer for Collector {
    fn gap(&self, repair: Repair, closeup: Option<Closeup>) {
        self.log.gap(repair, None);
        if let (Some(pictures), Some(closeup)) = (&self.pictures, closeup) {
            let picture = Picture::new(&closeup, repair.gap.span(), self.rate);
            let mut pictures = pictures.lock();
            pictures.insert((repair.gap.start, repair.channel()), picture);
            if pictures.len() > MAX_PICTURES {
                pictures.pop_last();
            }
        }
    }

    fn wants_closeups(&self) -> bool {
        self.pictures.is_some()
    }
}
