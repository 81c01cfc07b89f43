//! Runs of equal samples, and of samples near zero.

use super::candidate::{Candidate, Follow, Progress};
use crate::detect::proposal::{Clue, Proposal};
use crate::detect::statistics::{peak, square, squares};
use crate::detect::track::{ORDER, Track, average};

/// A run of so many blocks is proposed however common runs are.
const LONG_RUN: usize = 8;
/// A run is proposed when it is so many times as long as recent ones.
const RUN_RATIO: f32 = 3.0;
/// How much of the recent run length is remembered after a block.
const RUN_MEMORY: f32 = 0.98;
/// A lone zero is proposed when its prediction error has so many times the usual power.
const SURPRISE: f32 = 12.0;
/// Faint samples are under this share of the recent power: -30 dB.
const FAINT: f32 = 1e-3;
/// The longest buffer, in blocks, that is sought between lone zeros.
const LONGEST_BEAT: usize = 200;
/// So many zeros at a steady pace are no chance, and more say nothing new.
const BEATS: std::ops::RangeInclusive<usize> = 4..=8;
/// So many stray samples may interrupt a gap, so many times.
const MOST_STRAYS: usize = 2;

struct Flat {
    /// The first sample that has not been looked at.
    next: usize,
    tolerance: f32,
    interruptions: usize,
}

impl Follow for Flat {
    fn follow(&mut self, track: &Track, span: &Proposal) -> Progress {
        let from = std::mem::replace(&mut self.next, track.now());
        let leaves = |sample: &f32| (sample - span.pattern.value).abs() > self.tolerance;
        match track.samples(from..self.next).iter().position(leaves) {
            Some(length) => Progress::Ends(from + length),
            None => Progress::GoesOn,
        }
    }

    /// Zeros carry on a held value, or zeros that a stray sample broke off.
    fn absorb(&mut self, track: &Track, span: &Proposal, next: &Proposal) -> bool {
        let strays = if span.pattern.value == 0.0 {
            MOST_STRAYS
        } else {
            0
        };
        let absorbs = (span.clue, next.clue) == (Clue::Flat, Clue::Flat)
            && next.pattern.value == 0.0
            && self.interruptions < MOST_STRAYS
            && span.end.is_some_and(|end| {
                (end..=end + strays).contains(&next.start) && end - span.start > MOST_STRAYS
            });
        if absorbs {
            (self.next, self.interruptions) = (track.now(), self.interruptions + 1);
        }
        absorbs
    }
}

#[derive(Default)]
pub struct Scan {
    /// How many samples have equalled the one before them.
    repeats: usize,
    /// Whether that run has been proposed, or is the silence before the audio.
    is_raised: bool,
    /// Where the last run that was proposed ended.
    run_end: usize,
    /// The length of recent runs.
    usual_run: f32,
    /// The share of recent samples that were zeros in sound.
    zero_share: f32,
    /// The last lone zeros that were proposed.
    zeros: [usize; 3],
    /// How many samples in a row have been under `faint_power`.
    faint: usize,
    faint_power: f32,
}

impl Scan {
    #[inline(always)]
    pub fn raise(&mut self, track: &Track, raised: &mut Vec<Candidate>) {
        let first = track.now() - track.block;
        let around = track.samples(first - 1..track.now());
        let (before, samples) = (&around[..track.block], &around[1..]);
        self.usual_run *= RUN_MEMORY;
        self.zero_share *= RUN_MEMORY;
        let pairs = samples.iter().zip(before);
        if pairs.fold(false, |any, (a, b)| any | (a == b) | (*a == 0.0)) || self.repeats > 0 {
            self.raise_runs(track, first, around, raised);
        } else {
            self.is_raised = false;
        }
        self.raise_faint(track, first, samples, raised);
    }

