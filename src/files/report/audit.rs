//! What became of all inputs of a call.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::collector::MAX_PICTURES;
use super::sound::MAX_SOUND_BYTES;
use super::{Findings, Tally};

/// The SHA-256 of a file, in hexadecimal.
pub fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (
        BufReader::<File>::with_capacity(1 << 18, crate::files::open(path)?),
        Sha256::new(),
    );
    while let bytes @ [_, ..] = file.fill_buf()? {
        digest.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    Ok(digest
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// What became of one input.
pub struct FileResult {
    /// The file that was read.
    pub input: PathBuf,
    /// Its [`sha256`], if it could be read.
    pub input_sha256: Option<String>,
    /// Where its result was written.
    pub output: Option<PathBuf>,
    /// The [`sha256`] of that.
    pub output_sha256: Option<String>,
    /// The gaps of each audio track, or why it failed.
    pub result: Result<Vec<Findings>, String>,
}

impl FileResult {
    /// The audio tracks, of which a file that failed has none.
    pub fn tracks(&self) -> &[Findings] {
        self.result.as_deref().unwrap_or_default()
    }

    /// The counts for a summary.
    pub fn tally(&self) -> Tally {
        self.tracks().iter().map(Findings::tally).sum()
    }

    /// What the user should know about the file, each thing once.
    pub fn notices(&self) -> Vec<&str> {
        let mut notices = Vec::new();
        for notice in self.tracks().iter().flat_map(|track| &track.notices) {
            if !notices.contains(&notice.as_str()) {
                notices.push(notice);
            }
        }
        notices
    }
}

/// What became of all inputs.
#[derive(Default)]
pub struct Audit {
    /// The name and the value of each setting.
    pub(super) settings: Vec<(String, String)>,
    entries: BTreeMap<usize, FileResult>,
    pictures: usize,
    sound_bytes: usize,
}

impl Audit {
    /// A call with these settings, each a name and its value, that has done nothing yet.
    pub fn new(settings: Vec<(String, String)>) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Adds the entry that is listed in place number `index`, without what a page has no room for.
    pub fn insert(&mut self, index: usize, mut entry: FileResult) {
        for row in entry
            .result
            .iter_mut()
            .flatten()
            .flat_map(|track| &mut track.rows)
        {
            self.pictures += usize::from(row.picture.is_some());
            self.sound_bytes += row.sound.as_ref().map_or(0, |sound| sound.bytes());
            row.picture.take_if(|_| self.pictures > MAX_PICTURES);
            row.sound.take_if(|_| self.sound_bytes > MAX_SOUND_BYTES);
        }
        self.entries.insert(index, entry);
    }

    /// The entries, in order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &FileResult> {
        self.entries.values()
    }

    /// The counts for a summary.
    pub fn tally(&self) -> Tally {
        self.entries().map(FileResult::tally).sum()
    }
}
