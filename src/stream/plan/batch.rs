//! Decides which gaps, or pieces of gaps, the next job repairs.

use std::io;
use std::ops::Range;

use super::claims::Owner;
use super::{Planned, Planner};
use crate::dsp::spans;
use crate::inpaint::{self, Options};
use crate::stream::job::{Fade, Job, Lane, Part, Side};
use crate::stream::timing::OVERLAP_MS;
use crate::stream::{CROSSFADE_MS, Mark, Outcome, Position, Recording, Repair};

/// A gap is widened by at most this fraction of its length on each side.
const FADE_DIVISOR: i64 = 10;
/// With less audio than this in sight after a gap, a fill cannot be steered to meet it.
const STEERING_MS: f32 = 3.0;
/// Such a fill fades into that audio for so many crossfades, or it would click.
const UNSTEERED_CROSSFADES: f32 = 2.5;
/// Jobs closer than this share their models and fills; jobs further apart run in parallel.
const CHAIN_MS: f32 = 500.0;
/// Context ends after so many gaps on each side, so that dense damage costs linear time.
const MOST_GAPS_IN_CONTEXT: usize = 128;
/// It is never cut shorter than this.
const LEAST_CONTEXT_MS: f32 = 250.0;

/// For each channel, spans that may yet prove to be gaps.
pub type Doubts = Vec<Vec<Range<Position>>>;

impl Planner {
    /// Plans the job for the first lost sample that has none, and moves the cursors past it.
    pub(super) fn plan_job(&mut self, audio: &dyn Recording, doubts: &Doubts) -> io::Result<()> {
        let absorbed = self.absorb_non_finite(audio);
        let Some((first, leading)) = self.leading_gap() else {
            return absorbed;
        };
        let options = self.options(&leading, first);
        let is_resumed = self
            .channels
            .iter()
            .any(|channel| channel.unfinished.is_some());
        let mut lanes: Vec<Lane> = (0..self.channels.len())
            .map(|channel| self.lane(channel, first, options))
            .collect();
        let parts = lanes.iter().flat_map(|lane| &lane.parts);
        let Some(changed) = spans::hull(parts.map(|part| part.span.clone())) else {
            return absorbed;
        };

        let window = self.window(first, &changed, options);
        let sides = self.far_sides(leading.gap.span(), &window, options);
        for (index, lane) in lanes.iter_mut().enumerate() {
            lane.missing = self.missing(
                index,
                &window,
                &sides,
                doubts.get(index).map_or(&[], Vec::as_slice),
            );
        }
        let anchor = self.join_chain(&changed, is_resumed);
        self.planned.push(Planned::Job(Job {
            timing: self.timing,
            window,
            sides,
            changed,
            anchor,
            lanes,
            options,
            offset: self.offset,
        }));
        absorbed
    }

    /// The first lost sample that has no job, and its gap.
    fn leading_gap(&self) -> Option<(Position, Mark)> {
        let first = self.first_unplanned()?;
        let channel =
            (self.channels.iter()).find(|channel| channel.first_unplanned() == Some(first))?;
        let sight = first + self.timing.horizon;
        Some((first, channel.claims.merged(channel.next_gap()?, sight)))
    }

    /// Widens the next gaps over any NaN or infinity that they touch: it is the same damage.
    fn absorb_non_finite(&mut self, audio: &dyn Recording) -> io::Result<()> {
        let Some(first) = self.first_unplanned() else {
            return Ok(());
        };
        let visible = self.oldest..(first + self.timing.horizon).min(self.now).min(self.end);
        let due = first + self.timing.batch.max(self.timing.together) + 1;
        for index in 0..self.channels.len() {
            let mut from = self.channels[index].cursor;
            while let claims = &self.channels[index].claims
                && let Some(gap) = claims
                    .cover()
                    .overlapping(from..Position::END)
                    .next()
                    .cloned()
                && gap.start < due.min(visible.end)
            {
                let mut claim = claims.merged(&gap, visible.end);
                let room = [
                    if claim.lead_in {
                        gap.start - visible.start
                    } else {
                        0
                    },
                    visible.end - gap.end,
                ];
                let before = non_finite_run(audio, index, gap.start, -room[0].max(0))?;
                let after = non_finite_run(audio, index, gap.end, room[1].max(0))?;
                // A run that lasts as far as can be seen stays in the plan, to be followed further.
                let goes_on = after > 0 && after == room[1] && visible.end < self.end;
                for span in [
                    gap.start - before..gap.start,
                    gap.end..gap.end + after + i64::from(goes_on),
                ] {
                    claim.gap = claim.gap.part(index, span);
                    self.claim(Owner::Planner, claim);
                }
                if gap.end >= visible.end {
                    break;
                }
                from = gap.end;
            }
        }
        Ok(())
    }

