//! One row of a list, and the mark that it makes in a given recording.

use std::collections::HashMap;

use super::time::{Time, quoted};
use super::timecode::{Timecode, Video};
use crate::dsp::SampleRate;
use crate::stream::{Channels, Intent, Mark};

/// How far from the damage the edge of a range that was drawn by eye may lie.
pub const RANGE_SLACK_MS: f32 = 50.0;
/// How far from the damage a point marker may lie.
pub const POINT_SLACK_MS: f32 = 100.0;

/// A change of timing that a mark orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Take the marked samples out.
    Cut,
    /// Put in as many samples as are marked, before the first of them.
    Insert,
}

impl Action {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "cut" => Some(Self::Cut),
            "insert" => Some(Self::Insert),
            _ => None,
        }
    }
}

/// One entry of a marker file.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    /// The place. It is exact if the file counts in samples, and rough or a point otherwise.
    pub mark: Mark,
    /// What the user called it. May be empty.
    pub label: String,
    /// What to do to the timing there, in place of a repair.
    pub action: Option<Action>,
}

/// The audio that marks are read for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its sample rate.
    pub rate: SampleRate,
    /// How many channels it has.
    pub channels: usize,
    /// Which audio track of its file it is, counted from 0.
    pub track: usize,
    /// What timecode refers to.
    pub video: Option<Video>,
}

impl Target {
    /// A file's only track, without a picture.
    pub fn new(rate: SampleRate, channels: usize) -> Self {
        Self {
            rate,
            channels,
            track: 0,
            video: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    At(Time),
    After(Time),
}

/// By the name in the `file` column, or an empty one: the number of each line, and its mark or
/// its fault.
pub(super) type Entries = HashMap<String, Vec<(usize, Result<Entry, String>)>>;

/// A mark as its list states it.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub start: Time,
    pub end: End,
    pub channels: Channels,
    /// Counted from 0. Without one, the mark is for every track.
    pub track: Option<usize>,
    pub label: String,
    pub action: Option<Action>,
}

impl Entry {
    /// A mark in all channels.
    pub(super) fn new(start: Time, end: End, label: String) -> Self {
        Self {
            start,
            end,
            channels: Channels::All,
            track: None,
            label,
            action: None,
        }
    }

    pub(super) fn timecode(&self) -> Option<Timecode> {
        match self.start {
            Time::Timecode(timecode) => Some(timecode),
            _ => None,
        }
    }

    /// Timecode counts from `origin`, or else from zero.
    pub(super) fn marker(
        &self,
        target: &Target,
        origin: Option<Timecode>,
    ) -> Result<Marker, String> {
        let rate = target.rate;
        let samples = |seconds: f64| (seconds * f64::from(rate.hz())).round() as i64;
        let length = |time: Time| match time {
            Time::Samples(count, hz) => {
                Ok(hz.map_or(count, |hz| samples(count as f64 / f64::from(hz))))
            }
            Time::Seconds(seconds) => Ok(samples(seconds)),
            Time::AudioUnits(timecode) => Ok(samples(timecode.seconds_in_audio_units(rate.hz()))),
            Time::Timecode(timecode) => {
                let video = target.video.ok_or(
                    "the time is timecode, and nothing states its frame rate; \
                     export in seconds or samples, or give the command line --frame-rate",
                )?;
                timecode
                    .seconds(video.rate)
                    .map(samples)
                    .ok_or("the timecode has more frames than a second of the picture")
            }
        };
        let position = |time: Time| match (time, target.video) {
            (Time::Timecode(_), Some(video)) => {
                let origin = origin.map_or(Ok(0), |origin| length(Time::Timecode(origin)))?;
                Ok(length(time)? - origin - samples(video.audio_start_seconds))
            }
            _ => length(time),
        };
        let start = position(self.start)?;
        let end = match self.end {
            End::At(end) => position(end)?,
            End::After(time) => start + length(time)?,
        };
        if end < start {
            return Err("the range runs backwards".into());
        }
        if self.channels.among(target.channels).is_empty() {
            let (number, count) = (self.channels.number(), target.channels);
            return Err(format!(
                "there is no channel {number}; the audio has {count}"
            ));
        }
        let intent = match self.start {
            _ if start == end => Intent::Point {
                slack: rate.samples(POINT_SLACK_MS),
            },
            Time::Samples(_, hz) if hz.is_none_or(|hz| hz == rate.hz()) => Intent::Exact,
            _ => Intent::Rough {
                slack: rate.samples(RANGE_SLACK_MS),
            },
        };
        // A range that reaches into the audio starts with it. One that does not is reported as skipped.
        let start = if end > 0 { start.max(0) } else { start };
        let mark = Mark {
            intent,
            ..Mark::exact(self.channels, start..end)
        };
        Ok(Marker {
            mark,
            label: self.label.clone(),
            action: self.action,
        })
    }
}

/// The number of a channel or a track, counted from 0, or `None` for all.
pub(super) fn index(text: &str, what: &str) -> Result<Option<usize>, String> {
    if text.is_empty() || text.eq_ignore_ascii_case("all") {
        return Ok(None);
    }
    match super::time::whole_number(text).and_then(|number| usize::try_from(number).ok()) {
        Some(0) => Err(format!("there is no {what} 0; {what}s count from 1")),
        Some(number) => Ok(Some(number - 1)),
        None => Err(format!(
            "{} is no {what}; write its number, or nothing for all",
            quoted(text)
        )),
    }
}
