//! Lends the references to one repair, as more tracks of its excerpt.

use std::io;
use std::ops::Range;

use super::{References, floor, twin};
use crate::dsp::spans;
use crate::inpaint::{Excerpt, Options, Provenance, Track};
use crate::stream::Position;
use crate::stream::side::Side;

/// How far from the alignment a copy is sought, which covers the jitter of a disc drive.
const TWIN_REACH_MS: f32 = 1.0;
/// A track that lacks this share of each gap is left out.
const NEARLY_ALL: f32 = 0.9;

/// For each track, and each of its wanted spans.
type Provenances = Vec<Vec<Provenance>>;

/// The repair that they are lent to.
pub struct Loan<'a> {
    /// Where the excerpt's origin counts from, and what puts that on the timeline.
    pub anchor: Position,
    pub offset: i64,
    pub options: Options,
    pub sides: &'a [Side],
}

impl References {
    /// Runs `method` on the excerpt together with the references, if any has sound in
    /// a gap. Their tracks count on from the excerpt's own in the sources that are returned.
    pub(in crate::stream) fn lend(
        &self,
        Loan {
            anchor,
            offset,
            options,
            sides,
        }: Loan,
        excerpt: &mut Excerpt,
        method: impl FnOnce(&mut Excerpt) -> Provenances,
    ) -> io::Result<Provenances> {
        let start = anchor + excerpt.origin;
        let (mut lent, mut gains) = (Vec::new(), Vec::new());
        for aligned in self.aligned.iter() {
            lent.extend(aligned.tracks(&start.span(&(0..excerpt.frames())), sides)?);
            gains.resize(lent.len(), aligned.gain);
        }
        let wanted: Vec<_> = excerpt
            .tracks
            .iter()
            .map(|track| track.wanted.clone())
            .collect();
        let helps = |track: &Track| {
            wanted
                .iter()
                .flatten()
                .any(|gap| spans::count_within(&track.lost, gap.clone()) < gap.len())
        };
        if !lent.iter().any(helps) {
            return Ok(method(excerpt));
        }

        let (own, reach) = (wanted.len(), excerpt.rate.samples(TWIN_REACH_MS) as isize);
        let twins: Vec<_> = (excerpt.tracks.iter_mut().enumerate())
            .map(|(channel, track)| copy_twins(track, channel, &lent, reach))
            .collect();
        for (mut track, gain) in lent.into_iter().zip(gains) {
            track.samples.iter_mut().for_each(|sample| *sample *= gain);
            // It would be trusted for its fit around the gaps, in place of one that has them.
            if lacks_nearly_all(&track, &wanted) {
                track.samples.fill(0.0);
                track.lost = Vec::from_iter(std::iter::once(0..track.samples.len()));
            }
            excerpt.tracks.push(track);
        }
        let made = method(excerpt);

        let mut provenances = Vec::new();
        for (channel, ((wanted, twins), made)) in
            wanted.into_iter().zip(twins).zip(made).enumerate()
        {
            let rest = std::mem::replace(&mut excerpt.tracks[channel].wanted, wanted.clone());
            if options.texture > 0.0 {
                // On the timeline, so that each pass draws the same noise.
                add_floor(excerpt, channel, own, &rest, &made, start + offset);
            }
            let provenance = |(gap, twin): (&Range<usize>, Option<usize>)| {
                let left = rest.partition_point(|span| span.start < gap.start);
                let is_mostly_copied = 2 * spans::count_within(&rest, gap.clone()) < gap.len();
                let made = made.get(left).filter(|_| !is_mostly_copied);
                made.cloned().unwrap_or(Provenance {
                    method: options.method,
                    sources: Vec::from_iter(twin.map(|track| own + track)),
                    faded: false,
                })
            };
            provenances.push(wanted.iter().zip(twins).map(provenance).collect());
        }
        excerpt.tracks.truncate(own);
        Ok(provenances)
    }

    /// The number of the best reference among the `sources` of a fill of a take with so many channels.
    pub(in crate::stream) fn among(&self, sources: &[usize], channels: usize) -> Option<usize> {
        let track = sources
            .iter()
            .find_map(|source| source.checked_sub(channels))?;
        let numbers = (self.aligned.iter()).flat_map(|aligned| {
            std::iter::repeat_n(aligned.number, aligned.reference.format.channels())
        });
        numbers.into_iter().nth(track)
    }
}

fn lacks_nearly_all(track: &Track, wanted: &[Vec<Range<usize>>]) -> bool {
    let lacks = |gap: &Range<usize>| {
        spans::count_within(&track.lost, gap.clone()) as f32 > NEARLY_ALL * gap.len() as f32
    };
    wanted.iter().flatten().all(lacks)
}

/// Makes recorded audio of all that is wanted and has a twin. Returns for each wanted span the
/// first track that it was copied from.
fn copy_twins(
    track: &mut Track,
    channel: usize,
    lent: &[Track],
    reach: isize,
) -> Vec<Option<usize>> {
    let (mut copied, mut sources) = (Vec::new(), Vec::new());
    for gap in &track.wanted {
        let mut twins = twin::find(track, gap, lent, reach);
        // Two channels can be the same around a gap and differ within it.
        twins.sort_by_key(|twin| twin.0 != channel);
        let (mut rest, mut source) = (vec![gap.clone()], None);
        for (index, shift) in twins {
            let copy = |part| twin::copy(&mut track.samples, part, &lent[index], shift);
            let parts: Vec<_> = rest.iter().flat_map(copy).collect();
            source = source.or(parts.first().map(|_| index));
            rest = spans::difference(&rest, &parts);
            copied.extend(parts);
        }
        sources.push(source);
    }
    let copied = spans::union(copied);
    track.lost = spans::difference(&track.lost, &copied);
    track.wanted = spans::difference(&track.wanted, &copied);
    sources
}

/// Adds the take's noise to those of `gaps` that were filled from tracks beyond its `own`.
fn add_floor(
    excerpt: &mut Excerpt,
    channel: usize,
    own: usize,
    gaps: &[Range<usize>],
    made: &[Provenance],
    start: Position,
) {
    let (gaps, made): (Vec<_>, Vec<_>) = (gaps.iter().cloned().zip(made))
        .filter(|(_, made)| made.sources.last() >= Some(&own))
        .unzip();
    let mut sources: Vec<usize> = made.iter().flat_map(|made| made.sources.clone()).collect();
    sources.sort_unstable();
    sources.dedup();
    floor::add(excerpt, channel, &gaps, &sources, start.0);
}
