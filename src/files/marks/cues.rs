//! The cues inside a WAV file.

use std::collections::HashMap;
use std::io::{Read, Seek};

use super::MarksError;
use super::entry::{End, Entries, Entry};
use super::time::Time;
use crate::files::bytes::text;
use crate::files::chunks::{Chunks, list_items};
use crate::files::cues::{loops, points};

/// A header that states a lower rate is wrong.
const MIN_HZ: u32 = 1000;

pub(super) fn read(source: &mut (impl Read + Seek)) -> Result<Entries, MarksError> {
    let chunks = Chunks::read(source)?;
    let form = chunks.form;
    let cues = chunks.load(source, b"cue ")?.ok_or(MarksError::NoCues)?;
    let format = chunks.load(source, b"fmt ")?.unwrap_or_default();
    let hz = form
        .field(&format, 4, 4)
        .map(|hz| hz as u32)
        .filter(|&hz| hz >= MIN_HZ);

    let notes = chunks.load_list(source, b"adtl")?;
    let (mut labels, mut lengths) = (HashMap::new(), HashMap::new());
    for (kind, place) in list_items(form, &notes) {
        let note = &notes[place];
        match (&kind, form.field(note, 0, 4)) {
            (b"labl", Some(id)) => drop(labels.insert(id, text(&note[4..]))),
            (b"ltxt", Some(id)) => {
                lengths.extend(form.field(note, 4, 4).map(|length| (id, length)))
            }
            _ => {}
        }
    }
    // REAPER keeps a region as a loop that has its cue's id and start.
    let sampler = chunks.load(source, b"smpl")?.unwrap_or_default();
    let ends: HashMap<_, _> = loops(form, &sampler)
        .filter_map(|at| {
            let field = |offset| form.field(&sampler, at + offset, 4);
            Some(((field(0)?, field(8)? as i64), field(12)? as i64))
        })
        .collect();
    let entries = points(form, &cues).map(|(id, start)| {
        let end = match lengths.get(&id) {
            Some(&length @ 1..) => start + length as i64,
            _ => ends.get(&(id, start)).map_or(start, |&end| end.max(start)),
        };
        let label = labels.remove(&id).unwrap_or_default();
        Ok(Entry::new(
            Time::Samples(start, hz),
            End::At(Time::Samples(end, hz)),
            label,
        ))
    });
    Ok([(String::new(), (1..).zip(entries).collect())].into())
}
