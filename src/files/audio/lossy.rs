//! MP3, AAC and Ogg Vorbis, decoded to floats.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;

use symphonia::core::codecs::audio::AudioDecoderOptions;
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::{FORMAT_ID_ADTS, FORMAT_ID_MP3, FORMAT_ID_OGG};
use symphonia::core::formats::{TrackType, probe::Hint};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::meta::Tag;

use super::ogg::Holes;
use super::packets::Packets;
use super::spec::BLOCK_FRAMES;
use super::{AudioError, Spec, Tags, mp4};
use crate::dsp::spans;
use crate::files::bytes::read_at;
use crate::files::marks::clock;

/// Stated lengths are rounded, and muxers are a little off. A lost packet is longer than this.
const LENGTH_SLACK_FRAMES: u64 = 512;
/// The highest rate of the plain AAC inside HE-AAC.
const MAX_HE_AAC_CORE_HZ: u32 = 24_000;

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
    /// The frames decoded so far.
    position: u64,
    /// Where decoding should end, if the file states it.
    stated_end: Option<u64>,
    /// The encoder's padding at an MP3's stated end, held back until more audio shows that the
    /// file does not end there.
    padding: Option<Padding>,
    pub audio_tracks: usize,
    /// Whether ffmpeg may find more in the file than this reads.
    pub may_hold_more: bool,
    pub spec: Spec,
    pub tags: Tags,
}

struct Padding {
    frames: Range<u64>,
    held: Vec<u8>,
}

