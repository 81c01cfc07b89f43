//! Picks what decodes a file: Lacuna and its libraries where they are right, and else ffmpeg.

use std::path::Path;
use std::sync::Arc;

use super::ffmpeg::{FfmpegTrack, Probe};
use super::flac::{self, FlacReader};
use super::layout::PcmLayout;
use super::lossy::LossyReader;
use super::signature::{self, HEAD_BYTES};
use super::{AudioError, pcm};
use crate::files::bytes::read_at;
use crate::files::form::Form;

pub(super) enum Decoder {
    Pcm(Box<PcmLayout>),
    Flac(Box<FlacReader>),
    Lossy(Box<LossyReader>),
    Ffmpeg(Box<FfmpegTrack>),
}

impl Decoder {
    /// Opens an audio track, counted from 0, or else the main one.
    pub(super) fn open(path: &Path, track: Option<usize>) -> Result<Self, AudioError> {
        let decoder = Self::open_main(path)?;
        match (track, &decoder) {
            (Some(_), Self::Ffmpeg(main)) => Self::probed(main.probe.clone(), track),
            (Some(_), Self::Lossy(lossy)) if lossy.audio_tracks > 1 => {
                Err(AudioError::NeedsFfmpeg("picking a track".into()))
            }
            (Some(track @ 1..), _) => Err(AudioError::NoTrack {
                number: track + 1,
                tracks: 1,
            }),
            _ => Ok(decoder),
        }
    }

    fn open_main(path: &Path) -> Result<Self, AudioError> {
        let mut file = crate::files::open(path)?;
        let head = read_at(&mut file, 0, HEAD_BYTES)?;
        let familiar = signature::is_familiar(&head);
        let own = if head.is_empty() {
            return Err(AudioError::Unsupported("the file is empty".into()));
        } else if Form::of(&head).is_some() {
            pcm::layout(&mut file).map(|layout| Self::Pcm(Box::new(layout)))
        } else if let Some(start) = flac::find(&mut file)? {
            return Ok(Self::Flac(Box::new(FlacReader::new(file, start)?)));
        } else if let Some(name) = signature::foreign(&head).filter(|_| !familiar) {
            Err(AudioError::NeedsFfmpeg(name.into()))
        } else {
            LossyReader::new(file).map(|lossy| Self::Lossy(Box::new(lossy)))
        };
        let settled = match &own {
            Ok(Self::Lossy(lossy)) => familiar && !lossy.may_hold_more,
            Err(AudioError::NeedsFfmpeg(_) | AudioError::Unknown) => false,
            // The library refuses sound MP4s too, such as those of some cameras.
            Err(_) => Form::of(&head).is_some() || head.starts_with(b"OggS"),
            Ok(_) => true,
        };
        if settled {
            return own;
        }
        match (Probe::new(path), own) {
            (Ok(probe), own @ Ok(_)) if probe.family() == "mp3" => own,
            (Ok(probe), _) => Self::probed(Arc::new(probe), None),
            (Err(AudioError::NeedsFfmpeg(_)), Err(AudioError::Unknown)) => {
                Err(AudioError::NeedsFfmpeg(
                    "this is no WAV, AIFF, FLAC, MP3, AAC or Ogg Vorbis file; any other".into(),
                ))
            }
            (Err(error @ AudioError::Ffmpeg(_)), Err(AudioError::NeedsFfmpeg(_))) => Err(error),
            (Err(_), own) => own,
        }
    }

    pub(super) fn probed(probe: Arc<Probe>, track: Option<usize>) -> Result<Self, AudioError> {
        let audio: Vec<_> = probe.audio().collect();
        let main = audio.iter().position(|stream| stream.is("default"));
        let track = track.or(main).unwrap_or(0);
        match audio.get(track) {
            Some(&stream) => Ok(Self::Ffmpeg(Box::new(FfmpegTrack::new(
                probe.clone(),
                stream.clone(),
            )?))),
            None if audio.is_empty() => {
                Err(AudioError::Unsupported("the file has no audio".into()))
            }
            None => Err(AudioError::NoTrack {
                number: track + 1,
                tracks: audio.len(),
            }),
        }
    }
}
