//! Cuts an excerpt into frames, chooses those to learn from, and puts estimates back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::data::{Run, Slice};
use crate::dsp::dot;
use crate::dsp::matrix::Matrix;
use crate::dsp::{spans, window};
use crate::inpaint::excerpt::{Excerpt, Member, Track};

/// Frames that each lost channel is learned from: about five for each entry of a frame.
const CONTEXT_FRAMES: usize = 700;

/// No channel is raised by more than this against the loudest: 40 dB. It may be only noise.
const MOST_BOOST: f32 = 100.0;

/// Frames that overlap by half, numbered along the timeline of [`Excerpt::origin`].
pub struct Grid {
    /// Samples in a frame.
    pub samples: usize,
    /// For each track, the index of the sample at which frame zero starts.
    offsets: Vec<i64>,
    reliable: Vec<Vec<Range<usize>>>,
}

impl Grid {
    /// A grid that follows each channel's delay.
    pub fn new(excerpt: &Excerpt, samples: usize, members: &[Member]) -> Self {
        Self {
            samples,
            offsets: members
                .iter()
                .map(|member| member.delay - excerpt.origin)
                .collect(),
            reliable: excerpt.tracks.iter().map(Track::reliable).collect(),
        }
    }

    fn hop(&self) -> i64 {
        self.samples as i64 / 2
    }

    /// The numbers of the frames that hold some of a span of one channel.
    fn touching(&self, channel: usize, span: &Range<usize>) -> Range<i64> {
        let number = |index: usize| (index as i64 - self.offsets[channel]).div_euclid(self.hop());
        number(span.start) - 1..number(span.end - 1) + 1
    }

    /// The numbers of the frames that hold a wanted sample, in order.
    pub fn targets(&self, excerpt: &Excerpt) -> Vec<i64> {
        let ranges = excerpt
            .tracks
            .iter()
            .enumerate()
            .flat_map(|(channel, track)| {
                track
                    .wanted
                    .iter()
                    .map(move |span| self.touching(channel, span))
            });
        spans::union(ranges).into_iter().flatten().collect()
    }

    /// Where a frame starts in one channel, and the parts of sorted `spans` that it holds.
    fn clip(
        &self,
        number: i64,
        channel: usize,
        spans: &[Range<usize>],
    ) -> impl Iterator<Item = (Run, Range<usize>)> {
        let start = number * self.hop() + self.offsets[channel];
        let inside = start.max(0) as usize..(start + self.samples as i64).max(0) as usize;
        let parts = spans::within(spans, inside);
        parts.map(move |part| {
            let [start, end] = [part.start, part.end].map(|index| (index as i64 - start) as usize);
            (
                Run {
                    channel,
                    start,
                    end,
                },
                part,
            )
        })
    }

    /// A frame's reliable samples.
    pub fn read(&self, excerpt: &Excerpt, number: i64) -> Slice {
        let mut values = vec![0.0; excerpt.tracks.len() * self.samples];
        let mut known = Vec::with_capacity(excerpt.tracks.len());
        for (channel, track) in excerpt.tracks.iter().enumerate() {
            for (run, part) in self.clip(number, channel, &self.reliable[channel]) {
                values[run.entries(self.samples)].copy_from_slice(&track.samples[part]);
                known.push(run);
            }
        }
        Slice { values, known }
    }

    /// Adds the first rows of `estimates` to the wanted samples, under windows that sum to one.
    pub fn add(&self, excerpt: &mut Excerpt, numbers: &[i64], estimates: &Matrix, levels: &[f32]) {
        let window = window::hann(self.samples);
        for (channel, track) in excerpt.tracks.iter_mut().enumerate() {
            for (row, &number) in numbers.iter().enumerate() {
                for (run, part) in self.clip(number, channel, &track.wanted) {
                    let sources = run.entries(self.samples).zip(&window[run.start..]);
                    for (sample, (entry, weight)) in track.samples[part].iter_mut().zip(sources) {
                        *sample += estimates[(row, entry)] * weight * levels[channel];
                    }
                }
            }
        }
    }

