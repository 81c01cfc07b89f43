//! Turns marks and detections into jobs.
//!
//! The [`Planner`] holds the gaps and cuts them into jobs. It has two drivers: [`Live`] tells it of
//! each gap as a stream learns of it, and [`whole`] tells it of all gaps first.

mod batch;
mod claims;
mod event;
mod holes;
mod live;
mod non_finite;
mod search;
mod snap;
mod whole;
mod window;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeSet;

use claims::{Claims, Key, Owner};
pub use event::{Event, Restart, Timed};
pub use live::Live;
pub use search::Search;
pub use whole::whole;

use super::hole::Archive;
use super::job::Job;
use super::timing::Timing;
use super::{Gap, Intent, Mark, MarkId, Origin, Outcome, Position, References, Repair, Settings};

/// So many good samples after a mark may happen to look like its damage.
const SILENT_BY_CHANCE: i64 = 2;
/// How long a gap's place is remembered, for a hole that is reported only when its sound returns.
const MEMORY_MS: f32 = 600_000.0;

/// What the planner hands on.
pub enum Planned {
    Job(Job),
    /// A gap that gets no job.
    Listed(Repair),
    /// The jobs so far will never be heard.
    Discard,
}

/// The gaps of one unbroken stretch of input, and how far jobs have been planned for them.
pub struct Planner {
    timing: Timing,
    channels: Vec<Channel>,
    /// By the position from which they hold.
    settings: BTreeMap<Position, Settings>,
    /// The input that jobs may read. Its end is unknown until it breaks.
    extent: Range<Position>,
    /// No gap reaches beyond this.
    end: Position,
    /// The input is known up to here.
    now: Position,
    /// The output before this is final.
    oldest: Position,
    /// Timeline minus clock.
    offset: i64,
    /// What the newest chain of jobs changes.
    chain: Option<Range<Position>>,
    /// Of a recording that is seen whole.
    whole_archive: Option<Arc<Archive>>,
    planned: Vec<Planned>,
    /// What the next job may draw on.
    pub references: References,
}

#[derive(Default)]
struct Channel {
    claims: Claims,
    ignored: Claims,
    /// Damage that is not repaired, and so is no context for a repair.
    distrusted: RangeSet<Position>,
    /// Every lost sample before this belongs to a job.
    cursor: Position,
    /// No job has written at or after this.
    written: Position,
    /// The start of a gap that was planned before its end, or the audio after it, was in sight.
    unfinished: Option<Position>,
}

impl Channel {
    /// The gap with the first lost sample that belongs to no job.
    fn next_gap(&self) -> Option<&Range<Position>> {
        (self.claims.cover())
            .overlapping(self.cursor..Position::END)
            .next()
    }

    fn first_unplanned(&self) -> Option<Position> {
        self.next_gap().map(|gap| gap.start.max(self.cursor))
    }

    /// An unfinished gap that has been planned to its end, or past it.
    fn overrun(&self) -> Option<&Range<Position>> {
        let gap = self.claims.cover().get(&self.unfinished?)?;
        (gap.end <= self.cursor).then_some(gap)
    }

    /// Ends a claim, but leaves a sample of one that is planned: its job must be put right.
    fn end(&mut self, key: Key, end: Position) {
        self.claims.end(key, end.max(self.cursor.min(key.0 + 1)));
    }
}

impl Planner {
    fn new(timing: Timing, channels: usize, settings: Settings, start: Position) -> Self {
        Self {
            timing,
            channels: (0..channels).map(|_| Channel::default()).collect(),
            settings: BTreeMap::from([(start, settings)]),
            extent: start..Position::END,
            end: Position::END,
            now: start,
            oldest: start,
            offset: 0,
            chain: None,
            whole_archive: None,
            planned: Vec::new(),
            references: References::default(),
        }
    }

    /// What has been planned since the last call, in order.
    pub fn take(&mut self) -> Vec<Planned> {
        std::mem::take(&mut self.planned)
    }

    fn settings_at(&self, position: Position) -> Settings {
        let latest = self.settings.range(..=position).next_back();
        (latest.or(self.settings.first_key_value()))
            .map_or_else(Settings::default, |(_, settings)| *settings)
    }

    fn first_unplanned(&self) -> Option<Position> {
        self.channels
            .iter()
            .filter_map(Channel::first_unplanned)
            .min()
    }

    /// Takes a mark that needs no snapping.
    fn mark(&mut self, id: MarkId, mark: Mark) {
        for channel in mark.gap.channels.among(self.channels.len()) {
            if mark.intent == Intent::Ignore {
                self.channels[channel].ignored.add(Owner::Mark(id), mark);
            } else {
                self.snapped(id, mark, mark.gap.part(channel, mark.gap.span()));
            }
        }
    }

    /// Takes the `damage` that a mark stands for in one channel.
    fn snapped(&mut self, id: MarkId, mark: Mark, damage: Gap) {
        let channel = damage.channel();
        let floor = if mark.lead_in {
            self.oldest
        } else {
            self.oldest.max(mark.gap.start)
        };
        self.distrust(channel, damage.start..floor.min(damage.end));
        let gap = damage.part(channel, damage.start.max(floor)..damage.end.min(self.end));
        if gap.start < gap.end {
            self.claim(Owner::Mark(id), Mark { gap, ..mark });
        } else if !self.channels[channel]
            .claims
            .cover()
            .contains(&mark.gap.start)
        {
            let nothing = damage.part(channel, mark.gap.start..mark.gap.start);
            self.list(nothing, Outcome::NothingFound);
        }
    }

