//! A reference on the take's timeline.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::align::{BLOCK, Line, Piece, tick_samples};
use super::source::Reference;
use crate::dsp::resample::Sinc;
use crate::dsp::{SampleRate, spans};
use crate::inpaint::Track;
use crate::stream::Position;
use crate::stream::side::Side;

/// Keeps the band flat up to 20 kHz at 44.1 kHz.
const CROSSINGS: usize = 32;
/// A position this near to a sample is that sample.
const ON_SAMPLE: f64 = 1e-3;

#[derive(Clone)]
pub struct Aligned {
    pub reference: Reference,
    /// Its place in the caller's list.
    pub number: usize,
    /// The take's rate.
    pub rate: SampleRate,
    /// The line for each part of the take, in order.
    pub lines: Vec<(Range<Position>, Line)>,
    /// The part of the reference that may be read.
    pub extent: Range<Position>,
    /// Brings it near to the take's level.
    pub gain: f32,
    sinc: Arc<Sinc>,
}

/// Where a part of the take lies among the samples of the reference.
pub struct Reading {
    /// The samples that were read, of which the take's first is at the index `first`.
    source: Range<Position>,
    first: f64,
    step: f64,
    /// How many of them to each side one value draws on.
    reach: i64,
}

impl Aligned {
    /// A reference that is in step with the take from the first sample on.
    pub fn new(reference: Reference, number: usize, rate: SampleRate) -> Self {
        let cutoff = f64::from(rate.hz()) / f64::from(reference.format.rate().hz());
        Self {
            number,
            rate,
            lines: vec![(Position(0)..Position::END, Line::default())],
            extent: Position(0)..reference.audio.end(),
            gain: 1.0,
            sinc: Arc::new(Sinc::new(cutoff.min(1.0), CROSSINGS)),
            reference,
        }
    }

    /// On whole samples, if the clocks are the same. Those need no resampling and stay exact.
    pub fn snapped(&self, line: Line) -> Line {
        let tick = tick_samples(self.rate);
        match line.drift == 0.0 && self.rate == self.reference.format.rate() {
            true => line.through(line.at, (line.lag * tick).round() / tick),
            false => line,
        }
    }

    /// The lines that hold within `span`, each with its part of it.
    pub fn lines_in(&self, span: Range<Position>) -> impl Iterator<Item = (Range<Position>, Line)> {
        let first = self
            .lines
            .partition_point(|(part, _)| part.end <= span.start);
        let near = self.lines[first..]
            .iter()
            .take_while(move |(part, _)| part.start < span.end);
        near.filter_map(move |(part, line)| Some((spans::overlap(part, &span)?, *line)))
    }

    /// Its channels over `span` of a window with these `sides`. What it lacks there is marked as lost.
    pub fn tracks(&self, span: &Range<Position>, sides: &[Side]) -> io::Result<Vec<Track>> {
        let len = (span.end - span.start) as usize;
        let mut channels = vec![(vec![0.0; len], Vec::new()); self.reference.format.channels()];
        let parts = Side::all(sides, span).into_iter().flat_map(|side| {
            let start = span.start + (side.from - side.place.start);
            self.lines_in(side.source())
                .map(move |(part, line)| (start, part, line))
        });
        for (start, part, line) in parts {
            let (values, reading) = self.along(line, &part)?;
            let (part, damage) = (
                start.indices(&part),
                self.reference.damage(&reading.source)?,
            );
            for ((values, damage), (samples, intact)) in
                values.iter().zip(damage).zip(&mut channels)
            {
                samples[part.clone()].copy_from_slice(values);
                let sound = spans::complement(&damage, reading.source.clone());
                let indices = sound.iter().map(|span| reading.indices(span, part.len()));
                intact.extend(indices.map(|span| part.start + span.start..part.start + span.end));
            }
        }
        let track = |(samples, intact)| Track {
            wanted: Vec::new(),
            ..Track::with_gaps(
                samples,
                spans::complement(&spans::union::<usize>(intact), 0..len),
            )
        };
        Ok(channels.into_iter().map(track).collect())
    }

    /// Its channels over `span` of the take, if they were on `line` throughout.
    pub fn along(
        &self,
        line: Line,
        span: &Range<Position>,
    ) -> io::Result<(Vec<Vec<f32>>, Reading)> {
        let (own_tick, tick) = (
            tick_samples(self.reference.format.rate()),
            tick_samples(self.rate),
        );
        let len = (span.end - span.start) as usize;
        let mut first = line.follow(span.start.0 as f64 / tick) * own_tick;
        let (step, mut reach) = ((1.0 + line.drift) * own_tick / tick, self.sinc.reach as i64);
        if step == 1.0 && (first - first.round()).abs() < ON_SAMPLE {
            (first, reach) = (first.round(), 0);
        }
        let needed =
            Position(first as i64 - reach)..Position((first + step * len as f64) as i64 + reach);
        let source =
            spans::overlap(&needed, &self.extent).unwrap_or(self.extent.end..self.extent.end);
        let first = first - source.start.0 as f64;
        let resample = |samples: &Vec<f32>| match reach {
            0 => Vec::from_iter(
                (first as i64..)
                    .take(len)
                    .map(|index| *samples.get(index as usize).unwrap_or(&0.0)),
            ),
            _ => self.sinc.resample(samples, first, step, len),
        };
        let channels = self
            .reference
            .read(source.clone())?
            .iter()
            .map(resample)
            .collect();
        Ok((
            channels,
            Reading {
                source,
                first,
                step,
                reach,
            },
        ))
    }

    /// The parts of the take within which `pieces` match.
    pub fn matched(pieces: &[Piece]) -> Vec<Range<usize>> {
        let ticks = |piece: &Piece| {
            piece.hits[0].at() as usize - BLOCK / 2
                ..piece.hits[piece.hits.len() - 1].at() as usize + BLOCK / 2
        };
        spans::union(pieces.iter().map(ticks))
    }
}

impl Reading {
    /// Those of `len` values that draw on nothing but `span` of the reference.
    fn indices(&self, span: &Range<Position>, len: usize) -> Range<usize> {
        // The outermost tap is next to nothing.
        let slack = i64::from(self.reach > 0);
        let index = |position: Position| {
            let values = ((position - self.source.start) as f64 - self.first) / self.step;
            len.min(values.ceil() as usize)
        };
        index(span.start + (self.reach - slack))..index(span.end - (self.reach - slack))
    }
}
