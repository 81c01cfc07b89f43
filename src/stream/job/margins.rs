//! The audio under a gap's fades. Where it is intact it stays, and the repair goes by it: the
//! samples nearest to a gap tell the most about it.

use std::ops::Range;

use crate::dsp::{SampleRate, spans};
use crate::stream::intact::Usual;

/// The audio beyond a fade that it is compared with: a period of a low voice.
const SIDE_MS: f32 = 16.0;

/// A fade with less beyond it cannot be judged. One in a short gap is not worth the time.
const LEAST_SIDE_MS: f32 = 1.0;
const GAP_MS: Range<f32> = 2.0..250.0;

/// The part of `span`, which is `gap` and its fades, that must be rebuilt.
pub fn damaged(
    samples: &[f32],
    recorded: &[Range<usize>],
    span: Range<usize>,
    gap: Range<usize>,
    rate: SampleRate,
) -> Range<usize> {
    if span == gap || !GAP_MS.contains(&rate.ms(gap.len())) {
        return span;
    }
    let reach = rate.samples(SIDE_MS);
    let before = spans::within(recorded, span.start.saturating_sub(reach)..span.start).last();
    let after = spans::within(recorded, span.end..span.end + reach).next();
    let [before, after] = [
        before.filter(|side| side.end == span.start),
        after.filter(|side| side.start == span.end),
    ]
    .map(|side| side.map_or(&[][..], |side| &samples[side]));
    let usual = Usual::new(&[before, after], rate);
    let can_tell = |side: &[f32]| side.len() >= rate.samples(LEAST_SIDE_MS);
    let keeps_lead = can_tell(before) && usual.leads_into(samples, span.start..gap.start);
    let keeps_tail = can_tell(after) && usual.leads_back_into(samples, gap.end..span.end);
    let start = if keeps_lead { gap.start } else { span.start };
    start..if keeps_tail { gap.end } else { span.end }
}
