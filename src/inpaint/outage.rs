//! Gaps too long to predict. The sound before them carries on and dies away, and the sound after them
//! fades in. What lies between is left to the stream, which has the rest of the recording.

use std::ops::Range;

use super::noise::Noise;
use super::site::{Scale, Site};
use crate::dsp::burg::{self, Model};
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, predict};

/// A gap of unknown length becomes an outage once it has lasted this long.
const PATIENCE_MS: f32 = 100.0;

/// The sound before an outage is gone this long after its start.
const FADE_OUT_MS: f32 = 170.0;

/// The sound after it fades in over this long, which the default look-ahead always sees coming.
const FADE_IN_MS: f32 = 130.0;

/// The span of the models that carry the sound on, and their greatest order, which bounds the cost.
const ORDER_MS: f32 = 20.0;
const GREATEST_ORDER: usize = 1024;

/// Texture is no rougher than this much audio at the gap's edge, so a hit further off casts none.
const EDGE_MS: f32 = 2.0;

/// What one channel remembers of a gap that comes in pieces.
#[derive(Default)]
pub struct Progress {
    /// The positions rebuilt so far, counted as [`Excerpt::origin`](super::Excerpt) is.
    rebuilt: Range<i64>,
    outage: Option<Outage>,
}

struct Outage {
    /// The position of the first sample of `tail`.
    start: i64,
    /// The sound before the outage, carried on, and faded.
    tail: Vec<f32>,
}

/// What a piece of an outage is made with.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The sample rate.
    pub rate: SampleRate,
    /// The position of the track's first sample.
    pub origin: i64,
    /// The share of the unpredictable energy to supply while sound fades out and in.
    pub texture: f32,
    /// The channel's noise.
    pub noise: Noise,
}

impl Progress {
    /// For how many samples the gap at `position` has been rebuilt already.
    fn age(&self, position: i64) -> usize {
        let continues = self.rebuilt.start < position && position <= self.rebuilt.end;
        if continues {
            (position - self.rebuilt.start) as usize
        } else {
            0
        }
    }

    /// How many samples before `position` were predicted as earlier pieces of the same gap.
    pub fn predicted(&self, position: i64) -> usize {
        if self.outage.is_some() {
            0
        } else {
            self.age(position)
        }
    }

    /// Whether the piece `wanted` belongs to an outage, for a method that bridges `longest`
    /// samples. `remaining` is the length of the gap from there, if its end is in sight.
    pub fn claims(
        &self,
        wanted: &Range<i64>,
        remaining: Option<usize>,
        longest: usize,
        rate: SampleRate,
    ) -> bool {
        let age = self.age(wanted.start);
        let too_long = match remaining {
            Some(remaining) => age + remaining > longest,
            None => age + (wanted.end - wanted.start) as usize > rate.samples(PATIENCE_MS),
        };
        too_long || (age > 0 && self.outage.is_some())
    }

    /// Notes the last piece that a repair rebuilt, by whatever single-channel means.
    pub fn note(&mut self, piece: Range<i64>) {
        let start = piece.start - self.age(piece.start) as i64;
        self.outage.take_if(|outage| outage.start < start);
        self.rebuilt = start..piece.end;
    }

    /// Fills the site's gap as a piece of an outage.
    pub fn fill(&mut self, site: &mut Site, piece: Piece) {
        let start = piece.origin + (site.offset + site.gap.start) as i64;
        let age = self.age(start);
        if age == 0 {
            self.outage = None;
        }
        let outage = self
            .outage
            .get_or_insert_with(|| Outage::begin(site, piece, start, age));
        let len = site.gap.len();
        let tail = outage.tail.iter().skip((start - outage.start) as usize);
        let tail = tail.copied().chain(std::iter::repeat(0.0));
        let fade_in = if site.after() == 0 {
            0
        } else {
            piece.rate.samples(FADE_IN_MS).min(len)
        };
        let head = carry_back(site, piece, fade_in, start + len as i64);
        let fill = site.samples[site.gap.clone()].iter_mut();
        for (index, (sample, tail)) in fill.zip(tail).enumerate() {
            *sample = tail;
            if let Some(index) = (index + fade_in).checked_sub(len) {
                let gain = rise(index, fade_in);
                // The two are unrelated, so their powers add up to a steady level.
                *sample = gain * head[index] + (1.0 - gain * gain).max(0.0).sqrt() * tail;
            }
        }
    }
}

impl Outage {
    fn begin(site: &mut Site, piece: Piece, start: i64, age: usize) -> Self {
        let len = piece.rate.samples(FADE_OUT_MS).saturating_sub(age);
        let len = if site.gap.start == 0 { 0 } else { len };
        let before = Site {
            samples: &mut site.samples[..site.gap.start],
            gap: site.gap.start..site.gap.start,
            ..*site
        };
        let model = fit(&before, piece.rate);
        let tail = carry_on(
            before.samples.iter(),
            &model,
            piece,
            start..start + len as i64,
        );
        let gains = (0..len).map(|index| 1.0 - rise(index, len));
        Self {
            start,
            tail: tail
                .into_iter()
                .zip(gains)
                .map(|(x, gain)| gain * x)
                .collect(),
        }
    }
}

/// A model that leaves out what is chance, which noise would set ringing.
fn fit(site: &Site, rate: SampleRate) -> Model {
    let order = rate.samples(ORDER_MS).min(GREATEST_ORDER);
    let (stretches, order) = site.context(Scale {
        order,
        context: 5 * order,
        decay: 3.0 * order as f32,
    });
    burg::fit_tapered(&stretches, order)
}

/// What could follow `history` at `positions`: its prediction, plus texture.
fn carry_on<'a>(
    history: impl DoubleEndedIterator<Item = &'a f32>,
    model: &Model,
    piece: Piece,
    positions: Range<i64>,
) -> Vec<f32> {
    let edge = piece.rate.samples(EDGE_MS);
    let mut samples: Vec<f32> = history.rev().take(model.order() + edge).copied().collect();
    samples.reverse();
    let known = samples.len();
    let errors = (0..edge.min(known)).map(|back| model.error(&samples[..known - back]).powi(2));
    let power = model.error_power.min(errors.sum::<f64>() / edge as f64);
    samples.extend(piece.noise.at(positions, f64::from(piece.texture) * power));
    predict::synthesise(&mut samples, known, &model.filter);
    samples.split_off(known)
}

/// What could come in the `len` samples before the gap's `end`.
fn carry_back(site: &mut Site, piece: Piece, len: usize, end: i64) -> Vec<f32> {
    let after = Site {
        samples: &mut site.samples[site.gap.end..],
        gap: 0..0,
        offset: site.offset + site.gap.end,
        reliable: site.reliable,
    };
    let model = fit(&after, piece.rate);
    let mut head = carry_on(
        after.samples.iter().rev(),
        &model,
        piece,
        end..end + len as i64,
    );
    head.reverse();
    head
}
