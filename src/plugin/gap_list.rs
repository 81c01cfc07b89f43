//! The gaps that the user listed on the host's timeline.
//!
//! Each gap keeps the sample rate at which it was last edited and is converted on reading, so any
//! number of rate changes loses nothing. The audio thread reads the list through a triple buffer:
//! it takes no lock, and old copies are freed by the next edit.

use std::collections::{BTreeMap, BTreeSet};

use nice_plug::params::persist::PersistentField;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use super::timeline::MAX_POSITION;
use crate::dsp::SampleRate;
use crate::files::marks::{POINT_SLACK_MS, RANGE_SLACK_MS};
use crate::plugin::MAX_CHANNELS;
use crate::stream::{Channels, Intent, Mark};

/// The most gaps in a list: a gap a second for more than a day, in 10 MB of saved state.
pub const MAX_GAPS: usize = 100_000;

/// Names a listed gap for as long as it is in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GapId(u64);

/// What to do with a listed gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Repair exactly these samples.
    Repair,
    /// Repair it with its edges moved to the damage nearby, as for a label that was drawn by eye.
    Rough,
    /// Repair the damage near its start, or these samples if there is none.
    Point,
    /// Leave alone any dropout that is detected here.
    Ignore,
}

/// A listed gap, in samples on the host's timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedGap {
    /// Where it applies.
    pub channels: Channels,
    /// The first sample.
    pub start: i64,
    /// The first sample after it.
    pub end: i64,
    /// What to do with it.
    pub action: Action,
}

/// Why an edit was refused. The list stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// The list would exceed [`MAX_GAPS`].
    #[error("the list would have {0} gaps, but holds at most {MAX_GAPS}")]
    TooMany(usize),
    /// A gap is empty, beyond any timeline, or in a channel beyond [`MAX_CHANNELS`].
    #[error("the gap from sample {} to {} is empty, out of range or past channel {MAX_CHANNELS}", .0.start, .0.end)]
    Invalid(ListedGap),
}

/// A gap as it is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedGap {
    start: i64,
    end: i64,
    /// The sample rate in hertz that `start` and `end` count at.
    rate: u32,
    /// Counted from 1, or 0 for all.
    channel: usize,
    action: Action,
}

impl SavedGap {
    fn new(gap: ListedGap, rate: SampleRate) -> Result<Self, EditError> {
        let saved = Self {
            start: gap.start,
            end: gap.end,
            rate: rate.hz(),
            channel: gap.channels.number(),
            action: gap.action,
        };
        let valid = saved.is_valid().then_some(saved);
        valid.ok_or(EditError::Invalid(gap))
    }

    pub(super) fn is_valid(&self) -> bool {
        -MAX_POSITION <= self.start
            && self.start < self.end
            && self.end <= MAX_POSITION
            && self.channel <= MAX_CHANNELS
            && SampleRate::SUPPORTED_HZ.contains(&self.rate)
    }

    /// Rounds outwards, so that the gap still covers its damage.
    fn at(&self, rate: SampleRate) -> ListedGap {
        let floor = |position: i64| {
            (i128::from(position) * i128::from(rate.hz())).div_euclid(self.rate.into()) as i64
        };
        ListedGap {
            channels: Channels::numbered(self.channel),
            start: floor(self.start),
            end: -floor(-self.end),
            action: self.action,
        }
    }
}

impl ListedGap {
    pub(super) fn mark(self, rate: SampleRate) -> Mark {
        Mark {
            intent: match self.action {
                Action::Repair => Intent::Exact,
                Action::Rough => Intent::Rough {
                    slack: rate.samples(RANGE_SLACK_MS),
                },
                Action::Point => Intent::Point {
                    slack: rate.samples(POINT_SLACK_MS),
                },
                Action::Ignore => Intent::Ignore,
            },
            ..Mark::exact(self.channels, self.start..self.end)
        }
    }
}

/// The list. Positions are passed and returned at the rate that the caller names.
///
/// An edit takes time in proportion to the list's length, and is heard from the next block on.
#[derive(Default)]
pub struct GapList {
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    gaps: BTreeMap<GapId, SavedGap>,
    next_id: u64,
    revision: u64,
    subscriber: Option<(SampleRate, triple_buffer::Input<Schedule>)>,
}

impl Contents {
    /// Completes an edit.
    fn extend(&mut self, gaps: Vec<SavedGap>) {
        let ids = (self.next_id..).map(GapId);
        self.next_id += gaps.len() as u64;
        self.gaps.extend(ids.zip(gaps));
        self.revision += 1;
        self.publish();
    }

    fn publish(&mut self) {
        if let Some((rate, audio_thread)) = &mut self.subscriber {
            let marks = self.gaps.values().map(|gap| gap.at(*rate).mark(*rate));
            audio_thread.write(Schedule::new(marks.collect()));
        }
    }
}

