//! The bundled plugin, driven as a host drives it.

#![cfg(feature = "plugin")]
#![allow(clippy::single_range_in_vec_init, reason = "these are lists of gaps")]

/// Makes two tests of each function that takes an [`Api`].
macro_rules! in_both_formats {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn clap() {
                super::$name(super::Api::Clap);
            }

            #[test]
            fn vst3() {
                super::$name(super::Api::Vst3);
            }
        }
    )*};
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod audio_thread;
mod basics;
#[path = "../host/mod.rs"]
mod host;
mod hosts;
mod marks;
mod sidechain;
mod state;
mod stress;
mod transport;

use std::ops::Range;
use std::time::{Duration, Instant};

use host::{Api, Event, Host};
use lacuna::dsp::SampleRate;
use lacuna::stream::{self, Format, Mark, Settings};
use serde_json::{Value, json};

/// A low rate keeps the repairs quick.
const RATE_HZ: u32 = 16_000;
/// The default Lookahead at that rate.
const LATENCY: usize = 8000;
const BLOCK: usize = 256;
/// The length of the test audio.
const LENGTH: usize = 24_000;

type Audio = Vec<Vec<f32>>;
/// Events in order, each with the number of samples that are fed before it.
type Events = [(usize, Event)];

/// Steady tones, different in each channel.
fn tones(channels: usize, length: usize) -> Audio {
    let channel = |channel: usize| {
        let step = 0.11 + 0.013 * channel as f64;
        let sample = |n: f64| 0.4 * (step * n + 1.0).sin() + 0.2 * (2.7 * step * n).sin();
        (0..length).map(|n| sample(n as f64) as f32).collect()
    };
    (0..channels).map(channel).collect()
}

/// Stereo tones with these spans zeroed.
fn damaged<const N: usize>(gaps: [Range<usize>; N]) -> Audio {
    let mut audio = tones(2, LENGTH);
    for samples in &mut audio {
        gaps.iter().for_each(|gap| samples[gap.clone()].fill(0.0));
    }
    audio
}

/// An active stereo instance that is bouncing, with these parameters set.
fn bouncing(api: Api, parameters: &[(&str, &str)]) -> Host {
    let mut host = Host::new(api);
    parameters
        .iter()
        .for_each(|(name, text)| host.set(name, text));
    host.set_offline(true);
    host.activate(RATE_HZ, 2);
    host
}

/// The same with nothing repaired but marks, and no sample changed beside them.
fn marks_only(api: Api) -> Host {
    bouncing(api, &[("Detect", "Off"), ("Crossfade", "0")])
}

impl Host {
    fn seek(&mut self, position: i64) {
        self.transport.as_mut().unwrap().position = position;
    }

    /// Turns Mark on over each span.
    fn automation<const N: usize>(&mut self, spans: [Range<usize>; N]) -> Vec<(usize, Event)> {
        let (on, off) = (self.change("Mark", "On"), self.change("Mark", "Off"));
        spans
            .iter()
            .flat_map(|span| [(span.start, on), (span.end, off)])
            .collect()
    }

    /// Returns the output as it comes. `before` is called with the samples of each block.
    fn feed_with(
        &mut self,
        input: &Audio,
        block: usize,
        mut before: impl FnMut(&mut Self, Range<usize>),
    ) -> Audio {
        let mut audio = input.clone();
        for start in (0..input[0].len()).step_by(block) {
            let span = start..input[0].len().min(start + block);
            before(self, span.clone());
            self.process(&mut audio, span);
        }
        audio
    }

    fn feed(&mut self, input: &Audio) -> Audio {
        self.feed_with(input, BLOCK, |_, _| {})
    }

    /// Feeds the input and then silence, and returns the output without the latency.
    fn render_with(
        &mut self,
        input: &Audio,
        block: usize,
        before: impl FnMut(&mut Self, Range<usize>),
    ) -> Audio {
        let latency = self.latency();
        let pad = |samples: &Vec<f32>| [samples.clone(), vec![0.0; latency]].concat();
        self.feed_with(&input.iter().map(pad).collect(), block, before)
            .into_iter()
            .map(|mut samples| samples.split_off(latency))
            .collect()
    }

    fn render(&mut self, input: &Audio, events: &Events) -> Audio {
        self.render_with(input, BLOCK, sending(events))
    }

    /// Renders as a host with time to spare: it stands still before each of the `gaps` comes out,
    /// until the plugin lists it as repaired. None may be listed yet.
    fn play(&mut self, input: &Audio, gaps: &[Range<usize>]) -> Audio {
        self.render_with(input, BLOCK, |host, span| {
            let is_due = |gap: &&Range<usize>| gap.start + LATENCY < span.end + BLOCK;
            let due = gaps.iter().filter(is_due).count() * input.len();
            let is_repaired = |found: &&Value| found["outcome"] == "repaired";
            until(|| host.detections().iter().filter(is_repaired).count() >= due);
        })
    }

    /// The saved state with one change.
    fn edited_state(&mut self, edit: impl FnOnce(&mut Value)) -> Vec<u8> {
        let mut state = serde_json::from_slice(&self.save()).unwrap();
        edit(&mut state);
        serde_json::to_vec(&state).unwrap()
    }

    /// Replaces the gap list by one gap in all channels.
    fn list(&mut self, gap: Range<usize>, action: &str) {
        let gaps = json!([
            {"start": gap.start, "end": gap.end, "rate": RATE_HZ, "channel": 0, "action": action}
        ]);
        let state = self.edited_state(|state| state["fields"]["gaps"] = gaps.to_string().into());
        assert!(self.load(&state));
    }
}

/// Queues each event for its block.
fn sending(events: &Events) -> impl FnMut(&mut Host, Range<usize>) {
    move |host, span| {
        for (time, event) in events.iter().filter(|(time, _)| span.contains(time)) {
            host.queue(time - span.start, *event);
        }
    }
}

/// Lets other threads run until something has happened. The limit only turns a hang into a failure.
#[track_caller]
fn until(mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(
            started.elapsed() < Duration::from_secs(300),
            "it never happened"
        );
        std::thread::yield_now();
    }
}

/// What the library makes of the input with the default Lookahead.
fn library_repair(input: &Audio, settings: Settings, marks: Vec<Mark>) -> Audio {
    let format = Format::new(SampleRate::new(RATE_HZ).unwrap(), input.len(), 500.0).unwrap();
    let mut audio = input.clone();
    stream::repair(&mut audio, format, settings, marks).unwrap();
    audio
}

/// The start and end of each run of samples that differ. A repair can hit a sample exactly, so
/// runs with a few equal samples between them count as one.
fn changes(before: &[f32], after: &[f32]) -> Vec<(usize, usize)> {
    assert_eq!(before.len(), after.len());
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for index in (0..before.len()).filter(|&n| before[n].to_bits() != after[n].to_bits()) {
        match runs.last_mut() {
            Some((_, end)) if index < *end + 8 => *end = index + 1,
            _ => runs.push((index, index + 1)),
        }
    }
    runs
}

#[track_caller]
fn assert_changes(before: &Audio, after: &Audio, expected: &[(usize, usize)]) {
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(after) {
        assert_eq!(changes(before, after), expected);
    }
}

/// Every sample is close to the undamaged tones.
#[track_caller]
fn assert_restored(output: &Audio) {
    let clean = tones(output.len(), output[0].len()).concat();
    let errors = output
        .concat()
        .into_iter()
        .zip(clean)
        .map(|(got, wanted)| (got - wanted).abs());
    let worst = errors.max_by(f32::total_cmp).unwrap();
    assert!(worst < 0.05, "a sample is off by {worst}");
}