    fn raise_runs(
        &mut self,
        track: &Track,
        first: usize,
        around: &[f32],
        raised: &mut Vec<Candidate>,
    ) {
        let usual_error = average(&track.newest(4)[..3], |level| level.error);
        let needed_run = |usual: f32| ((RUN_RATIO * usual) as usize).min(LONG_RUN * track.block);
        for (index, &[before, value]) in around.array_windows().enumerate() {
            if value == before {
                self.repeats += 1;
            } else {
                let length = (self.repeats + 1) as f32;
                // Gaps must not make the next ones look usual, as a square wave's flat tops do.
                let is_wave = before != 0.0 && first + index - self.run_end <= 3 * self.repeats;
                if self.is_raised {
                    self.run_end = first + index;
                }
                if !self.is_raised || is_wave {
                    self.usual_run = self.usual_run.max(length.min(4.0 * track.block as f32));
                }
                (self.repeats, self.is_raised) = (0, false);
            }
            if self.is_raised || (self.repeats == 0 && value != 0.0) {
                continue;
            }
            let mut span = Proposal::new(Clue::Flat, first + index - self.repeats, None);
            span.pattern.value = value;
            if self.repeats == 0 {
                self.zero_share += (1.0 - RUN_MEMORY) / track.block as f32;
                span.pattern.beats = self.beats(track, span.start);
                self.is_raised = square(track.residual()[index]) > SURPRISE * usual_error
                    || BEATS.contains(&span.pattern.beats);
                if self.is_raised {
                    self.zeros = [span.start, self.zeros[0], self.zeros[1]];
                }
            } else {
                let shortest = if value == 0.0 {
                    3
                } else {
                    (track.block / 6).max(4)
                };
                self.is_raised = self.repeats + 1 >= needed_run(self.usual_run).max(shortest);
                if self.is_raised && value != 0.0 && is_predicted(track, span.start) {
                    // The first sample of a hold is a good one.
                    span.start += 1;
                }
            }
            if self.is_raised {
                raised.push(candidate(span, 0.0));
            }
        }
    }

    /// The longest train of zeros that leads to `position` from one that was proposed.
    fn beats(&self, track: &Track, position: usize) -> usize {
        const COMMON_SHARE: f32 = 0.03;
        let periods = self.zeros.iter().map(|zero| position - zero);
        let is_rare = self.zero_share < COMMON_SHARE;
        let periods = periods
            .filter(|period| is_rare && (ORDER..LONGEST_BEAT * track.block).contains(period));
        let starts_run = |at| track.sample(at) == 0.0 && track.sample(at - 1) != 0.0;
        let beats = periods.map(|period| {
            let earlier = (1..=*BEATS.end()).map(|beat| position - beat * period);
            earlier.take_while(|&at| starts_run(at)).count()
        });
        beats.max().unwrap_or(0)
    }

    #[inline(always)]
    fn raise_faint(
        &mut self,
        track: &Track,
        first: usize,
        samples: &[f32],
        raised: &mut Vec<Candidate>,
    ) {
        let needed = (2 * track.block / 3).max(8);
        if self.faint < needed {
            self.faint_power = FAINT * average(&track.newest(9)[..8], |level| level.power);
        }
        let is_loud = |sample: &f32| sample * sample >= self.faint_power;
        let leading = samples.iter().position(is_loud).unwrap_or(samples.len());
        let trailing = samples
            .iter()
            .rev()
            .take_while(|sample| !is_loud(sample))
            .count();
        let is_unbroken = leading == samples.len();
        let end = if self.faint < needed && self.faint + leading >= needed {
            Some(first + leading)
        } else {
            (!is_unbroken && trailing >= needed).then_some(track.now())
        };
        self.faint = if is_unbroken {
            self.faint + leading
        } else {
            trailing
        };
        let Some(end) = end else { return };
        // Its middle tells how faint it really is; the edges may be good samples near zero.
        let tolerance = 3.0
            * peak(squares(
                track.samples(end - needed * 3 / 4..end - needed / 8),
            ))
            .sqrt();
        if tolerance > 0.0 {
            let before = track
                .samples(end - 3 * needed..end - needed / 2)
                .iter()
                .rev();
            let length = before
                .take_while(|sample| sample.abs() <= tolerance)
                .count();
            let span = Proposal::new(Clue::Faint, end - needed / 2 - length, None);
            raised.push(candidate(span, tolerance));
        }
    }
}

fn candidate(span: Proposal, tolerance: f32) -> Candidate {
    let follower = Flat {
        next: span.start,
        tolerance,
        interruptions: 0,
    };
    Candidate::new(span, follower)
}

/// Whether the sample at `position` follows from those before it.
fn is_predicted(track: &Track, position: usize) -> bool {
    let errors = track
        .predictor
        .errors(track.samples(position - 2 * track.block - ORDER..position + 1));
    let (own, earlier) = errors.split_last().expect("the track starts with silence");
    *own <= 2.0 * peak(earlier.iter().copied())
}
