//! OpenCode: version 2's service on this machine or, without it, either version's database.

mod form;
mod messages;
mod part;
mod parts;
mod served;
mod service;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;

pub(crate) use self::form::{Form, Settled};
pub(super) use self::messages::Messages;
pub(super) use self::parts::Parts;
pub(super) use self::served::Served;
pub(super) use self::service::Service;
use super::conversation::blocking;
use super::locate::{Place, Search};
use super::{TranscriptError, database};
use crate::outbound::Outbound;

pub(super) async fn find(
    search: Search,
    outbound: Option<&Arc<dyn Outbound>>,
) -> Result<Place, TranscriptError> {
    let usual = search
        .directory(&["XDG_DATA_HOME"], ".local/share")?
        .join("opencode");
    let database = search
        .variable("OPENCODE_DATA_DIR")
        .unwrap_or(usual)
        .join("opencode.db");
    let file = service_file(&search)?;
    if let Some(outbound) = outbound {
        let service = Service::new(file.clone(), Arc::clone(outbound));
        match service.session(&search.cwd, search.id.as_deref()).await {
            Ok(id) => return Ok(Place::OpenCodeService(file, database, id)),
            Err(error) => tracing::trace!(%error, "OpenCode's service does not have the session"),
        }
    }
    let id = search.id.ok_or(TranscriptError::NotFound)?;
    blocking(move || in_database(database, id)).await
}

fn service_file(search: &Search) -> Result<PathBuf, TranscriptError> {
    Ok(search
        .directory(&["XDG_STATE_HOME"], ".local/state")?
        .join("opencode/service.json"))
}

/// Where a database keeps a session. One that was upgraded has the tables of both versions.
pub(super) fn in_database(path: PathBuf, id: String) -> Result<Place, TranscriptError> {
    let db = database::open(&path)?;
    for table in session_tables(&db)? {
        if db
            .prepare(&format!("SELECT 1 FROM {table} WHERE id = ?1"))?
            .exists([&id])?
        {
            let place = if table == "session" {
                Place::OpenCodeParts
            } else {
                Place::OpenCodeMessages
            };
            return Ok(place(path, id));
        }
    }
    Err(TranscriptError::NotFound)
}

/// The sessions in a database, the newest first.
pub(super) fn sessions(path: &Path) -> Result<Vec<String>, TranscriptError> {
    let db = database::open(path)?;
    let mut ids: Vec<String> = Vec::new();
    for table in session_tables(&db)? {
        ids.extend(database::column(
            &db,
            &format!("SELECT id FROM {table} ORDER BY rowid DESC"),
            [],
        )?);
    }
    let mut seen = std::collections::HashSet::new();
    ids.retain(|id| seen.insert(id.clone()));
    Ok(ids)
}

fn session_tables(db: &Connection) -> rusqlite::Result<Vec<String>> {
    let sql =
        "SELECT name FROM sqlite_schema WHERE name IN ('session', 'session_v2') ORDER BY name DESC";
    database::column(db, sql, [])
}
