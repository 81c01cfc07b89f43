//! Runs a method for a job: from the recording to an excerpt, and from its result to fills.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::margins::{self, Input};
use super::{Fill, Job, Lane, Part};
use crate::dsp::spans;
use crate::inpaint::{self, Cancel, Excerpt, Haste, Models, Options, Provenance, Track};
use crate::stream::error::survive;
use crate::stream::hole::Hole;
use crate::stream::recording::sanitise;
use crate::stream::reference::Loan;
use crate::stream::timing::OVERLAP_MS;
use crate::stream::{Outcome, Position, Recording, References};

/// The quick fill needs little of the past, and copying seconds would take longer than the fill.
const QUICK_PAST_MS: f32 = 200.0;

type Provenances = Vec<Vec<Provenance>>;
/// One for each part of a job.
type Fills = Vec<Fill>;

/// The methods that jobs call. Tests put faulty ones here.
#[derive(Clone, Copy)]
pub struct Fillers {
    pub full: fn(&mut Excerpt, Options, &mut Models, &Cancel) -> Provenances,
    pub quick: fn(&mut Excerpt, Haste),
}

impl Default for Fillers {
    fn default() -> Self {
        Self {
            full: inpaint::repair,
            quick: inpaint::quick_fill,
        }
    }
}

/// What a job has learned for the next of its chain.
#[derive(Default)]
pub struct Learned {
    models: Models,
    hole: Option<Hole>,
}

/// A job and all else that its result depends on.
pub struct Solver<'a> {
    pub job: &'a Job,
    pub audio: &'a dyn Recording,
    pub fillers: Fillers,
    /// What the earlier jobs of its chain rebuilt, oldest first.
    pub earlier: &'a [Arc<Fill>],
}

