//! Samples that neither side predicts, and what they may enclose.

use std::ops::Range;

use super::candidate::{Candidate, Follow, Progress};
use crate::detect::predictor::Predictor;
use crate::detect::proposal::{Clue, Proposal};
use crate::detect::statistics::{changes, mean, part, peak, power, quantile, squares, sum};
use crate::detect::track::{Level, ORDER, Track, average};

/// An error stands out with so many times the usual power: 3.7 standard deviations.
const OUTLIER: f32 = 14.0;
/// A break tops the errors of so many blocks, which hold a voice's last pulse, by this ratio.
const RECORD_BLOCKS: usize = 12;
const RECORD: f32 = 1.8;
/// With so many times the usual power it need not, as in crackle.
const GLARING: f32 = 500.0;
/// The most blocks in a click, between a pair of breaks, and in a lull.
const LONGEST_CLICK: usize = 2;
const LONGEST_PAIR: usize = 30;
const LONGEST_LULL: usize = 9;

/// A lull has under this share of the power around it. A high-pass filter leaves nearly so much.
const HUSHED: f32 = 0.5;

pub struct Break {
    /// The model of the audio before it.
    predictor: Predictor,
}

#[inline(always)]
pub fn raise(track: &Track) -> Option<Candidate> {
    let (newest, before) = track.newest(RECORD_BLOCKS + 1).split_last()?;
    let recent = &before[RECORD_BLOCKS - 3..];
    if newest.two_sided_peak <= OUTLIER * average(recent, |level| level.two_sided) {
        return None;
    }
    let threshold = bar(before, recent);
    if newest.two_sided_peak <= threshold {
        return None;
    }
    let first = track.now() - track.block - ORDER;
    let index_over = |bar: f32| squares(&track.two_sided).position(|error| error >= bar);
    let (alarm, top) = (
        first + index_over(threshold)?,
        first + index_over(newest.two_sided_peak)?,
    );
    // The two-sided error spreads ahead of a break; the forward one does not.
    let found = Break::new(track);
    let errors = found.errors(track, alarm - 2..alarm + ORDER);
    let usual = average(recent, |level| level.error);
    let start = onset(&errors, OUTLIER * usual).map_or(top, |index| alarm - 2 + index);
    Some(Candidate::new(
        Proposal::new(Clue::Break, start, None),
        found,
    ))
}

/// The two-sided error that a break must top, given the blocks on one side and the nearest of them.
#[inline(always)]
fn bar(side: &[Level], nearest: &[Level]) -> f32 {
    let usual = average(nearest, |level| level.two_sided);
    let record = RECORD * peak(side.iter().map(|level| level.two_sided_peak));
    record.max(OUTLIER * usual).min(GLARING * usual)
}

/// Whether the errors at `position` stand out from those just before it.
pub fn breaks_at(track: &Track, position: usize) -> bool {
    let usual = average(track.levels_before(position - track.block, 4), |level| {
        level.two_sided
    });
    track.peak_near(position) > OUTLIER * usual
}

/// The first of `errors` that belongs to a break, which may be far from its largest.
fn onset(errors: &[f32], threshold: f32) -> Option<usize> {
    let threshold = threshold.max(1e-3 * peak(errors.iter().copied()));
    errors.iter().position(|&error| error > threshold)
}

impl Break {
    pub fn new(track: &Track) -> Self {
        Self {
            predictor: track.predictor.clone(),
        }
    }

    fn errors(&self, track: &Track, range: Range<usize>) -> Vec<f32> {
        self.predictor
            .errors(track.samples(range.start - self.predictor.order()..range.end))
    }
}

impl Follow for Break {
    fn follow(&mut self, _: &Track, span: &Proposal) -> Progress {
        Progress::Ends(span.start)
    }

    fn proposals(&self, track: &Track, span: Proposal) -> Vec<Proposal> {
        let at = span.start;
        let is_flat = |run: &[f32; 6]| run.iter().all(|&sample| sample == 0.0);
        if track.samples(at - 8..at + 8).array_windows().any(is_flat) {
            return Vec::new();
        }
        let around = average(
            track.levels_after(at - LONGEST_LULL * track.block, 2 * LONGEST_LULL),
            |level| level.power,
        );
        let is_hushed = |span: &Range<usize>| {
            span.len() >= (track.block / 4).max(4)
                && power(track.samples(span.clone())) < HUSHED * around
        };
        let spans = [
            (
                Clue::Lull,
                lull(track, at, true, LONGEST_LULL)
                    .map(|end| at..end)
                    .filter(is_hushed),
            ),
            (
                Clue::Lull,
                lull(track, at, false, LONGEST_LULL)
                    .map(|start| start..at)
                    .filter(is_hushed),
            ),
            (
                Clue::Pair,
                self.partner(track, at, RECORD).map(|end| at..end),
            ),
            (Clue::Break, self.click_end(track, at).map(|end| at..end)),
        ];
        let proposal = |(clue, span): (_, Option<Range<usize>>)| {
            span.map(|span| Proposal::new(clue, span.start, Some(span.end)))
        };
        spans.into_iter().filter_map(proposal).collect()
    }
}

