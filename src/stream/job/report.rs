//! Tells the observer what became of a job's gaps.

use std::ops::Range;
use std::sync::Arc;

use super::{Fill, Job, Part};
use crate::dsp::spans;
use crate::stream::{Closeup, Observer, Outcome, Position, Recording, Repair, Source};

/// A close-up shows as much audio on each side as the gap is long, within these limits.
const CLOSEUP_MS: [f32; 2] = [30.0, 250.0];
/// No more of one job's gaps get a close-up, as each costs in proportion to the gaps around it.
const MOST_CLOSEUPS: usize = 512;

/// What is in the output for one part, and how it came about. `None` if nothing came in time.
pub type Delivered = Option<(Arc<Fill>, Outcome)>;

/// Reports the jobs of one chain, in order.
#[derive(Default)]
pub struct Reporter {
    /// The latest report of each channel, which the next piece of its gap adds to.
    latest: Vec<Option<Repair>>,
}

impl Reporter {
    /// `fills` are those of the chain so far, this job's included.
    pub fn report(
        &mut self,
        job: &Job,
        results: &[Delivered],
        fills: &[Arc<Fill>],
        audio: &dyn Recording,
        observer: &dyn Observer,
    ) {
        let wants_closeups = observer.wants_closeups();
        // The least margin holds the previous piece, which may have run ahead of its input.
        let margin = job.timing.samples(CLOSEUP_MS[usize::from(wants_closeups)]);
        let around = spans::overlap(
            &(job.changed.start - margin..job.changed.end + margin),
            &job.window,
        );
        let input = around.and_then(|span| {
            Some(Surroundings {
                channels: audio.read(span.clone()).ok()?,
                span,
                step: audio.step(),
            })
        });
        self.latest.resize(job.lanes.len(), None);
        for (index, (part, result)) in job.parts().zip(results).enumerate() {
            let mut repair = part.repair;
            let is_unchanged =
                |fill| (input.as_ref()).is_some_and(|input| input.is_kept(&repair, fill, fills));
            match result {
                _ if part.span.is_empty() => repair.outcome = Outcome::Unchanged,
                None => repair.outcome = Outcome::Late,
                Some((fill, _)) if is_unchanged(fill) => repair.outcome = Outcome::Unchanged,
                Some((fill, outcome)) => repair = described(job, repair, fill, *outcome),
            }
            let latest = &mut self.latest[repair.channel()];
            if let Some(earlier) = latest.filter(|earlier| earlier.gap.start == repair.gap.start) {
                repair = repair.after(earlier);
            }
            *latest = Some(repair);
            let closeup = input
                .as_ref()
                .filter(|_| wants_closeups && index < MOST_CLOSEUPS)
                .and_then(|input| input.closeup(job, part, fills));
            observer.gap(repair.shifted(job.offset), closeup);
        }
    }
}

fn described(job: &Job, mut repair: Repair, fill: &Fill, outcome: Outcome) -> Repair {
    repair.outcome = outcome;
    if let (Outcome::Repaired, Some(provenance)) = (outcome, &fill.provenance) {
        repair.method = Some(provenance.method);
        repair.source = fill.hole.unwrap_or_default();
        if provenance.faded && !matches!(repair.source, Source::Passage(_) | Source::Texture) {
            repair.outcome = Outcome::Faded;
        }
        let sources = provenance
            .sources
            .iter()
            .map(|channel| 1_u64 << (channel % 64));
        if let Some(number) = job.references.among(&provenance.sources, job.lanes.len()) {
            repair.source = Source::Reference(number);
        } else if let Some(bits) = sources.reduce(|a, b| a | b) {
            repair.source = Source::Channels(bits);
        }
    }
    repair
}

/// The input around a job's parts.
struct Surroundings {
    span: Range<Position>,
    channels: Vec<Vec<f32>>,
    step: f32,
}

impl Surroundings {
    /// As much of `span` as there is in one channel, before and after the `fills`.
    fn compare(
        &self,
        channel: usize,
        span: Range<Position>,
        fills: &[Arc<Fill>],
    ) -> Option<Closeup> {
        let span = spans::overlap(&span, &self.span)?;
        let before = self.channels[channel][self.span.start.indices(&span)].to_vec();
        let mut after = before.clone();
        for fill in fills.iter().filter(|fill| fill.channel == channel) {
            fill.mix_into(&mut after, &before, span.start);
        }
        Some(Closeup {
            start: span.start,
            before,
            after,
        })
    }

    /// Whether the repair changes nothing, once rounded. Surroundings that is yet to come counts as silence.
    fn is_kept(&self, repair: &Repair, latest: &Arc<Fill>, fills: &[Arc<Fill>]) -> bool {
        let is_same = |(before, after): (&f32, &f32)| {
            before == after || (before - after).abs() < self.step / 2.0
        };
        let is_kept_by = |fills: &[Arc<Fill>], span| {
            let both = self.compare(repair.channel(), span, fills);
            both.is_none_or(|both| both.before.iter().zip(&both.after).all(is_same))
        };
        let unseen = latest
            .samples
            .iter()
            .skip((self.span.end - latest.start).max(0) as usize);
        is_kept_by(std::slice::from_ref(latest), latest.span())
            && std::iter::repeat(&0.0).zip(unseen).all(is_same)
            && (latest.start <= repair.gap.start || is_kept_by(fills, repair.changed()))
    }

    fn closeup(&self, job: &Job, part: &Part, fills: &[Arc<Fill>]) -> Option<Closeup> {
        let [least, most] = CLOSEUP_MS.map(|ms| job.timing.samples(ms));
        let margin = (part.span.end - part.span.start).clamp(least, most);
        let span = part.span.start - margin..part.span.end + margin;
        let mut closeup = self.compare(part.repair.channel(), span, fills)?;
        closeup.start = closeup.start + job.offset;
        Some(closeup)
    }
}
