//! Writes a marker file without putting any other file at risk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::dsp::SampleRate;
use crate::files::marks::{self, Layout};
use crate::stream::Gap;

/// The extensions of lists of marks in text.
pub const LIST_EXTENSIONS: [&str; 3] = ["csv", "tsv", "txt"];

/// The last part of a path.
pub fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.display().to_string()
}

/// Opening a pipe or a device might never return.
pub fn check_ordinary(path: &Path) -> io::Result<()> {
    match path.exists() && !path.is_file() {
        true => Err(io::Error::other("not an ordinary file")),
        false => Ok(()),
    }
}

/// Writes to the path that the user chose, and agreed to replace, and returns the file's path. The
/// file appears whole or not at all, so a failure leaves any old one as it was.
pub fn export(
    chosen: &Path,
    layout: Layout,
    rate: SampleRate,
    gaps: &[Gap],
) -> io::Result<PathBuf> {
    check_ordinary(chosen)?;
    let extension = chosen.extension().unwrap_or_default();
    let is_list = LIST_EXTENSIONS
        .iter()
        .any(|list| extension.eq_ignore_ascii_case(list));
    let path = match is_list {
        // Replacing a link means replacing the file that it points to.
        true => fs::canonicalize(chosen).unwrap_or_else(|_| chosen.to_owned()),
        // So that a slip in the name cannot replace a recording.
        false => chosen.with_added_extension(layout.extension()),
    };
    let folder = path.parent().unwrap_or(&path);
    // Created this way, the file gets the user's usual permissions and not a temporary file's.
    let draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(&path) {
        if !is_list {
            return Err(io::Error::other(format!("{} already exists", name(&path))));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    marks::write(draft.as_file(), layout, rate, gaps)?;
    draft.persist(&path)?;
    Ok(path)
}
