//! Decides which gaps, or pieces of gaps, the next job repairs.

use std::io;
use std::ops::Range;

use super::window::Doubts;
use super::{Planned, Planner};
use crate::dsp::spans;
use crate::inpaint::Options;
use crate::stream::job::{Fade, Job, Lane, Part};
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

impl Planner {
    /// Plans the job for the first lost sample that has none, and moves the cursors past it.
    pub(super) fn plan_job(&mut self, audio: &dyn Recording, doubts: &Doubts) -> io::Result<()> {
        let absorbed = self.absorb_non_finite(audio);
        if self.pass_over_long_gaps() {
            return absorbed;
        }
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

        let mut window = self.window(first, &changed, options);
        let sides = self.far_sides(leading.gap.span(), &changed, &mut window);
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
            archive: self.archive_for(first, &lanes, doubts),
            lanes,
            options,
            references: self.references.clone(),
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
                .filter(|_| is_alike && !self.is_too_long(gap))
            else {
                break;
            };
            let until = match self.timing.sees_all {
                true => self.references.first_piece(from..until),
                false => until,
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
                whole: gap.start..channel.claims.known_end(gap, until),
                replaces_until: channel.written,
                repair: Repair {
                    fades: [fade.lead, (end - until).max(0)].map(|samples| samples as usize),
                    ..Repair::new(claim.gap.part(index, gap.start..until), Outcome::Found)
                },
                fade,
            });
            let is_rushed = sight - gap.end < self.timing.rushed;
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
