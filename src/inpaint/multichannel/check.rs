//! Checks a fill from other channels against the audio on both sides of its gap.
//!
//! A relation learned from one source says nothing about the next. Where a partner held only
//! bleed, undoing it is a gain of 30 dB, and the partner's own source would come out as a blast.
//! So a fill may be only as loud, against a partner, as the channel was when that was as loud.

use std::cell::LazyCell;
use std::ops::Range;

use super::group::Partner;
use crate::dsp::{energy, spans};
use crate::inpaint::excerpt::Excerpt;
use crate::inpaint::guard;
use crate::inpaint::mask::Mask;

/// A shorter gap has no level of its own to judge. The guard holds it to its surroundings.
const SHORTEST_GAP_MS: f32 = 2.0;

/// A gap is judged in parts of up to this length.
const PART_MS: f32 = 50.0;

/// Each side is measured in so many blocks of this length, of which the first few are adjacent.
const BLOCKS: usize = 50;
const BLOCK_MS: f32 = 20.0;
const ADJACENT_BLOCKS: usize = 3;

/// A block is like a part if the partner's power is within this factor. So many of them are used.
const LIKE_POWER: f32 = 4.0;
const LIKE_BLOCKS: Range<usize> = 2..8;

/// By these factors a fill's power may exceed that of the audio next to it, and what a side's
/// balance of the two channels gives. An unrelated fill of twice the power scores -5 dB.
const OVER_ADJACENT: f32 = 2.0;
const OVER_BALANCE: f32 = 3.0;

/// Without like blocks, a fill may be louder than its partner only while that stays within this
/// factor of its loudest block.
const OVER_LOUDEST: f32 = 8.0;

/// A channel whose power against its partner falls by this factor, 20 dB, hears another source.
const NEW_BALANCE: f32 = 100.0;

/// With no side in sight, a fill may have this many times its channel's usual power.
const OVER_USUAL: f32 = 30.0;

/// A fill gives way if the parts that fail hold this share of its energy and of its length.
const FAILED_SHARE: f32 = 0.3;

/// The mean squares of a channel and a partner, over the same sound.
#[derive(Clone, Copy, Default)]
struct Powers {
    own: f32,
    partner: f32,
}

impl Powers {
    fn mean<'a>(blocks: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let count = blocks.clone().count().max(1) as f32;
        blocks.fold(Self::default(), |sum, block| Self {
            own: sum.own + block.own / count,
            partner: sum.partner + block.partner / count,
        })
    }
}

/// Whether to keep the fill in `span`. If so, any parts of it that fail are turned down.
/// It `is_suspect` if an earlier piece of its gap failed, and may then not amplify its partners.
pub fn keep(
    excerpt: &mut Excerpt,
    masks: &[Mask],
    channel: usize,
    span: &Range<usize>,
    partners: &[Partner],
    is_suspect: bool,
) -> bool {
    let samples = &excerpt.tracks[channel].samples;
    let total = energy(&samples[span.clone()]);
    if span.len() < excerpt.rate.samples(SHORTEST_GAP_MS) || !total.is_finite() {
        return total.is_finite();
    }
    let count = span.len().div_ceil(excerpt.rate.samples(PART_MS));
    let edge = |index: usize| span.start + span.len() * index / count;
    let failed: Vec<(Range<usize>, f32)> = {
        let pairs: Vec<_> = (partners.iter())
            .map(|&partner| Pair {
                excerpt,
                masks,
                channel,
                partner,
            })
            .map(|pair| (pair, LazyCell::new(move || pair.sides(span))))
            .collect();
        let judged = (0..count).filter_map(|index| {
            let (part, mut best) = (edge(index)..edge(index + 1), None);
            for (pair, sides) in &pairs {
                if let Some(powers) = pair.part(&part) {
                    let gain = match is_suspect && powers.own > OVER_ADJACENT * powers.partner {
                        true => 0.0,
                        false => allowed_gain(powers, sides, pair.partner.usual_level),
                    };
                    if gain == 1.0 {
                        return None;
                    }
                    best = Some(gain.max(best.unwrap_or(0.0)));
                }
            }
            Some((part, best?))
        });
        judged.collect()
    };
    let failed_energy: f32 = failed
        .iter()
        .map(|(part, _)| energy(&samples[part.clone()]))
        .sum();
    if failed_energy > FAILED_SHARE * total && failed.len() as f32 > FAILED_SHARE * count as f32 {
        return false;
    }
    if !failed.is_empty() {
        let mut gains = vec![1.0; span.len()];
        for (part, gain) in failed {
            gains[part.start - span.start..part.end - span.start].fill(gain);
        }
        guard::turn_down(
            &mut excerpt.tracks[channel].samples[span.clone()],
            gains,
            excerpt.rate,
        );
    }
    true
}

