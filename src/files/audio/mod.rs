//! Audio files, read and written in blocks so that memory does not grow with their length.
//!
//! Blocks hold interleaved samples in the file's own [`Encoding`]. A sample that nobody sets is
//! never converted, so it comes out as it went in, whatever its precision.

mod aiff;
mod container;
mod cuts;
mod decoder;
mod difference;
mod encoding;
mod error;
mod ffmpeg;
mod flac;
mod flac_writer;
mod history;
mod layout;
mod lossy;
mod mp4;
mod ogg;
mod packets;
mod pcm;
mod reader;
mod refresh;
mod remux;
mod samples;
mod signature;
mod spec;
mod tags;
mod wav;
mod writer;

pub use container::{Container, has_audio_extension, has_lossy_extension};
pub use cuts::{Cuts, Insertion};
pub use difference::write_difference;
pub use encoding::{Encoding, Number};
pub use error::AudioError;
pub use reader::Reader;
pub use remux::Remux;
pub use samples::Samples;
pub use signature::looks_like_audio;
pub use spec::Spec;
pub use tags::Tags;
pub use writer::Writer;
