//! Runs a method for a job: from the rings to an excerpt, and from its result to output samples.

use std::ops::Range;
use std::sync::Arc;

use super::{Fill, Job, Lane, Part, crossfade, indices};
use crate::dsp::spans;
use crate::inpaint::{Excerpt, Method, Models, Provenance, Track};
use crate::stream::session::Session;
use crate::stream::workers::survive;

/// The quick fill needs little of the past, and copying seconds would take longer than the fill.
const QUICK_PAST_MS: f32 = 200.0;

/// The result for one [`Part`].
pub struct Rebuilt {
    /// What later jobs continue from.
    pub fill: Arc<Fill>,
    /// The fill, crossfaded with the input.
    pub output: Fill,
    pub method: Option<Method>,
}

/// A job and all else that its result depends on.
pub struct Computation<'a> {
    pub session: &'a Session,
    pub job: Arc<Job>,
    /// What the earlier jobs of its chain rebuilt, oldest first.
    pub earlier: Vec<Arc<Fill>>,
    /// The first sample that its chain changes.
    pub anchor: i64,
}

impl Computation<'_> {
    pub fn full(&self, memory: &mut Models) -> Option<Vec<Rebuilt>> {
        let Job {
            window,
            options,
            cancel,
            ..
        } = &*self.job;
        self.run(window.start, |excerpt| {
            (self.session.fillers.full)(excerpt, *options, memory, cancel)
        })
    }

    pub fn quick(&self) -> Option<Vec<Rebuilt>> {
        let first = self.job.parts().map(|part| part.span.start).min()?;
        let from = first - self.session.timing.samples(QUICK_PAST_MS);
        self.run(from.max(self.job.window.start), |excerpt| {
            (self.session.fillers.quick)(excerpt);
            Vec::new()
        })
    }

    pub fn silent(&self) -> Option<Vec<Rebuilt>> {
        self.run(self.job.window.start, |_| Vec::new())
    }

    /// The result for each part, or `None` if `method` panics or gives samples that are not finite,
    /// or if the input has been overwritten. `method` returns the methods that it used, if any.
    fn run(
        &self,
        from: i64,
        method: impl FnOnce(&mut Excerpt) -> Vec<Vec<Provenance>>,
    ) -> Option<Vec<Rebuilt>> {
        survive(|| {
            let mut excerpt = self.excerpt(from);
            if !self.session.still_holds(from) {
                return None;
            }
            let methods = method(&mut excerpt);
            let rebuilt = |part: &Part| self.rebuilt(part, &excerpt, &methods);
            self.job.parts().map(rebuilt).collect()
        })?
    }

    fn excerpt(&self, from: i64) -> Excerpt {
        let ends = self.job.parts().map(|part| part.span.end);
        let whole = from..ends.fold(self.job.window.end, i64::max);
        let lanes = self.job.lanes.iter().enumerate();
        let mut tracks: Vec<Track> = lanes
            .map(|(channel, lane)| self.track(channel, lane, &whole))
            .collect();
        let skipped = trim_silence(&mut tracks);
        Excerpt {
            rate: self.session.timing.rate,
            tracks,
            origin: whole.start + skipped as i64 - self.anchor,
        }
    }

    /// `whole` may reach beyond the window, into the future that a low look-ahead extrapolates.
    fn track(&self, channel: usize, lane: &Lane, whole: &Range<i64>) -> Track {
        let window = &self.job.window;
        let local =
            |span: &Range<i64>| spans::overlap(span, whole).map(|span| indices(&span, whole.start));
        let mut samples = self.session.input[channel].read(whole.start..window.end);
        samples.resize(indices(whole, whole.start).len(), 0.0);

        let parts: Vec<_> = lane
            .parts
            .iter()
            .filter_map(|part| local(&part.span))
            .collect();
        let missing = lane
            .missing
            .iter()
            .filter_map(local)
            .chain(local(&(window.end..whole.end)));
        let missing = spans::union(
            missing
                .chain(parts.iter().cloned())
                .chain(non_finite(&samples)),
        );
        missing
            .iter()
            .for_each(|span| samples[span.clone()].fill(0.0));

        let starts = lane.parts.iter().map(|part| part.span.start);
        let history = whole.start..starts.fold(lane.filled_before.min(whole.end), i64::min);
        let mut filled = Vec::new();
        for fill in self.earlier.iter().filter(|fill| fill.channel == channel) {
            let Some(usable) = spans::overlap(&fill.span(), &history)
                .as_ref()
                .and_then(local)
            else {
                continue;
            };
            let first = missing.partition_point(|span| span.end <= usable.start);
            for span in missing[first..]
                .iter()
                .map_while(|span| spans::overlap(span, &usable))
            {
                let source = whole.start + span.start as i64..whole.start + span.end as i64;
                samples[span.clone()].copy_from_slice(fill.slice(&source));
                filled.push(span);
            }
        }
        let filled = spans::union(filled);
        let known = spans::union(
            spans::complement(&missing, 0..samples.len())
                .into_iter()
                .chain(filled.iter().cloned()),
        );
        let lost = spans::complement(&known, 0..samples.len());
        let wanted = lost.iter().filter_map(|span| {
            let ends = parts
                .iter()
                .filter(|part| span.contains(&part.start))
                .map(|part| part.end);
            Some(span.start..ends.max()?)
        });
        Track {
            samples,
            wanted: wanted.collect(),
            lost,
            filled,
        }
    }

    fn rebuilt(
        &self,
        part: &Part,
        excerpt: &Excerpt,
        methods: &[Vec<Provenance>],
    ) -> Option<Rebuilt> {
        let channel = part.record.channel();
        let track = &excerpt.tracks[channel];
        let span = part.audible_from.min(part.span.end)..part.span.end;
        let local = indices(&span, self.anchor + excerpt.origin);
        let mut samples = track.samples[local.clone()].to_vec();
        if !samples.iter().all(|sample| sample.is_finite()) {
            return None;
        }
        let heard =
            |fill: &&Arc<Fill>| fill.channel == channel && fill.span().contains(&span.start);
        if let Some(earlier) = self.earlier.iter().rfind(heard) {
            // The end of a gap must be free to meet the audio after it.
            let len = self.session.timing.overlap.min((span.end - span.start) / 2);
            let shared = span.start..earlier.span().end.min(span.start + len);
            crossfade::take_over(&mut samples, earlier.slice(&shared));
        }
        let mut output =
            self.session.input[channel].read(span.start..span.end.min(self.job.window.end));
        output.resize(samples.len(), 0.0);
        crossfade::apply(
            &mut output,
            &samples,
            span.start,
            &self.job.lanes[channel].fades,
        );
        let index = track
            .wanted
            .partition_point(|wanted| wanted.end < local.end);
        Some(Rebuilt {
            fill: Arc::new(Fill {
                channel,
                start: span.start,
                samples,
            }),
            output: Fill {
                channel,
                start: span.start,
                samples: output,
            },
            method: methods
                .get(channel)
                .and_then(|methods| methods.get(index))
                .map(|provenance| provenance.method),
        })
    }
}

/// The samples that are NaN or infinite. They count as lost even where nobody asked for a repair.
fn non_finite(samples: &[f32]) -> Vec<Range<usize>> {
    // Without an early exit, the usual case is one vectorised pass.
    if samples
        .iter()
        .fold(true, |finite, sample| finite & sample.is_finite())
    {
        return Vec::new();
    }
    let positions = (0..samples.len()).filter(|&index| !samples[index].is_finite());
    positions.map(|index| index..index + 1).collect()
}

/// Drops digital silence from both ends, and returns how much from the start. A host surrounds a
/// recording with silence, which is no part of the audio and must not change its repairs.
fn trim_silence(tracks: &mut [Track]) -> usize {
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
    let used = used
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or(0..0);
    for track in tracks {
        track.samples.truncate(used.end);
        track.samples.drain(..used.start);
        for span in track
            .lost
            .iter_mut()
            .chain(&mut track.filled)
            .chain(&mut track.wanted)
        {
            *span = span.start - used.start..span.end - used.start;
        }
    }
    used.start
}
