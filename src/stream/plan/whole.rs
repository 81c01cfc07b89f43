//! Plans a recording that is seen whole: first finds all its gaps, on all cores.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::Planner;
use super::search::Search;
use super::snap::{self, RecentMarks, snap};
use crate::detect::{Detector, Kind};
use crate::stream::timing::Timing;
use crate::stream::{
    CROSSFADE_MS, Channels, Error, Format, Gap, Mark, MarkId, Origin, Position, Recording,
    References, Settings,
};

/// A recording is searched in segments of this length, each by a detector of its own.
const SEGMENT_MS: f32 = 120_000.0;
/// Each detector gets so much audio before its segment, and at least so much after it.
const RUN_IN_MS: f32 = 8_000.0;
const RUN_OUT_MS: f32 = 4_000.0;
/// Two detectors may place a start a little differently, so both keep the gaps this near a border.
const BORDER_MS: f32 = 500.0;
/// How much is read at once.
const BLOCK_MS: f32 = 1_000.0;
/// A block that swings less than this share of the most in its channel may be in a hole: -50 dB.
const HOLE_SWING: f32 = 0.003;

/// A planner that knows every gap of the recording. The marks start within it.
pub fn whole(
    audio: &dyn Recording,
    format: Format,
    settings: Settings,
    marks: &[Mark],
    references: &References,
) -> Result<Planner, Error> {
    let (timing, end) = (Timing::whole(format), audio.end());
    let mut planner = Planner::new(timing, format.channels(), settings, Position(0));
    planner.references = references.clone();
    (planner.extent.end, planner.end, planner.now) = (end, end, end);

    let mut recent_marks = RecentMarks::default();
    let mut room = |mark: &Mark| mark.intent.slack().map(|_| recent_marks.room(mark, format));
    let rooms: Vec<_> = marks.iter().map(&mut room).collect();
    let snap_in = |mark: Mark, room: Range<Position>| {
        let channels = mark.gap.channels.among(format.channels());
        let near = room.start.max(Position(0))..room.end.min(end);
        let gaps = snap(audio, timing.rate, channels.clone(), mark, near, 0)?;
        if gaps.iter().any(|gap| gap.end == Position::END) {
            let reach = timing.samples(snap::LONGEST_MS);
            return snap(audio, timing.rate, channels, mark, Position(0)..end, reach);
        }
        Ok(gaps)
    };
    let snapped = (marks.par_iter().zip(rooms))
        .map(|(&mark, room)| room.map(|room| snap_in(mark, room)).transpose());
    let snapped: Vec<_> = snapped.collect::<Result<_, Error>>()?;
    for ((id, &mark), gaps) in (0..).map(MarkId).zip(marks).zip(snapped) {
        let Some(gaps) = gaps else {
            planner.mark(id, mark);
            continue;
        };
        for mut gap in gaps {
            if gap.end == Position::END && mark.gap.end != Position::END {
                gap.end = mark.gap.start + timing.samples(snap::LONGEST_MS);
            }
            planner.snapped(id, mark, gap);
        }
    }

    if settings.detect {
        let length = timing.samples(SEGMENT_MS);
        let starts: Vec<_> = (0..end.0).step_by(length as usize).map(Position).collect();
        let found = starts
            .par_iter()
            .map(|&start| search(audio, format, settings, start..start + length));
        for gap in found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            planner.detected(gap);
        }
        for [core, span] in references.dropouts(timing.rate) {
            planner.missed(core, span.start.max(Position(0))..span.end.min(end));
        }
    }
    let threads = rayon::current_num_threads();
    planner.whole_archive = Some(planner.archive(Position(0)..end, &Vec::new(), threads));
    Ok(planner)
}

/// The gaps that start in `segment`, each with its end.
fn search(
    audio: &dyn Recording,
    format: Format,
    settings: Settings,
    segment: Range<Position>,
) -> Result<Vec<Gap>, Error> {
    let samples = |ms| format.rate().samples(ms) as i64;
    let own = segment.start - samples(BORDER_MS)..segment.end;
    let detector = Detector::new(format.rate(), format.channels(), None);
    let mut search = Search::new(
        detector,
        (segment.start - samples(RUN_IN_MS)).max(Position(0)),
    );
    let (mut gaps, mut open) = (Vec::new(), BTreeSet::new());
    // For each channel its greatest swing, or 0 once it has been heard after the segment.
    let mut swings = vec![0.0_f32; format.channels()];
    let mut needed_until = segment.end + samples(RUN_OUT_MS);
    while search.position < needed_until.min(audio.end()) {
        let start = search.position;
        let block = audio.read(start..(start + samples(BLOCK_MS)).min(audio.end()))?;
        let found = search.push(&block, settings.sensitivity)?;
        for gap in found.into_iter().filter(|gap| own.contains(&gap.start)) {
            if gap.end == Position::END {
                open.insert((gap.channels, gap.start));
            } else {
                open.remove(&(gap.channels, gap.start));
            }
            gaps.push(gap);
        }
        for (most, swing) in swings
            .iter_mut()
            .zip(block.iter().map(|samples| swing(samples)))
        {
            if start < segment.end {
                *most = most.max(swing);
            } else if swing > HOLE_SWING * *most {
                *most = 0.0;
            }
        }
        // A hole is recognised only when its sound returns, however far beyond the segment.
        if !open.is_empty() || swings.iter().any(|&most| most > 0.0) {
            needed_until = needed_until.max(search.position + samples(RUN_OUT_MS));
        }
    }
    gaps.extend(
        search
            .finish()?
            .into_iter()
            .filter(|gap| own.contains(&gap.start)),
    );
    gaps.retain(|gap| gap.end != Position::END);
    Ok(gaps)
}

/// From the lowest to the highest of a sample of the samples.
fn swing(samples: &[f32]) -> f32 {
    let some = samples
        .iter()
        .step_by(61)
        .filter(|sample| sample.is_finite());
    let (low, high) = some.fold((f32::MAX, f32::MIN), |(low, high), &sample| {
        (low.min(sample), high.max(sample))
    });
    (high - low).max(0.0)
}

impl Planner {
    /// Takes a dropout that a reference shows in `span`, unless its `core` is known with finer edges.
    fn missed(&mut self, core: Range<Position>, span: Range<Position>) {
        let origin = Origin::Detected {
            kind: Kind::Mute,
            confidence: 1.0,
        };
        for channel in 0..self.channels.len() {
            let known = self.channels[channel].claims.cover();
            if !known.overlaps(&span) || (!core.is_empty() && known.gaps(&core).next().is_some()) {
                self.detected(Gap {
                    origin,
                    ..Gap::marked(Channels::One(channel), span.clone())
                });
            }
        }
    }

    /// Plans the next job of a whole recording, and returns the position before which no later
    /// job changes anything.
    pub fn plan_next(&mut self, audio: &dyn Recording) -> Result<Position, Error> {
        let Some(first) = self.first_unplanned() else {
            return Ok(self.end);
        };
        self.plan_job(audio, &Vec::new())?;
        self.oldest = self
            .oldest
            .max(first - self.timing.samples(*CROSSFADE_MS.end()));
        self.forget();
        Ok(self.oldest)
    }
}
