//! The descriptive tags that carry over from one kind of file to another.

use std::io::{self, Read, Seek};

use crate::files::chunks::{Chunks, Form, Id, list_items, text};

/// Vorbis comment names and their items in a WAV's `INFO` list.
const WAV_ITEMS: [(&str, &Id); 8] = [
    ("TITLE", b"INAM"),
    ("ARTIST", b"IART"),
    ("ALBUM", b"IPRD"),
    ("DATE", b"ICRD"),
    ("GENRE", b"IGNR"),
    ("TRACKNUMBER", b"ITRK"),
    ("COPYRIGHT", b"ICOP"),
    ("COMMENT", b"ICMT"),
];
/// Vorbis comment names and their chunks in an AIFF.
const AIFF_CHUNKS: [(&str, &Id); 4] = [
    ("TITLE", b"NAME"),
    ("ARTIST", b"AUTH"),
    ("COPYRIGHT", b"(c) "),
    ("COMMENT", b"ANNO"),
];

/// Pairs of a Vorbis comment name, such as `TITLE`, and its value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(pub Vec<(String, String)>);

impl Tags {
    /// The tags of a WAV or AIFF file.
    pub(super) fn from_chunks(
        chunks: &Chunks,
        source: &mut (impl Read + Seek),
    ) -> io::Result<Self> {
        let mut tags = Vec::new();
        if chunks.form == Form::Aiff {
            for (name, id) in AIFF_CHUNKS {
                tags.extend(
                    chunks
                        .load(source, id)?
                        .map(|value| (name.to_owned(), text(&value))),
                );
            }
        } else {
            let list = chunks.load_list(source, b"INFO")?;
            for (id, place) in list_items(&list) {
                let known = WAV_ITEMS.iter().find(|(_, item)| **item == id);
                tags.extend(known.map(|(name, _)| ((*name).to_owned(), text(&list[place]))));
            }
        }
        Ok(Self(tags))
    }

    /// The tags that a form has room for, under its names for them.
    pub(super) fn for_form(&self, form: Form) -> impl Iterator<Item = (&'static Id, &str)> {
        let known: &[_] = if form == Form::Aiff {
            &AIFF_CHUNKS
        } else {
            &WAV_ITEMS
        };
        known
            .iter()
            .filter_map(|&(name, id)| Some((id, self.get(name)?)))
    }

    /// The first value of a tag.
    pub fn get(&self, name: &str) -> Option<&str> {
        let tag = self
            .0
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name));
        tag.map(|(_, value)| value.as_str())
    }
}
