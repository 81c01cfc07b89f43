//! Behaviour of the whole stream. Most tests swap in a simple method whose result depends on all
//! that it is given, so that any difference in a job shows in the output.

mod faults;
mod files;
mod marks;
mod references;
mod sameness;

use std::ops::Range;
use std::sync::Arc;

use super::job::Fillers;
use super::realtime::Workers;
use super::*;
use crate::dsp::SampleRate;
use crate::inpaint::{Cancel, Excerpt, Models, Options, Provenance};

const RATE_HZ: u32 = 16_000;
/// What the quick fill of [`SIMPLE`] writes.
const QUICK_LEVEL: f32 = 3.0;
const SIMPLE: Fillers = Fillers {
    full: fingerprint,
    quick: |excerpt, _| fill_with(excerpt, QUICK_LEVEL),
};

type Audio = Vec<Vec<f32>>;

fn fill_with(excerpt: &mut Excerpt, value: f32) {
    for track in &mut excerpt.tracks {
        for span in &track.wanted {
            assert!(
                track
                    .lost
                    .iter()
                    .any(|lost| lost.start == span.start && span.end <= lost.end)
            );
            track.samples[span.clone()].fill(value);
        }
    }
}

/// Fills with a value from 1 to 2, above all test audio, that is a hash of the excerpt.
fn fingerprint(
    excerpt: &mut Excerpt,
    options: Options,
    _: &mut Models,
    _: &Cancel,
) -> Vec<Vec<Provenance>> {
    let mut hash = excerpt.origin as u32;
    for track in &excerpt.tracks {
        let spans = track.lost.iter().chain(&track.filled).chain(&track.wanted);
        let edges = spans.flat_map(|span| [span.start as u32, span.end as u32]);
        let words = track
            .samples
            .iter()
            .map(|sample| sample.to_bits())
            .chain(edges);
        hash = words.fold(hash, |hash, word| (hash ^ word).wrapping_mul(16_777_619));
    }
    fill_with(excerpt, 1.0 + (hash >> 16) as f32 / 65_536.0);
    excerpt
        .tracks
        .iter()
        .map(|track| {
            vec![
                Provenance {
                    method: options.method,
                    sources: Vec::new(),
                    faded: false
                };
                track.wanted.len()
            ]
        })
        .collect()
}

fn format(channels: usize, lookahead_ms: f32) -> Format {
    Format::new(SampleRate::new(RATE_HZ).unwrap(), channels, lookahead_ms).unwrap()
}

fn marks_only(crossfade_ms: f32) -> Settings {
    Settings {
        detect: false,
        crossfade_ms,
        ..Settings::default()
    }
}

/// Tones with a little noise, below 0.7.
fn music(channels: usize, frames: usize) -> Audio {
    let mut random = fastrand::Rng::with_seed(7);
    let channel = |channel: usize| {
        let sample = |n: usize| {
            let phase = n as f32 * (0.11 + 0.013 * channel as f32);
            0.4 * phase.sin() + 0.2 * (2.7 * phase + 1.0).sin() + 0.002 * random.f32()
        };
        (0..frames).map(sample).collect()
    };
    (0..channels).map(channel).collect()
}

fn erased(mut audio: Audio, gap: Range<usize>) -> Audio {
    audio
        .iter_mut()
        .for_each(|samples| samples[gap.clone()].fill(0.0));
    audio
}

/// From the first to the last sample at which two signals differ in any bit.
fn changed(a: &[f32], b: &[f32]) -> Option<Range<usize>> {
    let differs = |&index: &usize| a[index].to_bits() != b[index].to_bits();
    Some((0..a.len()).find(differs)?..(0..a.len()).rfind(differs)? + 1)
}

struct Rig {
    engine: Engine,
    log: Arc<GapLog>,
    latency: usize,
    settings: Settings,
}

impl Rig {
    fn new(format: Format, settings: Settings, fillers: Fillers) -> Self {
        let log = Arc::new(GapLog::default());
        let mut engine = Engine::with_parts(format, 0, log.clone(), Workers::new(2), fillers);
        engine.set(settings);
        Self {
            engine,
            log,
            latency: format.latency(),
            settings,
        }
    }

    fn process(&mut self, audio: &mut Audio, range: Range<usize>, offline: bool) {
        let mut block: Vec<_> = audio
            .iter_mut()
            .map(|samples| &mut samples[range.clone()])
            .collect();
        let mode = if offline {
            Mode::Offline
        } else {
            Mode::Playback
        };
        self.engine.process(&mut block, mode);
    }

    /// Renders offline and removes the latency. `before_block` gets the engine and the position,
    /// and returns the length of the next block.
    fn bounce(
        &mut self,
        input: &Audio,
        mut before_block: impl FnMut(&mut Engine, usize) -> usize,
    ) -> Audio {
        let frames = input[0].len() + self.latency;
        let mut audio = input.clone();
        audio
            .iter_mut()
            .for_each(|samples| samples.resize(frames, 0.0));
        let mut position = 0;
        while position < frames {
            let block = before_block(&mut self.engine, position);
            if position == input[0].len() {
                // The silence that flushes the latency is no dropout.
                self.engine.set(Settings {
                    detect: false,
                    ..self.settings
                });
            }
            let limit = if position < input[0].len() {
                input[0].len()
            } else {
                frames
            };
            let end = limit.min(position + block);
            self.process(&mut audio, position..end, true);
            position = end;
        }
        audio
            .into_iter()
            .map(|samples| samples[self.latency..].to_vec())
            .collect()
    }

    fn bounce_marked(&mut self, input: &Audio, marks: &[Mark]) -> Audio {
        for &mark in marks {
            self.engine.mark(mark);
        }
        self.bounce(input, |_, _| 512)
    }

    fn gaps(&self) -> Vec<(Range<i64>, Outcome)> {
        outcomes(&self.log.repairs())
    }
}

fn outcomes(repairs: &[Repair]) -> Vec<(Range<i64>, Outcome)> {
    let outcome = |repair: &Repair| (repair.gap.start.0..repair.gap.end.0, repair.outcome);
    repairs.iter().map(outcome).collect()
}
