//! Audio that is read by position.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::spec::BLOCK_FRAMES;
use super::{Cuts, Spec};
use crate::stream::{self, Position};

/// A part of the audio that is unbroken in its file, and lasts until the next.
#[derive(Clone, Copy)]
struct Piece {
    /// How many bytes of audio come before it.
    start: u64,
    /// Its place in the file.
    at: u64,
}

enum Store {
    File {
        file: Mutex<File>,
        /// In order. The first starts the audio.
        pieces: Vec<Piece>,
        /// Whether the file has each sample's bytes the other way round.
        reversed: bool,
    },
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
        Self::scattered(file, spec, [bytes], false)
    }

    /// The whole frames in these `parts` of `file`, whose byte order may be `reversed`.
    pub(super) fn scattered(
        file: File,
        spec: Spec,
        parts: impl IntoIterator<Item = Range<u64>>,
        reversed: bool,
    ) -> Self {
        let (mut pieces, mut start, mut end) = (Vec::new(), 0, None);
        for part in parts {
            if end.replace(part.end) != Some(part.start) {
                pieces.push(Piece {
                    start,
                    at: part.start,
                });
            }
            start += part.end - part.start;
        }
        Self {
            store: Arc::new(Store::File {
                file: Mutex::new(file),
                pieces,
                reversed,
            }),
            spec,
            frames: start / spec.frame_bytes() as u64,
        }
    }

    /// The audio after these changes of timing. Inserted frames are silent.
    pub fn edited(&self, cuts: Cuts) -> Self {
        if cuts.is_empty() {
            return self.clone();
        }
        Self {
            frames: cuts.to_output(Position(self.frames as i64)).0 as u64,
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
            Store::File {
                file,
                pieces,
                reversed,
            } => {
                let mut block = vec![0; (end - start) as usize * frame_bytes];
                read_pieces(
                    &mut file.lock(),
                    pieces,
                    start * frame_bytes as u64,
                    &mut block,
                )?;
                if *reversed {
                    block
                        .chunks_exact_mut(self.spec.encoding.bytes())
                        .for_each(<[u8]>::reverse);
                }
                Ok(block)
            }
            Store::Edited(original, cuts) => {
                let mut block = self.spec.silence((end - start) as usize);
                for part in cuts.kept(Position(start as i64)..Position(end as i64)) {
                    let from = cuts.to_input(part.start).0 as u64;
                    let bytes = original.read(from..from + (part.end - part.start) as u64)?;
                    let at = (part.start.0 as u64 - start) as usize * frame_bytes;
                    block[at..at + bytes.len()].copy_from_slice(&bytes);
                }
                Ok(block)
            }
        }
    }

    /// As [`Self::read`], with one vector for each channel.
    pub fn planes(&self, frames: Range<u64>) -> io::Result<Vec<Vec<f32>>> {
        Ok(self.spec.split(&self.read(frames)?))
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
        self.planes(span.start.0 as u64..span.end.0 as u64)
    }

    fn step(&self) -> f32 {
        match self.spec.encoding {
            encoding if encoding.is_float() => 0.0,
            encoding => 0.5_f32.powi(encoding.bits() as i32 - 1),
        }
    }
}

/// Fills `block` with the audio from byte number `start` on.
fn read_pieces(
    file: &mut File,
    pieces: &[Piece],
    mut start: u64,
    mut block: &mut [u8],
) -> io::Result<()> {
    while !block.is_empty() {
        let next = pieces.partition_point(|piece| piece.start <= start);
        let (piece, left) = (
            pieces[next - 1],
            pieces.get(next).map_or(u64::MAX, |next| next.start - start),
        );
        let (part, rest) = block.split_at_mut(left.min(block.len() as u64) as usize);
        file.seek(SeekFrom::Start(piece.at + start - piece.start))?;
        file.read_exact(part)?;
        (start, block) = (start + part.len() as u64, rest);
    }
    Ok(())
}
