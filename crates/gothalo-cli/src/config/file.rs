//! `config.json`: reading it, and adding to it without losing anything.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use jsonc_parser::cst::{CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys;
use crate::alerts::PushSettings;
use crate::input::read_text;

/// MiB in the file. A real one has a thousandth of this.
const FILE_MIB: u64 = 1;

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
    parse(&json_text(path)?, path)
}

fn parse(text: &str, path: &Path) -> Result<(ConfigFile, Vec<String>)> {
    let (known, warnings) =
        keys::sift(text, &json!(ConfigFile::default())).with_context(|| invalid(path))?;
    let placed = |warning| format!("{}, {warning}", path.display());
    Ok((
        serde_json::from_value(known).with_context(|| invalid(path))?,
        warnings.into_iter().map(placed).collect(),
    ))
}

fn invalid(path: &Path) -> String {
    format!("{} is not a valid configuration", path.display())
}

/// The file's text, which is strict JSON.
fn json_text(path: &Path) -> Result<String> {
    let text = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error.into()),
        Ok(file) => read_text(file, FILE_MIB),
    };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    if text.trim().is_empty() {
        return Ok("{}\n".to_owned());
    }
    serde_json::from_str::<Value>(&text).map_err(|error| {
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
    Ok(text)
}

/// Sets keys such as `push.project_id`, and leaves the rest of the text as it is.
pub(crate) fn save(path: &Path, changes: &[(&str, &str)]) -> Result<()> {
    let text = json_text(path)?;
    // It may have been edited since it was loaded, and a section of another type would be replaced.
    parse(&text, path)?;
    let root = CstRootNode::parse(&text, &Default::default())?;
    for (key, value) in changes {
        let mut names = key.split('.');
        let name = names.next_back().unwrap_or(key);
        let inner = |section, name| property(&section, name).object_value_or_set();
        let section = names.fold(root.object_value_or_set(), inner);
        property(&section, name).set_value((*value).into());
    }
    write_private(path, &root.to_string())
}

/// The one of this name that counts when the file is read, or else a new one.
fn property(section: &CstObject, name: &str) -> CstObjectProp {
    let written = |it: &CstObjectProp| it.name()?.decoded_value().ok();
    let is_it = |it: &CstObjectProp| written(it).is_some_and(|it| it.eq_ignore_ascii_case(name));
    let last = section.properties().into_iter().rfind(is_it);
    last.unwrap_or_else(|| section.append(name, "".into()))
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
