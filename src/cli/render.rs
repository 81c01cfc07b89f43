//! Drives a file's samples through the engine, and into a writer.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use anyhow::Result;
use lacuna::files::audio::Samples;
use lacuna::files::report::Overview;
use lacuna::stream::{
    self, Format, Mark, Observer, Patch, Position, Recording, References, Request, Settings, Task,
};

/// Enough to make system calls cheap, and few enough to stay in the cache.
const BLOCK_FRAMES: i64 = 16_384;

/// One run of the engine over a file.
pub struct Pass<'a> {
    pub samples: &'a Samples,
    /// Without it, the file is seen whole.
    pub lookahead_ms: Option<f32>,
    pub settings: Settings,
    pub marks: Vec<Mark>,
    pub references: References,
    pub observer: Arc<dyn Observer>,
    /// Is shown all the input.
    pub overview: Option<&'a mut Overview>,
    /// Is told the share of the pass that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Pass<'_> {
    /// Reports gaps without repairing them.
    pub fn find(self) -> Result<()> {
        self.run(Task::Find, |_| Ok(())).map(drop)
    }

    /// Hands each repaired block to `write`, and says whether any sample was set.
    pub fn repair(self, write: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        self.run(Task::Repair, write)
    }

    fn run(mut self, task: Task, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let (samples, spec) = (self.samples, self.samples.spec());
        let whole = Format::whole(spec.rate, spec.channels)?;
        let format = self
            .lookahead_ms
            .map_or(Ok(whole), |ms| whole.with_lookahead(ms))?;
        let request = Request {
            format,
            settings: self.settings,
            marks: self.marks,
            references: self.references,
            task,
            observer: self.observer,
        };
        let input = Input {
            samples,
            read: 0.into(),
            written: 0.into(),
            progress: self.progress,
        };
        let mut pending = vec![VecDeque::new(); spec.channels];
        let (mut position, mut changed) = (Position(0), false);
        stream::render(&input, request, |patches, settled| {
            changed |= !patches.is_empty();
            patches
                .into_iter()
                .for_each(|patch| pending[patch.channel].push_back(patch));
            while position < settled && (task == Task::Repair || self.overview.is_some()) {
                let block = position..settled.min(position + BLOCK_FRAMES);
                let mut bytes = input.bytes(&block)?;
                self.overview
                    .iter_mut()
                    .for_each(|overview| overview.extend(&spec.split(&bytes)));
                for patches in &mut pending {
                    let here = patches.iter().take_while(|patch| patch.start < block.end);
                    here.for_each(|patch| input.apply(patch, &mut bytes, block.start));
                    let is_done =
                        |patch: &mut Patch| patch.start + patch.samples.len() as i64 <= block.end;
                    while patches.pop_front_if(is_done).is_some() {}
                }
                write(&bytes)?;
                input.count(&input.written, &block);
                position = block.end;
            }
            anyhow::Ok(())
        })?;
        Ok(changed)
    }
}

/// A file as the engine reads it.
struct Input<'a> {
    samples: &'a Samples,
    /// Frames so far. Each counts for half of the progress.
    read: AtomicI64,
    written: AtomicI64,
    progress: &'a (dyn Fn(f64) + Sync),
}

impl Input<'_> {
    fn bytes(&self, span: &Range<Position>) -> io::Result<Vec<u8>> {
        self.samples.read(span.start.0 as u64..span.end.0 as u64)
    }

    /// Writes a patch into the block at `start`, as far as they overlap.
    fn apply(&self, patch: &Patch, block: &mut [u8], start: Position) {
        let (spec, from) = (self.samples.spec(), patch.start.max(start));
        let bytes = &mut block[(from - start) as usize * spec.frame_bytes()..];
        spec.set(
            bytes,
            patch.channel,
            &patch.samples[(from - patch.start) as usize..],
        );
    }

    fn count(&self, counter: &AtomicI64, span: &Range<Position>) {
        counter.fetch_add(span.end - span.start, Relaxed);
        let frames = self.end().0.max(1);
        let done = self.read.load(Relaxed).min(frames) + self.written.load(Relaxed);
        (self.progress)(done as f64 / frames as f64 / 2.0);
    }
}

impl Recording for Input<'_> {
    fn end(&self) -> Position {
        self.samples.end()
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        self.count(&self.read, &span);
        Recording::read(self.samples, span)
    }

    fn step(&self) -> f32 {
        self.samples.step()
    }
}
