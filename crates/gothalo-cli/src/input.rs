//! Reads text that a person hands to a command.

use std::io::Read;

use anyhow::{Context, Result, ensure};

/// All of `source`, without a byte order mark, unless it is over this many MiB.
pub(crate) fn read_text(source: impl Read, mebibytes: u64) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), mebibytes << 20);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    // The size comes first, since the limit may fall inside a character.
    ensure!(bytes.len() as u64 <= limit, "it is over {mebibytes} MiB");
    let text = str::from_utf8(&bytes).ok().context("save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
