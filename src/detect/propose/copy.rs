//! Audio that repeats earlier audio: exactly, found by hashing, or nearly, found by probing.

use super::breaks::Break;
use super::candidate::{Candidate, Follow, Progress};
use crate::detect::proposal::{Clue, Pattern, Proposal};
use crate::detect::statistics::{changes, peak, power, square, squares, sum};
use crate::detect::track::{LANES, Track};
use crate::dsp::dot;

/// The blocks by which an exact copy may trail its source, and a near one.
const FURTHEST: usize = 500;
const NEAR_LAGS: std::ops::Range<usize> = 8..90;
/// A repeat that lasts more blocks than this is the programme.
const LONGEST: usize = 3000;
/// How many blocks before it shows a copy may have started.
const REACH: usize = 30;
/// The samples that must match exactly, and how many of them must differ from the one before.
const MATCHED: usize = 14;
const MOVING: usize = 9;
/// Every so many samples are looked up; all are entered.
const LOOKUP_STEP: usize = 8;
const TABLE_BITS: u32 = 15;
/// A probe is so many samples, a block apart, taken every so many blocks.
const TAPS: usize = 8;
const PROBE_STEP: usize = 10;
/// The most that a near copy may differ from its source, as a share of its power: -17 dB.
const WORST_MISMATCH: f32 = 0.02;

pub struct Repeat {
    /// The first sample that has not been looked at.
    next: usize,
    /// The squared difference that is allowed at the power of the probe, and that power.
    tolerance: f32,
    power: f32,
    start: Break,
}

impl Repeat {
    /// Whether each sample of `range` is unlike its source.
    fn differences<'a>(
        &self,
        track: &'a Track,
        pattern: Pattern,
        range: std::ops::Range<usize>,
    ) -> impl DoubleEndedIterator<Item = bool> + use<'a> {
        let samples = track.samples(range.clone());
        let sources = track.samples(range.start - pattern.lag..range.end - pattern.lag);
        // Coding noise grows with the signal.
        let tolerance = self.tolerance * (power(samples) / self.power).max(1.0);
        let differs = move |(sample, source): (&f32, &f32)| {
            square(sample - pattern.gain * source) > tolerance
        };
        samples.iter().zip(sources).map(differs)
    }
}

impl Follow for Repeat {
    fn follow(&mut self, track: &Track, span: &Proposal) -> Progress {
        let from = std::mem::replace(&mut self.next, track.now());
        match self
            .differences(track, span.pattern, from..self.next)
            .position(|differs| differs)
        {
            Some(length) => Progress::Ends(from + length),
            None if self.next - span.start > LONGEST * track.block => Progress::Fizzles,
            None => Progress::GoesOn,
        }
    }

    /// A block that was read a few samples off repeats only those, and goes on to a break.
    fn proposals(&self, track: &Track, span: Proposal) -> Vec<Proposal> {
        let lag = span.pattern.lag;
        let is_slip = span
            .end
            .is_some_and(|end| (end - span.start).abs_diff(lag) <= 2)
            && lag < 8 * track.block;
        let end = is_slip
            .then(|| self.start.partner(track, span.start, 1.0))
            .flatten();
        let slip = end.filter(|&end| Some(end) > span.end).map(|end| Proposal {
            clue: Clue::Pair,
            end: Some(end),
            ..span
        });
        slip.into_iter().chain([span]).collect()
    }
}

pub struct Scan {
    pub is_paused: bool,
    /// For each hash of three samples, the low bits of the position where they last ended.
    table: Vec<u16>,
    hashes: Vec<u16>,
}

impl Default for Scan {
    fn default() -> Self {
        Self {
            is_paused: false,
            table: vec![0; 1 << TABLE_BITS],
            hashes: Vec::new(),
        }
    }
}