impl LossyReader {
    pub(super) fn new(mut source: File) -> Result<Self, AudioError> {
        let file_bytes = source.seek(SeekFrom::End(0))?;
        let edit = mp4::edit_seconds(&mut source, file_bytes)?;
        let has_picture = read_at(&mut source, 28, 7)? == b"\x80theora";
        let holes = Holes::find(&mut source, file_bytes)?;
        source.rewind()?;
        let stream = MediaSourceStream::new(Box::new(source), Default::default());
        let unknown = || AudioError::Unknown;
        let mut format = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(|error| match error {
                Error::DecodeError(_) => error.into(),
                _ => unknown(),
            })?;
        let metadata = format
            .metadata()
            .skip_to_latest()
            .map(|revision| revision.media.tags.clone())
            .unwrap_or_default();
        let foreign = || AudioError::NeedsFfmpeg("its codec".into());
        let track = format.default_track(TrackType::Audio).ok_or_else(foreign)?;
        let parameters = track
            .codec_params
            .as_ref()
            .and_then(|codec| codec.audio())
            .ok_or_else(foreign)?;
        // The library undoes the coupling of more than two Vorbis channels in the wrong order.
        if parameters
            .channels
            .as_ref()
            .is_some_and(|channels| channels.count() > 2)
        {
            return Err(AudioError::NeedsFfmpeg(
                "lossy audio of more than two channels".into(),
            ));
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(parameters, &AudioDecoderOptions::default().gapless(true))
            .map_err(|_| foreign())?;
        // Nothing announces HE-AAC in ADTS, of which the library decodes the lower half.
        let may_be_half = format.format_info().format == FORMAT_ID_ADTS
            && parameters
                .sample_rate
                .is_some_and(|hz| hz <= MAX_HE_AAC_CORE_HZ);
        let may_hold_more = may_be_half || format.tracks().len() > 1 || has_picture;

        let (kind, estimated_frames) = (format.format_info().format, track.num_frames);
        // Without a header that states the padding, an MP3's length is a guess from its bit rate.
        let padding = estimated_frames
            .zip(track.padding)
            .filter(|_| kind == FORMAT_ID_MP3);
        let padding = padding.map(|(end, padding)| Padding {
            frames: end..end + u64::from(padding),
            held: Vec::new(),
        });
        let tracks = format.tracks().iter();
        let audio_tracks = tracks
            .filter(|track| track.track_type() == Some(TrackType::Audio))
            .count();
        let track = track.id;
        let packets = Packets::new(format, decoder, track, holes)?;
        let spec = packets.spec.ok_or_else(unknown)?;
        let frame = |seconds: f64| (seconds * f64::from(spec.rate.hz())).round() as u64;
        let audible = metadata
            .iter()
            .find_map(itunes_span)
            .or(edit.map(|edit| frame(edit.start)..frame(edit.end)));
        let stated_end = match kind {
            FORMAT_ID_MP3 => padding.as_ref().map(|padding| padding.frames.end),
            FORMAT_ID_OGG => estimated_frames,
            _ => audible
                .as_ref()
                .map(|audible| audible.end)
                .filter(|&end| end < u64::MAX),
        };
        Ok(Self {
            packets,
            audible: audible.unwrap_or(0..u64::MAX),
            position: 0,
            stated_end,
            padding,
            audio_tracks,
            may_hold_more,
            spec,
            tags: Tags::from_decoded(&metadata),
        })
    }

    pub(super) fn read(&mut self) -> Result<Vec<u8>, AudioError> {
        let (mut block, channels) = (Vec::new(), self.spec.channels);
        while block.len() < BLOCK_FRAMES * self.spec.frame_bytes()
            && let Some(samples) = self.packets.read(channels)?
        {
            let decoded = self.position..self.position + (samples.len() / channels) as u64;
            self.position = decoded.end;
            let bytes = |frames: &Range<u64>| {
                let index = |frame: u64| (frame - decoded.start) as usize * channels;
                let part = spans::overlap(&decoded, frames)
                    .map_or(0..0, |part| index(part.start)..index(part.end));
                samples[part].iter().flat_map(|sample| sample.to_le_bytes())
            };
            if let Some(padding) = self
                .padding
                .take_if(|padding| decoded.end > padding.frames.end)
            {
                block.extend(padding.held);
            }
            match &mut self.padding {
                Some(padding) => {
                    block.extend(bytes(&(self.audible.start..padding.frames.start)));
                    padding.held.extend(bytes(&padding.frames));
                }
                None => block.extend(bytes(&self.audible)),
            }
        }
        Ok(block)
    }

    /// What the user should know, once the file has been read to its end.
    pub(super) fn notices(&self) -> Vec<String> {
        let Packets {
            undecodable,
            lost_frames,
            cut_off,
            ..
        } = self.packets;
        let time = |frames: u64| clock(frames.min(1 << 48) as i64, self.spec.rate, 3);
        let stated_end = self.stated_end.unwrap_or(self.position);
        let missing = stated_end.saturating_sub(self.position);
        let extra = self
            .position
            .min(self.audible.end)
            .saturating_sub(stated_end);
        let notices = [
            (
                self.may_hold_more,
                "without ffmpeg, a picture, other tracks and the treble of HE-AAC are left out"
                    .into(),
            ),
            (
                undecodable > 0,
                format!(
                    "packets that could not be decoded and were read as silence: {undecodable}"
                ),
            ),
            (
                lost_frames > 0,
                format!(
                    "pages are damaged or missing, and were read as silence ({})",
                    time(lost_frames)
                ),
            ),
            (
                cut_off,
                "the file is cut off, and was read as far as it goes".into(),
            ),
            (
                !cut_off && missing > LENGTH_SLACK_FRAMES,
                format!(
                    "the audio is {} shorter than stated: the file is cut off, or lost a part and is early from there on",
                    time(missing)
                ),
            ),
            (
                extra > LENGTH_SLACK_FRAMES + lost_frames,
                format!(
                    "the audio is {} longer than stated, as when files are joined; all of it was read",
                    time(extra)
                ),
            ),
        ];
        notices
            .into_iter()
            .filter_map(|(applies, notice)| applies.then_some(notice))
            .collect()
    }
}

/// The audible frames as iTunes states them: hexadecimal fields, of which the second is the
/// encoder's delay and the fourth the length.
fn itunes_span(tag: &Tag) -> Option<Range<u64>> {
    let value = tag
        .raw
        .key
        .ends_with(":iTunSMPB")
        .then(|| tag.raw.value.to_string())?;
    let field = |index| u64::from_str_radix(value.split_whitespace().nth(index)?, 16).ok();
    Some(field(1)?..field(1)?.checked_add(field(3)?)?).filter(|span| !span.is_empty())
}
