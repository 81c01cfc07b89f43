//! Audio that is read by position.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::spec::BLOCK_FRAMES;
use super::{Cuts, Spec};
use crate::stream::{self, Position};

enum Store {
    /// Frames that follow each other from a place in a file.
    File(Mutex<File>, u64),
    Edited(Samples, Cuts),
}

/// All the audio of a file, on the disk. Clones share it, also between threads.
#[derive(Clone)]
pub struct Samples {
    store: Arc<Store>,
    spec: Spec,
    frames: u64,
}

impl Samples {
    /// The whole frames in these bytes of `file`.
    pub(super) fn new(file: File, spec: Spec, bytes: Range<u64>) -> Self {
        Self {
            store: Arc::new(Store::File(Mutex::new(file), bytes.start)),
            spec,
            frames: (bytes.end - bytes.start) / spec.frame_bytes() as u64,
        }
    }

    /// The audio after these changes of timing. Inserted frames are silent.
    pub fn edited(&self, cuts: Cuts) -> Self {
        if cuts.is_empty() {
            return self.clone();
        }
        Self {
            frames: cuts.to_output(self.frames as i64) as u64,
            store: Arc::new(Store::Edited(self.clone(), cuts)),
            spec: self.spec,
        }
    }

    /// What the audio is like.
    pub fn spec(&self) -> Spec {
        self.spec
    }

    /// Its length.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// These frames, as far as there are any, interleaved in [`Spec::encoding`].
    pub fn read(&self, frames: Range<u64>) -> io::Result<Vec<u8>> {
        let end = frames.end.min(self.frames);
        let (start, frame_bytes) = (frames.start.min(end), self.spec.frame_bytes());
        match &*self.store {
            Store::File(file, offset) => {
                let mut block = vec![0; (end - start) as usize * frame_bytes];
                let mut file = file.lock();
                file.seek(SeekFrom::Start(offset + start * frame_bytes as u64))?;
                file.read_exact(&mut block)?;
                Ok(block)
            }
            Store::Edited(original, cuts) => {
                let mut block = self.spec.silence((end - start) as usize);
                for part in cuts.kept(start as i64..end as i64) {
                    let from = cuts.to_input(part.start) as u64;
                    let bytes = original.read(from..from + (part.end - part.start) as u64)?;
                    let at = (part.start as u64 - start) as usize * frame_bytes;
                    block[at..at + bytes.len()].copy_from_slice(&bytes);
                }
                Ok(block)
            }
        }
    }

    /// All frames, in blocks of a handy size.
    pub fn blocks(&self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        let starts = (0..self.frames).step_by(BLOCK_FRAMES);
        starts.map(|start| self.read(start..start + BLOCK_FRAMES as u64))
    }
}

impl stream::Recording for Samples {
    fn end(&self) -> Position {
        Position(self.frames as i64)
    }

    fn read(&self, span: Range<Position>) -> io::Result<Vec<Vec<f32>>> {
        let mut channels = vec![Vec::new(); self.spec.channels];
        self.spec.split(
            &self.read(span.start.0 as u64..span.end.0 as u64)?,
            &mut channels,
        );
        Ok(channels)
    }

    fn step(&self) -> f32 {
        match self.spec.encoding {
            encoding if encoding.is_float() => 0.0,
            encoding => 0.5_f32.powi(encoding.bits() as i32 - 1),
        }
    }
}