impl Scan {
    #[inline(always)]
    pub fn raise(&mut self, track: &Track, raised: &mut Vec<Candidate>) {
        if track.newest(1)[0].slope == 0.0 {
            return;
        }
        let exact = self.look_up(track);
        let is_probe_due = (track.now() / track.block).is_multiple_of(PROBE_STEP);
        if !self.is_paused && exact.is_none() && is_probe_due {
            raised.extend(probe(track));
        }
        raised.extend(exact);
    }

    #[inline(always)]
    fn look_up(&mut self, track: &Track) -> Option<Candidate> {
        let first = track.now() - track.block;
        let around = track.samples(first - 2..track.now());
        self.hashes.clear();
        self.hashes
            .extend(around.array_windows().map(|samples: &[f32; 3]| {
                let [a, b, c] = samples.map(f32::to_bits);
                let mixed = a.rotate_left(11) ^ b.rotate_left(22) ^ c;
                ((mixed ^ (mixed >> 15)).wrapping_mul(0x9e37_79b1) >> (32 - TABLE_BITS)) as u16
            }));
        let (mut found, table) = (None, &mut self.table[..1 << TABLE_BITS]);
        for (group, hashes) in self.hashes.as_chunks::<LOOKUP_STEP>().0.iter().enumerate() {
            let position = first + group * LOOKUP_STEP;
            let slot = |hash: u16| usize::from(hash) % (1 << TABLE_BITS);
            let lag = usize::from((position as u16).wrapping_sub(table[slot(hashes[0])]));
            for (index, &hash) in hashes.iter().enumerate() {
                table[slot(hash)] = (position + index) as u16;
            }
            // Most entries are stale at random, which a branch on the lag would guess badly.
            let source = track.sample(position - lag.min(FURTHEST * track.block));
            if source == track.sample(position)
                && !self.is_paused
                && found.is_none()
                && (MATCHED..FURTHEST * track.block).contains(&lag)
            {
                found = exact(track, position + 1, lag);
            }
        }
        found
    }
}

fn exact(track: &Track, end: usize, lag: usize) -> Option<Candidate> {
    let samples = track.samples(end - MATCHED..end);
    let pattern = Pattern {
        lag,
        gain: 1.0,
        ..Pattern::default()
    };
    let matches = samples == track.samples(end - MATCHED - lag..end - lag)
        && changes(samples, 1).filter(|&change| change > 0.0).count() >= MOVING;
    matches
        .then(|| trace_back(track, pattern, end, 1.0))
        .flatten()
}

/// The candidate for a copy that holds just before `position`, if it started lately.
fn trace_back(track: &Track, pattern: Pattern, position: usize, power: f32) -> Option<Candidate> {
    let repeat = Repeat {
        next: position,
        // Five standard deviations.
        tolerance: 25.0 * pattern.mismatch * power,
        power,
        start: Break::new(track),
    };
    let start = (0..REACH).find_map(|blocks| {
        let end = position - blocks * track.block;
        let mut earlier = repeat
            .differences(track, pattern, end - track.block..end)
            .rev();
        earlier
            .position(|differs| differs)
            .map(|length| end - length)
    })?;
    // Sound that repeats from its very start is a loop or a synthesiser's note.
    let earlier = track.levels_before(start - pattern.lag, REACH);
    if earlier.iter().all(|level| level.slope == 0.0) {
        return None;
    }
    Some(Candidate::new(
        Proposal {
            pattern,
            ..Proposal::new(Clue::Copy, start, None)
        },
        repeat,
    ))
}

