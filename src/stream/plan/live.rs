//! Plans a stream as it arrives.
//!
//! It may run on a worker, but keeps to the sample clock: each step has a time, sees only the input
//! and the events up to that time, and changes no output older than that time less the latency.
//! So its jobs do not depend on block sizes, or on when a worker gets round to it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::batch::Doubts;
use super::claims::Owner;
use super::search::Search;
use super::snap::{Neighbours, snap};
use super::{Event, Jump, Planned, Planner, Timed};
use crate::detect::Detector;
use crate::inpaint::LONGEST_PAST_MS;
use crate::stream::timing::Timing;
use crate::stream::{Error, Format, Gap, Mark, MarkId, Position, Recording, Settings};

/// The detector may speak this much after its time.
const ROUNDING_MS: f32 = 1.0;
/// The longest that input waits for the detector, and the pause after the detector has failed.
const LONGEST_WAIT_MS: f32 = 250.0;
/// How often the damage under a point mark is checked for its end, at most and at least.
const FOLLOW_MS: [f32; 2] = [1.0, 50.0];

pub struct Live {
    format: Format,
    pub planner: Planner,
    events: VecDeque<Timed>,
    /// Marks that are yet to be snapped, by the time at which that is due.
    rough: BTreeMap<(Position, MarkId, usize), Rough>,
    neighbours: Neighbours,
    search: Option<Search>,
    /// No search starts before this.
    search_from: Position,
}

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
            neighbours: Neighbours::default(),
            search: None,
            search_from: start,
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
        self.events = old.events;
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
        let steps = [event, search, self.next_planning()].into_iter().flatten();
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
            Event::Jump(jump) => return self.jump(jump, audio),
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
                room: self.neighbours.room(mark.gap, self.format),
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

    fn jump(&mut self, jump: Jump, audio: &dyn Recording) -> Result<(), Error> {
        let mut result = Ok(());
        if jump.discard {
            self.planner.planned.push(Planned::Discard);
        } else {
            // No more of this input will come, so everything is planned at once.
            result = self.end_input(audio);
            self.planner.extent.end = self.planner.end;
            while let Some((_, step)) = self.next_planning() {
                result = result.and(self.take(step, audio));
            }
        }
        self.format = jump.format;
        self.start_over(jump.at);
        self.planner.offset = jump.offset;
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

    fn search(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let planner = &mut self.planner;
        if self.search.is_none() {
            let sight = sight(&planner.timing) as usize;
            let detector = Detector::new(self.format.rate(), self.format.channels(), Some(sight));
            self.search = Some(Search::new(detector, planner.now));
        }
        planner.forget();
        // Detection that is switched off goes on for the gaps that had started.
        let is_on = planner.settings.values().any(|settings| settings.detect);
        let fed = self.feed_search(audio);
        if !is_on {
            self.stop_search();
        }
        fed
    }

    /// Gives the detector the input up to now.
    fn feed_search(&mut self, audio: &dyn Recording) -> Result<(), Error> {
        let planner = &mut self.planner;
        let Some(search) = self
            .search
            .as_mut()
            .filter(|search| search.position < planner.now)
        else {
            return Ok(());
        };
        let sensitivity = planner
            .settings_at(planner.now - sight(&planner.timing))
            .sensitivity;
        let block = audio
            .read(search.position..planner.now)
            .map_err(Error::from);
        let found = block.and_then(|block| search.push(&block, sensitivity));
        found
            .iter()
            .flatten()
            .for_each(|&gap| planner.detected(gap));
        found.map(drop).inspect_err(|_| {
            self.search_from = self.planner.now + self.planner.timing.samples(LONGEST_WAIT_MS);
            self.stop_search();
        })
    }

    fn stop_search(&mut self) {
        self.search = None;
        let now = self.planner.now;
        for channel in &mut self.planner.channels {
            channel.distrusted.remove(now..Position::END);
            for key in channel.claims.owned_by(Owner::Detector) {
                channel.end(key, now);
            }
        }
    }

    /// Snaps a mark with the audio up to `sight`. If that fails, it is taken as drawn.
    fn snap(
        &mut self,
        sight: Position,
        id: MarkId,
        rough: Rough,
        audio: &dyn Recording,
    ) -> Result<(), Error> {
        let (
            planner,
            Rough {
                mark,
                room,
                claimed,
            },
        ) = (&mut self.planner, rough);
        let (timing, now) = (planner.timing, planner.now);
        let channels = mark.gap.channels.among(planner.channels.len());
        let kept = (planner.oldest - timing.samples(LONGEST_PAST_MS)).max(planner.extent.start);
        let visible = kept.max(room.start)..sight.min(now).min(planner.end).min(room.end);
        let snapped = snap(
            audio,
            timing.rate,
            channels.clone(),
            mark,
            visible,
            i64::MAX,
        );
        let as_drawn = |channel| mark.gap.part(channel, mark.gap.span());
        let gaps: Vec<Gap> = snapped
            .as_ref()
            .map_or_else(|_| channels.map(as_drawn).collect(), Vec::clone);
        for gap in gaps {
            let channel = gap.channel();
            match claimed {
                None => planner.snapped(id, mark, gap),
                Some(start) => planner.close(channel, (start, Owner::Mark(id)), gap.end),
            }
            if gap.end == Position::END && mark.gap.end != Position::END {
                let claims = &planner.channels[channel].claims;
                let open = claims
                    .owned_by(Owner::Mark(id))
                    .into_iter()
                    .find(|&key| claims.is_open(key));
                let [soonest, latest] = FOLLOW_MS.map(|ms| timing.samples(ms));
                // Each look costs in proportion to the damage so far.
                let pause = (timing.horizon / 2)
                    .clamp(soonest, latest)
                    .max((now - gap.start) / 16);
                let mark = Mark {
                    gap: as_drawn(channel),
                    ..mark
                };
                let follow = open.map(|key| Rough {
                    mark,
                    room: room.start..Position::END,
                    claimed: Some(key.0),
                });
                self.rough
                    .extend(follow.map(|rough| ((now + pause, id, channel), rough)));
            }
        }
        snapped.map(drop)
    }

    /// Has the end of a gap repaired again, now towards the audio that follows it.
    fn land(&mut self, channel: usize) {
        let (horizon, now) = (self.planner.timing.horizon, self.planner.now);
        let channel = &mut self.planner.channels[channel];
        if let Some(gap) = channel.overrun() {
            channel.cursor = (gap.end - self.planner.timing.landing)
                .max(now - horizon)
                .clamp(gap.start, gap.end - 1);
        }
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
            self.planner.plan_job(audio, &doubts)?;
        }
        self.planner.forget();
        previewed.and(snapped)
    }

    /// Accepts the detections that the job at `first` can repair too, and doubts the later ones.
    fn preview_search(
        &mut self,
        first: Position,
        audio: &dyn Recording,
        doubts: &mut Doubts,
    ) -> Result<(), Error> {
        self.feed_search(audio)?;
        for gap in self
            .search
            .as_ref()
            .map_or(Ok(Vec::new()), Search::preview)?
        {
            if first <= gap.start && gap.end <= first + self.planner.timing.batch {
                self.planner.detected(gap);
            } else {
                doubts[gap.channel()].push(gap.span());
            }
        }
        Ok(())
    }

    /// Snaps the marks that the job at `first` can repair too, and doubts the later ones.
    fn preview_marks(
        &mut self,
        first: Position,
        audio: &dyn Recording,
        doubts: &mut Doubts,
    ) -> Result<(), Error> {
        let (timing, now) = (self.planner.timing, self.planner.now);
        let begun = ..(now + timing.horizon, MarkId(0), 0);
        let is_due =
            |_: &_, rough: &mut Rough| rough.mark.gap.start < (first + timing.piece).min(now);
        let mut result = Ok(());
        for ((sight, id, _), rough) in self.rough.extract_if(begun, is_due).collect::<Vec<_>>() {
            result = result.and(self.snap(sight, id, rough, audio));
        }
        for Rough { mark, .. } in self.rough.range(begun).map(|(_, rough)| rough) {
            for channel in mark.gap.channels.among(doubts.len()) {
                doubts[channel].push(mark.gap.span());
            }
        }
        result
    }
}

/// How far past a gap's start the detector may look, so that the gap's job is planned on time.
fn sight(timing: &Timing) -> i64 {
    let rounding = timing.samples(ROUNDING_MS);
    (timing.horizon - rounding).max(rounding)
}
