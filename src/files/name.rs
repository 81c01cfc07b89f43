//! The name of a file as text.

use std::path::Path;

/// The path with `%` and two digits for each byte that is not UTF-8, so that no two look alike.
pub fn name_of(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    let parts = chunks.flat_map(|chunk| {
        let escapes = chunk.invalid().iter().map(|byte| format!("%{byte:02X}"));
        [chunk.valid().to_owned()].into_iter().chain(escapes)
    });
    parts.collect()
}