impl Break {
    /// The sample after the last that the later audio does not predict; at a splice that is `at`.
    fn click_end(&self, track: &Track, at: usize) -> Option<usize> {
        const LEAD: usize = 3;
        let block = track.block;
        // Seen from its other side, it must be a break too.
        let (own, later) = track
            .levels_after(at - block, 5 + RECORD_BLOCKS)
            .split_at_checked(5)?;
        if peak(own.iter().map(|level| level.two_sided_peak)) < 0.7 * bar(later, later) {
            return None;
        }
        let errors = self
            .predictor
            .reversed()
            .errors(track.samples(at - LEAD..at + 7 * block + ORDER));
        let mut later: Vec<_> = errors
            .chunks_exact(block)
            .skip(1)
            .map(|errors| mean(errors.iter().copied()))
            .collect();
        let usual = quantile(&mut later, 0.4);
        let near = part(&errors, 0..LEAD + LONGEST_CLICK * block);
        let threshold =
            (OUTLIER * usual).max(1e-3 * peak(near.iter().copied()) / self.predictor.gain());
        let mut end = None;
        for (index, _) in near
            .iter()
            .enumerate()
            .filter(|(_, error)| **error > threshold)
        {
            if index > end.unwrap_or(LEAD) + ORDER * 3 / 4 {
                break;
            }
            end = Some(index + 1);
        }
        Some(end.map_or(at, |end| (at + end - LEAD).max(at)))
    }

    /// The clearest break soon after the one at `at`, if it tops all others there by `lead`.
    pub fn partner(&self, track: &Track, at: usize, lead: f32) -> Option<usize> {
        let (block, first) = (track.block, at + 3 * ORDER / 2);
        let errors = self.errors(track, first..first + LONGEST_PAIR * block);
        let highest = peak(errors.iter().copied());
        let top = errors.iter().position(|&error| error == highest)?;
        let from = top.saturating_sub(ORDER / 2);
        let others = [&errors[..from], part(&errors, top + ORDER..errors.len())];
        let usual = sum(others.map(|errors| sum(errors.iter().copied())))
            / (others[0].len() + others[1].len()) as f32;
        let rival = peak(others.map(|errors| peak(errors.iter().copied())));
        (highest > OUTLIER * usual && highest > lead * rival && others[1].len() >= block)
            .then(|| Some(first + from + onset(&errors[from..=top], OUTLIER * usual)?))?
    }
}

/// Where a stretch of little movement that starts at `from` ends, going forwards or backwards,
/// if it does within `most` blocks.
pub fn lull(track: &Track, from: usize, forwards: bool, most: usize) -> Option<usize> {
    /// Movement with this share of the surroundings' power is as likely inside as outside.
    const SHARE: f32 = 0.1;
    /// So many quiet samples are outweighed by one that surely lies outside.
    const SURE: f32 = 25.0;
    // Differences over an eighth of a block lift the signal above hiss.
    let (lag, reach) = (track.block / 8, most * track.block);
    let wide = track.samples(from - reach - 2 * track.block..from + reach + 2 * track.block);
    let mut powers: Vec<_> = wide
        .chunks_exact(2 * track.block)
        .map(|samples| mean(changes(samples, lag)))
        .collect();
    let threshold = SHARE * quantile(&mut powers, 0.7);
    let length = |steps: &mut dyn Iterator<Item = f32>| {
        let (mut score, mut best, mut length) = (0.0, 0.0, 0);
        for (index, step) in steps.enumerate() {
            score += 1.0 - step / threshold;
            if score > best {
                (best, length) = (score, index + 1 + lag);
            } else if score < best - SURE {
                return Some(length);
            }
        }
        None
    };
    if forwards {
        length(&mut changes(track.samples(from..from + reach), lag)).map(|length| from + length)
    } else {
        length(&mut changes(track.samples(from - reach..from), lag).rev())
            .map(|length| from - length)
    }
}