impl GapList {
    /// A number that changes with every edit and every load of saved state.
    pub fn revision(&self) -> u64 {
        self.contents.lock().revision
    }

    /// Every gap, in order of start.
    pub fn all(&self, rate: SampleRate) -> Vec<(GapId, ListedGap)> {
        let contents = self.contents.lock();
        let gaps = contents.gaps.iter().map(|(id, gap)| (*id, gap.at(rate)));
        let mut gaps: Vec<_> = gaps.collect();
        gaps.sort_by_key(|(_, gap)| gap.start);
        gaps
    }

    /// Removes some gaps and adds others, in one step or not at all. This is how a gap is moved,
    /// resized or ignored too. A gap that is gone already is passed over.
    pub fn splice(
        &self,
        remove: &[GapId],
        add: &[ListedGap],
        rate: SampleRate,
    ) -> Result<(), EditError> {
        let add = add.iter().map(|gap| SavedGap::new(*gap, rate));
        let add = add.collect::<Result<Vec<_>, _>>()?;
        let mut contents = self.contents.lock();
        let listed = remove.iter().filter(|id| contents.gaps.contains_key(id));
        let remove: BTreeSet<_> = listed.collect();
        let total = contents.gaps.len() - remove.len() + add.len();
        if total > MAX_GAPS {
            return Err(EditError::TooMany(total));
        }
        contents.gaps.retain(|id, _| !remove.contains(id));
        contents.extend(add);
        Ok(())
    }

    /// The audio thread's view of the list. It replaces any earlier one.
    pub(super) fn subscribe(&self, rate: SampleRate) -> triple_buffer::Output<Schedule> {
        let (input, output) = triple_buffer::TripleBuffer::default().split();
        let mut contents = self.contents.lock();
        contents.subscriber = Some((rate, input));
        contents.publish();
        output
    }
}

impl PersistentField<'_, Vec<SavedGap>> for GapList {
    fn set(&self, gaps: Vec<SavedGap>) {
        let mut contents = self.contents.lock();
        contents.gaps.clear();
        contents.extend(gaps);
    }

    fn map<F: Fn(&Vec<SavedGap>) -> R, R>(&self, read: F) -> R {
        let gaps = self.contents.lock().gaps.values().copied().collect();
        read(&gaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(hz: u32) -> SampleRate {
        SampleRate::new(hz).unwrap()
    }

    fn gap(start: i64, end: i64) -> ListedGap {
        ListedGap {
            channels: Channels::One(1),
            start,
            end,
            action: Action::Repair,
        }
    }

    #[test]
    fn a_gap_keeps_its_time_through_rate_changes_and_saving() {
        let list = GapList::default();
        list.splice(&[], &[gap(48_001, 48_961)], rate(48_000))
            .unwrap();
        list.subscribe(rate(44_100));
        let loaded = GapList::default();
        loaded.set(list.map(Vec::clone));
        assert_eq!(loaded.all(rate(44_100))[0].1, gap(44_100, 44_983));
        assert_eq!(loaded.all(rate(48_000))[0].1, gap(48_001, 48_961));
    }

    #[test]
    fn edits_reach_the_audio_thread() {
        let (list, rate) = (GapList::default(), rate(48_000));
        list.splice(&[], &[gap(500, 600), gap(700, 800)], rate)
            .unwrap();
        let mut audio_thread = list.subscribe(rate);
        let [(first, _), (second, _)] = list.all(rate)[..] else {
            panic!("two gaps were added")
        };
        list.splice(&[second], &[gap(100, 200)], rate).unwrap();
        let mut heard = || -> Vec<_> {
            let marks = audio_thread.read().overlapping(0..1000);
            marks.map(|mark| mark.gap.start.0).collect()
        };
        assert_eq!(heard(), [100, 500]);
        list.splice(&[first, first, second], &[], rate).unwrap();
        assert_eq!(heard(), [100]);
    }

    #[test]
    fn a_refused_edit_changes_nothing() {
        let (list, rate) = (GapList::default(), rate(48_000));
        list.splice(&[], &[gap(1, 2)], rate).unwrap();
        let id = list.all(rate)[0].0;
        assert!(list.splice(&[id], &[gap(3, 4), gap(5, 5)], rate).is_err());
        assert!(list.splice(&[id], &[gap(0, i64::MAX)], rate).is_err());
        let too_many = list.splice(&[id], &vec![gap(3, 4); MAX_GAPS + 1], rate);
        assert_eq!(too_many, Err(EditError::TooMany(MAX_GAPS + 1)));
        assert_eq!(list.all(rate), [(id, gap(1, 2))]);
    }
}
