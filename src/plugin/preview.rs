//! Repairs one gap from the kept audio, as the next pass will.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::SIDECHAIN_CHANNELS;
use super::kept::{Clip, Kept};
use super::schedule::Schedule;
use crate::dsp::SampleRate;
use crate::stream::{Engine, Format, Gap, GapLog, Mark, Position, Repair, Settings};

/// What is heard on each side of the gap.
const MARGIN_MS: f32 = 1000.0;
/// How much earlier audio the repair is given.
const PAST_MS: f32 = 5000.0;
/// A gap from this length on may be filled with a passage from so much earlier audio.
const HOLE_MS: f32 = 200.0;
const HOLE_PAST_MS: f32 = 31_000.0;
/// The samples between two looks at whether the preview is still wanted.
const BLOCK: usize = 4096;

/// The stretch that an audition of this gap plays.
pub fn heard_span(gap: Gap, rate: SampleRate) -> Range<Position> {
    let margin = rate.samples(MARGIN_MS) as i64;
    gap.start - margin..gap.end + margin
}

/// The stretch that its repair may read.
pub fn read_span(gap: Gap, format: Format) -> Range<Position> {
    let rate = format.rate();
    let is_hole = gap.samples() >= rate.samples(HOLE_MS) as i64;
    gap.start - rate.samples(if is_hole { HOLE_PAST_MS } else { PAST_MS }) as i64
        ..heard_span(gap, rate).end + format.latency() as i64
}

/// All that a preview depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct PreviewRequest {
    pub gap: Gap,
    pub format: Format,
    pub settings: Settings,
    /// Everything that is to be repaired in the [`read_span`]. Nothing else is.
    pub marks: Vec<Mark>,
    /// Of the kept audio there.
    pub revision: Option<u64>,
}

/// As much of the [`heard_span`] as is kept, before and after the repairs.
#[derive(Debug)]
pub struct Preview {
    pub original: Clip,
    pub repaired: Clip,
    /// What became of the gap, in each of its channels.
    pub repairs: Vec<Repair>,
}

impl PreviewRequest {
    /// `None` if the gap's audio is not kept, or once `cancelled` is set.
    pub fn render(&self, kept: &Kept, cancelled: &AtomicBool) -> Option<Preview> {
        let Self { gap, format, .. } = *self;
        let mut original = kept.around(gap.span(), read_span(gap, format))?;
        if original.channels.len() != format.channels() + SIDECHAIN_CHANNELS {
            return None;
        }
        let sidechain = original.channels.split_off(format.channels());
        let log = Arc::new(GapLog::default());
        let mut engine = Engine::with_sidechain(format, SIDECHAIN_CHANNELS, log.clone());
        engine.reset(original.start);
        engine.set(Settings {
            detect: false,
            ..self.settings
        });

        let (latency, span) = (format.latency() as i64, original.span());
        let mut output = Clip {
            start: span.start - latency,
            channels: original.channels.clone(),
        };
        let schedule = Schedule::new(self.marks.clone());
        let mut marks = schedule.overlapping(span.clone()).peekable();
        let frames = (span.end - span.start) as usize;
        for first in (0..frames).step_by(BLOCK) {
            if cancelled.load(Relaxed) {
                return None;
            }
            let part = first..frames.min(first + BLOCK);
            let soon = span.start + (part.end + BLOCK) as i64;
            while let Some(mark) = marks.next_if(|mark| mark.gap.start < soon) {
                engine.mark(*mark);
            }
            let block = output
                .channels
                .iter_mut()
                .map(|samples| &mut samples[part.clone()]);
            let sidechain = Vec::from_iter(sidechain.iter().map(|samples| &samples[part.clone()]));
            engine.process_with(&mut Vec::from_iter(block), &sidechain, true);
        }
        // After a jump, no repair takes the silence that drives out the rest for context.
        engine.seek(span.end + latency);
        let rest = output.channels.iter_mut().map(|samples| {
            samples.resize(frames + latency as usize, 0.0);
            &mut samples[frames..]
        });
        engine.process(&mut Vec::from_iter(rest), true);

        let heard = heard_span(gap, format.rate());
        let heard = heard.start.max(span.start)..heard.end.min(span.end);
        let cut = |clip: &Clip| Clip {
            start: heard.start,
            channels: (0..format.channels())
                .map(|channel| clip.samples(channel, heard.clone()).to_vec())
                .collect(),
        };
        let mut repairs = log.repairs();
        repairs.retain(|repair| repair.gap.overlaps(gap));
        Some(Preview {
            original: cut(&original),
            repaired: cut(&output),
            repairs,
        })
    }
}
