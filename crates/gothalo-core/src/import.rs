//! Takes in the Go bridge's `devices.json` and `timeline.json`, once, and leaves them as they are.
//!
//! That a file was taken in is noted both in the store and beside the file. Either note is enough,
//! so a device that was revoked here stays revoked when the store is lost, or is copied without it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::push::{Target, cut};
use crate::secret::hash;
use crate::store::{cannot_open, private_file};
use crate::timeline::{self, Entry};
use crate::{ErrorKind, PaneRef, Result, Secret};

/// Bytes in one file. A full timeline has a fiftieth of this.
const MAX_FILE: u64 = 16 * 1024 * 1024;
/// Characters of a device's name that are kept. The Go bridge took any length.
const NAME_CHARS: usize = 200;

const NOTE: &str = "gothalo has taken in the file of this name, and will not read it again.\n\
                    Keep this note for as long as you keep that file.\n";

#[derive(Deserialize)]
#[serde(expecting = "a device, such as {\"id\": …, \"bearer\": …}")]
struct GoDevice {
    id: String,
    bearer: Secret,
    name: Option<String>,
    fcm_token: Option<Secret>,
    paired_at: Option<Timestamp>,
    last_seen: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(expecting = "an entry, such as {\"ts\": …, \"pane\": …, \"to\": …}")]
struct GoEntry {
    ts: i64,
    pane: PaneRef,
    to: String,
    agent: Option<String>,
    workspace: Option<String>,
    title: Option<String>,
    from: Option<String>,
    prev_ms: Option<i64>,
}

/// A devices file that cannot be read stops the start, since every phone would be locked out. A
/// timeline is not worth that.
pub(crate) fn run(db: &mut Connection, dir: &Path) -> Result<()> {
    once(db, dir, "devices.json", add_devices)?;
    if let Err(error) = once(db, dir, "timeline.json", add_entries) {
        tracing::warn!("{error}");
    }
    Ok(())
}

fn once<T: DeserializeOwned>(
    db: &mut Connection,
    dir: &Path,
    name: &str,
    add: impl FnOnce(&Connection, Vec<T>) -> Result<usize>,
) -> Result<()> {
    let path = dir.join(name);
    if !path.try_exists().map_err(cannot_open(&path))? {
        return Ok(());
    }
    let note = path.with_extension("json.imported");
    let noted = note.try_exists().map_err(cannot_open(&note))?;
    let tx = db.transaction()?;
    let is_new = tx.execute("INSERT OR IGNORE INTO imports VALUES (?)", [name])? > 0;
    if is_new && noted {
        tracing::warn!(
            "an earlier store took in {}, so it is not read again: it may hold what has been removed since",
            path.display()
        );
    } else if is_new {
        let counts = read(&path).and_then(|all| Ok((all.len(), add(&tx, all)?)));
        let (found, taken) = counts.map_err(|why| {
            why.kind().because(format_args!(
                "cannot take in {}: {why}; mend it, or move it away",
                path.display()
            ))
        })?;
        tracing::info!(
            "took in {taken} of the {found} records in {}",
            path.display()
        );
    }
    tx.commit()?;
    if !noted {
        let mut file = private_file(&note)?;
        file.write_all(NOTE.as_bytes())
            .and_then(|()| file.sync_all())
            .map_err(cannot_open(&note))?;
    }
    Ok(())
}

/// Go writes an empty list as `null`.
fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let invalid = |why: &dyn std::fmt::Display| ErrorKind::Invalid.because(why);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| invalid(&error))?;
    // The size comes first, since the limit may fall inside a character.
    if bytes.len() as u64 > MAX_FILE {
        return Err(invalid(&"it is over 16 MiB"));
    }
    let text = io::read_to_string(&bytes[..]).map_err(|error| invalid(&error))?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        // The Go bridge never leaves it so. A failed copy does, and must not count as taken in.
        return Err(invalid(&"it is empty"));
    }
    let records: Option<Vec<T>> = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    Ok(records.unwrap_or_default())
}

fn add_devices(db: &Connection, mut devices: Vec<GoDevice>) -> Result<usize> {
    // Go's zero time, in the year 1, means never.
    let unix_ms = |time: Option<Timestamp>| Some(time?.as_millisecond()).filter(|ms| *ms > 0);
    // A push token belongs to the device that gave it last.
    devices.sort_by_key(|device| device.paired_at);
    let mut count = 0;
    for device in devices {
        let id = device.id.trim();
        if id.is_empty() || id.contains(char::is_control) {
            return Err(ErrorKind::Invalid.because(format_args!("{id:?} is not a device's id")));
        }
        // A record without a bearer only receives alerts, and the empty token must open nothing.
        let bearer = match device.bearer.expose().trim() {
            "" => Secret::random::<32>(),
            bearer => bearer.into(),
        };
        let name = device.name.unwrap_or_default();
        let name = match name.replace(char::is_control, " ").trim() {
            "" => "device".to_owned(),
            name => cut(name, NAME_CHARS),
        };
        let added = db.execute(
            "INSERT OR IGNORE INTO devices (id, name, bearer_hash, paired_at, last_seen)
             VALUES (?, ?, ?, ?, ?)",
            params![
                id,
                name,
                hash(bearer.expose()),
                unix_ms(device.paired_at).unwrap_or_else(crate::clock::unix_ms),
                unix_ms(device.last_seen)
            ],
        )?;
        if added == 0 {
            tracing::warn!("device {id} is left out: another has its id or its bearer");
            continue;
        }
        count += 1;
        let token = device.fcm_token.as_ref().map(|token| token.expose().trim());
        if let Some(token) = token.filter(|token| !token.is_empty()) {
            crate::alerts::register(db, id, &Target::Fcm(token.into()))?;
        }
    }
    Ok(count)
}

fn add_entries(db: &Connection, entries: Vec<GoEntry>) -> Result<usize> {
    let entries = entries.into_iter().map(|entry| Entry {
        ts: entry.ts,
        session: entry.pane.session().into(),
        pane: entry.pane,
        agent: entry.agent.unwrap_or_default(),
        workspace: entry.workspace.unwrap_or_default(),
        title: entry.title.unwrap_or_default(),
        from: entry.from.filter(|from| !from.is_empty()),
        to: entry.to,
        prev_ms: entry.prev_ms,
    });
    Ok(timeline::prepend(db, entries.collect())?)
}
