//! Decides which gaps, or pieces of gaps, the next job repairs.

use std::ops::Range;

use super::Planner;
use super::claims::{Claim, Piece};
use crate::dsp::spans;
use crate::inpaint::{self, Effort, Options};
use crate::stream::Outcome;
use crate::stream::job::{Fade, Job, Lane, Part};
use crate::stream::settings::CROSSFADE_MS;

/// A gap is widened by at most this fraction of its length on each side.
const FADE_DIVISOR: i64 = 10;
/// This fraction of the horizon is the least context that makes a gap worth repairing whole, and
/// the most by which gaps count as starting together.
const SLIVER_DIVISOR: i64 = 8;

/// A thorough repair needs this much horizon for each channel to be done in time.
const THOROUGH_ROOM_MS: f32 = 50.0;

impl Planner {
    /// Plans the job whose first lost sample is `first`, and moves the cursors past it.
    pub(super) fn batch(&mut self, first: i64, doubtful: Vec<Vec<Range<i64>>>) -> Job {
        let past = self.timing.samples(inpaint::past_ms(self.settings.method));
        let window = (first - past).max(self.origin)
            ..(first + self.timing.horizon).min(self.now).min(self.limit);
        let lanes = doubtful
            .into_iter()
            .enumerate()
            .map(|(channel, doubtful)| self.lane(channel, first, &window, doubtful))
            .collect();
        let room = self.timing.samples(THOROUGH_ROOM_MS);
        Job {
            window,
            lanes,
            options: Options {
                method: self.settings.method,
                texture: self.settings.texture,
                effort: match self.timing.horizon >= room * self.claims.len().max(2) as i64 {
                    true => Effort::Thorough,
                    false => Effort::Brief,
                },
            },
            offset: self.offset,
            cancel: self.session.cancel_flag(),
        }
    }

    fn lane(
        &mut self,
        channel: usize,
        first: i64,
        window: &Range<i64>,
        doubtful: Vec<Range<i64>>,
    ) -> Lane {
        let gaps = self.claims[channel].gaps(window.clone());
        let mut fades: Vec<Fade> = gaps.iter().map(|gap| self.fade(gap, first)).collect();
        let filled_before = self.claims[channel].cursor();
        let mut parts = Vec::new();
        for (gap, fade) in gaps
            .iter()
            .zip(&fades)
            .filter(|(gap, _)| gap.end > filled_before)
        {
            let from = gap.first_repaired().max(filled_before);
            let continued = from > gap.first_repaired();
            let Some(until) = self.cut(from..fade.gap.end, first, continued) else {
                break;
            };
            if from >= until.min(gap.end) {
                continue;
            }
            let start = if continued {
                from
            } else {
                gap.start - fade.lead
            };
            let whole = until == fade.gap.end;
            let reach = until
                + if whole {
                    fade.tail
                } else {
                    self.timing.overlap
                };
            let end = reach
                .min(fade.gap.end.saturating_add(fade.tail))
                .min(self.limit);
            let piece = (!whole).then_some(Piece {
                gap_start: gap.start,
                end,
            });
            let previous = self.claims[channel].plan(until, piece);
            parts.push(Part {
                span: start..end,
                audible_from: start.max(gap.floor).max(self.now - self.timing.latency),
                erase_until: previous.map_or(end, |piece| piece.end),
                record: super::repair(channel, gap.start..until, gap.origin, Outcome::Found),
            });
        }
        let rebuilt_from = parts.first().map_or(i64::MAX, |part| part.span.start);
        fades.retain(|fade| fade.reach().end > rebuilt_from);
        let missing = gaps.iter().map(Claim::span).chain(doubtful);
        let missing = spans::union(missing.filter_map(|span| spans::overlap(&span, window)));
        Lane {
            missing,
            filled_before,
            fades,
            parts,
        }
    }

    /// How far the job at `first` repairs the rest of a gap; `None` leaves it for a later job,
    /// which will see more of what follows it.
    fn cut(&self, rest: Range<i64>, first: i64, continued: bool) -> Option<i64> {
        let timing = &self.timing;
        let sliver = timing.horizon / SLIVER_DIVISOR;
        let leading = rest.start <= first + sliver;
        let room = if leading {
            (timing.horizon - sliver).max(timing.piece.min(timing.horizon))
        } else {
            timing.batch
        };
        if rest.end <= first + room {
            Some(rest.end)
        } else {
            // Pieces end together in all channels, so that they share their next solve too.
            let until = first + timing.piece;
            (leading || (continued && rest.start < until && timing.piece <= timing.batch))
                .then_some(until)
        }
    }

    /// The crossfades of a gap, given only as much of it as the job at `first` can see.
    fn fade(&self, gap: &Claim, first: i64) -> Fade {
        let horizon = self.timing.horizon;
        let end = if gap.end <= first + horizon {
            gap.end
        } else {
            i64::MAX
        };
        let crossfade = self
            .timing
            .samples(self.settings.crossfade_ms.min(*CROSSFADE_MS.end()));
        let tail = crossfade.min((end.min(first + horizon) - gap.start) / FADE_DIVISOR);
        let lead = tail
            .min(horizon / FADE_DIVISOR)
            .min(gap.start - gap.floor)
            .max(0);
        Fade {
            gap: gap.start..end,
            lead,
            tail,
        }
    }
}