    /// The channels with a wanted sample in these frames, which are in order.
    pub fn wanted_channels(&self, excerpt: &Excerpt, numbers: &[i64]) -> Vec<usize> {
        let is_wanted = |&channel: &usize| {
            let wanted = &excerpt.tracks[channel].wanted;
            numbers
                .iter()
                .any(|&number| self.clip(number, channel, wanted).next().is_some())
        };
        (0..excerpt.tracks.len()).filter(is_wanted).collect()
    }
}

/// Frames to learn from, by number. They do not overlap, and outlast the excerpts they came
/// from, so that a channel's relation to the others is known however long it is lost.
#[derive(Default)]
pub struct Archive(BTreeMap<i64, Slice>);

impl Archive {
    /// Takes in the frames that lie wholly inside the excerpt.
    pub fn absorb(&mut self, excerpt: &Excerpt, grid: &Grid) {
        let whole =
            (0..excerpt.tracks.len()).map(|channel| grid.touching(channel, &(0..excerpt.frames())));
        let inside = whole.fold(i64::MIN..i64::MAX, |all, one| {
            all.start.max(one.start + 2)..all.end.min(one.end - 2)
        });
        for number in inside.filter(|number| number % 2 == 0) {
            self.0.insert(number, grid.read(excerpt, number));
        }
    }

    /// For each of `channels`, the frames nearest to `centre` that relate it to another.
    pub fn nearest(&self, centre: i64, channels: &[usize]) -> Vec<(i64, &Slice)> {
        let mut chosen = BTreeSet::new();
        for &channel in channels {
            let useful =
                |(&number, frame): (&i64, &Slice)| relates(frame, channel).then_some(number);
            let before = self
                .0
                .range(..centre)
                .rev()
                .filter_map(useful)
                .take(CONTEXT_FRAMES);
            let mut near: Vec<_> = before
                .chain(
                    self.0
                        .range(centre..)
                        .filter_map(useful)
                        .take(CONTEXT_FRAMES),
                )
                .collect();
            near.sort_by_key(|number| number.abs_diff(centre));
            chosen.extend(near.into_iter().take(CONTEXT_FRAMES));
        }
        chosen
            .into_iter()
            .map(|number| (number, &self.0[&number]))
            .collect()
    }

    /// Forgets all but the frames nearest to `centre` for each of so many channels.
    pub fn trim(&mut self, centre: i64, channels: usize) {
        let all: Vec<_> = (0..channels).collect();
        let kept: Vec<_> = self
            .nearest(centre, &all)
            .iter()
            .map(|&(number, _)| number)
            .collect();
        self.0
            .retain(|number, _| kept.binary_search(number).is_ok());
    }
}

/// Whether a frame holds some of this channel and some of another.
fn relates(frame: &Slice, channel: usize) -> bool {
    let channels = || frame.known.iter().map(|run| run.channel);
    channels().any(|other| other == channel) && channels().any(|other| other != channel)
}

/// Each channel's RMS over the known samples. Dividing by it gives all channels an equal say.
pub fn levels(frames: &[&Slice], channels: usize) -> Vec<f32> {
    let mut sums = vec![(0.0, 0); channels];
    for frame in frames {
        for run in &frame.known {
            let values = &frame.values[run.entries(frame.values.len() / channels)];
            sums[run.channel].0 += dot(values, values);
            sums[run.channel].1 += values.len();
        }
    }
    let levels = sums
        .iter()
        .map(|&(energy, count)| (energy / count.max(1) as f32).sqrt());
    let least = levels.clone().fold(f32::MIN_POSITIVE.sqrt(), f32::max) / MOST_BOOST;
    levels.map(|level| level.max(least)).collect()
}
