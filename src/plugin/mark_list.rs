//! The marks that the user listed on the host's timeline.
//!
//! The audio thread reads the list through a triple buffer: it takes no lock, and old copies are
//! freed by the next edit.

use std::collections::HashMap;
use std::hash::Hash;

use nice_plug::params::persist::PersistentField;
use parking_lot::Mutex;

use super::MAX_CHANNELS;
use super::saved::{self, Action, SavedMark};
use super::schedule::{Schedule, treatment};
use crate::dsp::SampleRate;
use crate::stream::{Gap, Mark};

/// The most marks in a list: one a second for more than a day, in 10 MB of saved state.
pub const MAX_MARKS: usize = 100_000;

/// Why an edit was refused. The list stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    /// The list would exceed [`MAX_MARKS`].
    #[error("the list would have {0} gaps, but holds at most {MAX_MARKS}")]
    TooMany(usize),
    /// A gap is empty, beyond any timeline, or in a channel beyond [`MAX_CHANNELS`].
    #[error("the gap from sample {} to {} is empty, out of range or past channel {MAX_CHANNELS}", .0.start, .0.end)]
    Invalid(Gap),
}

/// Equal for marks that do the same to the same samples.
pub fn key(mark: &Mark) -> impl Copy + Eq + Hash + use<> {
    let Gap { start, end, .. } = mark.gap;
    (start, end, treatment(mark))
}

/// The list. Positions are passed and returned at the rate that the caller names.
///
/// An edit takes time in proportion to the list's length, and is heard from the next block on.
#[derive(Default)]
pub struct MarkList {
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// Each with the rate at which it was made.
    marks: Vec<(Mark, SampleRate)>,
    revision: u64,
    subscriber: Option<(SampleRate, triple_buffer::Input<Schedule>)>,
}

impl Contents {
    fn replace(&mut self, marks: Vec<(Mark, SampleRate)>) {
        self.marks = marks;
        self.revision += 1;
        self.publish();
    }

    fn publish(&mut self) {
        if let Some((rate, audio_thread)) = &mut self.subscriber {
            let marks = self.marks.iter().map(|entry| at(entry, *rate));
            audio_thread.write(Schedule::new(marks.collect()));
        }
    }
}

fn at(&(mark, made_at): &(Mark, SampleRate), rate: SampleRate) -> Mark {
    Mark {
        gap: saved::rescaled(mark.gap, made_at, rate),
        intent: Action::of(mark.intent).intent(rate),
        ..mark
    }
}

impl MarkList {
    /// A number that changes with every edit and every load of saved state.
    pub fn revision(&self) -> u64 {
        self.contents.lock().revision
    }

    /// Every mark, in order of start.
    pub fn all(&self, rate: SampleRate) -> Vec<Mark> {
        let contents = self.contents.lock();
        let mut marks = Vec::from_iter(contents.marks.iter().map(|entry| at(entry, rate)));
        marks.sort_by_key(|mark| mark.gap.start);
        marks
    }

    /// Removes some marks and adds others, in one step or not at all. This is how a mark is moved
    /// or changed too. One that is gone already is passed over.
    pub fn splice(&self, remove: &[Mark], add: &[Mark], rate: SampleRate) -> Result<(), EditError> {
        if let Some(mark) = add.iter().find(|mark| !saved::is_storable(mark.gap)) {
            return Err(EditError::Invalid(mark.gap));
        }
        let mut unwanted = HashMap::<_, usize>::new();
        for mark in remove {
            *unwanted.entry(key(mark)).or_default() += 1;
        }
        let mut contents = self.contents.lock();
        let stays = |entry: &&(Mark, SampleRate)| {
            let left = unwanted.get_mut(&key(&at(entry, rate)));
            left.filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_none()
        };
        let mut marks: Vec<_> = contents.marks.iter().filter(stays).copied().collect();
        marks.extend(add.iter().map(|mark| (*mark, rate)));
        if marks.len() > MAX_MARKS {
            return Err(EditError::TooMany(marks.len()));
        }
        contents.replace(marks);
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

impl PersistentField<'_, Vec<SavedMark>> for MarkList {
    fn set(&self, saved: Vec<SavedMark>) {
        let marks = saved.iter().filter_map(SavedMark::read).collect();
        self.contents.lock().replace(marks);
    }

    fn map<F: Fn(&Vec<SavedMark>) -> R, R>(&self, read: F) -> R {
        let marks = self.contents.lock().marks.clone().into_iter();
        read(
            &marks
                .map(|(mark, rate)| SavedMark::new(mark, rate))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{Channels, Position};

    fn rate(hz: u32) -> SampleRate {
        SampleRate::new(hz).unwrap()
    }

    fn mark(start: i64, end: i64) -> Mark {
        Mark::exact(Channels::One(1), start..end)
    }

    #[test]
    fn a_mark_keeps_its_time_through_rate_changes_and_saving() {
        let list = MarkList::default();
        list.splice(&[], &[mark(48_001, 48_961)], rate(48_000))
            .unwrap();
        list.subscribe(rate(44_100));
        let loaded = MarkList::default();
        loaded.set(list.map(Vec::clone));
        assert_eq!(loaded.all(rate(44_100)), [mark(44_100, 44_983)]);
        assert_eq!(loaded.all(rate(48_000)), [mark(48_001, 48_961)]);
    }

    #[test]
    fn edits_reach_the_audio_thread() {
        let (list, rate) = (MarkList::default(), rate(48_000));
        let (first, second) = (mark(500, 600), mark(700, 800));
        list.splice(&[], &[first, second], rate).unwrap();
        let mut audio_thread = list.subscribe(rate);
        list.splice(&[second], &[mark(100, 200)], rate).unwrap();
        let mut heard = || -> Vec<_> {
            let marks = audio_thread.read().overlapping(Position(0)..Position(1000));
            marks.map(|mark| mark.gap.start.0).collect()
        };
        assert_eq!(heard(), [100, 500]);
        list.splice(&[first, first, second], &[], rate).unwrap();
        assert_eq!(heard(), [100]);
    }

    #[test]
    fn a_refused_edit_changes_nothing() {
        let (list, rate) = (MarkList::default(), rate(48_000));
        let old = [mark(1, 2)];
        list.splice(&[], &old, rate).unwrap();
        assert!(list.splice(&old, &[mark(3, 4), mark(5, 5)], rate).is_err());
        assert!(list.splice(&old, &[mark(0, i64::MAX)], rate).is_err());
        let too_many = list.splice(&old, &vec![mark(3, 4); MAX_MARKS + 1], rate);
        assert_eq!(too_many, Err(EditError::TooMany(MAX_MARKS + 1)));
        assert_eq!(list.all(rate), old);
    }
}