    /// Takes a detection. One that is open comes again, with its end.
    fn detected(&mut self, mut gap: Gap) {
        let (key, is_open) = ((gap.start, Owner::Detector), gap.end == Position::END);
        if self.channels[gap.channel()].claims.is_open(key) {
            return self.close(gap.channel(), key, gap.end);
        }
        let channel = &mut self.channels[gap.channel()];
        if let Some(known) = channel.claims.cover().get(&gap.start)
            && gap.end <= known.end + SILENT_BY_CHANCE
            && channel.claims.merged(known, self.now).gap.origin == Origin::Marked
        {
            gap.end = gap.end.min(known.end);
        }
        if !is_open
            && channel
                .distrusted
                .get(&gap.start)
                .is_some_and(|span| span.end == Position::END)
        {
            channel.distrusted.remove(gap.end..Position::END);
        }
        let seen = gap.start..gap.end.min(self.now);
        if seen.is_empty() || !self.settings_at(gap.start).detect {
            return;
        }
        if self.channels[gap.channel()].ignored.cover().overlaps(&seen) {
            self.list_unclaimed(gap, seen, Outcome::Ignored);
        } else if gap.start < self.oldest {
            self.distrust(gap.channel(), gap.span());
            self.list_unclaimed(gap, seen, Outcome::TooLong);
        } else {
            // A cut that nothing follows may be the end of a recording, whose last samples stay.
            let mut claim = Mark::new(gap, Intent::Exact);
            claim.lead_in = !is_open;
            self.claim(Owner::Detector, claim);
        }
    }

    /// Ends an open claim whose end was seen late. What playback has been promised of its fill
    /// stays, and so belongs to the gap.
    fn close(&mut self, channel: usize, key: Key, end: Position) {
        let channel = &mut self.channels[channel];
        channel.end(
            key,
            end.max(channel.cursor.min(self.now - self.timing.horizon)),
        );
    }

    /// Adds a claim. What was planned beyond its start is planned again, with the better mask.
    fn claim(&mut self, owner: Owner, claim: Mark) {
        let channel = &mut self.channels[claim.gap.channel()];
        if channel.claims.add(owner, claim) {
            channel.cursor = channel.cursor.min(claim.gap.start);
        }
    }

    fn distrust(&mut self, channel: usize, span: Range<Position>) {
        if !span.is_empty() {
            self.channels[channel].distrusted.insert(span);
        }
    }

    fn list(&mut self, gap: Gap, outcome: Outcome) {
        let repair = Repair::new(gap, outcome).shifted(self.offset);
        self.planned.push(Planned::Listed(repair));
    }

    /// Lists the parts of `span` that are not repaired on somebody else's word.
    fn list_unclaimed(&mut self, gap: Gap, span: Range<Position>, outcome: Outcome) {
        let cover = self.channels[gap.channel()].claims.cover();
        let is_news =
            |part: &Range<Position>| *part == span || part.end - part.start > SILENT_BY_CHANCE;
        for part in cover.gaps(&span).filter(is_news).collect::<Vec<_>>() {
            self.list(gap.part(gap.channel(), part), outcome);
        }
    }

    /// Forgets what no job and no detection can need any more.
    fn forget(&mut self) {
        let position = self.oldest - self.timing.horizon;
        let long_ago = position - self.timing.samples(MEMORY_MS);
        for channel in &mut self.channels {
            channel.claims.forget(position, long_ago);
            channel.ignored.forget(position, long_ago);
            claims::forget_before(&mut channel.distrusted, long_ago);
        }
        while self
            .settings
            .keys()
            .nth(1)
            .is_some_and(|&from| from <= position)
        {
            self.settings.pop_first();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::dsp::SampleRate;
    use crate::stream::{Channels, Error, Format, Kind};

    #[test]
    fn a_hole_that_is_recognised_after_its_start_was_played_is_listed_whole_and_distrusted() {
        let format = Format::new(SampleRate::new(16_000).unwrap(), 1, 500.0).unwrap();
        let mut planner = Planner::new(Timing::live(format), 1, Settings::default(), Position(0));
        (planner.oldest, planner.now) = (Position(42_100), Position(50_100));
        let origin = Origin::Detected {
            kind: Kind::Zeros,
            confidence: 1.0,
        };
        let hole = Gap {
            origin,
            ..Gap::marked(Channels::One(0), 1_000..50_000)
        };
        planner.detected(hole);
        assert_eq!(planner.first_unplanned(), None);
        assert_eq!(planner.channels[0].distrusted.first(), Some(&hole.span()));
        let listed = Repair::new(hole, Outcome::TooLong);
        assert!(matches!(planner.take()[..], [Planned::Listed(repair)] if repair == listed));
    }

    #[test]
    fn a_detector_that_panics_is_an_error() {
        let found = search::gaps::<Vec<_>>(Position(0), || panic!("a deliberate panic"));
        assert_matches!(found, Err(Error::Detector));
    }
}
