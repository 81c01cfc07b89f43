//! The line that a repair adds to a BWF's coding history, in the form of EBU R 98.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;

use super::layout::PcmLayout;
use crate::files::bytes::write_at;

/// The fields of a `bext` chunk before its history.
const FIXED_BYTES: usize = 602;

pub(super) struct CodingHistory {
    /// The body of the `bext` chunk in the original.
    body: Range<u64>,
    /// Where in the body the old history ends.
    used_bytes: u64,
    line: String,
}

impl CodingHistory {
    /// The line for this file, if it is a BWF.
    pub(super) fn of(
        layout: &PcmLayout,
        source: &mut (impl Read + Seek),
    ) -> io::Result<Option<Self>> {
        let Some(chunk) = layout.chunks.named(b"bext").next() else {
            return Ok(None);
        };
        let body = chunk.load(source)?;
        let Some(mut old) = body.get(FIXED_BYTES..) else {
            return Ok(None);
        };
        old = old.split(|&byte| byte == 0).next().unwrap_or_default();
        let opening = if old.is_empty() || old.ends_with(b"\n") {
            ""
        } else {
            "\r\n"
        };
        let spec = layout.spec;
        let mode = match spec.channels {
            1 => "mono",
            2 => "stereo",
            _ => "multitrack",
        };
        let (hz, bits, version) = (
            spec.rate.hz(),
            spec.encoding.bits(),
            env!("CARGO_PKG_VERSION"),
        );
        Ok(Some(Self {
            body: chunk.body.clone(),
            used_bytes: (FIXED_BYTES + old.len()) as u64,
            line: format!(
                "{opening}A=PCM,F={hz},W={bits},M={mode},T=Lacuna {version}; dropouts repaired\r\n"
            ),
        }))
    }

    /// The bytes to add to the original and their place, unless the chunk has room to spare.
    pub(super) fn room(&self) -> Option<(u64, Vec<u8>)> {
        let end = self.body.start + self.used_bytes + self.line.len() as u64;
        // An even number, so that the chunk's pad byte stays right.
        let missing = end.saturating_sub(self.body.end).next_multiple_of(2);
        (missing > 0).then(|| (self.body.end, vec![0; missing as usize]))
    }

    /// Writes the line into a copy that has the room.
    pub(super) fn write(&self, file: &mut File, copy: &PcmLayout) -> io::Result<()> {
        let Some(chunk) = copy.chunks.named(b"bext").next() else {
            return Ok(());
        };
        let Range { start, end } = chunk.body;
        write_at(file, start - 4, &copy.chunks.form.pack(&[(end - start, 4)]))?;
        // Stale text may follow the zero that ended the old history.
        let mut rest = self.line.clone().into_bytes();
        rest.resize((end - start - self.used_bytes) as usize, 0);
        write_at(file, start + self.used_bytes, &rest)
    }
}
