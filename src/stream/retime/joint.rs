//! One place where the timing may be wrong, and what the audio on its two sides says of that.

use std::io;
use std::ops::Range;

use super::pool::{Fault, Likelihoods};
use crate::detect::join::{self, LEAST_EDIT};
use crate::dsp::{SampleRate, add_scaled};
use crate::stream::{Format, Gap, Kind, Position, Recording};

/// So many samples on each side of a splice are not trusted, as its place is not exact.
const GUARD: i64 = 8;
/// Damage no longer than this may be a splice that was taken for something else.
const SHORT_MS: f32 = 3.0;
/// The longest loss that is sought, in samples and in time: whichever is more.
const LONGEST_LOSS: usize = 2100;
const LONGEST_LOSS_MS: f32 = 25.0;
/// So many good samples beside exact silence may happen to be silent too.
const MOST_KEPT: usize = 3;
/// How much audio a blurred gap may hide at its edges.
const MOST_BLURRED_MS: f32 = 12.0;
/// The span of each model and the audio on each side that it learns from, in ms, and how far its
/// evidence on a length is trusted. Speech changes too fast for the long ones, which are also too
/// sure of themselves; chords are too dense for the short one.
const MODELS: [(f32, f32, f32); 3] = [(3.0, 20.0, 0.45), (12.0, 40.0, 0.15), (24.0, 120.0, 0.075)];
/// Audio that is so many nats likelier to carry on as it is than to start afresh has no splice.
const CARRIES_ON: f32 = 3.0;
/// The most coefficients, and channels: the loudest.
const HIGHEST_ORDER: usize = 1100;
const MOST_CHANNELS: usize = 2;
/// A channel with under this share of the loudest one's power has nothing to say.
const SILENT: f32 = 1e-4;

pub struct Joint {
    pub span: Range<Position>,
    /// Whether the span is silence or a repeat with exact edges.
    pub is_exact: bool,
    /// Whether samples may be missing here.
    is_short: bool,
    /// Whether it looks like a splice, and whether it is likelier damage than not.
    is_splice: bool,
    pub is_likely: bool,
    /// Whether the span is the middle of a whole splice.
    is_centred: bool,
    /// The channels that are damaged, as bits.
    channels: u64,
}

impl Joint {
    /// Gaps that overlap in time make one joint. They come out in order.
    pub fn gather(gaps: &[Gap], format: Format) -> Vec<Self> {
        let short = format.rate().samples(SHORT_MS) as i64;
        let mut joints: Vec<_> = gaps
            .iter()
            .map(|gap| Self::new(gap, format.channels(), short))
            .collect();
        joints.sort_by_key(|joint| joint.span.start);
        joints.dedup_by(|next, kept| {
            let overlaps = next.span.start < kept.span.end;
            if overlaps {
                let is_twin = next.channels & kept.channels == 0;
                kept.is_exact &= next.is_exact && is_twin;
                kept.span = match kept.is_exact {
                    true => next.span.start..next.span.end.min(kept.span.end),
                    // Pieces of a splice say less of its place than a whole one.
                    false if next.is_centred && kept.is_short => next.span.clone(),
                    false if kept.is_centred && next.is_short => kept.span.clone(),
                    false => kept.span.start..next.span.end.max(kept.span.end),
                };
                kept.is_centred |= next.is_centred;
                kept.is_short &= next.is_short;
                kept.is_splice |= next.is_splice;
                kept.is_likely |= next.is_likely;
                kept.channels |= next.channels;
            }
            overlaps
        });
        joints
    }

    fn new(gap: &Gap, channels: usize, short: i64) -> Self {
        let (kind, middle) = (gap.origin.kind(), gap.start + gap.samples() / 2);
        let is_exact = gap.samples() >= LEAST_EDIT as i64
            && matches!(
                kind,
                Some(
                    Kind::Zeros
                        | Kind::Dither
                        | Kind::Hold
                        | Kind::Inserted
                        | Kind::Replay
                        | Kind::Loop
                )
            );
        let is_centred = kind == Some(Kind::Splice) && 2 * gap.samples() > short;
        Self {
            is_centred,
            span: match (is_centred, is_exact) {
                (true, _) => middle - GUARD..middle + GUARD,
                (_, true) => gap.span(),
                _ => gap.start - GUARD..gap.end + GUARD,
            },
            is_exact,
            is_splice: matches!(kind, Some(Kind::Splice | Kind::Blurred | Kind::WrongBlock)),
            is_likely: gap.origin.confidence() >= 0.5,
            is_short: !is_exact && gap.samples() <= short,
            channels: gap
                .channels
                .among(channels)
                .map(|channel| 1 << channel)
                .sum(),
        }
    }

