//! A second recording, and what is known about it whatever the take.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::align::{Sketch, Sketcher};
use crate::detect::Detector;
use crate::dsp::{SampleRate, peak, spans};
use crate::stream::plan::Search;
use crate::stream::{Error, Format, Position, Recording, Settings};

/// It is searched for its own dropouts in segments of this length, as repairs come to need them.
const SEGMENT_MS: f32 = 20_000.0;
const RUN_IN_MS: f32 = 3_000.0;
/// Digital silence of this length is lost, if it has a loud edge or no edge in sight.
const SHORTEST_SILENCE_MS: f32 = 1.0;
/// An edge is loud above -60 dBFS.
const LOUD: f32 = 1e-3;
/// What is read is sound if its size lies between these.
const SANE: Range<f32> = 1e-18..1e5;

/// Spans for each channel.
type Damage = Vec<Vec<Range<Position>>>;

/// A second recording of the same sound, which is only ever read. Clones share their work.
#[derive(Clone)]
pub struct Reference {
    pub(super) audio: Arc<dyn Recording + Send>,
    pub(super) format: Format,
    pub(super) is_in_step: bool,
    sketch: Arc<OnceLock<Sketch>>,
    /// What the detector finds in each segment.
    dropouts: Arc<[OnceLock<Damage>]>,
}

impl Reference {
    /// A reference that can be read by position, at any rate and with any channels.
    pub fn new(audio: Arc<dyn Recording + Send>, format: Format) -> Self {
        let segments = (audio.end().0 as usize).div_ceil(format.rate().samples(SEGMENT_MS));
        Self {
            audio,
            format,
            is_in_step: false,
            sketch: Arc::default(),
            dropouts: (0..segments).map(|_| OnceLock::new()).collect(),
        }
    }

    /// A sidechain. A search for its dropouts would take too long, so only silence counts as lost.
    pub(in crate::stream) fn live(audio: Arc<dyn Recording + Send>, format: Format) -> Self {
        Self {
            dropouts: Arc::default(),
            ..Self::new(audio, format)
        }
    }

    /// A reference in memory, one vector for each channel.
    pub fn from_clip(channels: Vec<Vec<f32>>, rate: SampleRate) -> Result<Self, Error> {
        let (expected, actual) = (
            channels.len().clamp(1, Format::MAX_CHANNELS),
            channels.len(),
        );
        let format =
            Format::whole(rate, actual).map_err(|_| Error::Channels { expected, actual })?;
        format.frames(&channels)?;
        Ok(Self::new(Arc::new(channels), format))
    }

    /// Says that it starts with the take and shares its clock, as the tracks of one recorder do.
    /// Among up to three references, one whose sound shows otherwise is aligned all the same.
    pub fn in_step(self) -> Self {
        Self {
            is_in_step: true,
            ..self
        }
    }

    pub(super) fn sketch(&self) -> io::Result<&Sketch> {
        // A thread that waited here could be holding up the work that it waits for.
        if let Some(sketch) = self.sketch.get() {
            return Ok(sketch);
        }
        let sketch = Sketcher::new(self.format.rate()).whole(&*self.audio)?;
        Ok(self.sketch.get_or_init(|| sketch))
    }

    /// Its samples, with zeros for those that cannot be computed with.
    pub(super) fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let expected = (span.end - span.start) as usize;
        let mut channels = self.audio.read(span)?;
        let actual = self.format.frames(&channels).map_err(io::Error::other)?;
        if actual != expected {
            return Err(io::Error::other(Error::Lengths { expected, actual }));
        }
        for samples in &mut channels {
            samples
                .iter_mut()
                .for_each(|x| *x = if SANE.contains(&x.abs()) { *x } else { 0.0 });
        }
        Ok(channels)
    }

    /// Its own dropouts around `span`, in order.
    pub(super) fn damage(&self, span: &Range<Position>) -> io::Result<Damage> {
        let silences = |samples: &Vec<f32>| self.cut_silences(samples, span.start);
        let mut damage: Damage = self.read(span.clone())?.iter().map(silences).collect();
        let length = self.format.rate().samples(SEGMENT_MS);
        let segments = span.start.0 as usize / length..(span.end.0 as usize).div_ceil(length);
        for (index, segment) in self
            .dropouts
            .iter()
            .enumerate()
            .take(segments.end)
            .skip(segments.start)
        {
            if segment.get().is_none() {
                let start = Position((index * length) as i64);
                _ = segment.set(
                    self.detect(start..start + length as i64)
                        .map_err(io::Error::other)?,
                );
            }
            for (damage, found) in damage.iter_mut().zip(segment.get().into_iter().flatten()) {
                damage.extend(spans::within(found, span.clone()));
            }
        }
        Ok(damage.into_iter().map(spans::union).collect())
    }

    fn cut_silences(&self, samples: &[f32], start: Position) -> Vec<Range<Position>> {
        let least = self.format.rate().samples(SHORTEST_SILENCE_MS);
        let is_cut = |run: &Range<usize>| {
            let around = run.start.saturating_sub(least)..samples.len().min(run.end + least);
            run.start == 0 || run.end == samples.len() || peak(&samples[around]) > LOUD
        };
        let runs = spans::runs(samples.iter().map(|&sample| sample == 0.0)).into_iter();
        runs.filter(|run| run.len() >= least && is_cut(run))
            .map(|run| start.span(&run))
            .collect()
    }

    fn detect(&self, segment: Range<Position>) -> Result<Damage, Error> {
        let (rate, channels) = (self.format.rate(), self.format.channels());
        let margin = rate.samples(RUN_IN_MS) as i64;
        let end = (segment.end + margin).min(self.audio.end());
        let mut search = Search::new(
            Detector::new(rate, channels, None),
            (segment.start - margin).max(Position(0)),
        );
        let mut gaps = Vec::new();
        while search.position < end {
            let block = self
                .audio
                .read(search.position..end.min(search.position + margin))?;
            gaps.extend(search.push(&block, Settings::default().sensitivity)?);
        }
        gaps.extend(search.finish()?);
        let spans = |channel| {
            let own = gaps
                .iter()
                .filter(|gap| gap.channel() == channel && gap.end != Position::END);
            spans::union(own.map(|gap| gap.span()))
        };
        Ok((0..channels).map(spans).collect())
    }
}
