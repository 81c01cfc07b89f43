//! The audio that a hole may be filled from, and an index of it.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use super::levels::{self, BANDS, FRAME_HOPS, Frame};
use crate::dsp::{SampleRate, spans};
use crate::stream::recording::sanitise;
use crate::stream::{Position, Recording};

/// The frames that are indexed from one read, and summed up as one page: 3 s.
pub const PAGE_FRAMES: usize = 128;
/// Longer damage spoils a passage. Shorter damage is mended in the copy.
const MENDABLE_MS: f32 = 60.0;
/// More frames of digital silence in a row, 250 ms, are no rest in the music.
const LONGEST_REST_FRAMES: usize = 7;

/// A stretch of a recording, and the damage in it.
pub struct Archive {
    pub rate: SampleRate,
    extent: Range<Position>,
    /// For each channel, in order.
    damage: Vec<Vec<Range<Position>>>,
    threads: usize,
    /// Made when the first hole needs it: 12 MB for an hour.
    index: OnceLock<io::Result<Index>>,
}

struct Index {
    frames: Vec<Frame>,
    peaks: Vec<Option<u8>>,
    pages: Vec<Frame>,
}

/// Frames, and which of them can be trusted.
pub struct Spectrogram<'a> {
    pub frames: &'a [Frame],
    /// Where the first begins.
    pub start: Position,
    /// The highest level of each, or `None` if it cannot be trusted.
    pub peaks: Vec<Option<u8>>,
    /// The mean of each page, in an index.
    pub pages: &'a [Frame],
}

impl Spectrogram<'_> {
    /// A frame that can be trusted, and its highest level.
    #[inline(always)]
    pub fn get(&self, index: i64) -> Option<(&Frame, u8)> {
        let peak = (*self.peaks.get(index as usize)?)?;
        Some((&self.frames[index as usize], peak))
    }
}

impl Archive {
    /// Its index will be made on so many `threads`.
    pub fn new(
        rate: SampleRate,
        extent: Range<Position>,
        damage: Vec<Vec<Range<Position>>>,
        threads: usize,
    ) -> Self {
        Self {
            rate,
            extent,
            damage,
            threads,
            index: OnceLock::new(),
        }
    }

    pub fn end(&self) -> Position {
        self.extent.end
    }

    pub fn hop(&self) -> i64 {
        levels::hop(self.rate) as i64
    }

    /// The damage of one channel within `span`.
    pub fn damage(
        &self,
        channel: usize,
        span: Range<Position>,
    ) -> impl Iterator<Item = Range<Position>> {
        spans::within(&self.damage[channel], span)
    }

    /// The samples in `span`, with silence for what is damaged or outside.
    pub fn read(&self, audio: &dyn Recording, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let len = span.start.indices(&span).end;
        let Some(inside) = spans::overlap(&span, &self.extent) else {
            return Ok(vec![vec![0.0; len]; self.damage.len()]);
        };
        let mut channels = audio.read(inside.clone())?;
        for (channel, samples) in channels.iter_mut().enumerate() {
            samples.splice(
                ..0,
                std::iter::repeat_n(0.0, (inside.start - span.start) as usize),
            );
            samples.resize(len, 0.0);
            let damage = self
                .damage(channel, span.clone())
                .map(|lost| span.start.indices(&lost));
            for lost in sanitise(samples).into_iter().chain(damage) {
                samples[lost].fill(0.0);
            }
        }
        Ok(channels)
    }

    /// The mix of all channels in `span`.
    pub fn read_mono(&self, audio: &dyn Recording, span: Range<Position>) -> io::Result<Vec<f32>> {
        Ok(levels::mix(
            &self.read(audio, span.clone())?,
            span.start.indices(&span),
        ))
    }

