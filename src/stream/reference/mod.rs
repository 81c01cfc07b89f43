//! Second recordings of the same sound.
//!
//! A reference is aligned first. After that it is more channels, which are read and never written,
//! and the multichannel methods do the rest.

mod align;
mod aligned;
mod cover;
mod evidence;
mod floor;
mod follow;
mod lend;
mod retime;
mod seam;
mod source;
mod twin;
mod witness;

use std::ops::Range;
use std::sync::Arc;

use align::{FRAME, HOP, Hit, Piece, Sketch, Sketcher, TICKS_A_SECOND, tick_samples};
use aligned::Aligned;
pub(super) use follow::Follower;
pub(super) use lend::Loan;
pub use seam::Jump;
pub use source::Reference;
pub(super) use witness::Witness;

use super::{Error, Position, Recording};
use crate::dsp::quantile::quantile;
use crate::dsp::{SampleRate, spans};

/// So many references are searched even if they are said to be in step. The tracks of a larger
/// recorder are believed, as their pairs are too many.
const MOST_CHECKED: usize = 3;
/// Sound takes no longer from one microphone to another.
const IN_STEP_SECONDS: f64 = 0.03;

/// How a reference lies against the take.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Alignment {
    /// How much later a sound comes in the reference than in the take, where they first match.
    pub offset_seconds: f64,
    /// How much faster the reference's clock runs, in parts per million.
    pub drift_ppm: f64,
    /// The share of the take over which they match, from 0 to 1.
    pub cover: f64,
    /// In order.
    pub jumps: Vec<Jump>,
}

/// The references of one take, aligned with it. The default is none.
///
/// ```
/// use lacuna::dsp::SampleRate;
/// use lacuna::stream::{self, Channels, Format, Mark, Reference, References, Settings};
///
/// let mut random = fastrand::Rng::with_seed(1);
/// let backup: Vec<f32> = (0..160_000).map(|_| random.f32() - 0.5).collect();
/// let mut take = vec![backup[8_000..].to_vec()];
/// take[0][60_000..76_000].fill(0.0);
///
/// let rate = SampleRate::new(16_000)?;
/// let references = References::align(&take, rate, &[Reference::from_clip(vec![backup.clone()], rate)?])?;
/// let marks = vec![Mark::exact(Channels::All, 60_000..76_000)];
/// stream::repair_with(&mut take, Format::whole(rate, 1)?, Settings::default(), marks, &references)?;
///
/// assert_eq!(references.alignments()[0].as_ref().map(|found| found.offset_seconds), Some(0.5));
/// assert_eq!(take[0], backup[8_000..]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct References {
    /// Those that match, the best first.
    aligned: Arc<[Aligned]>,
    alignments: Arc<[Option<Alignment>]>,
    dropouts: Arc<[Range<Position>]>,
}

impl References {
    /// Whether none of them matches the take.
    pub(super) fn is_empty(&self) -> bool {
        self.aligned.is_empty()
    }

    /// Finds each of `references` in a take of this `rate`, on the current rayon pool. It holds
    /// 16 MB for each hour of each recording.
    pub fn align(
        take: &dyn Recording,
        rate: SampleRate,
        references: &[Reference],
    ) -> Result<Self, Error> {
        let is_sought =
            |reference: &Reference| !reference.is_in_step || references.len() <= MOST_CHECKED;
        let sketch = (references.iter().any(is_sought))
            .then(|| Sketcher::new(rate).whole(take))
            .transpose()?;
        let (mut matches, mut alignments, mut dropouts) = (Vec::new(), Vec::new(), Vec::new());
        for (number, reference) in references.iter().enumerate() {
            let mut aligned = Aligned::new(reference.clone(), number, rate);
            let sketches = match sketch.as_ref().filter(|_| is_sought(reference)) {
                Some(own) => Some((own, reference.sketch()?)),
                None => None,
            };
            let pieces = sketches.map_or(Vec::new(), |(own, other)| align::pieces(own, other));
            let hits = Vec::from_iter(pieces.iter().flat_map(|piece| &piece.hits));
            let is_near = |hit: &&&Hit| hit.lag.abs() < IN_STEP_SECONDS * TICKS_A_SECOND;
            let is_in_step =
                reference.is_in_step && 2 * hits.iter().filter(is_near).count() >= hits.len();
            let in_step = is_in_step.then(|| Alignment {
                cover: 1.0,
                ..Alignment::default()
            });
            let Some((own, other)) = sketches.filter(|_| !pieces.is_empty()) else {
                matches.extend(is_in_step.then_some((0.0, aligned)));
                alignments.push(in_step);
                continue;
            };
            if is_in_step {
                alignments.push(in_step);
            } else {
                let jumps = aligned.lay_out(take, &pieces)?;
                aligned.gain = (own.level() / other.level()) as f32;
                alignments.push(Some(describe(own, &aligned, &pieces, jumps)));
            }
            for matched in Aligned::matched(&pieces) {
                dropouts.extend(evidence::dropouts(own, other, &aligned, &matched));
            }
            let heights = hits.iter().map(|hit| hit.height);
            matches.push((quantile(heights.collect(), 0.5), aligned));
        }
        matches.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Self {
            aligned: matches.into_iter().map(|(_, aligned)| aligned).collect(),
            alignments: alignments.into(),
            dropouts: spans::union(dropouts).into(),
        })
    }

    /// What was found for each reference, in their order. `None` for one that does not match,
    /// which is not used.
    pub fn alignments(&self) -> &[Option<Alignment>] {
        &self.alignments
    }

    /// The jumps against the reference that matches best, in order.
    pub fn jumps(&self) -> &[Jump] {
        let best = self
            .aligned
            .first()
            .and_then(|best| self.alignments.get(best.number)?.as_ref());
        best.map_or(&[], |best| &best.jumps)
    }

    /// How much later the sound at `position` comes in the reference with this number, in seconds.
    pub fn offset_seconds(&self, number: usize, position: Position) -> Option<f64> {
        let aligned = self
            .aligned
            .iter()
            .find(|aligned| aligned.number == number)?;
        let (_, line) = aligned.lines_in(position..Position::END).next()?;
        Some(line.lag_at(position.0 as f64 / tick_samples(aligned.rate)) / TICKS_A_SECOND)
    }

    /// Where the take is silent and a reference is not. Each is given as the part that is surely
    /// damaged, and the part that may be.
    pub(super) fn dropouts(&self, rate: SampleRate) -> impl Iterator<Item = [Range<Position>; 2]> {
        let frame = (FRAME as f64 * tick_samples(rate)).ceil() as i64;
        let widened =
            move |span: &Range<Position>| [-frame, frame].map(|by| span.start - by..span.end + by);
        self.dropouts.iter().map(widened)
    }
}

fn describe(take: &Sketch, aligned: &Aligned, pieces: &[Piece], jumps: Vec<Jump>) -> Alignment {
    let drifts = pieces
        .iter()
        .flat_map(|piece| &piece.stretches)
        .map(|stretch| 1e6 * stretch.line.drift as f32);
    let matched: usize = Aligned::matched(pieces).iter().map(Range::len).sum();
    Alignment {
        offset_seconds: aligned.lines[0].1.lag_at(pieces[0].hits[0].at()) / TICKS_A_SECOND,
        drift_ppm: quantile(drifts.collect(), 0.5).into(),
        cover: matched as f64 / (take.len() / HOP * HOP) as f64,
        jumps,
    }
}
