//! Hands the spans in which a method only let the sound die away to [`Hole`].

use std::io;

use super::{Part, Solver};
use crate::dsp::spans;
use crate::inpaint::{Excerpt, Provenance};
use crate::stream::Source;
use crate::stream::hole::{Hole, Piece};

impl Solver<'_> {
    /// Fills those spans of the excerpt, and returns with what, for each part.
    /// `latest` is the hole that the chain has filled last.
    pub(super) fn fill_holes(
        &self,
        excerpt: &mut Excerpt,
        provenances: &[Vec<Provenance>],
        latest: &mut Option<Hole>,
    ) -> io::Result<Vec<Option<Source>>> {
        let mut sources = vec![None; self.job.parts().count()];
        let Some(archive) = &self.job.archive else {
            return Ok(sources);
        };
        let start = self.job.anchor + excerpt.origin;
        let is_faded = |part: &Part| {
            let (channel, from) = (part.repair.channel(), start.indices(&part.span).start);
            let index = (excerpt.tracks[channel].wanted).partition_point(|span| span.end <= from);
            let provenance = provenances.get(channel).and_then(|spans| spans.get(index));
            !part.span.is_empty() && provenance.is_some_and(|provenance| provenance.faded)
        };
        let faded: Vec<_> = self
            .job
            .parts()
            .enumerate()
            .filter(|(_, part)| is_faded(part))
            .collect();
        for span in spans::union(faded.iter().map(|(_, part)| part.whole.clone())) {
            let parts = faded
                .iter()
                .filter(|(_, part)| span.contains(&part.whole.start));
            let piece = |part: &Part| Piece {
                channel: part.repair.channel(),
                span: part.span.clone(),
                gap: part.whole.clone(),
                is_last: (part.whole.end..=archive.end()).contains(&part.span.end),
            };
            let (indices, pieces): (Vec<_>, Vec<_>) =
                parts.map(|&(index, part)| (index, piece(part))).unzip();
            let hole = match latest.take() {
                Some(hole) if pieces.iter().all(|piece| hole.holds(piece)) => hole,
                _ => Hole::new(archive, self.audio, &pieces)?,
            };
            for (index, piece) in indices.into_iter().zip(pieces) {
                let track = &mut excerpt.tracks[piece.channel];
                sources[index] = Some(hole.fill(&piece, track, start, excerpt.rate));
            }
            *latest = Some(hole);
        }
        Ok(sources)
    }
}
