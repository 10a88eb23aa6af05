//! Checks a store before anything is written to it, and brings it to the newest format.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode};
use rusqlite_migration::{M, Migrations};

use super::{cannot_open, private_file};
use crate::{ErrorKind, Result};

/// Why a store is not used.
enum Unfit {
    Newer(usize),
    Damaged(String),
    Unreadable(String),
}

impl From<rusqlite::Error> for Unfit {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// Opens the store at `path`. One that is newer or damaged is refused, with not a byte changed.
pub(super) fn open(path: &Path, formats: &[M<'_>]) -> Result<Connection> {
    let refusal = |unfit| match unfit {
        Unfit::Newer(format) => ErrorKind::Conflict.because(format_args!(
            "{} has format {format}, from a newer gothalo",
            path.display()
        )),
        Unfit::Damaged(why) => cannot_open(path)(format_args!(
            "it is damaged ({why}), and was left as it is. Restore it from a backup, or move \
             gothalo.db* away and pair your devices again"
        )),
        Unfit::Unreadable(why) => cannot_open(path)(why),
    };
    // SQLite gives its journal the mode of this file.
    private_file(path)?;
    let (mut db, format) = inspect(path, formats).map_err(refusal)?;
    if (1..formats.len()).contains(&format) {
        keep_copy(&db, &path.with_extension(format!("format-{format}.db")))?;
    }
    // A pairing that was acknowledged must outlive a power cut, hence FULL.
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF",
    )
    .map_err(cannot_open(path))?;
    // With foreign keys on, a migration that rebuilds a table would delete what refers to it.
    Migrations::from_slice(formats)
        .to_latest(&mut db)
        .map_err(cannot_open(path))?;
    db.pragma_update(None, "foreign_keys", true)
        .map_err(cannot_open(path))?;
    Ok(db)
}

/// Gives the connection and the store's format, which is 0 for a new one. It only reads.
fn inspect(path: &Path, formats: &[M<'_>]) -> Result<(Connection, usize), Unfit> {
    let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
    let has_journal = size(&path.with_extension("db-wal")) > 0;
    if has_journal && size(path) == 0 {
        // SQLite would take it for a new store, and delete the journal.
        return Err(Unfit::Damaged("it is empty, but its journal is not".into()));
    }
    let db = Connection::open(path)?;
    // Closing would otherwise copy the journal of a bridge that was killed into the file.
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_journal)?;

    let number: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let format =
        usize::try_from(number).map_err(|_| Unfit::Damaged(format!("its format is {number}")))?;
    if format > formats.len() {
        return Err(Unfit::Newer(format));
    }
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        let finding = verdict.lines().last().unwrap_or_default();
        return Err(Unfit::Damaged(finding.to_owned()));
    }
    let found = columns(&db)?;
    if format == 0 && !found.is_empty() {
        return Err(Unfit::Damaged("it holds tables, but no format".into()));
    }
    if format > 0 {
        let mut model = Connection::open_in_memory()?;
        Migrations::from_slice(formats)
            .to_version(&mut model, format)
            .map_err(|error| Unfit::Unreadable(error.to_string()))?;
        if let Some(missing) = columns(&model)?.difference(&found).next() {
            return Err(Unfit::Damaged(format!("it lacks the column {missing}")));
        }
    }
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok((db, format))
}

fn columns(db: &Connection) -> rusqlite::Result<BTreeSet<String>> {
    let mut query = db.prepare(
        "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
         WHERE t.type = 'table'",
    )?;
    query.query_map([], |row| row.get(0))?.collect()
}

/// Leaves the store as it was beside it, since the release that wrote it will refuse the new format.
fn keep_copy(db: &Connection, copy: &Path) -> Result<()> {
    private_file(copy)?.set_len(0).map_err(cannot_open(copy))?;
    db.execute(
        "VACUUM INTO CAST(? AS TEXT)",
        [copy.as_os_str().as_encoded_bytes()],
    )
    .map_err(cannot_open(copy))?;
    tracing::info!(
        "the store moves to a newer format; {} is a copy of the old one",
        copy.display()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::FORMATS;
    use super::*;

    /// Today's formats and one more, since a migration cannot be tried on the newest.
    fn followed_by(step: &'static str) -> Vec<M<'static>> {
        [FORMATS, &[M::up(step)]].concat()
    }

    fn with_one_device(path: &Path) {
        let rows = "INSERT INTO devices (id, name, bearer_hash, paired_at) VALUES ('a', 'Pixel', x'01', 1);
                    INSERT INTO push_targets VALUES ('a', 'fcm', 'token', NULL)";
        open(path, FORMATS).unwrap().execute_batch(rows).unwrap();
    }

    fn name_and_token(db: &Connection) -> String {
        let query = "SELECT name || ' ' || address FROM devices JOIN push_targets ON device = id";
        db.query_row(query, [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn a_migration_keeps_the_rows_and_leaves_a_copy_for_the_older_release() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("gothalo.db");
        with_one_device(&path);
        let rebuild = "CREATE TABLE new (id TEXT PRIMARY KEY, name TEXT, colour TEXT);
                       INSERT INTO new SELECT id, name, 'red' FROM devices;
                       DROP TABLE devices; ALTER TABLE new RENAME TO devices";
        let newer = open(&path, &followed_by(rebuild)).unwrap();
        assert_eq!(name_and_token(&newer), "Pixel token");
        assert!(columns(&newer).unwrap().contains("devices.colour"));
        drop(newer);

        let refusal = open(&path, FORMATS).unwrap_err().to_string();
        assert!(refusal.ends_with("from a newer gothalo"), "{refusal}");
        let copy = format!("gothalo.format-{}.db", FORMATS.len());
        let older = open(&dir.path().join(copy), FORMATS).unwrap();
        assert_eq!(name_and_token(&older), "Pixel token");
    }

    #[test]
    fn a_migration_that_fails_half_way_changes_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("gothalo.db");
        with_one_device(&path);
        let failing = followed_by("DELETE FROM devices; DELETE FROM no_such_table");
        // The second attempt finds the copy that the first one left.
        for _ in 0..2 {
            let refusal = open(&path, &failing).unwrap_err().to_string();
            assert!(refusal.contains("no_such_table"), "{refusal}");
        }
        assert_eq!(
            name_and_token(&open(&path, FORMATS).unwrap()),
            "Pixel token"
        );
    }
}