    /// All its frames. They are laid from its end, so silence before a recording does not move them.
    pub fn index(&self, audio: &dyn Recording, channels: &[usize]) -> io::Result<Spectrogram<'_>> {
        let count = (self.extent.end - self.extent.start) / self.hop() + 1;
        let start = self.extent.end - (count + FRAME_HOPS as i64 - 1) * self.hop();
        match self
            .index
            .get_or_init(|| self.analyse(audio, start, count as usize))
        {
            Ok(index) => Ok(Spectrogram {
                frames: &index.frames,
                start,
                peaks: self.undamaged(index.peaks.clone(), start, channels),
                pages: &index.pages,
            }),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }

    fn analyse(&self, audio: &dyn Recording, start: Position, count: usize) -> io::Result<Index> {
        let analyse = |first: usize, frames: &mut [Frame]| -> io::Result<()> {
            for (page, first) in frames
                .chunks_mut(PAGE_FRAMES)
                .zip((first..).step_by(PAGE_FRAMES))
            {
                let [from, to] = [first, first + page.len() + FRAME_HOPS - 1]
                    .map(|frame| start + frame as i64 * self.hop());
                page.copy_from_slice(&levels::frames(
                    &self.read_mono(audio, from..to)?,
                    self.rate,
                ));
            }
            Ok(())
        };
        let mut frames = vec![[0; BANDS]; count];
        let share = count.div_ceil(self.threads);
        let (own, rest) = frames.split_at_mut(share);
        // Not on rayon's threads: one that waited here would take up another hole, and wait for itself.
        std::thread::scope(|scope| {
            let spawn = |(frames, part)| scope.spawn(move || analyse(part * share, frames));
            let others: Vec<_> = rest.chunks_mut(share).zip(1_usize..).map(spawn).collect();
            analyse(0, own)?;
            (others.into_iter()).try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        Ok(Index {
            peaks: peaks(&frames),
            pages: frames.chunks(PAGE_FRAMES).map(mean).collect(),
            frames,
        })
    }

    /// `frames` from `start` on, of which those with damage in `channels` are not trusted.
    pub fn spectrogram<'a>(
        &self,
        frames: &'a [Frame],
        start: Position,
        channels: &[usize],
    ) -> Spectrogram<'a> {
        Spectrogram {
            frames,
            start,
            peaks: self.undamaged(peaks(frames), start, channels),
            pages: &[],
        }
    }

    fn undamaged(
        &self,
        mut peaks: Vec<Option<u8>>,
        start: Position,
        channels: &[usize],
    ) -> Vec<Option<u8>> {
        let count = peaks.len();
        let span = start..start + (count + FRAME_HOPS - 1) as i64 * self.hop();
        let mendable = self.rate.samples(MENDABLE_MS) as i64;
        let damage = channels.iter().flat_map(|&channel| &self.damage[channel]);
        let spoiling = damage.filter(|lost| lost.end - lost.start > mendable);
        for lost in spoiling.filter_map(|lost| spans::overlap(lost, &span)) {
            let [first, last] =
                [lost.start, lost.end - 1].map(|edge| ((edge - start) / self.hop()) as usize);
            peaks[first.saturating_sub(FRAME_HOPS - 1)..count.min(last + 1)].fill(None);
        }
        peaks
    }
}

/// The highest level of each frame that is clear of long digital silence.
fn peaks(frames: &[Frame]) -> Vec<Option<u8>> {
    let peak = |frame: &Frame| Some(frame.iter().fold(0, |peak, &level| level.max(peak)));
    let mut peaks: Vec<_> = frames.iter().map(peak).collect();
    for rest in spans::runs(peaks.iter().map(|&peak| peak == Some(0))) {
        if rest.len() > LONGEST_REST_FRAMES || rest.start == 0 || rest.end == frames.len() {
            let end = frames.len().min(rest.end + FRAME_HOPS - 1);
            peaks[rest.start.saturating_sub(FRAME_HOPS - 1)..end].fill(None);
        }
    }
    peaks
}

fn mean(frames: &[Frame]) -> Frame {
    std::array::from_fn(|band| {
        let sum: usize = frames.iter().map(|frame| usize::from(frame[band])).sum();
        (sum / frames.len()) as u8
    })
}
