//! The bridge's SQLite file.

mod formats;
mod lock;

use std::fs::{DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite_migration::M;

use crate::{Error, ErrorKind, Result};
pub use lock::Holder;

const STORE_FILE: &str = "gothalo.db";

/// Entry `n` takes a store from format `n` to `n + 1`. A released entry never changes, and each has
/// a fixture in `tests/stores`.
const FORMATS: &[M<'static>] = &[M::up(concat!(
    include_str!("1-bridge.sql"),
    include_str!("1-alerts.sql"),
    include_str!("1-import.sql")
))];

/// A handle on the store. Work runs off the async threads, one piece at a time.
#[derive(Clone)]
pub(crate) struct Store(Arc<Open>);

struct Open {
    connection: Mutex<Connection>,
    /// Work waits here as a task. At the connection it would wait as a thread, one for each phone alerted.
    turn: tokio::sync::Mutex<()>,
    /// Two bridges would each let one approval through, so a directory has one.
    _lock: File,
}

impl Store {
    /// Opens the store in `dir`, making both if they are missing, and takes in the Go bridge's files.
    pub(crate) async fn open(dir: PathBuf) -> Result<Self> {
        tokio::task::spawn_blocking(move || Self::open_blocking(&dir)).await?
    }

    fn open_blocking(dir: &Path) -> Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .map_err(cannot_open(dir))?;
        let lock = lock::take(dir)?;
        let mut connection = formats::open(&dir.join(STORE_FILE), FORMATS)?;
        crate::import::run(&mut connection, dir)?;
        keep_private(dir)?;
        Ok(Self(Arc::new(Open {
            connection: Mutex::new(connection),
            turn: tokio::sync::Mutex::default(),
            _lock: lock,
        })))
    }

    /// Runs `work` on the connection. It finishes even if the caller goes away.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let open = Arc::clone(&self.0);
        let done = tokio::spawn(async move {
            let _turn = open.turn.lock().await;
            let open = Arc::clone(&open);
            tokio::task::spawn_blocking(move || work(&mut open.connection.lock())).await
        });
        Ok(done.await???)
    }
}

/// A home directory may be a repository. The admin token must not be committed there by an agent, nor
/// shown to a read-only device as an untracked file.
fn keep_private(dir: &Path) -> Result<()> {
    let ignore = dir.join(".gitignore");
    if !ignore.exists() {
        std::fs::write(&ignore, "*\n").map_err(cannot_open(&ignore))?;
    }
    if dir.metadata().map_err(cannot_open(dir))?.mode() & 0o077 != 0 {
        tracing::warn!("other users can open {}; `chmod 700` it", dir.display());
    }
    Ok(())
}

/// Opens a file for appending. A new one can be read only by its owner.
pub(crate) fn private_file(path: &Path) -> Result<File> {
    OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .map_err(cannot_open(path))
}

pub(crate) fn cannot_open<E: std::fmt::Display>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| {
        ErrorKind::Internal.because(format_args!("cannot open {}: {error}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::time::Duration;

    use futures_util::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn work_that_waits_takes_no_thread() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path().into()).await.unwrap();
        let slow = |_: &mut Connection| {
            std::thread::sleep(Duration::from_millis(1));
            Ok(std::thread::current().id())
        };
        let threads = try_join_all((0..200).map(|_| store.run(slow))).await;
        // The pool starts another thread when the last has answered but is not yet idle.
        let threads = HashSet::<_>::from_iter(threads.unwrap()).len();
        assert!(threads < 50, "{threads} threads");
    }
}
