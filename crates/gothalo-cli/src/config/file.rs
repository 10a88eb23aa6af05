//! `config.json`: reading it, and adding to it without losing anything.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys;
use crate::alerts::PushSettings;

/// Bytes in the file. A real one has a thousandth of this.
const MAX_FILE: u64 = 1024 * 1024;

/// The file's keys. Its default value, as JSON, is the list of keys and of their types.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ConfigFile {
    pub(super) data_dir: String,
    pub(super) admin_token: String,
    pub(super) server_id: String,
    pub(super) server_name: String,
    pub(super) transport: Transport,
    pub(super) push: PushSettings,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Transport {
    pub(super) mode: String,
    pub(super) addr: String,
    pub(super) public_url: String,
    pub(super) allowed_origins: Vec<String>,
    pub(super) allowed_hosts: Vec<String>,
    pub(super) tailscale: bool,
    pub(super) tls_cert: String,
    pub(super) tls_key: String,
}

/// The keys, and a warning for each that has no effect. A file that is missing or blank has none.
pub(super) fn read(path: &Path) -> Result<(ConfigFile, Vec<String>)> {
    let (text, _) = parse(path)?;
    let (known, warnings) =
        keys::sift(&text, &json!(ConfigFile::default())).with_context(|| invalid(path))?;
    let placed = |warning| format!("{}, {warning}", path.display());
    Ok((
        serde_json::from_value(known).with_context(|| invalid(path))?,
        warnings.into_iter().map(placed).collect(),
    ))
}

fn invalid(path: &Path) -> String {
    format!("{} is not a valid configuration", path.display())
}

fn parse(path: &Path) -> Result<(String, Value)> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        read => drop(read.with_context(|| format!("cannot read {}", path.display()))?),
    }
    // The size comes first, since the limit may fall inside a character.
    ensure!(
        bytes.len() as u64 <= MAX_FILE,
        "{}: it is over 1 MiB",
        invalid(path)
    );
    let Ok(text) = String::from_utf8(bytes) else {
        bail!("{}: save it as UTF-8", invalid(path))
    };
    let text = match text.trim_start_matches('\u{feff}') {
        blank if blank.trim().is_empty() => "{}",
        text => text,
    };
    let value = serde_json::from_str(text).map_err(|error| {
        // serde_json says only what it expected there.
        let line = text.lines().nth(error.line().saturating_sub(1));
        let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
        let hint = match rest.and_then(|rest| rest.chars().next()) {
            Some('/' | '#') => "; JSON takes no comments",
            Some('\'') => "; JSON takes only double quotes",
            _ => "",
        };
        anyhow!("{}: {error}{hint}", invalid(path))
    })?;
    Ok((text.to_owned(), value))
}

/// Sets keys such as `push.project_id`, and keeps every other.
pub(crate) fn save(path: &Path, changes: &[(&str, &str)]) -> Result<()> {
    let (_, mut all) = parse(path)?;
    for (key, value) in changes {
        let mut place = &mut all;
        for name in key.split('.') {
            ensure!(place.is_object() || place.is_null(), invalid(path));
            let mut written = place.as_object().into_iter().flat_map(|keys| keys.keys());
            let written = written.rfind(|written| written.eq_ignore_ascii_case(name));
            let name = written.map_or(name, String::as_str).to_owned();
            place = &mut place[name];
        }
        *place = (*value).into();
    }
    write_private(path, &format!("{all:#}\n"))
}

/// Replaces a file in one step, readable only by its owner.
pub(crate) fn write_private(path: &Path, text: &str) -> Result<()> {
    // A link, as dotfile managers make, stays a link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| PathBuf::from(path));
    let write = || {
        let dir = target.parent().unwrap_or(Path::new("/"));
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
