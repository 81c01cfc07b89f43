//! MP3, AAC and Ogg Vorbis, decoded to floats.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType, probe::Hint};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::meta::{StandardTag, Tag};

use super::reader::{BLOCK_FRAMES, Source};
use super::{AudioError, Encoding, Spec, Tags, mp4};
use crate::dsp::spans;

/// No codec here has longer packets. A damaged packet that claims more is filled with this much.
const MAX_PACKET_FRAMES: u64 = 8192;
/// A file is no audio if this many packets fail before one decodes. A cut stream needs a few.
const MAX_LEADING_FAILURES: usize = 64;

impl From<Error> for AudioError {
    fn from(error: Error) -> Self {
        match error {
            Error::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged("it is cut off")
            }
            Error::IoError(error) => Self::Io(error),
            Error::ResetRequired => {
                Self::Unsupported("the file joins several streams; split it first".into())
            }
            Error::Unsupported(what) => Self::Unsupported(format!(
                "the file uses a feature that is not supported ({what})"
            )),
            other => Self::damaged(other),
        }
    }
}

pub(super) struct LossyReader {
    packets: Packets,
    /// The frames that are meant to be heard.
    audible: Range<u64>,
    /// The decoded frames before `packets.samples`.
    position: u64,
    pub spec: Spec,
    pub tags: Tags,
    /// What the file claims, which may be a guess.
    pub estimated_frames: Option<u64>,
}

impl LossyReader {
    pub(super) fn new(mut source: Box<dyn Source>) -> Result<Self, AudioError> {
        let file_bytes = source.seek(SeekFrom::End(0))?;
        let edit = mp4::edit_seconds(&mut source, file_bytes)?;
        source.rewind()?;
        let stream =
            MediaSourceStream::new(Box::new(Media { source, file_bytes }), Default::default());
        let unknown = || {
            AudioError::Unsupported(
                "this is no WAV, AIFF, FLAC, MP3, AAC or Ogg Vorbis file".into(),
            )
        };
        let mut format = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(|_| unknown())?;
        let metadata = format
            .metadata()
            .skip_to_latest()
            .map(|revision| revision.media.tags.clone())
            .unwrap_or_default();
        let track = format.default_track(TrackType::Audio).ok_or_else(unknown)?;
        let parameters = track
            .codec_params
            .as_ref()
            .and_then(|codec| codec.audio())
            .ok_or_else(unknown)?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(parameters, &AudioDecoderOptions::default().gapless(true))
            .map_err(|_| {
                AudioError::Unsupported(
                    "its codec is not supported; MP3, Vorbis, and AAC-LC in mono or stereo are"
                        .into(),
                )
            })?;

        let (track, estimated_frames) = (track.id, track.num_frames);
        let mut packets = Packets {
            format,
            decoder,
            track,
            spec: None,
            samples: Vec::new(),
            undecodable: 0,
            cut_off: false,
            silent_frames: 0,
        };
        while packets.spec.is_none() && packets.advance()? {}
        let spec = packets.spec.ok_or_else(unknown)?;
        let frame = |seconds: f64| (seconds * f64::from(spec.rate.hz())).round() as u64;
        let audible = metadata
            .iter()
            .find_map(itunes_span)
            .or(edit.map(|edit| frame(edit.start)..frame(edit.end)));
        let tags = Tags(metadata.iter().filter_map(vorbis_tag).collect());
        Ok(Self {
            packets,
            audible: audible.unwrap_or(0..u64::MAX),
            position: 0,
            spec,
            tags,
            estimated_frames,
        })
    }

    pub(super) fn read(&mut self) -> Result<Vec<u8>, AudioError> {
        let (mut block, channels) = (Vec::new(), self.spec.channels);
        loop {
            let samples = &mut self.packets.samples;
            let decoded = self.position..self.position + (samples.len() / channels) as u64;
            if let Some(heard) = spans::overlap(&decoded, &self.audible) {
                let index = |frame: u64| (frame - decoded.start) as usize * channels;
                block.extend(
                    samples[index(heard.start)..index(heard.end)]
                        .iter()
                        .flat_map(|sample| sample.to_le_bytes()),
                );
            }
            self.position = decoded.end;
            samples.clear();
            if block.len() >= BLOCK_FRAMES * self.spec.frame_bytes() || !self.packets.advance()? {
                return Ok(block);
            }
        }
    }

