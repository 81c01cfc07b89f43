//! The cues inside a WAV file.

use std::collections::HashMap;
use std::io::{Read, Seek};

use super::time::Unit;
use super::{Marker, MarksError, mark};
use crate::dsp::SampleRate;
use crate::files::chunks::{Chunks, Form, list_items, text};
use crate::stream::Channels;

/// A cue is six 32-bit fields: its id first, its sample last.
pub(in crate::files) const CUE_BYTES: usize = 24;

/// The id and the sample of each cue in the body of a `cue ` chunk.
pub(in crate::files) fn points(body: &[u8]) -> impl Iterator<Item = (u64, i64)> {
    let count = Form::Riff.field(body, 0, 4).unwrap_or(0) as usize;
    let cues = body
        .get(4..)
        .unwrap_or_default()
        .as_chunks::<CUE_BYTES>()
        .0
        .iter()
        .take(count);
    cues.filter_map(|cue| {
        // Some writers leave the sample at 0 and fill only the position in the play order.
        let sample = Form::Riff.field(cue, 20, 4).filter(|&sample| sample > 0);
        Some((
            Form::Riff.field(cue, 0, 4)?,
            sample.or(Form::Riff.field(cue, 4, 4))? as i64,
        ))
    })
}

pub(super) fn read(
    source: &mut (impl Read + Seek),
    rate: SampleRate,
) -> Result<Vec<Marker>, MarksError> {
    let chunks = Chunks::read(source)?;
    let cues = chunks.load(source, b"cue ")?.ok_or(MarksError::NoCues)?;
    let format = chunks.load(source, b"fmt ")?.unwrap_or_default();
    let unit = Unit::samples_at(Form::Riff.field(&format, 4, 4).unwrap_or(0) as u32, rate);

    let notes = chunks.load_list(source, b"adtl")?;
    let (mut labels, mut lengths) = (HashMap::new(), HashMap::new());
    for (kind, place) in list_items(&notes) {
        let note = &notes[place];
        match (&kind, Form::Riff.field(note, 0, 4)) {
            (b"labl", Some(id)) => drop(labels.insert(id, text(&note[4..]))),
            (b"ltxt", Some(id)) => {
                lengths.extend(Form::Riff.field(note, 4, 4).map(|length| (id, length)))
            }
            _ => {}
        }
    }
    let markers = points(&cues).map(|(id, start)| {
        let end = start + lengths.get(&id).map_or(0, |&length| length as i64);
        Marker {
            mark: mark(Channels::All, unit.count(start), unit.count(end), rate),
            label: labels.remove(&id).unwrap_or_default(),
        }
    });
    Ok(markers.collect())
}
