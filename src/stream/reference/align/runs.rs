//! Collects runs: stretches over which the reference follows the take at a steady lag.
//!
//! Each grows both ways from one good match. Several can claim a block, where music repeats or
//! two sources reach the microphones with different delays.

use super::compare::{Comparer, HOP, Hit, centre};
use super::line::Line;
use super::onsets::{Onsets, PROBE};
use super::sketch::FRAME;

/// The height that continues a run, which chance gives once in thousands of blocks.
const LEAST_HEIGHT: f32 = 0.13;
/// The height that starts one, at the best of thousands of lags.
const LEAST_SEED_HEIGHT: f32 = 0.18;
/// A new run must beat what is known of its first block by this much.
const SEED_MARGIN: f32 = 0.12;
/// It goes on while it comes this close to the best, and for so many sounding blocks after that.
const RIVAL_SHARE: f32 = 0.9;
const PATIENCE: usize = 24;
/// Overlapping blocks can share one chance match, so a shorter run is none.
pub const FEWEST_HITS: usize = 3;
/// Lags this close, in ticks, are the same.
pub const SAME_LAG: f64 = 1.2;

/// A block that matches this much worse than those before may lie after a jump.
const POOR_SHARE: f32 = 0.6;
/// What is remembered of their height, from one block to the next.
const HEIGHT_MEMORY: f32 = 0.97;
/// The search for a jump slows after so many blocks, and ends after so many.
const EAGER_BLOCKS: usize = 8;
const SEARCHED_BLOCKS: usize = 120;

/// Blocks from one probe to the next. Where the take is matched, few probes look for better.
const PROBE_STEP: usize = 20;
const MATCHED_PROBE_STEP: usize = 8 * PROBE_STEP;
/// A probe searches an hour of the reference, so that time stays linear. So many search it all.
const PROBE_REACH_FRAMES: usize = 360_000;
const FULL_PROBES: usize = 64;
/// A place that a probe offers is tried in so many blocks.
const TRIALS: usize = 5;
/// So many places of the first match are followed, if they are about as good.
const RIVALS: usize = 4;

/// The runs, each in the order of its blocks.
pub fn find(comparer: &mut Comparer) -> Vec<Vec<Hit>> {
    let blocks = comparer.blocks();
    let mut finder = Finder {
        onsets: Onsets::new(comparer.reference),
        comparer,
        best: vec![Hit::default(); blocks],
        runs: Vec::new(),
    };
    let mut trail = Trail::default();
    for block in 0..blocks {
        if block % PROBE_STEP == 0 {
            finder.probe(block, trail.last.map_or(0.0, |hit| hit.lag));
        }
        finder.look_for_jump(block, &mut trail, POOR_SHARE);
    }
    let mut trail = Trail::default();
    for block in (0..blocks).rev() {
        finder.look_for_jump(block, &mut trail, 0.0);
    }
    finder.runs
}

struct Finder<'a, 'b> {
    comparer: &'a mut Comparer<'b>,
    onsets: Onsets,
    /// For each block, over all runs.
    best: Vec<Hit>,
    runs: Vec<Vec<Hit>>,
}

/// The latest good match of a sweep, and how high they have been.
#[derive(Default)]
struct Trail {
    last: Option<Hit>,
    height: f32,
}

impl Finder<'_, '_> {
    /// Looks far and wide for the seconds that begin with `first`.
    fn probe(&mut self, first: usize, lag: f64) {
        let blocks = first..self.best.len().min(first + PROBE * FRAME / HOP);
        let matched = self.best[blocks.clone()]
            .iter()
            .filter(|hit| hit.height > 0.0);
        let (is_new, is_matched) = (self.runs.is_empty(), 4 * matched.count() > 3 * blocks.len());
        if is_matched && !first.is_multiple_of(MATCHED_PROBE_STEP) {
            return;
        }
        let (frame, levels) = (first * HOP / FRAME, &self.comparer.take.levels);
        let is_full =
            first.is_multiple_of((self.best.len() / FULL_PROBES + 1).next_multiple_of(PROBE_STEP));
        let reach = if is_full {
            usize::MAX
        } else {
            PROBE_REACH_FRAMES
        };
        let levels = &levels[frame..levels.len().min(frame + PROBE)];
        let places = self
            .onsets
            .places(levels, frame as f64 + lag / FRAME as f64, reach);
        let mut trials: Vec<Vec<Hit>> = (places.into_iter())
            .map(|place| {
                let line = Line::level(0.0, ((place - frame as i64) * FRAME as i64) as f64);
                let tried = blocks.clone().step_by(blocks.len().div_ceil(TRIALS));
                let measure = |block| self.comparer.measure(block, line, 1.5 * FRAME as f64);
                tried.filter_map(measure).collect()
            })
            .collect();
        let total = |hits: &[Hit]| hits.iter().map(|hit| hit.height).sum::<f32>();
        trials.sort_by(|a, b| total(b).total_cmp(&total(a)));
        if is_new && let Some(best) = trials.first() {
            // The bars of a loop match alike here. Which is right shows only where it ends.
            let rivals = trials
                .iter()
                .take(RIVALS)
                .filter(|hits| total(hits) > RIVAL_SHARE * total(best));
            for seed in
                rivals.filter_map(|hits| hits.iter().max_by(|a, b| a.height.total_cmp(&b.height)))
            {
                self.grow(*seed, -1.0);
            }
        }
        trials
            .into_iter()
            .flatten()
            .for_each(|hit| self.grow(hit, SEED_MARGIN));
    }

