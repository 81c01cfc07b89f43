//! Drives audio from a reader through the engine, and into a writer.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use lacuna::files::audio::{Reader, Spec};
use lacuna::stream::{Format, Mark, Observer, Patch, Renderer, Settings, Task, Workers};

/// One run of the engine over a file.
pub struct Pass<'a> {
    pub workers: &'a Workers,
    pub lookahead_ms: f32,
    pub settings: Settings,
    pub marks: Vec<Mark>,
    pub observer: Arc<dyn Observer>,
}

impl Pass<'_> {
    /// Reports gaps without repairing them. `watch` sees each block of the input.
    pub fn find(self, reader: &mut Reader, watch: impl FnMut(&Reader, &[Vec<f32>])) -> Result<()> {
        self.run(Task::Find, reader, watch, |_| Ok(())).map(drop)
    }

    /// Hands each repaired block to `write`, and says whether any sample was set.
    pub fn repair(
        self,
        reader: &mut Reader,
        watch: impl FnMut(&Reader, &[Vec<f32>]),
        write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        self.run(Task::Repair, reader, watch, write)
    }

    fn run(
        self,
        task: Task,
        reader: &mut Reader,
        mut watch: impl FnMut(&Reader, &[Vec<f32>]),
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let spec = reader.spec();
        let format = Format::new(spec.rate, spec.channels, self.lookahead_ms)?;
        let mut renderer = Renderer::new(
            format,
            self.settings,
            self.marks,
            task,
            self.workers,
            self.observer,
        );
        let mut pending = Pending {
            spec,
            blocks: VecDeque::new(),
            end: 0,
            changed: false,
        };
        let mut planes = vec![Vec::new(); spec.channels];
        while let Some(block) = reader.read()? {
            spec.split(&block, &mut planes);
            watch(reader, &planes);
            if task == Task::Repair {
                pending.push(block);
            }
            pending.apply(&renderer.push(&planes.iter().map(Vec::as_slice).collect::<Vec<_>>()));
            pending.release(renderer.settled(), &mut write)?;
        }
        pending.apply(&renderer.finish());
        pending.release(i64::MAX, &mut write)?;
        Ok(pending.changed)
    }
}

/// The blocks that a repair may still change.
struct Pending {
    spec: Spec,
    blocks: VecDeque<Block>,
    end: i64,
    changed: bool,
}

struct Block {
    start: i64,
    end: i64,
    bytes: Vec<u8>,
}

impl Pending {
    fn push(&mut self, bytes: Vec<u8>) {
        let start = self.end;
        self.end += (bytes.len() / self.spec.frame_bytes()) as i64;
        self.blocks.push_back(Block {
            start,
            end: self.end,
            bytes,
        });
    }

    fn apply(&mut self, patches: &[Patch]) {
        for patch in patches {
            let end = patch.start + patch.samples.len() as i64;
            let first = self
                .blocks
                .partition_point(|block| block.end <= patch.start);
            for block in self
                .blocks
                .range_mut(first..)
                .take_while(|block| block.start < end)
            {
                let from = patch.start.max(block.start);
                let bytes =
                    &mut block.bytes[(from - block.start) as usize * self.spec.frame_bytes()..];
                self.spec.set(
                    bytes,
                    patch.channel,
                    &patch.samples[(from - patch.start) as usize..],
                );
                self.changed = true;
            }
        }
    }

    /// Writes the blocks that end by `settled`.
    fn release(&mut self, settled: i64, write: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        while let Some(block) = self.blocks.pop_front_if(|block| block.end <= settled) {
            write(&block.bytes)?;
        }
        Ok(())
    }
}