/// Seeks the newest blocks in the recent past, at any gain.
#[inline(always)]
fn probe(track: &Track) -> Option<Candidate> {
    let (block, now) = (track.block, track.now());
    // A copy lasts as long as its lag, so every other probe will do for the longer lags.
    let is_wide = (now / block).is_multiple_of(2 * PROBE_STEP);
    let furthest = block
        * if is_wide {
            NEAR_LAGS.end
        } else {
            2 * PROBE_STEP + TAPS
        };
    let first = now - TAPS * block;
    let taps: [f32; TAPS] = std::array::from_fn(|tap| track.sample(first + tap * block));
    let past = track.samples(first - furthest..now);
    let (mut best, mut best_lag) = ((1.0 - WORST_MISMATCH) * sum(squares(&taps)), None);
    let alike = same_signs(track, first..now, NEAR_LAGS.start * block..furthest);
    for (group, _) in alike.iter().enumerate().filter(|(_, lanes)| **lanes != 0) {
        let offset = group * LANES;
        let (mut products, mut energies) = ([0.0_f32; LANES], [0.0_f32; LANES]);
        for (index, tap) in taps.iter().enumerate() {
            let samples = past[offset + index * block..].first_chunk::<LANES>()?;
            for lane in 0..LANES {
                products[lane] = products[lane].algebraic_add(tap.algebraic_mul(samples[lane]));
                energies[lane] =
                    energies[lane].algebraic_add(samples[lane].algebraic_mul(samples[lane]));
            }
        }
        let beats =
            |lane: usize, best: f32| products[lane] * products[lane].abs() > best * energies[lane];
        if (0..LANES).fold(false, |any, lane| any | beats(lane, best)) {
            for lane in 0..LANES {
                if beats(lane, best) {
                    (best, best_lag) = (
                        square(products[lane]) / energies[lane],
                        Some(furthest - offset - lane),
                    );
                }
            }
        }
    }
    let (pattern, probe_power) = fit(track, first..now, best_lag?);
    // A steady tone repeats too, but did so before.
    let earlier = first - (REACH - TAPS) * block;
    let (before, _) = fit(track, earlier..earlier + TAPS * block, pattern.lag);
    let is_new =
        before.mismatch > 10.0 * pattern.mismatch || (before.gain / pattern.gain - 1.0).abs() > 0.2;
    if pattern.mismatch > WORST_MISMATCH || !is_new || !(0.2..1.2).contains(&pattern.gain) {
        return None;
    }
    trace_back(track, pattern, now, probe_power)
        .filter(|candidate| candidate.span.start <= first + block)
}

/// For each of `lags`, the longest first, a bit: whether the larger samples of `range` had the same
/// signs then. That rules out nearly all lags cheaply.
#[inline(always)]
fn same_signs(
    track: &Track,
    range: std::ops::Range<usize>,
    lags: std::ops::Range<usize>,
) -> Vec<u8> {
    const MOST_TAPS: usize = 32;
    let samples = track.samples(range.clone());
    let (least, step) = (
        power(samples) / 2.0,
        (samples.len() / LANES).div_ceil(MOST_TAPS),
    );
    let mut alike = vec![u8::MAX; lags.len() / LANES];
    for index in (0..samples.len())
        .step_by(step * LANES)
        .filter(|&index| square(samples[index]) > least)
    {
        let flip = if samples[index] < 0.0 { 0 } else { u8::MAX };
        for (alike, signs) in alike
            .iter_mut()
            .zip(track.signs(range.start + index - lags.end))
        {
            *alike &= signs ^ flip;
        }
    }
    alike
}

/// How well `range` repeats the audio `lag` earlier, and its power.
#[inline(always)]
fn fit(track: &Track, range: std::ops::Range<usize>, lag: usize) -> (Pattern, f32) {
    let sources = track.samples(range.start - lag..range.end - lag);
    let samples = track.samples(range);
    let gain = dot(samples, sources) / (dot(sources, sources) + f32::MIN_POSITIVE);
    let rest = sum(samples
        .iter()
        .zip(sources)
        .map(|(sample, source)| square(sample - gain * source)));
    // Rounding alone leaves this much.
    let mismatch = peak([rest / (dot(samples, samples) + f32::MIN_POSITIVE), 1e-10]);
    (
        Pattern {
            lag,
            gain,
            mismatch,
            ..Pattern::default()
        },
        power(samples),
    )
}
