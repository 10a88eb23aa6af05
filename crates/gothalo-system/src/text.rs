//! Reads small files that people and other programs wrote.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

/// Bytes of a settings file that are read. Real ones have a few thousand.
const MAX_JSON: u64 = 4 << 20;

/// The first `limit` bytes of a regular file, without a byte order mark.
pub(crate) fn read_start(path: &Path, limit: u64) -> Option<String> {
    // Opening a pipe would wait for ever.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

/// A file's JSON, or null if it has none.
pub(crate) fn read_json(path: &Path) -> Value {
    let parsed = read_start(path, MAX_JSON).and_then(|text| serde_json::from_str(&text).ok());
    parsed.unwrap_or_default()
}
