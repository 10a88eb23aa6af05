//! `config.json`: reading it, and adding to it without losing anything.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gothalo_core::Secret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::alerts::PushSettings;

/// The file's keys. `null` and an empty string both mean "not set".
#[derive(Default, Deserialize)]
pub(super) struct ConfigFile {
    pub(super) data_dir: Option<String>,
    pub(super) admin_token: Option<Secret>,
    pub(super) server_id: Option<String>,
    pub(super) server_name: Option<String>,
    pub(super) transport: Option<Transport>,
    pub(super) push: Option<PushSettings>,
}

#[derive(Default, Deserialize)]
pub(super) struct Transport {
    pub(super) addr: Option<String>,
    pub(super) public_url: Option<String>,
    pub(super) allowed_origins: Option<Vec<String>>,
}

/// A file that is missing or blank has no keys.
pub(super) fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(text)
        .with_context(|| format!("{} is not a valid configuration", path.display()))
}

/// Rewrites the file in one step, readable only by its owner, keeping every key that `edit` leaves.
pub(crate) fn edit(path: &Path, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
    let mut keys = read(path)?;
    edit(&mut keys);
    // A link, as dotfile managers make, stays a link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| PathBuf::from(path));
    let save = || {
        let dir = target.parent().unwrap_or(Path::new("/"));
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        writeln!(file, "{:#}", Value::Object(keys))?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        anyhow::Ok(())
    };
    save().with_context(|| format!("cannot write {}", path.display()))
}