    /// Searches near the trail's lag if the block matches less than this share of its height.
    fn look_for_jump(&mut self, block: usize, trail: &mut Trail, share: f32) {
        let least = LEAST_HEIGHT.max(share * trail.height);
        if let Some(last) = trail.last.filter(|_| self.best[block].height < least)
            && let distance @ ..SEARCHED_BLOCKS = block.abs_diff(last.block)
            && distance.is_multiple_of(if distance < EAGER_BLOCKS {
                2
            } else {
                EAGER_BLOCKS
            })
            && let Some(hit) = self.comparer.search(block, last.lag)
        {
            self.grow(hit, SEED_MARGIN);
        }
        trail.height = self.best[block].height.max(HEIGHT_MEMORY * trail.height);
        if self.best[block].height >= least {
            trail.last = Some(self.best[block]);
        }
    }

    fn is_known(&self, hit: Hit) -> bool {
        let best = self.best[hit.block];
        best.height > 0.0 && (best.lag - hit.lag).abs() < SAME_LAG
    }

    /// Makes a run of a seed that beats what is known of its block by `margin`.
    fn grow(&mut self, seed: Hit, margin: f32) {
        if seed.height < LEAST_SEED_HEIGHT.max(self.best[seed.block].height + margin)
            || self.is_known(seed)
        {
            return;
        }
        let mut run = self.follow(seed, (0..seed.block).rev());
        run.reverse();
        run.push(seed);
        run.extend(self.follow(seed, seed.block + 1..self.best.len()));
        if run.len() >= FEWEST_HITS {
            for hit in &run {
                if hit.height > self.best[hit.block].height {
                    self.best[hit.block] = *hit;
                }
            }
            self.runs.push(run);
        }
    }

    fn follow(&mut self, seed: Hit, blocks: impl Iterator<Item = usize>) -> Vec<Hit> {
        let (mut tracker, mut hits, mut misses) = (Tracker::new(seed), Vec::new(), 0);
        let reference = 0.0..self.comparer.reference.len() as f64;
        for block in blocks {
            let tolerance = tracker.predict(centre(block));
            if misses == PATIENCE || !reference.contains(&tracker.line.follow(centre(block))) {
                break;
            }
            let Some(hit) = self.comparer.measure(block, tracker.line, tolerance) else {
                continue;
            };
            misses += 1;
            if hit.height >= LEAST_HEIGHT {
                tracker.correct(hit.lag);
                hits.push(hit);
                if hit.height >= RIVAL_SHARE * self.best[block].height && !self.is_known(hit) {
                    misses = 0;
                }
            }
        }
        hits
    }
}

/// A Kalman filter for the lag and the drift.
struct Tracker {
    line: Line,
    /// The variance of the lag, its covariance with the drift, and the variance of the drift.
    doubt: [f64; 3],
}

impl Tracker {
    /// The error of one measured lag, in ticks.
    const LAG_ERROR: f64 = 0.25;
    /// How far two clocks are apart, and how much that changes from block to block.
    const DRIFT: f64 = 300e-6;
    const WANDER: f64 = 2e-6;
    /// Even after a long silence, a match is sought no further off than so many ticks.
    const WIDEST: f64 = 80.0;

    fn new(seed: Hit) -> Self {
        Self {
            line: seed.line(),
            doubt: [Self::LAG_ERROR.powi(2), 0.0, Self::DRIFT.powi(2)],
        }
    }

    /// Moves to a tick, and returns how far from the line a match may lie there.
    fn predict(&mut self, at: f64) -> f64 {
        let (step, [lag, both, drift]) = (at - self.line.at, self.doubt);
        self.line = self.line.through(at, self.line.lag_at(at));
        self.doubt = [
            lag + step * (2.0 * both + step * drift),
            both + step * drift,
            drift + Self::WANDER.powi(2),
        ];
        (0.7 + 2.0 * self.doubt[0].sqrt()).min(Self::WIDEST)
    }

    fn correct(&mut self, measured: f64) {
        let [lag, both, drift] = self.doubt;
        let (total, miss) = (lag + Self::LAG_ERROR.powi(2), measured - self.line.lag);
        self.line.lag += miss * lag / total;
        self.line.drift += miss * both / total;
        self.doubt = [
            lag - lag * lag / total,
            both - lag * both / total,
            drift - both * both / total,
        ];
    }
}
