//! Plans a stream as it arrives.
//!
//! It may run on a worker, but keeps to the sample clock: each step has a time, sees only the input
//! and the events up to that time, and changes no output older than that time less the latency.
//! So its jobs do not depend on block sizes, or on when a worker gets round to it.

mod listen;
mod rough;
mod sidechain;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::claims::Owner;
use super::search::Search;
use super::snap::RecentMarks;
use super::{Event, Planned, Planner, Restart, Timed};
use crate::stream::reference::{Follower, Witness};
use crate::stream::timing::Timing;
use crate::stream::{Error, Format, Mark, MarkId, Position, Recording, Settings};

/// The longest that input waits for the detector, and the pause after the detector has failed.
const LONGEST_WAIT_MS: f32 = 250.0;

pub struct Live {
    format: Format,
    pub planner: Planner,
    events: VecDeque<Timed>,
    /// Marks that are yet to be snapped, by the time at which that is due.
    rough: BTreeMap<(Position, MarkId, usize), Rough>,
    recent_marks: RecentMarks,
    search: Option<Search>,
    /// No search starts before this.
    search_from: Position,
    pub sidechain: Option<Follower>,
    witness: Witness,
    /// When it next compares the sidechain with the input.
    witness_due: Position,
}

/// A mark that is yet to be snapped.
struct Rough {
    mark: Mark,
    /// The audio that it may be snapped in.
    room: Range<Position>,
    /// The start of the open claim that it has led to, if its damage is being followed.
    claimed: Option<Position>,
}

/// What can be done next. Steps with the same time are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Event,
    Search,
    Align,
    Witness,
    Snap,
    /// A gap has ended, and its fill has not seen the audio return.
    Land {
        channel: usize,
    },
    Job {
        first: Position,
    },
}

impl Live {
    pub fn new(format: Format, settings: Settings, start: Position) -> Self {
        Self {
            format,
            planner: Planner::new(Timing::live(format), format.channels(), settings, start),
            events: VecDeque::new(),
            rough: BTreeMap::new(),
            recent_marks: RecentMarks::default(),
            search: None,
            search_from: start,
            sidechain: None,
            witness: Witness::new(format.rate()),
            witness_due: start,
        }
    }

    /// Takes events in the order of their times.
    pub fn receive(&mut self, events: impl IntoIterator<Item = Timed>) {
        self.events.extend(events);
    }

    /// Takes the next step. The input must reach beyond the time at which that is [due](Self::due).
    /// After an error, planning can go on.
    pub fn step(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let Some((time, step)) = self.next_step() else {
            return Ok(());
        };
        let planner = &mut self.planner;
        planner.now = time;
        planner.oldest = planner.oldest.max(time - planner.timing.latency);
        self.take(step, audio)
    }

    /// The time of the next step.
    pub fn due(&self) -> Position {
        self.next_step().map_or(Position::END, |(time, _)| time)
    }

    /// Forgets all gaps, as if the input began at `start`.
    pub fn start_over(&mut self, start: Position) {
        let fresh = Self::new(self.format, self.planner.settings_at(Position::END), start);
        let old = std::mem::replace(self, fresh);
        (self.events, self.sidechain) = (old.events, old.sidechain);
        self.sidechain
            .iter_mut()
            .for_each(|follower| follower.start_over(start));
        (self.planner.offset, self.planner.planned) = (old.planner.offset, old.planner.planned);
    }

    fn next_step(&self) -> Option<(Position, Step)> {
        let now = self.planner.now;
        let event = self
            .events
            .front()
            .map(|event| (event.time.max(now), Step::Event));
        if event.is_some_and(|(time, _)| time == now) {
            return event;
        }
        let search = match &self.search {
            Some(search) => Some(
                search
                    .due()
                    .min(search.position + self.planner.timing.samples(LONGEST_WAIT_MS)),
            ),
            None => (self.planner.settings_at(now).detect).then_some(self.search_from),
        };
        let search = search.map(|time| (time, Step::Search));
        let align = self
            .sidechain
            .as_ref()
            .map(|follower| (follower.due, Step::Align));
        let witness = self.witness_due().map(|time| (time, Step::Witness));
        let steps = [event, search, align, witness, self.next_planning()]
            .into_iter()
            .flatten();
        steps.map(|(time, step)| (time.max(now), step)).min()
    }

    /// The earliest step that needs neither an event nor the detector.
    fn next_planning(&self) -> Option<(Position, Step)> {
        let planner = &self.planner;
        let snap = self.rough.keys().next().map(|key| (key.0, Step::Snap));
        let landings = planner
            .channels
            .iter()
            .enumerate()
            .filter_map(|(channel, gaps)| Some((gaps.overrun()?.end, Step::Land { channel })));
        let job = (planner.first_unplanned())
            .map(|first| (first + planner.timing.horizon, Step::Job { first }));
        let steps = snap.into_iter().chain(landings).chain(job);
        steps
            .map(|(time, step)| (time.max(planner.now), step))
            .min()
    }

