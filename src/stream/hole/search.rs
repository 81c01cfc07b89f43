//! Finds the passages whose surroundings sound like those of a hole.

use std::ops::Range;

use super::archive::{PAGE_FRAMES, Spectrogram};
use super::levels::{BANDS, FRAME_HOPS, Frame, STEP_DB};
use crate::dsp::{spans, vectorised};
use crate::stream::Position;

/// The frames that are compared on each side: 3 s.
const SIDE_FRAMES: i64 = 130;
/// Differences further than this below the strongest band do not count: they are masked.
/// Treble is heard further down, in the highest band to the second depth, but need not be compared
/// further than so much below its usual level.
const DEPTH_DB: [f32; 2] = [35.0, 60.0];
const BELOW_USUAL_DB: f32 = 6.0;
/// A passage may be this much louder or quieter, at a cost of this share of the difference.
const GREATEST_GAIN_DB: f32 = 15.0;
const GAIN_COST: f32 = 0.1;
/// Where a passage's surroundings are not known, its own edge stands in for them, which shows how
/// it would join. That adds this share of the difference.
const STAND_IN_COST: f32 = 0.5;
/// The least share of its surroundings that must be known.
const LEAST_KNOWN: f32 = 0.4;
/// No more pages are searched, an hour, so that a hole costs no more in a longer recording.
/// So many on each side of the hole are always among them: five minutes.
const MOST_PAGES: usize = 1220;
const NEAR_PAGES: usize = 100;
/// A first look compares so many frames at every second place, and keeps so many places.
const GLANCE_FRAMES: f32 = 16.0;
const SHORTLIST: usize = 2000;
/// Places this close are one passage.
const SAME_FRAMES: i64 = 3;
const MOST_MATCHES: usize = 12;

/// A frame beside the hole.
#[derive(Clone)]
pub struct Probe {
    /// In frames from the hole's start.
    pub offset: i64,
    /// In frames from the nearest edge.
    pub distance: i64,
    /// Those of a query add up to 1.
    pub weight: f32,
    /// No lower than the query's floor.
    pub levels: [i16; BANDS],
    peak: u8,
}

/// The sound on both sides of a hole.
pub struct Query {
    pub probes: Vec<Probe>,
    /// The hole's length in frames.
    pub frames: i64,
    floor: [i16; BANDS],
    start: Position,
}

/// A passage that could stand in for the hole.
#[derive(Clone, Copy)]
pub struct Match {
    /// The frame at which it starts, and the fraction of a frame that would fit better still.
    pub frame: i64,
    pub fraction: f32,
    /// The steps by which it must be raised.
    pub gain: i16,
    /// How far its surroundings are from the hole's: about the RMS difference of levels.
    pub cost_db: f32,
}

impl Query {
    /// For the frames `hole` of `around`, which begin at `start`. `None` if there is no sound beside it.
    pub fn new(around: &Spectrogram, hole: Range<i64>, start: Position) -> Option<Self> {
        let frames = hole.end - hole.start;
        let sides = (0..SIDE_FRAMES).flat_map(|distance| {
            [-(FRAME_HOPS as i64) - distance, frames + distance].map(|offset| (offset, distance))
        });
        let probe = |(offset, distance): (i64, i64)| {
            let (frame, peak) = around.get(hole.start + offset)?;
            // The longer the hole, the more it has to do with the audio further off.
            let weight = (1.0 + distance as f32 / (0.4 * frames as f32 + 5.0)).powi(-2);
            Some(Probe {
                offset,
                distance,
                weight,
                levels: frame.map(i16::from),
                peak,
            })
        };
        let mut probes: Vec<_> = sides.filter_map(probe).collect();
        let total: f32 = probes.iter().map(|probe| probe.weight).sum();
        let quantile = |level: &dyn Fn(&Probe) -> i16, share: f32| {
            let mut levels: Vec<_> = probes.iter().map(level).collect();
            levels.sort_unstable();
            Some(STEP_DB * f32::from(*levels.get((share * levels.len() as f32) as usize)?))
        };
        let masked_db = quantile(&|probe| probe.peak.into(), 0.67)? - DEPTH_DB[0];
        let floor: [i16; BANDS] = std::array::from_fn(|band| {
            let usual_db = quantile(&|probe| probe.levels[band], 0.5).unwrap_or(masked_db);
            let further_db = (DEPTH_DB[1] - DEPTH_DB[0]) * (band as f32 / BANDS as f32).powi(2);
            ((usual_db - BELOW_USUAL_DB).clamp(masked_db - further_db, masked_db) / STEP_DB) as i16
        });
        for probe in &mut probes {
            probe.weight /= total;
            probe.levels = std::array::from_fn(|band| probe.levels[band].max(floor[band]));
        }
        Some(Self {
            probes,
            frames,
            floor,
            start,
        })
    }

    /// The levels of a frame as they are compared, raised by `gain`.
    #[inline(always)]
    pub fn heard(&self, frame: &Frame, gain: i16) -> [i16; BANDS] {
        let mut levels = [0; BANDS];
        for ((heard, &level), &floor) in levels.iter_mut().zip(frame).zip(&self.floor) {
            *heard = (i16::from(level) + gain).max(floor);
        }
        levels
    }

