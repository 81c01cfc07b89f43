//! The families of chunked files, and how they store numbers.

/// The largest chunk that is loaded whole: room for half a million cues.
pub const MAX_LOADED_BYTES: u64 = 16 << 20;
/// The bytes before the first chunk.
pub const FORM_HEADER_BYTES: u64 = 12;
/// The bytes of a chunk before its body.
pub const CHUNK_HEADER_BYTES: u64 = 8;

/// A chunk's name.
pub type Id = [u8; 4];

/// The family of a chunked file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// WAV with 32-bit sizes.
    Riff,
    /// RF64 or BW64: WAV with 64-bit sizes in a `ds64` chunk.
    Rf64,
    /// WAV in big-endian byte order.
    Rifx,
    /// AIFF or AIFF-C.
    Aiff,
}

impl Form {
    /// The form of the file that starts with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match (head.get(..4)?, head.get(8..12)?) {
            (b"RIFF", b"WAVE") => Some(Self::Riff),
            (b"RF64" | b"BW64", b"WAVE") => Some(Self::Rf64),
            (b"RIFX", b"WAVE") => Some(Self::Rifx),
            (b"FORM", b"AIFF" | b"AIFC") => Some(Self::Aiff),
            _ => None,
        }
    }

    /// The unsigned field of `width` bytes at `at`, in this form's byte order.
    pub fn field(self, bytes: &[u8], at: usize, width: usize) -> Option<u64> {
        let field = bytes.get(at..at.checked_add(width)?)?.iter();
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        Some(match self {
            Self::Aiff | Self::Rifx => field.fold(0, append),
            Self::Riff | Self::Rf64 => field.rev().fold(0, append),
        })
    }

    /// The name of the chunk that holds the audio.
    pub fn audio_id(self) -> Id {
        match self {
            Self::Aiff => *b"SSND",
            Self::Riff | Self::Rf64 | Self::Rifx => *b"data",
        }
    }

    /// Pairs of a value and its width in bytes, in this form's byte order.
    #[cfg(feature = "cli")]
    pub fn pack(self, fields: &[(u64, usize)]) -> Vec<u8> {
        let field = |&(value, width): &(u64, usize)| match self {
            Self::Aiff | Self::Rifx => value.to_be_bytes()[8 - width..].to_vec(),
            Self::Riff | Self::Rf64 => value.to_le_bytes()[..width].to_vec(),
        };
        fields.iter().flat_map(field).collect()
    }

    /// A chunk with its header and pad byte.
    #[cfg(feature = "cli")]
    pub fn chunk(self, id: &Id, body: &[u8]) -> Vec<u8> {
        let size = self.pack(&[(body.len() as u64, 4)]);
        [id, &size[..], body, &[0][..body.len() % 2]].concat()
    }
}
