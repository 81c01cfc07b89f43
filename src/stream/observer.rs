//! How a stream tells its user about each gap.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{Position, Repair};

/// The audio around a repair, for drawing. For a gap rebuilt in pieces, around the latest piece.
#[derive(Clone, Debug, PartialEq)]
pub struct Closeup {
    /// The timeline position of the first sample.
    pub start: Position,
    /// The input, as it arrived.
    pub before: Vec<f32>,
    /// The output.
    pub after: Vec<f32>,
}

/// Hears about gaps. It is called on worker threads, never on the audio thread, and may lock.
pub trait Observer: Send + Sync {
    /// A gap was handled. A long gap is reported again after each piece, with the same channel
    /// and start; a new report replaces all earlier ones that it overlaps in its channel.
    fn gap(&self, repair: Repair, closeup: Option<Closeup>);

    /// Whether repairs should come with a close-up.
    fn wants_closeups(&self) -> bool {
        true
    }
}

/// An observer that keeps the latest report of every gap.
#[derive(Debug, Default)]
pub struct GapLog(Mutex<BTreeMap<(usize, Position), Repair>>);

impl GapLog {
    /// The gaps so far, by start and then by channel.
    pub fn repairs(&self) -> Vec<Repair> {
        let mut repairs: Vec<Repair> = self.0.lock().values().copied().collect();
        repairs.sort_by_key(|repair| repair.gap.start);
        repairs
    }
}

impl Observer for GapLog {
    fn gap(&self, repair: Repair, _closeup: Option<Closeup>) {
        let (mut repairs, channel) = (self.0.lock(), repair.channel());
        let before_end = (channel, Position(i64::MIN))..(channel, repair.gap.end);
        while let Some((&key, earlier)) = repairs.range(before_end.clone()).next_back()
            && earlier.gap.end > repair.gap.start
        {
            repairs.remove(&key);
        }
        repairs.insert((channel, repair.gap.start), repair);
    }

    fn wants_closeups(&self) -> bool {
        false
    }
}
