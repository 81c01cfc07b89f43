//! Feeds the channels through the scan in blocks, on a grid that starts with the first sound.

use std::ops::Range;

use super::detection::Detection;
use super::pending::CONTEXT;
use super::schedule::Schedule;
use super::track::KEPT;
use crate::dsp::SampleRate;

/// No candidate shows more blocks after its start than this.
const SLOWEST_ALARM: usize = 32;

/// Finds dropouts in a stream. What it finds does not depend on how the input is cut into pushes,
/// or on digital silence before it. Positions count from the first sample pushed.
pub struct Detector {
    schedule: Schedule,
    /// The samples that were silent before the first sound, and those pushed in all.
    silent: usize,
    pushed: usize,
    /// For each channel, the start of a block.
    partial: Vec<Vec<f32>>,
}

impl Detector {
    /// `sight` is how far past a gap's first sample it may look before it must report the gap.
    pub fn new(rate: SampleRate, channels: usize, sight: Option<usize>) -> Self {
        Self {
            schedule: Schedule::new(rate, channels, sight.unwrap_or(usize::MAX)),
            silent: 0,
            pushed: 0,
            partial: vec![Vec::new(); channels],
        }
    }

    /// From 0 to 1. It sets the confidence that a gap needs, from 0.95 to 0.05.
    pub fn set_sensitivity(&mut self, sensitivity: f32) {
        let confidence = 0.95 - 0.9 * sensitivity.clamp(0.0, 1.0);
        self.schedule.least_odds = (confidence / (1.0 - confidence)).ln();
    }

    /// Searches one whole clip, but only for damage that touches the samples in `focus`.
    pub(super) fn search_near(mut self, samples: &[f32], focus: Range<usize>) -> Vec<Detection> {
        let silent = samples.iter().take_while(|&&sample| sample == 0.0).count();
        let place = |at: usize| (at + KEPT * self.schedule.block()).saturating_sub(silent);
        self.schedule.focus = place(focus.start)..place(focus.end);
        let mut found = self.push(&[samples]);
        found.extend(self.finish());
        found
    }

    /// Takes more of each channel, and returns what is decided by its end.
    ///
    /// A detection without an end is followed by one with the same channel and start, and an end.
    /// A hole that was not believed at first is returned when its sound has come back.
    pub fn push(&mut self, channels: &[&[f32]]) -> Vec<Detection> {
        let (block, length) = (self.schedule.block(), channels[0].len());
        let mut at = 0;
        if self.silent == self.pushed {
            let sounds = channels
                .iter()
                .filter_map(|samples| samples.iter().position(|&sample| sample != 0.0));
            at = sounds.min().unwrap_or(length);
            self.silent += at;
        }
        self.pushed += length;
        while at < length {
            let end = length.min(at + block - self.partial[0].len());
            if end - at == block {
                self.schedule.advance(|channel| &channels[channel][at..end]);
            } else {
                for (partial, samples) in self.partial.iter_mut().zip(channels) {
                    partial.extend(&samples[at..end]);
                }
                self.advance_if_full();
            }
            at = end;
        }
        let found = std::mem::take(&mut self.schedule.reports.found);
        self.placed(found)
    }

    fn advance_if_full(&mut self) {
        if self.partial[0].len() == self.schedule.block() {
            self.schedule.advance(|channel| &self.partial[channel]);
            self.partial.iter_mut().for_each(Vec::clear);
        }
    }

    /// Nothing falls due before so many more samples, so a caller may sleep until then.
    pub fn wanted(&self) -> usize {
        let block = self.schedule.block();
        let unseen = self
            .schedule
            .sight
            .min(CONTEXT * block)
            .saturating_sub(SLOWEST_ALARM * block);
        let wait = self.schedule.until_due().min(unseen).max(block);
        wait - self.partial[0].len()
    }

    /// What it would report if it had to now: the spans that a repair should not trust.
    pub fn preview(&self) -> Vec<Detection> {
        self.placed(self.schedule.judge().preview(self.schedule.sight))
    }

    /// The input ends here. Silence that runs to the end is no gap, unless it was reported.
    pub fn finish(mut self) -> Vec<Detection> {
        self.drain()
    }

    fn drain(&mut self) -> Vec<Detection> {
        let (block, held) = (self.schedule.block(), self.partial[0].len());
        let end = self.schedule.now() + held;
        if held > 0 {
            // A mirror image completes the block without a cut.
            for partial in &mut self.partial {
                let mirrored: Vec<_> = partial
                    .iter()
                    .rev()
                    .chain(&*partial)
                    .copied()
                    .cycle()
                    .take(block - held)
                    .collect();
                partial.extend(mirrored);
            }
            self.schedule.end = end;
            self.advance_if_full();
        }
        self.schedule.finish(end);
        let found = std::mem::take(&mut self.schedule.reports.found);
        self.placed(found)
    }

    /// Moves detections from the tracks' positions to the caller's.
    fn placed(&self, mut found: Vec<Detection>) -> Vec<Detection> {
        let shift = self.silent as i64 - (KEPT * self.schedule.block()) as i64;
        let Range { start, end } = self.silent as i64..self.pushed as i64;
        for detection in &mut found {
            detection.start = (detection.start + shift).clamp(start, end);
            detection.end = detection
                .end
                .map(|position| (position + shift).clamp(start, end));
        }
        found.retain(|detection| detection.end != Some(detection.start));
        found
    }
}

/// A proposal as the judge saw it.
#[cfg(feature = "training")]
pub struct Example {
    /// Its channel, its start, and its end or -1.
    pub place: [i64; 3],
    /// The group and name of each feature.
    pub names: Vec<(&'static str, &'static str)>,
    /// Their values.
    pub values: Vec<f32>,
}

/// Every proposal in a clip, with none of them believed.
#[cfg(feature = "training")]
pub fn examples(rate: SampleRate, channels: &[&[f32]], sight: Option<usize>) -> Vec<Example> {
    let mut detector = Detector::new(rate, channels.len(), sight);
    detector.schedule.judged = Some(Vec::new());
    detector.push(channels);
    detector.drain();
    let shift = detector.silent as i64 - (KEPT * detector.schedule.block()) as i64;
    let example = |(channel, verdict): (usize, super::verdict::Verdict)| Example {
        place: [
            channel as i64,
            verdict.proposal.start as i64 + shift,
            verdict.proposal.end.map_or(-1, |end| end as i64 + shift),
        ],
        names: verdict.features.names,
        values: verdict.features.values,
    };
    detector
        .schedule
        .judged
        .into_iter()
        .flatten()
        .map(example)
        .collect()
}