    pub(super) fn notices(&self) -> Vec<String> {
        let Packets {
            undecodable,
            cut_off,
            ..
        } = self.packets;
        let silenced =
            format!("packets that could not be decoded and were read as silence: {undecodable}");
        let notices = [
            (undecodable > 0, silenced),
            (
                cut_off,
                "the file is cut off, and was read as far as it goes".into(),
            ),
        ];
        notices
            .into_iter()
            .filter_map(|(applies, notice)| applies.then_some(notice))
            .collect()
    }
}

/// The packets of one track.
struct Packets {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    /// Known once a packet has been decoded.
    spec: Option<Spec>,
    /// The latest packet, interleaved.
    samples: Vec<f32>,
    undecodable: usize,
    /// Whether the file ended in the middle of a packet, as a recording of a stream does.
    cut_off: bool,
    /// The length of the undecodable packets that `samples` has not made up for yet.
    silent_frames: u64,
}

impl Packets {
    /// Decodes the next packet into the emptied `samples`, and says whether there was one. An
    /// undecodable packet becomes silence: a dropout like any other, which keeps the timing.
    fn advance(&mut self) -> Result<bool, AudioError> {
        let packet = match self.format.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track => packet,
            Ok(Some(_)) => return Ok(true),
            Ok(None) => return Ok(false),

            Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.cut_off = true;
                return Ok(false);
            }
            Err(error) => return Err(error.into()),
        };
        match self.decoder.decode(&packet) {
            Ok(audio) => {
                let channels = audio.spec().channels();
                let mut spec = Spec::new(audio.spec().rate(), channels.count(), Encoding::FLOAT)?;
                if let (Channels::Positioned(speakers), 3..) = (channels, spec.channels) {
                    spec.channel_mask = u32::try_from(speakers.bits()).ok();
                }
                if *self.spec.get_or_insert(spec) != spec {
                    return Err(AudioError::Unsupported(
                        "the sample rate or the channels change within the file".into(),
                    ));
                }
                audio.copy_to_vec_interleaved(&mut self.samples);
            }
            Err(Error::DecodeError(_) | Error::IoError(_)) => {
                self.undecodable += 1;
                self.silent_frames += packet.dur.get().min(MAX_PACKET_FRAMES);
                if self.spec.is_none() && self.undecodable > MAX_LEADING_FAILURES {
                    return Ok(false);
                }
            }
            Err(error) => return Err(error.into()),
        }
        if let Some(spec) = self.spec {
            let silence = std::mem::take(&mut self.silent_frames) as usize * spec.channels;
            self.samples.splice(..0, std::iter::repeat_n(0.0, silence));
        }
        Ok(true)
    }
}

/// The audible frames as iTunes states them: hexadecimal fields, of which the second is the
/// encoder's delay and the fourth the length.
fn itunes_span(tag: &Tag) -> Option<Range<u64>> {
    let value = Some(tag.raw.value.to_string()).filter(|_| tag.raw.key.ends_with(":iTunSMPB"))?;
    let field = |index| u64::from_str_radix(value.split_whitespace().nth(index)?, 16).ok();
    Some(field(1)?..field(1)?.checked_add(field(3)?)?).filter(|span| !span.is_empty())
}

fn vorbis_tag(tag: &Tag) -> Option<(String, String)> {
    let (name, value) = match tag.std.as_ref()? {
        StandardTag::TrackTitle(value) => ("TITLE", value.to_string()),
        StandardTag::Artist(value) => ("ARTIST", value.to_string()),
        StandardTag::Album(value) => ("ALBUM", value.to_string()),
        StandardTag::AlbumArtist(value) => ("ALBUMARTIST", value.to_string()),
        StandardTag::Composer(value) => ("COMPOSER", value.to_string()),
        StandardTag::RecordingDate(value) | StandardTag::ReleaseDate(value) => {
            ("DATE", value.to_string())
        }
        StandardTag::RecordingYear(year) => ("DATE", year.to_string()),
        StandardTag::Genre(value) => ("GENRE", value.to_string()),
        StandardTag::TrackNumber(number) => ("TRACKNUMBER", number.to_string()),
        StandardTag::DiscNumber(number) => ("DISCNUMBER", number.to_string()),
        StandardTag::Copyright(value) => ("COPYRIGHT", value.to_string()),
        StandardTag::Comment(value) => ("COMMENT", value.to_string()),
        _ => return None,
    };
    Some((name.to_owned(), value))
}

/// A [`Source`] as the decoder library wants it.
struct Media {
    source: Box<dyn Source>,
    file_bytes: u64,
}

impl Read for Media {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer)
    }
}

impl Seek for Media {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}

impl MediaSource for Media {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.file_bytes)
    }
}
