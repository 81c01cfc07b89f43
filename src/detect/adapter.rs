//! A stateful detector over the scan and the examination.

use std::ops::Range;

use super::{Candidate, Finding, Kind, PAST_MS, REACH_MS, Recording, Scanner, Verdict};
use crate::dsp::{SampleRate, spans};

/// Damage in one channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    /// The channel, counted from 0.
    pub channel: usize,
    /// The first damaged sample.
    pub start: i64,
    /// The first good sample after it, or `None` while the damage goes on.
    pub end: Option<i64>,
    /// What it looks like.
    pub kind: Kind,
    /// From 0 to 1.
    pub confidence: f32,
}

fn detection(channel: usize, found: Finding) -> Detection {
    let Finding {
        start,
        end,
        kind,
        confidence,
    } = found;
    Detection {
        channel,
        start,
        end,
        kind,
        confidence,
    }
}

struct View<'a> {
    rate: SampleRate,
    channels: Vec<&'a [f32]>,
    start: i64,
    extent: Range<i64>,
    found: &'a [Detection],
}

impl Recording for View<'_> {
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
        self.channels[channel]
            [(range.start - self.start) as usize..(range.end - self.start) as usize]
            .to_vec()
    }

    fn gaps(&self, channel: usize, range: Range<i64>) -> Vec<Range<i64>> {
        let found = self.found.iter().filter(|found| found.channel == channel);
        let gaps = found.map(|found| found.start..found.end.unwrap_or(i64::MAX));
        spans::union(
            gaps.filter(|gap| spans::overlap(gap, &range).is_some())
                .filter_map(|gap| spans::overlap(&gap, &self.extent)),
        )
    }
}

/// Finds dropouts in audio that is pushed block by block.
pub struct Detector {
    rate: SampleRate,
    sight: i64,
    sensitivity: f32,
    scanners: Vec<Scanner>,
    history: Vec<Vec<f32>>,
    start: i64,
    pending: Vec<(i64, usize, Candidate)>,
    found: Vec<Detection>,
}

impl Detector {
    /// `sight` is how far past a gap's first sample it may look.
    pub fn new(rate: SampleRate, channels: usize, sight: Option<usize>) -> Self {
        Self {
            rate,
            sight: sight.unwrap_or(rate.samples(350.0)) as i64,
            sensitivity: 0.5,
            scanners: (0..channels).map(|_| Scanner::new(rate)).collect(),
            history: vec![Vec::new(); channels],
            start: 0,
            pending: Vec::new(),
            found: Vec::new(),
        }
    }

    /// From 0 to 1.
    pub fn set_sensitivity(&mut self, sensitivity: f32) {
        self.sensitivity = sensitivity;
    }

    fn now(&self) -> i64 {
        self.start + self.history[0].len() as i64
    }

    fn view(&self, around: i64, until: i64) -> View<'_> {
        View {
            rate: self.rate,
            channels: self.history.iter().map(Vec::as_slice).collect(),
            start: self.start,
            extent: (around - self.rate.samples(PAST_MS) as i64).max(self.start)
                ..until.min(self.now()),
            found: &self.found,
        }
    }

    fn examine(&self, due: i64, channel: usize, candidate: Candidate) -> Option<Detection> {
        let view = self.view(candidate.start, due);
        if !view
            .gaps(channel, candidate.start..candidate.start + 1)
            .is_empty()
        {
            return None;
        }
        match super::examine(&view, channel, candidate, self.sensitivity) {
            Verdict::Dropout(found) => Some(detection(channel, found)),
            _ => None,
        }
    }

    /// Takes the next block.
    pub fn push(&mut self, channels: &[&[f32]]) -> Vec<Detection> {
        let (before, kept) = (
            self.now(),
            self.rate.samples(PAST_MS + 100.0) + self.sight as usize,
        );
        if self.history[0].len() > 2 * kept {
            self.history
                .iter_mut()
                .for_each(|samples| drop(samples.drain(..kept)));
            self.start += kept as i64;
            self.found
                .retain(|found| found.end.is_none_or(|end| end > self.start));
        }
        let wait = self.sight - (self.rate.samples(REACH_MS) as i64).min(self.sight / 4);
        for (channel, samples) in channels.iter().enumerate() {
            self.history[channel].extend(*samples);
            self.scanners[channel].scan(samples, |candidate| {
                self.pending.push((
                    (candidate.start + wait).max(candidate.raised_at),
                    channel,
                    candidate,
                ));
            });
        }
        self.pending
            .sort_by_key(|(due, channel, _)| (*due, *channel));
        self.decide(before, self.now())
    }

    fn decide(&mut self, before: i64, until: i64) -> Vec<Detection> {
        let mut news = Vec::new();
        let count = self.pending.partition_point(|(due, ..)| *due <= until);
        for (due, channel, candidate) in self.pending.drain(..count).collect::<Vec<_>>() {
            let Some(found) = self.examine(due, channel, candidate) else {
                continue;
            };
            let first = self.found.len();
            self.found.push(found);
            if let kind @ (Kind::Mute | Kind::Blurred) = found.kind {
                for other in 0..self.history.len() {
                    let found = self.examine(due, other, Candidate { kind, ..candidate });
                    self.found.extend(found);
                }
            }
            news.extend(&self.found[first..]);
        }
        for index in 0..self.found.len() {
            let found = self.found[index];
            if found.end.is_none() {
                let since = found.start.max(before - self.rate.samples(30.0) as i64);
                self.found[index].end = super::find_end(
                    &self.view(since, i64::MAX),
                    found.channel,
                    found.kind,
                    since,
                );
                news.extend(Some(self.found[index]).filter(|found| found.end.is_some()));
            }
        }
        news
    }

    /// Pushing fewer samples than this yields nothing.
    pub fn wanted(&self) -> usize {
        let due = self
            .pending
            .first()
            .map_or(i64::MAX, |first| first.0 - self.now());
        let longest = (self.sight as usize / 2).saturating_sub(self.rate.samples(6.0));
        (due as usize).min(longest.clamp(self.rate.samples(1.0), self.rate.samples(50.0)))
    }

    /// What would be found if it had to speak now.
    pub fn preview(&self) -> Vec<Detection> {
        let pending = self.pending.iter();
        pending
            .filter_map(|&(due, channel, candidate)| self.examine(due, channel, candidate))
            .collect()
    }

    /// The input ends here.
    pub fn finish(mut self) -> Vec<Detection> {
        let mut news = self.decide(self.now(), i64::MAX);
        let open = self.found.iter().filter(|found| found.end.is_none());
        news.extend(open.map(|&found| Detection {
            end: Some(self.now()),
            ..found
        }));
        news
    }
}

/// The damage that a rough mark means, within the clip.
pub fn snap(
    channels: &[&[f32]],
    rate: SampleRate,
    channel: usize,
    mark: Range<usize>,
    slack: usize,
) -> Option<Detection> {
    let view = View {
        rate,
        channels: channels.to_vec(),
        start: 0,
        extent: 0..channels[0].len() as i64,
        found: &[],
    };
    super::snap_in(&view, channel, mark.start as i64..mark.end as i64, slack)
        .map(|found| detection(channel, found))
}
