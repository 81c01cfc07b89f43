//! The cheap first pass, which sees every sample.

mod echoes;
mod levels;
mod runs;

use super::Kind;
use super::clip::tame;
use crate::dsp::SampleRate;
use echoes::Echoes;
use levels::Levels;
use runs::Runs;

/// A place that may be damaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Roughly where the damage starts.
    pub start: i64,
    /// The position after the last sample that the scan needed in order to raise it.
    pub raised_at: i64,
    /// What it looks like so far.
    pub kind: Kind,
    /// For a replay, how many samples earlier the same audio played; otherwise 0.
    pub lag: u32,
}

/// What a watcher saw, counted back from the latest sample.
struct Alarm {
    kind: Kind,
    age: usize,
    lag: u32,
}

impl Alarm {
    fn new(kind: Kind, age: usize) -> Self {
        Self { kind, age, lag: 0 }
    }
}

/// The latest samples.
struct History {
    ring: [f32; Self::LENGTH],
    count: usize,
}

impl History {
    const LENGTH: usize = 64;
    const EMPTY: Self = Self {
        ring: [0.0; Self::LENGTH],
        count: 0,
    };

    #[inline]
    fn push(&mut self, sample: f32) {
        self.ring[self.count % Self::LENGTH] = sample;
        self.count = self.count.wrapping_add(1);
    }

    /// The sizes of `N` steps between samples, going back from the one `age` before the latest.
    fn steps<const N: usize>(&self, age: usize) -> [f32; N] {
        let at = |age: usize| self.ring[self.count.wrapping_sub(age + 1) % Self::LENGTH];
        std::array::from_fn(|step| (at(age + step) - at(age + step + 1)).abs())
    }
}

/// Watches one channel. It never allocates after [`Scanner::new`], and what it raises does not
/// depend on how the samples are cut into blocks.
pub struct Scanner {
    rate: SampleRate,
    position: i64,
    was_finite: bool,
    history: History,
    runs: Runs,
    levels: Levels,
    echoes: Echoes,
}

impl Scanner {
    /// A scanner at position 0.
    pub fn new(rate: SampleRate) -> Self {
        Self {
            rate,
            position: 0,
            was_finite: true,
            history: History::EMPTY,
            runs: Runs::default(),
            levels: Levels::new(rate),
            echoes: Echoes::new(rate),
        }
    }

    /// Forgets all audio. The next sample is at `position`.
    pub fn restart(&mut self, position: i64) {
        self.position = position;
        self.was_finite = true;
        self.history = History::EMPTY;
        self.runs = Runs::default();
        self.levels = Levels::new(self.rate);
        self.echoes.clear();
    }

    /// Takes the next samples.
    pub fn scan(&mut self, samples: &[f32], mut raise: impl FnMut(Candidate)) {
        for &raw in samples {
            self.position += 1;
            let raised_at = self.position;
            let mut report = |Alarm { kind, age, lag }| {
                raise(Candidate {
                    start: raised_at - age as i64,
                    raised_at,
                    kind,
                    lag,
                });
            };
            if self.was_finite && !raw.is_finite() {
                report(Alarm::new(Kind::NonFinite, 1));
            }
            self.was_finite = raw.is_finite();
            let sample = tame(raw);
            self.history.push(sample);
            if let Some(alarm) = self.runs.push(sample, &self.history, &self.levels) {
                // What is hushed for a moment may be the noise floor of a longer dip.
                if alarm.kind != Kind::Dither {
                    self.levels.expect_dip();
                }
                if self.was_finite {
                    report(alarm);
                }
            }
            if let Some(alarm) = self.levels.push(sample) {
                report(alarm);
            }
            if let Some(alarm) = self.echoes.push(sample, &self.history) {
                report(alarm);
            }
        }
    }
}
