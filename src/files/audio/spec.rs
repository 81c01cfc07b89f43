//! The rate, the channels and the sample format of a file.

use super::{AudioError, Encoding};
use crate::dsp::SampleRate;
use crate::stream::{Format, FormatError};

/// The frames in a block: enough to make system calls cheap, and few enough to stay in the cache.
pub(super) const BLOCK_FRAMES: usize = 16_384;

/// What the audio in a file is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The sample rate.
    pub rate: SampleRate,
    /// From 1 to [`Format::MAX_CHANNELS`].
    pub channels: usize,
    /// How a sample is stored.
    pub encoding: Encoding,
    /// The loudspeakers, as in an extensible WAV, if the file names them.
    pub channel_mask: Option<u32>,
}

impl Spec {
    /// Checks the limits.
    pub fn new(hz: u32, channels: usize, encoding: Encoding) -> Result<Self, AudioError> {
        if !(1..=Format::MAX_CHANNELS).contains(&channels) {
            return Err(FormatError::Channels(channels).into());
        }
        Ok(Self {
            rate: SampleRate::new(hz)?,
            channels,
            encoding,
            channel_mask: None,
        })
    }

    /// The size of one sample of every channel.
    pub fn frame_bytes(&self) -> usize {
        self.channels * self.encoding.bytes()
    }

    /// A block of silence.
    pub(super) fn silence(&self, frames: usize) -> Vec<u8> {
        let mut sample = vec![0; self.encoding.bytes()];
        self.encoding.encode(0.0, &mut sample);
        sample.repeat(frames * self.channels)
    }

    /// The samples of `block`, one vector for each channel.
    pub fn split(&self, block: &[u8]) -> Vec<Vec<f32>> {
        let plane = |channel| {
            self.encoding
                .decode(block, channel, self.channels, |value| value as f32)
        };
        (0..self.channels).map(plane).collect()
    }

    /// The block that holds `planes`, one for each channel.
    pub fn join(&self, planes: &[Vec<f32>]) -> Vec<u8> {
        let mut block = vec![0; planes[0].len() * self.frame_bytes()];
        for (channel, plane) in planes.iter().enumerate() {
            self.set(&mut block, channel, plane);
        }
        block
    }

    /// Sets `samples` in one channel from the start of `block`, as far as both last.
    pub fn set(&self, block: &mut [u8], channel: usize, samples: &[f32]) {
        let width = self.encoding.bytes();
        for (frame, &sample) in block.chunks_exact_mut(self.frame_bytes()).zip(samples) {
            self.encoding
                .encode(f64::from(sample), &mut frame[channel * width..][..width]);
        }
    }
}
