//! The format chunk of a WAV file.

use std::io::{Read, Seek};
use std::ops::Range;

use super::layout::PcmLayout;
use super::{AudioError, Encoding, Number, Spec, Tags};
use crate::files::bytes::read_at;
use crate::files::chunks::Chunks;
use crate::files::form::Form;

const INTEGER: u64 = 1;
const FLOAT: u64 = 3;
const EXTENSIBLE: u64 = 0xFFFE;
/// What follows the format code in the GUID of an extensible format.
const GUID_TAIL: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xAA, 0, 0x38, 0x9B, 0x71];
/// How much audio is looked at in one go to tell how it is stored.
const PROBE_BYTES: u64 = 1 << 16;

/// Reads the format.
pub(super) fn layout(
    chunks: Chunks,
    source: &mut (impl Read + Seek),
) -> Result<PcmLayout, AudioError> {
    let format = chunks
        .load(source, b"fmt ")?
        .ok_or_else(|| AudioError::damaged("it has no `fmt ` chunk"))?;
    let field = |at, width| {
        chunks
            .form
            .field(&format, at, width)
            .ok_or_else(|| AudioError::damaged("its `fmt ` chunk is too short"))
    };
    let (channels, hz, frame_bytes, stored_bits) =
        (field(2, 2)?, field(4, 4)?, field(12, 2)?, field(14, 2)?);
    let (code, bits, channel_mask) = match field(0, 2)? {
        EXTENSIBLE => {
            let valid_bits = Some(field(18, 2)?).filter(|&bits| bits > 0);
            (
                // In RIFX the code is in either half of the GUID's first field.
                field(24, 2)? | field(26, 2)?,
                valid_bits.unwrap_or(stored_bits),
                Some(field(20, 4)? as u32),
            )
        }
        code => (code, stored_bits, None),
    };
    let padded = stored_bits == 24 && frame_bytes == 4 * channels;
    let bytes = if padded { 4 } else { stored_bits.div_ceil(8) };
    let number = match code {
        INTEGER if bytes == 1 => Number::Unsigned,
        INTEGER => Number::Signed,
        FLOAT => Number::Float,
        _ => {
            return Err(AudioError::NeedsFfmpeg(format!(
                "compressed WAV (format {code:#06x})"
            )));
        }
    };
    let encoding = Encoding::new(number, bytes as usize, bits as u32).ok_or_else(|| {
        AudioError::Unsupported(format!(
            "samples of {bits} bits in {bytes} bytes are not supported"
        ))
    })?;
    let mut spec = Spec {
        channel_mask,
        ..Spec::new(
            hz as u32,
            channels as usize,
            encoding.stored(number, chunks.form == Form::Rifx),
        )?
    };
    if frame_bytes != channels * bytes {
        return Err(AudioError::damaged(format!(
            "{channels} channels of {stored_bits} bits do not make its frames of {frame_bytes} bytes"
        )));
    }
    if padded && in_low_bytes(source, chunks.form, chunks.audio.body.clone())? {
        spec.encoding = spec.encoding.in_low_bytes();
    }
    Ok(PcmLayout::new(spec, chunks.audio.body.clone(), chunks))
}

/// Whether samples of 24 bits are in the low three of their four bytes, as ALSA records them, and
/// not in the high three. The header does not say, so the first sound must.
fn in_low_bytes(
    source: &mut (impl Read + Seek),
    form: Form,
    audio: Range<u64>,
) -> Result<bool, AudioError> {
    for at in audio.clone().step_by(PROBE_BYTES as usize) {
        let block = read_at(source, at, PROBE_BYTES.min(audio.end - at))?;
        let words = || {
            block
                .as_chunks::<4>()
                .0
                .iter()
                .filter_map(|word| form.field(word, 0, 4))
        };
        let high = words().all(|word| word & 0xFF == 0);
        let low = words().all(|word| matches!(word >> 24, 0 | 0xFF));
        match (high, low) {
            (true, true) => {}
            // Cool Edit stores floats under this header.
            (false, false) => {
                return Err(AudioError::NeedsFfmpeg("this kind of 24-bit WAV".into()));
            }
            _ => return Ok(low),
        }
    }
    Ok(false)
}

/// A WAV file without audio, with the precision of `spec`.
pub(super) fn empty(spec: &Spec, tags: &Tags) -> Vec<u8> {
    let encoding = spec.encoding;
    let code = if encoding.is_float() { FLOAT } else { INTEGER };
    let (stored_bits, frame_bytes) = (8 * encoding.bytes() as u64, spec.frame_bytes() as u64);
    let (bits, hz) = (u64::from(encoding.bits()), u64::from(spec.rate.hz()));
    let extensible = spec.channels > 2 || bits != stored_bits || spec.channel_mask.is_some();

    let stated_code = if extensible { EXTENSIBLE } else { code };
    let mut fields = vec![
        (stated_code, 2),
        (spec.channels as u64, 2),
        (hz, 4),
        (hz * frame_bytes, 4),
    ];
    fields.extend([(frame_bytes, 2), (stored_bits, 2)]);
    if extensible {
        fields.extend([
            (22, 2),
            (bits, 2),
            (spec.channel_mask.unwrap_or(0).into(), 4),
            (code, 2),
        ]);
        fields.extend(GUID_TAIL.map(|byte| (byte.into(), 1)));
    } else if encoding.is_float() {
        fields.push((0, 2));
    }
    let mut body = [
        b"WAVE".to_vec(),
        Form::Riff.chunk(b"fmt ", &Form::Riff.pack(&fields)),
    ]
    .concat();
    if encoding.is_float() {
        body.extend(Form::Riff.chunk(b"fact", &[0; 4]));
    }
    let item = |(id, value): (_, &str)| Form::Riff.chunk(id, &[value.as_bytes(), &[0]].concat());
    let items: Vec<_> = tags.for_form(Form::Riff).flat_map(item).collect();
    if !items.is_empty() {
        body.extend(Form::Riff.chunk(b"LIST", &[b"INFO", &items[..]].concat()));
    }
    body.extend(Form::Riff.chunk(b"data", &[]));
    Form::Riff.chunk(b"RIFF", &body)
}
