//! Marker files, and for the `lacuna` command audio files and reports.

mod bytes;
mod chunks;
mod cues;
mod form;
pub mod marks;
#[cfg(feature = "cli")]
mod name;
mod trailer;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod audio;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod report;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use name::name_of;

use std::fs::File;
use std::io;
use std::path::Path;

/// Opens a regular file. A pipe would wait for its writer, and the readers need to seek.
fn open(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("this is no regular file"));
    }
    File::open(path)
}