    /// How a gap is repaired by the job at `first`.
    fn options(&self, claim: &Mark, first: Position) -> Options {
        let settings = self.settings_at(claim.gap.start.max(first));
        let texture = claim.texture.unwrap_or(settings.texture);
        Options {
            method: claim.method.unwrap_or(settings.method),
            texture: if texture > 0.0 { texture.min(1.0) } else { 0.0 },
            effort: self.timing.effort,
        }
    }

    /// The parts that the job at `first` rebuilds in one channel.
    fn lane(&mut self, index: usize, first: Position, options: Options) -> Lane {
        let (channel, sight) = (&self.channels[index], first + self.timing.horizon);
        let mut lane = Lane {
            missing: Vec::new(),
            filled_before: channel.cursor,
            parts: Vec::new(),
        };
        let (mut cursor, mut unfinished) = (channel.cursor, channel.unfinished);
        let nearby = first - 2 * self.timing.samples(*CROSSFADE_MS.end())..sight;
        let mut gaps = channel.claims.cover().overlapping(nearby).peekable();
        let mut previous_end = None;
        while let Some(gap) = gaps.next() {
            // Each gap has half of the audio between it and its neighbours for its fades.
            let room_before = previous_end
                .replace(gap.end)
                .map_or(i64::MAX, |end| (gap.start - end) / 2);
            let room_after = gaps
                .peek()
                .map_or(i64::MAX, |next| (next.start - gap.end) / 2);
            if gap.end <= cursor {
                continue;
            }
            let claim = channel.claims.merged(gap, sight);
            let fade = self.fade(&claim, first, [room_before, room_after]);
            let (from, is_continued) = (gap.start.max(cursor), cursor > gap.start);
            let is_alike = self.options(&claim, first) == options;
            let Some(until) = self
                .cut(from..fade.gap.end, first, is_continued)
                .filter(|_| is_alike)
            else {
                break;
            };
            let is_whole = until == fade.gap.end;
            let reach = if is_whole {
                fade.reach().end
            } else {
                (until + self.timing.samples(OVERLAP_MS)).min(fade.reach().end)
            };
            let start = (if is_continued {
                from
            } else {
                fade.reach().start
            })
            .max(self.oldest);
            let end = reach.min(self.extent.end);
            if let Some(previous) = lane.parts.last_mut() {
                previous.replaces_until = previous.replaces_until.min(start);
            }
            lane.parts.push(Part {
                span: start..end.max(start),
                replaces_until: channel.written,
                repair: Repair {
                    fades: [fade.lead, (end - until).max(0)].map(|samples| samples as usize),
                    ..Repair::new(claim.gap.part(index, gap.start..until), Outcome::Found)
                },
                fade,
            });
            let is_rushed = !is_continued && sight - gap.end < self.timing.rushed;
            (cursor, unfinished) = (until, (!is_whole || is_rushed).then_some(gap.start));
            if unfinished.is_some() {
                break;
            }
        }
        let channel = &mut self.channels[index];
        (channel.cursor, channel.unfinished) = (cursor, unfinished);
        if let Some(part) = lane.parts.last() {
            channel.written = part.span.end;
        }
        lane
    }

    /// How far the job at `first` repairs the rest of a gap; `None` leaves it for a later job,
    /// which will see more of what follows it.
    fn cut(&self, rest: Range<Position>, first: Position, is_continued: bool) -> Option<Position> {
        let timing = &self.timing;
        let is_leading = rest.start <= first + timing.together;
        if rest.end
            <= first
                + if is_leading {
                    timing.longest
                } else {
                    timing.batch
                }
        {
            return Some(rest.end);
        }
        // Pieces end together in all channels, so that they share their next solve too.
        let until = first + timing.piece;
        let joins = is_continued && rest.start < until && timing.piece < timing.longest;
        (is_leading || joins).then_some(until)
    }

    /// The crossfades of a gap, given only as much of it as the job at `first` can see.
    fn fade(&self, claim: &Mark, first: Position, room: [i64; 2]) -> Fade {
        let (timing, gap) = (&self.timing, claim.gap);
        let sight = first + timing.horizon;
        let crossfade_ms = self.settings_at(gap.start.max(first)).crossfade_ms;
        let samples = |ms: f32| timing.samples(ms.min(*CROSSFADE_MS.end()));
        let length = gap.end.min(sight) - gap.start;
        let brief = samples(crossfade_ms).min(length / FADE_DIVISOR);
        let tail = if sight - gap.end < timing.samples(STEERING_MS) {
            samples(UNSTEERED_CROSSFADES * crossfade_ms).min(length / 2)
        } else {
            brief
        };
        let lead = brief
            .min(timing.horizon / FADE_DIVISOR)
            .min(gap.start - self.extent.start);
        Fade {
            gap: gap.start..if gap.end <= sight {
                gap.end
            } else {
                Position::END
            },
            lead: if claim.lead_in { lead.min(room[0]) } else { 0 },
            tail: tail.min(room[1]),
        }
    }

