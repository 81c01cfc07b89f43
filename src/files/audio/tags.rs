//! The descriptive tags that carry over from one kind of file to another.

use std::io::{self, Cursor, Read, Seek};

use symphonia::core::io::MediaSourceStream;
use symphonia::core::meta::{MetadataReader, StandardTag, Tag};
use symphonia::default::meta::Id3v2Reader;

use crate::files::bytes::text;
use crate::files::chunks::{Chunks, list_items};
use crate::files::form::{Form, Id};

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
/// The item in which FFmpeg and others put the track number.
const WAV_PART: (&str, &Id) = ("TRACKNUMBER", b"IPRT");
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
            for (id, place) in list_items(chunks.form, &list) {
                let known = WAV_ITEMS
                    .iter()
                    .chain([&WAV_PART])
                    .find(|(_, item)| **item == id);
                tags.extend(known.map(|(name, _)| ((*name).to_owned(), text(&list[place]))));
            }
        }
        // An ID3 tag states its encoding and is what players show, so its values win.
        let mut all = Self::default();
        for id in [b"ID3 ", b"id3 "] {
            // A tag too large to load is no reason to give up the audio.
            let chunk = chunks.load(source, id).ok().flatten();
            all.0
                .extend(chunk.and_then(Self::from_id3).unwrap_or_default().0);
        }
        for (name, value) in tags {
            if all.get(&name).is_none() {
                all.0.push((name, value));
            }
        }
        Ok(all)
    }

    fn from_id3(bytes: Vec<u8>) -> Option<Self> {
        let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let read = Id3v2Reader::try_new(stream, Default::default())
            .and_then(|mut reader| reader.read_all());
        Some(Self::from_decoded(&read.ok()?.revision.media.tags))
    }

    /// Those of the decoder library's tags that have a Vorbis comment name here.
    pub(super) fn from_decoded(tags: &[Tag]) -> Self {
        Self(tags.iter().filter_map(vorbis_tag).collect())
    }

    /// Those of ffprobe's tags that have a Vorbis comment name here.
    pub(super) fn from_probed<'a>(tags: impl Iterator<Item = (&'a String, &'a String)>) -> Self {
        let named = tags.filter_map(|(name, value)| {
            let name = name.to_ascii_uppercase();
            let name = match name.as_str() {
                "ALBUM_ARTIST" => "ALBUMARTIST",
                "TRACK" => "TRACKNUMBER",
                "DISC" => "DISCNUMBER",
                "COMPOSER" => "COMPOSER",
                name => WAV_ITEMS.iter().find(|(known, _)| *known == name)?.0,
            };
            Some((name.to_owned(), value.clone()))
        });
        Self(named.collect())
    }

    /// The tags that a form has room for, under its names for them.
    pub(super) fn for_form(&self, form: Form) -> impl Iterator<Item = (&'static Id, &str)> {
        let known: &[_] = if form == Form::Aiff {
            &AIFF_CHUNKS
        } else {
            &WAV_ITEMS
        };
        known.iter().filter_map(|&(name, id)| {
            // The Vorbis specification's own name for a comment.
            let description = || self.get("DESCRIPTION").filter(|_| name == "COMMENT");
            Some((id, self.get(name).or_else(description)?))
        })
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

fn vorbis_tag(tag: &Tag) -> Option<(String, String)> {
    // FFmpeg writes an ID3 comment as a user's own text of this name.
    let mut descriptions = tag.raw.sub_fields.iter().flatten();
    if tag.raw.key == "TXXX"
        && descriptions.any(|field| field.value.to_string().eq_ignore_ascii_case("comment"))
    {
        return Some(("COMMENT".to_owned(), tag.raw.value.to_string()));
    }
    let (name, value) = match tag.std.as_ref()? {
        StandardTag::TrackTitle(value) => ("TITLE", value.to_string()),
        StandardTag::Artist(value) => ("ARTIST", value.to_string()),
        StandardTag::Album(value) => ("ALBUM", value.to_string()),
        StandardTag::AlbumArtist(value) => ("ALBUMARTIST", value.to_string()),
        StandardTag::Composer(value) => ("COMPOSER", value.to_string()),
        StandardTag::RecordingDate(value) | StandardTag::ReleaseDate(value) => {
            ("DATE", value.to_string())
        }
        StandardTag::RecordingYear(year) => ("DATE", year.to_string()),
        StandardTag::Genre(value) => ("GENRE", value.to_string()),
        StandardTag::TrackNumber(number) => ("TRACKNUMBER", number.to_string()),
        StandardTag::DiscNumber(number) => ("DISCNUMBER", number.to_string()),
        StandardTag::Copyright(value) => ("COPYRIGHT", value.to_string()),
        StandardTag::Comment(value) | StandardTag::Description(value) => {
            ("COMMENT", value.to_string())
        }
        _ => return None,
    };
    Some((name.to_owned(), value))
}