    /// The best passages of `index`, best first, and the cost of a passage taken at random.
    pub fn search(&self, index: &Spectrogram, hop: i64) -> (Vec<Match>, f32) {
        let trusted = spans::runs(index.peaks.iter().map(Option::is_some));
        // A frame to spare on each side lets the passage be aligned.
        let starts = |run: &Range<usize>| run.start as i64 + 1..run.end as i64 - self.frames + 3;
        let (glance, mut places) = (self.glance(), Vec::new());
        let likely = self.likely_starts(index, (self.start - index.start) / hop);
        let starts = trusted
            .iter()
            .map(starts)
            .filter(|starts| !starts.is_empty());
        for starts in starts.flat_map(|starts| spans::within(&likely, starts)) {
            let found = starts
                .clone()
                .step_by(2)
                .filter_map(|frame| self.compare(&glance, index, frame));
            places.extend(
                found.map(|found| (found.cost_db, found.frame, found.frame + 1 < starts.end)),
            );
        }
        let by_cost =
            |a: &(f32, i64, bool), b: &(f32, i64, bool)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let middle = places.len() / 2;
        let typical_db = if places.is_empty() {
            0.0
        } else {
            places.select_nth_unstable_by(middle, by_cost).1.0
        };
        if places.len() > SHORTLIST {
            places.select_nth_unstable_by(SHORTLIST, by_cost);
            places.truncate(SHORTLIST);
        }

        let shortlist =
            (places.iter()).flat_map(|&(_, frame, has_next)| frame..=frame + i64::from(has_next));
        let mut all: Vec<_> = shortlist
            .filter_map(|frame| self.compare(&self.probes, index, frame))
            .collect();
        all.sort_by(|a, b| a.cost_db.total_cmp(&b.cost_db).then(a.frame.cmp(&b.frame)));
        let mut best: Vec<Match> = Vec::new();
        for found in all {
            let is_new = |kept: &Match| (kept.frame - found.frame).abs() > SAME_FRAMES;
            if best.len() < MOST_MATCHES && best.iter().all(is_new) {
                best.push(self.refined(index, found));
            }
        }
        (best, typical_db)
    }

    /// The frames in and near the pages that sound most like the surroundings of the hole at `own`.
    fn likely_starts(&self, index: &Spectrogram, own: i64) -> Vec<Range<i64>> {
        let wanted: [f32; BANDS] = std::array::from_fn(|band| {
            let levels = self
                .probes
                .iter()
                .map(|probe| f32::from(probe.levels[band]));
            levels.sum::<f32>() / self.probes.len() as f32
        });
        let cost = |page: usize| {
            let heard = self.heard(&index.pages[page], 0);
            let differences = || wanted.iter().zip(heard).map(|(a, b)| a - f32::from(b));
            let gain = differences().sum::<f32>() / BANDS as f32;
            let squares: f32 = differences().map(|steps| (steps - gain).powi(2)).sum();
            let is_far = page.abs_diff(own as usize / PAGE_FRAMES) > NEAR_PAGES;
            (is_far, squares as u32)
        };
        let mut pages: Vec<_> = (0..index.pages.len()).collect();
        pages.sort_by_cached_key(|&page| cost(page));
        let starts = pages.into_iter().take(MOST_PAGES).map(|page| {
            let first = (page * PAGE_FRAMES) as i64;
            // The page may be what follows a passage, or what precedes it.
            first - self.frames - PAGE_FRAMES as i64..first + 2 * PAGE_FRAMES as i64
        });
        spans::union(starts)
    }

    /// A few probes that stand for all, each for an equal share of the weight.
    fn glance(&self) -> Vec<Probe> {
        let mut probes = self.probes.clone();
        probes.sort_by_key(|probe| probe.offset);
        let (mut owed, weight) = (0.5, GLANCE_FRAMES.recip());
        probes.retain_mut(|probe| {
            owed += GLANCE_FRAMES * probe.weight;
            probe.weight = weight * owed.floor();
            owed = owed.fract();
            probe.weight > 0.0
        });
        probes
    }

    fn compare(&self, probes: &[Probe], index: &Spectrogram, frame: i64) -> Option<Match> {
        let (mut known, mut gain) = (0.0, 0.0);
        for probe in probes {
            if let Some((_, peak)) = index.get(frame + probe.offset) {
                known += probe.weight;
                gain += probe.weight * (f32::from(probe.peak) - f32::from(peak));
            }
        }
        if known < LEAST_KNOWN {
            return None;
        }
        let greatest = GREATEST_GAIN_DB / STEP_DB;
        let gain = (gain / known).clamp(-greatest, greatest).round() as i16;
        let distance = vectorised(
            #[inline(always)]
            || {
                let mut sum = 0.0;
                for probe in probes {
                    let edge = probe.offset.clamp(0, self.frames - FRAME_HOPS as i64);
                    let (frame, share) = match index.get(frame + probe.offset) {
                        Some((frame, _)) => (frame, known.recip()),
                        None => (&index.frames[(frame + edge).max(0) as usize], STAND_IN_COST),
                    };
                    let mut squares = 0;
                    for (heard, wanted) in self.heard(frame, gain).iter().zip(&probe.levels) {
                        squares += i32::from(heard - wanted).pow(2);
                    }
                    sum += share * probe.weight * (squares as f32 / BANDS as f32).sqrt();
                }
                sum
            },
        );
        let steps = distance + GAIN_COST * f32::from(gain.abs());
        Some(Match {
            frame,
            fraction: 0.0,
            gain,
            cost_db: STEP_DB * steps,
        })
    }

    /// Places a match between frames, by a parabola through the costs.
    fn refined(&self, index: &Spectrogram, found: Match) -> Match {
        let rise = |step| {
            Some(
                self.compare(&self.probes, index, found.frame + step)?
                    .cost_db
                    - found.cost_db,
            )
        };
        let fraction = match (rise(-1), rise(1)) {
            (Some(early), Some(late)) if early + late > 0.0 => {
                0.5 * (early - late) / (early + late)
            }
            _ => 0.0,
        };
        Match {
            fraction: fraction.clamp(-0.5, 0.5),
            ..found
        }
    }
}