impl Solver<'_> {
    /// The full repair; if that fails the quick fill, and if that fails too, silence.
    pub fn best(&self, learned: &mut Learned, cancel: &Cancel) -> io::Result<(Fills, Outcome)> {
        let (from, options) = (self.job.window.start, self.job.options);
        let Learned { models, hole } = learned;
        if let Some(fills) = self.run(from, &self.job.references, hole, |excerpt| {
            (self.fillers.full)(excerpt, options, models, cancel)
        })? {
            return Ok((fills, Outcome::Repaired));
        }
        // A method that failed may have spoilt it.
        *learned = Learned::default();
        let fills = match self.quick(Haste::Calm)? {
            None => self.run(from, &References::default(), &mut None, |_| Vec::new())?,
            quick => quick,
        };
        Ok((fills.unwrap_or_default(), Outcome::Failed))
    }

    pub fn quick(&self, haste: Haste) -> io::Result<Option<Fills>> {
        let from = self.job.changed.start - self.job.timing.samples(QUICK_PAST_MS);
        self.run(
            from.max(self.job.window.start),
            &References::default(),
            &mut None,
            |excerpt| {
                (self.fillers.quick)(excerpt, haste);
                Vec::new()
            },
        )
    }

    /// `None` if `method` panics or gives samples that are not finite.
    fn run(
        &self,
        from: Position,
        references: &References,
        hole: &mut Option<Hole>,
        method: impl FnOnce(&mut Excerpt) -> Provenances,
    ) -> io::Result<Option<Fills>> {
        let mut input = self.audio.read(from..self.job.window.end)?;
        for side in self
            .job
            .sides
            .iter()
            .filter(|side| side.place.start >= from)
        {
            for (samples, far) in input.iter_mut().zip(self.audio.read(side.source())?) {
                samples[from.indices(&side.place)].copy_from_slice(&far);
            }
        }
        let solve = || {
            let mut excerpt = self.excerpt(input, from);
            let loan = Loan {
                anchor: self.job.anchor,
                offset: self.job.offset,
                options: self.job.options,
                sides: &self.job.sides,
            };
            let provenances = references.lend(loan, &mut excerpt, method)?;
            let holes = self.fill_holes(&mut excerpt, &provenances, hole)?;
            let fill = |(part, hole)| {
                let fill = self.fill(part, &excerpt, &provenances)?;
                // What is put in a hole changes its fades too.
                let due = Option::map_or(hole, fill.due, |_| fill.start);
                Some(Fill { hole, due, ..fill })
            };
            Ok(self.job.parts().zip(holes).map(fill).collect())
        };
        survive(solve).unwrap_or(Ok(None))
    }

    fn excerpt(&self, input: Vec<Vec<f32>>, from: Position) -> Excerpt {
        // It may reach beyond the window, into the future that a low look-ahead extrapolates.
        let whole = from..self.job.window.end.max(self.job.changed.end);
        let lanes = input.into_iter().zip(&self.job.lanes);
        let inputs = Vec::from_iter(lanes.map(|(samples, lane)| self.input(samples, lane, &whole)));
        let damaged = margins::damaged(&inputs, self.job.timing.rate);
        let mut tracks: Vec<Track> = (inputs.into_iter().zip(damaged).enumerate())
            .map(|(channel, (input, parts))| self.track(channel, input, &parts, &whole))
            .collect();
        let skipped = trim_silence(&mut tracks, from.indices(&self.job.changed));
        Excerpt {
            rate: self.job.timing.rate,
            tracks,
            origin: whole.start + skipped as i64 - self.job.anchor,
        }
    }

    fn input(&self, mut samples: Vec<f32>, lane: &Lane, whole: &Range<Position>) -> Input {
        let len = whole.start.indices(whole).end;
        let (non_finite, unseen) = (sanitise(&mut samples), samples.len()..len);
        samples.resize(len, 0.0);
        let missing = lane.missing.iter().filter_map(|span| local(span, whole));
        let part = |part: &Part| {
            // A reference's fill needs its fades, as it does not meet the audio exactly.
            let gap = spans::overlap(&part.fade.gap, &part.span)
                .filter(|_| self.job.references.is_empty());
            Some((
                local(&part.span, whole)?,
                gap.and_then(|gap| local(&gap, whole)),
            ))
        };
        Input {
            samples,
            missing: spans::union(missing.chain([unseen]).chain(non_finite)),
            parts: lane.parts.iter().filter_map(part).collect(),
        }
    }

    fn track(
        &self,
        channel: usize,
        Input {
            mut samples,
            missing,
            ..
        }: Input,
        parts: &[Range<usize>],
        whole: &Range<Position>,
    ) -> Track {
        let (lane, all) = (&self.job.lanes[channel], whole.start.indices(whole));
        let missing = spans::union(missing.into_iter().chain(parts.iter().cloned()));
        missing
            .iter()
            .for_each(|span| samples[span.clone()].fill(0.0));

        let first_part = lane.parts.first().map_or(whole.end, |part| part.span.start);
        let history = whole.start..lane.filled_before.min(first_part);
        let mut filled = Vec::new();
        for fill in self.earlier.iter().filter(|fill| fill.channel == channel) {
            let usable =
                spans::overlap(&fill.span(), &history).and_then(|span| local(&span, whole));
            for span in usable
                .into_iter()
                .flat_map(|usable| spans::within(&missing, usable))
            {
                samples[span.clone()].copy_from_slice(fill.slice(&whole.start.span(&span)));
                filled.push(span);
            }
        }
        let filled = spans::union(filled);
        let recorded = spans::complement(&missing, all.clone());
        let lost = spans::complement(
            &spans::union(recorded.into_iter().chain(filled.iter().cloned())),
            all,
        );
        let wanted = lost
            .iter()
            .filter_map(|span| Some(span.start..spans::within(parts, span.clone()).last()?.end));
        Track {
            samples,
            wanted: wanted.collect(),
            lost,
            filled,
        }
    }

    fn fill(&self, part: &Part, excerpt: &Excerpt, provenances: &Provenances) -> Option<Fill> {
        let (channel, span) = (part.repair.channel(), &part.span);
        let weights =
            (0..span.end.max(part.replaces_until) - span.start).map(|offset| span.start + offset);
        let weights = weights.map(|position| {
            if position < span.end {
                part.fade.weight(position)
            } else {
                0
            }
        });
        let mut fill = Fill {
            channel,
            start: span.start,
            due: span.start,
            samples: Vec::new(),
            weights: weights.collect(),
            provenance: None,
            hole: None,
        };
        if span.is_empty() {
            return Some(fill);
        }
        let (track, local) = (
            &excerpt.tracks[channel],
            (self.job.anchor + excerpt.origin).indices(span),
        );
        fill.samples = track.samples[local.clone()].to_vec();
        if fill.samples.iter().all(|&sample| sample == 0.0) {
            // Silence is not faded into audio that is yet to come: nobody could say if that changed it.
            let unseen = part.fade.gap.end.max(self.job.window.end) - span.start;
            fill.weights
                .iter_mut()
                .skip(unseen as usize)
                .for_each(|weight| *weight = 0);
        }
        let index = (track.wanted).partition_point(|wanted| wanted.end <= local.start);
        if span.start >= part.replaces_until
            && let Some(wanted) = track.wanted.get(index)
        {
            fill.due = span.start + wanted.start.saturating_sub(local.start) as i64;
        }
        fill.provenance = provenances
            .get(channel)
            .and_then(|spans| spans.get(index))
            .cloned();

        let is_heard = |earlier: &&Arc<Fill>| {
            earlier.channel == channel && earlier.span().contains(&span.start)
        };
        if span.start < part.replaces_until
            && let Some(earlier) = self.earlier.iter().rfind(is_heard)
        {
            // The end of a gap must be free to meet the audio after it.
            let len = self
                .job
                .timing
                .samples(OVERLAP_MS)
                .min((span.end - span.start) / 2);
            fill.take_over(earlier.slice(&(span.start..earlier.span().end.min(span.start + len))));
        }
        fill.samples
            .iter()
            .all(|sample| sample.is_finite())
            .then_some(fill)
    }
}

/// The indices of what `span` covers of `whole`.
fn local(span: &Range<Position>, whole: &Range<Position>) -> Option<Range<usize>> {
    spans::overlap(span, whole).map(|span| whole.start.indices(&span))
}

/// Drops digital silence from both ends, and returns how much from the start. A host surrounds a
/// recording with silence, which is no part of the audio and must not change its repairs.
fn trim_silence(tracks: &mut [Track], changed: Range<usize>) -> usize {
    let used = tracks.iter().flat_map(|track| {
        let first = track.samples.iter().position(|&sample| sample != 0.0);
        let last = track.samples.iter().rposition(|&sample| sample != 0.0);
        let sounding = first.zip(last).map(|(first, last)| first..last + 1);
        track
            .lost
            .iter()
            .chain(&track.filled)
            .cloned()
            .chain(sounding)
    });
    let used = spans::hull(used.chain([changed])).unwrap_or(0..0);
    for track in tracks {
        track.samples.truncate(used.end);
        track.samples.drain(..used.start);
        for span in (track.lost.iter_mut().chain(&mut track.filled)).chain(&mut track.wanted) {
            *span = span.start - used.start..span.end - used.start;
        }
    }
    used.start
}
