//! The audio thread's work. Only creating and dropping a [`Processor`] allocate or lock.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use nice_plug::prelude::NoteEvent;

use super::audition::Player;
use super::blocks::Blocks;
use super::marks::{Marks, Moment};
use super::params::LacunaParams;
use super::shared::{FADE_OUT_MS, Reporter};
use super::switches::Switches;
use super::timeline::{HostTime, Relocation, Timeline};
use super::{MAX_CHANNELS, SIDECHAIN_CHANNELS};
use crate::stream::{Engine, Format, Mode};

/// The plugin at one rate and layout.
pub(super) struct Processor {
    params: Arc<LacunaParams>,

    reporter: Reporter,
    engine: Engine,
    timeline: Timeline,
    blocks: Blocks,
    marks: Marks,
    switches: Switches,
    player: Player,
    /// For so many more samples, the input may be the fade of a host that has stopped.
    fading: usize,
}

impl Processor {
    pub fn new(format: Format, params: &Arc<LacunaParams>) -> Self {
        let shared = &params.shared;
        let engine = Engine::with_sidechain(format, SIDECHAIN_CHANNELS, shared.clone());
        shared.watch(engine.load());
        Self {
            params: params.clone(),

            reporter: shared.connect(format),
            engine,
            timeline: Timeline::default(),
            blocks: Blocks::default(),
            marks: Marks::new(format, params),
            switches: Switches::new(),
            player: shared.audition.player(format.rate()),
            fading: 0,
        }
    }

    pub fn format(&self) -> Format {
        self.engine.format()
    }

    /// Takes on another Lookahead, and drops the delayed audio.
    pub fn set_lookahead(&mut self, ms: f32) {
        let format = self.format();
        if format.rate().samples(ms) != format.latency() && self.engine.set_lookahead(ms).is_ok() {
            self.reporter.set_latency(self.format().latency());
            self.reset();
        }
    }

    /// Gets ready for blocks of up to this length.
    pub fn start(&mut self, max_block: usize) {
        self.timeline.max_block = max_block;
        self.blocks.limit(max_block);
        self.reset();
    }

    /// Drops the delayed audio and its repairs.
    pub fn reset(&mut self) {
        self.engine.reset(self.engine.position().0);
        self.timeline.reset();
        self.marks.reset();
        self.switches.reset();
        self.reporter.stopped();
    }

    /// Replaces a block by the output. The block is cut at each note, where a loop wraps and
    /// where Listen or Bypass switches.
    pub fn process(
        &mut self,
        block: &mut [&mut [f32]],
        sidechain: &mut [&mut [f32]],
        mut host: HostTime,
        notes: impl Iterator<Item = NoteEvent<()>>,
    ) {
        let Some(first) = block.first() else { return };
        let length = first.len();
        self.blocks.observe(first);
        let mut notes = notes.peekable();
        let mut start = 0;
        while start < length {
            let now = self.prepare(&mut host);
            while let Some(note) = notes.next_if(|note| note.timing() as usize <= start) {
                self.take_note(note, now);
            }
            let next_note = notes.peek().map_or(length, |note| note.timing() as usize);
            let cuts = [host.until_wrap(), self.switches.until_next()]
                .into_iter()
                .flatten();
            let end = cuts.fold(length.min(next_note), |end, samples| {
                end.min(start + samples)
            });
            self.run((block, sidechain), start..end, now, host.mode());
            host.advance(end - start);
            start = end;
            if start == length {
                // A note on the sample where the framework split the block comes with the part before.
                notes.by_ref().for_each(|note| self.take_note(note, now));
            }
        }
        if self.player.play(block, !host.playing && !host.offline) {
            self.params.shared.repaint.request_repaint();
        }
    }

    /// How far the input is ahead of the host's position and events.
    pub fn lead(&self) -> usize {
        if self.params.has_output_timing() {
            self.format().latency()
        } else {
            0
        }
    }

    /// Brings the engine up to date with the transport and the parameters.
    fn prepare(&mut self, host: &mut HostTime) -> Moment {
        match self.timeline.follow(host, self.engine.position().0) {
            Some(Relocation::To(position)) => self.seek(position),
            Some(Relocation::OffTimeline) => {
                self.seek(self.params.shared.furthest().0);
                self.fading = self.format().rate().samples(FADE_OUT_MS);
            }
            Some(Relocation::Drift(position)) => self.engine.slide(position),
            None => {}
        }
        let drawn_at = self.engine.position() - host.lead;
        let mut settings = self.params.settings();
        // Such a fade would look like a cut, into a hole that lasts until the host plays again.
        settings.detect &= self.timeline.is_on() || self.fading == 0;
        self.engine.set_from(drawn_at, settings);
        self.follow_monitor(host);
        let now = Moment {
            output: (host.lead > 0).then(|| host.output(self.engine.position().0)),
            on_timeline: self.timeline.is_on(),
            offline: host.offline,
            latency: self.format().latency(),
            block: self.blocks.longest(),
            accurate: self.blocks.are_accurate(),
        };
        self.marks
            .follow_parameters(&mut self.engine, &self.params, now);
        now
    }

    /// Automation is drawn over the input, unless the host aligns it with the output.
    fn follow_monitor(&mut self, host: &HostTime) {
        let wanted = self.params.monitor();
        let by_hand =
            self.switches.is_new(wanted) && self.params.switched_by_hand.swap(false, Relaxed);
        let is_drawn = self.timeline.is_on() && host.lead == 0 && !by_hand;
        let delay = if is_drawn { self.format().latency() } else { 0 };
        self.engine.set_monitor(self.switches.follow(wanted, delay));
    }

    fn seek(&mut self, position: i64) {
        self.engine.seek(position);
        self.marks.jumped(position);
    }

    fn take_note(&mut self, note: NoteEvent<()>, now: Moment) {
        match note {
            NoteEvent::NoteOn { key, .. } => {
                if let Some(key) = key.number() {
                    self.marks.note_on(&mut self.engine, key, now);
                }
            }
            NoteEvent::NoteOff { key, .. } | NoteEvent::Choke { key, .. } => {
                self.marks.note_off(&mut self.engine, key.number());
            }
            _ => {}
        }
    }

    fn run(
        &mut self,
        (block, sidechain): (&mut [&mut [f32]], &mut [&mut [f32]]),
        span: Range<usize>,
        now: Moment,
        mode: Mode,
    ) {
        let channels = self.format().channels();
        let mut part: [&mut [f32]; MAX_CHANNELS + SIDECHAIN_CHANNELS] = Default::default();
        // A channel that the host left out may be of any length.
        let sidechain = sidechain
            .iter_mut()
            .take_while(|samples| samples.len() >= span.end);
        let all = block
            .iter_mut()
            .map(|samples| &mut **samples)
            .chain(sidechain.map(|samples| &mut **samples));
        let mut count = 0;
        for (part, samples) in part.iter_mut().zip(all) {
            (*part, count) = (&mut samples[span.clone()], count + 1);
        }
        let part = &mut part[..count];
        self.timeline.advance(span.len());
        self.switches.advance(span.len());
        self.fading = self.fading.saturating_sub(span.len());
        self.marks.advance(&mut self.engine, span.len(), now);
        self.reporter
            .input(self.engine.position(), part, now.on_timeline, now.offline);
        let (part, sidechain) = part.split_at_mut(channels);
        let mut lent: [&[f32]; SIDECHAIN_CHANNELS] = Default::default();
        lent.iter_mut()
            .zip(&*sidechain)
            .for_each(|(lent, samples)| *lent = samples);
        self.engine
            .process_with(part, &lent[..sidechain.len()], mode);
    }
}
