//! Brings up to date the chunks that describe the audio: counts, positions, peaks and checksums.
//! Every chunk keeps its place and its size.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;

use super::Cuts;
use super::layout::PcmLayout;
use super::spec::BLOCK_FRAMES;
use crate::files::bytes::{copy, read_at, write_at};
use crate::files::chunks::{Chunk, list_items};
use crate::files::cues::{self, CUE_BYTES};
use crate::files::form::{CHUNK_HEADER_BYTES, Form, Id};

/// A finished file whose audio differs from its template's.
pub(super) struct Refresh<'a> {
    pub file: &'a mut File,
    pub layout: &'a PcmLayout,
    /// What the user should know about the result.
    pub notices: Vec<String>,
}

impl Refresh<'_> {
    pub(super) fn frame_count(&mut self) -> io::Result<()> {
        let (form, frames) = (
            self.layout.chunks.form,
            self.layout.frames().min(u32::MAX.into()),
        );
        let (id, at) = if form == Form::Aiff {
            (b"COMM", 2)
        } else {
            (b"fact", 0)
        };
        self.edit(id, |body| update(form, body, at, |_| frames as i64))
    }

    /// Moves cues, regions and loops with the audio.
    pub(super) fn positions(&mut self, cuts: &Cuts) -> io::Result<()> {
        let form = self.layout.chunks.form;
        let moved = |field: i64| cuts.to_output(field.into()).0;
        let shift = |body: &mut [u8], at: usize| update(form, body, at, moved);
        if form == Form::Aiff {
            // After the count, each marker is an id, a position and a name that starts with its length.
            return self.edit(b"MARK", |body| {
                let mut at = 2;
                while let Some(name_bytes) = form.field(body, at + 6, 1) {
                    shift(body, at + 2);
                    at += (7 + name_bytes as usize).next_multiple_of(2);
                }
            });
        }
        let mut starts = HashMap::new();
        self.edit(b"cue ", |body| {
            starts.extend(cues::points(form, body));
            for at in (4..body.len()).step_by(CUE_BYTES) {
                // Some writers number their cues in the first of the two positions.
                let numbered = form.field(body, at + 20, 4) > form.field(body, at + 4, 4);
                if !numbered {
                    shift(body, at + 4);
                }
                shift(body, at + 20);
            }
        })?;
        let mut lengths = |body: &mut [u8]| {
            for (_, note) in list_items(form, body)
                .into_iter()
                .filter(|(id, _)| id == b"ltxt")
            {
                if let Some(&start) = form
                    .field(body, note.start, 4)
                    .and_then(|id| starts.get(&id))
                {
                    let length = |old| moved(start + old) - moved(start);
                    update(form, &mut body[note], 4, length);
                }
            }
        };
        self.edit(b"LIST", &mut lengths)?;
        self.edit(b"list", &mut lengths)?;
        // Loops state their first and last sample.
        self.edit(b"smpl", |body| {
            for at in cues::loops(form, body) {
                shift(body, at + 8);
                update(form, body, at + 12, |last| (moved(last + 1) - 1).max(0));
            }
        })
    }

    /// Measures a `PEAK` chunk again, and blanks a peak envelope, which editors rebuild.
    pub(super) fn peaks(&mut self) -> io::Result<()> {
        let PcmLayout { chunks, .. } = self.layout;
        if chunks.named(b"PEAK").next().is_some() {
            let peaks = self.measure_peaks()?;
            self.edit(b"PEAK", |body| {
                for (at, &(level, frame)) in (8..).step_by(8).zip(&peaks) {
                    update(chunks.form, body, at, |_| level.into());
                    update(chunks.form, body, at + 4, |_| frame);
                }
            })?;
        }
        for chunk in chunks.named(b"levl") {
            self.blank(
                chunk,
                "the peak envelope (`levl`) no longer fits the audio, and was blanked",
            )?;
        }
        Ok(())
    }

    /// Renews the MD5 of the audio, in the byte order that the template used for its `old_audio`.
    pub(super) fn checksum(
        &mut self,
        template: &mut (impl Read + Seek),
        old_audio: Range<u64>,
    ) -> io::Result<()> {
        let Some(chunk) = self.layout.chunks.named(b"MD5 ").next() else {
            return Ok(());
        };
        let (stated, old) = (chunk.load(self.file)?, md5_of(template, old_audio)?);
        let mut new = md5_of(self.file, self.layout.chunks.audio.body.clone())?;
        if stated.iter().eq(old.iter().rev()) {
            new.reverse();
        } else if stated != old {
            return self.blank(
                chunk,
                "the input does not match its own MD5 checksum, which was blanked",
            );
        }
        write_at(self.file, chunk.body.start, &new)
    }

    /// For each channel, the bits of its largest magnitude as a float, and that sample's position.
    fn measure_peaks(&mut self) -> io::Result<Vec<(u32, i64)>> {
        let PcmLayout { spec, samples, .. } = self.layout;
        let mut peaks = vec![(0, 0); spec.channels];
        let block_bytes = BLOCK_FRAMES * spec.frame_bytes();
        for (index, at) in samples.clone().step_by(block_bytes).enumerate() {
            let bytes = (samples.end - at).min(block_bytes as u64);
            let planes = spec.split(&read_at(self.file, at, bytes)?);
            // Magnitudes sort as their bits do, and a maximum of integers is vectorised.
            let level = |sample: &f32| {
                if sample.is_finite() {
                    sample.abs().to_bits() as i32
                } else {
                    0
                }
            };
            for (peak, plane) in peaks.iter_mut().zip(&planes) {
                let loudest = plane.iter().map(level).fold(0, i32::max);
                if loudest as u32 > peak.0 {
                    let frame = plane
                        .iter()
                        .take_while(|sample| level(sample) != loudest)
                        .count();
                    *peak = (loudest as u32, (index * BLOCK_FRAMES + frame) as i64);
                }
            }
        }
        Ok(peaks)
    }

    /// Turns a chunk into padding.
    fn blank(&mut self, chunk: &Chunk, notice: &str) -> io::Result<()> {
        self.notices.push(notice.to_owned());
        write_at(self.file, chunk.body.start - CHUNK_HEADER_BYTES, b"JUNK")
    }

    fn edit(&mut self, id: &Id, mut change: impl FnMut(&mut [u8])) -> io::Result<()> {
        for chunk in self.layout.chunks.named(id) {
            let mut body = chunk.load(self.file)?;
            change(&mut body);
            write_at(self.file, chunk.body.start, &body)?;
        }
        Ok(())
    }
}

/// Changes the 32-bit field at `at`, if `body` is long enough to have it.
fn update(form: Form, body: &mut [u8], at: usize, change: impl FnOnce(i64) -> i64) {
    if let Some(old) = form.field(body, at, 4) {
        body[at..at + 4].copy_from_slice(&form.pack(&[(change(old as i64) as u64, 4)]));
    }
}

fn md5_of(source: &mut (impl Read + Seek), part: Range<u64>) -> io::Result<[u8; 16]> {
    let mut digest = md5::Context::new();
    copy(source, part, &mut digest)?;
    Ok(digest.finalize().0)
}
