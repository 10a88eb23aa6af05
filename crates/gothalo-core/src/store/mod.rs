//! The bridge's SQLite file.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::{Error, ErrorKind, Result};

const STORE_FILE: &str = "gothalo.db";
const LOCK_FILE: &str = "gothalo.lock";

/// Entry `n` takes a store from format `n` to `n + 1`. A released entry never changes.
const FORMATS: &[M<'static>] = &[M::up(concat!(
    include_str!("1-bridge.sql"),
    include_str!("1-alerts.sql")
))];

/// A handle on the store. Work runs off the async threads, one piece at a time.
#[derive(Clone)]
pub(crate) struct Store(Arc<Open>);

struct Open {
    connection: Mutex<Connection>,
    /// Two bridges would each let one approval through, so a directory has one.
    _lock: File,
}

impl Store {
    /// Opens the store in `dir`, making both if they are missing.
    pub(crate) async fn open(dir: PathBuf) -> Result<Self> {
        tokio::task::spawn_blocking(move || Self::open_blocking(&dir)).await?
    }

    fn open_blocking(dir: &Path) -> Result<Self> {
        let path = dir.join(STORE_FILE);
        let private = |path: &Path| {
            OpenOptions::new()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(path)
        };
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .map_err(cannot_open(dir))?;
        let lock = private(&dir.join(LOCK_FILE)).map_err(cannot_open(dir))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ErrorKind::Conflict.because(format_args!(
                "another gothalo bridge is using {}",
                dir.display()
            )),
            TryLockError::Error(error) => cannot_open(dir)(error),
        })?;
        // SQLite gives its journal the mode of this file.
        private(&path).map_err(cannot_open(&path))?;

        let mut connection = Connection::open(&path).map_err(cannot_open(&path))?;
        let format: u32 = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(cannot_open(&path))?;
        if format as usize > FORMATS.len() {
            let reason = format_args!(
                "{} has format {format}, from a newer gothalo",
                path.display()
            );
            return Err(ErrorKind::Conflict.because(reason));
        }
        // A pairing that was acknowledged must outlive a power cut, hence FULL.
        connection
            .execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
            )
            .map_err(cannot_open(&path))?;
        Migrations::from_slice(FORMATS)
            .to_latest(&mut connection)
            .map_err(cannot_open(&path))?;
        Ok(Self(Arc::new(Open {
            connection: Mutex::new(connection),
            _lock: lock,
        })))
    }

    /// Runs `work` on the connection. It finishes even if the caller goes away.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let open = Arc::clone(&self.0);
        Ok(tokio::task::spawn_blocking(move || work(&mut open.connection.lock())).await??)
    }
}

fn cannot_open<E: std::error::Error>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| {
        ErrorKind::Internal.because(format_args!("cannot open {}: {error}", path.display()))
    }
}
