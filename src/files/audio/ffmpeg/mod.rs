//! The formats that the user's `ffmpeg` and `ffprobe` programs read.

mod holes;
mod probe;
mod program;
mod speakers;
mod track;

pub(super) use probe::{Probe, Stream};
pub(super) use program::{Program, url};
pub(super) use track::FfmpegTrack;
