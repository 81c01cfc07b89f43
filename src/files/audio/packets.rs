//! Decodes the packets of one lossy track, with silence for those that are damaged or lost.

use std::collections::VecDeque;
use std::io;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::formats::well_known::FORMAT_ID_MP3;
use symphonia::core::packet::Packet;
use symphonia::core::units::Duration;

use super::ogg::{Holes, MAX_PAGE_PACKETS};
use super::spec::BLOCK_FRAMES;
use super::{AudioError, Encoding, Spec};

/// No codec here has longer packets. A damaged packet that claims more is filled with this much.
const MAX_PACKET_FRAMES: u64 = 8192;
/// A file is no audio if this many packets fail before one decodes. A cut stream needs a few.
const MAX_LEADING_FAILURES: usize = 64;

pub(super) struct Packets {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    holes: Holes,
    /// Packets that were read to measure a hole.
    ahead: VecDeque<Packet>,
    /// The silence that is due before `decoded`.
    silent_frames: u64,
    /// The latest packet, interleaved, until it is taken.
    decoded: Vec<f32>,
    /// Known once a packet has been decoded.
    pub spec: Option<Spec>,
    pub undecodable: usize,
    /// The length of the holes that were filled with silence.
    pub lost_frames: u64,
    /// Whether the file ended in the middle of a packet, as a recording of a stream does.
    pub cut_off: bool,
}

impl Packets {
    /// Decodes up to the first sound packet, which gives the `spec`.
    pub(super) fn new(
        format: Box<dyn FormatReader>,
        decoder: Box<dyn AudioDecoder>,
        track: u32,
        holes: Holes,
    ) -> Result<Self, AudioError> {
        let mut packets = Self {
            format,
            decoder,
            track,
            holes,
            ahead: VecDeque::new(),
            silent_frames: 0,
            decoded: Vec::new(),
            spec: None,
            undecodable: 0,
            lost_frames: 0,
            cut_off: false,
        };
        while packets.spec.is_none()
            && packets.undecodable <= MAX_LEADING_FAILURES
            && packets.decode()?
        {}
        Ok(packets)
    }

    /// The next samples, interleaved, or `None` at the end.
    pub(super) fn read(&mut self, channels: usize) -> Result<Option<Vec<f32>>, AudioError> {
        while self.silent_frames == 0 && self.decoded.is_empty() {
            if !self.decode()? {
                return Ok(None);
            }
        }
        let silence = self.silent_frames.min(BLOCK_FRAMES as u64);
        self.silent_frames -= silence;
        Ok(Some(match silence {
            0 => std::mem::take(&mut self.decoded),
            _ => vec![0.0; silence as usize * channels],
        }))
    }

    /// Decodes the next packet, and says whether there was one. An undecodable packet becomes
    /// silence: a dropout like any other, which keeps the timing.
    fn decode(&mut self) -> Result<bool, AudioError> {
        self.read_ahead(1)?;
        if self
            .ahead
            .front()
            .is_some_and(|packet| self.holes.precede(packet))
        {
            self.fill_hole()?;
        }
        let Some(mut packet) = self.ahead.pop_front() else {
            return Ok(false);
        };
        if self.format.format_info().format == FORMAT_ID_MP3 {
            // The library would drop all that follows the stated length, even a guessed one.
            packet.trim_end = Duration::ZERO;
        }
        match self.decoder.decode(&packet) {
            Ok(audio) => {
                let channels = audio.spec().channels();
                let mut spec = Spec::new(audio.spec().rate(), channels.count(), Encoding::FLOAT)?;
                if let (Channels::Positioned(speakers), 3..) = (channels, spec.channels) {
                    spec.channel_mask = u32::try_from(speakers.bits()).ok();
                }
                if *self.spec.get_or_insert(spec) != spec {
                    return Err(AudioError::changing());
                }
                audio.copy_to_vec_interleaved(&mut self.decoded);
            }
            Err(Error::DecodeError(_) | Error::IoError(_)) => {
                self.undecodable += 1;
                self.silent_frames += packet.dur.get().min(MAX_PACKET_FRAMES);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(true)
    }

    fn fill_hole(&mut self) -> Result<(), AudioError> {
        self.read_ahead(MAX_PAGE_PACKETS + 1)?;
        if let Some(mut frames) = self.holes.measure(self.ahead.make_contiguous()) {
            if self.spec.is_some() {
                // The next packet overlaps a lost one. After a reset it gives nothing, not a click.
                self.decoder.reset();
                frames += self.ahead[0].dur.get();
            }
            self.silent_frames += frames;
            self.lost_frames += frames;
        }
        Ok(())
    }

    /// Reads until `count` packets wait, or the file ends.
    fn read_ahead(&mut self, count: usize) -> Result<(), AudioError> {
        while self.ahead.len() < count && !self.cut_off {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => self.ahead.push_back(packet),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.cut_off = true;
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
