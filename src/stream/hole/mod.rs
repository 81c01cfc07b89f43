//! Holes: gaps so long that the methods only let the sound die away. This fills them with what
//! the rest of the recording offers.
//!
//! | Around the hole | It gets |
//! |---|---|
//! | Music | The most similar passage, if one fits |
//! | Ambience or applause | Grains of that texture |
//! | Speech, and all else | Room tone |

mod align;
mod archive;
mod content;
mod insert;
mod levels;
mod passage;
mod room;
mod scene;
mod search;
mod texture;
mod tone;
mod traits;

use std::io;
use std::ops::Range;

pub use archive::Archive;
use content::Content;
#[cfg(feature = "training")]
pub use content::content_examples;
use insert::Insert;
use passage::Candidates;
use room::{FADE_MS, RoomTone};
use scene::{LENGTHS_MS, Scene};
use search::Query;

use super::{Position, Recording, Source};
use crate::dsp::window::rise;
use crate::dsp::{SampleRate, spans};
use crate::inpaint::Track;

/// So much audio on each side tells speech from music.
const CONTENT_MS: f32 = 4_000.0;

/// A hole and what it is filled with, which all its pieces share.
pub struct Hole {
    span: Range<Position>,
    channels: Vec<usize>,
    filling: Filling,
}

enum Filling {
    Insert(Insert),
    RoomTone(RoomTone),
}

/// The samples of a hole that a job rebuilds in one channel.
pub struct Piece {
    pub channel: usize,
    pub span: Range<Position>,
    /// The whole gap. It ends at [`Position::END`] unless its end is seen or listed.
    pub gap: Range<Position>,
    /// Whether the gap ends in it, and the input has come that far.
    pub is_last: bool,
}

impl Hole {
    /// Chooses the filling for `pieces`, which are all of one hole.
    pub fn new(archive: &Archive, audio: &dyn Recording, pieces: &[Piece]) -> io::Result<Self> {
        let hull = |span: fn(&Piece) -> Range<Position>| {
            spans::hull(pieces.iter().map(span)).unwrap_or_default()
        };
        let (span, start) = (
            hull(|piece| piece.gap.clone()),
            hull(|piece| piece.span.clone()).start,
        );
        let mut channels: Vec<_> = pieces.iter().map(|piece| piece.channel).collect();
        channels.sort_unstable();
        channels.dedup();

        let scene = Scene::read(archive, audio, span.clone(), channels)?;
        // A hole with no known end may be where the music stops.
        let is_bounded = LENGTHS_MS.contains(&archive.rate.ms((span.end - span.start) as usize));
        let (insert, is_speech) = if is_bounded && scene.edge_power() > 0.0 {
            choose(&scene)?
        } else {
            (None, false)
        };
        let filling = insert.map_or_else(
            || Filling::RoomTone(RoomTone::learn(&scene, start, is_speech)),
            Filling::Insert,
        );
        Ok(Self {
            span,
            channels: scene.channels,
            filling,
        })
    }

    /// Whether it can fill a later piece.
    pub fn holds(&self, piece: &Piece) -> bool {
        let covers = match &self.filling {
            Filling::Insert(insert) => {
                insert.span.start <= piece.span.start && piece.span.end <= insert.span.end
            }
            Filling::RoomTone(_) => true,
        };
        covers
            && self.channels.contains(&piece.channel)
            && spans::overlap(&self.span, &piece.gap).is_some()
            && self.span.start <= piece.gap.start
    }

    /// Fills a piece of a `track` that begins at `start`, where a method has left a fade.
    pub fn fill(
        &self,
        piece: &Piece,
        track: &mut Track,
        start: Position,
        rate: SampleRate,
    ) -> Source {
        let gap = start.indices(&piece.span);
        let unfilled = spans::difference(&track.lost, &track.wanted);
        let next = unfilled.partition_point(|lost| lost.start < gap.end);
        let first = unfilled[..next].last().map_or(0, |lost| lost.end);
        let end = unfilled
            .get(next)
            .map_or(track.samples.len(), |lost| lost.start);
        match &self.filling {
            Filling::Insert(insert) => {
                let samples = &mut track.samples[first..end];
                insert.write(
                    piece.channel,
                    samples,
                    start + first as i64,
                    gap.start - first..gap.end - first,
                    rate,
                );
                // At the recording's edges there is nothing to join.
                let fill = &mut track.samples[gap.clone()];
                if gap.start == first {
                    fade_in(fill.iter_mut(), rate);
                }
                if gap.end == end && piece.is_last {
                    fade_in(fill.iter_mut().rev(), rate);
                }
                insert.source
            }
            Filling::RoomTone(tone) => {
                let ends = gap.end < end;
                tone.add(
                    piece.channel,
                    &mut track.samples[gap],
                    piece.span.start,
                    ends,
                    rate,
                );
                Source::RoomTone
            }
        }
    }
}

fn fade_in<'a>(samples: impl Iterator<Item = &'a mut f32>, rate: SampleRate) {
    let len = rate.samples(FADE_MS);
    (samples.zip(0..len)).for_each(|(sample, index)| *sample *= rise(index, len));
}

/// The insert for a hole, if it gets one, and whether it is in speech.
fn choose(scene: &Scene) -> io::Result<(Option<Insert>, bool)> {
    let (archive, hop) = (scene.archive, scene.archive.hop());
    let side = scene.samples(CONTENT_MS) / hop;
    let span = scene.hole.start - side * hop..scene.span.end.min(scene.hole.end + side * hop);
    let frames = levels::frames(
        &levels::mix(&scene.around, scene.span.start.indices(&span)),
        archive.rate,
    );
    let around = archive.spectrogram(&frames, span.start, &scene.channels);
    let content = Content::of(&around, 0..frames.len() as i64);
    let hole = side..side + (scene.hole.end - scene.hole.start + hop - 1) / hop;
    let query = Query::new(&around, hole, scene.hole.start)
        .filter(|_| !content.is_surely_speech() && scene.is_all_lost());
    let Some(query) = query else {
        return Ok((None, content.may_be_speech()));
    };
    let candidates = Candidates::find(scene, query)?;
    let insert = match candidates.repeat()? {
        None if content.may_be_speech() => None,
        None if content.is_texture() => texture::continued(scene),
        None => candidates.most_similar()?,
        repeat => repeat,
    };
    Ok((insert, content.may_be_speech()))
}
