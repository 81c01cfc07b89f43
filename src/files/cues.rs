//! Where a WAV file keeps its cues and loops.

use super::form::Form;

/// A cue is six 32-bit fields: its id first, its sample last.
pub const CUE_BYTES: usize = 24;
/// In a `smpl` chunk, the loops follow a header of this size.
const SAMPLER_HEADER_BYTES: usize = 36;
/// A loop is six 32-bit fields: its cue's id, its type, its start, its end and two more.
const LOOP_BYTES: usize = 24;

/// The id and the sample of each cue in the body of a `cue ` chunk.
pub fn points(form: Form, body: &[u8]) -> impl Iterator<Item = (u64, i64)> {
    let count = form.field(body, 0, 4).unwrap_or(0) as usize;
    let cues = body.get(4..).unwrap_or_default().as_chunks::<CUE_BYTES>().0;
    cues.iter().take(count).filter_map(move |cue| {
        // Some writers leave the sample at 0 and fill only the position in the play order.
        let sample = form.field(cue, 20, 4).filter(|&sample| sample > 0);
        Some((
            form.field(cue, 0, 4)?,
            sample.or(form.field(cue, 4, 4))? as i64,
        ))
    })
}

/// Where each loop starts in the body of a `smpl` chunk.
pub fn loops(form: Form, body: &[u8]) -> impl Iterator<Item = usize> + use<> {
    let count = form.field(body, 28, 4).unwrap_or(0) as usize;
    (SAMPLER_HEADER_BYTES..body.len())
        .step_by(LOOP_BYTES)
        .take(count)
}
