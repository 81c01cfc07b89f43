//! Puts repaired PCM in the place of the old, so that every other byte of a file stays as it is.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use crate::files::audio::ffmpeg::{FfmpegTrack, Program};
use crate::files::audio::spec::BLOCK_FRAMES;
use crate::files::audio::{AudioError, Samples};
use crate::files::bytes::{read_at, write_at};

/// Containers that hold each packet in one piece, and no checksum of it.
const FAMILIES: [&str; 8] = ["aiff", "au", "avi", "caf", "mov", "mxf", "w64", "wav"];
/// The codecs that store each sample by itself, with its size. Their names follow `pcm_`.
const CODECS: [(&str, u64); 14] = [
    ("mulaw", 1),
    ("alaw", 1),
    ("u8", 1),
    ("s8", 1),
    ("s16le", 2),
    ("s16be", 2),
    ("s24le", 3),
    ("s24be", 3),
    ("s32le", 4),
    ("s32be", 4),
    ("f32le", 4),
    ("f32be", 4),
    ("f64le", 8),
    ("f64be", 8),
];
/// MXF states the place of a packet's header, which has up to this many bytes.
const MAX_HEADER_BYTES: usize = 25;

/// The packets of one track that change.
pub(super) struct ChangedPackets {
    /// Where each starts, and its size.
    packets: Vec<(u64, usize)>,
    /// The old and then the new bytes of each.
    coded: BufReader<File>,
}

/// The patch that turns `old` into `new`, if the track is PCM and its bytes are where they should be.
pub(super) fn prepare(
    track: &FfmpegTrack,
    old: &Samples,
    new: &Samples,
) -> Result<Option<ChangedPackets>, AudioError> {
    let codec = CODECS
        .into_iter()
        .find(|(name, _)| track.stream.codec_name.strip_prefix("pcm_") == Some(name));
    let Some((codec, sample_bytes)) = codec.filter(|_| FAMILIES.contains(&track.probe.family()))
    else {
        return Ok(None);
    };
    let packets = track.packets()?;
    let frame_bytes = sample_bytes * track.spec.channels as u64;
    let stored_frames = packets.iter().map(|packet| packet.bytes).sum::<u64>() / frame_bytes;
    if [old.frames(), new.frames()] != [stored_frames; 2] {
        return Ok(None);
    }

    let blocks = old
        .blocks()
        .zip(new.blocks())
        .map(|(old, new)| Ok(old? != new?));
    let differs: Vec<bool> = blocks.collect::<io::Result<_>>()?;

    // Wave64's packets may end within a frame.
    let (mut changed, mut decoded, mut first) = (Vec::new(), tempfile::tempfile()?, 0);
    let (channels, width) = (track.spec.channels as u64, track.spec.encoding.bytes());
    for packet in packets {
        let count = packet.bytes / sample_bytes;
        let frames = first / channels..(first + count).div_ceil(channels);
        let part = (first % channels) as usize * width..(first % channels + count) as usize * width;
        first += count;
        let blocks =
            frames.start as usize / BLOCK_FRAMES..(frames.end as usize).div_ceil(BLOCK_FRAMES);
        if differs
            .get(blocks)
            .is_some_and(|blocks| !blocks.contains(&true))
        {
            continue;
        }
        let (before, after) = (old.read(frames.clone())?, new.read(frames)?);
        if before != after {
            let (Some(at), Some(before), Some(after)) =
                (packet.at, before.get(part.clone()), after.get(part))
            else {
                return Ok(None);
            };
            changed.push((at, (count * sample_bytes) as usize));
            decoded.write_all(&[before, after].concat())?;
        }
    }
    decoded.rewind()?;
    let conversion = format!("-f {} -i pipe:0 -f {codec} pipe:1", track.raw_format());
    let coded = Program::ffmpeg()
        .options(conversion)
        .stdin(decoded)
        .output()?;
    let mut patch = ChangedPackets {
        packets: changed,
        coded,
    };
    let header = patch.header_bytes(&mut File::open(&track.probe.path)?, codec == "mulaw")?;
    Ok(header.map(|header| {
        patch
            .packets
            .iter_mut()
            .for_each(|(at, _)| *at += header as u64);
        patch
    }))
}

impl ChangedPackets {
    /// The one distance from its stated place at which every packet has its old bytes.
    fn header_bytes(&mut self, file: &mut File, mu_law: bool) -> io::Result<Option<usize>> {
        // µ-law has two codes for zero.
        let same = |(&stored, &coded): (&u8, &u8)| {
            stored == coded || (mu_law && (stored, coded) == (0x7F, 0xFF))
        };
        let mut fits = Vec::from_iter(0..=MAX_HEADER_BYTES);
        for &(at, bytes) in &self.packets {
            let stored = read_at(file, at, (bytes + MAX_HEADER_BYTES) as u64)?;
            let [old, _] = versions(&mut self.coded, bytes)?;
            fits.retain(|&header| {
                stored
                    .get(header..header + bytes)
                    .is_some_and(|stored| stored.iter().zip(&old).all(same))
            });
        }
        self.coded.rewind()?;
        Ok(fits
            .first()
            .copied()
            .filter(|_| fits.len() == 1 || self.packets.is_empty()))
    }

    pub(super) fn apply(mut self, file: &mut File) -> io::Result<()> {
        for (at, bytes) in self.packets {
            let [_, new] = versions(&mut self.coded, bytes)?;
            write_at(file, at, &new)?;
        }
        Ok(())
    }
}

fn versions(coded: &mut impl Read, bytes: usize) -> io::Result<[Vec<u8>; 2]> {
    let mut versions = [vec![0; bytes], vec![0; bytes]];
    versions
        .iter_mut()
        .try_for_each(|version| coded.read_exact(version))?;
    Ok(versions)
}
