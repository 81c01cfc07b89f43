//! A copy of a video, or of any file that only ffmpeg writes, with some audio tracks replaced.

mod codec;
mod mux;
mod patch;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::decoder::Decoder;
use super::ffmpeg::Probe;
use super::{AudioError, Reader};
use codec::Codec;
use mux::Replacement;

/// A file whose audio tracks can be replaced.
pub struct Remux {
    probe: Arc<Probe>,
}

impl Remux {
    /// Takes the file that `reader` has open.
    pub fn new(reader: &Reader) -> Result<Self, AudioError> {
        let probe = match &reader.decoder {
            Decoder::Ffmpeg(track) => track.probe.clone(),
            _ => Arc::new(Probe::new(&reader.path).map_err(|error| match error {
                AudioError::NeedsFfmpeg(_) => {
                    AudioError::NeedsFfmpeg("any output but WAV, AIFF and FLAC".into())
                }
                other => other,
            })?),
        };
        Ok(Self { probe })
    }

    /// How many audio tracks there are.
    pub fn tracks(&self) -> usize {
        self.probe.audio().count()
    }

    /// Opens an audio track, counted from 0.
    pub fn reader(&self, track: usize) -> Result<Reader, AudioError> {
        Reader::with(
            &self.probe.path,
            Decoder::probed(self.probe.clone(), Some(track))?,
        )
    }

    /// Writes the copy over the file at `output`, and returns what the user should know about it.
    /// Each of `repaired` is a [`Self::reader`] that was read, and a WAV file to take its place.
    pub fn write(
        &self,
        repaired: &mut [(Reader, &Path)],
        output: &Path,
    ) -> Result<Vec<String>, AudioError> {
        let mut replacements = Vec::new();
        for (reader, wav) in repaired {
            let folder = wav.parent().unwrap_or(wav);
            let (old, new) = (reader.samples(folder)?, Reader::open(wav)?.samples(folder)?);
            if let Decoder::Ffmpeg(track) = &reader.decoder {
                replacements.push((
                    Replacement {
                        track,
                        wav,
                        frames: old.frames(),
                    },
                    old,
                    new,
                ));
            }
        }
        let patches = replacements
            .iter()
            .map(|(replacement, old, new)| patch::prepare(replacement.track, old, new));
        if let Some(patches) = patches.collect::<Result<Option<Vec<_>>, _>>()? {
            let mut file = File::options().write(true).open(output)?;
            io::copy(&mut File::open(&self.probe.path)?, &mut file)?;
            patches
                .into_iter()
                .try_for_each(|patch| patch.apply(&mut file))?;
            return Ok(Vec::new());
        }
        let replacements: Vec<_> = replacements
            .into_iter()
            .map(|(replacement, ..)| replacement)
            .collect();
        mux::write(&self.probe, &replacements, output)
    }
}

impl Reader {
    /// Whether a WAV could not hold all that the file does, and [`Remux`] can: a picture, several
    /// tracks, or lossless audio in a format of its own.
    pub fn suits_remux(&self) -> bool {
        let Decoder::Ffmpeg(track) = &self.decoder else {
            return false;
        };
        let probe = &track.probe;
        probe.picture().is_some()
            || probe.audio().count() > 1
            || (track.stream.is_lossless() && Codec::exists(track))
    }
}
