//! The audio thread's work. Only creating and dropping a [`Processor`] allocate or lock.

use std::ops::Range;
use std::sync::Arc;

use nice_plug::prelude::NoteEvent;

use super::blocks::Blocks;
use super::marks::{Marks, Moment};
use super::params::{LacunaParams, Listen};
use super::shared::{Reporter, Shared};
use super::timeline::{HostTime, Jump, Timeline};
use crate::plugin::MAX_CHANNELS;
use crate::stream::{Engine, Format, Monitor};

/// The plugin at one rate, layout and Lookahead.
pub(super) struct Processor {
    format: Format,
    params: Arc<LacunaParams>,
    shared: Arc<Shared>,
    reporter: Reporter,
    engine: Engine,
    timeline: Timeline,
    blocks: Blocks,
    marks: Marks,
}

impl Processor {
    pub fn new(format: Format, params: &Arc<LacunaParams>, shared: &Arc<Shared>) -> Self {
        let engine = Engine::new(format, shared.clone());
        shared.watch(engine.load());
        Self {
            format,
            params: params.clone(),
            shared: shared.clone(),
            reporter: shared.connect(format),
            engine,
            timeline: Timeline::default(),
            blocks: Blocks::default(),
            marks: Marks::new(format, params),
        }
    }

    pub fn format(&self) -> Format {
        self.format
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
        self.reporter.stopped();
    }

    /// Replaces a block by the output. The block is cut at each note and where a loop wraps.
    pub fn process(
        &mut self,
        block: &mut [&mut [f32]],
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
            let wrap = host.until_wrap().map_or(length, |samples| start + samples);
            let end = length.min(next_note).min(wrap);
            self.run(block, start..end, now);
            host.advance(end - start);
            start = end;
            if start == length {
                // A note on the sample where the framework split the block comes with the part before.
                notes.by_ref().for_each(|note| self.take_note(note, now));
            }
        }
    }

    /// How far the input is ahead of the host's position and events.
    pub fn lead(&self) -> usize {
        if self.params.has_output_timing() {
            self.format.latency()
        } else {
            0
        }
    }

    /// Brings the engine up to date with the transport and the parameters.
    fn prepare(&mut self, host: &mut HostTime) -> Moment {
        match self.timeline.follow(host, self.engine.position().0) {
            Some(Jump::To(position)) => self.seek(position),
            Some(Jump::OffTimeline) => self.seek(self.shared.furthest()),
            Some(Jump::Drift(position)) => self.engine.slide(position),
            None => {}
        }
        self.engine.set(self.params.settings());
        self.engine.set_monitor(
            match (self.params.bypass.value(), self.params.listen.value()) {
                (true, _) => Monitor::Bypass,
                (false, Listen::Output) => Monitor::Output,
                (false, Listen::Difference) => Monitor::Difference,
            },
        );
        let now = Moment {
            output: (host.lead > 0).then(|| host.output(self.engine.position().0)),
            on_timeline: self.timeline.is_on(),
            offline: host.offline,
            block: self.blocks.longest(),
            accurate: self.blocks.are_accurate(),
        };
        self.marks
            .follow_parameters(&mut self.engine, &self.params, now);
        now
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

    fn run(&mut self, block: &mut [&mut [f32]], span: Range<usize>, now: Moment) {
        let mut part: [&mut [f32]; MAX_CHANNELS] = Default::default();
        for (part, samples) in part.iter_mut().zip(block) {
            *part = &mut samples[span.clone()];
        }
        let part = &mut part[..self.format.channels()];
        self.timeline.advance(span.len());
        self.marks.advance(&mut self.engine, span.len(), now);
        self.reporter
            .input(self.engine.position().0, now.on_timeline, part);
        self.engine.process(part, now.offline);
    }
}
