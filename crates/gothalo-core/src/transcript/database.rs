//! A conversation in another program's SQLite database.
//!
//! The database is opened read-only, for one refresh at a time, and read by short statements
//! outside any transaction. Its owner is therefore never kept from writing or checkpointing.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Row};

use super::TranscriptError;
use super::entry::Entry;
use super::spool::Spool;
use super::store::{Head, Stamp, Store};

/// How long to wait for a database that its owner has locked. The next refresh tries again.
const BUSY: Duration = Duration::from_secs(2);
/// How long after a write the database is still looked at. A commit becomes visible through shared
/// memory, a moment after the last write that the file system reports.
pub(super) const SETTLING: Duration = Duration::from_millis(1500);

/// One agent's tables, and how far they have been read.
pub(super) trait Tables: Default + Send + 'static {
    /// Whether every row that was read is still there.
    fn is_intact(&self, db: &Connection, session: &str) -> rusqlite::Result<bool>;

    /// Copies what has become final since the last call.
    fn read_on(
        &mut self,
        db: &Connection,
        session: &str,
        spool: &mut Spool,
    ) -> Result<(), TranscriptError>;
}

pub(super) struct Database<T> {
    path: PathBuf,
    session: String,
    tables: T,
    spool: Spool,
    /// Of the database and its write-ahead log at the last refresh.
    stamps: [Option<Stamp>; 2],
    /// When those were first seen, until a refresh has come [`SETTLING`] later.
    changed: Option<std::time::Instant>,
}

impl<T: Tables> Database<T> {
    pub(super) fn new(path: PathBuf, session: String) -> Self {
        Self {
            path,
            session,
            tables: T::default(),
            spool: Spool::default(),
            stamps: [None; 2],
            changed: None,
        }
    }
}

impl<T: Tables> Store for Database<T> {
    fn refresh(&mut self) -> Result<(), TranscriptError> {
        let stamps = [
            Stamp::at(&self.path)?,
            Stamp::at(&write_ahead_log(&self.path))?,
        ];
        if stamps != self.stamps {
            (self.stamps, self.changed) = (stamps, Some(std::time::Instant::now()));
        }
        let Some(settled) = self.changed.map(|since| since.elapsed() > SETTLING) else {
            return Ok(());
        };
        let db = open(&self.path)?;
        if !self.tables.is_intact(&db, &self.session)? {
            self.tables = T::default();
            self.spool.restart();
        }
        self.tables.read_on(&db, &self.session, &mut self.spool)?;
        self.changed.take_if(|_| settled);
        Ok(())
    }

    fn head(&self) -> Head {
        self.spool.head()
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<Entry>, TranscriptError> {
        Ok(self.spool.read(range)?)
    }

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.path.clone(), write_ahead_log(&self.path)]
    }

    fn is_unsettled(&self) -> bool {
        self.changed.is_some()
    }
}

pub(super) fn write_ahead_log(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push("-wal");
    path.into()
}

pub(super) fn open(path: &Path) -> Result<Connection, TranscriptError> {
    if Stamp::at(path)?.is_none() {
        return Err(TranscriptError::NotFound);
    }
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(BUSY)?;
    Ok(db)
}

/// The first column of every row. The statement has ended by the time they are used.
pub(super) fn column<T: rusqlite::types::FromSql>(
    db: &Connection,
    sql: &str,
    params: impl Params,
) -> rusqlite::Result<Vec<T>> {
    db.prepare(sql)?
        .query_map(params, |row| row.get(0))?
        .collect()
}

/// The names of a table's columns, which come and go with the owner's version.
pub(super) fn columns(db: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    column(db, "SELECT name FROM pragma_table_info(?1)", [table])
}

/// A column as text, whatever is in it. Null, and a column that this version lacks, are empty.
pub(super) fn text(row: &Row<'_>, name: &str) -> String {
    match row.get_ref(name) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
            String::from_utf8_lossy(bytes).into_owned()
        }
        _ => String::new(),
    }
}
