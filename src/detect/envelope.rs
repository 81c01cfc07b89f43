//! The level of the programme around a suspect, a millisecond at a time.

use std::ops::Range;

use super::PAST_MS;
use super::clip::{Clip, mean, power};
use super::suspect::Suspect;

/// How much audio after a suspect counts as its context. More would make the verdict depend on
/// look-aheads beyond the default.
const FUTURE_MS: f32 = 350.0;

/// A longer known gap may have been a rest after all, and one mistake must not excuse the next.
const LONGEST_EXCUSED_MS: f32 = 95.0;

/// All the audio that bears on a suspect span.
pub fn context(suspect: &Suspect, span: &Range<i64>) -> (Clip, Range<usize>) {
    let rate = suspect.recording.rate();
    let range =
        span.start - rate.samples(PAST_MS) as i64..span.end + rate.samples(FUTURE_MS) as i64;
    let clip = Clip::read(suspect.recording, suspect.channel, range);
    let index = |position: i64| (position - clip.position(0)) as usize;
    let span = index(span.start)..index(span.end);
    (clip, span)
}

/// The powers of consecutive blocks of a millisecond.
pub struct Envelope {
    /// Zero for a block that is constant or touches a known gap or the suspect.
    pub powers: Vec<f32>,
    /// Whether each block touches a known gap or the suspect.
    excused: Vec<bool>,
    /// The blocks that touch the suspect.
    pub suspect: Range<usize>,
}

impl Envelope {
    /// Measures `clip` around the suspect `span`.
    pub fn new(clip: &Clip, span: &Range<usize>) -> Self {
        let block = clip.rate.samples(1.0);
        let level = |samples: &[f32]| {
            let is_constant = samples.iter().all(|&sample| sample == samples[0]);
            if is_constant { 0.0 } else { power(samples) }
        };
        let mut powers: Vec<_> = clip.samples.chunks(block).map(level).collect();
        let mut excused = vec![false; powers.len()];
        let blocks = |span: &Range<usize>| span.start / block..span.end.div_ceil(block);
        for gap in clip.gaps.iter().chain([span]) {
            powers[blocks(gap)].fill(0.0);
            excused[blocks(gap)].fill(gap == span || clip.rate.ms(gap.len()) <= LONGEST_EXCUSED_MS);
        }
        Self {
            powers,
            excused,
            suspect: blocks(span),
        }
    }

    /// The blocks of every sudden fall to `ratio` of a power above `audible` that lasts `least_ms` or more.
    pub fn falls(&self, ratio: f32, audible: f32, least_ms: usize) -> Vec<Range<usize>> {
        /// The level before a fall is measured over this many blocks.
        const LEAD: usize = 8;
        let (mut falls, mut start) = (Vec::new(), LEAD);
        while let Some(inside) = self.powers.get(start..start + least_ms) {
            let lead = mean(&self.powers[start - LEAD..start]);
            let is_fall = lead > audible && mean(inside) < ratio * lead;
            if is_fall && !self.excused[start - LEAD..start + least_ms].contains(&true) {
                let is_low = |&&power: &&f32| power < 10.0 * ratio * lead;
                let ms = self.powers[start..].iter().take_while(is_low).count();
                falls.push(start..start + ms);
                start += LEAD;
            }
            start += 1;
        }
        falls
    }

    /// The blocks at which the power leaps by 15 dB.
    pub fn onsets(&self) -> impl Iterator<Item = usize> {
        const LEAD: usize = 5;
        let windows = self.powers.windows(LEAD + 4).zip(LEAD..);
        let leaps =
            windows.filter(|(near, _)| mean(&near[LEAD + 1..]) > 30.0 * mean(&near[..LEAD]));
        leaps.map(|(_, block)| block)
    }

    /// The shares of up to `ms` before and after the suspect with no more than this power.
    pub fn shares_under(&self, power: f32, ms: usize) -> [f32; 2] {
        let Range { start, end } = self.suspect;
        [
            start.saturating_sub(ms)..start,
            end..end.saturating_add(ms).min(self.powers.len()),
        ]
        .map(|blocks| {
            let is_low = |&block: &usize| self.powers[block] <= power && !self.excused[block];
            blocks.clone().filter(is_low).count() as f32 / blocks.len().max(1) as f32
        })
    }

    /// The share of the time spent in pauses that are under `power` but not silent.
    pub fn pause_share(&self, power: f32) -> f32 {
        const PAUSE_MS: usize = 40;
        let is_pause = |blocks: &&[f32; PAUSE_MS]| {
            blocks.iter().all(|&block| block > 0.0) && mean(*blocks) < power
        };
        (self
            .powers
            .as_chunks::<PAUSE_MS>()
            .0
            .iter()
            .filter(is_pause)
            .count()
            * PAUSE_MS) as f32
            / self.powers.len() as f32
    }

    /// The mean power outside known gaps and the suspect.
    pub fn programme(&self) -> f32 {
        let heard = self.excused.iter().filter(|&&excused| !excused).count();
        mean(&self.powers) * self.powers.len() as f32 / heard.max(1) as f32
    }
}