    /// The input that the job at `first` reads, around the samples that it changes.
    fn window(
        &self,
        first: Position,
        changed: &Range<Position>,
        options: Options,
    ) -> Range<Position> {
        let context = self.timing.samples(inpaint::past_ms(options.method));
        let least = self.timing.samples(LEAST_CONTEXT_MS);
        let sight = (first + self.timing.horizon)
            .min(self.now)
            .min(self.extent.end);
        let mut window = (first - context).max(self.extent.start)..sight.min(changed.end + context);
        for channel in &self.channels {
            let gaps: Vec<_> = channel.claims.cover().overlapping(&window).collect();
            let before = gaps
                .iter()
                .rev()
                .filter(|gap| gap.end <= first)
                .nth(MOST_GAPS_IN_CONTEXT);
            let after = gaps
                .iter()
                .filter(|gap| gap.start >= changed.end)
                .nth(MOST_GAPS_IN_CONTEXT);
            let start = before.map_or(window.start, |gap| gap.end.min(first - least));
            let end = after.map_or(window.end, |gap| gap.start.max(changed.end + least));
            window = window.start.max(start)..window.end.min(end);
        }
        window
    }

    /// Where a `gap` outlasts the window of a piece, brings the audio beyond it into that window,
    /// so that a lost channel is always seen beside the others before and after its loss.
    fn far_sides(
        &self,
        gap: Range<Position>,
        window: &Range<Position>,
        options: Options,
    ) -> Vec<Side> {
        if !self.timing.sees_all || gap.end - gap.start <= self.timing.longest {
            return Vec::new();
        }
        let most = self.timing.samples(inpaint::past_ms(options.method)) / 2;
        let lengths = [gap.start - self.extent.start, self.extent.end - gap.end]
            .map(|length| length.min(most));
        let before = Side {
            place: window.start..window.start + lengths[0],
            from: gap.start - lengths[0],
        };
        let after = Side {
            place: window.end - lengths[1]..window.end,
            from: gap.end,
        };
        let is_far = [
            before.from < before.place.start,
            after.from > after.place.start,
        ];
        let sides = [before, after].into_iter().zip(is_far);
        sides
            .filter(|(side, is_far)| *is_far && !side.place.is_empty())
            .map(|(side, _)| side)
            .collect()
    }

    /// What cannot be trusted in one channel of a window.
    fn missing(
        &self,
        channel: usize,
        window: &Range<Position>,
        sides: &[Side],
        doubts: &[Range<Position>],
    ) -> Vec<Range<Position>> {
        let channel = &self.channels[channel];
        let places: Vec<_> = sides.iter().map(|side| side.place.clone()).collect();
        let rest = spans::complement(&places, window.clone())
            .into_iter()
            .map(|place| Side {
                from: place.start,
                place,
            });
        let mut missing = Vec::new();
        for side in rest.chain(sides.iter().cloned()) {
            let (source, shift) = (side.source(), side.place.start - side.from);
            let known = (channel.claims.cover().overlapping(&source))
                .chain(channel.distrusted.overlapping(&source));
            let within = known
                .chain(doubts)
                .filter_map(|span| spans::overlap(span, &source));
            missing.extend(within.map(|span| span.start + shift..span.end + shift));
        }
        spans::union(missing)
    }

    /// Adds a job to the newest chain, or starts one. Returns the chain's first sample.
    fn join_chain(&mut self, changed: &Range<Position>, is_resumed: bool) -> Position {
        let timing = &self.timing;
        let goes_on = |chain: &Range<Position>| {
            changed.start <= chain.end + timing.samples(CHAIN_MS)
                && (is_resumed || changed.start - chain.start < timing.longest_chain)
        };
        let chain = self.chain.take().filter(goes_on).unwrap_or(changed.clone());
        self.chain
            .insert(chain.start..chain.end.max(changed.end))
            .start
    }
}

/// How many samples in a row are not finite, going from `edge` for up to `reach`, which is
/// negative for going back.
fn non_finite_run(
    audio: &dyn Recording,
    channel: usize,
    edge: Position,
    reach: i64,
) -> io::Result<i64> {
    const LONGEST_READ: i64 = 1 << 16;
    let mut run = 0;
    while run < reach.abs() {
        let count = (reach.abs() - run).min(run + 1).min(LONGEST_READ);
        let start = if reach < 0 {
            edge - run - count
        } else {
            edge + run
        };
        let mut samples = audio.read(start..start + count)?.swap_remove(channel);
        if reach < 0 {
            samples.reverse();
        }
        if let Some(finite) = samples.iter().position(|sample| sample.is_finite()) {
            return Ok(run + finite as i64);
        }
        run += count;
    }
    Ok(run)
}