    /// `intact` reaches to the likely joints before and after it.
    pub fn evidence(
        &self,
        audio: &dyn Recording,
        rate: SampleRate,
        intact: Range<Position>,
    ) -> io::Result<Likelihoods> {
        let length = (self.span.end - self.span.start) as usize;
        let (models, most) = match (self.is_short, self.is_exact) {
            (true, _) => (
                &MODELS[..],
                length + LONGEST_LOSS.max(rate.samples(LONGEST_LOSS_MS)),
            ),
            (_, true) => (&MODELS[..1], MOST_KEPT),
            _ => (&MODELS[..1], rate.samples(MOST_BLURRED_MS).min(length)),
        };
        let reach = rate.samples(models[models.len() - 1].1) as i64;
        let before = intact.start.max(self.span.start - reach)..self.span.start;
        let after = self.span.end..intact.end.min(self.span.end + reach);
        if (before.end - before.start).min(after.end - after.start)
            < rate.samples(MODELS[0].1) as i64
        {
            return Ok(Likelihoods::default());
        }
        let sides = audio.read(before)?.into_iter().zip(audio.read(after)?);
        let power = |(before, after): &(Vec<f32>, Vec<f32>)| {
            before
                .iter()
                .chain(after)
                .map(|sample| sample * sample)
                .sum::<f32>()
        };
        let mut sides: Vec<_> = sides
            .enumerate()
            .map(|(channel, sides)| (power(&sides), channel, sides))
            .collect();
        sides.sort_by(|a, b| b.0.total_cmp(&a.0));
        let loudest = sides[0].0;
        sides.retain(|(power, ..)| *power > SILENT * loudest);
        let plays_on = |channel: &usize| !self.is_short && self.channels >> channel & 1 == 0;
        if sides.is_empty() || sides.iter().any(|(_, channel, _)| plays_on(channel)) {
            return Ok(Likelihoods::default());
        }
        sides.truncate(MOST_CHANNELS);

        let evidence = |&(order_ms, side_ms, _): &(f32, f32, f32)| {
            let (order, side) = (
                rate.samples(order_ms).min(HIGHEST_ORDER),
                rate.samples(side_ms),
            );
            let mut nats = vec![0.0; most + 1];
            for (_, _, (before, after)) in &sides {
                let (before, after) = (
                    &before[before.len().saturating_sub(side)..],
                    &after[..side.min(after.len())],
                );
                // Channels may be copies of each other, so their evidence does not add up.
                add_scaled(
                    &mut nats,
                    1.0 / sides.len() as f32,
                    &join::evidence(before, after, order, most),
                );
            }
            nats
        };
        let mut nats = evidence(&models[0]);
        // Beyond what was computed, a loss leaves the sides unrelated, except in a steady tone.
        let unchanged = match nats.get(length) {
            Some(&nats) if nats > CARRIES_ON => return Ok(Likelihoods::default()),
            None if self.is_steady(audio, sides[0].1, reach)? => return Ok(Likelihoods::default()),
            nats => nats.map_or(0.0, |nats| nats.max(0.0)),
        };
        let trust = if self.is_short { models[0].2 } else { 1.0 };
        nats.iter_mut()
            .for_each(|nats| *nats = trust * (*nats - unchanged));
        for model in &models[1..] {
            add_scaled(&mut nats, model.2, &evidence(model));
        }
        let fault = match (
            self.is_exact,
            self.is_short && self.is_splice && self.is_likely,
        ) {
            (true, _) => Fault::Exact,
            (_, true) => Fault::Splice,
            _ => Fault::Other,
        };
        Ok(Likelihoods {
            fault,
            first_change: -(length as i64),
            nats,
        })
    }

    /// Whether the audio before it repeats after its length, over `reach` samples.
    fn is_steady(&self, audio: &dyn Recording, channel: usize, reach: i64) -> io::Result<bool> {
        let length = self.span.end - self.span.start;
        let end = self.span.start;
        if end.0 < length + reach {
            return Ok(false);
        }
        let parts =
            [end - length - reach..end - length, end - reach..end].map(|span| audio.read(span));
        let [earlier, later] = parts;
        let both = [&earlier?[channel][..], &later?[channel][..]].concat();
        Ok(join::repeats_after(&both, reach as usize))
    }
}
