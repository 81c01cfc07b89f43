//! Moves a rough mark onto the damage that it means.

use std::collections::VecDeque;
use std::ops::Range;

use super::search;
use crate::detect;
use crate::dsp::{SampleRate, spans};
use crate::stream::intact::Usual;
use crate::stream::recording::slices;
use crate::stream::{Error, Format, Gap, Intent, Mark, Position, Recording};

/// The audio that the detector gets on each side of a mark and its slack.
const CONTEXT_MS: f32 = 250.0;
/// A longer mark is taken as drawn, and a point is followed no further.
pub const LONGEST_MS: f32 = 12_000.0;
/// The audio on each side of a mark that its parts are compared with.
const SIDE_MS: f32 = 100.0;

/// A mark is snapped within half the distance that so many marks for each channel take up, so that
/// dense marks cost in proportion to the audio. Nobody draws ranges that leave less than the least
/// room by eye, so those are taken as they are.
const NEIGHBOURS: usize = 8;
const LEAST_ROOM_MS: f32 = 100.0;

/// The starts of the latest rough marks.
#[derive(Default)]
pub struct RecentMarks(VecDeque<Position>);

impl RecentMarks {
    /// Notes the next mark, and returns the audio that it may be snapped in.
    pub fn room(&mut self, mark: &Mark, format: Format) -> Range<Position> {
        let (is_range, mark) = (matches!(mark.intent, Intent::Rough { .. }), mark.gap);
        self.0.push_back(mark.start);
        let is_full = self.0.len() > NEIGHBOURS * format.channels();
        let earlier = self.0.pop_front_if(|_| is_full);
        let room = earlier.map_or(i64::MAX, |earlier| {
            (mark.start - earlier).saturating_abs() / 2
        });
        let least = format.rate().samples(LEAST_ROOM_MS) as i64;
        if is_range && room < least {
            return mark.start..mark.start;
        }
        mark.start - room.max(least)..mark.end + room.max(least)
    }
}

/// The damage that `mark` means in each of its channels, judging by the `visible` audio near it,
/// and for a point up to `reach` further. Damage that lasts beyond that has no end.
pub fn snap(
    audio: &dyn Recording,
    rate: SampleRate,
    channels: Range<usize>,
    mark: Mark,
    visible: Range<Position>,
    reach: i64,
) -> Result<Vec<Gap>, Error> {
    let longest = rate.samples(LONGEST_MS);
    let slack = mark.intent.slack().unwrap_or(0).min(longest);
    let is_point = matches!(mark.intent, Intent::Point { .. });
    let drawn = mark.gap.start..if is_point {
        mark.gap.start
    } else {
        mark.gap.end
    };
    let margin = (slack + rate.samples(CONTEXT_MS)) as i64;
    let as_drawn = |channel| mark.gap.part(channel, mark.gap.span());
    let reach = if is_point { reach } else { 0 };
    let around = spans::overlap(
        &(drawn.start - margin..drawn.end + margin + reach),
        &visible,
    );
    let Some(around) = around.filter(|around| {
        (around.start..=around.end).contains(&drawn.start)
            && drawn.end.min(around.end) - drawn.start <= longest as i64
    }) else {
        return Ok(channels.map(as_drawn).collect());
    };
    let clip = audio.read(around.clone())?;
    let seen = around
        .start
        .indices(&(drawn.start..drawn.end.min(around.end)));
    let in_channel = |channel: usize| {
        let find = || detect::snap(&slices(&clip), rate, channel, seen.clone(), slack);
        let Some(damage) = search::gaps(around.start, find)?.pop() else {
            return Ok(as_drawn(channel));
        };
        if is_point {
            return Ok(mark.gap.part(channel, damage.span()));
        }
        let may_move = |drawn: Position, found: Position, dropped: Range<Position>| {
            (drawn - found).unsigned_abs() <= slack as u64
                && drawn <= around.end
                && (dropped.is_empty()
                    || is_intact(&clip[channel], rate, &seen, around.start.indices(&dropped)))
        };
        let moves_start = may_move(drawn.start, damage.start, drawn.start..damage.start);
        let moves_end = may_move(drawn.end, damage.end, damage.end..drawn.end);
        let start = if moves_start {
            damage.start
        } else {
            drawn.start
        };
        let end = if moves_end { damage.end } else { drawn.end };
        Ok(if start < end {
            mark.gap.part(channel, start..end)
        } else {
            as_drawn(channel)
        })
    };
    channels.map(in_channel).collect()
}

/// Whether `part` of the audio is as predictable as the audio on both sides of `mark`. The user
/// says that it is damaged, so that the detector found nothing there is not enough.
fn is_intact(samples: &[f32], rate: SampleRate, mark: &Range<usize>, part: Range<usize>) -> bool {
    let side = rate.samples(SIDE_MS);
    let before = &samples[mark.start.saturating_sub(side)..mark.start];
    let after = &samples[mark.end..(mark.end + side).min(samples.len())];
    let usual = Usual::new(&[before, after], rate);
    match part.start == mark.start {
        true => usual.leads_into(samples, part),
        false => usual.leads_back_into(samples, part),
    }
}
