//! Runs the detector over audio in memory, as a stream would.

use std::ops::Range;

use crate::detect::{self, Candidate, Finding, Recording, Scanner, Verdict};
use crate::dsp::{SampleRate, spans};

/// How far the default look-ahead sees past a candidate.
pub const HORIZON_MS: f32 = 335.0;

/// Audio with a movable window on it.
pub struct Tape {
    pub rate: SampleRate,
    pub channels: Vec<Vec<f32>>,
    pub extent: Range<i64>,
    gaps: Vec<Vec<Range<i64>>>,
}

impl Tape {
    pub fn new(hz: u32, channels: Vec<Vec<f32>>) -> Self {
        Self {
            rate: SampleRate::new(hz).unwrap(),
            extent: 0..channels[0].len() as i64,
            gaps: vec![Vec::new(); channels.len()],
            channels,
        }
    }

    pub fn candidates(&self, channel: usize, block: usize) -> Vec<Candidate> {
        let (mut scanner, mut candidates) = (Scanner::new(self.rate), Vec::new());
        for block in self.channels[channel].chunks(block) {
            scanner.scan(block, |candidate| candidates.push(candidate));
        }
        candidates
    }

    /// Every dropout with its channel. Those still open at the horizon are followed to their end.
    pub fn listen(&mut self, horizon_ms: f32, sensitivity: f32) -> Vec<(usize, Finding)> {
        let length = self.channels[0].len() as i64;
        let mut candidates = Vec::new();
        for channel in 0..self.channels.len() {
            candidates.extend(
                self.candidates(channel, 512)
                    .into_iter()
                    .map(|candidate| (channel, candidate)),
            );
            self.gaps[channel].clear();
        }
        candidates.sort_by_key(|(_, candidate)| candidate.start);
        let [past, horizon] = [detect::PAST_MS, horizon_ms].map(|ms| self.rate.samples(ms) as i64);
        let mut found = Vec::new();
        for (channel, candidate) in candidates {
            if self.gaps[channel]
                .iter()
                .any(|gap| gap.contains(&candidate.start))
            {
                continue;
            }
            let sight = (candidate.start + horizon)
                .max(candidate.raised_at)
                .min(length);
            self.extent = (candidate.start - past).max(0)..sight;
            if let Verdict::Dropout(mut finding) =
                detect::examine(self, channel, candidate, sensitivity)
            {
                self.extent = 0..length;
                finding.end = finding
                    .end
                    .or_else(|| detect::find_end(self, channel, finding.kind, sight - 1));
                self.gaps[channel].push(finding.start..finding.end.unwrap_or(length));
                found.push((channel, finding));
            }
        }
        self.extent = 0..length;
        found
    }
}

impl Recording for Tape {
    fn rate(&self) -> SampleRate {
        self.rate
    }

    fn channels(&self) -> usize {
        self.channels.len()
    }

    fn extent(&self) -> Range<i64> {
        self.extent.clone()
    }

    fn read(&self, channel: usize, range: Range<i64>) -> Vec<f32> {
        assert!(self.extent.start <= range.start && range.end <= self.extent.end);
        self.channels[channel][range.start as usize..range.end as usize].to_vec()
    }

    fn gaps(&self, channel: usize, range: Range<i64>) -> Vec<Range<i64>> {
        let overlapping = self.gaps[channel]
            .iter()
            .filter(|gap| spans::overlap(gap, &range).is_some());
        spans::union(overlapping.cloned())
    }
}

/// The dropouts in one channel, at default settings.
pub fn findings(hz: u32, samples: Vec<f32>) -> Vec<Finding> {
    let found = Tape::new(hz, vec![samples]).listen(HORIZON_MS, 0.5);
    found.into_iter().map(|(_, finding)| finding).collect()
}

/// The samples of a closed finding.
pub fn span(finding: &Finding) -> Range<usize> {
    finding.start as usize..finding.end.expect("the dropout ends") as usize
}
