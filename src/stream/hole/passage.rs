//! Fills a hole in music with the most similar passage of the same recording.
//!
//! The idea is that of Perraudin et al., "Inpainting of long audio segments with similarity
//! graphs". They let the length change, to join at the best places; here it must stay.

use std::io;
use std::ops::Range;

use super::align::{self, Aligner, Alignment, shared_energy};
use super::archive::Spectrogram;
use super::content::{self, Content};
use super::insert::{Insert, MARGIN_HOPS};
use super::scene::Scene;
use super::search::{Match, Query};
use super::tone::{self, Suggestions};
use crate::dsp::{dot, spans};
use crate::inpaint::{self, Excerpt, Track};
use crate::stream::{Position, Source};

/// A passage whose waveform is this like the hole's on both sides is the same sound again.
const REPEAT_LIKENESS: f32 = 0.95;
/// A repeat whose level is this close is copied as it is.
const SAME_GAIN: f32 = 0.02;
/// A passage fits if its cost is below the first of these, or else below the second and below
/// this share of the cost of a passage taken at random.
const FITTING_DB: [f32; 2] = [5.5, 12.5];
const FITTING_SHARE: f32 = 0.95;
/// A passage is checked for speech together with what follows and precedes it, over so many frames.
const LEAST_CHECKED_FRAMES: i64 = 170;
/// A passage that has lost a tenth of its samples costs twice as much.
const DAMAGE_COST: f32 = 10.0;

/// The passages that could stand in for a hole.
pub struct Candidates<'a> {
    scene: &'a Scene<'a>,
    index: Spectrogram<'a>,
    query: Query,
    /// Best first.
    matches: Vec<Match>,
    alignments: Vec<Alignment>,
    typical_db: f32,
}

impl<'a> Candidates<'a> {
    pub fn find(scene: &'a Scene<'a>, query: Query) -> io::Result<Self> {
        let index = scene.archive.index(scene.audio, &scene.channels)?;
        let hop = scene.archive.hop();
        let (mut matches, typical_db) = query.search(&index, hop);
        let lag = |found: &Match| {
            index.start + found.frame * hop + (found.fraction * hop as f32) as i64
                - scene.hole.start
        };
        for found in &mut matches {
            let source = moved(&scene.hole, lag(found));
            let damage = (scene.channels.iter())
                .flat_map(|&channel| scene.archive.damage(channel, source.clone()));
            let lost: i64 = spans::union(damage)
                .iter()
                .map(|lost| lost.end - lost.start)
                .sum();
            found.cost_db *= 1.0 + DAMAGE_COST * lost as f32 / (source.end - source.start) as f32;
        }
        matches.sort_by(|a, b| a.cost_db.total_cmp(&b.cost_db));
        let aligner = Aligner::new(scene);
        let alignments = matches
            .iter()
            .map(|found| aligner.near(lag(found)))
            .collect::<io::Result<_>>()?;
        Ok(Self {
            scene,
            index,
            query,
            matches,
            alignments,
            typical_db,
        })
    }

    /// The same sound again, if it comes anywhere else.
    pub fn repeat(&self) -> io::Result<Option<Insert>> {
        let mut repeats: Vec<_> = self.matches.iter().zip(&self.alignments).collect();
        repeats.retain(|(_, alignment)| alignment.likeness >= REPEAT_LIKENESS);
        repeats.sort_by(|a, b| b.1.likeness.total_cmp(&a.1.likeness));
        let Some((_, &Alignment { lag, .. })) = repeats
            .into_iter()
            .find(|(found, _)| !self.content(found).is_surely_speech() && !self.has_words(found))
        else {
            return Ok(None);
        };
        let (scene, mut insert) = (self.scene, self.copy(lag)?);
        let mut sums = vec![[0.0; 2]; scene.around.len()];
        for side in align::sides(scene) {
            let passage = scene.archive.read(scene.audio, moved(&side, lag))?;
            for ((sums, own), passage) in sums.iter_mut().zip(&scene.around).zip(passage) {
                let own = &own[scene.span.start.indices(&side)];
                *sums = [
                    sums[0] + dot(own, &passage),
                    sums[1] + shared_energy(&passage, own),
                ];
            }
        }
        for (samples, [both, energy]) in insert.channels.iter_mut().zip(sums) {
            if (both - energy).abs() > SAME_GAIN * energy {
                samples
                    .iter_mut()
                    .for_each(|sample| *sample *= both / energy);
            }
        }
        Ok(Some(insert))
    }

    /// The passage that is most like the others that fit, matched in level and tone.
    pub fn most_similar(&self) -> io::Result<Option<Insert>> {
        let limit_db = (FITTING_SHARE * self.typical_db).clamp(FITTING_DB[0], FITTING_DB[1]);
        if self
            .matches
            .first()
            .is_none_or(|best| best.cost_db > limit_db)
        {
            return Ok(None);
        }
        let suggestions = Suggestions::new(&self.query, &self.index, &self.matches);
        let is_allowed = |&chosen: &usize| {
            self.matches[chosen].cost_db <= limit_db
                && !self.content(&self.matches[chosen]).may_be_speech()
                && !self.has_words(&self.matches[chosen])
        };
        let Some(chosen) = suggestions.ranking().into_iter().find(is_allowed) else {
            return Ok(None);
        };
        let gains = suggestions.gains(chosen, &self.matches[chosen]);
        let mut insert = self.copy(self.alignments[chosen].lag)?;
        for &channel in &self.scene.channels {
            let samples = &mut insert.channels[channel];
            *samples = tone::apply(samples, &gains, MARGIN_HOPS, self.scene.archive.rate);
        }
        Ok(Some(insert))
    }

    fn content(&self, found: &Match) -> Content {
        let margin = (LEAST_CHECKED_FRAMES - self.query.frames).max(0) / 2;
        let frames = found.frame - margin..found.frame + self.query.frames + margin;
        Content::of(&self.index, frames)
    }

    fn has_words(&self, found: &Match) -> bool {
        content::has_words(&self.index, found.frame..found.frame + self.query.frames)
    }

    /// The passage at `lag`, with its own short gaps mended.
    fn copy(&self, lag: i64) -> io::Result<Insert> {
        let Scene { archive, audio, .. } = *self.scene;
        let span = Insert::span(self.scene);
        let source = moved(&span, lag);
        let track = |(channel, samples)| {
            let damage = archive
                .damage(channel, source.clone())
                .filter(|_| self.scene.channels.contains(&channel));
            Track::with_gaps(samples, damage.map(|lost| source.start.indices(&lost)))
        };
        let tracks = archive
            .read(audio, source.clone())?
            .into_iter()
            .enumerate()
            .map(track);
        let mut excerpt = Excerpt {
            rate: archive.rate,
            tracks: tracks.collect(),
            origin: 0,
        };
        inpaint::quick_fill(&mut excerpt, inpaint::Haste::Calm);
        let channels = excerpt
            .tracks
            .into_iter()
            .map(|track| track.samples)
            .collect();
        Ok(Insert::new(
            self.scene,
            channels,
            Source::Passage(self.scene.hole.start + lag),
        ))
    }
}

fn moved(span: &Range<Position>, lag: i64) -> Range<Position> {
    span.start + lag..span.end + lag
}