    fn take(&mut self, step: Step, audio: &dyn Recording) -> Result<(), Error> {
        match step {
            Step::Event => self
                .events
                .pop_front()
                .map_or(Ok(()), |timed| self.handle(timed.event, audio)),
            Step::Search => self.search(audio),
            Step::Align => self.align(audio),
            Step::Witness => self.consult_witness(audio),
            Step::Snap => self
                .rough
                .pop_first()
                .map_or(Ok(()), |(key, rough)| self.snap(key.0, key.1, rough, audio)),
            Step::Land { channel } => {
                self.land(channel);
                Ok(())
            }
            Step::Job { first } => self.plan_job(first, audio),
        }
    }

    fn handle(&mut self, event: Event, audio: &dyn Recording) -> Result<(), Error> {
        let planner = &mut self.planner;
        match event {
            Event::Settings(from, settings) => {
                let from = from.clamp(planner.oldest, planner.now);
                planner.settings.split_off(&from);
                planner.settings.insert(from, settings);
                planner.forget();
            }
            Event::Mark(id, mark) => self.note_mark(id, mark),
            Event::EndMark(id, end) => self.end_mark(id, end),
            Event::Restart(restart) => return self.restart(restart, audio),
            Event::Slide(offset) => planner.offset = offset,
            Event::End => return self.end_input(audio),
        }
        Ok(())
    }

    fn note_mark(&mut self, id: MarkId, mut mark: Mark) {
        let planner = &mut self.planner;
        let is_late = mark.gap.start < planner.oldest && mark.gap.end <= planner.oldest;
        if is_late || mark.gap.end < mark.gap.start {
            return;
        }
        mark.gap.start = mark.gap.start.max(planner.extent.start);
        let Some(slack) = mark.intent.slack() else {
            return planner.mark(id, mark);
        };
        // It is snapped in time for a job at the earliest start that it can reach.
        let horizon = planner.timing.horizon;
        let due = mark.gap.start + (horizon - slack.min(horizon as usize / 3) as i64);
        self.rough.insert(
            (due, id, 0),
            Rough {
                mark,
                room: self.recent_marks.room(&mark, self.format),
                claimed: None,
            },
        );
    }

    fn end_mark(&mut self, id: MarkId, end: Position) {
        let end = end.max(self.planner.oldest);
        for channel in &mut self.planner.channels {
            for key in channel.claims.owned_by(Owner::Mark(id)) {
                channel.end(key, end);
            }
            for key in channel.ignored.owned_by(Owner::Mark(id)) {
                channel.ignored.end(key, end);
            }
        }
        for (_, Rough { mark, .. }) in self.rough.iter_mut().filter(|(key, _)| key.1 == id) {
            mark.gap.end = mark.gap.end.min(end).max(mark.gap.start);
        }
    }

    fn restart(&mut self, restart: Restart, audio: &dyn Recording) -> Result<(), Error> {
        let mut result = Ok(());
        if restart.discard {
            self.planner.planned.push(Planned::Discard);
        } else {
            // No more of this input will come, so everything is planned at once.
            result = self.end_input(audio);
            self.planner.extent.end = self.planner.end;
            while let Some((_, step)) = self.next_planning() {
                result = result.and(self.take(step, audio));
            }
        }
        self.format = restart.format;
        self.start_over(restart.at);
        self.planner.offset = restart.offset;
        result
    }

    fn end_input(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let caught_up = self.feed_search(audio);
        let last = self.search.take().map_or(Ok(Vec::new()), Search::finish);
        let (end, planner) = (self.planner.now, &mut self.planner);
        (planner.end, self.search_from) = (end, Position::END);
        last.iter().flatten().for_each(|&gap| planner.detected(gap));
        planner
            .channels
            .iter_mut()
            .for_each(|channel| channel.claims.end_all(end));
        self.rough
            .retain(|_, rough| rough.claimed.is_none() && rough.mark.gap.start < end);
        caught_up.and(last.map(drop))
    }

    /// Has the end of a gap repaired again, now towards the audio that follows it.
    fn land(&mut self, channel: usize) {
        let (horizon, now) = (self.planner.timing.horizon, self.planner.now);
        let channel = &mut self.planner.channels[channel];
        let Some(gap) = channel.overrun().cloned() else {
            return;
        };
        // From its first sample on it would count as a new gap, and be rushed and landed for ever.
        let from = (gap.end - self.planner.timing.landing).max(now - horizon);
        channel.cursor = from.min(gap.end - 1).max(gap.start + 1);
        channel.unfinished.take_if(|_| channel.cursor == gap.end);
    }

    fn plan_job(&mut self, first: Position, audio: &dyn Recording) -> Result<(), Error> {
        let mut doubts = vec![Vec::new(); self.format.channels()];
        let previewed = self.preview_search(first, audio, &mut doubts);
        let snapped = self.preview_marks(first, audio, &mut doubts);
        // A gap can have moved. If it moved later, its job is not due yet.
        if self
            .planner
            .first_unplanned()
            .is_some_and(|moved| moved <= first)
        {
            self.offer_sidechain();
            self.planner.plan_job(audio, &doubts)?;
        }
        self.planner.forget();
        previewed.and(snapped)
    }
}
