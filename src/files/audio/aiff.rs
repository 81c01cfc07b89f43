//! The common chunk of an AIFF or AIFF-C file.

use std::io::{Read, Seek};

use super::layout::PcmLayout;
use super::{AudioError, Encoding, Number, Spec, Tags};
use crate::files::bytes::read_at;
use crate::files::chunks::Chunks;
use crate::files::form::Form;

/// The audio chunk opens with an offset and a block size.
const SOUND_HEADER_BYTES: u64 = 8;
/// The rate is an 80-bit float. With this exponent it equals its 64-bit mantissa.
const UNIT_EXPONENT: u64 = 16383 + 63;
/// The only version of AIFF-C.
const AIFC_VERSION: u32 = 0xA280_5140;

/// Reads the format.
pub(super) fn layout(
    mut chunks: Chunks,
    source: &mut (impl Read + Seek),
) -> Result<PcmLayout, AudioError> {
    let common = chunks
        .load(source, b"COMM")?
        .ok_or_else(|| AudioError::damaged("it has no `COMM` chunk"))?;
    let field = |at, width| {
        Form::Aiff
            .field(&common, at, width)
            .ok_or_else(|| AudioError::damaged("its `COMM` chunk is too short"))
    };
    let (channels, frames, bits) = (field(0, 2)?, field(2, 4)?, field(6, 2)? as u32);
    let hz = field(10, 8)? as f64 * 2_f64.powi(field(8, 2)? as i32 - UNIT_EXPONENT as i32);
    let compression = common.get(18..22).unwrap_or(b"NONE").to_ascii_lowercase();
    let (number, bits, big_endian) = match &compression[..] {
        b"none" | b"twos" => (Number::Signed, bits, true),
        b"sowt" => (Number::Signed, bits, false),
        b"raw " => (Number::Unsigned, bits, true),
        b"in24" => (Number::Signed, 24, true),
        b"in32" => (Number::Signed, 32, true),
        b"42ni" | b"42n1" => (Number::Signed, 24, false),
        b"23ni" => (Number::Signed, 32, false),
        b"fl32" => (Number::Float, 32, true),
        b"fl64" => (Number::Float, 64, true),
        other => {
            return Err(AudioError::NeedsFfmpeg(format!(
                "compressed AIFF (`{}`)",
                other.escape_ascii()
            )));
        }
    };
    let encoding = Encoding::new(number, bits.div_ceil(8) as usize, bits).ok_or_else(|| {
        AudioError::Unsupported(format!("samples of {bits} bits are not supported"))
    })?;
    let spec = Spec::new(
        hz.round() as u32,
        channels as usize,
        encoding.stored(number, big_endian),
    )?;

    let sound = &chunks.audio.body;
    let header = read_at(source, sound.start, SOUND_HEADER_BYTES)?;
    let [offset, block_bytes] = [0, 4].map(|at| Form::Aiff.field(&header, at, 4).unwrap_or(0));
    let start = sound.start + SOUND_HEADER_BYTES + offset;
    if start > sound.end {
        return Err(AudioError::damaged(
            "its audio starts beyond its `SSND` chunk",
        ));
    }
    let stated_end = start + frames * spec.frame_bytes() as u64;
    // The audio may be padded to a whole block, and some writers count the chunk's pad byte.
    let padding_bytes = block_bytes.max(spec.frame_bytes() as u64).max(2);
    chunks.unfinished |= !(stated_end..stated_end + padding_bytes).contains(&sound.end);
    let end = if chunks.unfinished {
        sound.end
    } else {
        stated_end
    };
    Ok(PcmLayout::new(spec, start..end, chunks))
}

/// An AIFF file without audio, with the precision of `spec`. Floats need AIFF-C.
pub(super) fn empty(spec: &Spec, tags: &Tags) -> Vec<u8> {
    let (encoding, hz) = (spec.encoding, u64::from(spec.rate.hz()));
    // The stated bits decide the bytes of a sample, so they cannot be a whole byte fewer.
    let bits = u64::from(encoding.bits()).max(8 * encoding.bytes() as u64 - 7);
    let shift = u64::from(hz.leading_zeros());
    let fields = [
        (spec.channels as u64, 2),
        (0, 4),
        (bits, 2),
        (UNIT_EXPONENT - shift, 2),
        (hz << shift, 8),
    ];
    let mut common = Form::Aiff.pack(&fields);
    let mut body = b"AIFF".to_vec();
    if encoding.is_float() {
        common.extend(format!("fl{bits}\0\0").bytes());
        body = [
            b"AIFC".to_vec(),
            Form::Aiff.chunk(b"FVER", &AIFC_VERSION.to_be_bytes()),
        ]
        .concat();
    }
    body.extend(Form::Aiff.chunk(b"COMM", &common));
    body.extend(
        tags.for_form(Form::Aiff)
            .flat_map(|(id, value)| Form::Aiff.chunk(id, value.as_bytes())),
    );
    body.extend(Form::Aiff.chunk(b"SSND", &[0; SOUND_HEADER_BYTES as usize]));
    Form::Aiff.chunk(b"FORM", &body)
}