/// One if the `sides` bear out a fill of these powers, and otherwise a gain that makes it harmless.
fn allowed_gain(fill: Powers, sides: &[Vec<Powers>], usual_level: f32) -> f32 {
    let adjacent = |side: &Vec<Powers>| Powers::mean(side.iter().take(ADJACENT_BLOCKS)).own;
    let Some(quietest) = sides.iter().map(adjacent).reduce(f32::min) else {
        let most = (OVER_ADJACENT * fill.partner).max(OVER_USUAL * usual_level * usual_level);
        return f32::from(fill.own <= most);
    };
    if is_new_source(fill, sides) {
        return 0.0;
    }
    let fits = |side: Powers| fill.own / fill.partner <= OVER_BALANCE * side.own / side.partner;
    let (mut verdicts, mut all_fit, mut continues) = (Vec::new(), true, false);
    for side in sides {
        let is_like = |block: &&Powers| {
            (LIKE_POWER.recip()..LIKE_POWER).contains(&(block.partner / fill.partner))
        };
        let like = side.iter().filter(is_like).take(LIKE_BLOCKS.end);
        let is_telling = like.clone().count() >= LIKE_BLOCKS.start;
        let agrees = if is_telling {
            fits(Powers::mean(like))
        } else {
            // A source that began just before the gap shows in one block, and hardly in the mean.
            let distance = |block: &&Powers| (block.partner / fill.partner).ln().abs();
            let likest = side
                .iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            fits(Powers::mean(side.iter())) && likest.is_some_and(|&block| fits(block))
        };
        verdicts.extend(is_telling.then_some(agrees));
        all_fit &= agrees;
        continues |= agrees && fill.own <= OVER_ADJACENT * adjacent(side);
    }
    let loudest = sides
        .iter()
        .flatten()
        .fold(0.0, |most, block| block.partner.max(most));
    let is_familiar =
        fill.own <= OVER_ADJACENT * fill.partner || fill.partner <= OVER_LOUDEST * loudest;
    let follows = match verdicts.is_empty() {
        true => all_fit && is_familiar,
        false => !verdicts.contains(&false),
    };
    if follows || continues || fill.own <= OVER_ADJACENT * quietest {
        1.0
    } else {
        quietest / fill.own
    }
}

/// Whether the partner has taken over, in the fill and after it. The relation was learned from the
/// source before, so the fill's waveform is wrong even where its level is right.
fn is_new_source(fill: Powers, sides: &[Vec<Powers>]) -> bool {
    let balance = |powers: Powers| powers.own / powers.partner;
    let [before, after] = sides else {
        return false;
    };
    let [before, after] = [before, after].map(|side| balance(Powers::mean(side.iter())));
    before > NEW_BALANCE * after.max(balance(fill))
}

/// A channel and one partner.
#[derive(Clone, Copy)]
struct Pair<'a> {
    excerpt: &'a Excerpt,
    masks: &'a [Mask],
    channel: usize,
    partner: Partner,
}

impl Pair<'_> {
    /// The powers over a part of the fill, widened to a block so that they are steady.
    fn part(&self, part: &Range<usize>) -> Option<Powers> {
        let margin = self
            .excerpt
            .rate
            .samples(BLOCK_MS)
            .saturating_sub(part.len())
            / 2;
        let margins = [
            part.start.saturating_sub(margin)..part.start,
            part.end..part.end + margin,
        ];
        let recorded = margins.into_iter().flat_map(|margin| self.recorded(margin));
        self.powers(recorded.chain([part.clone()]), part.len())
    }

    /// The blocks on each side of `span` that has any, from the nearest recorded sample outwards.
    fn sides(&self, span: &Range<usize>) -> Vec<Vec<Powers>> {
        let (block, reliable) = (
            self.excerpt.rate.samples(BLOCK_MS),
            &self.masks[self.channel].reliable,
        );
        let (before, after) = reliable.split_at(reliable.partition_point(|r| r.start < span.start));
        let measure =
            |start: Option<usize>| self.powers(self.recorded(start?..start? + block), block);
        let earlier = |count: usize| before.last()?.end.checked_sub((count + 1) * block);
        let later = |count: usize| Some(after.first()?.start + count * block);
        let mut sides: Vec<Vec<_>> = vec![
            (0..BLOCKS).map(earlier).filter_map(measure).collect(),
            (0..BLOCKS).map(later).filter_map(measure).collect(),
        ];
        sides.retain(|side| !side.is_empty());
        sides
    }

    fn recorded(&self, window: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        spans::within(&self.masks[self.channel].reliable, window)
    }

    /// The powers where the partner was recorded during `own`, if that is a quarter of `len`.
    fn powers(&self, own: impl Iterator<Item = Range<usize>>, len: usize) -> Option<Powers> {
        let Partner { channel, delay, .. } = self.partner;
        let shift = |span: &Range<usize>, by| {
            span.start.saturating_add_signed(by)..span.end.saturating_add_signed(by)
        };
        let (mut sums, mut count) = (Powers::default(), 0);
        for part in
            own.flat_map(|span| spans::within(&self.masks[channel].reliable, shift(&span, delay)))
        {
            sums.own += energy(&self.excerpt.tracks[self.channel].samples[shift(&part, -delay)]);
            count += part.len();
            sums.partner += energy(&self.excerpt.tracks[channel].samples[part]);
        }
        (4 * count >= len).then(|| Powers {
            own: sums.own / count as f32,
            partner: sums.partner / count as f32 + f32::MIN_POSITIVE,
        })
    }
}
