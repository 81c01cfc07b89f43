//! The audio under a gap's fades. Where it is intact it stays, and the repair goes by it: the
//! samples nearest to a gap tell the most about it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::dsp::{SampleRate, spans};
use crate::stream::intact::{self, Usual};

/// The audio beyond a fade that it is compared with: a period of a low voice.
const SIDE_MS: f32 = 16.0;

/// A fade with less beyond it cannot be judged.
const LEAST_SIDE_MS: f32 = 1.0;

/// Shorter gaps are not worth the time, and the fill of a longer one needs its fades.
const GAP_MS: Range<f32> = 2.0..250.0;

/// One channel of a job, counted from the start of its input.
pub struct Input {
    pub samples: Vec<f32>,
    /// What cannot be trusted, apart from the fades.
    pub missing: Vec<Range<usize>>,
    /// What each part changes, and its gap if its fades may be spared.
    pub parts: Vec<(Range<usize>, Option<Range<usize>>)>,
}

/// For each channel, what must be rebuilt of each part. Channels that lose the same span agree on
/// it, so that they can be filled together.
pub fn damaged(inputs: &[Input], rate: SampleRate) -> Vec<Vec<Range<usize>>> {
    let mut agreed = BTreeMap::new();
    for input in inputs {
        for (span, gap) in &input.parts {
            let own = (gap.as_ref()).map_or(span.clone(), |gap| input.damaged(span, gap, rate));
            let all = agreed.entry((span.start, span.end)).or_insert(own.clone());
            *all = all.start.min(own.start)..all.end.max(own.end);
        }
    }
    let of_channel = |input: &Input| {
        let spans = input.parts.iter().map(|(span, _)| (span.start, span.end));
        spans.map(|span| agreed[&span].clone()).collect()
    };
    inputs.iter().map(of_channel).collect()
}

impl Input {
    /// The part of `span`, which is `gap` and its fades, that must be rebuilt.
    fn damaged(&self, span: &Range<usize>, gap: &Range<usize>, rate: SampleRate) -> Range<usize> {
        if span == gap || !GAP_MS.contains(&rate.ms(gap.len())) {
            return span.clone();
        }
        let (samples, reach) = (&self.samples[..], rate.samples(SIDE_MS));
        let near = span.start.saturating_sub(reach)..samples.len().min(span.end + reach);
        // A neighbour's fades may hold the same damage.
        let first = (self.parts).partition_point(|(other, _)| other.end <= near.start);
        let fades = self.parts[first..].iter().map(|(other, _)| other.clone());
        let fades = fades.take_while(|other| other.start < near.end);
        let doubted = spans::union(spans::within(&self.missing, near.clone()).chain(fades));
        let own = doubted.partition_point(|other| other.end < span.end);
        let from = doubted[..own].last().map_or(near.start, |other| other.end);
        let to = doubted.get(own + 1).map_or(near.end, |other| other.start);
        // Digital silence may be a host's, which must not change a repair.
        let is_sound = |sample: &f32| *sample != 0.0;
        let mut before = &samples[from..span.start];
        before = &before[before.iter().position(is_sound).unwrap_or(before.len())..];
        let mut after = &samples[span.end..to];
        after = &after[..after.iter().rposition(is_sound).map_or(0, |last| last + 1)];
        if doubted[own].start < span.start {
            before = &[];
        }
        if doubted[own].end > span.end {
            after = &[];
        }
        let usual = Usual::new(&[before, after], rate);
        let can_tell = |side: &[f32], fade: &Range<usize>| {
            side.len() >= rate.samples(LEAST_SIDE_MS).max(intact::ORDER)
                && spans::count_within(&self.missing, fade.clone()) == 0
        };
        let (lead, tail) = (span.start..gap.start, gap.end..span.end);
        let keeps_lead = can_tell(before, &lead) && usual.leads_into(samples, lead);
        let keeps_tail = can_tell(after, &tail) && usual.leads_back_into(samples, tail);
        let start = if keeps_lead { gap.start } else { span.start };
        start..if keeps_tail { gap.end } else { span.end }
    }
}
